#include "../peers.hpp"

#include <KokkosBlas1_axpby.hpp>
#include <KokkosBlas1_dot.hpp>
#include <KokkosBlas1_mult.hpp>
#include <KokkosSparse_CrsMatrix.hpp>
#include <KokkosSparse_spadd.hpp>
#include <KokkosSparse_spmv.hpp>

namespace keel::perf {
namespace {

template <class Scalar>
using Crs = KokkosSparse::CrsMatrix<Scalar, int, Space::device_type, void, int>;

template <class Scalar>
Crs<Scalar> crs_of(const CsrMatrix<Scalar>& A) {
  using Indices = typename Crs<Scalar>::index_type;
  return {"A",
          static_cast<int>(A.rows()),
          static_cast<int>(A.cols()),
          static_cast<int>(A.nnz()),
          A.values(),
          A.offsets(),
          Indices(const_cast<int*>(A.columns().data()), A.nnz())};
}

/// For a host space: it reads the scalars.
template <class Scalar>
Level1<Scalar> level1() {
  using V = const Vector<Scalar>&;
  return {[](V x, V y, Scalar* result) { *result = KokkosBlas::dot(x, y); },
          [](const Scalar* alpha, V x, V y) { KokkosBlas::axpy(*alpha, x, y); },
          [](V x, const Scalar* beta, V y) { KokkosBlas::axpby(Scalar{1}, x, *beta, y); },
          [](V d, V x, V y) { KokkosBlas::mult(Scalar{0}, y, Scalar{1}, d, x); }};
}

template <class Scalar>
Run product_of(const CsrMatrix<Scalar>& A, const Vector<Scalar>& x, const Vector<Scalar>& y) {
#if KOKKOS_VERSION >= 40300
  using Handle = KokkosSparse::SPMVHandle<Space, Crs<Scalar>, Vector<Scalar>, Vector<Scalar>>;
  return [=, crs = crs_of(A), handle = std::make_shared<Handle>()] {
    KokkosSparse::spmv(handle.get(), "N", Scalar{1}, crs, x, Scalar{0}, y);
  };
#else
  return [=, crs = crs_of(A)] { KokkosSparse::spmv("N", Scalar{1}, crs, x, Scalar{0}, y); };
#endif
}

/// Its algorithm for sorted rows.
template <class Scalar>
Run sum_of(const AddInput<Scalar>& in) {
  using Memory = Space::memory_space;
  const auto handle =
      std::make_shared<KokkosKernels::Experimental::KokkosKernelsHandle<int, int, Scalar, Space, Memory, Memory>>();
  const Crs<Scalar> C("C", in.A.rows(), in.A.cols(), in.values.size(), in.values, in.offsets, in.columns);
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

template <class Scalar>
bool add_peers() {
  SpmvPeer<Scalar> peer{"kokkoskernels", product_of<Scalar>};
  if constexpr (!on_gpu) {
    // Between these releases the calls that take C's arrays changed more than once.
#if KOKKOS_VERSION < 30500 || KOKKOS_VERSION >= 40600
    peers<Scalar>().add.push_back({peer.name, sum_of<Scalar>});
#endif
    peer.level1 = level1<Scalar>;
    peers<Scalar>().dot.push_back({peer.name, peer.level1});
  }
  peers<Scalar>().spmv.push_back(peer);
  return true;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define KEEL_ADD_PEERS(Scalar, unused) add_peers<Scalar>(),
const bool added[] = {KEEL_FOR_EACH_SCALAR(KEEL_ADD_PEERS, )};

}  // namespace
}  // namespace keel::perf
