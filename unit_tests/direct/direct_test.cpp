#include "support/direct.hpp"

#include "support/members.hpp"
#include "support/outside_data.hpp"

#include <keel/csr_file.hpp>
#include <keel/generators.hpp>
#include <keel/krylov.hpp>

namespace keel::test {
namespace {

enum class Family { definite, indefinite, saddle, hollow, symmetric, general, shuffled };
constexpr std::array all_families{Family::definite,  Family::indefinite, Family::saddle,  Family::hollow,
                                  Family::symmetric, Family::general,    Family::shuffled};

/// A random pattern. The entries that make it nonsingular are larger, and lie where the family wants them.
template <class Scalar>
HostMatrix<Scalar> random_matrix(Family family, Size n, Size per_row, Random& random) {
  const auto value = [&] { return random.values<Scalar>(1)[0]; };
  const Size velocities = family == Family::saddle ? n - n / 3 : n;
  EntryMap<Scalar> entries;
  for (Size k = 0; k < n * per_row; ++k) {
    const Size i = random.below(n);
    const Size j = random.below(velocities);
    if (family >= Family::symmetric) entries[{i, j}] = value();
    if (family == Family::symmetric) entries[{j, i}] = entries[{i, j}];
    if (family < Family::symmetric && i != j) set_mirrored(entries, i, j, value());
  }
  std::vector<double> row_sums(n);
  for (const auto& [position, entry] : entries) row_sums[position.first] += detail::magnitude(entry);
  for (Size i = 0; i < n; ++i) {
    const Scalar large = value() + number<Scalar>(random.below(2) == 0 ? 2.5 : -2.5);
    if (family == Family::definite) {
      entries[{i, i}] = number<Scalar>(row_sums[i] + 0.01);
    } else if (family >= Family::symmetric) {
      entries[{i, family == Family::shuffled ? (i + n / 2 + 1) % n : i}] = large;
    } else {
      set_mirrored(entries, i,
                   family == Family::hollow && (i ^ 1) < n ? i ^ 1
                   : i >= velocities                       ? i - velocities
                                                           : i,
                   large);
    }
  }
  return from_entries(n, entries);
}

template <class Scalar>
struct Direct : WithContext<Scalar> {
  static constexpr double u = detail::unit_roundoff<RealOf<Scalar>>;
  Random random{9};

  /// Refinement must not be what makes the answer right: the substitutions alone are nearly backward stable.
  template <class Factors>
  void expect_accurate_factors(const Factors& solver, const HostMatrix<Scalar>& A, Op op, double bound) {
    const auto b = random.template values<Scalar>(A.rows());
    const auto z = view_of(b);
    solver(this->context, z, z, op);
    EXPECT_LE(backward_error(A, op, b.data(), items_of(z).data()), bound);
  }

  void expect_as_lapack(Family family, const HostMatrix<Scalar>& A) {
    const bool hermitian = family < Family::symmetric || (family == Family::symmetric && !detail::is_complex<Scalar>);
    const DenseFacts dense(A, hermitian);
    if (dense.condition * u > 1e-3) return;
    const DirectSolver solver(this->context, A.csr());
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      expect_solves(this->context, solver, A, op, op == Op::none ? 2 : 1);
      expect_accurate_factors(solver, A, op, std::pow(u, 0.6));
    }
    EXPECT_NEAR(solver.log_determinant(this->context), dense.log_determinant,
                1e3 * u * (dense.condition + static_cast<double>(A.rows())));
    const double condition = solver.condition(this->context);
    EXPECT_TRUE(condition <= 1.1 * dense.condition && condition >= dense.condition / 10)
        << condition << " for " << dense.condition;
    if (!hermitian) return;
    const Size negative = dense.eigenvalues_below(0);
    EXPECT_THAT(counts_of(solver.inertia(this->context)), ElementsAre(A.rows() - negative, negative, 0));
    EXPECT_EQ(solver.plan().kind(), negative == 0 ? Factorisation::cholesky : Factorisation::ldl);
  }
};
TYPED_TEST_SUITE(Direct, Scalars, );

TYPED_TEST(Direct, RandomPatternsAgreeWithLapack) {
  for (const Size n : {0, 1, 2, 3, 7, 33, 70, 190}) {
    for (const Family family : all_families) {
      for (const Size per_row : {0, 1, 3}) {
        if (skips_case() || (on_fibers && n > 70)) continue;
        SCOPED_TRACE(testing::Message() << "family " << static_cast<int>(family) << ", n " << n << ", " << per_row
                                        << " to a row");
        this->expect_as_lapack(family, random_matrix<TypeParam>(family, n, per_row, this->random));
      }
    }
  }
}

// Two dense blocks and their separator: fronts of several chunks, updates of several blocks, and products for the BLAS.
TYPED_TEST(Direct, LargeFrontsAreFactoredInPieces) {
  constexpr Size block = 270;
  constexpr Size n = 2 * block + 530;
  for (const Factorisation kind :
       {Factorisation::cholesky, Factorisation::ldl, Factorisation::lu, Factorisation::ldlt}) {
    if (skips_case() || (kind == Factorisation::ldlt && !detail::is_complex<TypeParam>)) continue;
    auto A = with_pattern<TypeParam>(n, n, [](Size i) {
      std::set<Size> columns;
      for (Size j = 0; j < n; ++j) columns.insert(i >= 2 * block || j >= 2 * block || i / block == j / block ? j : -1);
      return columns;
    });
    const auto values = this->random.template values<TypeParam>(n * n);
    Size k = 0;
    A.each(Op::none, [&](Size i, Size j, TypeParam /*one*/) {
      const TypeParam value = i < j && kind != Factorisation::lu
                                  ? detail::conjugate_if(detail::is_hermitian(kind), values[j * n + i])
                                  : values[i * n + j];
      A.values[k++] = i == j ? number<TypeParam>(kind != Factorisation::cholesky && i % 3 == 0 ? -90 : 90) : value;
    });
    DirectOptions options;
    options.elimination_order.resize(n);
    std::iota(options.elimination_order.begin(), options.elimination_order.end(), 0);
    std::vector<double> progress;
    options.monitor = [&](double share) { progress.push_back(share); };
    const DirectSolver solver(this->context, A.csr(), options);
    EXPECT_EQ(solver.plan().kind(), kind);
    EXPECT_EQ(solver.plan().entries(), kind == Factorisation::lu ? Size{A.offsets.back()} : (A.offsets.back() + n) / 2);
    this->expect_accurate_factors(solver, A, kind == Factorisation::lu ? Op::transpose : Op::none, 100 * this->u);
    EXPECT_TRUE(progress.size() == 2 && progress[0] > 0.3 && progress[0] < 0.9 && progress[1] > 0.999);
  }
}

TYPED_TEST(Direct, SaddlePointsKeepTheirInertia) {
  const auto swap = from_rows<TypeParam>({{0, 1}, {1, 0}});
  EXPECT_THAT(counts_of(DirectSolver(this->context, swap.csr()).inertia(this->context)), ElementsAre(1, 1, 0));
  for (const Size n : {1, 2, 5, on_fibers ? 9 : 40}) {
    const auto A = staggered_stokes<TypeParam>(n);
    const DirectSolver solver(this->context, A.csr());
    expect_solves(this->context, solver, A);
    this->expect_accurate_factors(solver, A, Op::none, 300 * this->u);
    EXPECT_THAT(counts_of(solver.inertia(this->context)), ElementsAre(2 * n * (n + 1), n * n, 0));
  }
}

TYPED_TEST(Direct, NewValuesGiveTheBitsOfANewFactorisationAndMayChangeItsKind) {
  auto A = host_matrix(laplace2d<TypeParam>(this->context, on_fibers ? 9 : 30));
  const auto b = view_of(this->random.template values<TypeParam>(A.rows()));
  const auto substituted = [&](const auto& solver) {
    const auto z = view_of(std::vector(A.rows(), nan<TypeParam>));
    solver(this->context, b, z);
    const Activity activity = activity_of([&] { solver(this->context, b, z); });
    EXPECT_EQ(activity.allocations + activity.copies, 0);
    return items_of(z);
  };
  const DirectPlan plan(this->context, A.csr());
  DirectSolver solver(this->context, plan, A.csr());
  const auto shift = [&](double by) {
    Size k = 0;
    A.each(Op::none, [&](Size i, Size j, TypeParam /*value*/) { A.values[k++] += number<TypeParam>(i == j ? by : 0); });
    solver.update_values(this->context, A.csr());
  };
  shift(3);
  EXPECT_TRUE(same_bits(substituted(solver), substituted(DirectSolver(this->context, A.csr()))));
  shift(-4.3);
  EXPECT_EQ(solver.plan().kind(), Factorisation::ldl);
  expect_solves(this->context, solver, A);
  A.values[1] *= 2;
  shift(0);
  EXPECT_EQ(solver.plan().kind(), Factorisation::lu);
  for (TypeParam& value : A.values) value *= 1e12F;
  shift(0);
  expect_solves(this->context, solver, A);
  EXPECT_EQ(plan.kind(), Factorisation::cholesky);
}

TYPED_TEST(Direct, ManySidesGiveEachColumnItsOwnBits) {
  const auto A = fem3<TypeParam>(this->context, on_fibers ? 2 : 7);
  const DirectSolver solver(this->context, to_bsr(this->context, A, {3}));
  const Size sides = 19;
  const auto all = view_of(this->random.template values<TypeParam>(A.rows() * sides));
  const auto one = view_of(items_of(all));
  using Rows = Kokkos::View<TypeParam**, Kokkos::LayoutRight>;
  solver(this->context, Rows(all.data(), A.rows(), sides), Rows(all.data(), A.rows(), sides));
  for (Size j = 0; j < sides; ++j) {
    const auto column = Kokkos::subview(Rows(one.data(), A.rows(), sides), Kokkos::ALL, j);
    solver(this->context, column, column);
  }
  EXPECT_TRUE(same_bits(items_of(all), items_of(one)));
  expect_solves(this->context, solver, host_matrix(A), Op::none, sides);
}

TEST(DirectSolver, AFactorInFloatServesASolveInDoubleAtAnyScale) {
  const Context context;
  Random random(2);
  for (const Family family : {Family::definite, Family::saddle, Family::shuffled}) {
    auto A = random_matrix<double>(family, on_fibers ? 50 : 300, 2, random);
    Size k = 0;
    A.each(Op::none, [&](Size i, Size j, double /*value*/) {
      A.values[k++] *= std::pow(10, 100 + i % 5 * 20 + j % 5 * 20 - 80);
    });
    DirectOptions options;
    options.single_precision = true;
    const DirectSolver solver(context, A.csr(), options);
    EXPECT_GT(expect_solves(context, solver, A), 0);
    EXPECT_LT(solver.plan().bytes(), DirectPlan(context, A.csr()).bytes());
  }
}

TEST(DirectSolver, PreconditionsANeighbouringMatrixAndTakesWideIndices) {
  const Context context;
  auto A = host_matrix(laplace2d<double>(context, 8));
  const DirectSolver solver(context, A.csr());
  expect_solves(context, DirectSolver(context, A.csr<std::int32_t, std::int64_t>()), A);
  A.values[0] += 5;
  const auto b = Random(1).values<double>(A.rows());
  const Kokkos::View<double*> x("x", A.rows());
  EXPECT_EQ(cg(context, A.csr(), view_of(b), x, Operator<double>(solver)).iterations, 2);
  EXPECT_LT(true_relative_residual(A, b, items_of(x)), 1e-12);
}

TEST(DirectSolver, RefusesWhatItCannotDo) {
  const Context context;
  const auto A = from_rows<double>({{2, 1, 0}, {1, 2, 0}, {0, 0, -1}}).csr();
  const auto make = [&](const auto& matrix, const DirectOptions& options) {
    return [=] { return DirectSolver(context, matrix, options); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.cols() is 2", make(from_rows<double>({{1, 2}}).csr(), {})));
  EXPECT_TRUE(
      refuses(ErrorCode::bad_pivot, "row 2 (counted from 0) has a negative pivot", make(A, {Factorisation::cholesky})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "ldl needs a Hermitian matrix, and entry (0, 1)",
                      make(from_rows<double>({{1, 2}, {3, 4}}).csr(), {Factorisation::ldl})));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_size, "elimination_order.size() is 2", make(A, {Factorisation::automatic, {0, 1}})));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "elimination_order[1] is 3", make(A, {Factorisation::automatic, {0, 3, 1}})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "holds 1 twice", make(A, {Factorisation::automatic, {1, 0, 1}})));
  EXPECT_TRUE(refuses(ErrorCode::out_of_memory, "for 4 entries", make(A, {Factorisation::automatic, {}, false, 100})));

  DirectSolver solver(context, A);
  const auto other = from_rows<double>({{2, 0, 1}, {0, 2, 0}, {1, 0, 3}}).csr();
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_structure, "pattern is not the one", [&] { solver.update_values(context, other); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "pattern is not the one",
                      [&] { return DirectSolver(context, solver.plan(), other); }));
  const auto v = vector_of<double>({3, 3, 1, 0});
  const auto part = [&](Size first) { return Kokkos::View<double*>(v.data() + first, 3); };
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "b.extent(0) is 4", [&] { return solver.solve(context, v, part(0)); }));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "overlap in part", [&] { return solver.solve(context, part(1), part(0)); }));
  EXPECT_TRUE(solver.solve(context, part(0), part(0)).converged());
  EXPECT_THAT(items_of(v), ElementsAre(testing::DoubleEq(1), testing::DoubleEq(1), -1, 0));
  expect_member("DirectPlan", solver.plan(), [](const auto& plan) { return plan.kind(); });
  expect_member("DirectSolver", solver, [&](const auto& member) { member(context, part(0), part(0)); });

  DirectSolver definite(context, other, {Factorisation::cholesky});
  Kokkos::deep_copy(other.values(), -1);
  EXPECT_THROW(definite.update_values(context, other), PivotError);
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "the last update_values failed",
                      [&] { return definite.solve(context, part(0), part(0)); }));
}

TEST_F(OutsideData, DirectSolvesEveryMatrixOrCallsItSingular) {
  // The first is singular by its pattern, and the second as a skew matrix of odd order. LAPACK meets a zero pivot in
  // the third.
  const std::set<std::string> singular{"ca-GrQc.mtx", "plsk1919.mtx", "rajat01.mtx"};
  for_each_file("matrices", [&](auto zero, const std::string& path, Expected& expected) {
    using Scalar = decltype(zero);
    const Context context;
    const auto A = read_csr<Scalar>(context, path);
    if (A.rows() != A.cols()) return;
    const DirectSolver solver(context, A);
    if (singular.count(expected["file"]) > 0) {
      const auto any = view_of(Random(1).values<Scalar>(A.rows()));
      const Kokkos::View<Scalar*> x("x", A.rows());
      EXPECT_EQ(solver.solve(context, any, x).status, SolveStatus::singular);
      spmv(context, A, any, x);
      const auto b = items_of(x);
      EXPECT_TRUE(solver.solve(context, x, x).converged());
      EXPECT_LE(true_relative_residual(host_matrix(A), b, items_of(x)), 1e-8);
      return;
    }
    for (const Op op : {Op::none, Op::conjugate_transpose}) expect_solves(context, solver, host_matrix(A), op);
    EXPECT_EQ(solver.plan().kind() == Factorisation::cholesky, expected["spd"] == "yes");
    if (expected["spd"] != "yes") return;
    EXPECT_NEAR(solver.log_determinant(context), std::stod(expected["logdet"]), 1e-9 * static_cast<double>(A.rows()));
  });
}

}  // namespace
}  // namespace keel::test
