// Dirichlet elimination, scaling and submatrices, against dense loops.
#include "support/solving.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_operations.hpp>
#include <keel/dirichlet.hpp>

namespace keel::test {
namespace {

constexpr Size unknowns = 96;

template <class Scalar>
struct InPlace : WithContext<Scalar> {
  Random random{8};
  HostMatrix<Scalar> host = random_system<Scalar>(unknowns, true, random);

  /// Calls `check(A)` on fresh copies of the matrix, in CSR and in blocks.
  template <class Check>
  void in_every_format(const Check& check) {
    check(host.csr());
    check(to_bsr(this->context, host.csr(), {3}));
    check(to_bsr(this->context, host.csr(), {4, BlockOrder::column_major, 1}));
  }

  template <class Matrix>
  std::vector<Scalar> entries_of(const Matrix& A) {
    return host_matrix(detail::as_csr(this->context, A)).dense();
  }
};
TYPED_TEST_SUITE(InPlace, Scalars, );

TYPED_TEST(InPlace, DirichletRowsKeepTheSymmetryAndCorrectB) {
  this->host.values[0] = 0;
  const std::vector<int> rows{40, 0, 95, 41, 40, 7};
  const auto values = this->random.template values<TypeParam>(6);
  const auto b = this->random.template values<TypeParam>(unknowns);
  std::map<Size, TypeParam> fixed;
  for (std::size_t k = 0; k < rows.size(); ++k) fixed[rows[k]] = values[k];
  const auto before = this->host.dense();

  this->in_every_format([&](const auto& A) {
    const auto rhs = view_of(b);
    const auto lifted = view_of(b);
    lift_dirichlet(this->context, view_of(rows), view_of(values), A, lifted);
    ASSERT_EQ(this->entries_of(A), before);
    eliminate_dirichlet(this->context, view_of(rows), view_of(values), A, rhs);
    const auto after = this->entries_of(A);
    const auto corrected = items_of(rhs);
    EXPECT_EQ(items_of(lifted), corrected);
    for (Size i = 0; i < unknowns; ++i) {
      ExactSum<TypeParam> exact;
      if (fixed.count(i) == 0) exact.add(b[i], TypeParam{1});
      for (Size j = 0; j < unknowns; ++j) {
        const bool cleared = i != j && fixed.count(i) + fixed.count(j) > 0;
        ASSERT_EQ(after[i * unknowns + j], cleared      ? TypeParam{}
                                           : i + j == 0 ? TypeParam{1}
                                                        : before[i * unknowns + j]);
        if (fixed.count(j) > 0)
          exact.add(fixed.count(i) > 0 ? after[i * unknowns + j] : -before[i * unknowns + j], fixed[j]);
      }
      ASSERT_TRUE(exact.bounds(corrected[i], Precision::plain)) << i;
    }
  });
}

TYPED_TEST(InPlace, ASecondEliminationMayOnlyRepeatItsValues) {
  const auto rows = view_of<int>({40, 7});
  const auto values = view_of(this->random.template values<TypeParam>(2));
  const auto others = view_of(this->random.template values<TypeParam>(2));
  this->in_every_format([&](const auto& A) {
    const auto b = view_of(this->random.template values<TypeParam>(unknowns));
    eliminate_dirichlet(this->context, rows, values, A, b);
    const auto once = items_of(b);
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "unknown 7 was already eliminated",
                        [&] { eliminate_dirichlet(this->context, rows, others, A, b); }));
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "keel::lift_dirichlet",
                        [&] { eliminate_dirichlet(this->context, view_of<int>({3, 40}), others, A, b); }));
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "as it was assembled",
                        [&] { lift_dirichlet(this->context, rows, others, A, b); }));
    eliminate_dirichlet(this->context, rows, values, A, b);
    EXPECT_EQ(items_of(b), once);
  });
}

/// A square matrix that stores all these entries, zeros too.
CsrMatrix<double> stored(int n, const std::vector<double>& entries) {
  std::vector<int> offsets(n + 1);
  std::vector<int> columns(entries.size());
  for (int i = 0; i <= n; ++i) offsets[i] = i * n;
  for (int k = 0; k < n * n; ++k) columns[k] = k % n;
  return {Space(), n, n, view_of(offsets), view_of(columns), view_of(entries)};
}

std::vector<double> b_after(const CsrMatrix<double>& A, const std::vector<double>& load, const std::vector<int>& rows,
                            const std::vector<double>& values) {
  const auto b = view_of(load);
  eliminate_dirichlet(Space(), view_of(rows), view_of(values), A, b);
  return items_of(b);
}

TEST(Dirichlet, LiftingServesNewValues) {
  const auto line =
      from_rows<double>({{1, -1, 0, 0, 0}, {-1, 2, -1, 0, 0}, {0, -1, 2, -1, 0}, {0, 0, -1, 2, -1}, {0, 0, 0, -1, 1}});
  const auto A = line.csr();
  EXPECT_THAT(b_after(A, {0, 0, 0, 0, 0}, {0, 4}, {1, 0}), ElementsAre(1, 1, 0, 0, 0));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "unknown 0 was already eliminated",
                      [&] { return b_after(A, {0, 0, 0, 0, 0}, {0, 4}, {2, 0}); }));
  const auto b = vector_of<double>({0, 0, 0, 0, 0});
  lift_dirichlet(Space(), view_of<int>({0, 4}), vector_of<double>({2, 0}), line.csr(), b);
  EXPECT_THAT(items_of(b), ElementsAre(2, 2, 0, 0, 0));  // A times (2, 1.5, 1, 0.5, 0)

  // Zeros with a new load, and a list that overlaps the first with a value that is equal but for rounding.
  EXPECT_THAT(b_after(A, {7, 7, 7, 7, 7}, {0, 4}, {0, 0}), ElementsAre(0, 7, 7, 7, 0));
  EXPECT_THAT(b_after(A, {1, 1, 0, 0, 0}, {0, 1, 4}, {1, 3, 1e-16}), ElementsAre(1, 6, 3, 0, 1e-16));
}

TEST(Dirichlet, StoredZerosAloneAreNoSignOfAnElimination) {
  // A lumped matrix, a corner with a zero coupling, and a void node.
  EXPECT_THAT(b_after(stored(3, {2, 0, 0, 0, 2, 0, 0, 0, 2}), {1, 1, 1}, {0}, {3}), ElementsAre(6, 1, 1));
  EXPECT_THAT(b_after(stored(4, {2, -1, 0, 0, -1, 2, -1, 0, 0, -1, 2, -1, 0, 0, -1, 2}), {1, 1, 1, 1}, {0, 1}, {3, 4}),
              ElementsAre(6, 8, 5, 1));
  EXPECT_THAT(b_after(stored(3, {0, 0, 0, 0, 2, -1, 0, -1, 2}), {1, 1, 1}, {0}, {3}), ElementsAre(3, 1, 1));
  // The same corner, in rows that the caller has cleared.
  EXPECT_THAT(b_after(stored(4, {1, 0, 0, 0, 0, 1, 0, 0, 0, -1, 2, -1, 0, 0, -1, 2}), {1, 1, 1, 1}, {0, 1}, {3, 4}),
              ElementsAre(3, 4, 5, 1));
}

TYPED_TEST(InPlace, RowsAndColumnsAreScaled) {
  std::vector<TypeParam> d(unknowns);
  for (Size i = 0; i < unknowns; ++i)
    d[i] = number<TypeParam>(std::ldexp(i % 3 == 0 ? -1 : 1, static_cast<int>(i % 7)));
  const std::vector<TypeParam> e(d.rbegin(), d.rend());
  auto expected = this->host.dense();
  for (Size k = 0; k < unknowns * unknowns; ++k) expected[k] *= d[k / unknowns] * e[k % unknowns];
  this->in_every_format([&](const auto& A) {
    scale_rows(this->context, view_of(d), A);
    scale_columns(this->context, view_of(e), A);
    EXPECT_EQ(this->entries_of(A), expected);
  });
}

TYPED_TEST(InPlace, SubmatricesFollowTheirLists) {
  const auto all = this->host.dense();
  for (const auto& [height, width] : {std::pair(0, 5), {5, 0}, {1, 1}, {150, 40}, {30, 96}}) {
    std::vector<int> rows(height);
    std::vector<int> columns(width);
    for (int& row : rows) row = static_cast<int>(this->random.below(unknowns));
    for (int j = 0; j < width; ++j) columns[j] = static_cast<int>((35 * j + 3) % unknowns);
    std::vector<TypeParam> expected;
    for (const int row : rows) {
      for (const int column : columns) expected.push_back(all[row * unknowns + column]);
    }
    const auto part = host_matrix(submatrix(this->context, this->host.csr(), view_of(rows), view_of(columns)));
    EXPECT_EQ(part.csr().cols(), width);
    EXPECT_EQ(part.dense(), expected);
  }
}

TEST(InPlaceChecks, BadListsAreRefusedBeforeAnythingIsWritten) {
  const auto A = from_rows<double>({{1, 2, 0}, {3, 0, 4}, {0, 5, 6}}).csr();
  const auto b = vector_of<double>({1, 2, 3});
  const auto two = vector_of<double>({7, 8});
  const auto fix = [&](const std::vector<int>& rows) {
    return [=] { eliminate_dirichlet(Space(), view_of(rows), two, A, b); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "rows(1) is 3, outside 0 to 2", fix({0, 3})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "rows(0) is -1", fix({-1, 0})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 1 has no diagonal entry", fix({0, 1})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "values.extent(0) is 2", fix({0})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap",
                      [&] { eliminate_dirichlet(Space(), view_of<int>({0, 2, 2}), b, A, b); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "d.extent(0) is 2", [&] { scale_rows(Space(), two, A); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap",
                      [&] { scale_columns(Space(), Kokkos::View<double*>(A.values().data(), 3), A); }));
  const auto part = [&](const std::vector<int>& rows, const std::vector<int>& columns) {
    return [=] { return submatrix(Space(), A, view_of(rows), view_of(columns)); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "rows(0) is 3", part({3}, {0})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "columns(1) is -2", part({0}, {0, -2})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "columns holds 1 twice", part({0}, {1, 2, 1})));
  EXPECT_THAT(items_of(A.values()), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(items_of(b), ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace keel::test
