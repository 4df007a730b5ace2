// Whether floats can hold the finest levels. That depends on the softness of the scaled matrix, which is the inverse of
// the least eigenvalue that the cycle solves for.
#pragma once

#include <keel/detail/multigrid/cycle.hpp>

namespace keel::detail {

/// They are the finest, or all if the scalar is a float.
template <class Space, class Scalar>
const auto& levels_in_floats(const Cycle<Space, Scalar>& cycle) {
  if constexpr (std::is_same_v<Scalar, SingleOf<Scalar>>) {
    return cycle.lower;
  } else {
    return cycle.upper;
  }
}

/// A vector of random signs has a part of about 1 along each eigenvector, so the length of its coarse correction is
/// about the softness. It waits for the context.
template <class Space, class Scalar>
KEEL_LAUNCHER double measure_softness(const Context<Space>& context, const Cycle<Space, Scalar>& cycle) {
  using Single = SingleOf<Scalar>;
  const char* const label = "keel::amg::softness";
  const auto& finest = levels_in_floats(cycle)[0];
  if (cycle.depth() == 1) return 1;
  const Size first = finest.ghosts.first_node() * finest.block;
  Workspace workspace(context);
  auto* const x = workspace.template take<Single>(cycle.vector_bytes(1) / sizeof(Single));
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

/// For a cycle that has them in floats. All ranks find the same.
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
