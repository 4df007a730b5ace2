// The largest eigenvalue of a matrix with a unit diagonal, by a few steps of Lanczos's recurrence from a random vector:
//   w = A v_j;  alpha_j = v_j.w;  beta_j v_(j+1) = w - alpha_j v_j - beta_(j-1) v_(j-1)
// Pythagoras gives beta_j before v_(j+1) exists. Its rounding errors would grow tenfold in each step, so the next step
// measures that vector's length, and corrects for it.
// With a preconditioner M, the inner product is M's, A multiplies z_j = M v_j, and beta_j is 1 until it is corrected.
// For a matrix that is not Hermitian, the power method gives its magnitude.
#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/operator/rank_sums.hpp>

namespace keel::detail {

/// So many steps find an eigenvalue that stands a quarter above the rest, even among a billion.
inline constexpr int lanczos_steps = 12;

struct LanczosCoefficients {
  double alphas[lanczos_steps];
  double betas[lanczos_steps];
  double inverse_lengths[lanczos_steps];  ///< Of each v_j as it is stored; 0 once the recurrence has ended.
};

double largest_ritz_value(const LanczosCoefficients& coefficients, int steps);

/// One rank's rows of a square matrix.
template <class Scalar>
struct LanczosMatrix {
  using Product = std::function<void(Scalar* v, Scalar* product)>;
  Size rows;
  Size room;       ///< The length of a vector that is multiplied, with its ghosts.
  Size first_row;  ///< Among those of all ranks.
  Size global_rows;
  const RankGroup* ranks;
  Product multiply;
  Product precondition;  ///< It may be empty.
};

/// Unless it is to `orthogonalise`, it is the power method. It takes at most lanczos_steps.
template <class Space, class Scalar>
KEEL_LAUNCHER LanczosCoefficients run_lanczos(const Context<Space>& context, const LanczosMatrix<Scalar>& A,
                                              bool orthogonalise, int steps) {
  using Real = RealOf<Scalar>;
  using Sums = Several<double, 3>;
  const char* const label = "keel::lanczos";
  Workspace workspace(context);
  auto* const found = workspace.template take<LanczosCoefficients>(1);
  const Size n = A.rows;
  const Size room = A.room;
  const Size first = A.first_row;
  Scalar* const vectors = workspace.template take<Scalar>((A.precondition ? 4 : 3) * room);
  Scalar* const w = vectors + 2 * room;
  const bool preconditioned = static_cast<bool>(A.precondition);
  const auto entry = static_cast<Real>(1 / std::sqrt(A.global_rows));
  for_each(
      context.space(), label, n, KOKKOS_LAMBDA(Size i) {
        vectors[i] = (random_bits(1, first + i) & 1U) != 0 ? entry : -entry;
        vectors[room + i] = 0;
      });
  for (int j = 0; j < steps; ++j) {
    Scalar* const v = vectors + j % 2 * room;
    Scalar* const other = vectors + (j + 1) % 2 * room;
    Scalar* const z = preconditioned ? w + room : v;
    if (preconditioned) A.precondition(v, z);
    A.multiply(z, w);
    reduce_over_ranks<Sums, double>(
        context, A.ranks, label, n,
        KOKKOS_LAMBDA(const Share<Space>& share) {
          return share.template sum<Sums>([&](Size i) {
            return Sums{
                {real_part(conjugate(z[i]) * w[i]), squared_magnitude(w[i]), real_part(conjugate(z[i]) * v[i])}};
          });
        },
        KOKKOS_LAMBDA(const Sums& sums) {
          const double inverse = sums[2] > 0 ? 1 / square_root(sums[2]) : 0;
          if (j > 0) found->betas[j - 1] *= sums[2] * inverse;
          const double before = orthogonalise && j > 0 ? found->betas[j - 1] : 0;
          const double alpha = orthogonalise ? sums[0] * inverse * inverse : 0;
          const double whole = sums[1] * inverse * inverse;
          const double square = whole - alpha * alpha - before * before;
          found->inverse_lengths[j] = inverse;
          found->alphas[j] = alpha;
          found->betas[j] = preconditioned ? 1 : square > 1e-4 * whole ? square_root(square) : 0;
        });
    if (j + 1 == steps) break;
    for_each_share(
        context, label, {n}, KOKKOS_LAMBDA(const Share<Space>& share) {
          const auto alpha = static_cast<Real>(found->alphas[j]);
          const double scale = found->betas[j] > 0 ? 1 / found->betas[j] : 0;
          const auto of_new = static_cast<Real>(scale * found->inverse_lengths[j]);
          const auto of_old = static_cast<Real>(
              orthogonalise && j > 0 ? scale * found->betas[j - 1] * found->inverse_lengths[j - 1] : 0);
          share.each([&](Size i) { other[i] = of_new * (w[i] - alpha * v[i]) - of_old * other[i]; });
        });
  }
  return fetch(context.space(), found);
}

}  // namespace keel::detail
