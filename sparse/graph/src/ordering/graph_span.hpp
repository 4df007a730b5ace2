// Graphs as a crew sees them, and their contraction.
#pragma once

#include "crew.hpp"

#include <keel/detail/graph/graph.hpp>

namespace keel::detail::ordering {

/// An undirected graph. The order within a row means nothing, and differs from run to run on a GPU.
struct GraphSpan {
  int size;
  Size edges;  ///< The room that the rows take.
  const Size* starts;
  const Size* ends;
  const int* neighbours;
  const int* weights;
  const int* strengths;  ///< How many edges of the finest graph each edge stands for. Null on that graph.
  int weakest = 0;       ///< Cuts pay no heed to an edge of less strength.

  KOKKOS_FORCEINLINE_FUNCTION int degree(int v) const { return static_cast<int>(ends[v] - starts[v]); }
  KOKKOS_FORCEINLINE_FUNCTION int strength(Size edge) const { return strengths != nullptr ? strengths[edge] : 1; }

  /// Calls `visit(neighbour, edge)` for a lane's share of a row.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_edge(int v, Lane lane, const Visit& visit) const {
    for (Size edge = starts[v] + lane.index, end = ends[v]; edge < end; edge += lane.count)
      visit(neighbours[edge], edge);
  }
  KOKKOS_FORCEINLINE_FUNCTION bool heeds(Size edge) const { return weakest <= 1 || strengths[edge] >= weakest; }
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_edge(int v, const Visit& visit) const {
    each_edge(v, Lane{0, 1}, visit);
  }
};

template <class Memory>
GraphSpan span_of(const Graph<Memory>& graph) {
  const Size* const starts = graph.starts.data();
  return {graph.size(),
          static_cast<Size>(graph.neighbours.size()),
          starts,
          starts + 1,
          graph.neighbours.data(),
          graph.weights.data(),
          nullptr};
}

/// The arrays of a graph that is being made. The edges have room for those of the finer graph, and one more.
struct GraphArrays {
  Size* starts;
  int* neighbours;
  int* weights;
  int* strengths;  ///< It may be null.

  KOKKOS_FORCEINLINE_FUNCTION GraphSpan span(int size, Size edges) const {
    return {size, edges, starts, starts + 1, neighbours, weights, strengths};
  }
};

/// A hash that differs for any two values of x.
KOKKOS_FORCEINLINE_FUNCTION unsigned scramble(unsigned x, unsigned salt) {
  x = (x + salt * 0x632be5abU) * 0x9e3779b1U;
  return (x ^ x >> 15U) * 0x85ebca6bU;
}

/// For `contract`.
inline Size contraction_bytes(Size vertices, Size edges, bool with_strengths) {
  return 24 * vertices + (with_strengths ? 12 : 6) * edges + 256;
}

/// One thread makes a row at a time, and remembers where it has put each neighbour.
KOKKOS_INLINE_FUNCTION Size contract_edges(Solo& /*crew*/, const GraphSpan& fine, const int* group_of, int groups,
                                           const GraphArrays& coarse, Stack stack) {
  int* const first_member = stack.take<int>(groups);
  int* const next_member = stack.take<int>(fine.size);
  Size* const place_of = stack.take<Size>(groups + Size{1}) + 1;
  for (int group = 0; group < groups; ++group) first_member[group] = -1, place_of[group] = -1;
  for (int v = fine.size - 1; v >= 0; --v) {
    if (group_of[v] < 0) continue;
    next_member[v] = first_member[group_of[v]];
    first_member[group_of[v]] = v;
  }
  // Loops and dropped edges go to a spare place, so that the loop needs no branch.
  const Size spare = place_of[-1] = fine.edges;
  if (coarse.strengths != nullptr) coarse.strengths[spare] = 0;
  Size count = 0;
  for (int group = 0; group < groups; ++group) {
    const Size first = coarse.starts[group] = count;
    place_of[group] = spare;
    for (int v = first_member[group]; v >= 0; v = next_member[v]) {
      fine.each_edge(v, [&](int u, Size edge) {
        const int other = group_of[u];
        const Size is_new = place_of[other] < first ? 1 : 0;
        const Size place = place_of[other] += (count - place_of[other]) & -is_new;
        coarse.neighbours[place] = other;
        if (coarse.strengths != nullptr)
          coarse.strengths[place] = (coarse.strengths[place] & static_cast<int>(is_new - 1)) + fine.strength(edge);
        count += is_new;
      });
    }
    place_of[group] = -1;
  }
  return coarse.starts[groups] = count;
}

/// Finds a key in a hash table whose free slots hold -1. If it is not there yet, one thread adds it, and counts that.
KOKKOS_FORCEINLINE_FUNCTION Size slot_for(int key, int* table, Size size, int& added) {
  for (Size slot = high_of(Key{scramble(key, 0)} * size);; slot = slot + 1 < size ? slot + 1 : 0) {
    int found = table[slot];
    if (found < 0) found = Kokkos::atomic_compare_exchange(table + slot, -1, key);
    added += found < 0 ? 1 : 0;
    if (found < 0 || found == key) return slot;
  }
}

/// Teams put the edges into a hash table for each row, and then close its gaps.
template <class Space>
KOKKOS_INLINE_FUNCTION Size contract_edges(TeamCrew<Space>& crew, const GraphSpan& fine, const int* group_of,
                                           int groups, const GraphArrays& coarse, Stack stack) {
  Key* const bounds = stack.take<Key>(groups);
  Size* const tables = stack.take<Size>(groups + Size{1});
  int* const degrees = stack.take<int>(groups);
  crew.each(groups, [&](int group) { bounds[group] = degrees[group] = 0; });
  crew.each(fine.size, [&](int v) {
    if (group_of[v] >= 0) crew.add(bounds[group_of[v]], Key(fine.degree(v)));
  });
  const auto table_size = [&](int group) { return static_cast<Size>(min<Key>(bounds[group], groups) * 3 / 2); };
  const auto slots = crew.scan(groups, table_size, [&](int group, Size at) { tables[group] = at; });
  int* const keys = stack.take<int>(slots);
  int* const sums = coarse.strengths != nullptr ? stack.take<int>(slots) : nullptr;
  crew.each(slots, [&](Size slot) {
    keys[slot] = -1;
    if (sums != nullptr) sums[slot] = 0;
  });
  crew.each_row(fine.size, [&](int v, Lane lane) {
    const int group = group_of[v];
    if (group < 0) return;
    const Size table = tables[group];
    const Size size = table_size(group);
    int added = 0;
    fine.each_edge(v, lane, [&](int u, Size edge) {
      const int other = group_of[u];
      if (other < 0 || other == group) return;
      const Size slot = table + slot_for(other, keys + table, size, added);
      if (sums != nullptr) crew.add(sums[slot], fine.strength(edge));
    });
    if (added > 0) crew.add(degrees[group], added);
  });
  const auto edges = crew.scan(
      groups, [&](int group) { return degrees[group]; }, [&](int group, Size at) { coarse.starts[group] = at; });
  if (crew.leads()) coarse.starts[groups] = edges;
  crew.each_row(groups, [&](int group, Lane lane) {
    for (Size slot = tables[group] + lane.index, end = tables[group] + table_size(group); slot < end;
         slot += lane.count) {
      if (keys[slot] < 0) continue;
      const Size place = coarse.starts[group] + crew.add(degrees[group], -1) - 1;
      coarse.neighbours[place] = keys[slot];
      if (sums != nullptr) coarse.strengths[place] = sums[slot];
    }
  });
  return edges;
}

/// The graph with each group as one vertex, and no loops or repeated edges. A vertex of group -1 is dropped.
/// `weight_of(v)` is what v adds to its group's weight.
template <class Crew, class WeightOf>
KOKKOS_INLINE_FUNCTION GraphSpan contract(Crew& crew, const GraphSpan& fine, const int* group_of, int groups,
                                          const WeightOf& weight_of, const GraphArrays& coarse, Stack stack) {
  crew.each(groups, [&](int group) { coarse.weights[group] = 0; });
  crew.each(fine.size, [&](int v) {
    if (group_of[v] >= 0) crew.add(coarse.weights[group_of[v]], weight_of(v));
  });
  return coarse.span(groups, contract_edges(crew, fine, group_of, groups, coarse, stack));
}

}  // namespace keel::detail::ordering
