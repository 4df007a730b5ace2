// The symbolic phase of a sparse product C = A B.
//
// A row of C is the work of one thread or one warp, so a very long row of A would hold up the rest. Such rows are cut
// into pieces, which are multiplied as if they were rows. A second product, with a matrix of ones, adds them up.
#pragma once

#include <keel/detail/operations/unions_on_cpu.hpp>
#include <keel/detail/operations/unions_on_gpu.hpp>

#include <functional>
#include <optional>

namespace keel::detail {

/// A longer row of A is cut into pieces.
inline constexpr Size longest_whole_row = 4096;

template <class Memory, class Index, class Offset>
struct RowPieces {
  /// Offsets into A's own arrays. Between the pieces of two rows lies one that nothing uses, and that is skipped if it
  /// is longer than `length`.
  Kokkos::View<Offset*, Memory> cuts;
  Size length = 0;
  OwnedPattern<Memory, Index, Offset> partial;  ///< The pieces times B.
  OwnedPattern<Memory, Index, Offset> sums;     ///< The pieces of each row of A.
  Size longest_partial = 0;
  Size longest_sum = 0;

  [[nodiscard]] ProductTerm<Index, Offset> first_term(ProductTerm<Index, Offset> whole) const {
    whole.A.rows = static_cast<Size>(cuts.size()) - 1;
    whole.A.offsets = cuts.data();
    whole.most = length;
    return whole;
  }
  [[nodiscard]] ProductTerm<Index, Offset> second_term() const {
    return {{sums.pattern(), nullptr}, partial.pattern(), 1, largest<Size>};
  }
};

/// C's offsets and sorted columns, with what the numeric phase needs besides. Copies share their arrays.
template <class Memory, class Index = std::int32_t, class Offset = Index>
struct ProductPattern : OwnedPattern<Memory, Index, Offset> {
  Size longest = 0;  ///< Of the rows that are not cut.
  std::shared_ptr<const RowPieces<Memory, Index, Offset>> pieces;
  bool merges = false;  ///< Whether a GPU finds its rows by merging those of B.
};

/// Where C's pattern goes.
template <class Memory, class Index, class Offset>
struct PatternRoom {
  int base = 0;
  /// Given the number of entries, it sets offsets and columns of just the right lengths. If empty, they are allocated.
  std::function<void(Size, OwnedPattern<Memory, Index, Offset>&)> provide{};
};

template <class Space, class Index, class Offset>
using Unions = std::conditional_t<on_cpu<Space>, UnionsOnCpu<Space, Index, Offset>, UnionsOnGpu<Space, Index, Offset>>;

/// Turns the rows' lengths into their starts, and returns a pattern that lacks only its columns' values.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER OwnedPattern<MemoryOf<Space>, Index, Offset> lay_out_rows(
    const Context<Space>& context, const char* routine, const ProductTerm<Index, Offset>& term, Size entries,
    Size* lengths, const PatternRoom<MemoryOf<Space>, Index, Offset>& room) {
  const int base = room.base;
  require_fits<Offset>(routine, {"the last offset of the product", entries + base});
  OwnedPattern<MemoryOf<Space>, Index, Offset> C{term.B.cols, base, {}, {}};
  if (room.provide) {
    room.provide(entries, C);
  } else {
    C.offsets = keep<Offset>(context, routine, term.A.rows + 1);
    C.columns = keep<Index>(context, routine, entries);
  }
  exclusive_scan(context, lengths, term.A.rows);
  Offset* const offsets = C.offsets.data();
  for_each(
      context.space(), "keel::product_offsets", term.A.rows + 1,
      KOKKOS_LAMBDA(Size row) { offsets[row] = static_cast<Offset>(lengths[row] + base); });
  return C;
}

/// A row of A that is too long to stay whole.
struct LongRow {
  Size row;
  Size first;
  Size last;
};

/// In order. Waits for the context.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER std::vector<LongRow> long_rows(const Context<Space>& context, BasedPattern<Index, Offset> A) {
  const char* const label = "keel::long_rows";
  Workspace workspace(context);
  Size* const found = workspace.template take<Size>(1);
  LongRow* const list = workspace.template take<LongRow>(A.nnz / longest_whole_row);
  for_each(context.space(), label, 1, KOKKOS_LAMBDA(Size) { *found = 0; });
  for_each(
      context.space(), label, A.rows, KOKKOS_LAMBDA(Size row) {
        if (A.length(row) > longest_whole_row) list[atomic_increment(found)] = {row, A.start(row), A.start(row + 1)};
      });
  std::vector<LongRow> rows(fetch(context.space(), found));
  transfer<Kokkos::HostSpace, MemoryOf<Space>>(context.space(), rows.data(), list, rows.size());
  std::sort(rows.begin(), rows.end(), [](const LongRow& a, const LongRow& b) { return a.row < b.row; });
  return rows;
}

/// Cuts A's long rows, which hold `entries` in all. A few thousand pieces fill any machine, and bound the memory.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER RowPieces<MemoryOf<Space>, Index, Offset> cut_long_rows(const Context<Space>& context,
                                                                      const char* routine,
                                                                      BasedPattern<Index, Offset> A, Size entries) {
  RowPieces<MemoryOf<Space>, Index, Offset> pieces;
  pieces.length = max<Size>(longest_whole_row / 4, entries / 4096);
  std::vector<Offset> cuts;
  std::vector<Index> used;
  std::vector<Size> row_of_used;
  for (const LongRow& row : long_rows(context, A)) {
    if (!cuts.empty() && static_cast<Size>(cuts.back()) == row.first + A.base) cuts.pop_back();
    for (Size first = row.first; first < row.last; first += pieces.length) {
      used.push_back(static_cast<Index>(cuts.size()));
      row_of_used.push_back(row.row);
      cuts.push_back(static_cast<Offset>(first + A.base));
    }
    cuts.push_back(static_cast<Offset>(row.last + A.base));
  }
  pieces.cuts = from_vector(context.space(), routine, cuts);
  pieces.sums = {static_cast<Size>(cuts.size()) - 1, 0, allocate<Offset, MemoryOf<Space>>(routine, A.rows + 1),
                 from_vector(context.space(), routine, used)};

  const auto count = static_cast<Size>(used.size());
  Workspace workspace(context);
  Size* const owners = workspace.template take<Size>(count);
  transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), owners, row_of_used.data(), count);
  Offset* const offsets = pieces.sums.offsets.data();
  for_each(
      context.space(), "keel::long_rows", A.rows + 1, KOKKOS_LAMBDA(Size row) {
        offsets[row] = static_cast<Offset>(partition_point(0, count, [&](Size k) { return owners[k] >= row; }));
      });
  return pieces;
}

template <class Space, class Index, class Offset>
void find_partial_pattern(const Context<Space>& context, const char* routine, const ProductTerm<Index, Offset>& whole,
                          RowPieces<MemoryOf<Space>, Index, Offset>& pieces) {
  const ProductTerm<Index, Offset> term = pieces.first_term(whole);
  Workspace workspace(context);
  Size* const lengths = workspace.template take<Size>(term.A.rows + 1);
  Unions<Space, Index, Offset> unions(context, workspace, term);
  const RowTally tally = unions.count(workspace, lengths);
  pieces.longest_partial = tally.longest;
  pieces.partial = lay_out_rows<Space, Index, Offset>(context, routine, term, tally.entries, lengths, {});
  unions.fill(lengths, pieces.partial.columns.data(), 0);
}

/// The pattern of A B. It waits for the context to learn the size, and may return before the columns are written.
template <class Space, class Index, class Offset>
ProductPattern<MemoryOf<Space>, Index, Offset> product_pattern(
    const Context<Space>& context, const char* routine, BasedPattern<Index, Offset> A, BasedPattern<Index, Offset> B,
    const PatternRoom<MemoryOf<Space>, Index, Offset>& room = {}) {
  const ProductTerm<Index, Offset> term{{A, nullptr}, B, 0, longest_whole_row};
  Workspace workspace(context);
  Size* const lengths = workspace.template take<Size>(A.rows + 1);
  Unions<Space, Index, Offset> whole(context, workspace, term);
  RowTally tally = whole.count(workspace, lengths);

  std::shared_ptr<RowPieces<MemoryOf<Space>, Index, Offset>> pieces;
  std::optional<Unions<Space, Index, Offset>> sums;
  if (tally.left_out > 0) {
    pieces =
        std::make_shared<RowPieces<MemoryOf<Space>, Index, Offset>>(cut_long_rows(context, routine, A, tally.left_out));
    find_partial_pattern(context, routine, term, *pieces);
    const RowTally of_sums = sums.emplace(context, workspace, pieces->second_term()).count(workspace, lengths);
    pieces->longest_sum = of_sums.longest;
    tally.entries += of_sums.entries;
  }

  const auto C = lay_out_rows(context, routine, term, tally.entries, lengths, room);
  whole.fill(lengths, C.columns.data(), C.base);
  if (sums) sums->fill(lengths, C.columns.data(), C.base);
  return {C, tally.longest, pieces, whole.merges()};
}

extern template ProductPattern<DefaultMemory> product_pattern(
    const Context<>&, const char*, BasedPattern<std::int32_t, std::int32_t>, BasedPattern<std::int32_t, std::int32_t>,
    const PatternRoom<DefaultMemory, std::int32_t, std::int32_t>&);

}  // namespace keel::detail
