#include "support/spmv_paths.hpp"

namespace keel::test {
namespace {

template <class Scalar>
using Spmv = WithContext<Scalar>;
TYPED_TEST_SUITE(Spmv, Scalars, );

const std::array all_ops{Op::none, Op::transpose, Op::conjugate_transpose};

TYPED_TEST(Spmv, MeetsItsErrorBoundsOnEveryPattern) {
  Random random(1);
  for (const std::string& name : pattern_names) {
    SCOPED_TRACE(name);
    auto host = named_pattern<TypeParam>(name);
    host.values = random.values<TypeParam>(static_cast<Size>(host.values.size()), 6);
    const auto A = host.csr();
    const auto coefficients = random.values<TypeParam>(2);
    for (const Op op : all_ops) {
      expect_bounded_error<Kokkos::LayoutLeft>(host, A, op, 1, coefficients[0], coefficients[1], random);
    }
    expect_bounded_error<Kokkos::LayoutLeft>(host, A, Op::none, 5, TypeParam{1}, TypeParam{}, random);
    expect_bounded_error<Kokkos::LayoutRight>(host, A, Op::none, 3, coefficients[0], coefficients[1], random);
    expect_bounded_error<Kokkos::LayoutRight>(host, A, Op::transpose, 2, coefficients[0], TypeParam{}, random);
  }
}

TYPED_TEST(Spmv, MeetsItsErrorBoundsWithManyVectors) {
  Random random(2);
  std::size_t turn = 0;
  for (const std::string& name : pattern_names) {
    SCOPED_TRACE(name);
    auto host = named_pattern<TypeParam>(name);
    host.values = random.values<TypeParam>(static_cast<Size>(host.values.size()), 6);
    const auto coefficients = random.values<TypeParam>(2);
    const int vectors = std::array{4, 8, 13, 32, 37}[turn++ % 5];
    if (turn % 3 == 0) {
      expect_bounded_error<Kokkos::LayoutLeft>(host, host.csr(), Op::none, vectors, TypeParam{1}, TypeParam{}, random);
    } else {
      expect_bounded_error<Kokkos::LayoutRight>(host, host.csr(), Op::none, vectors, coefficients[0], coefficients[1],
                                                random);
    }
  }
}

TYPED_TEST(Spmv, ExtendedPrecisionIsExactWherePlainLosesEverything) {
  const bool single = std::is_same_v<RealOf<TypeParam>, float>;
  const double small = single ? 0x1p-14 : 0x1p-30;
  // Among 64 rows, the planned operator takes slices.
  for (const int rows : {1, 64}) {
    for (const int first : {0, 1}) {
      std::vector<double> row{-1, -1};
      std::vector<double> x{1, 1};
      row[first] = 1 + small;
      x[first] = 1 - small;
      for_each_path(from_rows<TypeParam>(std::vector(rows, row)).csr(), Op::none,
                    [&](const auto& A, Precision precision) {
                      if (precision == Precision::plain) return;
                      const auto y = view_of(std::vector(rows, nan<TypeParam>));
                      spmv(this->context, A, vector_of<TypeParam>(x), y, precision);
                      EXPECT_EQ(items_of(y), std::vector(rows, number<TypeParam>(-small * small)));
                    });
    }
  }
}

TEST(SpmvBits, RepeatOnARowThatCancels) {
  const int n = 30000;
  auto host = with_row_lengths<double>({n}, n);
  for (int k = 0; k < n; ++k) host.values[k] = std::array{1e16, 1.0, -1e16}.at(k % 3);
  const auto x = view_of(std::vector<double>(n, 1));
  const Context context;
  for_each_path(host.csr(), Op::none, [&](const auto& A, Precision precision) {
    std::set<double> results;
    const auto y = vector_of<double>({0});
    for (int run = 0; run < 100; ++run) {
      spmv(context, A, x, y, precision);
      results.insert(items_of(y)[0]);
    }
    EXPECT_EQ(results.size(), 1);
    EXPECT_TRUE(precision == Precision::plain || *results.begin() == 10000) << *results.begin();
  });
}

TYPED_TEST(Spmv, AZeroCoefficientHidesNan) {
  const double bad = nan<double>;
  for (const Op op : all_ops) {
    expect_product(1, from_rows<TypeParam>({{2, 0}, {0, 3}}).csr(), {1, 1}, 0, {bad, bad}, {2, 3}, op);
    expect_product(0, from_rows<TypeParam>({{bad, 0}, {0, 3}}).csr(), {1, bad}, 2, {5, 7}, {10, 14}, op);
  }
}

TYPED_TEST(Spmv, AMatrixWithoutEntriesStillScalesY) {
  for (const int cols : {0, 3}) {
    const CsrMatrix<TypeParam> A(this->context, 2, cols, view_of<int>({0, 0, 0}), {}, {});
    expect_product(1, A, std::vector<double>(cols, 1), 0, {5, 7}, {0, 0});
    expect_product(1, A, std::vector<double>(cols, 1), 2, {5, 7}, {10, 14});
  }
  expect_product(1, HostMatrix<TypeParam>{2}.csr(), {}, 2, {5, 7}, {10, 14}, Op::transpose);
  expect_product(1, HostMatrix<TypeParam>{2}.csr(), {1, 1}, 2, {}, {});
  expect_product(1, CsrMatrix<TypeParam>(), {}, 2, {}, {});
}

TYPED_TEST(Spmv, RowsOfOnesGiveTheirLengths) {
  const auto check = [](const std::vector<double>& lengths) {
    const auto cols = static_cast<Size>(*std::max_element(lengths.begin(), lengths.end()));
    expect_product(1, with_row_lengths<TypeParam>(lengths, cols).csr(), std::vector<double>(cols, 1), 0,
                   std::vector(lengths.size(), nan<double>), lengths);
  };
  check({1});
  check({100000});
  check({0, 5000, 0, 0, 1, 0});
  for (const double edge : {32, 128, 256, 512, 1024, 2048, 4096, 16384, 32768}) {
    for (const double length : {edge - 2, edge - 1, edge, edge + 1}) check({length, 0, length, 1, 0});
  }
}

TYPED_TEST(Spmv, TakesStridedVectorsAndLeavesTheirGapsAlone) {
  for (const Op op : all_ops) {
    for_each_path(from_rows<TypeParam>({{1, 0}, {0, 1}}).csr(), op, [&](const auto& A, Precision precision) {
      const auto x = vector_of<TypeParam>({1, nan<double>, nan<double>, 2, nan<double>, nan<double>});
      const auto y = vector_of<TypeParam>({9, 9, 9, 9});
      spmv(this->context, A, strided(x, 3), strided(y, 2), precision);
      EXPECT_EQ(items_of(y), numbers<TypeParam>({1, 9, 2, 9}));
    });
  }
}

TYPED_TEST(Spmv, ReadsCoefficientsFromTheSpace) {
  const auto coefficients = vector_of<TypeParam>({2, 3});
  for_each_path(from_rows<TypeParam>({{1, 2}, {0, 4}}).csr(), Op::none, [&](const auto& A, Precision precision) {
    const auto y = vector_of<TypeParam>({1, 10});
    spmv(this->context, Kokkos::subview(coefficients, 0), A, vector_of<TypeParam>({1, 1}),
         Kokkos::subview(coefficients, 1), y, precision);
    EXPECT_EQ(items_of(y), numbers<TypeParam>({9, 38}));
  });
}

TEST(SpmvChecks, RefuseBeforeWriting) {
  const auto A = from_rows<double>({{1, 2, 3}, {4, 5, 6}}).csr();
  const auto two = vector_of<double>({7, 7});
  const auto three = vector_of<double>({8, 8, 8});
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "x.extent(0) is 2 but", [&] { spmv(Space(), A, two, three); }));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_size, "x.extent(0) is 3 but", [&] { spmv(Space(), transposed(A), three, two); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "y.extent(0) is 1 but",
                      [&] { spmv(Space(), A, three, vector_of<double>({1})); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap",
                      [&] { spmv(Space(), A, three, Kokkos::subview(three, std::pair(1, 3))); }));
  EXPECT_THAT(items_of(two), ElementsAre(7, 7));
  EXPECT_THAT(items_of(three), ElementsAre(8, 8, 8));
}

TEST(SpmvWorkspace, ARepeatedProductAllocatesNothing) {
  const Context context;
  const auto A = named_pattern<double>("skewed").csr();
  for (const Op op : all_ops) {
    for_each_path(A, op, [&](const auto& operand, Precision precision) {
      const Kokkos::View<double*> x("x", detail::shape_of(operand).cols);
      const Kokkos::View<double*> y("y", detail::shape_of(operand).rows);
      spmv(context, operand, x, y, precision);
      EXPECT_EQ(activity_of([&] { spmv(context, operand, x, y, precision); }).allocations, 0);
    });
  }
}

}  // namespace
}  // namespace keel::test
