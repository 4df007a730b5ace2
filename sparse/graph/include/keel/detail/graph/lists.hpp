// Lists of lists in host memory, for the patterns and trees of a sparse factorisation.
#pragma once

#include <keel/detail/core/host_array.hpp>
#include <keel/detail/core/profiled_region.hpp>

#include <algorithm>
#include <vector>

namespace keel::detail {

/// The lists of numbers that belong to the items 0, 1, ..., one after another.
struct Lists {
  struct Range {
    const int* first;
    const int* last;
    [[nodiscard]] const int* begin() const { return first; }
    [[nodiscard]] const int* end() const { return last; }
    [[nodiscard]] Size size() const { return last - first; }
  };

  HostArray<Size> starts{0};
  HostArray<int> items;

  [[nodiscard]] int count() const { return static_cast<int>(starts.size()) - 1; }
  [[nodiscard]] Range operator[](int i) const { return {items.data() + starts[i], items.data() + starts[i + 1]}; }
  /// Where in `items` list i, which is ascending, has the number; or -1.
  [[nodiscard]] Size find(int i, int number) const {
    const Range list = (*this)[i];
    const int* const found = std::lower_bound(list.first, list.last, number);
    return found != list.last && *found == number ? found - items.data() : -1;
  }
};

/// List k has, ascending, the positions at which `keys` holds k. Keys of -1 are left out.
Lists positions_of(Lists::Range keys, int key_count);

template <class Keys>
Lists positions_of(const Keys& keys, int key_count) {
  return positions_of(Lists::Range{keys.data(), keys.data() + keys.size()}, key_count);
}

}  // namespace keel::detail
