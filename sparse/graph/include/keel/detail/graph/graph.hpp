// Undirected graphs with weights, in any memory, and the making of one from a square pattern.
#pragma once

#include <keel/context.hpp>
#include <keel/detail/graph/lists.hpp>

namespace keel::detail {

/// It has no loops. The order within a row means nothing.
template <class Memory>
struct Graph {
  Kokkos::View<Size*, Memory> starts;
  Kokkos::View<int*, Memory> neighbours;
  Kokkos::View<int*, Memory> weights;

  [[nodiscard]] int size() const { return static_cast<int>(weights.size()); }
  /// These two are for a graph in host memory.
  [[nodiscard]] int weight(int v) const { return weights.data()[v]; }
  [[nodiscard]] Lists::Range operator[](int v) const {
    return {neighbours.data() + starts.data()[v], neighbours.data() + starts.data()[v + 1]};
  }
};
using HostGraph = Graph<Kokkos::HostSpace>;

/// A square pattern in the memory of a space.
struct SquarePattern {
  int rows;
  Size entries;
  const Size* starts;
  const int* columns;
};

/// Which of a pattern's unknowns become one vertex. The arrays are on the host, and may be empty.
struct Merging {
  const HostArray<int>& column_of;  ///< The column whose place each row takes.
  const HostArray<int>& leaders;    ///< For each column, the first of those that must go with it.
  bool twins;  ///< Whether the others go together if they have the same neighbours, as the unknowns of a node do.
};

template <class Memory>
struct MergedGraph {
  Graph<Memory> graph;                   ///< A weight is a number of unknowns.
  Kokkos::View<int*, Memory> vertex_of;  ///< Of each column. Vertices are numbered as their first columns are.
};

/// The graph of the pattern plus its transpose. It waits. libkeel has it for the default space and the default host
/// space.
template <class Space>
MergedGraph<MemoryOf<Space>> graph_of(const Context<Space>& context, const SquarePattern& pattern,
                                      const Merging& merging);

}  // namespace keel::detail
