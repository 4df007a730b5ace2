// Builds a hierarchy in the precision that suits A, and applies it.
#pragma once

#include <keel/detail/multigrid/hierarchy_builder.hpp>
#include <keel/detail/multigrid/level_survey.hpp>
#include <keel/detail/multigrid/run_cycle.hpp>

namespace keel::detail {

/// Builds the hierarchy for A or, if it has one, gives it A's values. A's `left_scale` is not read. It waits.
template <class Space, class Scalar>
void build_hierarchy(const Context<Space>& context, NodalMatrix<Scalar> A, Hierarchy<Space, Scalar>& hierarchy) {
  Workspace workspace(context);
  Scalar* const left_scale = workspace.template take<Scalar>(A.cols());
  const Smallest null = compute_and_fetch<Smallest>(
      context, [&](Smallest* first) { find_scale(context, A, RealOf<Scalar>{}, left_scale, first); });
  if (null.found()) {
    throw PivotFault(ErrorCode::bad_pivot, amg_routine, null.value, 1,
                     "a diagonal entry that is zero, missing or not finite");
  }
  const Ghosts<Space>& ghosts = hierarchy.ghosts;
  ghosts.fill(context, left_scale, A.block());
  A.left_scale = left_scale;
  const RowSurveyOfLevel survey = survey_level(context, A);
  if (survey.non_finite_row.found())
    throw PivotFault(ErrorCode::bad_pivot, amg_routine, survey.non_finite_row.value, 1, "entries that are not finite");
  const auto totals = totals_over(
      ghosts.ranks(), {survey.defect_of_scale, survey.defect_of_constant, survey.norm.value < 0x1p20 ? 0.0 : 1.0});
  const bool scaled = hierarchy.near_null_count == 0 && 2 * totals[0] < totals[1];
  const NearNull<Scalar> B = hierarchy.near_null_count > 0
                                 ? NearNull<Scalar>{hierarchy.near_null.data(), hierarchy.near_null_count}
                                 : default_near_null(context, workspace, A, scaled);
  ghosts.fill(context, B.entries, A.block() * B.count);

  hierarchy.is_usable = false;
  if (hierarchy.left_scale.size() == 0) hierarchy.left_scale = allocate<Scalar, MemoryOf<Space>>(amg_routine, A.rows());
  copy_items(context.space(), hierarchy.left_scale.data(), left_scale, A.rows());
  // The scaled entries of a definite matrix are at most 1. Those of another could be anything.
  const bool rounds = !std::is_same_v<Scalar, SingleOf<Scalar>> && !hierarchy.options.full_precision && totals[2] == 0;
  HierarchyBuilder<Space, Scalar>(context, hierarchy).build({A, B, ghosts}, scaled, rounds ? 1000 : 0);
  hierarchy.is_usable = true;

  AmgSummary& summary = hierarchy.summary;
  const Cycle<Space, Scalar>& cycle = hierarchy.cycle;
  summary.single_precision = rounds || std::is_same_v<Scalar, SingleOf<Scalar>>;
  summary.bytes = (hierarchy.left_scale.size() + hierarchy.near_null.size()) * sizeof(Scalar);
  for (const auto& level : cycle.upper) summary.bytes += level.bytes();
  for (const auto& level : cycle.lower) summary.bytes += level.bytes();
  if (cycle.last) summary.bytes += cycle.last->bytes();
  for (const auto& coarsening : hierarchy.coarsenings) summary.bytes += coarsening.bytes();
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
    const Scalar* const left = hierarchy.left_scale.data();
    if (Z.cols == 1) return run_cycle<1, Stored>(context, hierarchy.cycle, ranks, left, R, Z);
    for (Size first = 0; first < Z.cols; first += cycle_width) {
      const Size count = min<Size>(Z.cols - first, cycle_width);
      run_cycle<cycle_width, Stored>(context, hierarchy.cycle, ranks, left, R.columns(first, count),
                                     Z.columns(first, count));
    }
  };
  on_all_ranks(ranks, [&] { hierarchy.cycle.upper.empty() ? run(Scalar{}) : run(SingleOf<Scalar>{}); });
}

KEEL_READY_MADE(build_hierarchy)
KEEL_READY_MADE(apply_hierarchy)

}  // namespace keel::detail
