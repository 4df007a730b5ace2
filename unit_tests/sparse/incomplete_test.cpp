#include "support/solving.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_assembly.hpp>
#include <keel/generators.hpp>
#include <keel/incomplete.hpp>

#include <complex>

namespace keel::test {
namespace {

template <class Scalar>
using Incomplete = WithContext<Scalar>;
TYPED_TEST_SUITE(Incomplete, Scalars, );

constexpr std::array orderings{Ordering::natural, Ordering::multicolour};

/// A dense matrix by rows, in more precision than any under test.
struct Wide {
  using Number = std::complex<long double>;
  Size n;
  std::vector<Number> entries = std::vector<Number>(n * n);

  Number& operator()(Size i, Size j) { return entries[i * n + j]; }

  template <class Scalar>
  static Number of(const Scalar& x) {
    return {detail::real_part(x), detail::imag_part(x)};
  }

  /// Without pivoting, which suits dominant matrices.
  void invert() {
    Wide& M = *this;
    for (Size k = 0; k < n; ++k) {
      const Number scale = Number{1} / std::exchange(M(k, k), 1);
      for (Size j = 0; j < n; ++j) M(k, j) *= scale;
      for (Size i = 0; i < n; ++i) {
        const Number factor = i == k ? 0 : std::exchange(M(i, k), 0);
        for (Size j = 0; factor != Number{} && j < n; ++j) M(i, j) -= factor * M(k, j);
      }
    }
  }
};

/// The product of the factors, from the preconditioner's action alone.
template <class Scalar, class Preconditioner>
Wide product_of(const Context<>& context, const Preconditioner& M, Size n) {
  Wide product{n};
  std::vector<Scalar> identity(n * n);
  for (Size j = 0; j < n; ++j) identity[j * n + j] = 1;
  const auto units = view_of(identity);
  const auto results = view_of(std::vector(n * n, nan<Scalar>));
  for (Size j = 0; j < n; ++j) {
    const std::pair<Size, Size> column(j * n, j * n + n);
    M(context, Kokkos::subview(units, column), Kokkos::subview(results, column));
  }
  const auto by_columns = items_of(results);
  for (Size k = 0; k < n * n; ++k) product(k % n, k / n) = Wide::of(by_columns[k]);
  product.invert();
  return product;
}

/// The product of the textbook's factors.
template <class Scalar>
Wide textbook_product(const HostMatrix<Scalar>& A) {
  const Size n = A.rows();
  Wide F{n};
  std::vector<bool> stored(n * n);
  A.each(Op::none, [&](Size i, Size j, Scalar value) {
    F(i, j) = Wide::of(value);
    stored[i * n + j] = true;
  });
  Wide product{n};
  for (Size k = 0; k < n; ++k) {
    for (Size i = k; i < n; ++i) {
      const auto multiplier = F(i, k) / F(k, k);
      for (Size j = k; stored[i * n + k] && j < n; ++j) {
        product(i, j) += multiplier * F(k, j);
        if (i > k && j > k && stored[i * n + j]) F(i, j) -= multiplier * F(k, j);
      }
    }
  }
  return product;
}

/// Dominant, in whole blocks. The first and last block rows and columns are full, so that long rows meet short ones.
template <class Scalar>
HostMatrix<Scalar> random_blocks(Size blocks, int side, bool hermitian, Random& random) {
  const Size n = blocks * side;
  std::vector<bool> linked(blocks * blocks);
  for (Size k = 0; k < 2 * blocks; ++k) linked[random.below(blocks * blocks)] = true;
  auto A = with_pattern<Scalar>(n, n, [&](Size row) {
    std::set<Size> columns;
    for (Size column = 0; column < n; ++column) {
      const Size i = row / side;
      const Size j = column / side;
      const bool on_edge = std::min(i, j) == 0 || std::max(i, j) == blocks - 1;
      if (i == j || on_edge || linked[i * blocks + j] || (hermitian && linked[j * blocks + i])) columns.insert(column);
    }
    return columns;
  });
  const auto weights = random.values<Scalar>(n * n);
  Size k = 0;
  A.each(Op::none, [&](Size i, Size j, Scalar /*one*/) {
    A.values[k++] = i == j               ? number<Scalar>(1.5 * (A.offsets[i + 1] - A.offsets[i]))
                    : hermitian && i < j ? detail::conjugate(weights[j * n + i])
                                         : weights[i * n + j];
  });
  return A;
}

template <class Scalar>
void expect_factors_of(const HostMatrix<Scalar>& A, Wide product, Ordering ordering) {
  const double tolerance = 50.0 * static_cast<double>(A.rows()) * detail::unit_roundoff<RealOf<Scalar>>;
  long double worst = 0;
  const auto compare = [&](Wide::Number a, Wide::Number b) {
    worst = std::abs(a - b) <= worst ? worst : std::abs(a - b);
  };
  A.each(Op::none, [&](Size i, Size j, Scalar value) { compare(product(i, j), Wide::of(value)); });
  if (ordering == Ordering::natural) {
    const Wide expected = textbook_product(A);
    for (std::size_t k = 0; k < expected.entries.size(); ++k) compare(product.entries[k], expected.entries[k]);
  }
  EXPECT_LT(worst, tolerance);
}

TYPED_TEST(Incomplete, FactorsEqualTheMatrixOnItsPattern) {
  Random random(1);
  for (const auto& [blocks, side] : {std::pair(1, 1), {70, 1}, {40, 2}, {30, 3}, {9, 7}, {4, 17}}) {
    for (const Ordering ordering : orderings) {
      if (skips_case()) continue;
      SCOPED_TRACE(detail::concatenate("blocks of ", side, ", ordering ", ordering));
      const BlockFormat format{side, static_cast<BlockOrder>(random.below(2)), static_cast<int>(random.below(2))};
      const auto schedule = static_cast<Schedule>(random.below(2));
      const auto general = random_blocks<TypeParam>(blocks, side, false, random);
      const Ilu0 lu(this->context, to_bsr(this->context, general.csr(), format), {ordering, schedule});
      expect_factors_of(general, product_of<TypeParam>(this->context, lu, general.rows()), ordering);
      const auto hermitian = random_blocks<TypeParam>(blocks, side, true, random);
      const Ic0 cholesky(this->context, to_bsr(this->context, hermitian.csr(), format), {ordering, schedule});
      expect_factors_of(hermitian, product_of<TypeParam>(this->context, cholesky, hermitian.rows()), ordering);
    }
  }
}

/// The first, the middle or the last block row and column are full. The blocks are multiples of the identity.
BsrMatrix<double> arrow(Size blocks, Size hub, int side) {
  HostMatrix<double> A{blocks * side};
  for (Size row = 0; row < A.cols; ++row) {
    const auto add = [&](Size block) {
      A.columns.push_back(static_cast<int>(block * side + row % side));
      A.values.push_back(block != row / side ? 1.0 : block == hub ? static_cast<double>(blocks) : 2.0);
    };
    if (row / side == hub) {
      for (Size block = 0; block < blocks; ++block) add(block);
    } else {
      add(std::min(hub, row / side));
      add(std::max(hub, row / side));
    }
    A.offsets.push_back(static_cast<int>(A.columns.size()));
  }
  return to_bsr(Space(), A.csr(), {side});
}

// On a CPU, work that is quadratic in this size would take an hour, and the test would time out. A GPU runs the same
// elimination, so there the values alone are checked.
TEST(Incomplete, ArrowsTakeLinearTime) {
  const Size n = detail::on_cpu<Space> ? 1 << 19 : 1 << 9;
  const Context context;
  for (const auto& [hub, side] : {std::pair(Size{0}, 1), {n / 2, 1}, {n - 1, 1}, {0, 2}}) {
    const auto A = arrow(n, hub, side);
    for (const Ordering ordering : orderings) {
      if (skips_case()) continue;
      // The factors' product is A plus 1 / pivot between each two rows that are eliminated after the hub.
      const Size before = ordering == Ordering::natural || hub == 0 ? hub : n - 1;
      const double fill =
          static_cast<double>(n - 2 - before) / (static_cast<double>(n) - 0.5 * static_cast<double>(before));
      std::vector<double> row_sums(A.rows());
      for (Size row = 0; row < A.rows(); ++row) {
        const Size block = row / side;
        row_sums[row] = block == hub ? static_cast<double>(2 * n - 1) : 3 + (block > before ? fill : 0);
      }
      const auto solved_by = [&](const auto& M) {
        const auto z = view_of(std::vector(A.rows(), nan<double>));
        M(context, view_of(row_sums), z);
        const auto items = items_of(z);
        return std::all_of(items.begin(), items.end(), [](double item) { return std::abs(item - 1) < 1e-8; });
      };
      EXPECT_TRUE(side == 1 && ordering == Ordering::natural ? solved_by(Ic0(context, A))
                                                             : solved_by(Ilu0(context, A, {ordering})))
          << "hub " << hub << ", blocks of " << side << ", " << ordering;
    }
  }
}

// A CPU finds a row's columns through a hash, and these two columns share a slot.
TEST(Incomplete, ColumnsThatShareAHashAreKeptApart) {
  const Size far = (1 << 16) - 12347 + 1;
  const std::set<Size> coupled{0, 1, 2, far};
  auto host =
      with_pattern<double>(far + 1, far + 1, [&](Size i) { return coupled.count(i) > 0 ? coupled : std::set{i}; });
  Size k = 0;
  host.each(Op::none, [&](Size i, Size j, double /*one*/) { host.values[k++] = i == j ? 5 : 1; });
  std::vector<double> row_sums(far + 1, 5);
  for (const Size i : coupled) row_sums[i] = 8;
  const auto expect_exact = [&](const auto& M) {
    const auto z = view_of(std::vector(far + 1, nan<double>));
    M(Space(), view_of(row_sums), z);
    EXPECT_THAT(items_of(z), testing::Each(testing::DoubleNear(1, 1e-14)));
  };
  expect_exact(Ilu0(Space(), host.csr()));
  expect_exact(Ic0(Space(), host.csr()));
}

TEST(Incomplete, ADenseBlockTakesAColourForEachRow) {
  constexpr Size n = on_fibers ? 600 : 100070;
  auto host = with_pattern<double>(n, n, [](Size i) {
    std::set<Size> columns{i};
    for (Size j = 0; i < 70 && j < 70; ++j) columns.insert(j);
    return columns;
  });
  Size k = 0;
  host.each(Op::none, [&](Size i, Size j, double /*one*/) { host.values[k++] = i == j ? 100 : 1; });
  const Ic0 M(Space(), host.csr(), {Ordering::multicolour});
  EXPECT_EQ(M.levels(), 70);
  EXPECT_EQ(cg(Space(), host.csr(), view_of(Random(5).values<double>(n)), view_of(std::vector(n, 0.0)), M).iterations,
            1);
}

TYPED_TEST(Incomplete, ATridiagonalSystemTakesOneIteration) {
  constexpr Size n = on_fibers ? 300 : 20000;
  auto host = with_pattern<TypeParam>(n, n, [](Size i) { return std::set{i - 1, i, i + 1}; });
  Size k = 0;
  host.each(Op::none, [&](Size i, Size j, TypeParam /*one*/) {
    host.values[k++] = number<TypeParam>(i == j ? 4 : -1, static_cast<double>(i - j));
  });
  const auto A = host.csr();
  const auto b = view_of(Random(2).values<TypeParam>(n));
  for (const Method method : all_methods) {
    const auto iterations = [&](const auto& M) {
      return solve_by(method, this->context, A, b, Kokkos::View<TypeParam*>("x", n), M, reachable<TypeParam>())
          .iterations;
    };
    EXPECT_EQ(iterations(Ilu0(this->context, A)), 1);
    EXPECT_EQ(iterations(Ic0(this->context, A)), 1);
  }
}

TYPED_TEST(Incomplete, NewValuesAndEveryScheduleGiveTheSameBits) {
  Random random(3);
  for (const Ordering ordering : orderings) {
    for (const int side : {1, 3}) {
      const auto A = to_bsr(this->context, fem3<TypeParam>(this->context, on_fibers ? 4 : 12), {side});
      Ilu0 old(this->context, A, {ordering});
      auto values = items_of(A.values());
      const auto noise = random.values<TypeParam>(A.nnz());
      for (Size k = 0; k < A.nnz(); ++k) values[k] += noise[k] * number<TypeParam>(0.01);
      Kokkos::deep_copy(A.values(), view_of(values));
      const auto r = view_of(random.values<TypeParam>(2 * A.rows()));
      const auto applied = [&](const auto& M) {
        const auto z = view_of(std::vector(2 * A.rows(), TypeParam{7}));
        M(this->context, strided(r, 2), strided(z, 2));
        return items_of(z);
      };
      const auto expected = applied(Ilu0(this->context, A, {ordering, Schedule::levels}));
      EXPECT_FALSE(same_bits(applied(old), expected));
      for (int turn = 0; turn < 5; ++turn) {
        old.update_values(this->context, A);
        EXPECT_TRUE(same_bits(applied(old), expected));
      }
    }
  }
}

TEST(Incomplete, ColoursLeaveFewLevels) {
  const Context context;
  for (const int side : {10, on_fibers ? 12 : 64}) {
    const auto A = laplace3d7<double>(context, side);
    EXPECT_EQ(Ic0(context, A).levels(), 3 * side - 2);
    const Ic0 M(context, A, {Ordering::multicolour});
    EXPECT_EQ(M.levels(), 2);
    const auto b = view_of(Random(4).values<double>(A.rows()));
    const auto x = view_of(std::vector(A.rows(), 0.0));
    const int iterations = cg(context, A, b, x, M).iterations;
    Kokkos::deep_copy(x, 0);
    EXPECT_LT(iterations, 0.6 * cg(context, A, b, x).iterations);
  }
}

TEST(Incomplete, TakeRowsThatArrivedUnsortedAndWideIndices) {
  const auto z = vector_of<double>({0, 0});
  const auto A = csr_from_unsorted(Space(), 2, 2, view_of<Size>({0, 2, 4}), view_of<Size>({1, 0, 1, 0}),
                                   view_of<double>({1, 4, 3, 1}));
  Ilu0(Space(), A, {Ordering::multicolour})(Space(), vector_of<double>({5, 4}), z);
  EXPECT_THAT(items_of(z), testing::Each(testing::DoubleEq(1)));
  Ilu0(Space(), CsrMatrix<double>(), {Ordering::multicolour})(Space(), vector_of<double>({}), vector_of<double>({}));
}

TEST(Incomplete, PivotWithinABlock) {
  const auto A = from_rows<double>({{0, 2, 1, 0}, {4, 0, 0, 0}, {0, 0, 0, 1}, {0, 0, 1, 0}}).csr();
  const auto z = vector_of<double>({0, 0, 0, 0});
  Ilu0(Space(), to_bsr(Space(), A, {2}))(Space(), vector_of<double>({7, 4, 4, 3}), z);
  EXPECT_THAT(items_of(z), ElementsAre(1, 2, 3, 4));
}

TEST(Incomplete, NameTheRowOfABadPivot) {
  const auto factor = [](const std::vector<std::vector<double>>& rows, Ordering ordering = Ordering::natural) {
    return [=] { return Ilu0(Space(), from_rows<double>(rows).csr(), {ordering}); };
  };
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_structure, "row 1 (counted from 0) has no diagonal", factor({{1, 1}, {1, 0}})));
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 1 (counted", factor({{1, 1, 0}, {1, 1, 1}, {0, 1, 1}})));
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 1 (counted",
                      factor({{2, 1, 0}, {1, 1, 1}, {0, 1, 2}}, Ordering::multicolour)));
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 1 (counted", factor({{1, 0, 0}, {0, 1, nan<double>}, {0, 1, 1}})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.cols()", factor({{1, 0, 0}, {0, 1, 0}})));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "of (1, 0) and (0, 1)",
                      [] { return Ic0(Space(), from_rows<double>({{2, 0}, {1, 2}}).csr()); }));
}

// On a GPU, rows wait until this NaN is gone from the factors.
TEST(Incomplete, RefuseANanWithEveryBitSet) {
  const auto marked = detail::bit_cast<double>(~std::uint64_t{0});
  const auto A = from_rows<double>({{1, marked, 0}, {1, 2, 1}, {0, 1, 2}}).csr();
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 0 (counted", [&] { return Ilu0(Space(), A); }));
}

TEST(Incomplete, Ic0ReportsOrShiftsANegativePivot) {
  const auto A = from_rows<double>({{3, -2, 0, 2}, {-2, 3, -2, 0}, {0, -2, 3, -2}, {2, 0, -2, 3}}).csr();
  try {
    FAIL() << Ic0(Space(), A, {Ordering::natural, Schedule::automatic, false}).shift();
  } catch (const PivotError& error) {
    EXPECT_EQ(error.row(), 3);
  }
  const Ic0Options shifting;
  Ic0 M(Space(), A, shifting);
  EXPECT_EQ(M.shift(), 0.256);  // The pivot is positive from a shift of 2 / sqrt(3) - 1.
  EXPECT_TRUE(cg(Space(), A, vector_of<double>({1, 2, 3, 4}), vector_of<double>({0, 0, 0, 0}), M).converged());
  M.update_values(Space(), from_rows<double>({{9, 1, 0, 1}, {1, 9, 1, 0}, {0, 1, 9, 1}, {1, 0, 1, 9}}).csr());
  EXPECT_EQ(M.shift(), 0);
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "no shift",
                      [&] { return Ic0(Space(), from_rows<double>({{-1}}).csr(), shifting); }));
}

TEST(Incomplete, RefuseAnotherPatternAndFactorsThatFailed) {
  Ilu0 M(Space(), from_rows<double>({{1, 1}, {0, 1}}).csr());
  const auto apply = [&] { M(Space(), vector_of<double>({1, 1}), vector_of<double>({0, 0})); };
  const auto update = [&](const std::vector<std::vector<double>>& rows) {
    M.update_values(Space(), from_rows<double>(rows).csr());
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "pattern", [&] { update({{1, 0}, {1, 1}}); }));
  apply();
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 0", [&] { update({{nan<double>, 1}, {0, 1}}); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "failed", apply));
  update({{2, 1}, {0, 1}});
  apply();
}

}  // namespace
}  // namespace keel::test
