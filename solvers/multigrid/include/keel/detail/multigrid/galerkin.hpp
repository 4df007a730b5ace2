// The next level's matrix, Q^H A P. It is in the caller's precision, since rounding errors would otherwise swamp the
// small energy of the smoothest vectors.
#pragma once

#include <keel/detail/multigrid/coarsener.hpp>
#include <keel/detail/operations/product_values.hpp>

namespace keel::detail {

/// Its blocks are row-major. P's array has room for the ghosts' rows.
template <class Space, class Scalar>
void multiply_out(const Context<Space>& context, const Coarsening<Space>& coarsening, NodalMatrix<Scalar> A,
                  Transfers<Scalar> transfers, Scalar* coarse_values) {
  const int m = A.block();
  const int n = transfers.coarse_B.count;
  const RankGroup* const ranks = coarsening.coarse_ghosts.ranks();
  Workspace workspace(context);
  Scalar* const half_product = workspace.template take<Scalar>(coarsening.half_product.pattern().nnz * m * n);
  Scalar* const terms =
      ranks != nullptr ? workspace.template take<Scalar>(coarsening.summed.lists.elements * n * n) : coarse_values;
  coarsening.fill_ghost_rows(context, transfers.p, m * n);
  product_values<Space, Scalar, int, int>(
      context, coarsening.half_product,
      {{A.pattern, nullptr}, A.values, coarsening.all_of_prolongator(), packed_blocks<Scalar>(transfers.p, m, n)},
      half_product, true);
  product_values<Space, Scalar, int, int>(
      context, coarsening.coarse,
      {coarsening.restrictor(), packed_blocks<Scalar>(transfers.q, m, n).adjoint(), coarsening.half_product.pattern(),
       packed_blocks<Scalar>(half_product, m, n)},
      terms, true);
  if (ranks != nullptr) coarsening.summed.add_up(context, ranks, terms, n, BlockStorage::by_rows, coarse_values);
}

}  // namespace keel::detail
