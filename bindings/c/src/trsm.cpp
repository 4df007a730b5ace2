#include "arguments.hpp"

#include <keel/trsm.hpp>

struct keel_trsm_plan : keel::c::Object {
  struct Analysis {
    std::array<int, 5> made_for;
    keel::TrsmPlan<> plan;
  };
  std::optional<Analysis> analyses[2][2];  ///< By triangle, and by whether A is transposed.

  /// The last pivot is known after an analysis, and is in device memory after a solve.
  std::optional<std::int64_t> known_pivot = -1;
  Kokkos::View<std::int64_t*, keel::c::Memory> pivot =
      keel::detail::allocate<std::int64_t, keel::c::Memory>("pivot", 1);
};

namespace keel::c {
namespace {

/// The options and the matrix's description, checked as far as an empty problem is.
struct TrsmCase {
  TrsmOptions options;
  Op op_a;
  Op op_x;
  std::array<int, 5> signature;

  TrsmCase(const keel_trsm_options* given, const keel_sparse* A) {
    const keel_trsm_options& chosen = options_of(given);
    not_null("A", A);
    options = {triangle_of(chosen.triangle),
               one_of("diagonal", chosen.diagonal, {Diagonal::triangular, Diagonal::unit, Diagonal::whole})};
    op_a = op_of("op_a", chosen.op_a);
    op_x = op_of("op_x", chosen.op_x);
    format_of("A", A);
    detail::require_equal("A", detail::NamedSize("block_rows", A->block_rows),
                          detail::NamedSize("block_cols", A->block_cols));
    signature = {A->block_rows, A->blocks, A->block_size, A->base, chosen.diagonal};
  }

  [[nodiscard]] std::optional<keel_trsm_plan::Analysis>& analysis_in(keel_trsm_plan& plan) const {
    return plan.analyses[options.triangle == Triangle::lower ? 0 : 1][op_a == Op::none ? 0 : 1];
  }
};

template <class Scalar>
void trsm_buffer_size(const keel_context& /*context*/, const keel_trsm_options* options, const keel_sparse* A,
                      Size nrhs, std::size_t* bytes) {
  const TrsmCase chosen(options, A);
  require_not_negative("nrhs", nrhs);
  detail::require_few_sides(nrhs);
  const bool empty = A->block_rows == 0 || nrhs == 0;
  if (!empty) trusted_matrix<Scalar>("A", A);
  *not_null("bytes", bytes) =
      empty ? 0 : detail::trsm_workspace<Space, Scalar>(A->block_rows, A->block_size, chosen.options.diagonal, nrhs);
}

template <class Scalar>
void trsm_analysis(const keel_context& context, keel_trsm_plan* plan, const keel_trsm_options* options,
                   const keel_sparse* A) {
  not_null("plan", plan);
  const TrsmCase chosen(options, A);
  if (A->block_rows == 0) {
    plan->known_pivot = -1;
    return;
  }
  const WithOp<BsrMatrix<Scalar>> matrix{checked_matrix<Scalar>(context, "A", A), chosen.op_a};
  auto& analysis = chosen.analysis_in(*plan);
  analysis = keel_trsm_plan::Analysis{chosen.signature, TrsmPlan<>(context.where, matrix, chosen.options)};
  plan->known_pivot = analysis->plan.zero_pivot().value_or(-1);
}

template <class Scalar>
void trsm(const keel_context& context, keel_trsm_plan* plan, const keel_trsm_options* options, const void* alpha,
          const keel_sparse* A, const keel_dense& B, const keel_dense& X) {
  not_null("plan", plan);
  const TrsmCase chosen(options, A);
  check_shape("B", B);
  check_shape("X", X);
  const auto sides_of = [&](const keel_dense& M) { return chosen.op_x == Op::none ? M.cols : M.rows; };
  detail::require_equal("B", detail::NamedSize("the number of right-hand sides", sides_of(B)),
                        detail::NamedSize("X's", sides_of(X)));
  if (A->block_rows == 0 || sides_of(B) == 0) {
    plan->known_pivot = -1;
    return;
  }
  check_leading_dimension("B", B);
  check_leading_dimension("X", X);
  using Sides = WithOp<decltype(dense_of<Scalar>("B", B))>;
  const WithOp<BsrMatrix<Scalar>> matrix{trusted_matrix<Scalar>("A", A), chosen.op_a};
  const auto scale = coefficient_of<Scalar>(context, "alpha", alpha);
  const Sides sides{dense_of<Scalar>("B", B), chosen.op_x};
  const Sides solution{dense_of<Scalar>("X", X), chosen.op_x};

  const auto& analysis = chosen.analysis_in(*plan);
  if (!analysis || analysis->made_for != chosen.signature)
    throw Refusal(KEEL_NOT_ANALYSED, "the plan has no analysis with these sizes and options");
  keel::trsm(context.where, analysis->plan, scale, matrix, sides, solution, Kokkos::subview(plan->pivot, 0));
  plan->known_pivot.reset();
}

}  // namespace
}  // namespace keel::c

using namespace keel::c;

keel_status keel_trsm_plan_create(keel_context* context, keel_trsm_plan** plan) {
  return run(context, __func__, [&] {
    not_null("plan", plan);
    *plan = new keel_trsm_plan;
  });
}

keel_status keel_trsm_plan_destroy(keel_context* context, keel_trsm_plan* plan) {
  return destroy(context, __func__, plan);
}

keel_status keel_trsm_clear(keel_context* context, keel_trsm_plan* plan) {
  return run(context, __func__, [&] {
    not_null("plan", plan)->known_pivot = -1;
    context->where.fence();
    for (auto& of_triangle : plan->analyses) {
      for (auto& analysis : of_triangle) analysis.reset();
    }
  });
}

keel_status keel_trsm_zero_pivot(keel_context* context, const keel_trsm_plan* plan, int64_t* position) {
  return run(context, __func__, [&] {
    const auto& known = not_null("plan", plan)->known_pivot;
    not_null("position", position);
    const Space& space = context->where.space();
    const std::int64_t pivot = known ? *known : keel::detail::fetch(space, plan->pivot.data());
    if (context->device_pointers) {
      keel::detail::transfer<Memory, Kokkos::HostSpace>(space, position, &pivot, 1);
    } else {
      *position = pivot;
    }
    if (pivot >= 0) throw Refusal(KEEL_BAD_PIVOT, "block row ", pivot, " has a zero pivot");
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define KEEL_TRSM(p, Scalar, T)                                                                                      \
  keel_status keel_##p##trsm_buffer_size(keel_context* context, const keel_trsm_options* options,                    \
                                         const keel_sparse* A, int64_t nrhs, size_t* bytes) {                        \
    KEEL_FORWARD(Scalar, trsm_buffer_size, options, A, nrhs, bytes)                                                  \
  }                                                                                                                  \
  keel_status keel_##p##trsm_analysis(keel_context* context, keel_trsm_plan* plan, const keel_trsm_options* options, \
                                      const keel_sparse* A) {                                                        \
    KEEL_FORWARD(Scalar, trsm_analysis, plan, options, A)                                                            \
  }                                                                                                                  \
  keel_status keel_##p##trsm(keel_context* context, keel_trsm_plan* plan, const keel_trsm_options* options,          \
                             const T* alpha, const keel_sparse* A, keel_dense B, keel_dense X) {                     \
    KEEL_FORWARD(Scalar, trsm, plan, options, alpha, A, B, X)                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)
KEEL_SDCZ(KEEL_TRSM)
