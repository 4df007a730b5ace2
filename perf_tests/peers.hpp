// The other libraries. Each file in peers/ adds its own to these lists as the program starts.
#pragma once

#include "harness.hpp"

#include <keel/bsr_matrix.hpp>

namespace keel::perf {

template <class Real>
using Matrix = Kokkos::View<Real**, Kokkos::LayoutLeft>;
template <class Real>
using HostMatrix = Kokkos::View<Real**, Kokkos::LayoutLeft, Kokkos::HostSpace>;
/// Column-major members, one after another.
template <class Real>
using Matrices = Kokkos::View<Real***, Kokkos::LayoutStride>;

/// A X = B, for a lower triangle in row-major blocks.
template <class Real>
struct TrsmInput {
  BsrMatrix<Real> A;
  int sides;
  bool by_columns;  ///< The layout of B and X.
  Vector<Real> B;
  Vector<Real> X;
};

/// alpha A + beta B, into arrays of just the right size.
template <class Real>
struct AddInput {
  Real alpha;
  CsrMatrix<Real> A;
  Real beta;
  CsrMatrix<Real> B;
  Vector<int> offsets;
  Vector<int> columns;
  Vector<Real> values;
};

/// `prepare` does all that can be done beforehand, and returns the work on those operands.
template <class... Operands>
struct Peer {
  std::string name;
  std::function<Run(const Operands&...)> prepare;
};

/// Scalars are in the space's memory.
template <class Real>
struct Level1 {
  using V = const Vector<Real>&;
  std::function<void(V x, V y, Real* result)> dot;
  std::function<void(const Real* alpha, V x, V y)> axpy;  ///< y += alpha x.
  std::function<void(V x, const Real* beta, V y)> xpby;   ///< y = x + beta y.
  std::function<void(V d, V x, V y)> multiply;            ///< y_i = d_i x_i.
};

template <class Real>
struct SpmvPeer {
  std::string name;
  /// Does all the preprocessing that the library offers.
  std::function<Run(const CsrMatrix<Real>& A, const Vector<Real>& x, const Vector<Real>& y)> prepare;
  /// The library's vector operations, if it has a part in the solvers' benchmarks.
  std::function<Level1<Real>()> level1 = nullptr;
};

template <class Real>
struct Level1Peer {
  std::string name;
  std::function<Level1<Real>()> level1;
};

template <class Real>
using Precondition = std::function<void(const Vector<Real>& r, const Vector<Real>& z)>;

template <class Real>
struct Factorisation {
  Run set_up;
  Precondition<Real> apply;
};

template <class Real>
using Orderer = std::function<Vector<int>(const Context<>&, const CsrMatrix<Real>&)>;

template <class Real>
struct Ic0Peer {
  std::string name;
  std::function<Factorisation<Real>(const CsrMatrix<Real>& lower)> prepare;
  Orderer<Real> order;  ///< By the library's own colouring.
};

template <class Real>
struct Peers {
  std::vector<SpmvPeer<Real>> spmv;  ///< A library's fastest on a stencil comes last.
  std::vector<Level1Peer<Real>> dot;
  std::vector<Peer<Triangle, Matrix<Real>>> potrf;
  std::vector<Peer<Triangle, HostMatrix<Real>>> host_potrf;
  std::vector<Peer<Triangle, Matrices<Real>>> potrf_batched;
  std::vector<Peer<WithOp<Matrix<Real>>, Vector<Real>, Vector<Real>>> gemv;
  std::vector<Peer<AddInput<Real>>> add;
  std::vector<Peer<TrsmInput<Real>>> trsm;
  std::vector<Peer<TrsmInput<Real>>> trsm_analysis;
  std::vector<Peer<BsrMatrix<Real>>> ilu0;  ///< In place.
  std::vector<Ic0Peer<Real>> ic0;
};

template <class Real>
Peers<Real>& peers() {
  static Peers<Real> all;
  return all;
}

}  // namespace keel::perf
