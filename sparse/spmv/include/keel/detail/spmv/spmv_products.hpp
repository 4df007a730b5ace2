// The vectors' side of y = alpha A x + beta y. A kernel knows the matrix's storage, and leaves the rest to a Product:
//   Input load(column)           what it needs of x
//   Input load(base, distance)   the same on a CPU, for columns that share a base
//   void prefetch_input(column)          a hint that a load will follow; the column may be out of range
//   void prefetch_output(row)       the same for a store
//   Sum term(value, input)       one term of a row
//   Dots store(row, sum)         finishes a row, and returns its share of any fused dot products
#pragma once

#include <keel/detail/core/level1_kernels.hpp>

namespace keel::detail {

/// What y gets in place of the product.
enum class RowMeasure {
  none,
  largest,  ///< The largest magnitude in each row.
  product,  ///< |A| |x|.
};

template <class Scalar>
struct SpmvOperands {
  Coefficient<Scalar> alpha;
  DenseSpan<const Scalar> x;
  Coefficient<Scalar> beta;
  DenseSpan<Scalar> y;
  Precision precision;
  RowMeasure measure = RowMeasure::none;

  /// r -= A x in extended precision.
  static SpmvOperands subtracting(DenseSpan<const Scalar> vector, DenseSpan<Scalar> r) {
    return {{Scalar{-1}}, vector, {Scalar{1}}, r, Precision::extended};
  }
  static SpmvOperands measuring(DenseSpan<const Scalar> vector, RowMeasure its_measure, DenseSpan<Scalar> magnitudes) {
    return {{Scalar{1}}, vector, {Scalar{}}, magnitudes, Precision::plain, its_measure};
  }
};

template <class RowSum>
struct OneVector {
  using Sum = RowSum;
  using Scalar = typename Sum::Factor;
  using Input = Scalar;
  using Dots = NoSum;
  Coefficient<Scalar> alpha;
  const Scalar* x;
  Coefficient<Scalar> beta;
  Span<Scalar> y;
  /// The common case, which is worth a short cut where rows are short.
  bool assigns = alpha.is_known_to_be(1) && beta.is_known_to_be(0);

  KOKKOS_FORCEINLINE_FUNCTION Input load(Size column) const { return x[column]; }
  Input load(Size base, Size distance) const { return in_register(x + base)[distance]; }
  void prefetch_input(Size column) const { prefetch(x, column); }
  void prefetch_output(Size row) const { prefetch(y.data, row * y.stride); }
  KOKKOS_FORCEINLINE_FUNCTION static Sum term(const Scalar& value, const Input& input) {
    return Sum::product(value, input);
  }
  KOKKOS_FORCEINLINE_FUNCTION Dots store(Size row, const Sum& sum) const {
    if (assigns) {
      y[row] = sum.value();
    } else {
      update(y[row], alpha.get(), sum, beta.get());
    }
    return {};
  }
};

/// Up to four vectors in one pass over the matrix. If x is `packed`, it is row-major with four columns.
template <class Scalar, bool packed>
struct FourVectors {
  static constexpr int width = 4;
  using Sum = Several<PlainSum<Scalar>, width>;
  using Input = Several<Scalar, width>;
  using Dots = NoSum;
  SpmvOperands<Scalar> operands;

  KOKKOS_FORCEINLINE_FUNCTION Input load(Size column) const {
    Input input;
    for (int v = 0; v < width; ++v)
      input[v] = packed ? operands.x.data[width * column + v] : operands.x(column, min<Size>(v, operands.x.cols - 1));
    return input;
  }
  Input load(Size base, Size distance) const { return load(base + distance); }
  void prefetch_input(Size column) const { prefetch(operands.x.data, width * column); }
  void prefetch_output(Size /*row*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION static Sum term(const Scalar& value, const Input& input) {
    Sum sum;
    for (int v = 0; v < width; ++v) sum[v] = PlainSum<Scalar>::product(value, input[v]);
    return sum;
  }
  KOKKOS_FORCEINLINE_FUNCTION Dots store(Size row, const Sum& sum) const {
    for (int v = 0; v < width; ++v) {
      if (v < operands.y.cols) update(operands.y(row, v), operands.alpha.get(), sum[v], operands.beta.get());
    }
    return {};
  }
};

/// Up to 32 vectors in one pass of a GPU, which are stored by rows of `width << shift` numbers. 2^shift neighbouring
/// threads, its members, share each row of the matrix, and read each row of x together in pieces of 16 bytes.
template <class Scalar>
struct SharedVectors {
  static constexpr int width = 4;
  static constexpr int largest_shift = 3;
  static constexpr int per_piece = 16 / sizeof(Scalar);
  using Sum = Several<PlainSum<Scalar>, width>;
  using Input = Several<Scalar, width>;
  using Dots = NoSum;
  struct alignas(16) Piece {
    Scalar item[per_piece];
  };
  SpmvOperands<Scalar> operands;
  int shift;
  int member = 0;

  KOKKOS_FORCEINLINE_FUNCTION int vector(int v) const {
    return ((v / per_piece << shift) + member) * per_piece + v % per_piece;
  }
  KOKKOS_FORCEINLINE_FUNCTION Input load(Size column) const {
    const Scalar* const row = operands.x.data + (column * width << shift);
    Input input;
    for (int v = 0; v < width; v += per_piece) {
      const Piece piece = *reinterpret_cast<const Piece*>(row + vector(v));
      for (int i = 0; i < per_piece; ++i) input[v + i] = piece.item[i];
    }
    return input;
  }
  KOKKOS_FORCEINLINE_FUNCTION static Sum term(const Scalar& value, const Input& input) {
    return FourVectors<Scalar, true>::term(value, input);
  }
  KOKKOS_FORCEINLINE_FUNCTION Dots store(Size row, const Sum& sum) const {
    for (int v = 0; v < width; ++v) {
      if (vector(v) < operands.y.cols)
        update(operands.y(row, vector(v)), operands.alpha.get(), sum[v], operands.beta.get());
    }
    return {};
  }
};

template <class Product>
inline constexpr bool is_shared = false;
template <class Scalar>
inline constexpr bool is_shared<SharedVectors<Scalar>> = true;

/// 2^shift_of(product) threads share each row.
template <class Product>
KOKKOS_FORCEINLINE_FUNCTION int shift_of([[maybe_unused]] const Product& product) {
  if constexpr (is_shared<Product>) {
    return product.shift;
  } else {
    return 0;
  }
}

/// The product as a thread sees it, whose member is the low bits of its number.
template <class Product>
KOKKOS_FORCEINLINE_FUNCTION decltype(auto) seen_by([[maybe_unused]] Size thread, const Product& product) {
  if constexpr (is_shared<Product>) {
    return Product{product.operands, product.shift, static_cast<int>(thread) & ((1 << product.shift) - 1)};
  } else {
    return product;
  }
}

/// The sum over those lanes of each group of `lanes` that are the same member. The whole warp calls it.
template <class Sum>
KOKKOS_FORCEINLINE_FUNCTION Sum member_sum(Sum sum, int lane, int lanes, int shift) {
  for (int distance = lanes / 2; distance >= 1 << shift; distance /= 2) sum += shuffle(sum, lane ^ distance);
  return sum;
}

/// What a Krylov solver asks about y = A x: the dot products of a vector w with y, and of y with itself.
template <class Scalar>
struct ProductDots {
  Scalar wy;
  RealOf<Scalar> yy;

  KOKKOS_FORCEINLINE_FUNCTION static ProductDots of(const Scalar& w, const Scalar& y) {
    return {conjugate(w) * y, squared_magnitude(y)};
  }
  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const ProductDots& other) {
    wy += other.wy;
    yy += other.yy;
  }
};

/// y = A x, and its ProductDots.
template <class Scalar>
struct VectorWithDots {
  using Sum = PlainSum<Scalar>;
  using Input = Scalar;
  using Dots = ProductDots<Scalar>;
  const Scalar* x;
  Scalar* y;
  const Scalar* w;

  KOKKOS_FORCEINLINE_FUNCTION Input load(Size column) const { return x[column]; }
  Input load(Size base, Size distance) const { return in_register(x + base)[distance]; }
  void prefetch_input(Size column) const { prefetch(x, column); }
  void prefetch_output(Size row) const { prefetch(y, row); }
  KOKKOS_FORCEINLINE_FUNCTION static Sum term(const Scalar& value, const Input& input) {
    return Sum::product(value, input);
  }
  KOKKOS_FORCEINLINE_FUNCTION Dots store(Size row, const Sum& sum) const {
    const Dots dots = Dots::of(w[row], sum.value());
    y[row] = sum.value();
    return dots;
  }
};

/// A RowMeasure, by the kernel of the matrix's product.
template <class Scalar>
struct RowMagnitudes {
  struct Sum {
    RealOf<Scalar> largest;
    RealOf<Scalar> total;

    KOKKOS_FORCEINLINE_FUNCTION void operator+=(const Sum& other) {
      largest = max(largest, other.largest);
      total += other.total;
    }
  };
  using Input = RealOf<Scalar>;
  using Dots = NoSum;
  const Scalar* x;  ///< Null for the largest.
  Span<Scalar> y;

  KOKKOS_FORCEINLINE_FUNCTION Input load(Size column, Size distance = 0) const {
    return x != nullptr ? magnitude(x[column + distance]) : 1;
  }
  void prefetch_input(Size /*column*/) const {}
  void prefetch_output(Size /*row*/) const {}
  KOKKOS_FORCEINLINE_FUNCTION static Sum term(const Scalar& value, Input input) {
    const RealOf<Scalar> size = magnitude(value);
    return {size, size * input};
  }
  KOKKOS_FORCEINLINE_FUNCTION Dots store(Size row, const Sum& sum) const {
    y[row] = x != nullptr ? sum.total : sum.largest;
    return {};
  }
};

/// Whether X is stored by rows of `4 << shift` numbers, of which a load can bring 16 bytes.
template <class Space, class Scalar>
bool is_packed(DenseSpan<const Scalar> X, int shift) {
  return X.cols == 4 << shift && X.row_stride == X.cols && X.col_stride == 1 &&
         (on_cpu<Space> || reinterpret_cast<std::uintptr_t>(X.data) % 16 == 0);
}

/// X, or a packed copy in the workspace.
template <class Space, class Scalar>
KEEL_LAUNCHER DenseSpan<const Scalar> packed(const Context<Space>& context, Workspace<Space>& workspace,
                                             DenseSpan<const Scalar> X, int shift) {
  if (is_packed<Space>(X, shift)) return X;
  Scalar* const rows = workspace.template take<Scalar>(4 * X.rows << shift);
  for_each(
      context.space(), "keel::spmv::pack", X.rows << shift, KOKKOS_LAMBDA(Size k) {
        const Size i = k >> shift;
        const Size member = k - (i << shift);
        Scalar items[4];
        for (int v = 0; v < 4; ++v) items[v] = member + (v << shift) < X.cols ? X(i, member + (v << shift)) : Scalar{};
        for (int v = 0; v < 4; ++v) rows[((4 * i + v) << shift) + member] = items[v];
      });
  return {rows, X.rows, X.cols, 4 << shift, 1};
}

template <class Space>
inline constexpr Size vectors_per_pass = on_cpu<Space> ? 4 : 4 << SharedVectors<float>::largest_shift;

/// Calls `multiply(product)` with Products that cover the operands' vectors.
template <class Space, class Scalar, class Multiply>
void for_each_product(const Context<Space>& context, const SpmvOperands<Scalar>& all, const Multiply& multiply) {
  if (all.measure != RowMeasure::none) {
    multiply(RowMagnitudes<Scalar>{all.measure == RowMeasure::product ? all.x.data : nullptr, all.y.column(0)});
    return;
  }
  const Size most = all.precision != Precision::plain ? 1 : vectors_per_pass<Space>;
  for (Size v = 0; v < all.y.cols; v += most) {
    const Size count = min(all.y.cols - v, most);
    SpmvOperands<Scalar> some{all.alpha, all.x.columns(v, count), all.beta, all.y.columns(v, count), all.precision};
    Workspace workspace(context);
    if (count == 1) {
      const Scalar* const x = contiguous(context, workspace, all.x.column(v));
      if (all.precision == Precision::plain) {
        multiply(OneVector<PlainSum<Scalar>>{all.alpha, x, all.beta, all.y.column(v)});
      } else {
        multiply(OneVector<ExtendedSum<Scalar>>{all.alpha, x, all.beta, all.y.column(v)});
      }
    } else if constexpr (on_cpu<Space>) {
      some.x = packed(context, workspace, some.x, 0);
      multiply(FourVectors<Scalar, true>{some});
    } else if (count <= 4 && !is_packed<Space>(some.x, 0)) {
      multiply(FourVectors<Scalar, false>{some});
    } else {
      int shift = 0;
      while (4 << shift < count) ++shift;
      some.x = packed(context, workspace, some.x, shift);
      multiply(SharedVectors<Scalar>{some, shift});
    }
  }
}

}  // namespace keel::detail
