// The matching of rows to columns whose entries have the largest product, and the scaling that its dual variables give
// (Duff and Koster, SIAM J. Matrix Anal. Appl. 22, 2001). Sizes count to a power of two. A diagonal entry that is
// large enough counts as 1, and so may a pair of mirror images, so the pattern stays as symmetric as it is, and few
// rows need a search. The other entries' costs keep those searches short.
#pragma once

#include <keel/detail/graph/lists.hpp>

namespace keel::detail {

struct Matching {
  std::vector<int> column_of;  ///< A permutation. Rows that cannot be matched get the columns that are left.
  /// Logarithms to base 2. Scaled, each matched entry is large enough, and no other is above 2, unless it was before.
  std::vector<double> row_scale;
  std::vector<double> column_scale;
};

/// `magnitudes` go with the square pattern's entries. Those that are zero or not finite count as absent.
Matching match_largest_product(const Lists& pattern, const std::vector<double>& magnitudes, double large_enough);

/// Of entry (i, j), or 0 if there is none.
double magnitude_at(const Lists& pattern, const std::vector<double>& magnitudes, int i, int j);

/// Splits the cycles of a symmetric matrix's matching into pairs, which make stable 2 x 2 pivots (Duff and Pralet,
/// 2005). Returns the smaller of each unknown and its mate. An odd cycle leaves out its largest diagonal entry.
std::vector<int> pair_along_cycles(const Lists& pattern, const std::vector<double>& magnitudes,
                                   const std::vector<int>& column_of);

}  // namespace keel::detail
