// What `best` falls back between: a preconditioner or factors, and the solves that they serve.
#pragma once

#include <keel/detail/krylov/krylov.hpp>
#include <keel/detail/solvers/problem.hpp>
#include <keel/detail/solvers/tally.hpp>

namespace keel::detail {

/// How a stage stands to the present values.
enum class Age {
  unmade,
  fresh,     ///< It was made from them.
  updated,   ///< It has them, on an analysis of others.
  outdated,  ///< It was kept as it was.
};

template <class Space, class Scalar, class Index, class Offset>
class SolverStage {
 public:
  SolverStage() = default;
  SolverStage(const SolverStage&) = delete;
  SolverStage& operator=(const SolverStage&) = delete;
  virtual ~SolverStage() = default;

  Age age = Age::unmade;

  /// Makes it, or gives it the present values if it is outdated, and returns its age.
  virtual Age set_up(const Context<Space>& context) = 0;
  /// Frees it. Unless it is to `forget` its analysis too, that may serve again.
  virtual void release(bool forget) = 0;
  virtual std::vector<Outcome> solve(const Context<Space>& context, const Columns<Scalar>& columns,
                                     const SolverOptions& options, double rival_iterations) = 0;
  virtual void describe(SolverReport& report) const = 0;
};

inline KrylovMethod krylov_method(SolverKind solver) {
  return solver == SolverKind::cg         ? KrylovMethod::cg
         : solver == SolverKind::minres   ? KrylovMethod::minres
         : solver == SolverKind::bicgstab ? KrylovMethod::bicgstab
                                          : KrylovMethod::gmres;
}

/// The options' Krylov method, with an M that may be null, and is kept clear of any null space.
template <class Space, class Scalar, class Index, class Offset>
std::vector<Outcome> iterate(const Context<Space>& context, const Problem<Space, Scalar, Index, Offset>& problem,
                             SharedMap<Space, Scalar> M, const Columns<Scalar>& columns, const SolverOptions& options,
                             double rival_iterations) {
  SolveOptions own = options;
  own.flexible = own.flexible || options.solver == SolverKind::fgmres || options.solver == SolverKind::direct;
  // One that sees only a rank's rows is far from the inverse of all.
  const bool estimates_error =
      options.scaled && M && M->traits.near_inverse && (M->ranks() != nullptr || problem.A->ranks() == nullptr);
  if (const SharedMap<Space, Scalar> P = problem.null_space)
    M = !M ? P : problem.left_null_space ? product_of(P, M, P) : std::make_shared<ProductMap<Space, Scalar>>(P, M);
  return krylov_solve<Space, Scalar>(context, krylov_method(options.solver),
                                     {*problem.A, M.get(), columns, {estimates_error, rival_iterations}}, own);
}

}  // namespace keel::detail
