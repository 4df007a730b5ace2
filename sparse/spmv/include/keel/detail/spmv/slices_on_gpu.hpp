// The planned product on a GPU: a thread to each lane of a slice, or several that share its vectors.
#pragma once

#include <keel/detail/spmv/slice_columns.hpp>

namespace keel::detail {

template <class Space, class Scalar, class Index, class Product>
struct SlicesOnGpu {
  using Layout = SliceLayout<Space, Index>;
  using Sum = typename Product::Sum;
  using Input = typename Product::Input;
  using Dots = typename Product::Dots;
  static constexpr int lanes = Layout::lanes;
  static constexpr int batch = sizeof(Input) > 8 ? 3 : 5;

  Layout layout;
  const Scalar* values;
  Product product;
  Sum* piece_sums;  ///< For each warp of each piece, and each member.

  /// Prefetches the first of `count` items, a cache line to each lane: more than the registers could have under way.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static void prefetch_lines(const T* items, int count, int lane) {
    const int i = lane * static_cast<int>(gpu_line_bytes / sizeof(T));
    if (i < count) prefetch(items, i);
  }

  /// Adds `count` indices, each with `width` entries of its block, or fewer at the ends of the slice and of the block.
  /// There is no branch between the loads, so all are under way together.
  template <int count, int width, class Columns>
  KOKKOS_FORCEINLINE_FUNCTION static void add_batch(const Product& own, Sum& sum, const Columns& columns,
                                                    const Scalar* value, int steps_left, int block, int offset,
                                                    int lane) {
    decltype(columns.at(0)) index[count];
    Scalar entry[count][width];
    Input input[count][width];
    for (int i = 0; i < count; ++i) {
      const bool present = i * block < steps_left;
      index[i] = present ? columns.at(i * (Columns::lane_step == 0 ? 1 : lanes)) : Columns::padding;
      for (int k = 0; k < width; ++k) {
        entry[i][k] = present && offset + k < block ? load_once(value + (i * block + k) * lanes) : Scalar{};
      }
    }
    for (int i = 0; i < count; ++i) {
      const bool present = index[i] != Columns::padding;
      const Size column = columns.column(index[i], lane) + offset;
      for (int k = 0; k < width; ++k) input[i][k] = present && offset + k < block ? own.load(column + k) : Input{};
    }
    for (int i = 0; i < count; ++i) {
      for (int k = 0; k < width; ++k) sum += own.term(entry[i][k], input[i][k]);
    }
  }

  /// The sum of a(i, j) x(j) over one lane of a slice.
  template <bool blocked, class Columns>
  KOKKOS_FORCEINLINE_FUNCTION Sum sum_lane(const Product& own, const Slice& slice, Columns columns, int lane) const {
    constexpr int width = blocked ? 3 : 1;
    constexpr int count = batch / width;
    const int block = blocked ? slice.run_length : 1;
    const Scalar* value = values + Size{slice.first_step} * lanes;
    // Scattered columns need all of the cache for x.
    if constexpr (!std::is_same_v<Columns, WideColumns<Index>>) {
      prefetch_lines(value, slice.steps * lanes, lane);
      if (!blocked && Columns::lane_step != 0) prefetch_lines(columns.next, slice.steps * lanes, lane);
    }
    value += lane;
    columns.next += lane * Columns::lane_step;
    Sum sum{};
    KEEL_UNROLL(1)
    for (int left = slice.steps; left > 0; left -= count * block) {
      KEEL_UNROLL(1)
      for (int offset = 0; offset < block; offset += width) {
        add_batch<count, width>(own, sum, columns, value + offset * lanes, left, block, offset, lane);
      }
      value += count * block * lanes;
      columns.next += count * (Columns::lane_step == 0 ? 1 : lanes);
    }
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION Dots operator()(const Share<Space>& share) const {
    Dots dots{};
    const int shift = shift_of(product);
    share.each([&](Size thread) {
      const Product& own = seen_by(thread, product);
      const Size position = thread >> shift;
      const Size s = position >> gpu_warp_shift;
      const auto lane = static_cast<int>(position & (gpu_warp_size - 1));
      const Slice slice = layout.slices[s];
      const Index row = s < layout.row_slices ? layout.row_at(position) : Index{Layout::none};
      Sum sum = with_columns(layout, s, slice, [&](const auto& columns, auto blocked) {
        return sum_lane<decltype(blocked)::value>(own, slice, columns, lane);
      });
      if (row != Layout::none) dots += own.store(row, sum);
      if (s < layout.row_slices) return;
      const auto in_warp = static_cast<int>(thread & (gpu_warp_size - 1));
      const Size warp = (thread >> gpu_warp_shift) - (layout.row_slices << shift);
      sum = member_sum(sum, in_warp, gpu_warp_size, shift);
      if (in_warp < 1 << shift) piece_sums[(warp << shift) + in_warp] = sum;
    });
    return dots;
  }
};

}  // namespace keel::detail
