#include <keel/detail/graph/elimination_tree.hpp>
#include <keel/detail/graph/host_threads.hpp>

namespace keel::detail {
namespace {

/// Liu's algorithm, with path compression: node j adopts the root of the tree that has its earlier neighbour i.
void adopt(int j, int i, int* ancestors, int* parents) {
  while (ancestors[i] >= 0 && ancestors[i] != j) i = std::exchange(ancestors[i], j);
  if (ancestors[i] < 0) ancestors[i] = parents[i] = j;
}

/// From a node to an earlier one.
using Edge = std::pair<int, int>;

/// Finds the forest of a run of nodes, from the edges within it. That is final wherever no edge leaves the run from
/// below. The rest is undone, and is returned as edges, with those that leave, by their later node.
std::vector<Edge> plant_run(const HostGraph& graph, const int* order, const int* node_of, int first, int end,
                            int* ancestors, int* parents) {
  std::vector<Edge> edges;
  std::vector<char> is_open(end - first);
  for (int j = first; j < end; ++j) {
    parents[j] = ancestors[j] = -1;
    for (const int other : graph[order[j]]) {
      const int i = node_of[other];
      if (i < first) {
        edges.emplace_back(j, i);
        is_open[j - first] = 1;
      } else if (i < j) {
        adopt(j, i, ancestors, parents);
      }
    }
  }
  if (edges.empty()) return edges;
  const auto leaving = static_cast<Size>(edges.size());
  for (int i = first; i < end; ++i) {
    if (parents[i] >= 0 && is_open[i - first] != 0) is_open[parents[i] - first] = 1;
  }
  for (int i = end - 1; i >= first; --i) {
    if (parents[i] >= 0 && is_open[parents[i] - first] != 0) edges.emplace_back(std::exchange(parents[i], -1), i);
    ancestors[i] = parents[i] < 0 ? -1 : max(parents[i], ancestors[parents[i]]);
  }
  const auto is_earlier = [](Edge a, Edge b) { return a.first < b.first; };
  std::sort(edges.begin() + leaving, edges.end(), is_earlier);
  std::vector<Edge> merged(edges.size());
  std::merge(edges.begin(), edges.begin() + leaving, edges.begin() + leaving, edges.end(), merged.begin(), is_earlier);
  return merged;
}

/// Threads take runs of nodes, and one pass over the edges that they leave gives the tree (Zmijewski and Gilbert,
/// 1988).
HostArray<int> find_parents(const HostGraph& graph, const int* order, const HostArray<int>& node_of) {
  const int n = graph.size();
  const Size run = run_length(n);
  HostArray<int> parents(n);
  HostArray<int> ancestors(n);
  std::vector<std::vector<Edge>> left(divide_up(n, run));
  on_host_threads(divide_up(n, run), [&](Size r) {
    left[r] = plant_run(graph, order, node_of.data(), static_cast<int>(r * run),
                        static_cast<int>(min<Size>((r + 1) * run, n)), ancestors.data(), parents.data());
  });
  for (const std::vector<Edge>& edges : left) {
    for (const auto& [j, i] : edges) adopt(j, i, ancestors.data(), parents.data());
  }
  return parents;
}

/// After Gilbert, Ng and Peyton. Row i is in the columns of a subtree. Its weight is added at that subtree's leaves and
/// taken off where their paths meet, so a sum over descendants counts it once.
class ColumnCounts {
 public:
  ColumnCounts(const HostGraph& graph, const HostArray<int>& node_of, EliminationTree& tree)
      : graph_(graph), node_of_(node_of), tree_(tree), previous_(tree.size()), finished_into_(tree.size()) {}

  void count() {
    const ProfiledRegion region("keel::analysis::counts");
    const TreeShares shares(tree_.sizes, 1);
    for_each_on_host(tree_.size(), [&](int j) {
      tree_.rows_below[j] = 0;
      previous_[j] = -1;
      finished_into_[j] = j;
    });
    // Meanwhile a node of the top has its place in that list.
    for (std::size_t k = 0; k < shares.top.size(); ++k) finished_into_[shares.top[k]] = static_cast<int>(k);
    std::vector<std::vector<int>> boundaries(shares.subtrees.size());
    on_host_threads(static_cast<Size>(boundaries.size()),
                    [&](Size s) { boundaries[s] = count_subtree(shares.subtrees[s], shares.top.size()); });
    for (const int j : shares.top) finished_into_[j] = j;

    // To the top, a subtree is one leaf whose rows are its boundary.
    std::size_t s = 0;
    for (const int j : shares.top) {
      for (; s < boundaries.size() && shares.subtrees[s].root < j; ++s) {
        const int root = shares.subtrees[s].root;
        for (const int i : boundaries[s]) take_off(i, std::exchange(previous_[i], root));
        finish(root);
      }
      for (const int other : graph_[tree_.order[j]]) {
        if (const int i = node_of_[other]; i > j) enter(j, i);
      }
      finish(j);
    }
  }

 private:
  /// Returns the rows beyond the subtree.
  std::vector<int> count_subtree(Subtree subtree, std::size_t top_size) {
    std::vector<int> boundary;
    std::vector<int> previous_of_top(top_size, -1);
    for (int j = subtree.first; j <= subtree.root; ++j) {
      for (const int other : graph_[tree_.order[j]]) {
        const int i = node_of_[other];
        if (i < j) continue;
        if (i <= subtree.root) {
          enter(j, i);
          continue;
        }
        add(j, tree_.weights[i]);
        const int previous = std::exchange(previous_of_top[finished_into_[i]], j);
        previous >= 0 ? take_off(i, previous) : boundary.push_back(i);
      }
      if (j < subtree.root) finish(j);
    }
    return boundary;
  }

  /// The sums may wrap around on the way.
  void add(int j, int weight) { tree_.rows_below[j] = static_cast<int>(0U + tree_.rows_below[j] + weight); }

  void enter(int j, int i) {
    add(j, tree_.weights[i]);
    take_off(i, std::exchange(previous_[i], j));
  }

  void take_off(int i, int previous) {
    int meeting = previous >= 0 ? previous : i;
    while (finished_into_[meeting] != meeting)
      meeting = finished_into_[meeting] = finished_into_[finished_into_[meeting]];
    add(meeting, -tree_.weights[i]);
  }

  void finish(int j) {
    if (tree_.parents[j] >= 0) add(finished_into_[j] = tree_.parents[j], tree_.rows_below[j]);
  }

  const HostGraph& graph_;
  const HostArray<int>& node_of_;
  EliminationTree& tree_;
  HostArray<int> previous_;  ///< The last column that had each row.
  HostArray<int> finished_into_;
};

}  // namespace

TreeShares::TreeShares(const HostArray<int>& sizes, int grain) {
  const auto n = static_cast<int>(sizes.size());
  const int most = max(n / (3 * host_threads()), 8192 / grain);
  for (int j = n - 1; j >= 0; --j) {
    // A small subtree is not worth a task.
    if (n > most && sizes[j] <= most && sizes[j] > most / 64) {
      subtrees.push_back({j + 1 - sizes[j], j});
      j = subtrees.back().first;
    } else {
      top.push_back(j);
    }
  }
  std::reverse(subtrees.begin(), subtrees.end());
  std::reverse(top.begin(), top.end());
}

EliminationTree::EliminationTree(const HostGraph& graph, const int* given_order)
    : order(graph.size()), parents(size()), sizes(size()), weights(size()), rows_below(size()) {
  const ProfiledRegion region("keel::analysis::tree");
  const int n = size();
  HostArray<int> node_of(n);
  HostArray<int> given_sizes(n);
  for_each_on_host(n, [&](int j) {
    node_of[given_order[j]] = j;
    given_sizes[j] = 1;
  });
  const HostArray<int> given_parents = find_parents(graph, given_order, node_of);

  // Each subtree starts after its earlier siblings', counted from its parent's first node.
  HostArray<int> firsts(n);
  for (int j = 0, of_roots = 1; j < n; ++j) {
    int& sum = given_parents[j] >= 0 ? given_sizes[given_parents[j]] : of_roots;
    firsts[j] = std::exchange(sum, sum + given_sizes[j]) - 1;
  }
  for (int j = n - 1; j >= 0; --j) firsts[j] += given_parents[j] >= 0 ? firsts[given_parents[j]] : 0;
  const auto place_of = [&](int j) { return j >= 0 ? firsts[j] + given_sizes[j] - 1 : -1; };
  for_each_on_host(n, [&](int j) {
    const int place = node_of[given_order[j]] = place_of(j);
    order[place] = given_order[j];
    parents[place] = place_of(given_parents[j]);
    sizes[place] = given_sizes[j];
    weights[place] = graph.weight(given_order[j]);
  });
  ColumnCounts(graph, node_of, *this).count();
}

}  // namespace keel::detail
