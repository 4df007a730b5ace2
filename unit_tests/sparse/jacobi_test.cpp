#include "support/solving.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_assembly.hpp>

namespace keel::test {
namespace {

template <class Scalar>
using BlockJacobis = WithContext<Scalar>;
TYPED_TEST_SUITE(BlockJacobis, Scalars, );

TEST(Jacobi, WorksOnRowsThatArrivedUnsorted) {
  const auto A = csr_from_unsorted(Space(), 2, 2, view_of<int>({0, 2, 4}), view_of<int>({1, 0, 1, 0}),
                                   view_of<double>({1, 4, 2, 1}));
  EXPECT_THAT(items_of(Jacobi(Space(), A).inverse_diagonal()), ElementsAre(0.25, 0.5));
}

TEST(Jacobi, NamesTheRowOfABadDiagonalAndKeepsItsOldValues) {
  auto A = from_rows<double>({{1, 0, 0}, {1, 5, 0}, {0, 1, 0}});
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 2 (counted from 0) has no diagonal",
                      [&] { return Jacobi(Space(), A.csr()); }));
  A.values[2] = 0;
  Jacobi M(Space(), from_rows<double>({{2, 0, 0}, {0, 4, 0}, {0, 0, 8}}).csr());
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 1 (counted from 0) has a diagonal entry that is zero",
                      [&] { M.update_values(Space(), A.csr()); }));
  EXPECT_THAT(items_of(M.inverse_diagonal()), ElementsAre(0.5, 0.25, 0.125));
}

/// The large entries of a block are on its antidiagonal, so only an inverse with pivoting is accurate.
TYPED_TEST(BlockJacobis, SolveWithEachDiagonalBlock) {
  Random random(1);
  for (const int side : {1, 2, 3, 7, 33, 71}) {
    const Size n = 3 * side + side / 2;
    auto A = with_pattern<TypeParam>(n, n, [&](Size /*row*/) {
      std::set<Size> all;
      for (Size j = 0; j < n; ++j) all.insert(j);
      return all;
    });
    A.values = random.values<TypeParam>(n * n);
    auto blocks = A;
    for (Size i = 0; i < n; ++i) {
      const Size first = i / side * side;
      A.values[i * n + i] = 0;
      A.values[i * n + std::min(first + side, n) - 1 - (i - first)] = number<TypeParam>(2.0 * side, 1);
      for (Size j = 0; j < n; ++j) blocks.values[i * n + j] = j / side == i / side ? A.values[i * n + j] : TypeParam{};
    }
    const auto r = random.values<TypeParam>(n);
    const auto z = view_of(std::vector(n, nan<TypeParam>));
    BlockJacobi(this->context, A.csr(), side)(this->context, view_of(r), z);
    EXPECT_LT(true_relative_residual(blocks, r, items_of(z)), (side + 8) * detail::unit_roundoff<RealOf<TypeParam>>)
        << side;

    const auto bsr = to_bsr(this->context, A.csr(), {side, BlockOrder::column_major, 1});
    auto padded = r;
    padded.resize(bsr.rows());
    const auto again = view_of(std::vector(bsr.rows(), nan<TypeParam>));
    BlockJacobi(this->context, bsr)(this->context, view_of(padded), again);
    padded = items_of(again);
    padded.resize(n);
    EXPECT_LT(true_relative_residual(blocks, r, padded), (side + 8) * detail::unit_roundoff<RealOf<TypeParam>>) << side;
  }
}

TEST(BlockJacobi, RefusesMisuseAndNamesASingularBlock) {
  const auto A = from_rows<double>({{0, 1, 0, 0}, {1, 0, 0, 0}, {0, 0, 1, 2}, {0, 0, 2, 4}}).csr();
  EXPECT_TRUE(
      refuses(ErrorCode::bad_pivot, "block row 1 (counted from 0)", [&] { return BlockJacobi(Space(), A, 2); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "block size is 0", [&] { return BlockJacobi(Space(), A, 0); }));
  const BlockJacobi M(Space(), A, 3);
  const auto r = vector_of<double>({1, 2, 3, 4});
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap", [&] { M(Space(), r, r); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "z.extent(0) is 1", [&] { M(Space(), r, vector_of<double>({1})); }));
}

}  // namespace
}  // namespace keel::test
