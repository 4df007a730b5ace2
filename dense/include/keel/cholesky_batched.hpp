// Cholesky of many small matrices, with the contract of <keel/cholesky.hpp> for each.
// <keel/batch.hpp> says what a batch is.
//
// Errors: invalid_size if the members are not square, or if another argument does not fit them in number or size.
// invalid_value if an output overlaps an input.
// Cost: for each member, that of the routine for one matrix, but potri_batched takes 2 n^3 flops.
#pragma once

#include <keel/batch.hpp>
#include <keel/detail/dense/batched_cholesky.hpp>
#include <keel/level1.hpp>

namespace keel {
namespace detail {

template <class Space, class Matrices, class Rhs>
void checked_triangles(const char* routine, const Context<Space>& context, Action action, Triangle triangle,
                       const WithOp<Matrices>& T, const WithOp<Rhs>& B) {
  using Scalar = ValueOf<Rhs>;
  const auto stored = triangles_in<Space>(routine, Triangle::lower, T.matrix);
  const auto sides = sides_in<Space>(routine, stored, B.matrix, B.op);
  const auto first = TriangularMatrix<Scalar>{stored.lower.first, triangle, false}.under(T.op, B.op);
  Batch<const Scalar> members = stored.lower;
  members.first = first.entries;
  apply_triangles<Space, Scalar>(context, {action, members, first.triangle, first.conjugated, sides});
}

/// An upper factor, seen as a lower one, is the factor of the conjugate. Members with a nonzero `info` are left alone.
template <class Space, class T, class Scalar>
void solve_with_triangles(const Context<Space>& context, Triangle triangle, const Triangles<T>& factors,
                          Batch<Scalar> B, Span<const int> info) {
  apply_triangles<Space, Scalar>(
      context, {Action::solve_twice, factors.lower, Triangle::lower, triangle == Triangle::upper, B, info});
}

}  // namespace detail

/// Factors each member, and writes its `info` to a rank-1 View of int. A failure leaves the other members intact.
template <class Where, class Matrices, class Infos>
void potrf_batched(const Where& where, Triangle triangle, const Matrices& A, const Infos& info) {
  const char* const routine = "keel::potrf_batched";
  const auto triangles = detail::triangles_in<Where>(routine, triangle, A);
  const auto infos = detail::vector_in<Where>(info);
  detail::require_equal(routine, {"info.extent(0)", info.extent(0)},
                        detail::NamedSize("A.extent(0)", triangles.lower.count));
  detail::require_output(routine, "A", triangles.footprint());
  detail::require_output(routine, "info", infos, "A", triangles.footprint(), "the sizes", triangles.lower.sizes);
  detail::factor_batch(Context(where), triangles.lower, triangles.largest, infos);
}

/// Solves with each factor, in place. B(k, i) is one right-hand side for each member, and B(k, i, j) several.
template <class Where, class Matrices, class Rhs>
void potrs_batched(const Where& where, Triangle triangle, const Matrices& factors, const Rhs& B) {
  const auto triangles = detail::triangles_in<Where>("keel::potrs_batched", triangle, factors);
  detail::solve_with_triangles(Context(where), triangle, triangles,
                               detail::sides_in<Where>("keel::potrs_batched", triangles, B), {});
}

/// Replaces each factor by the same triangle of its matrix's inverse.
template <class Where, class Matrices>
void potri_batched(const Where& where, Triangle triangle, const Matrices& factors) {
  const auto triangles = detail::triangles_in<Where>("keel::potri_batched", triangle, factors);
  detail::require_output("keel::potri_batched", "the factors", triangles.footprint());
  detail::invert_batch(Context(where), triangles.lower, triangles.largest);
}

/// B = op(T)^-1 B for each member, as in trsm. transposed() and conjugate_transposed() apply to each member.
template <class Where, class Matrices, class Rhs>
void trsm_batched(const Where& where, Triangle triangle, const Matrices& T, const Rhs& B) {
  detail::checked_triangles("keel::trsm_batched", Context(where), detail::Action::solve, triangle, detail::with_op(T),
                            detail::with_op(B));
}

/// B = op(T) B for each member, with the arguments of trsm_batched.
template <class Where, class Matrices, class Rhs>
void trmm_batched(const Where& where, Triangle triangle, const Matrices& T, const Rhs& B) {
  detail::checked_triangles("keel::trmm_batched", Context(where), detail::Action::multiply, triangle,
                            detail::with_op(T), detail::with_op(B));
}

/// potrf_batched and then potrs_batched. The right-hand sides of a member that fails are left unchanged.
template <class Where, class Matrices, class Rhs, class Infos>
void posv_batched(const Where& where, Triangle triangle, const Matrices& A, const Rhs& B, const Infos& info) {
  const char* const routine = "keel::posv_batched";
  const auto triangles = detail::triangles_in<Where>(routine, triangle, A);
  const auto sides = detail::sides_in<Where>(routine, triangles, B);
  detail::require_output(routine, "info", detail::span_of(info), "B",
                         detail::footprint_of(sides, triangles.largest, sides.first.cols));
  const Context context(where);
  potrf_batched(context, triangle, A, info);
  detail::solve_with_triangles(context, triangle, triangles, sides, detail::span_of(info));
}

/// Writes the logarithm of each member's determinant, from its factor, to a rank-1 View of double.
template <class Where, class Matrices, class Results>
void log_determinant_batched(const Where& where, const Matrices& factors, const Results& results) {
  const char* const routine = "keel::log_determinant_batched";
  const auto triangles = detail::triangles_in<Where>(routine, Triangle::lower, factors);
  const auto& lower = triangles.lower;
  using Scalar = std::decay_t<decltype(*lower.first.data)>;
  detail::require_equal(routine, {"results.extent(0)", results.extent(0)},
                        detail::NamedSize("A.extent(0)", lower.count));
  detail::require_output(routine, "results", detail::span_of(results), "the factors' diagonals",
                         detail::Footprint(lower.first.data, {lower.count, lower.stride},
                                           {triangles.largest, lower.first.row_stride + lower.first.col_stride}));
  detail::log_determinants_from<typename Where::execution_space, Scalar>(Context(where), lower,
                                                                         detail::vector_in<Where>(results));
}

}  // namespace keel
