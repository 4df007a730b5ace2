// Takes from a graph the vertices whose place in the order is plain, and which would only hinder its dissection.
#pragma once

#include "graph_span.hpp"
#include "tuning.hpp"

namespace keel::detail::ordering {

/// A task. Hubs go last, since their edges would join all parts. Then vertices with at most two neighbours go first, in
/// independent sets, for as long as there are many. To eliminate one is to merge it into a neighbour. A small graph
/// keeps them for minimum fill, which takes a chain from its end.
struct Stripping {
  GraphSpan graph;             ///< It becomes what is left.
  const int* names = nullptr;  ///< The given numbers of those vertices, if any were taken.
  int* order;                  ///< Those that are left belong from `first` on.
  int first = 0;
  int hub_degree;
  char* room;  ///< The graphs take turns in its halves.
  Size half_room;

  static Size room_bytes(const GraphSpan& given) {
    return 2 * round_up(Size{16} * given.size + 4 * given.edges + 96, 16);
  }

  Stripping(const GraphSpan& given, int* its_order, char* its_room)
      : graph(given),
        order(its_order),
        hub_degree(static_cast<int>(10 * std::sqrt(given.size)) + 32),
        room(its_room),
        half_room(room_bytes(given) / 2) {}

  [[nodiscard]] Size work() const { return graph.size + graph.edges; }
  [[nodiscard]] Size bytes() const {
    return Size{8} * graph.size + contraction_bytes(graph.size, graph.edges, false) + 64;
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Crew& crew, Stack stack) {
    int* const group_of = stack.take<int>(graph.size);
    int* const fates = stack.take<int>(graph.size);
    const bool peels = graph.size > Tuning::small_graph;
    for (int round = 0; graph.size > 0 && (round == 0 || peels); ++round) {
      const auto taken = low_of(crew.sum(graph.size, [&](int v) {
        fates[v] = round == 0 ? (graph.degree(v) > hub_degree ? dropped : v) : fate_of(v, round);
        return fates[v] != v;
      }));
      if (round > 0 && taken <= graph.size / Tuning::peel_share) return;
      if (taken == 0) continue;
      const int left = graph.size - taken;
      Stack arrays{room + round % 2 * half_room, room + (round % 2 + 1) * half_room};
      int* const new_names = arrays.take<int>(left);
      int* const places = order + (round == 0 ? left : first);
      crew.scan(
          graph.size, [&](int v) { return fates[v] == v; },
          [&](int v, Size before) {
            (fates[v] == v ? new_names[before] : places[v - before]) = names != nullptr ? names[v] : v;
            group_of[v] = static_cast<int>(before);
          });
      crew.each(graph.size, [&](int v) {
        if (fates[v] != v) group_of[v] = fates[v] != dropped ? group_of[fates[v]] : -1;
      });
      const GraphArrays made{arrays.take<Size>(left + 1), arrays.take<int>(graph.edges + 1), arrays.take<int>(left),
                             nullptr};
      graph = contract(
          crew, graph, group_of, left, [&](int v) { return fates[v] == v ? graph.weights[v] : 0; }, made, stack);
      names = new_names;
      first += round > 0 ? taken : 0;
    }
  }

 private:
  static constexpr int dropped = -1;

  /// The vertex into which v is merged, which is v if it stays.
  KOKKOS_FORCEINLINE_FUNCTION int fate_of(int v, int round) const {
    if (graph.degree(v) > 2) return v;
    const auto rank_of = [&](int u) { return pack(graph.degree(u), scramble(u, round)); };
    bool goes = true;
    int into = dropped;
    graph.each_edge(v, [&](int u, Size /*edge*/) {
      goes = goes && rank_of(v) < rank_of(u);
      into = max(into, u);
    });
    return goes ? into : v;
  }
};

}  // namespace keel::detail::ordering
