// The symbolic factorisation of a symmetric pattern, as a tree of supernodes: runs of columns of L that are treated as
// having the same rows below them.
#pragma once

#include <keel/detail/graph/graph.hpp>

namespace keel::detail {

/// Supernodes are numbered so that each follows all of its subtree. Unknowns are numbered in the order of elimination.
struct SupernodeTree {
  HostArray<int> first_unknown;  ///< Of each vertex of the graph, whose other unknowns follow.
  std::vector<int> starts;       ///< Of each supernode's pivots, and then their total.
  std::vector<int> parents;      ///< -1 for a root.
  Lists children;
  Lists boundary;            ///< The rows below a supernode's pivots, ascending.
  HostArray<int> in_parent;  ///< For each of those, its position among the parent's pivots and boundary.

  [[nodiscard]] HostArray<int> supernode_of_each_pivot() const;

  /// Of one triangle, with the diagonal.
  [[nodiscard]] double entries() const {
    double sum = 0;
    for (int s = 0; s < boundary.count(); ++s) {
      const double pivots = starts[s + 1] - starts[s];
      sum += pivots * ((pivots + 1) / 2 + static_cast<double>(boundary.starts[s + 1] - boundary.starts[s]));
    }
    return sum;
  }
};

/// The vertices that are 2 x 2 pivots. Each must lie within one tile of a supernode's pivots.
struct PairedVertices {
  std::vector<bool> is_pair;  ///< It is empty if there are none.
  int tile;
  bool may_overtake;  ///< Whether one may pass a single pivot for that. Otherwise the supernode is cut.
};

/// `order` lists the vertices, and is changed only in ways that add no fill but that of merging small supernodes.
/// A draft has the lengths of its boundaries, and not their rows.
SupernodeTree find_supernodes(const HostGraph& graph, const int* order, const PairedVertices& pairs, bool is_draft);

}  // namespace keel::detail
