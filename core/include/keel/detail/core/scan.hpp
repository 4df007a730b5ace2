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

template <class Space, class T>
KEEL_LAUNCHER void scan_on_device(const Context<Space>& context, T* sizes, Size count) {
  const Kokkos::RangePolicy<Space, Kokkos::IndexType<Size>> policy(context.space(), 0, count + 1);
  Kokkos::parallel_scan(
      "keel::exclusive_scan", policy, KOKKOS_LAMBDA(Size i, Size & start, bool final) {
        const Size size = i < count ? static_cast<Size>(sizes[i]) : 0;
        if (final) sizes[i] = static_cast<T>(start);
        start += size;
      });
}

/// Replaces `count` sizes by their starts, and writes the total after them: the array has count + 1 items.
template <class Space, class T>
void exclusive_scan(const Context<Space>& context, T* sizes, Size count) {
  if constexpr (in_host_memory<Space>) {
    scan_on_host(context, sizes, count);
  } else {
    scan_on_device(context, sizes, count);
  }
}

extern template void exclusive_scan(const Context<>&, std::int32_t*, Size);
extern template void exclusive_scan(const Context<>&, Size*, Size);

}  // namespace keel::detail
