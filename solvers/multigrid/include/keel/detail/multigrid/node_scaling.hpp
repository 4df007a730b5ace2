// Scaling by nodes. A Hermitian level with blocks becomes X^H A X, where X is block diagonal and upper triangular, and
// makes each diagonal block the identity, or minus that. So the axes in which a node's unknowns are given do not
// matter, and Jacobi's steps are those of block Jacobi.
#pragma once

#include <keel/detail/multigrid/orthonormalise.hpp>
#include <keel/detail/multigrid/source_level.hpp>

namespace keel::detail {

/// Inverts an upper triangle in place.
template <class Scalar, class Side>
KOKKOS_FORCEINLINE_FUNCTION void invert_triangle(Scalar* R, Side m) {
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

/// Writes a node's row-major block of X, and turns its rows of B into X^-1 B. An unknown whose pivot is not positive
/// keeps its size. So the null vector of a singular block becomes an unknown with a zero diagonal, which the level then
/// does without.
template <class Scalar, class Side>
KOKKOS_FORCEINLINE_FUNCTION void factor_node(const NodalMatrix<Scalar>& A, const NearNull<Scalar>& B, Size node, Side m,
                                             double tolerance, Scalar* R) {
  const Size first = node * m;
  const Size k = A.pattern.find(node, node);
  for (int e = 0; e < m * m; ++e) R[e] = k >= 0 && e / m <= e % m ? A.scaled_entry(node, k, e / m, e % m) : Scalar{};
  factor_gram_matrix(R, m, tolerance);
  for (int i = 0; i < m; ++i) {
    if (R[i * m + i] == Scalar{}) R[i * m + i] = 1;
  }
  with_common_width(B.count, [&](auto n) {
    for (int i = 0; i < m; ++i) {
      change_row(&B(first + i, 0), n, [&](auto& row) {
        for (int j = i; j < m; ++j) {
          const RealOf<Scalar> scale = A.right_scale(first + j);
          const Scalar weight = scale > 0 ? R[i * m + j] / scale : Scalar{};
          const auto below = read_row(&B(first + j, 0), n);
          for (int v = 0; v < n; ++v) row[v] = j == i ? weight * row[v] : row[v] + weight * below[v];
        }
      });
    }
  });
  invert_triangle(R, m);
  for (int e = 0; e < m * m; ++e) R[e] *= A.right_scale(first + e / m);
}

template <class Space, class Scalar>
KEEL_LAUNCHER void factor_nodes(const Context<Space>& context, NodalMatrix<Scalar> A, NearNull<Scalar> B, Scalar* X) {
  const int m = A.block();
  const double tolerance = null_tolerance<Scalar>();
  for_each(
      context.space(), "keel::amg::node_scaling", A.pattern.rows, KOKKOS_LAMBDA(Size node) {
        if (m != 3) return factor_node(A, B, node, m, tolerance, X + node * m * m);
        Scalar in_registers[9];
        factor_node(A, B, node, FixedBlockSize<3>(), tolerance, in_registers);
        for (int e = 0; e < 9; ++e) X[node * 9 + e] = in_registers[e];
      });
}

/// v becomes v X or, if it is `conjugated`, v conj(X).
template <class Row, class Scalar, class Side>
KOKKOS_FORCEINLINE_FUNCTION void times_triangle(Row& v, const Scalar* X, Side n, bool conjugated) {
  for (int k = n - 1; k >= 0; --k) {
    const auto x = read_row(X + k * n, n);
    for (int j = k + 1; j < n; ++j) v[j] += v[k] * conjugate_if(conjugated, x[j]);
    v[k] *= conjugate_if(conjugated, x[k]);
  }
}

/// Row `item`, among those of all the row-major blocks of m x n, becomes itself times its column's block of X.
template <class Scalar, class Height, class Width>
KOKKOS_FORCEINLINE_FUNCTION void scale_block_row(const LevelPattern& pattern, Height m, Width n, const Scalar* X,
                                                 Size item, Scalar* values) {
  const Scalar* const block = X + pattern.column(item / m) * n * n;
  change_row(values + item * n, n, [&](auto& row) { times_triangle(row, block, n, false); });
}

/// A matrix of such blocks becomes itself times X.
template <class Space, class Scalar>
KEEL_LAUNCHER void scale_columns(const Context<Space>& context, LevelPattern pattern, int m, int n, const Scalar* X,
                                 Scalar* values) {
  for_each(
      context.space(), "keel::amg::node_scaling", pattern.nnz * m, KOKKOS_LAMBDA(Size item) {
        with_common_width(n, [&](auto width) { scale_block_row(pattern, m, width, X, item, values); });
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
  // A node's blocks are multiplied on the right, and then on the left while they are still in the cache.
  sum_each_row<NoSum>(
      context, "keel::amg::node_scaling", groups_for(context.space(), pattern.rows, mean_length(pattern) * m, 4),
      KOKKOS_LAMBDA(Size node, Lane lane) {
        with_common_width(m, [&](auto side) {
          for (Size item = pattern.start(node) * side + lane.index; item < pattern.start(node + 1) * side;
               item += lane.count)
            scale_block_row(pattern, side, side, X, item, values);
        });
        return NoSum{};
      },
      KOKKOS_LAMBDA(Size node, NoSum /*sum*/, Lane lane) {
        Scalar* const row = values + pattern.start(node) * m * m;
        const auto columns = static_cast<int>(pattern.length(node)) * m;
        with_common_width(m, [&](auto side) {
          for (int c = lane.index; c < columns; c += lane.count) {
            change_column(row + c / side * side * side + c % side, side,
                          [&](auto& column) { times_triangle(column, X + node * m * m, side, true); });
          }
        });
      });
}

}  // namespace keel::detail
