#pragma once

#include <keel/detail/span.hpp>

namespace keel::detail {

/// Writes a block's inverse, by rows, by Gauss-Jordan elimination with partial pivoting. `swaps` is for its own use,
/// with an item to a row. False if a pivot is exactly zero.
template <class Scalar>
KOKKOS_INLINE_FUNCTION bool invert_block(DenseSpan<const Scalar> block, Scalar* inverse, int* swaps) {
  const auto n = static_cast<int>(block.rows);
  const DenseSpan<Scalar> M{inverse, n, n, n, 1};
  const auto exchange = [](Scalar& a, Scalar& b) {
    const Scalar kept = a;
    a = b;
    b = kept;
  };
  for (int i = 0; i < n * n; ++i) inverse[i] = block(i / n, i % n);
  bool regular = true;
  for (int k = 0; k < n; ++k) {
    int best = k;
    for (int i = k + 1; i < n; ++i) best = magnitude(M(i, k)) > magnitude(M(best, k)) ? i : best;
    swaps[k] = best;
    for (int j = 0; j < n; ++j) exchange(M(k, j), M(best, j));
    const Scalar pivot = M(k, k);
    regular = regular && pivot != Scalar{};
    M(k, k) = 1;
    for (int j = 0; j < n; ++j) M(k, j) /= pivot;
    for (int i = 0; i < n; ++i) {
      if (i == k) continue;
      const Scalar factor = M(i, k);
      M(i, k) = 0;
      for (int j = 0; j < n; ++j) M(i, j) -= factor * M(k, j);
    }
  }
  for (int k = n - 1; k >= 0; --k) {
    for (int i = 0; i < n; ++i) exchange(M(i, k), M(i, swaps[k]));
  }
  return regular;
}

}  // namespace keel::detail
