#include "solving.hpp"

#include <iomanip>

namespace keel::tools {
namespace {

void write_history(std::ostream& stream, const std::vector<SolveProgress>& history) {
  stream << "iteration,residual,relative_residual\n" << std::setprecision(17);
  for (const SolveProgress& step : history) {
    stream << step.iteration << ',' << step.residual << ',' << step.relative_residual << '\n';
  }
}

/// Says why a converged x may still not be what the user wants.
void warn_about(const Outcome& outcome) {
  if (outcome.b_is_zero) {
    std::cerr << (outcome.error ? "warning: b, which is A times ones, is zero, and so is x; give one with --rhs\n"
                                : "warning: b is zero, and so is x\n");
    return;
  }
  const double incompatibility = outcome.report.incompatibility;
  const double reached = std::max(outcome.report.options.rtol, outcome.result.relative_residual);
  if (incompatibility > 10 * reached)
    std::cerr << "warning: " << incompatibility << " of b's norm lies in the null space, and was left out\n";
  if (const double error = outcome.error.value_or(0); error > std::max(0.01, 100 * reached)) {
    std::cerr << "warning: b is A times ones, yet x is off by " << error
              << ": A is singular, or too ill-conditioned for this --rtol\n";
  }
}

template <class Scalar>
ExitStatus solve_in(const Arguments& arguments, const SolveArguments& solve, const SolveInputs& inputs) {
  const Context context;
  const Problem<Scalar> problem = inputs.load<Scalar>(context, arguments, solve);
  try {
    const auto make = [&](const SolverOptions& watched) {
      Solver solver(context, problem.A, watched, problem.hints);
      if (!solve.null_space.empty()) solver.set_null_space(problem.null_vectors);
      return solver;
    };
    const Outcome outcome =
        run_solver(Kokkos::Timer(), solve.options, make, problem.b, problem.x, !solve.history.empty());
    report_solve(arguments, solve, problem, outcome);
    return outcome.result.converged() ? done : numerical_failure;
  } catch (const PivotError& error) {
    return report_bad_pivot(error);
  }
}

}  // namespace

void announce_large(const FactorSummary& factors, ProgressLine& line) {
  if (factors.bytes < 1'000'000'000 && factors.flops < 1e12) return;
  line.show("");
  std::cerr << "factoring A by " << factors.kind << ": " << factors.entries << " entries, "
            << static_cast<double>(factors.bytes) / 1e9 << " GB and " << factors.flops
            << " flops; --direct.memory-limit sets a bound" << '\n'
            << std::flush;
}

ExitStatus report_bad_pivot(const PivotError& error) {
  std::cerr << "error: " << error.what() << "; if neither solver nor precond is named, keel chooses them\n";
  return error.code() == ErrorCode::bad_pivot ? numerical_failure : bad_input;
}

void report_outcome(const Arguments& arguments, const SolveArguments& solve, const Outcome& outcome) {
  write_result(solve.history, [&](std::ostream& stream) { write_history(stream, outcome.history); });
  const SolverReport& report = outcome.report;
  std::vector<Fact> facts{{"solver", detail::concatenate(report.options.solver)},
                          {"preconditioner", report.options.preconditioner.name},
                          {"status", to_string(outcome.result.status)},
                          {"iterations", std::int64_t{outcome.result.iterations}},
                          {"relative_residual", outcome.result.relative_residual},
                          {"scaled_residual", outcome.scaled_residual},
                          {"seconds", outcome.seconds},
                          {"setup_seconds", outcome.setup_seconds}};
  if (outcome.error) facts.insert(facts.end(), {{"rhs", "A times ones"}, {"error", *outcome.error}});
  if (report.shift) facts.emplace_back(Fact{"shift", {}}).value = *report.shift;
  if (report.multigrid) {
    facts.insert(facts.end(), {{"levels", static_cast<std::int64_t>(report.multigrid->levels.size())},
                               {"operator_complexity", report.multigrid->operator_complexity}});
  }
  if (!solve.null_space.empty()) facts.emplace_back(Fact{"incompatibility", {}}).value = report.incompatibility;
  if (report.factors) {
    facts.insert(facts.end(), {{"factorisation", detail::concatenate(report.factors->kind)},
                               {"factor_entries", report.factors->entries}});
  }
  facts.insert(facts.end(), outcome.of_factors.begin(), outcome.of_factors.end());
  if (!report.reason.empty()) facts.push_back({"reason", report.reason});
  print_facts(facts, arguments.json, report.multigrid ? detail::concatenate('\n', *report.multigrid) : "");
  if (!outcome.result.converged()) {
    std::cerr << "not converged: " << report.failure << '\n';
  } else {
    warn_about(outcome);
  }
}

ExitStatus run_solve(const Arguments& arguments, const SolveArguments& solve) {
  const SolveInputs inputs(arguments, solve);
  return with_scalar(arguments.precision, inputs.is_complex(),
                     [&](auto zero) { return solve_in<decltype(zero)>(arguments, solve, inputs); });
}

}  // namespace keel::tools
