// The steps of `keel solve`, for one process or for several ranks.
#pragma once

#include "output.hpp"
#include "problem.hpp"

#include <keel/solver.hpp>

namespace keel::tools {

struct Outcome {
  SolverReport report;
  SolveResult result{};
  double scaled_residual = 0;
  bool b_is_zero = false;
  std::optional<double> error;  ///< max |x - 1|, if the command made b.
  std::vector<Fact> of_factors;
  double setup_seconds = 0;
  double seconds = 0;
  std::vector<SolveProgress> history;
};

template <class Factors>
std::vector<Fact> facts_of_factors(const Context<>& context, const Factors& factors) {
  std::vector<Fact> facts;
  if (factors.rows() == 0) return facts;
  if (const auto inertia = factors.inertia(context)) {
    const std::vector<std::int64_t> counts{inertia->positive, inertia->negative, inertia->zero};
    facts.push_back(Fact{"inertia", counts});
  }
  facts.insert(facts.end(), {{"logdet", factors.log_determinant(context)}, {"condition", factors.condition(context)}});
  return facts;
}

/// Says so on standard error, if the factors will take gigabytes or, on a CPU, minutes.
void announce_large(const FactorSummary& factors, ProgressLine& line);

/// Makes a solver by `make(options)`, runs it, and takes the worst of each figure over the columns. The timer has run
/// since the set-up began. The monitor is left out when nobody would see it, because on a GPU it costs a wait each
/// time.
template <class Vectors, class Make>
Outcome run_solver(const Kokkos::Timer& timer, SolverOptions options, const Make& make, const Vectors& b,
                   const Vectors& x, bool keeps_history) {
  Outcome outcome;
  ProgressLine line("setting up");
  if (line.visible() || keeps_history) {
    options.monitor = [&](const SolveProgress& step) {
      if (keeps_history) outcome.history.push_back(step);
      if (line.due())
        line.show(detail::concatenate("iteration ", step.iteration, ", relative residual ", step.relative_residual));
    };
  }
  options.amg.monitor = [&](const AmgLevel& level) {
    if (line.due()) line.show(detail::concatenate("setting up a level of ", level.rows, " rows"));
  };
  options.direct.announce = [&](const FactorSummary& factors) { announce_large(factors, line); };
  if (line.visible()) {
    options.direct.monitor = [&](double share) {
      if (line.due()) line.show(detail::concatenate("factoring, ", static_cast<int>(100 * share), "% done"));
    };
  }
  const auto solver = make(options);
  outcome.setup_seconds = timer.seconds();
  const auto column = [](const Vectors& all, std::size_t j) { return Kokkos::subview(all, Kokkos::ALL, j); };
  outcome.result = b.extent(1) == 1 ? solver.solve(column(b, 0), column(x, 0)) : worst_of(solver.solve(b, x));
  outcome.seconds = timer.seconds();
  for (std::size_t j = 0; j < b.extent(1); ++j) {
    const double scaled = solver.scaled_residual(column(b, j), column(x, j));
    if (std::isnan(scaled) || scaled > outcome.scaled_residual) outcome.scaled_residual = scaled;
  }
  outcome.report = solver.report();
  if (outcome.report.factors) outcome.of_factors = facts_of_factors(Context(), solver.factors());
  return outcome;
}

ExitStatus report_bad_pivot(const PivotError& error);

/// Writes the history, and prints the facts, any warning and the cause of any failure.
void report_outcome(const Arguments& arguments, const SolveArguments& solve, const Outcome& outcome);

/// The same, with the solution.
template <class Scalar>
void report_solve(const Arguments& arguments, const SolveArguments& solve, const Problem<Scalar>& problem,
                  Outcome outcome) {
  write_result(arguments.output, [&](std::ostream& stream) { write_matrix_market(Context(), stream, problem.x); });
  outcome.b_is_zero = problem.b_is_zero;
  if (solve.rhs.empty() && solve.null_space.empty()) {
    const auto x = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), problem.x);
    double error = 0;
    for (std::size_t i = 0; i < x.size(); ++i)
      error = std::max<double>(error, detail::magnitude(x.data()[i] - Scalar{1}));
    outcome.error = error;
  }
  report_outcome(arguments, solve, outcome);
}

}  // namespace keel::tools
