// The way from the caller's vectors into the scaled and rounded ones of the cycle, and back.
#pragma once

#include <keel/detail/multigrid/cycle.hpp>

namespace keel::detail {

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

/// z = S cycle(L r), for at most `width` columns, which is 1 or the cycle's.
template <int width, class Stored, class Space, class Scalar>
KEEL_LAUNCHER void run_cycle(const Context<Space>& context, const Cycle<Space, Scalar>& cycle, const RankGroup* ranks,
                             const Scalar* left, DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  using Peaks = Several<Largest<double>, width>;
  const char* const label = "keel::amg::cycle";
  const Size n = R.rows;
  Workspace workspace(context);
  auto* const b = workspace.template take<Stored>(cycle.vector_bytes(width) / sizeof(Stored));
  double* const units = workspace.template take<double>(width);
  // L r is measured in a unit near its largest entry. Mostly 1 will do, and the second kernel then has nothing to do.
  reduce<Peaks>(
      context, label, {n},
      KOKKOS_LAMBDA(const Share<Space>& share) {
        return share.template sum<Peaks>([&](Size i) {
          Peaks peaks;
          for (int v = 0; v < width; ++v) {
            const Scalar scaled = v == 0 || v < R.cols ? left[i] * R(i, v) : Scalar{};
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
            share.each([&](Size i) { b[i * width + v] = rounded_to<Stored>(left[i] * R(i, v), 1 / units[v]); });
          }
        });
  }
  const Stored* const x = cycle.descend(context, 0, width, b);
  for_each_share(
      context, label, {n}, KOKKOS_LAMBDA(const Share<Space>& share) {
        double factors[width];
        for (int v = 0; v < width; ++v) factors[v] = units[v];
        share.each([&](Size i) {
          const RealOf<Scalar> scale = magnitude(left[i]);
          for (int v = 0; v < width; ++v) {
            if (v == 0 || v < R.cols) Z(i, v) = scale * rounded_to<Scalar>(x[i * width + v], factors[v]);
          }
        });
      });
}

}  // namespace keel::detail
