// The rows of small row-major blocks. Where their width is a constant, a kernel has them in registers, and a GPU moves
// two entries at a time: the set-up's kernels are bound by the number of their scattered loads.
#pragma once

#include <keel/detail/core/row_groups.hpp>

namespace keel::detail {

/// Calls `body(width)`, with a constant for the numbers of near-null vectors of diffusion and of elasticity.
template <class Body>
KOKKOS_FORCEINLINE_FUNCTION void with_common_width(int n, const Body& body) {
  n == 1   ? body(FixedBlockSize<1>())
  : n == 3 ? body(FixedBlockSize<3>())
  : n == 6 ? body(FixedBlockSize<6>())
           : body(n);
}

/// Its array must start at a multiple of n entries from one of the workspace.
template <class Scalar, int n>
struct alignas(n % 2 == 0 && sizeof(Scalar) <= 8 ? 2 * sizeof(Scalar) : alignof(Scalar)) BlockRow : Several<Scalar, n> {
};

/// Something that gives the row's entries by [].
template <class Scalar, int n>
KOKKOS_FORCEINLINE_FUNCTION BlockRow<Scalar, n> read_row(const Scalar* first, FixedBlockSize<n> /*width*/) {
  return *reinterpret_cast<const BlockRow<Scalar, n>*>(first);
}
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION const Scalar* read_row(const Scalar* first, int /*width*/) {
  return first;
}

/// Calls `change(row)`, which may write its entries.
template <class Scalar, int n, class Change>
KOKKOS_FORCEINLINE_FUNCTION void change_row(Scalar* first, FixedBlockSize<n> width, const Change& change) {
  BlockRow<Scalar, n> row = read_row(first, width);
  change(row);
  *reinterpret_cast<BlockRow<Scalar, n>*>(first) = row;
}
template <class Scalar, class Change>
KOKKOS_FORCEINLINE_FUNCTION void change_row(Scalar* first, int /*width*/, const Change& change) {
  change(first);
}

/// The same for a column of a square block.
template <class Scalar, int n, class Change>
KOKKOS_FORCEINLINE_FUNCTION void change_column(Scalar* first, FixedBlockSize<n> /*side*/, const Change& change) {
  Several<Scalar, n> column;
  for (int i = 0; i < n; ++i) column[i] = first[i * n];
  change(column);
  for (int i = 0; i < n; ++i) first[i * n] = column[i];
}
template <class Scalar, class Change>
KOKKOS_FORCEINLINE_FUNCTION void change_column(Scalar* first, int side, const Change& change) {
  Span<Scalar> column{first, side, side};
  change(column);
}

}  // namespace keel::detail
