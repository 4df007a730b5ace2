// The elimination tree of an ordered graph, in postorder, and the length of each column of L.
#pragma once

#include <keel/detail/graph/graph.hpp>

namespace keel::detail {

/// The nodes from `first` to `root`.
struct Subtree {
  int first;
  int root;
};

/// A forest in postorder, as subtrees that threads take and the rest, which is the top.
struct TreeShares {
  std::vector<Subtree> subtrees;  ///< Ascending.
  std::vector<int> top;           ///< Ascending.

  /// `sizes` has the nodes of each node's subtree. Each node is about as much work as `grain` vertices.
  TreeShares(const HostArray<int>& sizes, int grain);
};

struct EliminationTree {
  HostArray<int> order;    ///< The vertex of each node.
  HostArray<int> parents;  ///< -1 for a root.
  HostArray<int> sizes;    ///< Of each node's subtree.
  HostArray<int> weights;
  HostArray<int> rows_below;  ///< The weight of the later nodes in each node's column.

  /// Postorder changes the given order, but not its fill.
  EliminationTree(const HostGraph& graph, const int* given_order);

  [[nodiscard]] int size() const { return static_cast<int>(order.size()); }
};

}  // namespace keel::detail
