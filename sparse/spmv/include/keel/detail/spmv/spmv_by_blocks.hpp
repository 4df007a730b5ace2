// SpMV straight from BSR. A few lanes share each scalar row, and take its blocks in turn.
#pragma once

#include <keel/detail/formats/block_arrays.hpp>
#include <keel/detail/spmv/spmv_products.hpp>

namespace keel::detail {

template <class Space, class Scalar, class Index, class Offset, class Product>
KEEL_LAUNCHER void multiply_by_blocks(const Context<Space>& context, Op op, OrientedPattern<Index, Offset> pattern,
                                      BlockArrays<Scalar, Index, Offset> A, const Product& product) {
  constexpr int lanes = min(warp_size<Space>, 4);
  const Size rows = pattern.rows * A.size;
  for_each_share(
      context, "keel::spmv::blocks", {round_up(rows * lanes << shift_of(product), warp_size<Space>), 512, team_size},
      KOKKOS_LAMBDA(const Share<Space>& share) {
        const int shift = shift_of(product);
        share.each([&](Size thread) {
          const Product& own = seen_by(thread, product);
          const Size position = thread >> shift;
          const Size i = min(position / lanes, rows - 1);
          const Size row = i / A.size;
          typename Product::Sum sum{};
          for (Size k = pattern.start(row) + position % lanes; k < pattern.start(row + 1); k += lanes) {
            const auto block = op == Op::none ? A.block(k) : A.block(pattern.place(k)).transposed();
            typename Product::Sum part{};
            KEEL_UNROLL(3)
            for (int j = 0; j < A.size; ++j) {
              part += own.term(conjugate_if(op == Op::conjugate_transpose, block(i - row * A.size, j)),
                               own.load(pattern.column(k) * A.size + j));
            }
            sum += part;
          }
          sum = member_sum(sum, static_cast<int>(thread % warp_size<Space>), lanes << shift, shift);
          if (position == i * lanes) own.store(i, sum);
        });
      });
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void spmv_by_blocks(const Context<Space>& context, Op op, BlockArrays<Scalar, Index, Offset> A,
                    const SpmvOperands<Scalar>& operands) {
  if (operands.y.rows == 0) return;
  Workspace workspace(context);
  const auto pattern = orient<Space, Index, Offset>(context, workspace, op, A);
  for_each_product(context, operands,
                   [&](const auto& product) { multiply_by_blocks(context, op, pattern, A, product); });
}

KEEL_READY_MADE(spmv_by_blocks)

}  // namespace keel::detail
