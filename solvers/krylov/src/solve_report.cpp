#include <keel/detail/core/checks.hpp>
#include <keel/detail/krylov/solve_report.hpp>
#include <keel/detail/operator/rank_group.hpp>

#include <array>

namespace keel {

const char* to_string(SolveStatus status) {
  constexpr std::array names{"converged",  "iteration_limit", "breakdown", "stagnation",
                             "non_finite", "diverged",        "singular"};
  return names.at(static_cast<std::size_t>(status));
}

SolveResult worst_of(const std::vector<SolveResult>& results) {
  const auto raise = [](double& worst, double figure) { worst = std::isnan(worst) || worst > figure ? worst : figure; };
  SolveResult worst{SolveStatus::converged, 0, 0, 0, 0};
  for (const SolveResult& result : results) {
    if (worst.converged()) worst.status = result.status;
    worst.iterations = detail::max(worst.iterations, result.iterations);
    raise(worst.initial_residual, result.initial_residual);
    raise(worst.residual, result.residual);
    raise(worst.relative_residual, result.relative_residual);
  }
  return worst;
}

namespace detail {

std::string text_of(ForPrinting /*tag*/, Norm norm) { return enumerator_name(norm, {"two", "one"}); }

std::string text_of(ForPrinting /*tag*/, Verbosity verbosity) {
  return enumerator_name(verbosity, {"quiet", "summary", "iterations"});
}

std::string text_of(ForPrinting /*tag*/, SolveStatus status) { return to_string(status); }

std::string text_of(ForPrinting /*tag*/, const SolveResult& result) {
  return concatenate(to_string(result.status), " after ", result.iterations, " iterations, residual ", result.residual,
                     ", relative ", result.relative_residual);
}

void check_options(const char* routine, const SolveOptions& options) {
  if (options.max_iterations < 0) {
    fail(ErrorCode::invalid_value, routine, "max_iterations is negative: ", options.max_iterations);
  }
  if (options.restart < 1)
    fail(ErrorCode::invalid_value, routine, "restart is ", options.restart, ", and not 1 or more");
  for (const auto& [name, tolerance] : {std::pair("rtol", options.rtol), std::pair("atol", options.atol),
                                        std::pair("divergence_limit", options.divergence_limit)}) {
    if (!is_finite(tolerance) || tolerance < 0) {
      fail(ErrorCode::invalid_value, routine, name, " must be finite and not negative, and is ", tolerance);
    }
  }
  if (options.verbosity != Verbosity::quiet && options.stream == nullptr) {
    fail(ErrorCode::invalid_value, routine, "the verbosity asks for printing, but the options have no stream");
  }
}

std::int64_t hash_of_stopping_rule(const SolveOptions& options) {
  return hash_of_numbers({options.rtol, options.atol, 1.0 * options.max_iterations, 1.0 * options.restart,
                          options.norm == Norm::two ? 2.0 : 1.0, options.divergence_limit, options.scaled ? 1.0 : 0.0,
                          options.flexible ? 1.0 : 0.0});
}

double relative_tolerance(const SolveOptions& options, double roundoff) {
  return options.rtol != default_rtol ? options.rtol : roundoff > unit_roundoff<double> ? 1e-5 : 1e-8;
}

std::vector<SolveResult> results_of(const std::vector<Outcome>& outcomes) { return {outcomes.begin(), outcomes.end()}; }

SolveOptions with_printing_monitor(const SolveOptions& options) {
  SolveOptions watched = options;
  if (options.verbosity != Verbosity::iterations || options.stream == nullptr) return watched;
  watched.monitor = [options](const SolveProgress& progress) {
    if (options.monitor) options.monitor(progress);
    *options.stream << concatenate("iteration ", progress.iteration, ": residual ", progress.residual, ", relative ",
                                   progress.relative_residual, '\n');
  };
  return watched;
}

void print_summary(const SolveOptions& options, double roundoff, const std::string& method,
                   const std::string& preconditioner, const std::vector<SolveResult>& results) {
  if (options.verbosity == Verbosity::quiet) return;
  for (const SolveResult& result : results) {
    *options.stream << concatenate(method, " (preconditioner ", preconditioner, ", rtol ",
                                   relative_tolerance(options, roundoff), ", atol ", options.atol, ", limit ",
                                   options.max_iterations, "): ", result, '\n');
  }
}

void ProgressLog::note(const SolveProgress& progress) {
  if (!has_listener()) return;
  SolveProgress& worst = waiting_.emplace(progress.iteration, progress).first->second;
  if (!(progress.relative_residual <= worst.relative_residual)) worst = progress;
}

void ProgressLog::report_up_to(int iteration) {
  while (!waiting_.empty() && waiting_.begin()->first <= iteration)
    options_.monitor(waiting_.extract(waiting_.begin()).mapped());
}

}  // namespace detail
}  // namespace keel
