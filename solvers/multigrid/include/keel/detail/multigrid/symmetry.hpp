// Whether a scaled level is near enough to Hermitian for multigrid to treat it so.
#pragma once

#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

/// The squares of the skew part, as a share of those of all entries off the diagonal. It is 0 for a Hermitian level,
/// and 1/2 for a triangular one. A sample of the rows tells, without their links to other ranks. It waits.
template <class Space, class Scalar>
KEEL_LAUNCHER double skew_share(const Context<Space>& context, NodalMatrix<Scalar> A, const RankGroup* ranks) {
  using Sums = Several<double, 2>;
  const int m = A.block();
  const Sample nodes(A.pattern.rows,
                     max<Size>(AmgTuning::sampled_entries * A.pattern.rows / (A.pattern.nnz * m * m + 1), 16));
  const auto own = compute_and_fetch<Sums>(context, [&](Sums* total) {
    sum_each_row<Sums>(
        context, "keel::amg::symmetry", groups_for(context.space(), nodes.count * m, mean_length(A.pattern), 1),
        KOKKOS_LAMBDA(Size item, Lane lane) {
          const Size node = nodes[item / m];
          const auto i = static_cast<int>(item % m);
          Sums sums{};
          for (Size k = A.pattern.start(node) + lane.index; k < A.pattern.start(node + 1); k += lane.count) {
            const Size other = A.pattern.column(k);
            const Size mirror = other < A.pattern.rows ? A.pattern.find(other, node) : -1;
            for (int j = 0; j < m && other < A.pattern.rows; ++j) {
              if (other == node && j == i) continue;
              const Scalar entry = A.scaled_entry(node, k, i, j);
              const Scalar image = mirror < 0 ? Scalar{} : conjugate(A.scaled_entry(other, mirror, j, i));
              // An entry that has no image stands for both.
              sums += {{squared_magnitude(entry - image) / (mirror < 0 ? 2 : 4), squared_magnitude(entry)}};
            }
          }
          return sums;
        },
        KOKKOS_LAMBDA(Size /*item*/, const Sums& sums) { return sums; }, total);
  });
  const auto totals = totals_over(ranks, {own[0] * nodes.stride, own[1] * nodes.stride});
  return totals[1] > 0 ? totals[0] / totals[1] : 0;
}

}  // namespace keel::detail
