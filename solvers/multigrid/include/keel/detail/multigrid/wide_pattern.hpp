// A wider pattern for the prolongator. A node's row has the aggregates in which a walk of one or two strong links is
// likeliest to end. A root keeps to its own, or two columns of P could become equal.
#pragma once

#include <keel/detail/multigrid/prolongator_pattern.hpp>

namespace keel::detail {

/// The aggregates that a node's walks have reached. No index depends on the data, so a GPU has them in registers.
template <int room>
struct WalkEnds {
  int aggregates[room];
  float chances[room];  ///< Those of empty places are 0.

  /// One that finds no room takes that of the unlikeliest, if it is likelier.
  KOKKOS_FORCEINLINE_FUNCTION void add(int aggregate, float chance) {
    if (aggregate == no_aggregate || !(chance > 0)) return;
    int own = -1;
    int weakest = -1;
    float least = chance;
    for (int place = 0; place < room; ++place) {
      own = aggregates[place] == aggregate && chances[place] > 0 ? place : own;
      weakest = chances[place] < least ? place : weakest;
      least = min(least, chances[place]);
    }
    for (int place = 0; place < room; ++place) {
      if (place != (own >= 0 ? own : weakest)) continue;
      aggregates[place] = aggregate;
      chances[place] = own >= 0 ? chances[place] + chance : chance;
    }
  }

  template <int other_room>
  KOKKOS_FORCEINLINE_FUNCTION void add(const WalkEnds<other_room>& other, float factor) {
    for (int place = 0; place < other_room; ++place) add(other.aggregates[place], factor * other.chances[place]);
  }

  /// Writes the `most` likeliest in ascending order, and returns how many they are.
  KOKKOS_FORCEINLINE_FUNCTION int write(int most, int* columns) const {
    int length = 0;
    for (int i = 0; i < room; ++i) {
      int likelier = 0;
      for (int j = 0; j < room; ++j) likelier += chances[j] > chances[i] || (chances[j] == chances[i] && j < i) ? 1 : 0;
      if (chances[i] > 0 && likelier < most) insert_in_order(columns, length++, aggregates[i]);
    }
    return length;
  }
};

/// Calls `visit(other, chance)` for a node's strong links.
template <class Visit>
KOKKOS_FORCEINLINE_FUNCTION void each_step(const StrongLinks& links, Size node, const Visit& visit) {
  const Size end = links.graph.start(node + 1);
  float total = 0;
  KEEL_UNROLL(8)
  for (Size k = links.graph.start(node); k < end; ++k) total += links.graph.column(k) != node ? links.sizes[k] : 0;
  for (Size k = links.graph.start(node); k < end; ++k) {
    // A GPU's lanes each find their next strong link, and then visit those together.
    while (k < end && links.graph.column(k) == node) ++k;
    if (k < end) visit(links.graph.column(k), links.sizes[k] / total);
  }
}

/// `roots` has the aggregates of the roots alone. A walk ends at a ghost.
template <class Space>
KEEL_LAUNCHER OwnedPattern<MemoryOf<Space>, int, int> wide_pattern(const Context<Space>& context, StrongLinks links,
                                                                   const int* roots, const int* aggregates,
                                                                   Size count) {
  const char* const label = "keel::amg::wide_pattern";
  constexpr int most = AmgTuning::wide_row;
  const Size rows = links.graph.rows;
  const auto offsets = keep<int>(context, amg_routine, rows + 1);
  int* const lengths = offsets.data();
  Workspace workspace(context);
  using FirstSteps = WalkEnds<AmgTuning::wide_row + 2>;
  auto* const first_steps = workspace.template take<FirstSteps>(rows);
  int* const columns = workspace.template take<int>(rows * most);
  for_each(
      context.space(), label, rows, KOKKOS_LAMBDA(Size node) {
        FirstSteps ends{};
        each_step(links, node, [&](Size near, float chance) { ends.add(aggregates[near], chance); });
        first_steps[node] = ends;
      });
  for_each(
      context.space(), label, rows, KOKKOS_LAMBDA(Size node) {
        WalkEnds<2 * AmgTuning::wide_row> ends{};
        ends.add(aggregates[node], largest<float> / 2);
        if (aggregates[node] != no_aggregate && roots[node] == no_aggregate) {
          ends.add(first_steps[node], 1);
          each_step(links, node, [&](Size near, float chance) {
            if (near < rows) ends.add(first_steps[near], chance);
          });
        }
        lengths[node] = ends.write(most, columns + node * most);
      });
  return close_gaps(context, count, offsets, {columns, nullptr, most});
}

}  // namespace keel::detail
