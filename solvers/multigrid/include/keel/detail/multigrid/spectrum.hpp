// The largest eigenvalue of a scaled level, and whether the level is Hermitian.
#pragma once

#include <keel/detail/krylov/lanczos.hpp>
#include <keel/detail/multigrid/sweep.hpp>

namespace keel::detail {

struct Spectrum {
  double largest;  ///< Lanczos and the power method approach it from below, so it includes a margin.
  bool hermitian;
};

/// It waits for the context.
template <class Space, class Scalar>
Spectrum estimate_spectrum(const Context<Space>& context, const SquareLevel<Space, Scalar>& level, Size global_rows) {
  const auto multiply = [&](Scalar* v, Scalar* product) {
    level.ghosts.fill(context, v, level.block);
    apply_sweep<Space, Scalar>(context, level.A, Sweep<Scalar>::product(v, product));
  };
  const LanczosMatrix<Scalar> A{level.rows,  level.cols,           level.ghosts.first_node() * level.block,
                                global_rows, level.ghosts.ranks(), multiply};
  if (const auto largest = largest_ritz_value(run_lanczos(context, A, true))) return {1.05 * *largest, true};
  return {max(1.1 * run_lanczos(context, A, false).betas[lanczos_steps - 1], 1.0), false};
}

KEEL_READY_MADE(estimate_spectrum)

}  // namespace keel::detail
