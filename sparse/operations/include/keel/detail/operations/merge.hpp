// The union of two patterns, by the merge path of Green, McColl and Bader (ICS 2012). Their entries and the ends of
// their rows form one ordered sequence of items, and that is cut into equal segments: so neither a huge row nor many
// empty ones unbalance the work. On a GPU a thread merges a segment, a warp a run of segments, and a team a tile of
// runs.
#pragma once

#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

/// A lane can take each item, and the number is odd, so that the lanes seldom meet in one bank of scratch.
inline constexpr int segment_items = gpu_warp_size - 1;
inline constexpr int segments_per_run = gpu_warp_size;
inline constexpr int segments_per_tile = 128;
inline constexpr int tile_items = segment_items * segments_per_tile;

/// Bit j of a mask says whether the segment's j-th entry of the union takes the next entry of that operand.
template <class Offset>
struct alignas(4 * sizeof(Offset)) Segment {
  Offset first_a;
  Offset first_b;
  std::uint32_t from_a;
  std::uint32_t from_b;
};

template <class Offset>
struct MergeArrays {
  Size count;
  Segment<Offset>* segments;
  Size* run_starts;       ///< Each run's first entry in the union, and then the total.
  std::uint16_t* within;  ///< Each segment's first entry, counted from its run's.
  std::uint32_t* emits;   ///< The items that begin an entry of the union.

  [[nodiscard]] Size runs() const { return divide_up(count, segments_per_run); }
  KOKKOS_FORCEINLINE_FUNCTION Size start(Size index) const {
    return run_starts[index / segments_per_run] + within[index];
  }
};

template <class Index, class Offset>
Size segment_count(const BasedPattern<Index, Offset>& A, const BasedPattern<Index, Offset>& B) {
  return divide_up(A.nnz + B.nnz + A.rows, segment_items);
}

/// A place in the sequence: the row, and the next entry of each operand.
struct Cut {
  Size row;
  Size a;
  Size b;
};

/// Entries are counted from `origin`, as `Count`s. `a_columns` and `b_columns` start there, and share one base.
template <class Index, class Offset, class Count>
struct Merger {
  static constexpr bool branches = std::is_same_v<Count, Size>;
  const BasedPattern<Index, Offset>& A;
  const BasedPattern<Index, Offset>& B;
  Cut origin;
  Cut end;
  const Index* a_columns;
  const Index* b_columns;

  KOKKOS_FORCEINLINE_FUNCTION Count a_start(Size row) const {
    return static_cast<Count>(min(max(A.start(row), origin.a), end.a) - origin.a);
  }
  KOKKOS_FORCEINLINE_FUNCTION Count b_start(Size row) const {
    return static_cast<Count>(min(max(B.start(row), origin.b), end.b) - origin.b);
  }

  /// The cut before an item. If that would part two entries of one column, it comes after them both.
  KOKKOS_FORCEINLINE_FUNCTION Cut cut_at(Size item) const {
    const Size row =
        partition_point(origin.row + 1, end.row + 1, [&](Size i) { return A.start(i) + B.start(i) + i > item; }) - 1;
    if (row == A.rows) return end;
    const auto entries = static_cast<Count>(max<Size>(item - row - origin.a - origin.b, 0));
    const Count a_first = a_start(row);
    const Count b_last = b_start(row + 1);
    const auto a = partition_point<Count>(max<Count>(a_first, entries - b_last),
                                          min<Count>(a_start(row + 1), entries - b_start(row)),
                                          [&](Count i) { return a_columns[i] > b_columns[entries - 1 - i]; });
    const Count b = entries - a;
    const bool parts = a > a_first && b < b_last && a_columns[a - 1] == b_columns[b];
    return {row, origin.a + a, origin.b + b + (parts ? 1 : 0)};
  }

  /// A CPU predicts these branches, and so need not wait for each comparison to load the next columns.
  template <class Take>
  KOKKOS_FORCEINLINE_FUNCTION static void take_smaller(Index in_a, Index in_b, const Take& take) {
    if (in_a == in_b) {
      take(true, true);
    } else if (in_a < in_b) {
      take(true, false);
    } else {
      take(false, true);
    }
  }

  /// Merges the segment that begins at `cut`, moves that to the next, and returns the number of entries.
  KOKKOS_FORCEINLINE_FUNCTION int record(Size index, Cut& cut, const MergeArrays<Offset>& out) const {
    Segment<Offset> segment{static_cast<Offset>(cut.a), static_cast<Offset>(cut.b), 0, 0};
    auto a = static_cast<Count>(cut.a - origin.a);
    auto b = static_cast<Count>(cut.b - origin.b);
    auto item = static_cast<int>(cut.row + cut.a + cut.b - index * segment_items);
    std::uint32_t emits = 0;
    std::uint32_t entry = 1;
    Count a_last = a_start(min(cut.row + 1, A.rows));
    Count b_last = b_start(min(cut.row + 1, A.rows));
    while (item < segment_items) {
      if (a == a_last && b == b_last) {
        if (++cut.row >= A.rows) break;
        a_last = a_start(cut.row + 1);
        b_last = b_start(cut.row + 1);
        ++item;
        continue;
      }
      const auto take = [&](bool from_a, bool from_b) {
        emits |= 1U << item;
        segment.from_a |= from_a ? entry : 0;
        segment.from_b |= from_b ? entry : 0;
        a += static_cast<int>(from_a);
        b += static_cast<int>(from_b);
        item += from_a && from_b ? 2 : 1;
        entry <<= 1U;
      };
      if constexpr (branches) {
        while (item < segment_items && a < a_last && b < b_last) take_smaller(a_columns[a], b_columns[b], take);
        while (item < segment_items && a < a_last) take(true, false);
        while (item < segment_items && b < b_last) take(false, true);
      } else {
        const Index in_a = a < a_last ? a_columns[a] : Index{largest<Index>};
        const Index in_b = b < b_last ? b_columns[b] : Index{largest<Index>};
        take(in_a <= in_b, in_b <= in_a);
      }
    }
    cut.a = origin.a + a;
    cut.b = origin.b + b;
    out.segments[index] = segment;
    out.emits[index] = emits;
    return count_bits(emits);
  }
};

template <class Index, class Offset>
KOKKOS_FORCEINLINE_FUNCTION Merger<Index, Offset, Size> whole_merger(const BasedPattern<Index, Offset>& A,
                                                                     const BasedPattern<Index, Offset>& B) {
  return {A, B, {0, 0, 0}, {A.rows, A.nnz, B.nnz}, A.columns, B.columns};
}

/// A team brings a tile's columns into scratch, and each thread merges one segment from there.
template <class Space, class Index, class Offset>
struct MergeOnGpu {
  using Scratch = Index[tile_items + 1];
  BasedPattern<Index, Offset> A;
  BasedPattern<Index, Offset> B;
  const Cut* cuts;
  MergeArrays<Offset> out;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const Cut origin = cuts[team.index()];
    const Cut end = cuts[team.index() + 1];
    const auto of_a = static_cast<int>(end.a - origin.a);
    const auto of_both = of_a + static_cast<int>(end.b - origin.b);
    KEEL_UNROLL(8)
    for (int k = team.thread(); k < of_both; k += segments_per_tile) {
      team.scratch[k] = *(k < of_a ? A.columns + origin.a + k : B.columns + origin.b + (k - of_a));
    }
    team.barrier();
    const Size index = Size{team.index()} * segments_per_tile + team.thread();
    int entries = 0;
    if (index < out.count) {
      const Merger<Index, Offset, int> merger{A, B, origin, end, team.scratch, team.scratch + of_a};
      Cut cut = merger.cut_at(index * segment_items);
      entries = merger.record(index, cut, out);
    }
    // An inclusive scan over the warp.
    int so_far = entries;
    for (int distance = 1; distance < segments_per_run; distance *= 2) {
      const int earlier = shuffle(so_far, max(team.lane() - distance, 0));
      so_far += team.lane() >= distance ? earlier : 0;
    }
    if (index < out.count) out.within[index] = static_cast<std::uint16_t>(so_far - entries);
    if (index < out.count && (team.lane() == segments_per_run - 1 || index == out.count - 1))
      out.run_starts[index / segments_per_run] = so_far;
  }
};

/// Fills `out`, and returns the size of the union. A and B have one shape and one base.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER Size merge_patterns(const Context<Space>& context, BasedPattern<Index, Offset> A,
                                  BasedPattern<Index, Offset> B, MergeArrays<Offset> out) {
  const char* const label = "keel::merge";
  const Size tiles = divide_up(out.count, segments_per_tile);
  if (tiles == 0) return 0;
  if constexpr (on_cpu<Space>) {
    for_each_task(context.space(), label, tiles, [&](Size tile) {
      const auto merger = whole_merger(A, B);
      Cut cut = merger.cut_at(tile * tile_items);
      int so_far = 0;
      for (Size i = tile * segments_per_tile; i < min((tile + 1) * segments_per_tile, out.count); ++i) {
        prefetch(A.columns, cut.a + prefetch_distance / 4);
        prefetch(A.columns, cut.a + prefetch_distance / 4 + 16);
        prefetch(B.columns, cut.b + prefetch_distance / 4);
        if (i % segments_per_run == 0) so_far = 0;
        out.within[i] = static_cast<std::uint16_t>(so_far);
        so_far += merger.record(i, cut, out);
        out.run_starts[i / segments_per_run] = so_far;
      }
    });
  } else {
    Workspace workspace(context);
    Cut* const cuts = workspace.template take<Cut>(tiles + 1);
    for_each(
        context.space(), label, tiles + 1,
        KOKKOS_LAMBDA(Size tile) { cuts[tile] = whole_merger(A, B).cut_at(tile * tile_items); });
    using Kernel = MergeOnGpu<Space, Index, Offset>;
    for_each_team<typename Kernel::Scratch, sizeof(Index) <= 4 ? 8 : 4, segments_per_tile>(
        context.space(), label, tiles, Kernel{A, B, cuts, out});
  }
  exclusive_scan(context, out.run_starts, out.runs());
  return fetch(context.space(), out.run_starts + out.runs());
}

/// The row offsets of the union, which has `total` entries.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void merged_offsets(const Context<Space>& context, BasedPattern<Index, Offset> A,
                                  BasedPattern<Index, Offset> B, MergeArrays<Offset> merge, Size total,
                                  Offset* offsets) {
  for_each(
      context.space(), "keel::merge::offsets", A.rows + 1, KOKKOS_LAMBDA(Size row) {
        Size start = total;
        if (row < A.rows) {
          const Size item = A.start(row) + B.start(row) + row;
          const Size index = item / segment_items;
          start = merge.start(index) + count_bits(merge.emits[index] & ((1U << (item % segment_items)) - 1));
        }
        offsets[row] = static_cast<Offset>(start + A.base);
      });
}

/// A merge in the workspace.
template <class Space, class Index, class Offset>
MergeArrays<Offset> take_merge(Workspace<Space>& workspace, const BasedPattern<Index, Offset>& A,
                               const BasedPattern<Index, Offset>& B) {
  MergeArrays<Offset> merge{};
  merge.count = segment_count(A, B);
  merge.segments = workspace.template take<Segment<Offset>>(merge.count);
  merge.run_starts = workspace.template take<Size>(merge.runs() + 1);
  merge.within = workspace.template take<std::uint16_t>(merge.count);
  merge.emits = workspace.template take<std::uint32_t>(merge.count);
  return merge;
}

extern template Size merge_patterns(const Context<>&, BasedPattern<std::int32_t, std::int32_t>,
                                    BasedPattern<std::int32_t, std::int32_t>, MergeArrays<std::int32_t>);
extern template void merged_offsets(const Context<>&, BasedPattern<std::int32_t, std::int32_t>,
                                    BasedPattern<std::int32_t, std::int32_t>, MergeArrays<std::int32_t>, Size,
                                    std::int32_t*);

}  // namespace keel::detail
