// The host's LAPACK and BLAS, under the name that the build gives in KEEL_LAPACK_NAME.
#include "../peers.hpp"

extern "C" {
using Potrf = void(const char*, const int*, void*, const int*, int*, std::size_t);
using Gemv = void(const char*, const int*, const int*, const void*, const void*, const int*, const void*, const int*,
                  const void*, void*, const int*, std::size_t);
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Gemv sgemv_, dgemv_, cgemv_, zgemv_;
}

namespace keel::perf {
namespace {

void factor(Potrf* potrf, Triangle triangle, int n, void* entries) {
  int info = 0;
  potrf(triangle == Triangle::lower ? "L" : "U", &n, entries, &n, &info, 1);
}

template <class Scalar>
bool add_peers(Potrf* potrf, [[maybe_unused]] Gemv* gemv) {
  peers<Scalar>().host_potrf.push_back({KEEL_LAPACK_NAME, [=](Triangle triangle, const HostMatrix<Scalar>& A) {
                                          return [=] { factor(potrf, triangle, A.extent_int(0), A.data()); };
                                        }});
  if constexpr (!on_gpu) {
    // The threads share the members out, and each call runs on one.
    peers<Scalar>().potrf_batched.push_back({KEEL_LAPACK_NAME, [=](Triangle triangle, const Matrices<Scalar>& A) {
                                               return [=] {
                                                 detail::for_each(Space(), "lapack", A.extent(0), [&](Size k) {
                                                   factor(potrf, triangle, A.extent_int(1), &A(k, 0, 0));
                                                 });
                                               };
                                             }});
    peers<Scalar>().gemv.push_back(
        {KEEL_LAPACK_NAME, [=](const WithOp<Matrix<Scalar>>& A, const Vector<Scalar>& x, const Vector<Scalar>& y) {
           return [=, rows = A.matrix.extent_int(0), cols = A.matrix.extent_int(1)] {
             const Scalar one = 1;
             const Scalar zero = 0;
             const int step = 1;
             gemv(A.op == Op::none ? "N" : "T", &rows, &cols, &one, A.matrix.data(), &rows, x.data(), &step, &zero,
                  y.data(), &step, 1);
           };
         }});
  }
  return true;
}

const bool added = add_peers<float>(spotrf_, sgemv_) && add_peers<double>(dpotrf_, dgemv_) &&
                   add_peers<ComplexFloat>(cpotrf_, cgemv_) && add_peers<ComplexDouble>(zpotrf_, zgemv_);

}  // namespace
}  // namespace keel::perf
