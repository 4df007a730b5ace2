// keel::Solver, and the near-null vectors that it takes.
#include "operators.hpp"
#include "results.hpp"

#include <keel/rigid_body_modes.hpp>
#include <keel/solver.hpp>

#include <algorithm>
#include <set>

struct keel_solver : keel::c::Object {
  const keel_context* maker = nullptr;

  [[nodiscard]] virtual keel::SolveResult solve(const keel_buffer& b, const keel_buffer& x) const = 0;
  [[nodiscard]] virtual std::vector<keel::SolveResult> solve(const keel_dense& B, const keel_dense& X) const = 0;
  virtual void update_values(const keel_sparse* A) = 0;
  virtual void set_null_space(const keel_dense* vectors) = 0;
  [[nodiscard]] virtual double incompatibility(const keel_buffer& b) const = 0;
  [[nodiscard]] virtual const keel::SolverOptions& options() const = 0;
  [[nodiscard]] virtual std::string reason() const = 0;
  [[nodiscard]] virtual const keel::SolverReport& report() const = 0;
  [[nodiscard]] virtual keel_preconditioner* new_preconditioner() const = 0;

  /// A copy of the text that lasts as long as the solver.
  const char* kept(const std::string& text) const { return texts_.insert(text).first->c_str(); }

 private:
  mutable std::set<std::string> texts_;
};

namespace keel::c {
namespace {

template <class Scalar>
struct TypedSolver : keel_solver {
  Solver<Scalar> solver;

  TypedSolver(const keel_context& context, const Solver<Scalar>& made) : solver(made) { maker = &context; }

  [[nodiscard]] SolveResult solve(const keel_buffer& b, const keel_buffer& x) const override {
    return solver.solve(array_of<Scalar>("b", b, solver.rows()), array_of<Scalar>("x", x, solver.cols()));
  }

  [[nodiscard]] std::vector<SolveResult> solve(const keel_dense& B, const keel_dense& X) const override {
    const auto sides = dense_of<Scalar>("B", B);
    return solver.solve(sides, dense_of<Scalar>("X", X));
  }

  void update_values(const keel_sparse* A) override { solver.update_values(checked_matrix<Scalar>(*maker, "A", A)); }

  void set_null_space(const keel_dense* vectors) override {
    vectors != nullptr ? solver.set_null_space(dense_of<Scalar>("vectors", *vectors)) : solver.set_null_space();
  }

  [[nodiscard]] double incompatibility(const keel_buffer& b) const override {
    return solver.incompatibility(array_of<Scalar>("b", b, solver.rows()));
  }

  [[nodiscard]] const SolverOptions& options() const override { return solver.options(); }
  [[nodiscard]] std::string reason() const override { return solver.reason(); }
  [[nodiscard]] const SolverReport& report() const override { return solver.report(); }
  [[nodiscard]] keel_preconditioner* new_preconditioner() const override {
    return new TypedPreconditioner<Scalar>(solver);
  }
};

template <class Scalar>
void create_solver(const keel_context& context, const char* options, const keel_sparse* A, const keel_dense* near_null,
                   keel_solver** solver) {
  not_null("solver", solver);
  *solver = new TypedSolver<Scalar>(context, {context.where, checked_matrix<Scalar>(context, "A", A),
                                              options_in(options), hints_in<Scalar>(near_null)});
}

template <class Scalar>
void solver_from_operator(const keel_context& context, const char* options, const keel_operator* A,
                          const keel_sparse* approximation, keel_solver** solver) {
  not_null("solver", solver);
  *solver = new TypedSolver<Scalar>(
      context, {context.where, typed<const TypedOperator<Scalar>>("A", A).map,
                checked_matrix<Scalar>(context, "approximation", approximation), options_in(options)});
}

template <class Scalar>
void solver_from_preconditioner(const keel_context& context, const char* options, const keel_sparse* A,
                                const keel_preconditioner* M, keel_solver** solver) {
  not_null("solver", solver);
  *solver = new TypedSolver<Scalar>(context,
                                    {context.where, checked_matrix<Scalar>(context, "A", A),
                                     typed<const TypedPreconditioner<Scalar>>("M", M).shared(), options_in(options)});
}

template <class Scalar>
void rigid_body_modes(const keel_context& context, const keel_dense& coordinates, const keel_dense& modes) {
  const auto points = dense_of<Scalar>("coordinates", coordinates);
  const auto result = dense_of<Scalar>("modes", modes);
  detail::write_rigid_body_modes<Space, Scalar, Scalar>(context.where, detail::dense_span_of(points),
                                                        detail::dense_span_of(result));
}

template <class AnySolver>
AnySolver& made_by(const keel_context* context, AnySolver* solver) {
  if (not_null("solver", solver)->maker != context)
    throw Refusal(KEEL_INVALID_VALUE, "the solver was made with another context");
  return *solver;
}

}  // namespace
}  // namespace keel::c

using namespace keel::c;

keel_status keel_solver_solve(keel_context* context, const keel_solver* solver, keel_buffer b, keel_buffer x,
                              keel_solve_result* result) {
  return run(context, __func__, [&] {
    not_null("result", result);
    const keel::SolveResult outcome = made_by(context, solver).solve(b, x);
    *result = result_of(outcome);
    require_converged(outcome, "", solver->report().failure);
  });
}

keel_status keel_solver_solve_columns(keel_context* context, const keel_solver* solver, keel_dense B, keel_dense X,
                                      keel_solve_result* results) {
  return run(context, __func__, [&] {
    if (B.cols != 0) not_null("results", results);
    const std::vector<keel::SolveResult> outcomes = made_by(context, solver).solve(B, X);
    std::transform(outcomes.begin(), outcomes.end(), results, result_of);
    for (std::size_t j = 0; j < outcomes.size(); ++j)
      require_converged(outcomes[j], "column " + std::to_string(j) + ", counted from 0: ", solver->report().failure);
  });
}

keel_status keel_solver_update_values(keel_context* context, keel_solver* solver, const keel_sparse* A) {
  return run(context, __func__, [&] { made_by(context, solver).update_values(A); });
}

keel_status keel_solver_set_null_space(keel_context* context, keel_solver* solver, const keel_dense* vectors) {
  return run(context, __func__, [&] { made_by(context, solver).set_null_space(vectors); });
}

keel_status keel_solver_incompatibility(keel_context* context, const keel_solver* solver, keel_buffer b,
                                        double* share) {
  return run(context, __func__, [&] { *not_null("share", share) = made_by(context, solver).incompatibility(b); });
}

keel_status keel_solver_options(keel_context* context, const keel_solver* solver, const char** options) {
  return run(context, __func__, [&] {
    const std::string line = keel::detail::concatenate(not_null("solver", solver)->options());
    *not_null("options", options) = solver->kept(line);
  });
}

keel_status keel_solver_reason(keel_context* context, const keel_solver* solver, const char** reason) {
  return run(context, __func__, [&] {
    const std::string line = not_null("solver", solver)->reason();
    *not_null("reason", reason) = solver->kept(line);
  });
}

keel_status keel_solver_destroy(keel_context* context, keel_solver* solver) {
  return destroy(context, __func__, solver);
}

keel_status keel_preconditioner_from_solver(keel_context* context, const keel_solver* solver, keel_preconditioner** M) {
  return run(context, __func__, [&] {
    not_null("M", M);
    *M = made_by(context, solver).new_preconditioner();
  });
}

#define KEEL_SOLVER(p, Scalar, T)                                                                                    \
  keel_status keel_##p##solver_create(keel_context* context, const char* options, const keel_sparse* A,              \
                                      const keel_dense* near_null, keel_solver** solver) {                           \
    KEEL_FORWARD(Scalar, create_solver, options, A, near_null, solver)                                               \
  }                                                                                                                  \
  keel_status keel_##p##solver_from_operator(keel_context* context, const char* options, const keel_operator* A,     \
                                             const keel_sparse* approximation, keel_solver** solver) {               \
    KEEL_FORWARD(Scalar, solver_from_operator, options, A, approximation, solver)                                    \
  }                                                                                                                  \
  keel_status keel_##p##solver_from_preconditioner(keel_context* context, const char* options, const keel_sparse* A, \
                                                   const keel_preconditioner* M, keel_solver** solver) {             \
    KEEL_FORWARD(Scalar, solver_from_preconditioner, options, A, M, solver)                                          \
  }                                                                                                                  \
  keel_status keel_##p##rigid_body_modes(keel_context* context, keel_dense coordinates, keel_dense modes) {          \
    KEEL_FORWARD(Scalar, rigid_body_modes, coordinates, modes)                                                       \
  }
KEEL_SDCZ(KEEL_SOLVER)
