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

/// A transpose is in the workspace.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER OrientedPattern<Index, Offset> orient(const Context<Space>& context, Workspace<Space>& workspace, Op op,
                                                    BasedPattern<Index, Offset> A) {
  if (op == Op::none) return {A, nullptr};
  const CsrOutput<Offset, Index, Offset> out{workspace.template take<Offset>(A.cols + 1),
                                             workspace.template take<Index>(A.nnz),
                                             workspace.template take<Offset>(A.nnz)};
  Workspace inner(context);
  Index* const columns = inner.template take<Index>(A.nnz);
  Offset* const places = inner.template take<Offset>(A.nnz);
  for_each(
      context.space(), "keel::orient", A.nnz, KOKKOS_LAMBDA(Size k) {
        columns[k] = static_cast<Index>(A.column(k));
        places[k] = static_cast<Offset>(k);
      });
  group_by_row<Space, Offset, Index, Offset>(
      context, {A.cols, A.rows, {columns, A.nnz}, rows_of_entries(context, inner, A), {places, A.nnz}}, false, out);
  return {{A.cols, A.rows, A.nnz, out.offsets, out.columns}, out.values};
}

extern template OrientedPattern<std::int32_t, std::int32_t> orient(const Context<>&,
                                                                   Workspace<Kokkos::DefaultExecutionSpace>&, Op,
                                                                   BasedPattern<std::int32_t, std::int32_t>);

}  // namespace keel::detail
