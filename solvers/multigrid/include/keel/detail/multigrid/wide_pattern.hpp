// A wider pattern for the prolongator. A node's row has the aggregates in which a walk of one or two strong links is
// likeliest to end. A root keeps to its own, or two columns of P could become equal.
#pragma once

#include <keel/detail/multigrid/prolongator_pattern.hpp>

namespace keel::detail {

/// The aggregates that a node's walks have reached. One that finds no room is dropped.
struct WalkEnds {
  static constexpr int room = 16;
  int aggregates[room];
  float chances[room];
  int count = 0;

  KOKKOS_INLINE_FUNCTION void add(int aggregate, float chance) {
    if (aggregate == no_aggregate) return;
    int place = 0;
    while (place < count && aggregates[place] != aggregate) ++place;
    if (place == room) return;
    chances[place] = place < count ? chances[place] + chance : chance;
    aggregates[place] = aggregate;
    count = max(count, place + 1);
  }

  /// Writes the `most` likeliest in ascending order, and returns how many they are.
  KOKKOS_INLINE_FUNCTION int write(int most, int* columns) const {
    int length = 0;
    for (int i = 0; i < count; ++i) {
      int likelier = 0;
      for (int j = 0; j < count; ++j) likelier += chances[j] > chances[i] || (chances[j] == chances[i] && j < i) ? 1 : 0;
      if (likelier < most) insert_in_order(columns, length++, aggregates[i]);
    }
    return length;
  }
};

/// Calls `visit(other, chance)` for a node's strong links.
template <class Visit>
KOKKOS_INLINE_FUNCTION void each_step(const StrongLinks& links, const float* totals, Size node, const Visit& visit) {
  for (Size k = links.graph.start(node); k < links.graph.start(node + 1); ++k) {
    if (links.graph.column(k) != node) visit(links.graph.column(k), links.sizes[k] / totals[node]);
  }
}

/// `roots` has the aggregates of the roots alone. A walk ends at a ghost.
template <class Space>
KEEL_LAUNCHER OwnedPattern<MemoryOf<Space>, int, int> wide_pattern(const Context<Space>& context, StrongLinks links,
                                                                   const int* roots, const int* aggregates,
                                                                   Size count) {
  const char* const label = "keel::amg::wide_pattern";
  const int most = knob("WIDTH", AmgTuning::wide_row);
  const Size rows = links.graph.rows;
  const auto offsets = allocate<int, MemoryOf<Space>>(amg_routine, rows + 1);
  int* const lengths = offsets.data();
  Workspace workspace(context);
  float* const totals = workspace.template take<float>(rows);
  int* const columns = workspace.template take<int>(rows * most);
  for_each(
      context.space(), label, rows, KOKKOS_LAMBDA(Size node) {
        float total = 0;
        for (Size k = links.graph.start(node); k < links.graph.start(node + 1); ++k)
          total += links.graph.column(k) != node ? links.sizes[k] : 0;
        totals[node] = total;
      });
  for_each(
      context.space(), label, rows, KOKKOS_LAMBDA(Size node) {
        WalkEnds ends;
        ends.add(aggregates[node], largest<float> / 2);
        if (ends.count > 0 && roots[node] == no_aggregate) {
          each_step(links, totals, node, [&](Size near, float chance) { ends.add(aggregates[near], chance); });
          each_step(links, totals, node, [&](Size near, float first) {
            if (near >= rows) return;
            each_step(links, totals, near, [&](Size far, float second) { ends.add(aggregates[far], first * second); });
          });
        }
        lengths[node] = ends.write(most, columns + node * most);
      });
  return close_gaps(context, count, offsets, {columns, nullptr, most});
}

}  // namespace keel::detail
