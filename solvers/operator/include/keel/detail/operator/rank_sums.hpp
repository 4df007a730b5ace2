// Reductions over the rows of all ranks. Null ranks are a single process, which neither waits nor communicates.
#pragma once

#include <keel/detail/core/level1_kernels.hpp>
#include <keel/detail/operator/rank_group.hpp>

namespace keel::detail {

/// For Sums in the space's memory, which consist of Real numbers.
template <class Real, class Space, class Sums>
void sum_over_ranks(const Context<Space>& context, const RankGroup* ranks, Sums* sums, Size count = 1) {
  if (ranks == nullptr) return;
  const Unmanaged<Real, MemoryOf<Space>> numbers(reinterpret_cast<Real*>(sums), count * sizeof(Sums) / sizeof(Real));
  std::vector<Real> own = to_vector(context.space(), numbers);
  std::vector<double> totals(own.begin(), own.end());
  ranks->sum(totals);
  std::copy(totals.begin(), totals.end(), own.begin());
  transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), numbers.data(), own.data(), own.size());
}

/// The 2-norm of a vector, from that of each rank's part. It is a checkpoint.
inline double norm_over_ranks(const RankGroup* ranks, double own) {
  if (ranks == nullptr) return own;
  const SumOfSquares squares = SumOfSquares::of(own);
  const std::vector<double> totals = totals_over(ranks, {squares.of_huge, squares.of_middle, squares.of_tiny});
  return SumOfSquares{totals[0], totals[1], totals[2]}.root();
}

/// Calls `finish(total)` at once or, if `deferred` is not null, leaves the total there.
template <class Sums, class Finish>
struct FinishOrDefer {
  Finish finish;
  Sums* deferred;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Sums& total) const {
    if (deferred != nullptr) {
      *deferred = total;
    } else {
      finish(total);
    }
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size /*thread*/) const { finish(*deferred); }
};

/// As reduce. If the workspace `may_grow`, which can fail, there is a checkpoint before the sum.
template <class Sums, class Real, class Space, class Part, class Finish>
void reduce_over_ranks(const Context<Space>& context, const RankGroup* ranks, const char* label, Size rows,
                       const Part& part, const Finish& finish, bool may_grow = true) {
  Workspace workspace(context);
  const FinishOrDefer<Sums, Finish> last{finish, ranks != nullptr ? workspace.template take<Sums>(1) : nullptr};
  reduce<Sums>(context, label, {rows}, part, last);
  if (last.deferred == nullptr) return;
  if (may_grow) checkpoint(ranks);
  sum_over_ranks<Real>(context, ranks, last.deferred);
  for_each(context.space(), label, 1, last);
}

}  // namespace keel::detail
