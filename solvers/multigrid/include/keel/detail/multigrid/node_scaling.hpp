// Scaling by nodes. A Hermitian level with blocks becomes X^H A X, where X is block diagonal and upper triangular, and
// makes each diagonal block the identity, or minus that. So the axes in which a node's unknowns are given do not
// matter, and Jacobi's steps are those of block Jacobi.
#pragma once

#include <keel/detail/multigrid/orthonormalise.hpp>
#include <keel/detail/multigrid/source_level.hpp>

namespace keel::detail {

/// Inverts an upper triangle in place.
template <class Scalar>
KOKKOS_INLINE_FUNCTION void invert_triangle(Scalar* R, int m) {
  for (int i = m - 1; i >= 0; --i) {
    const RealOf<Scalar> inverse = 1 / real_part(R[i * m + i]);
    for (int j = m - 1; j > i; --j) {
      Scalar sum{};
      for (int k = i + 1; k <= j; ++k) sum += R[i * m + k] * R[k * m + j];
      R[i * m + j] = -inverse * sum;
    }
    R[i * m + i] = inverse;
  }
}

/// Writes X's row-major blocks, and turns B into X^-1 B. An unknown whose pivot is not positive keeps its size. So the
/// null vector of a singular block becomes an unknown with a zero diagonal, which the level then does without.
template <class Space, class Scalar>
KEEL_LAUNCHER void factor_nodes(const Context<Space>& context, NodalMatrix<Scalar> A, NearNull<Scalar> B, Scalar* X) {
  const int m = A.block();
  const double tolerance = null_tolerance<Scalar>();
  for_each(
      context.space(), "keel::amg::node_scaling", A.pattern.rows, KOKKOS_LAMBDA(Size node) {
        const Size first = node * m;
        const Size k = A.pattern.find(node, node);
        Scalar* const R = X + first * m;
        for (int e = 0; e < m * m; ++e)
          R[e] = k >= 0 && e / m <= e % m ? A.scaled_entry(node, k, e / m, e % m) : Scalar{};
        factor_gram_matrix(R, m, tolerance);
        for (int i = 0; i < m; ++i) {
          if (R[i * m + i] == Scalar{}) R[i * m + i] = 1;
          for (int vector = 0; vector < B.count; ++vector) {
            Scalar sum{};
            for (int j = i; j < m; ++j) {
              if (A.right_scale(first + j) > 0) sum += R[i * m + j] * B(first + j, vector) / A.right_scale(first + j);
            }
            B(first + i, vector) = sum;
          }
        }
        invert_triangle(R, m);
        for (int e = 0; e < m * m; ++e) R[e] *= A.right_scale(first + e / m);
      });
}

/// v becomes v X or, if it is `conjugated`, v conj(X), for a vector with this stride.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void times_triangle(Scalar* v, int stride, const Scalar* X, int n, bool conjugated) {
  const auto multiply = [&](auto side) {
    for (int j = side - 1; j >= 0; --j) {
      Scalar sum{};
      for (int k = 0; k <= j; ++k) sum += v[k * stride] * conjugate_if(conjugated, X[k * side + j]);
      v[j * stride] = sum;
    }
  };
  n == 3 ? multiply(FixedBlockSize<3>()) : n == 6 ? multiply(FixedBlockSize<6>()) : multiply(n);
}

/// A matrix of row-major blocks, of m x n, becomes itself times X.
template <class Space, class Scalar>
KEEL_LAUNCHER void scale_columns(const Context<Space>& context, LevelPattern pattern, int m, int n, const Scalar* X,
                                 Scalar* values) {
  for_each(
      context.space(), "keel::amg::node_scaling", pattern.nnz * m, KOKKOS_LAMBDA(Size item) {
        times_triangle(values + item * n, 1, X + pattern.column(item / m) * n * n, n, false);
      });
}

/// Scales the level's matrix, whose row-major `values` it overwrites, and its near-null vectors. X has room for the
/// ghosts. The level's scale is then out of date.
template <class Space, class Scalar>
KEEL_LAUNCHER void scale_by_nodes(const Context<Space>& context, const SourceLevel<Space, Scalar>& level,
                                  Scalar* values, Scalar* X) {
  const LevelPattern pattern = level.A.pattern;
  const int m = level.A.block();
  factor_nodes(context, level.A, level.B, X);
  level.ghosts.fill(context, X, m * m);
  level.ghosts.fill(context, level.B.entries, m * level.B.count);
  scale_columns<Space, Scalar>(context, pattern, m, m, X, values);
  for_each_row(
      context, "keel::amg::node_scaling", groups_for(context.space(), pattern.rows, mean_length(pattern) * m),
      KOKKOS_LAMBDA(Size node, Lane lane) {
        Scalar* const row = values + pattern.start(node) * m * m;
        for (int column = lane.index; column < pattern.length(node) * m; column += lane.count)
          times_triangle(row + column / m * m * m + column % m, m, X + node * m * m, m, true);
      });
}

}  // namespace keel::detail
