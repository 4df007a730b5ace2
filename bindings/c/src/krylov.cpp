// The Krylov methods, on an operator and a preconditioner that the caller made.
#include "operators.hpp"
#include "results.hpp"

#include <keel/krylov.hpp>

namespace keel::c {
namespace {

SolveOptions solve_options_of(const keel_solve_options& given) {
  SolveOptions options;
  options.flexible = one_of("method", given.method, {false, false, false, true, false, true});
  options.max_iterations = given.max_iterations;
  options.restart = given.restart;
  options.rtol = given.rtol;
  options.atol = given.atol;
  options.norm = one_of("norm", given.norm, {Norm::two, Norm::one});
  options.precision = precision_of(given.precision);
  if (given.monitor == nullptr) return options;
  options.monitor = [given](const SolveProgress& step) {
    given.monitor(given.monitor_data, step.iteration, step.residual, step.relative_residual);
  };
  return options;
}

template <class... Arguments>
SolveResult solve_by_method(int method, const Arguments&... arguments) {
  switch (method) {
    case KEEL_CG:
    case KEEL_FCG: return keel::cg(arguments...);
    case KEEL_BICGSTAB: return keel::bicgstab(arguments...);
    case KEEL_MINRES: return keel::minres(arguments...);
    default: return keel::gmres(arguments...);
  }
}

template <class Scalar>
void solve(const keel_context& context, const keel_operator* A, const keel_buffer& b, const keel_buffer& x,
           const keel_preconditioner* M, const keel_solve_options* given, keel_solve_result* result) {
  const SolveOptions options = solve_options_of(options_of(given));
  const auto& matrix = typed<const TypedOperator<Scalar>>("A", A).map;
  const auto rhs = array_of<Scalar>("b", b, matrix.rows());
  const auto solution = array_of<Scalar>("x", x, matrix.cols());
  not_null("result", result);
  const auto* const inverse = M != nullptr ? &typed<const TypedPreconditioner<Scalar>>("M", M).map : nullptr;
  if (inverse != nullptr)
    detail::require_equal("M", detail::NamedSize("the size", inverse->rows()), detail::NamedSize("A's", matrix.rows()));
  const SolveResult outcome =
      inverse != nullptr ? solve_by_method(given->method, context.where, matrix, rhs, solution, *inverse, options)
                         : solve_by_method(given->method, context.where, matrix, rhs, solution, options);
  *result = result_of(outcome);
  require_converged(outcome);
}

}  // namespace
}  // namespace keel::c

using namespace keel::c;

keel_status keel_solve_options_init(keel_solve_options* options, size_t size) {
  if (options == nullptr) return KEEL_INVALID_POINTER;
  if (const keel_status status = size_status<keel_solve_options>(size); status != KEEL_SUCCESS) return status;
  const keel::SolveOptions defaults;
  *options = {size,       KEEL_CG,       defaults.max_iterations, defaults.restart, KEEL_NORM_TWO,
              KEEL_PLAIN, defaults.rtol, defaults.atol,           nullptr,          nullptr};
  return KEEL_SUCCESS;
}

#define KEEL_KRYLOV(p, Scalar, T)                                                                          \
  keel_status keel_##p##solve(keel_context* context, const keel_operator* A, keel_buffer b, keel_buffer x, \
                              const keel_preconditioner* M, const keel_solve_options* options,             \
                              keel_solve_result* result) {                                                 \
    KEEL_FORWARD(Scalar, solve, A, b, x, M, options, result)                                               \
  }
KEEL_SDCZ(KEEL_KRYLOV)
