// The one way into the Krylov methods, for C++, C and the command.
#pragma once

#include <keel/detail/krylov/bicgstab.hpp>
#include <keel/detail/krylov/cg.hpp>
#include <keel/detail/krylov/gmres.hpp>
#include <keel/detail/krylov/lockstep.hpp>
#include <keel/detail/krylov/minres.hpp>

namespace keel::detail {

enum class KrylovMethod { cg, bicgstab, gmres, minres };

inline const char* routine_of(KrylovMethod method) {
  return std::array{"keel::cg", "keel::bicgstab", "keel::gmres", "keel::minres"}[static_cast<std::size_t>(method)];
}

/// Right-hand sides, and their guesses and solutions.
template <class Scalar>
struct Columns {
  DenseSpan<const Scalar> b;
  DenseSpan<Scalar> x;
  bool bundled = false;  ///< Otherwise the products take the kernels for one vector.
};

/// Views of rank 2 are bundled, whatever their number of columns.
template <class Where, class B, class X>
Columns<ValueOf<X>> columns_in(const B& b, const X& x) {
  static_assert(can_access<Where, B, X>, "keel: the space must be able to access every vector");
  static_assert(view_rank<B> == view_rank<X>, "keel: b and x must both have rank 1, or both have rank 2");
  return {dense_span_of(b), dense_span_of(x), view_rank<X> == 2};
}

/// A result, or one for each column.
template <class X>
using ResultsFor = std::conditional_t<view_rank<X> == 2, std::vector<SolveResult>, SolveResult>;

template <class X>
ResultsFor<X> results_for(const std::vector<SolveResult>& results) {
  if constexpr (view_rank<X> == 2) {
    return results;
  } else {
    return results.front();
  }
}

/// M may be null.
template <class Space, class Scalar>
struct KrylovProblem {
  const LinearMap<Space, Scalar>& A;
  const LinearMap<Space, Scalar>* M;
  Columns<Scalar> columns;
  Oversight oversight{};
};

template <class Space, class Scalar>
void check_problem(const char* routine, const KrylovProblem<Space, Scalar>& problem) {
  const auto& [A, M, columns, oversight] = problem;
  const auto& [b, x, bundled] = columns;
  require_equal(routine, {"b.extent(0)", b.rows}, {"x.extent(0)", x.rows});
  require_equal(routine, {"b.extent(1)", b.cols}, {"x.extent(1)", x.cols});
  require_output(routine, "x", x, "b", b);
  A.require_apart(routine, "x", x);
  if (M != nullptr) {
    M->require_apart(routine, "x", x);
    if (M->shape.rows == 0 && x.rows > 0) fail(ErrorCode::invalid_value, routine, "the preconditioner is empty");
    require_equal(routine, {"the preconditioner's size", M->shape.rows}, {"x.extent(0)", x.rows});
    require_equal(routine, {"the preconditioner's column count", M->shape.cols}, {"b.extent(0)", b.rows});
  }
  require_equal(routine, {"the matrix's row count", A.shape.rows}, {"b.extent(0)", b.rows});
  require_equal(routine, {"the matrix's column count", A.shape.cols}, {"x.extent(0)", x.rows});
}

/// Checks the options and the sizes, on all ranks together.
template <class Space, class Scalar>
void check_solve(const char* routine, const KrylovProblem<Space, Scalar>& problem, const SolveOptions& options) {
  const RankGroup* const ranks = problem.A.ranks();
  for (const RankGroup* used : {ranks, problem.M != nullptr ? problem.M->ranks() : nullptr}) {
    if (used != nullptr) LocalSolve::refuse_hidden_matrix(routine, *used, problem.A.shape.rows);
  }
  // Ranks that stopped at different iterations would wait for each other for ever.
  require_same(ranks, routine, "the tolerances, the norm or the limits", [&] {
    check_options(routine, options);
    check_problem(routine, problem);
    return hash_of_stopping_rule(options);
  });
  require_same(ranks, routine, "the number of right-hand sides", [&] { return problem.columns.x.cols; });
}

/// The problem has been checked. It waits for the context, and prints nothing.
template <class Space, class Scalar>
std::vector<Outcome> krylov_solve(const Context<Space>& context, KrylovMethod method,
                                  const KrylovProblem<Space, Scalar>& problem, const SolveOptions& options) {
  const Columns<Scalar>& columns = problem.columns;
  const LocalSolve mark(problem.A.ranks() == nullptr ? columns.x.rows : -1);
  const System<Space, Scalar> system(context, problem.A, problem.M, options.precision, columns.bundled);
  const auto solve = method == KrylovMethod::cg         ? solve_in_lockstep<Cg<Space, Scalar>, Space, Scalar>
                     : method == KrylovMethod::minres   ? solve_in_lockstep<Minres<Space, Scalar>, Space, Scalar>
                     : method == KrylovMethod::bicgstab ? solve_in_lockstep<Bicgstab<Space, Scalar>, Space, Scalar>
                                                        : solve_in_lockstep<Gmres<Space, Scalar>, Space, Scalar>;
  std::vector<Outcome> outcomes;
  on_all_ranks(system.ranks, [&] {
    for (Size first = 0; first < columns.x.cols; first += bundle_width) {
      const Size count = min<Size>(columns.x.cols - first, bundle_width);
      solve(system, columns.b.columns(first, count), columns.x.columns(first, count), options, problem.oversight,
            outcomes);
    }
  });
  context.fence();
  return outcomes;
}

/// The options with which this rank runs: only the first one prints.
inline SolveOptions options_of_rank(const RankGroup* ranks, SolveOptions options) {
  if (ranks != nullptr && ranks->own() != 0) options.verbosity = Verbosity::quiet;
  return with_printing_monitor(options);
}

KEEL_READY_MADE(krylov_solve)

}  // namespace keel::detail
