// A call with no options gives the right x, where a small residual alone would not.
#include "support/systems.hpp"

#include <keel/multiply.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using Defaults = WithContext<Scalar>;
TYPED_TEST_SUITE(Defaults, Scalars, );

TYPED_TEST(Defaults, PenaltyRowsHideNothingFromAnyMethod) {
  const auto A = changed(poisson<TypeParam>(8).matrix(), [](Size i, Size j, TypeParam value) {
    return i == j && i % 8 == 0 ? number<TypeParam>(0x1p40) : value;
  });
  for (const char* text : {"", "--solver cg", "--precond jacobi", "--precond amg", "--solver gmres --precond ilu0"})
    EXPECT_TRUE(finds_solution(Solver(this->context, A.csr(), text), A)) << text;
  EXPECT_FALSE(finds_solution(Solver(this->context, A.csr(), "--precond jacobi --scaled=false"), A));

  const auto exact = known_solution<TypeParam>(64);
  const Kokkos::View<TypeParam*> x("x", 64);
  EXPECT_TRUE(cg(this->context, A.csr(), view_of(times(A, exact)), x, Jacobi(this->context, A.csr())).converged());
  EXPECT_LE(error_of(items_of(x), exact), 1e-2);
}

TYPED_TEST(Defaults, TheToleranceFollowsTheScalar) {
  const auto small = from_rows<TypeParam>({{4, 1}, {1, 3}});
  const auto found = solved_by(Solver(this->context, small.csr()), numbers<TypeParam>({1, 2}));
  EXPECT_TRUE(found.converged());
  EXPECT_LE(error_of(found.x, numbers<TypeParam>({1.0 / 11, 7.0 / 11})), 1e-6);

  // In single precision, rounding the exact x leaves a residual of 1e-3.
  const int side = on_fibers ? 30 : 150;
  const auto A = poisson<TypeParam>(side).matrix();
  std::vector<TypeParam> exact(A.rows());
  for (Size i = 0; i < A.rows(); ++i) {
    const auto x = static_cast<double>(i % side);
    exact[i] = number<TypeParam>((x + 1) * (2 * side - x) / 6);
  }
  for (const char* text : {"", "--precond amg", "--solver direct", "--solver gmres --precond amg"}) {
    const auto result =
        solved_by(Solver(this->context, A.csr(), text), std::vector(A.rows(), number<TypeParam>(1.0 / 3)));
    EXPECT_TRUE(result.converged()) << text << ": " << SolveResult(result);
    // Refinement with the factors gets nearly every digit.
    EXPECT_LE(error_of(result.x, exact), std::string(text) == "--solver direct" ? 1e-6 : 1e-4) << text;
  }
}

TEST(DefaultsInDouble, AnXThatIsAsGoodAsDoublesAllowHasConvergedUnlessATighterOneWasAskedFor) {
  const Context context;
  constexpr Size n = 400;
  const auto line = line_matrix<double>(n).csr();
  const auto A = multiply(context, line, line);
  // The square of the second difference has a polynomial of the fourth degree for a solution.
  std::vector<double> exact(n);
  for (Size i = 0; i < n; ++i) {
    const double t = static_cast<double>(i + 1) * static_cast<double>(n - i);
    exact[i] = t * (t + (n + 1.0) * (n + 1.0) + 1) / 72;
  }
  const std::vector b(n, 1.0 / 3);
  const auto found = solved_by(Solver(context, A), b);
  EXPECT_TRUE(found.converged() && found.relative_residual > 1e-8) << SolveResult(found);
  EXPECT_LE(error_of(found.x, exact), 1e-6);

  const auto refused = solved_by(Solver(context, A, "--rtol 1e-8"), b);
  EXPECT_EQ(refused.status, SolveStatus::stagnation);
  EXPECT_LE(error_of(refused.x, exact), 1e-6);
}

TYPED_TEST(Defaults, RoundingExcusesNoSystemWithoutASolution) {
  const auto A = poisson<TypeParam>(20, true).matrix();
  auto b = times(A, known_solution<TypeParam>(400));
  b[0] += number<TypeParam>(1);
  for (const char* text : {"", "--precond amg", "--solver cg --precond jacobi", "--solver direct"})
    EXPECT_FALSE(solved_by(Solver(this->context, A.csr(), text), b).converged()) << text;
}

TYPED_TEST(Defaults, SolveASingularSystemThatHasASolution) {
  const auto A = poisson<TypeParam>(10, true).matrix();
  const auto b = times(A, known_solution<TypeParam>(100));
  const auto found = solved_by(Solver(this->context, A.csr()), b);
  EXPECT_TRUE(found.converged());
  EXPECT_LE(true_relative_residual(A, b, found.x), 1e-5);
}

TEST(DefaultsInDouble, TwoNodesOnAGigaohmGetTheirVoltage) {
  constexpr double g = 0x1p-30;
  const auto A = from_rows<double>({{1 + g, -g, 0}, {-g, 1 + g, -1}, {0, -1, 1}});
  for (const char* text : {"", "--solver cg", "--precond amg"})
    EXPECT_LE(error_of(solved_by(Solver(Context(), A.csr(), text), {1, 0, 0}).x, {1, 1, 1}), 1e-5) << text;
}

// A bath holds the plate at 1. Nothing but weak ties tells the island so, and x = 0 there leaves almost no residual.
TEST(DefaultsInDouble, AnIslandInALargePlateGetsItsTemperature) {
  for (const int radius : {2, 10, 20, 30}) {
    const auto inside = [&](int x, int y) { return std::abs(x - 40) < radius && std::abs(y - 50) < radius; };
    auto plate = grid<double>(
        large_side,
        [&](int x, int y, int axis) { return inside(x, y) == inside(x + 1 - axis, y + axis) ? 1 : 0x1p-30; }, true);
    std::vector<double> b(plate.rows.size());
    for (int i = 0; i < large_side * large_side; ++i)
      plate.rows[i][i] += b[i] = inside(i % large_side, i / large_side) ? 0 : 10;
    const auto found = solved_by(Solver(Context(), plate.matrix().csr()), b);
    EXPECT_TRUE(found.converged());
    EXPECT_LE(error_of(found.x, std::vector(b.size(), 1.0)), 1e-3) << radius;
  }
}

TEST(DefaultsInDouble, ASaddlePointInMixedUnitsGetsEveryEntry) {
  const auto stokes = staggered_stokes<double>(4);
  for (int seed = 0; seed < 20; ++seed) {
    const auto draws = Random(seed).values<double>(stokes.rows());
    const auto unit = [&](Size i) { return std::ldexp(1.0, static_cast<int>(50 * draws[i])); };
    const auto exact = known_solution<double>(stokes.rows());
    auto b = times(stokes, exact);
    for (Size i = 0; i < stokes.rows(); ++i) b[i] *= unit(i);
    const auto A = changed(stokes, [&](Size i, Size j, double value) { return unit(i) * value * unit(j); });
    auto found = solved_by(Solver(Context(), A.csr()), b);
    for (Size i = 0; i < stokes.rows(); ++i) found.x[i] *= unit(i);
    EXPECT_TRUE(found.converged()) << seed;
    EXPECT_LE(error_of(found.x, exact), 1e-6) << seed;
  }
}

TEST(DefaultsInDouble, ASmallSystemGetsItsSmallEntries) {
  constexpr Size n = 200;
  // Row i is -x(i - 1) + 2.5 x(i) - x(i + 1), which 2^-i meets.
  auto A = shifted(line_matrix<double>(n), 0.5);
  A.values.back() = 2;
  std::vector<double> b(n);
  b[0] = 2;
  const auto found = solved_by(Solver(Context(), A.csr()), b);
  for (int i = 0; i < n; ++i) ASSERT_NEAR(std::ldexp(found.x[i], i), 1, 1e-10) << i;
}

TYPED_TEST(Defaults, OneBadRightHandSideLeavesTheSolverAsItWas) {
  if (on_fibers) GTEST_SKIP() << "too large";
  const auto A = poisson<TypeParam>(large_side, true).matrix();
  const Solver solver(this->context, A.csr());
  const auto good = times(A, known_solution<TypeParam>(A.rows()));
  const auto first = solved_by(solver, good);
  EXPECT_TRUE(first.converged());
  for (const double fault : {30.0, nan<double>}) {
    auto bad = good;
    bad[5] += number<TypeParam>(fault);
    EXPECT_EQ(solved_by(solver, bad).status, fault > 0 ? SolveStatus::singular : SolveStatus::non_finite);
    EXPECT_EQ(solver.options().preconditioner, "amg");
    EXPECT_TRUE(same_bits(solved_by(solver, good).x, first.x));
  }
}

TYPED_TEST(Defaults, ANanInTheMatrixIsReportedWithNoSetUpAndLeavesNoTrace) {
  const auto A = poisson<TypeParam>(12).matrix();
  auto spoilt = A;
  spoilt.values[7] = number<TypeParam>(nan<double>);
  SolverOptions options;
  int factorisations = 0;
  options.direct.announce = [&](const FactorSummary& /*factors*/) { ++factorisations; };
  Solver solver(this->context, spoilt.csr(), options);
  for (const int made : {0, 1}) {
    EXPECT_EQ(solved_by(solver, known_solution<TypeParam>(144)).status, SolveStatus::non_finite);
    EXPECT_EQ(solver.report().failure, "the input holds an Inf or a NaN");
    EXPECT_EQ(factorisations, made);
    solver.update_values(A.csr());
    EXPECT_TRUE(finds_solution(solver, A));
    solver.update_values(spoilt.csr());
  }
}

TYPED_TEST(Defaults, ASolverThatServesAsAnOperatorThrowsUnlessItsIterationsWereLimited) {
  const auto A = poisson<TypeParam>(6, true).matrix().csr();
  const auto ones = view_of(std::vector(36, TypeParam{1}));
  const Kokkos::View<TypeParam*> z("z", 36);
  EXPECT_TRUE(refuses(ErrorCode::not_converged, "singular", [&] { Solver(this->context, A)(this->context, ones, z); }));
  EXPECT_NO_THROW(Solver(this->context, A, "--precond jacobi --max-iterations 3")(this->context, ones, z));
}

TYPED_TEST(Defaults, SolveObeysOptionsOfEveryKindAndTakesATransposedMatrix) {
  Random random(2);
  const auto A = random_system<TypeParam>(80, false, random);
  const auto b = random.values<TypeParam>(80);
  const char* const text = "--solver gmres --precond none --max-iterations 2";
  const Kokkos::View<TypeParam*> x("x", 80);
  EXPECT_EQ(solve(this->context, A.csr(), view_of(b), x, parse_solver_options(text)).status,
            SolveStatus::iteration_limit);
  EXPECT_EQ(solve(this->context, A.csr(), view_of(b), x, text).iterations, 2);

  const auto by_columns = to_csr(this->context, transposed(A.csr()));
  EXPECT_TRUE(solve(this->context, transposed(by_columns), view_of(b), x, {100, 1e-5}).converged());
  EXPECT_LE(true_relative_residual(A, b, items_of(x)), 1e-5);
  Solver solver(this->context, transposed(by_columns), "--precond ilu0");
  scale(this->context, 2, by_columns.values());
  solver.update_values(transposed(by_columns));
  EXPECT_TRUE(finds_solution(solver, host_matrix(to_csr(this->context, transposed(by_columns)))));
}

TEST(DefaultsInDouble, FactorsThatStagnateLeaveTheirBestX) {
  const Context context;
  const auto A = from_rows<double>({{2, 0}, {0, 3}}).csr();
  const DirectSolver solver(context, A);
  // Sound factors do not stagnate, so these are spoilt.
  scale(context, 0.5, detail::DirectAccess::factors_of(solver).in_full.factor);
  const auto b = Random(1).values<double>(A.rows());
  const Kokkos::View<double*> x("x", A.rows());
  const DirectResult result = solver.solve(context, view_of(b), x);
  ASSERT_EQ(result.status, SolveStatus::stagnation);
  EXPECT_NEAR(backward_error(host_matrix(A), Op::none, b.data(), items_of(x).data()), result.backward_error,
              0.1 * result.backward_error + 1e-16);
  EXPECT_LT(result.backward_error, 0.5);
}

}  // namespace
}  // namespace keel::test
