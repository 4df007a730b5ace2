// A cut that is found on a coarse form of the graph, and refined on each finer one.
#pragma once

#include "level_cuts.hpp"
#include "sharing.hpp"

namespace keel::detail::ordering {

/// Each vertex points to the neighbour to which it is most strongly tied for their weights, and each tree of pointers
/// is a cluster. Both ends rate an edge alike, so a tree has one pair that points both ways. Light vertices that have
/// no such neighbour are paired in their order. Returns the number of clusters.
template <class Crew>
KOKKOS_INLINE_FUNCTION int find_clusters(Crew& crew, const GraphSpan& graph, int heaviest, unsigned salt,
                                         bool weighs_by_degree, int* cluster_of, Stack stack) {
  int* const picks = stack.take<int>(graph.size);
  int* const numbers = stack.take<int>(graph.size);
  // A hub would gather all of its neighbours, and hide the cuts between them. So it counts as heavier.
  int* const burdens = numbers;
  const auto usual_degree = static_cast<int>(Tuning::hub_ratio * graph.edges / graph.size + 1);
  crew.each(graph.size, [&](int v) {
    const int degree = graph.degree(v);
    const int excess = rough_log<3>(max(degree, usual_degree)) - rough_log<3>(usual_degree);
    burdens[v] = weighs_by_degree ? rough_log<3>(degree) : rough_log<3>(graph.weights[v]) + excess;
  });
  crew.each(graph.size, [&](int v) {
    const int room = heaviest - graph.weights[v];
    Key best = pack(0, v);
    graph.each_edge(v, [&](int u, Size edge) {
      const unsigned rating = 512 + rough_log<3>(graph.strength(edge)) - burdens[u];
      const unsigned chance = scramble((u + v) * 0x10001U + (u ^ v), salt) >> 12U;
      best = max(best, graph.weights[u] <= room ? pack(rating << 20U | chance, u) : 0);
    });
    picks[v] = low_of(best);
  });
  const auto is_single = [&](int v) { return picks[v] == v && graph.weights[v] <= heaviest / 2; };
  const auto is_root = [&](int v) { return (picks[picks[v]] == v ? 1U : 0U) & (v <= picks[v] ? 1U : 0U); };
  const auto counts = crew.scan(
      graph.size, [&](int v) { return is_single(v) ? pack(1, 0) : Key{is_root(v)}; },
      [&](int v, Key before) { numbers[v] = is_single(v) ? high_of(before) / 2 : low_of(before); });
  crew.each(graph.size, [&](int v) {
    int root = picks[picks[v]];
    while (picks[picks[root]] != root) root = picks[picks[root]];
    cluster_of[v] = numbers[min(root, picks[root])] + (is_single(v) ? low_of(counts) : 0);
  });
  return low_of(counts) + (high_of(counts) + 1) / 2;
}

inline constexpr int most_coarsenings = 40;
inline constexpr int coarse_edges_per_edge = 3;

/// Each coarse graph has at most 3/5 of the vertices of the one before.
inline Size multilevel_bytes(Size vertices, Size edges) {
  const Size for_seeds =
      2 * Tuning::seeds * vertices + max(search_bytes(vertices), level_cut_bytes(vertices, Tuning::seeds));
  return 30 * vertices + 8 * coarse_edges_per_edge * edges + 128 * most_coarsenings + 256 +
         max(max(contraction_bytes(vertices, edges, true), sharing_bytes(vertices, edges)), for_seeds);
}

template <class Crew>
KOKKOS_FORCEINLINE_FUNCTION void cut_afresh(Crew& crew, const GraphSpan& graph, const Goal& goal, unsigned salt,
                                            Cut& cut, Stack stack) {
  const Distances<Tuning::seeds> distances{stack.take<Distance>(Size{Tuning::seeds} * graph.size), nullptr};
  KEEL_UNROLL(1)
  for (int field = 0; field < Tuning::seeds; field += 2)
    search_both_ways(crew, graph, distances, field, salt, Tuning::coarsest, stack);
  cut_at_best_level(crew, graph, goal, distances, cut, stack);
}

/// Carries a cut to the finer graph. If the coarse one had edges that were not heeded, those that now cross the cut put
/// their ends on the heavier side into the separator.
template <class Crew>
KOKKOS_FORCEINLINE_FUNCTION void project(Crew& crew, const GraphSpan& fine, const int* cluster_of, bool may_cross,
                                         Cut& cut, Stack stack) {
  Side* const given = stack.take<Side>(fine.size);
  crew.each(fine.size, [&, coarse = cut.side](int v) { given[v] = coarse[cluster_of[v]]; });
  const int heavier = cut.weight(0) > cut.weight(1) ? 0 : 1;
  cut.assign(crew, fine.size, [&](int v) {
    bool crosses = false;
    if (may_cross && given[v] == heavier)
      fine.each_edge(v, [&](int u, Size edge) { crosses = crosses || (given[u] == 1 - heavier && fine.heeds(edge)); });
    return crosses ? +separator : given[v];
  });
  if (may_cross) cut.weights = crew.sum(fine.size, [&](int v) { return on_side(cut.side[v], fine.weights[v]); });
}

/// A long edge through a mesh costs a separator one vertex, and would cost it a whole cluster on a coarse graph. It
/// stays weak there, so `drops_weak_edges` helps with such edges. It harms where the strengths differ by nature.
template <class Crew>
KOKKOS_INLINE_FUNCTION void cut_by_coarsening(Crew& crew, const GraphSpan& finest, const Goal& goal, unsigned salt,
                                              bool drops_weak_edges, Cut& cut, Stack stack) {
  struct Finer {
    GraphSpan graph;
    const int* cluster_of;
  };
  auto* const finer = stack.take<Finer>(most_coarsenings);
  Size room = coarse_edges_per_edge * finest.edges;
  int* const neighbours = stack.take<int>(room + 1);
  int* const strengths = stack.take<int>(room + 1);
  GraphSpan graph = finest;
  int count = 0;
  for (; graph.size > Tuning::coarsest && graph.edges <= room; ++count, room -= graph.edges) {
    int* const cluster_of = stack.take<int>(graph.size);
    const int clusters = find_clusters(crew, graph, goal.total / Tuning::fewest_clusters, salt + count,
                                       drops_weak_edges && count == 0, cluster_of, stack);
    if (clusters > graph.size * Size{3} / 5) break;
    if (crew.leads()) finer[count] = {graph, cluster_of};
    const Size used = coarse_edges_per_edge * finest.edges - room;
    const GraphArrays arrays{stack.take<Size>(clusters + 1), neighbours + used, stack.take<int>(clusters),
                             strengths + used};
    graph = contract(
        crew, graph, cluster_of, clusters, [weights = graph.weights](int v) { return weights[v]; }, arrays, stack);
    if (!drops_weak_edges) continue;
    const auto strength = crew.sum(static_cast<int>(graph.edges), [&](int edge) { return graph.strengths[edge]; });
    graph.weakest = static_cast<int>(divide_up(static_cast<Size>(strength), Tuning::weak * graph.edges + 1));
  }
  for (;;) {
    // Hubs can make a coarse graph too dense to cut, and a finer one is then tried.
    if (!cut.has_two_sides()) cut_afresh(crew, graph, goal, salt, cut, stack);
    refine_by_sharing(crew, graph, goal, cut, stack);
    if (count-- == 0) return;
    const bool may_cross = graph.weakest > 1;
    graph = finer[count].graph;
    if (cut.has_two_sides()) project(crew, graph, finer[count].cluster_of, may_cross, cut, stack);
  }
}

}  // namespace keel::detail::ordering
