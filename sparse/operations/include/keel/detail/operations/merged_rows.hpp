// A B on a GPU where the rows of both are short, as those of finite volumes and of their prolongators are. A row of the
// product is then a merge of a few sorted rows of B, which one thread does in its registers (Gremse, Hofter, Schwen,
// Kiessling and Naumann, 2015).
#pragma once

#include <keel/detail/operations/product_term.hpp>

namespace keel::detail {

inline constexpr int most_merged_rows = 8;
/// With longer rows of B, one thread would hold up its warp.
inline constexpr int longest_merged_row = 16;
/// With a longer mean, a merge takes more steps than hashing does, and a warp's rows outgrow its scratch.
inline constexpr int mean_merged_row = 4;

/// Whether the term's rows are all short enough, and are enough to fill a GPU. If their means allow it, it waits for
/// the context.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER bool suits_merging(const Context<Space>& context, ProductTerm<Index, Offset> term) {
  const auto& A = term.A;
  const auto& B = term.B;
  const bool owns_all = term.owns(0) && term.owns(most_merged_rows);
  const bool are_short = A.nnz <= most_merged_rows * A.rows && B.nnz <= mean_merged_row * B.rows;
  const bool has_spare_column = static_cast<std::uint64_t>(B.cols) < static_cast<std::uint64_t>(largest<Index>);
  if (!owns_all || !are_short || !has_spare_column || 8 * A.rows < resident_threads(context.space())) return false;
  const auto is_long = KOKKOS_LAMBDA(Size row) {
    return Size{(row < term.A.rows && term.A.length(row) > most_merged_rows) ||
                (row < term.B.rows && term.B.length(row) > longest_merged_row)};
  };
  return reduce_to_host<Size>(context, "keel::merged_rows", max(A.rows, B.rows), is_long) == 0;
}

/// The rows of B that one row of A names, as far as they are merged. Columns count from B's base.
template <class Index, class Offset>
struct RowMerge {
  static constexpr Index spent = largest<Index>;
  const Index* columns;
  Offset next[most_merged_rows];
  Offset ends[most_merged_rows];
  Index heads[most_merged_rows];

  KOKKOS_FORCEINLINE_FUNCTION RowMerge(const ProductTerm<Index, Offset>& term, Size row) : columns(term.B.columns) {
    const Size first = term.A.start(row);
    const auto length = static_cast<int>(term.A.length(row));
    KEEL_UNROLL(8)
    for (int k = 0; k < most_merged_rows; ++k) {
      const Size inner = k < length ? term.A.column(first + k) : 0;
      next[k] = k < length ? static_cast<Offset>(term.B.start(inner)) : 0;
      ends[k] = k < length ? static_cast<Offset>(term.B.start(inner + 1)) : 0;
    }
    KEEL_UNROLL(8)
    for (int k = 0; k < most_merged_rows; ++k) heads[k] = next[k] < ends[k] ? columns[next[k]] : Index{spent};
  }

  /// Returns the least column that is left, or `spent`. It calls `meet(k, entry)` if the k-th row has it in that entry.
  template <class Meet>
  KOKKOS_FORCEINLINE_FUNCTION Index take(const Meet& meet) {
    Index least = spent;
    KEEL_UNROLL(8)
    for (const Index head : heads) least = min(least, head);
    if (least == spent) return least;
    KEEL_UNROLL(8)
    for (int k = 0; k < most_merged_rows; ++k) {
      const bool has = heads[k] == least;
      if (has) meet(k, next[k]);
      next[k] += has ? 1 : 0;
      if (has) heads[k] = spent;
      if (has && next[k] < ends[k]) heads[k] = columns[next[k]];
    }
    return least;
  }

  KOKKOS_FORCEINLINE_FUNCTION Index take() {
    return take([](int /*k*/, Offset /*entry*/) {});
  }
};

/// A warp's rows pass through scratch if they fit, so that its stores are neighbours.
template <class Item>
struct StagedRows {
  static constexpr int capacity = sizeof(Item) <= 8 ? 448 : 224;
  Item items[capacity];

  /// Calls `write(row, to)` for the lane's row, whose items begin at `start(row)` in `out`.
  template <class Start, class Write>
  KOKKOS_FORCEINLINE_FUNCTION void write_rows(Size task, int lane, Size rows, Item* out, const Start& start,
                                              const Write& write) {
    const Size row = task * gpu_warp_size + lane;
    const Size first = start(row - lane);
    const Size count = start(min(row - lane + gpu_warp_size, rows)) - first;
    const bool fits = count <= capacity;
    if (row < rows) write(row, (fits ? items : out + first) + (start(row) - first));
    warp_barrier();
    for (int k = lane; fits && k < count; k += gpu_warp_size) out[first + k] = items[k];
  }
};

template <class Space, class Index, class Offset>
KEEL_LAUNCHER void count_merged_rows(const Context<Space>& context, ProductTerm<Index, Offset> term, Size* lengths) {
  for_each(
      context.space(), "keel::merged_rows", term.A.rows, KOKKOS_LAMBDA(Size row) {
        int count = 0;
        for (RowMerge merge(term, row); merge.take() != merge.spent;) ++count;
        lengths[row] = count;
      });
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER void write_merged_rows(const Context<Space>& context, ProductTerm<Index, Offset> term, const Size* starts,
                                     Index* columns, int base) {
  for_each_warp<StagedRows<Index>, sizeof(Offset) + sizeof(Index) <= 8 ? 5 : 3>(
      context.space(), "keel::merged_rows", divide_up(term.A.rows, gpu_warp_size),
      KOKKOS_LAMBDA(Size task, int lane, StagedRows<Index>& staged) {
        const auto write = [&](Size row, Index* to) {
          RowMerge merge(term, row);
          for (Index column = merge.take(); column != merge.spent; column = merge.take())
            *to++ = static_cast<Index>(column - term.B.base + base);
        };
        staged.write_rows(task, lane, term.A.rows, columns, [&](Size row) { return starts[row]; }, write);
      });
}

/// For blocks of one.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void multiply_merged_rows(const Context<Space>& context, ProductArrays<Scalar, Index, Offset> in) {
  for_each_warp<StagedRows<Scalar>, sizeof(Scalar) + sizeof(Offset) + sizeof(Index) <= 16 ? 4 : 2>(
      context.space(), "keel::merged_rows", divide_up(in.A.rows, gpu_warp_size),
      KOKKOS_LAMBDA(Size task, int lane, StagedRows<Scalar>& staged) {
        const auto write = [&](Size row, Scalar* to) {
          RowMerge<Index, Offset> merge(in, row);
          Scalar factors[most_merged_rows];
          KEEL_UNROLL(8)
          for (int k = 0; k < most_merged_rows; ++k)
            factors[k] = k < in.A.length(row) ? in.a.read(in.a.block(in.A.place(in.A.start(row) + k))) : Scalar{};
          for (;; ++to) {
            Scalar sum{};
            if (merge.take([&](int k, Offset entry) { sum += factors[k] * in.b.data[entry]; }) == merge.spent) return;
            *to = sum;
          }
        };
        staged.write_rows(task, lane, in.A.rows, in.values, [&](Size row) { return in.C.start(row); }, write);
      });
}

}  // namespace keel::detail
