// How kernels see a matrix of blocks. CSR is the case of blocks of one.
#pragma once

#include <keel/detail/formats/group_by_row.hpp>
#include <keel/modes.hpp>

namespace keel::detail {

/// A pattern whose arrays may count from 1.
template <class Index, class Offset>
using BasedPattern = Pattern<Index, Offset, true>;

template <class Scalar, class Index, class Offset>
struct BlockArrays : BasedPattern<Index, Offset> {
  const Scalar* values;
  int size;
  bool by_rows;  ///< The order within a block.

  KOKKOS_FORCEINLINE_FUNCTION DenseSpan<const Scalar> block(Size k) const {
    return {values + k * size * size, size, size, by_rows ? size : 1, by_rows ? 1 : size};
  }

  /// The scalar at a position, or 0.
  KOKKOS_FORCEINLINE_FUNCTION Scalar entry(Size i, Size j) const {
    const Size k = this->find(i / size, j / size);
    return k < 0 ? Scalar{} : block(k)(i % size, j % size);
  }
};

/// A pattern that owns its arrays.
template <class Memory, class Index, class Offset>
struct OwnedPattern {
  Size cols = 0;
  int base = 0;
  Kokkos::View<Offset*, Memory> offsets;
  Kokkos::View<Index*, Memory> columns;

  [[nodiscard]] BasedPattern<Index, Offset> pattern() const {
    return {static_cast<Size>(offsets.size()) - 1,
            cols,
            static_cast<Size>(columns.size()),
            offsets.data(),
            columns.data(),
            base};
  }
};

/// The pattern of a matrix or of its transpose, with the way back to the matrix's own blocks.
template <class Index, class Offset>
struct OrientedPattern : BasedPattern<Index, Offset> {
  const Offset* places;  ///< Null if each block is in its own place.

  KOKKOS_FORCEINLINE_FUNCTION Size place(Size k) const { return places != nullptr ? static_cast<Size>(places[k]) : k; }
};

/// The values of the transpose are the places of its entries in A.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void transpose_pattern(const Context<Space>& context, BasedPattern<Index, Offset> A,
                                     CsrOutput<Offset, Index, Offset> out) {
  Workspace workspace(context);
  Index* const columns = A.base != 0 ? workspace.template take<Index>(A.nnz) : nullptr;
  Offset* const places = workspace.template take<Offset>(A.nnz);
  for_each(
      context.space(), "keel::orient", A.nnz, KOKKOS_LAMBDA(Size k) {
        if (columns != nullptr) columns[k] = static_cast<Index>(A.column(k));
        places[k] = static_cast<Offset>(k);
      });
  const Span<const Index> new_rows{columns != nullptr ? columns : A.columns, A.nnz};
  group_by_row<Space, Offset, Index, Offset>(
      context, {A.cols, A.rows, new_rows, rows_of_entries(context, workspace, A), {places, A.nnz}}, false, out);
}

extern template void transpose_pattern(const Context<>&, BasedPattern<std::int32_t, std::int32_t>,
                                       CsrOutput<std::int32_t, std::int32_t, std::int32_t>);

/// A transpose is in the workspace.
template <class Space, class Index, class Offset>
OrientedPattern<Index, Offset> orient(const Context<Space>& context, Workspace<Space>& workspace, Op op,
                                      BasedPattern<Index, Offset> A) {
  if (op == Op::none) return {A, nullptr};
  const CsrOutput<Offset, Index, Offset> out{workspace.template take<Offset>(A.cols + 1),
                                             workspace.template take<Index>(A.nnz),
                                             workspace.template take<Offset>(A.nnz)};
  transpose_pattern(context, A, out);
  return {{A.cols, A.rows, A.nnz, out.offsets, out.columns}, out.values};
}

}  // namespace keel::detail
