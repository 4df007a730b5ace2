#pragma once

#include <keel/detail/launch.hpp>
#include <keel/detail/span.hpp>

namespace keel::detail {

enum class Pivoting {
  partial,
  positive,  ///< No rows are exchanged, and each pivot must be positive: a Hermitian block's are if it is definite.
};

/// Inverts an n x n block in place, by Gauss-Jordan elimination. A whole warp calls it. `swaps` is for its own use,
/// with an item to a row. False if a pivot is exactly zero or, without exchanges, not positive.
template <class Space, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION bool invert_block(int lane, int n, Scalar* block, int* swaps, Pivoting pivoting) {
  constexpr int lanes = warp_size<Space>;
  const auto M = [&](int i, int j) -> Scalar& { return block[i * n + j]; };
  const auto exchange = [](Scalar& a, Scalar& b) {
    const Scalar kept = a;
    a = b;
    b = kept;
  };
  bool regular = true;
  for (int k = 0; k < n; ++k) {
    warp_barrier();
    int best = k;
    for (int i = k + 1; pivoting == Pivoting::partial && i < n; ++i)
      best = magnitude(M(i, k)) > magnitude(M(best, k)) ? i : best;
    const Scalar pivot = M(best, k);
    regular = regular && (pivoting == Pivoting::partial ? pivot != Scalar{} : real_part(pivot) > 0);
    warp_barrier();
    if (lane == 0) swaps[k] = best;
    for (int j = lane; j < n; j += lanes) {
      exchange(M(k, j), M(best, j));
      M(k, j) = (j == k ? Scalar{1} : M(k, j)) / pivot;
    }
    warp_barrier();
    for (int i = lane; i < n; i += lanes) {
      if (i == k) continue;
      const Scalar factor = M(i, k);
      M(i, k) = 0;
      for (int j = 0; j < n; ++j) M(i, j) -= factor * M(k, j);
    }
  }
  warp_barrier();
  for (int i = lane; i < n; i += lanes) {
    for (int k = n - 2; k >= 0; --k) exchange(M(i, k), M(i, swaps[k]));
  }
  warp_barrier();
  return regular;
}

/// Copies `entry(i, j)` into the block, by rows, and inverts it there with pivoting.
template <class Space, class Scalar, class Entry>
KOKKOS_INLINE_FUNCTION bool invert_into(int lane, int n, Scalar* block, int* swaps, const Entry& entry) {
  for (int k = lane; k < n * n; k += warp_size<Space>) block[k] = entry(k / n, k % n);
  return invert_block<Space>(lane, n, block, swaps, Pivoting::partial);
}

}  // namespace keel::detail
