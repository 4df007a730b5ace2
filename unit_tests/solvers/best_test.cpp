// A Solver's own choices: `best`, `direct`, null spaces, and preconditioners that are kept.
#include "support/outside_data.hpp"
#include "support/systems.hpp"

#include <keel/add.hpp>
#include <keel/csr_file.hpp>
#include <keel/generators.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct Choices : WithContext<Scalar> {
  static constexpr bool single = std::is_same_v<RealOf<Scalar>, float>;
  static constexpr double rtol = single ? 1e-3 : 1e-9;
  Random random{12};

  static SolverOptions options_of(const std::string& text) {
    return parse_solver_options(detail::concatenate(text, " --rtol ", rtol));
  }

  HostMatrix<Scalar> laplacian(int side, double shift = 0) {
    return shifted(host_matrix(laplace2d<Scalar>(this->context, side)), shift);
  }

  /// Solves from zero, checks the residual on the host, and returns the iterations.
  int iterations_of(const Solver<Scalar>& solver, const HostMatrix<Scalar>& A) {
    const auto b = Random(4).values<Scalar>(A.rows());
    const Kokkos::View<Scalar*> x("x", A.rows());
    const SolveResult result = solver.solve(view_of(b), x);
    const double residual = true_relative_residual(A, b, items_of(x));
    EXPECT_TRUE(result.converged() && residual <= 1.001 * rtol) << result << ", truly " << residual;
    EXPECT_NEAR(result.relative_residual, residual, 0.01 * residual);
    return result.iterations;
  }

  /// What `best` has come to after a solve, whose monitor must count each iteration once.
  std::string chosen_for(const HostMatrix<Scalar>& A, SolverOptions options = options_of("")) {
    std::vector<int> seen;
    options.monitor = [&](const SolveProgress& step) { seen.push_back(step.iteration); };
    const Solver solver(this->context, A.csr(), options);
    const int iterations = iterations_of(solver, A);
    EXPECT_TRUE(seen.front() == 0 && seen.back() == iterations &&
                std::adjacent_find(seen.begin(), seen.end(), std::greater_equal<>()) == seen.end());
    return detail::concatenate(solver.options().solver, ' ', solver.options().preconditioner, ": ", solver.reason());
  }
};
TYPED_TEST_SUITE(Choices, Scalars, );

TYPED_TEST(Choices, BestTakesTheCheapestMethodThatWorks) {
  using testing::StartsWith;
  EXPECT_THAT(this->chosen_for(this->laplacian(10, 4)), StartsWith("direct none: factoring A is about as cheap"));
  EXPECT_THAT(this->chosen_for(staggered_stokes<TypeParam>(4)), StartsWith("direct none: A's diagonal"));
  const SolverOptions cramped = this->options_of("--direct.memory-limit 1");
  EXPECT_THAT(this->chosen_for(this->laplacian(10, 4), cramped), StartsWith("cg jacobi"));
  EXPECT_THAT(this->chosen_for(random_system<TypeParam>(100, false, this->random), cramped),
              StartsWith("bicgstab jacobi"));
  EXPECT_THAT(this->chosen_for(staggered_stokes<TypeParam>(4), cramped), StartsWith("minres none"));
  EXPECT_THAT(this->chosen_for(line_matrix<TypeParam>(240), cramped), StartsWith("cg amg"));
  if (on_fibers) return;
  EXPECT_THAT(this->chosen_for(this->laplacian(100)), StartsWith("cg amg"));
  EXPECT_THAT(this->chosen_for(this->laplacian(100, -1.003)), StartsWith("direct none: multigrid"));
}

TYPED_TEST(Choices, NamingOnePartPinsThatPartAlone) {
  using testing::StartsWith;
  EXPECT_THAT(this->chosen_for(this->laplacian(8), this->options_of("--solver gmres")), StartsWith("gmres direct"));
  EXPECT_THAT(this->chosen_for(this->laplacian(8), this->options_of("--precond ilu0")), StartsWith("cg ilu0"));
  EXPECT_THAT(this->chosen_for(this->laplacian(5, -2.5), this->options_of("--precond jacobi")),
              StartsWith("gmres jacobi: a cheaper"));
  EXPECT_EQ(this->chosen_for(this->laplacian(8), this->options_of("--solver minres --precond none")), "minres none: ");
}

TEST(Best, SpendsProductsOnJacobiOnlyWhereItCanWinAndTrustsItOnlyWhereItIsRight) {
  const Context context;
  const auto chosen = [&](const HostMatrix<double>& A) {
    const Solver solver(context, A.csr(), "--direct.memory-limit 1");
    const PreconditionerKind before_any_solve = solver.options().preconditioner;
    EXPECT_TRUE(finds_solution(solver, A));
    return before_any_solve;
  };
  const auto grid = host_matrix(laplace2d<double>(context, 30));
  EXPECT_EQ(chosen(grid), "amg");
  EXPECT_EQ(chosen(changed(shifted(grid, 4), [](Size i, Size /*j*/, double value) { return i == 7 ? -value : value; })),
            "jacobi");
  // The mass matrix of a line's linear elements, squared, is well conditioned and not dominant.
  const auto mass = [](double diagonal) {
    return changed(with_pattern<double>(900, 900, [](Size i) { return std::set{i - 2, i - 1, i, i + 1, i + 2}; }),
                   [&](Size i, Size j, double /*one*/) {
                     return i == j ? diagonal : std::abs(i - j) == 1 ? 8.0 : 1.0;
                   });
  };
  EXPECT_EQ(chosen(mass(18)), "jacobi");
  // One pair of rows that is nearly singular shows in no row's sum.
  const auto with_weak_pair = changed(mass(18), [](Size i, Size j, double value) {
    return i > 1 && j > 1 ? value : i > 1 || j > 1 ? 0 : i == j ? 1 + 0x1p-20 : 1;
  });
  EXPECT_NE(Solver(context, with_weak_pair.csr(), "--direct.memory-limit 1").options().preconditioner, "jacobi");
}

TEST(Best, IteratesOnWhereFactorsWouldTakeLonger) {
  if (on_fibers) GTEST_SKIP() << "too large";
  // With no strong link, multigrid is only its smoother, and takes many iterations.
  const Context context;
  const auto A = host_matrix(laplace3d7<double>(context, 40));
  SolverOptions options = parse_solver_options("--amg.threshold 2");
  options.direct.announce = [](const FactorSummary& /*factors*/) { ADD_FAILURE() << "it factors"; };
  const Solver solver(context, A.csr(), options);
  const auto found = solved_by(solver, known_solution<double>(A.rows()));
  EXPECT_TRUE(found.converged() && found.iterations > 30) << SolveResult(found);
}

TEST(Best, ReturnsToMultigridIfItGaveWayToFactorsThatFail) {
  if (on_fibers) GTEST_SKIP() << "too large";
  const auto A = line_matrix<double>(8000, true);
  // Stored zeros keep it from being factored at once, as a tree would be.
  const auto zeros = with_pattern<double>(8000, 8000, [](Size i) { return std::set{i ^ 2}; });
  const Context context;
  const Solver solver(context, add(context, 1, A.csr(), 0, zeros.csr()), "--amg.threshold 2");
  auto b = times(A, known_solution<double>(A.rows()));
  // The factors gather this in one row, where it exceeds the tolerance. An iteration leaves it spread out.
  for (double& entry : b) entry += 1e-9;
  const auto found = solved_by(solver, b);
  EXPECT_TRUE(found.converged() && true_relative_residual(A, b, found.x) <= 1e-8) << SolveResult(found);
  EXPECT_EQ(solver.reason(), "multigrid is slow, but A's factors failed");
}

TEST(Best, IsNotFooledByPenaltyRowsAndKeepsTheGuessIfItFails) {
  const Context context;
  auto A = line_matrix<double>(50);
  A.values.front() = A.values.back() = 1e12;
  std::vector<double> b(50);
  b.front() = 1e12;
  b.back() = 50e12;
  const Kokkos::View<double*> x("x", 50);
  EXPECT_TRUE(solve(context, A.csr(), view_of(b), x).converged());
  const auto found = items_of(x);
  for (int i = 0; i < 50; ++i) ASSERT_NEAR(found[i], i + 1, 1e-6);

  const auto free = line_matrix<double>(50, true);
  const double before = true_relative_residual(free, b, found);
  EXPECT_EQ(solve(context, free.csr(), view_of(b), x).status, SolveStatus::singular);
  EXPECT_LE(true_relative_residual(free, b, items_of(x)), before);
  const Operator<double> matrix = A.csr();
  EXPECT_TRUE(finds_solution(Solver(context, matrix, shifted(A, 0.01).csr()), A));
}

TEST(Best, SeesTheUnknownsOfANode) {
  const Context context;
  const auto block_of = [&](const auto& A) {
    return detail::find_node_layout(context, detail::blocks_of(A), nullptr).size;
  };
  EXPECT_EQ(block_of(fem3<double>(context, 4)), 3);
  EXPECT_EQ(block_of(laplace3d27<double>(context, 6)), 1);
}

TEST(Best, TakesUpASetUpThatAMonitorEnded) {
  const Context context;
  bool interrupts = false;
  SolverOptions options;
  options.direct.monitor = [&](double /*share*/) {
    if (interrupts) throw std::domain_error("interrupted");
  };
  const auto A = line_matrix<double>(240);
  Solver solver(context, shifted(A, 1).csr(), options);
  interrupts = true;
  EXPECT_THROW(solver.update_values(A.csr()), std::domain_error);
  interrupts = false;
  EXPECT_TRUE(finds_solution(solver, A));
}

TYPED_TEST(Choices, BestGoesOnWhenNewValuesDefeatItsChoice) {
  Solver solver(this->context, this->laplacian(8, 4).csr(), this->options_of("--solver best"));
  auto hollow = this->laplacian(8, 4);
  hollow.values[0] = 0;
  solver.update_values(to_bsr(this->context, hollow.csr(), {1, BlockOrder::column_major, 1}));
  this->iterations_of(solver, hollow);
  EXPECT_EQ(solver.options().solver, SolverKind::direct);
}

TYPED_TEST(Choices, AnOldPreconditionerIsKeptUntilTheIterationsRise) {
  for (const char* text : {"--solver direct --keep-until 4", "--solver gmres --precond ilu0 --keep-until 4"}) {
    // ILU(0) of a tridiagonal matrix is exact too.
    const auto A = [](double shift) { return shifted(line_matrix<TypeParam>(60), shift); };
    Solver solver(this->context, A(1).csr(), this->options_of(text));
    const auto iterations_at = [&](double shift) {
      solver.update_values(A(shift).csr());
      return this->iterations_of(solver, A(shift));
    };
    const int fresh = this->iterations_of(solver, A(1));
    EXPECT_LE(fresh, 2);
    EXPECT_LE(iterations_at(1.001), 4);
    EXPECT_GT(iterations_at(0.01), 4 * fresh) << text;
    EXPECT_LE(iterations_at(0.02), 2) << text;
  }
}

TYPED_TEST(Choices, ANullSpaceIsProjectedOutAndMeasured) {
  // Two free lines. The vectors that are given span their constants, and are not orthogonal.
  constexpr Size n = 30;
  EntryMap<TypeParam> entries;
  line_matrix<TypeParam>(n, true).each(
      Op::none, [&](Size i, Size j, TypeParam value) { entries[{i, j}] = entries[{i + n, j + n}] = value; });
  const auto A = from_entries(2 * n, entries);
  std::vector<TypeParam> vectors(4 * n, number<TypeParam>(2, 1));
  std::fill_n(vectors.begin(), n, TypeParam{});
  const auto stored = view_of(vectors);
  const auto b = this->random.template values<TypeParam>(2 * n);
  auto compatible = b;
  double removed = 0;
  double size = 0;
  for (Size i = 0; i < 2 * n; ++i) {
    const TypeParam mean =
        std::accumulate(b.begin() + i / n * n, b.begin() + i / n * n + n, TypeParam{}) / RealOf<TypeParam>{n};
    compatible[i] -= mean;
    removed += detail::squared_magnitude(mean);
    size += detail::squared_magnitude(b[i]);
  }
  for (const char* text : {"--solver cg", "--solver minres --precond none", "--solver gmres --restart 60",
                           "--precond amg", "--solver direct", "--solver best"}) {
    Solver solver(this->context, A.csr(), this->options_of(text));
    solver.set_null_space(Kokkos::View<TypeParam**, Kokkos::LayoutLeft>(stored.data(), 2 * n, 2));
    const auto x = view_of(std::vector(2 * n, TypeParam{5}));
    EXPECT_TRUE(solver.solve(view_of(b), x).converged()) << text;
    const auto found = items_of(x);
    EXPECT_LE(true_relative_residual(A, compatible, found), 1.01 * this->rtol) << text;
    EXPECT_LE(detail::magnitude(std::accumulate(found.begin(), found.begin() + n, TypeParam{})), 10 * this->rtol)
        << text;
    EXPECT_NEAR(solver.incompatibility(view_of(b)), std::sqrt(removed / size), 1e-5);
  }
}

TYPED_TEST(Choices, ARightHandSideInTheNullSpaceGivesZero) {
  for (const Size n : {50, 100, 400}) {
    Solver solver(this->context, line_matrix<TypeParam>(n, true).csr());
    solver.set_null_space();
    const auto x = view_of(this->random.template values<TypeParam>(n));
    EXPECT_TRUE(solver.solve(view_of(std::vector(n, TypeParam{1})), x).converged()) << n;
    EXPECT_EQ(items_of(x), std::vector<TypeParam>(n));
  }
}

TEST(NewValuesInDouble, WhoseFactorsDoNotFitTakeBestOn) {
  const Context context;
  auto A = shifted(host_matrix(laplace2d<double>(context, 8)), -3);
  A.values[0] = -1;
  SolverOptions options = parse_solver_options("--solver best --restart 64");
  options.direct.memory_limit =
      std::max(DirectPlan(context, A.csr()).bytes(), DirectSolver(context, A.csr()).plan().bytes());
  Solver solver(context, A.csr(), options);
  EXPECT_EQ(solver.options().solver, SolverKind::direct);
  A.values[1] *= 1 + 1e-10;
  solver.update_values(A.csr());
  EXPECT_NE(solver.options().solver, SolverKind::direct);
  const std::vector b(A.rows(), 1.0);
  const Kokkos::View<double*> x("x", A.rows());
  EXPECT_TRUE(solver.solve(view_of(b), x).converged());
  EXPECT_LE(true_relative_residual(A, b, items_of(x)), 1e-8);
}

TEST(NullVectors, MustFitAndBeIndependent) {
  Solver solver(Space(), line_matrix<double>(5, true).csr());
  const Kokkos::View<double**> twice("twice", 5, 2);
  Kokkos::deep_copy(twice, 1);
  const auto b = vector_of<double>({1, 1, 1, 1, 1});
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "null vector 1", [&] { solver.set_null_space(twice); }));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_size, "length is 2", [&] { solver.set_null_space(vector_of<double>({1, 1})); }));
  EXPECT_EQ(solver.incompatibility(b), 0);
  solver.set_null_space();
  EXPECT_NEAR(solver.incompatibility(b), 1, 1e-15);
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap", [&] { return solver.solve(b, b); }));
}

TEST_F(OutsideData, BestSolvesEveryMatrixThatIsNotSingular) {
  const std::set<std::string> singular{"ca-GrQc.mtx", "plsk1919.mtx", "rajat01.mtx"};
  for_each_file("matrices", [&](auto zero, const std::string& path, Expected& expected) {
    using Scalar = decltype(zero);
    const Context context;
    const auto A = read_csr<Scalar>(context, path);
    if (A.rows() != A.cols() || singular.count(expected["file"]) > 0) return;
    const auto b = view_of(std::vector<Scalar>(A.rows()));
    const Kokkos::View<Scalar*> x("x", A.rows());
    spmv(context, A, view_of(Random(1).values<Scalar>(A.rows())), b);
    EXPECT_TRUE(solve(context, A, b, x).converged());
    EXPECT_LE(true_relative_residual(host_matrix(A), items_of(b), items_of(x)), 1e-8);
  });
}

}  // namespace
}  // namespace keel::test
