// The usual last level: a product with the dense inverse of the scaled matrix.
#pragma once

#include <keel/detail/multigrid/last_level.hpp>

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

template <class Space, class Scalar>
class DenseInverse final : public LastLevel<Space, Scalar> {
 public:
  void set_up(const Context<Space>& context, NodalMatrix<Scalar> A) override {
    rows_ = A.rows();
    if (inverse_.size() == 0) inverse_ = allocate<Scalar, MemoryOf<Space>>(amg_routine, rows_ * rows_);
    invert_level(context, A, inverse_.data());
  }

  KEEL_LAUNCHER void solve(const Context<Space>& context, int width, const Scalar* b, Scalar* x) const override {
    const Scalar* const inverse = inverse_.data();
    const Size n = rows_;
    sum_each_row<Scalar>(
        context, "keel::amg::coarse_solve", groups_for(context.space(), n * width, static_cast<double>(n)),
        KOKKOS_LAMBDA(Size entry, Lane lane) {
          const Scalar* const row = inverse + entry / width * n;
          const Scalar* const column = b + entry % width;
          Scalar sum{};
          for (Size j = lane.index; j < n; j += lane.count) sum += row[j] * column[j * width];
          return sum;
        },
        KOKKOS_LAMBDA(Size entry, const Scalar& sum) {
          x[entry] = sum;
          return NoSum{};
        });
  }

  [[nodiscard]] std::size_t bytes() const override { return inverse_.size() * sizeof(Scalar); }

 private:
  Size rows_ = 0;
  Kokkos::View<Scalar*, MemoryOf<Space>> inverse_;
};

}  // namespace keel::detail
