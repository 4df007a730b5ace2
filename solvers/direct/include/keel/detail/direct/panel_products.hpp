// The products of a front's panel with vectors, by the warps of a GPU's team.
#pragma once

#include <keel/detail/core/launch.hpp>
#include <keel/detail/core/span.hpp>

namespace keel::detail {

/// Products of a column-major M with `nrhs` vectors, whose entries are `x(i, rhs)`. `store(i, rhs, sum)` takes the
/// results. A thread has many loads of M under way together, since their latency is most of the time.
template <class Space, class Scalar, int nrhs, int warps>
struct PanelProducts {
  using Matrix = DenseSpan<const Scalar>;
  using Partials = Scalar[warps][nrhs][gpu_warp_size];

  /// M x. The lanes take rows, and the warps share the columns.
  template <class Crew, class X, class Store>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply(const Crew& crew, Partials& partials, const Matrix& M, const X& x,
                                                   const Store& store) {
    constexpr int together = warps > 1 && sizeof(Scalar) <= 8 ? 16 : 8;
    const auto cols = static_cast<int>(M.cols);
    KEEL_UNROLL(1)
    for (int top = 0; top < M.rows; top += gpu_warp_size) {
      const int i = top + crew.lane();
      Scalar sums[nrhs]{};
      KEEL_UNROLL(1)
      for (int j = crew.warp(); j < cols && i < M.rows; j += together * warps) {
        const Scalar* const first = M.data + i + j * M.col_stride;
        Scalar entries[together];
        for (int u = 0; u < together; ++u)
          entries[u] = j + u * warps < cols ? first[u * warps * M.col_stride] : Scalar{};
        KEEL_UNROLL(16)
        for (int u = 0; u < together; ++u) {
          if (j + u * warps >= cols) continue;
          for (int s = 0; s < nrhs; ++s) sums[s] += entries[u] * x(j + u * warps, s);
        }
      }
      if constexpr (warps == 1) {
        for (int s = 0; s < nrhs && i < M.rows; ++s) store(i, s, sums[s]);
      } else {
        for (int s = 0; s < nrhs; ++s) partials[crew.warp()][s][crew.lane()] = sums[s];
        crew.barrier();
        if (crew.warp() < nrhs && i < M.rows) {
          Scalar sum{};
          for (int warp = 0; warp < warps; ++warp) sum += partials[warp][crew.warp()][crew.lane()];
          store(i, crew.warp(), sum);
        }
      }
      crew.barrier();
    }
  }

  /// The sums over the warp of four numbers: each quarter of the lanes gets one of them.
  KOKKOS_FORCEINLINE_FUNCTION static Scalar sum_by_quarters(int lane, const Scalar (&four)[4]) {
    const auto exchanged = [lane](int distance, Scalar low, Scalar high) {
      const bool upper = (lane & distance) != 0;
      return (upper ? high : low) + shuffle(upper ? low : high, lane ^ distance);
    };
    const Scalar even = exchanged(16, four[0], four[2]);
    const Scalar odd = exchanged(16, four[1], four[3]);
    return warp_sum<Space, 8>(exchanged(8, even, odd), lane);
  }

  /// M^H x. The lanes take rows, and each warp four columns.
  template <class Crew, class X, class Store>
  KOKKOS_FORCEINLINE_FUNCTION static void multiply_adjoint(const Crew& crew, const Matrix& M, const X& x,
                                                           const Store& store) {
    constexpr int together = warps > 1 && sizeof(Scalar) <= 8 ? 4 : 2;
    const auto rows = static_cast<int>(M.rows);
    KEEL_UNROLL(1)
    for (int j = 4 * crew.warp(); j < M.cols; j += 4 * warps) {
      Scalar sums[nrhs][4]{};
      KEEL_UNROLL(1)
      for (int i = crew.lane(); i < rows; i += together * gpu_warp_size) {
        Scalar entries[together][4];
        Scalar factors[together][nrhs];
        for (int u = 0; u < together; ++u) {
          const int row = i + u * gpu_warp_size;
          for (int c = 0; c < 4; ++c)
            entries[u][c] = row < rows && j + c < M.cols ? M.data[row + (j + c) * M.col_stride] : Scalar{};
          for (int s = 0; s < nrhs; ++s) factors[u][s] = row < rows ? x(row, s) : Scalar{};
        }
        for (int u = 0; u < together; ++u) {
          for (int s = 0; s < nrhs; ++s) {
            for (int c = 0; c < 4; ++c) sums[s][c] += conjugate(entries[u][c]) * factors[u][s];
          }
        }
      }
      const int own = j + crew.lane() / 8;
      for (int s = 0; s < nrhs; ++s) {
        const Scalar sum = sum_by_quarters(crew.lane(), sums[s]);
        if (crew.lane() % 8 == 0 && own < M.cols) store(own, s, sum);
      }
    }
    crew.barrier();
  }
};

}  // namespace keel::detail
