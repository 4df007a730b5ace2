// The scales of the rows and columns that bring a matrix's entries nearest to 1, by least squares on their logarithms
// (Curtis and Reid, 1972). The scaled matrix does not depend on the units that the given one was written in.
#pragma once

#include <keel/detail/graph/lists.hpp>

namespace keel::detail {

/// Entry (i, j) is multiplied by 2^(rows[i] + columns[j]).
struct HostExponents {
  std::vector<int> rows;
  std::vector<int> columns;
};

/// `magnitudes` go with the square pattern's entries. Those that are zero or not finite count as absent.
HostExponents natural_units(const Lists& pattern, const std::vector<double>& magnitudes, bool symmetric);

}  // namespace keel::detail
