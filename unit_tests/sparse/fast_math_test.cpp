// Compiled with -ffast-math, for types that instantiate here and not in libkeel.
#include "support/vectors.hpp"

#include <keel/spmv.hpp>

namespace keel::test {
namespace {

template <class T>
Kokkos::View<T*, Kokkos::HostSpace> host_view(const std::vector<T>& items) {
  const Kokkos::View<T*, Kokkos::HostSpace> view("test", items.size());
  std::copy(items.begin(), items.end(), view.data());
  return view;
}

TEST(FastMath, LeavesExtendedPrecisionIntact) {
  const Kokkos::DefaultHostExecutionSpace space;
  const unsigned rows = 64;
  const auto x = host_view<double>({1, 1 - 0x1p-30, 1, 1});
  std::vector<unsigned> offsets{0};
  std::vector<unsigned> columns;
  std::vector<double> values;
  for (unsigned row = 0; row < rows; ++row) {
    columns.insert(columns.end(), {0, 1, 2, 3});
    values.insert(values.end(), {-1, 1 + 0x1p-30, 0x1p-3, -0x1p-3});
    offsets.push_back(columns.size());
  }
  const CsrMatrix A(space, rows, 4, host_view(offsets), host_view(columns), host_view(values));
  const auto check = [&](const auto& operand) {
    const auto y = host_view(std::vector<double>(rows));
    spmv(space, operand, x, y, Precision::extended);
    EXPECT_EQ(items_of(y), std::vector(rows, -0x1p-60));
  };
  check(A);
  check(SpmvOperator(space, A));
}

}  // namespace
}  // namespace keel::test
