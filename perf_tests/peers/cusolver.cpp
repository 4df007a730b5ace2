// cuSOLVER's Cholesky, and cuBLAS's gemv.
#include "cuda_handles.hpp"

#include <cusolverDn.h>

namespace keel::perf {
namespace {

cublasFillMode_t fill_of(Triangle triangle) {
  return triangle == Triangle::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

std::shared_ptr<cusolverDnContext> new_handle() {
  auto handle = owned(cusolverDnCreate, cusolverDnDestroy);
  check(cusolverDnSetStream(handle.get(), Space().cuda_stream()));
  return handle;
}

template <class Scalar>
Run factor(Triangle triangle, const Matrix<Scalar>& A) {
  const auto handle = new_handle();
  const auto parameters = owned(cusolverDnCreateParams, cusolverDnDestroyParams);
  const auto call = [=](auto function, auto... last) {
    check(function(handle.get(), parameters.get(), fill_of(triangle), A.extent(0), type_of<Scalar>, A.data(),
                   A.extent(0), type_of<Scalar>, last...));
  };
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  call(cusolverDnXpotrf_bufferSize, &device_bytes, &host_bytes);
  return [=, device = Vector<char>("work", device_bytes),
          host = Kokkos::View<char*, Kokkos::HostSpace>("work", host_bytes), info = Vector<int>("info", 1)] {
    call(cusolverDnXpotrf, device.data(), device_bytes, host.data(), host_bytes, info.data());
  };
}

template <class Scalar, auto potrf>
Run factor_batch(Triangle triangle, const Matrices<Scalar>& A) {
  const Vector<std::uintptr_t> members("members", A.extent(0));
  detail::for_each(
      Space(), "members", A.extent(0),
      KOKKOS_LAMBDA(Size k) { members(k) = reinterpret_cast<std::uintptr_t>(&A(k, 0, 0)); });
  return [=, handle = new_handle(), info = Vector<int>("info", A.extent(0))] {
    check(potrf(handle.get(), fill_of(triangle), A.extent_int(1),
                reinterpret_cast<decltype(native(A.data()))*>(members.data()), A.extent_int(1), info.data(),
                A.extent_int(0)));
  };
}

template <class Scalar, auto gemv>
Run multiply(const WithOp<Matrix<Scalar>>& A, const Vector<Scalar>& x, const Vector<Scalar>& y) {
  const auto handle = owned(cublasCreate, cublasDestroy);
  check(cublasSetStream(handle.get(), Space().cuda_stream()));
  return [=] {
    const Scalar one = 1;
    const Scalar zero = 0;
    call_native(gemv, handle.get(), A.op == Op::none ? CUBLAS_OP_N : CUBLAS_OP_T, A.matrix.extent_int(0),
                A.matrix.extent_int(1), &one, A.matrix.data(), A.matrix.extent_int(0), x.data(), 1, &zero, y.data(), 1);
  };
}

template <class Scalar>
bool add_peers(Run (*batched)(Triangle, const Matrices<Scalar>&),
               Run (*gemv)(const WithOp<Matrix<Scalar>>&, const Vector<Scalar>&, const Vector<Scalar>&)) {
  peers<Scalar>().potrf.push_back({"cusolver", factor<Scalar>});
  peers<Scalar>().potrf_batched.push_back({"cusolver", batched});
  peers<Scalar>().gemv.push_back({"cublas", gemv});
  return true;
}

const bool added =
    add_peers<float>(factor_batch<float, cusolverDnSpotrfBatched>, multiply<float, cublasSgemv>) &&
    add_peers<double>(factor_batch<double, cusolverDnDpotrfBatched>, multiply<double, cublasDgemv>) &&
    add_peers<ComplexFloat>(factor_batch<ComplexFloat, cusolverDnCpotrfBatched>, multiply<ComplexFloat, cublasCgemv>) &&
    add_peers<ComplexDouble>(factor_batch<ComplexDouble, cusolverDnZpotrfBatched>,
                             multiply<ComplexDouble, cublasZgemv>);

}  // namespace
}  // namespace keel::perf
