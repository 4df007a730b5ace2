// The last level's solve: a product with the dense inverse of the scaled matrix.
#pragma once

#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

/// A level with no more rows is inverted. That takes a launch to a row, and another level would cost about as much.
inline constexpr Size largest_dense_level = 256;

/// Gauss-Jordan elimination without exchanges, a launch to each pivot. A pivot that vanishes is replaced by 1, so a
/// singular matrix gets a generalised inverse, which is definite if the matrix is semidefinite.
template <class Space, class Scalar>
KEEL_LAUNCHER void invert_level(const Context<Space>& context, NodalMatrix<Scalar> A, Scalar* inverse) {
  const char* const label = "keel::amg::invert";
  const auto n = static_cast<int>(A.rows());
  const int m = A.block();
  const RealOf<Scalar> tolerance = null_tolerance<Scalar>();
  const RowGroups groups = groups_for(context.space(), n, on_cpu<Space> ? 0.0 : n);
  Workspace workspace(context);
  Scalar* const spare = workspace.template take<Scalar>(n * n);
  // The steps go from one array to the other, and the last ends in `inverse`.
  const auto array_before = [&](int step) { return (n - step) % 2 == 0 ? inverse : spare; };
  Scalar* const dense = array_before(0);
  for_each_row(
      context, label, groups, KOKKOS_LAMBDA(Size row, Lane lane) {
        for (int j = lane.index; j < n; j += lane.count) {
          const Size k = A.pattern.find(row / m, j / m);
          dense[row * n + j] =
              k < 0 ? Scalar{} : A.left_scale[row] * A.entry(k, static_cast<int>(row % m), j % m) * A.right_scale(j);
        }
      });
  for (int p = 0; p < n; ++p) {
    const Scalar* const from = array_before(p);
    Scalar* const to = array_before(p + 1);
    for_each_row(
        context, label, groups, KOKKOS_LAMBDA(Size row, Lane lane) {
          const Scalar pivot = magnitude(from[p * n + p]) > tolerance ? from[p * n + p] : Scalar{1};
          const Scalar factor = (row == p ? Scalar{1} : -from[row * n + p]) / pivot;
          const RealOf<Scalar> kept = row == p ? 0 : 1;
          for (int j = lane.index; j < n; j += lane.count)
            to[row * n + j] = kept * from[row * n + j] + factor * from[p * n + j];
          if (p % lane.count == lane.index) to[row * n + p] = factor;
        });
  }
}

/// x = inverse b, for `width` interleaved vectors. The inverse keeps the precision of the set-up, which its condition
/// number may need.
template <class Space, class Scalar, class Stored>
KEEL_LAUNCHER void apply_inverse(const Context<Space>& context, const Scalar* inverse, Size n, int width,
                                 const Stored* b, Stored* x) {
  sum_each_row<Scalar>(
      context, "keel::amg::coarse_solve", groups_for(context.space(), n * width, static_cast<double>(n)),
      KOKKOS_LAMBDA(Size entry, Lane lane) {
        const Scalar* const row = inverse + entry / width * n;
        const Stored* const column = b + entry % width;
        Scalar sum{};
        for (Size j = lane.index; j < n; j += lane.count) sum += row[j] * rounded_to<Scalar>(column[j * width], 1);
        return sum;
      },
      KOKKOS_LAMBDA(Size entry, const Scalar& sum) {
        x[entry] = rounded_to<Stored>(sum, 1);
        return NoSum{};
      });
}

}  // namespace keel::detail
