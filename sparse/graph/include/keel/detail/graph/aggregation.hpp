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

/// The aggregate at the end of the node's strongest link, among those that lead to one.
KOKKOS_INLINE_FUNCTION int strongest_aggregate(const StrongLinks& links, Size node, const int* aggregates) {
  int best = no_aggregate;
  float best_size = 0;
  for (Size k = links.graph.start(node); k < links.graph.start(node + 1); ++k) {
    const int aggregate = aggregates[links.graph.column(k)];
    const float size = links.sizes[k] * static_cast<float>(aggregate != no_aggregate);
    best = size > best_size ? aggregate : best;
    best_size = max(best_size, size);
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
    for_each(
        context.space(), "keel::aggregates", links.graph.rows, KOKKOS_LAMBDA(Size node) {
          to[node] = from[node] != no_aggregate ? from[node] : strongest_aggregate(links, node, from);
        });
    share(to);
  }
}

}  // namespace keel::detail
