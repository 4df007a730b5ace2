// The triangular solve on a GPU. The lanes of a warp are always in one level, so none waits for another. Level by
// level, the same kernels find every value ready.
#pragma once

#include <keel/detail/trsm_large_blocks.hpp>
#include <keel/detail/trsm_small_blocks.hpp>

namespace keel::detail {

/// Blocks of one, in a level that fills the GPU: a thread to each entry of X, and nothing to wait for.
template <class Scalar, class Index, class Offset>
struct WideLevelOnGpu : Substitution<Scalar, Index, Offset> {
  Size first_row;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size item) const {
    const auto row = this->rows[first_row + item / this->X.cols];
    const Size side = item % this->X.cols;
    const bool inverted = this->diagonal == Diagonal::whole && row.diagonal != ScheduledRow<Index, Offset>::missing;
    const Scalar scale = inverted ? *this->inverse_of(row, 1) : this->scale_of(row, 1, 0);
    Scalar sum = this->right_side(this->alpha.get(), row.row, side);
    KEEL_UNROLL(3)
    for (Index k = 0; k < row.needs; ++k) {
      const Need<Index, Offset> need = this->needs[row.first_need + k];
      sum -= this->values[need.place] * conjugate_if(this->conjugates_x, this->X(need.column, side));
    }
    deliver(*this, row.row, side, scale * sum);
  }
};

template <int n, class Space, class Scalar, class Index, class Offset>
void substitute_on_gpu(const Context<Space>& context, const RowSchedule<Space, Index, Offset>& schedule,
                       const Substitution<Scalar, Index, Offset>& solve, Size* counter) {
  if (n == 1 && schedule.wide && static_cast<Size>(schedule.stages->size()) == schedule.levels) {
    for (const Stage& level : *schedule.stages) {
      for_each(context.space(), "keel::trsm", (level.last_row - level.first_row) * solve.X.cols,
               WideLevelOnGpu<Scalar, Index, Offset>{solve, level.first_row});
    }
  } else if constexpr (n > 0) {
    using Kernel = SmallBlocksOnGpu<Space, Scalar, Index, Offset, n>;
    for_each_row_on_gpu(context, "keel::trsm", schedule, counter, max<Size>(solve.X.cols, Kernel::fewest_lanes),
                        Kernel{solve, getenv("KG") ? atoi(getenv("KG")) : 1});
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
