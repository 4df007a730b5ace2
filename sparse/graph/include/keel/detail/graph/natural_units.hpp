// The scales of the rows and columns that bring a matrix's entries nearest to 1, by least squares on their logarithms
// (Curtis and Reid, 1972). The scaled matrix does not depend on the units that the given one was written in.
#pragma once

#include <keel/detail/graph/log_sizes.hpp>

namespace keel::detail {

/// Entry (i, j) is multiplied by 2^(rows[i] + columns[j]).
struct HostExponents {
  HostArray<int> rows;
  HostArray<int> columns;
};

HostExponents natural_units(const EntrySizes& entries, bool symmetric);

}  // namespace keel::detail
