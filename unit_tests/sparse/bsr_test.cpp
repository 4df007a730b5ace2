#include "support/solving.hpp"
#include "support/spmv_paths.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/generators.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using Bsr = WithContext<Scalar>;
TYPED_TEST_SUITE(Bsr, Scalars, );

TEST(BsrMatrix, LaysItsBlocksOutAsAskedAndPadsTheDiagonalWithOnes) {
  const auto A = from_rows<double>({{1, 2, 0}, {3, 0, 0}, {4, 0, 0}}).csr();
  const auto by_rows = to_bsr(Space(), A, {2});
  EXPECT_THAT(items_of(by_rows.values()), ElementsAre(1, 2, 3, 0, 4, 0, 0, 0, 0, 0, 0, 1));
  const auto by_columns = to_device(Space(), to_host(Space(), to_bsr(Space(), A, {2, BlockOrder::column_major, 1})));
  EXPECT_THAT(items_of(by_columns.offsets()), ElementsAre(1, 2, 4));
  EXPECT_THAT(items_of(by_columns.columns()), ElementsAre(1, 1, 2));
  EXPECT_THAT(items_of(by_columns.values()), ElementsAre(1, 3, 2, 0, 4, 0, 0, 0, 0, 0, 0, 1));
  EXPECT_EQ(to_csr(Space(), to_bsr(Space(), CsrMatrix<double>(), {3})).rows(), 0);
}

TEST(BsrMatrix, NamesTheFirstBadRowFromItsBase) {
  const auto make = [](const std::vector<int>& offsets, const std::vector<int>& columns, BlockFormat format) {
    return [=] {
      return BsrMatrix(Space(), 2, 2, view_of(offsets), view_of(columns), view_of(std::vector(8, 1.0)), format);
    };
  };
  const BlockFormat from_one{2, BlockOrder::row_major, 1};
  EXPECT_EQ(make({1, 2, 3}, {1, 2}, from_one)().rows(), 4);
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 1 starts at offset 0", make({0, 1, 2}, {1, 2}, from_one)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 2 has column 0", make({1, 2, 3}, {1, 0}, from_one)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 1 has column 2", make({0, 1, 2}, {1, 2}, {2})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "values.extent(0) is 8", make({0, 1, 2}, {0, 1}, {3})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "block size is 0", make({0, 1, 2}, {0, 1}, {0})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "base is 2", make({0, 1, 2}, {0, 1}, {2, BlockOrder::row_major, 2})));
}

TYPED_TEST(Bsr, ConvertsBothWaysAndMultipliesWithinTheBounds) {
  Random random(1);
  for (const int n : {1, 2, 3, 5, 16, 71}) {
    auto host = with_pattern<TypeParam>(100, 150,
                                        [&](Size i) { return std::set{i % 7 == 0 ? -1 : random.below(150), i - 20}; });
    host.values = random.values<TypeParam>(static_cast<Size>(host.values.size()));
    const auto A = to_bsr(this->context, host.csr(),
                          {n, n % 2 == 0 ? BlockOrder::row_major : BlockOrder::column_major, n % 3 == 2 ? 1 : 0});
    const auto back = host_matrix(to_csr(this->context, A));
    host.offsets.resize(A.rows() + 1, host.offsets.back());
    host.cols = A.cols();
    ASSERT_EQ(host_matrix(back.csr()).dense(), host.dense());

    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      const Size rows = op == Op::none ? A.rows() : A.cols();
      const Size cols = op == Op::none ? A.cols() : A.rows();
      const int count = std::array{2, 7, 3, 19, 2}[(n + static_cast<int>(op)) % 5];
      const auto x = random.values<TypeParam>(count * cols);
      std::vector<ExactSum<TypeParam>> exact(count * rows);
      back.each(op, [&](Size i, Size j, TypeParam value) {
        for (int v = 0; v < count; ++v) exact[i + v * rows].add(value, x[j + v * cols]);
      });
      for_each_path(A, op, [&](const auto& operand, Precision precision) {
        using Columns = Kokkos::View<TypeParam**, Kokkos::LayoutLeft>;
        const auto y = view_of(std::vector(count * rows, nan<TypeParam>));
        const auto input = view_of(x);
        spmv(this->context, operand, Columns(input.data(), cols, count), Columns(y.data(), rows, count), precision);
        const auto computed = items_of(y);
        for (Size i = 0; i < count * rows; ++i)
          ASSERT_TRUE(exact[i].bounds(computed[i], precision)) << n << ", item " << i;
      });
    }
  }
}

TEST(BsrMatrix, GivesNewValuesToItsOperator) {
  const auto A = to_bsr(Space(), from_rows<double>({{1, 2}, {3, 0}}).csr(), {2, BlockOrder::column_major, 1});
  SpmvOperator planned(Space(), A);
  scale(Space(), 2, A.values());
  planned.update_values(Space(), A);
  const auto y = vector_of<double>({0, 0});
  spmv(Space(), planned, vector_of<double>({1, 10}), y);
  EXPECT_THAT(items_of(y), ElementsAre(42, 6));
}

TYPED_TEST(Bsr, IsSolvedAsACsrMatrixIs) {
  const auto csr = fem3<TypeParam>(this->context, 5);
  const auto A = to_bsr(this->context, csr, {3});
  const auto b = Random(2).values<TypeParam>(A.rows());
  SolveOptions options;
  options.rtol = 1e-4;
  for (const Method method : all_methods) {
    const Kokkos::View<TypeParam*> x("x", A.rows());
    const SolveResult result = solve_by(method, this->context, A, view_of(b), x, Jacobi(this->context, A), options);
    EXPECT_NEAR(result.iterations, solve_honestly(method, host_matrix(csr), b, true, options).iterations, 1);
    EXPECT_LT(true_relative_residual(host_matrix(csr), b, items_of(x)), 1.01e-4);
  }
}

}  // namespace
}  // namespace keel::test
