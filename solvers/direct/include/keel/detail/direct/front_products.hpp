// The level 3 of a factorisation: C -= P S Q^H in a Region, and the rows below a tile times X^H S or Y^H.
#pragma once

#include <keel/detail/dense/level3.hpp>
#include <keel/detail/dense/thread_gemm.hpp>
#include <keel/detail/direct/front_storage.hpp>

namespace keel::detail {

/// The product for up to `width` of a region's columns from j, within one block.
template <class Space, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION SignedProduct<Scalar> product_at(const FrontStorage<Space, Scalar>& in, const Front& front,
                                                             Size stack, int triangle, Region region, int j,
                                                             int width) {
  const int cols = min(width, region.right - j);
  const int depth = region.left - region.from;
  const Scalar* const factor = in.factor;
  return {in.from_diagonal(front, stack, triangle, j).block(0, 0, region.bottom - j, cols),
          in.panel(factor, front, triangle).block(j, region.from, region.bottom - j, depth),
          in.panel(factor, front, in.opposite(triangle)).block(j, region.from, cols, depth),
          in.signs(front, region.from),
          true,
          in.transposes()};
}

/// The part of a Region that a task takes. It is empty if it would lie above the diagonal.
template <class Space, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION SignedProduct<Scalar> product_of_task(const FrontStorage<Space, Scalar>& in,
                                                                  const FrontTask& task) {
  constexpr Tiling tiling = Tiling::of<Space, Scalar>();
  const Region region = region_of(tiling, task.front, task.step.index);
  const auto down = static_cast<int>(divide_up(region.bottom - region.left, tiling.product_rows));
  const int part = task.number / in.triangles;
  const SignedProduct<Scalar> columns =
      product_at(in, task.front, task.stack, task.number % in.triangles, region,
                 region.left + part / down * tiling.product_columns, tiling.product_columns);
  // A CPU's tasks are few, so they are made even.
  const Size height = on_cpu<Space>
                          ? round_up(divide_up(columns.C.rows, divide_up(columns.C.rows, tiling.product_rows)), 8)
                          : tiling.product_rows;
  return columns.block(min(part % down * height, columns.C.rows), 0, height, columns.C.cols);
}

template <class Space, class Scalar>
struct ProductsOnCpu {
  using Scratch = int;
  FrontStorage<Space, Scalar> in;

  void operator()(OneThread /*crew*/, Scratch& /*scratch*/, const FrontTask& task) const {
    const SignedProduct<Scalar> own = product_of_task(in, task);
    if (own.C.rows > 0) thread_gemm(own, Into::subtract);
  }
};

/// A team takes a square of C, with 4 x 4 entries in each thread's registers. P and Q pass through scratch.
template <class Space, class Scalar>
struct ProductsOnGpu {
  static constexpr int threads = 256;
  static constexpr int resident = 2;
  static constexpr int edge = Tiling::of<Space, Scalar>().product_columns;
  static constexpr int depth = 16;
  static constexpr int across = edge / 4;
  struct Scratch {
    Scalar P[depth][edge];
    Scalar Q[depth][edge];
  };
  FrontStorage<Space, Scalar> in;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& s, const FrontTask& task) const {
    const SignedProduct<Scalar> own = product_of_task(in, task);
    if (own.C.rows == 0) return;
    const int row = crew.thread() % across;
    const int column = crew.thread() / across;
    Scalar sums[4][4]{};
    for (Size first = 0; first < own.P.cols; first += depth) {
      crew.barrier();
      KEEL_UNROLL(4)
      for (int item = crew.thread(); item < depth * edge; item += threads) {
        const int i = item % edge;
        const Size k = first + item / edge;
        s.P[item / edge][i] = k < own.P.cols && i < own.C.rows ? own.P(i, k) : Scalar{};
        s.Q[item / edge][i] = k < own.P.cols && i < own.C.cols ? own.signed_q(i, k) : Scalar{};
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
  for (int triangle = 0; triangle < in.triangles; ++triangle) {
    for (int j = region.left; j < region.right; j += width) {
      const SignedProduct<Scalar> product = product_at(in, front, 0, triangle, region, j, width);
      DenseSpan<const Scalar> Q = product.Q;
      if (product.signs != nullptr) {
        for_each(
            context.space(), "keel::direct::signs", Q.rows * Q.cols,
            KOKKOS_LAMBDA(Size k) { spare[k] = product.signed_q(k % product.Q.rows, k / product.Q.rows); });
        Q = column_major(spare, Q.rows, Q.cols);
      }
      Level3For<Space, Scalar>::gemm(context, Op::none, product.P,
                                     product.transposes ? Op::transpose : Op::conjugate_transpose, Q, product.C);
    }
  }
}

/// Multiplies some rows below a tile by the adjoint of the opposite triangle's diagonal block, and by S.
template <class Space, class Scalar>
struct ScaleRows {
  static constexpr int width = Tiling::of<Space, Scalar>().pivots;
  static constexpr int height = Tiling::of<Space, Scalar>().scaling_rows;
  static constexpr int threads = height;
  static constexpr int resident = 4;
  /// A GPU copies the diagonal block.
  struct alignas(16) Scratch {
    RealOf<Scalar> parts[width * width * (is_complex<Scalar> ? 2 : 1)];
  };
  FrontStorage<Space, Scalar> in;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& scratch, const FrontTask& task) const {
    const Front front = task.front;
    const int triangle = task.number % in.triangles;
    const int first = task.step.index * width;
    const int n = min(front.pivots - first, int{width});
    const int top = first + n + task.number / in.triangles * height;
    const DenseSpan<Scalar> rows =
        in.panel(in.factor, front, triangle).block(top, first, min(front.rows() - top, int{height}), n);
    const DenseSpan<Scalar> block = in.panel(in.factor, front, in.opposite(triangle)).block(first, first, n, n);
    const RealOf<Scalar>* const signs = in.signs(front, first);
    if constexpr (on_cpu<Space>) {
      thread_gemm<Scalar>({rows, rows, block, nullptr, false, in.transposes()}, Into::assign);
      for (int j = 0; signs != nullptr && j < n; ++j) {
        for (Size i = 0; signs[j] < 0 && i < rows.rows; ++i) rows(i, j) = -rows(i, j);
      }
    } else {
      auto* const copy = reinterpret_cast<Scalar*>(scratch.parts);
      for (int item = crew.thread(); item < n * width; item += threads) {
        const int j = item / width;
        const Scalar entry = item % width < n ? conjugate_if(in.transposes(), block(j, item % width)) : Scalar{};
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
