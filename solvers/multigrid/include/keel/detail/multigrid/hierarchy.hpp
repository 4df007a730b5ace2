// Builds a hierarchy in the precision that suits A, and applies it.
#pragma once

#include <keel/detail/multigrid/hierarchy_builder.hpp>
#include <keel/detail/multigrid/level_survey.hpp>
#include <keel/detail/multigrid/run_cycle.hpp>
#include <keel/detail/multigrid/softness.hpp>

namespace keel::detail {

/// Builds the levels, and returns their softness. If that shows A to be singular, the last level is told so.
template <class Space, class Scalar>
double build_levels(const Context<Space>& context, const SourceLevel<Space, Scalar>& finest, bool rough,
                    Hierarchy<Space, Scalar>& hierarchy) {
  HierarchyBuilder<Space, Scalar> builder(context, hierarchy);
  builder.build(finest, rough, !hierarchy.options.full_precision);
  hierarchy.options.monitor = nullptr;
  const double softness = measure_softness(context, hierarchy.cycle);
  if (!hierarchy.cycle.last || !(softness > AmgTuning::softest_regular<RealOf<Scalar>>)) return softness;
  builder.solve_level(/*singular=*/true);
  return measure_softness(context, hierarchy.cycle);
}

/// Builds the hierarchy for A or, if it has one, gives it A's values. A's `left_scale` is not read. If it has
/// blocks, they are the row-major `own_values`, which it may overwrite. It waits.
template <class Space, class Scalar>
void build_hierarchy(const Context<Space>& context, NodalMatrix<Scalar> A, Scalar* own_values,
                     Hierarchy<Space, Scalar>& hierarchy) {
  Workspace workspace(context);
  Scalar* const left_scale = workspace.template take<Scalar>(A.cols());
  const Smallest null = compute_and_fetch<Smallest>(
      context, [&](Smallest* first) { find_scale(context, A, RealOf<Scalar>{}, left_scale, first); });
  const auto refuse = [&](Smallest row, const char* fault) {
    if (!row.found()) return;
    const Size callers = hierarchy.layout.row(row.value / A.block(), static_cast<int>(row.value % A.block()));
    throw PivotFault(ErrorCode::bad_pivot, amg_routine, callers, 1, fault);
  };
  refuse(null, "a diagonal entry that is zero, missing or not finite");
  const Ghosts<Space>& ghosts = hierarchy.ghosts;
  ghosts.fill(context, left_scale, A.block());
  A.left_scale = left_scale;
  const RowSurveyOfLevel survey = survey_level(context, A);
  refuse(survey.non_finite_row, "entries that are not finite");
  const auto totals = totals_over(
      ghosts.ranks(), {survey.defect_of_scale, survey.defect_of_constant, survey.norm.value < 0x1p20 ? 0.0 : 1.0});
  const bool scaled = hierarchy.near_null_count == 0 && 2 * totals[0] < totals[1];
  SourceLevel<Space, Scalar> finest{A,
                                    hierarchy.near_null_count > 0
                                        ? copy_in(context, workspace, hierarchy.near_null, hierarchy.near_null_count)
                                        : default_near_null(context, workspace, A, scaled),
                                    ghosts, skew_share(context, A, ghosts.ranks())};
  if (A.block() == 1) {
    // Positive numbers are in the order of their bits.
    const RankMaxima norms =
        largest_over(ghosts.ranks(), {bit_cast<Size>(survey.norm.value), bit_cast<Size>(survey.norm_by_rows.value)});
    finest.bound = bit_cast<double>(min(norms[0], norms[1]));
  }
  ghosts.fill(context, finest.B.entries, A.block() * finest.B.count);

  hierarchy.is_usable = false;
  const auto provide = [&](auto& array, Size size) {
    if (static_cast<Size>(array.size()) != size) array = keep<Scalar>(context, amg_routine, size);
  };
  const bool by_nodes = A.block() > 1 && finest.skew_share < AmgTuning::hermitian_skew;
  provide(hierarchy.node_scale, by_nodes ? A.cols() * A.block() : 0);
  if (by_nodes) {
    scale_by_nodes(context, finest, own_values, hierarchy.node_scale.data());
    find_scale(context, A, null_tolerance<Scalar>(), left_scale, workspace.template take<Smallest>(1));
    ghosts.fill(context, left_scale, A.block());
  }
  provide(hierarchy.left_scale, A.rows());
  copy_items(context.space(), hierarchy.left_scale.data(), left_scale, A.rows());

  // The scaled entries of a definite matrix are at most 1. Those of another could be anything.
  bool& full_precision = hierarchy.options.full_precision;
  full_precision = full_precision || std::is_same_v<Scalar, SingleOf<Scalar>> || totals[2] > 0;
  const double softness = build_levels(context, finest, scaled, hierarchy);
  if (!hierarchy.cycle.upper.empty() && !floats_are_safe(hierarchy.cycle, softness)) {
    full_precision = true;  // Later values keep it.
    build_levels(context, finest, false, hierarchy);
  }
  hierarchy.is_usable = true;

  AmgSummary& summary = hierarchy.summary;
  const Cycle<Space, Scalar>& cycle = hierarchy.cycle;
  summary.single_precision = !cycle.upper.empty() || std::is_same_v<Scalar, SingleOf<Scalar>>;
  summary.bytes =
      (hierarchy.left_scale.size() + hierarchy.node_scale.size() + hierarchy.near_null.size()) * sizeof(Scalar);
  for (const auto& level : cycle.upper) summary.bytes += level.bytes();
  for (const auto& level : cycle.lower) summary.bytes += level.bytes();
  if (cycle.last) summary.bytes += cycle.last->bytes();
  for (const auto& plan : hierarchy.plans) summary.bytes += plan.coarsening.bytes();
  summary.block = A.block();
  Size entries = 0;
  for (const AmgLevel& level : summary.levels) entries += level.nnz;
  summary.operator_complexity =
      entries > 0 ? static_cast<double>(entries) / static_cast<double>(summary.levels[0].nnz) : 1;
  context.fence();
}

/// Z = M R. A single column takes the kernels for one vector.
template <class Space, class Scalar>
void apply_hierarchy(const Context<Space>& context, const Hierarchy<Space, Scalar>& hierarchy,
                     DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  if (Z.rows == 0 && !hierarchy.ghosts.nodes) return;
  if (!hierarchy.is_usable) fail(ErrorCode::invalid_value, amg_routine, "the last update_values failed");
  const RankGroup* const ranks = hierarchy.ghosts.ranks();
  const auto run = [&](auto stored) {
    using Stored = decltype(stored);
    const FinestScale<Scalar> scale{hierarchy.layout, hierarchy.left_scale.data(),
                                    hierarchy.node_scale.size() > 0 ? hierarchy.node_scale.data() : nullptr};
    if (Z.cols == 1) return run_cycle<1, Stored>(context, hierarchy.cycle, ranks, scale, R, Z);
    for (Size first = 0; first < Z.cols; first += cycle_width) {
      const Size count = min<Size>(Z.cols - first, cycle_width);
      run_cycle<cycle_width, Stored>(context, hierarchy.cycle, ranks, scale, R.columns(first, count),
                                     Z.columns(first, count));
    }
  };
  on_all_ranks(ranks, [&] { hierarchy.cycle.upper.empty() ? run(Scalar{}) : run(SingleOf<Scalar>{}); });
}

KEEL_READY_MADE(build_hierarchy)
KEEL_READY_MADE(apply_hierarchy)

}  // namespace keel::detail
