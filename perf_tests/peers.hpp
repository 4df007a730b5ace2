// The other libraries. Each file in peers/ adds its own to these lists as the program starts.
#pragma once

#include "harness.hpp"

#include <keel/bsr_conversions.hpp>

namespace keel::perf {

using ComplexFloat = Kokkos::complex<float>;
using ComplexDouble = Kokkos::complex<double>;

template <class Scalar>
using Matrix = Kokkos::View<Scalar**, Kokkos::LayoutLeft>;
template <class Scalar>
using HostMatrix = Kokkos::View<Scalar**, Kokkos::LayoutLeft, Kokkos::HostSpace>;
/// Column-major members, one after another.
template <class Scalar>
using Matrices = Kokkos::View<Scalar***, Kokkos::LayoutStride>;

/// A X = B, for a lower triangle in row-major blocks.
template <class Scalar>
struct TrsmInput {
  BsrMatrix<Scalar> A;
  int sides;
  bool by_columns;  ///< The layout of B and X.
  Vector<Scalar> B;
  Vector<Scalar> X;
};

/// Y = op(A) X, for so many vectors.
template <class Scalar>
struct SpmmInput {
  CsrMatrix<Scalar> A;
  Op op;
  int vectors;
  bool by_columns;  ///< The layout of X and Y.
  Vector<Scalar> X;
  Vector<Scalar> Y;
};

/// alpha A + beta B, into arrays of just the right size.
template <class Scalar>
struct AddInput {
  Scalar alpha;
  CsrMatrix<Scalar> A;
  Scalar beta;
  CsrMatrix<Scalar> B;
  Vector<int> offsets;
  Vector<int> columns;
  Vector<Scalar> values;
};

/// A A, or the transpose of A, with sorted rows, into arrays of just the right size.
template <class Scalar>
struct SquareInput {
  CsrMatrix<Scalar> A;
  Vector<int> offsets;
  Vector<int> columns;
  Vector<Scalar> values;
};

/// Lower Cholesky factors and their right-hand sides. A single matrix is a batch of one.
template <class Scalar>
struct FactorInput {
  Matrices<Scalar> L;
  Matrices<Scalar> B;
};

/// `prepare` does all that can be done beforehand, and returns the work on those operands.
template <class... Operands>
struct Peer {
  std::string name;
  std::function<Run(const Operands&...)> prepare;
};

/// A in the largest blocks, up to 6, that add at most a tenth to its entries.
template <class Scalar>
BsrMatrix<Scalar> in_natural_blocks(const CsrMatrix<Scalar>& A) {
  for (int size = 6; size > 1; --size) {
    if (A.rows() % size != 0 || A.cols() % size != 0) continue;
    const auto blocks = to_bsr(Space(), A, {size});
    if (10 * blocks.nnz() <= 11 * A.nnz()) return blocks;
  }
  throw Unsuitable("the matrix has no blocks");
}

/// Scalars are in the space's memory.
template <class Scalar>
struct Level1 {
  using V = const Vector<Scalar>&;
  std::function<void(V x, V y, Scalar* result)> dot;        ///< With x conjugated.
  std::function<void(const Scalar* alpha, V x, V y)> axpy;  ///< y += alpha x.
  std::function<void(V x, const Scalar* beta, V y)> xpby;   ///< y = x + beta y.
  std::function<void(V d, V x, V y)> multiply;              ///< y_i = d_i x_i.
};

template <class Scalar>
struct SpmvPeer {
  std::string name;
  /// Does all the preprocessing that the library offers.
  std::function<Run(const CsrMatrix<Scalar>& A, const Vector<Scalar>& x, const Vector<Scalar>& y)> prepare;
  /// The library's vector operations, if it has a part in the solvers' benchmarks.
  std::function<Level1<Scalar>()> level1 = nullptr;
};

template <class Scalar>
struct Level1Peer {
  std::string name;
  std::function<Level1<Scalar>()> level1;
};

template <class Scalar>
using Precondition = std::function<void(const Vector<Scalar>& r, const Vector<Scalar>& z)>;

template <class Scalar>
struct Factorisation {
  Run set_up;
  Precondition<Scalar> apply;
};

template <class Scalar>
using Orderer = std::function<Vector<int>(const Context<>&, const CsrMatrix<Scalar>&)>;

template <class Scalar>
struct Ic0Peer {
  std::string name;
  std::function<Factorisation<Scalar>(const CsrMatrix<Scalar>& lower)> prepare;
  Orderer<Scalar> order;  ///< By the library's own colouring.
};

inline constexpr double amg_tolerance = 1e-8;
inline constexpr int amg_most_iterations = 500;

/// A x = b, and all that a multigrid is told about it.
struct AmgInput {
  CsrMatrix<double> A;
  Vector<double> b;
  Vector<double> x;
  Matrix<double> coordinates = {};  ///< Of the nodes, if each has an unknown for every dimension.
  bool hermitian = false;

  [[nodiscard]] int block() const { return std::max(coordinates.extent_int(1), 1); }
};

struct Multigrid {
  Run set_up;
  std::function<int()> solve;  ///< From a zero guess. It returns the number of iterations.
  Run update;                  ///< Takes new values.
  Run tear_down;
};

struct AmgPeer {
  std::string name;
  std::function<Multigrid(const AmgInput&)> prepare;
};

inline std::vector<AmgPeer>& amg_peers() {
  static std::vector<AmgPeer> all;
  return all;
}

/// The three phases of a sparse direct solver. Each may be repeated once those before it have run.
template <class Scalar>
struct DirectPhases {
  Run analyse;
  Run factor;
  std::function<void(const Matrix<Scalar>& B, const Matrix<Scalar>& X)> solve;  ///< Without refinement.
  std::function<double()> entries;
  /// From the matrix to a checked solution, if that is not just the three in turn.
  decltype(solve) solve_afresh = nullptr;
};

template <class Scalar>
struct DirectPeer {
  std::string name;
  std::function<DirectPhases<Scalar>(const CsrMatrix<Scalar>& A, bool symmetric)> prepare;
};

template <class Scalar>
std::vector<DirectPeer<Scalar>>& direct_peers() {
  static std::vector<DirectPeer<Scalar>> all;
  return all;
}

template <class Scalar>
struct Peers {
  std::vector<SpmvPeer<Scalar>> spmv;  ///< A library's fastest on a stencil comes last.
  std::vector<Peer<SpmmInput<Scalar>>> spmm;
  std::vector<Peer<SpmmInput<Scalar>>> transposed_spmv;
  std::vector<Peer<SquareInput<Scalar>>> transpose;
  std::vector<Level1Peer<Scalar>> dot;
  std::vector<Peer<Triangle, Matrix<Scalar>>> potrf;
  std::vector<Peer<Triangle, HostMatrix<Scalar>>> host_potrf;
  std::vector<Peer<Triangle, Matrices<Scalar>>> potrf_batched;
  std::map<std::string, std::vector<Peer<FactorInput<Scalar>>>> factor_uses;  ///< By the routine's name.
  std::vector<Peer<WithOp<Matrix<Scalar>>, Vector<Scalar>, Vector<Scalar>>> gemv;
  std::vector<Peer<AddInput<Scalar>>> add;
  std::vector<Peer<SquareInput<Scalar>>> spgemm;  ///< Only its first run need fill the input's arrays.
  std::vector<Peer<TrsmInput<Scalar>>> trsm;
  std::vector<Peer<TrsmInput<Scalar>>> trsm_analysis;
  std::vector<Peer<BsrMatrix<Scalar>>> ilu0;  ///< In place.
  std::vector<Ic0Peer<Scalar>> ic0;
};

template <class Scalar>
Peers<Scalar>& peers() {
  static Peers<Scalar> all;
  return all;
}

}  // namespace keel::perf
