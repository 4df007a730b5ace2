// SpMV from an SpmvPlan.
#pragma once

#include <keel/detail/spmv/slices_on_cpu.hpp>
#include <keel/detail/spmv/slices_on_gpu.hpp>
#include <keel/detail/spmv/spmv_by_tiles.hpp>

namespace keel::detail {

template <class Space, class Scalar, class Index, class Product, class Dots = typename Product::Dots>
KEEL_LAUNCHER void multiply_by_slices(const Context<Space>& context, const SliceLayout<Space, Index>& layout,
                                      const Scalar* values, const Product& product, Dots* dots = nullptr) {
  using Sum = typename Product::Sum;
  using Kernel = std::conditional_t<on_cpu<Space>, SlicesOnCpu<Space, Scalar, Index, Product>,
                                    SlicesOnGpu<Space, Scalar, Index, Product>>;
  Workspace workspace(context);
  const int shift = shift_of(product);
  Sum* const piece_sums = layout.pieces > 0 ? workspace.template take<Sum>(layout.pieces << 2 * shift) : nullptr;
  const auto launch = [&](auto resident) {
    reduce<Dots, decltype(resident)::value>(context, "keel::spmv::slices",
                                            {layout.slice_count() * warp_size<Space> << shift, 256, team_size},
                                            Kernel{layout, values, product, piece_sums}, StoreAt<Dots>{dots});
  };
  // A GPU streams best with many threads. Large inputs and sums, and scattered inputs, need more registers for each.
  constexpr bool is_light = sizeof(Sum) <= 4 && sizeof(Index) <= 4 && std::is_same_v<Dots, NoSum>;
  constexpr int most_resident = on_cpu<Space> || sizeof(typename Product::Input) > 8 ? 4
                                : sizeof(Sum) > 8                                    ? 5
                                : is_light                                           ? 8
                                                                                     : 6;
  if (2 * layout.index_steps[static_cast<int>(Encoding::wide)] > layout.steps) {
    launch(std::integral_constant<int, 4>());
  } else {
    launch(std::integral_constant<int, most_resident>());
  }
  if (layout.pieces == 0) return;

  // Most long rows have few pieces, so a warp takes several of them.
  constexpr int lanes = min(warp_size<Space>, 4);
  reduce<Dots>(
      context, "keel::spmv::long_rows",
      {round_up(layout.long_row_count * lanes << shift, warp_size<Space>), 4096, team_size},
      KOKKOS_LAMBDA(const Share<Space>& share) {
        Dots part{};
        share.each([&](Size position) {
          const Size i = min(position / lanes >> shift, layout.long_row_count - 1);
          const Size member = position / lanes & ((1 << shift) - 1);
          const Index row = layout.long_rows[i];
          Sum sum{};
          KEEL_UNROLL(8)
          for (Size k = (layout.first_pieces[i] << shift) + position % lanes; k < layout.first_pieces[i + 1] << shift;
               k += lanes)
            sum += piece_sums[(k << shift) + member];
          sum = warp_sum<Space, lanes>(sum, static_cast<int>(position % warp_size<Space>));
          if (position == ((i << shift) + member) * lanes) part += seen_by(member, product).store(row, sum);
        });
        return part;
      },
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
