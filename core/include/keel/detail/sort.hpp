// Prefix sums, searches and a stable sort of integers: what building a sparse structure rests on.
#pragma once

#include <keel/detail/reduce.hpp>

#include <utility>

namespace keel::detail {

/// The first i in [first, last) for which `reached(i)` holds, or last. It must hold from there on.
template <class Predicate>
KOKKOS_FORCEINLINE_FUNCTION Size first_where(Size first, Size last, const Predicate& reached) {
  while (first < last) {
    const Size middle = first + (last - first) / 2;
    if (reached(middle)) {
      last = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

/// Replaces `count` sizes by their starts, and writes the total after them: the array has count + 1 items.
template <class Space, class T>
void sizes_to_starts(const Context<Space>& context, T* sizes, Size count) {
  const Kokkos::RangePolicy<Space, Kokkos::IndexType<Size>> policy(context.space(), 0, count + 1);
  Kokkos::parallel_scan("keel::sizes_to_starts", policy, KOKKOS_LAMBDA(Size i, Size& start, bool final) {
    const Size size = i < count ? static_cast<Size>(sizes[i]) : 0;
    if (final) sizes[i] = static_cast<T>(start);
    start += size;
  });
}

/// One 8-bit digit of a radix sort. A warp takes a chunk of keys in order, with a counter for each digit.
template <class Space, class Key, class Item>
struct RadixPass {
  static constexpr int digits = 256;
  static constexpr Size chunk = on_host<Space> ? 65536 : 1024;
  using Scratch = Several<Several<Size, digits>, warps_per_team>;

  Size count;
  Size chunks;
  Size* starts;  ///< By digit, then by chunk.
  const Key* keys;
  const Item* items;
  Key* moved_keys;
  Item* moved_items;
  int shift;
  bool moving;  ///< Otherwise it counts, into `starts`.

  /// The lanes that are active and hold the same digit as this one.
  KOKKOS_FORCEINLINE_FUNCTION static unsigned lanes_with(unsigned digit, bool active) {
    unsigned lanes = ballot(active);
    for (unsigned bit = 1; !on_host<Space> && bit < digits; bit *= 2) {
      const unsigned ones = ballot((digit & bit) != 0);
      lanes &= (digit & bit) != 0 ? ones : ~ones;
    }
    return lanes;
  }

  KOKKOS_FORCEINLINE_FUNCTION void run(Size index, int lane, Size* next) const {
    constexpr int lanes = warp_size<Space>;
    for (int digit = lane; digit < digits; digit += lanes) next[digit] = moving ? starts[digit * chunks + index] : 0;
    warp_barrier();
    for (Size first = index * chunk; first < min((index + 1) * chunk, count); first += lanes) {
      const Size k = first + lane;
      const Key key = k < count ? keys[k] : 0;
      const auto digit = static_cast<unsigned>(static_cast<std::uint64_t>(key) >> shift) % digits;
      const unsigned peers = lanes_with(digit, k < count);
      const int rank = count_bits(peers & ((1U << lane) - 1));
      const Size position = next[digit] + rank;
      warp_barrier();
      if (k < count && rank == 0) next[digit] += count_bits(peers);
      warp_barrier();
      if (k < count && moving) {
        moved_keys[position] = key;
        moved_items[position] = items[k];
      }
    }
    for (int digit = lane; !moving && digit < digits; digit += lanes) starts[digit * chunks + index] = next[digit];
  }

  KOKKOS_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const Size index = Size{team.index()} * warps_per_team + team.warp();
    if (index < chunks) run(index, team.lane(), team.scratch[team.warp()].item);
  }

  void launch(const Space& space) const {
    if constexpr (on_host<Space>) {
      for_each_task(space, "keel::sort", chunks, [this](Size index) { run(index, 0, Several<Size, digits>().item); });
    } else {
      for_each_team<Scratch>(space, "keel::sort", divide_up(chunks, warps_per_team), *this);
    }
  }
};

/// Sorts keys in [0, key_limit) and moves their items with them. Equal keys keep their order.
template <class Space, class Key, class Item>
void sort_by_key(const Context<Space>& context, Key* keys, Item* items, Size count, Size key_limit) {
  using Pass = RadixPass<Space, Key, Item>;
  const Size chunks = divide_up(count, Pass::chunk);
  Workspace workspace(context);
  Size* const starts = workspace.template take<Size>(Pass::digits * chunks + 1);
  std::pair<Key*, Item*> from{keys, items};
  std::pair<Key*, Item*> to{workspace.template take<Key>(count), workspace.template take<Item>(count)};

  for (int shift = 0; shift < 64 && (key_limit - 1) >> shift > 0; shift += 8) {
    Pass pass{count, chunks, starts, from.first, from.second, to.first, to.second, shift, false};
    pass.launch(context.space());
    sizes_to_starts(context, starts, Pass::digits * chunks);
    pass.moving = true;
    pass.launch(context.space());
    std::swap(from, to);
  }
  if (from.first == keys) return;
  copy_items(context.space(), keys, from.first, count);
  copy_items(context.space(), items, from.second, count);
}

extern template void sizes_to_starts(const Context<>&, std::int32_t*, Size);
extern template void sizes_to_starts(const Context<>&, Size*, Size);
extern template void sort_by_key(const Context<>&, std::int32_t*, std::int32_t*, Size, Size);
extern template void sort_by_key(const Context<>&, Size*, std::int32_t*, Size, Size);

}  // namespace keel::detail
