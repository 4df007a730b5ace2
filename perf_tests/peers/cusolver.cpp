// cuSOLVER's Cholesky and its solves, and cuBLAS's gemv and triangles.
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

/// The address of each member, as the batched routines take them.
template <class Scalar>
struct Members {
  Vector<std::uintptr_t> addresses;
  [[nodiscard]] auto* get() const {
    return reinterpret_cast<decltype(native(std::declval<Scalar*>()))*>(addresses.data());
  }
};

template <class Scalar>
Members<Scalar> members_of(const Matrices<Scalar>& A) {
  const Vector<std::uintptr_t> members("members", A.extent(0));
  detail::for_each(
      Space(), "members", A.extent(0),
      KOKKOS_LAMBDA(Size k) { members(k) = reinterpret_cast<std::uintptr_t>(&A(k, 0, 0)); });
  return {members};
}

template <class Scalar, auto potrf>
Run factor_batch(Triangle triangle, const Matrices<Scalar>& A) {
  return [=, members = members_of(A), handle = new_handle(), info = Vector<int>("info", A.extent(0))] {
    check(potrf(handle.get(), fill_of(triangle), A.extent_int(1), members.get(), A.extent_int(1), info.data(),
                A.extent_int(0)));
  };
}

template <class Scalar>
Run solve(const FactorInput<Scalar>& in) {
  return [=, handle = new_handle(), parameters = owned(cusolverDnCreateParams, cusolverDnDestroyParams),
          info = Vector<int>("info", 1)] {
    const int n = in.L.extent_int(1);
    check(cusolverDnXpotrs(handle.get(), parameters.get(), CUBLAS_FILL_MODE_LOWER, n, in.B.extent_int(2),
                           type_of<Scalar>, in.L.data(), n, type_of<Scalar>, in.B.data(), n, info.data()));
  };
}

template <class Scalar, auto potrs>
Run solve_batch(const FactorInput<Scalar>& in) {
  if (in.B.extent(2) != 1) throw Unsuitable("cuSOLVER's batched solve takes one right-hand side");
  return [=, L = members_of(in.L), B = members_of(in.B), handle = new_handle(), info = Vector<int>("info", 1)] {
    const int n = in.L.extent_int(1);
    check(potrs(handle.get(), CUBLAS_FILL_MODE_LOWER, n, 1, L.get(), n, B.get(), n, info.data(), in.L.extent_int(0)));
  };
}

std::shared_ptr<cublasContext> blas_handle() {
  auto handle = owned(cublasCreate, cublasDestroy);
  check(cublasSetStream(handle.get(), Space().cuda_stream()));
  return handle;
}

/// It solves with L, and with its adjoint too if there are two `sweeps`.
template <class Scalar, auto trsm, int sweeps>
Run substitute_batch(const FactorInput<Scalar>& in) {
  return [=, L = members_of(in.L), B = members_of(in.B), handle = blas_handle()] {
    const Scalar one = 1;
    const int n = in.L.extent_int(1);
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      check(trsm(handle.get(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, sweep == 0 ? CUBLAS_OP_N : CUBLAS_OP_C,
                 CUBLAS_DIAG_NON_UNIT, n, in.B.extent_int(2), native(&one), L.get(), n, B.get(), n,
                 in.L.extent_int(0)));
    }
  };
}

template <class Scalar, auto gemv>
Run multiply(const WithOp<Matrix<Scalar>>& A, const Vector<Scalar>& x, const Vector<Scalar>& y) {
  return [=, handle = blas_handle()] {
    const Scalar one = 1;
    const Scalar zero = 0;
    call_native(gemv, handle.get(), A.op == Op::none ? CUBLAS_OP_N : CUBLAS_OP_T, A.matrix.extent_int(0),
                A.matrix.extent_int(1), &one, A.matrix.data(), A.matrix.extent_int(0), x.data(), 1, &zero, y.data(), 1);
  };
}

template <class Scalar, auto potrf_batched, auto potrs_batched, auto trsm_batched, auto gemv>
bool add_peers() {
  auto& all = peers<Scalar>();
  all.potrf.push_back({"cusolver", factor<Scalar>});
  all.potrf_batched.push_back({"cusolver", factor_batch<Scalar, potrf_batched>});
  all.factor_uses["potrs"].push_back({"cusolver", solve<Scalar>});
  all.factor_uses["potrs_batched"].push_back({"cusolver", solve_batch<Scalar, potrs_batched>});
  all.factor_uses["potrs_batched"].push_back({"cublas", substitute_batch<Scalar, trsm_batched, 2>});
  all.factor_uses["dense_trsm_batched"].push_back({"cublas", substitute_batch<Scalar, trsm_batched, 1>});
  all.gemv.push_back({"cublas", multiply<Scalar, gemv>});
  return true;
}

const bool added =
    add_peers<float, cusolverDnSpotrfBatched, cusolverDnSpotrsBatched, cublasStrsmBatched, cublasSgemv>() &&
    add_peers<double, cusolverDnDpotrfBatched, cusolverDnDpotrsBatched, cublasDtrsmBatched, cublasDgemv>() &&
    add_peers<ComplexFloat, cusolverDnCpotrfBatched, cusolverDnCpotrsBatched, cublasCtrsmBatched, cublasCgemv>() &&
    add_peers<ComplexDouble, cusolverDnZpotrfBatched, cusolverDnZpotrsBatched, cublasZtrsmBatched, cublasZgemv>();

}  // namespace
}  // namespace keel::perf
