// `best`: it learns a few facts about the matrix, and goes through its attempts until one gives x.
#pragma once

#include <keel/detail/solvers/solver_state.hpp>

namespace keel::detail {

/// The largest number, up to 6, of consecutive rows that nearly always have the same length and end in the same column.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER int unknowns_to_a_node(const Context<Space>& context, BlockPattern<Index, Offset> A) {
  constexpr int most = 6;
  using Counts = Several<Size, most + 1>;
  const auto unlike = reduce_to_host<Counts>(
      context, "keel::best::blocks", A.rows, KOKKOS_LAMBDA(Size row) {
        Counts counts{};
        const bool alike = row > 0 && A.length(row) == A.length(row - 1) && A.length(row) > 0 &&
                           A.column(A.start(row + 1) - 1) == A.column(A.start(row) - 1);
        for (int side = 2; side <= most; ++side) counts[side] = alike || row % side == 0 ? 0 : 1;
        return counts;
      });
  for (int side = most; side > 1; --side) {
    if (A.rows % side == 0 && 10 * side * unlike[side] < A.rows) return side;
  }
  return 1;
}

template <class Space, class Scalar, class Index, class Offset>
MatrixFacts facts_of(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A) {
  const Size rows = A.rows * A.size;
  const auto signs = count_diagonal_signs(context, A);
  return {rows,
          A.nnz * A.size * A.size,
          !first_asymmetry(context, A, rounding_asymmetry<Scalar>()),
          max(signs[0], signs[1]) == rows,
          A.size > 1 ? 1 : unknowns_to_a_node<Space, Index, Offset>(context, A),
          !on_cpu<Space>};
}

/// Sets up the first attempt, from this one on, that can be set up.
template <class Space, class Scalar, class Index, class Offset>
void begin_attempt(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state, std::size_t first) {
  const Size rows = state.matrix.rows();
  const DenseSpan<const Scalar> vectors =
      column_major(state.near_null.data(), rows, rows > 0 ? static_cast<Size>(state.near_null.size()) / rows : 0);
  state.attempt_is_set_up = false;
  for (state.attempt = first;; ++state.attempt) {
    const Attempt& attempt = state.attempts.at(state.attempt);
    state.options = attempt.options;
    state.M = {};
    state.age = {};
    try {
      if (attempt.options.solver != SolverKind::direct) {
        const bool by_multigrid = attempt.options.preconditioner == PreconditionerKind::amg;
        state.M = choose_preconditioner<Space, Scalar, Index, Offset>(
            context, state.matrix, attempt.options, by_multigrid ? vectors : DenseSpan<const Scalar>());
        break;
      }
      const DirectPlan plan(context, state.matrix, attempt.options.direct);
      if (plan.flops() > attempt.most_flops) continue;
      state.M.take(DirectAccess::factor_just_planned(context, plan, state.matrix));
      break;
    } catch (const Error& error) {
      if (!state.may_go_on_after(error)) throw;
    }
  }
  state.attempt_is_set_up = true;
}

/// Each attempt goes on from the best x so far. A factorisation has the last word, unless it cannot be made.
template <class Space, class Scalar, class Index, class Offset>
std::vector<SolveResult> solve_best(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state,
                                    const Sides<Scalar>& sides) {
  const SolverOptions asked = state.options;
  const DenseSpan<Scalar> x = sides.x;
  check_problem(solver_routine, KrylovProblem<Space, Scalar>{*state.A, nullptr, sides});
  if (!state.attempt_is_set_up) begin_attempt(context, state, state.attempt);
  Workspace workspace(context);
  const DenseSpan<Scalar> before = take_matrix<Scalar>(workspace, x.rows, x.cols);
  std::vector<SolveResult> totals(x.cols);
  for (bool first = true, ended = false; !ended; first = false) {
    const Attempt& attempt = state.attempts[state.attempt];
    const int done = worst_of(totals).iterations;
    SolverOptions options = state.options;
    options.max_iterations = min(asked.max_iterations - done, attempt.slice > 0 ? attempt.slice : largest<int>);
    options.verbosity = Verbosity::quiet;
    if (asked.monitor || asked.verbosity == Verbosity::iterations) {
      options.monitor = [&](const SolveProgress& step) {
        if (step.iteration > 0 || first)
          report_progress(asked, {done + step.iteration, step.residual, step.relative_residual});
      };
    }
    for (Size j = 0; j < x.cols; ++j) copy<Space, Scalar>(context, x.column(j), before.column(j));
    std::vector<SolveResult> results = solve_once(context, state, options, sides);
    bool unfinished = false;
    bool gaining = true;
    for (Size j = 0; j < x.cols; ++j) {
      SolveResult& result = results[j];
      if (!result.converged() && result.residual > result.initial_residual) {
        copy<Space, Scalar>(context, before.column(j), x.column(j));
        result.relative_residual *= result.initial_residual / result.residual;
        result.residual = result.initial_residual;
      }
      totals[j] = {result.status, totals[j].iterations + result.iterations,
                   (first ? result : totals[j]).initial_residual, result.residual, result.relative_residual};
      if (result.converged() || !is_finite(result.initial_residual)) continue;
      unfinished = true;
      gaining = gaining && result.status == SolveStatus::iteration_limit &&
                attempt.gain * result.residual <= result.initial_residual;
    }
    ended = !unfinished || attempt.slice == 0 || worst_of(totals).iterations >= asked.max_iterations;
    if (!ended && !gaining) begin_attempt(context, state, state.attempt + 1);
  }
  context.fence();
  report_result(asked, solver_routine, concatenate(state.options.preconditioner).c_str(), totals);
  return totals;
}

}  // namespace keel::detail
