// gemm by one thread of a CPU, for tasks that run side by side. A BLAS cannot be trusted with those: some builds have
// no locks, others start threads of their own, and OpenBLAS takes 128 MB for each caller or waits for ever.
//
// The operands are packed into strips, and a tile of C stays in registers (Goto and van de Geijn, 2008). A complex
// product is packed as a real one with twice the rows and the depth (Van Zee's 1m method, 2020).
#pragma once

#include <keel/detail/core/intrinsics.hpp>
#include <keel/detail/dense/triangle.hpp>

namespace keel::detail {

/// The product P S Q^H and its place C, which are column-major. S is a diagonal of signs.
template <class Scalar>
struct SignedProduct {
  DenseSpan<Scalar> C;
  DenseSpan<const Scalar> P;
  DenseSpan<const Scalar> Q;
  const RealOf<Scalar>* signs = nullptr;  ///< Numbers that have the signs of S. Null if all are positive.
  bool lower = false;                     ///< Whether only C's lower triangle is wanted. The rest may change too.
  bool transposes = false;                ///< Whether the product has Q^T in place of Q^H.

  KOKKOS_FORCEINLINE_FUNCTION bool is_negative(Size k) const { return signs != nullptr && signs[k] < 0; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar signed_q(Size j, Size k) const {
    return conjugate_if(transposes, is_negative(k) ? -Q(j, k) : Q(j, k));
  }

  /// The same for a block of C, cut off at its edges.
  KOKKOS_FORCEINLINE_FUNCTION SignedProduct block(Size top, Size left, Size rows, Size cols) const {
    rows = min(rows, C.rows - top);
    cols = min(cols, C.cols - left);
    return {C.block(top, left, rows, cols), P.block(top, 0, rows, P.cols),
            Q.block(left, 0, cols, P.cols), signs,
            lower && top == left,           transposes};
  }
};

/// Changes C by the product, with the widest registers that this CPU has. P has at least one column. C may be P itself
/// if it has at most 64 columns.
template <class Scalar>
void thread_gemm(const SignedProduct<Scalar>& product, Into into);

/// thread_gemm for a CPU that has so many vector registers, of so many bytes.
template <class Scalar, int registers, int bytes>
class ThreadGemm {
  using Real = RealOf<Scalar>;
  using Reals = Pack<Real, bytes>;
  static constexpr int parts = is_complex<Scalar> ? 2 : 1;
  static constexpr int lanes = bytes / sizeof(Real);

  // Sizes count real numbers. A tile takes three quarters of the registers. A strip of Q stays in the first-level
  // cache, and a block of P in the second.
  static constexpr int tile_rows = 3 * lanes;
  static constexpr int tile_cols = registers / 4;
  static constexpr int block_rows = 768 / sizeof(Real);
  static constexpr int block_cols = 256;
  static constexpr int block_depth = 128;

  /// Calls `copy(top, row)` for each strip of `height` rows, where row(i) is the strip's i-th. A short strip repeats
  /// its last row.
  template <int height, class Copy>
  static void each_strip(Size rows, const Copy& copy) {
    Size top = 0;
    for (; top + height <= rows; top += height) copy(top, [&](int i) { return top + i; });
    if (top < rows) copy(top, [&](int i) { return min(top + i, rows - 1); });
  }

  /// Packs P in strips of a tile's height. A complex column is followed by -i times itself.
  static void pack_p(DenseSpan<const Scalar> P, Real* __restrict packed) {
    for (Size k = 0; k < P.cols; ++k) {
      const Real* const __restrict from = reinterpret_cast<const Real*>(&P(0, k));
      each_strip<tile_rows / parts>(P.rows, [&](Size top, const auto& row) {
        Real* const __restrict to = packed + parts * (parts * top * P.cols + k * tile_rows);
        for (int i = 0; i < tile_rows / parts; ++i) {
          to[parts * i] = from[parts * row(i)];
          if constexpr (parts == 2) {
            to[2 * i + 1] = to[tile_rows + 2 * i] = from[2 * row(i) + 1];
            to[tile_rows + 2 * i + 1] = -from[2 * row(i)];
          }
        }
      });
    }
  }

  /// Packs `count` columns of alpha Q S in strips of a tile's width. The imaginary parts follow the real ones.
  static void pack_q(const SignedProduct<Scalar>& product, Size first, Size count, Real alpha,
                     Real* __restrict packed) {
    for (Size k = 0; k < count; ++k) {
      const Real* const __restrict from = reinterpret_cast<const Real*>(&product.Q(0, first + k));
      const Real factor = product.is_negative(first + k) ? -alpha : alpha;
      each_strip<tile_cols>(product.C.cols, [&](Size top, const auto& row) {
        Real* const __restrict to = packed + parts * (top * count + k * tile_cols);
        for (int part = 0; part < parts; ++part) {
          const Real of_part = part == 1 && product.transposes ? -factor : factor;
          for (int j = 0; j < tile_cols; ++j) to[part * tile_cols + j] = of_part * from[parts * row(j) + part];
        }
      });
    }
  }

  /// Adds the product of two strips to C, or assigns it. C's rows fill `height` registers, the last perhaps in part.
  template <int height>
  static void multiply_tile(const Real* p, const Real* q, Size depth, DenseSpan<Real> C, bool assigns) {
    for (Size j = 0; j < C.cols; ++j) {
      for (int i = 0; i < height * lanes + per_line<Real> - 1; i += per_line<Real>) __builtin_prefetch(&C(0, j) + i, 1);
    }
    Reals sums[tile_cols][height]{};
    KEEL_UNROLL(4)
    for (Size k = 0; k < depth; ++k, p += tile_rows, q += tile_cols) {
      Reals column[height];
      KEEL_UNROLL(3)
      for (int i = 0; i < height; ++i) std::memcpy(&column[i], p + i * lanes, bytes);
      KEEL_UNROLL(8)
      for (int j = 0; j < tile_cols; ++j) {
        KEEL_UNROLL(3)
        for (int i = 0; i < height; ++i) sums[j][i] += column[i] * q[j];
      }
    }
    KEEL_UNROLL(8)
    for (int j = 0; j < tile_cols; ++j) {
      KEEL_UNROLL(3)
      for (int i = 0; i < height; ++i) {
        if (j < C.cols) store(sums[j][i], i + 1 < height ? lanes : C.rows - i * lanes, &C(i * lanes, j), assigns);
      }
    }
  }

  static void store(const Reals& sum, Size count, Real* to, bool assigns) {
    if (count >= lanes) {
      Reals entries{};
      if (!assigns) std::memcpy(&entries, to, bytes);
      entries += sum;
      std::memcpy(to, &entries, bytes);
    } else {
      const Reals copy = sum;
      for (int i = 0; i < lanes; ++i) {
        if (i < count) to[i] = (assigns ? Real{} : to[i]) + copy[i];
      }
    }
  }

  /// The rows of C from `top`, which are packed in p. Tiles above the diagonal of a lower product are left out.
  static void multiply_block(const SignedProduct<Scalar>& product, Size top, const Real* p, const Real* q, Size depth,
                             bool assigns) {
    const DenseSpan<Real> C{reinterpret_cast<Real*>(product.C.data), parts * product.C.rows, product.C.cols, 1,
                            parts * product.C.col_stride};
    for (Size j = 0; j < C.cols; j += tile_cols) {
      for (Size i = top; i < min(top + block_rows, C.rows); i += tile_rows) {
        if (product.lower && i + tile_rows <= parts * j) continue;
        const DenseSpan<Real> tile = C.block(i, j, min<Size>(C.rows - i, tile_rows), min<Size>(C.cols - j, tile_cols));
        const auto multiply = [&](auto height) {
          multiply_tile<decltype(height)::value>(p + (i - top) * depth, q + j * depth, depth, tile, assigns);
        };
        tile.rows > 2 * lanes ? multiply(std::integral_constant<int, 3>())
        : tile.rows > lanes   ? multiply(std::integral_constant<int, 2>())
                              : multiply(std::integral_constant<int, 1>());
      }
    }
  }

 public:
  static void run(const SignedProduct<Scalar>& all, Into into) {
    alignas(64) Real p[block_rows * block_depth];
    alignas(64) Real q[block_cols * block_depth];
    const Size step = divide_up(all.P.cols, divide_up(all.P.cols, block_depth / parts));
    for (Size left = 0; left < (all.lower ? min(all.C.rows, all.C.cols) : all.C.cols); left += block_cols) {
      const SignedProduct<Scalar> product = all.block(all.lower ? left : 0, left, all.C.rows, block_cols);
      for (Size first = 0; first < all.P.cols; first += step) {
        const Size count = min(all.P.cols - first, step);
        pack_q(product, first, count, coefficients_of<Real>(into).first, q);
        for (Size top = 0; top < product.C.rows; top += block_rows / parts) {
          pack_p(product.P.block(top, first, min<Size>(product.C.rows - top, block_rows / parts), count), p);
          multiply_block(product, parts * top, p, q, parts * count, into == Into::assign && first == 0);
        }
      }
    }
  }
};

}  // namespace keel::detail
