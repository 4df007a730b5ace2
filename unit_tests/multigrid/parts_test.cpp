// Kernels of the set-up and of the cycle, against their definitions.
#include "support/models.hpp"

#include <keel/bsr_conversions.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct Parts : WithContext<Scalar> {
  using Dense = std::vector<std::vector<Scalar>>;
  static constexpr double tolerance = 2000 * detail::unit_roundoff<RealOf<Scalar>>;
  Random random{7};

  /// Its diagonal is 1, and dominates. Each node of m unknowns is linked to those that are 1, 2 and 5 away.
  Dense banded(int nodes, int m, bool hermitian) {
    const int n = nodes * m;
    Dense A(n, std::vector<Scalar>(n));
    const auto entries = random.values<Scalar>(Size{n} * n);
    for (int k = 0; k < n * n; ++k) {
      const auto [i, j] = std::div(k, n);
      const int distance = std::abs(i / m - j / m);
      const Scalar entry = hermitian && j > i ? detail::conjugate(entries[j * n + i]) : entries[k];
      if (distance <= 2 || distance == 5) A[i][j] = i == j ? Scalar{1} : entry * number<Scalar>(0.2 / m);
    }
    return A;
  }

  static HostMatrix<Scalar> sparse(const Dense& dense) {
    const auto n = static_cast<int>(dense.size());
    Assembly<Scalar> assembly(n);
    for (int k = 0; k < n * n; ++k) {
      if (dense[k / n][k % n] != Scalar{}) assembly.rows[k / n][k % n] = dense[k / n][k % n];
    }
    return assembly.matrix();
  }

  /// Returns the approximate inverse, or its factor.
  Dense approximate_inverse(const Dense& dense, int m, detail::InverseForm form) {
    const auto n = static_cast<int>(dense.size());
    const auto blocks = to_bsr(this->context, sparse(dense).csr(), {m, BlockOrder::row_major});
    const auto arrays = detail::blocks_of(blocks);
    const detail::NodalMatrix<Scalar> A{detail::unbased(arrays), detail::values_of(arrays), nullptr};
    const auto pattern = detail::inverse_pattern(this->context, A, form);
    const Kokkos::View<Scalar*> values("values", pattern.columns.size() * m * m);
    detail::solve_local_systems(this->context, A, form, detail::unbased(pattern.pattern()), values.data());
    const auto offsets = items_of(pattern.offsets);
    const auto columns = items_of(pattern.columns);
    const auto entries = items_of(values);
    EXPECT_GT(columns.size(), 2 * offsets.size());
    Dense M(n, std::vector<Scalar>(n));
    for (int i = 0; i < n; ++i) {
      for (int e = offsets[i / m] * m; e < offsets[i / m + 1] * m; ++e)
        M[i][columns[e / m] * m + e % m] = entries[(e / m * m + i % m) * m + e % m];
    }
    return M;
  }

  static Dense product(const Dense& A, const Dense& B, bool adjoint = false) {
    const std::size_t n = A.size();
    Dense C(n, std::vector<Scalar>(n));
    for (std::size_t e = 0; e < n * n; ++e) {
      for (std::size_t k = 0; k < n; ++k)
        C[e / n][e % n] += A[e / n][k] * (adjoint ? detail::conjugate(B[e % n][k]) : B[k][e % n]);
    }
    return C;
  }
};
TYPED_TEST_SUITE(Parts, Scalars, );

TYPED_TEST(Parts, AFactoredInverseWhitensEachNode) {
  for (const int m : {1, 2, 3, 6}) {
    const auto A = this->banded(12, m, true);
    const auto G = this->approximate_inverse(A, m, detail::InverseForm::factored);
    const auto GA = this->product(G, A);
    const auto whole = this->product(GA, G, true);
    double defect = 0;
    for (int e = 0; e < 144 * m * m; ++e) {
      const auto [i, j] = std::div(e, 12 * m);
      if (i / m == j / m) defect += detail::magnitude(whole[i][j] - number<TypeParam>(i == j ? 1 : 0));
      if (i / m != j / m && G[i][j] != TypeParam{}) defect += j > i ? 1 : detail::magnitude(GA[i][j]);
    }
    EXPECT_LE(defect, m * this->tolerance) << m;
  }
}

TYPED_TEST(Parts, ALeastSquaresInverseMeetsItsNormalEquations) {
  for (const int m : {1, 2, 4}) {
    const auto A = this->banded(12, m, false);
    const auto M = this->approximate_inverse(A, m, detail::InverseForm::least_squares);
    auto residual = this->product(M, A);
    for (int i = 0; i < 12 * m; ++i) residual[i][i] -= 1;
    const auto gradient = this->product(residual, A, true);
    double defect = 0;
    for (int e = 0; e < 144 * m * m; ++e) {
      const auto [i, j] = std::div(e, 12 * m);
      if (M[i][j] != TypeParam{}) defect += detail::magnitude(gradient[i][j]);
    }
    EXPECT_LE(defect, m * this->tolerance) << m;
  }
}

TYPED_TEST(Parts, ASmallMatrixIsInverted) {
  for (const int n : {15, 16, 33, 70}) {
    const auto host = this->sparse(this->banded(n, 1, false));
    const auto x = this->random.template values<TypeParam>(n);
    const auto z = view_of(x);
    Amg(this->context, host.csr(), AmgOptions{1})(this->context, view_of(times(host, x)), z);
    axpy(this->context, -1, view_of(x), z);
    EXPECT_LE(nrm2(this->context, z), this->tolerance) << n;
  }
}

TYPED_TEST(Parts, SweepsTakeLongRowsAndBlocksOfAnySize) {
  for (const auto& [m, n] : {std::pair(1, 1), {2, 2}, {2, 3}, {3, 2}, {4, 4}, {5, 2}}) {
    const Size cols = m == 1 ? 700 : 9;
    auto host = with_pattern<TypeParam>(300, cols, [&](Size i) {
      std::set<Size> row{i % cols, (3 * i + 1) % cols};
      for (Size j = 0; i % 50 == 7 && j < std::min(2 * i + 120, cols); ++j) row.insert(j);
      return row;
    });
    const auto blocks = this->random.template values<TypeParam>(host.offsets.back() * m * n);
    const auto x = this->random.template values<TypeParam>(cols * n);
    std::vector<TypeParam> expected(300 * m);
    Size k = 0;
    host.each(Op::none, [&, height = m, width = n](Size i, Size j, TypeParam /*value*/) {
      for (int e = 0; e < height * width; ++e)
        expected[i * height + e / width] += blocks[k++] * x[j * width + e % width];
    });
    const auto pattern = host.csr();
    const auto values = view_of(blocks);
    const auto ones = view_of(std::vector<TypeParam>(1500, TypeParam{1}));
    const detail::Scaling<TypeParam> unscaled{ones.data(), detail::Scaling<TypeParam>::left};
    detail::LevelMatrix<Space, TypeParam> matrix;
    detail::set_values(this->context, "test",
                       detail::ScaledMatrix<TypeParam>{unscaled,
                                                       {detail::arrays_of(pattern), nullptr},
                                                       detail::packed_blocks<TypeParam>(values.data(), m, n),
                                                       unscaled},
                       false, matrix);
    const auto in = view_of(x);
    const auto difference = view_of(expected);
    detail::apply_sweep<Space, TypeParam>(this->context, matrix,
                                          {in.data(), difference.data(), difference.data(), 0, 1, -1}, 1);
    EXPECT_LE(nrm2(this->context, difference), this->tolerance) << m << " x " << n;
  }
}

}  // namespace
}  // namespace keel::test
