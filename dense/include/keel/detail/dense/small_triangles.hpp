// Solves and products with many small triangles. A GPU gives a warp to some right-hand sides of a member or, if that is
// tiny, a thread to each. A CPU puts the sides of one member across its vector registers.
#pragma once

#include <keel/detail/dense/batch.hpp>
#include <keel/detail/dense/lanes.hpp>
#include <keel/detail/dense/triangles_by_warps.hpp>

#include <numeric>

namespace keel::detail {

/// A CPU leaves larger members out: a tile of their sides would not fit its stack.
inline constexpr int largest_small_triangle = 384;

template <class Scalar>
struct TriangleBatch {
  Action action;
  Batch<const Scalar> T;
  Triangle triangle;
  bool conjugated;
  Batch<Scalar> B;
  Span<const int> info = {};  ///< If it is given, members for which it is not 0 are left alone.

  KOKKOS_FORCEINLINE_FUNCTION int size_of(Size member) const {
    return info.data != nullptr && info[member] != 0 ? 0 : T.size_of(member);
  }
  KOKKOS_FORCEINLINE_FUNCTION TriangularMatrix<Scalar> triangle_of(Size member) const {
    return {T.at(member, size_of(member), size_of(member)), triangle, conjugated};
  }
  KOKKOS_FORCEINLINE_FUNCTION DenseSpan<Scalar> sides_of(Size member) const {
    return B.at(member, size_of(member), B.first.cols);
  }

  /// One right-hand side of one member.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size system) const {
    const Size member = system / B.first.cols;
    const DenseSpan<Scalar> sides = sides_of(member);
    act_on_vector<Scalar>(action, triangle_of(member), {&sides(0, system % sides.cols), sides.rows, sides.row_stride});
  }
};

/// A tile of right-hand sides on a CPU. Several of its rows are summed together, so that each load serves several sums.
template <class Scalar>
class SideTile {
  using Entry = Lanes<Scalar>;
  static constexpr int packs = is_complex<Scalar> ? 1 : 2;

 public:
  static constexpr int width = packs * Entry::count;

  [[gnu::flatten]] static void apply(Action action, const TriangularMatrix<Scalar>& T, const DenseSpan<Scalar> B) {
    Row rows[largest_small_triangle];
    B.cols == width ? load<true>(B, rows) : load<false>(B, rows);
    action == Action::multiply ? sweep<true>(T, rows) : sweep<false>(T, rows);
    if (action == Action::solve_twice) sweep<false>(T.adjoint(), rows);
    for (Size i = 0; i < B.rows; ++i) {
      KEEL_UNROLL(32)
      for (int j = 0; j < width; ++j) {
        if (j < B.cols) B(i, j) = rows[i].pack[j / Entry::count].at(j % Entry::count);
      }
    }
  }

 private:
  struct Row {
    Entry pack[packs];

    void subtract(const Scalar& factor, const Row& other) {
      for (int p = 0; p < packs; ++p) pack[p].subtract(other.pack[p], Entry::all(conjugate(factor)));
    }
  };

  /// The rows of a tile, which for an upper triangle are counted from the last, as that triangle's are.
  struct Walk {
    TriangularMatrix<Scalar> L;
    Span<Row> x;
  };

  template <bool full>
  static void load(const DenseSpan<Scalar>& B, Row* rows) {
    for (Size i = 0; i < B.rows; ++i) {
      for (int p = 0; p < packs; ++p) {
        const auto value = [&](int lane) {
          return full || p * Entry::count + lane < B.cols ? B(i, p * Entry::count + lane) : Scalar{};
        };
        rows[i].pack[p] = Entry::gather(value, std::make_integer_sequence<int, Entry::count>());
      }
    }
  }

  /// Finishes `count` rows from i.
  template <bool multiplies, int count>
  static void finish_rows(const Walk& walk, Size i) {
    const auto& [L, x] = walk;
    Row sums[count];
    for (int r = 0; r < count; ++r) sums[r] = multiplies ? Row{} : x[i + r];
    for (Size k = 0; k < i; ++k) {
      KEEL_UNROLL(4)
      for (int r = 0; r < count; ++r) sums[r].subtract(multiplies ? -L(i + r, k) : L(i + r, k), x[k]);
    }
    KEEL_UNROLL(4)
    for (int r = 0; r < count; ++r) {
      if constexpr (multiplies) {
        for (int k = 0; k <= r; ++k) sums[r].subtract(-L(i + r, i + k), x[i + k]);
      } else {
        for (int k = 0; k < r; ++k) sums[r].subtract(L(i + r, i + k), sums[k]);
        const Row sum = std::exchange(sums[r], {});
        sums[r].subtract(Scalar{-1} / L(i + r, i + r), sum);
      }
    }
    for (int r = 0; r < count; ++r) x[i + r] = sums[r];
  }

  template <bool multiplies>
  static void sweep(const TriangularMatrix<Scalar>& T, Row* rows) {
    const Size n = T.entries.rows;
    Walk walk{T, {rows, n}};
    if (!T.is_lower()) {
      walk.L.entries = {&T.entries(n - 1, n - 1), n, n, -T.entries.row_stride, -T.entries.col_stride};
      walk.x = {rows + n - 1, n, -1};
    }
    Size done = 0;
    for (; done + 4 <= n; done += 4) finish_rows<multiplies, 4>(walk, multiplies ? n - done - 4 : done);
    for (; done < n; ++done) finish_rows<multiplies, 1>(walk, multiplies ? n - done - 1 : done);
  }
};

/// x = T^-1 x on a CPU, where x is contiguous and so are T's rows or columns. It takes four of those lines at a time.
template <class Scalar>
[[gnu::flatten]] void substitute_by_fours(const TriangularMatrix<Scalar> T, Scalar* __restrict x) {
  constexpr int width = per_line<Scalar> / 2;
  const Size n = T.entries.rows;
  const Size apart = T.by_rows() ? T.entries.row_stride : T.entries.col_stride;
  for (Size done = 0; done < n; done += 4) {
    const Size count = min<Size>(n - done, 4);
    const Size top = T.is_lower() ? done : n - done - count;
    const bool before = T.is_lower() == T.by_rows();
    const Size last = before ? top : n;
    Size k = before ? 0 : top + count;
    const Scalar* line[4];
    for (int u = 0; u < 4; ++u) line[u] = T.entries.data + (top + min<Size>(u, count - 1)) * apart;
    const auto entry = [&](int u, Size at) { return conjugate_if(T.conjugated, line[u][at]); };
    if (T.by_rows()) {
      Scalar sums[4][width]{};
      for (; k + width <= last; k += width) {
        KEEL_UNROLL(4)
        for (int u = 0; u < 4; ++u) {
          KEEL_SIMD
          for (int w = 0; w < width; ++w) sums[u][w] += entry(u, k + w) * x[k + w];
        }
      }
      for (int u = 0; u < count; ++u) {
        for (Size rest = k; rest < last; ++rest) sums[u][0] += entry(u, rest) * x[rest];
        x[top + u] -= std::accumulate(sums[u] + 1, sums[u] + width, sums[u][0]);
      }
    }
    substitute<Scalar>(T.diagonal_block(top, count), {x + top, count});
    if (T.by_rows() || count < 4) continue;
    const Scalar solved[4] = {x[top], x[top + 1], x[top + 2], x[top + 3]};
    KEEL_SIMD
    for (Size i = k; i < last; ++i)
      x[i] -= (entry(0, i) * solved[0] + entry(1, i) * solved[1]) + (entry(2, i) * solved[2] + entry(3, i) * solved[3]);
  }
}

template <class Scalar>
void act_on_cpu(Action action, const TriangularMatrix<Scalar>& T, const DenseSpan<Scalar>& B) {
  if (B.cols > 1) return SideTile<Scalar>::apply(action, T, B);
  if (action == Action::multiply || min(T.entries.row_stride, T.entries.col_stride) != 1)
    return act_on_vector(action, T, B.column(0));
  Scalar x[largest_small_triangle];
  for (Size i = 0; i < B.rows; ++i) x[i] = B(i, 0);
  substitute_by_fours(T, x);
  if (action == Action::solve_twice) substitute_by_fours(T.adjoint(), x);
  for (Size i = 0; i < B.rows; ++i) B(i, 0) = x[i];
}

/// A tiny member is done before the CPU's own prefetcher has seen a stream in it.
template <class Scalar>
void prefetch_member(const TriangleBatch<Scalar>& batch, Size member) {
  const auto each_line = [&](const auto& all) {
    const Size items = all.first.rows * all.first.cols;
    for (Size k = 0; k < items; k += per_line<Scalar>) prefetch(all.first.data, member * all.stride + k);
  };
  each_line(batch.T);
  each_line(batch.B);
}

template <class Lanes, class Space, class Scalar>
KEEL_LAUNCHER void apply_by_warps(const Context<Space>& context, TriangleBatch<Scalar> batch) {
  using Scratch = typename Lanes::Scratch;
  const auto groups = static_cast<int>(divide_up(batch.B.first.cols, Lanes::sides));
  for_each_team<Scratch, sizeof(Scalar) <= 8 ? 20 : 12, gpu_warp_size>(
      context.space(), "keel::triangles", batch.T.count * groups, KOKKOS_LAMBDA(const Team<Space, Scratch>& team) {
        const Size member = team.index() / groups;
        const Size first = Size{team.index() % groups} * Lanes::sides;
        const DenseSpan<Scalar> B = batch.sides_of(member);
        if (B.rows == 0) return;
        act_by_warp<Lanes>(team.lane(), team.scratch, batch.action, batch.triangle_of(member),
                           B.block(0, first, B.rows, min<Size>(B.cols - first, Lanes::sides)));
      });
}

template <class Space, class Scalar>
void apply_small_triangles(const Context<Space>& context, TriangleBatch<Scalar> batch) {
  const char* const label = "keel::triangles";
  const Size sides = batch.B.first.cols;
  if constexpr (on_cpu<Space>) {
    constexpr Size width = SideTile<Scalar>::width;
    const Size tiles = divide_up(sides, width);
    const Size n = batch.T.first.rows;
    for_each_share(context, label, {batch.T.count * tiles, 16384 / (n * n + 16) + 1}, [=](const Share<Space>& share) {
      share.each([&](Size task) {
        const Size member = task / tiles;
        const Size first = task % tiles * width;
        if (batch.size_of(member) == 0 || batch.size_of(member) > largest_small_triangle) return;
        if (first == 0 && n * max(n, sides) <= 1024) prefetch_member(batch, member + 2);
        act_on_cpu(batch.action, batch.triangle_of(member),
                   batch.sides_of(member).columns(first, min(sides - first, width)));
      });
    });
  } else if (batch.T.first.rows <= 8) {
    for_each(context.space(), label, batch.T.count * sides, batch);
  } else if (sides <= 3 || batch.T.count * sides * gpu_warp_size <= resident_threads(context.space()) / 4) {
    // A warp to each system is also the quicker way while it leaves the GPU room.
    apply_by_warps<RowsAcrossLanes<Scalar>>(context, batch);
  } else {
    apply_by_warps<SidesAcrossLanes<Scalar>>(context, batch);
  }
}

KEEL_READY_MADE(apply_small_triangles)

}  // namespace keel::detail
