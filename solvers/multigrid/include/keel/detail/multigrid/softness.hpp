// The softness of the scaled matrix is the inverse of the least eigenvalue that the cycle solves for. It tells whether
// the matrix is singular, and whether floats can hold the finest levels.
#pragma once

#include <keel/detail/multigrid/cycle.hpp>

namespace keel::detail {

/// A vector of random signs has a part of about 1 along each eigenvector, so the length of its coarse correction is
/// about the softness. It waits for the context.
template <class Space, class Scalar, class Stored>
KEEL_LAUNCHER double probe_softness(const Context<Space>& context, const Cycle<Space, Scalar>& cycle,
                                    const CycleLevel<Space, Scalar, Stored>& finest) {
  const char* const label = "keel::amg::softness";
  const Size first = finest.ghosts.first_node() * finest.block;
  Workspace workspace(context);
  auto* const x = workspace.template take<Stored>(cycle.vector_bytes(1) / sizeof(Stored));
  for_each(
      context.space(), label, finest.rows,
      KOKKOS_LAMBDA(Size i) { x[i] = (random_bits(2, first + i) & 1U) != 0 ? 1.0F : -1.0F; });
  checkpoint(finest.ghosts.ranks());
  cycle.add_correction(context, finest, 0, 1, x, x, x + finest.vector_entries(1));
  const auto squares = reduce_shares_to_host<double>(
      context, label, {finest.rows}, KOKKOS_LAMBDA(const Share<Space>& share) {
        return share.template sum<double>([&](Size i) { return squared_magnitude(rounded_to<Scalar>(x[i], 1)); });
      });
  return std::sqrt(totals_over(finest.ghosts.ranks(), {squares})[0]);
}

template <class Space, class Scalar>
double measure_softness(const Context<Space>& context, const Cycle<Space, Scalar>& cycle) {
  if (cycle.depth() == 1) return 1;
  return cycle.at(cycle, 0, [&](const auto& finest) { return probe_softness(context, cycle, finest); });
}

/// For a cycle that has its finest levels in floats. All ranks find the same.
template <class Space, class Scalar>
bool floats_are_safe(const Cycle<Space, Scalar>& cycle, double softness) {
  bool is_safe = softness < AmgTuning::softest_for_floats;
  for (const auto& level : cycle.upper) {
    const double solved_for = max(level.smoother->softness(), level.repeated ? softness : 1);
    is_safe = is_safe && solved_for < AmgTuning::softest_for_float_residuals;
  }
  return largest_over(cycle.upper[0].ghosts.ranks(), {is_safe ? 0 : 1})[0] == 0;
}

}  // namespace keel::detail
