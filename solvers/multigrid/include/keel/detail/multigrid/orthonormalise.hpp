// Makes each aggregate's columns of a prolongator orthonormal in the inner product of |D|. The matrix that was given is
// then P R, with R block diagonal, and the blocks of R are the next level's near-null vectors.
#pragma once

#include <keel/detail/multigrid/block_rows.hpp>
#include <keel/detail/multigrid/coarsening.hpp>

namespace keel::detail {

/// A column depends on those before it if they leave less than this share of its square.
template <class Scalar>
inline constexpr double gram_tolerance = std::is_same_v<DoubleOf<Scalar>, Scalar> ? 1e-12 : 1e-10;

/// The k-th place in the upper triangle of one of several square matrices, which is counted by columns.
struct UpperPlace {
  Size matrix;
  int row;
  int column = 0;

  KOKKOS_FORCEINLINE_FUNCTION UpperPlace(Size k, int n)
      : matrix(n == 1 ? k : k / (n * (n + 1) / 2)), row(static_cast<int>(k - matrix * (n * (n + 1) / 2))) {
    while (row > column) row -= ++column;
  }

  /// The matrices are row-major, and get zeros below their diagonals.
  template <class Wide>
  KOKKOS_FORCEINLINE_FUNCTION void write(Wide* matrices, int n, const Wide& entry) const {
    matrices[(matrix * n + column) * n + row] = Wide{};
    matrices[(matrix * n + row) * n + column] = entry;
  }
};

/// G = R^H R, in place in the upper triangle. A column that depends on those before it gets a zero row.
template <class Wide, class Side>
KOKKOS_FORCEINLINE_FUNCTION void factor_gram_matrix(Wide* G, Side n, double tolerance) {
  for (int p = 0; p < n; ++p) {
    const double whole = real_part(G[p * n + p]);
    for (int q = p; q < n; ++q) {
      for (int above = 0; above < p; ++above) G[p * n + q] -= conjugate(G[above * n + p]) * G[above * n + q];
    }
    const double pivot = real_part(G[p * n + p]);
    const auto scale = static_cast<RealOf<Wide>>(pivot > tolerance * whole ? 1 / square_root(pivot) : 0);
    for (int q = p; q < n; ++q) G[p * n + q] *= scale;
  }
}

/// v becomes v R^+, for such a factor R.
template <class Row, class Scalar, class Width>
KOKKOS_FORCEINLINE_FUNCTION void divide_by_triangle(Row& v, const Scalar* R, Width n) {
  for (int p = 0; p < n; ++p) {
    const auto r = read_row(R + p * n, n);
    v[p] = real_part(r[p]) > 0 ? v[p] / real_part(r[p]) : Scalar{};
    for (int q = p + 1; q < n; ++q) v[q] -= v[p] * r[q];
  }
}

/// Writes the blocks of R, from the Gram matrix of each aggregate's columns.
template <class Space, class Scalar>
KEEL_LAUNCHER void find_coarse_near_null(const Context<Space>& context, const Coarsening<Space>& coarsening,
                                         NodalMatrix<Scalar> A, const Scalar* given, NearNull<Scalar> R) {
  using Wide = DoubleOf<Scalar>;
  const char* const label = "keel::amg::orthonormalise";
  const OrientedPattern<int, int> transpose = coarsening.restrictor();
  const int m = A.block();
  const int n = R.count;
  Workspace workspace(context);
  Wide* const gram = workspace.template take<Wide>(transpose.rows * n * n);
  double* const weights = workspace.template take<double>(A.rows());
  for_each(
      context.space(), label, A.rows(),
      KOKKOS_LAMBDA(Size row) { weights[row] = A.right_scale(row) > 0 ? 1 / double{A.right_scale(row)} : 0; });
  const RowGroups groups =
      groups_for(context.space(), transpose.rows * n * (n + 1) / 2, mean_length(transpose), n > 1 ? 1e9 : 8);
  sum_each_row<Wide>(
      context, label, groups,
      KOKKOS_LAMBDA(Size item, Lane lane) {
        const UpperPlace place(item, n);
        Wide sum{};
        for (Size k = transpose.start(place.matrix) + lane.index; k < transpose.start(place.matrix + 1);
             k += lane.count) {
          const Scalar* const block = given + transpose.place(k) * m * n;
          const double* const weight = weights + transpose.column(k) * m;
          sum += with_common_block_size(m, [&](auto side) {
            Wide part{};
            for (int i = 0; i < side; ++i)
              part += conjugate(rounded_to<Wide>(block[i * n + place.row], weight[i])) *
                      rounded_to<Wide>(block[i * n + place.column], weight[i]);
            return part;
          });
        }
        return sum;
      },
      KOKKOS_LAMBDA(Size item, const Wide& sum) {
        UpperPlace(item, n).write(gram, n, sum);
        return NoSum{};
      });
  checkpoint(coarsening.coarse_ghosts.ranks());
  if (coarsening.over_ranks()) coarsening.transfer_halo->add_back_numbers(context, gram, n * n);
  for_each(
      context.space(), label, transpose.rows, KOKKOS_LAMBDA(Size aggregate) {
        factor_gram_matrix(gram + aggregate * n * n, n, gram_tolerance<Scalar>);
        for (Size item = aggregate * n * n; item < (aggregate + 1) * n * n; ++item)
          R.entries[item] = rounded_to<Scalar>(gram[item], 1);
      });
  coarsening.coarse_ghosts.fill(context, R.entries, n * n);
}

/// Turns P R into P, by substitution with R in each row of each block.
template <class Space, class Scalar>
KEEL_LAUNCHER void divide_by_near_null(const Context<Space>& context, LevelPattern P, int m, NearNull<Scalar> R,
                                       Scalar* values) {
  const int n = R.count;
  for_each(
      context.space(), "keel::amg::orthonormalise", P.nnz * m, KOKKOS_LAMBDA(Size item) {
        const Scalar* const block = R.entries + P.column(m == 1 ? item : item / m) * n * n;
        with_common_width(n, [&](auto width) {
          change_row(values + item * n, width, [&](auto& row) { divide_by_triangle(row, block, width); });
        });
      });
}

}  // namespace keel::detail
