// What the kernels of a sparse product A B share.
#pragma once

#include <keel/detail/core/row_groups.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

/// The patterns of two factors, and the rows of their product that one run of the kernels owns: those for which A's
/// row has from `least` to `most` entries. A's rows need not be sorted.
template <class Index, class Offset>
struct ProductTerm {
  OrientedPattern<Index, Offset> A;
  BasedPattern<Index, Offset> B;
  Size least;
  Size most;

  KOKKOS_FORCEINLINE_FUNCTION bool owns(Size length) const { return length >= least && length <= most; }
};

/// The values of a matrix whose blocks may be rectangular.
template <class Scalar>
struct BlockValues {
  const Scalar* data;
  int rows;
  int cols;
  int row_stride;
  int col_stride;
  int block_stride;
  bool conjugated;

  /// Each block's conjugate transpose. With a transposed OrientedPattern, it gives the matrix's.
  [[nodiscard]] BlockValues adjoint() const {
    return {data, cols, rows, col_stride, row_stride, block_stride, !conjugated};
  }

  KOKKOS_FORCEINLINE_FUNCTION const Scalar* block(Size k) const { return data + k * block_stride; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar read(const Scalar* address) const { return conjugate_if(conjugated, *address); }
};

/// Blocks that follow each other without gaps.
template <class Scalar>
BlockValues<Scalar> packed_blocks(const Scalar* data, int rows, int cols, bool by_rows = true) {
  return {data, rows, cols, by_rows ? cols : 1, by_rows ? 1 : rows, rows * cols, false};
}

template <class Scalar, class Index, class Offset>
BlockValues<Scalar> values_of(const BlockArrays<Scalar, Index, Offset>& A) {
  return packed_blocks(A.values, A.size, A.size, A.by_rows);
}

/// All that the numeric phase reads and writes. B's values are never conjugated.
template <class Scalar, class Index, class Offset>
struct ProductArrays : ProductTerm<Index, Offset> {
  BlockValues<Scalar> a;
  BlockValues<Scalar> b;
  BasedPattern<Index, Offset> C;
  Size longest;  ///< Of the rows of C that the term owns.
  Scalar* values;
  bool by_rows;         ///< The order within C's blocks.
  bool merges = false;  ///< As in its ProductPattern.
};

/// Whether B has so many more columns than entries that a CPU's thread should keep no array with an item for each.
template <class Index, class Offset>
bool hypersparse(const BasedPattern<Index, Offset>& B) {
  return B.cols / 16 > B.nnz + 4096;
}

/// The threads among which a CPU shares the rows of A.
template <class Space, class Index, class Offset, bool based>
Size workers_for(const Space& space, const Pattern<Index, Offset, based>& A) {
  return min<Size>(space.concurrency(), min(A.nnz / 256, A.rows) + 1);
}

/// Calls `body(worker, row)` for each row. A worker takes a run of rows at a time, so it can keep scratch of its own.
template <class Space, class Body>
void for_each_row_by_worker(const Space& space, const char* label, Size rows, Size workers, const Body& body) {
  const Size run = min<Size>(rows / (16 * workers) + 1, 1024);
  Size taken = 0;
  for_each_task(space, label, workers, [&](Size worker) {
    for (Size first = atomic_increment(&taken) * run; first < rows; first = atomic_increment(&taken) * run) {
      for (Size row = first; row < min(first + run, rows); ++row) body(worker, row);
    }
  });
}

template <class Index, class Offset, bool based>
double mean_length(const Pattern<Index, Offset, based>& A) {
  return static_cast<double>(A.nnz) / static_cast<double>(max<Size>(A.rows, 1));
}

}  // namespace keel::detail
