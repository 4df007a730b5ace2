// The driver of every Krylov method. It is iterative refinement, and trusts no recurrence:
//   repeat: r = b - A x in extended precision;  the method solves A d = r;  x += d
// until `status_after` has a status. The caller's x is only ever replaced by an iterate with a smaller true residual.
#pragma once

#include <keel/detail/krylov/pace.hpp>
#include <keel/detail/krylov/recurrence.hpp>
#include <keel/detail/krylov/solve_report.hpp>
#include <keel/detail/krylov/true_residual.hpp>

namespace keel::detail {

/// What a Solver asks of an iteration, beyond its options.
struct Oversight {
  bool estimates_error = false;        ///< M r must be small beside x too.
  double rival_iterations = no_rival;  ///< It gives way to a method that costs so many, if it would take longer.
};

struct DriverTuning {
  /// An estimate of x's relative error may be so many times the relative tolerance. With less, easy problems would
  /// iterate on for digits that nobody asked for.
  static constexpr double error_over_tolerance = 100;
  /// Rounding excuses a residual of at most so many times the tolerance. Above that, x may be mostly a null vector.
  static constexpr double floor_over_tolerance = 1e4;
  /// Unless the user sets a limit, a residual has diverged once it stays so many times the guess's
  static constexpr double divergence_limit = 1e6;
  /// for three iterations to each row, or so many. With fewer, BiCGStab would be ended in spells that it recovers from.
  static constexpr Size most_patience = 2000;
};

template <class Method, class Space, class Scalar>
class Driver {
  using Real = RealOf<Scalar>;
  using State = typename Method::State;

 public:
  /// Finds the residual of the guess.
  Driver(const System<Space, Scalar>& system, Workspace<Space>& workspace, const SolveOptions& options,
         Oversight oversight, ProgressLog& log, Span<const Scalar> b, Span<Scalar> x)
      : system_(system),
        workspace_(workspace),
        options_(options),
        log_(log),
        x_(x),
        estimates_error_(oversight.estimates_error),
        pace_(oversight.rival_iterations),
        residual_(system, b, options, take_vectors()) {
    if (is_finite(residual_.b_norm) && residual_.b_norm == 0) {
      solve_by_zero();
      return;
    }
    initial_ = best_ = judge(x_, 0, current_);
    note(initial_.norm);
    if (!is_finite(initial_.error) || !is_finite(residual_.b_norm)) {
      status_ = SolveStatus::non_finite;
    } else if (initial_.error <= residual_.tolerance) {
      status_ = SolveStatus::converged;
    } else if (options_.max_iterations == 0) {
      status_ = SolveStatus::iteration_limit;
    }
  }

  [[nodiscard]] bool running() const { return !status_; }
  [[nodiscard]] int iterations() const { return iterations_; }

  // The next four are for a driver that is running.

  void start() {
    const double balance = Method::squares_operator && !system_.preconditioned ? balancing_factor() : 1;
    on_all_ranks(system_.ranks, [&] {
      if (balance != 1) {
        Scalar* const diagonal = system_.take_vectors(workspace_, 1);
        fill<Space, Scalar>(system_.context, {diagonal, c_.n}, static_cast<Real>(balance));
        c_.inverse_diagonal = diagonal;
      }
      method_ = std::make_unique<Method>(system_, workspace_, options_, c_);
    });
    round_.tolerance = residual_.tolerance;
    round_.monotone = options_.norm == Norm::two && !residual_.scales_rows();
    round_.restarts_after_breakdown = Method::restarts_after_breakdown;
    begin_round(initial_);
  }

  /// Queues a part of the iteration that is so far `ahead` of the last look.
  void step(int ahead, int part) {
    if (ahead <= min(options_.max_iterations, pace_.next_verdict()) - iterations_)
      method_->step(iterations_ + ahead, part);
  }

  /// Waits, and learns which of those iterations took effect.
  void look() {
    const auto seen = fetch<Space, Progress<Real>>(system_.context.space(), c_.state);
    while (iterations_ < seen.iterations) {
      estimate_ = seen.residuals[++iterations_ % residuals_kept] * unit_;
      note(estimate_);
      pace_.note(estimate_);
    }
    round_.stop = seen.stop;
  }

  /// If the round is over, ends the solve or begins the next round.
  void go_on() {
    if (iterations_ >= options_.max_iterations) {
      round_.at_limit = true;
    } else if (iterations_ >= pace_.next_verdict()) {
      iterations_left_ = pace_.too_slow_for(target_);
      round_.at_limit = iterations_left_.has_value();
    }
    if constexpr (Method::resumes) {
      if (round_.stop == Stop::reached && !round_.at_limit && residual_.scales_rows()) resume_if_rows_lag();
    }
    if (round_.stop != Stop::not_yet || round_.at_limit) status_ = end_round();
  }

  [[nodiscard]] Outcome outcome() const {
    const SolveStatus status = status_.value_or(SolveStatus::iteration_limit);
    return {{status, iterations_, initial_.norm / residual_.magnification, best_.norm / residual_.magnification,
             residual_.b_norm == 0 ? 0 : best_.norm / residual_.b_norm},
            at_rounding_floor_,
            status == SolveStatus::iteration_limit ? iterations_left_ : std::nullopt};
  }

  /// Measures r in `unit`s, so that the method never sees the scale of b, and clears d and the state.
  KEEL_LAUNCHER void reset(double unit, Progress<Real> progress) const {
    const auto c = c_;
    const double factor = 1 / unit;
    for_each(
        system_.context.space(), "keel::solve::begin", c.n + 1, KOKKOS_LAMBDA(Size i) {
          if (i < c.n) {
            c.r[i] = rounded_to<Scalar>(c.r[i], factor);
            c.d[i] = Scalar{};
          } else {
            *c.state = {};
            static_cast<Progress<Real>&>(*c.state) = progress;
          }
        });
  }

 private:
  /// All that the driver itself needs, in one guarded step. It returns those of the residual.
  Scalar* take_vectors() {
    Scalar* next = nullptr;
    on_all_ranks(system_.ranks, [&] {
      next = system_.take_vectors(workspace_, 4 + TrueResidual<Space, Scalar>::own_vectors);
      c_.state = workspace_.template take<State>(1);
    });
    for (Scalar** vector : {&c_.r, &c_.d, &c_.saved, &current_})
      *vector = std::exchange(next, next + system_.padded_rows);
    c_.n = system_.n;
    c_.norm = {options_.norm};
    c_.inverse_diagonal = system_.inverse_diagonal;
    return next;
  }

  void note(double residual) const {
    log_.note({iterations_, residual / residual_.magnification, residual / residual_.b_norm});
  }

  void solve_by_zero() {
    // A callable is called all the same, so that one which hides a distributed matrix is refused on every rank.
    fill<Space, Scalar>(system_.context, {c_.d, c_.n}, Scalar{});
    if (!system_.A.traits.cheap) system_.A.apply_to_vector(system_.context, c_.d, c_.r);
    fill(system_.context, x_, Scalar{});
    log_.note({0, 0, 0});
    status_ = SolveStatus::converged;
  }

  /// Without a preconditioner, a huge or tiny A would take the square of A's norm out of range. A power of two then
  /// serves as a diagonal preconditioner, which changes no rounding.
  double balancing_factor() {
    const Span<Scalar> direction{c_.saved, c_.n};
    const double inverse = min(1 / unit_for(initial_.norm), double{largest<Real>});
    axpby<Space, Scalar>(system_.context, {Scalar{static_cast<Real>(inverse)}}, {c_.r, c_.n}, {Scalar{}}, direction,
                         direction);
    system_.A.apply_to_vector(system_.context, direction.data, c_.d);
    const double gain = system_.norm_of(Norm::two, {c_.d, c_.n});
    if (!is_finite(gain) || gain == 0 || std::abs(std::ilogb(gain)) <= std::numeric_limits<Real>::max_exponent / 8)
      return 1;
    return min(1 / unit_for(gain), double{largest<Real>});
  }

  /// The norm at which the error should meet the tolerance. A restart aims lower, to leave room for the rounding of x.
  /// If the error hides behind the norm for a second time, it aims at the norm that cannot hide it.
  double target_from(Residual start) {
    const bool hidden = start.norm <= residual_.tolerance;
    const double seen = start.error > start.norm ? start.error / start.norm : 1;
    const double ratio =
        std::exchange(error_was_hidden_, hidden) && hidden ? max(seen, residual_.worst_error_ratio()) : seen;
    return (round_.restarted ? 0.5 : 1) / ratio * residual_.tolerance;
  }

  /// If the recurrence's scaled residual is still too large, it goes on, since a restart would lose what it has learnt.
  void resume_if_rows_lag() {
    const double u = unit_roundoff<Real>;
    const double error = residual_.scaled_relative(method_->residual(residual_.spare())) * unit_ * residual_.b_norm;
    const double lower = 0.5 * estimate_ * (residual_.tolerance / error);
    if (!(error > residual_.tolerance && lower > u * u * unit_)) return;
    target_ = lower;
    method_->resume(static_cast<Real>(lower / unit_));
    round_.stop = Stop::not_yet;
  }

  [[nodiscard]] Progress<Real> progress_for(Residual start, double unit) const {
    const double u = unit_roundoff<Real>;
    const bool patient = options_.divergence_limit == 0;
    const double ceiling =
        (patient ? DriverTuning::divergence_limit : options_.divergence_limit) * (initial_.norm / unit);
    Progress<Real> progress{};
    progress.iterations = iterations_;
    progress.target = static_cast<Real>(max(target_ / unit, u * u));  // Below u^2 a recurrence would only underflow.
    progress.ceiling = static_cast<Real>(min(ceiling, double{largest<Real>}));
    progress.patience = patient ? static_cast<int>(min(3 * system_.global_rows + 100, DriverTuning::most_patience)) : 0;
    progress.saved_residual = static_cast<Real>(start.norm / unit);
    progress.saved_iteration = -1;
    return progress;
  }

  void begin_round(Residual residual) {
    unit_ = unit_for(residual.norm);
    iterations_before_ = iterations_;
    round_.before = residual.error;
    start_norm_ = residual.norm;
    target_ = target_from(residual);
    reset(unit_, progress_for(residual, unit_));
    method_->start(iterations_);
  }

  [[nodiscard]] double estimated_error(const Scalar* candidate) const {
    return residual_.b_norm * residual_.estimate_error(candidate, c_.r) / DriverTuning::error_over_tolerance;
  }

  /// As try_candidate. Once a residual has met the tolerance, the estimate of the error counts too, and earlier errors,
  /// which lack it, are no measure.
  Residual judge(Span<const Scalar> x, double unit, Scalar* d) {
    Residual residual = residual_.try_candidate(x, unit, d, c_.r);
    if (estimates_error_ && !estimating_ && residual.error <= residual_.tolerance) {
      estimating_ = true;
      best_.error = round_.before = largest<double>;
    }
    if (estimating_ && is_finite(residual.error)) residual.error = max(residual.error, estimated_error(d));
    return residual;
  }

  void give_caller(const Scalar* candidate, Residual residual) {
    copy<Space, Scalar>(system_.context, {candidate, c_.n}, x_);
    best_ = residual;
  }

  /// Turns a correction into a candidate, which the caller gets if it is the best so far, or if `anyway`.
  Residual try_correction(Scalar* correction, bool anyway = false) {
    const Residual residual = judge({current_, c_.n}, unit_, correction);
    if (is_finite(residual.error) && (anyway || residual.error < best_.error)) give_caller(correction, residual);
    return residual;
  }

  /// Whether the candidate in d is as good as the precision allows: rounding explains its residual, and a round that
  /// solved for its correction barely changed it. On a singular system with no solution, one of these fails. While the
  /// corrections shrink, a round counts as a gain, whatever the residual does.
  bool has_settled() {
    const bool solved =
        round_.stop == Stop::reached || (round_.stop == Stop::cycle_end && estimate_ < 0.1 * start_norm_);
    if (!solved || !(residual_.error_beyond_rounding(c_.d, c_.r) <= residual_.tolerance)) return false;
    const double change = residual_.relative_change(c_.d, current_);
    if (2 * change < std::exchange(last_change_, change)) round_.before = largest<double>;
    return residual_.b_norm * change <= DriverTuning::error_over_tolerance * residual_.tolerance &&
           (!estimates_error_ || estimated_error(c_.d) <= residual_.tolerance);
  }

  /// A round that went wrong may have passed a better iterate. Returns whether any was tried, which overwrites r.
  bool try_earlier_iterates(double later) {
    bool tried = false;
    while (method_->recall(best_.norm / unit_ / 2)) {
      tried = true;
      const double earlier = try_correction(c_.saved).norm;
      if (std::abs(earlier - later) < 0.1 * later) break;  // Rounding sets this floor, and nothing is below it.
      later = earlier;
    }
    return tried;
  }

  /// The solve's status, or none if another round has begun.
  std::optional<SolveStatus> end_round() {
    method_->finish(iterations_);
    round_.iterated = iterations_ > iterations_before_;
    const bool keeps_last = Method::keeps_last_iterate && round_.stop == Stop::not_yet && !iterations_left_;
    const Residual residual = try_correction(c_.d, keeps_last);
    round_.after = residual.error;
    const bool falls_short = residual.error > residual_.tolerance &&
                             residual.error <= DriverTuning::floor_over_tolerance * residual_.tolerance;
    if (falls_short && options_.rtol == default_rtol && has_settled()) {
      give_caller(c_.d, residual);
      return SolveStatus::converged;
    }
    const std::optional<SolveStatus> status = status_after(round_);
    if (status == SolveStatus::stagnation && options_.rtol != default_rtol)
      at_rounding_floor_ =
          2 * residual_.error_beyond_rounding(c_.d, c_.r) < residual.error && 10 * residual.error < residual_.b_norm;
    if (status == SolveStatus::converged || (status && keeps_last)) return status;

    const bool went_wrong = status || round_.stop == Stop::breakdown || round_.after >= round_.before ||
                            (round_.stop == Stop::reached && round_.after > 100 * residual_.tolerance) ||
                            (round_.stop == Stop::cycle_end && residual.norm > 10 * estimate_);
    const bool recalled = went_wrong && try_earlier_iterates(residual.norm);
    if (best_.error <= residual_.tolerance) return SolveStatus::converged;
    if (status) return status;
    if (recalled) {
      residual_.try_candidate({c_.d, c_.n}, 0, current_, c_.r);
    } else {
      copy_items(system_.context.space(), current_, c_.d, c_.n);
    }
    round_.restarted = round_.stop != Stop::cycle_end;
    begin_round(residual);
    return std::nullopt;
  }

  const System<Space, Scalar>& system_;
  Workspace<Space>& workspace_;
  const SolveOptions& options_;
  ProgressLog& log_;
  Span<Scalar> x_;
  Correction<Scalar, State> c_{};
  Scalar* current_ = nullptr;  ///< The iterate that the next round starts from. It may be worse than x.
  bool estimates_error_;
  Pace pace_;
  TrueResidual<Space, Scalar> residual_;
  std::unique_ptr<Method> method_;
  Residual initial_{};
  Residual best_{};  ///< That of x.
  Round round_;
  double unit_ = 1;        ///< Of the round's r and d.
  double estimate_ = 0;    ///< The method's own, of the last residual.
  double start_norm_ = 0;  ///< Of the round's true residual.
  double target_ = 0;      ///< Of the round's estimates.
  double last_change_ = largest<double>;
  bool estimating_ = false;
  bool error_was_hidden_ = false;
  bool at_rounding_floor_ = false;
  std::optional<double> iterations_left_;
  int iterations_ = 0;
  int iterations_before_ = 0;  ///< Of the earlier rounds.
  std::optional<SolveStatus> status_;
};

}  // namespace keel::detail
