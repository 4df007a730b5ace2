#include <keel/detail/core/checks.hpp>
#include <keel/detail/krylov/pace.hpp>
#include <keel/detail/solvers/tally.hpp>

#include <algorithm>

namespace keel::detail {
namespace {

bool is_settled(const Outcome& outcome) {
  return outcome.converged() || outcome.at_rounding_floor || outcome.is_final || !is_finite(outcome.initial_residual);
}

const char* cause_of(SolveStatus status, SolverKind solver) {
  switch (status) {
    case SolveStatus::iteration_limit: return "the iteration limit was reached";
    case SolveStatus::stagnation: return "the residual no longer falls";
    case SolveStatus::diverged: return "the residual grew without bound";
    case SolveStatus::non_finite: return "the solve overflowed";
    default:
      switch (solver) {
        case SolverKind::cg: return "CG broke down, so the matrix or the preconditioner is not positive definite";
        case SolverKind::minres:
          return "MINRES broke down, so the preconditioner is not positive definite, or the matrix is singular";
        case SolverKind::bicgstab: return "BiCGStab broke down";
        default: return "GMRES broke down, so the matrix or the preconditioner is singular";
      }
  }
}

}  // namespace

SolverOptions Tally::continuing(SolverOptions options, int limit) const {
  const int done = worst().iterations;
  options.max_iterations = min(options_.max_iterations - done, limit);
  options.monitor = options_.monitor;
  if (options_.monitor && begun_) {
    options.monitor = [this, done](const SolveProgress& step) {
      if (step.iteration > 0) options_.monitor({done + step.iteration, step.residual, step.relative_residual});
    };
  }
  return options;
}

void Tally::add(const std::vector<Outcome>& outcomes, bool by_factors) {
  const bool first = !std::exchange(begun_, true);
  for (std::size_t j = 0; j < totals_.size(); ++j) {
    const Outcome before = std::exchange(totals_[j], outcomes[j]);
    Outcome& total = totals_[j];
    if (first) continue;
    // A method that does nothing has only a weaker test than the one that x has failed.
    const bool idle =
        total.converged() && total.iterations == 0 && !by_factors && before.status != SolveStatus::singular;
    // The factors' verdict says more than a later failure, and giving way says nothing.
    const bool says_less = !total.converged() && (before.status == SolveStatus::singular ||
                                                  (total.iterations_left && !before.iterations_left));
    if (idle || says_less || (before.converged() && total.status == SolveStatus::singular))
      total.status = before.status;
    total.iterations += before.iterations;
    total.initial_residual = before.initial_residual;
  }
}

bool Tally::is_over() const {
  return begun_ &&
         (std::all_of(totals_.begin(), totals_.end(), is_settled) || worst().iterations >= options_.max_iterations);
}

std::optional<double> Tally::iterations_left() const {
  double most = 0;
  for (const Outcome& outcome : totals_) {
    if (is_settled(outcome)) continue;
    if (!outcome.iterations_left) return std::nullopt;
    most = max(most, *outcome.iterations_left);
  }
  return most + worst().iterations <= options_.max_iterations ? most : no_rival;
}

void Keeping::note(const SolveResult& result) {
  if (!result.converged()) return;
  if (first_iterations_ == 0) first_iterations_ = result.iterations;
  has_slowed_ = has_slowed_ || result.iterations > keep_until_ * first_iterations_;
}

int Keeping::patience(int max_iterations) const {
  // A solve that is only a little late is cheaper to finish, and the next values renew it.
  return static_cast<int>(min(max(2 * keep_until_ * first_iterations_, 10.0), 0.5 * max_iterations));
}

void report_ends(const SolveOptions& options, const std::vector<SolveResult>& results) {
  if (!options.monitor) return;
  const SolveResult worst = worst_of(results);
  const double gain = worst.residual > 0 ? worst.initial_residual / worst.residual : 0;
  options.monitor({0, worst.initial_residual,
                   gain > 0                     ? gain * worst.relative_residual
                   : worst.initial_residual > 0 ? 1
                                                : 0});
  if (worst.iterations > 0) options.monitor({worst.iterations, worst.residual, worst.relative_residual});
}

std::string cause_of_failure(const SolveResult& result, const SolverReport& report, bool is_pinned) {
  if (result.converged()) return "";
  if (!is_finite(result.initial_residual)) return "the input holds an Inf or a NaN";
  if (result.status == SolveStatus::singular) {
    return concatenate(DirectResult{result.status, 0, 0, report.singular_row},
                       "; to remove the part of b that no x can match, give the null space");
  }
  if (result.status == SolveStatus::stagnation && report.options.rtol != default_rtol &&
      result.relative_residual < 1e-3)
    return "the residual no longer falls; rtol may be too tight for the precision, which it follows unless it is given";
  return concatenate(cause_of(result.status, report.options.solver),
                     is_pinned ? "; if neither solver nor precond is named, keel chooses them, and falls back" : "");
}

}  // namespace keel::detail
