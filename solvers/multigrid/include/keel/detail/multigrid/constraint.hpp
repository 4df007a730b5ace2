// What a prolongator must keep to while its energy falls: each row u of P must take the next level's near-null
// vectors C to a given target t. The least change that does so is (t - u C) (C^H C)^+ C^H, where C has only the blocks
// that the row reaches.
#pragma once

#include <keel/amg_options.hpp>
#include <keel/detail/multigrid/orthonormalise.hpp>

namespace keel::detail {

template <class Scalar>
struct RowConstraint {
  using Wide = DoubleOf<Scalar>;
  LevelPattern P;
  int m;
  NearNull<Scalar> C;
  Wide* factors;  ///< For each node, the R of C^H C = R^H R.

  /// t becomes t (R^H R)^+.
  template <class Count>
  KOKKOS_FORCEINLINE_FUNCTION static void substitute(const Wide* R, Count n, Wide* t) {
    divide_by_triangle(t, R, n);
    for (int p = n - 1; p >= 0; --p) {
      const auto r = read_row(R + p * n, n);
      for (int q = p + 1; q < n; ++q) t[p] -= t[q] * conjugate(r[q]);
      t[p] = real_part(r[p]) > 0 ? t[p] / real_part(r[p]) : Wide{};
    }
  }

  /// C's blocks are upper triangular. A null target is zero.
  template <int room, class Count>
  KOKKOS_FORCEINLINE_FUNCTION void enforce(Size row, Count n, const Scalar* target, Scalar* values) const {
    const int node = static_cast<int>(row) / m;
    Wide t[room];
    for (int q = 0; q < n; ++q) t[q] = target != nullptr ? rounded_to<Wide>(target[row * n + q], 1) : Wide{};
    Scalar* const own = values + (row - Size{node} * m) * n;
    const Size end = P.start(node + 1);
    for (Size k = P.start(node); k < end; ++k) {
      const auto u = read_row(own + k * m * n, n);
      for (int p = 0; p < n; ++p) {
        const auto c = read_row(C.entries + (P.column(k) * n + p) * n, n);
        for (int q = p; q < n; ++q) t[q] -= rounded_to<Wide>(u[p], 1) * rounded_to<Wide>(c[q], 1);
      }
    }
    substitute(factors + Size{node} * n * n, n, t);
    for (Size k = P.start(node); k < end; ++k) {
      change_row(own + k * m * n, n, [&](auto& u) {
        for (int p = 0; p < n; ++p) {
          const auto c = read_row(C.entries + (P.column(k) * n + p) * n, n);
          Wide change{};
          for (int q = p; q < n; ++q) change += t[q] * conjugate(rounded_to<Wide>(c[q], 1));
          u[p] += rounded_to<Scalar>(change, 1);
        }
      });
    }
  }
};

/// Its factors are in the workspace.
template <class Space, class Scalar>
KEEL_LAUNCHER RowConstraint<Scalar> row_constraint(const Context<Space>& context, Workspace<Space>& workspace,
                                                   LevelPattern P, int m, NearNull<Scalar> C) {
  using Wide = DoubleOf<Scalar>;
  const char* const label = "keel::amg::constraint";
  const int n = C.count;
  Wide* const gram = workspace.template take<Wide>(P.rows * n * n);
  for_each(
      context.space(), label, P.rows * n * (n + 1) / 2, KOKKOS_LAMBDA(Size item) {
        const UpperPlace place(item, n);
        Wide sum{};
        for (Size k = P.start(place.matrix); k < P.start(place.matrix + 1); ++k) {
          for (Size row = P.column(k) * n; row <= P.column(k) * n + place.row; ++row)
            sum += conjugate(rounded_to<Wide>(C(row, place.row), 1)) * rounded_to<Wide>(C(row, place.column), 1);
        }
        place.write(gram, n, sum);
      });
  for_each(
      context.space(), label, P.rows,
      KOKKOS_LAMBDA(Size node) { factor_gram_matrix(gram + node * n * n, n, gram_tolerance<Scalar>); });
  return {P, m, C, gram};
}

/// Gives each row of the blocks on P's pattern that least change.
template <class Space, class Scalar>
KEEL_LAUNCHER void enforce(const Context<Space>& context, RowConstraint<Scalar> constraint, const Scalar* target,
                           Scalar* values) {
  for_each(
      context.space(), "keel::amg::constraint", constraint.P.rows * constraint.m, KOKKOS_LAMBDA(Size row) {
        const int n = constraint.C.count;
        if (n == 1) return constraint.template enforce<1>(row, FixedBlockSize<1>(), target, values);
        if (n == 6) return constraint.template enforce<6>(row, FixedBlockSize<6>(), target, values);
        constraint.template enforce<largest_amg_block>(row, n, target, values);
      });
}

}  // namespace keel::detail
