// The set-up of smoothed aggregation, level by level. New values take the same path, and find the patterns made.
//
// The Galerkin products are in the caller's precision, and only what the cycle reads is rounded: rounding errors would
// otherwise swamp the small energy of the smoothest vectors.
#pragma once

#include <keel/amg_options.hpp>
#include <keel/detail/multigrid/near_null.hpp>
#include <keel/detail/multigrid/prolongator.hpp>
#include <keel/detail/operations/product_values.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct Hierarchy {
  AmgOptions options;
  Kokkos::View<Scalar*, MemoryOf<Space>> near_null;  ///< The caller's, by rows.
  int near_null_count = 0;
  Ghosts<Space> ghosts;  ///< Of the first level.
  std::vector<Coarsening<Space>> coarsenings;
  bool coarsened = false;  ///< Whether they are complete.
  std::optional<Cycle<Space, Scalar, SingleOf<Scalar>>> in_single;
  std::optional<Cycle<Space, Scalar, Scalar>> in_full;
  AmgSummary summary;
};

template <class Space, class Scalar, class Stored>
class HierarchyBuilder {
  using Real = RealOf<Scalar>;
  using Memory = MemoryOf<Space>;
  using Scale = Scaling<Scalar>;

 public:
  HierarchyBuilder(const Context<Space>& context, Hierarchy<Space, Scalar>& hierarchy,
                   Cycle<Space, Scalar, Stored>& cycle)
      : context_(context), hierarchy_(hierarchy), cycle_(cycle), workspace_(context) {}

  /// B has the near-null vectors, which are relaxed if they are `rough`.
  void build(NodalMatrix<Scalar> A, NearNull<Scalar> B, bool rough) {
    A_ = A;
    B_ = B;
    hierarchy_.summary.levels.clear();
    for (depth_ = 0;; ++depth_) {
      if (depth_ == cycle_.levels.size()) cycle_.levels.emplace_back();
      level().rows = A_.rows();
      level().cols = A_.cols();
      level().block = A_.block();
      level().ghosts = depth_ == 0 ? hierarchy_.ghosts : hierarchy_.coarsenings[depth_ - 1].coarse_ghosts;
      const auto totals = totals_over(ranks(), {1.0 * A_.rows(), 1.0 * A_.pattern.nnz, A_.rows() > 0 ? 1.0 : 0.0});
      const AmgLevel size{static_cast<Size>(totals[0]), static_cast<Size>(totals[1]) * A_.block() * A_.block()};
      hierarchy_.summary.levels.push_back(size);
      throw_if_interrupted();
      if (hierarchy_.options.monitor) hierarchy_.options.monitor(size);
      cycle_.solves_last = size.rows <= largest_solved() && totals[2] <= 1;
      if (cycle_.solves_last) {
        solve_level();
        break;
      }
      prepare_smoother();
      if (rough && depth_ == 0) relax_near_null(context_, level(), A_.left_scale, B_);
      if (!hierarchy_.coarsened) coarsen();
      if (depth_ == hierarchy_.coarsenings.size()) break;
      descend();
    }
    hierarchy_.coarsened = true;
  }

 private:
  [[nodiscard]] CycleLevel<Space, Stored>& level() const { return cycle_.levels[depth_]; }
  [[nodiscard]] const RankGroup* ranks() const { return hierarchy_.ghosts.ranks(); }
  [[nodiscard]] Size largest_solved() const { return max<Size>(largest_dense_level, hierarchy_.options.direct_rows); }

  void solve_level() {
    if (A_.rows() > largest_dense_level) return factor_level(context_, A_, cycle_.factors);
    if (cycle_.inverse.size() == 0) cycle_.inverse = allocate<Scalar, Memory>(amg_routine, A_.rows() * A_.rows());
    invert_level(context_, A_, cycle_.inverse.data());
  }

  void prepare_smoother() {
    // The first level's plan also frees it of A's pattern.
    const bool planned =
        A_.block() == 1 &&
        (depth_ == 0 || A_.rows() >= (on_cpu<Space> ? AmgTuning::planned_rows_on_cpu : AmgTuning::planned_rows_on_gpu));
    const ScaledMatrix<Scalar> scaled{
        {A_.left_scale, Scale::left}, {A_.pattern, nullptr}, A_.values, {A_.left_scale, Scale::right}};
    set_values(context_, amg_routine, scaled, planned, level().A);
    const auto& sizes = hierarchy_.summary.levels;
    spectrum_ = estimate_spectrum<Space, Stored>(context_, level(), sizes.back().rows);
    level().weights = smoother_weights(spectrum_);
    // Each further level slows a V-cycle, so some are repeated, where that costs less than the finest level does.
    // Deeper ones would drown in launches. Convection needs it from the first coarse level, and can diverge with it
    // below.
    const bool gains = spectrum_.hermitian ? depth_ == 2 || depth_ == 3 : depth_ == 1;
    level().repeated = gains && (sizes.back().nnz << depth_) < sizes[0].nnz;
  }

  [[nodiscard]] std::optional<Coarsening<Space>> aggregate() const {
    Workspace workspace(context_);
    const auto threshold = static_cast<float>(hierarchy_.options.threshold);
    const Ghosts<Space>& ghosts = level().ghosts;
    const Size fewest_rows =
        max<Size>(on_cpu<Space> ? AmgTuning::rank_rows_on_cpu : AmgTuning::rank_rows_on_gpu, largest_solved() + 1);
    return coarsen_along(context_, amg_routine, A_.pattern, ghosts,
                         find_strong_links(context_, workspace, A_, ghosts, B_, threshold, spectrum_.hermitian),
                         divide_up(fewest_rows, B_.count));
  }

  void coarsen() {
    auto coarsening = aggregate();
    if (!coarsening) return;
    require_fits<int>(amg_routine, {"a coarse level's number of rows", coarsening->prolongator.cols * B_.count});
    find_product_patterns(context_, amg_routine, A_.pattern, level().ghosts, *coarsening);
    hierarchy_.coarsenings.push_back(std::move(*coarsening));
  }

  /// The level, with arrays that go on to its ghosts' rows.
  NodalMatrix<Scalar> with_ghost_rows(Workspace<Space>& workspace, Coarsening<Space>& coarsening) const {
    if (!coarsening.over_ranks()) return A_;
    GhostRows<Space>& rows = coarsening.whole_level;
    if (!rows.entries) rows = level().ghosts.nodes->fetch_rows(context_, A_.pattern, nullptr);
    NodalMatrix<Scalar> whole = A_;
    whole.pattern.offsets = rows.offsets.data();
    whole.pattern.columns = rows.columns.data();
    whole.values.data =
        with_ghost_values(context_, workspace, ranks(), rows, A_.values.data, A_.pattern.nnz, A_.block() * A_.block());
    return whole;
  }

  /// Writes R A P. `p` has room for the ghosts' rows.
  void multiply_out(const Coarsening<Space>& coarsening, Scalar* p, BlockValues<Scalar> R,
                    Scalar* coarse_values) const {
    const int m = A_.block();
    const int n = B_.count;
    const bool over_ranks = coarsening.over_ranks();
    Workspace workspace(context_);
    Scalar* const half_product = workspace.template take<Scalar>(coarsening.half_product.pattern().nnz * m * n);
    Scalar* const terms =
        over_ranks ? workspace.template take<Scalar>(coarsening.summed.lists.elements * n * n) : coarse_values;
    checkpoint(ranks());
    if (over_ranks) coarsening.whole_prolongator.entries->send(context_, p, m * n * sizeof(Scalar));
    product_values<Space, Scalar, int, int>(
        context_, coarsening.half_product,
        {{A_.pattern, nullptr}, A_.values, coarsening.all_of_prolongator(), packed_blocks<Scalar>(p, m, n)},
        half_product, true);
    product_values<Space, Scalar, int, int>(
        context_, coarsening.coarse,
        {coarsening.restrictor(), R, coarsening.half_product.pattern(), packed_blocks<Scalar>(half_product, m, n)},
        terms, true);
    if (over_ranks) coarsening.summed.add_up(context_, ranks(), terms, n, BlockStorage::by_rows, coarse_values);
  }

  /// Makes this level's transfers, and moves on to the matrix Q^H A P. Q is P unless the level is nonsymmetric.
  void descend() {
    Coarsening<Space>& coarsening = hierarchy_.coarsenings[depth_];
    const BasedPattern<int, int> pattern = coarsening.prolongator.pattern();
    const LevelPattern next = coarsening.coarse_level();
    const int m = A_.block();
    const int n = B_.count;
    Scalar* const coarse_values = workspace_.template take<Scalar>(next.nnz * n * n);
    Scalar* const coarse_scale = workspace_.template take<Scalar>(next.cols * n * (n + 1));
    const NearNull<Scalar> coarse_B{coarse_scale + next.cols * n, n};
    const NodalMatrix<Scalar> coarse{next, packed_blocks<Scalar>(coarse_values, n, n), coarse_scale};

    Workspace workspace(context_);
    Scalar* const p = workspace.template take<Scalar>(coarsening.all_of_prolongator().nnz * m * n);
    Scalar* const q = spectrum_.hermitian ? p : workspace.template take<Scalar>(pattern.nnz * m * n);
    const auto omega = static_cast<Real>(
        (spectrum_.hermitian ? AmgTuning::hermitian_damping : AmgTuning::general_damping) / spectrum_.largest);
    smooth_prolongator(context_, coarsening, A_, B_, omega, false, p);
    find_coarse_near_null(context_, coarsening, A_, p, coarse_B);
    divide_by_near_null(context_, unbased(pattern), m, coarse_B, p);
    if (!spectrum_.hermitian) {
      Workspace inner(context_);
      smooth_prolongator(context_, coarsening, with_ghost_rows(inner, coarsening), B_, omega, true, q);
      divide_by_near_null(context_, unbased(pattern), m, coarse_B, q);
    }
    const BlockValues<Scalar> P = packed_blocks<Scalar>(p, m, n);
    const BlockValues<Scalar> R = packed_blocks<Scalar>(q, m, n).adjoint();
    multiply_out(coarsening, p, R, coarse_values);
    // P's columns have norm 1, so a coarse diagonal entry this small belongs to a null vector or to a dropped column.
    find_scale(context_, coarse, null_tolerance<Scalar>(), coarse_scale, workspace.template take<Smallest>(1));
    coarsening.coarse_ghosts.fill(context_, coarse_scale, n);
    if (!spectrum_.hermitian) {
      damp_scale(context_, coarse, coarse_scale);
      coarsening.coarse_ghosts.fill(context_, coarse_scale, n);
    }

    level().transfer_halo = coarsening.transfer_halo;
    const Scalar* const fine_scale = A_.left_scale;
    set_values(
        context_, amg_routine,
        ScaledMatrix<Scalar>{{fine_scale, Scale::right_inverse}, {pattern, nullptr}, P, {coarse_scale, Scale::right}},
        false, level().P);
    set_values(context_, amg_routine,
               ScaledMatrix<Scalar>{
                   {coarse_scale, Scale::left}, coarsening.restrictor(), R, {fine_scale, Scale::left_inverse}},
               false, level().R);
    A_ = coarse;
    B_ = coarse_B;
  }

  const Context<Space>& context_;
  Hierarchy<Space, Scalar>& hierarchy_;
  Cycle<Space, Scalar, Stored>& cycle_;
  Workspace<Space> workspace_;  ///< It holds the coarse levels in full precision.
  std::size_t depth_ = 0;
  NodalMatrix<Scalar> A_{};
  NearNull<Scalar> B_{};
  Spectrum spectrum_{};
};

}  // namespace keel::detail
