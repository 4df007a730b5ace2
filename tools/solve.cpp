#include "output.hpp"
#include "solving.hpp"

#include <iomanip>

namespace keel::tools {
namespace {

std::string advice_after(const Outcome& outcome, const SolveArguments& solve) {
  const bool factored = solve.preconditioner == "ilu0" || solve.preconditioner == "ic0";
  const bool by_gmres = outcome.solver == Solver::gmres;
  const std::string other = !factored  ? (outcome.solver == Solver::cg ? "--precond ic0" : "--precond ilu0")
                            : by_gmres ? "a larger --restart"
                                       : "--solver gmres";
  switch (outcome.result.status) {
    case SolveStatus::iteration_limit:
      return "the iteration limit was reached; try " + other + ", more --max-iterations, or a looser --rtol";
    case SolveStatus::stagnation:
      return std::string("the residual no longer falls; try ") + (by_gmres ? "a larger --restart, or " : "") +
             "a looser --rtol: this one may be too tight for the precision";
    case SolveStatus::non_finite:
      return "the input holds an Inf or a NaN, or the iteration overflowed; if it is finite, try " + other;
    default:
      if (by_gmres) return "GMRES broke down, so the matrix or the preconditioner is singular; try another --precond";
      return outcome.solver == Solver::cg
                 ? "CG broke down, so the matrix or the preconditioner is not positive definite; try --solver bicgstab"
                 : "BiCGStab broke down; try --solver gmres";
  }
}

void write_history(std::ostream& stream, const std::vector<SolveProgress>& history) {
  stream << "iteration,residual,relative_residual\n" << std::setprecision(17);
  for (const SolveProgress& step : history) {
    stream << step.iteration << ',' << step.residual << ',' << step.relative_residual << '\n';
  }
}

template <class Scalar>
ExitStatus solve_in(const Arguments& arguments, const SolveArguments& solve, const SolveInputs& inputs) {
  const Context context;
  const Problem<Scalar> problem = inputs.load<Scalar>(context, solve);
  const Kokkos::Timer timer;
  const Preconditioner<Scalar> M(context, problem.A, solve);
  Outcome outcome =
      iterate(context, SpmvOperator(context, problem.A), problem, M, solve.options, !solve.history.empty());
  outcome.seconds = timer.seconds();
  report_solve(arguments, solve, outcome,
               [&](std::ostream& stream) { write_matrix_market(context, stream, problem.x); });
  return outcome.result.converged() ? done : numerical_failure;
}

}  // namespace

void report_solve(const Arguments& arguments, const SolveArguments& solve, const Outcome& outcome,
                  const std::function<void(std::ostream&)>& write_solution) {
  constexpr const char* solvers[] = {"cg", "bicgstab", "gmres"};
  write_result(arguments.output, write_solution);
  write_result(solve.history, [&](std::ostream& stream) { write_history(stream, outcome.history); });
  std::vector<Fact> facts{{"solver", solvers[static_cast<int>(outcome.solver)]},
                          {"preconditioner", solve.preconditioner},
                          {"status", to_string(outcome.result.status)},
                          {"iterations", std::int64_t{outcome.result.iterations}},
                          {"relative_residual", outcome.result.relative_residual},
                          {"seconds", outcome.seconds}};
  if (solve.preconditioner == "ic0") facts.emplace_back(Fact{"shift", {}}).value = outcome.shift;
  print_facts(facts, arguments.json);
  if (!outcome.result.converged()) std::cerr << "not converged: " << advice_after(outcome, solve) << '\n';
}

ExitStatus run_solve(const Arguments& arguments, const SolveArguments& solve) {
  const SolveInputs inputs(arguments, solve);
  return with_scalar(arguments.precision, inputs.is_complex(),
                     [&](auto zero) { return solve_in<decltype(zero)>(arguments, solve, inputs); });
}

}  // namespace keel::tools
