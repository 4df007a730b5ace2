#include "support/matrices.hpp"

#include <keel/csr_file.hpp>

#include <numeric>
#include <sstream>

namespace keel::test {
namespace {

template <class Scalar = double>
HostMatrix<Scalar> parse(const std::string& text, const ReadOptions& options = {}) {
  std::istringstream stream(text);
  return host_matrix(read_csr<Scalar>(Space(), MatrixMarketReader(stream, "a.mtx", options)));
}

std::string file(const std::string& kind, const std::string& rest) {
  return "%%MatrixMarket matrix " + kind + "\n" + rest;
}
std::string general(const std::string& rest) { return file("coordinate real general", rest); }

template <class Scalar = double>
testing::AssertionResult is_bad(const std::string& text, const std::string& message,
                                ErrorCode code = ErrorCode::bad_file) {
  return refuses(code, "a.mtx:" + message, [&] { return parse<Scalar>(text); });
}

TEST(ReadMatrixMarket, TheHeaderSeparatesTheListedCountFromTheBound) {
  std::istringstream stream(file("coordinate integer symmetric", "% note\n5 5 3\nnot read yet"));
  const MatrixMarketHeader header = MatrixMarketReader(stream, "a.mtx").header();
  EXPECT_EQ(header.format, MatrixMarketHeader::Format::coordinate);
  EXPECT_EQ(detail::concatenate(header.field), "integer");
  EXPECT_EQ(detail::concatenate(header.symmetry), "symmetric");
  EXPECT_THAT((std::array{header.rows, header.cols, header.listed_entries, header.entries_bound}),
              ElementsAre(5, 5, 3, 6));
}

TEST(ReadMatrixMarket, GivesOneMatrixWhetherOrNotItsEntriesAreInOrder) {
  for (const char* entries :
       {"5 4 3\n2 1 1\n2 4 2\n4 3 3\n", "5 4 3\n2 4 2\n2 1 1\n4 3 3\n", "5 4 4\n2 1 1\n2 4 2\n4 3 1\n4 3 2\n"}) {
    const auto A = parse(general(entries));
    EXPECT_THAT(A.offsets, ElementsAre(0, 0, 2, 2, 3, 3));
    EXPECT_THAT(A.columns, ElementsAre(0, 3, 2));
    EXPECT_THAT(A.values, ElementsAre(1, 2, 3));
  }
}

TEST(ReadMatrixMarket, ExpandsEverySymmetry) {
  EXPECT_THAT(parse(file("array real skew-symmetric", "2 2\n3\n")).dense(), ElementsAre(0, -3, 3, 0));
  EXPECT_THAT(parse(file("array real symmetric", "2 2\n1\n2\n3\n")).dense(), ElementsAre(1, 2, 2, 3));
  EXPECT_THAT(parse(file("coordinate real skew-symmetric", "2 2 2\n1 1 0\n2 1 3\n")).values, ElementsAre(0, -3, 3));
  EXPECT_THAT(parse(file("coordinate real symmetric", "2 2 2\n1 1 1\n2 1 5\n")).dense(), ElementsAre(1, 5, 5, 0));
  EXPECT_THAT(parse(file("coordinate real hermitian", "3 3 2\n1 2 5\n3 1 6\n")).values, ElementsAre(5, 6, 5, 6));
  EXPECT_THAT(parse(file("coordinate integer hermitian", "2 2 1\n2 1 3\n")).dense(), ElementsAre(0, 3, 3, 0));
  EXPECT_THAT(parse("%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n").dense(),
              ElementsAre(0, 1, 1, 0));
}

template <class Scalar>
using ReadScalars = WithContext<Scalar>;
TYPED_TEST_SUITE(ReadScalars, Scalars, );

TYPED_TEST(ReadScalars, ComplexFilesNeedAComplexType) {
  const std::string hermitian = file("coordinate complex hermitian", "2 2 1\n2 1 0 1\n");
  if constexpr (detail::is_complex<TypeParam>) {
    const TypeParam i{0, 1};
    EXPECT_THAT(parse<TypeParam>(hermitian).values, ElementsAre(-i, i));
    EXPECT_THAT(parse<TypeParam>(file("coordinate complex symmetric", "2 2 1\n2 1 0 1\n")).values, ElementsAre(i, i));
    EXPECT_TRUE(is_bad<TypeParam>(file("coordinate complex hermitian", "2 2 1\n2 2 0 1\n"), "3: the diagonal"));
    EXPECT_TRUE(
        is_bad<TypeParam>(file("coordinate complex general", "2 2 1\n2 2 1\n"), "3: the imaginary part is missing"));
  } else {
    EXPECT_TRUE(is_bad<TypeParam>(hermitian, "1: the file is complex"));
  }
}

TYPED_TEST(ReadScalars, OverflowIsRefusedAndUnderflowIsZero) {
  const bool single = std::is_same_v<RealOf<TypeParam>, float>;
  EXPECT_TRUE(is_bad<TypeParam>(general(single ? "1 1 1\n1 1 4e38" : "1 1 1\n1 1 2e308"), "3: the value"));
  EXPECT_TRUE(is_bad<TypeParam>(general("1 1 1\n1 1 0.001e99999999999999999999"), "3: the value"));
  const auto tiny = parse<TypeParam>(general("1 2 2\n1 1 -1e-400\n1 2 0." + std::string(400, '0') + "1\n")).values;
  EXPECT_TRUE(same_bits(tiny, numbers<TypeParam>({-0.0, 0})));
}

TYPED_TEST(ReadScalars, SubnormalNumbersAreKept) {
  const bool single = std::is_same_v<RealOf<TypeParam>, float>;
  const auto values =
      parse<TypeParam>(general(single ? "1 2 2\n1 1 1e-40\n1 2 -1.4D-45" : "1 2 2\n1 1 1e-310\n1 2 -4.9D-324")).values;
  EXPECT_TRUE(same_bits(values, numbers<TypeParam>({single ? 1e-40 : 1e-310, single ? -0x1p-149 : -0x1p-1074})));
}

TEST(ReadMatrixMarket, AnIndexMayHaveAnExponentIfItIsWhole) {
  EXPECT_THAT(parse(general("1 1e+05 2\n1 1e+05 4.5\n1 1.25e+03 1\n")).columns, ElementsAre(1249, 99999));
  for (const char* index :
       {"1.5", "1e-1", "15e-1", "1.00000000000000000001", "1e", ".", "e1", "inf", "1e-9999999999999999999999"})
    EXPECT_TRUE(
        is_bad(general("2 2 1\n") + index + " 1 1\n", "3: the row '" + std::string(index) + "' is not an integer"));
  EXPECT_TRUE(
      is_bad(general("2 2 1\n1e9999999999999999999999 1 1\n"), "3: the row '1e9999999999999999999999' overflows"));
  EXPECT_TRUE(is_bad(general("2 2 1\n-1e0 1 1\n"), "3: the row -1 is outside"));
}

TEST(ReadMatrixMarket, AcceptsFilesAsPeopleSaveThem) {
  for (const std::string& text : {
           std::string("%%MatrixMarket matrix coordinate real general\r\n%\r\n2 2 2\r\n1 1 12\r\n2 1 -280\r\n"),
           std::string("\xef\xbb\xbf%%MatrixMarket matrix coordinate double general\n2 2 2\n1 1 12\n2 1 -280"),
           std::string(
               "\n  %%matrixMARKET Matrix COORDINATE Real General \n\n%% x\n 2  2 2\n\n  1 1 12.\n%\n2 1 -2.8E2\n\n"),
           general("2\t2\t2\t\n+2\t1\t-0.28D+03\n01\t1\t+1.2d1\t\n"),
           general("2 2 3\n1 1 .5\n2 1 -.28+003\n1 1 11.5\n"),
           general("%" + std::string(100000, 'x') + "\n2 2 2\n1 1 12" + std::string(100000, ' ') + "\n2 1 -280\n"),
           file("coordinate integer general", "2 2 2\n1 1 +12\n2 1 -280\n"),
           file("coordinate integer general", "2e+00 2.0 0.2e1\n1.000000000000000000e+00 1. 1.2e+01\n20E-1 1 -2.8D2\n"),
           "Mat Object: A 1 MPI process\n  type: seqaij\n" + general("2 2 2\n1 1 12\n2 1 -280\n"),
       }) {
    EXPECT_THAT(parse(text).dense(), ElementsAre(12, 0, -280, 0)) << text.substr(0, 120);
  }
  const auto special = parse(general("1 3 3\n1 1 INF\n1 2 -Infinity\n1 3 NaN\n")).values;
  EXPECT_THAT(special, ElementsAre(inf<double>, -inf<double>, testing::IsNan()));
  EXPECT_THAT(parse(file("array unsigned-integer general", "1 1\n18446744073709551615\n")).values, ElementsAre(0x1p64));
  EXPECT_THAT(parse("%%MatrixMarket vector coordinate real general\n3 1\n2 7\n").dense(), ElementsAre(0, 7, 0));
  EXPECT_THAT(parse(general("2 0 0\n")).offsets, ElementsAre(0, 0, 0));
}

TEST(ReadMatrixMarket, KeepsZerosUnlessAskedNotTo) {
  const std::string text = general("1 2 2\n1 1 0\n1 2 4\n");
  ReadOptions options;
  EXPECT_THAT(parse(text, options).columns, ElementsAre(0, 1));
  options.drop_zeros = true;
  EXPECT_THAT(parse(text, options).columns, ElementsAre(1));
}

TEST(ReadMatrixMarket, RefusesABadHeaderWithItsLine) {
  EXPECT_TRUE(is_bad("", " the file is empty"));
  EXPECT_TRUE(is_bad("2 2 1\n1 1 1\n", "1: expected a banner"));
  EXPECT_TRUE(is_bad("\x1f\x8b\x08", "1: the file is compressed"));
  EXPECT_TRUE(is_bad("\xff\xfe%", "1: the file is UTF-16"));
  EXPECT_TRUE(is_bad("%%MatrixMarket matrix array real general\r1 1\r1\r", "1: lines end in a bare carriage return"));
  EXPECT_TRUE(is_bad(file("coordinate rael general", ""), "1: unknown field 'rael'"));
  EXPECT_TRUE(is_bad(file("coordinate real", ""), "1: the banner's symmetry is missing"));
  EXPECT_TRUE(is_bad(file("array pattern general", ""), "1: an array cannot be a pattern"));
  EXPECT_TRUE(is_bad(file("coordinate pattern skew-symmetric", ""), "1: the field pattern cannot be"));
  EXPECT_TRUE(is_bad(file("coordinate real symmetric", "2 3 0\n"), "2: a symmetric matrix must be square"));
  EXPECT_TRUE(is_bad(general("% only\n"), "2: the file ends before its size line"));
  EXPECT_TRUE(is_bad(general("2 2\n"), "2: the entry count is missing"));
  EXPECT_TRUE(is_bad(general("2 2 1 1\n"), "2: surplus field '1'"));
  EXPECT_TRUE(is_bad(general("2 -2 1\n"), "2: the column count is negative"));
  EXPECT_TRUE(is_bad(general("99999999999999999999 2 1\n"), "2: the row count '99999999999999999999' overflows"));
}

TEST(ReadMatrixMarket, RefusesABadEntryWithItsLine) {
  EXPECT_TRUE(is_bad(general("2 2 1\n0 1 1\n"), "3: the row 0 is outside 1 to 2 (indices start at 1)"));
  EXPECT_TRUE(is_bad(general("2 2 1\n\n1 3 1\n"), "4: the column 3 is outside"));
  EXPECT_TRUE(is_bad(general("2 2 1\n1.5 1 1\n"), "3: the row '1.5' is not an integer"));
  EXPECT_TRUE(is_bad(general("2 2 1\n1 1\n"), "3: the value is missing"));
  EXPECT_TRUE(is_bad(general("2 2 1\n1 1 1 1\n"), "3: surplus field"));
  EXPECT_TRUE(is_bad(general("2 2 1\n1 1 1,5\n"), "3: the value '1,5' is not a number (use blanks"));
  for (const char* value : {"1e", "+", "+-1", "++1", "1-2", "0x10", "1.2.3", "\x01"}) {
    EXPECT_TRUE(is_bad(general("2 2 1\n1 1 ") + value, "3: the value")) << value;
  }
  EXPECT_TRUE(is_bad(general("2 2 2\n1 1 1\n"), "3: the file ends after 1 of the 2"));
  EXPECT_TRUE(is_bad(general("2 2 1\n1 1 1\n2 2 1\n"), "4: more entries than the 1 declared"));
  EXPECT_TRUE(is_bad(file("coordinate real skew-symmetric", "2 2 1\n1 1 2\n"), "3: the diagonal"));
  EXPECT_TRUE(is_bad(file("coordinate real symmetric", "2 2 2\n\n1 2 2\n%\n\n2 1 2\n"), "7: both (2, 1) and (1, 2)"));
  EXPECT_TRUE(is_bad(general("1 1 1\n" + std::string(5 << 20, '1')), "3: the line is longer", ErrorCode::too_large));
}

TEST(ReadMatrixMarket, RefusesSizesPastALimitBeforeAllocating) {
  const Activity activity = activity_of([] {
    EXPECT_TRUE(
        is_bad(general("2000000000 1 1\n"), "2: the size 2000000000 x 1 is past the limit", ErrorCode::too_large));
    EXPECT_TRUE(is_bad(general("5 5 1000000000000\n"), "2: up to 1000000000000 entries", ErrorCode::too_large));
    EXPECT_TRUE(is_bad(file("array real general", "90000000 90000000\n"), "2: up to", ErrorCode::too_large));
    EXPECT_TRUE(refuses(ErrorCode::too_large, "limit of 3", [] { return parse(general("4 1 0\n"), {3}); }));
    EXPECT_TRUE(refuses(ErrorCode::too_large, "overflow an index",
                        [] { return parse(general("1 3000000000 0\n"), {Size{1} << 40}); }));
    std::istringstream wide(general("90000000 90000000 0\n"));
    EXPECT_TRUE(refuses(ErrorCode::too_large, "a dense",
                        [&] { return read_dense<double>(Space(), MatrixMarketReader(wide, "")); }));
  });
  EXPECT_EQ(activity.allocations, 0);
  EXPECT_TRUE(is_bad(general("5 5 1999999999\n1 1 1\n"), "3: the file ends after 1 of"));
}

TEST(ReadMatrixMarket, CountsLinesAndEntriesAcrossBlocks) {
  const int n = 700000;
  std::string lines;
  for (int i = n; i > 0; --i) lines += std::to_string(i) + " 1 " + std::to_string(i) + (i % 1000 == 0 ? "\n%\n" : "\n");
  const HostMatrix<double> A = parse(general("700000 1 700000\n" + lines));
  std::vector<double> expected(n);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_EQ(A.dense(), expected);
  EXPECT_TRUE(is_bad(general("700000 1 700002\n" + lines + "1 1 x\n1 1 y\n"), "700703: the value 'x'"));
  EXPECT_TRUE(is_bad(file("coordinate real skew-symmetric", "700000 700000 700000\n" + lines), "700702: the diagonal"));
}

TEST(ReadMatrixMarket, ReadsAnyFileAsADenseView) {
  std::istringstream stream(general("2 3 3\n1 2 4\n2 3 1\n1 2 1\n"));
  const MatrixMarketReader reader(stream, "a.mtx");
  const auto A = read_dense<double>(Space(), reader);
  EXPECT_EQ(A.extent(0), 2U);
  EXPECT_THAT(items_of(A), ElementsAre(0, 0, 5, 0, 0, 1));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "read before", [&] { return read_dense<double>(Space(), reader); }));
}

TEST(ReadMatrixMarket, NamesAFileThatCannotBeRead) {
  EXPECT_TRUE(refuses(ErrorCode::io_failure, "absent.mtx: cannot open: No such file",
                      [] { return MatrixMarketReader("absent.mtx"); }));
  EXPECT_TRUE(refuses(ErrorCode::io_failure, ".: cannot read: Is a directory", [] { return MatrixMarketReader("."); }));
}

}  // namespace
}  // namespace keel::test
