#include "support/vectors.hpp"

#include <keel/matrix_market.hpp>

#include <sstream>

namespace keel::test {
namespace {

template <class Scalar = double>
std::vector<Scalar> vectors_in(const std::string& text, Size length, ReadOptions options = {}) {
  std::istringstream stream(text);
  options.bare_numbers = true;
  const auto columns = read_vectors<Scalar>(Space(), MatrixMarketReader(stream, "b", options), length);
  EXPECT_EQ(static_cast<Size>(columns.extent(0)), length);
  return items_of(columns);
}

testing::AssertionResult is_refused(const std::string& text, const std::string& message,
                                    ErrorCode code = ErrorCode::bad_file) {
  return refuses(code, message, [&] { return vectors_in(text, 3); });
}

TEST(ReadVectors, TakesAVectorAsOtherProgramsWriteIt) {
  for (const char* text : {
           "1.5\n0\n-2",
           "# load\n1.500000000000000000e+00\n0.000000000000000000e+00\n-2.000000000000000000e+00\n",  // NumPy
           "   1.5000000e+00   0.0000000e+00  -2.0000000e+00\r\n",                                     // MATLAB's save
           "1.5,0,-2\n",  // MATLAB's writematrix
           "\xef\xbb\xbf% load\n\n1.5, 0,\t-2, # end\n,,\n",
           "\"x\"\n\"1\" 1.5\n\"2\" 0\n\"3\" -2\n",                                                 // R's write.table
           "\"\",\"the load\"\n\"1\",1.5\n\"2\",0\n\"3\",-2\n",                                     // R's write.csv
           "Vec Object: b 2 MPI processes\n  type: mpi\nProcess [0]\n1.5\n0.\nProcess [1]\n-2.\n",  // PETSc
           "%%MatrixMarket vector coordinate real general\n3\n1 1.5\n2 0.0\n3 -2.0\n",              // Lis
           "%%MatrixMarket matrix array real general\n1 3\n1.5\n0\n-2\n",
           "%%MatrixMarket matrix coordinate real general\n1 3 2\n1 3 -2\n1 1 1.5\n",
       }) {
    EXPECT_THAT(vectors_in(text, 3), ElementsAre(1.5, 0, -2)) << text;
  }
}

TEST(ReadVectors, TakesAColumnAsASpreadsheetOrPandasSavesIt) {
  for (const char* text : {
           "load\n1.5\n0\n-2\n",
           "heat load (W/m2)\r\n1,5\r\n0\r\n-2\r\n",
           "V1\n\"1,5\"\n0\n-2\n",
           "\xcf\x83\n1.5\n0\n-2\n",
           "\"1.5\"\n\"0\"\n\"-2\"\n",
           "\"1,5\"\n0\n-2\n",
           "sep=;\n1,5\n0\n-2\n",
           "0\n1.5\n0.0\n-2.0\n",
           ",0\n0,1.5\n1,0.0\n2,-2.0\n",
           "0,1,2\n1.5,0.0,-2.0\n",
           "a;b;c\n1,5;0;-2\n",
           "\"x\"\n\"1\",1.5\n\"2\",0\n\"3\",-2\n",
       }) {
    EXPECT_THAT(vectors_in(text, 3), ElementsAre(1.5, 0, -2)) << text;
  }
}

TEST(ReadVectors, TakesATableAsASpreadsheetOrPandasSavesIt) {
  for (const std::string text : {
           "load,heat\n0,4.5\n1,5\n2,6\n",
           "\xef\xbb\xbfLoad %,\"heat, in W\",,\r\n0,4.5,,\r\n1,5,,\r\n2,6,,\r\n,,,\r\n",
           "x y # metres\n0 4.5\n1 5\n2 6\n",
           "x [m]\ty [m]\n0\t4,5\n1\t5\n2\t6\n",
           "0\t4,5\n1\t5\n2\t6\n",
           "0;4,5\n1;5\n2;6\n",
           "0;4,500\n1;5\n2;6\n",
           "x;y\n0;4.5\n1;5\n2;6\n",
           "sep=;\r\nx;y\r\n0;4,5\r\n1;5\r\n2;6\r\n",
           "x,y\n0,\"4,5\"\n1,5\n2,6\n",
           "\"x\",\"y\"\n\"0\",\"4.5\"\n\"1\",\"5\"\n\"2\",\"6\"\n",
           "\"0\",\"1\"\n0,4.5\n1,5\n2,6\n",
           ",0,1\n0,0,4.5\n1,1,5\n2,2,6\n",
           "\t0\t1\n0\t0\t4.5\n1\t1\t5\n2\t2\t6\n",
           ",Unnamed: 0,x,y\n0,0,0,4.5\n1,1,1,5\n2,2,2,6\n",
           "index,0,1\n0,0,4.5\n1,1,5\n2,2,6\n",
           "Node ID;x;y\n1;0;4,5\n2;1;5\n3;2;6\n",
           "#,x,y\n1,0,4.5\n2,1,5\n3,2,6\n",
           "x,y,id\n0,4.5,1.0\n1,5,2.0\n2,6,3.0\n",
           ",x,y\nleft,0,4.5\nmiddle,1,5\nright,2,6\n",
           "x y\n1 0 4.5\n2 1 5\n3 2 6\n",
           "\"\";\"V1\";\"V2\"\n\"1\";0;4,5\n\"2\";1;5\n\"3\";2;6\n",
       }) {
    EXPECT_THAT(vectors_in(text, 3), ElementsAre(0, 1, 2, 4.5, 5, 6)) << text;
    // Coordinates are read with no length to go by.
    std::istringstream stream(text);
    ReadOptions options;
    options.bare_numbers = true;
    EXPECT_THAT(items_of(read_dense<double>(Space(), MatrixMarketReader(stream, "b", options))),
                ElementsAre(0, 1, 2, 4.5, 5, 6))
        << text;
  }
  EXPECT_THAT(vectors_in("a,b\n1,3\n2,4\n", 2), ElementsAre(1, 2, 3, 4));
  EXPECT_TRUE(std::isinf(vectors_in("a\ninf\n", 1).at(0)));
}

TEST(ReadVectors, TheLengthTellsPandasHeaderFromValues) {
  EXPECT_THAT(vectors_in("0,1\n2.5,3\n4,5\n", 2), ElementsAre(2.5, 4, 3, 5));
  EXPECT_THAT(vectors_in("0,1\n2.5,3\n4,5\n", 3), ElementsAre(0, 2.5, 4, 1, 3, 5));
  EXPECT_TRUE(is_refused("0.0\n1\n2\n3\n", "b is 4 x 1", ErrorCode::invalid_size));
  EXPECT_TRUE(is_refused("0 1 2 3 4\n5\n", "b is 6 x 1", ErrorCode::invalid_size));
}

TEST(ReadVectors, AMistypedFirstNumberIsNoHeader) {
  for (const std::string first : {"1.5x", "l.5", "O.5", "l0", "x1.5", "1..5", "--1", "NA", "?", "\xe2\x88\x92\x31"})
    EXPECT_TRUE(is_refused(first + "\n1\n2\n3\n", "b:1: the value")) << first;
  EXPECT_TRUE(is_refused("one,2.5\n1,2\n3,4\n5,6\n", "b:1: the value 'one'"));
  EXPECT_TRUE(is_refused(",2.5\n1,2\n2,4\n3,6\n", "b:1: a value is missing"));
  EXPECT_TRUE(is_refused("one\n2\n3\n", "b is 2 x 1 below the names on line 1", ErrorCode::invalid_size));
}

TEST(ReadVectors, RefusesATableThatIsAmbiguous) {
  EXPECT_TRUE(is_refused("id,b\n1,5\n3,6\n2,7\n", "b:3: the index is '3' and not 2"));
  EXPECT_TRUE(is_refused(",0\n7,5\n8,6\n9,7\n", "b:2: the index is '7'"));
  EXPECT_TRUE(is_refused("a,b\n1,5,2,5\n", "b:2: line 1 names 2 columns, and this row has 4"));
  EXPECT_TRUE(is_refused("a,b\n1,\n2,\n3,\n", "b:2: line 1 names 2 columns"));
  EXPECT_TRUE(is_refused("Loads\na,b\n1,2\n", "b:2: expected numbers below the names on line 1"));
  EXPECT_TRUE(is_refused("b\n\"1,234\"\n2\n3\n", "b:2: the comma may be a decimal one, or may group thousands"));
  EXPECT_TRUE(is_refused("1;2;1.234\n", "b:1: the point may be a decimal one, or may group thousands"));
  EXPECT_TRUE(is_refused("1,5;2;1.234\n", "b:1: with '1.234' the numbers have both points and commas"));
  EXPECT_TRUE(is_refused("1\t2\t1,234.5\n", "both points and commas"));
  EXPECT_TRUE(is_refused("1;2;1 234\n", "b:1: the value '1 234' is not one number"));
  EXPECT_TRUE(is_refused("a,b\n1,2 300\n", "b:2: the value '2 300' is not one number"));
  EXPECT_TRUE(is_refused("1;;2\n", "b:1: a value is missing"));
  EXPECT_TRUE(is_refused("\"a\" 1\n2 3\n4 5\n", "b:2: the first row has a name in quotes"));
  EXPECT_TRUE(is_refused("a,b\n", "the file holds no numbers"));
  EXPECT_TRUE(is_refused("MatrixMarket matrix coordinate real general\n3 1 2\n1 1 1\n3 1 1\n", "names 5 columns"));
}

TEST(ReadVectors, RefusesAVectorThatWouldVanishInSinglePrecision) {
  const std::string banner = "%%MatrixMarket matrix ";
  for (const std::string& text : {std::string("1 1e-50\n2 0\n"), banner + "array real general\n2 2\n1\n2\n0\n-1D-50\n",
                                  banner + "coordinate real symmetric\n2 2 2\n1 1 1\n2 1 1e-50\n"}) {
    EXPECT_TRUE(refuses(ErrorCode::bad_file, "column 2 is too small for single precision", [&] {
      return vectors_in<float>(text, 2);
    })) << text;
    EXPECT_EQ(vectors_in(text, 2).size(), 4U);
  }
  EXPECT_THAT(vectors_in<float>("1e-50 0\n1 0e-50\n", 2), ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(vectors_in<float>("1e-50 1\n", 2), ElementsAre(0, 1));
}

TEST(ReadVectors, ALineIsARow) {
  for (const char* text : {"1 4\n2 5\n3 6\n", "1,4.0\n2,5\n3,6\n"})
    EXPECT_THAT(vectors_in(text, 3), ElementsAre(1, 2, 3, 4, 5, 6)) << text;
  EXPECT_THAT(vectors_in("1 3\n2 4\n", 2), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(vectors_in("6,2\n", 2), ElementsAre(6, 2));
}

TEST(ReadVectors, TakesRsFiveValuesToALine) {
  EXPECT_THAT(vectors_in("1 2 3 4 5\n6 7\n", 7), ElementsAre(1, 2, 3, 4, 5, 6, 7));
  EXPECT_THAT(vectors_in("1 2 3 4 5\n6 7 8 9 10\n", 10), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
  EXPECT_THAT(vectors_in("1 2 3 4 5\n6 7 8 9 10\n", 2), ElementsAre(1, 6, 2, 7, 3, 8, 4, 9, 5, 10));
  EXPECT_TRUE(is_refused("1 2 3 4 5\n6\n7\n", "b:3: the rows differ in length"));
}

TEST(ReadVectors, ARowMayBeLongerThanABlock) {
  const auto values = Random(3).values<double>(250000);
  std::ostringstream row;
  row.precision(18);
  for (const double value : values) row << std::scientific << value << ' ';
  ASSERT_GT(row.str().size(), 5U << 20U);
  EXPECT_EQ(vectors_in(row.str(), 250000), values);
  EXPECT_EQ(vectors_in("# load\n" + row.str() + "\n", 250000), values);
}

// The reader is compiled for all four scalars, whichever the kernels are.
TEST(ReadVectors, TakesComplexNumbers) {
  using Complex = Kokkos::complex<double>;
  const std::string text = " (1.0e+00-2.5e-01j)\n-1e+01+3i\n-2e-00i\n7\n";
  EXPECT_THAT(vectors_in<Complex>(text, 4),
              ElementsAre(Complex(1, -0.25), Complex(-10, 3), Complex(0, -2), Complex(7)));
  EXPECT_TRUE(refuses(ErrorCode::bad_file, "is complex", [&] { return vectors_in(text, 4); }));
}

TEST(ReadVectors, RefusesWhatItWouldHaveToGuess) {
  EXPECT_TRUE(is_refused("1\n2\n", "b is 2 x 1, but the matrix needs columns of 3", ErrorCode::invalid_size));
  EXPECT_TRUE(is_refused("1 2 3\n4 5 6\n", "b is 2 x 3", ErrorCode::invalid_size));
  EXPECT_TRUE(is_refused("1 2\n3\n", "b:2: the rows differ in length: this one has 1 values, and the first has 2"));
  EXPECT_TRUE(is_refused("1,5\n0,0\n-2,5e-03\n", "b:1: the comma may be a decimal one"));
  EXPECT_TRUE(is_refused("1\n0,5\n2\n", "b:2: the comma may be a decimal one"));
  EXPECT_TRUE(is_refused("1,,2\n", "b:1: a value is missing"));
  EXPECT_TRUE(is_refused("1\nNA\n2\n", "b:2: the value 'NA' is not a number"));
  EXPECT_TRUE(is_refused("1\n(2)\n3\n", "b:2: the value '(2)'"));
  EXPECT_TRUE(is_refused("1\n2%\n3\n", "b:2: the value '2%'"));
  EXPECT_TRUE(is_refused("1 2\r3 4\r5 6\r", "b:1: lines end in a bare carriage return"));
  EXPECT_TRUE(is_refused("# nothing\n", "b:1: the file holds no numbers"));
  EXPECT_TRUE(is_refused("\x93NUMPY\x01", "b:1: the file is binary"));
  // Without its banner, this would pass for three columns.
  const std::string entries = " matrix coordinate real general\n3 1 2\n1 1 1\n3 1 1\n";
  EXPECT_TRUE(is_refused("%%MatrixMarkt" + entries, "b:1: expected a banner"));
  EXPECT_TRUE(is_refused("%% MatrixMarket" + entries, "b:1: expected a banner"));
  EXPECT_TRUE(is_refused("% note\n%%MatrixMarket" + entries, "b:2: a banner must be the first line"));
}

TEST(ReadVectors, KeepsToTheLimitsAndThePrecision) {
  EXPECT_TRUE(refuses(ErrorCode::too_large, "max_dimension", [] { return vectors_in("1 2 3", 3, {2}); }));
  EXPECT_TRUE(refuses(ErrorCode::too_large, "max_entries", [] { return vectors_in("1 2 3", 3, {3, 2}); }));
  EXPECT_TRUE(refuses(ErrorCode::bad_file, "value 2 is too large", [] { return vectors_in<float>("1 4e38", 2); }));
}

}  // namespace
}  // namespace keel::test
