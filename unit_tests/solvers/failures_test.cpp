// Solves that cannot succeed, or that could mislead.
#include "support/solving.hpp"

#include <keel/generators.hpp>
#include <keel/solver.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using HardSolves = WithContext<Scalar>;
TYPED_TEST_SUITE(HardSolves, Scalars, );

template <class Scalar>
constexpr bool single = std::is_same_v<RealOf<Scalar>, float>;

TYPED_TEST(HardSolves, AnIncompatibleSystemEndsNearItsLeastResidual) {
  constexpr Size n = 100;
  const auto A = line_matrix<TypeParam>(n, true);
  Random random(3);
  // b is in A's range, but for a constant that no x can remove.
  const double least = single<TypeParam> ? 1e-3 : 1e-6;
  const auto values = random.values<TypeParam>(n);
  std::vector<TypeParam> b(n);
  for (Size i = 0; i < n; ++i) b[i] = values[i] - values[(i + 1) % n] + number<TypeParam>(least);
  SolveOptions options;
  options.restart = 2 * n;
  for (const Method method : all_methods) {
    double best = 1;
    options.monitor = [&](const SolveProgress& step) { best = std::min(best, step.relative_residual); };
    const auto solved = solve_honestly(method, A, b, false, options);
    EXPECT_FALSE(solved.converged());
    if (method == Method::cg && solved.status == SolveStatus::iteration_limit) continue;
    EXPECT_LE(solved.relative_residual, std::min(1.0, 20 * std::max(best, least))) << int(method);
  }
}

TYPED_TEST(HardSolves, AFailureLeavesXNoWorseThanTheGuess) {
  Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    constexpr Size n = 24;
    // Skew-symmetric with an odd trial, and otherwise singular and indefinite.
    auto host = with_pattern<TypeParam>(n, n, [](Size i) { return std::set{i - 5, i - 1, i + 1, i + 5}; });
    const auto weights = random.values<TypeParam>(n * n);
    Size k = 0;
    host.each(Op::none, [&](Size i, Size j, TypeParam /*one*/) {
      const TypeParam weight = weights[std::min(i, j) * n + std::max(i, j)];
      host.values[k++] = trial % 2 == 1 ? (i < j ? weight : -weight) : i == 7 ? TypeParam{} : weight;
    });
    const auto b = random.values<TypeParam>(n);
    const auto guess = random.values<TypeParam>(n);
    SolveOptions options;
    options.max_iterations = 5 + 7 * trial;
    const Method method = all_methods.at(trial % 3);
    const auto x = view_of(guess);
    const SolveResult result = solve_by(method, this->context, host.csr(), view_of(b), x, options);
    if (method == Method::cg && result.status == SolveStatus::iteration_limit) continue;
    EXPECT_LE(true_relative_residual(host, b, items_of(x)), true_relative_residual(host, b, guess)) << trial;
    EXPECT_LE(result.residual, result.initial_residual);
  }
}

TEST(Divergence, EndsAtTheLimitThatIsSetButNotAtASpikeThatPasses) {
  // The first step raises the residual to 5e7.
  const auto A = from_rows<double>({{1, 0}, {0, 1e16}});
  SolveOptions options;
  EXPECT_TRUE(solve_honestly(Method::cg, A, {1, 1e-8}, false, options).converged());
  options.divergence_limit = 1e7;
  const auto stopped = solve_honestly(Method::cg, A, {1, 1e-8}, false, options);
  EXPECT_EQ(std::pair(stopped.status, stopped.iterations), std::pair(SolveStatus::diverged, 1));
  EXPECT_EQ(stopped.x, std::vector(2, 0.0));
}

TEST(Divergence, NeedsAnUnbrokenSpellAboveTheCeiling) {
  detail::Progress<double> progress{};
  progress.ceiling = 10;
  progress.patience = 2;
  for (const double residual : {11, 12, 9, 13, 14, 15}) {
    EXPECT_EQ(progress.stop, detail::Stop::not_yet);
    progress.end_iteration(residual, detail::Stop::not_yet);
  }
  EXPECT_EQ(progress.stop, detail::Stop::diverged);
}

TYPED_TEST(HardSolves, PenaltyRowsShowInTheScaledResidualWhichASolveCanStopOn) {
  constexpr Size n = 50;
  const double penalty = single<TypeParam> ? 1e8 : 1e12;
  auto A = line_matrix<TypeParam>(n);
  A.values.front() = A.values.back() = number<TypeParam>(penalty);
  std::vector<TypeParam> b(n);
  b.front() = number<TypeParam>(penalty);
  b.back() = number<TypeParam>(2 * penalty);
  for (const std::string method : {"cg", "bicgstab", "gmres --restart 50"}) {
    const std::string text = "--precond jacobi --solver " + method + (single<TypeParam> ? " --rtol 1e-5" : "");
    const Solver fooled(this->context, A.csr(), text + " --scaled=false");
    const Kokkos::View<TypeParam*> x("x", n);
    EXPECT_TRUE(fooled.solve(view_of(b), x).converged());
    EXPECT_GT(fooled.scaled_residual(view_of(b), x), 0.1);

    const Solver careful(this->context, A.csr(), text);
    Kokkos::deep_copy(x, TypeParam{});
    EXPECT_TRUE(careful.solve(view_of(b), x).converged());
    EXPECT_LE(careful.scaled_residual(view_of(b), x), careful.options().rtol);
    EXPECT_NEAR(detail::real_part(items_of(x)[24]), 1 + 24.0 / 49, 1e3 * careful.options().rtol);
  }
}

TYPED_TEST(HardSolves, TheScaledResidualIsThatOfEveryStorage) {
  Random random(5);
  constexpr Size n = 600;
  auto host = with_pattern<TypeParam>(n, n, [&](Size i) {
    std::set<Size> columns{i, i * 7 % n};
    for (Size j = 0; i % 200 == 3 && j < n; ++j) columns.insert(j);
    return columns;
  });
  host.values = random.values<TypeParam>(host.offsets.back(), 20);
  const auto b = random.values<TypeParam>(n);
  const auto x = random.values<TypeParam>(n);
  std::vector<double> largest(n);
  std::vector<TypeParam> r = b;
  host.each(Op::none, [&](Size i, Size j, TypeParam value) {
    largest[i] = std::max<double>(largest[i], detail::magnitude(value));
    r[i] -= value * x[j];
  });
  const auto scaled_norm = [&](const std::vector<TypeParam>& v) {
    double sum = 0;
    for (Size i = 0; i < n; ++i) sum += std::pow(detail::magnitude(v[i]) / largest[i], 2);
    return std::sqrt(sum);
  };
  const auto A = host.csr();
  for (const Operator<TypeParam>& form :
       std::vector<Operator<TypeParam>>{A, SpmvOperator(this->context, A), to_bsr(this->context, A, {3})}) {
    const Solver solver(this->context, form, A, "--precond none");
    EXPECT_NEAR(solver.scaled_residual(view_of(b), view_of(x)) / (scaled_norm(r) / scaled_norm(b)), 1, 1e-4);
  }
}

TYPED_TEST(HardSolves, TheScaleOfAChangesNoIteration) {
  const auto plain = host_matrix(laplace2d<TypeParam>(this->context, 12));
  const auto b = Random(6).values<TypeParam>(plain.rows());
  for (const Method method : all_methods) {
    const int iterations = solve_honestly(method, plain, b, false, reachable<TypeParam>()).iterations;
    for (const int exponent : single<TypeParam> ? std::array{-83, 66} : std::array{-565, 565}) {
      auto A = plain;
      for (TypeParam& value : A.values) value *= static_cast<RealOf<TypeParam>>(std::ldexp(1.0, exponent));
      const auto solved = solve_honestly(method, A, b, false, reachable<TypeParam>());
      EXPECT_TRUE(solved.converged());
      EXPECT_NEAR(solved.iterations, iterations, 1);
    }
  }
}

TYPED_TEST(HardSolves, AResidualBelowTheNormalRangeIsStillTrue) {
  using Real = RealOf<TypeParam>;
  const auto a = static_cast<Real>(3e-10);
  const auto b = static_cast<Real>(single<TypeParam> ? 1e-40 : 1e-310);
  SolveOptions options;
  options.rtol = 0;
  for (const Method method : all_methods) {
    const Kokkos::View<TypeParam*> x("x", 1);
    const SolveResult result = solve_by(method, this->context, from_rows<TypeParam>({{a}}).csr(),
                                        view_of(std::vector{TypeParam{b}}), x, options);
    const double up = 0x1p200;
    const double truth = std::abs(std::fma(-double{a}, up * detail::real_part(items_of(x)[0]), up * b)) / (up * b);
    EXPECT_GT(truth, 0);
    EXPECT_LT(truth, 2 * detail::unit_roundoff<Real>);
    EXPECT_NEAR(result.relative_residual / truth, 1, 1e-3);
    EXPECT_FALSE(result.converged());
  }
}

TEST(LongRestart, TakesMemoryOnlyAsTheCycleNeedsIt) {
  const Context context;
  const auto A = laplace2d<double>(context, on_fibers ? 30 : 150);
  const auto b = view_of(Random(7).values<double>(A.rows()));
  SolveOptions options;
  options.restart = 20000;
  for (const double rtol : {0.9, 1e-3}) {
    options.rtol = rtol;
    const SolveResult result = gmres(context, A, b, Kokkos::View<double*>("x", A.rows()), options);
    EXPECT_TRUE(result.converged());
    EXPECT_LE(context.peak_workspace(), (1.25 * result.iterations + 60) * (A.rows() + 200) * sizeof(double));
  }
}

}  // namespace
}  // namespace keel::test
