// The numeric phase of a sparse product C = A B, whose blocks may be rectangular.
#pragma once

#include <keel/detail/operations/product_on_cpu.hpp>
#include <keel/detail/operations/product_on_gpu.hpp>
#include <keel/detail/operations/product_pattern.hpp>

namespace keel::detail {

template <class Scalar, class Index = std::int32_t, class Offset = Index>
struct ProductFactors {
  OrientedPattern<Index, Offset> A;
  BlockValues<Scalar> a;  ///< Blocks of m x k.
  BasedPattern<Index, Offset> B;
  BlockValues<Scalar> b;  ///< Blocks of k x n, which are not conjugated.
};

template <class Space, class Scalar, class Index, class Offset>
void multiply_term(const Context<Space>& context, const ProductArrays<Scalar, Index, Offset>& in) {
  if (in.C.nnz == 0) return;
  if constexpr (on_cpu<Space>) {
    multiply_on_cpu(context, in);
  } else {
    multiply_on_gpu(context, in);
  }
}

/// Writes C's blocks, of m x n, one after another. It does not wait, and takes memory from the workspace alone.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void product_values(const Context<Space>& context,
                                  const ProductPattern<MemoryOf<Space>, Index, Offset>& C,
                                  const ProductFactors<Scalar, Index, Offset>& in, Scalar* values, bool by_rows) {
  using Arrays = ProductArrays<Scalar, Index, Offset>;
  const ProductTerm<Index, Offset> whole{in.A, in.B, 0, longest_whole_row};
  multiply_term(context, Arrays{whole, in.a, in.b, C.pattern(), C.longest, values, by_rows, C.merges});
  if (!C.pieces) return;

  const auto& pieces = *C.pieces;
  const int area = in.a.rows * in.b.cols;
  Workspace workspace(context);
  Scalar* const one = workspace.template take<Scalar>(1);
  Scalar* const partial = workspace.template take<Scalar>(pieces.partial.pattern().nnz * area);
  for_each(context.space(), "keel::product_values", 1, KOKKOS_LAMBDA(Size) { *one = 1; });
  multiply_term(context, Arrays{pieces.first_term(whole), in.a, in.b, pieces.partial.pattern(), pieces.longest_partial,
                                partial, by_rows});
  // To be added up, a block is read as one row.
  BlockValues<Scalar> ones = packed_blocks<Scalar>(one, 1, 1);
  ones.block_stride = 0;
  multiply_term(context, Arrays{pieces.second_term(), ones, packed_blocks<Scalar>(partial, 1, area), C.pattern(),
                                pieces.longest_sum, values, true});
}

KEEL_READY_MADE(product_values)

}  // namespace keel::detail
