// The level 3 of a factorisation: C -= P S Q^H in a Region, and the rows below a tile times X^H S or Y^H.
#pragma once

#include <keel/detail/dense/level3.hpp>
#include <keel/detail/direct/front_storage.hpp>

namespace keel::detail {

/// C -= P S Q^H. All three are column-major.
template <class Scalar>
struct FrontProduct {
  DenseSpan<Scalar> C;
  DenseSpan<const Scalar> P;
  DenseSpan<const Scalar> Q;
  const RealOf<Scalar>* signs;
  bool on_diagonal = true;  ///< Whether C begins on the front's diagonal, and not below it.

  KOKKOS_FORCEINLINE_FUNCTION Scalar signed_q(Size j, Size k) const {
    return signs != nullptr && signs[k] < 0 ? -Q(j, k) : Q(j, k);
  }

  /// The same for a block of C, cut off at its edges.
  KOKKOS_FORCEINLINE_FUNCTION FrontProduct block(Size top, Size left, Size rows, Size cols) const {
    rows = min(rows, C.rows - top);
    cols = min(cols, C.cols - left);
    return {C.block(top, left, rows, cols), P.block(top, 0, rows, P.cols), Q.block(left, 0, cols, P.cols), signs,
            on_diagonal && top == left};
  }
};

/// The product for up to `width` of a region's columns from j, within one block.
template <class Space, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION FrontProduct<Scalar> product_at(const FrontStorage<Space, Scalar>& in, const Front& front,
                                                            Size stack, int side, Region region, int j, int width) {
  const int cols = min(width, region.right - j);
  const int depth = region.left - region.from;
  const Scalar* const factor = in.factor;
  return {in.from_diagonal(front, stack, side, j).block(0, 0, region.bottom - j, cols),
          in.panel(factor, front, side).block(j, region.from, region.bottom - j, depth),
          in.panel(factor, front, in.opposite(side)).block(j, region.from, cols, depth), in.signs(front, region.from)};
}

/// C -= P Q^H or C = P Q^H, by one thread of a CPU. Only a vendor's BLAS may be called from within a task.
template <class Scalar>
void multiply_on_one_thread(DenseSpan<const Scalar> P, DenseSpan<const Scalar> Q, DenseSpan<Scalar> C, Into into) {
  if constexpr (KEEL_VENDOR_BLAS) {
    HostBlas<Scalar>::gemm({}, Op::none, P, Op::conjugate_transpose, Q, C, into);
  } else {
    for (Size j = 0; j < C.cols; ++j) {
      Scalar* const column = &C(0, j);
      if (into == Into::assign) std::fill_n(column, C.rows, Scalar{});
      for (Size k = 0; k < P.cols; ++k) {
        const Scalar factor = coefficients_of<Scalar>(into).first * conjugate(Q(j, k));
        const Scalar* const from = &P(0, k);
        KEEL_SIMD
        for (Size i = 0; i < C.rows; ++i) column[i] += from[i] * factor;
      }
    }
  }
}

/// The part of a Region that a task takes. It is empty if it would lie above the diagonal.
template <class Space, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION FrontProduct<Scalar> product_of_task(const FrontStorage<Space, Scalar>& in,
                                                                 const FrontTask& task) {
  constexpr Tiling tiling = Tiling::of<Space, Scalar>();
  const Region region = region_of(tiling, task.front, task.step.index);
  const auto down = static_cast<int>(divide_up(region.bottom - region.left, tiling.product_rows));
  const int part = task.number / in.sides;
  const FrontProduct<Scalar> columns =
      product_at(in, task.front, task.stack, task.number % in.sides, region,
                 region.left + part / down * tiling.product_columns, tiling.product_columns);
  // A CPU's tasks are few, so they are made even.
  const Size height = on_cpu<Space>
                          ? round_up(divide_up(columns.C.rows, divide_up(columns.C.rows, tiling.product_rows)), 8)
                          : tiling.product_rows;
  return columns.block(min(part % down * height, columns.C.rows), 0, height, columns.C.cols);
}

template <class Space, class Scalar>
struct ProductsOnCpu {
  static constexpr int depth = 128 * 8 / sizeof(Scalar);
  using Scratch =
      RealOf<Scalar>[Tiling::of<Space, Scalar>().product_columns * depth * (is_complex<Scalar> ? 2 : 1) + 2];
  FrontStorage<Space, Scalar> in;

  /// A block on the diagonal goes in strips, each from its own diagonal down.
  static void subtract(const FrontProduct<Scalar>& all) {
    constexpr Size strip = 48;
    const Size square = all.on_diagonal && all.C.cols > 3 * strip / 2 ? all.C.cols : 0;
    const Size bottom = all.C.rows < square + 2 * strip ? all.C.rows : square;
    for (Size j = 0; j < square; j += strip) {
      const FrontProduct<Scalar> part = all.block(j, j, bottom - j, strip);
      multiply_on_one_thread(part.P, part.Q, part.C, Into::subtract);
    }
    const FrontProduct<Scalar> rest = all.block(square > 0 ? bottom : 0, 0, all.C.rows, all.C.cols);
    if (rest.C.rows > 0) multiply_on_one_thread(rest.P, rest.Q, rest.C, Into::subtract);
  }

  void operator()(OneThread /*crew*/, Scratch& scratch, const FrontTask& task) const {
    const FrontProduct<Scalar> all = product_of_task(in, task);
    if (all.C.rows == 0) return;
    if (all.signs == nullptr) return subtract(all);
    for (Size first = 0; first < all.P.cols; first += depth) {
      const Size count = min<Size>(all.P.cols - first, depth);
      const DenseSpan<Scalar> QS = column_major(reinterpret_cast<Scalar*>(scratch), all.C.cols, count);
      for (Size k = 0; k < count; ++k) {
        for (Size j = 0; j < QS.rows; ++j) QS(j, k) = all.signed_q(j, first + k);
      }
      subtract({all.C, all.P.columns(first, count), QS, nullptr, all.on_diagonal});
    }
  }
};

/// A team takes a square of C, with 4 x 4 entries in each thread's registers. P and Q pass through scratch.
template <class Space, class Scalar>
struct ProductsOnGpu {
  static constexpr int threads = 256;
  static constexpr int resident = 2;
  static constexpr int side = Tiling::of<Space, Scalar>().product_columns;
  static constexpr int depth = 16;
  static constexpr int across = side / 4;
  struct Scratch {
    Scalar P[depth][side];
    Scalar Q[depth][side];
  };
  FrontStorage<Space, Scalar> in;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& s, const FrontTask& task) const {
    const FrontProduct<Scalar> own = product_of_task(in, task);
    if (own.C.rows == 0) return;
    const int row = crew.thread() % across;
    const int column = crew.thread() / across;
    Scalar sums[4][4]{};
    for (Size first = 0; first < own.P.cols; first += depth) {
      crew.barrier();
      KEEL_UNROLL(4)
      for (int item = crew.thread(); item < depth * side; item += threads) {
        const int i = item % side;
        const Size k = first + item / side;
        s.P[item / side][i] = k < own.P.cols && i < own.C.rows ? own.P(i, k) : Scalar{};
        s.Q[item / side][i] = k < own.P.cols && i < own.C.cols ? own.signed_q(i, k) : Scalar{};
      }
      crew.barrier();
      const auto count = static_cast<int>(min<Size>(own.P.cols - first, depth));
      KEEL_UNROLL(4)
      for (int k = 0; k < count; ++k) {
        for (int a = 0; a < 4; ++a) {
          for (int b = 0; b < 4; ++b)
            sums[a][b] = minus_outer(sums[a][b], s.P[k][row + a * across], s.Q[k][column + b * across]);
        }
      }
    }
    // All the loads of C come before its stores, so that they overlap.
    const auto each_entry = [&](const auto& body) {
      for (int b = 0; b < 4; ++b) {
        for (int a = 0; a < 4; ++a) {
          if (row + a * across < own.C.rows && column + b * across < own.C.cols)
            body(own.C(row + a * across, column + b * across), sums[a][b]);
        }
      }
    };
    each_entry([](const Scalar& entry, Scalar& sum) { sum += entry; });
    each_entry([](Scalar& entry, const Scalar& sum) { entry = sum; });
  }
};

/// A large Region on a GPU, a block of columns to each call of the BLAS. LDL^H needs `spare` for a block of Q S.
template <class Space, class Scalar>
KEEL_LAUNCHER void subtract_by_blas(const Context<Space>& context, const FrontStorage<Space, Scalar>& in,
                                    const Front& front, Region region, Scalar* spare) {
  constexpr int width = Tiling::of<Space, Scalar>().block;
  for (int side = 0; side < in.sides; ++side) {
    for (int j = region.left; j < region.right; j += width) {
      const FrontProduct<Scalar> product = product_at(in, front, 0, side, region, j, width);
      DenseSpan<const Scalar> Q = product.Q;
      if (product.signs != nullptr) {
        for_each(
            context.space(), "keel::direct::signs", Q.rows * Q.cols,
            KOKKOS_LAMBDA(Size k) { spare[k] = product.signed_q(k % product.Q.rows, k / product.Q.rows); });
        Q = column_major(spare, Q.rows, Q.cols);
      }
      Level3For<Space, Scalar>::gemm(context, Op::none, product.P, Op::conjugate_transpose, Q, product.C);
    }
  }
}

/// Multiplies some rows below a tile by the adjoint of the opposite side's diagonal block, and by S.
template <class Space, class Scalar>
struct ScaleRows {
  static constexpr int width = Tiling::of<Space, Scalar>().pivots;
  static constexpr int height = Tiling::of<Space, Scalar>().scaling_rows;
  static constexpr int threads = height;
  static constexpr int resident = 4;
  /// A CPU copies the rows, and a GPU the diagonal block.
  struct alignas(16) Scratch {
    RealOf<Scalar> parts[(on_cpu<Space> ? height : width) * width * (is_complex<Scalar> ? 2 : 1)];
  };
  FrontStorage<Space, Scalar> in;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& scratch, const FrontTask& task) const {
    const Front front = task.front;
    const int side = task.number % in.sides;
    const int first = task.step.index * width;
    const int n = min(front.pivots - first, int{width});
    const int top = first + n + task.number / in.sides * height;
    const DenseSpan<Scalar> rows =
        in.panel(in.factor, front, side).block(top, first, min(front.rows() - top, int{height}), n);
    const DenseSpan<Scalar> block = in.panel(in.factor, front, in.opposite(side)).block(first, first, n, n);
    const RealOf<Scalar>* const signs = in.signs(front, first);
    auto* const copy = reinterpret_cast<Scalar*>(scratch.parts);
    if constexpr (on_cpu<Space>) {
      for (int j = 0; j < n; ++j) std::copy_n(&rows(0, j), rows.rows, copy + j * rows.rows);
      multiply_on_one_thread<Scalar>(column_major(copy, rows.rows, n), block, rows, Into::assign);
      for (int j = 0; signs != nullptr && j < n; ++j) {
        for (Size i = 0; signs[j] < 0 && i < rows.rows; ++i) rows(i, j) = -rows(i, j);
      }
    } else {
      for (int item = crew.thread(); item < n * width; item += threads) {
        const int j = item / width;
        const Scalar entry = item % width < n ? block(j, item % width) : Scalar{};
        copy[item] = signs != nullptr && signs[j] < 0 ? entry : -entry;
      }
      crew.barrier();
      const int i = crew.thread();
      if (i >= rows.rows) return;
      Scalar own[width];
      KEEL_UNROLL(32)
      for (int k = 0; k < width; ++k) own[k] = k < n ? rows(i, k) : Scalar{};
      for (int j = 0; j < n; ++j) {
        Scalar sum{};
        KEEL_UNROLL(32)
        for (int k = 0; k < width; ++k) sum = minus_outer(sum, own[k], copy[j * width + k]);
        rows(i, j) = sum;
      }
    }
  }
};

}  // namespace keel::detail
