// A Solver with no options over ranks, and one that runs out of memory on one of them.
#include "divided.hpp"
#include "support/systems.hpp"

namespace keel::test {
namespace {

template <class Scalar>
struct BestOverRanks : Divided<Scalar> {
  /// The preconditioner that it has come to.
  std::string expect_solves(const HostMatrix<Scalar>& host, Division division) {
    this->divide(host.rows(), division);
    const DistributedMatrix A(this->context, this->communicator, this->own(host));
    const Solver solver(this->context, A);
    const auto exact = known_solution<Scalar>(host.rows());
    const Kokkos::View<Scalar*> x("x", A.own_rows());
    const SolveResult result = solver.solve(this->own(times(host, exact)), x);
    EXPECT_TRUE(result.converged()) << solver.report().options << ": " << result;
    EXPECT_LE(error_of(this->whole(x, host.rows()), exact), sizeof(RealOf<Scalar>) == 4 ? 1e-2 : 1e-5);
    return solver.options().preconditioner.name;
  }
};
TYPED_TEST_SUITE(BestOverRanks, Scalars, );

TYPED_TEST(BestOverRanks, ChoosesAndFallsBackOnAllRanksTogether) {
  const auto grid = poisson<TypeParam>(24).matrix();
  const auto penalised = changed(
      grid, [](Size i, Size j, TypeParam value) { return i == j && i % 24 == 0 ? number<TypeParam>(0x1p40) : value; });
  for (const Division division : divisions) {
    EXPECT_EQ(this->expect_solves(shifted(grid, 4), division), "jacobi");
    EXPECT_EQ(this->expect_solves(penalised, division), "amg");
    this->expect_solves(staggered_stokes<TypeParam>(3), division);
    this->expect_solves(from_rows<TypeParam>({{0, 1, 0}, {0, 0, 2}, {3, 0, 0}}), division);
  }
}

TYPED_TEST(BestOverRanks, TakesAPartOfThePatternAndChecksItsNullSpace) {
  const auto host = line_matrix<TypeParam>(40);
  this->divide(40, Division::uneven);
  DistributedMatrix A(this->context, this->communicator, this->own(host));
  Solver solver(this->context, A);
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "is none", [&] { solver.set_null_space(); }));
  const auto diagonal = with_pattern<TypeParam>(40, 40, [](Size i) { return std::set{i}; });
  A.update_values(this->context, this->own(diagonal));
  solver.update_values(A);
  const auto exact = known_solution<TypeParam>(40);
  const Kokkos::View<TypeParam*> x("x", A.own_rows());
  EXPECT_TRUE(solver.solve(this->own(times(diagonal, exact)), x).converged());
  EXPECT_LE(error_of(this->whole(x, 40), exact), 1e-6);
}

using OutOfMemory = Divided<double>;

// A rank that threw between a checkpoint and a message would leave the others waiting for ever.
TEST_F(OutOfMemory, AtAnyAllocationOfOneRankEndsAllRanksAlike) {
  namespace tools = Kokkos::Tools::Experimental;
  if (ranks != 2 && ranks != 3) GTEST_SKIP() << "two or three ranks show it";
  const auto host = poisson<double>(20, true).matrix();
  divide(host.rows(), Division::even);
  const auto rows = own(host);
  const Kokkos::View<double**> B("B", last - first, 2);
  const Kokkos::View<double**> X("X", last - first, 2);
  Kokkos::deep_copy(Kokkos::subview(B, Kokkos::ALL, 1), own(times(host, known_solution<double>(host.rows()))));
  static int countdown = 0;
  for (const char* text : {"", "--solver gmres --precond ilu0 --restart 40", "--solver bicgstab --precond jacobi",
                           "--solver minres --precond none"}) {
    int k = 1;
    for (bool failed = true; failed; ++k) {
      const Context fresh;
      const DistributedMatrix A(fresh, communicator, rows);
      Kokkos::deep_copy(X, 0);
      countdown = is_last() ? k : -1;
      tools::set_allocate_data_callback([](auto, auto, auto, auto bytes) {
        if (bytes > 0 && --countdown == 0) throw std::bad_alloc();
      });
      std::vector<double> counts(2);
      try {
        Solver solver(fresh, A, text);
        static_cast<void>(solver.solve(Kokkos::subview(B, Kokkos::ALL, 1), Kokkos::subview(X, Kokkos::ALL, 0)));
        solver.set_null_space();
        solver.update_values(A);
        static_cast<void>(solver.solve(B, X));
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << error.what();
        counts[0] = 1;
      }
      tools::set_allocate_data_callback(nullptr);
      counts[1] = is_last() && countdown <= 0 ? 1 : 0;
      add_up(counts);
      ASSERT_TRUE(counts[0] == 0 || counts[0] == ranks) << "allocation " << k;
      failed = counts[1] > 0;
    }
    EXPECT_GT(k, 20);
  }
}

}  // namespace
}  // namespace keel::test
