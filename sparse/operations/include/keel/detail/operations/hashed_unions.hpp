// The pattern of A B on a GPU, for rows of ordinary length: a group of lanes gathers a row's words in a small hash
// table.
#pragma once

#include <keel/detail/operations/column_words.hpp>

namespace keel::detail {

template <class Index, class Offset>
struct HashedUnions : ProductTerm<Index, Offset> {
  using Word = ColumnWord<Index>;
  using Key = typename Word::Key;
  /// A group has this many slots for each of its lanes, and may fill this many. Each lane may then claim one more.
  static constexpr int slots_per_lane = 8;
  static constexpr int words_per_lane = 6;
  /// A longer row of A or B would keep its few lanes busy for too long.
  static constexpr int longest_row = 256;
  /// Stands for the number of words of a row that did not fit its group's table.
  static constexpr int too_many = 255;

  struct Table {
    Word slots[32 * slots_per_lane];
    std::uint8_t claimed[32 * slots_per_lane];
    int claims[32];
  };

  /// A group's share of the table.
  struct Group {
    int shift;
    int member;
    Word* slots;
    std::uint8_t* claimed;
    int* claims;

    KOKKOS_FORCEINLINE_FUNCTION Group(Table& table, int its_shift, int lane)
        : shift(its_shift),
          member(lane & ((1 << shift) - 1)),
          slots(table.slots + (lane - member) * slots_per_lane),
          claimed(table.claimed + (lane - member) * slots_per_lane),
          claims(table.claims + (lane - member)) {}
  };

  WordRows<Index, Offset> packed;
  int row_shift;   ///< 2 to this power lanes share a row of A,
  int word_shift;  ///< and 2 to this power of them share a row of B.
  /// Counting keeps as many rows' words as fit in this room for each warp, so that writing need not find them again.
  int room;
  Word* kept;
  std::uint8_t* word_counts;

  /// Returns false once the group's table is crowded.
  KOKKOS_FORCEINLINE_FUNCTION static bool insert(const Group& group, Word word) {
    unsigned slot = static_cast<unsigned>(word.key) * 0x9e3779b1U >> (29 - group.shift);
    const auto move_on = [&] { slot = (slot + 1) & ((slots_per_lane << group.shift) - 1); };
    // Most words are there already, and a look costs less than an atomic. What it sees of a slot never goes away.
    for (;; move_on()) {
      const Word there = group.slots[slot];
      if (there.key == word.key && (word.bits & ~there.bits) == 0) return true;
      if (there.key < 0 || there.key == word.key) break;
    }
    Key seen = Kokkos::atomic_compare_exchange(&group.slots[slot].key, Key{-1}, word.key);
    while (seen >= 0 && seen != word.key) {
      move_on();
      seen = Kokkos::atomic_compare_exchange(&group.slots[slot].key, Key{-1}, word.key);
    }
    Kokkos::atomic_fetch_or(&group.slots[slot].bits, word.bits);
    if (seen >= 0) return true;
    const int rank = Kokkos::atomic_fetch_add(group.claims, 1);
    group.claimed[rank] = static_cast<std::uint8_t>(slot);
    return rank < words_per_lane << group.shift;
  }

  /// Inserts this lane's share of a row's words. Returns false if the row is not for this table.
  KOKKOS_FORCEINLINE_FUNCTION bool insert_share(const Group& group, const Index* inner, int count) const {
    const int across = 1 << word_shift;
    const int stride = 1 << (group.shift - word_shift);
    int k = group.member >> word_shift;
    if (k >= count) return true;
    for (auto next = packed.ranges[inner[k] - this->A.base]; k < count;) {
      const auto range = next;
      k += stride;
      if (k < count) next = packed.ranges[inner[k] - this->A.base];
      if (range.last < range.first) return false;
      for (auto w = range.first + (group.member & (across - 1)); w < range.last; w += across) {
        if (!insert(group, packed.words[w])) return false;
      }
    }
    return true;
  }

  /// The length of A's row, or -1 if the term does not own it.
  KOKKOS_FORCEINLINE_FUNCTION int owned_length(Size row) const {
    const Size length = row < this->A.rows ? this->A.length(row) : -1;
    return this->owns(length) ? static_cast<int>(min<Size>(length, longest_row + 1)) : -1;
  }

  /// Each group gathers a row in its table, and learns the number of its words. The whole warp calls it.
  KOKKOS_FORCEINLINE_FUNCTION int gather(const Group& group, Size row, int of_a, int lane, Table& table) const {
    warp_barrier();
    for (int i = 0; i < slots_per_lane; ++i) table.slots[i * 32 + lane] = {-1, 0};
    table.claims[lane] = 0;
    warp_barrier();
    const bool failed =
        of_a > longest_row || (of_a > 0 && !insert_share(group, this->A.columns + this->A.start(row), of_a));
    warp_barrier();
    const unsigned failures = ballot(failed) >> (lane - group.member) << (32 - (1 << group.shift));
    return failures != 0 ? too_many : *group.claims;
  }

  /// Where a group's words are kept, or null if they do not fit. The whole warp calls it.
  KOKKOS_FORCEINLINE_FUNCTION Word* kept_words(Size task, int count, int lane) const {
    const int through = running_sum(count == too_many ? 0 : count, lane, 1 << row_shift);
    return count != too_many && through <= room ? kept + task * room + (through - count) : nullptr;
  }
};

/// Writes each row's length, or -1 if it is crowded.
template <class Index, class Offset>
struct CountRows : HashedUnions<Index, Offset> {
  using Base = HashedUnions<Index, Offset>;
  using Scratch = typename Base::Table;
  Size* lengths;

  /// The whole warp, with the whole table, tries again on each row that was too much for a group.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task, int lane, Scratch& table) const {
    const Size first = task << (5 - this->row_shift);
    int own = lane >> this->row_shift;
    unsigned again = 0;
    for (int shift = this->row_shift;; shift = 5) {
      const typename Base::Group group(table, shift, lane);
      const int of_a = this->owned_length(first + own);
      const int count = this->gather(group, first + own, of_a, lane, table);
      const bool failed = count == Base::too_many;
      typename Base::Word* words = nullptr;
      if (again == 0) {
        words = this->kept_words(task, count, lane);
        if (group.member == 0) this->word_counts[first + own] = static_cast<std::uint8_t>(count);
      }
      int length = 0;
      for (int rank = group.member; !failed && rank < count; rank += 1 << shift) {
        const auto word = group.slots[group.claimed[rank]];
        length += count_bits(word.bits);
        if (words != nullptr) words[rank] = word;
      }
      for (int distance = 1; distance < 1 << shift; distance *= 2) length += shuffle(length, lane ^ distance);
      if (of_a >= 0 && group.member == 0) lengths[first + own] = failed ? -1 : length;
      again = shift < 5 ? ballot(failed && group.member == 0) : again & (again - 1);
      if (again == 0) return;
      own = first_bit(again) >> this->row_shift;
    }
  }
};

/// Writes the columns of the rows that are not crowded.
template <class Index, class Offset>
struct WriteRows : HashedUnions<Index, Offset> {
  using Base = HashedUnions<Index, Offset>;
  using Word = typename Base::Word;
  static constexpr int staged_per_lane = sizeof(Index) <= 4 ? 12 : 2;

  struct Scratch : Base::Table {
    Index staged[32 * staged_per_lane];
  };

  const Size* starts;
  Index* columns;
  int base;

  /// A word's columns come after those of all the words with lesser keys.
  template <class WordAt>
  KOKKOS_FORCEINLINE_FUNCTION void write(const typename Base::Group& group, int count, const WordAt& word_at,
                                         Index* row) const {
    for (int rank = group.member; rank < count; rank += 1 << group.shift) {
      const Word word = word_at(rank);
      int place = 0;
      KEEL_UNROLL(4)
      for (int j = 0; j < count; ++j) {
        const Word other = word_at(j);
        if (other.key < word.key) place += count_bits(other.bits);
      }
      write_columns(Size{word.key} * 32 + base, word.bits, row + place);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task, int lane, Scratch& scratch) const {
    const int lanes = 1 << this->row_shift;
    const Size first = task << (5 - this->row_shift);
    const Size row = first + (lane >> this->row_shift);
    const typename Base::Group group(scratch, this->row_shift, lane);
    const int found = this->word_counts[row];
    const Size start = starts[min(row, this->A.rows - 1)];
    const Size end = starts[min(row + 1, this->A.rows)];
    const Word* const words = this->kept_words(task, found, lane);
    const int count = words != nullptr ? found : 0;
    KEEL_UNROLL(2)
    for (int rank = group.member; rank < count; rank += lanes) group.slots[rank] = words[rank];
    warp_barrier();

    // A short row passes through scratch, so that its stores are neighbours.
    const int length = count > 0 && end - start <= staged_per_lane * lanes ? static_cast<int>(end - start) : 0;
    Index* const staged = scratch.staged + (lane - group.member) * staged_per_lane;
    write(group, count, [&](int rank) { return group.slots[rank]; }, length > 0 ? staged : columns + start);
    warp_barrier();
    for (int k = group.member; k < length; k += lanes) columns[start + k] = staged[k];

    const typename Base::Group warp(scratch, 5, lane);
    for (unsigned left = ballot(found > 0 && words == nullptr && group.member == 0); left != 0; left &= left - 1) {
      const Size next = first + (first_bit(left) >> this->row_shift);
      const int claims = this->gather(warp, next, this->owned_length(next), lane, scratch);
      if (claims != Base::too_many)
        write(warp, claims, [&](int rank) { return warp.slots[warp.claimed[rank]]; }, columns + starts[next]);
    }
  }
};

}  // namespace keel::detail
