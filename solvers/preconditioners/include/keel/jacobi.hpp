// Preconditioners that invert the diagonal of a square CsrMatrix or BsrMatrix. They keep the values that A had.
//
// Like every preconditioner, M(where, r, z) sets z to an approximation of A's inverse times r, and does not wait.
// A constructor or update_values waits, and throws a PivotError for a diagonal that cannot be inverted.
#pragma once

#include <keel/detail/preconditioners/block_diagonal.hpp>
#include <keel/detail/preconditioners/preconditioner_checks.hpp>
#include <keel/operator.hpp>

namespace keel {

/// z_i = r_i / a_ii. The solvers fuse it into their own kernels.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class Jacobi {
  using Memory = detail::MemoryOf<Space>;

 public:
  using scalar_type = Scalar;

  /// An empty preconditioner, to be assigned later. Its sizes are 0, and any other use throws.
  Jacobi() = default;

  /// Inverts the diagonal of a square CsrMatrix or BsrMatrix, and waits.
  /// Errors: a PivotError for an entry that is zero, missing or not finite.
  /// Cost: a search in each row.
  template <class Where, class Matrix>
  Jacobi(const Where& where, const Matrix& A)
      : inverse_(std::make_shared<const Values>(detail::allocate<Scalar, Memory>(routine, A.rows()))) {
    update_values(where, A);
  }

  /// Copies of this object see the new values too. If it throws, the old ones stay.
  template <class Where, class Matrix>
  void update_values(const Where& where, const Matrix& A) {
    detail::require_equal(routine, {"A.rows()", A.rows()}, {"the preconditioner's size", inverse().size()});
    const Context context(where);
    detail::Workspace workspace(context);
    Scalar* const fresh = workspace.template take<Scalar>(A.rows());
    detail::invert_diagonal(context, detail::square_blocks<Where>(routine, A), fresh);
    detail::transfer<Memory, Memory>(context.space(), inverse().data(), fresh, A.rows());
  }

  /// z = M r, for vectors, or for rank-2 Views with a vector in each column. It does not wait.
  /// Errors: invalid_size for a wrong size, and invalid_value if z overlaps r.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    const auto given = detail::checked_application<Scalar, Where>(routine, inverse().size(), r, z);
    for (detail::Size j = 0; j < given.z.cols; ++j) {
      detail::elementwise<typename Where::execution_space, Scalar>(
          Context(where), Elementwise::multiply, detail::span_of(inverse()), given.r.column(j), given.z.column(j));
    }
  }

  [[nodiscard]] std::int64_t rows() const { return inverse_ ? static_cast<std::int64_t>(inverse_->size()) : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }
  [[nodiscard]] Kokkos::View<const Scalar*, Memory> inverse_diagonal() const { return inverse(); }

 private:
  using Values = Kokkos::View<Scalar*, Memory>;
  static constexpr const char* routine = "keel::Jacobi";

  [[nodiscard]] const Values& inverse() const { return detail::state_of(routine, inverse_); }

  std::shared_ptr<const Values> inverse_;
};

template <class Where, class Matrix>
Jacobi(Where, Matrix) -> Jacobi<typename Matrix::scalar_type, typename Where::execution_space>;

/// The inverses of the diagonal blocks, found with pivoting. Entries that are not stored count as zeros.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class BlockJacobi {
  using Memory = detail::MemoryOf<Space>;

 public:
  using scalar_type = Scalar;

  /// An empty preconditioner, to be assigned later. Its sizes are 0, and any other use throws.
  BlockJacobi() = default;

  /// With A's own blocks.
  template <class Where, class Matrix>
  BlockJacobi(const Where& where, const Matrix& A) : BlockJacobi(where, A, detail::blocks_of(A).size) {}

  /// With blocks of any size. The last may be smaller.
  template <class Where, class Matrix>
  BlockJacobi(const Where& where, const Matrix& A, int block_size) {
    detail::check_format(routine, {block_size});
    const auto size = static_cast<int>(detail::min<detail::Size>(block_size, detail::max<detail::Size>(A.rows(), 1)));
    state_ = std::make_shared<const State>(
        State{A.rows(), size, detail::allocate<Scalar, Memory>(routine, detail::round_up(A.rows(), size) * size)});
    update_values(where, A);
  }

  /// Copies of this object see the new values too. If it throws, the old ones stay.
  template <class Where, class Matrix>
  void update_values(const Where& where, const Matrix& A) {
    detail::require_equal(routine, {"A.rows()", A.rows()},
                          detail::NamedSize("the preconditioner's size", state().rows));
    const Context context(where);
    detail::Workspace workspace(context);
    Scalar* const fresh = workspace.template take<Scalar>(state().inverses.size());
    detail::invert_block_diagonal(context, detail::square_blocks<Where>(routine, A), state().block_size, fresh);
    detail::transfer<Memory, Memory>(context.space(), state().inverses.data(), fresh, state().inverses.size());
  }

  /// z = M r, for vectors, or for rank-2 Views with a vector in each column. It does not wait.
  /// Errors: invalid_size for a wrong size, and invalid_value if z overlaps r.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    const auto given = detail::checked_application<Scalar, Where>(routine, state().rows, r, z);
    for (detail::Size j = 0; j < given.z.cols; ++j) {
      detail::multiply_block_diagonal<typename Where::execution_space, Scalar>(
          Context(where), state().inverses.data(), state().block_size, given.r.column(j), given.z.column(j));
    }
  }

  [[nodiscard]] std::int64_t rows() const { return state_ ? state_->rows : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }

 private:
  static constexpr const char* routine = "keel::BlockJacobi";

  struct State {
    detail::Size rows;
    int block_size;
    Kokkos::View<Scalar*, Memory> inverses;
  };

  [[nodiscard]] const State& state() const { return detail::state_of(routine, state_); }

  std::shared_ptr<const State> state_;
};

template <class Where, class Matrix, class... BlockSize>
BlockJacobi(Where, Matrix, BlockSize...) -> BlockJacobi<typename Matrix::scalar_type, typename Where::execution_space>;

namespace detail {

template <class Space, class Scalar, class Preconditioner>
struct BlockDiagonalMap : PreconditionerMap<Space, Scalar, Preconditioner> {
  explicit BlockDiagonalMap(const Preconditioner& M)
      : PreconditionerMap<Space, Scalar, Preconditioner>(M, {1, /*cheap=*/true}) {}
};

template <class Space, class Scalar>
struct JacobiMap : BlockDiagonalMap<Space, Scalar, Jacobi<Scalar, Space>> {
  using BlockDiagonalMap<Space, Scalar, Jacobi<Scalar, Space>>::BlockDiagonalMap;
  [[nodiscard]] std::optional<const Scalar*> diagonal() const override { return this->M_.inverse_diagonal().data(); }
  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    return conjugate_of<Space, Scalar>(std::make_shared<JacobiMap>(this->M_));
  }
};

template <class Scalar, class Space>
struct MapOf<Jacobi<Scalar, Space>> : MappedBy<Scalar, JacobiMap<Space, Scalar>> {};
template <class Scalar, class Space>
struct MapOf<BlockJacobi<Scalar, Space>>
    : MappedBy<Scalar, BlockDiagonalMap<Space, Scalar, BlockJacobi<Scalar, Space>>> {};

}  // namespace detail
}  // namespace keel
