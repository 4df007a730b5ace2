// Whether an iteration is worth going on with, when another method could take over at a known cost.
#pragma once

#include <limits>
#include <optional>
#include <vector>

namespace keel::detail {

inline constexpr double no_rival = std::numeric_limits<double>::infinity();

/// It is judged at iterations that depend on nothing else, so the choice repeats.
class Pace {
 public:
  /// The rival takes as long as so many of these iterations.
  explicit Pace(double rival_iterations);

  /// After each iteration.
  void note(double residual);
  [[nodiscard]] int next_verdict() const { return next_verdict_; }
  /// If the rival would end sooner, the iterations that it would take to reach the target at the present rate.
  std::optional<double> too_slow_for(double target);

 private:
  double rival_;
  int next_verdict_;
  std::vector<double> logarithms_;
};

}  // namespace keel::detail
