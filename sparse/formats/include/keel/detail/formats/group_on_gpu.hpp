// Triplets into compressed rows on a GPU. Atomic counters drop each triplet somewhere in its row, and then each row is
// sorted, so that the result does not depend on the counters' order. An entry finds its place by counting the entries
// that precede it: among a few neighbours one by one, and in a long row by merging sorted runs.
#pragma once

#include <keel/detail/core/streams.hpp>
#include <keel/detail/formats/csr_arrays.hpp>

namespace keel::detail {

/// Calls `body(row, k)` for the entries from `first` to `last`. The whole warp calls it. Its lanes hold the ends of the
/// next rows and search those together, which takes a tenth of the instructions of a search by each.
template <class Matrix, class Body>
KOKKOS_FORCEINLINE_FUNCTION void each_entry_by_warp(const Matrix& A, Size first, Size last, int lane,
                                                    const Body& body) {
  Size row = A.row_by_warp(first, lane);
  KEEL_UNROLL(1)
  for (; first < last; first += gpu_warp_size) {
    const auto end = static_cast<int>(min<Size>(A.start(min(row + 1 + lane, A.rows)) - first, gpu_warp_size));
    int passed = 0;
    for (int step = gpu_warp_size / 2; step > 0; step /= 2)
      passed += shuffle(end, passed + step - 1) <= lane ? step : 0;
    row += passed;
    if (first + lane < last) {
      if (passed == gpu_warp_size - 1) row = A.row_of(first + lane, row);
      body(row, first + lane);
    }
    row = shuffle(row, gpu_warp_size - 1);
  }
}

template <class Index, class Offset>
struct alignas(8) DroppedTriplet {
  Offset source;  ///< Its place among the triplets.
  Index column;
};

/// One pass of the sort. It merges each `ways` runs of `width` entries into one, and writes out the rows that are done.
template <class Scalar, class Index, class Offset>
struct RowSortPass {
  using Entry = DroppedTriplet<Index, Offset>;
  Pattern<Index, Offset> rows;
  Span<const Scalar> values;
  CsrOutput<Scalar, Index, Offset> out;
  const Entry* from;
  Entry* to;
  Size width;
  Size ways;
  Size per_warp;
  int* needed;  ///< Whether this pass has any work, and then the same for the next.
  bool by_column;

  KOKKOS_FORCEINLINE_FUNCTION bool precedes(const Entry& a, const Entry& b) const {
    return by_column && a.column != b.column ? a.column < b.column : a.source < b.source;
  }

  /// How many of the entries from `first` to `last` precede `own`.
  KOKKOS_FORCEINLINE_FUNCTION Size rank(const Entry& own, Size first, Size last) const {
    const auto count_those = [&](const auto& precede) {
      int count = 0;
      KEEL_UNROLL(4)
      for (int i = 0; i < static_cast<int>(last - first); ++i) count += precede((from + first)[i]) ? 1 : 0;
      return count;
    };
    if (width == 1 && by_column) return count_those([&](Entry other) { return precedes(other, own); });
    if (width == 1) return count_those([&](const Entry& other) { return other.source < own.source; });
    Size before = 0;
    for (Size run = first; run < last; run += width)
      before += partition_point(run, min(run + width, last), [&](Size k) { return !precedes(from[k], own); }) - run;
    return before;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size index, int lane, int& /*scratch*/) const {
    if (needed[0] == 0) return;
    const Size merged = width * ways;
    const Size ahead = index * per_warp + lane * Size{gpu_line_bytes / sizeof(Entry)};
    if (width == 1 && ahead < rows.nnz) prefetch(from, ahead);
    each_entry_by_warp(rows, index * per_warp, min((index + 1) * per_warp, rows.nnz), lane, [&](Size row, Size k) {
      const Size start = rows.start(row);
      const Size end = rows.start(row + 1);
      if (width > 1 && end - start <= width) return;
      const Entry own = from[k];
      const Size first = start + ((k - start) & ~(merged - 1));
      if (end - start <= merged) {
        const Scalar value = values[own.source];
        const Size place = first + rank(own, first, end);
        out.columns[place] = own.column;
        out.values[place] = value;
      } else {
        to[first + rank(own, first, min(first + merged, end))] = own;
        if (k == start) needed[1] = 1;
      }
    });
  }
};

/// It leaves `out` alone if `only_if` points to 0 when its kernels run.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void group_on_gpu(const Context<Space>& context, Triplets<Scalar, Index> in, bool sort_columns,
                                CsrOutput<Scalar, Index, Offset> out, const int* only_if = nullptr) {
  using Pass = RowSortPass<Scalar, Index, Offset>;
  using Entry = typename Pass::Entry;
  using Count = std::conditional_t<sizeof(Offset) <= 4, std::int32_t, Size>;
  constexpr int most_passes = 24;
  const Size count = in.row.size;
  Workspace workspace(context);
  Count* const starts = workspace.template take<Count>(in.rows + 1);
  int* const needed = workspace.template take<int>(most_passes);
  Entry* dropped = workspace.template take<Entry>(count);
  Entry* spare = workspace.template take<Entry>(count);

  Runtime<Space>::set_bytes(context.space(), starts, 0, in.rows * sizeof(Count));
  Runtime<Space>::set_bytes(context.space(), needed, 0, most_passes * sizeof(int));
  // A thread takes several triplets, so that their trips to the cache overlap.
  constexpr int together = 4;
  const Work work{count, together * team_size, together * team_size};
  auto* const slots = reinterpret_cast<Count*>(spare);
  for_each_share(
      context, "keel::group_by_row::count", work, KOKKOS_LAMBDA(const Share<Space>& share) {
        if (only_if != nullptr && *only_if == 0) return;
        if (share.first == 0) needed[0] = 1;
        Index rows[together];
        Count taken[together];
        share.template each_of<together>([&](int u, Size k) { rows[u] = in.row[k]; });
        share.template each_of<together>([&](int u, Size /*k*/) { taken[u] = atomic_increment(starts + rows[u]); });
        share.template each_of<together>([&](int u, Size k) { slots[k] = taken[u]; });
      });
  exclusive_scan(context, starts, in.rows);
  for_each_share(
      context, "keel::group_by_row::offsets", {in.rows + 1}, KOKKOS_LAMBDA(const Share<Space>& share) {
        if (only_if != nullptr && *only_if == 0) return;
        share.each([&](Size row) { out.offsets[row] = static_cast<Offset>(starts[row]); });
      });
  for_each_share(
      context, "keel::group_by_row::drop", work, KOKKOS_LAMBDA(const Share<Space>& share) {
        if (needed[0] == 0) return;
        Index rows[together];
        Count places[together];
        Entry entries[together];
        share.template each_of<together>([&](int u, Size k) {
          rows[u] = in.row[k];
          places[u] = slots[k];
          entries[u] = {static_cast<Offset>(k), in.column[k]};
        });
        share.template each_of<together>([&](int u, Size /*k*/) { places[u] += starts[rows[u]]; });
        share.template each_of<together>([&](int u, Size /*k*/) { dropped[places[u]] = entries[u]; });
      });

  // The host does not learn the longest row, so it starts the passes for any. One that has no work ends at once.
  const Pattern<Index, Offset> rows{in.rows, in.cols, count, out.offsets, out.columns};
  for (Size width = 1, pass = 0; width == 1 || width < count; ++pass) {
    const Size ways = width == 1 ? 128 : 8;
    const Size per_warp = width == 1 ? 512 : round_up(divide_up(count, 8192), gpu_warp_size);
    for_each_warp<int, 6>(
        context.space(), "keel::group_by_row::sort", divide_up(count, per_warp),
        Pass{rows, in.value, out, dropped, spare, width, ways, per_warp, needed + pass, sort_columns});
    std::swap(dropped, spare);
    width *= ways;
  }
}

}  // namespace keel::detail
