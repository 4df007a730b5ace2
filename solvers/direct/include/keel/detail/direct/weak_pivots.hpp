// An order for a matrix with a weak diagonal, in which pivoting within the tiles is usually enough.
//
// An unknown is weak if its scaled diagonal entry is small, as a pressure's is. A matching gives each a mate. If that
// is strong, the weak one waits until its mate is eliminated, which fills its diagonal. Two weak mates make a 2 x 2
// pivot.
#pragma once

#include <keel/detail/direct/ordering.hpp>

namespace keel::detail {

/// Changes the order that is best for fill as little as it can. The sizes are those of the scaled matrix.
EliminationSequence delay_weak_pivots(const EntrySizes& entries, const EliminationOrder& for_fill);

}  // namespace keel::detail
