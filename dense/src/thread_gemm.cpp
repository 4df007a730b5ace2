// On x86 the registers are chosen at run time, as a BLAS would, so that a build for any CPU is fast too.
#include <keel/detail/dense/thread_gemm.hpp>

namespace keel::detail {

#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
namespace {

template <class Scalar>
[[gnu::flatten, gnu::target("avx512f,avx512vl,fma")]] void gemm_by_avx512(const SignedProduct<Scalar>& product,
                                                                          Into into) {
  ThreadGemm<Scalar, 32, 64>::run(product, into);
}

template <class Scalar>
[[gnu::flatten, gnu::target("avx2,fma")]] void gemm_by_avx2(const SignedProduct<Scalar>& product, Into into) {
  ThreadGemm<Scalar, 16, 32>::run(product, into);
}

}  // namespace

template <class Scalar>
void thread_gemm(const SignedProduct<Scalar>& product, Into into) {
  if (__builtin_cpu_supports("avx512vl")) return gemm_by_avx512(product, into);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return gemm_by_avx2(product, into);
  ThreadGemm<Scalar, 16, 16>::run(product, into);
}
#else
template <class Scalar>
void thread_gemm(const SignedProduct<Scalar>& product, Into into) {
  ThreadGemm<Scalar, 32, 16>::run(product, into);
}
#endif

template void thread_gemm(const SignedProduct<float>&, Into);
template void thread_gemm(const SignedProduct<double>&, Into);
template void thread_gemm(const SignedProduct<Kokkos::complex<float>>&, Into);
template void thread_gemm(const SignedProduct<Kokkos::complex<double>>&, Into);

}  // namespace keel::detail
