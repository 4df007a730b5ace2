// The products of a column-major matrix with a vector, by one thread of a CPU.
#pragma once

#include <keel/detail/core/intrinsics.hpp>
#include <keel/detail/core/span.hpp>

namespace keel::detail {

/// y -= M x for a column-major M, four columns at a time.
template <class Scalar>
void subtract_columns(DenseSpan<const Scalar> M, const Scalar* x, Scalar* y) {
  for (Size j = 0; j < M.cols; j += 4) {
    const Scalar* column[4];
    Scalar factor[4];
    for (int u = 0; u < 4; ++u) {
      column[u] = &M(0, min(j + u, M.cols - 1));
      factor[u] = j + u < M.cols ? x[j + u] : Scalar{};
    }
    KEEL_SIMD
    for (Size i = 0; i < M.rows; ++i)
      y[i] -=
          (column[0][i] * factor[0] + column[1][i] * factor[1]) + (column[2][i] * factor[2] + column[3][i] * factor[3]);
  }
}

/// y -= M^H x, likewise.
template <class Scalar>
void subtract_column_dots(DenseSpan<const Scalar> M, const Scalar* x, Scalar* y) {
  constexpr int width = per_line<Scalar> / 2;
  for (Size j = 0; j < M.cols; j += 4) {
    const Scalar* column[4];
    for (int u = 0; u < 4; ++u) column[u] = &M(0, min(j + u, M.cols - 1));
    Scalar sums[4][width]{};
    Size i = 0;
    for (; i + width <= M.rows; i += width) {
      KEEL_UNROLL(4)
      for (int u = 0; u < 4; ++u) {
        KEEL_SIMD
        for (int w = 0; w < width; ++w) sums[u][w] += conjugate(column[u][i + w]) * x[i + w];
      }
    }
    for (int u = 0; u < min<Size>(M.cols - j, 4); ++u) {
      Scalar sum{};
      for (int w = 0; w < width; ++w) sum += sums[u][w];
      for (Size rest = i; rest < M.rows; ++rest) sum += conjugate(column[u][rest]) * x[rest];
      y[j + u] -= sum;
    }
  }
}

}  // namespace keel::detail
