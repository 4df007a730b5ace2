// The course of one call of a Solver, over all the attempts that it takes.
#pragma once

#include <keel/detail/krylov/solve_report.hpp>
#include <keel/solver_report.hpp>

namespace keel::detail {

class Tally {
 public:
  Tally(const SolveOptions& options, std::int64_t columns) : options_(options), totals_(columns) {}

  /// An attempt's options, with the iterations that are left, at most `limit`, and a monitor that counts on.
  [[nodiscard]] SolverOptions continuing(SolverOptions options, int limit) const;
  void add(const std::vector<Outcome>& outcomes, bool by_factors);

  [[nodiscard]] const std::vector<Outcome>& totals() const { return totals_; }
  [[nodiscard]] SolveResult worst() const { return worst_of(results_of(totals_)); }
  /// Whether no attempt could do better, or no iterations are left.
  [[nodiscard]] bool is_over() const;
  /// If the last attempt gave way to its rival, the iterations that it still needed. They are infinite if the limit
  /// would come first.
  [[nodiscard]] std::optional<double> iterations_left() const;

 private:
  const SolveOptions& options_;
  std::vector<Outcome> totals_;
  bool begun_ = false;
};

/// Whether update_values may leave a preconditioner as it is.
class Keeping {
 public:
  explicit Keeping(double keep_until) : keep_until_(keep_until) {}

  void note(const SolveResult& result);
  [[nodiscard]] bool may_stay() const { return keep_until_ > 0 && first_iterations_ > 0 && !has_slowed_; }
  /// After so many iterations with the old one, it is renewed within the solve.
  [[nodiscard]] int patience(int max_iterations) const;

 private:
  double keep_until_;
  int first_iterations_ = 0;  ///< Of the first solve that it served.
  bool has_slowed_ = false;
};

/// Tells the monitor of the start and the end of a solve that has no iterations between them.
void report_ends(const SolveOptions& options, const std::vector<SolveResult>& results);

/// Why a solve failed, in words.
std::string cause_of_failure(const SolveResult& result, const SolverReport& report, bool is_pinned);

}  // namespace keel::detail
