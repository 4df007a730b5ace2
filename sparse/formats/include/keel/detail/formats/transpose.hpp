// The transpose of a CSR matrix. In general its entries are sorted by column. A GPU first tries whether the pattern is
// symmetric, as that of most meshes is: then each entry only has to find its mirror image.
#pragma once

#include <keel/detail/formats/group_by_row.hpp>
#include <keel/modes.hpp>

namespace keel::detail {

/// Writes the transpose of a square A, or gives up and sets `asymmetric`. `rows` holds the row of each entry.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void mirror_entries(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A,
                                  Span<const Index> rows, CsrOutput<Scalar, Index, Offset> out, int* asymmetric) {
  Runtime<Space>::set_bytes(context.space(), asymmetric, 0, sizeof(int));
  for_each_share(
      context, "keel::transpose::mirror", {max(A.nnz, A.rows + 1)}, KOKKOS_LAMBDA(const Share<Space>& share) {
        if (*asymmetric != 0) return;
        share.each([&](Size k) {
          if (k <= A.rows) out.offsets[k] = A.offsets[k];
          if (k >= A.nnz) return;
          const Size mirror = A.find(A.column(k), static_cast<Size>(rows[k]));
          out.columns[k] = A.columns[k];
          if (mirror >= 0) out.values[k] = A.values[mirror];
          if (mirror < 0) *asymmetric = 1;
        });
      });
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void transpose_into(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A, bool conjugated,
                                  CsrOutput<Scalar, Index, Offset> out) {
  Workspace workspace(context);
  const auto in = triplets_of(context, workspace, A);
  const Triplets<Scalar, Index> swapped{in.cols, in.rows, in.column, in.row, in.value};
  if constexpr (on_cpu<Space>) {
    group_by_row(context, swapped, false, out);
  } else {
    int* const asymmetric = A.rows == A.cols ? workspace.template take<int>(1) : nullptr;
    if (asymmetric != nullptr) mirror_entries(context, A, in.row, out, asymmetric);
    group_on_gpu(context, swapped, false, out, asymmetric);
  }
  if (is_complex<Scalar> && conjugated) {
    for_each(
        context.space(), "keel::conjugate", A.nnz, KOKKOS_LAMBDA(Size k) { out.values[k] = conjugate(out.values[k]); });
  }
}

/// op(A): A itself, or arrays in the workspace.
template <class Space, class Scalar, class Index, class Offset>
CsrArrays<Scalar, Index, Offset> apply_op(const Context<Space>& context, Workspace<Space>& workspace, Op op,
                                          CsrArrays<Scalar, Index, Offset> A) {
  if (op == Op::none) return A;
  const CsrOutput<Scalar, Index, Offset> out{workspace.template take<Offset>(A.cols + 1),
                                             workspace.template take<Index>(A.nnz),
                                             workspace.template take<Scalar>(A.nnz)};
  transpose_into(context, A, op == Op::conjugate_transpose, out);
  return {{A.cols, A.rows, A.nnz, out.offsets, out.columns}, out.values};
}

KEEL_READY_MADE(transpose_into)

}  // namespace keel::detail
