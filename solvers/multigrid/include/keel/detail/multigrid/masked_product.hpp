// The entries of A X that are in the pattern of the prolongator P, where X has that pattern too.
#pragma once

#include <keel/detail/multigrid/block_rows.hpp>
#include <keel/detail/multigrid/coarsening.hpp>
#include <keel/detail/operations/product_values.hpp>

namespace keel::detail {

/// A group of lanes sums `width` neighbours in a row of one block.
template <class Scalar, int side, int width>
struct MaskedProduct {
  NodalMatrix<Scalar> A;  ///< Its blocks are row-major.
  LevelPattern P;         ///< With the ghosts' rows.
  const int* nodes;       ///< Of P's entries.
  int given_n;
  const Scalar* x;
  Scalar* y;

  using Sums = Several<Scalar, width>;

  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(Size item, Lane lane) const {
    const int m = side > 0 ? side : A.block();
    const int n = side > 0 ? width : given_n;
    const int per_block = m * n / width;
    const Size entry = item / per_block;
    const int first = static_cast<int>(item - entry * per_block) * width;
    const int wanted = P.columns[entry];
    const int node = nodes[entry];
    Sums sums{};
    for (int k = A.pattern.offsets[node] + lane.index, last = A.pattern.offsets[node + 1]; k < last; k += lane.count) {
      const int other = A.pattern.columns[k];
      int match = -1;
      for (int e = P.offsets[other], end = P.offsets[other + 1]; e < end; ++e)
        match = P.columns[e] == wanted ? e : match;
      if (match < 0) continue;
      const Scalar* const a = A.values.data + (Size{k} * m + first / n) * m;
      const Scalar* const block = x + Size{match} * m * n + first % n;
      for (int j = 0; j < m; ++j) {
        const auto row = read_row(block + j * n, FixedBlockSize<width>());
        for (int c = 0; c < width; ++c) sums[c] += a[j] * row[c];
      }
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION NoSum operator()(Size item, const Sums& sums) const {
    reinterpret_cast<BlockRow<Scalar, width>*>(y)[item] = {sums};
    return {};
  }
};

template <class Space, class Scalar>
void masked_product_on_gpu(const Context<Space>& context, const Coarsening<Space>& coarsening, NodalMatrix<Scalar> A,
                           int n, const Scalar* x, Scalar* y) {
  const int m = A.block();
  Workspace workspace(context);
  const int* const nodes = rows_of_entries(context, workspace, unbased(coarsening.prolongator.pattern())).data;
  const auto launch = [&](auto side, auto width) {
    using Kernel = MaskedProduct<Scalar, decltype(side){}, decltype(width){}>;
    const Kernel kernel{A, unbased(coarsening.all_of_prolongator()), nodes, n, x, y};
    const Size items = coarsening.prolongator.pattern().nnz * m * n / width;
    sum_each_row<typename Kernel::Sums>(context, "keel::amg::masked_product",
                                        groups_for(context.space(), items, mean_length(A.pattern), 48), kernel, kernel);
  };
  if (m * n == 1) return launch(FixedBlockSize<1>(), FixedBlockSize<1>());
  if (m == 3 && n == 6) return launch(FixedBlockSize<3>(), FixedBlockSize<6>());
  if (m == 6 && n == 6) return launch(FixedBlockSize<6>(), FixedBlockSize<6>());
  launch(FixedBlockSize<0>(), FixedBlockSize<1>());
}

/// A CPU is sooner done with the whole product than with the searches.
template <class Space, class Scalar>
void masked_product_on_cpu(const Context<Space>& context, const Coarsening<Space>& coarsening, NodalMatrix<Scalar> A,
                           int n, const Scalar* x, Scalar* y) {
  const int area = A.block() * n;
  const LevelPattern P = unbased(coarsening.prolongator.pattern());
  const LevelPattern whole = unbased(coarsening.half_product.pattern());
  Workspace workspace(context);
  Scalar* const product = workspace.template take<Scalar>(whole.nnz * area);
  product_values<Space, Scalar, int, int>(
      context, coarsening.half_product,
      {{A.pattern, nullptr}, A.values, coarsening.all_of_prolongator(), packed_blocks(x, A.block(), n)}, product, true);
  for_each(context.space(), "keel::amg::masked_product", P.rows, [=](Size node) {
    Size place = whole.start(node);
    for (Size k = P.start(node); k < P.start(node + 1); ++k) {
      // A has its diagonal, so the product has all of P's entries.
      while (whole.columns[place] != P.columns[k]) ++place;
      for (int e = 0; e < area; ++e) y[k * area + e] = product[place * area + e];
    }
  });
}

/// The blocks are row-major, with n columns. x has room for the ghosts' rows.
template <class Space, class Scalar>
void masked_product(const Context<Space>& context, const Coarsening<Space>& coarsening, NodalMatrix<Scalar> A, int n,
                    Scalar* x, Scalar* y) {
  coarsening.fill_ghost_rows(context, x, A.block() * n);
  if constexpr (on_cpu<Space>) {
    masked_product_on_cpu(context, coarsening, A, n, x, y);
  } else {
    masked_product_on_gpu(context, coarsening, A, n, x, y);
  }
}

}  // namespace keel::detail
