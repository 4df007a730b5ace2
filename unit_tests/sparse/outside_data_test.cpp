#include "support/outside_data.hpp"

#include "support/solving.hpp"
#include "support/spmv_paths.hpp"

#include <keel/csr_file.hpp>

namespace keel::test {
namespace {

testing::Matcher<double> close_to(const std::string& text) {
  const double expected = std::strtod(text.c_str(), nullptr);
  return testing::NanSensitiveDoubleNear(expected, std::isfinite(expected) ? 1e-12 * expected : 0);
}

TEST_F(OutsideData, FilesGiveTheirExpectedValues) {
  const auto check = [](auto zero, const std::string& path, const Expected& expected) {
    using Scalar = decltype(zero);
    const MatrixMarketReader reader(path);
    const auto A = read_csr<Scalar>(Space(), reader);
    EXPECT_EQ(A.rows(), std::stol(expected.at("rows")));
    EXPECT_EQ(A.cols(), std::stol(expected.at("cols")));
    EXPECT_EQ(A.nnz(), std::stol(expected.at("nnz")));
    EXPECT_EQ(to_string(reader.header().field), expected.at("field"));
    EXPECT_EQ(to_string(reader.header().symmetry), expected.at("symmetry"));
    EXPECT_THAT(nrm2(Space(), A.values()), close_to(expected.at("frobenius")));

    std::vector<double> x(A.cols());
    for (std::size_t j = 0; j < x.size(); ++j) x[j] = 1 + static_cast<double>(j % 7) / 8;
    for_each_path(A, Op::none, [&](const auto& operand, Precision precision) {
      const auto y = view_of(std::vector(A.rows(), nan<Scalar>));
      spmv(Space(), operand, vector_of<Scalar>(x), y, precision);
      EXPECT_THAT(nrm2(Space(), y), close_to(expected.at("ax_norm2")));
    });
  };
  for_each_file("matrices", check);
  for_each_file("dialects", check);
}

TEST_F(OutsideData, InvalidFilesAreRefused) {
  int count = 0;
  for (const auto& file : std::filesystem::directory_iterator(root / "dialects" / "invalid")) {
    EXPECT_THROW(static_cast<void>(read_csr<double>(Space(), file.path())), FileError) << file.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST_F(OutsideData, WhatScipySolvesConverges) {
  for_each_file("matrices", [](auto zero, const std::string& path, const Expected& expected) {
    using Scalar = decltype(zero);
    if (expected.at("true_relres") == "-") return;
    const auto A = read_csr<Scalar>(Space(), path);
    const Kokkos::View<Scalar*> b("b", A.rows());
    spmv(Space(), A, view_of(std::vector(A.rows(), Scalar{1})), b);
    const Method method = expected.at("solver") == "cg" ? Method::cg : Method::bicgstab;
    const auto solved = solve_honestly(method, host_matrix(A), items_of(b), true);
    if (std::stod(expected.at("true_relres")) > 1e-8) return;

    EXPECT_TRUE(solved.converged()) << to_string(solved.status);
    const int iterations = std::stoi(expected.at("iterations"));
    if (method == Method::cg) {
      EXPECT_NEAR(solved.iterations, iterations, std::max(2.0, 0.05 * iterations));
    }
  });
}

}  // namespace
}  // namespace keel::test
