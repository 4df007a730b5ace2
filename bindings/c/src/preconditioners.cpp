// The preconditioners that are made from a matrix.
#include "operators.hpp"

#include <keel/block_preconditioner.hpp>
#include <keel/makers.hpp>

namespace keel::c {
namespace {

SolverOptions solver_options_of(const keel_preconditioner_options& given) {
  using Kind = PreconditionerKind;
  SolverOptions options;
  const Ordering ordering = one_of("ordering", given.ordering, {Ordering::natural, Ordering::multicolour});
  const Kind kind = one_of("kind", given.kind, {Kind::jacobi, Kind::block_jacobi, Kind::ilu0, Kind::ic0, Kind::amg});
  options.preconditioner = kind;
  if (kind == Kind::block_jacobi || kind == Kind::amg) options.block = given.block_size;
  if (kind == Kind::ilu0 || kind == Kind::ic0) options.ordering = ordering;
  if (kind == Kind::ic0) options.shift_on_failure = given.shift_on_failure != 0;
  return options;
}

template <class Scalar>
struct FromMatrix : TypedPreconditioner<Scalar> {
  Preconditioner<Scalar> made;

  explicit FromMatrix(const Preconditioner<Scalar>& M) : TypedPreconditioner<Scalar>(M), made(M) {}

  void update_values(const keel_context& context, const keel_sparse* A) override {
    made.update_values(context.where, checked_matrix<Scalar>(context, "A", A));
  }

  [[nodiscard]] Preconditioner<Scalar> shared() const override { return made; }

  [[nodiscard]] double shift() const override {
    SolverReport report;
    made.describe(report);
    return report.shift.value_or(0);
  }
};

template <class Scalar>
void create_preconditioner(const keel_context& context, const keel_preconditioner_options* options,
                           const keel_sparse* A, keel_preconditioner** M) {
  const keel_preconditioner_options& chosen = options_of(options);
  not_null("M", M);
  const auto matrix = checked_matrix<Scalar>(context, "A", A);
  *M = new FromMatrix<Scalar>(make_preconditioner(context.where, matrix, solver_options_of(chosen)));
}

template <class Scalar>
void preconditioner_from_text(const keel_context& context, const char* options, const keel_sparse* A,
                              const keel_dense* near_null, keel_preconditioner** M) {
  not_null("M", M);
  const auto matrix = checked_matrix<Scalar>(context, "A", A);
  *M = new FromMatrix<Scalar>(
      make_preconditioner(context.where, matrix, options_in(options), hints_in<Scalar>(near_null)));
}

template <class Scalar>
Operator<Scalar> map_or_default(const char* name, const keel_preconditioner* M) {
  return M != nullptr ? typed<const TypedPreconditioner<Scalar>>(name, M).map : Operator<Scalar>();
}

template <class Scalar>
void create_block_preconditioner(const keel_context& context, const keel_block_preconditioner_options* options,
                                 const keel_sparse* A, keel_preconditioner** M) {
  const SaddleForm form = one_of("form", options_of(options).form, {SaddleForm::triangular, SaddleForm::diagonal});
  require_not_negative("n1", options->n1);
  require_not_negative("n2", options->n2);
  not_null("M", M);
  const auto matrix = checked_csr<Scalar>(context, "A", A);
  const auto first = counted_from_zero(context.where, "first", options->first, options->n1, A->base, matrix.rows());
  const auto second = counted_from_zero(context.where, "second", options->second, options->n2, A->base, matrix.rows());
  *M = new FromMatrix<Scalar>(BlockPreconditioner<Scalar>{context.where, matrix, first, second, form,
                                                          map_or_default<Scalar>("M1", options->M1),
                                                          map_or_default<Scalar>("M2", options->M2)});
}

}  // namespace
}  // namespace keel::c

using namespace keel::c;

keel_status keel_preconditioner_apply(keel_context* context, const keel_preconditioner* M, keel_buffer r,
                                      keel_buffer z) {
  return run(context, __func__, [&] { not_null("M", M)->apply(*context, r, z); });
}

keel_status keel_preconditioner_update_values(keel_context* context, keel_preconditioner* M, const keel_sparse* A) {
  return run(context, __func__, [&] { not_null("M", M)->update_values(*context, A); });
}

keel_status keel_preconditioner_shift(keel_context* context, const keel_preconditioner* M, double* shift) {
  return run(context, __func__, [&] { *not_null("shift", shift) = not_null("M", M)->shift(); });
}

keel_status keel_preconditioner_destroy(keel_context* context, keel_preconditioner* M) {
  return destroy(context, __func__, M);
}

#define KEEL_PRECONDITIONERS(p, Scalar, T)                                                                         \
  keel_status keel_##p##preconditioner_create(keel_context* context, const keel_preconditioner_options* options,   \
                                              const keel_sparse* A, keel_preconditioner** M) {                     \
    KEEL_FORWARD(Scalar, create_preconditioner, options, A, M)                                                     \
  }                                                                                                                \
  keel_status keel_##p##preconditioner_from_text(keel_context* context, const char* options, const keel_sparse* A, \
                                                 const keel_dense* near_null, keel_preconditioner** M) {           \
    KEEL_FORWARD(Scalar, preconditioner_from_text, options, A, near_null, M)                                       \
  }                                                                                                                \
  keel_status keel_##p##block_preconditioner_create(keel_context* context,                                         \
                                                    const keel_block_preconditioner_options* options,              \
                                                    const keel_sparse* A, keel_preconditioner** M) {               \
    KEEL_FORWARD(Scalar, create_block_preconditioner, options, A, M)                                               \
  }
KEEL_SDCZ(KEEL_PRECONDITIONERS)
