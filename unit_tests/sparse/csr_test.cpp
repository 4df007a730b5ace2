#include "support/matrices.hpp"

#include <keel/bsr_matrix.hpp>
#include <keel/csr_assembly.hpp>

#include <map>

namespace keel::test {
namespace {

template <class Scalar>
using Csr = WithContext<Scalar>;
TYPED_TEST_SUITE(Csr, Scalars, );

CsrMatrix<double> checked(Size rows, Size cols, const std::vector<int>& offsets, const std::vector<int>& columns) {
  return {Space(), rows, cols, view_of(offsets), view_of(columns), view_of(std::vector<double>(columns.size()))};
}

TEST(CsrChecks, NameTheFirstBadRow) {
  const auto refused = [](const char* text, const std::vector<int>& offsets, const std::vector<int>& columns) {
    return refuses(ErrorCode::invalid_structure, text, [&] { return checked(3, 4, offsets, columns); });
  };
  EXPECT_TRUE(refused("row 0 starts at offset 1", {1, 1, 2, 2}, {0, 1}));
  EXPECT_TRUE(refused("row 1 starts at offset 2 but ends at 1", {0, 2, 1, 2}, {0, 1}));
  EXPECT_TRUE(refused("the last offset is 3 but there are 2", {0, 1, 2, 3}, {0, 1}));
  EXPECT_TRUE(refused("row 1 has column 4 but there are 4", {0, 1, 2, 3}, {0, 4, 9}));
  EXPECT_TRUE(refused("row 2 has column -1", {0, 0, 0, 1}, {-1}));
  EXPECT_TRUE(refused("row 1 has column 1 after column 2", {0, 1, 3, 5}, {3, 2, 1, 1, 0}));
  EXPECT_TRUE(refused("row 0 has column 1 after column 1", {0, 5, 5, 5}, {1, 1, 1, 1, 1}));
}

TEST(CsrChecks, RefuseArraysOfTheWrongLength) {
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "rows + 1 is 4", [] { return checked(3, 4, {0, 0}, {}); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "cols is negative", [] { return checked(0, -1, {0}, {}); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "32-bit", [] { return checked(0, Size{1} << 31, {0}, {}); }));
}

TEST(CsrChecks, TheTagTrustsTheStructure) {
  const CsrMatrix A(unchecked, 1, 2, view_of<int>({0, 2}), view_of<int>({1, 0}), view_of<double>({1, 2}));
  EXPECT_EQ(A.nnz(), 2);
}

TYPED_TEST(Csr, SharesViewsOfConstAndKeepsThemAlive) {
  const Kokkos::View<const int*> offsets = view_of<int>({0, 2});
  const Kokkos::View<const int*> columns = view_of<int>({0, 1});
  Kokkos::View<const TypeParam*> values = vector_of<TypeParam>({3, 4});
  const auto expected = items_of(values);
  const CsrMatrix A(this->context, 1, 2, offsets, columns, values);
  const BsrMatrix B(unchecked, 1, 2, offsets, columns, values, BlockFormat{1});
  static_assert(std::is_same_v<decltype(A), const CsrMatrix<TypeParam>>);
  static_assert(std::is_same_v<decltype(B), const BsrMatrix<TypeParam>>);
  EXPECT_EQ(A.values().data(), values.data());
  EXPECT_EQ(B.values().data(), values.data());

  const detail::Unmanaged<const TypeParam, detail::DefaultMemory> borrowed(values.data(), 2);
  EXPECT_EQ(CsrMatrix(unchecked, 1, 2, offsets, columns, borrowed).values().data(), values.data());
  values = {};
  EXPECT_EQ(A.values().use_count(), 2);
  EXPECT_EQ(items_of(A.values()), expected);
}

TYPED_TEST(Csr, TripletsAreSortedAndSummedInTheirOrder) {
  Random random(1);
  for (const auto& [rows, cols, count] : {std::array<Size, 3>{0, 0, 0},
                                          {3, 2, 0},
                                          {1, 5, 900},
                                          {300, 70000, 50000},
                                          {900, 9, 40000},
                                          {3, 5000, 30000},
                                          {200, 99, 25600}}) {
    const auto values = random.values<TypeParam>(count, 20);
    std::vector<int> row_indices;
    std::vector<int> column_indices;
    std::map<std::pair<Size, Size>, TypeParam> expected;
    for (const TypeParam& value : values) {
      row_indices.push_back(static_cast<int>(random.below(rows)));
      column_indices.push_back(static_cast<int>(random.below(cols)));
      expected[{row_indices.back(), column_indices.back()}] += value;
    }
    const auto A =
        csr_from_triplets(this->context, rows, cols, view_of(row_indices), view_of(column_indices), view_of(values));
    const CsrMatrix valid(this->context, rows, cols, A.offsets(), A.columns(), A.values());
    decltype(expected) found;
    host_matrix(valid).each(Op::none, [&](Size row, Size column, TypeParam value) { found[{row, column}] = value; });
    EXPECT_TRUE(found == expected) << rows << " x " << cols;
  }
}

TYPED_TEST(Csr, UnsortedRowsAreSortedAndRepeatsAdded) {
  const auto A =
      host_matrix(csr_from_unsorted(this->context, 3, 3, view_of<int>({0, 5, 5, 7}),
                                    view_of<int>({1, 1, 1, 1, 1, 2, 0}), vector_of<TypeParam>({0, 1, 2, 3, 4, 5, 6})));
  EXPECT_THAT(A.offsets, ElementsAre(0, 1, 1, 3));
  EXPECT_THAT(A.columns, ElementsAre(1, 0, 2));
  EXPECT_EQ(A.values, numbers<TypeParam>({10, 6, 5}));
}

TEST(CsrAssembly, NamesAnEntryOutsideTheMatrix) {
  const auto values = view_of<double>({1, 1});
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "triplet 1 is at (2, 0)", [&] {
    return csr_from_triplets(Space(), 2, 2, view_of<int>({0, 2}), view_of<int>({0, 0}), values);
  }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 1 has column 7", [&] {
    return csr_from_unsorted(Space(), 2, 2, view_of<int>({0, 1, 2}), view_of<int>({0, 7}), values);
  }));
}

TYPED_TEST(Csr, MovesToTheHostAndBack) {
  const auto original = from_rows<TypeParam>({{1, 0, 2}, {0, 0, 0}, {0, 3, 0}});
  const auto on_host = to_host(this->context, original.csr());
  EXPECT_EQ(on_host.values()(2), TypeParam{3});
  EXPECT_EQ(host_matrix(to_device(this->context, on_host)).dense(), original.dense());
}

}  // namespace
}  // namespace keel::test
