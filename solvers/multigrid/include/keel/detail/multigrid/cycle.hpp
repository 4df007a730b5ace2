// The multigrid cycle, on levels that are scaled to a unit diagonal. On each, from x = 0:
//   x += w_k (b - A x), for two weights w_k
//   x += P cycle(R (b - A x))
//   x += w_k (b - A x), for the same weights
// The weights are the inverse roots of a Chebyshev polynomial, so for a Hermitian A the cycle is Hermitian.
#pragma once

#include <keel/detail/multigrid/coarse_solve.hpp>
#include <keel/detail/multigrid/factored_level.hpp>
#include <keel/detail/multigrid/spectrum.hpp>

#include <array>

namespace keel::detail {

template <class Space, class Stored>
struct CycleLevel : SquareLevel<Space, Stored> {
  LevelMatrix<Space, Stored> P;  ///< These two are empty on the last level.
  LevelMatrix<Space, Stored> R;
  std::shared_ptr<const ItemTransfer<Space>> transfer_halo;
  std::array<double, 2> weights{};
  bool repeated = false;  ///< Whether all three steps are taken a second time, as in a W-cycle.
};

/// The weights of the smoother that damps the upper part of the spectrum.
inline std::array<double, 2> smoother_weights(Spectrum spectrum) {
  const double high = spectrum.largest;
  const double low =
      high / (spectrum.hermitian ? AmgTuning::hermitian_smoothed_range : AmgTuning::general_smoothed_range);
  const double spread = (high - low) * std::sqrt(0.5);
  return {2 / (high + low + spread), 2 / (high + low - spread)};
}

template <class Space, class Scalar, class Stored>
struct Cycle {
  std::vector<CycleLevel<Space, Stored>> levels;
  Kokkos::View<Scalar*, MemoryOf<Space>> left_scale;  ///< Of the first level.
  bool solves_last = false;  ///< Otherwise coarsening ended at a large level, which is only smoothed.
  /// Of the last level, on the rank that has it.
  Kokkos::View<Scalar*, MemoryOf<Space>> inverse;
  DirectSolver<Scalar, Space> factors;  ///< In its place, if the options ask for them.

  /// Each level has three vectors, which start on a GPU's cache lines.
  static Size padded(Size rows) { return round_up(rows, gpu_line_bytes); }

  [[nodiscard]] Size vector_entries() const {
    Size entries = 0;
    for (const auto& level : levels) entries += 3 * padded(level.cols);
    return entries;
  }

  static Stored* entries_of(void* items) { return static_cast<Stored*>(items); }

  /// b is at the start of the vectors of this level and the next. Returns where x is among them.
  // NOLINTBEGIN(misc-no-recursion): it is as deep as the hierarchy
  template <class Item>
  Item* descend(const Context<Space>& context, std::size_t depth, Item* b) const {
    using Real = RealOf<Stored>;
    using Operands = Sweep<Stored, Item>;
    constexpr int width = std::is_same_v<Item, Stored> ? 1 : cycle_width;
    const auto& level = levels[depth];
    const bool last = depth + 1 == levels.size();
    Item* x = b + padded(level.cols);
    Item* spare = x + padded(level.cols);
    if (last && solves_last) {
      if (inverse.size() > 0) apply_inverse(context, inverse.data(), level.rows, width, entries_of(b), entries_of(x));
      if (factors.rows() > 0) solve_factored_level(context, factors, width, entries_of(b), entries_of(x));
      return x;
    }
    const auto sweep = [&](const LevelMatrix<Space, Stored>& matrix, Operands operands) {
      if constexpr (width == 1) {
        apply_sweep<Space, Stored>(context, matrix, operands);
      } else {
        apply_interleaved_sweep<Space, Stored>(context, matrix, operands);
      }
    };
    const auto sweep_with_a = [&](Item* in, Item* out, double of_x, double of_b, double of_product) {
      if (level.ghosts.halo) level.ghosts.halo->send(context, in, level.block * sizeof(Item));
      sweep(level.A, {in, b, out, static_cast<Real>(of_x), static_cast<Real>(of_b), static_cast<Real>(of_product)});
    };
    const auto smooth = [&] {
      for (const double weight : level.weights) {
        sweep_with_a(x, spare, 1, weight, -weight);
        std::swap(x, spare);
      }
    };
    const auto correct = [&] {
      const int coarse_block = levels[depth + 1].block;
      Item* const coarse_b = b + 3 * padded(level.cols);
      sweep_with_a(x, spare, 0, 1, -1);
      sweep(level.R, Operands::product(spare, coarse_b));
      if (level.transfer_halo)
        level.transfer_halo->add_back_numbers(context, entries_of(coarse_b), coarse_block * width);
      Item* const coarse_x = descend(context, depth + 1, coarse_b);
      if (level.transfer_halo) level.transfer_halo->send(context, coarse_x, coarse_block * sizeof(Item));
      sweep(level.P, {coarse_x, x, x, 0, 1, 1});
    };

    // The first two steps from zero need one product between them.
    const auto& w = level.weights;
    sweep_with_a(b, x, w[0] + w[1], 0, -w[0] * w[1]);
    if (!last) correct();
    smooth();
    if (!last && level.repeated) {
      smooth();
      correct();
      smooth();
    }
    return x;
  }
  // NOLINTEND(misc-no-recursion)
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

/// z = S cycle(L r), for at most `width` columns, which is 1 or the cycle's.
template <int width, class Space, class Scalar, class Stored>
KEEL_LAUNCHER void run_cycle(const Context<Space>& context, const Cycle<Space, Scalar, Stored>& cycle,
                             DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  using Item = std::conditional_t<width == 1, Stored, Interleaved<Stored>>;
  using Peaks = Several<Largest<double>, width>;
  const char* const label = "keel::amg::cycle";
  const Size n = R.rows;
  const Scalar* const left = cycle.left_scale.data();
  Workspace workspace(context);
  Item* const vectors = workspace.template take<Item>(cycle.vector_entries());
  Stored* const b = cycle.entries_of(vectors);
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
  agree_on_units(context, cycle.levels[0].ghosts.ranks(), units, width);
  if (!std::is_same_v<Scalar, Stored>) {
    for_each_share(
        context, label, {n, 65536, Size{64} * team_size}, KOKKOS_LAMBDA(const Share<Space>& share) {
          for (int v = 0; v < width; ++v) {
            if (units[v] == 1 || v >= R.cols) continue;
            share.each([&](Size i) { b[i * width + v] = rounded_to<Stored>(left[i] * R(i, v), 1 / units[v]); });
          }
        });
  }
  const auto* const x = reinterpret_cast<const Stored*>(cycle.descend(context, 0, vectors));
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
