// Incomplete factorisations without fill, of a square CsrMatrix or BsrMatrix. They need nothing of A afterwards.
//
// Like every preconditioner, M(where, r, z) sets z to an approximation of A's inverse times r, and does not wait.
// Copies share the factors, and threads with their own contexts may apply them at once.
// A constructor or update_values waits, and throws a PivotError for a missing diagonal or an unusable pivot.
#pragma once

#include <keel/detail/formats/analysed_pattern.hpp>
#include <keel/detail/preconditioners/incomplete_factors.hpp>
#include <keel/detail/preconditioners/preconditioner_checks.hpp>
#include <keel/operator.hpp>

namespace keel {
namespace detail {

template <Pivoting pivoting, class Scalar, class Space, class Index, class Offset>
class IncompleteFactors {
 public:
  using scalar_type = Scalar;

  /// Factors new values on the same pattern or a part of it, without new analysis. If a pivot fails, M is unusable
  /// until the next call.
  template <class Where, class Matrix>
  void update_values(const Where& where, const Matrix& A) {
    const Context<Space> context(where);
    square_blocks<Where>(routine, A);
    factor(context, blocks_of(state().analysed.completed(routine, context, A)));
  }

  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    const State& factors = state();
    const auto given = checked_application<Scalar, Where>(routine, rows(), r, z);
    if (!factors.usable) fail(ErrorCode::invalid_value, routine, "the last update_values failed");
    solve_with_factors<Space, Scalar, Index, Offset>(Context<Space>(where), factors.pattern, factors.values.data(),
                                                     factors.block_size, given.r, given.z);
  }

  [[nodiscard]] std::int64_t rows() const { return state_ ? state_->pattern.lower.row_count * state_->block_size : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }

  /// The length of the longest chain of rows in the lower factor, each of which depends on the one before.
  [[nodiscard]] std::int64_t levels() const { return state().pattern.lower.levels; }

 protected:
  IncompleteFactors() = default;

  template <class Matrix>
  IncompleteFactors(const Context<Space>& context, const Matrix& A, const Ilu0Options& options, bool may_shift) {
    const auto blocks = square_blocks<Space>(routine, A);
    state_ = std::make_shared<State>(context, AnalysedPattern(context, A), blocks, options);
    state_->may_shift = may_shift;
    factor(context, blocks);
  }

  /// The factors are those of A + shift diag(A).
  [[nodiscard]] double shift() const { return state().shift; }

 private:
  static constexpr bool hermitian = pivoting == Pivoting::positive;
  static constexpr const char* routine = hermitian ? "keel::Ic0" : "keel::Ilu0";

  struct State {
    State(const Context<Space>& context, AnalysedPattern its_pattern, BlockArrays<Scalar, Index, Offset> A,
          const Ilu0Options& options)
        : analysed(std::move(its_pattern)),
          pattern(analyse_factors<Space, Index, Offset>(context, routine, A, A.size, hermitian, options)),
          values(allocate<Scalar, MemoryOf<Space>>(routine, A.nnz * A.size * A.size)),
          block_size(A.size) {}

    AnalysedPattern analysed;
    FactorPattern<Space, Index, Offset> pattern;
    Kokkos::View<Scalar*, MemoryOf<Space>> values;
    int block_size;
    bool may_shift = false;
    double shift = 0;
    bool usable = false;
  };

  [[nodiscard]] State& state() const { return state_of(routine, state_); }

  /// Factors A + shift diag(A) with the first shift of 0, 0.001, 0.002, 0.004, ... whose pivots are all usable.
  void factor(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A) {
    constexpr double largest_shift = 1e4;
    State& factors = state();
    const char* const fault = !hermitian ? "a singular pivot, or entries that are not finite"
                              : factors.may_shift
                                  ? "a pivot that no shift makes positive, or entries that are not finite"
                                  : "a pivot that is not positive, or entries that are not finite";
    factors.usable = false;
    for (double shift = 0; !factors.usable; shift = max(2 * shift, 1e-3)) {
      const Smallest row = factor_incompletely(context, factors.pattern, A, pivoting, shift, factors.values.data());
      if (row.found() && (!factors.may_shift || shift > largest_shift))
        throw PivotFault(ErrorCode::bad_pivot, routine, row.value, A.size, fault);
      factors.shift = shift;
      factors.usable = !row.found();
    }
  }

  std::shared_ptr<State> state_;
};

template <class Space, class Scalar, class Preconditioner>
struct HermitianMap : PreconditionerMap<Space, Scalar, Preconditioner> {
  using PreconditionerMap<Space, Scalar, Preconditioner>::PreconditionerMap;
  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override { return std::make_shared<HermitianMap>(this->M_); }
};

}  // namespace detail

/// ILU(0): L U equals A on A's pattern. Rows are exchanged within a diagonal block, and never between blocks.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class Ilu0 : public detail::IncompleteFactors<detail::Pivoting::partial, Scalar, Space, Index, Offset> {
  using Factors = detail::IncompleteFactors<detail::Pivoting::partial, Scalar, Space, Index, Offset>;

 public:
  /// An empty preconditioner, to be assigned later. Its sizes are 0, and any other use throws.
  Ilu0() = default;

  /// Factors a square CsrMatrix or BsrMatrix, and waits. M then has `M(where, r, z)`, `update_values(where, A)`,
  /// `rows()`, `cols()` and `levels()`.
  /// Errors: a PivotError for a missing diagonal entry or an unusable pivot.
  /// Cost: for each entry, the length of a row. An application is two triangular solves.
  template <class Where, class Matrix>
  Ilu0(const Where& where, const Matrix& A, const Ilu0Options& options = {})
      : Factors(Context<Space>(where), A, options, /*may_shift=*/false) {}
};

/// IC(0), for a Hermitian matrix with both triangles stored: L L^H equals A on A's pattern.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class Ic0 : public detail::IncompleteFactors<detail::Pivoting::positive, Scalar, Space, Index, Offset> {
  using Factors = detail::IncompleteFactors<detail::Pivoting::positive, Scalar, Space, Index, Offset>;

 public:
  /// An empty preconditioner, to be assigned later. Its sizes are 0, and any other use throws.
  Ic0() = default;

  /// Factors a square CsrMatrix or BsrMatrix, and waits. M then has `M(where, r, z)`, `update_values(where, A)`,
  /// `rows()`, `cols()` and `levels()`, and `shift()`, the share of the diagonal that was added to it.
  /// Errors: a PivotError for a missing diagonal entry or an unusable pivot.
  /// Cost: for each entry, the length of a row. An application is two triangular solves.
  template <class Where, class Matrix>
  Ic0(const Where& where, const Matrix& A, const Ic0Options& options = {})
      : Factors(Context<Space>(where), A, {options.ordering, options.schedule}, options.shift_on_failure) {}

  using Factors::shift;
};

template <class Where, class Matrix>
Ilu0(Where, Matrix, Ilu0Options = {}) -> Ilu0<typename Matrix::scalar_type, typename Where::execution_space,
                                              typename Matrix::index_type, typename Matrix::offset_type>;
template <class Where, class Matrix>
Ic0(Where, Matrix, Ic0Options = {}) -> Ic0<typename Matrix::scalar_type, typename Where::execution_space,
                                           typename Matrix::index_type, typename Matrix::offset_type>;

template <class Scalar, class Space, class... Integers>
struct detail::MapOf<Ilu0<Scalar, Space, Integers...>> : MappedByCall<Ilu0<Scalar, Space, Integers...>, Scalar, Space> {
};

template <class Scalar, class Space, class... Integers>
struct detail::MapOf<Ic0<Scalar, Space, Integers...>>
    : MappedBy<Scalar, HermitianMap<Space, Scalar, Ic0<Scalar, Space, Integers...>>> {};

}  // namespace keel
