#include "support/vectors.hpp"

#include <keel/generators.hpp>
#include <keel/krylov.hpp>

namespace keel::test {
namespace {

/// Sets x to small integers, and b to the 27-point Laplacian of x, from the grid alone.
KEEL_LAUNCHER void apply_stencil(Size n, const Kokkos::View<double*>& x, const Kokkos::View<double*>& b) {
  Kokkos::parallel_for(x.size(), KOKKOS_LAMBDA(Size row) { x(row) = static_cast<double>(row * 7919 % 1009 % 17); });
  Kokkos::parallel_for(
      x.size(), KOKKOS_LAMBDA(Size row) {
        b(row) = 27 * x(row);
        for (int step = 0; step < 27; ++step) {
          const Size i = row % n + step % 3 - 1;
          const Size j = row / n % n + step / 3 % 3 - 1;
          const Size k = row / n / n + step / 9 - 1;
          if (i >= 0 && i < n && j >= 0 && j < n && k >= 0 && k < n) b(row) -= x((k * n + j) * n + i);
        }
      });
}

void expect_right_with_wide_offsets(Size n) {
  const Context context;
  const auto A = laplace3d27<double, int, Size>(context, n);
  ASSERT_EQ(A.nnz(), (3 * n - 2) * (3 * n - 2) * (3 * n - 2));
  const Kokkos::View<double*> x("x", A.rows());
  const Kokkos::View<double*> b("b", A.rows());
  const Kokkos::View<double*> y("y", A.rows());
  apply_stencil(n, x, b);
  const auto distance = [&](const auto& from) {
    axpy(context, -1, from, y);
    const double norm = nrm2(context, y);
    scale(context, 0, y);
    return norm;
  };

  const SpmvOperator planned(context, A);
  for (const Precision precision : {Precision::plain, Precision::extended}) {
    spmv(context, A, x, y, precision);
    EXPECT_EQ(distance(b), 0);
    spmv(context, planned, x, y, precision);
    EXPECT_EQ(distance(b), 0);
  }
  // The condition number is below n^2.
  EXPECT_TRUE(cg(context, planned, b, y, {20000, 1e-9}).converged());
  EXPECT_LT(distance(x), 1e-9 * static_cast<double>(n * n) * nrm2(context, x));
}

TEST(IndexTypes, WideOffsetsServeSpmvAndCg) { expect_right_with_wide_offsets(20); }

TEST(Large, SpmvAndCgOnMoreThan2To31Entries) {
  if (std::getenv("KEEL_TEST_LARGE") == nullptr) GTEST_SKIP() << "KEEL_TEST_LARGE is not set; this needs 60 GB";
  expect_right_with_wide_offsets(435);
}

}  // namespace
}  // namespace keel::test
