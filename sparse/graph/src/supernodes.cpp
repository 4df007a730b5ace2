#include <keel/detail/graph/elimination_tree.hpp>
#include <keel/detail/graph/host_threads.hpp>
#include <keel/detail/graph/supernodes.hpp>

#include <algorithm>
#include <numeric>

namespace keel::detail {
namespace {

/// The supernode that a node heads so far.
struct Supernode {
  Size zeros;
  int pivots;
  int below;
  int subtree;
  bool is_merged;  ///< Into its parent.

  [[nodiscard]] Supernode with_child(const Supernode& child) const {
    return {zeros + child.zeros + child.pivots * (Size{pivots} + below - child.below), pivots + child.pivots, below,
            subtree, false};
  }

  /// A narrow supernode costs more in overhead than in arithmetic, so it may be more of zeros.
  [[nodiscard]] bool is_dense_enough() const {
    const Size percent = pivots <= 4 ? 100 : pivots <= 16 ? 30 : pivots <= 48 ? 10 : 3;
    const Size entries = pivots * (pivots + Size{1}) / 2 + Size{pivots} * below;
    return static_cast<double>(zeros) <= 0.01 * static_cast<double>(percent) * static_cast<double>(entries);
  }
};

/// Relaxed amalgamation (Ashcraft and Grimes).
HostArray<Supernode> amalgamate(const EliminationTree& tree) {
  HostArray<Supernode> columns(tree.size());
  const auto merge_children = [&](int j, std::vector<int>& children) {
    Supernode own{0, tree.weights[j], tree.rows_below[j], tree.weights[j], false};
    children.clear();
    for (int child = j - 1; child > j - tree.sizes[j]; child -= tree.sizes[child]) {
      children.push_back(child);
      own.subtree += columns[child].subtree;
    }
    if (children.size() > 1) {
      std::sort(children.begin(), children.end(),
                [&](int a, int b) { return std::pair(columns[a].below, a) > std::pair(columns[b].below, b); });
    }
    for (const int number : children) {
      Supernode& child = columns[number];
      // A wide child that has a large sibling stays apart, so that the two can be worked on together.
      const bool has_rival = child.pivots > 64 && Size{5} * child.subtree < Size{4} * own.subtree;
      // A short column would use up the zeros that a tall supernode may have, and so cut its separator into pieces.
      const bool is_short = 8 * (child.below + Size{2}) < own.pivots + own.below;
      child.is_merged = !has_rival && !is_short && own.with_child(child).is_dense_enough();
      if (child.is_merged) own = own.with_child(child);
    }
    columns[j] = own;
  };
  const TreeShares shares(tree.sizes, 1);
  on_host_threads(static_cast<Size>(shares.subtrees.size()), [&](Size s) {
    std::vector<int> children;
    for (int j = shares.subtrees[s].first; j <= shares.subtrees[s].root; ++j) merge_children(j, children);
  });
  std::vector<int> children;
  for (const int j : shares.top) merge_children(j, children);
  return columns;
}

/// The supernodes, before any is cut.
struct Members {
  Lists vertices;
  std::vector<int> parents;
  std::vector<int> rows_below;
};

Members members_of(const EliminationTree& tree) {
  const ProfiledRegion region("keel::analysis::supernodes");
  const HostArray<Supernode> columns = amalgamate(tree);
  const auto count = std::count_if(columns.begin(), columns.end(), [](const Supernode& c) { return !c.is_merged; });
  Members members{{}, std::vector<int>(count), std::vector<int>(count)};
  HostArray<int> supernode_of(tree.size());
  for (int j = tree.size() - 1, next = static_cast<int>(count); j >= 0; --j) {
    const int above = tree.parents[j] >= 0 ? supernode_of[tree.parents[j]] : -1;
    supernode_of[j] = columns[j].is_merged ? above : --next;
    if (columns[j].is_merged) continue;
    members.parents[next] = above;
    members.rows_below[next] = columns[j].below;
  }
  members.vertices = positions_of(supernode_of, static_cast<int>(count));
  for_each_on_host(tree.size(), [&](int k) { members.vertices.items[k] = tree.order[members.vertices.items[k]]; });
  return members;
}

/// A pair that would lie across two tiles starts at an odd place, so the last odd vertex before it moves behind it.
void align_pairs(const HostGraph& graph, const PairedVertices& pairs, Lists& vertices) {
  for_each_on_host(vertices.count(), [&](int s) {
    int* last_odd = nullptr;
    int place = 0;
    for (Size k = vertices.starts[s]; k < vertices.starts[s + 1]; ++k) {
      int* const vertex = &vertices.items[k];
      const int weight = graph.weight(*vertex);
      if (pairs.is_pair[*vertex] && (place + 1) % pairs.tile == 0) std::rotate(last_odd, last_odd + 1, vertex + 1);
      if (graph.weight(*vertex) % 2 != 0) last_odd = vertex;
      place += weight;
    }
  });
}

/// What a supernode's boundary is made from, besides its children's.
struct Sources {
  Lists::Range vertices;
  int uncut_end;  ///< The pivots up to here are in it too.
};

/// Numbers the unknowns in the vertices' order, and makes room for the boundaries. Where a pair would lie across two
/// tiles, the supernode is cut into a child and its parent.
HostArray<Sources> number_unknowns(const HostGraph& graph, const PairedVertices& pairs, const Members& members,
                                   SupernodeTree& result) {
  const int count = members.vertices.count();
  result.first_unknown.resize(graph.size());
  result.starts.reserve(count + Size{1});
  result.boundary.starts.reserve(count + Size{1});
  HostArray<Sources> sources;
  sources.reserve(count);
  std::vector<int> first_parts(count + Size{1});
  int next = 0;
  for (int s = 0; s < count; ++s) {
    result.starts.push_back(next);
    for (const int v : members.vertices[s]) {
      if (!pairs.is_pair.empty() && pairs.is_pair[v] && (next + 1 - result.starts.back()) % pairs.tile == 0)
        result.starts.push_back(next);
      result.first_unknown[v] = std::exchange(next, next + graph.weight(v));
    }
    first_parts[s + 1] = static_cast<int>(result.starts.size());
    for (int part = first_parts[s]; part < first_parts[s + 1]; ++part) {
      const int later = part + 1 < first_parts[s + 1] ? next - result.starts[part + 1] : 0;
      result.boundary.starts.push_back(result.boundary.starts.back() + later + members.rows_below[s]);
      sources.push_back({part == first_parts[s] ? members.vertices[s] : Lists::Range{}, next});
    }
  }
  result.parents.resize(result.starts.size());
  std::iota(result.parents.begin(), result.parents.end(), 1);
  for (int s = 0; s < count; ++s)
    result.parents[first_parts[s + 1] - 1] = members.parents[s] >= 0 ? first_parts[members.parents[s]] : -1;
  result.starts.push_back(next);
  return sources;
}

/// A set of rows as bits. Rows come in runs, so the words are far fewer to sort.
class RowSet {
 public:
  explicit RowSet(int rows) : words_(divide_up(rows, word_bits)), ranks_(words_.size()) {}

  void insert(unsigned row) {
    Word& word = words_[row / word_bits];
    if (word == 0) used_.push_back(static_cast<int>(row / word_bits));
    word |= Word{1} << row % word_bits;
  }

  /// Writes the rows, ascending.
  void list(int* rows) {
    std::sort(used_.begin(), used_.end());
    int count = 0;
    for (const int word : used_) {
      ranks_[word] = count;
      for (Word bits = words_[word]; bits != 0; bits &= bits - 1)
        rows[count++] = word * word_bits + first_long_bit(bits);
    }
  }

  /// Where a row stands in that list.
  [[nodiscard]] int rank_of(unsigned row) const {
    return ranks_[row / word_bits] + __builtin_popcountll(words_[row / word_bits] & ((Word{1} << row % word_bits) - 1));
  }

  void clear() {
    for (const int word : used_) words_[word] = 0;
    used_.clear();
  }

 private:
  using Word = unsigned long long;
  static constexpr int word_bits = 64;

  std::vector<Word> words_;
  HostArray<int> ranks_;
  std::vector<int> used_;
};

/// A supernode's boundary is what its own columns and its children's boundaries have after its pivots.
void find_boundary(const HostGraph& graph, const Sources& sources, int s, RowSet& set, SupernodeTree& tree) {
  const int first = tree.starts[s];
  const int end = tree.starts[s + 1];
  int* const rows = tree.boundary.items.data();
  const Size* const starts = tree.boundary.starts.data();
  for (int row = end; row < sources.uncut_end; ++row) set.insert(row);
  for (const int child : tree.children[s]) {
    for (Size k = starts[child + 1] - 1; k >= starts[child] && rows[k] >= end; --k) set.insert(rows[k]);
  }
  for (const int v : sources.vertices) {
    for (const int other : graph[v]) {
      const int row = tree.first_unknown[other];
      for (int i = 0; row >= end && i < graph.weight(other); ++i) set.insert(row + i);
    }
  }
  set.list(rows + starts[s]);
  for (const int child : tree.children[s]) {
    for (Size k = starts[child]; k < starts[child + 1]; ++k)
      tree.in_parent[k] = rows[k] < end ? rows[k] - first : end - first + set.rank_of(rows[k]);
  }
  set.clear();
}

void find_boundaries(const HostGraph& graph, const HostArray<Sources>& sources, SupernodeTree& tree) {
  const ProfiledRegion region("keel::analysis::boundaries");
  tree.boundary.items.resize(tree.boundary.starts.back());
  tree.in_parent.resize(tree.boundary.starts.back());
  HostArray<int> sizes(tree.parents.size(), 1);
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    if (tree.parents[s] >= 0) sizes[tree.parents[s]] += sizes[s];
  }
  const TreeShares shares(sizes, 8);
  on_host_threads(static_cast<Size>(shares.subtrees.size()), [&](Size share) {
    RowSet set(tree.starts.back());
    for (int s = shares.subtrees[share].first; s <= shares.subtrees[share].root; ++s)
      find_boundary(graph, sources[s], s, set, tree);
  });
  RowSet set(tree.starts.back());
  for (const int s : shares.top) find_boundary(graph, sources[s], s, set, tree);
}

}  // namespace

HostArray<int> SupernodeTree::supernode_of_each_pivot() const {
  HostArray<int> supernodes(starts.back());
  for_each_on_host(static_cast<int>(parents.size()),
                   [&](int s) { std::fill(supernodes.begin() + starts[s], supernodes.begin() + starts[s + 1], s); });
  return supernodes;
}

SupernodeTree find_supernodes(const HostGraph& graph, const int* order, const PairedVertices& pairs, bool is_draft) {
  Members members = members_of(EliminationTree(graph, order));
  if (pairs.may_overtake && !pairs.is_pair.empty()) align_pairs(graph, pairs, members.vertices);
  SupernodeTree result;
  const HostArray<Sources> sources = number_unknowns(graph, pairs, members, result);
  if (is_draft) return result;
  result.children = positions_of(result.parents, static_cast<int>(result.parents.size()));
  find_boundaries(graph, sources, result);
  return result;
}

}  // namespace keel::detail
