#include "support/members.hpp"
#include "support/solving.hpp"

#include <keel/generators.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using Operators = WithContext<Scalar>;
TYPED_TEST_SUITE(Operators, Scalars, );

TYPED_TEST(Operators, OfEverySourceGiveItsProductOnSeveralVectors) {
  const auto A = from_rows<TypeParam>({{1, 2}, {0, 3}, {4, 0}}).csr();
  const auto AT = from_rows<TypeParam>({{1, 0, 4}, {2, 3, 0}}).csr();
  const auto call = [A](const auto& where, const auto& x, const auto& y) { spmv(where, A, x, y); };
  const std::vector<Operator<TypeParam>> all{A, transposed(AT), SpmvOperator(this->context, A), {3, 2, call}};
  const auto inputs = vector_of<TypeParam>({1, 10, 2, 20});
  using Rows = Kokkos::View<TypeParam**, Kokkos::LayoutRight>;
  for (const Operator<TypeParam>& product : all) {
    const auto outputs = view_of(std::vector(6, number<TypeParam>(nan<double>)));
    product(this->context, Rows(inputs.data(), 2, 2), Rows(outputs.data(), 3, 2));
    EXPECT_EQ(items_of(outputs), numbers<TypeParam>({5, 50, 6, 60, 4, 40}));
    EXPECT_EQ(std::pair(product.rows(), product.cols()), std::pair(Size{3}, Size{2}));
    EXPECT_TRUE(refuses(ErrorCode::invalid_size, "x.extent(0) is 4", [&] { product(this->context, inputs, outputs); }));
  }
  expect_member("Operator", all[0], [&](const auto& product) {
    product(this->context, vector_of<TypeParam>({1, 1}), vector_of<TypeParam>({0, 0, 0}));
  });
}

TYPED_TEST(Operators, KeepTheBitsAndTheLaunchesOfWhatTheyHold) {
  const auto A = laplace2d<TypeParam>(this->context, 20);
  const SpmvOperator planned(this->context, A);
  const Jacobi M(this->context, A);
  const auto b = view_of(Random(1).values<TypeParam>(A.rows()));
  for (const Method method : all_methods) {
    const auto run = [&](const auto& matrix, const auto& preconditioner) {
      const Kokkos::View<TypeParam*> x("x", A.rows());
      const int kernels =
          activity_of([&] {
            return solve_by(method, this->context, matrix, b, x, preconditioner, reachable<TypeParam>());
          }).kernels;
      return std::pair(kernels, items_of(x));
    };
    EXPECT_EQ(run(Operator<TypeParam>(planned), Operator<TypeParam>(M)), run(planned, M));
  }
}

TYPED_TEST(Operators, CallablesAreNotCalledAfterConvergence) {
  for (const Size distinct : {1, 2, 9}) {
    // With this many distinct eigenvalues, a Krylov method ends after as many products.
    auto host = with_pattern<TypeParam>(90, 90, [](Size i) { return std::set{i}; });
    for (Size i = 0; i < 90; ++i) host.values[i] = number<TypeParam>(static_cast<double>(1 + i % distinct));
    const auto A = host.csr();
    const auto b = view_of(std::vector(90, TypeParam{1}));
    const auto identity = with_pattern<TypeParam>(90, 90, [](Size i) { return std::set{i}; }).csr();
    int calls = 0;
    const auto counted_identity = [&](const auto& where, const auto& r, const auto& z) {
      ++calls;
      scale(where, 1, r, z);
    };
    const auto counted_product = [&](const auto& where, const auto& x, const auto& y) {
      ++calls;
      spmv(where, A, x, y);
    };
    for (const Method method : all_methods) {
      const auto count = [&](const auto&... operands) {
        calls = 0;
        const SolveResult result = solve_by(method, this->context, operands..., reachable<TypeParam>());
        EXPECT_TRUE(result.converged());
        return result.iterations;
      };
      const auto zeros = [] { return Kokkos::View<TypeParam*>("x", 90); };
      // GMRES preconditions once more, to form x. BiCGStab may end in the middle of an iteration.
      const int each = method == Method::bicgstab ? 2 : 1;
      int iterations = count(A, b, zeros(), counted_identity);
      EXPECT_LE(calls, each * iterations + (method >= Method::gmres ? 1 : 0));
      EXPECT_TRUE(distinct > 1 || calls == (method >= Method::gmres ? 2 : 1));
      // The true residual is taken before and after.
      iterations = count(counted_product, b, zeros(), Jacobi(this->context, identity));
      EXPECT_LE(calls, each * iterations + 2);
    }
  }
}

TEST(MixedPrecision, APreconditionerInFloatServesASolveInDouble) {
  const Context context;
  const auto host = host_matrix(laplace2d<double>(context, 24));
  const CsrMatrix<double> A = host.csr();
  const CsrMatrix single(unchecked, A.rows(), A.cols(), A.offsets(), A.columns(),
                         view_of(std::vector<float>(host.values.begin(), host.values.end())));
  const Jacobi M(context, single);
  auto b = Random(2).values<double>(A.rows());
  for (double& item : b) item *= 1e-120;
  for (const Method method : all_methods) {
    const Kokkos::View<double*> x("x", A.rows());
    const int in_double = solve_honestly(method, host, b, true, reachable<double>()).iterations;
    const SolveResult result = solve_by(method, context, A, view_of(b), x, M, reachable<double>());
    EXPECT_LE(true_relative_residual(host, b, items_of(x)), 1e-11);
    EXPECT_LE(result.iterations, 1.3 * in_double);
  }
  const auto z = vector_of<double>(std::vector<double>(A.rows()));
  const Operator<double> widened = M;
  widened(context, view_of(b), z);
  EXPECT_NEAR(items_of(z)[5] / b[5], 0.25, 1e-7);
}

}  // namespace
}  // namespace keel::test
