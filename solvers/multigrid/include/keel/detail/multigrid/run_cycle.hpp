// The way from the caller's vectors into the scaled and rounded ones of the cycle, and back.
#pragma once

#include <keel/detail/multigrid/cycle.hpp>
#include <keel/detail/multigrid/node_layout.hpp>

namespace keel::detail {

/// The finest level is L X^H A X S, with the unknowns of each node together.
template <class Scalar>
struct FinestScale {
  NodeLayout layout;
  const Scalar* left;
  const Scalar* X;  ///< Null for the identity.

  /// Entry i of L X^H r.
  KOKKOS_FORCEINLINE_FUNCTION Scalar inward(const DenseSpan<const Scalar>& R, Size i, int v) const {
    if (layout.size == 1) return left[i] * R(i, v);
    const int node = static_cast<int>(i) / layout.size;
    const int own = static_cast<int>(i) - node * layout.size;
    if (X == nullptr) return left[i] * R(layout.row(node, own), v);
    Scalar sum{};
    for (int j = 0; j <= own; ++j) sum += conjugate(X[(i - own + j) * layout.size + own]) * R(layout.row(node, j), v);
    return left[i] * sum;
  }

  /// Writes entry i of X S x, where `entry(j)` is x's.
  template <class Entry>
  KOKKOS_FORCEINLINE_FUNCTION void outward(const DenseSpan<Scalar>& Z, Size i, int v, const Entry& entry) const {
    if (layout.size == 1) {
      Z(i, v) = magnitude(left[i]) * entry(i);
      return;
    }
    const int node = static_cast<int>(i) / layout.size;
    const int own = static_cast<int>(i) - node * layout.size;
    Scalar sum = X == nullptr ? magnitude(left[i]) * entry(i) : Scalar{};
    for (int j = own; X != nullptr && j < layout.size; ++j)
      sum += X[i * layout.size + j] * magnitude(left[i - own + j]) * entry(i - own + j);
    Z(layout.row(node, own), v) = sum;
  }
};

/// The ranks take the largest of their units. That is the checkpoint before the cycle's messages too.
template <class Space>
void agree_on_units(const Context<Space>& context, const RankGroup* ranks, double* units, int count) {
  static_assert(sizeof(RankMaxima) >= cycle_width * sizeof(double));
  if (ranks == nullptr) return;
  // Positive numbers are in the order of their bits.
  auto* const bits = reinterpret_cast<char*>(units);
  RankMaxima figures{};
  transfer<Kokkos::HostSpace, MemoryOf<Space>>(context.space(), reinterpret_cast<char*>(figures.data()), bits,
                                               count * sizeof(double));
  figures = largest_over(ranks, figures);
  transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), bits, reinterpret_cast<char*>(figures.data()),
                                               count * sizeof(double));
}

/// z = X S cycle(L X^H r), for at most `width` columns, which is 1 or the cycle's.
template <int width, class Stored, class Space, class Scalar>
KEEL_LAUNCHER void run_cycle(const Context<Space>& context, const Cycle<Space, Scalar>& cycle, const RankGroup* ranks,
                             FinestScale<Scalar> scale, DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  using Peaks = Several<Largest<double>, width>;
  const char* const label = "keel::amg::cycle";
  const Size n = R.rows;
  Workspace workspace(context);
  auto* const b = workspace.template take<Stored>(cycle.vector_bytes(width) / sizeof(Stored));
  double* const units = workspace.template take<double>(width);
  // b is measured in a unit near its largest entry. Mostly 1 will do, and the second kernel then has nothing to do.
  reduce<Peaks, width == 1 && sizeof(Scalar) <= 8 ? 8 : 1>(
      context, label, {n},
      KOKKOS_LAMBDA(const Share<Space>& share) {
        return share.template sum<Peaks>([&](Size i) {
          Peaks peaks;
          for (int v = 0; v < width; ++v) {
            const Scalar scaled = v == 0 || v < R.cols ? scale.inward(R, i, v) : Scalar{};
            b[i * width + v] = rounded_to<Stored>(scaled, 1);
            peaks[v] = {largest_part(scaled)};
          }
          return peaks;
        });
      },
      KOKKOS_LAMBDA(const Peaks& peaks) {
        for (int v = 0; v < width; ++v) {
          const double peak = peaks[v].value;
          const bool in_range = std::is_same_v<Scalar, Stored> || (peak > 0x1p-64 && peak < 0x1p32);
          units[v] = in_range ? 1 : unit_for(peak);
        }
      });
  agree_on_units(context, ranks, units, width);
  if (!std::is_same_v<Scalar, Stored>) {
    for_each_share(
        context, label, {n, 65536, Size{64} * team_size}, KOKKOS_LAMBDA(const Share<Space>& share) {
          for (int v = 0; v < width; ++v) {
            if (units[v] == 1 || v >= R.cols) continue;
            share.each([&](Size i) { b[i * width + v] = rounded_to<Stored>(scale.inward(R, i, v), 1 / units[v]); });
          }
        });
  }
  const Stored* const x = cycle.descend(context, 0, width, b);
  for_each_share(
      context, label, {n}, KOKKOS_LAMBDA(const Share<Space>& share) {
        double factors[width];
        for (int v = 0; v < width; ++v) factors[v] = units[v];
        share.each([&](Size i) {
          for (int v = 0; v < width; ++v) {
            if (v == 0 || v < R.cols)
              scale.outward(Z, i, v, [&](Size j) { return rounded_to<Scalar>(x[j * width + v], factors[v]); });
          }
        });
      });
}

}  // namespace keel::detail
