#include <keel/detail/core/text_options.hpp>
#include <keel/detail/solvers/attempts.hpp>

namespace keel::detail {
namespace {

/// Two cores of a server, or a large GPU.
struct Machine {
  double bytes_per_second;
  double flops_per_second;
  double launch_seconds;

  explicit Machine(bool gpu)
      : bytes_per_second(gpu ? 3e12 : 4.5e10),
        flops_per_second(gpu ? 1.5e13 : 6.5e10),
        launch_seconds(gpu ? 5e-6 : 1e-6) {}

  [[nodiscard]] double seconds(double bytes, double launches) const {
    return bytes / bytes_per_second + launches * launch_seconds;
  }
};

/// For so many passes over A and over a vector.
double seconds_for(const MatrixFacts& facts, double products, double vectors, double launches) {
  const double bytes = products * facts.nnz * (facts.scalar_bytes + 4) + vectors * facts.rows * facts.scalar_bytes;
  return Machine(facts.on_gpu).seconds(bytes, launches);
}

/// BiCGStab's iteration is two of the others'.
Cost cost_of_iterating(SolverKind method, double step, double steps, double set_up_steps) {
  return {set_up_steps * step, steps * step, method == SolverKind::bicgstab ? 2 * step : step};
}

Cost cost_of_jacobi(const MatrixFacts& facts, SolverKind method) {
  return cost_of_iterating(method, seconds_for(facts, 1, 12, 4), BestTuning::jacobi_iterations, 1);
}

Cost cost_of_multigrid(const MatrixFacts& facts, SolverKind method) {
  return cost_of_iterating(method, seconds_for(facts, 5, 70, 50), BestTuning::multigrid_iterations,
                           BestTuning::multigrid_set_up);
}

/// CG needs a definite preconditioner, which a diagonal of one sign promises.
SolverKind cheapest_method(const MatrixFacts& facts) {
  if (!facts.has_entries) return SolverKind::gmres;
  return facts.hermitian && facts.diagonal_sign != 0 ? SolverKind::cg : SolverKind::bicgstab;
}

class AttemptList {
 public:
  AttemptList(const MatrixFacts& facts, const SolverOptions& asked) : facts_(facts), asked_(asked) {}

  std::vector<Attempt> with_pinned(const PreconditionerKind& preconditioner) {
    const SolverKind cheapest = cheapest_method(facts_);
    if (preconditioner == PreconditionerKind::direct && !facts_.over_ranks) {
      add(SolverKind::direct, preconditioner, "the factors need no iteration");
    } else if (preconditioner == PreconditionerKind::none && facts_.hermitian && cheapest != SolverKind::cg) {
      add_with_retry(SolverKind::minres, preconditioner, "A is Hermitian, and not definite");
    } else if (preconditioner == given_preconditioner) {
      add(SolverKind::gmres, preconditioner, "nothing is known of the preconditioner");
    } else {
      add_with_retry(cheapest, preconditioner,
                     cheapest == SolverKind::cg ? "A is Hermitian, with a diagonal of one sign" : "A does not suit CG");
    }
    return attempts_;
  }

  std::vector<Attempt> with_any() {
    if (!facts_.has_entries || !facts_.finite) {
      add(SolverKind::gmres, PreconditionerKind::none,
          facts_.finite ? "A's entries are not known" : "A holds an Inf or a NaN");
      return attempts_;
    }
    // A Hermitian matrix with both signs on its diagonal is indefinite, unless they belong to parts that do not meet.
    const bool suits_diagonal =
        facts_.full_diagonal && (facts_.diagonal_sign != 0 || !facts_.hermitian || facts_.weakly_dominant);
    if (suits_diagonal) add_iterations();
    add(facts_.over_ranks ? SolverKind::gmres : SolverKind::direct, PreconditionerKind::direct,
        suits_diagonal ? "multigrid failed, or would have taken longer" : "A's diagonal has zeros or both signs");
    if (suits_diagonal && suits_multigrid())
      add(cheapest_method(facts_), PreconditionerKind::amg, "multigrid is slow, but A's factors failed").turn =
          Turn::after_pause;
    add(facts_.hermitian ? SolverKind::minres : SolverKind::gmres,
        facts_.diagonal_sign > 0 || (facts_.full_diagonal && !facts_.hermitian) ? PreconditionerKind::jacobi
                                                                                : PreconditionerKind::none,
        "A's factors failed, or would not fit in memory")
        .turn = Turn::last_resort;
    return attempts_;
  }

 private:
  [[nodiscard]] bool suits_multigrid() const { return facts_.block <= largest_amg_block; }

  Attempt& add(SolverKind method, const PreconditionerKind& preconditioner, const char* reason) {
    if (!chooses(asked_.solver)) method = asked_.solver;
    const Cost cost =
        preconditioner == PreconditionerKind::amg ? cost_of_multigrid(facts_, method) : cost_of_jacobi(facts_, method);
    return attempts_.emplace_back(Attempt{method, preconditioner, leaves_no_choice(asked_) ? "" : reason, cost});
  }

  void add_with_retry(SolverKind method, const PreconditionerKind& preconditioner, const char* reason) {
    if (add(method, preconditioner, reason).method != SolverKind::gmres && chooses(asked_.solver))
      add(SolverKind::gmres, preconditioner, "a cheaper method failed").turn = Turn::after_failure;
  }

  void add_iterations() {
    const SolverKind method = cheapest_method(facts_);
    const bool may_suit_jacobi = facts_.strongly_dominant || facts_.flat_rows <= BestTuning::most_flat_rows;
    const Cost iterating =
        facts_.strongly_dominant ? cost_of_jacobi(facts_, method) : cost_of_multigrid(facts_, method);
    if (!facts_.over_ranks) {
      const double generous = BestTuning::allowance_for_factors + iterating.per_column(1);
      const bool may_fill_little = facts_.rows <= BestTuning::most_rows_for_allowance || facts_.nnz <= 3 * facts_.rows;
      const bool is_small = may_fill_little && cost_of_factors(facts_, std::nullopt).per_column(1) <= generous;
      Attempt& factoring =
          add(SolverKind::direct, PreconditionerKind::direct, "factoring A is about as cheap as iterating");
      factoring.worth = is_small ? generous : iterating.per_column(1);
      factoring.needs_plan = !is_small;
    }
    // A mass matrix, or a short time step, is solved in less time than any set-up would take.
    if (may_suit_jacobi)
      add(method, PreconditionerKind::jacobi, "A is well conditioned, once scaled by its diagonal").needs_probe =
          !facts_.strongly_dominant;
    if (suits_multigrid())
      add_with_retry(method, PreconditionerKind::amg, "A is large, and its diagonal suits multigrid");
  }

  const MatrixFacts& facts_;
  const SolverOptions& asked_;
  std::vector<Attempt> attempts_;
};

}  // namespace

Cost cost_of_factors(const MatrixFacts& facts, const std::optional<FactorSummary>& plan) {
  const Machine machine(facts.on_gpu);
  // Dissection visits the graph of the nodes. A GPU first spends a fixed time, and leaves a small graph to the host.
  const double visits = (facts.rows + facts.nnz / facts.block) / facts.block;
  const double ordering = min(1.2e-7 * visits, facts.on_gpu ? 0.07 + 2e-8 * visits : largest<double>);
  const double analysis = plan ? 0 : ordering + machine.seconds(200 * facts.nnz, 20);
  const double entries = plan ? static_cast<double>(plan->entries) : 5 * facts.nnz;
  const double bytes = entries * facts.scalar_bytes;
  const double factoring = (plan ? plan->flops : 0) / machine.flops_per_second + machine.seconds(45 * bytes, 300);
  return {analysis + factoring, machine.seconds(13 * bytes, 300), machine.seconds(4 * bytes, 60)};
}

bool leaves_no_choice(const SolverOptions& asked) {
  return asked.solver == SolverKind::direct ||
         (!chooses(asked.solver) && asked.preconditioner != PreconditionerKind::automatic);
}

std::vector<Attempt> attempts_for(const MatrixFacts& facts, const SolverOptions& asked) {
  AttemptList list(facts, asked);
  if (asked.solver == SolverKind::direct) return list.with_pinned(PreconditionerKind::direct);
  return asked.preconditioner == PreconditionerKind::automatic ? list.with_any()
                                                               : list.with_pinned(asked.preconditioner);
}

void read_method_options(SolverKind method, OptionReader& options) {
  // Factors that are kept precondition GMRES.
  const bool may_be_gmres = chooses(method) || method == SolverKind::gmres || method == SolverKind::fgmres ||
                            (method == SolverKind::direct && options.options_read().keep_until > 0);
  if (may_be_gmres) options.read(&SolverOptions::restart);
  if (may_be_gmres || method == SolverKind::cg) options.read(&SolverOptions::flexible);
}

void require_preconditioner_alone(const SolverOptions& asked) {
  const char* const routine = "keel::maker_for";
  if (asked.preconditioner == PreconditionerKind::automatic || asked.preconditioner == PreconditionerKind::none)
    fail(ErrorCode::invalid_value, routine, "the options must name a preconditioner, with precond");
  for (const OptionText& option : options_as_text(OptionReader(asked).options_read())) {
    if (!option.is_default && option.name != "precond")
      fail(ErrorCode::invalid_value, routine, "the option ", option.name, " would be ignored by a preconditioner");
  }
}

}  // namespace keel::detail
