// The values of A B on a GPU. A warp owns a window of C's entries, and walks A's row in order, so sums repeat.
#pragma once

#include <keel/detail/operations/merged_rows.hpp>

namespace keel::detail {

/// A lane's place when those whose bits are set go first, and both kinds keep their order.
KOKKOS_FORCEINLINE_FUNCTION int partitioned_place(unsigned bits, int lane) {
  const int before = count_bits(bits & ((1U << lane) - 1));
  return (bits >> lane & 1U) != 0 ? before : count_bits(bits) + lane - before;
}

/// The kernels wait on chains of loads, so they gain more from further teams than from further registers.
template <class Scalar>
inline constexpr int product_residents = sizeof(Scalar) <= 8 ? 4 : 2;

/// Entries of one row of C.
struct RowWindow {
  Size row;
  Size first;
  Size last;
};

/// How the rows of C are shared out. Tasks that are numbered by row take the first `head` entries of each. The rest is
/// taken `width` at a time by the tails' tasks, of which there is one for each `width` entries of C.
struct RowWindows {
  Size head;
  int width;
  Size head_tasks;

  template <class Arrays>
  [[nodiscard]] Size tasks(const Arrays& in) const {
    return head_tasks + (in.longest > head ? divide_up(in.C.nnz, width) : 0);
  }

  /// It is empty if the term does not own the row.
  template <class Arrays>
  KOKKOS_FORCEINLINE_FUNCTION RowWindow head_of(const Arrays& in, Size row) const {
    if (row >= in.C.rows || !in.owns(in.A.length(row))) return {0, 0, 0};
    return {row, in.C.start(row), min(in.C.start(row + 1), in.C.start(row) + head)};
  }

  /// The j-th task that falls in a row takes the j-th window of its tail. The whole warp searches for the row.
  template <class Arrays>
  KOKKOS_FORCEINLINE_FUNCTION RowWindow tail_of(const Arrays& in, Size task, int lane) const {
    const Size entry = (task - head_tasks) * width;
    const Size row = in.C.row_by_warp(entry, lane);
    const Size start = in.C.start(row);
    const Size end = in.C.start(row + 1);
    if (end - start <= head || !in.owns(in.A.length(row))) return {0, 0, 0};
    const Size first = min(start + head + (entry - start) / width * width, end);
    return {row, first, min(first + width, end)};
  }
};

/// Blocks of one. A group of lanes takes a row of C, whose sums are in scratch. For each entry of A's row it spreads
/// B's row over its lanes, which find their sums by binary search.
template <class Scalar, class Index, class Offset>
struct ScalarProduct : ProductArrays<Scalar, Index, Offset> {
  static constexpr int capacity = sizeof(Scalar) + sizeof(Index) <= 12 ? 256 : 128;
  /// The rows of B whose loads and searches are under way together.
  static constexpr int batch = 4;

  /// An entry of A, and the part of B's row that it multiplies.
  struct alignas(16) Factor {
    Scalar value;
    Offset first;
    int count;
  };

  struct Scratch {
    Factor factors[32];
    Scalar sums[capacity];
    Index columns[capacity];
  };

  /// A group's part of the scratch.
  struct Sums {
    int first;
    int count;
    int span;     ///< The greatest power of two up to the count. A search starts in the first or the last such span,
    Index upper;  ///< which begins with this column.
  };

  RowWindows windows;
  int shift;  ///< A group has 2 to this power lanes, and at least `batch`.

  /// Adds this member's product of each factor of a batch that has one. The whole warp calls it.
  KOKKOS_FORCEINLINE_FUNCTION void add_batch(const Factor* from, int member, const Sums& sums, Scratch& scratch) const {
    Factor factors[batch];
    Index column[batch];
    Scalar of_b[batch];
    int place[batch];
    KEEL_UNROLL(4)
    for (int i = 0; i < batch; ++i) {
      factors[i] = from[i];
      const Offset entry = member < factors[i].count ? factors[i].first + member : 0;
      column[i] = this->B.columns[entry];
      of_b[i] = this->b.data[entry];
      place[i] = sums.first + (sums.upper <= column[i] ? sums.count - sums.span : 0);
    }
    // Each step of the search has a constant length, which costs a GPU no arithmetic.
    KEEL_UNROLL(8)
    for (int half = capacity / 2; half > 0; half /= 2) {
      if (half >= sums.span) continue;
      KEEL_UNROLL(4)
      for (int i = 0; i < batch; ++i) {
        if (scratch.columns[place[i] + half] <= column[i]) place[i] += half;
      }
    }
    KEEL_UNROLL(4)
    for (int i = 0; i < batch; ++i) {
      if (member < factors[i].count) scratch.sums[place[i]] += factors[i].value * of_b[i];
      warp_barrier();
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION Factor factor(Size k, bool whole_row, const Index* columns, int count) const {
    const Size inner = this->A.column(k);
    const auto& of_b = this->B;
    const Size first = whole_row ? of_b.start(inner) : of_b.lower_bound(inner, columns[0] - of_b.base);
    const Size last = whole_row ? of_b.start(inner + 1)
                                : of_b.lower_bound(inner, static_cast<Size>(columns[count - 1]) - of_b.base + 1);
    return {this->a.read(this->a.block(this->A.place(k))), static_cast<Offset>(first), static_cast<int>(last - first)};
  }

  /// Each group computes its window, which may be empty, from `place` on in the scratch.
  KOKKOS_FORCEINLINE_FUNCTION void compute(const RowWindow& window, int place, int lanes, int lane,
                                           Scratch& scratch) const {
    const int member = lane & (lanes - 1);
    Sums sums{place, static_cast<int>(window.last - window.first), 0, 0};
    KEEL_UNROLL(4)
    for (int k = member; k < sums.count; k += lanes) {
      scratch.columns[place + k] = static_cast<Index>(this->C.column(window.first + k) + this->B.base);
      scratch.sums[place + k] = Scalar{};
    }
    const bool whole_row = sums.count == this->C.length(window.row);
    Size next = this->A.start(window.row) + member;
    const Size last = sums.count > 0 ? this->A.start(window.row + 1) : 0;
    warp_barrier();
    if (sums.count > 0) {
      for (int power = 1; power <= capacity; power *= 2) sums.span = power <= sums.count ? power : sums.span;
      sums.upper = scratch.columns[place + sums.count - sums.span];
    }
    for (; ballot(next < last) != 0; next += lanes) {
      Factor own = next < last ? factor(next, whole_row, scratch.columns + place, sums.count) : Factor{};
      // A pass takes one product to a lane from each factor that has some left.
      for (unsigned live = ballot(own.count > 0); live != 0; live = ballot(own.count > 0)) {
        const unsigned of_group = live >> (lane - member) & ~0U >> (32 - lanes);
        Factor* const factors = scratch.factors + (lane - member);
        factors[partitioned_place(of_group, member)] = own;
        warp_barrier();
        KEEL_UNROLL(1)
        for (int first = 0; ballot(first < count_bits(of_group)) != 0; first += batch)
          add_batch(factors + first, member, sums, scratch);
        own.first += static_cast<Offset>(min(own.count, lanes));
        own.count -= min(own.count, lanes);
      }
    }
    for (int k = member; k < sums.count; k += lanes) this->values[window.first + k] = scratch.sums[place + k];
    warp_barrier();
  }

  /// The groups' windows follow each other in C, and each round takes as many of them as the scratch holds. A window
  /// that needs most of it gets the whole warp.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task, int lane, Scratch& scratch) const {
    const bool is_head = task < windows.head_tasks;
    RowWindow left =
        is_head ? windows.head_of(*this, (task << (5 - shift)) + (lane >> shift)) : windows.tail_of(*this, task, lane);
    for (unsigned waiting = ballot(left.first < left.last); waiting != 0; waiting = ballot(left.first < left.last)) {
      const RowWindow leading = shuffle(left, first_bit(waiting));
      const bool alone = !is_head || leading.last - leading.first > capacity / 2;
      const Size end = leading.first + capacity;
      RowWindow now = alone ? RowWindow{leading.row, leading.first, min(leading.last, end)} : left;
      if (now.last > end) now.last = now.first;
      compute(now, now.first < now.last ? static_cast<int>(now.first - leading.first) : 0, alone ? 32 : 1 << shift,
              lane, scratch);
      if (left.first == now.first) left.first = now.last;
    }
  }
};

template <class Space, class Scalar, class Index, class Offset>
void multiply_scalars_on_gpu(const Context<Space>& context, const ProductArrays<Scalar, Index, Offset>& in) {
  using Kernel = ScalarProduct<Scalar, Index, Offset>;
  // A small product has narrow windows and wide groups, so that it fills the GPU.
  const auto width = static_cast<int>(min<Size>(max<Size>(in.C.nnz / 4096, 32), Kernel::capacity));
  const double to_fill = 0x1p17 / static_cast<double>(in.C.rows);
  const double to_fit = 32 * mean_length(in.C) / Kernel::capacity;
  const int shift = shift_for_lanes(max(max(to_fill, to_fit), max<double>(mean_length(in.B), Kernel::batch)));
  const RowWindows windows{width < Kernel::capacity ? width : 4 * width, width, divide_up(in.C.rows, 32 >> shift)};
  for_each_warp<typename Kernel::Scratch, product_residents<Scalar>>(context.space(), "keel::product_values",
                                                                     windows.tasks(in), Kernel{in, windows, shift});
}

/// Larger blocks. A lane keeps `height` rows of one column of a block of C in registers. The warp's lanes first match
/// 32 rows of B against the window, and then it takes in turn those rows that meet it.
template <class Scalar, class Index, class Offset, int height>
struct BlockProduct : ProductArrays<Scalar, Index, Offset> {
  /// A's blocks pass through scratch in tiles of `height` x `depth`, a `batch` of them at a time.
  static constexpr int depth = 3;
  static constexpr int batch = sizeof(Scalar) <= 8 ? 4 : 2;
  using Place = std::common_type_t<std::make_unsigned_t<Offset>, unsigned>;

  struct alignas(16) Match {
    Place of_a;
    Place of_b;     ///< The first block of B's row in the window.
    unsigned bits;  ///< One for each block of the window that B's row has.
    unsigned unused;
  };

  struct alignas(16) Tile {
    Scalar entries[depth * height];
  };

  struct Scratch {
    Match matches[32];
    Tile tiles[batch];
    Index columns[32];
  };

  /// What a lane reads of the first blocks of A and B, for one slice of their inner products.
  struct Slice {
    const Scalar* of_a;         ///< Its entry of the tile, or the nearest one within the block.
    const Scalar* of_b[depth];  ///< Its column, of which only the first `terms` are used.
    int terms;
    unsigned own_bit;  ///< That of its block in the window, or 0.
  };

  RowWindows windows;
  int tasks_per_row;

  KOKKOS_FORCEINLINE_FUNCTION Match match(Size k, const Index* columns, int count) const {
    const Size inner = this->A.column(k);
    const Size last = this->B.start(inner + 1);
    Size next = this->B.lower_bound(inner, static_cast<Size>(columns[0]));
    Match found{static_cast<Place>(this->A.place(k)), static_cast<Place>(next), 0, 0};
    for (int j = 0; j < count && next < last; ++j) {
      if (this->B.column(next) != static_cast<Size>(columns[j])) continue;
      found.bits |= 1U << j;
      ++next;
    }
    return found;
  }

  /// The whole warp calls it.
  KOKKOS_FORCEINLINE_FUNCTION void add_batch(const Match* matches, const Slice& slice, int lane, Tile* tiles,
                                             Scalar (&sums)[height]) const {
    Scalar of_a[batch];
    Scalar of_b[batch][depth];
    bool meets[batch];
    KEEL_UNROLL(4)
    for (int i = 0; i < batch; ++i) {
      const Match found = matches[i];
      meets[i] = (found.bits & slice.own_bit) != 0;
      const Place entry = found.of_b + (meets[i] ? count_bits(found.bits & (slice.own_bit - 1)) : 0);
      of_a[i] = this->a.read(slice.of_a + std::uint64_t{found.of_a} * static_cast<unsigned>(this->a.block_stride));
      KEEL_UNROLL(3)
      for (int l = 0; l < depth; ++l)
        of_b[i][l] = slice.of_b[l][std::uint64_t{entry} * static_cast<unsigned>(this->b.block_stride)];
    }
    warp_barrier();
    KEEL_UNROLL(4)
    for (int i = 0; i < batch; ++i) {
      if (lane < depth * height) tiles[i].entries[lane] = lane < slice.terms * height ? of_a[i] : Scalar{};
    }
    warp_barrier();
    KEEL_UNROLL(4)
    for (int i = 0; i < batch; ++i) {
      if (!meets[i]) continue;
      const Tile tile = tiles[i];
      KEEL_UNROLL(18)
      for (int k = 0; k < depth * height; ++k)
        sums[k % height] += tile.entries[k] * (k < height || k / height < slice.terms ? of_b[i][k / height] : Scalar{});
    }
  }

  /// The lane takes column `col` of the window's block `own`, from row `top` down. It has none if `own` is -1.
  KOKKOS_FORCEINLINE_FUNCTION void compute_tile(const RowWindow& window, int own, int top, int col, int lane,
                                                Scratch& scratch) const {
    const BlockValues<Scalar>& left = this->a;
    const int m = left.rows;
    const int n = this->b.cols;
    Scalar sums[height]{};
    const Size last = this->A.start(window.row + 1);
    for (Size first = this->A.start(window.row); first < last; first += 32) {
      warp_barrier();
      const Match found = first + lane < last
                              ? match(first + lane, scratch.columns, static_cast<int>(window.last - window.first))
                              : Match{};
      const unsigned hits = ballot(found.bits != 0);
      scratch.matches[partitioned_place(hits, lane)] = found.bits != 0 ? found : Match{};
      warp_barrier();
      KEEL_UNROLL(1)
      for (int inner = 0; inner < left.cols; inner += depth) {
        const int terms = min(left.cols - inner, int{depth});
        Slice slice{unhoisted(left.data + min(top + lane % height, m - 1) * left.row_stride +
                              (inner + min(lane / height, terms - 1)) * left.col_stride),
                    {},
                    terms,
                    own < 0 ? 0 : 1U << own};
        for (int l = 0; l < depth; ++l) {
          slice.of_b[l] =
              unhoisted(this->b.data + (inner + min(l, terms - 1)) * this->b.row_stride + col * this->b.col_stride);
        }
        KEEL_UNROLL(1)
        for (int i = 0; i < count_bits(hits); i += batch)
          add_batch(scratch.matches + i, slice, lane, scratch.tiles, sums);
      }
    }
    KEEL_UNROLL(6)
    for (int r = 0; r < height; ++r) {
      const int place = this->by_rows ? (top + r) * n + col : col * m + top + r;
      if (own >= 0 && top + r < m) this->values[(window.first + own) * m * n + place] = sums[r];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size task, int lane, Scratch& scratch) const {
    const int n = this->b.cols;
    const bool is_head = task < windows.head_tasks;
    RowWindow left = is_head ? windows.head_of(*this, task / tasks_per_row) : windows.tail_of(*this, task, lane);
    if (is_head) left.first += task % tasks_per_row * windows.width;
    for (; left.first < left.last; left.first += Size{tasks_per_row} * windows.width) {
      const RowWindow window{left.row, left.first, min(left.first + windows.width, left.last)};
      warp_barrier();
      if (window.first + lane < window.last)
        scratch.columns[lane] = static_cast<Index>(this->C.column(window.first + lane));
      for (int top = 0; top < this->a.rows; top += height) {
        for (int first = 0; first < n; first += 32) {
          const int col = first + lane % n;
          const bool busy = window.first + lane / n < window.last && col < n;
          compute_tile(window, busy ? lane / n : -1, top, min(col, n - 1), lane, scratch);
        }
      }
    }
  }
};

template <int height, class Space, class Scalar, class Index, class Offset>
void multiply_blocks_on_gpu(const Context<Space>& context, const ProductArrays<Scalar, Index, Offset>& in) {
  using Kernel = BlockProduct<Scalar, Index, Offset, height>;
  const int width = max(32 / in.b.cols, 1);
  const auto per_row = static_cast<int>(min<Size>(divide_up(in.C.nnz, in.C.rows * width), 1024));
  const RowWindows windows{Size{4} * per_row * width, width, in.C.rows * per_row};
  for_each_warp<typename Kernel::Scratch, product_residents<Scalar>>(context.space(), "keel::product_blocks",
                                                                     windows.tasks(in), Kernel{in, windows, per_row});
}

template <class Space, class Scalar, class Index, class Offset>
void multiply_on_gpu(const Context<Space>& context, const ProductArrays<Scalar, Index, Offset>& in) {
  if (in.a.rows == 1 && in.b.rows == 1 && in.b.cols == 1 && in.b.block_stride == 1) {
    in.merges ? multiply_merged_rows(context, in) : multiply_scalars_on_gpu(context, in);
  } else if (in.a.rows <= 3) {
    multiply_blocks_on_gpu<3>(context, in);
  } else {
    multiply_blocks_on_gpu<6>(context, in);
  }
}

}  // namespace keel::detail
