#include "../peers.hpp"

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas1_mult.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spadd.hpp>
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
Run product_of(const CsrMatrix<Real>& A, const Vector<Real>& x, const Vector<Real>& y) {
#if KOKKOS_VERSION >= 40300
  using Handle = KokkosSparse::SPMVHandle<Space, Crs<Real>, Vector<Real>, Vector<Real>>;
  return [=, crs = crs_of(A), handle = std::make_shared<Handle>()] {
    KokkosSparse::spmv(handle.get(), "N", Real{1}, crs, x, Real{0}, y);
  };
#else
  return [=, crs = crs_of(A)] { KokkosSparse::spmv("N", Real{1}, crs, x, Real{0}, y); };
#endif
}

/// Its algorithm for sorted rows.
template <class Real>
Run sum_of(const AddInput<Real>& in) {
  using Memory = Space::memory_space;
  const auto handle =
      std::make_shared<KokkosKernels::Experimental::KokkosKernelsHandle<int, int, Real, Space, Memory, Memory>>();
  const Crs<Real> C("C", in.A.rows(), in.A.cols(), in.values.size(), in.values, in.offsets, in.columns);
  return [handle, C, &in, A = crs_of(in.A), B = crs_of(in.B)] {
#if KOKKOS_VERSION >= 40600
    handle->create_spadd_handle(true, true);
    KokkosSparse::spadd_symbolic(Space(), handle.get(), A.numRows(), A.numCols(), A.graph.row_map, A.graph.entries,
                                 B.graph.row_map, B.graph.entries, in.offsets);
#else
    handle->create_spadd_handle(true);
    KokkosSparse::Experimental::spadd_symbolic<std::decay_t<decltype(*handle)>, decltype(A.graph.row_map),
                                               decltype(A.graph.entries), decltype(B.graph.row_map),
                                               decltype(B.graph.entries), Vector<int>, Vector<int>>(
        handle.get(), A.graph.row_map, A.graph.entries, B.graph.row_map, B.graph.entries, in.offsets);
#endif
    KokkosSparse::spadd_numeric(handle.get(), in.alpha, A, in.beta, B, C);
    handle->destroy_spadd_handle();
  };
}

template <class Real>
bool add_peers() {
  SpmvPeer<Real> peer{"kokkoskernels", product_of<Real>};
  if constexpr (!on_gpu) {
    // Between these releases the calls that take C's arrays changed more than once.
#if KOKKOS_VERSION < 30500 || KOKKOS_VERSION >= 40600
    peers<Real>().add.push_back({peer.name, sum_of<Real>});
#endif
    peer.level1 = level1<Real>;
    peers<Real>().dot.push_back({peer.name, peer.level1});
  }
  peers<Real>().spmv.push_back(peer);
  return true;
}

const bool added = add_peers<float>() && add_peers<double>();

}  // namespace
}  // namespace keel::perf
