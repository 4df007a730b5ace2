// Allocation, and copies between memories that wait for one instance alone.
#pragma once

#include <keel/detail/core/usable_space.hpp>

#include <vector>

namespace keel::detail {

/// Asks the system to back a large host array with huge pages, which saves page faults and TLB misses.
void prefer_huge_pages(void* data, std::size_t bytes);

/// An uninitialised View.
template <class View, class... Extents>
View allocate_view(const char* label, Extents... extents) {
  const double bytes = (static_cast<double>(extents) * ... * sizeof(ValueOf<View>));
  try {
    if (bytes > 0x1p62) throw std::bad_alloc();
    const View view(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label)), extents...);
    if (std::is_same_v<MemoryOf<View>, Kokkos::HostSpace>)
      prefer_huge_pages(view.data(), static_cast<std::size_t>(bytes));
#if defined(KEEL_FIBERS)
    fibers::hand_out(view.data(), view.span() * sizeof(ValueOf<View>));
#endif
    return view;
  } catch (const std::exception&) {
    fail(ErrorCode::out_of_memory, label, "out of ", MemoryOf<View>::name(), " memory for ", bytes / 1e9, " GB");
  }
}

template <class T, class Memory>
Kokkos::View<T*, Memory> allocate(const char* label, Size count) {
  return allocate_view<Kokkos::View<T*, Memory>>(label, count);
}

template <class Space, class ToMemory, class FromMemory>
void copy_bytes(const Space& space, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (reaches<Space, ToMemory> && reaches<Space, FromMemory> && runs_on_caller(space)) {
    std::memmove(to, from, bytes);
    return;
  }
  Kokkos::deep_copy(space, Unmanaged<char, ToMemory>(static_cast<char*>(to), bytes),
                    Unmanaged<const char, FromMemory>(static_cast<const char*>(from), bytes));
}

// Kokkos's allocation and copy are a large part of what a caller would otherwise compile.
extern template Kokkos::View<char*, DefaultMemory> allocate<char, DefaultMemory>(const char*, Size);
extern template void copy_bytes<Kokkos::DefaultExecutionSpace, DefaultMemory, DefaultMemory>(
    const Kokkos::DefaultExecutionSpace&, void*, const void*, std::size_t);

/// Copies `count` items, in order with the other work on `space`.
template <class Space, class T, class ToMemory = MemoryOf<Space>, class FromMemory = MemoryOf<Space>>
void copy_items(const Space& space, T* to, const T* from, Size count) {
  copy_bytes<Space, ToMemory, FromMemory>(space, to, from, count * sizeof(T));
}

/// Copies from one memory to another, and waits for `space`.
template <class ToMemory, class FromMemory, class Space, class T>
void transfer(const Space& space, T* to, const T* from, Size count) {
  copy_items<Space, T, ToMemory, FromMemory>(space, to, from, count);
  space.fence();
}

/// The value at an address in the space's memory, once the work before it is done. A GPU's form copies it, so that
/// tests on fibers can count the waits.
template <class Space, class T>
T fetch(const Space& space, const T* address) {
  T value;
  if constexpr (on_cpu<Space>) {
    space.fence();
    value = *address;
  } else {
    transfer<Kokkos::HostSpace, MemoryOf<Space>>(space, &value, address, 1);
  }
  return value;
}

/// `array` itself if it is in `Memory`, and otherwise a copy there. Waits for `space`.
template <class Memory, class Space, class View>
Kokkos::View<typename View::value_type*, Memory> mirror(const Space& space, const View& array) {
  if constexpr (std::is_same_v<Memory, MemoryOf<View>>) {
    space.fence();
    return array;
  } else {
    const auto copy = allocate<ValueOf<View>, Memory>("keel::mirror", array.size());
    transfer<Memory, MemoryOf<View>>(space, copy.data(), array.data(), array.size());
    return copy;
  }
}

/// Copies of a contiguous View's items, on the host and back. They wait for `space`.
template <class Space, class View>
std::vector<ValueOf<View>> to_vector(const Space& space, const View& array) {
  std::vector<ValueOf<View>> items(array.size());
  transfer<Kokkos::HostSpace, MemoryOf<View>>(space, items.data(), array.data(), array.size());
  return items;
}

template <class Space, class T, class Allocator = std::allocator<T>>
Kokkos::View<T*, MemoryOf<Space>> from_vector(const Space& space, const char* label,
                                              const std::vector<T, Allocator>& items) {
  const auto array = allocate<T, MemoryOf<Space>>(label, items.size());
  transfer<MemoryOf<Space>, Kokkos::HostSpace>(space, array.data(), items.data(), items.size());
  return array;
}

}  // namespace keel::detail
