#include "../peers.hpp"

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas1_mult.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spmv.hpp>

namespace keel::perf {
namespace {

template <class Real>
using Crs = KokkosSparse::CrsMatrix<Real, int, Space::device_type, void, int>;

template <class Real>
Crs<Real> crs_of(const CsrMatrix<Real>& A) {
  using Indices = typename Crs<Real>::index_type;
  return {"A",
          static_cast<int>(A.rows()),
          static_cast<int>(A.cols()),
          static_cast<int>(A.nnz()),
          A.values(),
          A.offsets(),
          Indices(const_cast<int*>(A.columns().data()), A.nnz())};
}

/// For a host space: it reads the scalars.
template <class Real>
Level1<Real> level1() {
  using V = const Vector<Real>&;
  return {[](V x, V y, Real* result) { *result = KokkosBlas::dot(x, y); },
          [](const Real* alpha, V x, V y) { KokkosBlas::axpy(*alpha, x, y); },
          [](V x, const Real* beta, V y) { KokkosBlas::axpby(Real{1}, x, *beta, y); },
          [](V d, V x, V y) { KokkosBlas::mult(Real{0}, y, Real{1}, d, x); }};
}

template <class Real>
bool add_peers() {
  SpmvPeer<Real> peer{"kokkoskernels", [](const CsrMatrix<Real>& A, const Vector<Real>& x, const Vector<Real>& y) {
#if KOKKOS_VERSION >= 40300
                        using Handle = KokkosSparse::SPMVHandle<Space, Crs<Real>, Vector<Real>, Vector<Real>>;
                        return [=, crs = crs_of(A), handle = std::make_shared<Handle>()] {
                          KokkosSparse::spmv(handle.get(), "N", Real{1}, crs, x, Real{0}, y);
                        };
#else
    return [=, crs = crs_of(A)] { KokkosSparse::spmv("N", Real{1}, crs, x, Real{0}, y); };
#endif
                      }};
  if constexpr (!on_gpu) {
    peer.level1 = level1<Real>;
    peers<Real>().dot.push_back({peer.name, peer.level1});
  }
  peers<Real>().spmv.push_back(peer);
  return true;
}

const bool added = add_peers<float>() && add_peers<double>();

}  // namespace
}  // namespace keel::perf
