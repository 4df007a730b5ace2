#include "support/dense.hpp"

#include <keel/gemv.hpp>

namespace keel::test {
namespace {

constexpr std::array all_ops{Op::none, Op::transpose, Op::conjugate_transpose};

/// Where a vector lies in its array.
struct Placing {
  int offset;
  int step;

  template <class Scalar>
  [[nodiscard]] auto in(const Kokkos::View<Scalar*>& array, Size n) const {
    return Kokkos::View<Scalar*, Kokkos::LayoutStride>(array.data() + offset, Kokkos::LayoutStride(n, step));
  }
  [[nodiscard]] Size array_size(Size n) const { return offset + (n - 1) * step + 1; }
};

template <class Scalar>
struct Gemv : WithContext<Scalar> {
  Random random{1};

  /// A is column-major. keel sees it in `storage`, after `offset` other items.
  void check(const Dense<Scalar>& A, Storage storage, int offset, Op op, Scalar alpha, Placing at_x, Scalar beta,
             Placing at_y) {
    if (skips_case()) return;
    SCOPED_TRACE(testing::Message() << A.rows << " x " << A.cols << ", storage " << static_cast<int>(storage) << ", op "
                                    << static_cast<int>(op));
    const Size m = op == Op::none ? A.rows : A.cols;
    const Size n = op == Op::none ? A.cols : A.rows;
    const auto x = random.values<Scalar>(at_x.array_size(n));
    auto expected = random.values<Scalar>(at_y.array_size(m));
    std::vector<double> bounds(expected.size());
    const auto size = [](const Scalar& value) {
      return std::abs(detail::real_part(value)) + std::abs(detail::imag_part(value));
    };
    const auto place = [&](Size i) { return at_y.offset + i * at_y.step; };
    for (Size i = 0; i < m; ++i) {
      double terms = 0;
      for (Size k = 0; k < n; ++k)
        terms += size(op == Op::none ? A(i, k) : A(k, i)) * size(x[at_x.offset + k * at_x.step]);
      // Roundings of random signs add up as the root of their number, which keeps the bound sharp on long rows.
      bounds[place(i)] = 8 * (std::sqrt(n) + 2) * detail::unit_roundoff<RealOf<Scalar>> *
                         (size(alpha) * terms + size(beta * expected[place(i)]));
      if (beta == Scalar{}) expected[place(i)] = nan<Scalar>;
    }

    auto stored = A.stored(storage);
    stored.items.insert(stored.items.begin(), offset, nan<Scalar>);
    const auto entries = view_of(stored.items);
    const auto input = view_of(x);
    const auto output = view_of(expected);
    gemv(this->context, alpha, WithOp{Strided<Scalar>(entries.data() + offset, stored.layout), op}, at_x.in(input, n),
         beta, at_y.in(output, m));
    call_netlib<Scalar>("gemv", &"NTC"[static_cast<int>(op)], static_cast<int>(A.rows), static_cast<int>(A.cols), alpha,
                        A.items.data(), static_cast<int>(A.rows), x.data() + at_x.offset, at_x.step, beta,
                        expected.data() + at_y.offset, at_y.step);
    const auto computed = items_of(output);
    for (std::size_t i = 0; i < computed.size(); ++i)
      ASSERT_LE(detail::magnitude(computed[i] - expected[i]), bounds[i]) << i;
  }
};
TYPED_TEST_SUITE(Gemv, Scalars, );

TYPED_TEST(Gemv, AgreesWithNetlibOverLayoutsStepsOffsetsAndCoefficients) {
  const std::array coefficients{TypeParam{}, number<TypeParam>(1, 1.3), number<TypeParam>(3.14, 2.42)};
  for (const auto& [rows, cols] : {std::pair{61, 61}, {61, 256}, {512, 61}, {256, 512}}) {
    const auto A = random_dense<TypeParam>(rows, cols, this->random);
    for (const Storage storage : all_storages) {
      for (const Op op : all_ops) {
        // Every pair of steps and every pair of coefficients, with the offsets drawn.
        for (int k = 0; k < 9; ++k) {
          const auto offset = [&] { return 10 * static_cast<int>(this->random.below(2)); };
          const auto step = [&](int which) {
            return std::array<int, 3>{1, 2, 7}.at((which + static_cast<int>(op)) % 3);
          };
          this->check(A, storage, offset(), op, coefficients.at(k / 3), {offset(), step(k / 3)}, coefficients.at(k % 3),
                      {offset(), step(k)});
        }
      }
    }
  }
}

TYPED_TEST(Gemv, AgreesWithNetlibInEveryShape) {
  for (const Size rows : {1, 2, 3, 7, 16, 33, 200, 1025, 4097, 70001}) {
    for (const Size cols : {1, 2, 5, 9, 64, 257, 1100, 70001}) {
      if (rows * cols > 2400000) continue;
      const auto A = random_dense<TypeParam>(rows, cols, this->random);
      for (const Op op : {Op::none, Op::conjugate_transpose})
        this->check(A, Storage::by_columns, 0, op, TypeParam{2}, {0, 1}, TypeParam{1}, {0, 1});
    }
  }
}

TYPED_TEST(Gemv, ScalesYWhenThereIsNothingToAdd) {
  const auto y = vector_of<TypeParam>({1, 2});
  gemv(this->context, 1, Kokkos::View<TypeParam**>("A", 2, 0), vector_of<TypeParam>({}), 3, y);
  EXPECT_EQ(items_of(y), numbers<TypeParam>({3, 6}));
  gemv(this->context, transposed(Kokkos::View<TypeParam**>("A", 2, 0)), y, vector_of<TypeParam>({}));

  const Kokkos::View<TypeParam> zero("zero");
  Dense<TypeParam>(2, 100000).on_device(
      [&](const auto& A) { gemv(this->context, zero, A, view_of(std::vector(100000, nan<TypeParam>)), 2, y); });
  EXPECT_EQ(items_of(y), numbers<TypeParam>({6, 12}));
}

TEST(GemvArguments, AreChecked) {
  const Kokkos::View<double**> A("A", 2, 3);
  const auto x = view_of<double>({1, 2, 3});
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_size, "y.extent(0) is 3", [&] { gemv(Space(), A, x, view_of<double>({1, 2, 3})); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "x.extent(0) is 3", [&] { gemv(Space(), transposed(A), x, x); }));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "overlap", [&] { gemv(Space(), A, x, Kokkos::subview(x, std::pair(1, 3))); }));
}

TEST(Large, AnIdentityOfMoreThan2To31Entries) {
  if (std::getenv("KEEL_TEST_LARGE") == nullptr) GTEST_SKIP() << "KEEL_TEST_LARGE is not set; this needs 18 GB";
  const Size n = 46341;
  const Kokkos::View<double**, Kokkos::LayoutLeft> A("A", n, n);
  const Kokkos::View<double*, Kokkos::LayoutStride> diagonal(A.data(), Kokkos::LayoutStride(n, n + 1));
  Kokkos::deep_copy(diagonal, 4.0);
  ASSERT_TRUE(potrf(Space(), Triangle::lower, A).succeeded());
  EXPECT_EQ(nrm1(Space(), Kokkos::View<double*>(A.data(), A.size())), 2 * n);
  const auto x = Random(1).values<double>(n);
  for (const Op op : all_ops) {
    const auto y = view_of(std::vector(n, nan<double>));
    gemv(Space(), 0.5, WithOp{A, op}, view_of(x), 0, y);
    EXPECT_TRUE(items_of(y) == x);
  }
}

}  // namespace
}  // namespace keel::test
