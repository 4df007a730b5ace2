#include "support/matrices.hpp"

#include <keel/csr_file.hpp>

#include <filesystem>
#include <fstream>

namespace keel::test {
namespace {

namespace fs = std::filesystem;

template <class Scalar>
using WriteMatrixMarket = WithContext<Scalar>;
TYPED_TEST_SUITE(WriteMatrixMarket, Scalars, );

/// Random values over the whole range, and the special ones.
template <class Scalar>
std::vector<Scalar> awkward_values(Size count) {
  using Limits = std::numeric_limits<RealOf<Scalar>>;
  auto values = Random(5).values<Scalar>(count, Limits::max_exponent - 1);
  Size k = 0;
  for (const double special :
       std::vector<double>{-0.0, Limits::denorm_min(), Limits::min(), Limits::max(), -inf<double>, nan<double>}) {
    values[k++] = number<Scalar>(special, -special);
  }
  return values;
}

TYPED_TEST(WriteMatrixMarket, ASparseMatrixKeepsEveryBit) {
  auto A = with_pattern<TypeParam>(3000, 2000, [](Size i) { return std::set{i / 2, i, i + 7}; });
  A.values = awkward_values<TypeParam>(A.offsets.back());
  std::stringstream stream;
  write_matrix_market(this->context, stream, A.csr());
  const auto B = host_matrix(read_csr<TypeParam>(this->context, MatrixMarketReader(stream, "written")));
  EXPECT_EQ(B.cols, A.cols);
  EXPECT_EQ(B.offsets, A.offsets);
  EXPECT_EQ(B.columns, A.columns);
  EXPECT_TRUE(same_bits(B.values, A.values));
}

TYPED_TEST(WriteMatrixMarket, ADenseMatrixKeepsEveryBit) {
  const auto values = view_of(awkward_values<TypeParam>(600));
  std::stringstream stream;
  write_matrix_market(this->context, stream, Kokkos::View<TypeParam**, Kokkos::LayoutLeft>(values.data(), 20, 30));
  const auto B = read_dense<TypeParam>(this->context, MatrixMarketReader(stream, "written"));
  EXPECT_EQ(B.extent(1), 30U);
  EXPECT_TRUE(same_bits(items_of(B), items_of(values)));
}

TEST(WriteMatrixMarketText, IsTheStrictFormInAnyLayout) {
  const auto values = vector_of<double>({1, 0.1, 3, 4});
  std::ostringstream text;
  write_matrix_market(Space(), text, Kokkos::View<double**, Kokkos::LayoutRight>(values.data(), 2, 2));
  write_matrix_market(Space(), text, strided(values, 2));
  write_matrix_market(Space(), text, from_rows<double>({{0, -2.5}}).csr());
  EXPECT_EQ(text.str(),
            "%%MatrixMarket matrix array real general\n2 2\n1\n3\n0.10000000000000001\n4\n"
            "%%MatrixMarket matrix array real general\n2 1\n1\n3\n"
            "%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 -2.5\n");
}

struct ReplaceFile : testing::Test {
  fs::path folder = fs::temp_directory_path() / ("keel-test-" + std::to_string(std::random_device()()));
  fs::path path = folder / "x.mtx";

  void SetUp() override {
    fs::create_directory(folder);
    std::ofstream(path) << "old";
  }
  void TearDown() override { fs::remove_all(folder); }
};

TEST_F(ReplaceFile, AFailedWriteLeavesTheOldFileAlone) {
  EXPECT_TRUE(refuses(ErrorCode::io_failure, "x.mtx: cannot write", [&] {
    detail::replace_file(path,
                         [](std::ostream& stream) { (stream << "half" << std::flush).setstate(std::ios::badbit); });
  }));
  std::string text;
  std::ifstream(path) >> text;
  EXPECT_EQ(text, "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(ReplaceFile, FollowsALinkAndKeepsPermissions) {
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, owner_only);
  fs::create_symlink("x.mtx", folder / "link");
  write_matrix_market(Space(), folder / "link", vector_of<double>({7}));
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(fs::status(path).permissions(), owner_only);
  EXPECT_THAT(items_of(read_dense<double>(Space(), path)), ElementsAre(7));
}

TEST_F(ReplaceFile, NamesTheCause) {
  const auto x = vector_of<double>({7});
  EXPECT_TRUE(
      refuses(ErrorCode::io_failure, "No such file", [&] { write_matrix_market(Space(), folder / "no/x", x); }));
  EXPECT_TRUE(refuses(ErrorCode::io_failure, "No space left", [&] { write_matrix_market(Space(), "/dev/full", x); }));
}

}  // namespace
}  // namespace keel::test
