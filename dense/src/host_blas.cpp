// The host's BLAS, through its Fortran interface with 32-bit integers. Each string's length follows the arguments.
#include "for_scalar.hpp"

#include <keel/detail/dense/level3.hpp>

#include <cstdlib>
#include <mutex>

extern "C" {
using Gemm = void(const char*, const char*, const int*, const int*, const int*, const void*, const void*, const int*,
                  const void*, const int*, const void*, void*, const int*, std::size_t, std::size_t);
using Trsm = void(const char*, const char*, const char*, const char*, const int*, const int*, const void*, const void*,
                  const int*, void*, const int*, std::size_t, std::size_t, std::size_t, std::size_t);
using Herk = void(const char*, const char*, const int*, const int*, const void*, const void*, const int*, const void*,
                  void*, const int*, std::size_t, std::size_t);
Gemm sgemm_, dgemm_, cgemm_, zgemm_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
Herk ssyrk_, dsyrk_, cherk_, zherk_;
}

namespace keel::detail {
namespace {

/// An integer as Fortran takes it. It lasts to the end of the call.
struct Int {
  explicit Int(Size size) : value(static_cast<int>(size)) {}
  operator const int*() const { return &value; }
  int value;
};

const char* mode_of(Op op) { return op == Op::none ? "N" : op == Op::transpose ? "T" : "C"; }
const char* mode_of(Triangle triangle) { return triangle == Triangle::lower ? "L" : "U"; }

/// Callers take turns, since a BLAS that was built without threads may have no locks.
/// OpenBLAS's first call allocates a buffer, and spins or exits if it cannot. So the room is tried first, and then a
/// call that always takes the buffer is made.
std::unique_lock<std::mutex> take_turn() {
  static std::mutex mutex;
  static bool has_buffer = false;
  std::unique_lock turn(mutex);
  if (!has_buffer) {
    constexpr std::size_t buffer_bytes = 136U << 20U;
    void* const volatile room = std::malloc(buffer_bytes);
    if (room == nullptr) fail(ErrorCode::out_of_memory, "BLAS", "out of Host memory for ", buffer_bytes / 1e9, " GB");
    std::free(room);
    const double one = 1;
    double x = 1;
    dtrsm_("L", "L", "N", "N", Int(1), Int(1), &one, &one, Int(1), &x, Int(1), 1, 1, 1, 1);
    has_buffer = true;
  }
  return turn;
}

}  // namespace

template <class Scalar>
void HostBlas<Scalar>::gemm(Now /*now*/, Op op_a, In A, Op op_b, In B, DenseSpan<Scalar> C, Into into) {
  const auto [alpha, beta] = coefficients_of<Scalar>(into);
  const auto turn = take_turn();
  for_scalar<Scalar>(sgemm_, dgemm_, cgemm_, zgemm_)(
      mode_of(op_a), mode_of(op_b), Int(C.rows), Int(C.cols), Int(op_a == Op::none ? A.cols : A.rows), &alpha, A.data,
      Int(A.col_stride), B.data, Int(B.col_stride), &beta, C.data, Int(C.col_stride), 1, 1);
}

template <class Scalar>
void HostBlas<Scalar>::trsm(Now /*now*/, Triangle triangle, Op op, In A, DenseSpan<Scalar> B) {
  const Scalar alpha = 1;
  const auto turn = take_turn();
  for_scalar<Scalar>(strsm_, dtrsm_, ctrsm_, ztrsm_)("L", mode_of(triangle), mode_of(op), "N", Int(B.rows), Int(B.cols),
                                                     &alpha, A.data, Int(A.col_stride), B.data, Int(B.col_stride), 1, 1,
                                                     1, 1);
}

template <class Scalar>
void HostBlas<Scalar>::herk(Now /*now*/, Triangle triangle, Op op, In A, DenseSpan<Scalar> C) {
  const RealOf<Scalar> alpha = -1;
  const RealOf<Scalar> beta = 1;
  const auto turn = take_turn();
  for_scalar<Scalar>(ssyrk_, dsyrk_, cherk_, zherk_)(mode_of(triangle), mode_of(op), Int(C.rows),
                                                     Int(op == Op::none ? A.cols : A.rows), &alpha, A.data,
                                                     Int(A.col_stride), &beta, C.data, Int(C.col_stride), 1, 1);
}

template struct HostBlas<float>;
template struct HostBlas<double>;
template struct HostBlas<Kokkos::complex<float>>;
template struct HostBlas<Kokkos::complex<double>>;

}  // namespace keel::detail
