#include "support/matrices.hpp"
#include "support/outside_data.hpp"

#include <keel/add.hpp>
#include <keel/bsr_conversions.hpp>
#include <keel/csr_assembly.hpp>
#include <keel/csr_file.hpp>
#include <keel/csr_operations.hpp>
#include <keel/frobenius.hpp>
#include <keel/generators.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using Add = WithContext<Scalar>;
TYPED_TEST_SUITE(Add, Scalars, );

/// Each row holds up to `length(row)` columns, all of them `residue` modulo `modulus`.
template <class Scalar>
HostMatrix<Scalar> random_summand(Random& random, Size rows, Size cols, const std::function<Size(Size)>& length,
                                  Size modulus = 1, Size residue = 0) {
  auto A = with_pattern<Scalar>(rows, cols, [&](Size row) {
    std::set<Size> columns;
    for (Size k = length(row); k > 0; --k) columns.insert(random.below(cols) / modulus * modulus + residue);
    return columns;
  });
  A.values = random.values<Scalar>(static_cast<Size>(A.values.size()));
  return A;
}

/// C has the union of the patterns, and the values of the dense sum.
template <class Scalar>
void expect_sum(Scalar alpha, const HostMatrix<Scalar>& A, Scalar beta, const HostMatrix<Scalar>& B,
                const HostMatrix<Scalar>& C) {
  std::vector<std::set<Size>> either(A.rows());
  for (const auto* operand : {&A, &B}) operand->each(Op::none, [&](Size i, Size j, Scalar) { either[i].insert(j); });
  const auto pattern = with_pattern<Scalar>(A.rows(), A.cols, [&](Size row) { return either[row]; });
  ASSERT_EQ(C.cols, A.cols);
  ASSERT_EQ(C.offsets, pattern.offsets);
  ASSERT_EQ(C.columns, pattern.columns);
  const auto a = A.dense();
  const auto b = B.dense();
  Size wrong = 0;
  C.each(Op::none, [&](Size i, Size j, Scalar value) {
    ExactSum<Scalar> sum;
    sum.add(alpha, a[i * A.cols + j]);
    sum.add(beta, b[i * A.cols + j]);
    wrong += sum.bounds(value, Precision::plain) ? 0 : 1;
  });
  EXPECT_EQ(wrong, 0);
}

template <class Scalar>
void expect_every_form(const Context<>& context, const HostMatrix<Scalar>& a, const HostMatrix<Scalar>& b) {
  if (skips_case()) return;
  const auto alpha = number<Scalar>(0.7, -0.2);
  const auto beta = number<Scalar>(-1.3, 0.4);
  const auto A = a.csr();
  const auto B = b.csr();
  const auto C = add(context, alpha, A, beta, B);
  expect_sum(alpha, a, beta, b, host_matrix(C));

  const Size room = A.nnz() + B.nnz();
  const auto own = add(context, alpha, A, beta, B, view_of(std::vector(A.rows() + 2, -7)),
                       view_of(std::vector(room, -7)), view_of(std::vector(room, nan<Scalar>)));
  EXPECT_EQ(items_of(own.offsets()), items_of(C.offsets()));
  EXPECT_EQ(items_of(own.columns()), items_of(C.columns()));
  EXPECT_TRUE(same_bits(items_of(own.values()), items_of(C.values())));

  const AddPlan plan(context, A, B);
  const Kokkos::View<Scalar> on_device("beta");
  Kokkos::deep_copy(on_device, alpha);
  Kokkos::deep_copy(C.values(), nan<Scalar>);
  add(context, plan, beta, A, on_device, B, C);
  expect_sum(beta, a, alpha, b, host_matrix(C));
}

TYPED_TEST(Add, MatchesTheDenseSumOnEveryKindOfPattern) {
  Random random(1);
  const auto draw = [&](auto... shape) { return random_summand<TypeParam>(random, shape...); };
  const auto none = [](Size) { return 0; };
  const auto few = [&](Size) { return random.below(12); };
  const auto rare = [&](Size) { return random.below(900) == 0 ? 3 : 0; };
  const auto one_huge = [&](Size row) { return row == 2 ? 30000 : random.below(3); };
  const auto same = draw(700, 500, few);
  const auto long_row = draw(5, 20000, one_huge);
  const std::vector<std::pair<HostMatrix<TypeParam>, HostMatrix<TypeParam>>> pairs{
      {draw(0, 0, none), draw(0, 0, none)},
      {draw(5, 0, none), draw(5, 0, none)},
      {draw(9000, 3, none), draw(9000, 3, none)},
      {draw(700, 500, none), same},
      {same, draw(700, 500, none)},
      {same, same},
      {draw(900, 40, few, 2, 0), draw(900, 40, few, 2, 1)},
      {draw(2000, 15, few), draw(2000, 15, few)},
      {draw(30000, 4, rare), draw(30000, 4, rare)},
      {long_row, long_row},
      {long_row, draw(5, 20000, one_huge)},
      {draw(5, 20000, few), long_row}};
  for (std::size_t k = 0; k < pairs.size(); ++k) {
    SCOPED_TRACE(k);
    expect_every_form(this->context, pairs[k].first, pairs[k].second);
  }
}

TEST(SparseAdd, IsRightWhereverASegmentOrATileEnds) {
  const Context context;
  for (const int edge : {detail::segment_items, detail::tile_items, 2 * detail::tile_items}) {
    for (int length = edge / 2 - 3; length <= edge / 2 + 2; ++length) {
      for (const double first : {0, 1}) {
        const auto B = with_row_lengths<double>({0, 1.0 * length, 1, 0}, edge);
        expect_every_form(context, with_row_lengths<double>({first, 1.0 * length, 0, 2}, edge), B);
      }
    }
  }
}

TYPED_TEST(Add, AddsBlocksOfEverySizeOrderAndBase) {
  Random random(2);
  for (const int n : {1, 2, 3, 6, 17}) {
    const auto draw = [&](BlockOrder order) {
      const auto few = [&](Size) { return random.below(3); };
      return to_bsr(this->context, random_summand<TypeParam>(random, 300, 200, few).csr(), {n, order, n % 2});
    };
    const auto entries = [&](const auto& matrix) { return host_matrix(to_csr(this->context, matrix)); };
    const auto A = draw(BlockOrder::column_major);
    const auto B = draw(n % 3 == 0 ? BlockOrder::row_major : BlockOrder::column_major);
    const auto C = add(this->context, 2, A, -3, B);
    expect_sum<TypeParam>(2, entries(A), -3, entries(B), entries(C));
    add(this->context, AddPlan(this->context, A, B), 5, A, 1, B, C);
    expect_sum<TypeParam>(5, entries(A), 1, entries(B), entries(C));
  }
}

TYPED_TEST(Add, KeepsWhatCancelsAndHidesAnOperandWithoutWeight) {
  const auto A = from_rows<TypeParam>({{1, 2, 0, 0, 0}, {0, 0, 0, 0, 0}}).csr();
  const auto B = from_rows<TypeParam>({{1, 0, 0, 0, 0}, {0, 4, 0, 0, 0}}).csr();
  const auto C = add(this->context, 1, A, -1, B);
  EXPECT_EQ(C.cols(), 5);
  EXPECT_EQ(items_of(C.values()), numbers<TypeParam>({0, 2, -4}));
  Kokkos::deep_copy(B.values(), nan<TypeParam>);
  EXPECT_EQ(items_of(add(this->context, 3, A, 0, B).values()), numbers<TypeParam>({3, 6, 0}));
  EXPECT_EQ(items_of(add(this->context, 0, B, 3, A).values()), numbers<TypeParam>({3, 6, 0}));
}

TEST(SparseAdd, MergesRepeatsThatWereSummedOnEntry) {
  const auto row = [](const std::vector<double>& values) {
    const auto count = static_cast<int>(values.size());
    return csr_from_unsorted(Space(), 1, 1, view_of(std::vector{0, count}), view_of(std::vector(count, 0)),
                             view_of(values));
  };
  EXPECT_THAT(items_of(add(Space(), 1, row({1, 2}), 1, row({4})).values()), ElementsAre(7));
}

TEST(SparseAdd, UpdatesEitherOperandInPlaceWithoutAllocatingOrCopying) {
  const Context context;
  const auto M = from_rows<double>({{1, 2}, {0, 3}}).csr();
  const auto K = from_rows<double>({{4, 0}, {0, 8}}).csr();
  const AddPlan plan(context, M, K);
  const Activity activity = activity_of([&] { add(context, plan, 1, M, 0.5, K, M); });
  EXPECT_THAT(items_of(M.values()), ElementsAre(3, 2, 7));
  EXPECT_EQ(activity.allocations + activity.copies, 0);
  add(context, AddPlan(context, K, M), -0.25, K, 2, M, M);
  EXPECT_THAT(items_of(M.values()), ElementsAre(5, 4, 12));
}

TEST(SparseAdd, RefusesWhatDoesNotFitBeforeWriting) {
  const Context context;
  const auto A = from_rows<double>({{1, 2}, {0, 3}}).csr();
  const auto I = from_rows<double>({{1, 0}, {0, 1}}).csr();
  const auto wide = from_rows<double>({{1, 0, 0}, {0, 1, 0}}).csr();
  const AddPlan plan(context, A, I);
  const auto offsets = view_of(std::vector(3, 9));
  const auto values = view_of(std::vector(3, 9.0));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "B.cols() is 3", [&] { return add(context, 1, A, 1, wide); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "B.cols() is 3", [&] { return frobenius_distance(context, A, wide); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "block size",
                      [&] { return add(context, 1, to_bsr(context, A, {1}), 1, to_bsr(context, A, {2})); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A's number of entries", [&] { add(context, plan, 1, I, 1, A, A); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "C's number of entries", [&] { add(context, plan, 1, A, 1, I, I); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "columns has room for 2",
                      [&] { return add(context, 1, A, 1, I, offsets, view_of(std::vector(2, 9)), values); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap",
                      [&] { return add(context, 1, A, 1, I, offsets, view_of(std::vector(3, 9)), A.values()); }));
  EXPECT_THAT(items_of(offsets), ElementsAre(9, 9, 9));
  EXPECT_THAT(items_of(values), ElementsAre(9, 9, 9));
}

TEST(SparseAdd, ReachesTheLimitOfItsOffsetsAndRefusesToPassIt) {
  const auto rows = [](double first, double second) { return with_row_lengths<double>({first, second}, 32767); };
  const auto narrow = [](const HostMatrix<double>& A) { return A.csr<std::int16_t, std::int16_t>(); };
  const auto A = rows(20000, 0);
  const auto fits = rows(19000, 12767);
  expect_sum(1.0, A, 1.0, fits, host_matrix(add(Space(), 1, narrow(A), 1, narrow(fits))));
  const auto B = narrow(rows(0, 20000));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "40000", [&] { return add(Space(), 1, narrow(A), 1, B); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "40000", [&] { return AddPlan(Space(), narrow(A), B); }));
  expect_sum(1.0, A, 1.0, fits, host_matrix(add(Space(), 1, A.csr<Size, Size>(), 1, fits.csr<Size, Size>())));
}

TYPED_TEST(Add, MeasuresADifferenceOverTheUnionWithoutOverflow) {
  auto a = from_rows<TypeParam>({{3, 0}, {0, 1}});
  const auto b = from_rows<TypeParam>({{0, 4}, {0, 1}});
  EXPECT_EQ(frobenius_distance(this->context, a.csr(), b.csr()), 5);
  a.values = {number<TypeParam>(0, 0), number<TypeParam>(1, 3)};
  EXPECT_EQ(frobenius_distance(this->context, a.csr(), b.csr()), detail::is_complex<TypeParam> ? 5 : 4);
  const auto huge = detail::largest<RealOf<TypeParam>> / 8;
  a.values = {3 * huge, 4 * huge};
  EXPECT_NEAR(frobenius_norm(this->context, a.csr()) / huge, 5, 1e-5);
}

template <class Scalar>
void expect_round_trip(const CsrMatrix<Scalar>& A, const CsrMatrix<Scalar>& B) {
  const Context context;
  const auto back = add(context, 1, add(context, 1, A, 1, B), -1, A);
  EXPECT_LE(frobenius_distance(context, back, B),
            3 * detail::unit_roundoff<RealOf<Scalar>> * (frobenius_norm(context, A) + frobenius_norm(context, B)));
}

TYPED_TEST(Add, GivesBBackOnTheLaplacian) {
  expect_round_trip(laplace2d<TypeParam>(this->context, 64), powerlaw<TypeParam>(this->context, 12));
  expect_round_trip(mesh<TypeParam>(this->context, 4096), laplace2d<TypeParam>(this->context, 64));
}

TEST_F(OutsideData, ASumLessOneTermGivesTheOtherBack) {
  for_each_file("matrices", [](auto zero, const std::string& path, const Expected& /*expected*/) {
    const auto A = read_csr<decltype(zero)>(Space(), path);
    expect_round_trip(A, A.rows() == A.cols() ? to_csr(Space(), transposed(A)) : A);
  });
}

}  // namespace
}  // namespace keel::test
