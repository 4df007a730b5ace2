// Solves with the tridiagonal matrices of paths. From their LU factors that is two recurrences,
//   y_p = r_p + forward_p y_(p-1)   and   z_p = inverse_pivot_p y_p + backward_p z_(p+1),
// which a warp takes 32 positions at a time, by composing their affine maps.
#pragma once

#include <keel/detail/multigrid/paths.hpp>
#include <keel/detail/multigrid/sweep.hpp>

namespace keel::detail {

/// Each has a number for each position.
template <class Scalar>
struct LineFactors {
  Scalar* forward;
  Scalar* backward;
  Scalar* inverse_pivots;
};

/// `forward` and `backward` come with the links to the positions before and after, and the diagonal is 1. A path is cut
/// at a pivot that is not positive. Returns the largest diagonal entry of the inverse, and waits for the context.
template <class Space, class Scalar>
KEEL_LAUNCHER double factor_lines(const Context<Space>& context, const Paths<Space>& paths, LineFactors<Scalar> lines) {
  using Wide = DoubleOf<Scalar>;
  const PathStep* const steps = paths.steps.data();
  const auto count = static_cast<Size>(paths.order.size());
  const double tolerance = null_tolerance<Scalar>();
  const auto largest_entry = reduce_to_host<Largest<double>>(
      context, "keel::amg::factor_lines", count, KOKKOS_LAMBDA(Size first) {
        if (!steps[first].starts) return Largest<double>{};
        Wide above{};  // The last row's link to this one, over its pivot.
        Wide inverse{};
        Size p = first;
        for (; p == first || (p < count && !steps[p].starts); ++p) {
          const auto link = rounded_to<Wide>(lines.forward[p], 1);
          const Wide pivot = 1.0 - link * above;
          const bool is_cut = !(real_part(pivot) > tolerance);
          if (is_cut && p > first) lines.backward[p - 1] = 0;
          lines.forward[p] = is_cut ? Scalar{} : rounded_to<Scalar>(link * inverse, -1);
          inverse = is_cut ? Wide{1} : 1.0 / pivot;
          above = rounded_to<Wide>(lines.backward[p], 1) * inverse;
          lines.backward[p] = rounded_to<Scalar>(above, -1);
          lines.inverse_pivots[p] = rounded_to<Scalar>(inverse, 1);
        }
        Largest<double> most{};
        for (double entry = 0; p-- > first; most += {entry}) {
          const double coupling = entry > 0 ? magnitude(lines.backward[p] * lines.forward[p + 1]) : 0;
          entry = magnitude(lines.inverse_pivots[p]) + coupling * entry;
        }
        return most;
      });
  return largest_entry.value;
}

/// x = of_x x + weight T^-1 r, by a warp to each group of paths. The forward pass writes to `y`, which may be r or,
/// without `of_x`, x.
template <class Space, class Scalar, class Item>
struct LineSolve {
  static constexpr int lanes = warp_size<Space>;
  static constexpr int batch = on_cpu<Space> ? 1 : sizeof(Item) <= 8 ? 4 : 2;
  const int* order;
  const int* groups;
  LineFactors<Scalar> lines;
  const Item* r;
  Item* y;
  Item* x;
  RealOf<Scalar> of_x;
  RealOf<Scalar> weight;

  /// v = term + factor (the v before it).
  struct Step {
    Item term;
    Scalar factor;
    int node;
  };

  /// Runs the recurrence of `load(k)` for k below `count`, and calls `store(node, v)`. A batch's loads come first.
  template <class Load, class Store>
  KOKKOS_FORCEINLINE_FUNCTION static void recur(int count, int lane, const Load& load, const Store& store) {
    Item carried{};
    for (int first = 0; first < count; first += batch * lanes) {
      Step steps[batch];
      for (int u = 0; u < batch; ++u) steps[u] = load(min(first + u * lanes + lane, count - 1));
      for (int u = 0; u < batch && first + u * lanes < count; ++u) {
        Step own = steps[u];
        for (int distance = 1; distance < lanes; distance *= 2) {
          const Item term = shuffle(own.term, max(lane - distance, 0));
          const Scalar factor = shuffle(own.factor, max(lane - distance, 0));
          if (lane >= distance) own = {own.term + own.factor * term, own.factor * factor, own.node};
        }
        carried = own.term + own.factor * carried;
        if (first + u * lanes + lane < count) store(own.node, carried);
        if constexpr (lanes > 1) carried = shuffle(carried, lanes - 1);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size group, int lane, NoSum& /*scratch*/) const {
    const int first = groups[group];
    const int last = groups[group + 1] - 1;
    recur(
        last + 1 - first, lane,
        [&](int k) { return Step{r[order[first + k]], lines.forward[first + k], order[first + k]}; },
        [&](int node, const Item& value) { y[node] = value; });
    if constexpr (lanes > 1) warp_barrier();
    recur(
        last + 1 - first, lane,
        [&](int k) {
          return Step{lines.inverse_pivots[last - k] * y[order[last - k]], lines.backward[last - k], order[last - k]};
        },
        [&](int node, const Item& value) { x[node] = (of_x != 0 ? of_x * x[node] : Item{}) + weight * value; });
  }
};

/// For `width` interleaved vectors.
template <class Space, class Scalar>
void solve_lines(const Context<Space>& context, const Paths<Space>& paths, LineFactors<Scalar> lines, int width,
                 const Scalar* r, Scalar* y, Scalar* x, double of_x, double weight) {
  const auto launch = [&](auto item) {
    using Item = decltype(item);
    const LineSolve<Space, Scalar, Item> kernel{paths.order.data(),
                                                paths.groups.data(),
                                                lines,
                                                reinterpret_cast<const Item*>(r),
                                                reinterpret_cast<Item*>(y),
                                                reinterpret_cast<Item*>(x),
                                                static_cast<RealOf<Scalar>>(of_x),
                                                static_cast<RealOf<Scalar>>(weight)};
    for_each_warp<NoSum, 4>(context.space(), "keel::amg::lines", static_cast<Size>(paths.groups.size()) - 1, kernel);
  };
  width == 1 ? launch(Scalar{}) : launch(Interleaved<Scalar>{});
}

}  // namespace keel::detail
