// Each level is scaled to a unit diagonal, L A S, where s_i = |a_ii|^(-1/2) and l_i = s_i conj(a_ii) / |a_ii|.
// The smoother then needs no diagonal, and the entries fit a float whatever the scale of A.
#pragma once

#include <keel/detail/multigrid/ghosts.hpp>
#include <keel/detail/operations/product_term.hpp>

namespace keel::detail {

/// A level's matrix while the hierarchy is built: square blocks, one for each pair of linked nodes.
template <class Scalar>
struct NodalMatrix {
  LevelPattern pattern;
  BlockValues<Scalar> values;
  const Scalar* left_scale;  ///< l. It is 0 for an unknown that a coarse level does without.

  KOKKOS_FORCEINLINE_FUNCTION int block() const { return values.rows; }
  KOKKOS_FORCEINLINE_FUNCTION Size rows() const { return pattern.rows * values.rows; }
  /// With the ghosts'.
  KOKKOS_FORCEINLINE_FUNCTION Size cols() const { return pattern.cols * values.rows; }
  KOKKOS_FORCEINLINE_FUNCTION Scalar entry(Size k, int i, int j) const {
    return values.block(k)[i * values.row_stride + j * values.col_stride];
  }
  KOKKOS_FORCEINLINE_FUNCTION RealOf<Scalar> right_scale(Size i) const { return magnitude(left_scale[i]); }
  /// That of L A S, in block k of a node's row.
  KOKKOS_FORCEINLINE_FUNCTION Scalar scaled_entry(Size node, Size k, int i, int j) const {
    return left_scale[node * block() + i] * entry(k, i, j) * right_scale(pattern.column(k) * block() + j);
  }
};

/// Vectors stored by rows.
template <class Scalar>
struct NearNull {
  Scalar* entries;
  int count;

  KOKKOS_FORCEINLINE_FUNCTION Scalar& operator()(Size row, int vector) const { return entries[row * count + vector]; }
};

/// L, S, or the inverse of either.
template <class Scalar>
struct Scaling {
  enum Kind { left, right, left_inverse, right_inverse };
  const Scalar* left_scale;
  Kind kind;

  KOKKOS_FORCEINLINE_FUNCTION Scalar operator[](Size i) const {
    const Scalar scale = kind == left || kind == left_inverse ? left_scale[i] : Scalar{magnitude(left_scale[i])};
    return kind == left || kind == right || scale == Scalar{} ? scale : Scalar{1} / scale;
  }
};

/// A pivot or a coarse diagonal entry is taken for zero below this share of its scale.
template <class Scalar>
RealOf<Scalar> null_tolerance() {
  return static_cast<RealOf<Scalar>>(std::pow(double{unit_roundoff<RealOf<Scalar>>}, 0.65));
}

/// Writes l, which is 0 where the diagonal's magnitude is not above `least`. The first such row goes to `first_null`.
template <class Space, class Scalar>
KEEL_LAUNCHER void find_scale(const Context<Space>& context, NodalMatrix<Scalar> A, RealOf<Scalar> least,
                              Scalar* left_scale, Smallest* first_null) {
  const auto term = KOKKOS_LAMBDA(Size node) {
    const Size k = A.pattern.find(node, node);
    Smallest first;
    for (int i = 0; i < A.block(); ++i) {
      const Scalar entry = k < 0 ? Scalar{} : A.entry(k, i, i);
      const RealOf<Scalar> size = magnitude(entry);
      const bool usable = size > least && is_finite(size);
      left_scale[node * A.block() + i] = usable ? conjugate(entry) / size / square_root(size) : Scalar{};
      if (!usable) first += {node * A.block() + i};
    }
    return first;
  };
  reduce<Smallest>(context, "keel::amg::scale", {A.pattern.rows, 4096, team_size},
                   SumOfTerms<Space, Smallest, std::decay_t<decltype(term)>>{term}, StoreAt<Smallest>{first_null});
}

/// Coarse levels of a convection problem lose their diagonal dominance, and Jacobi's steps would then diverge. So, as
/// in l1 smoothers, a row is scaled as if its diagonal entry were at least half of its norm.
template <class Space, class Scalar>
KEEL_LAUNCHER void damp_scale(const Context<Space>& context, NodalMatrix<Scalar> A, Scalar* left_scale) {
  using Real = RealOf<Scalar>;
  const char* const label = "keel::amg::scale";
  const int m = A.block();
  Workspace workspace(context);
  Real* const norms = workspace.template take<Real>(A.rows());
  sum_each_row<Real>(
      context, label, groups_for(context.space(), A.rows(), mean_length(A.pattern), 4),
      KOKKOS_LAMBDA(Size row, Lane lane) {
        const int node = static_cast<int>(row) / m;
        Real sum = 0;
        for (Size k = A.pattern.start(node) + lane.index; k < A.pattern.start(node + 1); k += lane.count) {
          for (int j = 0; j < m; ++j)
            sum +=
                magnitude(A.entry(k, static_cast<int>(row) - node * m, j)) * A.right_scale(A.pattern.column(k) * m + j);
        }
        return sum;
      },
      KOKKOS_LAMBDA(Size row, Real sum) {
        norms[row] = sum * A.right_scale(row);
        return NoSum{};
      });
  for_each(
      context.space(), label, A.rows(),
      KOKKOS_LAMBDA(Size row) { left_scale[row] /= square_root(max<Real>(norms[row] / 2, 1)); });
}

}  // namespace keel::detail
