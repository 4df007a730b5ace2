// Operators that are made of others, makers, and Solvers that are given their parts.
#include "support/systems.hpp"

#include <keel/block_preconditioner.hpp>
#include <keel/makers.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct Composing : WithContext<Scalar> {
  Random random{5};

  /// Its entries by rows, from one application to the identity.
  std::vector<Scalar> entries_of(const Operator<Scalar>& A) {
    std::vector<Scalar> identity(A.cols() * A.cols());
    for (Size i = 0; i < A.cols(); ++i) identity[i * A.cols() + i] = 1;
    const auto in = view_of(identity);
    const auto out = view_of(std::vector(A.rows() * A.cols(), number<Scalar>(nan<double>)));
    using Rows = Kokkos::View<Scalar**, Kokkos::LayoutRight>;
    A(this->context, Rows(in.data(), A.cols(), A.cols()), Rows(out.data(), A.rows(), A.cols()));
    return items_of(out);
  }
};
TYPED_TEST_SUITE(Composing, Scalars, );

TYPED_TEST(Composing, OperatorsAddMultiplyAndShift) {
  const Operator<TypeParam> A = from_rows<TypeParam>({{1, 2}, {0, 3}}).csr();
  const Operator<TypeParam> B = from_rows<TypeParam>({{0, 1}, {5, 0}}).csr();
  const Operator<TypeParam> tall = from_rows<TypeParam>({{1, 0}, {0, 1}, {1, 1}}).csr();
  EXPECT_EQ(this->entries_of(A + B), numbers<TypeParam>({1, 3, 5, 3}));
  EXPECT_EQ(this->entries_of(A - 2 * B), numbers<TypeParam>({1, 0, -10, 3}));
  EXPECT_EQ(this->entries_of(A.shifted(-1)), numbers<TypeParam>({0, 2, 0, 2}));
  EXPECT_EQ(this->entries_of(tall * A * B), numbers<TypeParam>({10, 1, 15, 0, 25, 1}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "B.rows() is 3", [&] { return A + tall; }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.cols() is 2", [&] { return A * tall; }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.cols()", [&] { return tall.shifted(1); }));
}

TYPED_TEST(Composing, AnAdjointIsTheConjugateTranspose) {
  using Any = Operator<TypeParam>;
  constexpr Size n = 37;
  const auto A = shifted(random_system<TypeParam>(n, false, this->random), 1).csr();
  const auto H = random_system<TypeParam>(n, true, this->random).csr();
  const auto scaled =
      changed(host_matrix(A), [](Size, Size, TypeParam value) { return value * number<TypeParam>(1, 2); }).csr();
  const Any by_calls(
      n, n, [A](const auto& where, const auto& x, const auto& y) { spmv(where, A, x, y); },
      OnBlocks{[A](const auto& where, const auto& X, const auto& Y) { spmv(where, conjugate_transposed(A), X, Y); }});
  const std::vector<Any> all{A,
                             transposed(A),
                             conjugate_transposed(A),
                             by_calls,
                             Jacobi(this->context, scaled),
                             Ic0(this->context, H),
                             DirectSolver(this->context, A),
                             Solver(this->context, A),
                             (number<TypeParam>(2, 1) * Any(A) * H - by_calls).shifted(number<TypeParam>(1, 3))};
  for (std::size_t k = 0; k < all.size(); ++k) {
    const auto entries = this->entries_of(all[k]);
    std::vector<TypeParam> mirrored(n * n);
    for (Size e = 0; e < n * n; ++e) mirrored[e % n * n + e / n] = detail::conjugate(entries[e]);
    EXPECT_LE(error_of(this->entries_of(all[k].adjoint()), mirrored), 1e-5) << k;
  }
  const Any without = Any(A) * Ilu0(this->context, A);
  EXPECT_FALSE(without.has_adjoint());
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "no adjoint", [&] { return without.adjoint(); }));
}

TYPED_TEST(Composing, ACallableOnBlocksGetsTheColumnsTogether) {
  const auto A = random_system<TypeParam>(40, true, this->random).csr();
  std::set<std::size_t> widths;
  const OnBlocks product{[&](const auto& where, const auto& X, const auto& Y) {
    widths.insert(X.extent(1));
    spmv(where, A, X, Y);
  }};
  EXPECT_EQ(this->entries_of({40, 40, product}), this->entries_of(A));
  const Kokkos::View<TypeParam**> B("B", 40, 3);
  const Kokkos::View<TypeParam**> X("X", 40, 3);
  Kokkos::deep_copy(B, 1);
  EXPECT_TRUE(worst_of(cg(this->context, product, B, X)).converged());
  EXPECT_EQ(widths, (std::set<std::size_t>{1, 4, 40}));
}

TYPED_TEST(Composing, ASolverSolvesTransposedWithEveryKindOfPart) {
  auto A = random_system<TypeParam>(50, false, this->random);
  for (const char* text : {"", "--precond ilu0", "--solver gmres --precond amg"}) {
    Solver solver(this->context, A.csr(), text);
    for (int round = 0; round < 2; ++round) {
      for (const Op op : {Op::transpose, Op::none, Op::conjugate_transpose})
        EXPECT_TRUE(finds_solution(solver, A, op)) << text << op;
      A = shifted(A, 3);
      solver.update_values(A.csr());
    }
  }
  EXPECT_TRUE(finds_solution(Solver(this->context, A.csr(), Jacobi(this->context, A.csr())), A, Op::transpose));
  const Solver lacking(this->context, A.csr(), Ilu0(this->context, A.csr()));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "no adjoint", [&] { return finds_solution(lacking, A, Op::transpose); }));
}

TYPED_TEST(Composing, ASingularSaddlePointHasItsBlockPreconditionerAndItsNullSpace) {
  constexpr int n = 5;
  constexpr int velocities = 2 * n * (n + 1);
  auto A = staggered_stokes<TypeParam>(n, true);
  std::vector<int> rows(A.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto all = view_of(rows);
  std::vector<TypeParam> pressure(A.rows());
  std::fill(pressure.begin() + velocities, pressure.end(), 1);
  const Operator<TypeParam> identity(n * n, n * n,
                                     [](const auto& where, const auto& r, const auto& z) { axpby(where, 1, r, 0, z); });
  const BlockPreconditioner M(this->context, A.csr(), Kokkos::subview(all, std::pair(0, velocities)),
                              Kokkos::subview(all, std::pair(velocities, velocities + n * n)), SaddleForm::triangular,
                              {}, identity);
  Solver solver(this->context, A.csr(), M, "--keep-until 2");
  solver.set_null_space(view_of(pressure));
  const auto compatible = times(A, known_solution<TypeParam>(A.rows()));
  auto b = compatible;
  for (Size i = 0; i < A.rows(); ++i) b[i] += pressure[i];
  const auto found = solved_by(solver, b);
  EXPECT_TRUE(found.converged() && found.iterations < 40) << SolveResult(found);
  EXPECT_LE(true_relative_residual(A, compatible, found.x), 2e-5);
}

/// The inverse of the diagonal, times a weight. It stands for what a user would write in a file of their own.
template <class Scalar>
struct WeightedJacobi {
  Jacobi<Scalar> jacobi;
  double weight;
  std::shared_ptr<int> updates;

  [[nodiscard]] std::int64_t rows() const { return jacobi.rows(); }
  void update_values(const Context<>& context, const CsrMatrix<Scalar>& A) {
    jacobi.update_values(context, A);
    ++*updates;
  }
  template <class R, class Z>
  void operator()(const Context<>& context, const R& r, const Z& z) const {
    jacobi(context, r, z);
    scale(context, weight, z);
  }
};

TYPED_TEST(Composing, APreconditionerIsAddedFromOutsideWithOptionsOfItsOwn) {
  static const auto updates = std::make_shared<int>();
  const auto add = [] {
    add_preconditioner<TypeParam>("weighted", [](OptionReader& options) -> Maker<TypeParam> {
      return [weight = options.number("weighted.weight", 1)](const Context<>& where,
                                                             const HintedMatrix<TypeParam>& given) {
        return WeightedJacobi<TypeParam>{Jacobi(where, given.A), weight, updates};
      };
    });
  };
  [[maybe_unused]] static const bool added = (add(), true);
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "is taken", add));

  const auto D = from_rows<TypeParam>({{2, 0}, {0, 4}}).csr();
  EXPECT_EQ(this->entries_of(make_preconditioner(this->context, D, "--precond weighted --weighted.weight 2")),
            numbers<TypeParam>({1, 0, 0, 0.5}));

  const auto A = random_system<TypeParam>(60, true, this->random);
  Solver solver(this->context, A.csr(), "--precond weighted --weighted.weight=0.5");
  EXPECT_EQ(detail::concatenate(solver.options()), "--solver cg --precond weighted --weighted.weight 0.5");
  *updates = 0;
  solver.update_values(shifted(A, 1).csr());
  EXPECT_TRUE(finds_solution(solver, shifted(A, 1)));
  EXPECT_EQ(*updates, 1);
  for (const auto& row : std::vector<std::array<const char*, 2>>{
           {"--precond weighted --weighted.wait 1", "the option weighted.wait would be ignored"},
           {"--precond weighted --weighted.weight x", "weighted.weight is 'x'"},
           {"--weighted.weight 1", "the option weighted.weight would be ignored"}})
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, row[1], [&] { return Solver(this->context, A.csr(), row[0]); }));
}

TYPED_TEST(Composing, AGivenPreconditionerIsKeptAndRenewedAsAMadeOneIs) {
  const auto A = random_system<TypeParam>(60, true, this->random);
  const auto updates = std::make_shared<int>();
  Solver solver(this->context, A.csr(), WeightedJacobi<TypeParam>{Jacobi(this->context, A.csr()), 1, updates},
                "--solver cg --keep-until 1.5");
  EXPECT_TRUE(finds_solution(solver, A));
  solver.update_values(shifted(A, 0.01).csr());
  EXPECT_TRUE(finds_solution(solver, shifted(A, 0.01)));
  EXPECT_EQ(*updates, 0);
  const auto other = changed(
      A, [](Size i, Size j, TypeParam value) { return i == j ? value * static_cast<float>(1 + i * i) : value; });
  solver.update_values(other.csr());
  EXPECT_TRUE(finds_solution(solver, other));
  EXPECT_EQ(*updates, 1);

  const auto copy = [](const auto& where, const auto& r, const auto& z) { axpby(where, 1, r, 0, z); };
  EXPECT_TRUE(finds_solution(Solver(this->context, A.csr(), copy), A));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "a preconditioner is given",
                      [&] { return Solver(this->context, A.csr(), copy, "--precond amg"); }));
}

TYPED_TEST(Composing, AnInnerSolverMakesTheOuterMethodFlexible) {
  const auto A = shifted(poisson<TypeParam>(10).matrix(), 0.1);
  const char* const inner = "--solver cg --precond jacobi --max-iterations 3";
  const auto b = times(A, known_solution<TypeParam>(100));
  SolveOptions flexible;
  flexible.flexible = true;
  std::vector<std::vector<TypeParam>> found;
  for (const SolveOptions& options : {SolveOptions(), flexible}) {
    const Kokkos::View<TypeParam*> x("x", 100);
    EXPECT_TRUE(
        gmres(this->context, A.csr(), view_of(b), x, Solver(this->context, A.csr(), inner), options).converged());
    found.push_back(items_of(x));
  }
  const Solver nested(
      this->context, A.csr(),
      "--solver gmres --precond inner --inner.solver cg --inner.precond jacobi --inner.max-iterations 3");
  EXPECT_TRUE(same_bits(found[0], found[1]));
  EXPECT_LE(error_of(solved_by(nested, b).x, found[1]), 1000 * detail::unit_roundoff<RealOf<TypeParam>>);
}

TEST(NestedOptions, ReachMultigridAndTheFactors) {
  const Context context;
  const auto A = poisson<double>(20).matrix().csr();
  const auto report = [&](const char* text) { return Solver(context, A, text).report(); };
  const auto levels = [&](const char* text) { return report(text).multigrid.value_or(AmgSummary{}); };
  EXPECT_GT(levels("--precond amg").levels.size(), 1U);
  EXPECT_EQ(levels("--precond amg --amg.direct-rows 400").levels.size(), 1U);
  EXPECT_FALSE(levels("--precond amg --amg.full-precision").single_precision);
  EXPECT_EQ(report("--direct.kind lu").factors.value_or(FactorSummary{}).kind, Factorisation::lu);
  EXPECT_EQ(Solver(context, A, "--direct.kind ldl").factors().plan().kind(), Factorisation::ldl);
  EXPECT_FALSE(report("--direct.memory-limit 1e3").factors.has_value());
}

TEST(AnOption, ThatWouldBeIgnoredIsRefused) {
  const auto A = line_matrix<double>(8).csr();
  for (const char* text :
       {"--solver direct --precond amg", "--solver cg --restart 5", "--solver cg --ordering multicolour",
        "--precond jacobi --block 2", "--solver bicgstab --flexible", "--precond ilu0 --amg.threshold 0.5",
        "--precond amg --direct.kind lu", "--precond ilu0 --shift-on-failure=false", "--solver direct --block 2",
        "--precond inner --inner.solver cg --inner.restart 3", "--inner.rtol 0.1"})
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "would be ignored", [&] { return Solver(Context(), A, text); }))
        << text;
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "block is 2 but amg.block is 4",
                      [&] { return Solver(Context(), A, "--block 2 --amg.block 4"); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "near-null vectors",
                      [&] { return Solver(Context(), A, "--precond ilu0", view_of(std::vector(8, 1.0))); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "rtol would be ignored",
                      [&] { return maker_for<double>("--precond amg --rtol 0.1"); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "must name a preconditioner", [&] { return maker_for<double>(""); }));
}

}  // namespace
}  // namespace keel::test
