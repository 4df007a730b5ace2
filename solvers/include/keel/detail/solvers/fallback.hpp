#pragma once

#include <keel/detail/solvers/factor.hpp>
#include <keel/detail/solvers/iterate.hpp>
#include <keel/detail/solvers/maker_table.hpp>

namespace keel::detail {

/// Goes through the attempts until one gives x, each from the best x so far. Later solves begin at the attempt that has
/// last succeeded, so one that fails changes nothing. Attempts with one preconditioner share its stage.
template <class Space, class Scalar, class Index, class Offset>
class Fallback {
  using Kind = PreconditionerKind;
  using AnyStage = SolverStage<Space, Scalar, Index, Offset>;
  using Factoring = Factor<Space, Scalar, Index, Offset>;
  using Iterating = Iterate<Space, Scalar, Index, Offset>;

 public:
  Fallback(Problem<Space, Scalar, Index, Offset>& problem, const SolverOptions& asked,
           const std::optional<Preconditioner<Scalar, Space, Index, Offset>>& given)
      : problem_(problem), asked_(asked), keeping_(asked.keep_until), factor_(problem, asked.direct) {
    if (given) {
      asked_.preconditioner = given_preconditioner;
      iterations_.try_emplace(given_preconditioner, problem, *given);
    }
  }

  /// Of the attempt at which a solve begins.
  [[nodiscard]] const SolverReport& standing() const { return standing_report_; }
  [[nodiscard]] Factoring& factor() { return factor_; }

  /// Chooses for the present values, as if they were the first. A preconditioner that is chosen again is only updated.
  void choose(const Context<Space>& context) {
    const Kind before = attempts_.empty() ? Kind() : attempts_[standing_].preconditioner;
    if (!attempts_.empty() && stage(standing_).age != Age::unmade) stage(standing_).age = Age::outdated;
    factor_.note_new_values();
    factors_fit_ = true;
    facts_ = leaves_no_choice(asked_) ? MatrixFacts{} : problem_.facts(context);
    facts_.over_ranks = problem_.A->ranks() != nullptr;
    attempts_ = attempts_for(facts_, asked_);
    standing_ = 0;
    for (std::size_t k = 0; k < attempts_.size() && keeping_.may_stay(); ++k) {
      if (attempts_[k].preconditioner == before && attempts_[k].worth == no_rival) return stand_at(k);
    }
    keeping_ = Keeping(asked_.keep_until);
    // Values that are not finite leave what there is for those that follow.
    if (!facts_.finite && asked_.preconditioner == Kind::automatic) return describe(0, standing_report_);
    std::size_t first = 0;
    while (!is_ready(context, first, /*renews=*/true)) ++first;
    stand_at(first);
  }

  std::vector<Outcome> solve(const Context<Space>& context, const Columns<Scalar>& columns, const SolveOptions& options,
                             SolverReport& report) {
    Tally tally(options, columns.x.cols);
    const bool was_outdated = stage(standing_).age == Age::outdated;
    const AmgEffort effort = asked_.amg.effort;
    std::size_t last = standing_;
    std::vector<Kind> gave_way;
    factors_failed_ = false;
    for (std::size_t k = standing_; k < attempts_.size() && !tally.is_over(); ++k) {
      const Attempt& attempt = attempts_[k];
      const bool paused = std::count(gave_way.begin(), gave_way.end(), attempt.preconditioner) > 0;
      const bool is_out_of_turn = k > standing_ && attempt.turn == (paused ? Turn::after_failure : Turn::after_pause);
      if (is_out_of_turn || (factors(k) && factors_failed_) || !is_ready(context, k, /*renews=*/false)) continue;
      pursue(context, k, columns, tally);
      if (tally.iterations_left()) gave_way.push_back(attempt.preconditioner);
      factors_failed_ = factors_failed_ || factors(k);
      // What the factors found of A is the cause of any later failure.
      if (!report.singular_row || tally.worst().converged()) describe(k, report);
      last = k;
    }
    const SolveResult worst = tally.worst();
    if (worst.converged() && (last != standing_ || (was_outdated && stage(last).age != Age::outdated))) {
      keeping_ = Keeping(asked_.keep_until);
    } else {
      keeping_.note(worst);
    }
    if (!worst.converged() && asked_.amg.effort != effort) choose_effort(effort);
    stand_at(worst.converged() ? last : standing_);
    return tally.totals();
  }

 private:
  /// Over ranks the factors are each rank's own, and are a preconditioner like any other.
  [[nodiscard]] bool factors(std::size_t k) const {
    return attempts_[k].preconditioner == Kind::direct && !facts_.over_ranks;
  }

  /// The attempt's options, with nothing that it does not read, and its maker.
  [[nodiscard]] std::pair<SolverOptions, Maker<Scalar, Space, Index, Offset>> recipe(std::size_t k) const {
    const Attempt& attempt = attempts_[k];
    SolverOptions options = asked_;
    options.solver = attempt.method;
    options.preconditioner = attempt.method == SolverKind::direct ? Kind::none : attempt.preconditioner;
    OptionReader reader(options);
    read_method_options(attempt.method, reader);
    if (attempt.preconditioner == given_preconditioner) return {reader.options_read(), nullptr};
    auto make = maker_named<Space, Scalar, Index, Offset>(attempt.preconditioner, reader);
    return {reader.options_read(), std::move(make)};
  }

  AnyStage& stage(std::size_t k) {
    if (factors(k)) return factor_;
    const std::string& name = attempts_[k].preconditioner.name;
    const auto found = iterations_.find(name);
    return (found != iterations_.end() ? found : iterations_.try_emplace(name, problem_, recipe(k).second).first)
        ->second;
  }

  void describe(std::size_t k, SolverReport& report) {
    report = {};
    report.options = recipe(k).first;
    report.reason = attempts_[k].reason;
    if (stage(k).age != Age::unmade) stage(k).describe(report);
  }

  static void release(AnyStage& unwanted, bool forget) {
    unwanted.release(forget);
    unwanted.age = Age::unmade;
  }

  void stand_at(std::size_t k) {
    standing_ = k;
    const AnyStage* const wanted = &stage(k);
    if (wanted != &factor_) release(factor_, false);
    for (auto& [name, other] : iterations_) {
      if (wanted != &other) release(other, false);
    }
    describe(k, standing_report_);
  }

  /// Whether the work succeeded. It may fail for A's sake if there is another attempt to go on to.
  template <class Work>
  bool succeeds(std::size_t k, const Work& work) {
    try {
      work();
      return true;
    } catch (const Error& error) {
      release(stage(k), false);
      const ErrorCode code = error.code();
      const bool for_matrix =
          code == ErrorCode::bad_pivot || code == ErrorCode::out_of_memory || code == ErrorCode::too_large;
      if (!for_matrix || asked_.preconditioner != Kind::automatic || k + 1 == attempts_.size()) throw;
      return false;
    } catch (...) {
      release(stage(k), false);
      throw;
    }
  }

  bool set_up(const Context<Space>& context, std::size_t k) {
    return succeeds(k, [&] { stage(k).age = stage(k).set_up(context); });
  }

  /// Whether the factors would fit, and take no more than so many seconds for each column. That may need their plan.
  bool factors_are_within(const Context<Space>& context, std::size_t k, double seconds, double columns) {
    const auto is_within = [&] { return cost_of_factors(facts_, factor_.plan()).per_column(columns) <= seconds; };
    if (factor_.age == Age::unmade && is_within()) factors_fit_ = succeeds(k, [&] { factor_.analyse(context); });
    return is_within() && factors_fit_;
  }

  /// Sets the attempt up if it must be, and says whether it may run.
  bool is_ready(const Context<Space>& context, std::size_t k, bool renews) {
    Attempt& attempt = attempts_[k];
    const Age age = stage(k).age;
    if (age == Age::outdated && !renews) return true;
    if (age == Age::unmade || age == Age::outdated) {
      if (attempt.needs_plan && !factor_.plan()) return false;
      if (attempt.worth != no_rival && !factors_are_within(context, k, attempt.worth, 1)) return false;
      if (!set_up(context, k)) return false;
    }
    if (!attempt.needs_probe) return true;
    problem_.plan_product(context);
    attempt.needs_probe = !passes_probe(context, *problem_.A, stage(k), attempt.method, rival_of(k, 1).iterations);
    return !attempt.needs_probe;
  }

  struct Rival {
    double iterations = no_rival;
    std::optional<std::size_t> factoring{};  ///< The attempt, if it is by factors that have not been tried.
  };

  /// The cost of the next preconditioner, in this attempt's iterations.
  [[nodiscard]] Rival rival_of(std::size_t k, double columns) const {
    const Cost of_factors = cost_of_factors(facts_, factor_.plan());
    const double iteration = (factors(k) ? of_factors : attempts_[k].cost).iteration;
    // A rival that costs more than the usual limit of iterations must still get its turn.
    const auto in_iterations = [&](const Cost& cost) {
      return min<double>(cost.per_column(columns) / iteration, SolveOptions().max_iterations);
    };
    if (factors_failed_) return {max(in_iterations(of_factors), BestTuning::last_chance)};
    for (std::size_t next = k + 1; next < attempts_.size() && !factors(k); ++next) {
      if (factors(next)) return factors_fit_ ? Rival{in_iterations(of_factors), next} : Rival{};
      if (attempts_[next].preconditioner == Kind::direct) return {BestTuning::last_chance};
      if (attempts_[next].turn == Turn::regular) return {in_iterations(attempts_[next].cost)};
    }
    return {};
  }

  /// Whether the attempt's hierarchy is light, and only by the cheap test.
  [[nodiscard]] bool may_strengthen(std::size_t k) {
    if (attempts_[k].preconditioner != Kind::amg || attempts_[k].turn != Turn::regular) return false;
    SolverReport made;
    stage(k).describe(made);
    return asked_.amg.effort == AmgEffort::automatic && made.multigrid && made.multigrid->effort == AmgEffort::light &&
           made.multigrid->levels.size() > 1;
  }

  /// Frees the hierarchy. The next one has this effort.
  void choose_effort(AmgEffort effort) {
    asked_.amg.effort = effort;
    const auto is_amg = [](const Attempt& attempt) { return attempt.preconditioner == Kind::amg; };
    const auto k =
        static_cast<std::size_t>(std::find_if(attempts_.begin(), attempts_.end(), is_amg) - attempts_.begin());
    release(stage(k), true);
    iterations_.at(attempts_[k].preconditioner.name).change_maker(recipe(k).second);
  }

  bool change_effort(const Context<Space>& context, std::size_t k, AmgEffort effort) {
    choose_effort(effort);
    try {
      return set_up(context, k);
    } catch (const Error& error) {
      // The light one has fitted.
      if (effort == AmgEffort::light ||
          (error.code() != ErrorCode::out_of_memory && error.code() != ErrorCode::too_large))
        throw;
      return false;
    }
  }

  /// Runs an attempt on a stage that may be old, until it is over, or has failed or given way on a fresh one. Returns
  /// whether it may go on. `rival()` is in iterations.
  template <class RivalIterations>
  bool run_fresh(const Context<Space>& context, std::size_t k, const Columns<Scalar>& columns, Tally& tally,
                 const RivalIterations& rival) {
    SolverOptions options = recipe(k).first;
    // Rounding excuses nothing on a singular A.
    if (tally.worst().status == SolveStatus::singular)
      options.rtol = relative_tolerance(options, unit_roundoff<RealOf<Scalar>>);
    for (AnyStage& own = stage(k);;) {
      const int limit = own.age == Age::outdated ? keeping_.patience(asked_.max_iterations) : largest<int>;
      tally.add(own.solve(context, columns, tally.continuing(options, limit), rival()), factors(k));
      if (tally.is_over() || own.age == Age::fresh) return !tally.is_over();
      if (own.age == Age::updated) release(own, true);
      if (!set_up(context, k)) return false;
    }
  }

  /// The first rival of a light hierarchy is the strong one. If that is no sooner, the light one returns. Returns
  /// whether the attempt may go on.
  bool try_both_efforts(const Context<Space>& context, std::size_t k, const Columns<Scalar>& columns, Tally& tally,
                        double count) {
    const double cycles = attempts_[k].method == SolverKind::bicgstab ? 2 : 1;
    const double of_strong = (BestTuning::strong_set_up / count + BestTuning::strong_solve) / cycles;
    if (!run_fresh(context, k, columns, tally, [&] { return of_strong; })) return false;
    if (!may_strengthen(k)) return true;
    // No hierarchy suits an indefinite matrix.
    if (attempts_[k].method == SolverKind::cg && tally.worst().status == SolveStatus::breakdown) return false;
    const double of_light = tally.iterations_left().value_or(no_rival);
    const double rival = (of_light + BestTuning::multigrid_set_up / count / cycles) / BestTuning::strong_cycle;
    if (!change_effort(context, k, AmgEffort::strong)) return change_effort(context, k, AmgEffort::light);
    if (rival >= rival_of(k, count).iterations) return true;
    return run_fresh(context, k, columns, tally, [&] { return rival; }) && change_effort(context, k, AmgEffort::light);
  }

  /// Runs an attempt until it succeeds, fails on a stage that is fresh, or gives way to a rival that is truly cheaper.
  void pursue(const Context<Space>& context, std::size_t k, const Columns<Scalar>& columns, Tally& tally) {
    const auto count = static_cast<double>(max<Size>(columns.x.cols, 1));
    if (may_strengthen(k) && !try_both_efforts(context, k, columns, tally, count)) return;
    Rival rival;
    while (run_fresh(context, k, columns, tally, [&] { return (rival = rival_of(k, count)).iterations; })) {
      const std::optional<double> left = tally.iterations_left();
      if (!left || !rival.factoring ||
          factors_are_within(context, *rival.factoring, *left * attempts_[k].cost.iteration, count))
        return;
      // Its rival was only guessed at. It goes on against the true one, or against none.
    }
  }

  Problem<Space, Scalar, Index, Offset>& problem_;
  SolverOptions asked_;
  MatrixFacts facts_;
  std::vector<Attempt> attempts_;
  std::size_t standing_ = 0;
  SolverReport standing_report_;
  Keeping keeping_;
  Factoring factor_;
  std::map<std::string, Iterating> iterations_;
  bool factors_fit_ = true;
  bool factors_failed_ = false;  ///< In the present solve.
};

}  // namespace keel::detail
