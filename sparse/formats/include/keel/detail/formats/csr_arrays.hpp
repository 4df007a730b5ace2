// How kernels see a CSR matrix.
#pragma once

#include <keel/detail/core/search.hpp>
#include <keel/detail/core/sort.hpp>
#include <keel/detail/core/span.hpp>

namespace keel::detail {

/// Its functions count from 0. If it is `based`, its arrays count from `base`.
template <class Index, class Offset, bool based = false>
struct Pattern {
  Size rows;
  Size cols;
  Size nnz;
  const Offset* offsets;
  const Index* columns;
  int base = 0;

  /// Arrays that count from 0 serve a kernel that allows any base.
  template <bool any_base, class = std::enable_if_t<any_base && !based>>
  operator Pattern<Index, Offset, any_base>() const {
    return {rows, cols, nnz, offsets, columns};
  }

  KOKKOS_FORCEINLINE_FUNCTION Size start(Size row) const {
    return static_cast<Size>(offsets[row]) - (based ? base : 0);
  }
  KOKKOS_FORCEINLINE_FUNCTION Size length(Size row) const { return start(row + 1) - start(row); }
  KOKKOS_FORCEINLINE_FUNCTION Size column(Size k) const { return static_cast<Size>(columns[k]) - (based ? base : 0); }

  /// The row that holds entry k. It is a galloping search from row `from`, and quick if it ends near there.
  KOKKOS_FORCEINLINE_FUNCTION Size row_of(Size k, Size from = 0) const {
    Size step = 1;
    for (; from + step < rows && start(from + step) <= k; step *= 2) from += step;
    return partition_point(from + 1, min(from + step, rows), [&](Size row) { return start(row) > k; }) - 1;
  }

  /// The same by a whole warp, whose lanes look at 32 rows in each trip to the memory.
  KOKKOS_FORCEINLINE_FUNCTION Size row_by_warp(Size k, int lane) const {
    Size row = 0;
    for (Size step = rows; step > 1;) {
      step = (step + gpu_warp_size - 1) >> gpu_warp_shift;
      row += (count_bits(ballot(start(min(row + lane * step, rows)) <= k)) - 1) * step;
    }
    return row;
  }

  /// Calls `body(row, k)` for a share of the entries: the way to walk a matrix whose rows may be skewed.
  template <class Space, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_entry(const Share<Space>& share, const Body& body) const {
    Size row = 0;
    share.each([&](Size k) {
      row = row_of(k, row);
      body(row, k);
    });
  }

  /// The first entry of the row whose column is `wanted` or more; the row's end if there is none.
  KOKKOS_FORCEINLINE_FUNCTION Size lower_bound(Size row, Size wanted) const {
    return partition_point(start(row), start(row + 1), [&](Size k) { return column(k) >= wanted; });
  }

  /// The entry at a position, or -1.
  KOKKOS_FORCEINLINE_FUNCTION Size find(Size row, Size wanted) const {
    const Size k = lower_bound(row, wanted);
    return k < start(row + 1) && column(k) == wanted ? k : -1;
  }
};

template <class Scalar, class Index, class Offset>
struct CsrArrays : Pattern<Index, Offset> {
  const Scalar* values;
};

template <class Scalar, class Index>
struct Triplets {
  Size rows;
  Size cols;
  Span<const Index> row;
  Span<const Index> column;
  Span<const Scalar> value;
};

/// Arrays that a kernel fills.
template <class Scalar, class Index, class Offset>
struct CsrOutput {
  Offset* offsets;
  Index* columns;
  Scalar* values;
};

template <class Matrix>
CsrArrays<typename Matrix::scalar_type, typename Matrix::index_type, typename Matrix::offset_type> arrays_of(
    const Matrix& A) {
  return {{A.rows(), A.cols(), A.nnz(), A.offsets().data(), A.columns().data()}, A.values().data()};
}

}  // namespace keel::detail
