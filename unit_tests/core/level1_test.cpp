#include "support/exact.hpp"

#include <keel/level1.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using Level1 = WithContext<Scalar>;
TYPED_TEST_SUITE(Level1, Scalars, );

const std::vector<Size> edge_lengths{0, 1, 7, 8, 33, 1023, 1025, 4096, 4097, 30011};

TEST(ExactSum, KeepsWhatFloatingPointLoses) {
  ExactSum<double> sum;
  sum.add(0x1p100, 3);
  sum.add(1 + 0x1p-52, 1 + 0x1p-52, -1);
  sum.add(-0x1p100, 1, 3);
  sum.add(1 + 0x1p-51, 1);
  EXPECT_EQ(sum.rounded(), -0x1p-104);

  ExactSum<double> one;
  one.add(1, 1);
  EXPECT_TRUE(one.bounds(1, Precision::extended));
  EXPECT_FALSE(one.bounds(1 + 0x1p-52, Precision::extended));
  EXPECT_FALSE(one.bounds(1 + 0x1p-50, Precision::plain));
}

TYPED_TEST(Level1, DotsMeetTheirErrorBounds) {
  Random random(1);
  for (const Size n : edge_lengths) {
    const auto x = random.values<TypeParam>(n, 8);
    const auto y = random.values<TypeParam>(3 * n, 8);
    ExactSum<TypeParam> conjugated;
    ExactSum<TypeParam> unconjugated;
    for (Size i = 0; i < n; ++i) {
      conjugated.add(detail::conjugate(x[i]), y[3 * i]);
      unconjugated.add(x[i], y[3 * i]);
    }
    const auto all_y = view_of(y);
    for (const Precision precision : {Precision::plain, Precision::extended}) {
      EXPECT_TRUE(conjugated.bounds(dot(this->context, view_of(x), strided(all_y, 3), precision), precision)) << n;
      EXPECT_TRUE(unconjugated.bounds(dotu(this->context, view_of(x), strided(all_y, 3), precision), precision)) << n;
    }
  }
}

TYPED_TEST(Level1, ExtendedDotKeepsTheRoundingOfProducts) {
  const double small = std::is_same_v<RealOf<TypeParam>, float> ? 0x1p-14 : 0x1p-30;
  const auto extended = [&](const std::vector<double>& x, const std::vector<double>& y) {
    return dot(this->context, vector_of<TypeParam>(x), vector_of<TypeParam>(y), Precision::extended);
  };
  EXPECT_EQ(extended({1 + small, -1}, {1 - small, 1}), number<TypeParam>(-small * small));
  EXPECT_EQ(extended({-1, 1 + small}, {1, 1 - small}), number<TypeParam>(-small * small));
  EXPECT_EQ(detail::real_part(extended({inf<double>, 1}, {1, 1})), inf<RealOf<TypeParam>>);
}

TYPED_TEST(Level1, SumAndNormsMatchExactArithmetic) {
  Random random(2);
  for (const Size n : edge_lengths) {
    const auto x = random.values<TypeParam>(n);
    ExactSum<TypeParam> total;
    long double magnitudes = 0;
    long double squares = 0;
    for (const TypeParam& value : x) {
      total.add(value, TypeParam{1});
      const long double size = std::hypot<long double>(detail::real_part(value), detail::imag_part(value));
      magnitudes += size;
      squares += size * size;
    }
    const double tolerance = static_cast<double>(n + 2) * detail::unit_roundoff<RealOf<TypeParam>>;
    EXPECT_TRUE(total.bounds(sum(this->context, view_of(x)), Precision::plain)) << n;
    EXPECT_LE(std::abs(nrm1(this->context, view_of(x)) - magnitudes), tolerance * magnitudes) << n;
    EXPECT_LE(std::abs(nrm2(this->context, view_of(x)) - std::sqrt(squares)), tolerance * std::sqrt(squares)) << n;
  }
}

TEST(IntegerSum, IsExactPastTheCapOnChunks) {
  const Kokkos::View<int*> ones("ones", 40'000'003);
  Kokkos::deep_copy(ones, 1);
  EXPECT_EQ(sum(Space(), ones), 40'000'003);
}

TYPED_TEST(Level1, Nrm2NeitherOverflowsNorUnderflows) {
  using Real = RealOf<TypeParam>;
  using Limits = std::numeric_limits<Real>;
  const auto norm = [&](const std::vector<double>& x) { return nrm2(this->context, vector_of<TypeParam>(x)); };
  for (int exponent = Limits::min_exponent - Limits::digits; exponent < Limits::max_exponent - 2; exponent += 3) {
    const double scale = std::ldexp(1.0, exponent);
    EXPECT_NEAR(norm({3 * scale, -4 * scale}) / scale, 5, 10 * Limits::epsilon()) << exponent;
  }
  EXPECT_EQ(norm({Limits::max(), Limits::min(), 1}), Limits::max());
  EXPECT_EQ(norm({1, inf<double>}), inf<Real>);
  EXPECT_TRUE(std::isnan(norm({Limits::max(), nan<double>})));
}

TYPED_TEST(Level1, ResultsAndCoefficientsMayStayInTheSpace) {
  const auto x = vector_of<TypeParam>({3, -4});
  const auto y = vector_of<TypeParam>({1, 1});
  const Kokkos::View<TypeParam> alpha("alpha");
  const Kokkos::View<RealOf<TypeParam>> norm("norm");
  dot(this->context, x, x, alpha);
  const Activity activity = activity_of([&] {
    dot(this->context, x, x, alpha);
    axpy(this->context, alpha, x, y);
    sum(this->context, x, alpha);
    scale(this->context, alpha, x);
    nrm1(this->context, x, norm);
  });
  EXPECT_EQ(activity.copies, 0);
  EXPECT_EQ(items_of(y), numbers<TypeParam>({76, -99}));
  EXPECT_EQ(items_of(x), numbers<TypeParam>({-3, 4}));
  EXPECT_THAT(items_of(norm), ElementsAre(7));
}

TYPED_TEST(Level1, AxpbyMeetsItsBoundAndLeavesGapsAlone) {
  Random random(3);
  const Size n = 9001;
  const auto x = random.values<TypeParam>(n);
  const auto y = random.values<TypeParam>(2 * n);
  const auto coefficients = random.values<TypeParam>(2);
  const auto all_y = view_of(y);
  axpby(this->context, coefficients[0], view_of(x), coefficients[1], strided(all_y, 2));
  const auto result = items_of(all_y);
  for (Size i = 0; i < n; ++i) {
    ExactSum<TypeParam> exact;
    exact.add(coefficients[0], x[i]);
    exact.add(coefficients[1], y[2 * i]);
    ASSERT_TRUE(exact.bounds(result[2 * i], Precision::plain)) << i;
    ASSERT_EQ(result[2 * i + 1], y[2 * i + 1]) << i;
  }
}

TYPED_TEST(Level1, AZeroCoefficientHidesNanAndInf) {
  const auto clean = vector_of<TypeParam>({1, 2});
  const auto dirty = vector_of<TypeParam>({nan<double>, inf<double>});
  const auto r = vector_of<TypeParam>({nan<double>, nan<double>});
  axpby(this->context, 1, clean, 0, dirty, r);
  EXPECT_EQ(items_of(r), numbers<TypeParam>({1, 2}));
  axpy(this->context, 0, dirty, clean, r);
  EXPECT_EQ(items_of(r), numbers<TypeParam>({1, 2}));
  scale(this->context, 0, dirty);
  EXPECT_EQ(items_of(dirty), numbers<TypeParam>({0, 0}));
}

TYPED_TEST(Level1, ElementwiseOperationsWorkInPlace) {
  const auto result = [&](Elementwise operation) {
    const auto x = vector_of<TypeParam>({6, -1});
    elementwise(this->context, operation, x, vector_of<TypeParam>({2, 4}), x);
    return items_of(x);
  };
  EXPECT_EQ(result(Elementwise::add), numbers<TypeParam>({8, 3}));
  EXPECT_EQ(result(Elementwise::subtract), numbers<TypeParam>({4, -5}));
  EXPECT_EQ(result(Elementwise::multiply), numbers<TypeParam>({12, -4}));
  EXPECT_EQ(result(Elementwise::divide), numbers<TypeParam>({3, -0.25}));
}

TEST(Level1Checks, RefuseUnequalLengthsAndPartialOverlap) {
  const auto x = vector_of<double>({1, 2, 3});
  const auto front = Kokkos::subview(x, std::pair(0, 2));
  const auto back = Kokkos::subview(x, std::pair(1, 3));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "keel::dot: x.extent(0) is 3 but y.extent(0) is 2",
                      [&] { return dot(Space(), x, front); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "keel::axpy: x has 3", [&] { axpy(Space(), 1, x, front); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlaps", [&] { axpy(Space(), 1, front, back); }));
  EXPECT_THAT(items_of(x), ElementsAre(1, 2, 3));
}

}  // namespace
}  // namespace keel::test
