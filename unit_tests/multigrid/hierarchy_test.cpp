// Properties of the levels themselves, on random graphs and trusses.
#include "support/hierarchy.hpp"

#include "support/models.hpp"

#include <keel/rigid_body_modes.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct Levels : WithContext<Scalar> {
  using Vector = std::vector<Scalar>;
  using Matrix = detail::LevelMatrix<Space, Scalar>;
  Random random{3};

  static const auto& levels_of(const Amg<Scalar>& M) { return hierarchy_of(M).cycle.lower; }

  /// The matrix that takes the first level's unknowns to the caller's, or its adjoint with the signs of the diagonal.
  static HostMatrix<Scalar> scale_of(const Amg<Scalar>& M, bool left) {
    const auto& hierarchy = hierarchy_of(M);
    const Vector scale = items_of(hierarchy.left_scale);
    const Vector X = items_of(hierarchy.node_scale);
    const int m = hierarchy.layout.size;
    Assembly<Scalar> matrix(static_cast<int>(scale.size()));
    for (int j = 0; j < static_cast<int>(scale.size()); ++j) {
      for (int i = X.empty() ? j : j - j % m; i <= j; ++i) {
        const Scalar entry = X.empty() ? Scalar{1} : X[i * m + j % m];
        (left ? matrix.rows[j][i] : matrix.rows[i][j]) =
            left ? scale[j] * detail::conjugate(entry) : detail::magnitude(scale[j]) * entry;
      }
    }
    return matrix.matrix();
  }

  Vector product(const Matrix& A, Size rows, const Vector& x) {
    const auto in = view_of(x);
    const auto out = view_of(Vector(rows, number<Scalar>(nan<double>)));
    detail::apply_sweep<Space, Scalar>(this->context, A, detail::Sweep<Scalar>::product(in.data(), out.data()), 1);
    return items_of(out);
  }

  double distance(const Vector& x, const Vector& y) {
    const auto difference = view_of(x);
    axpy(this->context, -1, view_of(y), difference);
    return nrm2(this->context, difference) / nrm2(this->context, view_of(y));
  }

  /// Each smoothed level is R A P of the one above, and the first is the host's matrix with a unit diagonal.
  void expect_galerkin(const HostMatrix<Scalar>& host, const Amg<Scalar>& M) {
    const auto& levels = levels_of(M);
    const double tolerance = 200 * detail::unit_roundoff<RealOf<Scalar>>;
    ASSERT_GE(levels.size(), 3);
    const Vector x = random.values<Scalar>(host.rows());
    EXPECT_LE(distance(product(levels[0].A, host.rows(), x),
                       times(scale_of(M, true), times(host, times(scale_of(M, false), x)))),
              tolerance);

    for (std::size_t depth = 0; depth + 2 < levels.size(); ++depth) {
      const auto& fine = levels[depth];
      const auto& coarse = levels[depth + 1];
      const Vector y = random.values<Scalar>(coarse.rows);
      const Vector through = product(fine.R, coarse.rows, product(fine.A, fine.rows, product(fine.P, fine.rows, y)));
      EXPECT_LE(distance(through, product(coarse.A, coarse.rows, y)), tolerance) << "level " << depth;
    }
  }

  /// The vector lies in the range of the first prolongator: the normal equations find the coarse vector.
  void expect_reproduced(const Amg<Scalar>& M, Vector vector) {
    const auto& levels = levels_of(M);
    const auto& fine = levels[0];
    const Size coarse_rows = levels.at(1).rows;
    const HostMatrix<Scalar> scale = scale_of(M, false);
    for (Size i = fine.rows; i-- > 0;) {
      for (int k = scale.offsets[i] + 1; k < scale.offsets[i + 1]; ++k)
        vector[i] -= scale.values[k] * vector[scale.columns[k]];
      vector[i] /= scale.values[scale.offsets[i]];
    }
    const auto normal = [&](const auto& /*context*/, const auto& in, const auto& out) {
      Kokkos::deep_copy(out, view_of(product(fine.R, coarse_rows, product(fine.P, fine.rows, items_of(in)))));
    };
    const Kokkos::View<Scalar*> coarse("coarse", coarse_rows);
    SolveOptions options;
    options.rtol = 100 * detail::unit_roundoff<RealOf<Scalar>>;
    options.max_iterations = 300;
    static_cast<void>(cg(this->context, normal, view_of(product(fine.R, coarse_rows, vector)), coarse, options));
    EXPECT_LE(distance(product(fine.P, fine.rows, items_of(coarse)), vector),
              1e4 * detail::unit_roundoff<RealOf<Scalar>>);
  }

  AmgOptions exact(AmgEffort effort, int block = 1) {
    AmgOptions options;
    options.effort = effort;
    options.block = block;
    options.full_precision = true;
    return options;
  }

  /// Its weights spread widely, so that many links are weak.
  Assembly<Scalar> random_graph(int side, bool free) {
    const auto weights = random.values<double>(2 * side * side);
    return grid<Scalar>(
        side, [&](int x, int y, int axis) { return std::exp(3 * weights[2 * (y * side + x) + axis]); }, free);
  }
};
TYPED_TEST_SUITE(Levels, Scalars, );

constexpr std::array both_efforts{AmgEffort::light, AmgEffort::strong};

TYPED_TEST(Levels, MeetTheGalerkinIdentity) {
  for (const bool symmetric : {true, false}) {
    auto A = this->random_graph(on_fibers ? 45 : 200, false).matrix();
    const auto noise = this->random.template values<TypeParam>(A.offsets.back());
    for (std::size_t k = 0; !symmetric && k < noise.size(); ++k) A.values[k] *= TypeParam{1} + 0.2F * noise[k];
    for (const AmgEffort effort : both_efforts)
      this->expect_galerkin(A, Amg(this->context, A.csr(), this->exact(effort)));
  }
  for (const int dimensions : {2, 3}) {
    const Truss<TypeParam> truss(dimensions, dimensions == 2 ? 60 : 240, dimensions == 2 ? 30 : 3, false, this->random);
    const auto modes = rigid_body_modes<TypeParam>(this->context, truss.points());
    this->expect_galerkin(truss.stiffness,
                          Amg(this->context, truss.stiffness.csr(), modes, this->exact(AmgEffort::light, dimensions)));
  }
}

TYPED_TEST(Levels, FindTheLargestEigenvalueOfANarrowSpectrum) {
  for (const double link : {0.05, 0.1, 0.2, 0.5}) {
    auto A = line_matrix<TypeParam>(747);
    for (TypeParam& value : A.values) value = number<TypeParam>(detail::real_part(value) > 0 ? 1 : -link);
    const Amg M(this->context, A.csr(), this->exact(AmgEffort::light));
    const auto estimate = [&](double bound) {
      return detail::estimate_spectrum<Space, TypeParam>(this->context, this->levels_of(M)[0], A.rows(), true, bound,
                                                         nullptr);
    };
    const auto spectrum = estimate(inf<double>);
    EXPECT_EQ(estimate(2).largest == 2, link == 0.5);
    EXPECT_NEAR(spectrum.largest / (1 + 2 * link), 1.04, 0.011) << link;
  }
}

TYPED_TEST(Levels, ReproduceTheNullVectors) {
  const auto A = this->random_graph(20, true).matrix();
  for (const AmgEffort effort : both_efforts)
    this->expect_reproduced(Amg(this->context, A.csr(), this->exact(effort)), std::vector(A.rows(), TypeParam{1}));
  for (const int dimensions : {2, 3}) {
    const Truss<TypeParam> truss(dimensions, 14, dimensions == 2 ? 12 : 3, true, this->random);
    const auto modes = rigid_body_modes<TypeParam>(this->context, truss.points());
    const auto entries = items_of(Kokkos::View<TypeParam*>(modes.data(), modes.size()));
    const auto weights = this->random.template values<TypeParam>(modes.extent(1));
    std::vector<TypeParam> motion(modes.extent(0));
    for (std::size_t k = 0; k < entries.size(); ++k)
      motion[k / weights.size()] += entries[k] * weights[k % weights.size()];
    const double strain = nrm2(this->context, view_of(times(truss.stiffness, motion)));
    EXPECT_LE(strain, 1e3 * detail::unit_roundoff<RealOf<TypeParam>> * nrm2(this->context, view_of(motion)));
    for (const AmgEffort effort : both_efforts)
      this->expect_reproduced(Amg(this->context, truss.stiffness.csr(), modes, this->exact(effort, dimensions)),
                              motion);
  }
}

TEST(IndependentSet, IsTheGreedyOneAtDistanceTwo) {
  std::mt19937 engine(4);
  for (const int n : {1, 40, 700, on_fibers ? 6000 : 150000}) {
    Assembly<double> assembly(n);
    for (int edge = 0; edge < 2 * n; ++edge)
      assembly.link(static_cast<int>(engine() % n), static_cast<int>(engine() % n), 1);
    std::vector<std::uint32_t> keys(n);
    std::vector<int> order(n);
    for (int i = 0; i < n; ++i) keys[order[i] = i] = detail::vertex_key(i);
    std::sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] > keys[b]; });
    auto expected = keys;
    for (const int vertex : order) {
      if (expected[vertex] == detail::outside_set) continue;
      for (const auto& near : assembly.rows[vertex]) {
        for (const auto& far : assembly.rows[near.first]) expected[far.first] = detail::outside_set;
      }
      expected[vertex] = detail::in_set;
    }
    const auto states = view_of(keys);
    const auto graph = assembly.matrix().csr();
    detail::find_independent_set(Context(), detail::Pattern<int, int>(detail::arrays_of(graph)), states.data());
    EXPECT_EQ(items_of(states), expected);
  }
}

}  // namespace
}  // namespace keel::test
