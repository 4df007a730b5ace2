// The nodes of a graph, gathered into aggregates along their strong links (Vanek, Mandel and Brezina, 1996).
#pragma once

#include <keel/detail/core/scan.hpp>
#include <keel/detail/graph/independent_set.hpp>

namespace keel::detail {

/// A pattern in which each entry that is not a strong link names its own row.
struct StrongLinks {
  Pattern<int, int> graph;
  const float* sizes;  ///< Of each entry, as a share of its row's diagonal.
};

/// In place of the aggregate of a node that has no strong link.
inline constexpr int no_aggregate = -1;

/// A maximum, with the `+=` that a reduction asks for. Of equal links, the one to the lower node is the stronger.
struct StrongestLink {
  float size;
  int node;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const StrongestLink& other) {
    if (other.size > size || (other.size == size && other.node < node)) *this = other;
  }
};

/// Of a lane's share of the node's links, among those that lead to an aggregate.
KOKKOS_INLINE_FUNCTION StrongestLink strongest_to_aggregate(const StrongLinks& links, Size node, Lane lane,
                                                            const int* aggregates) {
  StrongestLink best{};
  for (Size k = links.graph.start(node) + lane.index; k < links.graph.start(node + 1); k += lane.count) {
    const int other = links.graph.columns[k];
    const float size = links.sizes[k] * static_cast<float>(aggregates[other] != no_aggregate);
    best.node = size > best.size ? other : best.node;
    best.size = max(best.size, size);
  }
  return best;
}

/// The roots are independent at distance 2. It numbers their aggregates in their order, and returns their count.
/// `first` is the number of the first node among those of all ranks.
template <class Space>
KEEL_LAUNCHER Size find_roots(const Context<Space>& context, Pattern<int, int> graph, Size first,
                              const OtherRanks& others, int* aggregates) {
  const char* const label = "keel::aggregates";
  const Space& space = context.space();
  Workspace workspace(context);
  auto* const states = workspace.template take<std::uint32_t>(graph.cols);
  int* const numbers = workspace.template take<int>(graph.rows + 1);
  for_each(
      space, label, graph.rows, KOKKOS_LAMBDA(Size node) {
        Size k = graph.start(node);
        while (k < graph.start(node + 1) && graph.column(k) == node) ++k;
        states[node] = k < graph.start(node + 1) ? vertex_key(first + node) : outside_set;
      });
  find_independent_set(context, graph, states, others);
  for_each(space, label, graph.rows, KOKKOS_LAMBDA(Size node) { numbers[node] = states[node] == in_set ? 1 : 0; });
  exclusive_scan(context, numbers, graph.rows);
  for_each(
      space, label, graph.rows,
      KOKKOS_LAMBDA(Size node) { aggregates[node] = states[node] == in_set ? numbers[node] : no_aggregate; });
  return fetch(space, numbers + graph.rows);
}

/// Each root gathers the nodes that depend on it, and those that are left join the aggregate on which they depend most.
/// An aggregate may span ranks. `share` gives the ghosts their owners' aggregates.
template <class Space>
KEEL_LAUNCHER void grow_aggregates(const Context<Space>& context, StrongLinks links,
                                   const std::function<void(int*)>& share, int* aggregates) {
  Workspace workspace(context);
  int* const first_choices = workspace.template take<int>(links.graph.cols);
  share(aggregates);
  for (const auto& step : {std::pair(aggregates, first_choices), std::pair(first_choices, aggregates)}) {
    const int* const from = step.first;
    int* const to = step.second;
    sum_each_row<StrongestLink, NoSum, 8>(
        context, "keel::aggregates", vertex_groups(context.space(), links.graph, links.graph.rows, 8),
        KOKKOS_LAMBDA(Size node, Lane lane) {
          return from[node] != no_aggregate ? StrongestLink{} : strongest_to_aggregate(links, node, lane, from);
        },
        KOKKOS_LAMBDA(Size node, const StrongestLink& best) {
          to[node] = from[best.size > 0 ? best.node : node];
          return NoSum{};
        });
    share(to);
  }
}

}  // namespace keel::detail
