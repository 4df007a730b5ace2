// The careful way to an order of pivots. The host goes through the multifrontal elimination, tests each pivot against
// its whole row and column, and delays to the parent those that fail (Duff and Reid, 1983). It keeps no factors, only
// the sequence that it took, which a fixed schedule can then follow. One pass is enough, however many pivots fail.
#pragma once

#include <keel/detail/direct/ordering.hpp>
#include <keel/direct_options.hpp>

namespace keel::detail {

struct RehearsalRules {
  Factorisation kind;
  double least_pivot;  ///< Of the factors that will follow.
};

/// `values` are those of the scaled matrix, in double precision. The result is the same with any number of threads.
template <class Scalar>
EliminationSequence rehearse(const Lists& pattern, const std::vector<Scalar>& values, const EliminationOrder& order,
                             const RehearsalRules& rules);

}  // namespace keel::detail
