// Paths of nodes, each of which knows its neighbours.
#pragma once

#include <keel/detail/core/kokkos.hpp>

namespace keel::detail {

inline constexpr int no_node = -1;

/// A node's neighbours on its path.
struct alignas(8) Partners {
  int first;
  int second;

  KOKKOS_FORCEINLINE_FUNCTION bool has(int node) const { return first == node || second == node; }
  KOKKOS_FORCEINLINE_FUNCTION int other_than(int node) const { return first == node ? second : first; }
};

/// Calls `visit(node)` from `start` on, away from `previous`, until the path ends or that returns false.
template <class Visit>
KOKKOS_INLINE_FUNCTION void walk(const Partners* partners, int previous, int start, const Visit& visit) {
  for (int node = start; node != no_node && visit(node);) {
    const int next = partners[node].other_than(previous);
    previous = node;
    node = next;
  }
}

}  // namespace keel::detail
