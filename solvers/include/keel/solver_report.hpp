// What a Solver says of its last solve or, before one, of its set-up.
#pragma once

#include <keel/solver_options.hpp>

namespace keel {

struct SolverReport {
  SolverOptions options;                ///< Those of the method that ran last, as a line that would make it.
  std::string reason;                   ///< Why keel chose that. It is empty if the options left no choice.
  std::optional<double> shift;          ///< What IC(0) added to the diagonal, as a share of it.
  std::optional<AmgSummary> multigrid;  ///< The levels.
  std::optional<FactorSummary> factors;
  /// If the factors showed A singular, a row, counted from 0, that is zero or a combination of the others.
  std::optional<std::int64_t> singular_row;
  double incompatibility = 0;  ///< The share of b's norm that lies in the given null space; the largest, of several.
  std::string failure;         ///< Its cause in words, or empty if the solve converged.
};

}  // namespace keel
