// A cut of a graph into two sides with no edge between them and a separator, and what makes one better than another.
#pragma once

#include "graph_span.hpp"

namespace keel::detail::ordering {

using Side = signed char;  ///< 0, 1 or `separator`.
inline constexpr Side separator = 2;

/// The weights of side 0 and side 1 are packed. These two put one in, and take one out.
KOKKOS_FORCEINLINE_FUNCTION Key on_side(int side, int weight) {
  return pack(weight & -(side == 0 ? 1 : 0), weight & -(side == 1 ? 1 : 0));
}
KOKKOS_FORCEINLINE_FUNCTION int weight_on(int side, Key weights) {
  return side == 0 ? high_of(weights) : low_of(weights);
}

struct Cut {
  Side* side;
  int* members;  ///< Of the separator, in any order.
  int count;     ///< Of the members.
  Key weights;

  KOKKOS_FORCEINLINE_FUNCTION static Cut on(Stack& stack, int vertices) {
    return {stack.take<Side>(vertices), stack.take<int>(vertices), 0, 0};
  }
  KOKKOS_FORCEINLINE_FUNCTION int weight(int of_side) const { return weight_on(of_side, weights); }
  KOKKOS_FORCEINLINE_FUNCTION bool has_two_sides() const { return weight(0) > 0 && weight(1) > 0; }

  template <class Crew, class SideOf>
  KOKKOS_FORCEINLINE_FUNCTION void assign(Crew& crew, int vertices, const SideOf& side_of) {
    count = crew.collect(vertices, [sides = side, list = members, &side_of](int v, const auto& next) {
      const auto own = static_cast<Side>(side_of(v));
      sides[v] = own;
      if (own == separator) list[next()] = v;
    });
  }
};

/// A cut costs its separator's weight over the product of the sides' shares, and more if a side is too heavy.
struct Goal {
  int total;
  int heaviest[2];
  Size penalty;  ///< By how many times the cost grows if the excess is the whole weight.

  /// It has only products and quotients, which no compiler fuses, so every machine rounds it alike.
  KOKKOS_FORCEINLINE_FUNCTION double cost(Key weights) const {
    const int a = high_of(weights);
    const int b = low_of(weights);
    const int excess = max(max(a - heaviest[0], b - heaviest[1]), 0);
    const auto size = static_cast<double>(Size{8} * (total - a - b) + 1);
    const double shares = a > 0 && b > 0 ? static_cast<double>(Size{a} * b) : 0x1p-200;
    return size * static_cast<double>(total + penalty * excess) / shares;
  }

  /// Whether the cut costs at least so many percent less than before.
  KOKKOS_FORCEINLINE_FUNCTION bool gains(double before, Key weights, int percent) const {
    return cost(weights) * 100 < before * (100 - percent);
  }
};

/// The index of the cheapest of at most 2^20 cuts, whose weights are `weights_of(index)`. The last one wins a tie.
template <class Crew, class WeightsOf>
KOKKOS_FORCEINLINE_FUNCTION int cheapest(Crew& crew, const Goal& goal, int count, const WeightsOf& weights_of) {
  constexpr Key index_bits = (1U << 20U) - 1;
  const auto best =
      crew.least(count, [&](int i) { return (bit_cast<Key>(goal.cost(weights_of(i))) | index_bits) - i; });
  return static_cast<int>(index_bits - (best & index_bits));
}

/// A nested family of cuts. Step t moves weight into the side `growing`, and out of the other one.
struct Steps {
  Key* moved;  ///< What enters and what leaves, packed.
  int count;
  int growing;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void enter(Crew& crew, int step, int weight) const {
    crew.add(moved[step], pack(weight, 0));
  }
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void leave(Crew& crew, int step, int weight) const {
    crew.add(moved[step], pack(0, weight));
  }

  /// Returns the last step of the best cut, and changes `weights` from those before any step to that cut's.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION int choose(Crew& crew, const Goal& goal, Key& weights) const {
    crew.scan(count, [&](int step) { return moved[step]; }, [&](int step, Key before) { moved[step] += before; });
    const auto after = [&, start = weights](int step) {
      return start + on_side(growing, high_of(moved[step])) - on_side(1 - growing, low_of(moved[step]));
    };
    const int last = cheapest(crew, goal, count, after);
    weights = after(last);
    return last;
  }
};

}  // namespace keel::detail::ordering
