// Graphs in host memory, for the orderings and trees of a sparse factorisation.
#pragma once

#include <keel/detail/core/kokkos.hpp>

#include <algorithm>
#include <vector>

namespace keel::detail {

/// The lists of numbers that belong to the items 0, 1, ..., one after another.
struct Lists {
  struct Range {
    const int* first;
    const int* last;
    [[nodiscard]] const int* begin() const { return first; }
    [[nodiscard]] const int* end() const { return last; }
    [[nodiscard]] Size size() const { return last - first; }
  };

  std::vector<Size> starts{0};
  std::vector<int> items;

  [[nodiscard]] int count() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] Range operator[](int i) const { return {items.data() + starts[i], items.data() + starts[i + 1]}; }
  /// Where in `items` list i, which is ascending, has the number; or -1.
  [[nodiscard]] Size find(int i, int number) const {
    const Range list = (*this)[i];
    const int* const found = std::lower_bound(list.first, list.last, number);
    return found != list.last && *found == number ? found - items.data() : -1;
  }
  /// Ends the list that the last items belong to.
  void close() { starts.push_back(static_cast<Size>(items.size())); }
};

/// List k has, ascending, the positions at which `keys` holds k. Negative keys are left out.
Lists positions_of(const std::vector<int>& keys, int key_count);

/// It is undirected, and has no loops.
struct Graph {
  Lists neighbours;
  std::vector<int> weights;

  [[nodiscard]] int size() const { return neighbours.count(); }
};

/// The graph of a square pattern plus its transpose, with each group of unknowns as one vertex.
/// Row i and column j of the pattern belong to the groups `of_row[i]` and `of_column[j]`.
Graph quotient_graph(const Lists& pattern, const std::vector<int>& of_row, const std::vector<int>& of_column,
                     int groups);

/// The graph among these vertices, numbered in their order.
Graph subgraph(const Graph& graph, const std::vector<int>& vertices);

/// For each unknown, the first one with the same row and column in the pattern, as the unknowns of a node have.
/// Row i stands at `position[i]`. Rows are compared by a hash: a false match would cost fill, and nothing else.
std::vector<int> first_twins(const Lists& pattern, const std::vector<int>& position);

}  // namespace keel::detail
