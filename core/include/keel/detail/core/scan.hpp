#pragma once

#include <keel/context.hpp>
#include <keel/detail/core/launch.hpp>

#include <array>
#include <numeric>
#include <utility>

namespace keel::detail {

/// Each part is summed, and then scanned from the sum of those before it. Kokkos's own scan would hang or abort if it
/// were called inside a parallel region.
template <class Space, class T>
void scan_on_host(const Context<Space>& context, T* sizes, Size count) {
  constexpr Size most_parts = 256;
  const Size part = max<Size>(divide_up(count, most_parts), 16384);
  const Size parts = divide_up(count, part);
  std::array<Size, most_parts + 1> starts{};
  context.fence();
  for_each_task(context.space(), "keel::exclusive_scan::sum", parts, [&](Size p) {
    starts[p + 1] = std::accumulate(sizes + p * part, sizes + min(count, (p + 1) * part), Size{0});
  });
  std::partial_sum(starts.begin(), starts.begin() + parts + 1, starts.begin());
  for_each_task(context.space(), "keel::exclusive_scan", parts, [&](Size p) {
    Size start = starts[p];
    for (Size i = p * part, end = min(count, i + part); i < end; ++i)
      start += static_cast<Size>(std::exchange(sizes[i], static_cast<T>(start)));
  });
  sizes[count] = static_cast<T>(starts[parts]);
}

/// The sum of `own` over this lane and every `stride`-th below it. The whole warp calls it.
template <class Count>
KOKKOS_FORCEINLINE_FUNCTION Count running_sum(Count own, int lane, int stride = 1) {
  for (int distance = stride; distance < 32; distance *= 2) {
    const Count below = shuffle(own, max(lane - distance, 0));
    own += lane >= distance ? below : 0;
  }
  return own;
}

/// A team takes a part, in rounds of a few consecutive sizes to each thread. The first launch sums the parts, and in
/// the second each team adds up those before its own.
template <class Space, class T>
struct ScanParts {
  static constexpr int each = 4;
  static constexpr Size round = Size{each} * team_size;
  using Scratch = Size[warps_per_team];
  T* sizes;
  Size count;
  Size part;
  Size* sums;
  bool writes;

  /// The sum of `own` over the threads before this one, and over all of them.
  KOKKOS_FORCEINLINE_FUNCTION static Size sum_before(const Team<Space, Scratch>& team, Size own, Size& total) {
    const Size through = running_sum(own, team.lane());
    team.barrier();
    if (team.lane() == gpu_warp_size - 1) team.scratch[team.warp()] = through;
    team.barrier();
    Size before = through - own;
    for (int warp = 0; warp < warps_per_team; ++warp) {
      before += warp < team.warp() ? team.scratch[warp] : 0;
      total += team.scratch[warp];
    }
    return before;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const Size first = team.index() * part;
    const Size last = min(first + part, count);
    Size own = 0;
    KEEL_UNROLL(4)
    for (Size i = (writes ? 0 : first) + team.thread(); i < (writes ? team.index() : last); i += team_size)
      own += writes ? sums[i] : static_cast<Size>(sizes[i]);
    Size total = 0;
    sum_before(team, own, total);
    if (!writes && team.thread() == 0) sums[team.index()] = total;
    for (Size from = first; writes && from < last; from += round) {
      const Size i = from + team.thread() * each;
      Size items[each];
      own = 0;
      for (int u = 0; u < each; ++u) own += items[u] = i + u < last ? static_cast<Size>(sizes[i + u]) : 0;
      Size start = total;
      start += sum_before(team, own, total);
      for (int u = 0; u < each; start += items[u++]) {
        if (i + u < last) sizes[i + u] = static_cast<T>(start);
      }
    }
    if (writes && last == count && team.thread() == 0) sizes[count] = static_cast<T>(total);
  }
};

template <class Space, class T>
void scan_on_gpu(const Context<Space>& context, T* sizes, Size count) {
  using Kernel = ScanParts<Space, T>;
  const Size part = max(round_up(divide_up(count, 2048), Kernel::round), 4 * Kernel::round);
  const Size parts = max<Size>(divide_up(count, part), 1);
  Workspace workspace(context);
  Size* const sums = parts > 1 ? workspace.template take<Size>(parts) : nullptr;
  for (const bool writes : {false, true}) {
    for_each_team<typename Kernel::Scratch, 4>(context.space(), "keel::exclusive_scan", writes ? parts : parts - 1,
                                               Kernel{sizes, count, part, sums, writes});
  }
}

/// Replaces `count` sizes by their starts, and writes the total after them: the array has count + 1 items.
template <class Space, class T>
void exclusive_scan(const Context<Space>& context, T* sizes, Size count) {
  if constexpr (on_cpu<Space>) {
    scan_on_host(context, sizes, count);
  } else {
    scan_on_gpu(context, sizes, count);
  }
}

extern template void exclusive_scan(const Context<>&, std::int32_t*, Size);
extern template void exclusive_scan(const Context<>&, Size*, Size);

}  // namespace keel::detail
