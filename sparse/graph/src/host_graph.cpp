#include <keel/detail/core/random.hpp>
#include <keel/detail/graph/host_graph.hpp>

#include <algorithm>
#include <numeric>

namespace keel::detail {
namespace {

/// Calls `each(add)` twice, to count and to place the calls `add(list, item)`.
template <class Each>
Lists collect(int count, const Each& each) {
  Lists lists;
  lists.starts.assign(count + Size{2}, 0);
  each([&](int list, int /*item*/) { ++lists.starts[list + 2]; });
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.items.resize(lists.starts.back());
  each([&](int list, int item) { lists.items[lists.starts[list + 1]++] = item; });
  lists.starts.pop_back();
  return lists;
}

/// List v has, once each, the numbers other than v that `each(v, add)` gives. They are at `most` so many in all.
template <class Each>
Lists without_repeats(int count, std::size_t most, const Each& each) {
  Lists lists;
  lists.starts.reserve(count + Size{1});
  lists.items.reserve(most);
  std::vector<int> seen_by(count, -1);
  for (int v = 0; v < count; ++v) {
    seen_by[v] = v;
    each(v, [&](int other) {
      if (std::exchange(seen_by[other], v) != v) lists.items.push_back(other);
    });
    lists.close();
  }
  return lists;
}

}  // namespace

Lists positions_of(const std::vector<int>& keys, int key_count) {
  return collect(key_count, [&](const auto& add) {
    for (int i = 0; i < static_cast<int>(keys.size()); ++i) {
      if (keys[i] >= 0) add(keys[i], i);
    }
  });
}

Graph quotient_graph(const Lists& pattern, const std::vector<int>& of_row, const std::vector<int>& of_column,
                     int groups) {
  const Lists rows = positions_of(of_row, groups);
  const Lists outgoing = without_repeats(groups, pattern.items.size(), [&](int v, const auto& add) {
    for (const int row : rows[v]) {
      for (const int column : pattern[row]) add(of_column[column]);
    }
  });
  const Lists incoming = collect(groups, [&](const auto& add) {
    for (int v = 0; v < groups; ++v) {
      for (const int other : outgoing[v]) add(other, v);
    }
  });
  Graph graph;
  graph.neighbours = without_repeats(groups, 2 * outgoing.items.size(), [&](int v, const auto& add) {
    for (const int other : outgoing[v]) add(other);
    for (const int other : incoming[v]) add(other);
  });
  for (int v = 0; v < groups; ++v) graph.weights.push_back(static_cast<int>(rows[v].size()));
  return graph;
}

Graph subgraph(const Graph& graph, const std::vector<int>& vertices) {
  std::vector<int> number(graph.size(), -1);
  for (int i = 0; i < static_cast<int>(vertices.size()); ++i) number[vertices[i]] = i;
  Graph part;
  part.neighbours.starts.reserve(vertices.size() + 1);
  part.neighbours.items.reserve(graph.neighbours.items.size());
  for (const int v : vertices) {
    for (const int other : graph.neighbours[v]) {
      if (number[other] >= 0) part.neighbours.items.push_back(number[other]);
    }
    part.neighbours.close();
    part.weights.push_back(graph.weights[v]);
  }
  return part;
}

std::vector<int> first_twins(const Lists& pattern, const std::vector<int>& position) {
  const int n = pattern.count();
  std::vector<std::uint64_t> hash(n);
  for (int row = 0; row < n; ++row) {
    const std::uint64_t of_row = mix(~static_cast<std::uint64_t>(position[row]));
    std::uint64_t of_columns = 0;
    for (const int column : pattern[row]) {
      of_columns += mix(column);
      hash[column] += of_row;
    }
    hash[position[row]] += of_columns;
  }
  // Twins that store their diagonal have each other in their rows.
  std::vector<int> twin(n);
  for (int row = 0; row < n; ++row) {
    const int own = position[row];
    const auto columns = pattern[row];
    const int* const found = std::find_if(columns.begin(), columns.end(),
                                          [&](int column) { return column >= own || hash[column] == hash[own]; });
    twin[own] = found != columns.end() && *found < own ? *found : own;
  }
  for (int i = 0; i < n; ++i) twin[i] = twin[twin[i]];
  return twin;
}

}  // namespace keel::detail
