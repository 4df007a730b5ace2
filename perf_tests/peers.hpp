// The other libraries. Each file in peers/ adds its own to these lists as the program starts.
#pragma once

#include "harness.hpp"

#include <keel/csr_matrix.hpp>

namespace keel::perf {

/// y = A x, for the arrays that it was prepared with.
using Product = std::function<void()>;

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
  std::function<Product(const CsrMatrix<Real>& A, const Vector<Real>& x, const Vector<Real>& y)> prepare;
  /// The library's vector operations, if it has a part in the solvers' benchmarks.
  std::function<Level1<Real>()> level1 = nullptr;
};

template <class Real>
struct Level1Peer {
  std::string name;
  std::function<Level1<Real>()> level1;
};

template <class Real>
struct Peers {
  std::vector<SpmvPeer<Real>> spmv;
  std::vector<Level1Peer<Real>> dot;
};

template <class Real>
Peers<Real>& peers() {
  static Peers<Real> all;
  return all;
}

}  // namespace keel::perf
