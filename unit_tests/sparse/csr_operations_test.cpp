#include "support/matrices.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_assembly.hpp>
#include <keel/csr_operations.hpp>

#include <map>
#include <numeric>

namespace keel::test {
namespace {

template <class Scalar>
using Entries = std::map<std::pair<Size, Size>, Scalar>;

template <class Scalar>
struct Operations : WithContext<Scalar> {
  Random random{4};

  /// Skewed rows, some of them empty, with stored zeros.
  HostMatrix<Scalar> draw(Size rows, Size cols) {
    auto A = with_pattern<Scalar>(rows, cols, [&](Size row) {
      std::set<Size> columns{row % 3 == 0 ? row : -1};
      for (Size k = row == 7 ? cols : random.below(5); k > 0 && cols > 0; --k) columns.insert(random.below(cols));
      return columns;
    });
    A.values = random.values<Scalar>(static_cast<Size>(A.values.size()));
    for (std::size_t k = 0; k < A.values.size(); k += 5) A.values[k] = 0;
    return A;
  }

  template <class Check>
  void for_each_shape(const Check& check) {
    for (const auto& shape :
         std::vector<std::pair<Size, Size>>{{0, 0}, {0, 4}, {3, 0}, {1, 1}, {40, 900}, {2500, 70}}) {
      SCOPED_TRACE(shape.first);
      check(draw(shape.first, shape.second));
    }
  }
};
TYPED_TEST_SUITE(Operations, Scalars, );

/// The entries of op(A) for which `keep(row, column, value)` holds.
template <class Scalar, class Keep>
Entries<Scalar> entries_where(const HostMatrix<Scalar>& A, Op op, const Keep& keep) {
  Entries<Scalar> entries;
  A.each(op, [&](Size i, Size j, Scalar value) {
    if (keep(i, j, value)) entries[{i, j}] = value;
  });
  return entries;
}

constexpr auto always = [](auto... /*entry*/) { return true; };

/// It goes through the checking constructor, which refuses a pattern that is out of order.
template <class Scalar>
Entries<Scalar> entries_of(const CsrMatrix<Scalar>& A) {
  return entries_where(host_matrix(host_matrix(A).csr()), Op::none, always);
}

TYPED_TEST(Operations, Transposes) {
  this->for_each_shape([&](const auto& A) {
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      const auto T = to_csr(this->context, WithOp{A.csr(), op});
      EXPECT_EQ(T.rows(), op == Op::none ? A.rows() : A.cols);
      EXPECT_EQ(T.cols(), op == Op::none ? A.cols : A.rows());
      EXPECT_EQ(entries_of(T), entries_where(A, op, always));
    }
  });
}

TYPED_TEST(Operations, TransposesASymmetricPatternAndOneThatIsOneEntryOff) {
  const Size n = 1500;
  // The second has fewer entries than rows.
  for (const Size spread : {1, 40}) {
    std::vector<std::set<Size>> symmetric(n);
    for (Size row = 1; row < n; row += spread) {
      for (const Size column : {Size{7}, row, 1 + this->random.below(n - 1)}) {
        symmetric[row].insert(column);
        symmetric[column].insert(row);
      }
    }
    for (const Size extra_in : {Size{-1}, Size{1}, n - 1}) {
      auto pattern = symmetric;
      if (extra_in > 0) pattern[extra_in].insert(0);
      auto A = with_pattern<TypeParam>(n, n, [&](Size row) { return pattern[row]; });
      A.values = this->random.template values<TypeParam>(static_cast<Size>(A.values.size()));
      for (const Op op : {Op::transpose, Op::conjugate_transpose})
        EXPECT_EQ(entries_of(to_csr(this->context, WithOp{A.csr(), op})), entries_where(A, op, always));
    }
  }
}

TYPED_TEST(Operations, DropsSmallEntriesAndKeepsNan) {
  this->for_each_shape([&](const auto& A) {
    for (const double threshold : {0.0, 0.5, 9.0}) {
      EXPECT_EQ(entries_of(drop_small(this->context, A.csr(), threshold)),
                entries_where(A, Op::none, [&](Size, Size, auto x) { return detail::magnitude(x) > threshold; }));
    }
  });
  auto A = from_rows<TypeParam>({{1, 2, 3}});
  A.values[0] = nan<TypeParam>;
  EXPECT_THAT(items_of(drop_small(this->context, A.csr(), 2).columns()), ElementsAre(0, 2));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "threshold", [&] { return drop_small(this->context, A.csr(), -1); }));
}

TYPED_TEST(Operations, ExtractsTrianglesAndTheDiagonal) {
  this->for_each_shape([&](const auto& A) {
    for (const Size gap : {-2, 0, 1}) {
      EXPECT_EQ(entries_of(extract_triangle(this->context, Triangle::lower, A.csr(), gap)),
                entries_where(A, Op::none, [&](Size i, Size j, auto) { return i - j >= gap; }));
      EXPECT_EQ(entries_of(extract_triangle(this->context, Triangle::upper, A.csr(), gap)),
                entries_where(A, Op::none, [&](Size i, Size j, auto) { return j - i >= gap; }));
    }
    std::vector<TypeParam> expected(2 * std::min(A.rows(), A.cols), 7);
    const auto d = view_of(expected);
    const auto dense = A.dense();
    for (Size i = 0; i < std::min(A.rows(), A.cols); ++i) expected[2 * i] = dense[i * A.cols + i];
    extract_diagonal(this->context, A.csr(), strided(d, 2));
    EXPECT_EQ(items_of(d), expected);
  });
  const auto d = vector_of<TypeParam>({9, 9, 9, 9});
  const auto A = from_rows<TypeParam>({{1, 2, 0}, {3, 4, 0}, {0, 0, 5}}).csr();
  extract_diagonal(this->context, to_bsr(this->context, A, {2, BlockOrder::column_major, 1}), d);
  EXPECT_EQ(items_of(d), numbers<TypeParam>({1, 4, 5, 1}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "length is 3", [&] { extract_diagonal(this->context, A, d); }));
}

TYPED_TEST(Operations, PermutesSymmetricallyAndRefusesWhatIsNoPermutation) {
  for (const int n : {0, 1, 1500}) {
    const auto A = this->draw(n, n);
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(n));
    Entries<TypeParam> back;
    for (const auto& [at, value] : entries_of(permute(this->context, A.csr(), view_of(order))))
      back[{order[at.first], order[at.second]}] = value;
    EXPECT_EQ(back, entries_where(A, Op::none, always));
  }
  const auto by = [&](const std::vector<int>& order) {
    return [this, order] { return permute(this->context, this->draw(3, 3).csr(), view_of(order)); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "holds 2 twice", by({2, 0, 2})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "order(1) is 3", by({2, 3, -1})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "order.extent(0) is 2", by({1, 0})));
}

TYPED_TEST(Operations, GoesToCoordinatesAndBack) {
  this->for_each_shape([&](const auto& host) {
    const auto A = host.csr();
    const auto rows = row_indices(this->context, A);
    EXPECT_EQ(entries_of(csr_from_triplets(this->context, A.rows(), A.cols(), rows, A.columns(), A.values())),
              entries_of(A));
  });
}

TYPED_TEST(Operations, GoesToDenseAndBackInBothLayouts) {
  this->for_each_shape([&](const auto& A) {
    for (const bool by_rows : {false, true}) {
      const Size down = by_rows ? A.cols + 1 : 1;
      const Size across = by_rows ? 1 : A.rows() + 1;
      std::vector<TypeParam> expected((A.rows() + 1) * (A.cols + 1), 7);
      const auto all = view_of(expected);
      const Kokkos::View<TypeParam**, Kokkos::LayoutStride> D(all.data(),
                                                              Kokkos::LayoutStride(A.rows(), down, A.cols, across));
      const auto dense = A.dense();
      for (Size k = 0; k < A.rows() * A.cols; ++k) expected[k / A.cols * down + k % A.cols * across] = dense[k];
      to_dense(this->context, A.csr(), D);
      EXPECT_EQ(items_of(all), expected);
      const auto back = csr_from_dense(this->context, D);
      EXPECT_EQ(back.cols(), A.cols);
      EXPECT_EQ(entries_of(back), entries_where(A, Op::none, [](Size, Size, auto x) { return x != TypeParam{}; }));
    }
  });
}

}  // namespace
}  // namespace keel::test
