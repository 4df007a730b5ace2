// Chooses the SliceLayout of a pattern. The arrays that it describes are in the workspace; the indices come later.
#pragma once

#include <keel/detail/spmv/slices.hpp>

namespace keel::detail {

KOKKOS_INLINE_FUNCTION int greatest_common_divisor(int a, int b) {
  while (b != 0) {
    const int rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

struct RowSurvey {
  Size long_rows;
  Size short_entries;

  KOKKOS_INLINE_FUNCTION void operator+=(const RowSurvey& other) {
    long_rows += other.long_rows;
    short_entries += other.short_entries;
  }
};

/// One lane takes a row up to this length. With rows enough to fill a GPU, that is more where all rows are long.
template <class Index, class Offset>
int longest_short_row(const Pattern<Index, Offset>& A) {
  return A.rows < 65536 ? 128 : static_cast<int>(min<Size>(max<Size>(2 * A.nnz / A.rows, 128), 1024));
}

/// For each short row, writes the greatest common divisor of the lengths of its runs of consecutive columns.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER RowSurvey survey_rows(const Context<Space>& context, Pattern<Index, Offset> A,
                                    std::uint16_t* run_lengths) {
  const int longest = longest_short_row(A);
  return reduce_to_host<RowSurvey>(
      context, "keel::plan::survey", A.rows, KOKKOS_LAMBDA(Size row) {
        if (A.length(row) > longest) return RowSurvey{1, 0};
        const Size end = A.start(row + 1);
        int divisor = 0;
        for (Size first = A.start(row), k = first + 1; k <= end && divisor != 1; ++k) {
          if (k < end && A.column(k) == A.column(k - 1) + 1) continue;
          divisor = greatest_common_divisor(static_cast<int>(k - first), divisor);
          first = k;
        }
        run_lengths[row] = static_cast<std::uint16_t>(divisor);
        return RowSurvey{0, A.length(row)};
      });
}

/// Orders the short rows by falling length within each window, whose size is a multiple of the lanes.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void order_rows(const Context<Space>& context, Pattern<Index, Offset> A, SliceLayout<Space, Index> layout,
                              Size window) {
  using Layout = SliceLayout<Space, Index>;
  const int longest = longest_short_row(A);
  const Size positions = layout.row_slices * Layout::lanes;
  for_each_warp<Buckets<Space>>(
      context.space(), "keel::plan::order", divide_up(positions, window),
      KOKKOS_LAMBDA(Size index, int lane, Buckets<Space>& buckets) {
        constexpr int last_digit = Buckets<Space>::digits - 1;
        const auto deal_rows = [&](bool placing) {
          for (Size row = index * window + lane; row < min((index + 1) * window, positions); row += warp_size<Space>) {
            const bool is_short = row < A.rows && A.length(row) <= longest;
            const int length = is_short ? static_cast<int>(A.length(row)) : 0;
            const Size place = buckets.take(lane, last_digit - length * last_digit / longest);
            if (placing) layout.order[place] = is_short ? static_cast<Index>(row) : Index{Layout::none};
          }
        };
        buckets.start(lane, [](int /*digit*/) { return 0; });
        deal_rows(false);
        if (lane == 0) {
          Size end = min((index + 1) * window, positions);
          for (int digit = last_digit; digit >= 0; --digit) buckets.next[digit] = end -= buckets.next[digit];
        }
        warp_barrier();
        deal_rows(true);
      });
}

/// Sets the lengths of the first `count` slices, and returns the sum of their steps.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER Size measure_slices(const Context<Space>& context, Pattern<Index, Offset> A,
                                  const std::uint16_t* run_lengths, SliceLayout<Space, Index> layout, Size count) {
  return reduce_to_host<Size>(
      context, "keel::plan::measure", count, KOKKOS_LAMBDA(Size slice) {
        constexpr int lanes = SliceLayout<Space, Index>::lanes;
        const bool is_piece = slice >= layout.row_slices;
        int most = 0;
        int fewest = largest<int>;
        int divisor = is_piece ? 1 : 0;
        for (int lane = 0; lane < lanes; lane += is_piece ? lanes - 1 : 1) {
          const int length = layout.source(A, slice, lane).length;
          most = max(most, length);
          fewest = min(fewest, length);
          if (length > 0 && divisor != 1)
            divisor = greatest_common_divisor(run_lengths[layout.row_at(slice * lanes + lane)], divisor);
        }
        Slice measured{};
        measured.steps = static_cast<std::uint16_t>(most);
        measured.full_steps = static_cast<std::uint16_t>(fewest);
        measured.encoding = is_piece ? Encoding::wide : most == fewest ? Encoding::run : Encoding::coded;
        measured.run_length = static_cast<std::uint16_t>(max(divisor, 1));
        layout.slices[slice] = measured;
        return Size{most};
      });
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER void list_long_rows(const Context<Space>& context, Pattern<Index, Offset> A,
                                  SliceLayout<Space, Index> layout) {
  using Layout = SliceLayout<Space, Index>;
  const Size longest = longest_short_row(A);
  Workspace workspace(context);
  Index* const place = workspace.template take<Index>(A.rows + 1);
  for_each(
      context.space(), "keel::plan::long_rows", A.rows,
      KOKKOS_LAMBDA(Size row) { place[row] = A.length(row) > longest ? 1 : 0; });
  exclusive_scan(context, place, A.rows);
  for_each(
      context.space(), "keel::plan::long_rows", A.rows, KOKKOS_LAMBDA(Size row) {
        if (place[row] == place[row + 1]) return;
        layout.long_rows[place[row]] = static_cast<Index>(row);
        layout.first_pieces[place[row]] = divide_up(A.length(row), Layout::piece_steps * Layout::lanes);
      });
  exclusive_scan(context, layout.first_pieces, layout.long_row_count);
}

/// Calls `body(slice, lane)` for the lanes of the first `count` slices.
template <class Space, class Index, class Body>
KEEL_LAUNCHER void for_each_lane(const Context<Space>& context, const char* label,
                                 const SliceLayout<Space, Index>& /*layout*/, Size count, const Body& body) {
  constexpr int lanes = SliceLayout<Space, Index>::lanes;
  for_each_share(
      context, label, {count * lanes, 4096, team_size}, KOKKOS_LAMBDA(const Share<Space>& share) {
        share.each([&](Size position) { body(position / lanes, static_cast<int>(position % lanes)); });
      });
}

/// Sets the codebooks, and makes the slices that overflow theirs wide.
template <class Space, class Index, class Offset>
void find_base_columns(const Context<Space>& context, Pattern<Index, Offset> A, SliceLayout<Space, Index> layout) {
  for_each(context.space(), "keel::plan::codebooks", layout.row_slices, [=](Size slice) {
    Size lowest = A.cols;
    Size highest = 0;
    for (int lane = 0; lane < layout.lanes; ++lane) {
      const LaneSource own = layout.source(A, slice, lane);
      if (own.length == 0) continue;
      lowest = min(lowest, A.column(own.first));
      highest = max(highest, A.column(own.entry(own.length - 1)));
    }
    layout.codebook_of(slice).base = lowest;
    Encoding& encoding = layout.slices[slice].encoding;
    if (encoding == Encoding::coded && highest - lowest >= no_code) encoding = Encoding::wide;
  });
}

/// The same on a GPU.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void fill_page_tables(const Context<Space>& context, Pattern<Index, Offset> A,
                                    SliceLayout<Space, Index> layout) {
  using Table = PageTable<Index>;
  const char* const label = "keel::plan::codebooks";
  for_each(
      context.space(), label, layout.codebook_count() * Table::slots, KOKKOS_LAMBDA(Size i) {
        Table& table = layout.codebooks[i / Table::slots];
        table.shift[i % Table::slots] = Table::free_slot;
        if (i % Table::slots == 0) table.overflowed() = 0;
      });
  for_each_lane(
      context, label, layout, layout.row_slices, KOKKOS_LAMBDA(Size slice, int lane) {
        Table& table = layout.codebook_of(slice);
        if (layout.slices[slice].encoding != Encoding::coded || table.overflowed() != 0) return;
        const LaneSource own = layout.source(A, slice, lane);
        for (int j = 0; j < own.length; j += layout.slices[slice].run_length) {
          if (table.encode(A.column(own.entry(j))) != no_code) continue;
          table.overflowed() = 1;
          return;
        }
      });
  for_each(
      context.space(), label, layout.row_slices, KOKKOS_LAMBDA(Size slice) {
        Encoding& encoding = layout.slices[slice].encoding;
        if (encoding == Encoding::coded && layout.codebook_of(slice).overflowed() != 0) encoding = Encoding::wide;
      });
}

/// Demotes each slice from the best encoding that its lengths allow to the best that its columns allow.
/// Lanes may race to write a verdict, but all write the same one.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void choose_encodings(const Context<Space>& context, Pattern<Index, Offset> A,
                                    SliceLayout<Space, Index> layout) {
  for_each_lane(
      context, "keel::plan::runs", layout, layout.row_slices, KOKKOS_LAMBDA(Size slice, int lane) {
        if (layout.slices[slice].encoding != Encoding::run) return;
        const LaneSource leader = layout.source(A, slice, 0);
        const LaneSource own = layout.source(A, slice, lane);
        // Rows that share their columns, as those of a block do, fail at the first.
        bool follows = own.length == 0 || A.column(own.first) == A.column(leader.first) + lane;
        const int checked = follows ? own.length : 0;
        KEEL_UNROLL(4)
        for (int j = 0; j < checked; ++j) follows &= A.column(own.first + j) == A.column(leader.first + j) + lane;
        if (!follows) layout.slices[slice].encoding = Encoding::coded;
      });

  if constexpr (on_cpu<Space>) {
    find_base_columns(context, A, layout);
  } else {
    fill_page_tables(context, A, layout);
  }
}

/// Gives each slice its place in the values and in its index array, and sets the arrays' sizes.
template <class Space, class Index>
KEEL_LAUNCHER void place_slices(const Context<Space>& context, SliceLayout<Space, Index>& result) {
  const SliceLayout<Space, Index> layout = result;
  const Size count = layout.slice_count();
  // One scan over four lists of sizes: those of the three encodings' indices, and of the values.
  Workspace workspace(context);
  Size* const starts = workspace.template take<Size>(4 * count + 1);
  for_each(
      context.space(), "keel::plan::place", count, KOKKOS_LAMBDA(Size s) {
        const Slice slice = layout.slices[s];
        for (int e = 0; e < 3; ++e)
          starts[e * count + s] = e == static_cast<int>(slice.encoding) ? slice.steps / slice.block() : 0;
        starts[3 * count + s] = slice.steps;
      });
  exclusive_scan(context, starts, 4 * count);
  const auto totals = reduce_to_host<Several<Size, 4>>(
      context, "keel::plan::place", count, KOKKOS_LAMBDA(Size s) {
        Slice& slice = layout.slices[s];
        const Size* const of_indices = starts + static_cast<int>(slice.encoding) * count;
        slice.first_index = static_cast<std::uint32_t>(of_indices[s] - of_indices[0]);
        slice.first_step = static_cast<std::uint32_t>(starts[3 * count + s] - starts[3 * count]);
        Several<Size, 4> sizes{};
        for (int list = 0; list < 4; ++list) sizes[list] = starts[list * count + s + 1] - starts[list * count + s];
        return sizes;
      });
  for (int e = 0; e < 3; ++e) result.index_steps[e] = totals[e];
  result.steps = totals[3];
}

template <class Space, class Index, class Offset>
SliceLayout<Space, Index> analyse_slices(const Context<Space>& context, Workspace<Space>& workspace,
                                         Pattern<Index, Offset> A) {
  using Layout = SliceLayout<Space, Index>;
  auto* const run_lengths = workspace.template take<std::uint16_t>(A.rows);
  const RowSurvey survey = survey_rows(context, A, run_lengths);
  Layout layout{};
  layout.rows = A.rows;
  layout.row_slices = divide_up(A.rows, Layout::lanes);
  layout.long_row_count = survey.long_rows;
  if (survey.long_rows > 0) {
    layout.long_rows = workspace.template take<Index>(survey.long_rows);
    layout.first_pieces = workspace.template take<Size>(survey.long_rows + 1);
    list_long_rows(context, A, layout);
    layout.pieces = fetch(context.space(), layout.first_pieces + survey.long_rows);
  }
  layout.slices = workspace.template take<Slice>(layout.slice_count());
  layout.codebooks = workspace.template take<typename Layout::Codebook>(layout.codebook_count());

  // Sorting scatters the accesses to x and y, so the smallest window that leaves little padding is the best.
  const double most_padded = (on_cpu<Space> ? 1.05 : 1.08) * static_cast<double>(survey.short_entries);
  const auto is_tight = [&] {
    return static_cast<double>(Layout::lanes * measure_slices(context, A, run_lengths, layout, layout.row_slices)) <=
           most_padded;
  };
  if (survey.long_rows > 0 || !is_tight()) {
    layout.order = workspace.template take<Index>(layout.row_slices * Layout::lanes);
    for (const Size window : {256, 1024, 4096}) {
      order_rows(context, A, layout, window);
      if (is_tight()) break;
    }
  }
  if (layout.pieces > 0) measure_slices(context, A, run_lengths, layout, layout.slice_count());
  choose_encodings(context, A, layout);
  place_slices(context, layout);
  return layout;
}

}  // namespace keel::detail
