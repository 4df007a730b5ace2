// keel under the OpenMP settings of the program that calls it.
#include "support/vectors.hpp"

#include <keel/keel.hpp>

#if defined(KOKKOS_ENABLE_OPENMP)
namespace keel::test {
namespace {

struct UnderOpenMp : testing::Test {
  void SetUp() override {
    if (!std::is_same_v<Space, Kokkos::OpenMP>) GTEST_SKIP() << "the kernels run on a GPU";
  }
  void TearDown() override { omp_set_dynamic(0); }

  /// Each row adds up to the number of its neighbours that the grid lacks.
  static constexpr int side = on_fibers ? 20 : 200;
  static constexpr double boundary = 4 * side;
  static double sum_of_laplacian(const Context<>& context) {
    return sum(context, laplace2d<double>(context, side).values());
  }
};

TEST_F(UnderOpenMp, ACallInsideAParallelRegionGivesItsResult) {
  double total = 0;
#pragma omp parallel num_threads(2)
#pragma omp master
  total = sum_of_laplacian(Context());
  EXPECT_EQ(total, boundary);
}

/// RankMaxima from set-ups and solves whose arrays are large enough for Kokkos to share their copies among its threads.
std::vector<double> figures_of_solves() {
  const Context context;
  const auto A = laplace3d7<double>(context, 24);
  const auto b = view_of(Random(1).values<double>(A.rows()));
  std::vector<double> figures;
  for (const char* const options : {"--precond amg", "--precond ilu0 --solver gmres", "--solver direct"}) {
    const auto x = view_of(std::vector<double>(A.rows()));
    EXPECT_TRUE(Solver(context, A, options).solve(b, x).converged()) << options;
    figures.push_back(dot(context, x, b));
  }
  return figures;
}

TEST_F(UnderOpenMp, EveryThreadOfAParallelRegionMaySolve) {
  if (on_fibers) GTEST_SKIP() << "fibers serve one thread";
  const std::vector<double> expected = figures_of_solves();
#pragma omp parallel num_threads(3)
  EXPECT_EQ(figures_of_solves(), expected);
}

// With a BLAS that has no locks, calls that overlap share its buffer.
TEST_F(UnderOpenMp, EveryThreadOfAParallelRegionMayFactor) {
  if (on_fibers) GTEST_SKIP() << "fibers serve one thread";
  const auto trace_of_factor = [] {
    const Context context;
    const auto A = dominant_matrix<double>(context, 300);
    EXPECT_TRUE(potrf(context, Triangle::lower, A).succeeded());
    return sum(context, Kokkos::View<double*, Kokkos::LayoutStride>(A.data(), Kokkos::LayoutStride(300, 301)));
  };
  const double expected = trace_of_factor();
#pragma omp parallel for num_threads(3)
  for (int round = 0; round < 300; ++round) EXPECT_NEAR(trace_of_factor(), expected, 1e-13 * expected);
}

TEST_F(UnderOpenMp, DynamicThreadsGiveTheResultOrAnError) {
  const Context context;
  omp_set_dynamic(1);
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is static before Kokkos 4 alone
  if (KOKKOS_VERSION >= 40000 || context.space().concurrency() == 1) {
    EXPECT_EQ(sum_of_laplacian(context), boundary);
  } else {
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "omp_set_dynamic(0)", [&] { return sum_of_laplacian(context); }));
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "omp_set_dynamic(0)", [] { return Context(); }));
  }
}

}  // namespace
}  // namespace keel::test
#endif
