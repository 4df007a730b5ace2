#include "arguments.hpp"
#include "hermitian.hpp"
#include "inputs.hpp"
#include "output.hpp"
#include "progress.hpp"

#include <keel/solvers.hpp>

#include <iomanip>

namespace keel::tools {
namespace {

using detail::Size;

/// True if A is Hermitian, with a positive diagonal.
template <class Scalar>
bool suits_cg(const Context<>& context, const CsrMatrix<Scalar>& matrix) {
  const auto A = detail::arrays_of(matrix);
  const auto positive = detail::sum_on_host<Size>(
      context, "suits_cg", A.rows, KOKKOS_LAMBDA(Size row) {
        const Size k = A.find(row, row);
        return k >= 0 && detail::real_part(A.values[k]) > 0 ? 1 : 0;
      });
  return positive == A.rows && !first_asymmetry(context, matrix);
}

template <class Scalar>
std::optional<Jacobi<Scalar>> preconditioner_for(const Context<>& context, const CsrMatrix<Scalar>& A,
                                                 const std::string& name) {
  try {
    return name == "jacobi" ? std::optional(Jacobi(context, A)) : std::nullopt;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_structure) throw;
    throw Error(error.code(), error.what() + std::string("; try --precond none"));
  }
}

const char* explain(SolveStatus status, bool by_cg) {
  switch (status) {
    case SolveStatus::iteration_limit:
      return "the iteration limit was reached; raise --max-iterations, or loosen --rtol";
    case SolveStatus::stagnation: return "the residual no longer falls; the tolerance is too tight for this precision";
    case SolveStatus::non_finite: return "the input holds an Inf or a NaN, or the iteration overflowed";
    default:
      return by_cg ? "CG broke down, so the matrix is not positive definite; try --solver bicgstab"
                   : "BiCGStab broke down";
  }
}

void write_history(std::ostream& stream, const std::vector<SolveProgress>& history) {
  stream << "iteration,residual,relative_residual\n" << std::setprecision(17);
  for (const SolveProgress& step : history) {
    stream << step.iteration << ',' << step.residual << ',' << step.relative_residual << '\n';
  }
}

/// The monitor is left out when nobody would see it, because on a GPU it costs a wait in every iteration.
template <class Solve>
SolveResult watch(SolveOptions options, std::vector<SolveProgress>* history, const Solve& solve) {
  ProgressLine line("solving");
  if (line.visible() || history != nullptr) {
    options.monitor = [&](const SolveProgress& step) {
      if (history != nullptr) history->push_back(step);
      if (line.due())
        line.show(detail::concatenate("iteration ", step.iteration, ", relative residual ", step.relative_residual));
    };
  }
  return solve(options);
}

template <class Scalar>
ExitStatus solve_in(const Arguments& arguments, const SolveArguments& solve, const MatrixInput& matrix,
                    const VectorInput& rhs, const VectorInput& guess) {
  const Context context;
  const auto A = while_showing("loading the matrix", [&] { return matrix.load<Scalar>(context); });
  require_square("solve", A.rows(), A.cols());
  const auto b = Kokkos::subview(rhs.load(context, A.rows(), false, Scalar{}), Kokkos::ALL, 0);
  const auto x = Kokkos::subview(guess.load(context, A.rows(), false, Scalar{}), Kokkos::ALL, 0);
  if (!rhs.given()) spmv(context, A, filled(context, A.rows(), 1, Scalar{1}), b);
  const bool by_cg = solve.solver == "auto" ? suits_cg(context, A) : solve.solver == "cg";

  const Kokkos::Timer timer;
  const auto M = preconditioner_for(context, A, solve.preconditioner);
  const SpmvOperator planned(context, A);
  std::vector<SolveProgress> history;
  const SolveResult result =
      watch(solve.options, solve.history.empty() ? nullptr : &history, [&](SolveOptions options) {
        options.precision = arguments.products();
        if (by_cg) return M ? cg(context, planned, b, x, *M, options) : cg(context, planned, b, x, options);
        return M ? bicgstab(context, planned, b, x, *M, options) : bicgstab(context, planned, b, x, options);
      });
  const double seconds = timer.seconds();

  write_result(arguments.output, [&](std::ostream& stream) { write_matrix_market(context, stream, x); });
  write_result(solve.history, [&](std::ostream& stream) { write_history(stream, history); });
  print_facts({{"solver", by_cg ? "cg" : "bicgstab"},
               {"preconditioner", solve.preconditioner},
               {"status", to_string(result.status)},
               {"iterations", std::int64_t{result.iterations}},
               {"relative_residual", result.relative_residual},
               {"seconds", seconds}},
              arguments.json);
  if (result.converged()) return done;
  std::cerr << "not converged: " << explain(result.status, by_cg) << '\n';
  return numerical_failure;
}

}  // namespace

ExitStatus run_solve(const Arguments& arguments, const SolveArguments& solve) {
  detail::check_options("solve", solve.options);
  const MatrixInput matrix(arguments.matrix, arguments.limits);
  const VectorInput rhs("--rhs", solve.rhs, arguments.limits);
  const VectorInput guess("--x0", solve.x0, arguments.limits);
  return with_scalar(arguments.precision, matrix.is_complex() || rhs.is_complex() || guess.is_complex(),
                     [&](auto zero) { return solve_in<decltype(zero)>(arguments, solve, matrix, rhs, guess); });
}

}  // namespace keel::tools
