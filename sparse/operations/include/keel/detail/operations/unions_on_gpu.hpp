// The pattern of A B on a GPU. Each row is a union of rows of B, which is found once to count it and once to write it.
// If all rows are short they are merged, and otherwise hashed. A row that is too crowded for a warp's hash table goes
// to teams with bitmaps.
#pragma once

#include <keel/detail/operations/hashed_unions.hpp>
#include <keel/detail/operations/merged_rows.hpp>

namespace keel::detail {

/// A team takes one stripe of the columns of one row, a bitmap's width at a time.
template <class Space, class Index, class Offset>
struct MappedUnions : ProductTerm<Index, Offset> {
  static constexpr int map_words = 8192;
  static constexpr Size map_width = Size{32} * map_words;
  /// The whole team shares a longer piece of a row of B.
  static constexpr int longest_alone = 256;

  struct Map {
    unsigned words[map_words];
    Size shared_first[team_size];
    int shared_length[team_size];
    int shared;
    int of_warp[warps_per_team];
    Size next;  ///< The least column past the bitmap.
  };
  using MapTeam = Team<Space, Map>;

  const Size* rows;
  int stripes;
  Size* counts;  ///< By row, and then by stripe.
  const Size* starts;
  Index* columns;  ///< Null to count.
  int base;

  KOKKOS_FORCEINLINE_FUNCTION void mark(Map& map, Size k, Size low) const {
    const auto place = static_cast<unsigned>(this->B.column(k) - low);
    const unsigned bit = 1U << place % 32;
    if ((map.words[place / 32] & bit) == 0) Kokkos::atomic_fetch_or(&map.words[place / 32], bit);
  }

  /// Marks the row's columns from `low` to `high`, and finds the next one below `end`.
  KOKKOS_FORCEINLINE_FUNCTION void gather(const MapTeam& team, Size row, Size low, Size high, Size end) const {
    Map& map = team.scratch;
    const auto& of_b = this->B;
    const Size last = this->A.start(row + 1);
    Size next = end;
    for (Size first = this->A.start(row); first < last; first += team_size) {
      if (first + team.thread() < last) {
        const Size inner = this->A.column(first + team.thread());
        const Size from = low == 0 ? of_b.start(inner) : of_b.lower_bound(inner, low);
        const Size to = high == of_b.cols ? of_b.start(inner + 1) : of_b.lower_bound(inner, high);
        if (to < of_b.start(inner + 1)) next = min(next, of_b.column(to));
        if (to - from > longest_alone) {
          const int slot = Kokkos::atomic_fetch_add(&map.shared, 1);
          map.shared_first[slot] = from;
          map.shared_length[slot] = static_cast<int>(to - from);
        } else {
          for (Size k = from; k < to; ++k) mark(map, k, low);
        }
      }
      team.barrier();
      for (int slot = 0; slot < map.shared; ++slot) {
        for (int k = team.thread(); k < map.shared_length[slot]; k += team_size)
          mark(map, map.shared_first[slot] + k, low);
      }
      team.barrier();
      if (team.thread() == 0) map.shared = 0;
      team.barrier();
    }
    if (next < end) Kokkos::atomic_fetch_min(&map.next, next);
  }

  /// Counts the marks, and writes their columns from `place` on. Each warp takes a run of the words.
  KOKKOS_FORCEINLINE_FUNCTION int harvest(const MapTeam& team, int words, Size low, Size place) const {
    Map& map = team.scratch;
    const int run = words / warps_per_team;
    const int first = team.warp() * run + team.lane();
    int count = 0;
    for (int w = 0; w < run; w += 32) count += count_bits(map.words[first + w]);
    count = warp_sum<Space>(count, team.lane());
    if (team.lane() == 0) map.of_warp[team.warp()] = count;
    team.barrier();
    int total = 0;
    for (int warp = 0; warp < warps_per_team; ++warp) {
      total += map.of_warp[warp];
      place += warp < team.warp() ? map.of_warp[warp] : 0;
    }
    for (int w = 0; columns != nullptr && w < run; w += 32) {
      const unsigned bits = map.words[first + w];
      if (ballot(bits != 0) == 0) continue;
      const int through = running_sum(count_bits(bits), team.lane());
      write_columns(low + Size{first + w} * 32 + base, bits, columns + place + through - count_bits(bits));
      place += shuffle(through, 31);
    }
    return total;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const MapTeam& team) const {
    Map& map = team.scratch;
    const int stripe = team.index() % stripes;
    const Size row = rows[team.index() / stripes];
    const Size width = this->B.cols / stripes + 1;
    const Size end = stripe + 1 < stripes ? (stripe + 1) * width : this->B.cols;
    Size place = columns != nullptr ? starts[row] : 0;
    for (int before = 1; columns != nullptr && before <= stripe; ++before) place += counts[team.index() - before];
    for (Size low = stripe * width; low < end;) {
      const Size high = low + min(end - low, Size{map_width});
      const auto words = static_cast<int>(round_up(divide_up(high - low, 32), team_size));
      for (int w = team.thread(); w < words; w += team_size) map.words[w] = 0;
      if (team.thread() == 0) {
        map.shared = 0;
        map.next = end;
      }
      team.barrier();
      gather(team, row, low, high, end);
      place += harvest(team, words, low, place);
      low = map.next;
      team.barrier();
    }
    if (columns == nullptr && team.thread() == 0) counts[team.index()] = place;
  }
};

/// Lists the rows whose length is -1, in no order, and counts them.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void count_crowded(const Context<Space>& context, MappedUnions<Space, Index, Offset> mapped, Size count,
                                 Size* rows, Size* lengths) {
  const char* const label = "keel::crowded_rows";
  Size* const found = rows + count;
  for_each(context.space(), label, 1, KOKKOS_LAMBDA(Size) { *found = 0; });
  for_each(
      context.space(), label, mapped.A.rows, KOKKOS_LAMBDA(Size row) {
        if (mapped.owns(mapped.A.length(row)) && lengths[row] < 0) rows[atomic_increment(found)] = row;
      });
  for_each_team<typename decltype(mapped)::Map>(context.space(), label, count * mapped.stripes, mapped);
  for_each(
      context.space(), label, count, KOKKOS_LAMBDA(Size i) {
        Size length = 0;
        for (int stripe = 0; stripe < mapped.stripes; ++stripe) length += mapped.counts[i * mapped.stripes + stripe];
        lengths[rows[i]] = length;
      });
}

template <class Space, class Index, class Offset>
class UnionsOnGpu {
 public:
  UnionsOnGpu(const Context<Space>& context, Workspace<Space>& workspace, const ProductTerm<Index, Offset>& term)
      : context_(context), term_(term), merges_(suits_merging(context, term)) {
    if (merges_) return;
    const double a = mean_length<Index, Offset>(term.A);
    const double b = mean_length(term.B);
    // On meshes, the words of a row of the product follow this mean. A few rows get more lanes, to fill the GPU.
    const double mean = std::sqrt(a * b);
    const double to_fill = 0x1p17 / static_cast<double>(term.A.rows + 1);
    const int row_shift = shift_for_lanes(max(to_fill, mean / 2));
    const int rows_per_warp = 32 >> row_shift;
    const auto room = static_cast<int>(min<double>((2 * mean + 1) * rows_per_warp, 32 * Hashed::words_per_lane));
    warps_ = divide_up(term.A.rows, rows_per_warp);
    hashed_ = {term,
               pack_rows(context, workspace, term.B, Hashed::longest_row),
               row_shift,
               max(row_shift - shift_for_lanes(a), 0),
               room,
               workspace.template take<ColumnWord<Index>>(warps_ * room),
               workspace.template take<std::uint8_t>(warps_ * rows_per_warp)};
  }

  /// Waits for the context: once, or twice if some rows are crowded.
  RowTally count(Workspace<Space>& workspace, Size* lengths) {
    using Kernel = CountRows<Index, Offset>;
    if (merges_) {
      count_merged_rows(context_, term_, lengths);
    } else {
      for_each_warp<typename Kernel::Scratch, resident>(context_.space(), "keel::count_rows", warps_,
                                                        Kernel{hashed_, lengths});
    }
    const RowTally tally = tally_rows(context_, term_, lengths);
    crowded_ = tally.crowded;
    if (crowded_ == 0) return tally;
    // Stripes let a few rows fill the GPU.
    stripes_ = static_cast<int>(min(min<Size>(term_.B.cols / Mapped::map_width, 4096 / crowded_) + 1, Size{64}));
    rows_ = workspace.template take<Size>(crowded_ + 1);
    counts_ = workspace.template take<Size>(crowded_ * stripes_);
    count_crowded(context_, mapped(nullptr, nullptr, 0), crowded_, rows_, lengths);
    return tally_rows(context_, term_, lengths);
  }

  void fill(const Size* starts, Index* columns, int base) const {
    if (merges_) return write_merged_rows(context_, term_, starts, columns, base);
    using Kernel = WriteRows<Index, Offset>;
    for_each_warp<typename Kernel::Scratch, resident>(context_.space(), "keel::write_rows", warps_,
                                                      Kernel{hashed_, starts, columns, base});
    for_each_team<typename Mapped::Map>(context_.space(), "keel::crowded_rows", crowded_ * stripes_,
                                        mapped(starts, columns, base));
  }

  [[nodiscard]] bool merges() const { return merges_; }

 private:
  using Hashed = HashedUnions<Index, Offset>;
  using Mapped = MappedUnions<Space, Index, Offset>;
  static constexpr int resident = sizeof(Index) <= 4 ? 6 : 4;

  Mapped mapped(const Size* starts, Index* columns, int base) const {
    return {term_, rows_, stripes_, counts_, starts, columns, base};
  }

  const Context<Space>& context_;
  ProductTerm<Index, Offset> term_;
  bool merges_;
  Hashed hashed_{};
  Size warps_ = 0;
  Size crowded_ = 0;
  int stripes_ = 1;
  Size* rows_ = nullptr;
  Size* counts_ = nullptr;
};

}  // namespace keel::detail
