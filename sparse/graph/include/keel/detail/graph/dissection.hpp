// Nested dissection (George, 1973): a separator's vertices are eliminated after the two parts that it leaves, each of
// which is ordered in the same way. The results depend on the graph alone, and not on the space or its threads.
#pragma once

#include <keel/detail/graph/graph.hpp>

namespace keel::detail {

/// The vertices in their order of elimination. It waits for the space twice at each depth.
/// Parts that need more than `scratch_bytes` together take turns. 0 stands for a third of the memory that is free.
/// libkeel has it for the default space and the default host space.
template <class Space>
Kokkos::View<int*, MemoryOf<Space>> nested_dissection(const Context<Space>& context,
                                                      const Graph<MemoryOf<Space>>& graph, Size scratch_bytes = 0);

/// Each vertex's part, among so many of about equal weight with few edges between them.
std::vector<int> divide(const HostGraph& graph, int parts);

}  // namespace keel::detail
