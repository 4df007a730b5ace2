// Kernels in which a group of lanes shares each row. On a CPU a group is one lane.
#pragma once

#include <keel/detail/core/reduce.hpp>
#include <keel/detail/core/sums.hpp>

namespace keel::detail {

template <int n>
struct FixedBlockSize {
  KOKKOS_FORCEINLINE_FUNCTION constexpr operator int() const { return n; }  // NOLINT(google-explicit-constructor)
};

/// Calls `body(size)`, with a constant in place of the sizes that are worth code of their own.
template <class Body>
KOKKOS_FORCEINLINE_FUNCTION auto with_common_block_size(int size, const Body& body) {
  return size == 1 ? body(FixedBlockSize<1>()) : size == 3 ? body(FixedBlockSize<3>()) : body(size);
}

/// The least shift for which 2 to its power reaches `count`, up to a warp's.
inline int shift_for_lanes(double count) {
  int shift = 0;
  while (shift < 5 && (1 << shift) < count) ++shift;
  return shift;
}

struct RowGroups {
  Size rows;
  int shift;      ///< A row has 2 to this power of lanes.
  Size per_task;  ///< The rows that are worth a task on a CPU.
};

/// A lane gets about `per_lane` of a row's entries, or fewer if the rows alone are too few to fill a GPU.
template <class Space>
RowGroups groups_for(const Space& space, Size rows, double mean_length, double per_lane = 2) {
  const auto per_task = static_cast<Size>(max(8192 / (mean_length + 1), 4.0));
  if constexpr (on_cpu<Space>) {
    return {rows, 0, per_task};
  } else {
    const double to_fill = static_cast<double>(resident_threads(space)) / static_cast<double>(2 * rows + 1);
    return {rows, shift_for_lanes(max(mean_length / per_lane, min(mean_length, to_fill))), per_task};
  }
}

/// One of the lanes that share a row. It takes the entries from `index`, `count` apart.
struct Lane {
  int index;
  int count;
};

template <class Space, class Sum, class Total, class Term, class Finish>
struct RowSums {
  RowGroups groups;
  Term term;
  Finish finish;

  KOKKOS_FORCEINLINE_FUNCTION Total operator()(const Share<Space>& share) const {
    Total total{};
    share.each([&](Size position) {
      const int lanes = on_cpu<Space> ? 1 : 1 << groups.shift;
      const Size row = on_cpu<Space> ? position : position >> groups.shift;
      const Lane lane{static_cast<int>(position) & (lanes - 1), lanes};
      Sum sum{};
      if (row < groups.rows) sum = term(row, lane);
      if constexpr (!std::is_same_v<Sum, NoSum> && !on_cpu<Space>) {
        const int in_warp = static_cast<int>(position) & (gpu_warp_size - 1);
        for (int distance = lanes / 2; distance > 0; distance /= 2) sum += shuffle(sum, in_warp ^ distance);
      }
      if constexpr (std::is_invocable_v<Finish, Size, Sum, Lane>) {
        if constexpr (!on_cpu<Space>) warp_barrier();
        if (row < groups.rows) finish(row, sum, lane);
      } else {
        if (row < groups.rows && lane.index == 0) total += finish(row, sum);
      }
    });
    return total;
  }
};

/// Adds up `term(row, lane)` over each row's lanes, and calls `finish(row, sum)` once for the row. What that returns is
/// added up over the rows, into `total` in the space's memory. A `finish(row, sum, lane)` is instead called on each
/// lane, and sees what the others wrote.
template <class Sum, class Total = NoSum, int resident = 4, class Space, class Term, class Finish>
void sum_each_row(const Context<Space>& context, const char* label, RowGroups groups, const Term& term,
                  const Finish& finish, Total* total = nullptr) {
  const Work work{round_up(groups.rows << groups.shift, warp_size<Space>), groups.per_task, team_size};
  reduce<Total, resident>(context, label, work, RowSums<Space, Sum, Total, Term, Finish>{groups, term, finish},
                          StoreAt<Total>{total});
}

template <class Body>
struct RowVisit {
  Body body;
  KOKKOS_FORCEINLINE_FUNCTION NoSum operator()(Size row, Lane lane) const {
    body(row, lane);
    return {};
  }
};

struct NoFinish {
  KOKKOS_FORCEINLINE_FUNCTION NoSum operator()(Size /*row*/, NoSum /*sum*/) const { return {}; }
};

/// Calls `body(row, lane)` on each row's lanes.
template <class Space, class Body>
void for_each_row(const Context<Space>& context, const char* label, RowGroups groups, const Body& body) {
  sum_each_row<NoSum>(context, label, groups, RowVisit<Body>{body}, NoFinish{});
}

}  // namespace keel::detail
