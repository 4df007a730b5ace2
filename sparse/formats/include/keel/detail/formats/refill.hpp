// The numeric phase of an assembly.
#pragma once

#include <keel/detail/formats/contributions.hpp>

namespace keel::detail {

/// Values by element, and by row and column within it.
template <class Scalar>
struct ElementValues {
  const Scalar* data;
  Size element_stride;
  Size row_stride;
  Size col_stride;
  int block;  ///< The unknowns of a node.

  /// Where the block of the list's s-th source begins.
  template <class Offset>
  KOKKOS_FORCEINLINE_FUNCTION const Scalar* of_source(const Contributions<Offset>& list, Size s) const {
    const auto source = static_cast<Size>(list.sources[s]);
    const Size mask = (Size{1} << list.node_bits) - 1;
    return data + (source >> 2 * list.node_bits) * element_stride +
           (source >> list.node_bits & mask) * (block * row_stride) + (source & mask) * (block * col_stride);
  }
};

/// How the blocks of the plan's pattern lie in the result's values.
enum class BlockStorage { by_rows, by_columns, spread };

/// Entry (i, j) of a row's block k is at `origin + k next + i down + j across`.
struct RowPlaces {
  Size origin;
  Size next;
  Size down;
  Size across;

  KOKKOS_FORCEINLINE_FUNCTION static RowPlaces of(BlockStorage storage, Size n, Size start, Size length) {
    if (storage == BlockStorage::spread) return {start * (n - 1) * n, n, length * n, 1};
    return storage == BlockStorage::by_rows ? RowPlaces{0, n * n, n, 1} : RowPlaces{0, n * n, 1, n};
  }
};

/// A CPU adds the elements' rows into a band of the matrix's. `unrolled` is the block size, or 0 for any. Unless
/// `corners` is 0, it is the nodes of an element, and the values and the result's blocks lie by rows without gaps.
template <int unrolled, int corners, class Scalar, class Index, class Offset>
[[gnu::noinline]] void refill_band(const Pattern<Index, Offset> nodes, Contributions<Offset> list,
                                   ElementValues<Scalar> values, BlockStorage storage, Scalar* out, Size band) {
  constexpr Size ahead = 16;
  const Size n = unrolled > 0 ? unrolled : values.block;
  if constexpr (corners > 0) {
    list.nodes_per_element = corners;
    values = {values.data, corners * n * corners * n, corners * n, 1, unrolled};
  }
  std::fill(out + nodes.start(band * list.band_rows) * n * n,
            out + nodes.start(min((band + 1) * list.band_rows, nodes.rows)) * n * n, Scalar{});
  for (Size s = list.starts[band], end = list.starts[band + 1]; s < end; ++s) {
    const Offset* const targets = list.targets + s * list.nodes_per_element;
    if (s + ahead < end && targets[ahead * list.nodes_per_element] != list.skipped)
      prefetch(out, targets[ahead * list.nodes_per_element] * n * n);
    const RowPlaces places = unrolled == 1
                                 ? RowPlaces{0, 1, 0, 0}
                                 : RowPlaces::of(storage, n, nodes.start(list.rows[s]), nodes.length(list.rows[s]));
    // With a power of two of corners, a source counts the blocks before its own.
    const Scalar* from =
        corners > 0 ? values.data + static_cast<Size>(list.sources[s]) * n * n : values.of_source(list, s);
    prefetch(targets, prefetch_distance / 2);
    for (Size k = 0; k < corners * n * n; k += per_line<Scalar>) prefetch(from, prefetch_distance / 2 + k);
    KEEL_UNROLL(4)
    for (int b = 0; b < list.nodes_per_element; ++b, from += n * values.col_stride) {
      if (targets[b] == list.skipped) continue;
      Scalar* const to = out + places.origin + targets[b] * places.next;
      for (Size i = 0; i < n; ++i) {
        KEEL_SIMD
        for (Size j = 0; j < n; ++j)
          to[i * places.down + j * (corners > 0 ? 1 : places.across)] +=
              from[i * values.row_stride + j * values.col_stride];
      }
    }
  }
}

/// Tetrahedra, quadrilaterals and hexahedra, stored as is usual on a CPU, get loops of their own.
template <int unrolled, class Scalar, class Index, class Offset>
auto band_refiller(int corners, const ElementValues<Scalar>& values, BlockStorage storage) {
  const Size side = Size{corners} * unrolled;
  const bool packed = values.col_stride == 1 && values.row_stride == side && values.element_stride == side * side &&
                      storage != BlockStorage::by_columns;
  return packed && corners == 4   ? refill_band<unrolled, 4, Scalar, Index, Offset>
         : packed && corners == 8 ? refill_band<unrolled, 8, Scalar, Index, Offset>
                                  : refill_band<unrolled, 0, Scalar, Index, Offset>;
}

/// A GPU gives a thread to each entry of each item, which is a block of a matrix or a node of a vector. A team's
/// sources follow each other, so it fetches their values into scratch, `together` to a thread. Each then sums its own.
template <int together, class Space, class Scalar, class Offset, class Place>
struct SumsOfSources {
  using Scratch = Scalar[together * team_size];
  Contributions<Offset> list;
  ElementValues<Scalar> values;
  Size items;
  int cols;   ///< Of an item.
  int width;  ///< The entries of an item that one team takes,
  int parts;  ///< and the teams that cover them all.
  Place place;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const int slots = team_size / width;
    const int slot = team.thread() / width;
    const int entry = team.index() % parts * width + (team.thread() - slot * width);
    const int i = entry / cols;
    const int j = entry - i * cols;
    const bool fetches = slot < slots && i < values.block;
    const Size first_item = Size{team.index() / parts} * slots;
    const Size item = min(first_item + slot, items);
    const bool sums = fetches && item < items;
    const auto first = static_cast<Size>(list.starts[first_item]);
    const auto last = static_cast<Size>(list.starts[min(first_item + slots, items)]);
    const auto own_first = static_cast<Size>(list.starts[item]);
    const auto own_last = static_cast<Size>(list.starts[sums ? item + 1 : item]);
    Scalar* const out = place(first_item, min(item, items - 1), i, j, team.lane());
    const Size within = i * values.row_stride + j * values.col_stride;
    Scalar total{};
    for (Size base = first; base < last; base += together * slots) {
      Scalar terms[together];
      for (int u = 0; u < together; ++u)
        terms[u] = values.of_source(list, min(base + u * slots + slot, last - 1))[fetches ? within : 0];
      team.barrier();
      for (int u = 0; u < together && fetches; ++u) team.scratch[u * slots * width + team.thread()] = terms[u];
      team.barrier();
      const auto position = [&](Size source) {
        return static_cast<int>(min<Size>(max<Size>(source - base, 0), together * slots));
      };
      KEEL_UNROLL(2)
      for (int s = position(own_first), end = position(own_last); s < end; ++s)
        total += team.scratch[(s - slot) * width + team.thread()];
    }
    if (sums) *out = total;
  }
};

/// The whole warp calls `place(first, k, i, j, lane)` for the address of entry (i, j) of an item k from `first` on.
template <int together, class Space, class Scalar, class Offset, class Place>
void sum_sources(const Context<Space>& context, Contributions<Offset> list, ElementValues<Scalar> values, Size items,
                 int cols, const Place& place) {
  using Kernel = SumsOfSources<together, Space, Scalar, Offset, Place>;
  constexpr int resident = together * sizeof(Scalar) <= 24 ? 8 : 5;
  const int width = min(values.block * cols, int{team_size});
  const auto parts = static_cast<int>(divide_up(Size{values.block} * cols, width));
  for_each_team<typename Kernel::Scratch, resident>(context.space(), "keel::assemble",
                                                    divide_up(items, team_size / width) * parts,
                                                    Kernel{list, values, items, cols, width, parts, place});
}

template <class Scalar, class Index, class Offset>
struct PlaceInMatrix {
  Pattern<Index, Offset> nodes;
  BlockStorage storage;
  int n;
  Scalar* out;

  KOKKOS_FORCEINLINE_FUNCTION Scalar* operator()(Size first, Size k, int i, int j, int lane) const {
    if (n == 1) return out + k;
    const Size row = storage == BlockStorage::spread ? nodes.row_of(k, nodes.row_by_warp(first, lane)) : 0;
    const RowPlaces places = RowPlaces::of(storage, n, nodes.start(row), nodes.length(row));
    return out + places.origin + k * places.next + min(i, n - 1) * places.down + j * places.across;
  }
};

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void refill_matrix(const Context<Space>& context, const AssemblyLists<MemoryOf<Space>, Index, Offset>& lists,
                   ElementValues<Scalar> values, BlockStorage storage, Scalar* out) {
  const Pattern<Index, Offset> nodes = lists.pattern();
  const Contributions<Offset> list = on_cpu<Space> ? lists.of_bands() : lists.of_entries();
  if constexpr (on_cpu<Space>) {
    const int n = values.block;
    const auto refill = n == 1   ? band_refiller<1, Scalar, Index, Offset>(list.nodes_per_element, values, storage)
                        : n == 2 ? band_refiller<2, Scalar, Index, Offset>(list.nodes_per_element, values, storage)
                        : n == 3 ? band_refiller<3, Scalar, Index, Offset>(list.nodes_per_element, values, storage)
                                 : refill_band<0, 0, Scalar, Index, Offset>;
    for_each_task(context.space(), "keel::assemble", divide_up(nodes.rows, list.band_rows),
                  [&](Size band) { refill(nodes, list, values, storage, out, band); });
  } else {
    const PlaceInMatrix<Scalar, Index, Offset> place{nodes, storage, values.block, out};
    // Most kinds of element give an entry two or three sources, but linear tetrahedra give it six.
    static_cast<Size>(lists.entry_sources.size()) <= 3 * nodes.nnz
        ? sum_sources<3>(context, list, values, nodes.nnz, values.block, place)
        : sum_sources<8>(context, list, values, nodes.nnz, values.block, place);
  }
}

template <int unrolled, class Scalar, class Offset>
[[gnu::noinline]] void refill_band_of_vector(const Contributions<Offset> list, const ElementValues<Scalar> values,
                                             const Span<Scalar> b, Size band) {
  const Size n = unrolled > 0 ? unrolled : values.block;
  for (Size i = band * list.band_rows * n; i < min((band + 1) * list.band_rows * n, b.size); ++i) b[i] = Scalar{};
  const Size mask = (Size{1} << list.node_bits) - 1;
  for (Size s = list.starts[band], end = list.starts[band + 1]; s < end; ++s) {
    const Size position = static_cast<Size>(list.sources[s]) >> list.node_bits;
    const Scalar* const from = values.data + (position >> list.node_bits) * values.element_stride;
    for (Size i = 0; i < n; ++i) b[list.rows[s] * n + i] += from[((position & mask) * n + i) * values.row_stride];
  }
}

template <class Scalar>
struct PlaceInVector {
  Span<Scalar> b;
  int n;

  KOKKOS_FORCEINLINE_FUNCTION Scalar* operator()(Size /*first*/, Size k, int i, int /*j*/, int /*lane*/) const {
    return &b[k * n + min(i, n - 1)];
  }
};

template <class Space, class Scalar, class Offset = std::int32_t>
void refill_vector(const Context<Space>& context, Contributions<Offset> list, ElementValues<Scalar> values,
                   Span<Scalar> b) {
  if constexpr (on_cpu<Space>) {
    const auto refill = values.block == 1   ? refill_band_of_vector<1, Scalar, Offset>
                        : values.block == 3 ? refill_band_of_vector<3, Scalar, Offset>
                                            : refill_band_of_vector<0, Scalar, Offset>;
    for_each_task(context.space(), "keel::assemble", divide_up(b.size, list.band_rows * values.block),
                  [&](Size band) { refill(list, values, b, band); });
  } else {
    sum_sources<8>(context, list, values, b.size / values.block, 1, PlaceInVector<Scalar>{b, values.block});
  }
}

KEEL_READY_MADE(refill_matrix)
KEEL_READY_MADE(refill_vector)

}  // namespace keel::detail
