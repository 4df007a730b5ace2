// The parts of a graph that is being dissected. Each is a stretch of the order, which is refined as they are cut.
#pragma once

#include "cut.hpp"

namespace keel::detail::ordering {

/// The whole graph, the order of its vertices so far, and the inverse of that.
struct Layout {
  GraphSpan whole;
  int* order;
  int* positions;
};

/// The vertices from `first` on.
struct Stretch {
  int first;
  int size;
  Size edges;  ///< Of these vertices, in the whole graph.
};

inline Size subgraph_bytes(const Stretch& part) { return Size{20} * part.size + 4 * part.edges + 64; }

/// The graph among a part's vertices, which are numbered in their order.
template <class Crew>
KOKKOS_INLINE_FUNCTION GraphSpan subgraph(Crew& crew, Layout layout, Stretch part, Stack& stack) {
  const GraphSpan& whole = layout.whole;
  if (part.size == whole.size) return whole;
  Size* const starts = stack.take<Size>(part.size);
  Size* const ends = stack.take<Size>(part.size);
  int* const weights = stack.take<int>(part.size);
  int* const neighbours = stack.take<int>(part.edges);
  const int* const names = layout.order + part.first;
  crew.scan(
      part.size, [&](int v) { return whole.degree(names[v]); },
      [&](int v, Size place) {
        starts[v] = place;
        whole.each_edge(names[v], [&](int u, Size /*edge*/) {
          const int local = neighbours[place] = layout.positions[u] - part.first;
          place += static_cast<unsigned>(local) < static_cast<unsigned>(part.size) ? 1 : 0;
        });
        ends[v] = place;
        weights[v] = whole.weights[names[v]];
      });
  return {part.size, part.edges, starts, ends, neighbours, weights, nullptr};
}

/// A task that moves side 0 to the front of a part, then side 1, and then the separator. Each keeps its order.
struct Split {
  Layout layout;
  Stretch part;
  const Side* side;
  Stretch halves[2] = {};

  [[nodiscard]] Size work() const { return part.size; }
  [[nodiscard]] Size bytes() const { return Size{8} * part.size + 32; }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Crew& crew, Stack stack) {
    int* const names = stack.take<int>(part.size);
    int* const ranks = stack.take<int>(part.size);
    const Split own = *this;
    const auto sizes = crew.scan(
        part.size, [&](int v) { return on_side(own.side[v], 1); },
        [&](int v, Key before) {
          names[v] = own.layout.order[own.part.first + v];
          ranks[v] = of_side(own.side[v], high_of(before), low_of(before), v - high_of(before) - low_of(before));
        });
    const int second = part.first + high_of(sizes);
    const auto edges = crew.sum(part.size, [&](int v) {
      const int position = ranks[v] + of_side(own.side[v], own.part.first, second, second + low_of(sizes));
      own.layout.positions[own.layout.order[position] = names[v]] = position;
      return on_side(own.side[v], own.layout.whole.degree(names[v]));
    });
    halves[0] = {part.first, high_of(sizes), high_of(edges)};
    halves[1] = {second, low_of(sizes), low_of(edges)};
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION static int of_side(int which, int first, int second, int rest) {
    return rest + ((first - rest) & -(which == 0 ? 1 : 0)) + ((second - rest) & -(which == 1 ? 1 : 0));
  }
};

}  // namespace keel::detail::ordering
