// The largest eigenvalue of a scaled level.
#pragma once

#include <keel/detail/krylov/lanczos.hpp>
#include <keel/detail/multigrid/source_level.hpp>
#include <keel/detail/multigrid/sweep.hpp>

namespace keel::detail {

/// Of M A, where an empty M is the identity. If a known `bound` is no more than a dominant matrix has, a few steps may
/// show that it is near enough. It waits for the context.
template <class Space, class Scalar>
Spectrum estimate_spectrum(const Context<Space>& context, const SquareLevel<Space, Scalar>& level, Size global_rows,
                           bool hermitian, double bound, const typename LanczosMatrix<Scalar>::Product& M) {
  const auto multiply = [&](Scalar* v, Scalar* product) {
    checkpoint(level.ghosts.ranks());
    level.sweep(context, 1, v, v, product, 0, 0, 1);
  };
  const LanczosMatrix<Scalar> A{
      level.rows, level.cols, level.ghosts.first_node() * level.block, global_rows, level.ghosts.ranks(), multiply, M};
  const auto estimate = [&](int steps) {
    const LanczosCoefficients found = run_lanczos(context, A, hermitian, steps);
    return hermitian ? largest_ritz_value(found, steps) : found.betas[steps - 1];
  };
  if (hermitian && bound <= 2.001 && estimate(4) > 0.85 * bound) return {1.035 * bound, true};
  return {max((hermitian ? 1.05 : 1.1) * estimate(lanczos_steps), 1.0), hermitian};
}

KEEL_READY_MADE(estimate_spectrum)

}  // namespace keel::detail
