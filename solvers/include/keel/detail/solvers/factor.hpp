#pragma once

#include <keel/detail/solvers/stage.hpp>

namespace keel::detail {

/// The direct solver, whose plan can be priced before any factors are made. Factors that are not just those of A, or
/// are those of a singular A whose null space is given, precondition a Krylov method.
template <class Space, class Scalar, class Index, class Offset>
class Factor final : public SolverStage<Space, Scalar, Index, Offset> {
 public:
  using Factors = DirectSolver<Scalar, Space, Index, Offset>;

  Factor(const Problem<Space, Scalar, Index, Offset>& problem, DirectOptions options)
      : problem_(problem), options_(std::move(options)) {}

  [[nodiscard]] const Factors& factors() const { return factors_; }
  [[nodiscard]] std::optional<FactorSummary> plan() const {
    return plan_ ? std::optional(plan_->summary()) : std::nullopt;
  }

  /// Throws if the factors would not fit.
  const DirectPlan<Scalar, Space, Index, Offset>& analyse(const Context<Space>& context) {
    if (!plan_) {
      plan_.emplace(context, matrix(), options_);
      plan_has_present_values_ = true;
    }
    DirectAccess::require_memory(*plan_);
    return *plan_;
  }

  void note_new_values() { plan_has_present_values_ = false; }

  Age set_up(const Context<Space>& context) override {
    if (factors_.rows() > 0) {
      factors_.update_values(context, matrix());
    } else {
      const auto& plan = analyse(context);
      factors_ = DirectAccess::factor(context, plan, matrix(), plan_has_present_values_);
    }
    plan_ = factors_.plan();
    return Age::fresh;
  }

  void release(bool forget) override {
    factors_ = {};
    if (forget) plan_.reset();
  }

  [[nodiscard]] bool solves_directly(const SolverOptions& options) const {
    return options.solver == SolverKind::direct && problem_.is_whole_matrix() && !problem_.null_space &&
           this->age == Age::fresh;
  }

  std::vector<Outcome> solve(const Context<Space>& context, const Columns<Scalar>& columns,
                             const SolverOptions& options, double rival_iterations) override {
    singular_row_.reset();
    if (solves_directly(options)) return solve_directly(context, *problem_.A, Op::none, columns, options);
    return iterate(context, problem_, map_of<Space, Scalar>(factors_), columns, options, rival_iterations);
  }

  /// The checked solve with the factors of op(A), which is `A`. x takes its result unless the guess is better.
  std::vector<Outcome> solve_directly(const Context<Space>& context, const LinearMap<Space, Scalar>& A, Op op,
                                      const Columns<Scalar>& columns, const SolveOptions& options) {
    const auto& [B, X, bundled] = columns;
    const SmallWorkScope small((B.rows + factors_.plan().entries()) * B.cols);
    const System<Space, Scalar> system(context, A, nullptr, Precision::extended);
    Workspace workspace(context);
    const DenseSpan<Scalar> found = take_matrix<Scalar>(workspace, X.rows, X.cols);
    copy_matrix<Space, Scalar>(context, Part::whole, false, X, found);
    const std::vector<CheckedResult> checked = solve_checked<Space, Scalar, Index, Offset>(
        context, DirectAccess::factors_of(factors_), op, B, found, [](SolveStatus /*any*/) { return true; });
    std::vector<Outcome> outcomes;
    for (Size j = 0; j < X.cols; ++j) {
      throw_if_interrupted();
      outcomes.push_back(judge(system, B.column(j), found.column(j), X.column(j), checked[j], options));
      if (outcomes[j].status == SolveStatus::singular)
        singular_row_ =
            checked[j].singular_row ? checked[j].singular_row : DirectAccess::factors_of(factors_).null.dependent_row;
    }
    context.fence();
    report_ends(options, results_of(outcomes));
    return outcomes;
  }

  void describe(SolverReport& report) const override {
    report.factors = plan();
    report.singular_row = singular_row_;
  }

 private:
  [[nodiscard]] BsrIn<Space, Scalar, Index, Offset> matrix() const {
    return problem_.entries.value_or(HintedMatrix<Scalar, Space, Index, Offset>{}).A;
  }

  /// Rounding excuses no larger relative residual. A is then as good as singular for this b.
  static constexpr double most_excused = max(1e-4, 1e6 * unit_roundoff<RealOf<Scalar>>);

  /// By the tests that an iteration must pass.
  Outcome judge(const System<Space, Scalar>& system, Span<const Scalar> b, Span<const Scalar> found, Span<Scalar> x,
                const CheckedResult& checked, const SolveOptions& options) const {
    Workspace workspace(system.context);
    Scalar* const r = system.take_vectors(workspace, 2 + TrueResidual<Space, Scalar>::own_vectors);
    Scalar* const candidate = r + system.padded_rows;
    const TrueResidual<Space, Scalar> residual(system, b, options, r + 2 * system.padded_rows);
    if (residual.b_norm == 0) {
      fill(system.context, x, Scalar{});
      return {{SolveStatus::converged, 0, 0, 0, 0}};
    }
    const Residual of_guess = residual.try_candidate(x, 0, candidate, r);
    const auto outcome = [&](SolveStatus status, int iterations, Residual of_x) {
      return Outcome{{status, iterations, of_guess.norm / residual.magnification, of_x.norm / residual.magnification,
                      of_x.norm / residual.b_norm}};
    };
    if (!checked.has_x) return outcome(checked.status, 0, of_guess);
    if (of_guess.norm == 0) return outcome(SolveStatus::converged, 0, of_guess);

    const Residual of_found = residual.try_candidate(found, 0, candidate, r);
    const int iterations = checked.iterations + 1;
    const bool meets_tolerance = of_found.error <= residual.tolerance;
    if (factors_.rank() < factors_.rows()) {
      // Rounding excuses nothing here. The residual gathers in the null pivots' rows, and is up to sqrt(n) times the
      // least.
      const double excess = checked.incompatibility * residual.b_norm / residual.tolerance;
      const bool is_compatible = meets_tolerance && excess <= 1;
      if (is_compatible) copy<Space, Scalar>(system.context, found, x);
      Outcome result = is_compatible ? outcome(SolveStatus::converged, iterations, of_found)
                                     : outcome(SolveStatus::singular, 0, of_guess);
      result.is_final = !checked.converged() && excess * excess > static_cast<double>(x.size);
      return result;
    }
    const double beyond_rounding =
        meets_tolerance || !checked.converged() ? of_found.error : residual.error_beyond_rounding(candidate, r);
    const double misfit =
        min(of_found.norm / residual.b_norm, residual.scales_rows() ? residual.scaled_relative(r) : 1);
    const bool converged = meets_tolerance || (options.rtol == default_rtol && beyond_rounding <= residual.tolerance &&
                                               misfit <= most_excused);
    const bool replaces_guess = converged || !(of_guess.error <= of_found.error);
    if (replaces_guess) copy<Space, Scalar>(system.context, found, x);
    const bool solved = converged || of_guess.error <= residual.tolerance;
    Outcome result = outcome(solved ? SolveStatus::converged : SolveStatus::stagnation, iterations,
                             replaces_guess ? of_found : of_guess);
    result.at_rounding_floor = !solved && 2 * beyond_rounding < of_found.error;
    return result;
  }

  const Problem<Space, Scalar, Index, Offset>& problem_;
  DirectOptions options_;
  std::optional<DirectPlan<Scalar, Space, Index, Offset>> plan_;
  bool plan_has_present_values_ = false;
  Factors factors_;
  std::optional<Size> singular_row_;  ///< From the last solve.
};

}  // namespace keel::detail
