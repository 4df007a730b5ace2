// A symmetric or Hermitian matrix from the one triangle that is stored.
#pragma once

#include <keel/add.hpp>
#include <keel/csr_operations.hpp>
#include <keel/direct_options.hpp>

namespace keel::detail {

/// A itself, unless it has a triangle to be mirrored, which may be either. The other may hold zeros.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
CsrIn<Space, Scalar, Index, Offset> with_both_triangles(const Context<Space>& context, const char* routine,
                                                        const CsrIn<Space, Scalar, Index, Offset>& A, Mirror mirror) {
  if (mirror == Mirror::none) return A;
  require_equal(routine, {"A.rows()", A.rows()}, {"A.cols()", A.cols()});
  const auto below = extract_triangle(context, Triangle::lower, A, 1);
  const auto above = extract_triangle(context, Triangle::upper, A, 1);
  if (drop_small(context, below).nnz() > 0 && drop_small(context, above).nnz() > 0)
    fail(ErrorCode::invalid_value, routine, "mirror is ", mirror, ", but A has entries on both sides of its diagonal");
  const WithOp image{add(context, 1, below, 1, above),
                     mirror == Mirror::hermitian ? Op::conjugate_transpose : Op::transpose};
  return add(context, 1, A, 1, to_csr(context, image));
}

KEEL_READY_MADE(with_both_triangles)

}  // namespace keel::detail
