#include "support/members.hpp"
#include "support/solving.hpp"

#include <keel/generators.hpp>
#include <keel/solver.hpp>

namespace keel::test {
namespace {

using detail::concatenate;

template <class Scalar>
using SolverObject = WithContext<Scalar>;
TYPED_TEST_SUITE(SolverObject, Scalars, );

TYPED_TEST(SolverObject, SolvesWithEveryChoiceAndWithNewValues) {
  Random random(1);
  // Blocks of 4 do not divide the rows.
  auto host = random_system<TypeParam>(102, true, random);
  const auto b = random.values<TypeParam>(host.rows());
  const double rtol = reachable<TypeParam>().rtol;
  for (const char* method : {"cg", "bicgstab", "gmres", "fgmres", "minres", "direct", "best"}) {
    for (const char* M : {"none", "jacobi", "block-jacobi --block 4", "ilu0", "ic0 --block 4 --ordering multicolour",
                          "amg", "direct", "auto"}) {
      if (method == std::string("direct") && M != std::string("none")) continue;
      const std::string text = concatenate("--solver ", method, " --precond ", M, " --rtol ", rtol);
      for (const bool in_blocks : {false, true}) {
        const auto with_matrix = [&](const auto& use) {
          in_blocks ? use(to_bsr(this->context, host.csr(), {3, BlockOrder::column_major, 1})) : use(host.csr());
        };
        Solver<TypeParam> solver;
        with_matrix([&](const auto& A) { solver = Solver(this->context, A, text); });
        const Kokkos::View<TypeParam*> x("x", host.rows());
        const int iterations = solver.solve(view_of(b), x).iterations;
        EXPECT_LE(true_relative_residual(host, b, items_of(x)), rtol) << text;

        for (TypeParam& value : host.values) value *= in_blocks ? 0.25F : 4.0F;
        with_matrix([&](const auto& A) { solver.update_values(A); });
        Kokkos::deep_copy(x, TypeParam{});
        EXPECT_EQ(solver.solve(view_of(b), x).iterations, iterations) << text;
        EXPECT_LE(true_relative_residual(host, b, items_of(x)), rtol) << text;
      }
    }
  }
}

TYPED_TEST(SolverObject, ChoosesCgOnlyForAHermitianMatrixWithADiagonalOfOneSign) {
  const double rounding = 4 * detail::unit_roundoff<RealOf<TypeParam>>;
  const auto chosen = [&](double below, double diagonal, const char* text) {
    return Solver(this->context, from_rows<TypeParam>({{diagonal, 1}, {below, 3}}).csr(), text).options().solver;
  };
  EXPECT_EQ(chosen(1, 2, "--precond jacobi"), SolverKind::cg);
  EXPECT_EQ(chosen(1, -2, "--precond jacobi"), SolverKind::bicgstab);
  EXPECT_EQ(chosen(1.001, 2, "--precond jacobi"), SolverKind::bicgstab);
  EXPECT_EQ(chosen(1 + rounding, 2, "--precond ic0"), SolverKind::cg);
  EXPECT_TRUE(refuses(ErrorCode::invalid_value,
                      "(0, 1), counted from 0, differs from the conjugate of its mirror image by 0.125",
                      [&] { return chosen(1.375, 3, "--precond ic0"); }));
}

TYPED_TEST(SolverObject, IsAMemberAndAnOperator) {
  const auto A = from_rows<TypeParam>({{2, 0}, {0, 4}}).csr();
  const Solver solver(this->context, A);
  const auto b = vector_of<TypeParam>({2, 2});
  expect_member("Solver", solver, [&](const auto& member) { return member.solve(b, vector_of<TypeParam>({0, 0})); });
  const auto x = vector_of<TypeParam>({nan<double>, 7});
  const Operator<TypeParam> inverse = solver;
  inverse(this->context, b, x);
  EXPECT_EQ(items_of(x), numbers<TypeParam>({1, 0.5}));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.cols()",
                      [&] { return Solver(this->context, from_rows<TypeParam>({{1, 2}}).csr()); }));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_value, "values and x overlap", [&] { return cg(this->context, A, b, A.values()); }));
}

TEST(SolverText, SetsEachOptionAloneAndPrintsItBack) {
  const std::vector<OptionText> all = options_as_text(SolverOptions());
  for (const OptionText& option : all) {
    const std::size_t bar = option.takes.rfind('|');
    const std::string value = option.takes.empty()       ? (option.value == "true" ? "false" : "true")
                              : option.name == "solver"  ? "cg"
                              : bar != std::string::npos ? option.takes.substr(bar + 1)
                                                         : "7";
    const SolverOptions options = parse_solver_options("--" + option.name + "=" + value);
    for (const OptionText& seen : options_as_text(parse_solver_options(concatenate(options)))) {
      EXPECT_EQ(seen.is_default, seen.name != option.name) << option.name << " and " << seen.name;
      EXPECT_TRUE(seen.is_default || seen.value == value) << seen.name;
    }
  }
  EXPECT_EQ(all.size(), 25U);
}

TEST(SolverText, SetsTheFields) {
  const std::string text =
      "--solver gmres --precond block-jacobi --block 3 --ordering multicolour --restart 7 --rtol 1e-10 --atol 0.25 "
      "--scaled=false --max-iterations 10 --divergence-limit 1000 --extended --amg.threshold 0.5 --direct.kind lu "
      "--direct.memory-limit 5000000000 --direct.elimination-order 2,0,1 --inner.rtol 0.1";
  const SolverOptions options = parse_solver_options(text);
  EXPECT_EQ(std::tuple(options.solver, options.preconditioner, options.block, options.ordering, options.restart),
            std::tuple(SolverKind::gmres, PreconditionerKind::block_jacobi, 3, Ordering::multicolour, 7));
  EXPECT_EQ(std::tuple(options.rtol, options.atol, options.scaled, options.divergence_limit, options.precision),
            std::tuple(1e-10, 0.25, false, 1e3, Precision::extended));
  EXPECT_EQ(std::tuple(options.amg.threshold, options.direct.kind, options.direct.memory_limit,
                       options.direct.elimination_order),
            std::tuple(0.5, Factorisation::lu, 5'000'000'000U, std::vector<Size>{2, 0, 1}));
  EXPECT_EQ(concatenate(options), text);
  EXPECT_EQ(concatenate(parse_solver_options(" \t\n")), "--solver best --precond auto");
  EXPECT_FALSE(parse_solver_options("--scaled false").scaled);
  EXPECT_EQ(parse_solver_options("--max-iterations 010").max_iterations, 10);
  EXPECT_EQ(parse_solver_options("--rtol 1\r\n--rtol=+.5E-1").rtol, 0.05);
  EXPECT_EQ(concatenate(SolveStatus::diverged, ' ', Norm::one, ' ', SolveResult{SolveStatus::converged, 3, 8, 2, 0.25}),
            "diverged one converged after 3 iterations, residual 2, relative 0.25");
}

TEST(SolverText, ThatIsBadIsRefusedWithTheChoices) {
  for (const auto& row : std::vector<std::array<const char*, 2>>{
           {"--solver CG", "--solver is 'CG', and the choices are auto, cg, bicgstab, gmres"},
           {"--precond", "--precond needs a value: auto|none|jacobi|"},
           {"--precond --rtol 1", "the choices are auto, none, jacobi"},
           {"--amg.treshold 1", "the choices are --amg.block, --amg.threshold"},
           {"--gamg.threshold 1", "starts with none of"},
           {"--tol 1", "'--tol' is not an option, and the choices are --solver, --precond"},
           {"gmres", "'gmres' is not an option"},
           {"--rtol 1e-8x", "--rtol is '1e-8x', and must be a finite number"},
           {"--rtol 1,5", "--rtol"},
           {"--atol nan", "--atol"},
           {"--atol -1", "0 or more"},
           {"--restart 1.5", "a whole number"},
           {"--max-iterations 3000000000", "below 2^31"},
           {"--block 0", "1 or more"}})
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, row[1], [&] { return parse_solver_options(row[0]); }));
}

}  // namespace
}  // namespace keel::test
