// Cuts from breadth-first searches: the vertices at any one distance from a seed are a separator.
#pragma once

#include "cut.hpp"
#include "tuning.hpp"

namespace keel::detail::ordering {

using Distance = std::uint16_t;

/// Distances from several seeds, with those of a vertex side by side. Row `rows[v]` is v's, or row v if that is null.
template <int fields>
struct Distances {
  Distance* table;
  const int* rows;

  KOKKOS_FORCEINLINE_FUNCTION Distance* of(int v) const { return table + Size{rows != nullptr ? rows[v] : v} * fields; }
};

inline Size search_bytes(Size vertices) { return 8 * vertices + 32; }

/// Calls `store(v, distance)`, and returns a farthest vertex. A search that runs out goes on in another component,
/// after an empty level, until it has seen so many. What it has not reached by then, or by the longest search, is one
/// level.
template <class Crew, class Store>
KOKKOS_INLINE_FUNCTION int search(Crew& crew, const GraphSpan& graph, int seed, int components, const Store& store,
                                  Stack stack) {
  int* const distances = stack.take<int>(graph.size);
  int* const queue = stack.take<int>(graph.size);
  crew.each(graph.size, [&](int v) { distances[v] = -1; });
  int level = 0;
  int farthest = -1;
  for (int* front = queue; level < Tuning::longest_search;) {
    crew.each(1, [&](int /*only*/) { distances[front[0] = seed] = level; });
    const int* last = front;
    int count = 1;
    while (count > 0 && ++level < Tuning::longest_search) {
      last = front;
      front += count;
      count = crew.collect_rows(count, [&](int i, Lane lane, const auto& next) {
        graph.each_edge(last[i], lane, [&](int u, Size edge) {
          if (graph.heeds(edge) && crew.claim(distances[u], -1, level)) front[next()] = u;
        });
      });
    }
    const auto by_lot = [&](int i) { return pack(scramble(last[i], seed), last[i]); };
    if (farthest < 0) farthest = low_of(crew.least(static_cast<int>(front - last), by_lot));
    if (count > 0) break;
    ++level;
    if (front == queue + graph.size || --components == 0) break;
    seed = low_of(crew.least(graph.size, [&](int v) { return distances[v] < 0 ? Key(v) : ~Key{0}; }));
  }
  crew.each(graph.size, [&](int v) { store(v, static_cast<Distance>(distances[v] >= 0 ? distances[v] : level)); });
  return farthest;
}

/// Fills two fields: from a vertex that is drawn by lot, and from the one farthest from that.
template <class Crew, int fields>
KOKKOS_FORCEINLINE_FUNCTION void search_both_ways(Crew& crew, const GraphSpan& graph, Distances<fields> distances,
                                                  int first_field, unsigned salt, int components, Stack stack) {
  int seed = high_of(Key{scramble(first_field, salt)} * graph.size);
  KEEL_UNROLL(1)
  for (int k = first_field; k < first_field + 2; ++k) {
    seed =
        search(crew, graph, seed, components, [&](int v, Distance distance) { distances.of(v)[k] = distance; }, stack);
  }
}

/// The most levels that are counted. Any search within the graph itself has fewer.
KOKKOS_FORCEINLINE_FUNCTION Size most_levels_of(Size vertices) {
  return min<Size>(2 * vertices, Tuning::longest_search) + 2;
}

inline Size level_cut_bytes(Size vertices, int fields) { return 8 * fields * (most_levels_of(vertices) + 1) + 64; }

/// Sets `bounds` to each field's least distance, and then to the negative of its greatest.
template <class Crew, int fields>
KOKKOS_FORCEINLINE_FUNCTION void find_bounds(Crew& crew, int vertices, Distances<fields> distances, int* bounds) {
  constexpr int run = std::is_same_v<Crew, Solo> ? 4096 : 8;
  crew.each(2 * fields, [&](int k) { bounds[k] = largest<int>; });
  crew.each(divide_up(vertices, run), [&](int i) {
    Distance low[fields];
    Distance high[fields] = {};
    for (Distance& least : low) least = largest<Distance>;
    for (int v = i * run, end = v + min(vertices - v, +run); v < end; ++v) {
      const Distance* const own = distances.of(v);
      KEEL_SIMD
      for (int k = 0; k < fields; ++k) {
        low[k] = min(low[k], own[k]);
        high[k] = max(high[k], own[k]);
      }
    }
    for (int k = 0; k < 2 * fields; ++k) {
      const int bound = k < fields ? low[k] : -high[k - fields];
      if (bound < bounds[k]) crew.lower(bounds[k], bound);
    }
  });
}

/// The best level of any of the fields, from a histogram for each. There is none if they have too many levels.
template <class Crew, int fields>
KOKKOS_INLINE_FUNCTION void cut_at_best_level(Crew& crew, const GraphSpan& graph, const Goal& goal,
                                              Distances<fields> distances, Cut& cut, Stack stack) {
  int* const bounds = stack.take<int>(2 * fields);
  find_bounds(crew, graph.size, distances, bounds);
  int width = 0;
  int origins[fields];
  for (int k = 0; k < fields; ++k) width = max(width, 1 - bounds[fields + k] - bounds[k]);
  for (int k = 0; k < fields; ++k) origins[k] = k * width - bounds[k];
  const int bins = width <= most_levels_of(graph.size) ? fields * width : 0;
  int* const counts = stack.take<int>(bins);
  int* const before = stack.take<int>(bins);
  crew.each(bins, [&](int bin) { counts[bin] = 0; });
  if (bins == 0) return;
  crew.each(graph.size, [&](int v) {
    const Distance* const own = distances.of(v);
    const int weight = graph.weights[v];
    for (int k = 0; k < fields; ++k) crew.add(counts[origins[k] + own[k]], weight);
  });
  crew.scan(
      bins, [&](int bin) { return counts[bin]; },
      [&](int bin, Size sum) { before[bin] = static_cast<int>(sum - Size{bin / width} * goal.total); });
  const auto weights_of = [&](int bin) { return pack(before[bin], goal.total - before[bin] - counts[bin]); };
  const int best = cheapest(crew, goal, bins, weights_of);
  cut.weights = weights_of(best);
  cut.assign(crew, graph.size, [distances, field = best / width, level = best % width + bounds[best / width]](int v) {
    const int distance = distances.of(v)[field];
    return (distance > level ? 1 : 0) + (distance == level ? separator : 0);
  });
}

}  // namespace keel::detail::ordering
