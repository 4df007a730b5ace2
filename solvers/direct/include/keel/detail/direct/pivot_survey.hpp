// The checks that follow a factorisation: what its pivots say, and how they stand to their rows and columns.
#pragma once

#include <keel/detail/direct/analysis.hpp>

namespace keel::detail {

struct PivotSurvey {
  Size negative = 0;
  Largest<double> reciprocal{};  ///< Of the smallest magnitude.
  double log_product = 0;        ///< Of their magnitudes.
  Smallest first_negative;
  Smallest first_not_finite;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const PivotSurvey& other) {
    negative += other.negative;
    reciprocal += other.reciprocal;
    log_product += other.log_product;
    first_negative += other.first_negative;
    first_not_finite += other.first_not_finite;
  }
};

template <class Space, class Real>
KEEL_LAUNCHER PivotSurvey survey_pivots(const Context<Space>& context, Span<const Real> pivots) {
  return reduce_to_host<PivotSurvey>(
      context, "keel::direct::pivots", pivots.size, KOKKOS_LAMBDA(Size i) {
        const double size = magnitude(pivots[i]);
        return PivotSurvey{pivots[i] < 0 ? 1 : 0,
                           {1 / size},
                           ::log(size),
                           pivots[i] < 0 ? Smallest{i} : Smallest{},
                           is_finite(size) ? Smallest{} : Smallest{i}};
      });
}

/// Raises a positive float, whose bits are in the order of its size. Any order of calls gives the same result.
KOKKOS_FORCEINLINE_FUNCTION void raise_bits(int* bits, double size) {
  const int own = bit_cast<int>(static_cast<float>(size < 1e38 ? size : 1e38));
  if (own > load_relaxed(bits)) Kokkos::atomic_fetch_max(bits, own);
}

/// Tests each pivot against its whole row and column, in one pass over the factors. The inverted tiles count as growth,
/// since they magnify rounding as that does.
template <class Space, class Scalar>
KEEL_LAUNCHER Stability measure_stability(const Context<Space>& context, const FrontPlan<Space>& plan,
                                          const Scalar* factor, const RealOf<Scalar>* pivots) {
  using Real = RealOf<Scalar>;
  constexpr int lanes = on_cpu<Space> ? 1 : gpu_warp_size;
  constexpr int width = Tiling::of<Space, Scalar>().pivots;
  const FrontArrays tree = plan.arrays();
  const int* const front_of_pivot = plan.front_of_pivot.data();
  Workspace workspace(context);
  auto* const largest_bits = workspace.template take<Several<int, 2>>(1);
  int* const bits = reinterpret_cast<int*>(largest_bits);
  fill(context, Span<int>{bits, 2}, 0);
  for_each(
      context.space(), "keel::direct::stability", plan.rows() * lanes, KOKKOS_LAMBDA(Size item) {
        const Front& front = tree.fronts[front_of_pivot[item / lanes]];
        const auto j = static_cast<int>(item / lanes - front.first);
        const auto lane = static_cast<int>(item % lanes);
        const int end = min(j / width * width + width, front.pivots);
        const int rows = front.rows();
        const Real* const own = pivots + front.first;
        Real in_tile = 0;
        Real below[4]{};
        for (int triangle = 0; triangle < tree.triangles; ++triangle) {
          const Scalar* const column = &tree.panel(factor, front, triangle)(0, j);
          for (int i = j / width * width + lane; i < end; i += lanes)
            in_tile = max(in_tile, squared_magnitude(column[i]) * magnitude(own[i]));
          for (int i = end + lane; i < rows; i += 4 * lanes) {
            for (int u = 0; u < 4; ++u)
              below[u] = max(below[u], squared_magnitude(column[min(i + u * lanes, rows - 1)]));
          }
        }
        const Real square = max(max(below[0], below[1]), max(below[2], below[3]));
        raise_bits(bits, max(max(square, magnitude(own[j])), square_root(in_tile)));
        raise_bits(bits + 1, square_root(square / magnitude(own[j])));
      });
  const Several<int, 2> found = fetch(context.space(), largest_bits);
  return {bit_cast<float>(found[0]), bit_cast<float>(found[1])};
}

}  // namespace keel::detail
