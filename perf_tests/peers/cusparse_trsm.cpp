// cuSPARSE's block triangular solve, under both of its policies and in both orders of a block.
#define DISABLE_CUSPARSE_DEPRECATED
#include "cuda_handles.hpp"

#include <cusparse.h>

namespace keel::perf {
namespace {

template <class Scalar>
Vector<Scalar> with_blocks_transposed(const BsrMatrix<Scalar>& A) {
  const Size n = A.format().size;
  const Vector<Scalar> values("values", A.nnz());
  detail::for_each(
      Space(), "transpose_blocks", A.nnz(),
      KOKKOS_LAMBDA(Size k) { values(k) = A.values()(k / n / n * n * n + k % n * n + k / n % n); });
  return values;
}

/// Returns the analysis, or does it and returns the solve.
template <class Scalar, auto buffer_size, auto analysis, auto solve>
Run prepare(const TrsmInput<Scalar>& in, cusparseDirection_t direction, cusparseSolvePolicy_t policy,
            bool analysis_alone) {
  static const Scalar one = 1;
  const auto handle = owned(cusparseCreate, cusparseDestroy);
  check(cusparseSetStream(handle.get(), Space().cuda_stream()));
  const auto descriptor = owned(cusparseCreateMatDescr, cusparseDestroyMatDescr);
  check(cusparseSetMatFillMode(descriptor.get(), CUSPARSE_FILL_MODE_LOWER));
  const auto info = owned(cusparseCreateBsrsm2Info, cusparseDestroyBsrsm2Info);
  const Vector<Scalar> values =
      direction == CUSPARSE_DIRECTION_ROW ? Vector<Scalar>(in.A.values()) : with_blocks_transposed(in.A);
  const auto call = [=, &in](auto function, auto... rest) {
    call_native(function, handle.get(), direction, CUSPARSE_OPERATION_NON_TRANSPOSE,
                in.by_columns ? CUSPARSE_OPERATION_NON_TRANSPOSE : CUSPARSE_OPERATION_TRANSPOSE,
                static_cast<int>(in.A.block_rows()), in.sides, static_cast<int>(in.A.blocks()), rest...);
  };
  const int* const offsets = in.A.offsets().data();
  const int* const columns = in.A.columns().data();
  const int n = in.A.format().size;
  int bytes = 0;
  call(buffer_size, descriptor.get(), values.data(), offsets, columns, n, info.get(), &bytes);
  const Vector<char> buffer("buffer", bytes + 1);
  const auto analyse = [=] {
    call(analysis, descriptor.get(), values.data(), offsets, columns, n, info.get(), policy, buffer.data());
  };
  if (analysis_alone) return analyse;
  analyse();
  const int leading = in.by_columns ? static_cast<int>(in.A.rows()) : in.sides;
  return [=, &in] {
    call(solve, &one, descriptor.get(), values.data(), offsets, columns, n, info.get(), in.B.data(), leading,
         in.X.data(), leading, policy, buffer.data());
  };
}

template <class Scalar>
bool add_peers(Run (*prepare_with)(const TrsmInput<Scalar>&, cusparseDirection_t, cusparseSolvePolicy_t, bool)) {
  const auto add = [=](auto& list, const char* name, cusparseDirection_t direction, cusparseSolvePolicy_t policy,
                       bool analysis) {
    list.push_back({name, [=](const TrsmInput<Scalar>& in) { return prepare_with(in, direction, policy, analysis); }});
  };
  add(peers<Scalar>().trsm, "cusparse_levels", CUSPARSE_DIRECTION_ROW, CUSPARSE_SOLVE_POLICY_USE_LEVEL, false);
  add(peers<Scalar>().trsm, "cusparse_levels_column_blocks", CUSPARSE_DIRECTION_COLUMN, CUSPARSE_SOLVE_POLICY_USE_LEVEL,
      false);
  add(peers<Scalar>().trsm, "cusparse_no_levels", CUSPARSE_DIRECTION_ROW, CUSPARSE_SOLVE_POLICY_NO_LEVEL, false);
  add(peers<Scalar>().trsm_analysis, "cusparse", CUSPARSE_DIRECTION_ROW, CUSPARSE_SOLVE_POLICY_USE_LEVEL, true);
  return true;
}

const bool added =
    add_peers<float>(prepare<float, cusparseSbsrsm2_bufferSize, cusparseSbsrsm2_analysis, cusparseSbsrsm2_solve>) &&
    add_peers<double>(prepare<double, cusparseDbsrsm2_bufferSize, cusparseDbsrsm2_analysis, cusparseDbsrsm2_solve>) &&
    add_peers<ComplexFloat>(
        prepare<ComplexFloat, cusparseCbsrsm2_bufferSize, cusparseCbsrsm2_analysis, cusparseCbsrsm2_solve>) &&
    add_peers<ComplexDouble>(
        prepare<ComplexDouble, cusparseZbsrsm2_bufferSize, cusparseZbsrsm2_analysis, cusparseZbsrsm2_solve>);

}  // namespace
}  // namespace keel::perf
