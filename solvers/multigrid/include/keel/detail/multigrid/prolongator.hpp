// The values of smoothed aggregation's prolongator (Vanek, Mandel and Brezina).
//
// T has the near-null vectors B cut up by aggregates. It is smoothed, to (I - omega D^-1 A) T, and then each
// aggregate's columns are made orthonormal in the inner product of |D|: the smoothed T is P R, with R block diagonal.
// The blocks of R are the next level's near-null vectors, which P takes to B wherever A B is zero.
#pragma once

#include <keel/detail/multigrid/coarsening.hpp>

namespace keel::detail {

/// A GPU keeps the sums in registers, which it cannot index.
template <class Space, class Scalar, int count>
KOKKOS_FORCEINLINE_FUNCTION void add_at(Several<Scalar, count>& sums, int slot, const Scalar& term) {
  if constexpr (on_cpu<Space>) {
    sums[slot] += term;
  } else {
    KEEL_UNROLL(12)
    for (int place = 0; place < no_slot; ++place) sums[place] += place == slot ? term : Scalar{};
  }
}

/// Writes the smoothed T in row-major blocks. If `adjoint`, A^H smooths it, which gives a nonsymmetric A its
/// restrictor. A's arrays must then go on to the ghosts' rows.
template <class Space, class Scalar>
KEEL_LAUNCHER void smooth_prolongator(const Context<Space>& context, const Coarsening<Space>& coarsening,
                                      NodalMatrix<Scalar> A, NearNull<Scalar> B, RealOf<Scalar> omega, bool adjoint,
                                      Scalar* values) {
  const LevelPattern P = unbased(coarsening.prolongator.pattern());
  const std::uint8_t* const slots = coarsening.slots.data();
  using Sums = Several<Scalar, longest_prolongator_row + 1>;
  const int area = A.block() * B.count;
  // Neighbouring threads read the same blocks, so one lane to an entry is best where there are several.
  const RowGroups groups = groups_for(context.space(), P.rows * area, mean_length(A.pattern), area > 1 ? 1e9 : 8);
  sum_each_row<Sums>(
      context, "keel::amg::prolongator", groups,
      KOKKOS_LAMBDA(Size item, Lane lane) {
        return with_common_block_size(A.block(), [&](auto m) {
          const int row = static_cast<int>(B.count == 1 ? item : item / B.count);
          const int vector = static_cast<int>(item - Size{row} * B.count);
          const int node = row / m;
          const int i = row - node * m;
          const Scalar weight = -omega * conjugate_if(adjoint, A.left_scale[row]) * A.right_scale(row);
          const Scalar own = B(row, vector);
          Sums sums{};
          for (Size k = A.pattern.start(node) + lane.index; k < A.pattern.start(node + 1); k += lane.count) {
            const Size other = A.pattern.column(k);
            const Size source = adjoint ? A.pattern.find(other, node) : k;
            Scalar sum = own * static_cast<RealOf<Scalar>>(other == node);
            for (int j = 0; source >= 0 && j < m; ++j)
              sum += weight * (adjoint ? conjugate(A.entry(source, j, i)) : A.entry(source, i, j)) *
                     B(other * m + j, vector);
            add_at<Space>(sums, slots[k], sum);
          }
          return sums;
        });
      },
      KOKKOS_LAMBDA(Size item, const Sums& sums) {
        const Size node = area == 1 ? item : item / area;
        const auto length = static_cast<int>(P.length(node));
        Scalar* const first = values + (P.start(node) - node) * area + item;
        KEEL_UNROLL(12)
        for (int slot = 0; slot < longest_prolongator_row; ++slot) {
          if (slot < length) first[slot * area] = sums[slot];
        }
        return NoSum{};
      });
}

/// G = R^H R, in place in the upper triangle. A column that depends on those before it gets a zero row.
template <class Wide>
KOKKOS_INLINE_FUNCTION void factor_gram_matrix(Wide* G, int n, double tolerance) {
  for (int p = 0; p < n; ++p) {
    const double whole = real_part(G[p * n + p]);
    for (int q = p; q < n; ++q) {
      for (int above = 0; above < p; ++above) G[p * n + q] -= conjugate(G[above * n + p]) * G[above * n + q];
    }
    const double pivot = real_part(G[p * n + p]);
    const double scale = pivot > tolerance * whole ? 1 / square_root(pivot) : 0;
    for (int q = p; q < n; ++q) G[p * n + q] *= scale;
  }
}

/// Writes the blocks of R, from the Gram matrix of each aggregate's columns.
template <class Space, class Scalar>
KEEL_LAUNCHER void find_coarse_near_null(const Context<Space>& context, const Coarsening<Space>& coarsening,
                                         NodalMatrix<Scalar> A, const Scalar* smoothed, NearNull<Scalar> R) {
  using Wide = DoubleOf<Scalar>;
  const char* const label = "keel::amg::orthonormalise";
  const OrientedPattern<int, int> transpose = coarsening.restrictor();
  const int m = A.block();
  const int n = R.count;
  const double tolerance = std::is_same_v<Wide, Scalar> ? 1e-12 : 1e-10;
  Workspace workspace(context);
  Wide* const gram = workspace.template take<Wide>(transpose.rows * n * n);
  double* const weights = workspace.template take<double>(A.rows());
  for_each(
      context.space(), label, A.rows(),
      KOKKOS_LAMBDA(Size row) { weights[row] = A.right_scale(row) > 0 ? 1 / double{A.right_scale(row)} : 0; });
  const RowGroups groups = groups_for(context.space(), transpose.rows * n * n, mean_length(transpose), n > 1 ? 1e9 : 2);
  sum_each_row<Wide>(
      context, label, groups,
      KOKKOS_LAMBDA(Size item, Lane lane) {
        const Size aggregate = n == 1 ? item : item / (n * n);
        const int p = static_cast<int>(item - aggregate * n * n) / n;
        const int q = static_cast<int>(item - aggregate * n * n) - p * n;
        Wide sum{};
        for (Size k = transpose.start(aggregate) + lane.index; q >= p && k < transpose.start(aggregate + 1);
             k += lane.count) {
          const Scalar* const block = smoothed + transpose.place(k) * m * n;
          const double* const weight = weights + transpose.column(k) * m;
          sum += with_common_block_size(m, [&](auto side) {
            Wide part{};
            for (int i = 0; i < side; ++i)
              part += conjugate(rounded_to<Wide>(block[i * n + p], weight[i])) *
                      rounded_to<Wide>(block[i * n + q], weight[i]);
            return part;
          });
        }
        return sum;
      },
      KOKKOS_LAMBDA(Size item, const Wide& sum) {
        gram[item] = sum;
        return NoSum{};
      });
  checkpoint(coarsening.coarse_ghosts.ranks());
  if (coarsening.over_ranks()) coarsening.transfer_halo->add_back_numbers(context, gram, n * n);
  for_each(
      context.space(), label, transpose.rows, KOKKOS_LAMBDA(Size aggregate) {
        factor_gram_matrix(gram + aggregate * n * n, n, tolerance);
        for (Size item = aggregate * n * n; item < (aggregate + 1) * n * n; ++item)
          R.entries[item] = rounded_to<Scalar>(gram[item], 1);
      });
  coarsening.coarse_ghosts.fill(context, R.entries, n * n);
}

/// Turns the smoothed T into P, by substitution with R in each row of each block.
template <class Space, class Scalar>
KEEL_LAUNCHER void divide_by_near_null(const Context<Space>& context, LevelPattern P, int m, NearNull<Scalar> R,
                                       Scalar* values) {
  const int n = R.count;
  for_each(
      context.space(), "keel::amg::orthonormalise", P.nnz * m, KOKKOS_LAMBDA(Size item) {
        const Size first = P.column(m == 1 ? item : item / m) * n;
        Scalar* const row = values + item * n;
        for (int q = 0; q < n; ++q) {
          Scalar rest = row[q];
          for (int p = 0; p < q; ++p) rest -= row[p] * R(first + p, q);
          const RealOf<Scalar> pivot = real_part(R(first + q, q));
          row[q] = pivot > 0 ? rest / pivot : Scalar{};
        }
      });
}

}  // namespace keel::detail
