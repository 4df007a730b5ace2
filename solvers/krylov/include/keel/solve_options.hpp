// What every iterative solver takes and returns.
#pragma once

#include <keel/error.hpp>
#include <keel/modes.hpp>

#include <functional>
#include <iosfwd>
#include <vector>

namespace keel {

enum class Norm { two, one };

enum class Verbosity { quiet, summary, iterations };

/// The residual after an iteration, as the method's recurrence estimates it. Iteration 0 is the initial guess.
struct SolveProgress {
  int iteration;
  double residual;
  double relative_residual;
};

/// It stands for no tolerance of yours. It reads as 1e-8, and differs from that in its last bit.
inline constexpr double default_rtol = 0x1.5798ee2308c39p-27;

/// A solve has converged when ||b - A x|| <= max(rtol ||b||, atol), and the same holds with A's rows scaled.
struct SolveOptions {
  int max_iterations = 20000;
  /// Unless you set it, it is 1e-8 in double precision and 1e-5 in single, and an x that is as good as the precision
  /// allows has converged too.
  double rtol = default_rtol;
  double atol = 0;
  Norm norm = Norm::two;
  /// Of the products with a keel matrix inside the iteration. The check of the result is always extended.
  Precision precision = Precision::plain;
  /// Called after every iteration, at the price of waiting for the space each time.
  std::function<void(const SolveProgress&)> monitor = nullptr;
  Verbosity verbosity = Verbosity::quiet;
  std::ostream* stream = nullptr;  ///< Needed unless the verbosity is quiet.
  int restart = 30;                ///< The iterations in a cycle of GMRES, which keeps a vector for each.
  /// The solve has diverged once its residual is this many times the guess's. With 0, keel decides: it waits until the
  /// residual has stayed a million times too large for three iterations to each row, or for 2,000, as BiCGStab can
  /// recover from less.
  double divergence_limit = 0;
  /// Wherever A has entries, convergence also needs ||r / d|| / ||b / d|| to meet the relative tolerance, where d holds
  /// the largest magnitude in each row. Rows with huge entries, such as penalty conditions, then cannot hide the rest.
  bool scaled = true;
  /// A callable M may differ from one call to the next. It is for CG, and for GMRES, which then keeps twice the
  /// vectors. They see for themselves if M is a Solver.
  bool flexible = false;
};

enum class SolveStatus {
  converged,
  iteration_limit,
  breakdown,   ///< The method met a zero divisor that a restart did not cure, or CG an indefinite matrix.
  stagnation,  ///< A restart no longer reduces the true residual: the tolerance is too tight, or GMRES's cycle too
               ///< short.
  non_finite,  ///< The input holds an Inf or a NaN, or the iteration overflowed.
  diverged,    ///< The residual grew past `divergence_limit`.
  singular,    ///< A direct solver found A singular to working precision.
};

/// The enumerator's name.
const char* to_string(SolveStatus status);

/// The residuals are recomputed from the x that is returned.
struct [[nodiscard]] SolveResult {
  SolveStatus status;
  int iterations;
  double initial_residual;
  double residual;
  double relative_residual;  ///< The residual over ||b||; 0 if b is zero.

  [[nodiscard]] bool converged() const { return status == SolveStatus::converged; }
};

/// The first status that is a failure, and the largest of each figure.
SolveResult worst_of(const std::vector<SolveResult>& results);

/// Thrown by a Solver that fails while it serves as an operator, and so has no result to return.
class SolveError : public Error {
 public:
  SolveError(const std::string& message, const SolveResult& result)
      : Error(ErrorCode::not_converged, message), result_(result) {}
  [[nodiscard]] const SolveResult& result() const noexcept { return result_; }

 private:
  SolveResult result_;
};

namespace detail {

std::string text_of(ForPrinting /*tag*/, Norm norm);
std::string text_of(ForPrinting /*tag*/, Verbosity verbosity);
std::string text_of(ForPrinting /*tag*/, SolveStatus status);
/// As in "converged after 12 iterations, residual 3e-08, relative 6e-09".
std::string text_of(ForPrinting /*tag*/, const SolveResult& result);

}  // namespace detail
}  // namespace keel
