#include "support/matrices.hpp"

#include <keel/generators.hpp>

#include <map>
#include <numeric>

namespace keel::test {
namespace {

/// Through the checking constructor.
template <class Matrix>
auto valid(const Matrix& A) {
  return host_matrix(CsrMatrix(Space(), A.rows(), A.cols(), A.offsets(), A.columns(), A.values()));
}

/// The dense matrix of a grid with n nodes to a side.
template <class Scalar>
std::vector<Scalar> dense_grid(int n, int dimensions, bool corners, int unknowns) {
  const int nodes = dimensions == 2 ? n * n : n * n * n;
  std::vector<Scalar> entries;
  for (int i = 0; i < nodes * unknowns; ++i) {
    for (int j = 0; j < nodes * unknowns; ++j) {
      const int a = i / unknowns;
      const int b = j / unknowns;
      const std::array gaps{std::abs(a % n - b % n), std::abs(a / n % n - b / n % n), std::abs(a / n / n - b / n / n)};
      const int distance = corners ? std::max({gaps[0], gaps[1], gaps[2]}) : gaps[0] + gaps[1] + gaps[2];
      const int diagonal = corners ? 26 : 2 * dimensions;
      const int coupling = unknowns > 1 && i % unknowns == j % unknowns ? 4 : 1;
      entries.push_back(number<Scalar>(distance > 1 ? 0 : coupling * (distance == 0 ? diagonal : -1)));
    }
  }
  return entries;
}

template <class Scalar>
using Generators = WithContext<Scalar>;
TYPED_TEST_SUITE(Generators, Scalars, );

TYPED_TEST(Generators, GridsMatchTheirDefinitions) {
  for (const int n : {0, 1, 2, 5}) {
    EXPECT_EQ(valid(laplace2d<TypeParam>(this->context, n)).dense(), dense_grid<TypeParam>(n, 2, false, 1));
    EXPECT_EQ(valid(laplace3d7<TypeParam>(this->context, n)).dense(), dense_grid<TypeParam>(n, 3, false, 1));
    EXPECT_EQ(valid(laplace3d27<TypeParam>(this->context, n)).dense(), dense_grid<TypeParam>(n, 3, true, 1));
    EXPECT_EQ(valid(fem3<TypeParam>(this->context, n)).dense(), dense_grid<TypeParam>(n, 3, true, 3));
  }
}

TEST(Mesh, IsASymmetricLaplacianWithNearlyFifteenNeighbours) {
  const int n = 20000;
  const auto A = valid(mesh<double>(Space(), n));
  std::map<std::pair<Size, Size>, double> entries;
  std::map<std::pair<Size, Size>, double> mirrored;
  std::vector<double> row_sums(n);
  A.each(Op::none, [&](Size row, Size column, double value) {
    entries[{row, column}] = mirrored[{column, row}] = value;
    row_sums[row] += value;
  });
  EXPECT_TRUE(entries == mirrored);
  EXPECT_EQ(row_sums, std::vector<double>(n, 1));
  // Balls of radius 0.056 lose 6% of their volume outside the cube.
  EXPECT_NEAR(static_cast<double>(A.values.size()) / n - 1, 14.07, 0.2);
  EXPECT_NE(A.columns, valid(mesh<double>(Space(), n, 1)).columns);
}

TEST(Powerlaw, DrawsEachQuadrantWithItsProbability) {
  const auto A = valid(powerlaw<double>(Space(), 12));
  std::array<double, 4> shares{};
  A.each(Op::none,
         [&](Size row, Size column, double draws) { shares.at(row / 2048 * 2 + column / 2048) += draws / 65536; });
  EXPECT_EQ(std::accumulate(shares.begin(), shares.end(), 0.0), 1);
  EXPECT_THAT(shares, testing::Pointwise(testing::DoubleNear(0.01), {0.57, 0.19, 0.19, 0.05}));
}

TEST(GeneratorChecks, RefuseSizesThatDoNotFit) {
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "negative", [] { return laplace2d<double>(Space(), -1); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "keel::laplace2d", [] { return laplace2d<double>(Space(), 30000); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "keel::fem3", [] { return fem3<double>(Space(), Size{1} << 40); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "keel::mesh", [] { return mesh<double>(Space(), Size{1} << 40); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "keel::powerlaw", [] { return powerlaw<double>(Space(), 64); }));
}

}  // namespace
}  // namespace keel::test
