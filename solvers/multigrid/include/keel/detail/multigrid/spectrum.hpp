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
  if (hermitian && bound <= 2.001) {
    const double early = largest_ritz_value(run_lanczos(context, A, true, 4), 4);
    if (early > 0.85 * bound) return {bound, bound, true};
  }
  const LanczosCoefficients found = run_lanczos(context, A, hermitian, lanczos_steps);
  if (hermitian)
    return {1.05 * largest_ritz_value(found, lanczos_steps), largest_ritz_value(found, lanczos_steps / 2), true};
  const double magnitude = found.betas[lanczos_steps - (M ? 2 : 1)];
  return {max(1.1 * magnitude, 1.0), magnitude, false};
}

KEEL_READY_MADE(estimate_spectrum)

}  // namespace keel::detail
