// What `best` tries, in order, for a matrix of which it knows a few facts, and how long it expects each step to take.
#pragma once

#include <keel/detail/krylov/pace.hpp>
#include <keel/option_reader.hpp>

#include <vector>

namespace keel::detail {

/// Over all ranks. Without entries, nothing but the rows is known.
struct MatrixFacts {
  double rows = 0;
  double nnz = 0;
  int scalar_bytes = 8;
  bool on_gpu = false;
  bool over_ranks = false;
  bool has_entries = false;
  bool finite = true;
  bool hermitian = false;
  bool full_diagonal = false;      ///< It has no zero.
  int diagonal_sign = 0;           ///< 1 or -1 if all its real parts have that sign.
  bool weakly_dominant = false;    ///< In each row, the diagonal is at least the sum of the other magnitudes.
  bool strongly_dominant = false;  ///< By a margin, which bounds the condition number of the scaled matrix.
  double flat_rows = 0;            ///< The share of rows whose sum is small beside their diagonal.
  int block = 1;                   ///< The unknowns of a node, as far as the pattern shows.
};

struct BestTuning {
  /// The other magnitudes of a dominant row sum to at most this share of the diagonal: a condition number of 100, above
  /// which multigrid is the sooner. A row is flat if its sum is less than the rest of that share.
  static constexpr double dominance = 0.98;
  /// With more flat rows, the constant is nearly a null vector, and no product is spent on Jacobi.
  static constexpr double most_flat_rows = 0.1;
  /// Factors get even the small entries of x right, which is worth so many seconds more than iterating takes.
  static constexpr double allowance_for_factors = 0.015;
  /// With more rows, only a matrix as sparse as a tree gets that. Another's analysis would often be in vain.
  static constexpr double most_rows_for_allowance = 5000;
  /// What the methods take on the problems that they suit, and multigrid's set-up, in their own iterations.
  static constexpr double jacobi_iterations = 30;
  static constexpr double multigrid_iterations = 12;
  static constexpr double multigrid_set_up = 35;
  /// The set-up and the solve of the strong hierarchy, and one of its cycles, in iterations of the light one.
  static constexpr double strong_set_up = 80;
  static constexpr double strong_solve = 40;
  static constexpr double strong_cycle = 1.5;
  /// After factors have failed, an iteration may still find x. It has a rival of at least so many iterations.
  static constexpr double last_chance = 2000;
};

/// Predicted seconds, on a nominal CPU or GPU. Only their ratios matter. They come from counts, never from a clock or
/// from the number of threads, so the choice repeats.
struct Cost {
  double set_up = 0;
  double solve = 0;      ///< For one right-hand side.
  double iteration = 0;  ///< One of those of a solve.

  [[nodiscard]] double per_column(double columns) const { return set_up / columns + solve; }
};

/// Without a plan, the analysis is still to be paid for, and the factors are taken to be as cheap as a mesh allows.
Cost cost_of_factors(const MatrixFacts& facts, const std::optional<FactorSummary>& plan);

/// When an attempt is made. Only a regular one is a rival to those before it.
enum class Turn {
  regular,
  after_failure,  ///< Of the same preconditioner with a cheaper method. It is no cure for slowness.
  after_pause,    ///< The same preconditioner gave way to a rival, which has failed.
  last_resort,
};

struct Attempt {
  SolverKind method;
  PreconditionerKind preconditioner;
  std::string reason;
  Cost cost{};
  double worth = no_rival;   ///< Factors are passed over if they would take more seconds.
  bool needs_probe = false;  ///< It is passed over unless a random right-hand side shows A well conditioned.
  bool needs_plan = false;   ///< Factors are passed over unless earlier values have left a plan.
  Turn turn = Turn::regular;
};

[[nodiscard]] inline bool chooses(SolverKind solver) {
  return solver == SolverKind::best || solver == SolverKind::automatic;
}

/// The name under which a preconditioner that the user has made stands in the attempts.
inline constexpr const char* given_preconditioner = "given";

/// Whether the options pin both parts, so that no facts are needed.
bool leaves_no_choice(const SolverOptions& asked);
std::vector<Attempt> attempts_for(const MatrixFacts& facts, const SolverOptions& asked);
/// Reads the options that only some methods have.
void read_method_options(SolverKind method, OptionReader& options);
/// Throws unless the options name a preconditioner, and have nothing for a method.
void require_preconditioner_alone(const SolverOptions& asked);

}  // namespace keel::detail
