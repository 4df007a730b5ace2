#include <keel/detail/core/interrupt.hpp>
#include <keel/detail/graph/natural_units.hpp>

namespace keel::detail {

/// CG on the normal equations, with their diagonal. It stops long before scales could drift far along a flow.
HostExponents natural_units(const EntrySizes& entries, bool symmetric) {
  constexpr int most_iterations = 100;
  constexpr double settled = 1e-3;  // The mean square, over the entries, of the change that their exponents still want.
  const std::size_t n = entries.rows();
  const std::size_t first_column = symmetric ? 0 : n;
  const std::size_t unknowns = first_column + n;
  const auto each_entry = [&](const auto& visit) {
    for (int i = 0; i < entries.rows(); ++i)
      entries.each_in_row(i, [&](int j, LogSize size, Size /*entry*/) { visit(i, first_column + j, size); });
  };
  HostArray<double> counts(unknowns, 0);
  HostArray<double> residual(unknowns, 0);
  each_entry([&](std::size_t i, std::size_t j, LogSize size) {
    const double logarithm = static_cast<double>(size) / one_doubling;
    for (const std::size_t end : {i, j}) {
      ++counts[end];
      residual[end] -= logarithm;
    }
  });
  for (double& count : counts) count = max(count, 1.0);

  HostArray<double> exponents(unknowns, 0);
  HostArray<double> direction(unknowns, 0);
  HostArray<double> product(unknowns, 0);
  double before = 1;
  for (int iteration = 0; iteration < most_iterations; ++iteration) {
    throw_if_interrupted();
    double size = 0;
    for (std::size_t i = 0; i < unknowns; ++i) size += residual[i] * residual[i] / counts[i];
    if (size <= settled * static_cast<double>(entries.sizes.size())) break;
    const double kept = size / std::exchange(before, size);
    for (std::size_t i = 0; i < unknowns; ++i) direction[i] = residual[i] / counts[i] + kept * direction[i];
    std::fill(product.begin(), product.end(), 0);
    double curvature = 0;
    each_entry([&](std::size_t i, std::size_t j, LogSize /*size*/) {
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
  HostExponents result{HostArray<int>(n), HostArray<int>(n)};
  for (std::size_t i = 0; i < n; ++i) {
    result.rows[i] = static_cast<int>(std::lround(exponents[i]));
    result.columns[i] = static_cast<int>(std::lround(exponents[first_column + i]));
  }
  return result;
}

}  // namespace keel::detail
