// The outcome of a solve, as C gets it.
#pragma once

#include "call.hpp"

#include <keel/solve_options.hpp>

namespace keel::c {

static_assert(KEEL_ITERATION_LIMIT == int(SolveStatus::iteration_limit) &&
              KEEL_BREAKDOWN == int(SolveStatus::breakdown) && KEEL_STAGNATION == int(SolveStatus::stagnation) &&
              KEEL_NON_FINITE == int(SolveStatus::non_finite) && KEEL_DIVERGED == int(SolveStatus::diverged) &&
              KEEL_SINGULAR == int(SolveStatus::singular));

inline keel_solve_result result_of(const SolveResult& outcome) {
  return {static_cast<int>(outcome.status), outcome.iterations, outcome.initial_residual, outcome.residual,
          outcome.relative_residual};
}

inline void require_converged(const SolveResult& outcome, const std::string& preface = "",
                              const std::string& cause = "") {
  if (!outcome.converged())
    throw Refusal(KEEL_NOT_CONVERGED, preface, to_string(outcome.status), " after ", outcome.iterations, " iterations",
                  cause.empty() ? "" : "; ", cause);
}

}  // namespace keel::c
