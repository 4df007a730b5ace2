// The set-up, level by level. New values take the same path, and find the patterns made.
#pragma once

#include <keel/detail/multigrid/cycle.hpp>
#include <keel/detail/multigrid/galerkin.hpp>
#include <keel/detail/multigrid/near_null.hpp>
#include <keel/detail/multigrid/node_layout.hpp>
#include <keel/detail/multigrid/node_scaling.hpp>
#include <keel/detail/multigrid/recipe.hpp>
#include <keel/detail/multigrid/symmetry.hpp>

namespace keel::detail {

/// What a level keeps from its first values.
template <class Space, class Scalar>
struct LevelPlan {
  AmgSmoother smoother;
  std::shared_ptr<const Coarsener<Space, Scalar>> coarsener;  ///< Null on the last level.
  Coarsening<Space> coarsening;
};

template <class Space, class Scalar>
struct Hierarchy {
  AmgOptions options;
  Kokkos::View<Scalar*, MemoryOf<Space>> near_null;  ///< The caller's, by rows.
  int near_null_count = 0;
  Ghosts<Space> ghosts;  ///< Of the first level.
  NodeLayout layout;     ///< The same, as are the next two.
  Kokkos::View<Scalar*, MemoryOf<Space>> left_scale;
  Kokkos::View<Scalar*, MemoryOf<Space>> node_scale;  ///< Empty unless it is scaled by nodes.
  std::vector<LevelPlan<Space, Scalar>> plans;        ///< Of the levels that are smoothed.
  Cycle<Space, Scalar> cycle;
  bool is_usable = false;
  AmgSummary summary;
};

template <class Space, class Scalar>
class HierarchyBuilder {
  using Scale = Scaling<Scalar>;

 public:
  HierarchyBuilder(const Context<Space>& context, Hierarchy<Space, Scalar>& hierarchy)
      : context_(context), hierarchy_(hierarchy), cycle_(hierarchy.cycle), workspace_(context) {}

  /// The near-null vectors are relaxed if they are `rough`. If it `rounds`, the finest levels are floats.
  void build(const SourceLevel<Space, Scalar>& finest, bool rough, bool rounds) {
    source_ = finest;
    if (!rounds && !cycle_.upper.empty()) cycle_ = {};
    const std::size_t rounded = rounds ? AmgTuning::rounded_levels : 0;
    hierarchy_.summary.levels.clear();
    for (depth_ = 0;; ++depth_) {
      const bool is_solved = announce_level();
      if (depth_ == cycle_.depth()) {
        depth_ < rounded && !is_solved ? cycle_.upper.push_back({}) : cycle_.lower.push_back({});
      }
      const bool goes_on = cycle_.at(cycle_, depth_, [&](auto& level) {
        level.rows = source_.A.rows();
        level.cols = source_.A.cols();
        level.block = source_.A.block();
        level.ghosts = source_.ghosts;
        if (is_solved) {
          solve_level(/*singular=*/false);
          return false;
        }
        store_matrix(level);
        if (rough && depth_ == 0) relax_near_null(context_, source_, level);
        if (depth_ == hierarchy_.plans.size()) hierarchy_.plans.push_back(plan_level());
        prepare_smoother(level);
        return hierarchy_.plans[depth_].coarsener && descend(level);
      });
      if (!goes_on) break;
    }
  }

  /// Sets up the solver of the level at which `build` has arrived.
  void solve_level(bool singular) {
    if (!cycle_.last) cycle_.last = make_last_level<Space, Scalar>(source_.A.rows(), finest_rows());
    cycle_.last->set_up(context_, source_.A, singular);
  }

 private:
  [[nodiscard]] const RankGroup* ranks() const { return hierarchy_.ghosts.ranks(); }
  [[nodiscard]] Size finest_rows() const { return hierarchy_.summary.levels[0].rows; }
  [[nodiscard]] Size largest_solved() const {
    return max<Size>(largest_dense_level<Space>(finest_rows()), hierarchy_.options.direct_rows);
  }

  /// Returns whether it is small enough to be solved.
  bool announce_level() {
    const NodalMatrix<Scalar>& A = source_.A;
    const auto totals = totals_over(ranks(), {1.0 * A.rows(), 1.0 * A.pattern.nnz, A.rows() > 0 ? 1.0 : 0.0});
    const AmgLevel size{static_cast<Size>(totals[0]), static_cast<Size>(totals[1]) * A.block() * A.block()};
    source_.global_rows = size.rows;
    hierarchy_.summary.levels.push_back(size);
    throw_if_interrupted();
    if (hierarchy_.options.monitor) hierarchy_.options.monitor(size);
    return size.rows <= largest_solved() && totals[2] <= 1;
  }

  template <class Stored>
  void store_matrix(CycleLevel<Space, Scalar, Stored>& level) {
    const NodalMatrix<Scalar>& A = source_.A;
    // The first level's plan also frees it of A's pattern.
    const bool planned = repays_plan<Space>(A) || (depth_ == 0 && A.block() == 1);
    const ScaledMatrix<Scalar> scaled{
        {A.left_scale, Scale::left}, {A.pattern, nullptr}, A.values, {A.left_scale, Scale::right}};
    set_values(context_, amg_routine, scaled, planned, level.A);
    const bool hermitian = source_.skew_share < AmgTuning::hermitian_skew;
    source_.spectrum =
        estimate_spectrum<Space, Stored>(context_, level, source_.global_rows, hermitian, source_.bound, nullptr);
  }

  template <class Stored>
  void prepare_smoother(CycleLevel<Space, Scalar, Stored>& level) {
    if (!level.smoother) level.smoother = make_smoother<Space, Scalar, Stored>(hierarchy_.plans[depth_].smoother);
    level.smoother->set_up(context_, source_, level);
    // Each further level slows a V-cycle, so some are repeated, where that costs less than the finest level does.
    // Deeper ones would drown in launches. Convection needs it from the first coarse level, and can diverge with it
    // below.
    const auto& sizes = hierarchy_.summary.levels;
    const bool gains = source_.spectrum.hermitian ? depth_ == 2 || depth_ == 3 : depth_ == 1;
    level.repeated = gains && (sizes.back().nnz << depth_) < sizes[0].nnz;
  }

  LevelPlan<Space, Scalar> plan_level() {
    AmgSummary& summary = hierarchy_.summary;
    if (depth_ == 0) {
      const AmgEffort asked = hierarchy_.options.effort;
      summary.effort = asked != AmgEffort::automatic ? asked : effort_for(source_.spectrum, source_.A.block());
    }
    LevelTraits traits{summary.effort, depth_ == 0, source_.spectrum.hermitian, source_.A.block(), fills_};
    LevelPlan<Space, Scalar> plan = coarsen(traits);
    if (plan.coarsener && !fills_ && source_.B.count == 1) {
      const double entries = totals_over(ranks(), {1.0 * plan.coarsening.coarse_level().nnz})[0];
      traits.fills = fills_ =
          entries > (traits.hermitian ? AmgTuning::hermitian_fill : AmgTuning::general_fill) *
                        static_cast<double>(max(summary.levels.back().nnz, summary.levels[0].nnz / 4));
      if (fills_) plan = coarsen(traits);
    }
    plan.smoother = smoother_for(traits);
    if (depth_ == 0) summary.smoother = plan.smoother;
    return plan;
  }

  [[nodiscard]] LevelPlan<Space, Scalar> coarsen(LevelTraits traits) const {
    const Size fewest_rows =
        max<Size>(on_cpu<Space> ? AmgTuning::rank_rows_on_cpu : AmgTuning::rank_rows_on_gpu, largest_solved() + 1);
    const AggregationRules rules{threshold_for(traits, hierarchy_.options.threshold),
                                 divide_up(fewest_rows, source_.B.count)};
    LevelPlan<Space, Scalar> plan{{}, make_coarsener<Space, Scalar>(traits), {}};
    if (!plan.coarsener->find_pattern(context_, source_, rules, plan.coarsening)) return {};
    require_fits<int>(amg_routine,
                      {"a coarse level's number of rows", plan.coarsening.prolongator.cols * source_.B.count});
    find_product_patterns(context_, amg_routine, source_.A.pattern, source_.ghosts, plan.coarsening);
    return plan;
  }

  /// Writes the scale of a coarse level. P's columns have a norm of about 1, so a diagonal entry that is this small
  /// belongs to a null vector or to a dropped column.
  void scale(const SourceLevel<Space, Scalar>& coarse, Scalar* left_scale) const {
    Workspace workspace(context_);
    find_scale(context_, coarse.A, null_tolerance<Scalar>(), left_scale, workspace.template take<Smallest>(1));
    coarse.ghosts.fill(context_, left_scale, coarse.A.block());
    if (source_.spectrum.hermitian) return;
    damp_scale(context_, coarse.A, left_scale);
    coarse.ghosts.fill(context_, left_scale, coarse.A.block());
  }

  /// Makes this level's transfers, and moves on to the matrix Q^H A P.
  template <class Stored>
  bool descend(CycleLevel<Space, Scalar, Stored>& level) {
    Coarsening<Space>& coarsening = hierarchy_.plans[depth_].coarsening;
    const BasedPattern<int, int> pattern = coarsening.prolongator.pattern();
    const LevelPattern next = coarsening.coarse_level();
    const bool hermitian = source_.spectrum.hermitian;
    const int m = source_.A.block();
    const int n = source_.B.count;
    Scalar* const coarse_values = workspace_.template take<Scalar>(next.nnz * n * n);
    Scalar* const coarse_scale = workspace_.template take<Scalar>(next.cols * n * (n + 1));
    SourceLevel<Space, Scalar> coarse{{next, packed_blocks<Scalar>(coarse_values, n, n), coarse_scale},
                                      {coarse_scale + next.cols * n, n},
                                      coarsening.coarse_ghosts};

    Workspace workspace(context_);
    const Size transfer_size = coarsening.all_of_prolongator().nnz * m * n;
    Scalar* const p = workspace.template take<Scalar>((hermitian ? 1 : 2) * transfer_size);
    const Transfers<Scalar> transfers{p, hermitian ? p : p + transfer_size, coarse.B};
    hierarchy_.plans[depth_].coarsener->find_values(context_, source_, coarsening, transfers);
    multiply_out(context_, coarsening, source_.A, transfers, coarse_values);
    scale(coarse, coarse_scale);
    Scalar* const X = hermitian && n > 1 ? workspace.template take<Scalar>(next.cols * n * n) : nullptr;
    if (X != nullptr) {
      scale_by_nodes(context_, coarse, coarse_values, X);
      scale_columns<Space, Scalar>(context_, unbased(pattern), m, n, X, p);
      scale(coarse, coarse_scale);
    }
    // Convection grows from level to level, but rounding does not.
    if (source_.skew_share > unit_roundoff<RealOf<Scalar>>) coarse.skew_share = skew_share(context_, coarse.A, ranks());

    level.transfer_halo = coarsening.transfer_halo;
    const Scalar* const fine_scale = source_.A.left_scale;
    const ScaledMatrix<Scalar> P{{fine_scale, Scale::right_inverse},
                                 {pattern, nullptr},
                                 packed_blocks<Scalar>(p, m, n),
                                 {coarse_scale, Scale::right}};
    const ScaledMatrix<Scalar> R{{coarse_scale, Scale::left},
                                 coarsening.restrictor(),
                                 packed_blocks<Scalar>(transfers.q, m, n).adjoint(),
                                 {fine_scale, Scale::left_inverse}};
    set_values(context_, amg_routine, P, false, level.P);
    set_values(context_, amg_routine, R, false, level.R);
    source_ = coarse;
    return true;
  }

  const Context<Space>& context_;
  Hierarchy<Space, Scalar>& hierarchy_;
  Cycle<Space, Scalar>& cycle_;
  Workspace<Space> workspace_;  ///< It holds the coarse levels in full precision.
  std::size_t depth_ = 0;
  SourceLevel<Space, Scalar> source_{};
  bool fills_ = false;
};

}  // namespace keel::detail
