#pragma once

#include <keel/detail/gemv_kernels.hpp>
#include <keel/level1.hpp>

namespace keel {

/// y = alpha op(A) x + beta y, for a rank-2 View A in any layout, transposed(A) or conjugate_transposed(A).
/// alpha and beta are host values or rank-0 Views. With beta zero, y is not read; with alpha zero, A and x are not.
/// Unlike in BLAS, y is scaled by beta even if x is empty. y must not overlap x or A.
template <class Where, class Alpha, class Matrix, class X, class Beta, class Y>
void gemv(const Where& where, const Alpha& alpha, const WithOp<Matrix>& A, const X& x, const Beta& beta, const Y& y) {
  using Scalar = detail::ValueOf<Y>;
  static_assert(detail::view_rank<Matrix> == 2, "keel::gemv: A must be a rank-2 View");
  static_assert(detail::can_access<Where, Matrix>, "keel::gemv: the space must be able to access A");
  const char* const routine = "keel::gemv";
  const detail::DenseSpan<const Scalar> stored = detail::dense_span_of(A.matrix);
  const auto entries = A.op == Op::none ? stored : stored.transposed();
  const detail::Span<const Scalar> input = detail::vector_in<Where>(x);
  const detail::Span<Scalar> output = detail::vector_in<Where>(y);
  detail::require_equal(routine, detail::NamedSize("x.extent(0)", input.size),
                        detail::NamedSize("the matrix's column count", entries.cols));
  detail::require_equal(routine, detail::NamedSize("y.extent(0)", output.size),
                        detail::NamedSize("the matrix's row count", entries.rows));
  if (detail::overlap<Scalar>(input, output)) detail::fail(ErrorCode::invalid_value, routine, "x and y overlap");

  const Context context(where);
  detail::Workspace workspace(context);
  detail::multiply_dense(
      context, detail::Gemv<Scalar>{detail::coefficient<Scalar, Where>(alpha), entries, A.op == Op::conjugate_transpose,
                                    detail::contiguous(context, workspace, input),
                                    detail::coefficient<Scalar, Where>(beta), output});
}

template <class Where, class Alpha, class Matrix, class X, class Beta, class Y>
void gemv(const Where& where, const Alpha& alpha, const Matrix& A, const X& x, const Beta& beta, const Y& y) {
  keel::gemv(where, alpha, WithOp{A, Op::none}, x, beta, y);
}

/// y = op(A) x.
template <class Where, class Matrix, class X, class Y>
void gemv(const Where& where, const Matrix& A, const X& x, const Y& y) {
  keel::gemv(where, 1, A, x, 0, y);
}

}  // namespace keel
