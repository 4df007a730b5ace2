// Builds a hierarchy in the precision that suits A, and applies it.
#pragma once

#include <keel/detail/multigrid/hierarchy_builder.hpp>
#include <keel/detail/multigrid/level_survey.hpp>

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

  const auto build = [&](auto& wanted, auto& unwanted) {
    unwanted.reset();
    auto cycle = std::exchange(wanted, std::nullopt).value_or(std::decay_t<decltype(*wanted)>());
    if (cycle.levels.empty()) cycle.left_scale = allocate<Scalar, MemoryOf<Space>>(amg_routine, A.rows());
    copy_items(context.space(), cycle.left_scale.data(), left_scale, A.rows());
    HierarchyBuilder(context, hierarchy, cycle).build(A, B, scaled);
    AmgSummary& summary = hierarchy.summary;
    summary.bytes = (cycle.left_scale.size() + cycle.inverse.size() + hierarchy.near_null.size()) * sizeof(Scalar);
    for (const auto& level : cycle.levels) summary.bytes += level.A.bytes() + level.P.bytes() + level.R.bytes();
    if (cycle.factors.rows() > 0) summary.bytes += cycle.factors.plan().bytes();
    wanted = std::move(cycle);
  };
  // The scaled entries of a definite matrix are at most 1. Those of another could be anything.
  hierarchy.summary.single_precision =
      std::is_same_v<Scalar, SingleOf<Scalar>> || (!hierarchy.options.full_precision && totals[2] == 0);
  hierarchy.summary.single_precision ? build(hierarchy.in_single, hierarchy.in_full)
                                     : build(hierarchy.in_full, hierarchy.in_single);

  AmgSummary& summary = hierarchy.summary;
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
  const auto run = [&](const auto& cycle) {
    on_all_ranks(hierarchy.ghosts.ranks(), [&] {
      if (Z.cols == 1) return run_cycle<1>(context, cycle, R, Z);
      for (Size first = 0; first < Z.cols; first += cycle_width) {
        const Size count = min<Size>(Z.cols - first, cycle_width);
        run_cycle<cycle_width>(context, cycle, R.columns(first, count), Z.columns(first, count));
      }
    });
  };
  if (Z.rows == 0 && !hierarchy.ghosts.nodes) return;
  if (hierarchy.in_single) {
    run(*hierarchy.in_single);
  } else if (hierarchy.in_full) {
    run(*hierarchy.in_full);
  } else {
    fail(ErrorCode::invalid_value, amg_routine, "the last update_values failed");
  }
}

KEEL_READY_MADE(build_hierarchy)
KEEL_READY_MADE(apply_hierarchy)

}  // namespace keel::detail
