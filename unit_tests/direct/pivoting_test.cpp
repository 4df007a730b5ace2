// Matrices on which a fixed choice of pivots goes wrong. The factors alone must be right, with no refinement.
#include "support/indefinite.hpp"
#include "support/systems.hpp"

namespace keel::test {
namespace {

template <class Scalar>
std::vector<Scalar> substituted(const Context<>& context, const DirectSolver<Scalar>& factors,
                                const std::vector<Scalar>& b) {
  const auto z = view_of(b);
  factors(context, z, z);
  return items_of(z);
}

struct Pivoting : testing::Test {
  Context<> context;

  /// The substitutions give a known x to that accuracy, and the checked solve does no worse.
  void expect_finds(const DirectSolver<double>& factors, const HostMatrix<double>& A, double tolerance) const {
    const auto exact = known_solution<double>(A.rows());
    const auto b = times(A, exact);
    EXPECT_LE(error_of(substituted(context, factors, b), exact), tolerance);
    const auto x = view_of(b);
    EXPECT_TRUE(factors.solve(context, x, x).converged());
    EXPECT_LE(error_of(items_of(x), exact), tolerance);
  }

  void expect_finds(const HostMatrix<double>& A, double tolerance, const DirectOptions& options = {}) const {
    expect_finds(DirectSolver(context, A.csr(), options), A, tolerance);
  }

  [[nodiscard]] DirectSolver<double> refactored(const HostMatrix<double>& before,
                                                const HostMatrix<double>& after) const {
    DirectSolver factors(context, before.csr());
    factors.update_values(context, after.csr());
    return factors;
  }
};

TEST_F(Pivoting, NavierStokesIsSolvedAfreshAndFromRest) {
  const Size n = on_fibers ? 3 : 16;
  DirectSolver updated(context, channel_flow(n, 1e-2, 0).csr());
  EXPECT_EQ(updated.plan().kind(), Factorisation::ldl);
  for (const double viscosity : {1e-2, 1e-3, 2e-4}) {
    SCOPED_TRACE(viscosity);
    const auto A = channel_flow(n, viscosity);
    const DirectSolver fresh(context, A.csr());
    updated.update_values(context, A.csr());
    expect_finds(fresh, A, 1e-8);
    expect_finds(updated, A, 1e-8);
    EXPECT_LE(10 * updated.plan().entries(), 13 * fresh.plan().entries());
  }
}

TEST_F(Pivoting, ALatticeWithNoDiagonal) {
  for (const Factorisation kind : {Factorisation::automatic, Factorisation::lu}) {
    expect_finds(lattice<double>(16, 22, 0), 1e-10, {kind});
    if (!on_fibers) expect_finds(lattice<double>(40, 41, 0), 1e-9, {kind});
  }
  expect_finds(lattice<double>(3, 3, -1e-8), 1e-6);
}

// Its condition number is 6, and elimination along the orbit doubles the entries at each step.
TEST_F(Pivoting, APeriodicOrbit) {
  const Size n = on_fibers ? 200 : 1000;
  EntryMap<double> entries;
  for (Size i = 0; i < n; ++i) {
    entries[{i, i}] = 1;
    entries[{i, (i + n - 2) % n}] = -1.25;
    entries[{i, ((i + n - 2) % n) ^ 1}] = -0.75;
  }
  expect_finds(from_entries(n, entries), 1e-11);
}

TEST_F(Pivoting, ScalesDoNotOverflowAlongAFlowAndFollowItWhenItTurns) {
  expect_finds(windy_line(on_fibers ? 1500 : 4000, 2), 1e-10);
  expect_finds(refactored(windy_line(100, 2), windy_line(100, -2)), windy_line(100, -2), 1e-11);
}

TEST_F(Pivoting, ASaddlePointInMixedUnits) {
  const auto K = from_rows<double>({{2, 0, 0, 3, 1, -3},
                                    {0, 3, 0, -4, -1, 0},
                                    {0, 0, 2, 2, 0, 0},
                                    {3, -4, 2, 0, 0, 0},
                                    {1, -1, 0, 0, 0, 0},
                                    {-3, 0, 0, 0, 0, 0}});
  const std::vector units{1e-11, 1e12, 1e-10, 1e9, 1e-9, 1e-11};
  const auto A = changed(K, [&](Size i, Size j, double value) { return value * (units[i] * units[j]); });
  auto b = times(K, std::vector(6, 1.0));
  for (Size i = 0; i < 6; ++i) b[i] *= units[i];
  const auto x = view_of(b);
  const DirectResult result = DirectSolver(context, A.csr()).solve(context, x, x);
  EXPECT_TRUE(result.converged() && result.componentwise_error < 1e-14) << result;
  const auto found = items_of(x);
  for (Size i = 0; i < 6; ++i) EXPECT_NEAR(found[i] * units[i], 1, 1e-12);
}

// The first solve leaves the rounding of the large entry in the small one, and the next the rounding of that.
TEST_F(Pivoting, RefinementGoesOnUntilEveryEntryIsRight) {
  const DirectSolver factors(context, from_rows<double>({{0, 0.17}, {0.17, 0}}).csr());
  for (const double small : {1e-20, 1e-35, 1e-60}) {
    const auto x = vector_of<double>({0.4, small});
    EXPECT_LT(factors.solve(context, x, x).componentwise_error, 1e-15);
    EXPECT_THAT(items_of(x), ElementsAre(testing::DoubleEq(small / 0.17), testing::DoubleEq(0.4 / 0.17)));
  }
}

TEST_F(Pivoting, TheInertiaAndTheDeterminantAtAndNearAnEigenvalue) {
  for (const auto& [n, shift] : {std::pair(8, 0.0), {14, -1e-9}, {14, -1e-11}, {14, 1e-11}, {13, 1.0}}) {
    SCOPED_TRACE(testing::Message() << n << " at " << shift);
    const DirectSolver factors(context, lattice(n, n, shift).csr());
    const LatticeFacts exact(n, n, shift);
    EXPECT_EQ(counts_of(factors.inertia(context)), exact.inertia);
    if (exact.inertia[2] > 0) continue;
    EXPECT_NEAR(factors.log_determinant(context), exact.log_determinant, 0.01);
  }
}

TEST_F(Pivoting, TinyPivotsKeepTheirSizeAndSign) {
  for (const auto& [gap, single] : {std::pair(5e-13, false), {-5e-13, false}, {1e-9, true}, {-1e-9, true}}) {
    const auto A = from_rows<double>({{1, 1}, {1, 1 + gap}});
    const DirectSolver solver(context, A.csr(), {Factorisation::ldl, {}, single});
    EXPECT_NEAR(solver.log_determinant(context), std::log(std::abs(gap)), 0.01);
    EXPECT_THAT(counts_of(solver.inertia(context)), ElementsAre(gap > 0 ? 2 : 1, gap > 0 ? 0 : 1, 0)) << gap;
  }
}

TEST_F(Pivoting, NewValuesMayLackTheDiagonalThatWasAnalysed) {
  const auto skew =
      changed(windy_line(400, 0), [](Size i, Size j, double /*value*/) { return static_cast<double>(j - i); });
  expect_finds(refactored(windy_line(400, 0.1), skew), skew, 1e-11);
}

// The diagonal looks strong, and only the elimination shows that it will not do.
TEST_F(Pivoting, DelaysAreKeptInThePlan) {
  const auto A = lattice<double>(on_fibers ? 12 : 60, on_fibers ? 12 : 60, 1);
  const DirectPlan plan(context, A.csr());
  DirectSolver factors(context, plan, A.csr());
  expect_finds(factors, A, 1e-9);
  EXPECT_NE(factors.plan().flops(), plan.flops());
  EXPECT_LE(factors.plan().entries(), 2 * plan.entries());

  const auto b = Random(1).values<double>(A.rows());
  const auto first = substituted(context, factors, b);
  const auto* const learnt = detail::DirectAccess::factors_of(factors).analysis.get();
  const DirectSolver sharing(context, factors.plan(), A.csr());
  factors.update_values(context, A.csr());
  EXPECT_EQ(detail::DirectAccess::factors_of(factors).analysis.get(), learnt);
  EXPECT_EQ(detail::DirectAccess::factors_of(sharing).analysis.get(), learnt);
  const DirectSolver fresh(context, A.csr());
  for (const auto& other : {factors, sharing, fresh}) EXPECT_TRUE(same_bits(substituted(context, other, b), first));
}

// A grid with two unknowns to a point has four times the entries of the plain one.
TEST_F(Pivoting, PairsDoNotFillAnInteriorPointStep) {
  const Size n = on_fibers ? 12 : 100;
  const auto A = interior_point_step(n);
  const DirectSolver factors(context, A.csr());
  expect_solves(context, factors, A);
  EXPECT_THAT(counts_of(factors.inertia(context)), ElementsAre(2 * n * n, n * n, 0));
  EXPECT_LE(factors.plan().entries(), 6 * DirectPlan(context, lattice<double>(n, n, 4).csr()).entries());
}

// Each constraint of this linear programme has two variables of its own, and all share three more.
TEST_F(Pivoting, DenseColumnsDoNotFillASaddlePoint) {
  const Size n = on_fibers ? 400 : 3000;
  const auto noise = Random(4).values<double>(5 * n);
  for (const double curvature : {1.0, 1e-8}) {
    EntryMap<double> entries;
    for (Size i = 0; i < n + 4; ++i) entries[{n + i, n + i}] = curvature;
    for (Size i = 0; i < n; ++i) {
      for (Size k = 0; k < 5; ++k)
        set_mirrored(entries, i, k < 2 ? n + i + k : 2 * n + k - 1, (k == 0 ? 3 : 0) + noise[5 * i + k]);
    }
    const auto A = from_entries(2 * n + 4, entries);
    const DirectSolver factors(context, A.csr());
    expect_solves(context, factors, A);
    EXPECT_LE(factors.plan().entries(), 15 * A.rows());
  }
}

template <class Scalar>
using Triangle = WithContext<Scalar>;
TYPED_TEST_SUITE(Triangle, Scalars, );

TYPED_TEST(Triangle, ASymmetricMatrixKeepsOneWhateverItsScalar) {
  const Size n = on_fibers ? 10 : 40;
  for (const double middle : {3.7, 0.0}) {
    const auto A = lattice(n, n + 1, number<TypeParam>(middle, 0.05));
    const DirectSolver factors(this->context, A.csr());
    EXPECT_EQ(factors.plan().kind(), detail::is_complex<TypeParam> ? Factorisation::ldlt : Factorisation::ldl);
    EXPECT_EQ(factors.inertia(this->context).has_value(), !detail::is_complex<TypeParam>);
    EXPECT_LE(100 * factors.plan().entries(),
              65 * DirectSolver(this->context, A.csr(), {Factorisation::lu}).plan().entries());
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) expect_solves(this->context, factors, A, op);
  }
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "ldlt needs a symmetric matrix, and entry (0, 1)", [&] {
    return DirectSolver(this->context, from_rows<TypeParam>({{1, 2}, {3, 4}}).csr(), {Factorisation::ldlt});
  }));
}

TYPED_TEST(Triangle, EitherOneStandsForTheWholeMatrix) {
  Random random(5);
  const auto hermitian = random_system<TypeParam>(30, true, random);
  const auto symmetric =
      changed(hermitian, [](Size i, Size j, TypeParam value) { return detail::conjugate_if(i < j, value); });
  for (const auto& [mirror, whole] : {std::pair(Mirror::hermitian, hermitian), {Mirror::symmetric, symmetric}}) {
    DirectOptions options;
    options.mirror = mirror;
    for (const bool is_lower : {true, false}) {
      const auto part_of = [&](const HostMatrix<TypeParam>& A) {
        EntryMap<TypeParam> entries;
        A.each(Op::none, [&](Size i, Size j, TypeParam value) {
          if (is_lower ? i >= j : i <= j) entries[{i, j}] = value;
        });
        return from_entries(A.rows(), entries).csr();
      };
      DirectSolver factors(this->context, DirectPlan(this->context, part_of(whole), options), part_of(whole));
      Solver solver(this->context, part_of(whole), detail::concatenate("--mirror ", mirror));
      expect_solves(this->context, factors, whole);
      EXPECT_TRUE(finds_solution(solver, whole));
      const auto later = shifted(whole, 2);
      factors.update_values(this->context, part_of(later));
      solver.update_values(part_of(later));
      expect_solves(this->context, factors, later);
      EXPECT_TRUE(finds_solution(solver, later, Op::conjugate_transpose));
    }
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "on both sides",
                        [&, &A = whole] { return DirectSolver(this->context, A.csr(), options); }));
  }
}

}  // namespace
}  // namespace keel::test
