// The triangular solve on a GPU. It is sync-free where teams may wait: one launch takes the rows in level order, and
// each polls X for its dependencies (see mailbox.hpp). The lanes of a warp are in one level, so none waits for another.
// Otherwise the same kernels are launched level by level, and find every value ready.
#pragma once

#include <keel/detail/triangular/trsm_large_blocks.hpp>
#include <keel/detail/triangular/trsm_small_blocks.hpp>

namespace keel::detail {

/// Each size that can be split is another kernel to compile.
inline constexpr int largest_split_block = 4;

/// Rows are split until most of them take one turn, as far as their levels leave the GPU idle. The choice sets the
/// order of the sums, so it depends on the pattern alone, and not on the schedule or the number of right-hand sides.
template <class Kernel, class Schedule>
int split_shift_for(const Schedule& schedule, Size resident) {
  if (schedule.total_dependencies <= Kernel::batch * schedule.row_count) return 0;
  const Size level_threads = divide_up(schedule.row_count, schedule.levels) * Kernel::fewest_lanes;
  int shift = 0;
  while (Kernel::fewest_lanes << shift < gpu_warp_size && 8 * level_threads << shift < resident &&
         schedule.row_count * Kernel::batch << shift < 2 * schedule.total_dependencies)
    ++shift;
  return shift;
}

template <int n, class Space, class Scalar, class Index, class Offset>
void substitute_on_gpu(const Context<Space>& context, const RowSchedule<Space, Index, Offset>& schedule,
                       const Substitution<Scalar, Index, Offset>& solve, Size* counter) {
  if constexpr (n > 0) {
    using Whole = SmallBlocksOnGpu<Space, Scalar, Index, Offset, n, false>;
    using Split = SmallBlocksOnGpu<Space, Scalar, Index, Offset, n, n <= largest_split_block>;
    const Size threads = max<Size>(solve.X.cols, Whole::fewest_lanes);
    const int shift =
        n <= largest_split_block ? split_shift_for<Whole>(schedule, resident_threads(context.space())) : 0;
    shift > 0 ? for_each_row_on_gpu(context, "keel::trsm", schedule, counter, threads << shift, Split{solve, shift})
              : for_each_row_on_gpu(context, "keel::trsm", schedule, counter, threads, Whole{solve});
  } else {
    using Kernel = LargeBlocksOnGpu<Space, Scalar, Index, Offset>;
    const Size per_row = divide_up(solve.X.cols, Kernel::tile);
    for_each_launch(context, schedule, counter, {1, per_row}, [&](Tickets tickets) {
      for_each_team<typename Kernel::Scratch, Kernel::resident>(context.space(), "keel::trsm", tickets.teams,
                                                                Kernel{solve, tickets, static_cast<int>(per_row)});
    });
  }
}

}  // namespace keel::detail
