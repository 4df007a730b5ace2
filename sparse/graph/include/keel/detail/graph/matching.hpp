// The matching of rows to columns whose entries have the largest product, and the scaling that its dual variables give
// (Duff and Koster, SIAM J. Matrix Anal. Appl. 22, 2001). Sizes count to a power of two. A diagonal entry that is
// large enough counts as 1, and so may a pair of mirror images, so the pattern stays as symmetric as it is, and few
// rows need a search. The other entries' costs keep those searches short.
#pragma once

#include <keel/detail/graph/log_sizes.hpp>

namespace keel::detail {

struct Matching {
  HostArray<int> column_of;  ///< A permutation. Rows that cannot be matched get the columns that are left.
  /// Logarithms to base 2. Scaled, each matched entry is large enough, and no other is above 2, unless it was before.
  HostArray<Size> row_scale;
  HostArray<Size> column_scale;
};

Matching match_largest_product(const EntrySizes& entries, double large_enough);

/// Splits the cycles of a symmetric matrix's matching into pairs, which make stable 2 x 2 pivots (Duff and Pralet,
/// 2005). Returns the smaller of each unknown and its mate. An odd cycle leaves out its largest diagonal entry.
HostArray<int> pair_along_cycles(const EntrySizes& entries, const HostArray<int>& column_of);

}  // namespace keel::detail
