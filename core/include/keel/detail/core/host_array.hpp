// A std::vector for large arrays that threads fill.
#pragma once

#include <keel/detail/core/memory.hpp>

namespace keel::detail {

template <class T>
struct UninitialisingAllocator : std::allocator<T> {
  template <class U>
  struct rebind {
    using other = UninitialisingAllocator<U>;
  };

  T* allocate(std::size_t count) {
    T* const items = std::allocator<T>::allocate(count);
    prefer_huge_pages(items, count * sizeof(T));
    return items;
  }

  template <class U, class... Arguments>
  void construct(U* item, Arguments&&... arguments) {
    if constexpr (sizeof...(Arguments) == 0) {
      ::new (item) U;
    } else {
      ::new (item) U(std::forward<Arguments>(arguments)...);
    }
  }
};

/// Numbers that are given no value have none, so the first thread to write to a page is the one that faults it in.
template <class T>
using HostArray = std::vector<T, UninitialisingAllocator<T>>;

/// A copy of a contiguous View's items. It waits for `space`.
template <class Space, class View>
HostArray<ValueOf<View>> to_host_array(const Space& space, const View& array) {
  HostArray<ValueOf<View>> items(array.size());
  transfer<Kokkos::HostSpace, MemoryOf<View>>(space, items.data(), array.data(), array.size());
  return items;
}

}  // namespace keel::detail
