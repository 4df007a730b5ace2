// Level 3 from cuBLAS or rocBLAS. They take the same arguments, under different names.
#include "for_scalar.hpp"

#include <keel/detail/core/streams.hpp>
#include <keel/detail/dense/level3.hpp>

#if defined(KOKKOS_ENABLE_CUDA)
#include <cublas_v2.h>
#define KEEL_EITHER(cublas, rocblas) cublas
#define KEEL_FORMS(real, complex) cublasS##real, cublasD##real, cublasC##complex, cublasZ##complex
#else
// Some releases announce a new default for atomics by deprecating the call that sets them.
#define ROCBLAS_NO_DEPRECATED_WARNINGS
#include <rocblas/rocblas.h>
#define KEEL_EITHER(cublas, rocblas) rocblas
#define KEEL_FORMS(real, complex) rocblas_s##real, rocblas_d##real, rocblas_c##complex, rocblas_z##complex
#endif

namespace keel::detail {
namespace {

using NativeHandle = KEEL_EITHER(cublasHandle_t, rocblas_handle);

void check(KEEL_EITHER(cublasStatus_t, rocblas_status) status) {
  if (status == KEEL_EITHER(CUBLAS_STATUS_SUCCESS, rocblas_status_success)) return;
  const bool memory = status == KEEL_EITHER(CUBLAS_STATUS_ALLOC_FAILED, rocblas_status_memory_error);
  fail(memory ? ErrorCode::out_of_memory : ErrorCode::backend_failure, KEEL_EITHER("cuBLAS", "rocBLAS"),
       KEEL_EITHER(cublasGetStatusString, rocblas_status_to_string)(status));
}

struct Handle {
  explicit Handle(const Kokkos::DefaultExecutionSpace& space) {
    NativeHandle created = nullptr;
    check(KEEL_EITHER(cublasCreate, rocblas_create_handle)(&created));
    handle = {created, KEEL_EITHER(cublasDestroy, rocblas_destroy_handle)};
    check(KEEL_EITHER(cublasSetStream, rocblas_set_stream)(created, KEEL_STREAM_OF(space)));
#if defined(KOKKOS_ENABLE_HIP)
    // Atomic sums do not repeat to the bit. cuBLAS forbids them by default.
    check(rocblas_set_atomics_mode(created, rocblas_atomics_not_allowed));
#endif
  }
  std::shared_ptr<std::remove_pointer_t<NativeHandle>> handle;
};

NativeHandle handle_of(const Context<>& context) { return Workspace(context).attached<Handle>().handle.get(); }

auto operation_of(Op op) {
  return op == Op::none        ? KEEL_EITHER(CUBLAS_OP_N, rocblas_operation_none)
         : op == Op::transpose ? KEEL_EITHER(CUBLAS_OP_T, rocblas_operation_transpose)
                               : KEEL_EITHER(CUBLAS_OP_C, rocblas_operation_conjugate_transpose);
}

auto fill_of(Triangle triangle) {
  return triangle == Triangle::lower ? KEEL_EITHER(CUBLAS_FILL_MODE_LOWER, rocblas_fill_lower)
                                     : KEEL_EITHER(CUBLAS_FILL_MODE_UPPER, rocblas_fill_upper);
}

template <class Scalar>
auto* native(Scalar* data) {
  using Plain = std::remove_const_t<Scalar>;
  using Native = decltype(for_scalar<Plain>(float{}, double{}, KEEL_EITHER(cuComplex, rocblas_float_complex){},
                                            KEEL_EITHER(cuDoubleComplex, rocblas_double_complex){}));
  return reinterpret_cast<Native*>(const_cast<Plain*>(data));
}

}  // namespace

template <class Scalar>
void GpuBlas<Scalar>::gemm(const Context<>& context, Op op_a, In A, Op op_b, In B, DenseSpan<Scalar> C, Into into) {
  const auto [alpha, beta] = coefficients_of<Scalar>(into);
  check(for_scalar<Scalar>(KEEL_FORMS(gemm, gemm))(handle_of(context), operation_of(op_a), operation_of(op_b), C.rows,
                                                   C.cols, op_a == Op::none ? A.cols : A.rows, native(&alpha),
                                                   native(A.data), A.col_stride, native(B.data), B.col_stride,
                                                   native(&beta), native(C.data), C.col_stride));
}

template <class Scalar>
void GpuBlas<Scalar>::trsm(const Context<>& context, Triangle triangle, Op op, In A, DenseSpan<Scalar> B) {
  const Scalar alpha = 1;
  check(for_scalar<Scalar>(KEEL_FORMS(trsm, trsm))(
      handle_of(context), KEEL_EITHER(CUBLAS_SIDE_LEFT, rocblas_side_left), fill_of(triangle), operation_of(op),
      KEEL_EITHER(CUBLAS_DIAG_NON_UNIT, rocblas_diagonal_non_unit), B.rows, B.cols, native(&alpha), native(A.data),
      A.col_stride, native(B.data), B.col_stride));
}

template <class Scalar>
void GpuBlas<Scalar>::herk(const Context<>& context, Triangle triangle, Op op, In A, DenseSpan<Scalar> C) {
  const RealOf<Scalar> alpha = -1;
  const RealOf<Scalar> beta = 1;
  check(for_scalar<Scalar>(KEEL_FORMS(syrk, herk))(handle_of(context), fill_of(triangle), operation_of(op), C.rows,
                                                   op == Op::none ? A.cols : A.rows, &alpha, native(A.data),
                                                   A.col_stride, &beta, native(C.data), C.col_stride));
}

template struct GpuBlas<float>;
template struct GpuBlas<double>;
template struct GpuBlas<Kokkos::complex<float>>;
template struct GpuBlas<Kokkos::complex<double>>;

}  // namespace keel::detail
