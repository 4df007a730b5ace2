// trsm, trmm, potri and potrs, single and batched, against Netlib.
#include "support/batches.hpp"

#include <keel/cholesky_batched.hpp>

namespace keel::test {
namespace {

struct TriangleCase {
  bool solves;
  Triangle triangle;
  Op op;
  Op op_b;
};

std::vector<TriangleCase> all_triangle_cases() {
  constexpr std::array ops{Op::none, Op::transpose, Op::conjugate_transpose};
  std::vector<TriangleCase> cases;
  cases.reserve(36);
  for (int k = 0; k < 36; ++k) cases.push_back({k % 2 == 0, both_triangles[k / 2 % 2], ops[k / 4 % 3], ops[k / 12]});
  return cases;
}

/// A dominant triangle with a complex diagonal. The other triangle is poison.
template <class Scalar>
Dense<Scalar> random_triangle(Size n, Triangle triangle, Random& random) {
  auto T = random_dense<Scalar>(n, n, random);
  T.each([&](Size i, Size j) {
    if (i == j) T(i, j) += number<Scalar>(2.0 + static_cast<double>(n), 1);
    if (triangle == Triangle::lower ? i < j : i > j) T(i, j) = poison<Scalar>;
  });
  return T;
}

template <class Scalar>
Dense<Scalar> oriented(Op op, const Dense<Scalar>& A) {
  if (op == Op::none) return A;
  Dense<Scalar> result(A.cols, A.rows);
  A.each([&](Size i, Size j) { result(j, i) = detail::conjugate_if(op == Op::conjugate_transpose, A(i, j)); });
  return result;
}

template <class Scalar>
Dense<Scalar> netlib_action(const TriangleCase& how, const Dense<Scalar>& T, Dense<Scalar> B) {
  const auto n = static_cast<int>(T.rows);
  call_netlib<Scalar>(how.solves ? "trsm" : "trmm", "L", how.triangle == Triangle::lower ? "L" : "U",
                      how.op == Op::none        ? "N"
                      : how.op == Op::transpose ? "T"
                                                : "C",
                      "N", n, static_cast<int>(B.cols), Scalar{1}, T.items.data(), std::max(n, 1), B.items.data(),
                      std::max(n, 1));
  return B;
}

/// Dominant triangles are well conditioned, so the forward error is a small multiple of sqrt(n) u.
template <class Scalar>
void expect_close(const Dense<Scalar>& computed, const Dense<Scalar>& reference) {
  double gap = 0;
  double size = 0;
  reference.each([&](Size i, Size j) {
    gap += detail::squared_magnitude(computed(i, j) - reference(i, j));
    size += detail::squared_magnitude(reference(i, j));
  });
  const double terms = static_cast<double>(std::max(reference.rows, reference.cols)) + 4;
  ASSERT_LE(std::sqrt(gap), 4 * std::sqrt(terms * size) * detail::unit_roundoff<RealOf<Scalar>>);
}

template <class Scalar>
Dense<Scalar> netlib_inverse(const Dense<Scalar>& A) {
  auto inverse = netlib_factor(A);
  const auto n = static_cast<int>(A.rows);
  call_netlib<Scalar>("potri", "L", n, inverse.L.items.data(), std::max(n, 1), &inverse.info);
  return inverse.L;
}

template <class Scalar>
struct DenseTriangles : WithContext<Scalar> {
  Random random{11};
};
TYPED_TEST_SUITE(DenseTriangles, Scalars, );

TYPED_TEST(DenseTriangles, SolveAndMultiplyAsNetlibDoes) {
  int turn = 0;
  for (const auto& [n, sides] : {std::pair(0, 2), {1, 1}, {7, 3}, {64, 1}, {65, 19}, {200, 1}, {150, 40}, {5, 0}}) {
    for (const TriangleCase& how : all_triangle_cases()) {
      if (skips_case()) continue;
      SCOPED_TRACE(testing::Message() << n << " x " << sides << ", " << how.solves << ' ' << how.triangle << ' '
                                      << how.op << ' ' << how.op_b);
      const auto T = random_triangle<TypeParam>(n, how.triangle, this->random);
      const auto B = random_dense<TypeParam>(n, sides, this->random);
      auto stored = T.stored(all_storages[++turn % 5]);
      auto X = oriented(how.op_b, B).stored(all_storages[turn / 5 % 5]);
      const auto before = stored.items;
      stored.on_device([&](const auto& matrix) {
        X.on_device([&](const auto& view) {
          how.solves ? trsm(this->context, how.triangle, WithOp{matrix, how.op}, WithOp{view, how.op_b})
                     : trmm(this->context, how.triangle, WithOp{matrix, how.op}, WithOp{view, how.op_b});
        });
      });
      ASSERT_TRUE(same_bits(stored.items, before));
      expect_close(oriented(how.op_b, X), netlib_action(how, T, B));
      X.each([&](Size i, Size j) { X(i, j) = poison<TypeParam>; });
      ASSERT_TRUE(same_bits(X.items, std::vector(X.items.size(), poison<TypeParam>))) << "a write outside B";
    }
  }
}

TYPED_TEST(DenseTriangles, BatchesSolveAndMultiplyAsNetlibDoes) {
  int turn = 0;
  for (const int sides : {1, 3, 35}) {
    for (const TriangleCase& how : all_triangle_cases()) {
      if (skips_case()) continue;
      SCOPED_TRACE(testing::Message() << sides << " sides, " << how.solves << ' ' << how.triangle << ' ' << how.op
                                      << ' ' << how.op_b);
      std::vector<int> sizes{4, 0, 1, 11, 30, ++turn % 13 == 0 ? 390 : turn % 4 == 0 ? 96 : 41};
      if (turn % 5 == 0) sizes = {4, 0, 1, 8};
      std::vector<Dense<TypeParam>> T;
      std::vector<Dense<TypeParam>> B;
      std::vector<Dense<TypeParam>> X;
      for (const int n : sizes) {
        T.push_back(random_triangle<TypeParam>(n, how.triangle, this->random));
        B.push_back(random_dense<TypeParam>(n, sides, this->random));
        X.push_back(oriented(how.op_b, B.back()));
      }
      const PackedBatch matrices(T, all_orders[turn % 3]);
      const PackedBatch packed(X, all_orders[turn / 3 % 3]);
      const WithOp batch{VariableBatch(this->context, matrices.view, view_of(sizes)), how.op};
      how.solves ? trsm_batched(this->context, how.triangle, batch, WithOp{packed.view, how.op_b})
                 : trmm_batched(this->context, how.triangle, batch, WithOp{packed.view, how.op_b});
      packed.unpack(X);
      for (std::size_t k = 0; k < sizes.size(); ++k)
        expect_close(oriented(how.op_b, X[k]), netlib_action(how, T[k], B[k]));
    }
  }
}

TYPED_TEST(DenseTriangles, InvertAndSolveForOneSideFromTheFactor) {
  for (const Size n : {0, 1, 9, 64, 65, 210}) {
    const auto A = dense_of(dominant_matrix<TypeParam>(this->context, n));
    const auto reference = netlib_inverse(A);
    const auto b = random_dense<TypeParam>(n, 1, this->random);
    for (const Triangle triangle : both_triangles) {
      for (const Storage storage : all_storages) {
        if (skips_case()) continue;
        auto stored = triangle_of(A, triangle, storage);
        auto x = b;
        stored.on_device([&](const auto& view) {
          x.on_device([&](const auto& side) { ASSERT_TRUE(posv(this->context, triangle, view, side).succeeded()); });
          potri(this->context, triangle, view);
        });
        expect_solution(A, x, b);
        ASSERT_LT(distance(lower_factor_in(stored, triangle), reference), 30) << n;
      }
    }
  }
}

TYPED_TEST(DenseTriangles, BatchesInvertFromTheFactors) {
  // The first batch is inverted in several rounds.
  for (const auto& sizes : {std::vector<int>(on_fibers ? 3 : 70, 66), {3, 0, 17, 1, 40}}) {
    for (const Triangle triangle : both_triangles) {
      std::vector<Dense<TypeParam>> members;
      std::vector<Dense<TypeParam>> stored;
      for (const int n : sizes) {
        members.push_back(dense_of(dominant_matrix<TypeParam>(this->context, n, members.size())));
        stored.push_back(triangle_of(members.back(), triangle, Storage::by_columns));
      }
      const PackedBatch packed(stored, all_orders[sizes.size() % 3]);
      const VariableBatch batch(this->context, packed.view, view_of(sizes));
      potrf_batched(this->context, triangle, batch, view_of(sizes));
      potri_batched(this->context, triangle, batch);
      packed.unpack(stored);
      for (std::size_t k = 0; k < sizes.size(); ++k)
        ASSERT_LT(distance(lower_factor_in(stored[k], triangle), netlib_inverse(members[k])), 30) << k;
    }
  }
}

TEST(DenseTriangleShapes, RefuseShapesThatDoNotFitAndOverlap) {
  const Kokkos::View<double**> T("T", 3, 3);
  const Kokkos::View<double**> B("B", 3, 2);
  const Kokkos::View<double***> batch("batch", 5, 3, 3);
  const Kokkos::View<double***> sides("sides", 5, 3, 2);
  const Triangle lower = Triangle::lower;
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "keel::trsm: B.extent(1) is 2",
                      [&] { trsm(Space(), lower, T, transposed(B)); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "keel::trmm: A.extent(0) is 3", [&] { trmm(Space(), lower, B, T); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap", [&] { trmm(Space(), lower, T, T); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "keel::potri", [&] { potri(Space(), lower, B); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "B.extent(2) is 2",
                      [&] { trsm_batched(Space(), lower, batch, transposed(sides)); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap", [&] { trmm_batched(Space(), lower, batch, batch); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "keel::potri_batched", [&] { potri_batched(Space(), lower, sides); }));
}

}  // namespace
}  // namespace keel::test
