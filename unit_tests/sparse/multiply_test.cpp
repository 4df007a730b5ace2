#include "support/members.hpp"
#include "support/outside_data.hpp"
#include "support/products.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_file.hpp>
#include <keel/multiply.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using Multiply = WithContext<Scalar>;
TYPED_TEST_SUITE(Multiply, Scalars, );

template <class Matrix>
void expect_identical(const Matrix& C, const Matrix& expected) {
  EXPECT_EQ(items_of(C.offsets()), items_of(expected.offsets()));
  EXPECT_EQ(items_of(C.columns()), items_of(expected.columns()));
  EXPECT_TRUE(same_bits(items_of(C.values()), items_of(expected.values())));
}

template <class Scalar>
using Factors = std::pair<HostMatrix<Scalar>, HostMatrix<Scalar>>;

template <class Scalar>
void expect_products(const Context<>& context, const std::vector<Factors<Scalar>>& pairs) {
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    if (skips_case()) continue;
    SCOPED_TRACE(k);
    const auto& [a, b] = pairs[k];
    const auto A = a.csr();
    const auto B = b.csr();
    const ProductPlan plan(context, A, B);
    const auto C = multiply(context, plan, A, B);
    Kokkos::deep_copy(C.values(), nan<Scalar>);
    multiply(context, plan, A, B, C);
    EXPECT_EQ(plan.entries(), C.nnz());
    expect_product(a, b, host_matrix(C));
  }
}

Lengths exactly(Size length) {
  return [=](Size) { return length; };
}

Lengths up_to(Random& random, Size length) {
  return [&random, length](Size) { return random.below(length + 1); };
}

/// Short rows, but for these.
Lengths with_long_rows(Random& random, const std::set<Size>& rows, Size length) {
  return [&random, rows, length](Size row) { return rows.count(row) > 0 ? length : random.below(4); };
}

TYPED_TEST(Multiply, MatchesAPlainLoopOnEveryKindOfPattern) {
  Random random(1);
  const auto draw = [&](const auto&... shape) { return random_factor<TypeParam>(random, shape...); };
  const auto none = exactly(0);
  const auto few = up_to(random, 12);
  const auto rare = [&](Size) { return random.below(90) == 0 ? 3 : 0; };
  expect_products<TypeParam>(this->context, {{draw(0, 0, none), draw(0, 0, none)},
                                             {draw(5, 0, none), draw(0, 7, none)},
                                             {draw(5, 4, few), draw(4, 0, none)},
                                             {draw(70, 50, none), draw(50, 60, few)},
                                             {draw(70, 50, few), draw(50, 60, none)},
                                             {draw(1, 1, exactly(1)), draw(1, 1, exactly(1))},
                                             {draw(301, 200, few), draw(200, 900, few)},
                                             {draw(301, 200, few), draw(200, 2, few)},
                                             {draw(900, 40, rare), draw(40, 500, few)},
                                             {draw(60, 400, exactly(110), 90), draw(400, 100, few, 10)},
                                             {draw(20, 90, exactly(200)), draw(90, 150, exactly(300))},
                                             {draw(40, 300, up_to(random, 40)), draw(300, 90000, up_to(random, 40))},
                                             {draw(3, 50, exactly(20)), draw(50, 2000000000, up_to(random, 30))}});
}

TYPED_TEST(Multiply, TakesDenseRowsAndColumns) {
  Random random(2);
  const auto draw = [&](const auto&... shape) { return random_factor<TypeParam>(random, shape...); };
  const auto few = up_to(random, 3);
  auto dense_column = with_pattern<TypeParam>(6000, 50, [&](Size) { return std::set<Size>{7, random.below(50)}; });
  dense_column.values = random.values<TypeParam>(static_cast<Size>(dense_column.values.size()));
  expect_products<TypeParam>(
      this->context, {{draw(9, 6000, with_long_rows(random, {0, 1, 4, 8}, 12000)), draw(6000, 3000, few)},
                      {draw(3, 6000, with_long_rows(random, {1}, 30000)), dense_column},
                      {draw(4, 6000, with_long_rows(random, {2}, 30000)), draw(6000, 9, exactly(0))},
                      {draw(9, 6000, [](Size row) { return row % 2 == 0 ? 700 * row + 7000 : 1500; }), dense_column},
                      {draw(12, 8, few), draw(8, 700000, with_long_rows(random, {0, 5}, 3000))}});
}

TEST(SparseMultiply, IsRightAtTheEdgesOfItsTablesAndWindows) {
  const Context context;
  std::vector<Factors<double>> pairs;
  for (const Size spacing : {1, 32}) {
    std::vector<Size> lengths;
    for (const Size edge : {24, 32, 48, 96, 128, 192, 256, 512, 1024}) {
      for (Size length = edge - 1; length <= edge + 1; ++length) lengths.push_back(length);
    }
    const auto prefix = [&](Size step) {
      return [&lengths, step](Size row) {
        std::set<Size> columns;
        for (Size k = 0; k < lengths[row]; ++k) columns.insert(k * step);
        return columns;
      };
    };
    const auto rows = static_cast<Size>(lengths.size());
    const auto diagonal = [](Size step) { return [step](Size row) { return std::set{row * step}; }; };
    pairs.emplace_back(with_pattern<double>(rows, 1025, prefix(1)),
                       with_pattern<double>(1025, 33000, diagonal(spacing)));
    pairs.emplace_back(with_pattern<double>(rows, rows, diagonal(1)),
                       with_pattern<double>(rows, 33000, prefix(spacing)));
  }
  pairs.emplace_back(with_row_lengths<double>({4096, 4097, 5120, 0, 5121}, 5121),
                     with_row_lengths<double>(std::vector(5121, 2.0), 2));
  expect_products(context, pairs);
}

/// A GPU gives a row few lanes only when there are many rows.
TEST(SparseMultiply, MatchesAPlainLoopOnManyRowsOfUnevenLength) {
  Random random(3);
  const auto uneven = [&](Size) { return random.below(300) == 0 ? random.below(200) : random.below(4); };
  expect_products<double>(Context(), {{random_factor<double>(random, 33001, 9000, uneven),
                                       random_factor<double>(random, 9000, 20000, uneven)}});
}

/// A GPU merges the rows of B if there are many rows, and none is long. A warp's rows may overflow its scratch.
TYPED_TEST(Multiply, MatchesAPlainLoopOnManyShortRows) {
  Random random(7);
  const Size rows = on_fibers ? 1101 : 34001;
  const auto draw = [&](const auto&... shape) { return random_factor<TypeParam>(random, shape...); };
  const auto one_row_of = [&](Size length) { return with_long_rows(random, {rows - 1}, length); };
  expect_products<TypeParam>(this->context,
                             {{draw(rows, rows, up_to(random, 8), 6), draw(rows, 300, up_to(random, 4), 3)},
                              {draw(rows, 900, exactly(8)), draw(900, 9000, up_to(random, 7))},
                              {draw(rows, 9000, one_row_of(9)), draw(9000, 50, up_to(random, 3))},
                              {draw(rows, 9, up_to(random, 3)), draw(9, 5, exactly(0))}});
}

TEST(SparseMultiply, MergesRowsThatCountFromOne) {
  const Context context;
  Random random(8);
  const auto a = random_factor<double>(random, on_fibers ? 1101 : 34001, 700, up_to(random, 6));
  const auto b = random_factor<double>(random, 700, 40, up_to(random, 4));
  BlockFormat format{1};
  format.base = 1;
  const auto C = multiply(context, to_bsr(context, a.csr(), format), to_bsr(context, b.csr(), format));
  expect_product(a, b, host_matrix(to_csr(context, C)));
}

TYPED_TEST(Multiply, GivesTheSameBitsInEveryForm) {
  Random random(4);
  const auto A = random_factor<TypeParam>(random, 200, 150, up_to(random, 12)).csr();
  const auto B = random_factor<TypeParam>(random, 150, 90, up_to(random, 12)).csr();
  const auto C = multiply(Space(), A, B);
  expect_product(host_matrix(A), host_matrix(B), host_matrix(C));
  expect_identical(multiply(this->context, ProductPlan(Space(), A, B), A, B), C);
  const Size room = C.nnz() + 5;
  const auto values = view_of(std::vector(room, poison<TypeParam>));
  expect_identical(
      multiply(this->context, A, B, view_of(std::vector(A.rows() + 2, -7)), view_of(std::vector(room, -7)), values), C);
  const auto all = items_of(values);
  EXPECT_TRUE(same_bits(std::vector(all.end() - 5, all.end()), std::vector(5, poison<TypeParam>)));
}

TYPED_TEST(Multiply, KeepsWhatCancelsAndSpreadsNoNan) {
  auto a = from_rows<TypeParam>({{1, -1, 0}, {0, 0, 2}});
  const auto B = from_rows<TypeParam>({{3, 0}, {3, 4}, {0, 5}}).csr();
  EXPECT_EQ(items_of(multiply(this->context, a.csr(), B).values()), numbers<TypeParam>({0, -4, 10}));
  a.values[0] = nan<TypeParam>;
  const auto values = items_of(multiply(this->context, a.csr(), B).values());
  EXPECT_FALSE(detail::is_finite(values[0]));
  EXPECT_EQ(std::vector(values.begin() + 1, values.end()), numbers<TypeParam>({-4, 10}));
}

TYPED_TEST(Multiply, KeepsBlocksOfEverySizeOrderAndBase) {
  Random random(5);
  const auto entries = [&](const auto& matrix) { return host_matrix(to_csr(this->context, matrix)); };
  for (const int n : {1, 2, 3, 6, 7, 33}) {
    if (skips_case()) continue;
    SCOPED_TRACE(n);
    const auto draw = [&](Size rows, Size cols) {
      const BlockFormat format{n, random.below(2) == 0 ? BlockOrder::row_major : BlockOrder::column_major,
                               static_cast<int>(random.below(2))};
      return to_bsr(this->context, random_factor<TypeParam>(random, rows, cols, up_to(random, 2)).csr(), format);
    };
    const auto R = draw(20, 60);
    const auto A = draw(60, 66);
    const auto P = draw(66, 42);
    const auto AP = multiply(this->context, A, P);
    EXPECT_TRUE(AP.format().size == n && AP.format().order == A.format().order && AP.format().base == A.format().base);
    expect_product(entries(A), entries(P), entries(AP));
    expect_product(entries(R), entries(AP), entries(galerkin(this->context, R, A, P)));
  }
}

/// Multigrid's product: the adjoint of P, whose blocks are k x m, times B, whose blocks are k x n.
template <class Scalar>
void expect_adjoint_product(const Context<>& context, const HostMatrix<Scalar>& P, const HostMatrix<Scalar>& B, int m,
                            int k, int n) {
  const auto pattern_of = [](HostMatrix<Scalar> A) {
    A.values.resize(A.columns.size());
    return A.csr();
  };
  const auto of_p = pattern_of(P);
  const auto of_b = pattern_of(B);
  const auto p = view_of(P.values);
  const auto b = view_of(B.values);
  detail::Workspace workspace(context);
  const auto left = detail::orient<Space, int, int>(context, workspace, Op::transpose, detail::blocks_of(of_p));
  const auto C = detail::product_pattern<Space, int, int>(context, "test", left, detail::blocks_of(of_b));
  const auto values = view_of(std::vector(C.columns.size() * m * n, nan<Scalar>));
  detail::product_values<Space, Scalar>(context, C,
                                        {left, detail::packed_blocks<Scalar>(p.data(), k, m).adjoint(),
                                         detail::blocks_of(of_b), detail::packed_blocks<Scalar>(b.data(), k, n)},
                                        values.data(), true);
  expect_product(adjoint_of(expanded(P, k, m)), expanded(B, k, n),
                 expanded<Scalar>({C.cols, items_of(C.offsets), items_of(C.columns), items_of(values)}, m, n));
}

TYPED_TEST(Multiply, TakesRectangularBlocksAndAnAdjoint) {
  Random random(6);
  const auto check = [&](Size rows, Size cols, Size band, int m, int k, int n) {
    if (skips_case()) return;
    SCOPED_TRACE(testing::Message() << m << " x " << k << " x " << n << " with " << rows << " rows");
    const auto P = random_factor<TypeParam>(random, rows, cols, up_to(random, 5), band, k * m);
    const auto B = random_factor<TypeParam>(random, rows, 90, with_long_rows(random, {3}, 200), 0, k * n);
    expect_adjoint_product(this->context, P, B, m, k, n);
  };
  for (const auto& [m, k, n] : std::vector<std::array<int, 3>>{
           {1, 1, 1}, {3, 3, 6}, {6, 3, 6}, {6, 6, 6}, {2, 2, 3}, {3, 2, 3}, {3, 3, 3}, {1, 4, 1}, {8, 1, 35}}) {
    check(60, 30, 3, m, k, n);
  }
  check(7000, 1, 0, 1, 1, 1);
  check(7000, 1, 0, 3, 2, 3);
}

TYPED_TEST(Multiply, GivesNewGalerkinValuesWithoutAllocating) {
  Random random(7);
  const auto p = random_factor<TypeParam>(random, 300, 40, up_to(random, 5), 3);
  const auto P = p.csr();
  const auto R = adjoint_of(p).csr();
  auto a = random_factor<TypeParam>(random, 300, 300, up_to(random, 9), 20);
  ProductPlan<> plan;
  plan = ProductPlan(this->context, R, a.csr(), P);
  const auto C = galerkin(this->context, plan, R, a.csr(), P);
  a.values = random.values<TypeParam>(static_cast<Size>(a.values.size()));
  const auto A = a.csr();
  EXPECT_EQ(activity_of([&] { galerkin(this->context, plan, R, A, P, C); }).allocations, 0);
  expect_product(adjoint_of(p), host_matrix(multiply(this->context, A, P)), host_matrix(C));
  expect_identical(galerkin(Space(), R, A, P), C);
}

TEST(SparseMultiply, NeedsNoMemoryForEachProduct) {
  const Context context;
  const auto A = with_row_lengths<double>(std::vector(100, 100.0), 100).csr();
  EXPECT_EQ(items_of(multiply(context, A, A).values()), std::vector(10000, 100.0));
  EXPECT_LT(context.peak_workspace(), 100 * 100 * 100 / 2);
}

TEST(SparseMultiply, RefusesWhatDoesNotFitBeforeWriting) {
  const Context context;
  const auto A = from_rows<double>({{1, 2}, {0, 3}}).csr();
  const auto L = from_rows<double>({{1, 0}, {2, 3}}).csr();
  const auto wide = from_rows<double>({{1, 0, 0}, {0, 1, 0}}).csr();
  const ProductPlan plan(context, A, A);
  const ProductPlan triple(context, A, A, A);
  const auto C = from_rows<double>({{9, 9}, {0, 9}}).csr();
  const auto offsets = view_of(std::vector(3, 9));
  const auto columns = view_of(std::vector(3, 9));
  const auto size = ErrorCode::invalid_size;
  const auto value = ErrorCode::invalid_value;
  const auto structure = ErrorCode::invalid_structure;
  EXPECT_TRUE(refuses(size, "A.cols() is 3 but B.rows() is 2", [&] { return multiply(context, wide, A); }));
  EXPECT_TRUE(refuses(size, "R.cols() is 3 but A.rows() is 2", [&] { return galerkin(context, wide, A, A); }));
  EXPECT_TRUE(refuses(size, "A.cols() is 3 but P.rows() is 2", [&] { return ProductPlan(context, A, wide, A); }));
  EXPECT_TRUE(
      refuses(size, "block size", [&] { return multiply(context, to_bsr(context, A, {1}), to_bsr(context, A, {2})); }));
  EXPECT_TRUE(refuses(structure, "A's pattern", [&] { multiply(context, plan, L, A, C); }));
  EXPECT_TRUE(refuses(structure, "B's pattern", [&] { multiply(context, plan, A, L, C); }));
  EXPECT_TRUE(refuses(structure, "C's pattern", [&] { multiply(context, plan, A, A, L); }));
  EXPECT_TRUE(refuses(structure, "R's pattern", [&] { galerkin(context, triple, L, A, A, C); }));
  EXPECT_TRUE(refuses(size, "P.cols() is 3", [&] { galerkin(context, triple, A, A, wide, C); }));
  expect_member("ProductPlan", plan, [&](const auto& member) { return multiply(context, member, A, A); });
  EXPECT_TRUE(refuses(value, "for three factors", [&] { multiply(context, triple, A, A, C); }));
  EXPECT_TRUE(refuses(value, "for two factors", [&] { galerkin(context, plan, A, A, A, C); }));
  EXPECT_TRUE(refuses(value, "overlap", [&] { multiply(context, plan, A, C, C); }));
  EXPECT_TRUE(refuses(value, "overlap", [&] { galerkin(context, triple, C, A, A, C); }));
  EXPECT_TRUE(refuses(value, "overlap", [&] { return multiply(context, A, A, offsets, columns, A.values()); }));
  EXPECT_TRUE(refuses(size, "values has room for 3",
                      [&] { return multiply(context, A, L, offsets, view_of(std::vector(4, 9)), C.values()); }));
  EXPECT_THAT(items_of(offsets), ElementsAre(9, 9, 9));
  EXPECT_THAT(items_of(C.values()), ElementsAre(9, 9, 9));
}

TEST(SparseMultiply, ReachesTheLimitOfItsOffsetsAndRefusesToPassIt) {
  const auto ones = [](int rows, int cols) { return with_row_lengths<double>(std::vector(rows, 1.0 * cols), cols); };
  const auto narrow = [](const HostMatrix<double>& A) { return A.csr<std::int16_t, std::int16_t>(); };
  const auto A = ones(151, 1);
  const auto B = ones(1, 217);
  expect_product(A, B, host_matrix(multiply(Space(), narrow(A), narrow(B))));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "32768",
                      [&] { return multiply(Space(), narrow(ones(128, 1)), narrow(ones(1, 256))); }));
}

TEST(SparseMultiply, TakesColumnsPast32Bits) {
  constexpr Size far = Size{1} << 45;
  const auto A = with_row_lengths<double>({300, 2}, 300).csr<Size, Size>();
  std::vector<Size> offsets{0};
  std::vector<Size> columns;
  for (Size row = 0; row < 300; ++row) {
    columns.insert(columns.end(), {5, row % 3 * far + 6});
    offsets.push_back(2 * row + 2);
  }
  const decltype(A) B(Space(), 300, 3 * far, view_of(offsets), view_of(columns), view_of(std::vector(600, 1.0)));
  const auto C = multiply(Space(), A, B);
  EXPECT_THAT(items_of(C.columns()), ElementsAre(5, 6, far + 6, 2 * far + 6, 5, 6, far + 6));
  EXPECT_THAT(items_of(C.values()), ElementsAre(300, 100, 100, 100, 2, 1, 1));
}

TEST_F(OutsideData, AProductWithTheAdjointMatchesAPlainLoop) {
  for_each_file("matrices", [](auto zero, const std::string& path, const Expected& /*expected*/) {
    const auto A = read_csr<decltype(zero)>(Space(), path);
    if (A.nnz() > 30000) return;
    const auto adjoint = adjoint_of(host_matrix(A));
    expect_product(host_matrix(A), adjoint, host_matrix(multiply(Space(), A, adjoint.csr())));
  });
}

}  // namespace
}  // namespace keel::test
