// Problems that need more than the light hierarchy in floats, and must get it with no options.
#include "fixture.hpp"
#include "support/elements.hpp"

#include <keel/rigid_body_modes.hpp>

namespace keel::test {
namespace {

AmgOptions with_effort(AmgEffort effort) {
  AmgOptions options;
  options.effort = effort;
  return options;
}

template <class Scalar>
struct HardProblems : WithMultigrid<Scalar> {
  /// New values give the bits that they gave before, and a vector's cycle is the same among others.
  void expect_repeatable(const HostMatrix<Scalar>& host, Amg<Scalar>& M) {
    const auto r = this->random.template values<Scalar>(host.rows());
    const auto z = this->applied(M, r);
    auto other = host;
    for (Scalar& value : other.values) value *= number<Scalar>(-4);
    M.update_values(this->context, other.csr());
    const Kokkos::View<Scalar**, Kokkos::LayoutLeft> R("R", host.rows(), 2);
    const Kokkos::View<Scalar**, Kokkos::LayoutLeft> Z("Z", host.rows(), 2);
    const auto second = [](const auto& X) { return Kokkos::subview(X, Kokkos::ALL, 1); };
    Kokkos::deep_copy(second(R), view_of(r));
    M(this->context, R, Z);
    axpy(this->context, 0.25F, view_of(z), second(Z));
    EXPECT_LE(nrm2(this->context, second(Z)), 1e-2 * nrm2(this->context, view_of(z)));
    M.update_values(this->context, host.csr());
    EXPECT_TRUE(same_bits(this->applied(M, r), z));
  }
};
TYPED_TEST_SUITE(HardProblems, Scalars, );

TYPED_TEST(HardProblems, FlatCellsGetLines) {
  const auto A = boundary_layer<TypeParam>(on_fibers ? 8 : 16, this->single ? 30 : 1e4);
  Amg M(this->context, A.csr());
  EXPECT_EQ(std::pair(M.summary().effort, M.summary().smoother), std::pair(AmgEffort::strong, AmgSmoother::lines));
  EXPECT_LE(this->iterations(A, M), 13);
  this->expect_repeatable(A, M);
}

TYPED_TEST(HardProblems, AThinSlabGetsAFactoredInverse) {
  const Slab<TypeParam> slab(on_fibers ? 6 : 14, this->single ? 0.05 : 0.005, 0.3);
  Amg M(this->context, slab.stiffness.csr(), rigid_body_modes<TypeParam>(this->context, slab.points()));
  EXPECT_EQ(std::pair(M.summary().block, M.summary().smoother), std::pair(3, AmgSmoother::fsai));
  EXPECT_LE(this->iterations(slab.stiffness, M), 25);
  this->expect_repeatable(slab.stiffness, M);
}

TYPED_TEST(HardProblems, AFastVortexGetsALeastSquaresInverse) {
  const auto A = vortex<TypeParam>(on_fibers ? 20 : 60, 3e-4);
  Amg M(this->context, A.csr());
  EXPECT_EQ(M.summary().smoother, AmgSmoother::spai);
  EXPECT_LE(this->iterations(A, M, {}, Method::gmres), 30);
  this->expect_repeatable(A, M);
}

TYPED_TEST(HardProblems, LinesAreSolvedExactly) {
  AmgOptions smoothing = with_effort(AmgEffort::strong);
  smoothing.threshold = 2;
  smoothing.full_precision = true;
  const auto paths = scattered_paths<TypeParam>({1, 2, 3, 31, 32, 33, 128, 129, 500, 1}, {}, this->random);
  EXPECT_EQ(this->iterations(paths, Amg(this->context, paths.csr(), smoothing)), 1);
  // Opening a ring changes two eigenvalues.
  const auto rings = scattered_paths<TypeParam>({20}, {4, 300}, this->random);
  EXPECT_LE(this->iterations(rings, Amg(this->context, rings.csr(), smoothing)), 5);
}

using HardDoubles = WithMultigrid<double>;

TEST_F(HardDoubles, EasyProblemsKeepTheLightHierarchy) {
  const Truss<double> truss(3, 8, 4, false, random);
  for (const auto& A : {poisson<double>(24).matrix(), truss.stiffness}) {
    const AmgSummary summary = Amg(context, A.csr()).summary();
    EXPECT_EQ(std::pair(summary.effort, summary.single_precision), std::pair(AmgEffort::light, true));
  }
}

TEST_F(HardDoubles, TheAxesOfANodeDoNotMatter) {
  const Truss<double> truss(2, 16, 12, false, random);
  const auto modes = rigid_body_modes(context, truss.points());
  const int expected = iterations(truss.stiffness, Amg(context, truss.stiffness.csr(), modes));
  // The unknowns (u, v) of each node become (u - t v, v).
  const auto shears = random.values<double>(truss.stiffness.rows() / 2);
  const auto t = [&](Size row) { return 30 * shears[row / 2]; };
  Assembly<double> sheared(static_cast<int>(truss.stiffness.rows()));
  truss.stiffness.each(Op::none, [&](Size i, Size j, double value) {
    for (Size k = i; k <= (i | 1); ++k) {
      for (Size l = j; l <= (j | 1); ++l)
        sheared.rows[k][static_cast<int>(l)] += (k > i ? t(i) : 1) * value * (l > j ? t(j) : 1);
    }
  });
  auto entries = items_of(Kokkos::View<double*>(modes.data(), modes.size()));
  for (std::size_t k = 0; k < entries.size(); ++k)
    entries[k] -= k % 6 < 3 ? t(static_cast<Size>(k / 3)) * entries[k + 3] : 0;
  Kokkos::deep_copy(Kokkos::View<double*>(modes.data(), modes.size()), view_of(entries));
  const auto A = sheared.matrix();
  EXPECT_NEAR(iterations(A, Amg(context, A.csr(), modes, AmgOptions{2})), expected, 2);
}

TEST_F(HardDoubles, ElasticityMayBeNumberedByComponent) {
  const Truss<double> truss(3, 8, 4, false, random);
  const auto modes = rigid_body_modes(context, truss.points());
  const int nodes = static_cast<int>(truss.stiffness.rows() / 3);
  const auto moved = [&](Size row) { return static_cast<int>(row % 3 * nodes + row / 3); };
  Assembly<double> assembly(3 * nodes);
  truss.stiffness.each(Op::none, [&](Size i, Size j, double value) { assembly.rows[moved(i)][moved(j)] = value; });
  const auto by_node = items_of(Kokkos::View<double*>(modes.data(), modes.size()));
  auto entries = by_node;
  for (int k = 0; k < 18 * nodes; ++k) entries[moved(k / 6) * 6 + k % 6] = by_node[k];
  const auto by_component = view_of(entries);

  const auto r = random.values<double>(3 * Size{nodes});
  const auto z = applied(Amg(context, truss.stiffness.csr(), modes), r);
  auto moved_r = r;
  auto moved_z = z;
  for (int i = 0; i < 3 * nodes; ++i) std::tie(moved_r[moved(i)], moved_z[moved(i)]) = std::pair(r[i], z[i]);
  for (const auto& vectors : {modes, decltype(modes)(by_component.data(), 3 * nodes, 6)})
    EXPECT_TRUE(same_bits(applied(Amg(context, assembly.matrix().csr(), vectors), moved_r), moved_z));

  assembly.rows[nodes + 2][nodes + 2] = 0;
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, detail::concatenate("row ", nodes + 2, " "),
                      [&] { return Amg(context, assembly.matrix().csr()); }));
}

/// Stiff squares in a soft plate.
Assembly<double> inclusions(double contrast, bool free) {
  const auto is_stiff = [](int x, int y) { return x % 10 >= 5 && y % 10 >= 5; };
  const auto weight = [&](int x, int y, int axis) {
    return is_stiff(x, y) && is_stiff(x + 1 - axis, y + axis) ? contrast : 1;
  };
  return grid<double>(on_fibers ? 30 : 200, weight, free);
}

TEST_F(HardDoubles, FloatsAreLeftWhereTheyAreNotSafe) {
  for (const double contrast : {1e3, 1e7, 1e9}) {
    const auto A = inclusions(contrast, false).matrix();
    const Amg M(context, A.csr());
    AmgOptions exact;
    exact.full_precision = true;
    EXPECT_LE(iterations(A, M), iterations(A, Amg(context, A.csr(), exact)) + 2) << contrast;
    EXPECT_TRUE(contrast == 1e7 || M.summary().single_precision == (contrast < 1e7)) << contrast;
  }
}

TEST_F(HardDoubles, RoundingDoesNotHideANullSpace) {
  for (const double noise : {-1e-16, 1e-16, 1e-15}) {
    auto assembly = inclusions(1e5, true);
    for (int i = 0; i < static_cast<int>(assembly.rows.size()); ++i) assembly.rows[i][i] *= 1 + 2 * noise;
    const auto A = assembly.matrix();
    const auto b = times(A, random.values<double>(A.rows()));
    for (const bool full_precision : {false, true}) {
      AmgOptions options;
      options.full_precision = full_precision;
      const Amg M(context, A.csr(), options);
      EXPECT_LE(nrm2(context, view_of(applied(M, b))), 10 * std::sqrt(A.rows())) << noise << ' ' << full_precision;
      EXPECT_LE(iterations(A, M, b), 14) << noise << ' ' << full_precision;
    }
  }
}

TEST_F(HardDoubles, AnExpanderDoesNotFillItsCoarseLevels) {
  const int n = on_fibers ? 3000 : 20000;
  Assembly<double> graph(n);
  for (int i = 0; i < n; ++i) {
    graph.rows[i][i] += 1e-3;
    for (int k = 0; k < 3; ++k) graph.link(i, static_cast<int>(random.below(n)), 1);
  }
  const auto A = graph.matrix();
  const Amg M(context, A.csr());
  EXPECT_LT(M.summary().operator_complexity, 2);
  EXPECT_LE(iterations(A, M), 12);
}

}  // namespace
}  // namespace keel::test
