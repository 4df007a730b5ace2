// The small Hermitian system behind one row of nodes of an approximate inverse, which a warp solves in its scratch.
// For a row on the nodes J, with the node i among them, that row is y^H:
//   factored:       A(J, J) = L L^H with i last, and L^H y is the last columns of the identity (Kolotilina and Yeremin)
//   least squares:  A(J, :) A(J, :)^H y = A(J, i), which makes |I - M A| least (Grote and Huckle)
#pragma once

#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

enum class InverseForm { factored, least_squares };

/// Nodes with more unknowns get no approximate inverse.
inline constexpr int largest_inverted_node = 6;

/// A is a scaled copy. The whole warp calls each function.
template <class Space, class Scalar>
struct LocalSystem {
  static constexpr int lanes = warp_size<Space>;
  static constexpr int most_unknowns = sizeof(Scalar) <= 8 ? 30 : 18;
  static constexpr int most_nodes = 12;

  Scalar triangle[most_unknowns * (most_unknowns + 1) / 2];  ///< The lower one. L has the inverses of its diagonal.
  Scalar y[most_unknowns * largest_inverted_node];           ///< By rows, with a column for each of i's unknowns.
  int nodes[most_nodes];

  KOKKOS_FORCEINLINE_FUNCTION Scalar& at(int i, int j) { return triangle[i * (i + 1) / 2 + j]; }
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {
    if constexpr (lanes > 1) warp_barrier();
  }

  /// Row i of the first node's times the conjugate of row j of the second's.
  KOKKOS_INLINE_FUNCTION static Scalar dot_rows(const NodalMatrix<Scalar>& A, int first, int i, int second, int j) {
    return with_common_block_size(A.block(), [&](auto m) {
      Scalar sum{};
      int k = A.pattern.offsets[first];
      int l = A.pattern.offsets[second];
      const int k_end = A.pattern.offsets[first + 1];
      const int l_end = A.pattern.offsets[second + 1];
      while (k < k_end && l < l_end) {
        const int ahead = A.pattern.columns[k] - A.pattern.columns[l];
        const Scalar* const a = A.values.data + (Size{k} * m + i) * m;
        const Scalar* const b = A.values.data + (Size{l} * m + j) * m;
        for (int c = 0; c < m; ++c) sum += static_cast<RealOf<Scalar>>(ahead == 0) * a[c] * conjugate(b[c]);
        k += static_cast<int>(ahead <= 0);
        l += static_cast<int>(ahead >= 0);
      }
      return sum;
    });
  }

  KOKKOS_INLINE_FUNCTION void gather(const NodalMatrix<Scalar>& A, InverseForm form, int node, int count, int lane) {
    const int m = A.block();
    const bool factored = form == InverseForm::factored;
    for (int pair = lane; pair < count * (count + 1) / 2; pair += lanes) {
      int a = 0;
      while ((a + 1) * (a + 2) / 2 <= pair) ++a;
      const int b = pair - a * (a + 1) / 2;
      const Size k = factored ? A.pattern.find(nodes[a], nodes[b]) : -1;
      for (int i = 0; i < m; ++i) {
        for (int j = 0; j < (a == b ? i + 1 : m); ++j)
          at(a * m + i, b * m + j) = !factored ? dot_rows(A, nodes[a], i, nodes[b], j)
                                     : k < 0   ? Scalar{}
                                               : A.entry(k, i, j);
      }
    }
    for (int row = lane; row < count * m; row += lanes) {
      const Size k = factored ? -1 : A.pattern.find(nodes[row / m], node);
      for (int c = 0; c < m; ++c)
        y[row * m + c] = k < 0 ? Scalar{row == (count - 1) * m + c && factored ? 1.0F : 0.0F} : A.entry(k, row % m, c);
    }
  }

  /// An unknown whose pivot is not above the tolerance is left out.
  KOKKOS_INLINE_FUNCTION void factor(int n, RealOf<Scalar> tolerance, int lane) {
    for (int k = 0; k < n; ++k) {
      barrier();
      for (int i = k + lane; i < n; i += lanes) {
        Scalar rest = at(i, k);
        for (int j = 0; j < k; ++j) rest = minus_outer(rest, at(i, j), at(k, j));
        at(i, k) = rest;
      }
      barrier();
      const RealOf<Scalar> pivot = real_part(at(k, k));
      const RealOf<Scalar> inverse = pivot > tolerance ? inverse_root(pivot) : 0;
      barrier();
      for (int i = k + lane; i < n; i += lanes) at(i, k) = i == k ? Scalar{inverse} : inverse * at(i, k);
    }
  }

  /// y becomes L^-1 y or, if `adjoint`, L^-H y. A lane takes a row.
  KOKKOS_INLINE_FUNCTION void substitute(int n, int m, bool adjoint, int lane) {
    for (int step = 0; step < n; ++step) {
      barrier();
      const int k = adjoint ? n - 1 - step : step;
      for (int i = adjoint ? lane : k + 1 + lane; i < (adjoint ? k : n); i += lanes) {
        const Scalar entry = (adjoint ? conjugate(at(k, i)) : at(i, k)) * real_part(at(k, k));
        for (int c = 0; c < m; ++c) y[i * m + c] -= entry * y[k * m + c];
      }
    }
    barrier();
    for (int i = lane; i < n; i += lanes) {
      for (int c = 0; c < m; ++c) y[i * m + c] *= real_part(at(i, i));
    }
    barrier();
  }

  /// Finds y for the first `count` of the nodes.
  KOKKOS_INLINE_FUNCTION void solve(const NodalMatrix<Scalar>& A, InverseForm form, int node, int count,
                                    RealOf<Scalar> tolerance, int lane) {
    barrier();
    gather(A, form, node, count, lane);
    factor(count * A.block(), tolerance, lane);
    if (form == InverseForm::least_squares) substitute(count * A.block(), A.block(), false, lane);
    substitute(count * A.block(), A.block(), true, lane);
  }
};

/// Writes the row-major blocks of an approximate inverse, or of its factor, on a given pattern.
template <class Space, class Scalar>
KEEL_LAUNCHER void solve_local_systems(const Context<Space>& context, NodalMatrix<Scalar> A, InverseForm form,
                                       LevelPattern pattern, Scalar* values) {
  using System = LocalSystem<Space, Scalar>;
  const RealOf<Scalar> tolerance = null_tolerance<Scalar>();
  const int m = A.block();
  for_each_warp<System, 4>(
      context.space(), "keel::amg::local_systems", pattern.rows, KOKKOS_LAMBDA(Size node, int lane, System& system) {
        const Size start = pattern.start(node);
        const auto count = static_cast<int>(pattern.length(node));
        for (int a = lane; a < count; a += System::lanes) system.nodes[a] = pattern.columns[start + a];
        system.solve(A, form, static_cast<int>(node), count, tolerance, lane);
        for (int row = lane; row < count * m; row += System::lanes) {
          for (int c = 0; c < m; ++c)
            values[((start + row / m) * m + c) * m + row % m] = conjugate(system.y[row * m + c]);
        }
      });
}

}  // namespace keel::detail
