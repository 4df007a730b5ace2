// The pattern of the prolongator P. A node's row has its own aggregate and those of its strong links.
//
// Each entry of A gets a slot: the place in that row to which it adds. A weak link whose aggregate is not in the row
// adds to the node's own, which filters the smoother and keeps what it does to the near-null vectors.
#pragma once

#include <keel/detail/multigrid/spread_rows.hpp>
#include <keel/detail/multigrid/strength.hpp>

namespace keel::detail {

inline constexpr int longest_prolongator_row = 12;

/// For an entry whose row or column is in no aggregate.
inline constexpr int no_slot = longest_prolongator_row;

/// How far from a node the aggregates in its row of P may be.
enum class Reach { own_aggregate, one_link, two_links };

struct AggregatedLevel {
  LevelPattern A;
  LevelPattern links;
  const int* aggregates;
  Size count;
  bool follows_links;
};

/// The columns of a row of P, in ascending order. No index depends on the data, so a GPU has them in registers.
struct ProlongatorRow {
  static constexpr int unused = largest<int>;
  int columns[longest_prolongator_row];

  KOKKOS_FORCEINLINE_FUNCTION explicit ProlongatorRow(int own) {
    KEEL_UNROLL(12)
    for (int place = 0; place < longest_prolongator_row; ++place) columns[place] = place == 0 ? own : unused;
  }

  KOKKOS_FORCEINLINE_FUNCTION int count_below(int aggregate) const {
    int count = 0;
    KEEL_UNROLL(12)
    for (const int column : columns) count += static_cast<int>(column < aggregate);
    return count;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool has(int aggregate) const {
    int count = 0;
    KEEL_UNROLL(12)
    for (const int column : columns) count |= static_cast<int>(column == aggregate);
    return count != 0;
  }

  /// A full row takes no more.
  KOKKOS_FORCEINLINE_FUNCTION bool would_take(int aggregate) const {
    return aggregate != no_aggregate && !has(aggregate) && columns[longest_prolongator_row - 1] == unused;
  }

  KOKKOS_FORCEINLINE_FUNCTION void insert(int aggregate) {
    int carried = aggregate;
    KEEL_UNROLL(12)
    for (int& column : columns) {
      const int larger = max(column, carried);
      column = min(column, carried);
      carried = larger;
    }
  }
};

/// Writes each row's length, its slots, and its columns where A's row begins. A group of lanes reads a node's links
/// together, and each lane keeps the whole row, to which they add the new aggregates in the links' order.
template <class Space>
struct FindRowsOnGpu {
  AggregatedLevel in;
  int shift;
  int* lengths;
  int* columns;
  std::uint8_t* slots;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task, int lane, NoSum& /*scratch*/) const {
    const int lanes = 1 << shift;
    const int member = lane & (lanes - 1);
    const Size node = (task << (5 - shift)) + (lane >> shift);
    const int own = node < in.A.rows ? in.aggregates[node] : no_aggregate;
    const int first = in.A.offsets[min(node, in.A.rows)];
    const int last = in.A.offsets[min(node + 1, in.A.rows)];
    const int end = in.follows_links && own != no_aggregate ? last : first;
    ProlongatorRow row(own == no_aggregate ? ProlongatorRow::unused : own);
    for (int k = first + member; ballot(k < end) != 0; k += lanes) {
      const int aggregate = k < end ? in.aggregates[in.links.columns[k]] : no_aggregate;
      for (unsigned waiting = ballot(row.would_take(aggregate)); waiting != 0;
           waiting = ballot(row.would_take(aggregate))) {
        const unsigned of_group = waiting >> (lane - member) & ~0U >> (32 - lanes);
        const int next = shuffle(aggregate, of_group != 0 ? lane - member + first_bit(of_group) : lane);
        if (of_group != 0) row.insert(next);
      }
    }
    if (node >= in.A.rows) return;
    if (member == 0) lengths[node] = row.count_below(ProlongatorRow::unused);
    KEEL_UNROLL(12)
    for (int place = 0; place < longest_prolongator_row; ++place) {
      if (member == 0 && row.columns[place] != ProlongatorRow::unused) columns[first + place] = row.columns[place];
    }
    for (int k = first + member; k < last; k += lanes) {
      const int aggregate = own == no_aggregate ? own : in.aggregates[in.A.columns[k]];
      const int slot = row.count_below(row.has(aggregate) ? aggregate : own);
      slots[k] = static_cast<std::uint8_t>(aggregate == no_aggregate ? no_slot : slot);
    }
  }
};

/// The same, by threads that each keep the slot of every aggregate.
template <class Space>
void find_rows_on_cpu(const Context<Space>& context, AggregatedLevel in, int* lengths, int* columns,
                      std::uint8_t* slots) {
  constexpr std::uint8_t absent = no_slot + 1;
  const char* const label = "keel::amg::prolongator_pattern";
  const Size workers = workers_for(context.space(), in.A);
  const Size width = round_up(in.count + 1, per_line<std::uint8_t>);
  Workspace workspace(context);
  auto* const all_slots = workspace.template take<std::uint8_t>(workers * width);
  for_each(context.space(), label, workers * width, [=](Size i) { all_slots[i] = i % width == 0 ? no_slot : absent; });
  for_each_row_by_worker(context.space(), label, in.A.rows, workers, [=](Size worker, Size node) {
    const AggregatedLevel level = in;
    std::uint8_t* const slot_of = all_slots + worker * width - no_aggregate;
    const int own = level.aggregates[node];
    const Size first = level.A.start(node);
    const Size last = level.A.start(node + 1);
    if (own == no_aggregate) {
      lengths[node] = 0;
      std::fill(slots + first, slots + last, no_slot);
      return;
    }
    int row[longest_prolongator_row] = {own};
    int length = 1;
    slot_of[own] = no_slot;
    for (Size k = first; level.follows_links && k < last && length < longest_prolongator_row; ++k) {
      row[length] = level.aggregates[level.links.column(k)];
      length += static_cast<int>(std::exchange(slot_of[row[length]], no_slot) == absent);
    }
    for (int i = 0; i < length; ++i) {
      const auto slot = std::count_if(row, row + length, [&](int other) { return other < row[i]; });
      columns[first + slot] = row[i];
      slot_of[row[i]] = static_cast<std::uint8_t>(slot);
    }
    const int to_own = slot_of[own] - absent;
    for (Size k = first; k < last; ++k) {
      const int slot = slot_of[level.aggregates[level.A.column(k)]];
      slots[k] = static_cast<std::uint8_t>(slot + to_own * in_register(static_cast<int>(slot == absent)));
    }
    for (int i = 0; i < length; ++i) slot_of[row[i]] = absent;
    lengths[node] = length;
  });
}

template <class Space>
KEEL_LAUNCHER OwnedPattern<MemoryOf<Space>, int, int> prolongator_pattern(const Context<Space>& context,
                                                                          AggregatedLevel in, std::uint8_t* slots) {
  const auto lengths = keep<int>(context, amg_routine, in.A.rows + 1);
  // A row of P is no longer than A's, which has a diagonal entry besides its links.
  Workspace workspace(context);
  int* const spread = workspace.template take<int>(in.A.nnz);
  if constexpr (on_cpu<Space>) {
    find_rows_on_cpu(context, in, lengths.data(), spread, slots);
  } else {
    const int shift = groups_for(context.space(), in.A, 16).shift;
    for_each_warp<NoSum, 4>(context.space(), "keel::amg::prolongator_pattern", divide_up(in.A.rows, 32 >> shift),
                            FindRowsOnGpu<Space>{in, shift, lengths.data(), spread, slots});
  }
  return close_gaps(context, in.count, lengths, {spread, in.A.offsets, 0});
}

}  // namespace keel::detail
