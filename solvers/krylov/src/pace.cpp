#include <keel/detail/core/scalar.hpp>
#include <keel/detail/krylov/pace.hpp>

namespace keel::detail {
namespace {

/// Each number is a share of the rival's cost.
struct PaceTuning {
  /// Residuals may rise or lie level before they fall. This is lost to a method that is hopeless.
  static constexpr double trial = 0.25;
  /// This is lost to one that always seems about to end.
  static constexpr double longest_run = 1.5;
};

constexpr int fewest_for_a_rate = 8;

}  // namespace

Pace::Pace(double rival_iterations)
    : rival_(rival_iterations),
      next_verdict_(static_cast<int>(
          min<double>(max<double>(PaceTuning::trial * rival_iterations, fewest_for_a_rate), largest<int>))) {}

void Pace::note(double residual) {
  if (is_finite(rival_)) logarithms_.push_back(std::log(max(residual, std::numeric_limits<double>::min())));
}

std::optional<double> Pace::too_slow_for(double target) {
  const auto done = static_cast<int>(logarithms_.size());
  next_verdict_ = done + max(done / 8, fewest_for_a_rate / 2);
  // The line of least squares through the later half of the residuals, which single iterations barely move.
  const int first = done / 2;
  const double middle = 0.5 * (first + done - 1);
  double mean = 0;
  double moment = 0;
  double spread = 0;
  for (int k = first; k < done; ++k) {
    mean += logarithms_[k] / (done - first);
    moment += (k - middle) * logarithms_[k];
    spread += (k - middle) * (k - middle);
  }
  const double rate = -moment / spread;
  if (!(rate > 0) || done > PaceTuning::longest_run * max<double>(rival_, 4 * fewest_for_a_rate)) return no_rival;
  const double left = (mean - std::log(target)) / rate - (done - 1 - middle);
  return left > rival_ ? std::optional(left) : std::nullopt;
}

}  // namespace keel::detail
