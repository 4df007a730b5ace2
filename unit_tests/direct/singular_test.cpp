// What the direct solver says of systems that have no solution, or many.
#include "support/indefinite.hpp"
#include "support/systems.hpp"

#include <keel/multiply.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct Singular : WithContext<Scalar> {
  Random random{6};

  static constexpr double tolerance = sizeof(RealOf<Scalar>) == 4 ? 1e-4 : 1e-11;

  /// A has that nullity. On each side, a b in the range is solved, and the null vectors are null and independent. Any
  /// other b is `singular`, and x stays. Returns the row that is then named.
  Size expect_singular(const HostMatrix<Scalar>& host, const DirectOptions& options = {}, Size nullity = 1) {
    const Size n = host.rows();
    const DirectSolver solver(this->context, host.csr(), options);
    EXPECT_EQ(solver.rank(), n - nullity);
    const auto any = random.template values<Scalar>(n);
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      std::vector<Scalar> b(n);
      host.each(op, [&](Size i, Size j, Scalar value) { b[i] += value * any[j]; });
      const auto x = view_of(b);
      EXPECT_TRUE(solver.solve(this->context, x, x, op).converged());
      EXPECT_LE(backward_error(host, op, b.data(), items_of(x).data()), tolerance);
      expect_null_space(host, op, solver.null_space(this->context, op));
    }
    const auto x = view_of(std::vector(n, Scalar{7}));
    const DirectResult result = solver.solve(this->context, view_of(any), x);
    EXPECT_EQ(result.status, SolveStatus::singular) << result;
    EXPECT_THAT(items_of(x), testing::Each(Scalar{7}));
    EXPECT_EQ(solver.log_determinant(this->context), -inf<double>);
    EXPECT_EQ(solver.condition(this->context), inf<double>);
    return result.singular_row.value_or(-1);
  }

  static void expect_null_space(const HostMatrix<Scalar>& A, Op op,
                                const Kokkos::View<Scalar**, Kokkos::LayoutLeft>& V) {
    const Size n = A.rows();
    const auto nullity = static_cast<Size>(V.extent(1));
    const auto items = items_of(Kokkos::View<Scalar*>(V.data(), V.size()));
    const std::vector<Scalar> zeros(n);
    EntryMap<Scalar> products;
    for (Size j = 0; j < nullity; ++j) {
      EXPECT_LE(backward_error(A, op, zeros.data(), &items[j * n]), tolerance);
      for (Size k = 0; k < nullity * n; ++k) products[{j, k / n}] += detail::conjugate(items[j * n + k % n]) * items[k];
      EXPECT_NEAR(detail::magnitude(products[std::pair(j, j)]), 1, 1e-4);
    }
    EXPECT_LT(DenseFacts(from_entries(nullity, products), false).condition * tolerance, 1);
  }

  /// X^H X, in which X's column `dependent` is the sum of its first two.
  HostMatrix<Scalar> gram(Size n, Size dependent, double scale) {
    const Size samples = 2 * n;
    auto X = random.template values<Scalar>(samples * n);
    for (Size k = 0; k < samples; ++k) X[dependent * samples + k] = X[k] + X[samples + k];
    EntryMap<Scalar> entries;
    for (Size i = 0; i < n; ++i) {
      for (Size j = 0; j <= i; ++j) {
        Scalar sum{};
        for (Size k = 0; k < samples; ++k) sum += detail::conjugate(X[i * samples + k]) * X[j * samples + k];
        set_mirrored(entries, i, j, sum * static_cast<RealOf<Scalar>>(scale));
      }
    }
    return from_entries(n, entries);
  }
};
TYPED_TEST_SUITE(Singular, Scalars, );

TYPED_TEST(Singular, ARankDeficientGramMatrixAtEverySizeAndScale) {
  for (const Size n : {3, 4, 10, 40, 150}) {
    for (const double scale : {1e-25, 1.0, 3e8, 1e25}) {
      if (skips_case() || (on_fibers && n > 40)) continue;
      SCOPED_TRACE(testing::Message() << n << " columns at a scale of " << scale);
      const Size dependent = 2 + this->random.below(n - 2);
      const auto A = this->gram(n, dependent, scale);
      for (const Factorisation kind : {Factorisation::automatic, Factorisation::lu})
        EXPECT_THAT(this->expect_singular(A, {kind}), testing::AnyOf(0, 1, dependent));
      EXPECT_THAT(counts_of(DirectSolver(this->context, A.csr()).inertia(this->context)), ElementsAre(n - 1, 0, 1));
    }
  }
}

// Some of these null vectors are nearly orthogonal to any one probe.
TYPED_TEST(Singular, WhereverTheDependentColumnIs) {
  const Size n = on_fibers ? 6 : 60;
  for (Size dependent = 2; dependent < n; ++dependent)
    EXPECT_THAT(this->expect_singular(this->gram(n, dependent, 0.7)), testing::AnyOf(0, 1, dependent));
}

TYPED_TEST(Singular, AnEmptyOrRepeatedRowIsNamed) {
  for (const bool hermitian : {false, true}) {
    const auto whole = random_system<TypeParam>(60, hermitian, this->random);
    EntryMap<TypeParam> without;
    EntryMap<TypeParam> repeated;
    whole.each(Op::none, [&](Size i, Size j, TypeParam value) {
      if (i != 17 && (j != 17 || !hermitian)) without[{i, j}] = value;
      if (i != 17) repeated[{i, j}] = value;
      if (i == 18) repeated[{17, j}] = TypeParam{3} * value;
    });
    EXPECT_EQ(this->expect_singular(from_entries(60, without)), 17);
    EXPECT_THAT(this->expect_singular(from_entries(60, repeated)), testing::AnyOf(17, 18));
  }
  EXPECT_THAT(this->expect_singular(from_entries<TypeParam>(3, {}), {}, 3), testing::AnyOf(0, 1, 2));
}

TYPED_TEST(Singular, FreeBoundariesAndEnclosedFlowsHaveOneZeroEigenvalue) {
  const Size length = on_fibers ? 50 : 500;
  const Size n = on_fibers ? 5 : 24;
  const auto line = line_matrix<TypeParam>(length, true);
  const auto flow = staggered_stokes<TypeParam>(n, true);
  this->expect_singular(line);
  this->expect_singular(line, {Factorisation::automatic, {}, true});
  EXPECT_GE(this->expect_singular(flow), 2 * n * (n + 1));
  EXPECT_THAT(counts_of(DirectSolver(this->context, line.csr()).inertia(this->context)), ElementsAre(length - 1, 0, 1));
  EXPECT_THAT(counts_of(DirectSolver(this->context, flow.csr()).inertia(this->context)),
              ElementsAre(2 * n * (n + 1), n * n - 1, 1));
}

TYPED_TEST(Singular, AFreeBodyHasSixRigidMotions) {
  for (const int side : {3, on_fibers ? 2 : 7}) {
    const auto K = Truss<TypeParam>(3, side + 2, side, true, this->random).stiffness;
    this->expect_singular(K, {}, 6);
    EXPECT_THAT(counts_of(DirectSolver(this->context, K.csr()).inertia(this->context)),
                ElementsAre(K.rows() - 6, 0, 6));
  }
}

TYPED_TEST(Singular, ASquareLatticeWithNoDiagonalHasAZeroForEachRowOfPoints) {
  for (const Size n : {3, on_fibers ? 8 : 20}) this->expect_singular(lattice<TypeParam>(n, n, 0), {}, n);
}

TYPED_TEST(Singular, ASolverNeedsNoNullSpaceForACompatibleB) {
  const Size n = on_fibers ? 9 : 20;
  EntryMap<TypeParam> constrained;
  lattice<TypeParam>(n, n, 4).each(Op::none, [&](Size i, Size j, TypeParam value) { constrained[{i, j}] = value; });
  Size row = n * n;
  for (const Size held : {3, 50, 50, 77}) set_mirrored<TypeParam>(constrained, row++, held, 1);
  for (const auto& A : {from_entries(row, constrained), poisson<TypeParam>(static_cast<int>(n), true).matrix()}) {
    const Solver solver(this->context, A.csr());
    auto b = times(A, known_solution<TypeParam>(A.rows()));
    const auto found = solved_by(solver, b);
    EXPECT_TRUE(found.converged()) << SolveResult(found);
    EXPECT_LE(true_relative_residual(A, b, found.x), 10 * this->tolerance);
    b[A.rows() - 2] += 1;
    EXPECT_EQ(solved_by(solver, b).status, SolveStatus::singular);
  }
}

// Scaled rows keep the constant on the right, and move the null vector on the left.
TEST(NullSpace, MayLieOnOneSideAlone) {
  const Context context;
  const auto A = changed(poisson<double>(on_fibers ? 6 : 20, true).matrix(),
                         [](Size i, Size /*j*/, double value) { return value * static_cast<double>(1 + i % 3); });
  const auto b = times(A, known_solution<double>(A.rows()));
  for (const char* const options : {"", "--solver direct", "--precond amg"}) {
    Solver solver(context, A.csr(), options);
    solver.set_null_space();
    const auto found = solved_by(solver, b);
    EXPECT_TRUE(found.converged()) << options << ": " << SolveResult(found);
    EXPECT_LE(true_relative_residual(A, b, found.x), 1e-8);
    EXPECT_NEAR(std::accumulate(found.x.begin(), found.x.end(), 0.0), 0, 1e-9);
  }
}

TYPED_TEST(Singular, NewValuesCanMakeAndUnmakeIt) {
  auto A = from_rows<TypeParam>({{1, 2}, {3, 4}});
  DirectSolver solver(this->context, A.csr());
  const auto x = vector_of<TypeParam>({1, 1});
  const auto status_with = [&](const std::vector<double>& values) {
    A.values = numbers<TypeParam>(values);
    solver.update_values(this->context, A.csr());
    return solver.solve(this->context, vector_of<TypeParam>({1, 0}), x).status;
  };
  EXPECT_EQ(status_with({1, 2, 3, 6}), SolveStatus::singular);
  EXPECT_EQ(status_with({1, nan<double>, 3, 4}), SolveStatus::non_finite);
  EXPECT_EQ(status_with({1, 2, inf<double>, 4}), SolveStatus::non_finite);
  EXPECT_EQ(items_of(x), numbers<TypeParam>({1, 1}));
  EXPECT_EQ(status_with({2, 0, 0, 4}), SolveStatus::converged);
  EXPECT_EQ(solver.solve(this->context, vector_of<TypeParam>({1, nan<double>}), x).status, SolveStatus::non_finite);
  EXPECT_EQ(items_of(x), numbers<TypeParam>({0.5, 0}));
}

TEST(NearlySingular, FactorsInSinglePrecisionGiveWayIfFullOnesFit) {
  const Context context;
  const auto line = line_matrix<double>(400).csr();
  const auto A = multiply(context, line, line);
  DirectOptions options;
  options.single_precision = true;
  const DirectSolver solver(context, A, options);
  expect_solves(context, solver, host_matrix(A));
  EXPECT_EQ(solver.plan().bytes(), DirectPlan(context, A).bytes());
  options.memory_limit = DirectPlan(context, A, options).bytes();
  EXPECT_TRUE(refuses(ErrorCode::out_of_memory, "does not suit single precision",
                      [&] { return DirectSolver(context, A, options); }));
}

TEST(NearlySingular, IsSolved) {
  const Context context;
  auto line = line_matrix<double>(on_fibers ? 50 : 1000, true);
  line.values[0] += 1e-9;
  expect_solves(context, DirectSolver(context, line.csr()), line);
  line.values[0] = 1e30;
  expect_solves(context, DirectSolver(context, line.csr()), line);
}

}  // namespace
}  // namespace keel::test
