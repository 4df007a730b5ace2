// Block matrices as plain host data, and the check of a triangular solve against its definition.
#pragma once

#include "matrices.hpp"

#include <keel/trsm.hpp>

#include <complex>

namespace keel::test {

template <class Scalar>
struct HostBlocks {
  HostMatrix<double> pattern;
  BlockFormat format;
  std::vector<Scalar> values;

  [[nodiscard]] Size place(Size k, int i, int j) const {
    return (k * format.size + (format.order == BlockOrder::row_major ? i : j)) * format.size +
           (format.order == BlockOrder::row_major ? j : i);
  }

  /// Calls `visit(row, column, place)` for each scalar entry.
  template <class Visit>
  void each(const Visit& visit) const {
    const int n = format.size;
    Size k = 0;
    pattern.each(Op::none, [&](Size row, Size column, double /*one*/) {
      for (int e = 0; e < n * n; ++e) visit(row * n + e / n, column * n + e % n, place(k, e / n, e % n));
      ++k;
    });
  }

  [[nodiscard]] BsrMatrix<Scalar> bsr() const {
    const auto based = [&](std::vector<int> indices) {
      for (int& index : indices) index += format.base;
      return view_of(indices);
    };
    return {Space(),         pattern.rows(), pattern.cols, based(pattern.offsets), based(pattern.columns),
            view_of(values), format};
  }

  [[nodiscard]] bool is_used(Size i, Size j, const TrsmOptions& options) const {
    if (options.diagonal == Diagonal::whole && i / format.size == j / format.size) return true;
    return i == j ? options.diagonal != Diagonal::unit : (i > j) == (options.triangle == Triangle::lower);
  }
};

/// A dominant triangle, with NaN in all that a solve must ignore. The rows of a whole diagonal block are rotated, so
/// that it needs pivoting.
template <class Scalar>
HostBlocks<Scalar> random_triangle(const HostMatrix<double>& pattern, BlockFormat format, const TrsmOptions& options,
                                   Random& random) {
  const int n = format.size;
  HostBlocks<Scalar> A{pattern, format, random.values<Scalar>(static_cast<Size>(pattern.columns.size()) * n * n)};
  const int rotation = options.diagonal == Diagonal::whole ? 1 : 0;
  A.each([&](Size i, Size j, Size place) {
    Scalar& value = A.values[place];
    const int length = n * (pattern.offsets[i / n + 1] - pattern.offsets[i / n]);
    const bool dominant = i / n == j / n && (i + rotation) % n == j % n;
    value = !A.is_used(i, j, options) ? nan<Scalar>
            : dominant                ? value + Scalar{3}
                                      : value / static_cast<RealOf<Scalar>>(2 * length);
  });
  return A;
}

/// op(X), with `pad` unused items after each stored column.
template <class Scalar>
struct Sides {
  Size rows;
  Size cols;
  Op op = Op::none;
  Size pad = 0;
  std::vector<Scalar> items = std::vector<Scalar>(leading() * (op == Op::none ? cols : rows), poison<Scalar>);

  [[nodiscard]] Size leading() const { return (op == Op::none ? rows : cols) + pad; }
  [[nodiscard]] Size place(Size i, Size j) const { return op == Op::none ? i + j * leading() : j + i * leading(); }
  [[nodiscard]] Scalar at(Size i, Size j) const {
    return detail::conjugate_if(op == Op::conjugate_transpose, items[place(i, j)]);
  }

  void randomise(Random& random) {
    const auto values = random.values<Scalar>(rows * cols);
    for (Size k = 0; k < rows * cols; ++k) items[place(k % rows, k / rows)] = values[k];
  }

  [[nodiscard]] auto in(const Kokkos::View<Scalar*>& array) const {
    const Kokkos::LayoutStride layout(leading() - pad, 1, op == Op::none ? cols : rows, leading());
    return WithOp{Kokkos::View<Scalar**, Kokkos::LayoutStride>(array.data(), layout), op};
  }
};

/// Each entry of op(A) op(X) - alpha op(B), from a plain serial loop in long double, is within the backward error of a
/// substitution, and X's padding is untouched.
template <class Scalar>
void expect_substitution(const HostBlocks<Scalar>& A, Op op, const TrsmOptions& options, Scalar alpha,
                         const Sides<Scalar>& B, Sides<Scalar> X) {
  using Wide = std::complex<long double>;
  const auto wide = [](const Scalar& value) { return Wide(detail::real_part(value), detail::imag_part(value)); };
  const auto size_of = [](const Wide& value) { return std::abs(value.real()) + std::abs(value.imag()); };
  const int n = A.format.size;
  std::vector<Wide> rest(B.rows * B.cols);
  std::vector<long double> sizes(rest.size());
  std::vector<int> lengths(B.rows, n + 8);
  const auto add = [&](Size i, Size j, const Wide& a, const Wide& x) {
    rest[i * B.cols + j] += Wide(a.real() * x.real() - a.imag() * x.imag(), a.real() * x.imag() + a.imag() * x.real());
    // The inverse of a whole block spreads the error over the block's rows.
    sizes[(options.diagonal == Diagonal::whole ? i / n * n : i) * B.cols + j] += size_of(a) * size_of(x);
  };
  for (Size k = 0; k < B.rows * B.cols; ++k) {
    add(k / B.cols, k % B.cols, -wide(alpha), wide(B.at(k / B.cols, k % B.cols)));
    if (options.diagonal == Diagonal::unit) add(k / B.cols, k % B.cols, 1, wide(X.at(k / B.cols, k % B.cols)));
  }
  A.each([&](Size i, Size k, Size place) {
    if (!A.is_used(i, k, options)) return;
    if (op != Op::none) std::swap(i, k);
    ++lengths[i];
    const Wide entry = wide(detail::conjugate_if(op == Op::conjugate_transpose, A.values[place]));
    for (Size j = 0; j < B.cols; ++j) add(i, j, entry, wide(X.at(k, j)));
  });
  for (Size k = 0; k < B.rows * B.cols; ++k) {
    const Size i = k / B.cols;
    const long double size = sizes[(options.diagonal == Diagonal::whole ? i / n * n : i) * B.cols + k % B.cols];
    ASSERT_LE(size_of(rest[k]), 2 * lengths[i] * detail::unit_roundoff<RealOf<Scalar>> * size)
        << "row " << i << ", side " << k % B.cols;
    X.items[X.place(i, k % B.cols)] = poison<Scalar>;
  }
  EXPECT_TRUE(same_bits(X.items, std::vector(X.items.size(), poison<Scalar>))) << "a write to the padding";
}

}  // namespace keel::test
