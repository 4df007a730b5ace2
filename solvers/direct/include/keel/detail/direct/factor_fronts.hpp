// The numeric factorisation of a scaled matrix.
#pragma once

#include <keel/detail/direct/front_products.hpp>
#include <keel/detail/direct/pivot_tile.hpp>

namespace keel::detail {

/// Clears the factor, and puts each entry in the front of the earlier of its row and column.
template <class Space, class Scalar, class Index, class Offset, class Stored>
KEEL_LAUNCHER void scatter_entries(const Context<Space>& context, const FrontPlan<Space>& plan,
                                   CsrArrays<Scalar, Index, Offset> A, Stored* factor) {
  const FrontArrays tree = plan.arrays();
  const int* const row_positions = plan.row_positions.data();
  const int* const column_positions = plan.column_positions.data();
  const int* const front_of_pivot = plan.front_of_pivot.data();
  fill(context, Span<Stored>{factor, tree.triangles * tree.triangle_items}, Stored{});
  for_each_share(
      context, "keel::direct::scatter", {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        A.each_entry(share, [&](Size row, Size k) {
          const int triangle = row_positions[row] < column_positions[A.column(k)] ? 1 : 0;
          if (triangle == tree.triangles) return;
          const int i = max(row_positions[row], column_positions[A.column(k)]);
          const int j = min(row_positions[row], column_positions[A.column(k)]);
          const Front& front = tree.fronts[front_of_pivot[j]];
          const int* const rows = tree.boundary_rows + front.boundary;
          const int local =
              i < front.first + front.pivots
                  ? i - front.first
                  : front.pivots + partition_point<int>(0, front.below, [&](int at) { return rows[at] >= i; });
          tree.panel(factor, front, triangle)(local, j - front.first) =
              rounded_to<Stored>(conjugate_if(triangle == 1, A.values[k]), 1);
        });
      });
}

/// `factor` holds the scattered entries. `pivots` gets an item for each row.
template <class Space, class Scalar>
void factor_fronts(const Context<Space>& context, const DirectAnalysis<Space>& analysis, Scalar* factor,
                   RealOf<Scalar>* pivots) {
  constexpr Tiling tiling = Tiling::of<Space, Scalar>();
  const FrontSchedule& schedule = analysis.plan.schedule;
  Workspace workspace(context);
  const FrontStorage<Space, Scalar> in{analysis.plan.arrays(), factor,
                                       workspace.template take<Scalar>(schedule.pool_items), pivots, analysis.kind};
  Scalar* const spare = workspace.template take<Scalar>(
      !on_cpu<Space> && in.kind == Factorisation::ldl ? schedule.most_pivots * tiling.block : 0);

  const auto with_kernel = [&](Step step, const auto& use) {
    using Products = std::conditional_t<on_cpu<Space>, ProductsOnCpu<Space, Scalar>, ProductsOnGpu<Space, Scalar>>;
    switch (step.phase) {
      case Phase::assemble:
        return step.narrow ? use(AssembleFronts<Space, Scalar, on_cpu<Space> ? team_size : 64>{in})
                           : use(AssembleFronts<Space, Scalar, team_size>{in});
      case Phase::pivot: return use(PivotTiles<Space, Scalar>{in});
      case Phase::scale: return use(ScaleRows<Space, Scalar>{in});
      default: return use(Products{in});
    }
  };
  throw_if_interrupted();
  traverse<Scalar>(context, analysis.plan, Traversal::factor, 1, with_kernel, [&](const Launch& launch) {
    if (launch.step.phase != Phase::product) return;
    if constexpr (!on_cpu<Space>) {
      for (int i = 0; i < launch.front_count; ++i) {
        const Front& front = schedule.fronts[schedule.staged[launch.first_front + i]];
        const Region region = region_of(tiling, front, launch.step.index);
        if (region.goes_to_blas(tiling)) subtract_by_blas(context, in, front, region, spare);
      }
    }
    throw_if_interrupted();
    if (launch.step.index > 0 || !analysis.options.monitor) return;
    context.fence();
    analysis.options.monitor(launch.progress);
  });
  if (schedule.staged.empty() && analysis.options.monitor) analysis.options.monitor(1);
}

KEEL_READY_MADE(factor_fronts)

}  // namespace keel::detail
