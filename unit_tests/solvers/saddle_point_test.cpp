// MINRES, the flexible methods, and the block preconditioner.
#include "support/direct.hpp"
#include "support/members.hpp"
#include "support/solving.hpp"

#include <keel/block_preconditioner.hpp>
#include <keel/generators.hpp>
#include <keel/solver.hpp>

namespace keel::test {
namespace {

Kokkos::View<int*> range_of(Size first, Size last) {
  std::vector<int> items(last - first);
  std::iota(items.rbegin(), items.rend(), first);
  return view_of(items);
}

template <class Scalar>
struct SaddlePoints : WithContext<Scalar> {
  SolveOptions options = reachable<Scalar>();

  template <class... Preconditioner>
  int iterations_by(Method method, const HostMatrix<Scalar>& A, const Preconditioner&... M) {
    const auto b = Random(4).values<Scalar>(A.rows());
    const Kokkos::View<Scalar*> x("x", A.rows());
    const SolveResult result = solve_by(method, this->context, A.csr(), view_of(b), x, M..., options);
    EXPECT_LE(true_relative_residual(A, b, items_of(x)), 1.001 * options.rtol) << result;
    return result.iterations;
  }
};
TYPED_TEST_SUITE(SaddlePoints, Scalars, );

// In exact arithmetic both take the least residual from the same space.
TYPED_TEST(SaddlePoints, MinresHasTheResidualsOfFullGmres) {
  Random random(1);
  auto A = random_system<TypeParam>(200, true, random);
  Size k = 0;
  A.each(Op::none, [&](Size i, Size j, TypeParam value) { A.values[k++] = i == j && i % 3 == 0 ? -value : value; });
  std::array<std::vector<double>, 2> residuals;
  this->options.restart = 200;
  for (const int run : {0, 1}) {
    this->options.monitor = [&](const SolveProgress& step) { residuals[run].push_back(step.relative_residual); };
    this->iterations_by(run == 0 ? Method::minres : Method::gmres, A);
  }
  for (int i = 0; i < 12; ++i) ASSERT_NEAR(residuals[0][i], residuals[1][i], 1e-3 * residuals[1][i]) << i;
  const auto indefinite =
      solve_honestly(Method::minres, A, random.values<TypeParam>(200), true, reachable<TypeParam>());
  EXPECT_EQ(indefinite.status, SolveStatus::breakdown);
}

TYPED_TEST(SaddlePoints, FlexibleMethodsTakeAnInnerSolve) {
  const auto A = host_matrix(laplace2d<TypeParam>(this->context, on_fibers ? 8 : 24));
  const Solver inner(this->context, A.csr(), "--rtol 0.1");
  this->options.flexible = true;
  // Each outer iteration gains at least the inner solve's factor.
  const double digits = -std::log10(this->options.rtol);
  EXPECT_LE(this->iterations_by(Method::gmres, A, inner), digits + 1);
  EXPECT_LE(this->iterations_by(Method::cg, A, inner), digits + 2);
}

// With exact blocks the preconditioned matrix has three eigenvalues or, if it is triangular, a minimal polynomial of
// degree 2 (Murphy, Golub and Wathen). For a diagonal A11 and at most 256 rows, the defaults are exact.
TYPED_TEST(SaddlePoints, ExactBlocksTakeTwoOrThreeIterations) {
  constexpr Size velocities = 40;
  constexpr Size n = 55;
  Random random(3);
  EntryMap<TypeParam> entries;
  for (Size i = 0; i < n; ++i) {
    const auto values = random.values<TypeParam>(2);
    if (i < velocities) entries[{i, i}] = number<TypeParam>(2 + detail::real_part(values[0]));
    if (i >= velocities) set_mirrored(entries, i, i - velocities, values[0] + TypeParam{3});
    if (i >= velocities) set_mirrored(entries, i, n - velocities + random.below(20), values[1]);
  }
  auto A = from_entries(n, entries);
  this->options.rtol = 1e-4;
  for (const SaddleForm form : {SaddleForm::triangular, SaddleForm::diagonal}) {
    BlockPreconditioner M(this->context, A.csr(), range_of(0, velocities), range_of(velocities, n), form);
    const bool diagonal = form == SaddleForm::diagonal;
    EXPECT_EQ(this->iterations_by(diagonal ? Method::minres : Method::gmres, A, M), diagonal ? 3 : 2);
    Size k = 0;
    A.each(Op::none, [&](Size i, Size j, TypeParam /*value*/) {
      A.values[k++] *= static_cast<RealOf<TypeParam>>(1 + (i + j) % 3);
    });
    M.update_values(this->context, A.csr());
    EXPECT_EQ(this->iterations_by(diagonal ? Method::minres : Method::gmres, A, M), diagonal ? 3 : 2);
  }
}

TEST(Stokes, TakesAboutAsManyIterationsOnAFinerGrid) {
  if (on_fibers) GTEST_SKIP() << "the grids are too large for fibers";
  const Context context;
  const auto iterations = [&](Size n, SaddleForm form) {
    const auto A = staggered_stokes<double>(n);
    const Operator<double> identity(n * n, n * n,
                                    [](const auto& where, const auto& r, const auto& z) { axpby(where, 1, r, 0, z); });
    const BlockPreconditioner M(context, A.csr(), range_of(0, A.rows() - n * n), range_of(A.rows() - n * n, A.rows()),
                                form, Operator<double>(), identity);
    const auto b = Random(1).values<double>(A.rows());
    const Kokkos::View<double*> x("x", A.rows());
    const SolveResult result =
        solve_by(form == SaddleForm::diagonal ? Method::minres : Method::gmres, context, A.csr(), view_of(b), x, M);
    EXPECT_LE(true_relative_residual(A, b, items_of(x)), 1e-8);
    return result.iterations;
  };
  const int fine = iterations(128, SaddleForm::triangular);
  EXPECT_LE(fine, std::min(1.2 * iterations(64, SaddleForm::triangular), 36.0));
  // The diagonal form has eigenvalues of both signs, which costs up to twice the iterations.
  EXPECT_LE(iterations(128, SaddleForm::diagonal), 2 * fine);
}

TEST(BlockLists, MustHaveEachRowOnce) {
  const auto A = from_rows<double>({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}).csr();
  const auto make = [&](const std::vector<int>& first, const std::vector<int>& second,
                        const Operator<double>& M1 = {}) {
    return [=] { return BlockPreconditioner(Space(), A, view_of(first), view_of(second), SaddleForm::triangular, M1); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "lists' lengths is 2", make({0}, {2})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "second(0) is 3", make({0, 1}, {3})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "holds 1 twice", make({0, 1}, {1})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "M1's size is 3", make({0, 1}, {2}, A)));
  const auto z = vector_of<double>({0, 0, 0});
  expect_member("BlockPreconditioner", make({1, 0}, {2})(),
                [&](const auto& M) { M(Space(), vector_of<double>({2, 4, 2}), z); });
  EXPECT_THAT(items_of(z), testing::Pointwise(testing::DoubleNear(1e-6), {2.0, 3.0, -2.0}));
}

}  // namespace
}  // namespace keel::test
