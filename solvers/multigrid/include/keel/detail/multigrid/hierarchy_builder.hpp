// The set-up, level by level. New values take the same path, and find the patterns made.
#pragma once

#include <keel/amg_options.hpp>
#include <keel/detail/multigrid/cycle.hpp>
#include <keel/detail/multigrid/dense_inverse.hpp>
#include <keel/detail/multigrid/factored_level.hpp>
#include <keel/detail/multigrid/galerkin.hpp>
#include <keel/detail/multigrid/near_null.hpp>
#include <keel/detail/multigrid/smoothed_aggregation.hpp>
#include <keel/detail/multigrid/symmetry.hpp>

namespace keel::detail {

template <class Space, class Scalar>
std::shared_ptr<LastLevel<Space, Scalar>> make_last_level(Size rows) {
  if (rows > largest_dense_level) return std::make_shared<FactoredLevel<Space, Scalar>>();
  return std::make_shared<DenseInverse<Space, Scalar>>();
}

template <class Space, class Scalar>
struct Hierarchy {
  AmgOptions options;
  Kokkos::View<Scalar*, MemoryOf<Space>> near_null;  ///< The caller's, by rows.
  int near_null_count = 0;
  Ghosts<Space> ghosts;                               ///< Of the first level.
  Kokkos::View<Scalar*, MemoryOf<Space>> left_scale;  ///< The same.
  std::vector<Coarsening<Space>> coarsenings;
  bool coarsened = false;  ///< Whether they are complete.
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

  /// The near-null vectors are relaxed if they are `rough`. So many levels are `rounded` to floats.
  void build(const SourceLevel<Space, Scalar>& finest, bool rough, std::size_t rounded) {
    source_ = finest;
    if (cycle_.upper.empty() != (rounded == 0)) cycle_ = {};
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
        if (is_solved) return solve_level();
        store_matrix(level);
        if (rough && depth_ == 0) relax_near_null(context_, source_, level);
        if (!hierarchy_.coarsened) coarsen();
        prepare_smoother(level);
        return depth_ < hierarchy_.coarsenings.size() && descend(level);
      });
      if (!goes_on) break;
    }
    hierarchy_.coarsened = true;
  }

 private:
  [[nodiscard]] const RankGroup* ranks() const { return hierarchy_.ghosts.ranks(); }
  [[nodiscard]] Size largest_solved() const { return max<Size>(largest_dense_level, hierarchy_.options.direct_rows); }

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

  bool solve_level() {
    if (!cycle_.last) cycle_.last = make_last_level<Space, Scalar>(source_.A.rows());
    cycle_.last->set_up(context_, source_.A);
    return false;
  }

  template <class Stored>
  void store_matrix(CycleLevel<Space, Scalar, Stored>& level) {
    const NodalMatrix<Scalar>& A = source_.A;
    // The first level's plan also frees it of A's pattern.
    const bool planned =
        A.block() == 1 &&
        (depth_ == 0 || A.rows() >= (on_cpu<Space> ? AmgTuning::planned_rows_on_cpu : AmgTuning::planned_rows_on_gpu));
    const ScaledMatrix<Scalar> scaled{
        {A.left_scale, Scale::left}, {A.pattern, nullptr}, A.values, {A.left_scale, Scale::right}};
    set_values(context_, amg_routine, scaled, planned, level.A);
    const bool hermitian = skew_share(context_, A, ranks()) < AmgTuning::hermitian_skew;
    source_.spectrum = estimate_spectrum<Space, Stored>(context_, level, source_.global_rows, hermitian, nullptr);
  }

  template <class Stored>
  void prepare_smoother(CycleLevel<Space, Scalar, Stored>& level) {
    if (!level.smoother) level.smoother = std::make_shared<ChebyshevSmoother<Space, Scalar, Stored>>();
    level.smoother->set_up(context_, source_, level);
    // Each further level slows a V-cycle, so some are repeated, where that costs less than the finest level does.
    // Deeper ones would drown in launches. Convection needs it from the first coarse level, and can diverge with it
    // below.
    const auto& sizes = hierarchy_.summary.levels;
    const bool gains = source_.spectrum.hermitian ? depth_ == 2 || depth_ == 3 : depth_ == 1;
    level.repeated = gains && (sizes.back().nnz << depth_) < sizes[0].nnz;
  }

  void coarsen() {
    const Size fewest_rows =
        max<Size>(on_cpu<Space> ? AmgTuning::rank_rows_on_cpu : AmgTuning::rank_rows_on_gpu, largest_solved() + 1);
    const AggregationRules rules{static_cast<float>(hierarchy_.options.threshold),
                                 divide_up(fewest_rows, source_.B.count)};
    Coarsening<Space> coarsening;
    if (!coarsener_.find_pattern(context_, source_, rules, coarsening)) return;
    require_fits<int>(amg_routine, {"a coarse level's number of rows", coarsening.prolongator.cols * source_.B.count});
    find_product_patterns(context_, amg_routine, source_.A.pattern, source_.ghosts, coarsening);
    hierarchy_.coarsenings.push_back(std::move(coarsening));
  }

  /// Makes this level's transfers, and moves on to the matrix Q^H A P.
  template <class Stored>
  bool descend(CycleLevel<Space, Scalar, Stored>& level) {
    Coarsening<Space>& coarsening = hierarchy_.coarsenings[depth_];
    const BasedPattern<int, int> pattern = coarsening.prolongator.pattern();
    const LevelPattern next = coarsening.coarse_level();
    const bool hermitian = source_.spectrum.hermitian;
    const int m = source_.A.block();
    const int n = source_.B.count;
    Scalar* const coarse_values = workspace_.template take<Scalar>(next.nnz * n * n);
    Scalar* const coarse_scale = workspace_.template take<Scalar>(next.cols * n * (n + 1));
    const NodalMatrix<Scalar> coarse{next, packed_blocks<Scalar>(coarse_values, n, n), coarse_scale};

    Workspace workspace(context_);
    Scalar* const p = workspace.template take<Scalar>(coarsening.all_of_prolongator().nnz * m * n);
    const Transfers<Scalar> transfers{
        p, hermitian ? p : workspace.template take<Scalar>(pattern.nnz * m * n), {coarse_scale + next.cols * n, n}};
    coarsener_.find_values(context_, source_, coarsening, transfers);
    multiply_out(context_, coarsening, source_.A, transfers, coarse_values);
    // P's columns have norm 1, so a coarse diagonal entry this small belongs to a null vector or to a dropped column.
    find_scale(context_, coarse, null_tolerance<Scalar>(), coarse_scale, workspace.template take<Smallest>(1));
    coarsening.coarse_ghosts.fill(context_, coarse_scale, n);
    if (!hermitian) {
      damp_scale(context_, coarse, coarse_scale);
      coarsening.coarse_ghosts.fill(context_, coarse_scale, n);
    }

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
    source_ = {coarse, transfers.coarse_B, coarsening.coarse_ghosts};
    return true;
  }

  const Context<Space>& context_;
  Hierarchy<Space, Scalar>& hierarchy_;
  Cycle<Space, Scalar>& cycle_;
  Workspace<Space> workspace_;  ///< It holds the coarse levels in full precision.
  std::size_t depth_ = 0;
  SourceLevel<Space, Scalar> source_{};
  SmoothedAggregation<Space, Scalar> coarsener_;
};

}  // namespace keel::detail
