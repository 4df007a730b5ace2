// A warp's solves and products with a small triangle. The triangle passes through scratch in square tiles, so that it
// is read along its memory whichever way it is stored.
#pragma once

#include <keel/detail/core/launch.hpp>
#include <keel/detail/dense/triangle.hpp>

namespace keel::detail {

/// Indexed by column and then by row. The padding puts a row's entries in different banks.
template <class Scalar, int rows, int cols>
using WarpTile = Scalar[cols][rows + 1];

/// Calls `store(i, j, load(i, j))` on a block of at most `rows` x `cols`, with the lanes along its memory and several
/// loads under way together. Some of the positions lie outside the block, but none outside those bounds.
template <int rows, int cols, class T, class Load, class Store>
KOKKOS_FORCEINLINE_FUNCTION void move_tile(int lane, const DenseSpan<T>& block, const Load& load, const Store& store) {
  constexpr int together = 8;
  const bool by_rows = lies_by_rows(block);
  const int length = by_rows ? cols : rows;
  const int lines = by_rows ? gpu_warp_size / cols : gpu_warp_size / rows;
  const int along = lane & (length - 1);
  KEEL_UNROLL(1)
  for (int first = 0; first < (by_rows ? block.rows : block.cols); first += together * lines) {
    const int line = first + (by_rows ? lane / cols : lane / rows);
    std::remove_const_t<T> items[together];
    for (int u = 0; u < together; ++u)
      items[u] = load(by_rows ? line + u * lines : along, by_rows ? along : line + u * lines);
    for (int u = 0; u < together; ++u)
      store(by_rows ? line + u * lines : along, by_rows ? along : line + u * lines, items[u]);
  }
}

template <int rows, int cols, class T, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void stage_tile(int lane, const DenseSpan<T>& block, bool conjugated, bool only_lower,
                                            Scalar (&tile)[cols][rows + 1]) {
  warp_barrier();
  move_tile<rows, cols>(
      lane, block,
      [&](int i, int j) {
        return i < block.rows && j < block.cols && (j <= i || !only_lower) ? Scalar{block(i, j)} : Scalar{};
      },
      [&](int i, int j, const Scalar& entry) { tile[j][i] = conjugate_if(conjugated, entry); });
  warp_barrier();
}

/// One right-hand side, with a row to each lane.
template <class Scalar>
struct RowsAcrossLanes {
  static constexpr int sides = 1;
  static constexpr int height = gpu_warp_size;
  struct Scratch {
    WarpTile<Scalar, height, height> T;
    Scalar x[gpu_warp_size];
  };

  /// Finishes `count` rows from `top`.
  KOKKOS_FORCEINLINE_FUNCTION static void finish_rows(int lane, Scratch& s, const LowerSystem<Scalar>& in, int top,
                                                      int count, bool multiplies) {
    const bool active = lane < count;
    const Scalar given = active ? in.X(top + lane, 0) : Scalar{};
    Scalar sum{};
    for (int left = 0; left <= top; left += gpu_warp_size) {
      const int width = left < top ? gpu_warp_size : count;
      const Scalar x = left < top ? in.X(left + lane, 0) : given;
      warp_barrier();
      s.x[lane] = x;
      stage_tile<height, height>(lane, in.L.block(top, left, count, width), in.conjugated, left == top, s.T);
      const int terms = !active ? 0 : left < top ? width : multiplies ? lane + 1 : 0;
      KEEL_UNROLL(8)
      for (int k = 0; k < terms; ++k) sum += s.T[k][lane] * s.x[k];
    }
    if (!multiplies) {
      const Scalar inverse = active ? Scalar{1} / s.T[lane][lane] : Scalar{};
      sum = (given - sum) * inverse;
      KEEL_UNROLL(4)
      for (int k = 0; k + 1 < count; ++k) {
        const Scalar solved = shuffle(sum, k);
        if (active && lane > k) sum -= s.T[k][lane] * inverse * solved;
      }
    }
    if (active) in.X(top + lane, 0) = sum;
  }
};

/// A right-hand side to each lane, whose rows are in its registers.
template <class Scalar>
struct SidesAcrossLanes {
  static constexpr int sides = gpu_warp_size;
  static constexpr int height = 16;
  struct Scratch {
    WarpTile<Scalar, height, height> T;
    WarpTile<Scalar, height, sides> X;
  };

  /// sums[i] -= T(i, k) x for the rows from `first`.
  KOKKOS_FORCEINLINE_FUNCTION static void subtract_column(const Scratch& s, int k, Scalar x, int first,
                                                          Scalar (&sums)[height]) {
    KEEL_UNROLL(16)
    for (int i = 0; i < height; ++i) {
      if (i >= first) sums[i] -= s.T[k][i] * x;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void finish_rows(int lane, Scratch& s, const LowerSystem<Scalar>& in, int top,
                                                      int count, bool multiplies) {
    const bool active = lane < in.X.cols;
    Scalar sums[height]{};
    for (int left = 0; left <= top; left += height) {
      const int width = left < top ? height : count;
      stage_tile<height, height>(lane, in.L.block(top, left, count, width), in.conjugated, left == top, s.T);
      stage_tile<height, sides>(lane, in.X.block(left, 0, width, in.X.cols), false, false, s.X);
      KEEL_UNROLL(2)
      for (int k = 0; active && left < top && k < height; ++k) subtract_column(s, k, s.X[lane][k], 0, sums);
    }
    const Scalar inverse = lane < count && !multiplies ? Scalar{1} / s.T[lane][lane] : Scalar{};
    KEEL_UNROLL(16)
    for (int k = 0; k < height; ++k) {
      if (k >= count) continue;
      const Scalar scale = shuffle(inverse, k);
      if (!active) continue;
      const Scalar given = s.X[lane][k];
      const Scalar x = s.X[lane][k] = multiplies ? s.T[k][k] * given - sums[k] : (given + sums[k]) * scale;
      subtract_column(s, k, multiplies ? given : x, k + 1, sums);
    }
    warp_barrier();
    const DenseSpan<Scalar> out = in.X.block(top, 0, count, in.X.cols);
    const auto inside = [&](int i, int j) { return i < out.rows && j < out.cols; };
    move_tile<height, sides>(
        lane, out, [&](int i, int j) { return inside(i, j) ? s.X[j][i] : Scalar{}; },
        [&](int i, int j, const Scalar& x) {
          if (inside(i, j)) out(i, j) = x;
        });
  }
};

/// The whole warp calls it, with at most Lanes::sides columns of B.
template <class Lanes, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION void act_by_warp(int lane, typename Lanes::Scratch& scratch, Action action,
                                             const TriangularMatrix<Scalar>& T, const DenseSpan<Scalar>& B) {
  const auto n = static_cast<int>(B.rows);
  const bool multiplies = action == Action::multiply;
  KEEL_UNROLL(1)
  for (int sweep = 0; sweep < (action == Action::solve_twice ? 2 : 1); ++sweep) {
    const LowerSystem<Scalar> system = lower_system(sweep == 0 ? T : T.adjoint(), B);
    // A product goes upwards, so that each entry is overwritten after the last row that needs it.
    KEEL_UNROLL(1)
    for (int done = 0; done < n; done += Lanes::height) {
      const int top = multiplies ? (n - 1) / Lanes::height * Lanes::height - done : done;
      Lanes::finish_rows(lane, scratch, system, top, min(n - top, int{Lanes::height}), multiplies);
      warp_barrier();
    }
  }
}

}  // namespace keel::detail
