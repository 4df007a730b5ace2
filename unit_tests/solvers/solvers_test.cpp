#include "support/solving.hpp"

namespace keel::test {
namespace {

template <class Scalar>
using Solvers = WithContext<Scalar>;
TYPED_TEST_SUITE(Solvers, Scalars, );

TYPED_TEST(Solvers, ConvergeOnRandomSystemsAndSoonerWithJacobi) {
  Random random(1);
  for (const Method method : all_methods) {
    for (const Precision precision : {Precision::plain, Precision::extended}) {
      const auto A = random_system<TypeParam>(on_fibers ? 1101 : 9001, needs_hermitian(method), random);
      const auto b = random.values<TypeParam>(A.rows());
      SolveOptions options = reachable<TypeParam>();
      options.precision = precision;
      const auto plain = solve_honestly(method, A, b, false, options);
      const auto scaled = solve_honestly(method, A, b, true, options);
      EXPECT_TRUE(plain.converged() && scaled.converged());
      EXPECT_LT(2 * scaled.iterations, plain.iterations);
      EXPECT_TRUE(same_bits(scaled.x, solve_honestly(method, A, b, true, options).x));
    }
  }
}

TYPED_TEST(Solvers, TakeCallablesAndStridedVectors) {
  Random random(2);
  const auto host = random_system<TypeParam>(500, true, random);
  const auto A = host.csr();
  const Jacobi M(this->context, A);
  const auto b = random.values<TypeParam>(500);
  const auto multiply = [&](const auto& given, const auto& x, const auto& y) { spmv(given, A, x, y); };
  const auto precondition = [&](const auto& given, const auto& r, const auto& z) { M(given, r, z); };
  const SolveOptions options = reachable<TypeParam>();
  for (const Method method : all_methods) {
    const auto all = view_of(std::vector<TypeParam>(1000, TypeParam{3}));
    const SolveResult result =
        solve_by(method, this->context, multiply, view_of(b), strided(all, 2), precondition, options);
    const auto packed = view_of(std::vector<TypeParam>(500, TypeParam{3}));
    EXPECT_TRUE(result.converged());
    EXPECT_NEAR(result.iterations, solve_by(method, this->context, A, view_of(b), packed, M, options).iterations, 1);

    std::array<std::vector<TypeParam>, 2> even_and_odd;
    const auto items = items_of(all);
    for (std::size_t i = 0; i < items.size(); ++i) even_and_odd.at(i % 2).push_back(items[i]);
    EXPECT_LE(true_relative_residual(host, b, even_and_odd[0]), 1.01 * options.rtol);
    EXPECT_EQ(even_and_odd[1], std::vector<TypeParam>(500, TypeParam{3}));
  }
}

TYPED_TEST(Solvers, StopAtOnceOnAnExactGuessOrAZeroRightHandSide) {
  const auto A = from_rows<TypeParam>({{1, 0}, {0, 1}}).csr();
  for (const Method method : all_methods) {
    for (const std::vector<double>& b : {std::vector<double>{1, 2}, {0, 0}}) {
      const auto x = vector_of<TypeParam>({1, 2});
      const SolveResult result = solve_by(method, this->context, A, vector_of<TypeParam>(b), x);
      EXPECT_TRUE(result.converged());
      EXPECT_EQ(result.iterations, 0);
      EXPECT_EQ(items_of(x), numbers<TypeParam>(b));
    }
    EXPECT_TRUE(
        solve_by(method, this->context, CsrMatrix<TypeParam>(), vector_of<TypeParam>({}), vector_of<TypeParam>({}))
            .converged());
  }
}

TYPED_TEST(Solvers, SolveAMultipleOfTheIdentityInOneStep) {
  constexpr Size n = on_fibers ? 20000 : 1000000;
  auto A = with_pattern<TypeParam>(n, n, [](Size i) { return std::set{i}; });
  A.values.assign(A.values.size(), TypeParam{2});
  for (const Method method : all_methods) {
    EXPECT_EQ(solve_honestly(method, from_rows<TypeParam>({{1, 0}, {0, 1}}), numbers<TypeParam>({1, 2}), false).x,
              numbers<TypeParam>({1, 2}));
    const Kokkos::View<TypeParam*> x("x", A.rows());
    EXPECT_EQ(solve_by(method, this->context, A.csr(), view_of(std::vector(A.rows(), TypeParam{1})), x).iterations, 1);
    EXPECT_TRUE(items_of(x) == std::vector(A.rows(), TypeParam{0.5}));
  }
}

TYPED_TEST(Solvers, BicgstabRestartsWhenRhoVanishes) {
  const auto solved = solve_honestly(Method::bicgstab, from_rows<TypeParam>({{2, 0, 0}, {-1, 2, 0}, {0, -1, 2}}),
                                     numbers<TypeParam>({8, 0, 0}), false, reachable<TypeParam>());
  EXPECT_TRUE(solved.converged());
  for (int i = 0; i < 3; ++i) EXPECT_NEAR(detail::real_part(solved.x[i]), 4 >> i, 1e-3);
}

TYPED_TEST(Solvers, ABreakdownLeavesXFiniteAtAnyScale) {
  const double tiny = std::is_same_v<RealOf<TypeParam>, float> ? 1e-30 : 1e-100;
  for (const auto& A : {from_rows<TypeParam>({{0, 1}, {-1, 0}}), from_rows<TypeParam>({{1, 1}, {1, 0}})}) {
    for (const double scale : {1.0, tiny, 1 / tiny}) {
      EXPECT_EQ(solve_honestly(Method::bicgstab, A, numbers<TypeParam>({scale, 0}), false).status,
                SolveStatus::breakdown);
    }
  }
  EXPECT_EQ(
      solve_honestly(Method::cg, from_rows<TypeParam>({{1, 0}, {0, -2}}), numbers<TypeParam>({1, 1}), false).status,
      SolveStatus::breakdown);
}

TYPED_TEST(Solvers, DoNotTrustTheRecurrence) {
  const auto A = line_matrix<TypeParam>(200);
  SolveOptions options;
  options.rtol = std::is_same_v<RealOf<TypeParam>, float> ? 1e-6 : 1e-15;
  const auto solved = solve_honestly(Method::cg, A, std::vector(200, number<TypeParam>(0.1)), false, options);
  EXPECT_EQ(solved.status, SolveStatus::stagnation);
  EXPECT_LT(solved.iterations, 2000);
}

TYPED_TEST(Solvers, ReportNonFiniteInput) {
  for (const Method method : all_methods) {
    for (const double bad : {nan<double>, inf<double>}) {
      for (const bool jacobi : {false, true}) {
        const auto status = [&](double diagonal, double b) {
          return solve_honestly(method, from_rows<TypeParam>({{diagonal, 1}, {1, 3}}), numbers<TypeParam>({b, 1}),
                                jacobi)
              .status;
        };
        EXPECT_EQ(status(bad, 1), SolveStatus::non_finite);
        EXPECT_EQ(status(2, bad), SolveStatus::non_finite);
      }
    }
  }
}

TYPED_TEST(Solvers, GmresSolvesWhatBreaksBicgstab) {
  for (const auto& A : {from_rows<TypeParam>({{0, 1}, {-1, 0}}), from_rows<TypeParam>({{1, 1}, {1, 0}})}) {
    const auto solved = solve_honestly(Method::gmres, A, numbers<TypeParam>({1, 0}), false, reachable<TypeParam>());
    EXPECT_TRUE(solved.converged());
    EXPECT_EQ(solved.iterations, 2);
  }
  EXPECT_EQ(
      solve_honestly(Method::gmres, from_rows<TypeParam>({{1, 0}, {0, 0}}), numbers<TypeParam>({0, 1}), false).status,
      SolveStatus::breakdown);
}

TYPED_TEST(Solvers, GmresNeedsAWholeCycleForACyclicShift) {
  constexpr Size n = 40;
  const auto A = with_pattern<TypeParam>(n, n, [](Size i) { return std::set{(i + 1) % n}; });
  std::vector<TypeParam> b(n);
  b[0] = number<TypeParam>(3, 4);
  SolveOptions options = reachable<TypeParam>();
  options.restart = n - 1;
  EXPECT_EQ(solve_honestly(Method::gmres, A, b, false, options).status, SolveStatus::stagnation);
  options.restart = 1 << 30;
  const auto solved = solve_honestly(Method::gmres, A, b, false, options);
  EXPECT_TRUE(solved.converged());
  EXPECT_EQ(solved.iterations, n);
}

/// Gram-Schmidt done once would lose the basis's orthogonality on so graded a spectrum.
TYPED_TEST(Solvers, GmresEndsWithinNStepsOnAnIllConditionedMatrix) {
  constexpr Size n = 60;
  const double condition = std::is_same_v<RealOf<TypeParam>, float> ? 1e4 : 1e11;
  auto A = with_pattern<TypeParam>(n, n, [](Size i) { return std::set{i}; });
  for (int i = 0; i < n; ++i)
    A.values[i] = number<TypeParam>(1, 0.1 * i) * number<TypeParam>(std::pow(condition, i / (1.0 - n)));
  SolveOptions options;
  options.rtol = 1e-2;
  options.scaled = false;
  options.restart = n;
  const auto solved = solve_honestly(Method::gmres, A, std::vector(n, TypeParam{1}), false, options);
  EXPECT_TRUE(solved.converged());
  EXPECT_LE(solved.iterations, n);
}

}  // namespace
}  // namespace keel::test
