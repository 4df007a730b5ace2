// A direct solver's plan: the host's ordering and schedule, with the arrays that kernels need in the space.
#pragma once

#include <keel/detail/direct/front_schedule.hpp>
#include <keel/detail/direct/pattern_graphs.hpp>
#include <keel/detail/direct/rehearsal.hpp>
#include <keel/detail/direct/scaling.hpp>
#include <keel/detail/formats/analysed_pattern.hpp>
#include <keel/detail/operations/hermitian.hpp>

namespace keel::detail {

/// Everything here is independent of the scalar.
template <class Space>
struct FrontPlan {
  template <class T>
  using Array = Kokkos::View<T*, MemoryOf<Space>>;

  FrontSchedule schedule;
  Array<Front> fronts;
  Array<Size> task_starts;
  Array<int> staged;
  Array<int> children;
  Array<int> boundary_rows;
  Array<int> in_parent;
  Array<int> front_of_pivot;
  Array<int> row_positions;
  Array<int> column_positions;

  [[nodiscard]] Size rows() const { return static_cast<Size>(row_positions.size()); }
  [[nodiscard]] FrontArrays arrays() const {
    return {fronts.data(),    children.data(),    boundary_rows.data(),
            in_parent.data(), schedule.triangles, schedule.triangle_items};
  }
  [[nodiscard]] Size bytes() const {
    return static_cast<Size>(fronts.size() * (sizeof(Front) + 2 * sizeof(int)) + task_starts.size() * sizeof(Size) +
                             (2 * in_parent.size() + 5 * row_positions.size()) * sizeof(int));
  }
};

template <class Space>
FrontPlan<Space> plan_fronts(const Space& space, const EliminationOrder& elimination, const Tiling& tiling,
                             int triangles) {
  const ProfiledRegion region("keel::analysis::fronts");
  const SupernodeTree& tree = elimination.tree;
  const auto in_space = [&](const auto& items) { return from_vector(space, direct_routine, items); };
  FrontPlan<Space> plan;
  plan.schedule = schedule_fronts(tree, tiling, triangles, on_cpu<Space> ? space.concurrency() : 0);
  plan.fronts = in_space(plan.schedule.fronts);
  plan.task_starts = in_space(std::exchange(plan.schedule.task_starts, {}));
  plan.staged = in_space(plan.schedule.staged);
  plan.children = in_space(tree.children.items);
  plan.boundary_rows = in_space(tree.boundary.items);
  plan.in_parent = in_space(tree.in_parent);
  plan.front_of_pivot = in_space(tree.supernode_of_each_pivot());
  plan.row_positions = in_space(elimination.row_positions);
  plan.column_positions = in_space(elimination.column_positions);
  return plan;
}

extern template FrontPlan<Kokkos::DefaultExecutionSpace> plan_fronts(const Kokkos::DefaultExecutionSpace&,
                                                                     const EliminationOrder&, const Tiling&, int);

/// How a factorisation's pivots stand to their rows and columns, in the scaled matrix.
struct Stability {
  double growth;      ///< The largest term of |L| |D| |U|, which bounds the backward error in unit roundoffs.
  double multiplier;  ///< The largest entry of L and U.

  [[nodiscard]] bool is_within(const Stability& bound) const {
    return growth <= bound.growth && multiplier <= bound.multiplier;
  }
  /// Values that are like those of `found` will pass.
  void make_room_for(const Stability& found) {
    growth = max(growth, 4 * found.growth);
    multiplier = max(multiplier, 4 * found.multiplier);
  }
};

template <class Space>
struct DirectAnalysis {
  DirectOptions options;
  Factorisation kind;  ///< Never automatic.
  AnalysedPattern pattern;
  Scales<Space> scales;  ///< Cholesky has none, since its diagonal gives them.
  HostArray<int> for_fill;
  FrontPlan<Space> plan;
  double flops;
  std::size_t bytes;
  /// Factors within this need no more care. A rehearsal raises it to what care can reach.
  Stability accepted{PivotTuning::modest_growth, PivotTuning::modest_multiplier};

  [[nodiscard]] FactorSummary summary() const { return {kind, plan.schedule.entries, flops, bytes}; }
};

/// Why A cannot be factored as a Hermitian matrix, or nothing. It waits for the context.
template <class Space, class Scalar, class Index, class Offset>
std::optional<std::string> hermitian_fault(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A) {
  const auto at = first_asymmetry(context, A, rounding_asymmetry<Scalar>());
  if (!at) return std::nullopt;
  return concatenate("entry (", at->row, ", ", at->column,
                     "), counted from 0, differs from the conjugate of its mirror image by ", at->size,
                     " of its scale");
}

template <class Space, class Scalar, class Index, class Offset>
Factorisation choose_factorisation(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                   Factorisation asked) {
  const auto asymmetry = [&] {
    return first_asymmetry(context, A, rounding_asymmetry<Scalar>(), /*conjugated=*/false);
  };
  if (asked == Factorisation::lu) return asked;
  if (asked == Factorisation::ldlt) {
    if (const auto at = asymmetry())
      fail(ErrorCode::invalid_value, direct_routine, asked, " needs a symmetric matrix, and entry (", at->row, ", ",
           at->column, "), counted from 0, differs from its mirror image by ", at->size, " of its scale");
    return is_complex<Scalar> ? asked : Factorisation::ldl;
  }
  const auto fault = hermitian_fault(context, A);
  if (fault && asked != Factorisation::automatic)
    fail(ErrorCode::invalid_value, direct_routine, asked, " needs a Hermitian matrix, and ", *fault);
  if (asked != Factorisation::automatic) return asked;
  if (fault) return is_complex<Scalar> && !asymmetry() ? Factorisation::ldlt : Factorisation::lu;
  return count_diagonal_signs(context, A)[0] == A.rows ? Factorisation::cholesky : Factorisation::ldl;
}

template <class Space, class Scalar>
Tiling tiling_for(const DirectOptions& options) {
  return options.single_precision ? Tiling::of<Space, SingleOf<Scalar>>() : Tiling::of<Space, Scalar>();
}

/// Gives the analysis its schedule for that order, and the cost.
template <class Space, class Scalar>
void schedule_order(const Context<Space>& context, const EliminationOrder& order, Size nnz,
                    DirectAnalysis<Space>& analysis) {
  analysis.plan = plan_fronts(context.space(), order, tiling_for<Space, Scalar>(analysis.options),
                              analysis.kind == Factorisation::lu ? 2 : 1);
  const FrontSchedule& schedule = analysis.plan.schedule;
  const double items = static_cast<double>(schedule.triangles) * static_cast<double>(schedule.triangle_items) +
                       static_cast<double>(schedule.pool_items);
  const double bytes =
      items * static_cast<double>(analysis.options.single_precision ? sizeof(SingleOf<Scalar>) : sizeof(Scalar)) +
      static_cast<double>(analysis.plan.bytes() + (nnz + 3 * analysis.plan.rows()) * sizeof(Scalar));
  analysis.flops = (is_complex<Scalar> ? 4 : 1) * schedule.flops;
  analysis.bytes = static_cast<std::size_t>(min(bytes, 0x1p63));
}

/// What a new analysis takes from one that did not serve.
struct AnalysisHints {
  Factorisation kind = Factorisation::automatic;  ///< It overrules the options.
  HostArray<int> for_fill = {};
  Opinion opinion = Opinion::first;
};

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::shared_ptr<const DirectAnalysis<Space>> analyse_direct(const Context<Space>& context,
                                                            const CsrIn<Space, Scalar, Index, Offset>& A,
                                                            const DirectOptions& options,
                                                            const AnalysisHints& hints) try {
  require_equal(direct_routine, {"A.rows()", A.rows()}, {"A.cols()", A.cols()});
  require_fits<int>(direct_routine, {"A.rows()", A.rows()});
  const SmallWorkScope small(A.rows() + A.nnz());
  const Factorisation kind =
      hints.kind != Factorisation::automatic ? hints.kind : choose_factorisation(context, blocks_of(A), options.kind);
  const auto analysis = std::make_shared<DirectAnalysis<Space>>(
      DirectAnalysis<Space>{options, kind, AnalysedPattern(context, A), {}, {}, {}, 0, 0});
  const HostArray<int> given = checked_positions(options.elimination_order, static_cast<int>(A.rows()));
  const SetUpScope scope(context);
  const bool symmetric = kind != Factorisation::lu;
  MatchedEntries matched;
  if (kind != Factorisation::cholesky && A.rows() > 0) {
    ScaleSearch<Space, Scalar, Index, Offset> search(context, A, symmetric, hints.opinion);
    analysis->scales = search.scales;
    matched = std::move(search.matched);
  }
  StaticPivots chosen = choose_static_pivots(graphs_of(context, A), matched, symmetric,
                                             tiling_for<Space, Scalar>(options).pivots, given, hints.for_fill);
  analysis->for_fill = std::move(chosen.for_fill);
  schedule_order<Space, Scalar>(context, chosen.order, A.nnz(), *analysis);
  return analysis;
} catch (const std::bad_alloc&) {
  fail(ErrorCode::out_of_memory, direct_routine, "out of Host memory in the analysis");
}

/// The same analysis, with the pivots where a rehearsal with the scaled matrix has put them.
template <class Space, class Scalar, class Index, class Offset>
std::shared_ptr<DirectAnalysis<Space>> rehearse_direct(const Context<Space>& context,
                                                       const CsrIn<Space, Scalar, Index, Offset>& scaled,
                                                       const DirectAnalysis<Space>& failed) try {
  const DirectOptions& options = failed.options;
  const int tile = tiling_for<Space, Scalar>(options).pivots;
  const Lists pattern = pattern_on_host(context, scaled);
  const auto stored = mirror<Kokkos::HostSpace>(context.space(), scaled.values());
  const std::vector<DoubleOf<Scalar>> values(stored.data(), stored.data() + stored.size());
  EliminationSequence tried{to_host_array(context.space(), failed.plan.row_positions),
                            to_host_array(context.space(), failed.plan.column_positions),
                            {}};
  const HostArray<int> column_at = positions_of(tried.positions, pattern.count()).items;
  for (int& column : tried.column_of) column = column_at[column];
  const RehearsalRules rules{failed.kind, options.single_precision ? PivotTuning::least_pivot<float>
                                                                   : PivotTuning::least_pivot<RealOf<Scalar>>};
  const GraphMaker graphs = graphs_of(context, scaled);
  const EliminationSequence taken = rehearse(pattern, values, order_in_sequence(graphs, tried, tile), rules);
  const auto analysis = std::make_shared<DirectAnalysis<Space>>(
      DirectAnalysis<Space>{options, failed.kind, failed.pattern, failed.scales, failed.for_fill, {}, 0, 0});
  schedule_order<Space, Scalar>(context, order_in_sequence(graphs, taken, tile), scaled.nnz(), *analysis);
  return analysis;
} catch (const std::bad_alloc&) {
  fail(ErrorCode::out_of_memory, direct_routine, "out of Host memory in the search for pivots");
}

KEEL_READY_MADE(analyse_direct)

}  // namespace keel::detail
