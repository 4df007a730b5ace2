// update_values gives the answers that a new object would.
#include "support/systems.hpp"

namespace keel::test {
namespace {

/// Without the stored zeros.
template <class Scalar>
HostMatrix<Scalar> pruned(const HostMatrix<Scalar>& A) {
  EntryMap<Scalar> entries;
  A.each(Op::none, [&](Size i, Size j, Scalar value) {
    if (value != Scalar{}) entries[{i, j}] = value;
  });
  return from_entries(A.rows(), entries);
}

template <class Scalar>
using NewValues = WithContext<Scalar>;
TYPED_TEST_SUITE(NewValues, Scalars, );

TYPED_TEST(NewValues, ChangeTheMethodAsTheyWouldForANewSolver) {
  const auto calm = shifted(poisson<TypeParam>(20).matrix(), 0.25);
  const auto windy = changed(calm, [](Size i, Size j, TypeParam value) {
    return value * (j < i ? 1.5F : j > i ? 0.5F : 1.0F);
  });
  Solver solver(this->context, calm.csr(), "--precond amg");
  for (const auto& A : {windy, calm}) {
    solver.update_values(A.csr());
    EXPECT_EQ(solver.options().solver, Solver(this->context, A.csr(), "--precond amg").options().solver);
    EXPECT_TRUE(finds_solution(solver, A));
  }
  Solver hermitian(this->context, calm.csr(), "--precond ic0");
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "ic0 needs a Hermitian", [&] { hermitian.update_values(windy.csr()); }));
  hermitian.update_values(calm.csr());
  EXPECT_TRUE(finds_solution(hermitian, calm));
}

TEST(NewValuesInDouble, TakeBestUpAndDownItsSteps) {
  if (on_fibers) GTEST_SKIP() << "too large";
  const auto grid = poisson<double>(2 * large_side).matrix();
  Solver solver(Context<>{}, shifted(grid, 4).csr());
  for (const auto& [shift, expected] : {std::pair(0.0, "amg"), {-3.3, "none"}, {4.0, "jacobi"}}) {
    solver.update_values(shifted(grid, shift).csr());
    EXPECT_TRUE(finds_solution(solver, shifted(grid, shift)));
    EXPECT_EQ(solver.options().preconditioner, expected);
  }
}

TEST(NewValuesInDouble, ThatDefeatTheOldAnalysisGetANewOne) {
  const auto flow = [](double wind) {
    return changed(line_matrix<double>(100), [&](Size i, Size j, double value) {
      return value + (j < i ? -wind : j > i ? wind : 0);
    });
  };
  Solver solver(Context<>{}, flow(2).csr());
  solver.update_values(flow(-2).csr());
  EXPECT_TRUE(finds_solution(solver, flow(-2)));
}

TEST(NewValuesInDouble, RenewKeptFactorsWithinTheSolve) {
  const auto grid = poisson<double>(30).matrix();
  Solver solver(Context<>{}, shifted(grid, -2.1).csr(), "--solver direct --keep-until 1.5 --max-iterations 40");
  EXPECT_TRUE(finds_solution(solver, shifted(grid, -2.1)));
  solver.update_values(shifted(grid, -5.3).csr());
  EXPECT_TRUE(finds_solution(solver, shifted(grid, -5.3)));
}

TYPED_TEST(NewValues, MayLackEntriesButNotGainAny) {
  const auto whole = shifted(poisson<TypeParam>(6).matrix(), 1);
  const auto zeroed =
      changed(whole, [](Size i, Size j, TypeParam value) { return i + j == 15 && i != j ? TypeParam{} : value; });
  const auto part = pruned(zeroed);
  ASSERT_LT(part.values.size(), whole.values.size());
  const auto r = vector_of<TypeParam>(std::vector(36, 1.0));
  const auto expect_takes_part = [&](const auto& make) {
    auto kept = make(whole.csr());
    const auto result_after = [&](const HostMatrix<TypeParam>& A) {
      kept.update_values(this->context, A.csr());
      const Kokkos::View<TypeParam*> z("z", 36);
      const Operator<TypeParam> map = kept;
      map(this->context, r, z);
      return items_of(z);
    };
    const auto expected = result_after(zeroed);
    EXPECT_NE(result_after(whole), expected);
    EXPECT_EQ(result_after(part), expected);

    auto moved = part;
    moved.columns[2] = 9;
    EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 0 (counted from 0) has a new entry",
                        [&] { kept.update_values(this->context, moved.csr()); }));
  };
  expect_takes_part([&](const auto& A) { return SpmvOperator(this->context, A); });
  expect_takes_part([&](const auto& A) { return Ilu0(this->context, A); });
  expect_takes_part([&](const auto& A) { return Ic0(this->context, A); });
  expect_takes_part([&](const auto& A) { return Amg(this->context, A); });
  expect_takes_part([&](const auto& A) { return DirectSolver(this->context, A); });

  for (const char* text : {"", "--precond amg", "--precond ic0 --block 4"}) {
    Solver solver(this->context, whole.csr(), text);
    solver.update_values(part.csr());
    EXPECT_TRUE(finds_solution(solver, part)) << text;
  }
}

TYPED_TEST(NewValues, AndAGivenNullSpaceAreCheckedAgainstEachOther) {
  const auto free = line_matrix<TypeParam>(30, true);
  const auto held = line_matrix<TypeParam>(30);
  Solver solver(this->context, held.csr());
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "null vector 0 (counted from 0) is none", [&] { solver.set_null_space(); }));
  EXPECT_TRUE(finds_solution(solver, held));
  solver.update_values(free.csr());
  solver.set_null_space();
  EXPECT_TRUE(solved_by(solver, known_solution<TypeParam>(30)).converged());
  EXPECT_GT(solver.report().incompatibility, 0.8);
  solver.update_values(held.csr());
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "is none", [&] { return solved_by(solver, known_solution<TypeParam>(30)); }));

  const auto matrix = held.csr();
  const Operator<TypeParam> product(
      30, 30, [matrix](const auto& where, const auto& x, const auto& y) { spmv(where, matrix, x, y); });
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "is none", [&] { Solver(this->context, product).set_null_space(); }));
}

}  // namespace
}  // namespace keel::test
