// `keel solve` under mpirun. Rank 0 reads the problem, deals out its rows, and writes the results.
#include "solving.hpp"

#include <keel/detail/distributed/dealing.hpp>

namespace keel::tools {
namespace {

using detail::Ranks;
using detail::Size;

template <class Scalar>
ExitStatus solve_in(const Ranks& ranks, const Arguments& arguments, const SolveArguments& solve,
                    const std::optional<SolveInputs>& inputs) {
  const Context context;
  Problem<Scalar> whole;
  collectively(ranks.communicator(), [&] {
    if (inputs) whole = inputs->load<Scalar>(context, arguments, solve);
  });
  const auto hinted_block = static_cast<int>(ranks.broadcast(whole.hints.block));
  const int block = std::max({solve.options.block, solve.options.amg.block, hinted_block});

  const Kokkos::Timer timer;
  for (bool may_reorder = true;; may_reorder = false) {
    const detail::DealtRows<Scalar> rows(context, ranks, whole.A, block, may_reorder);
    const auto b = rows.own_part(whole.b);
    const auto x = rows.own_part(whole.x);
    const auto make = [&](const SolverOptions& watched) {
      Solver solver(context, rows.matrix, watched, Hints<Scalar>{hinted_block, rows.own_part(whole.hints.near_null)});
      if (!solve.null_space.empty()) solver.set_null_space(rows.own_part(whole.null_vectors));
      return solver;
    };
    try {
      Outcome outcome = run_solver(timer, solve.options, make, b, x, inputs && !solve.history.empty());
      // Numbers that are not negative are in the order of their bits.
      if (auto& shift = outcome.report.shift)
        shift = detail::bit_cast<double>(-ranks.smallest(-detail::bit_cast<Size>(*shift)));
      whole.x = rows.gather(x);
      collectively(ranks.communicator(), [&] {
        if (inputs) report_solve(arguments, solve, whole, outcome);
      });
      return outcome.result.converged() ? done : numerical_failure;
    } catch (const PivotError& error) {
      // The error must name a row in the user's order.
      if (!rows.reordered()) return report_bad_pivot(error);
    }
  }
}

}  // namespace

ExitStatus run_solve_over_ranks(const Arguments& arguments, const SolveArguments& solve) {
  const Ranks ranks(MPI_COMM_WORLD);
  std::optional<SolveInputs> inputs;
  collectively(ranks.communicator(), [&] {
    if (ranks.own() == 0) inputs.emplace(arguments, solve);
  });
  return with_scalar(arguments.precision, ranks.broadcast(inputs && inputs->is_complex() ? 1 : 0) != 0,
                     [&](auto zero) { return solve_in<decltype(zero)>(ranks, arguments, solve, inputs); });
}

}  // namespace keel::tools
