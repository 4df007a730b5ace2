// The solvers' dealings with their options: checks, the monitor and the printing.
#pragma once

#include <keel/solve_options.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace keel::detail {

void check_options(const char* routine, const SolveOptions& options);
/// Of the options that decide at which iteration a solve ends. It is not negative.
std::int64_t hash_of_stopping_rule(const SolveOptions& options);
/// `rtol`, with the default replaced by that of a scalar which has this unit roundoff.
double relative_tolerance(const SolveOptions& options, double roundoff);

/// A result, with what a Solver needs to choose its next step.
struct Outcome : SolveResult {
  bool at_rounding_floor = false;           ///< No method would do much better.
  std::optional<double> iterations_left{};  ///< If it gave way to a rival.
  bool is_final = false;                    ///< The system has no solution.
};

std::vector<SolveResult> results_of(const std::vector<Outcome>& outcomes);

/// The options with their printing of iterations made part of the monitor, which is all that inner layers know of.
SolveOptions with_printing_monitor(const SolveOptions& options);
/// Prints a line for each result, unless the options are quiet.
void print_summary(const SolveOptions& options, double roundoff, const std::string& method,
                   const std::string& preconditioner, const std::vector<SolveResult>& results);

/// Reports each iteration once, with the right-hand side whose relative residual is largest.
class ProgressLog {
 public:
  explicit ProgressLog(const SolveOptions& options) : options_(options) {}
  [[nodiscard]] bool has_listener() const { return static_cast<bool>(options_.monitor); }
  void note(const SolveProgress& progress);
  void report_up_to(int iteration);

 private:
  const SolveOptions& options_;
  std::map<int, SolveProgress> waiting_;
};

}  // namespace keel::detail
