// The largest eigenvalue of a scaled level.
#pragma once

#include <keel/detail/krylov/lanczos.hpp>
#include <keel/detail/multigrid/source_level.hpp>
#include <keel/detail/multigrid/sweep.hpp>

namespace keel::detail {

/// Of M A, where an empty M is the identity. It waits for the context.
template <class Space, class Scalar>
Spectrum estimate_spectrum(const Context<Space>& context, const SquareLevel<Space, Scalar>& level, Size global_rows,
                           bool hermitian, const typename LanczosMatrix<Scalar>::Product& M) {
  const auto multiply = [&](Scalar* v, Scalar* product) {
    checkpoint(level.ghosts.ranks());
    level.sweep(context, 1, v, v, product, 0, 0, 1);
  };
  const LanczosMatrix<Scalar> A{
      level.rows, level.cols, level.ghosts.first_node() * level.block, global_rows, level.ghosts.ranks(), multiply, M};
  const LanczosCoefficients found = run_lanczos(context, A, hermitian);
  return {hermitian ? 1.05 * largest_ritz_value(found) : max(1.1 * found.betas[lanczos_steps - 1], 1.0), hermitian};
}

KEEL_READY_MADE(estimate_spectrum)

}  // namespace keel::detail
