// Types that libkeel does not hold ready-made, and that compile here from the headers.
#include "support/spmv_paths.hpp"

#include <keel/csr_assembly.hpp>
#include <keel/csr_file.hpp>

namespace keel::test {
namespace {

TEST(IndexTypes, AProductWorksAtTheLimitOfTheOffsets) {
  for (const double last : {20766, 20767}) {
    std::vector<double> lengths(2000, 6);
    lengths.push_back(last);
    const auto A = with_row_lengths<double>(lengths, 32767).csr<std::int16_t, std::int16_t>();
    expect_product(1, A, std::vector<double>(32767, 1), 0, std::vector(lengths.size(), nan<double>), lengths);
  }
}

TEST(IndexTypes, TooManyEntriesForTheOffsetsAreRefused) {
  const auto indices = view_of(std::vector<std::int16_t>(32768));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "16-bit", [&] {
    return csr_from_triplets(Space(), 1, 1, indices, indices, view_of(std::vector<double>(32768)));
  }));
}

TEST(IndexTypes, WideIndicesMeetTheSameBounds) {
  Random random(3);
  for (const std::string& name : pattern_names) {
    SCOPED_TRACE(name);
    auto host = named_pattern<double>(name);
    host.values = random.values<double>(static_cast<Size>(host.values.size()));
    for (const Op op : {Op::none, Op::transpose}) {
      expect_bounded_error<Kokkos::LayoutLeft>(host, host.csr<Size, Size>(), op, 1, 0.3, 0.7, random);
    }
  }
}

TEST(IndexTypes, AFileMayHaveColumnsPastTwoToThe31) {
  std::istringstream text("%%MatrixMarket matrix coordinate real general\n2 5000000000 2\n2 4999999999 7\n2 1 3\n");
  ReadOptions options;
  options.max_dimension = 5'000'000'000;
  const auto A = read_csr<double, Size>(Space(), MatrixMarketReader(text, "wide", options));
  EXPECT_THAT(items_of(A.columns()), ElementsAre(0, 4'999'999'998));
  EXPECT_THAT(items_of(A.values()), ElementsAre(3, 7));
}

}  // namespace
}  // namespace keel::test
