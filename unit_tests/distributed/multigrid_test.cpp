#include "divided.hpp"
#include "support/elements.hpp"

#include <keel/generators.hpp>
#include <keel/rigid_body_modes.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct MultigridOverRanks : Divided<Scalar> {
  using Vectors = Kokkos::View<Scalar**, Kokkos::LayoutRight>;
  Random random{1};
  double spread = 0.1;  ///< Of the iterations.

  /// The levels and the iterations are nearly those of one process, with new values too.
  void expect_as_one_process(HostMatrix<Scalar> host, const std::string& more_options, const Vectors& modes = {}) {
    SolverOptions options = parse_solver_options("--precond amg " + more_options);
    options.rtol = std::is_same_v<RealOf<Scalar>, float> ? 1e-3 : 1e-9;
    const auto b = times(host, random.values<Scalar>(host.rows()));
    const Solver alone(this->context, host.csr(), options, modes);
    const int expected = alone.solve(view_of(b), Kokkos::View<Scalar*>("x", host.rows())).iterations;
    const int block = std::max(options.block, 1);
    for (const Division division : divisions) {
      this->divide(host.rows() / block, division, block);
      const Size count = this->last - this->first;
      DistributedMatrix A(this->context, this->communicator, this->own(host),
                          transports.at(static_cast<int>(division) % 2));
      Solver solver(this->context, A, options,
                    Vectors(modes.data() + this->first * modes.extent(1), count, modes.extent(1)));
      EXPECT_EQ(solver.options().solver, alone.options().solver);
      const auto coarse_rows = [](const auto& any) {
        return any.report().multigrid.value_or(AmgSummary{}).levels.at(1).rows;
      };
      EXPECT_NEAR(coarse_rows(solver), coarse_rows(alone), 0.2 * spread * coarse_rows(alone));
      for (const float factor : {4.0F, 0.25F}) {
        const Kokkos::View<Scalar*> x("x", count);
        EXPECT_NEAR(solver.solve(this->own(b), x).iterations, expected, 1 + spread * expected);
        EXPECT_LE(true_relative_residual(host, b, this->whole(x, host.rows())), 1.001 * options.rtol);
        for (Scalar& value : host.values) value *= factor;
        A.update_values(this->context, this->own(host));
        solver.update_values(A);
      }
    }
  }
};
TYPED_TEST_SUITE(MultigridOverRanks, Scalars, );

TYPED_TEST(MultigridOverRanks, TakesTheIterationsOfOneProcess) {
  // The first coarse level is large enough to stay on several ranks.
  this->expect_as_one_process(poisson<TypeParam>(150).matrix(), "");
  auto flow = poisson<TypeParam>(60);
  for (int i = 1; i < 60 * 60; ++i) {
    if (i % 60 == 0) continue;
    flow.rows[i][i] += 1;
    flow.rows[i][i - 1] -= 1;
  }
  this->expect_as_one_process(flow.matrix(), "");
  const Truss<TypeParam> truss(3, 20, 5, false, this->random);
  this->expect_as_one_process(truss.stiffness, "--block 3", rigid_body_modes<TypeParam>(this->context, truss.points()));
}

using DoubleMultigridOverRanks = MultigridOverRanks<double>;

TEST_F(DoubleMultigridOverRanks, TheStrongHierarchyTakesAboutTheIterationsOfOneProcess) {
  // Each rank has a few layers of cells, so every line crosses all the ranks.
  spread = 0.5;
  expect_as_one_process(boundary_layer<double>(16, 1e4), "");
  expect_as_one_process(vortex<double>(50, 1e-3), "--amg.effort strong");
  const Slab<double> slab(16, 1e-2, 0.3);
  expect_as_one_process(slab.stiffness, "--block 3", rigid_body_modes<double>(context, slab.points()));
}

TEST_F(DoubleMultigridOverRanks, SolvesAlongLinesAndRingsThatCrossRanks) {
  const auto host = scattered_paths<double>({1, 2, 700, 90, 300}, {40, 200}, random);
  const auto b = random.values<double>(host.rows());
  for (const Division division : divisions) {
    divide(host.rows(), division);
    const Solver solver(context, DistributedMatrix(context, communicator, own(host)),
                        "--precond amg --amg.effort strong --amg.threshold 2 --amg.full-precision");
    const Kokkos::View<double*> x("x", last - first);
    // Opening a ring changes two eigenvalues.
    EXPECT_LE(solver.solve(own(b), x).iterations, 5);
    EXPECT_LE(true_relative_residual(host, b, whole(x, host.rows())), 1e-8);
  }
}

TEST_F(DoubleMultigridOverRanks, SolvesSeveralSidesOfASingularSystem) {
  const auto host = poisson<double>(50, true).matrix();
  divide(host.rows(), Division::uneven);
  SolverOptions options = parse_solver_options("--precond amg --max-iterations 25");
  options.amg.direct_rows = 600;
  Solver solver(context, DistributedMatrix(context, communicator, own(host)), options);
  solver.set_null_space();
  const Kokkos::View<double**, Kokkos::LayoutLeft> B("B", last - first, 3);
  const Kokkos::View<double**, Kokkos::LayoutLeft> X("X", last - first, 3);
  std::vector<std::vector<double>> sides;
  for (int j = 0; j < 3; ++j) {
    // The middle one is far outside the range of the cycle's floats.
    sides.push_back(times(host, random.values<double>(host.rows())));
    for (double& entry : sides[j]) entry *= j == 1 ? 1e100 : 1;
    Kokkos::deep_copy(Kokkos::subview(B, Kokkos::ALL, j), own(sides[j]));
  }
  EXPECT_TRUE(worst_of(solver.solve(B, X)).converged());
  for (int j = 0; j < 3; ++j)
    EXPECT_LE(true_relative_residual(host, sides[j], whole(Kokkos::subview(X, Kokkos::ALL, j), host.rows())), 1.01e-8);
  EXPECT_NEAR(solver.incompatibility(own(std::vector<double>(host.rows(), 3))), 1, 1e-12);
}

TEST_F(DoubleMultigridOverRanks, SolvesTinyAndDiagonalSystems) {
  for (const auto& host : {line_matrix<double>(0), line_matrix<double>(1), line_matrix<double>(9),
                           with_pattern<double>(500, 500, [](Size i) { return std::set{i}; })}) {
    divide(host.rows(), Division::even);
    const std::vector<double> b(host.rows(), 1);
    const Kokkos::View<double*> x("x", last - first);
    const DistributedMatrix A(context, communicator, own(host));
    EXPECT_TRUE(cg(context, A, own(b), x, Amg(context, A)).converged());
    EXPECT_TRUE(b.empty() || true_relative_residual(host, b, whole(x, host.rows())) <= 1e-8);
  }
}

TEST_F(DoubleMultigridOverRanks, ThrowsOnAllRanks) {
  auto host = poisson<double>(40).matrix();
  divide(host.rows(), Division::even);
  DistributedMatrix A(context, communicator, own(host));
  AmgOptions options;
  options.monitor = [&](const AmgLevel& level) {
    if (is_last() && level.rows < 1600) throw Error(ErrorCode::backend_failure, "far enough");
  };
  EXPECT_TRUE(refuses(ErrorCode::backend_failure, "far enough", [&] { return Amg(context, A, options); }));
  options = {};
  options.threshold = 0.1 * rank;
  EXPECT_TRUE(ranks == 1 ||
              refuses(ErrorCode::invalid_value, "ranks differ", [&] { return Amg(context, A, options); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "whole matrix on one rank",
                      [&] { return Solver(context, A, "--solver direct"); }));

  Amg M(context, A);
  const Kokkos::View<double*> r("r", last - first);
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "z.extent(0)",
                      [&] { M(context, r, Kokkos::View<double*>("z", r.size() + (is_last() ? 1 : 0))); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "over ranks", [&] { M.update_values(context, host.csr()); }));
  host.values.back() = 0;
  A.update_values(context, own(host));
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 1599", [&] { M.update_values(context, A); }));
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 1599", [&] { return Solver(context, A, "--precond amg"); }));
}

}  // namespace
}  // namespace keel::test
