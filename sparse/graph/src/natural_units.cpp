#include <keel/detail/core/checks.hpp>
#include <keel/detail/graph/host_threads.hpp>
#include <keel/detail/graph/natural_units.hpp>

#include <numeric>

namespace keel::detail {
namespace {

/// The sum of `term(i)`, in an order that does not depend on the threads.
template <class Term>
double sum_on_host(int count, const Term& term) {
  std::vector<double> sums(divide_up(count, items_per_thread));
  on_host_threads(static_cast<Size>(sums.size()), [&](Size run) {
    double sum = 0;
    for (Size i = run * items_per_thread, end = min<Size>(i + items_per_thread, count); i < end; ++i)
      sum += term(static_cast<int>(i));
    sums[run] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// The symmetric matrix [0 A; A^T 0], in which rows and columns are unknowns alike.
EntrySizes bordered(const EntrySizes& A) {
  const int n = A.rows();
  const Lists& rows = *A.pattern;
  const auto count = static_cast<Size>(rows.items.size());
  const auto both = std::make_shared<Lists>();
  const auto sizes = allocate<LogSize, Kokkos::HostSpace>("keel::natural_units", 2 * count);
  both->items.resize(2 * count);
  both->starts = rows.starts;
  both->starts.resize(2 * Size{n} + 2, 0);
  Size* const next = both->starts.data() + n + 1;
  for (const int j : rows.items) ++next[j + 1];
  std::partial_sum(next - 1, next + n, next - 1);
  for (int i = 0; i < n; ++i) {
    for (Size k = rows.starts[i]; k < rows.starts[i + 1]; ++k) {
      const Size mirror = next[rows.items[k]]++;
      both->items[k] = n + rows.items[k];
      both->items[mirror] = i;
      sizes[k] = sizes[mirror] = A.sizes[k];
    }
  }
  both->starts.pop_back();
  return {both, sizes};
}

/// CG on the normal equations, with their diagonal. It stops long before scales could drift far along a flow.
HostArray<int> symmetric_units(const EntrySizes& entries) {
  constexpr int most_iterations = 100;
  constexpr double settled = 5e-4;  // The mean square, over the entries, of the change that their exponents still want.
  const int n = entries.rows();
  HostArray<double> shares(n);  // One over each row's entries.
  HostArray<double> residual(n);
  HostArray<double> exponents(n);
  HostArray<double> direction(n);
  HostArray<double> product(n);
  double size = sum_on_host(n, [&](int i) {
    Size count = 0;
    Size sum = 0;
    entries.each_in_row(i, [&](int /*j*/, LogSize of_entry, Size /*entry*/) { ++count, sum += of_entry; });
    shares[i] = 1 / static_cast<double>(max<Size>(count, 1));
    residual[i] = static_cast<double>(-sum) / one_doubling;
    exponents[i] = direction[i] = 0;
    return residual[i] * residual[i] * shares[i];
  });
  double before = 1;
  for (int turn = 0; turn < most_iterations && size > settled * static_cast<double>(entries.sizes.size()); ++turn) {
    const double kept = size / std::exchange(before, size);
    for_each_on_host(n, [&](int i) { direction[i] = residual[i] * shares[i] + kept * direction[i]; });
    const double step =
        size / sum_on_host(n, [&](int i) {
          double sum = 0;
          entries.each_in_row(i, [&](int j, LogSize /*size*/, Size /*entry*/) { sum += direction[i] + direction[j]; });
          return direction[i] * (product[i] = sum);
        });
    size = sum_on_host(n, [&](int i) {
      exponents[i] += step * direction[i];
      residual[i] -= step * product[i];
      return residual[i] * residual[i] * shares[i];
    });
  }
  return tabulate<int>(n, [&](int i) { return std::lround(exponents[i]); });
}

}  // namespace

HostExponents natural_units(const EntrySizes& entries, bool symmetric) {
  const int n = entries.rows();
  if (!symmetric) {
    require_fits<int>("keel::natural_units", {"the rows and columns", 2 * Size{n}});
    const HostArray<int> both = symmetric_units(bordered(entries));
    return {{both.begin(), both.begin() + n}, {both.begin() + n, both.end()}};
  }
  // Rounding may have left an entry without a mirror image, or with one of another size.
  const EntrySizes even = entries.blank();
  for_each_on_host(n, [&](int i) {
    for (Size k = even.pattern->starts[i]; k < even.pattern->starts[i + 1]; ++k)
      even.sizes[k] = min(entries.sizes[k], entries.at(even.pattern->items[k], i));
  });
  const HostArray<int> exponents = symmetric_units(even);
  return {exponents, exponents};
}

}  // namespace keel::detail
