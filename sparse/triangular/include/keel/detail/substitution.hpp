// One triangular solve as its kernels see it, and the arithmetic of a block row that is small enough to unroll.
// A Value there is a Scalar, or the Scalars of several right-hand sides.
#pragma once

#include <keel/detail/row_schedule.hpp>
#include <keel/trsm_options.hpp>

namespace keel::detail {

inline constexpr int largest_unrolled_block = 6;

/// Calls `run(size)` with an integral_constant: the block size if it is unrolled, and otherwise 0.
template <int size = largest_unrolled_block, class Run>
void with_block_size(int actual, const Run& run) {
  if constexpr (size > 0) {
    if (actual != size)
      return with_block_size<size - 1>(actual, run);  // NOLINT(readability-avoid-return-with-void-value)
  }
  run(std::integral_constant<int, size>());
}

/// The kernels never conjugate A: conj(A) x = b is solved as A conj(x) = conj(b).
template <class Scalar, class Index, class Offset>
struct Substitution : ScheduleArrays<Index, Offset> {
  using Row = ScheduledRow<Index, Offset>;

  const Scalar* values;
  int block_size;
  bool by_rows;  ///< Of op(A)'s blocks.
  Diagonal diagonal;
  const Scalar* inverses;  ///< Of whole diagonal blocks, by block row.

  Coefficient<Scalar> alpha;
  DenseSpan<const Scalar> B;
  bool conjugates_b;    ///< Before alpha.
  bool conjugates_rhs;  ///< After alpha.
  DenseSpan<Scalar> X;
  bool conjugates_x;
  DenseSpan<Scalar> unfinished;  ///< Sums in X's shape, for whole diagonal blocks that are not unrolled.

  Size* pivot;
  int base;

  KOKKOS_FORCEINLINE_FUNCTION Scalar right_side(const Scalar& factor, Size i, Size j) const {
    return conjugate_if(conjugates_rhs, factor * conjugate_if(conjugates_b, B(i, j)));
  }

  KOKKOS_FORCEINLINE_FUNCTION DenseSpan<const Scalar> block(Size place, int n) const {
    return {values + place * n * n, n, n, by_rows ? n : 1, by_rows ? 1 : n};
  }

  /// Unsigned, the -1 that stands for none is the largest.
  KOKKOS_INLINE_FUNCTION void note_zero_pivot(Size row) const {
    Kokkos::atomic_fetch_min(reinterpret_cast<unsigned long long*>(pivot), static_cast<unsigned long long>(row + base));
  }

  /// 1 where the solve divides by nothing.
  KOKKOS_FORCEINLINE_FUNCTION Scalar diagonal_entry(const Row& row, int n, int i) const {
    return diagonal == Diagonal::triangular && row.diagonal != Row::missing
               ? values[(Size{n} * row.diagonal + i) * n + i]
               : Scalar{1};
  }

  /// What a row's sum is multiplied by, from its entry on the diagonal.
  KOKKOS_FORCEINLINE_FUNCTION Scalar scale_of(const Row& row, int n, int i) const {
    const Scalar entry = diagonal_entry(row, n, i);
    if (entry == Scalar{}) note_zero_pivot(row.row);
    return Scalar{1} / entry;
  }

  /// The same for a whole block row, with its loads under way together.
  template <int n>
  KOKKOS_FORCEINLINE_FUNCTION void find_scales(const Row& row, Scalar (&scales)[n]) const {
    bool singular = false;
    for (int i = 0; i < n; ++i) scales[i] = diagonal_entry(row, n, i);
    for (int i = 0; i < n; ++i) {
      singular |= scales[i] == Scalar{};
      scales[i] = Scalar{1} / scales[i];
    }
    if (singular) note_zero_pivot(row.row);
  }

  template <int n, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void subtract_block(Value (&sum)[n], const Scalar* entries, const Value* x) const {
    if (by_rows) {
      KEEL_UNROLL(36)
      for (int k = 0; k < n * n; ++k) sum[k / n] -= entries[k] * x[k % n];
    } else {
      KEEL_UNROLL(36)
      for (int k = 0; k < n * n; ++k) sum[k % n] -= entries[k] * x[k / n];
    }
  }

  template <int n, bool from_the_end, class Value>
  KOKKOS_FORCEINLINE_FUNCTION static void substitute_within(Value (&sum)[n], DenseSpan<const Scalar> T,
                                                            const Scalar (&scales)[n]) {
    const auto at = [](int turn) { return from_the_end ? n - 1 - turn : turn; };
    KEEL_UNROLL(6)
    for (int j = 0; j < n; ++j) {
      sum[at(j)] = scales[at(j)] * sum[at(j)];
      KEEL_UNROLL(6)
      for (int i = j + 1; i < n; ++i) sum[at(i)] -= T(at(i), at(j)) * sum[at(j)];
    }
  }

  /// Turns a row's sums into its part of the solution.
  template <int n, class Value>
  KOKKOS_FORCEINLINE_FUNCTION void solve_diagonal(Value (&sum)[n], const Row& row, const Scalar (&scales)[n]) const {
    if (row.diagonal == Row::missing) return;
    if (diagonal == Diagonal::whole) {
      const Scalar* const inverse = inverses + Size{n} * n * row.row;
      Value product[n]{};
      KEEL_UNROLL(36)
      for (int k = 0; k < n * n; ++k) product[k / n] -= -inverse[k] * sum[k % n];
      for (int i = 0; i < n; ++i) sum[i] = product[i];
    } else if (this->backwards) {
      substitute_within<n, true>(sum, block(row.diagonal, n), scales);
    } else {
      substitute_within<n, false>(sum, block(row.diagonal, n), scales);
    }
  }
};

}  // namespace keel::detail
