#include <keel/detail/graph/supernodes.hpp>

#include <algorithm>
#include <numeric>

namespace keel::detail {
namespace {

/// The elimination tree. Node j is the vertex `order[j]`.
struct EliminationTree {
  const Graph& graph;
  std::vector<int> order;
  std::vector<int> node_of = std::vector<int>(order.size());
  std::vector<int> parents = std::vector<int>(order.size(), -1);

  EliminationTree(const Graph& its_graph, std::vector<int> its_order) : graph(its_graph), order(std::move(its_order)) {
    number_nodes();
    find_parents();
    put_in_postorder();
  }

  [[nodiscard]] int size() const { return graph.size(); }
  [[nodiscard]] int weight(int node) const { return graph.weights[order[node]]; }

  void number_nodes() {
    for (int j = 0; j < size(); ++j) node_of[order[j]] = j;
  }

  /// Liu's algorithm, with path compression.
  void find_parents() {
    std::vector<int> ancestors(size(), -1);
    for (int j = 0; j < size(); ++j) {
      for (const int other : graph.neighbours[order[j]]) {
        for (int i = node_of[other]; i >= 0 && i < j; i = std::exchange(ancestors[i], j)) {
          if (ancestors[i] < 0) parents[i] = j;
        }
      }
    }
  }

  void put_in_postorder() {
    std::vector<int> sizes(size(), 1);
    for (int j = 0; j < size(); ++j) {
      if (parents[j] >= 0) sizes[parents[j]] += sizes[j];
    }
    // From the roots down, each subtree takes the last places that its parent has left.
    std::vector<int> places(size());
    std::vector<int> ends(size());
    std::vector<int> new_order(size());
    std::vector<int> new_parents(size());
    for (int j = size() - 1, end_of_roots = size(); j >= 0; --j) {
      int& end = parents[j] >= 0 ? ends[parents[j]] : end_of_roots;
      places[j] = ends[j] = end - 1;
      end -= sizes[j];
      new_order[places[j]] = order[j];
      new_parents[places[j]] = parents[j] >= 0 ? places[parents[j]] : -1;
    }
    order = std::move(new_order);
    parents = std::move(new_parents);
    number_nodes();
  }

  /// The rows of L below each node, after Gilbert, Ng and Peyton. Row i is in the columns of a subtree. Its weight is
  /// added at that subtree's leaves and taken off where their paths meet, so a sum over descendants counts it once.
  [[nodiscard]] std::vector<Size> rows_below() const {
    std::vector<Size> counts(size());
    std::vector<int> previous(size(), -1);
    std::vector<int> finished_into(size());
    std::iota(finished_into.begin(), finished_into.end(), 0);
    const auto meeting_point = [&](int node) {
      while (finished_into[node] != node) node = finished_into[node] = finished_into[finished_into[node]];
      return node;
    };
    for (int j = 0; j < size(); ++j) {
      for (const int other : graph.neighbours[order[j]]) {
        const int i = node_of[other];
        if (i < j) continue;
        counts[j] += weight(i);
        counts[previous[i] >= 0 ? meeting_point(previous[i]) : i] -= weight(i);
        previous[i] = j;
      }
      if (parents[j] >= 0) finished_into[j] = parents[j];
    }
    for (int j = 0; j < size(); ++j) {
      if (parents[j] >= 0) counts[parents[j]] += counts[j];
    }
    return counts;
  }
};

/// The supernode that a node heads so far.
struct Supernode {
  Size pivots;
  Size below;
  Size zeros;
  Size subtree;

  [[nodiscard]] Supernode with_child(const Supernode& child) const {
    return {pivots + child.pivots, below, zeros + child.zeros + child.pivots * (pivots + below - child.below), subtree};
  }

  /// A narrow supernode costs more in overhead than in arithmetic, so it may be more of zeros.
  [[nodiscard]] bool is_dense_enough() const {
    const Size percent = pivots <= 4 ? 100 : pivots <= 16 ? 30 : pivots <= 48 ? 10 : 3;
    const Size entries = pivots * (pivots + 1) / 2 + pivots * below;
    return static_cast<double>(zeros) <= 0.01 * static_cast<double>(percent) * static_cast<double>(entries);
  }
};

/// Relaxed amalgamation (Ashcraft and Grimes). Returns the supernode of each node, and sets the supernodes' parents.
std::vector<int> amalgamate(const EliminationTree& tree, std::vector<int>& parents) {
  const std::vector<Size> below = tree.rows_below();
  const Lists children = positions_of(tree.parents, tree.size());
  std::vector<Supernode> columns(tree.size());
  std::vector<bool> merged(tree.size());
  std::vector<int> candidates;
  for (int j = 0; j < tree.size(); ++j) {
    Supernode& own = columns[j] = {tree.weight(j), below[j], 0, tree.weight(j)};
    candidates.assign(children[j].begin(), children[j].end());
    for (const int child : candidates) own.subtree += columns[child].subtree;
    std::sort(candidates.begin(), candidates.end(),
              [&](int a, int b) { return std::pair(below[a], a) > std::pair(below[b], b); });
    for (const int child : candidates) {
      // A wide child that has a large sibling stays apart, so that the two can be worked on together.
      const bool has_rival = columns[child].pivots > 64 && 5 * columns[child].subtree < 4 * own.subtree;
      // A short column would use up the zeros that a tall supernode may have, and so cut its separator into pieces.
      const bool is_short = 8 * (below[child] + 2) < own.pivots + own.below;
      merged[child] = !has_rival && !is_short && own.with_child(columns[child]).is_dense_enough();
      if (merged[child]) own = own.with_child(columns[child]);
    }
  }
  std::vector<int> supernode_of(tree.size());
  parents.resize(std::count(merged.begin(), merged.end(), false));
  for (int j = tree.size() - 1, next = static_cast<int>(parents.size()); j >= 0; --j) {
    const int above = tree.parents[j] >= 0 ? supernode_of[tree.parents[j]] : -1;
    supernode_of[j] = merged[j] ? above : --next;
    if (!merged[j]) parents[next] = above;
  }
  return supernode_of;
}

/// A pair that would lie across two tiles starts at an odd place, so the last odd vertex before it moves behind it.
void align_pairs(const Graph& graph, const PairedVertices& pairs, Lists& vertices) {
  for (int s = 0; s < vertices.count(); ++s) {
    int* last_odd = nullptr;
    int place = 0;
    for (Size k = vertices.starts[s]; k < vertices.starts[s + 1]; ++k) {
      int* const vertex = &vertices.items[k];
      const int weight = graph.weights[*vertex];
      if (pairs.is_pair[*vertex] && (place + 1) % pairs.tile == 0) std::rotate(last_odd, last_odd + 1, vertex + 1);
      if (graph.weights[*vertex] % 2 != 0) last_odd = vertex;
      place += weight;
    }
  }
}

/// Numbers the unknowns in the vertices' order. Where a pair would lie across two tiles, the supernode is cut into a
/// child and its parent.
void number_unknowns(const Graph& graph, const PairedVertices& pairs, Lists& vertices, SupernodeTree& result) {
  result.first_unknown.resize(graph.size());
  std::vector<Size> first_vertices;
  std::vector<int> first_parts;
  int next = 0;
  for (int s = 0; s < vertices.count(); ++s) {
    first_parts.push_back(static_cast<int>(result.starts.size()));
    for (Size k = vertices.starts[s]; k < vertices.starts[s + 1]; ++k) {
      const int v = vertices.items[k];
      if (k == vertices.starts[s] || (pairs.is_pair[v] && (next + 1 - result.starts.back()) % pairs.tile == 0)) {
        first_vertices.push_back(k);
        result.starts.push_back(next);
      }
      result.first_unknown[v] = std::exchange(next, next + graph.weights[v]);
    }
  }
  std::vector<int> parents(result.starts.size());
  std::iota(parents.begin(), parents.end(), 1);
  first_parts.push_back(static_cast<int>(parents.size()));
  for (int s = 0; s < vertices.count(); ++s)
    parents[first_parts[s + 1] - 1] = result.parents[s] >= 0 ? first_parts[result.parents[s]] : -1;
  result.parents = std::move(parents);
  result.starts.push_back(next);
  first_vertices.push_back(graph.size());
  vertices.starts = std::move(first_vertices);
}

/// A supernode's boundary is what its own columns and its children's boundaries have after its pivots.
void find_boundaries(const Graph& graph, const Lists& vertices, SupernodeTree& result) {
  std::vector<int>& rows = result.boundary.items;
  std::vector<int> seen_by(result.starts.back(), -1);
  std::vector<int> position(result.starts.back());
  for (int s = 0; s < vertices.count(); ++s) {
    const int first = result.starts[s];
    const int end = result.starts[s + 1];
    const auto each_childs_row = [&](const auto& visit) {
      for (const int child : result.children[s]) {
        for (Size k = result.boundary.starts[child]; k < result.boundary.starts[child + 1]; ++k) visit(k, rows[k]);
      }
    };
    const auto add = [&](Size /*place*/, int row) {
      if (row >= end && std::exchange(seen_by[row], s) != s) rows.push_back(row);
    };
    each_childs_row(add);
    for (const int v : vertices[s]) {
      for (const int other : graph.neighbours[v]) {
        for (int i = 0; i < graph.weights[other]; ++i) add(0, result.first_unknown[other] + i);
      }
    }
    std::sort(rows.begin() + result.boundary.starts[s], rows.end());
    result.boundary.close();
    int next = end - first;
    for (const int row : result.boundary[s]) position[row] = next++;
    result.in_parent.resize(rows.size());
    each_childs_row([&](Size k, int row) { result.in_parent[k] = row < end ? row - first : position[row]; });
  }
}

}  // namespace

SupernodeTree find_supernodes(const Graph& graph, const std::vector<int>& order, const PairedVertices& pairs) {
  const EliminationTree tree(graph, order);
  SupernodeTree result;
  const std::vector<int> supernode_of = amalgamate(tree, result.parents);
  Lists vertices = positions_of(supernode_of, static_cast<int>(result.parents.size()));
  for (int& node : vertices.items) node = tree.order[node];
  if (pairs.may_overtake) align_pairs(graph, pairs, vertices);
  number_unknowns(graph, pairs, vertices, result);
  result.children = positions_of(result.parents, vertices.count());
  find_boundaries(graph, vertices, result);
  return result;
}

}  // namespace keel::detail
