// Triplets into compressed rows on a GPU. Atomic counters drop each triplet somewhere in its row, and then each row is
// sorted, so that the result does not depend on the counters' order. An entry finds its place by counting the entries
// that precede it: among a few neighbours one by one, and in a long row by merging sorted runs.
#pragma once

#include <keel/detail/formats/csr_arrays.hpp>

namespace keel::detail {

template <class Index, class Offset>
struct alignas(8) DroppedTriplet {
  Offset source;  ///< Its place among the triplets.
  Index column;
};

/// One pass of the sort. It merges each `ways` runs of `width` entries into one, and writes out the rows that are done.
template <class Space, class Scalar, class Index, class Offset>
struct RowSortPass {
  using Entry = DroppedTriplet<Index, Offset>;
  Pattern<Index, Offset> rows;
  Span<const Scalar> values;
  CsrOutput<Scalar, Index, Offset> out;
  const Entry* from;
  Entry* to;
  Size width;
  Size ways;
  int* needed;  ///< Whether this pass has any work, and then the same for the next.
  bool by_column;

  KOKKOS_FORCEINLINE_FUNCTION bool precedes(const Entry& a, const Entry& b) const {
    return by_column && a.column != b.column ? a.column < b.column : a.source < b.source;
  }

  /// How many of the entries from `first` to `last` precede `own`.
  KOKKOS_FORCEINLINE_FUNCTION Size rank(const Entry& own, Size first, Size last) const {
    if (width == 1) {
      int before = 0;
      KEEL_UNROLL(4)
      for (int i = 0; i < static_cast<int>(last - first); ++i) before += precedes(Entry(from[first + i]), own) ? 1 : 0;
      return before;
    }
    Size before = 0;
    for (Size run = first; run < last; run += width)
      before += partition_point(run, min(run + width, last), [&](Size k) { return !precedes(from[k], own); }) - run;
    return before;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Share<Space>& share) const {
    if (width > 1 && needed[0] == 0) return;
    const Size merged = width * ways;
    rows.each_entry(share, [&](Size row, Size k) {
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

template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void group_on_gpu(const Context<Space>& context, Triplets<Scalar, Index> in, bool sort_columns,
                                CsrOutput<Scalar, Index, Offset> out) {
  using Pass = RowSortPass<Space, Scalar, Index, Offset>;
  using Entry = typename Pass::Entry;
  using Count = std::conditional_t<sizeof(Offset) <= 4, std::int32_t, Size>;
  constexpr int most_passes = 24;
  const Size count = in.row.size;
  Workspace workspace(context);
  Count* const starts = workspace.template take<Count>(in.rows + 1);
  int* const needed = workspace.template take<int>(most_passes);
  Entry* dropped = workspace.template take<Entry>(count);
  Entry* spare = workspace.template take<Entry>(count);

  for_each(
      context.space(), "keel::group_by_row::clear", max<Size>(in.rows, most_passes), KOKKOS_LAMBDA(Size i) {
        if (i < in.rows) starts[i] = 0;
        if (i < most_passes) needed[i] = 0;
      });
  auto* const slots = reinterpret_cast<Count*>(spare);
  for_each(
      context.space(), "keel::group_by_row::count", count,
      KOKKOS_LAMBDA(Size k) { slots[k] = atomic_increment(starts + in.row[k]); });
  exclusive_scan(context, starts, in.rows);
  for_each(
      context.space(), "keel::group_by_row::drop", max(count, in.rows + 1), KOKKOS_LAMBDA(Size k) {
        if (k <= in.rows) out.offsets[k] = static_cast<Offset>(starts[k]);
        if (k < count) dropped[starts[in.row[k]] + slots[k]] = {static_cast<Offset>(k), in.column[k]};
      });

  // The host does not learn the longest row, so it starts the passes for any. One that has no work ends at once.
  const Pattern<Index, Offset> rows{in.rows, in.cols, count, out.offsets, out.columns};
  for (Size width = 1, pass = 0; width == 1 || width < count; ++pass) {
    const Size ways = width == 1 ? 128 : 8;
    const Size per_team = width == 1 ? 4096 : round_up(divide_up(count, 1024), team_size);
    for_each_share(context, "keel::group_by_row::sort", {count, per_team, per_team},
                   Pass{rows, in.value, out, dropped, spare, width, ways, needed + pass, sort_columns});
    std::swap(dropped, spare);
    width *= ways;
  }
}

}  // namespace keel::detail
