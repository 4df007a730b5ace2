// A pattern whose rows are sets of words of 32 columns. Columns come in clusters, so a union of rows has far fewer
// words to find and to sort than it has columns.
#pragma once

#include <keel/detail/operations/product_term.hpp>

namespace keel::detail {

template <class Index>
struct alignas(8) ColumnWord {
  using Key = std::conditional_t<sizeof(Index) <= 4, int, Size>;
  Key key;        ///< The columns, over 32.
  unsigned bits;  ///< A bit for each of them.
};

/// Writes the columns of a word, of which the first would be `origin`, and returns where they end.
template <class Index>
KOKKOS_FORCEINLINE_FUNCTION Index* write_columns(Size origin, unsigned bits, Index* columns) {
  for (; bits != 0; bits &= bits - 1) *columns++ = static_cast<Index>(origin + first_bit(bits));
  return columns;
}

template <class Index, class Offset>
struct WordRows {
  /// A row's words begin where its entries do. A row that was too long to pack has none, and ends before it begins.
  struct alignas(2 * sizeof(Offset)) Range {
    Offset first;
    Offset last;
  };
  static constexpr Size padding = 8;  ///< So many words may be read past the last.
  Range* ranges;
  ColumnWord<Index>* words;
};

/// A group of lanes packs each row. The lane that has a word's first column gathers the others.
template <class Index, class Offset>
struct PackRowsOnGpu {
  BasedPattern<Index, Offset> B;
  WordRows<Index, Offset> packed;
  Size longest;
  int shift;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task, int lane, NoSum& /*scratch*/) const {
    const int lanes = 1 << shift;
    const int member = lane & (lanes - 1);
    const Size row = (task << (5 - shift)) + (lane >> shift);
    const Size first = B.start(min(row, B.rows));
    const Size length = B.start(min(row + 1, B.rows)) - first;
    const int count = length > longest ? 0 : static_cast<int>(length);
    const Index* const columns = B.columns + first;
    const auto column = [&](int k) { return static_cast<Index>(columns[k] - B.base); };
    int words = 0;
    for (int k = member; ballot(k < count) != 0; k += lanes) {
      const Index key = k < count ? column(k) >> 5 : 0;
      const bool leads = k < count && (k == 0 || column(k - 1) >> 5 != key);
      const unsigned leaders = ballot(leads) >> (lane - member) & ~0U >> (32 - lanes);
      if (leads) {
        unsigned bits = 0;
        for (int j = k; j < count && column(j) >> 5 == key; ++j) bits |= 1U << (column(j) & 31);
        packed.words[first + words + count_bits(leaders & ((1U << member) - 1))] = {
            static_cast<typename ColumnWord<Index>::Key>(key), bits};
      }
      words += count_bits(leaders);
    }
    if (row >= B.rows || member > 0) return;
    const bool skipped = length > longest;
    packed.ranges[row] = {static_cast<Offset>(skipped ? 1 : first), static_cast<Offset>(skipped ? 0 : first + words)};
  }
};

/// Packs the rows in the workspace: on a GPU, only those of at most `longest` entries.
template <class Space, class Index, class Offset>
WordRows<Index, Offset> pack_rows(const Context<Space>& context, Workspace<Space>& workspace,
                                  BasedPattern<Index, Offset> B, [[maybe_unused]] Size longest) {
  using Word = ColumnWord<Index>;
  const char* const label = "keel::pack_rows";
  const WordRows<Index, Offset> packed{workspace.template take<typename WordRows<Index, Offset>::Range>(B.rows),
                                       workspace.template take<Word>(B.nnz + WordRows<Index, Offset>::padding)};
  if constexpr (on_cpu<Space>) {
    for_each(context.space(), label, B.rows, [=](Size row) {
      const Size first = B.start(row);
      Size place = first - 1;
      Word word{-1, 0};
      // A store for each column spares a branch that could not be predicted.
      for (Size k = first, last = B.start(row + 1); k < last; ++k) {
        const Size column = B.column(k);
        const auto key = static_cast<typename Word::Key>(column >> 5);
        const unsigned fresh = in_register(static_cast<unsigned>(key != word.key));
        place += fresh;
        packed.words[place] = word = {key, (word.bits & (fresh - 1)) | 1U << (column & 31)};
      }
      packed.ranges[row] = {static_cast<Offset>(first), static_cast<Offset>(place + 1)};
    });
  } else {
    const int shift = shift_for_lanes(mean_length(B) / 2);
    for_each_warp<NoSum>(context.space(), label, divide_up(B.rows, 32 >> shift),
                         PackRowsOnGpu<Index, Offset>{B, packed, longest, shift});
  }
  return packed;
}

/// What counting the rows of a term found.
struct RowTally {
  Size entries = 0;
  Size longest = 0;
  Size crowded = 0;   ///< Rows whose length is still -1.
  Size left_out = 0;  ///< Entries of A in the rows that are too long for the term.

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const RowTally& other) {
    entries += other.entries;
    longest = max(longest, other.longest);
    crowded += other.crowded;
    left_out += other.left_out;
  }
};

/// Gives the rows that are too long for the term a length of zero. Waits for the context.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER RowTally tally_rows(const Context<Space>& context, ProductTerm<Index, Offset> term, Size* lengths) {
  return reduce_to_host<RowTally>(
      context, "keel::tally_rows", term.A.rows, KOKKOS_LAMBDA(Size row) {
        RowTally tally;
        const Size of_a = term.A.length(row);
        if (of_a > term.most) {
          lengths[row] = 0;
          tally.left_out = of_a;
        } else if (of_a >= term.least) {
          tally.entries = tally.longest = max<Size>(lengths[row], 0);
          tally.crowded = lengths[row] < 0 ? 1 : 0;
        }
        return tally;
      });
}

}  // namespace keel::detail
