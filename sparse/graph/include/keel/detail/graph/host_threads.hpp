// Loops of the symbolic analysis on the host's threads. Their results do not depend on the number of those.
#pragma once

#include <keel/detail/core/host_array.hpp>
#include <keel/detail/core/interrupt.hpp>
#include <keel/detail/core/launch.hpp>

#include <atomic>

namespace keel::detail {

/// Fewer light items are done before a thread would wake.
inline constexpr int items_per_thread = 8192;

inline int host_threads() {
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is static before Kokkos 4 alone
  return Kokkos::DefaultHostExecutionSpace().concurrency();
}

/// Calls `body(i)` for each of some tasks, which may allocate. In all they are as much work as so many light `items`.
template <class Body>
void on_host_threads(Size count, const Body& body, Size items = largest<Size>) {
  throw_if_interrupted();
  if (count == 1 || items < items_per_thread) {
    for (Size i = 0; i < count; ++i) body(i);
    return;
  }
  std::atomic<bool> lacked_memory = false;
  for_each_task(Kokkos::DefaultHostExecutionSpace(), "keel::analysis", count, [&](Size i) {
    try {
      body(i);
    } catch (const std::bad_alloc&) {
      lacked_memory = true;
    }
  });
  if (lacked_memory) throw std::bad_alloc();
}

/// The length of the runs into which so many light items are cut, a few for each thread.
inline int run_length(int count) {
  return static_cast<int>(max<Size>(divide_up(count, Size{4} * host_threads()), items_per_thread));
}

/// Calls `body(i)` for each of many light items.
template <class Body>
void for_each_on_host(int count, const Body& body) {
  const Size run = run_length(count);
  on_host_threads(divide_up(count, run), [&](Size r) {
    for (auto i = static_cast<int>(r * run), end = static_cast<int>(min<Size>(i + run, count)); i < end; ++i) body(i);
  });
}

/// `value(i)` for each i below `count`.
template <class T, class Value>
HostArray<T> tabulate(int count, const Value& value) {
  HostArray<T> values(count);
  for_each_on_host(count, [&](int i) { values[i] = static_cast<T>(value(i)); });
  return values;
}

}  // namespace keel::detail
