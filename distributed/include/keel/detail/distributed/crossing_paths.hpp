// Gives each path of nodes that crosses ranks to one of them, which can then solve along all of it.
#pragma once

#include <keel/detail/distributed/halo_plan.hpp>
#include <keel/detail/multigrid/node_numbering.hpp>

namespace keel::detail {

/// As NodeNumbering::gather_paths. The plan sends the nodes that are lent, and is empty if no path crosses anywhere.
std::optional<HaloPlan> gather_crossing_paths(const LocalNumbers& numbers, const HaloPlan& halo,
                                              std::vector<Partners>& partners);

}  // namespace keel::detail
