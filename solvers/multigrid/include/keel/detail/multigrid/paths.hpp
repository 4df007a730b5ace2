// Lines of nodes along which a level is most strongly coupled. Each node picks its strongest link, and the strongest
// that leads away from that one. Links that both of their ends have picked form paths, and rings, which are opened.
#pragma once

#include <keel/detail/multigrid/partners.hpp>
#include <keel/detail/multigrid/strength.hpp>

namespace keel::detail {

/// The second pick is no neighbour of the first. `sizes` has a number for each of A's entries, and `whole` has
/// the ghosts' rows too.
template <class Space>
KEEL_LAUNCHER void pick_links(const Context<Space>& context, LevelPattern A, LevelPattern whole, const float* sizes,
                              Partners* picks) {
  const Size longest = longest_aggregated_row(A);
  for (const bool second : {false, true}) {
    sum_each_row<StrongestLink>(
        context, "keel::amg::paths", groups_for(context.space(), A, 4),
        KOKKOS_LAMBDA(Size node, Lane lane) {
          const int first = second ? picks[node].first : no_node;
          StrongestLink best{};
          for (Size k = A.start(node) + lane.index; A.length(node) <= longest && k < A.start(node + 1);
               k += lane.count) {
            const int other = A.columns[k];
            if (sizes[k] <= best.size || other == first) continue;
            if (first == no_node || whole.find(first, other) < 0) best = {sizes[k], other};
          }
          return best;
        },
        KOKKOS_LAMBDA(Size node, const StrongestLink& best) {
          (second ? picks[node].second : picks[node].first) = best.size > 0 ? best.node : no_node;
          return NoSum{};
        });
  }
}

/// Keeps the picks that are returned, on one process.
template <class Space>
KEEL_LAUNCHER void keep_mutual_picks(const Context<Space>& context, Size rows, const Partners* picks,
                                     Partners* partners) {
  for_each(
      context.space(), "keel::amg::paths", rows, KOKKOS_LAMBDA(Size node) {
        const auto kept = [&](int other) {
          return other != no_node && picks[other].has(static_cast<int>(node)) ? other : no_node;
        };
        partners[node] = {kept(picks[node].first), kept(picks[node].second)};
      });
}

/// The lower end of each path gets the path's length, and any other node on a path gets 0. Those of rings keep theirs.
template <class Space>
KEEL_LAUNCHER void measure_paths(const Context<Space>& context, Size nodes, const Partners* partners, int* lengths) {
  for_each(
      context.space(), "keel::amg::paths", nodes, KOKKOS_LAMBDA(Size end) {
        if (!partners[end].has(no_node)) return;
        int length = 0;
        int last = 0;
        walk(partners, no_node, static_cast<int>(end), [&](int node) {
          ++length;
          last = node;
          if (!partners[node].has(no_node)) store_relaxed(lengths + node, 0);
          return true;
        });
        lengths[end] = end <= last ? length : 0;
      });
}

/// A ring, whose `lengths` are negative, is opened beside the node with the highest key. Each node looks for a higher
/// one, which most soon find.
template <class Space>
KEEL_LAUNCHER void open_rings(const Context<Space>& context, Size nodes, Partners* partners, int* lengths) {
  const char* const label = "keel::amg::paths";
  for_each(
      context.space(), label, nodes, KOKKOS_LAMBDA(Size own) {
        if (lengths[own] >= 0) return;
        int length = 1;
        walk(partners, static_cast<int>(own), partners[own].first, [&](int node) {
          length = vertex_key(node) > vertex_key(own) ? 0 : node != own ? length + 1 : -length;
          return length > 0;
        });
        lengths[own] = length;
      });
  for_each(
      context.space(), label, nodes, KOKKOS_LAMBDA(Size own) {
        if (lengths[own] >= 0) return;
        lengths[own] = -lengths[own];
        Partners& last = partners[partners[own].second];
        (last.first == own ? last.first : last.second) = no_node;
        partners[own].second = no_node;
      });
}

/// Which of a node's partners comes before it. A path's first node has none there.
struct PathStep {
  bool starts;
  bool follows_second;
};

/// All the nodes, path after path.
template <class Space>
struct Paths {
  /// The positions of a group of whole paths are about so many, or those of one long path.
  static constexpr int group_size = on_cpu<Space> ? 1024 : 96;
  Kokkos::View<int*, MemoryOf<Space>> order;   ///< The node at each position.
  Kokkos::View<int*, MemoryOf<Space>> groups;  ///< The first position of each group, and then their total.
  Kokkos::View<PathStep*, MemoryOf<Space>> steps;

  [[nodiscard]] std::size_t bytes() const {
    return (order.size() + groups.size()) * sizeof(int) + steps.size() * sizeof(PathStep);
  }
};

template <class Space>
KEEL_LAUNCHER Paths<Space> order_paths(const Context<Space>& context, Size nodes, Partners* partners) {
  const char* const label = "keel::amg::paths";
  constexpr int group_size = Paths<Space>::group_size;
  const Size group_count = divide_up(nodes, group_size);
  const Paths<Space> paths{keep<int>(context, amg_routine, nodes), keep<int>(context, amg_routine, group_count + 1),
                           keep<PathStep>(context, amg_routine, nodes)};
  int* const order = paths.order.data();
  int* const groups = paths.groups.data();
  PathStep* const steps = paths.steps.data();
  Workspace workspace(context);
  int* const places = workspace.template take<int>(nodes + 1);
  for_each(context.space(), label, nodes, KOKKOS_LAMBDA(Size node) { places[node] = -1; });
  measure_paths(context, nodes, partners, places);
  open_rings(context, nodes, partners, places);
  exclusive_scan(context, places, nodes);
  for_each(
      context.space(), label, nodes, KOKKOS_LAMBDA(Size end) {
        int position = places[end];
        if (places[end + 1] == position) return;
        walk(partners, no_node, static_cast<int>(end), [&](int node) {
          steps[position] = {node == end, partners[node].second == (node == end ? no_node : order[position - 1])};
          order[position++] = node;
          return true;
        });
      });
  for_each(
      context.space(), label, group_count + 1, KOKKOS_LAMBDA(Size group) {
        groups[group] =
            places[partition_point(0, nodes, [&](Size node) { return places[node] >= group * group_size; })];
      });
  return paths;
}

extern template void pick_links(const Context<>&, LevelPattern, LevelPattern, const float*, Partners*);
extern template Paths<Kokkos::DefaultExecutionSpace> order_paths(const Context<>&, Size, Partners*);

}  // namespace keel::detail
