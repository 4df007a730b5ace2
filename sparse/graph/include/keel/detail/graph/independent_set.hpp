// A maximal independent set at distance 2, by the algorithm of Bell, Dalton and Olson: in each round, a vertex joins
// the set if it has the highest key among the undecided ones within two edges, and leaves if a member is that near.
// The keys are a hash of the vertex's number, so the set is the same on every backend.
#pragma once

#include <keel/detail/core/row_groups.hpp>
#include <keel/detail/core/scan.hpp>
#include <keel/detail/formats/csr_arrays.hpp>

#include <functional>

namespace keel::detail {

/// A vertex's state is its key while it is undecided, and then one of these.
inline constexpr std::uint32_t outside_set = 0;
inline constexpr std::uint32_t in_set = ~std::uint32_t{0};

/// No two of the first 2^31 vertices have the same: each step permutes the numbers of 31 bits.
KOKKOS_INLINE_FUNCTION std::uint32_t vertex_key(Size vertex) {
  constexpr std::uint32_t mask = 0x7fffffffU;
  auto key = static_cast<std::uint32_t>(vertex) & mask;
  for (int round = 0; round < 3; ++round) key = (key ^ key >> 15U) * 0x2c1b3c6dU & mask;
  return key + 1;
}

using HighestState = Largest<std::uint32_t>;

/// The highest of a vertex's own value and those of a lane's share of its neighbours.
KOKKOS_FORCEINLINE_FUNCTION HighestState highest_around(const Pattern<int, int>& graph, Size vertex, Lane lane,
                                                        const std::uint32_t* values) {
  HighestState highest{values[vertex]};
  const int end = graph.offsets[vertex + 1];
  KEEL_UNROLL(4)
  for (int k = graph.offsets[vertex] + lane.index; k < end; k += lane.count) highest += {values[graph.columns[k]]};
  return highest;
}

KOKKOS_FORCEINLINE_FUNCTION bool is_decided(std::uint32_t state) { return state == in_set || state == outside_set; }

/// For a light pass over so many of a graph's vertices.
template <class Space>
RowGroups vertex_groups(const Space& space, const Pattern<int, int>& graph, Size count, double per_lane) {
  return groups_for(space, count, static_cast<double>(graph.nnz) / static_cast<double>(graph.rows + 1), per_lane);
}

/// The ties of a graph whose columns go past its rows, to vertices that other ranks decide.
struct OtherRanks {
  std::function<void(std::uint32_t*)> fill = [](std::uint32_t* /*values*/) {};
  std::function<bool(bool)> any = [](bool own) { return own; };
};

/// Those of a graph, or a list of some.
struct Vertices {
  Size count;
  const int* list = nullptr;

  KOKKOS_FORCEINLINE_FUNCTION Size operator[](Size k) const { return list != nullptr ? list[k] : k; }
};

/// Those whose value is not decided, in the workspace. It waits for the context.
template <class Space>
KEEL_LAUNCHER Vertices still_undecided(const Context<Space>& context, Workspace<Space>& workspace, Vertices among,
                                       const std::uint32_t* values) {
  const char* const label = "keel::independent_set";
  int* const places = workspace.template take<int>(among.count + 1);
  for_each(
      context.space(), label, among.count, KOKKOS_LAMBDA(Size k) { places[k] = is_decided(values[among[k]]) ? 0 : 1; });
  exclusive_scan(context, places, among.count);
  const Size count = fetch(context.space(), places + among.count);
  int* const list = workspace.template take<int>(count);
  for_each(
      context.space(), label, among.count, KOKKOS_LAMBDA(Size k) {
        if (places[k] != places[k + 1]) list[places[k]] = static_cast<int>(among[k]);
      });
  return {count, list};
}

/// Decides the vertices whose state is their vertex_key; the others are outside_set. The edges may be directed, and
/// each of those vertices then has a member at most two edges ahead. It waits for the context.
template <class Space>
KEEL_LAUNCHER void find_independent_set(const Context<Space>& context, Pattern<int, int> graph, std::uint32_t* states,
                                        const OtherRanks& others = {}) {
  const char* const label = "keel::independent_set";
  constexpr int rounds_per_look = on_cpu<Space> ? 1 : 4;
  Workspace workspace(context);
  auto* const near = workspace.template take<std::uint32_t>(graph.cols);
  int* const unfinished = workspace.template take<int>(1);
  constexpr int rounds_per_list = 4;
  Vertices busy{graph.rows};
  int round = 0;
  do {
    // Both final values of `near` last, and its vertex is then decided too. So most soon have nothing to do.
    if (round > 0 && round % rounds_per_list == 0 && 2 * busy.count > resident_threads(context.space()))
      busy = still_undecided(context, workspace, busy, near);
    const RowGroups groups = vertex_groups(context.space(), graph, busy.count, 16);
    for (const int last = round + rounds_per_look; round < last; ++round) {
      others.fill(states);
      sum_each_row<HighestState, NoSum, 8>(
          context, label, groups,
          KOKKOS_LAMBDA(Size k, Lane lane) {
            const Size vertex = busy[k];
            return round > 0 && is_decided(near[vertex]) ? HighestState{near[vertex]}
                                                         : highest_around(graph, vertex, lane, states);
          },
          KOKKOS_LAMBDA(Size k, HighestState highest) {
            const Size vertex = busy[k];
            if (k == 0) *unfinished = 0;
            if (round == 0 || near[vertex] != highest.value) near[vertex] = highest.value;
            return NoSum{};
          });
      others.fill(near);
      sum_each_row<HighestState, NoSum, 8>(
          context, label, groups,
          KOKKOS_LAMBDA(Size k, Lane lane) {
            const Size vertex = busy[k];
            return is_decided(states[vertex]) || near[vertex] == in_set ? HighestState{in_set}
                                                                        : highest_around(graph, vertex, lane, near);
          },
          KOKKOS_LAMBDA(Size k, HighestState highest) {
            const Size vertex = busy[k];
            const std::uint32_t key = states[vertex];
            if (is_decided(key)) return NoSum{};
            if (highest.value == in_set || highest.value == key) {
              states[vertex] = highest.value == key ? in_set : outside_set;
            } else if (round + 1 == last && load_relaxed(unfinished) == 0) {
              store_relaxed(unfinished, 1);
            }
            return NoSum{};
          });
    }
  } while (others.any(busy.count > 0 && fetch(context.space(), unfinished) != 0));
}

}  // namespace keel::detail
