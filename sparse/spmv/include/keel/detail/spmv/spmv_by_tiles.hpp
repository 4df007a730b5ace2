// SpMV straight from CSR, by the merge-based method of Merrill and Garland (SC 2016). Entries and row ends form one
// sequence, the merge path, which is cut into equal tiles: so neither long rows nor empty ones unbalance the work.
// A row that crosses a cut is finished by a second kernel.
#pragma once

#include <keel/detail/formats/transpose.hpp>
#include <keel/detail/spmv/spmv_products.hpp>

namespace keel::detail {

template <class Space, class Matrix, class Product>
struct Tiles {
  using Sum = typename Product::Sum;
  static constexpr int per_thread = is_shared<Product> ? 4 : min<int>(8, 64 / sizeof(Sum));
  static constexpr int items = on_cpu<Space> ? 16384 : per_thread * team_size;

  Matrix A;
  Product product;
  Size* first_rows;
  Sum* heads;  ///< For each tile and member, its part of a row that began before it, and ends in it.
  Sum* tails;  ///< The same of the row that is unfinished at the tile's end.

  struct Tile {
    Size first_row;
    Size first_entry;
    int rows;  ///< That end here.
    int entries;
  };

  struct Entry {
    std::decay_t<decltype(*A.values)> value;
    std::decay_t<decltype(*A.columns)> column;
  };

  /// The terms of many vectors would not fit, so for those it holds the entries.
  struct Scratch {
    std::conditional_t<is_shared<Product>, Entry, Sum> terms[items];
    std::int16_t starts[items + 2];  ///< Of the rows, in `terms`; -1 for one that began before the tile.
  };

  /// Where a tile begins on the merge path.
  KOKKOS_FORCEINLINE_FUNCTION Size cut(Size index) const { return min(index * items, A.rows + A.nnz); }

  KOKKOS_FORCEINLINE_FUNCTION void find_first_row(Size index) const {
    const auto reached = [&](Size row) { return A.start(row + 1) + row >= cut(index); };
    Size first = 0;
    Size last = A.rows;
    // The product waits for this search, so a GPU looks at several rows in each trip to the memory.
    constexpr int ways = 8;
    while (!on_cpu<Space> && last - first >= ways) {
      const Size step = (last - first) / ways;
      int before = 0;
      for (int way = 1; way < ways; ++way) before += reached(first + way * step) ? 0 : 1;
      first += before * step;
      if (before < ways - 1) last = first + step;
    }
    first_rows[index] = partition_point(first, last, reached);
  }

  KOKKOS_FORCEINLINE_FUNCTION Tile tile_at(Size index) const {
    const Size first_row = first_rows[index];
    const auto rows = static_cast<int>(first_rows[index + 1] - first_row);
    return {first_row, cut(index) - first_row, rows, static_cast<int>(cut(index + 1) - cut(index)) - rows};
  }

  /// Adds the carries of earlier tiles to the row that ends first in this one.
  KOKKOS_FORCEINLINE_FUNCTION void finish_crossing_row(Size thread) const {
    const int shift = shift_of(product);
    const Size index = thread >> shift;
    const Tile tile = tile_at(index);
    if (tile.rows == 0 || A.start(tile.first_row) == tile.first_entry) return;
    Sum sum = heads[thread];
    for (Size earlier = (A.start(tile.first_row) + tile.first_row) / items; earlier < index; ++earlier)
      sum += tails[thread - ((index - earlier) << shift)];
    seen_by(thread, product).store(tile.first_row, sum);
  }

  Sum sum_on_cpu(Size k, Size last) const {
    const auto term = [&](Size at) { return product.term(A.values[at], product.load(A.column(at))); };
    Sum even{};
    Sum odd{};
    const auto add_four = [&] {
      prefetch(A.values, k + prefetch_distance);
      prefetch(A.columns, k + prefetch_distance);
      even += term(k);
      odd += term(k + 1);
      even += term(k + 2);
      odd += term(k + 3);
    };
    // The columns of a long row are likely to be scattered.
    constexpr int ahead = 128;
    for (; k + ahead <= last && k + ahead + 4 <= A.nnz; k += 4) {
      for (int u = 0; u < 4; ++u) product.prefetch_input(A.column(k + ahead + u));
      add_four();
    }
    for (; k + 4 <= last; k += 4) add_four();
    for (; k < last; ++k) even += term(k);
    even += odd;
    return even;
  }

  /// Stores to y cannot change a copy of `self`, so it stays in registers.
  [[gnu::noinline, gnu::flatten]] static void multiply_on_cpu(const Tiles self, Size index) {
    const Tile tile = self.tile_at(index);
    Size row = tile.first_row;
    Size k = tile.first_entry;
    if (tile.rows > 0 && self.A.start(row) < k) {
      self.heads[index] = self.sum_on_cpu(k, self.A.start(++row));
      k = self.A.start(row);
    }
    for (; row < tile.first_row + tile.rows; ++row) {
      const Size last = self.A.start(row + 1);
      self.product.store(row, self.sum_on_cpu(k, last));
      k = last;
    }
    self.tails[index] = self.sum_on_cpu(k, tile.first_entry + tile.entries);
  }

  /// Puts the tile's products a(i, j) x(j) and its rows' starts into scratch. Every load is coalesced, and all of a
  /// thread's are under way before it needs the first.
  KOKKOS_FORCEINLINE_FUNCTION void load_terms(const Tile& tile, int thread, Scratch& scratch) const {
    std::decay_t<decltype(*A.columns)> columns[per_thread];
    std::decay_t<decltype(*A.values)> values[per_thread];
    for (int u = 0; u < per_thread; ++u) {
      if (u * team_size + thread >= tile.entries) continue;
      columns[u] = load_once(A.columns + tile.first_entry + thread + u * team_size);
      values[u] = load_once(A.values + tile.first_entry + thread + u * team_size);
    }
    KEEL_UNROLL(1)
    for (int i = thread; i <= tile.rows; i += team_size) {
      scratch.starts[i] = static_cast<std::int16_t>(max<Size>(A.start(tile.first_row + i) - tile.first_entry, -1));
    }
    if (thread == 0) scratch.starts[tile.rows + 1] = static_cast<std::int16_t>(tile.entries);
    for (int u = 0; u < per_thread; ++u) {
      if (u * team_size + thread >= tile.entries) continue;
      if constexpr (is_shared<Product>) {
        scratch.terms[u * team_size + thread] = {values[u], columns[u]};
      } else {
        scratch.terms[u * team_size + thread] = product.term(values[u], product.load(static_cast<Size>(columns[u])));
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static Sum strided_sum([[maybe_unused]] const Product& own, const Scratch& scratch,
                                                     int first, int last, int step) {
    Sum sum{};
    if constexpr (is_shared<Product>) {
      // There is no branch between the loads of a batch, so all are under way together.
      constexpr int batch = sizeof(Sum) > 32 ? 2 : 4;
      KEEL_UNROLL(1)
      for (int k = first; k < last; k += batch * step) {
        typename Product::Input inputs[batch];
        for (int u = 0; u < batch; ++u)
          inputs[u] = own.load(static_cast<Size>(scratch.terms[min(k + u * step, last - 1)].column));
        for (int u = 0; u < batch; ++u) {
          if (k + u * step < last) sum += own.term(scratch.terms[k + u * step].value, inputs[u]);
        }
      }
    } else {
      KEEL_UNROLL(2)
      for (int k = first; k < last; k += step) sum += scratch.terms[k];
    }
    return sum;
  }

  /// Each group of `lanes` lanes sums its terms [first, last) into its first lane, or into one for each member. A long
  /// range takes the whole warp.
  KOKKOS_FORCEINLINE_FUNCTION static Sum sum_terms(const Product& own, const Scratch& scratch, int first, int last,
                                                   int lanes, int lane) {
    const int shift = shift_of(own);
    const int in_group = lane & (lanes - 1);
    const bool is_long = last - first > gpu_warp_size * lanes >> shift;
    Sum sum = strided_sum(own, scratch, first + (in_group >> shift), is_long ? first : last, lanes >> shift);
    sum = member_sum(sum, lane, lanes, shift);
    for (unsigned owners = ballot(is_long && in_group == 0); owners != 0; owners &= owners - 1) {
      const int owner = first_bit(owners);
      const Sum part = strided_sum(own, scratch, shuffle(first, owner) + (lane >> shift), shuffle(last, owner),
                                   gpu_warp_size >> shift);
      const Sum whole = member_sum(part, lane, gpu_warp_size, shift);
      if (lane >> shift == owner >> shift) sum = whole;
    }
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const Tile tile = tile_at(team.index());
    load_terms(tile, team.thread(), team.scratch);
    team.barrier();

    // Each row gets 2^row_shift lanes: as many as let the team take all the rows at once.
    const Product& own = seen_by(team.thread(), product);
    const int shift = shift_of(own);
    int row_shift = gpu_warp_shift;
    while (row_shift > shift && (tile.rows + 1) << row_shift > team_size) --row_shift;
    const int in_group = team.lane() & ((1 << row_shift) - 1);
    for (int base = 0; base <= tile.rows; base += team_size >> row_shift) {
      const int i = base + (team.thread() >> row_shift);
      const int first = i <= tile.rows ? team.scratch.starts[i] : 0;
      const int last = i <= tile.rows ? team.scratch.starts[i + 1] : 0;
      const Sum sum = sum_terms(own, team.scratch, max(first, 0), last, 1 << row_shift, team.lane());
      if (i > tile.rows || in_group >> shift != 0) continue;
      if (i == tile.rows) {
        tails[(team.index() << shift) + in_group] = sum;
      } else if (first < 0) {
        heads[(team.index() << shift) + in_group] = sum;
      } else {
        own.store(tile.first_row + i, sum);
      }
    }
  }
};

template <class Space, class Matrix, class Product>
KEEL_LAUNCHER void multiply_by_tiles(const Context<Space>& context, const Matrix& A, const Product& product) {
  using Kernel = Tiles<Space, Matrix, Product>;
  using Sum = typename Product::Sum;
  const Size count = divide_up(A.rows + A.nnz, Kernel::items);
  const int shift = shift_of(product);
  Workspace workspace(context);
  const Kernel tiles{A, product, workspace.template take<Size>(count + 1), workspace.template take<Sum>(count << shift),
                     workspace.template take<Sum>(count << shift)};

  for_each(context.space(), "keel::spmv::cut", count + 1, KOKKOS_LAMBDA(Size index) { tiles.find_first_row(index); });
  if constexpr (on_cpu<Space>) {
    for_each_task(context.space(), "keel::spmv::tiles", count,
                  [&](Size index) { Kernel::multiply_on_cpu(tiles, index); });
  } else {
    for_each_team<typename Kernel::Scratch, 4>(context.space(), "keel::spmv::tiles", count, tiles);
  }
  for_each(
      context.space(), "keel::spmv::join", (count - 1) << shift,
      KOKKOS_LAMBDA(Size thread) { tiles.finish_crossing_row(thread + (1 << shift)); });
}

/// Each thread owns a range of columns, and adds to them in the order of the rows.
template <class Space, class Matrix, class Product>
void multiply_transposed_on_cpu(const Context<Space>& context, const Matrix& A, bool conjugated,
                                const Product& product) {
  using Sum = typename Product::Sum;
  Workspace workspace(context);
  Sum* const sums = workspace.template take<Sum>(A.cols);
  for_each_owner(context.space(), "keel::spmv::transposed", A.cols, A.nnz, [&](Size first, Size last) {
    for (Size column = first; column < last; ++column) sums[column] = {};
    for (Size row = 0; row < A.rows; ++row) {
      const Size end = A.start(row + 1);
      if (A.start(row) == end || A.column(end - 1) < first) continue;
      const auto input = product.load(row);
      Size k = A.column(A.start(row)) >= first ? A.start(row) : A.lower_bound(row, first);
      for (; k < end && A.column(k) < last; ++k) {
        sums[A.column(k)] += product.term(conjugate_if(conjugated, A.values[k]), input);
      }
    }
    for (Size column = first; column < last; ++column) product.store(column, sums[column]);
  });
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void spmv_by_tiles(const Context<Space>& context, Op op, CsrArrays<Scalar, Index, Offset> A,
                   const SpmvOperands<Scalar>& operands) {
  if (operands.y.rows == 0) return;
  if constexpr (on_cpu<Space>) {
    if (op != Op::none) {
      const bool conjugated = op == Op::conjugate_transpose;
      for_each_product(context, operands,
                       [&](const auto& product) { multiply_transposed_on_cpu(context, A, conjugated, product); });
      return;
    }
  }
  // Scattering on a GPU would take atomic sums, whose order varies: it transposes instead.
  Workspace workspace(context);
  const auto matrix = apply_op<Space, Scalar, Index, Offset>(context, workspace, op, A);
  for_each_product(context, operands, [&](const auto& product) { multiply_by_tiles(context, matrix, product); });
}

KEEL_READY_MADE(spmv_by_tiles)

}  // namespace keel::detail
