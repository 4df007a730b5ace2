// A dense triangular matrix as the routines see it, and what one thread does with it.
#pragma once

#include <keel/detail/core/dense_layout.hpp>

#include <utility>

namespace keel::detail {

/// What becomes of B: T^-1 B, T B, or (T T^H)^-1 B.
enum class Action { solve, multiply, solve_twice };

/// How a product P changes a matrix C: C -= P, C += P, or C = P.
enum class Into { subtract, add, assign };

/// gemm's alpha and beta.
template <class Scalar>
std::pair<Scalar, Scalar> coefficients_of(Into into) {
  return {Scalar(into == Into::subtract ? -1 : 1), Scalar(into == Into::assign ? 0 : 1)};
}

template <class Scalar>
struct TriangularMatrix {
  DenseSpan<const Scalar> entries;
  Triangle triangle;
  bool conjugated;

  KOKKOS_FORCEINLINE_FUNCTION Scalar operator()(Size i, Size j) const {
    return conjugate_if(conjugated, entries(i, j));
  }
  KOKKOS_FORCEINLINE_FUNCTION bool is_lower() const { return triangle == Triangle::lower; }
  /// Whether the neighbours in memory are those within a row.
  KOKKOS_FORCEINLINE_FUNCTION bool by_rows() const { return entries.col_stride < entries.row_stride; }

  KOKKOS_FORCEINLINE_FUNCTION TriangularMatrix adjoint() const {
    return {entries.transposed(), is_lower() ? Triangle::upper : Triangle::lower, !conjugated};
  }

  /// What acts on B or its transpose, when op(T) acts on op_b(B).
  [[nodiscard]] TriangularMatrix under(Op op, Op op_b) const {
    TriangularMatrix result = op == Op::none ? *this : adjoint();
    result.conjugated = (op == Op::conjugate_transpose) != (op_b == Op::conjugate_transpose);
    return result;
  }

  [[nodiscard]] TriangularMatrix diagonal_block(Size first, Size count) const {
    return {entries.block(first, first, count, count), triangle, conjugated};
  }
};

/// L, where potrf left A = L L^H or U^H U in that triangle.
template <class Scalar>
TriangularMatrix<Scalar> lower_factor(Triangle triangle, DenseSpan<const Scalar> factor) {
  return {as_lower(triangle, factor), Triangle::lower, triangle == Triangle::upper};
}

/// Whether the neighbours in memory are those within a row, for strides of either sign.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION bool lies_by_rows(const DenseSpan<T>& M) {
  return max(M.col_stride, -M.col_stride) < max(M.row_stride, -M.row_stride);
}

/// A triangle and its right-hand sides. If the triangle is upper, both are counted from the end, which makes it lower.
template <class Scalar>
struct LowerSystem {
  DenseSpan<const Scalar> L;
  bool conjugated;
  DenseSpan<Scalar> X;
};

template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION LowerSystem<Scalar> lower_system(const TriangularMatrix<Scalar>& T,
                                                             const DenseSpan<Scalar>& X) {
  const Size n = X.rows;
  if (T.is_lower()) return {T.entries, T.conjugated, X};
  return {{&T.entries(n - 1, n - 1), n, n, -T.entries.row_stride, -T.entries.col_stride},
          T.conjugated,
          {&X(n - 1, 0), n, X.cols, -X.row_stride, X.col_stride}};
}

/// x = T^-1 x. It walks T by rows or by columns, whichever lie together.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void substitute(const TriangularMatrix<Scalar>& T, Span<Scalar> x) {
  const Size n = x.size;
  for (Size turn = 0; turn < n; ++turn) {
    const Size j = T.is_lower() ? turn : n - 1 - turn;
    const bool before = T.is_lower() == T.by_rows();
    const Size first = before ? 0 : j + 1;
    const Size last = before ? j : n;
    if (T.by_rows()) {
      Scalar sum = x[j];
      for (Size k = first; k < last; ++k) sum -= T(j, k) * x[k];
      x[j] = sum / T(j, j);
    } else {
      const Scalar solved = x[j] / T(j, j);
      x[j] = solved;
      for (Size i = first; i < last; ++i) x[i] -= T(i, j) * solved;
    }
  }
}

/// x = T x. Each entry is overwritten after the last row that needs it.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void multiply_in_place(const TriangularMatrix<Scalar>& T, Span<Scalar> x) {
  const Size n = x.size;
  for (Size turn = 0; turn < n; ++turn) {
    const Size i = T.is_lower() ? n - 1 - turn : turn;
    Scalar sum{};
    for (Size k = T.is_lower() ? 0 : i; k < (T.is_lower() ? i + 1 : n); ++k) sum += T(i, k) * x[k];
    x[i] = sum;
  }
}

template <class Scalar>
KOKKOS_INLINE_FUNCTION void act_on_vector(Action action, const TriangularMatrix<Scalar>& T, Span<Scalar> x) {
  if (action == Action::multiply) {
    multiply_in_place(T, x);
    return;
  }
  substitute(T, x);
  if (action == Action::solve_twice) substitute(T.adjoint(), x);
}

}  // namespace keel::detail
