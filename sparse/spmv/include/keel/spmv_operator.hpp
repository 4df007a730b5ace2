// A sparse matrix that is rearranged for many products.
//
// Cost: the set-up takes as long as several products, and update_values less.
#pragma once

#include <keel/bsr_conversions.hpp>
#include <keel/detail/formats/analysed_pattern.hpp>
#include <keel/detail/spmv/spmv_plan.hpp>

namespace keel {
namespace detail {
struct OperatorAccess;
}

/// op(A), for a CsrMatrix or BsrMatrix, in the storage that multiplies fastest on Space.
/// It stands in place of the matrix in spmv and in the solvers.
/// It holds a copy of the values, in at most 1.3 times the memory of op(A) in CSR, and keeps A's pattern for
/// update_values. Copies share that storage, and products only read it, so threads with their own contexts may share it
/// too.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class SpmvOperator {
 public:
  using scalar_type = Scalar;
  using memory_space = typename Space::memory_space;
  using Matrix = CsrMatrix<Scalar, memory_space, Index, Offset>;
  using Blocks = BsrMatrix<Scalar, memory_space, Index, Offset>;

  /// An empty operator, to be assigned later. Its sizes are 0, and any other use throws.
  SpmvOperator() = default;

  /// Analyses A, and waits for `where`.
  template <class Where>
  SpmvOperator(const Where& where, const Matrix& A) : SpmvOperator(where, WithOp<Matrix>{A, Op::none}) {}

  /// Analyses transposed(A) or conjugate_transposed(A), and waits for `where`.
  template <class Where>
  SpmvOperator(const Where& where, const WithOp<Matrix>& A) {
    const Context<Space> context(where);
    state_ = std::make_shared<const State>(
        State{A.op, detail::AnalysedPattern(context, A.matrix),
              detail::plan_spmv<Space, Scalar, Index, Offset>(context, A.op, detail::arrays_of(A.matrix))});
  }

  /// Analyses a BsrMatrix, through a temporary CsrMatrix, and waits for `where`.
  template <class Where>
  SpmvOperator(const Where& where, const Blocks& A) : SpmvOperator(where, WithOp<Blocks>{A, Op::none}) {}

  /// Analyses a transposed BsrMatrix, through a temporary CsrMatrix, and waits for `where`.
  template <class Where>
  SpmvOperator(const Where& where, const WithOp<Blocks>& A)
      : SpmvOperator(where, WithOp<Matrix>{detail::as_csr(Context<Space>(where), A.matrix), A.op}) {}

  /// Takes the values of A, without new analysis. A is untransposed, whatever the operator's op is. Waits for `where`
  /// to compare the patterns.
  /// Errors: invalid_size or invalid_structure unless A has the analysed sizes, and that pattern or a part of it.
  template <class Where>
  void update_values(const Where& where, const Matrix& A) {
    const Context<Space> context(where);
    const Matrix whole =
        detail::as_csr(context, state().pattern.completed("keel::SpmvOperator::update_values", context, A));
    detail::refresh_values<Space, Scalar, Index, Offset>(context, state().op, detail::arrays_of(whole), state().plan);
    if (whole.nnz() != A.nnz()) context.fence();
  }

  /// Takes the values of a BsrMatrix, through a temporary CsrMatrix, and waits for `where`.
  template <class Where>
  void update_values(const Where& where, const Blocks& A) {
    const Context<Space> context(where);
    const Matrix entries = detail::as_csr(context, A);
    update_values(context, entries);
    context.fence();
  }

  /// rows(), cols() and nnz() are those of op(A).
  [[nodiscard]] std::int64_t rows() const { return state_ ? state_->plan.pattern.rows : 0; }
  [[nodiscard]] std::int64_t cols() const { return state_ ? state_->plan.pattern.cols : 0; }
  [[nodiscard]] std::int64_t nnz() const { return state_ ? state_->plan.pattern.nnz : 0; }
  /// The memory that the operator holds.
  [[nodiscard]] std::size_t bytes() const { return state_ ? state_->plan.memory.size() : 0; }

 private:
  friend struct detail::OperatorAccess;

  struct State {
    Op op;
    detail::AnalysedPattern pattern;
    detail::SpmvPlan<Space, Scalar, Index, Offset> plan;
  };

  [[nodiscard]] const State& state() const { return detail::state_of("keel::SpmvOperator", state_); }

  std::shared_ptr<const State> state_;
};

template <class Where, class Matrix, class Stored = detail::WithoutOp<Matrix>>
SpmvOperator(Where, Matrix) -> SpmvOperator<typename Stored::scalar_type, typename Where::execution_space,
                                            typename Stored::index_type, typename Stored::offset_type>;

struct detail::OperatorAccess {
  template <class Operator>
  static const auto& plan_of(const Operator& A) {
    return A.state().plan;
  }
};

}  // namespace keel
