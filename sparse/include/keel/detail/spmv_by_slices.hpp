// SpMV from an SpmvPlan.
#pragma once

#include <keel/detail/slices.hpp>
#include <keel/detail/spmv_by_tiles.hpp>

#ifndef KEEL_BATCH
#define KEEL_BATCH 6
#endif
#ifndef KEEL_RESIDENT
#define KEEL_RESIDENT 4
#endif
namespace keel::detail {

/// A GPU gives each lane of a slice a thread. A CPU core takes a whole slice, with its lanes in vector registers.
template <class Space, class Scalar, class Index, class Product>
struct SliceKernel {
  using Layout = SliceLayout<Space, Index>;
  using Sum = typename Product::Sum;
  using Dots = typename Product::Dots;
  static constexpr int lanes = Layout::lanes;

  Layout layout;
  const Scalar* values;
  Product product;
  Sum* piece_sums;

  /// Calls `body(column_at)`, where `column_at(step, lane)` decodes an index of the slice, or gives `none`.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void decode(Size s, const Slice& slice, const Body& body) const {
    if (slice.encoding == Encoding::run) {
      const Index* const starts = layout.run_starts + slice.first_index;
      body(RunColumns{starts});
    } else if (slice.encoding == Encoding::paged) {
      body(PagedColumns{layout.codes + Size{slice.first_index} * lanes, layout.table_of(s)});
    } else {
      body(WideColumns{layout.columns + Size{slice.first_index} * lanes});
    }
  }

  struct RunColumns {
    const Index* starts;
    KOKKOS_FORCEINLINE_FUNCTION Index index(int step, int /*lane*/) const { return starts[step]; }
    KOKKOS_FORCEINLINE_FUNCTION static bool is_padding(Index /*index*/) { return false; }
    KOKKOS_FORCEINLINE_FUNCTION static Size column(Index index, int lane) { return static_cast<Size>(index) + lane; }
    void prefetch_ahead(int step) const { prefetch(starts + step, 512); }
  };

  struct PagedColumns {
    const std::uint16_t* codes;
    const PageTable& table;
    KOKKOS_FORCEINLINE_FUNCTION unsigned index(int step, int lane) const { return load_once(codes + step * lanes + lane); }
    KOKKOS_FORCEINLINE_FUNCTION static bool is_padding(unsigned code) { return code == PageTable::padding; }
    KOKKOS_FORCEINLINE_FUNCTION Size column(unsigned code, int /*lane*/) const { return table.template decode<Index>(code); }
    void prefetch_ahead(int step) const { prefetch(codes + step * lanes, 1024); }
  };

  struct WideColumns {
    const Index* columns;
    KOKKOS_FORCEINLINE_FUNCTION Index index(int step, int lane) const { return load_once(columns + step * lanes + lane); }
    KOKKOS_FORCEINLINE_FUNCTION static bool is_padding(Index index) { return index == Layout::none; }
    KOKKOS_FORCEINLINE_FUNCTION static Size column(Index index, int /*lane*/) { return static_cast<Size>(index); }
    void prefetch_ahead(int step) const { prefetch(columns + step * lanes, 2048); }
  };

  /// Loads are issued in batches, which keeps enough of them in flight to fill the memory system.
  template <class Columns>
  KOKKOS_FORCEINLINE_FUNCTION Sum sum_lane(const Slice& slice, int block, const Columns& columns, int lane) const {
    constexpr int batch = sizeof(Sum) > 16 ? 2 : KEEL_BATCH;
    const Scalar* const value = values + Size{slice.first_step} * lanes + lane;
    Sum sum{};
    KEEL_UNROLL(1)
    for (int j = 0, step = 0, within = 0; j < slice.steps; j += batch) {
      decltype(columns.index(0, 0)) index[batch];
      int offset[batch];
      Scalar entry[batch];
      for (int u = 0; u < batch; ++u) {
        if (j + u >= slice.steps) continue;
        index[u] = columns.index(step, lane);
        entry[u] = load_once(value + (j + u) * lanes);
        offset[u] = within++;
        step += within == block ? 1 : 0;
        within = within == block ? 0 : within;
      }
      typename Product::Input input[batch];
      for (int u = 0; u < batch; ++u) {
        if (j + u < slice.steps && !columns.is_padding(index[u])) input[u] = product.load(columns.column(index[u], lane) + offset[u]);
      }
      for (int u = 0; u < batch; ++u) {
        if (j + u < slice.steps && !columns.is_padding(index[u])) sum += product.term(entry[u], input[u]);
      }
    }
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION Dots multiply_lane(Size s, int lane) const {
    const Slice slice = layout.slices[s];
    const Index row = s < layout.row_slices ? layout.row_at(s * lanes + lane) : Index{Layout::none};
    Sum sum;
    decode(s, slice, [&](const auto& columns) { sum = sum_lane(slice, layout.block_of(s), columns, lane); });
    if (s >= layout.row_slices) {
      sum = warp_sum<Space>(sum, lane);
      if (lane == 0) piece_sums[s - layout.row_slices] = sum;
    }
    return row != Layout::none ? product.store(row, sum) : Dots{};
  }

  template <class Columns>
  KOKKOS_FORCEINLINE_FUNCTION void sum_lanes(const Slice& slice, int block, const Columns& columns, Sum (&sums)[lanes]) const {
    const Scalar* value = values + Size{slice.first_step} * lanes;
    int j = 0;
    int step = 0;
    for (; j < slice.full_steps; j += block, ++step) {
      columns.prefetch_ahead(step);
      for (int offset = 0; offset < block; ++offset, value += lanes) {
        for (std::size_t line = 0; line < lanes * sizeof(Scalar); line += 64) prefetch(value, 4096 + line);
        KEEL_SIMD
        for (int lane = 0; lane < lanes; ++lane) {
          sums[lane] += product.term(value[lane], product.load(columns.column(columns.index(step, lane), lane) + offset));
        }
      }
    }
    for (; j < slice.steps; j += block, ++step, value += block * lanes) {
      for (int lane = 0; lane < lanes; ++lane) {
        const auto index = columns.index(step, lane);
        for (int offset = 0; offset < block && !columns.is_padding(index); ++offset) {
          sums[lane] += product.term(value[offset * lanes + lane], product.load(columns.column(index, lane) + offset));
        }
      }
    }
  }

  Dots multiply_slice(Size s) const {
    const Slice slice = layout.slices[s];
    Sum sums[lanes]{};
    decode(s, slice, [&](const auto& columns) { sum_lanes(slice, layout.block_of(s), columns, sums); });
    Dots dots{};
    if (s >= layout.row_slices) {
      for (int lane = 1; lane < lanes; ++lane) sums[0] += sums[lane];
      piece_sums[s - layout.row_slices] = sums[0];
      return dots;
    }
    for (int lane = 0; lane < lanes; ++lane) {
      const Index row = layout.row_at(s * lanes + lane);
      if (row != Layout::none) dots += product.store(row, sums[lane]);
    }
    return dots;
  }

  KOKKOS_FORCEINLINE_FUNCTION Dots operator()(const Share<Space>& share) const {
    Dots dots{};
    if constexpr (on_host<Space>) {
      for (Size s = share.first; s < share.last; ++s) dots += multiply_slice(s);
    } else {
      share.each([&](Size position) { dots += multiply_lane(position / lanes, static_cast<int>(position % lanes)); });
    }
    return dots;
  }
};

template <class Space, class Scalar, class Index, class Product, class Dots = typename Product::Dots>
void multiply_by_slices(const Context<Space>& context, const SliceLayout<Space, Index>& layout, const Scalar* values,
                        const Product& product, Dots* dots = nullptr) {
  using Sum = typename Product::Sum;
  Workspace workspace(context);
  Sum* const piece_sums = layout.pieces > 0 ? workspace.template take<Sum>(layout.pieces) : nullptr;
  reduce<Dots, KEEL_RESIDENT>(context, "keel::spmv::slices", {layout.slice_count() * warp_size<Space>, 256, team_size},
               SliceKernel<Space, Scalar, Index, Product>{layout, values, product, piece_sums}, StoreAt<Dots>{dots});
  if (layout.pieces == 0) return;

  const auto finish_long_row = KOKKOS_LAMBDA(Size i) {
    Sum sum{};
    KEEL_UNROLL(8)
    for (Size piece = layout.first_pieces[i]; piece < layout.first_pieces[i + 1]; ++piece) sum += piece_sums[piece];
    return product.store(layout.long_rows[i], sum);
  };
  reduce<Dots>(context, "keel::spmv::long_rows", {layout.long_row_count, 4096, team_size},
               SumOfTerms<Space, Dots, decltype(finish_long_row)>{finish_long_row},
               KOKKOS_LAMBDA(const Dots& total) { *dots += total; });
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void spmv_planned(const Context<Space>& context, const SpmvPlan<Space, Scalar, Index, Offset>& plan,
                  const SpmvOperands<Scalar>& operands) {
  if (plan.sliced) {
    for_each_product(context, operands,
                     [&](const auto& product) { multiply_by_slices(context, plan.layout, plan.values, product); });
  } else {
    spmv_by_tiles<Space, Scalar, Index, Offset>(context, Op::none, {plan.pattern, plan.values}, operands);
  }
}

/// For a plan that is sliced.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void spmv_with_dots(const Context<Space>& context, const SpmvPlan<Space, Scalar, Index, Offset>& plan,
                    VectorWithDots<Scalar> product, ProductDots<Scalar>* dots) {
  multiply_by_slices(context, plan.layout, plan.values, product, dots);
}

KEEL_READY_MADE(spmv_planned)
KEEL_READY_MADE(spmv_with_dots)

}  // namespace keel::detail
