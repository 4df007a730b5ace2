// The numbers by which pivots are chosen and judged. All are for the scaled matrix, whose largest entries are near 1.
#pragma once

#include <keel/detail/core/scalar.hpp>

namespace keel::detail {

struct PivotTuning {
  /// A diagonal of such entries needs no matching. More would match more matrices; less would let their factors grow.
  static constexpr double strong = 1.0 / 16;
  /// A pivot below this waits for a mate. More would cost fill.
  static constexpr double weak = strong / 2;
  /// New values are analysed afresh once an entry that was matched has fallen to this. More would analyse more often.
  static constexpr double faded = strong / 16;
  /// If waiting multiplies the entries by more, a second dissection is worth its time.
  static constexpr double most_fill_by_waiting = 1.5;
  /// Closed regions may double a supernode's pivots, and add so many more. Without a bound a hub would gather them all.
  static constexpr int spare_guests = 16;

  /// In a rehearsal, a pivot is at least this share of its row and column. More would delay more, for more fill.
  static constexpr double threshold = 0.1;
  /// So much growth is always accepted. Beyond it, a well-conditioned matrix may have as much as it has rows, which is
  /// LAPACK's allowance, up to 3/8 of the digits. Less would rehearse most large indefinite matrices.
  static constexpr double modest_growth = 100;
  /// With larger multipliers, small pivots tell nothing of the rank.
  static constexpr double modest_multiplier = 1000;
  /// Factors whose solutions can be wrong by this share get more care, if any is to be had.
  static constexpr double doubtful_error = 1e-3;
  /// New values are probed again if the smallest pivot has shrunk by more. Less would probe more often.
  static constexpr double harmless_shrinking = 4;
  /// Factors in single precision give way to full ones if a step of refinement leaves more.
  static constexpr double most_error_in_single = 0.1;
  /// Scales are sought again if a matching or new values move their exponents by more, or if those are spread wider.
  static constexpr int harmless_shift = 3;
  static constexpr int mixed_units = 12;

  /// A smaller pivot is rounding, and is raised to this so that it can divide. That is within the error of any entry.
  template <class Real>
  static constexpr Real least_pivot = 4 * unit_roundoff<Real>;
};

}  // namespace keel::detail
