// An order for a Hermitian indefinite matrix in which pivoting within the fronts is enough.
//
// An unknown is weak if its scaled diagonal entry is small, as a pressure's is. A matching gives each a mate. If that
// is strong, the weak one waits until its mate is eliminated, which fills its diagonal. Two weak mates make a 2 x 2
// pivot.
#pragma once

#include <keel/detail/direct/ordering.hpp>
#include <keel/detail/graph/matching.hpp>

namespace keel::detail {

struct EliminationSequence {
  std::vector<int> positions;     ///< Of each unknown in the order.
  std::vector<int> pair_leaders;  ///< The smaller of each unknown and its partner in a 2 x 2 pivot. It may be empty.
};

/// Changes the order that is best for fill as little as it can.
EliminationSequence delay_weak_pivots(const Lists& pattern, const std::vector<double>& magnitudes,
                                      const Matching& matching, const EliminationOrder& for_fill);

}  // namespace keel::detail
