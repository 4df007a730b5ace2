// A pattern that is found row by row, with room to spare in each, and then packed.
#pragma once

#include <keel/detail/multigrid/level_pattern.hpp>

namespace keel::detail {

/// Adds an item to a list of `length` in ascending order.
KOKKOS_INLINE_FUNCTION void insert_in_order(int* list, int length, int item) {
  for (; length > 0 && list[length - 1] > item; --length) list[length] = list[length - 1];
  list[length] = item;
}

struct SpreadRows {
  const int* columns;
  const int* starts;  ///< If it is null, the rows are `stride` apart.
  int stride;
};

/// `lengths` has one more item than there are rows, and becomes the offsets. It waits for the context.
template <class Space>
KEEL_LAUNCHER OwnedPattern<MemoryOf<Space>, int, int> close_gaps(const Context<Space>& context, Size cols,
                                                                 const Kokkos::View<int*, MemoryOf<Space>>& lengths,
                                                                 SpreadRows spread) {
  const Size rows = static_cast<Size>(lengths.size()) - 1;
  require_fits<int>(amg_routine, {"the room for a level's entries", rows * spread.stride});
  int* const offsets = lengths.data();
  exclusive_scan(context, offsets, rows);
  const auto packed = keep<int>(context, amg_routine, fetch(context.space(), offsets + rows));
  int* const columns = packed.data();
  for_each(
      context.space(), "keel::amg::close_gaps", rows, KOKKOS_LAMBDA(Size row) {
        const int* from = spread.columns + (spread.starts != nullptr ? spread.starts[row] : row * spread.stride);
        for (int k = offsets[row], last = offsets[row + 1]; k < last; ++k) columns[k] = *from++;
      });
  return {cols, 0, lengths, packed};
}

/// A pattern's transpose, with the places of its entries in that pattern.
template <class Space>
struct KeptTranspose : OwnedPattern<MemoryOf<Space>, int, int> {
  Kokkos::View<int*, MemoryOf<Space>> places;

  KeptTranspose() = default;
  KeptTranspose(const Context<Space>& context, BasedPattern<int, int> A) {
    this->cols = A.rows;
    this->offsets = keep<int>(context, amg_routine, A.cols + 1);
    this->columns = keep<int>(context, amg_routine, A.nnz);
    places = keep<int>(context, amg_routine, A.nnz);
    transpose_pattern(context, A, CsrOutput<int, int, int>{this->offsets.data(), this->columns.data(), places.data()});
  }

  [[nodiscard]] OrientedPattern<int, int> oriented() const { return {this->pattern(), places.data()}; }
};

}  // namespace keel::detail
