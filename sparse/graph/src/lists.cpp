#include <keel/detail/graph/lists.hpp>

#include <numeric>

namespace keel::detail {

Lists positions_of(Lists::Range keys, int key_count) {
  Lists lists;
  lists.starts.assign(key_count + Size{2}, 0);
  for (const int key : keys) lists.starts[key + Size{2}] += key >= 0 ? 1 : 0;
  std::partial_sum(lists.starts.begin(), lists.starts.end(), lists.starts.begin());
  lists.items.resize(lists.starts.back());
  for (int i = 0; i < static_cast<int>(keys.size()); ++i) {
    if (keys.first[i] >= 0) lists.items[lists.starts[keys.first[i] + 1]++] = i;
  }
  lists.starts.pop_back();
  return lists;
}

}  // namespace keel::detail
