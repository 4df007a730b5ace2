// The entries are small integers, so every order of summation gives Netlib's bits.
#include "support/netlib.hpp"

#include <keel/detail/dense/thread_gemm.hpp>

namespace keel::test {
namespace {

using detail::Into;

template <class Scalar>
struct ThreadGemm : testing::Test {
  using Gemm = void (*)(const detail::SignedProduct<Scalar>&, Into);
  /// This CPU's form, and that for each size of register.
  static constexpr Gemm forms[5] = {detail::thread_gemm<Scalar>, detail::ThreadGemm<Scalar, 16, 16>::run,
                                    detail::ThreadGemm<Scalar, 32, 16>::run, detail::ThreadGemm<Scalar, 16, 32>::run,
                                    detail::ThreadGemm<Scalar, 32, 64>::run};
  Random random{5};

  /// Its columns lie two entries further apart than they need, and the last ends the array.
  struct Matrix {
    int rows;
    int cols;
    std::vector<Scalar> items;
    [[nodiscard]] detail::DenseSpan<Scalar> span() { return {items.data(), rows, cols, 1, rows + 2}; }
  };

  Matrix integers(int rows, int cols) {
    Matrix M{rows, cols, std::vector<Scalar>((rows + 2) * cols - 2)};
    const auto draw = [&] { return static_cast<double>(random.below(9) - 4); };
    std::generate(M.items.begin(), M.items.end(), [&] { return number<Scalar>(draw(), draw()); });
    return M;
  }

  static Matrix by_netlib(Matrix P, Matrix Q, Matrix C, Into into) {
    const auto [alpha, beta] = detail::coefficients_of<Scalar>(into);
    call_netlib<Scalar>("gemm", "N", "C", C.rows, C.cols, P.cols, alpha, P.items.data(), P.rows + 2, Q.items.data(),
                        Q.rows + 2, beta, C.items.data(), C.rows + 2);
    return C;
  }

  void expect_as_netlib(int rows, int cols, int depth, Into into, bool lower) {
    Matrix P = integers(rows, depth);
    Matrix Q = integers(cols, depth);
    Matrix C = integers(rows, cols);
    const auto signs = random.values<RealOf<Scalar>>(depth);
    Matrix QS = Q;
    for (int k = 0; k < cols * depth; ++k) QS.span()(k % cols, k / cols) *= signs[k / cols] < 0 ? -1.0F : 1.0F;
    for (int k = 0; into == Into::assign && k < rows * cols; ++k) C.span()(k % rows, k / rows) = nan<Scalar>;
    Matrix expected = by_netlib(P, QS, C, into);
    for (const Gemm gemm : forms) {
      Matrix found = C;
      gemm({found.span(), P.span(), Q.span(), signs.data(), lower}, into);
      for (int j = 0; lower && j < cols; ++j)
        std::copy_n(&expected.span()(0, j), std::min(j, rows), &found.span()(0, j));
      EXPECT_TRUE(found.items == expected.items) << rows << " x " << cols << " x " << depth << ", lower " << lower;
    }
  }
};
TYPED_TEST_SUITE(ThreadGemm, Scalars, );

TYPED_TEST(ThreadGemm, AgreesWithNetlibAtEveryEdgeOfATile) {
  for (int rows = 1; rows <= 100; ++rows)
    this->expect_as_netlib(rows, 1 + rows % 19, 1 + rows % 7, static_cast<Into>(rows % 3), rows % 5 < 2);
}

TYPED_TEST(ThreadGemm, AgreesWithNetlibOverSeveralBlocks) {
  this->expect_as_netlib(203, 9, 259, Into::assign, false);
  this->expect_as_netlib(11, 270, 131, Into::subtract, false);
  this->expect_as_netlib(301, 270, 5, Into::subtract, true);
  this->expect_as_netlib(200, 270, 3, Into::add, true);
}

TYPED_TEST(ThreadGemm, MultipliesNarrowRowsInPlace) {
  const auto P = this->integers(203, 64);
  auto Q = this->integers(64, 64);
  for (const auto gemm : this->forms) {
    auto found = P;
    gemm({found.span(), found.span(), Q.span()}, Into::assign);
    EXPECT_TRUE(found.items == this->by_netlib(P, Q, P, Into::assign).items);
  }
}

}  // namespace
}  // namespace keel::test
