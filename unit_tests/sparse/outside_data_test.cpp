#include "support/outside_data.hpp"

#include "support/solving.hpp"
#include "support/spmv_paths.hpp"

#include <keel/csr_file.hpp>
#include <keel/incomplete.hpp>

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
    EXPECT_EQ(detail::concatenate(reader.header().field), expected.at("field"));
    EXPECT_EQ(detail::concatenate(reader.header().symmetry), expected.at("symmetry"));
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
      SolveOptions as_scipy;
      as_scipy.scaled = false;
      const int unscaled = solve_honestly(method, host_matrix(A), items_of(b), true, as_scipy).iterations;
      EXPECT_LE(solved.iterations, 1.35 * unscaled);
      EXPECT_NEAR(unscaled, iterations, std::max(2.0, 0.05 * iterations));
    }
  });
}

TEST_F(OutsideData, IncompleteFactorsHalveJacobisIterations) {
  const Context context;
  for (const std::string name : {"nos3", "1138_bus", "bcsstk14", "bcsstk16", "orsirr_1", "sherman5"}) {
    SCOPED_TRACE(name);
    const auto A = read_csr<double>(context, root / "matrices" / (name + ".mtx"));
    const Method method = name == "orsirr_1" || name == "sherman5" ? Method::bicgstab : Method::cg;
    const Kokkos::View<double*> b("b", A.rows());
    spmv(context, A, view_of(std::vector(A.rows(), 1.0)), b);
    const auto iterations = [&](const auto& M) {
      const SolveResult result = solve_by(method, context, A, b, Kokkos::View<double*>("x", A.rows()), M);
      EXPECT_TRUE(result.converged());
      return result.iterations;
    };
    const int factored = method == Method::cg
                             ? iterations(Ic0(context, A, {Ordering::natural, Schedule::automatic, true}))
                             : iterations(Ilu0(context, A));
    EXPECT_LE(2 * factored, iterations(Jacobi(context, A)));
  }
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "row 0 (counted from 0) has no diagonal",
                      [&] { return Ilu0(context, read_csr<double>(context, root / "matrices" / "west0479.mtx")); }));
}

}  // namespace
}  // namespace keel::test
