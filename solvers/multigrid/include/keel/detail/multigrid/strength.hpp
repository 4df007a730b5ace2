// The links along which a level is coarsened. A node depends on those of its neighbours for which |a_ij b_j| is large
// within its own row, where b is the size of the near-null vectors. That has a direction: soft material depends on
// the stiff material beside it and not the reverse, so no aggregate ties two stiff parts together through a soft one.
#pragma once

#include <keel/detail/graph/aggregation.hpp>
#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

inline Size longest_aggregated_row(const LevelPattern& A) {
  return max(AmgTuning::hub_over_mean_row * A.nnz / max<Size>(A.rows, 1), AmgTuning::hub_entries);
}

struct LinkSums {
  float strongest;
  float opposing;  ///< The largest link that has the sign of the diagonal.
  float total;     ///< Of the links, as shares of the diagonal.

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const LinkSums& other) {
    strongest = max(strongest, other.strongest);
    opposing = max(opposing, other.opposing);
    total += other.total;
  }
};

/// The size of the near-null vectors on each node of the scaled level. It is 0 for a dense row, which no link may
/// reach.
template <class Space, class Scalar>
KEEL_LAUNCHER void weigh_nodes(const Context<Space>& context, NodalMatrix<Scalar> A, NearNull<Scalar> B,
                               RealOf<Scalar>* weights) {
  const Size longest = longest_aggregated_row(A.pattern);
  for_each(
      context.space(), "keel::amg::strength", A.pattern.rows, KOKKOS_LAMBDA(Size node) {
        RealOf<Scalar> weight = 0;
        for (Size row = node * A.block(); row < (node + 1) * A.block(); ++row) {
          RealOf<Scalar> size = 0;
          for (int vector = 0; vector < B.count; ++vector) size += magnitude(B(row, vector));
          if (A.right_scale(row) > 0) weight += size / A.right_scale(row);
        }
        weights[node] = A.pattern.length(node) > longest ? 0 : weight;
      });
}

/// A link is strong if its size is `threshold` times its row's largest, or more. Dense rows have none, and neither have
/// those that their diagonal dominates, such as Dirichlet conditions.
/// Stretched elements give scalar links of the wrong sign, and others that only cancel those. Neither kind is strong:
/// at their worst they are a half and a quarter of the strongest. Nor is a link that is slight beside those of the
/// wrong sign, even if the row has no better one: it may be all that leads to a part which floats freely.
template <class Space, class Scalar>
KEEL_LAUNCHER StrongLinks find_strong_links(const Context<Space>& context, Workspace<Space>& workspace,
                                            NodalMatrix<Scalar> A, const Ghosts<Space>& ghosts, NearNull<Scalar> B,
                                            float threshold, bool hermitian) {
  const bool signed_links = hermitian && A.block() == 1 && B.count == 1;
  using Real = RealOf<Scalar>;
  const char* const label = "keel::amg::strength";
  const LevelPattern pattern = A.pattern;
  const RowGroups groups = groups_for(context.space(), pattern, 4);
  float* const sizes = workspace.template take<float>(pattern.nnz);
  int* const links = workspace.template take<int>(pattern.nnz);
  Real* const weights = workspace.template take<Real>(pattern.cols);
  weigh_nodes(context, A, B, weights);
  ghosts.fill(context, weights, 1);
  sum_each_row<LinkSums>(
      context, label, groups,
      KOKKOS_LAMBDA(Size node, Lane lane) {
        const Real per_weight = weights[node] > 0 ? 1 / weights[node] : 0;
        const Scalar sign = signed_links ? A.left_scale[node] * conjugate(B(node, 0)) * per_weight : Scalar{};
        return with_common_block_size(A.block(), [&](auto m) {
          LinkSums sums{};
          const Size end = weights[node] > 0 ? pattern.start(node + 1) : 0;
          for (Size k = pattern.start(node) + lane.index; k < end; k += lane.count) {
            const Size other = pattern.column(k);
            Real squares = 0;
            for (int i = 0; i < m; ++i) {
              for (int j = 0; j < m; ++j)
                squares +=
                    squared_magnitude(A.right_scale(node * m + i) * A.entry(k, i, j) * A.right_scale(other * m + j));
            }
            const float scaled =
                square_root(static_cast<float>(squares) / static_cast<float>(m)) * static_cast<float>(other != node);
            const float size = scaled * static_cast<float>(weights[other] * per_weight);
            const bool opposes = signed_links && real_part(sign * A.entry(k, 0, 0) * B(other, 0)) > 0;
            sizes[k] = size * static_cast<float>(!opposes);
            sums += {sizes[k], size - sizes[k], max(size, scaled)};
          }
          return sums;
        });
      },
      KOKKOS_LAMBDA(Size node, const LinkSums& sums, Lane lane) {
        const float least =
            max(threshold * sums.strongest, max(min(sums.opposing, sums.strongest / 2), sums.opposing / 16));
        const float bound = sums.total < 0.1F ? largest<float> : max(least, 1e-30F);
        const bool is_dense = !(weights[node] > 0);
        const Size end = pattern.start(node + 1);
        for (Size k = pattern.start(node) + lane.index; k < end; k += lane.count) {
          if (is_dense) sizes[k] = 0;
          const int distance = pattern.columns[k] - static_cast<int>(node);
          links[k] = static_cast<int>(node) + distance * static_cast<int>(sizes[k] >= bound);
        }
      });
  return {{pattern.rows, pattern.cols, pattern.nnz, pattern.offsets, links}, sizes};
}

}  // namespace keel::detail
