// What a Solver holds, and its steps, which the library has compiled.
#pragma once

#include <keel/csr_operations.hpp>
#include <keel/detail/solvers/fallback.hpp>

namespace keel::detail {

inline SolverOptions solver_options_of(const SolverOptions& options) { return options; }
inline SolverOptions solver_options_of(const std::string& text) { return parse_solver_options(text); }
inline SolverOptions solver_options_of(const SolveOptions& options) {
  SolverOptions whole;
  static_cast<SolveOptions&>(whole) = options;
  return whole;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
struct SolverState {
  SolverState(const Context<Space>& its_context, const SolverInput<Space, Scalar, Index, Offset>& input,
              SolverOptions options)
      : context(its_context),
        asked(std::move(options)),
        M(input.M),
        problem(context, input),
        fallback(problem, asked, M) {}

  Context<Space> context;
  SolverOptions asked;
  std::optional<Preconditioner<Scalar, Space, Index, Offset>> M;  ///< The user's.
  Problem<Space, Scalar, Index, Offset> problem;
  Fallback<Space, Scalar, Index, Offset> fallback;
  SolverReport report;
  std::shared_ptr<SolverState> adjoint;  ///< Made on first use, for the present values.
};

/// Throws for options that the input cannot serve.
template <class Input>
void require_suited_input(const Input& input, const SolverOptions& asked, bool over_ranks) {
  const auto refuse = [](const auto&... reason) { fail(ErrorCode::invalid_value, solver_routine, reason...); };
  const PreconditionerKind& kind = asked.preconditioner;
  const bool direct = asked.solver == SolverKind::direct;
  const bool named = kind != PreconditionerKind::automatic && kind != PreconditionerKind::none;
  if (direct && over_ranks) refuse("solver direct needs the whole matrix on one rank");
  if (direct && (input.M || (named && kind != PreconditionerKind::direct)))
    refuse("the preconditioner would be ignored by solver direct");
  if (input.M && kind != PreconditionerKind::automatic)
    refuse("the option precond would be ignored, since a preconditioner is given");
  if (asked.direct.mirror != Mirror::none) refuse("direct.mirror would change only the factors; set mirror itself");
  if (asked.mirror != Mirror::none && (over_ranks || !input.entries))
    refuse("mirror needs the whole matrix on one rank");
  if (!input.entries && (direct || named))
    refuse(direct ? "solver direct" : "precond " + kind.name, " needs the entries of a matrix");
}

/// Throws for an option that nothing which may run would read.
template <class Space, class Scalar, class Index, class Offset>
void require_options_read(const SolverInput<Space, Scalar, Index, Offset>& input, const SolverOptions& asked) {
  const PreconditionerKind& kind = asked.preconditioner;
  OptionReader reader(asked);
  read_method_options(asked.solver, reader);
  const auto may_run = [&](const PreconditionerKind& each) { maker_named<Space, Scalar, Index, Offset>(each, reader); };
  std::string whole = concatenate("solver ", asked.solver);
  if (asked.solver == SolverKind::direct) {
    may_run(PreconditionerKind::direct);
  } else if (input.M) {
    whole += " with a given preconditioner";
  } else {
    whole += " with precond " + kind.name;
    if (input.entries && kind == PreconditionerKind::automatic) {
      may_run(PreconditionerKind::amg);
      may_run(PreconditionerKind::direct);
    } else if (input.entries) {
      may_run(kind);
    }
  }
  reader.require_all_read(whole, input.entries && input.entries->hints.near_null.extent(1) > 0);
}

/// Throws for those faults, for an option that is out of range, and if the ranks differ.
template <class Space, class Scalar, class Index, class Offset>
void check_solver_options(const SolverInput<Space, Scalar, Index, Offset>& input, const SolverOptions& asked) {
  const RankGroup* const ranks = input.A                                     ? input.A->ranks()
                                 : input.entries && input.entries->rank_rows ? &input.entries->rank_rows->group()
                                                                             : nullptr;
  require_same(ranks, solver_routine, "the solver, or the use of amg", [&] {
    check_options(solver_routine, asked);
    if (!(asked.keep_until >= 0))
      fail(ErrorCode::invalid_value, solver_routine, "keep_until is ", asked.keep_until, ", and not 0 or more");
    require_suited_input(input, asked, ranks != nullptr);
    require_options_read(input, asked);
    return hash_of_numbers(
        {static_cast<double>(asked.solver), static_cast<double>(asked.preconditioner == PreconditionerKind::amg),
         static_cast<double>(asked.preconditioner == PreconditionerKind::automatic), asked.keep_until});
  });
}

template <class Space, class Scalar, class Index, class Offset>
HintedMatrix<Scalar, Space, Index, Offset> mirrored(const Context<Space>& context,
                                                    HintedMatrix<Scalar, Space, Index, Offset> given, Mirror mirror) {
  if (mirror == Mirror::none) return given;
  const auto whole =
      with_both_triangles<Space, Scalar, Index, Offset>(context, solver_routine, as_csr(context, given.A), mirror);
  given.A = given.A.format().size == 1 ? as_bsr(whole) : to_bsr(context, whole, given.A.format());
  return given;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::shared_ptr<SolverState<Space, Scalar, Index, Offset>> make_solver_state(
    const Context<Space>& context, const SolverInput<Space, Scalar, Index, Offset>& input,
    const SolverOptions& options) {
  check_solver_options(input, options);
  auto whole = input;
  if (whole.entries) whole.entries = mirrored(context, *whole.entries, options.mirror);
  auto state = std::make_shared<SolverState<Space, Scalar, Index, Offset>>(context, whole, options);
  on_all_ranks(state->problem.A->ranks(), [&] { state->fallback.choose(context); });
  state->problem.plan_product(context);
  state->report = state->fallback.standing();
  context.fence();
  return state;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void update_solver(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state,
                   const HintedMatrix<Scalar, Space, Index, Offset>& given) {
  state.problem.take_values(context, mirrored(context, given, state.asked.mirror));
  state.adjoint.reset();
  on_all_ranks(state.problem.A->ranks(), [&] { state.fallback.choose(context); });
  state.report = state.fallback.standing();
  context.fence();
}

/// Solves A x = b, with any null space removed from both.
template <class Space, class Scalar, class Index, class Offset>
std::vector<Outcome> solve_compatible(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state,
                                      Columns<Scalar> columns, const SolveOptions& options, SolverReport& report) {
  state.problem.check_null_space(context);
  Workspace workspace(context);
  double incompatibility = 0;
  for (Size j = 0; j < columns.x.cols && state.problem.null_space; ++j)
    state.problem.null_space->remove_twice(context, columns.x.column(j));
  if (const auto& null_space = state.problem.left_null_space) {
    DenseSpan<Scalar> compatible;
    on_all_ranks(null_space->ranks(),
                 [&] { compatible = take_matrix<Scalar>(workspace, columns.b.rows, columns.b.cols); });
    for (Size j = 0; j < columns.b.cols; ++j) {
      incompatibility = max(incompatibility, null_space->share_of(context, columns.b.column(j)));
      null_space->make_compatible(context, columns.b.column(j), compatible.column(j));
    }
    columns.b = compatible;
  }
  std::vector<Outcome> outcomes = state.fallback.solve(context, columns, options, report);
  report.incompatibility = incompatibility;
  return outcomes;
}

/// The Solver of A^H, with the same options.
template <class Space, class Scalar, class Index, class Offset>
SolverState<Space, Scalar, Index, Offset>& adjoint_of(const Context<Space>& context,
                                                      SolverState<Space, Scalar, Index, Offset>& state) {
  auto& problem = state.problem;
  if (state.adjoint) return *state.adjoint;
  if (problem.entries && problem.entries->rank_rows) {
    if (problem.facts(context).hermitian) return state;
    fail(ErrorCode::invalid_value, solver_routine, "over ranks, only a Hermitian matrix is solved transposed");
  }
  if (problem.is_whole_matrix() && problem.entries && !first_asymmetry(context, blocks_of(problem.entries->A), 0.0))
    return state;
  SolverInput<Space, Scalar, Index, Offset> input{nullptr, problem.entries, std::nullopt, /*is_constant=*/true};
  if (!problem.is_whole_matrix()) input.A = map_of<Space, Scalar>(Operator<Scalar, Space>(problem.A).adjoint());
  if (state.M) input.M.emplace(state.M->inverse().adjoint(), nullptr);
  if (auto& entries = input.entries) {
    if (entries->hints.block == 0 && entries->A.format().size > 1) entries->hints.block = entries->A.format().size;
    entries->A = as_bsr(to_csr(context, conjugate_transposed(as_csr(context, entries->A))));
  }
  SolverOptions options = state.asked;
  options.mirror = Mirror::none;
  auto adjoint = make_solver_state<Space, Scalar, Index, Offset>(context, input, options);
  problem.check_null_space(context);
  adjoint->problem.set_null_space(context, problem.left_null_space);
  return *(state.adjoint = std::move(adjoint));
}

/// Solves op(A) x = b for a transposing op: by A's own factors if it has them, and otherwise as A^H conj(x) = conj(b).
template <class Space, class Scalar, class Index, class Offset>
std::vector<Outcome> solve_transposed(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state,
                                      const Columns<Scalar>& columns, Op op, const SolveOptions& options,
                                      SolverReport& report) {
  if (auto& factor = state.fallback.factor();
      factor.solves_directly(state.fallback.standing().options) && state.problem.entries) {
    const UnplannedMap<Space, BsrIn<Space, Scalar, Index, Offset>> A(WithOp{state.problem.entries->A, op});
    std::vector<Outcome> outcomes = factor.solve_directly(context, A, op, columns, options);
    report = state.fallback.standing();
    if (worst_of(results_of(outcomes)).converged()) return outcomes;
  }
  auto& adjoint = adjoint_of(context, state);
  if (!is_complex<Scalar> || op == Op::conjugate_transpose)
    return solve_compatible(context, adjoint, columns, options, report);
  Workspace workspace(context);
  DenseSpan<Scalar> both;
  on_all_ranks(state.problem.A->ranks(),
               [&] { both = take_matrix<Scalar>(workspace, columns.b.rows, 2 * columns.b.cols); });
  const DenseSpan<Scalar> b = both.columns(0, columns.b.cols);
  const DenseSpan<Scalar> x = both.columns(columns.b.cols, columns.b.cols);
  conjugate_columns<Space, Scalar>(context, columns.b, b);
  conjugate_columns<Space, Scalar>(context, columns.x, x);
  std::vector<Outcome> outcomes = solve_compatible(context, adjoint, {b, x, columns.bundled}, options, report);
  conjugate_columns<Space, Scalar>(context, x, columns.x);
  context.fence();
  return outcomes;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::vector<Outcome> solve_with_state(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state,
                                      const Columns<Scalar>& columns, Op op) {
  const LinearMap<Space, Scalar>& A = *state.problem.A;
  check_solve(solver_routine, KrylovProblem<Space, Scalar>{A, nullptr, columns}, state.asked);
  const SolveOptions options = options_of_rank(A.ranks(), state.asked);
  SolverReport report;
  std::vector<Outcome> outcomes;
  on_all_ranks(A.ranks(), [&] {
    outcomes = op == Op::none ? solve_compatible(context, state, columns, options, report)
                              : solve_transposed(context, state, columns, op, options, report);
  });
  const std::vector<SolveResult> results = results_of(outcomes);
  const bool is_pinned = !chooses(state.asked.solver) || state.asked.preconditioner != PreconditionerKind::automatic;
  report.failure = cause_of_failure(worst_of(results), report, is_pinned);
  state.report = std::move(report);
  print_summary(options, unit_roundoff<RealOf<Scalar>>, concatenate("keel::", state.report.options.solver),
                state.report.options.preconditioner.name, results);
  return outcomes;
}

/// Z = op(A)^-1 R, from a zero guess. It throws if that fails, unless the user has limited the iterations, as one does
/// to precondition, or no method could do better.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void apply_solver(const Context<Space>& context, SolverState<Space, Scalar, Index, Offset>& state, Op op,
                  DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  for (Size j = 0; j < Z.cols; ++j) fill<Space, Scalar>(context, Z.column(j), Scalar{});
  for (const Outcome& outcome :
       solve_with_state<Space, Scalar, Index, Offset>(context, state, {R, Z, Z.cols > 1}, op)) {
    if (!outcome.converged() && !outcome.at_rounding_floor &&
        state.asked.max_iterations >= SolveOptions().max_iterations)
      throw SolveError(concatenate(solver_routine, ": ", SolveResult(outcome), "; ", state.report.failure), outcome);
  }
}

/// Without vectors, it is the constant one.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void set_null_space_of(SolverState<Space, Scalar, Index, Offset>& state,
                       std::optional<DenseSpan<const Scalar>> vectors) {
  const Size rows = state.problem.A->shape.rows;
  const RankGroup* const ranks = state.problem.A->ranks();
  const auto global_rows = static_cast<Size>(totals_over(ranks, {static_cast<double>(rows)})[0]);
  on_all_ranks(ranks, [&] {
    Workspace workspace(state.context);
    Scalar* const one = workspace.template take<Scalar>(1);
    fill(state.context, Span<Scalar>{one, 1}, Scalar{1});
    const auto given = vectors.value_or(DenseSpan<const Scalar>{one, rows, min<Size>(global_rows, 1), 0, 0});
    require_equal(solver_routine, NamedSize("the null vectors' length", given.rows), NamedSize("A.rows()", rows));
    require_same(ranks, solver_routine, "the number of null vectors", [&] { return given.cols; });
    state.problem.set_null_space(state.context, given.cols == 0 ? nullptr
                                                                : std::make_shared<NullSpace<Space, Scalar>>(
                                                                      state.context, ranks, solver_routine, given));
  });
  state.adjoint.reset();
  state.context.fence();
}

/// That of the system which is left without the null space.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
double scaled_residual_of(const SolverState<Space, Scalar, Index, Offset>& state, Span<const Scalar> b,
                          Span<const Scalar> x) {
  const LinearMap<Space, Scalar>& A = *state.problem.A;
  if (!state.problem.left_null_space) return scaled_residual<Space, Scalar>(state.context, solver_routine, A, b, x);
  Workspace workspace(state.context);
  Span<Scalar> compatible;
  on_all_ranks(A.ranks(), [&] {
    require_equal(solver_routine, {"the matrix's row count", A.shape.rows}, {"b.extent(0)", b.size});
    compatible = {workspace.template take<Scalar>(b.size), b.size};
  });
  state.problem.left_null_space->make_compatible(state.context, b, compatible);
  return scaled_residual<Space, Scalar>(state.context, solver_routine, A, compatible, x);
}

KEEL_READY_MADE(make_solver_state)
KEEL_READY_MADE(update_solver)
KEEL_READY_MADE(solve_with_state)
KEEL_READY_MADE(apply_solver)
KEEL_READY_MADE(set_null_space_of)
KEEL_READY_MADE(scaled_residual_of)

/// A Solver as an operator.
template <class Space, class Scalar, class Index, class Offset>
class SolverMap : public LinearMap<Space, Scalar> {
  using State = SolverState<Space, Scalar, Index, Offset>;

 public:
  explicit SolverMap(std::shared_ptr<State> state, Op op = Op::none)
      : LinearMap<Space, Scalar>(state->problem.A->shape,
                                 {bundle_width, /*cheap=*/false, state->problem.A->ranks(), /*linear=*/false}),
        state_(std::move(state)),
        op_(op) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> R, DenseSpan<Scalar> Z,
             Precision /*precision*/) const override {
    apply_solver<Space, Scalar, Index, Offset>(context, *state_, op_, R, Z);
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    return std::make_shared<SolverMap>(state_, op_ == Op::none ? Op::conjugate_transpose : Op::none);
  }

 private:
  std::shared_ptr<State> state_;
  Op op_;
};

template <class Scalar, class Space, class Index, class Offset>
Maker<Scalar, Space, Index, Offset> BuiltInMakers<Scalar, Space, Index, Offset>::inner(OptionReader& options) {
  options.read_near_null();
  return [own = options.solver_options("inner")](const Context<Space>& context, const Hinted& given) {
    const auto state = make_solver_state<Space, Scalar, Index, Offset>(context, {nullptr, given, std::nullopt}, own);
    return Made(Operator<Scalar, Space>(std::make_shared<SolverMap<Space, Scalar, Index, Offset>>(state)),
                [state](const Context<Space>& where, const Hinted& next) {
                  update_solver<Space, Scalar, Index, Offset>(where, *state, next);
                });
  };
}

}  // namespace keel::detail
