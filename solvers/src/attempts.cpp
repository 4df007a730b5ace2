#include <keel/detail/solvers/attempts.hpp>

namespace keel::detail {

std::vector<Attempt> attempts_for(const MatrixFacts& facts, const SolverOptions& asked) {
  std::vector<Attempt> attempts;
  const auto add = [&](SolverKind solver, PreconditionerKind preconditioner, const char* reason) -> Attempt& {
    Attempt& attempt = attempts.emplace_back(Attempt{asked, reason});
    attempt.options.solver = solver;
    attempt.options.preconditioner = preconditioner;
    attempt.options.scaled = true;
    return attempt;
  };
  const auto factor = [&](const char* reason) -> Attempt& {
    return add(SolverKind::direct, PreconditionerKind::none, reason);
  };
  if (facts.diagonal_has_one_sign) {
    const SolverKind krylov = facts.hermitian ? SolverKind::cg : SolverKind::bicgstab;
    // A mass matrix, or a short time step, is solved in less time than any set-up would take.
    Attempt& quick = add(krylov, PreconditionerKind::jacobi, "the diagonal alone is a good preconditioner");
    // Ordering and factoring so few rows take about as long as a few hundred products, and on a GPU a thousand.
    const bool small = facts.rows <= 8000;
    quick.slice = (small && facts.on_gpu ? 96 : 12) / (facts.hermitian ? 1 : 2);
    quick.gain = 50;
    if (small) factor("A is small, and its factors are too").most_flops = 2e9;
    Attempt& multigrid = add(krylov, PreconditionerKind::amg, "A is large, with a diagonal of one sign");
    multigrid.slice = facts.hermitian ? 100 : 50;
    multigrid.gain = 30;
    if (asked.block == 0 && asked.amg.block == 0 && facts.block > 1) multigrid.options.block = facts.block;
  }
  factor(facts.diagonal_has_one_sign ? "multigrid failed or stalled" : "A's diagonal has zeros or both signs");
  add(facts.hermitian ? SolverKind::minres : SolverKind::gmres, PreconditionerKind::none,
      "A's factors would not fit in memory");
  return attempts;
}

}  // namespace keel::detail
