// The numbers that shape a hierarchy, and what each trades.
#pragma once

#include <keel/detail/core/kokkos.hpp>

namespace keel::detail {

struct AmgTuning {
  // Storage.

  /// From so many rows on, a level's faster sweeps repay the planning of its product. A plan's thread takes a whole
  /// row.
  static constexpr Size planned_rows_on_cpu = 4096;
  static constexpr Size planned_rows_on_gpu = 100000;
  /// With fewer rows, a rank's messages would take longer than its sweeps.
  static constexpr Size rank_rows_on_cpu = 1000;
  static constexpr Size rank_rows_on_gpu = 20000;
  /// A slab for temporary arrays is so many times as large as A. Smaller ones are more, and have more unused ends.
  static constexpr std::size_t temporary_slab = 2;
  /// A slab for the levels' arrays is as large as A, up to this. Its unused end stays with the hierarchy.
  static constexpr std::size_t largest_kept_slab = std::size_t{1} << 28U;

  // Every hierarchy.

  /// The damping of the prolongator, over the large eigenvalues. The usual 4 / 3 is best for two levels, and more
  /// suits a cycle. Off the real axis it must be less: the coarse matrix has eigenvalues like z (1 - omega z)^2, which
  /// must stay in the right half-plane.
  static constexpr double hermitian_damping = 1.5;
  static constexpr double general_damping = 1.2;
  /// The smoother damps down to the typical eigenvalue over this. Aggregates of nodes leave more to it. Less is
  /// gentler, and does not blow up off the real axis, where it divides the largest.
  static constexpr double scalar_smoothed_range = 7;
  static constexpr double block_smoothed_range = 9;
  static constexpr double general_smoothed_range = 4;
  /// A row that is longer than both of these would join far parts of the mesh, and fill the coarse levels.
  static constexpr Size hub_over_mean_row = 20;
  static constexpr Size hub_entries = 200;
  /// A coarse level has filled if it has more entries than this times its parent's, and than a quarter of that times
  /// A's. A flow suffers more from the unsmoothed prolongator that it then gets.
  static constexpr double hermitian_fill = 1;
  static constexpr double general_fill = 1.5;
  /// Rows with so many entries in all tell how far a level is from Hermitian.
  static constexpr Size sampled_entries = 32768;
  /// A level counts as Hermitian if its skew part has less than this share of the squares of its links.
  static constexpr double hermitian_skew = 5e-4;

  // The strong hierarchy.

  /// A matrix gets it from this typical eigenvalue. A dominant one has at most 2. With blocks it costs much more.
  static constexpr double hard_eigenvalue = 2.35;
  static constexpr double hard_block_eigenvalue = 3.5;
  /// The threshold of its finest level. It is above the half that a flat cell's diagonal links have.
  static constexpr double strict_threshold = 0.6;
  /// Further steps lower the energy of P, and not the iterations.
  static constexpr int hermitian_energy_steps = 3;
  static constexpr int general_energy_steps = 4;
  /// The share of A^H in the matrix that P is made for, and of A in the restrictor's.
  static constexpr float adjoint_share = 0.25F;
  /// The aggregates in a row of a wide P, and the nodes in one of a factored inverse. More make each cycle dearer.
  static constexpr int wide_row = 4;
  static constexpr int factored_inverse_row = 6;
  /// A node that would lower such a row's energy by a smaller share than the first is left out. After one that lowers
  /// it by less than the second, for each unknown, no more are sought.
  static constexpr float least_gain = 1e-3F;
  static constexpr float last_gain = 0.1F;

  // Precision.

  /// So many of the finest levels, which have most of the entries, are rounded to floats.
  static constexpr std::size_t rounded_levels = 2;
  /// Rounding x to a float leaves an error whose energy is u^2 times the softness, as a share of x's. A residual of
  /// floats errs by u times the softness of whatever solves for it, as lines do, or the second visit to a level.
  static constexpr double softest_for_floats = 1e10;
  static constexpr double softest_for_float_residuals = 1e6;
  /// The energy of a softer vector is all rounding, even in A's own precision, so A is singular.
  template <class Real>
  static constexpr double softest_regular = sizeof(Real) > sizeof(float) ? 1e15 : 2e6;
  /// Such a last level is shifted, or drops its small pivots, so that rounding is not magnified along its null space.
  /// A null pivot sums the rounding of all the finest rows.
  static constexpr float singular_shift = 1e-5F;
  template <class Real>
  static constexpr Real singular_pivot = sizeof(Real) > sizeof(float) ? 1e-5F : 1e-2F;
};

}  // namespace keel::detail
