#include <keel/detail/krylov/lanczos.hpp>

namespace keel::detail {

double largest_ritz_value(const LanczosCoefficients& coefficients, int steps) {
  const double* const alphas = coefficients.alphas;
  const double* const betas = coefficients.betas;
  // Sturm's count: T - shift I is negative definite if all its pivots are negative.
  const auto is_above_all = [&](double shift) {
    double pivot = -1;
    for (int j = 0; j < steps && pivot < 0; ++j)
      pivot = alphas[j] - shift - (j > 0 ? betas[j - 1] * betas[j - 1] / pivot : 0);
    return pivot < 0;
  };
  // The mean eigenvalue is at most 1, and Gershgorin's discs bound the largest.
  double low = 1;
  double high = 1;
  for (int j = 0; j < steps; ++j) high = max(high, alphas[j] + betas[j] + (j > 0 ? betas[j - 1] : 0));
  for (int halving = 0; halving < 40; ++halving) (is_above_all((low + high) / 2) ? high : low) = (low + high) / 2;
  return high;
}

}  // namespace keel::detail
