#include <keel/detail/core/scalar.hpp>
#include <keel/detail/graph/natural_units.hpp>

namespace keel::detail {

/// CG on the normal equations, with their diagonal. It stops long before scales could drift far along a flow.
HostExponents natural_units(const Lists& pattern, const std::vector<double>& magnitudes, bool symmetric) {
  constexpr int most_iterations = 100;
  constexpr double settled = 1e-3;  // The mean square, over the entries, of the change that their exponents still want.
  const std::size_t n = pattern.count();
  const std::size_t first_column = symmetric ? 0 : n;
  const std::size_t unknowns = first_column + n;
  const auto each_entry = [&](const auto& visit) {
    for (std::size_t i = 0; i < n; ++i) {
      for (Size k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        if (magnitudes[k] > 0 && is_finite(magnitudes[k])) visit(i, first_column + pattern.items[k], magnitudes[k]);
      }
    }
  };
  std::vector<double> counts(unknowns);
  std::vector<double> residual(unknowns);
  each_entry([&](std::size_t i, std::size_t j, double size) {
    const double logarithm = std::log2(size);
    for (const std::size_t end : {i, j}) {
      ++counts[end];
      residual[end] -= logarithm;
    }
  });
  for (double& count : counts) count = max(count, 1.0);

  std::vector<double> exponents(unknowns);
  std::vector<double> direction(unknowns);
  std::vector<double> product(unknowns);
  double before = 1;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    double size = 0;
    for (std::size_t i = 0; i < unknowns; ++i) size += residual[i] * residual[i] / counts[i];
    if (size <= settled * static_cast<double>(magnitudes.size())) break;
    const double kept = size / std::exchange(before, size);
    for (std::size_t i = 0; i < unknowns; ++i) direction[i] = residual[i] / counts[i] + kept * direction[i];
    std::fill(product.begin(), product.end(), 0);
    double curvature = 0;
    each_entry([&](std::size_t i, std::size_t j, double /*size*/) {
      const double sum = direction[i] + direction[j];
      product[i] += sum;
      product[j] += sum;
      curvature += sum * sum;
    });
    for (std::size_t i = 0; i < unknowns; ++i) {
      exponents[i] += size / curvature * direction[i];
      residual[i] -= size / curvature * product[i];
    }
  }
  HostExponents result{std::vector<int>(n), std::vector<int>(n)};
  for (std::size_t i = 0; i < n; ++i) {
    result.rows[i] = static_cast<int>(std::lround(exponents[i]));
    result.columns[i] = static_cast<int>(std::lround(exponents[first_column + i]));
  }
  return result;
}

}  // namespace keel::detail
