#include "fixture.hpp"
#include "support/hierarchy.hpp"
#include "support/members.hpp"
#include "support/models.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_operations.hpp>
#include <keel/rigid_body_modes.hpp>

namespace keel::test {
namespace {

constexpr int grid_side = on_fibers ? 20 : 48;

template <class Scalar>
using Multigrid = WithMultigrid<Scalar>;
TYPED_TEST_SUITE(Multigrid, Scalars, );

TYPED_TEST(Multigrid, TakesFewIterationsAtEverySizeOnHardCoefficients) {
  const auto decades = this->random.template values<double>(1024);
  const std::function<double(int, int, int)> weights[] = {
      [](int, int, int) { return 1.0; }, [](int, int, int axis) { return axis == 0 ? 1 : 1e-3; },
      [&](int x, int y, int axis) {
        const auto cell = [&](int i, int j) {
          return std::pow(10, (this->single ? 1 : 3) * decades[i / 8 * 32 + j / 8]);
        };
        return 2 / (1 / cell(x, y) + 1 / cell(x + 1 - axis, y + axis));
      }};
  for (const auto& weight : weights) {
    EXPECT_LE(this->iterations(grid<TypeParam>(grid_side, weight).matrix()), 16);
    EXPECT_LE(this->iterations(grid<TypeParam>(on_fibers ? 3 * grid_side / 2 : 4 * grid_side, weight).matrix()), 24);
  }
}

TYPED_TEST(Multigrid, TheDirectSolverCanTakeTheLastLevel) {
  constexpr int side = on_fibers ? 18 : 96;
  const auto A = grid<TypeParam>(side, [](int, int, int) { return 1.0; }).matrix();
  for (const Size rows : {A.rows(), std::max<Size>(A.rows() / 3, 300)}) {
    AmgOptions options;
    options.direct_rows = rows;
    Amg M(this->context, A.csr(), options);
    M.update_values(this->context, A.csr());
    EXPECT_EQ(M.summary().levels.size(), rows == A.rows() ? 1U : 2U);
    EXPECT_LE(this->iterations(A, M), rows == A.rows() ? 3 : 12);
    const auto singular = line_matrix<TypeParam>(400, true);
    EXPECT_LE(this->iterations(singular, Amg(this->context, singular.csr(), options)), 12);
  }
}

TYPED_TEST(Multigrid, ServesBilinearElementsThatAreStretched) {
  constexpr int n = grid_side;
  for (const double aspect : {1.0, 3.0, 100.0}) {
    const auto stiffness = [](int d) { return d == 0 ? 2.0 : -1.0; };
    const auto mass = [](int d) { return d == 0 ? 4.0 : 1.0; };
    Assembly<TypeParam> assembly(n * n);
    for (int i = 0; i < n * n; ++i) {
      for (int dy = i < n ? 0 : -1; dy <= (i + n < n * n ? 1 : 0); ++dy) {
        for (int dx = i % n == 0 ? 0 : -1; dx <= (i % n + 1 < n ? 1 : 0); ++dx)
          assembly.rows[i][i + dy * n + dx] =
              number<TypeParam>(aspect * stiffness(dx) * mass(dy) + mass(dx) * stiffness(dy) / aspect);
      }
    }
    EXPECT_LE(this->iterations(assembly.matrix()), 20) << aspect;
  }
}

TYPED_TEST(Multigrid, ServesConvection) {
  for (const double peclet : {0.1, 2.0, 50.0}) {
    auto assembly = poisson<TypeParam>(grid_side);
    for (int i = 0; i < grid_side * grid_side; ++i) {
      for (const int upwind : {i % grid_side > 0 ? i - 1 : -1, i - grid_side}) {
        assembly.rows[i][i] += number<TypeParam>(peclet);
        if (upwind >= 0) assembly.rows[i][upwind] -= number<TypeParam>(peclet);
      }
    }
    EXPECT_LE(this->iterations(assembly.matrix(), Method::gmres), 30) << peclet;
  }
}

TYPED_TEST(Multigrid, AVortexTakesNoMoreIterationsOnAFinerGrid) {
  const auto vortex = [](int n) {
    auto assembly = poisson<TypeParam>(n);
    const double step = std::acos(-1.0) / n;
    for (int i = 0; i < n * n; ++i) {
      const std::div_t place = std::div(i, n);
      const double x = (place.rem + 0.5) * step;
      const double y = (place.quot + 0.5) * step;
      for (const auto& [speed, stride] :
           {std::pair(std::sin(x) * std::cos(y), 1), std::pair(-std::cos(x) * std::sin(y), n)}) {
        const auto upwind = assembly.rows[i].find(speed > 0 ? i - stride : i + stride);
        assembly.rows[i][i] += number<TypeParam>(std::abs(speed));
        if (upwind != assembly.rows[i].end()) upwind->second -= number<TypeParam>(std::abs(speed));
      }
    }
    return assembly.matrix();
  };
  const int coarse = this->iterations(vortex(2 * grid_side), Method::gmres);
  EXPECT_LE(coarse, 20);
  if (!on_fibers) {
    EXPECT_LE(this->iterations(vortex(4 * grid_side), Method::gmres), 1.3 * coarse + 1);
  }
}

TYPED_TEST(Multigrid, TheCycleIsHermitianAndDefiniteAndRepeats) {
  for (int trial = 0; trial < (on_fibers ? 2 : 6); ++trial) {
    const auto weights = this->random.template values<double>(2 * grid_side * grid_side);
    auto assembly = grid<TypeParam>(
        grid_side, [&](int x, int y, int axis) { return std::exp(2 * weights[2 * (y * grid_side + x) + axis]); });
    // Further links, which for a complex scalar turn the phase.
    const TypeParam phase =
        detail::is_complex<TypeParam> ? number<TypeParam>(std::cos(0.05), std::sin(0.05)) : TypeParam{1};
    for (int i = 0; i + grid_side + 1 < grid_side * grid_side; i += 1 + trial)
      assembly.link(i, i + grid_side + 1, 0.5, phase);
    const auto A = assembly.matrix();
    AmgOptions options;
    options.full_precision = trial % 2 == 1;
    const Amg M(this->context, A.csr(), options);
    ASSERT_GE(M.summary().levels.size(), 2);
    EXPECT_EQ(M.summary().single_precision, this->single || !options.full_precision);

    const auto u = this->random.template values<TypeParam>(A.rows());
    const auto v = this->random.template values<TypeParam>(A.rows());
    const auto Mu = this->applied(M, u);
    const auto Mv = this->applied(M, v);
    const auto inner = [&](const auto& x, const auto& y) {
      return dot(this->context, view_of(x), view_of(y), Precision::extended);
    };
    const double scale = std::sqrt(detail::real_part(inner(u, Mu)) * detail::real_part(inner(v, Mv)));
    EXPECT_GT(detail::real_part(inner(u, Mu)), 0);
    EXPECT_LE(detail::magnitude(inner(u, Mv) - inner(Mu, v)), (M.summary().single_precision ? 1e-5 : 1e-13) * scale);
    EXPECT_TRUE(same_bits(Mu, this->applied(Amg(Context(), A.csr(), options), u)));
    EXPECT_LE(this->iterations(A, M), 25);
  }
}

TYPED_TEST(Multigrid, ADeepCycleWithRepeatedLevelsIsHermitianToo) {
  const auto A = poisson<TypeParam>(on_fibers ? 180 : 400).matrix();
  const Amg M(this->context, A.csr());
  const auto& levels = hierarchy_of(M).cycle.lower;
  // The last level is visited once, whatever its flag says.
  ASSERT_TRUE(std::any_of(levels.begin(), levels.end() - 1, [](const auto& level) { return level.repeated; }));
  const auto u = this->random.template values<TypeParam>(A.rows());
  const auto v = this->random.template values<TypeParam>(A.rows());
  const auto Mu = view_of(this->applied(M, u));
  const auto Mv = view_of(this->applied(M, v));
  const auto inner = [&](const auto& x, const auto& y) { return dot(this->context, x, y, Precision::extended); };
  const double scale = std::sqrt(detail::real_part(inner(view_of(u), Mu)) * detail::real_part(inner(view_of(v), Mv)));
  EXPECT_LE(detail::magnitude(inner(view_of(u), Mv) - inner(Mu, view_of(v))), 1e-4 * scale);
}

TYPED_TEST(Multigrid, ScaleAndSignChangeFewIterations) {
  const auto weights = this->random.template values<double>(2 * grid_side * grid_side);
  const auto plain = grid<TypeParam>(grid_side, [&](int x, int y, int axis) {
                       return std::exp(weights[2 * (y * grid_side + x) + axis]);
                     }).matrix();
  const auto plain_b = times(plain, this->random.template values<TypeParam>(plain.rows()));
  const int expected = this->iterations(plain, Amg(this->context, plain.csr()), plain_b);
  const double far = this->single ? 1e20 : 1e100;
  for (const double factor : {-1.0, far, -1 / far}) {
    auto A = plain;
    for (TypeParam& value : A.values) value *= number<TypeParam>(factor);
    const Amg M(this->context, A.csr());
    EXPECT_TRUE(M.summary().single_precision);
    EXPECT_NEAR(this->iterations(A, M), expected, 2) << factor;
  }

  // Each unknown gets a unit of its own.
  auto units = this->random.template values<double>(plain.rows());
  for (double& unit : units) unit = std::pow(10, (this->single ? 2 : 30) * unit);
  auto A = plain;
  auto b = plain_b;
  Size k = 0;
  plain.each(Op::none,
             [&](Size i, Size j, TypeParam value) { A.values[k++] = value * number<TypeParam>(units[i] * units[j]); });
  for (Size i = 0; i < A.rows(); ++i) b[i] *= number<TypeParam>(units[i]);
  EXPECT_LE(this->iterations(A, Amg(this->context, A.csr()), b), 1.4 * expected + 1);
}

TYPED_TEST(Multigrid, BearsNullSpaces) {
  EXPECT_LE(this->iterations(poisson<TypeParam>(grid_side, true).matrix()), 16);
  // Many free pieces, each of which shrinks to one coarse unknown.
  Assembly<TypeParam> pieces(3000);
  for (int i = 0; i < 3000; ++i) {
    if (i % 5 > 0) pieces.link(i - 1, i, 1 + 0.1 * (i % 7));
  }
  EXPECT_LE(this->iterations(pieces.matrix()), 16);
}

TYPED_TEST(Multigrid, RigidBodyModesMakeElasticityEasyInEveryFormat) {
  for (const int dimensions : {2, 3}) {
    const int length = on_fibers || this->single ? 14 : 60;
    const Truss<TypeParam> truss(dimensions, length, dimensions == 2 ? 12 : on_fibers ? 3 : 5, false, this->random);
    const auto& host = truss.stiffness;
    const auto modes = rigid_body_modes<TypeParam>(this->context, truss.points());
    AmgOptions options;
    options.block = dimensions;
    const Amg M(this->context, host.csr(), modes, options);
    const int with_modes = this->iterations(host, M);
    EXPECT_LE(with_modes, 25);
    EXPECT_LE((length == 60 ? 1.5 : 1) * with_modes, this->iterations(host, Amg(this->context, host.csr(), options)));

    const auto r = this->random.template values<TypeParam>(host.rows());
    const auto blocks = to_bsr(this->context, host.csr(), {dimensions, BlockOrder::column_major, 1});
    // A compiler may fuse other products for blocks in the other order, so these agree only to a float's rounding.
    const auto z = view_of(this->applied(M, r));
    const auto difference = view_of(this->applied(Amg(this->context, blocks, modes), r));
    axpy(this->context, -1, z, difference);
    EXPECT_LE(nrm2(this->context, difference), 1e-3 * nrm2(this->context, z));
    const auto sparser = drop_small(this->context, host.csr(), 0.05);
    EXPECT_TRUE(same_bits(this->applied(Amg(this->context, sparser, modes, options), r),
                          this->applied(Amg(this->context, to_bsr(this->context, sparser, {dimensions}), modes), r)));
  }
}

TYPED_TEST(Multigrid, TakesAnyNumberOfVectorsDependentOrNot) {
  const auto A = poisson<TypeParam>(grid_side).matrix();
  for (int count = 1; count <= 6; ++count) {
    std::vector<TypeParam> entries;
    for (int i = 0; i < A.rows(); ++i) {
      const double x = i % grid_side;
      const double y = std::floor(i / double{grid_side});
      const std::array<double, 6> all{1, x, 2 - 3 * x, y, 0, x * y};
      for (int k = 0; k < count; ++k) entries.push_back(number<TypeParam>(all.at(k)));
    }
    const auto vectors = view_of(entries);
    const Kokkos::View<TypeParam**, Kokkos::LayoutRight> by_rows(vectors.data(), A.rows(), count);
    EXPECT_LE(this->iterations(A, Amg(this->context, A.csr(), by_rows)), 16) << count;
  }
  // Pairs of rows cannot hold three independent vectors.
  Assembly<TypeParam> pairs(600);
  for (int i = 0; i < 600; i += 2) {
    pairs.link(i, i + 1, 1);
    pairs.rows[i][i] += number<TypeParam>(0.01 * (1 + i % 9));
  }
  const auto vectors = view_of(this->random.template values<TypeParam>(1800));
  const Kokkos::View<TypeParam**, Kokkos::LayoutLeft> three(vectors.data(), 600, 3);
  EXPECT_LE(this->iterations(pairs.matrix(), Amg(this->context, pairs.matrix().csr(), three)), 40);
}

TYPED_TEST(Multigrid, StopsCoarseningWhereThereIsNothingToGain) {
  const int n = on_fibers ? 3000 : 100000;
  const auto identity = with_pattern<TypeParam>(n, n, [](Size i) { return std::set{i}; });
  const Amg M(this->context, identity.csr());
  EXPECT_EQ(M.summary().levels.size(), 1);
  EXPECT_LE(M.summary().bytes, 5 * n * sizeof(TypeParam));
  EXPECT_LE(this->iterations(identity, M), 2);  // The cycle rounds r to a float.

  AmgOptions options;
  options.threshold = 2;
  const auto A = poisson<TypeParam>(20).matrix();
  const Amg smoother(this->context, A.csr(), options);
  EXPECT_EQ(smoother.summary().levels.size(), 1);
  EXPECT_LE(this->iterations(A, smoother), 60);

  for (const int rows : {1, 2, 17}) EXPECT_LE(this->iterations(line_matrix<TypeParam>(rows)), 2);
  EXPECT_TRUE(this->applied(Amg(this->context, CsrMatrix<TypeParam>()), {}).empty());
}

TYPED_TEST(Multigrid, DirichletRowsAndADenseRowStayOutOfTheAggregates) {
  const int n = on_fibers ? 30 : 300;
  auto assembly = poisson<TypeParam>(n);
  const Size plain = Amg(this->context, assembly.matrix().csr()).summary().levels.at(1).nnz;
  assembly.rows.emplace_back();
  for (int i = 0; i < n * n; ++i) assembly.link(i, n * n, 1e-4);
  for (int i = 0; i < n; ++i) assembly.rows[i] = {{i, TypeParam{1}}};
  const auto A = assembly.matrix();
  const Amg M(this->context, A.csr());
  EXPECT_LE(M.summary().levels.at(1).nnz, 1.1 * plain);
  EXPECT_LE(this->iterations(A, M, {}, Method::gmres), 25);
}

TYPED_TEST(Multigrid, NewValuesKeepTheAggregatesAndAllocateNothingAgain) {
  auto A = poisson<TypeParam>(grid_side).matrix();
  Amg M(this->context, A.csr());
  const Amg copy = M;
  const AmgSummary before = M.summary();
  const auto r = this->random.template values<TypeParam>(A.rows());
  const auto z = this->applied(M, r);

  const auto other =
      grid<TypeParam>(grid_side, [](int x, int y, int) { return 1 + 0.3 * x + std::sin(y) / 2; }).matrix();
  M.update_values(this->context, other.csr());
  EXPECT_LE(this->iterations(other, copy), 16);
  EXPECT_EQ(std::pair(M.summary().bytes, M.summary().levels.at(1).nnz),
            std::pair(before.bytes, before.levels.at(1).nnz));
  const auto first = A.csr();
  EXPECT_EQ(activity_of([&] { M.update_values(this->context, first); }).allocations, 0);
  EXPECT_TRUE(same_bits(this->applied(copy, r), z));

  const auto in = view_of(r);
  const auto out = view_of(z);
  const Activity cycle = activity_of([&] { M(this->context, in, out); });
  EXPECT_EQ(std::pair(cycle.allocations, cycle.copies), std::pair(0, 0));
  EXPECT_LE(cycle.kernels, 6 * before.levels.size() + 2);

  A.values[A.offsets[7]] = number<TypeParam>(nan<double>);
  EXPECT_TRUE(refuses(ErrorCode::bad_pivot, "row 7 (counted from 0) has entries that are not finite",
                      [&] { M.update_values(this->context, A.csr()); }));
  EXPECT_TRUE(same_bits(this->applied(M, r), z));
  A.columns[2] += 1;
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "pattern", [&] { M.update_values(this->context, A.csr()); }));
  expect_member("Amg", M, [&](const auto& member) { member(this->context, in, out); });
}

TYPED_TEST(Multigrid, BadInputIsRefusedWithItsRow) {
  auto saddle = poisson<TypeParam>(4);
  saddle.rows.push_back({{0, TypeParam{1}}});
  saddle.rows[0][16] = 1;
  const auto A = poisson<TypeParam>(4).matrix().csr();
  const auto refused = [&](ErrorCode code, const char* text, const auto&... arguments) {
    return refuses(code, text, [&] { return Amg(this->context, arguments...); });
  };
  EXPECT_TRUE(refused(ErrorCode::bad_pivot, "row 16 (counted from 0) has a diagonal entry that is zero",
                      saddle.matrix().csr()));
  EXPECT_TRUE(refused(ErrorCode::invalid_size, "A.cols()", from_rows<TypeParam>({{1, 2}}).csr()));
  EXPECT_TRUE(refused(ErrorCode::invalid_size, "nodes of 3 unknowns do not fit", A, AmgOptions{3}));
  EXPECT_TRUE(refused(ErrorCode::invalid_value, "threshold", A, AmgOptions{1, nan<double>}));
  EXPECT_TRUE(refused(ErrorCode::invalid_size, "near_null.extent(0) is 2", A, vector_of<TypeParam>({1, 1})));
  std::vector<double> vector(16, 1);
  vector[9] = inf<double>;
  EXPECT_TRUE(
      refused(ErrorCode::invalid_value, "row 9 (counted from 0) of the near-null", A, vector_of<TypeParam>(vector)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "4 columns",
                      [&] { return rigid_body_modes(this->context, Kokkos::View<double**>("points", 3, 4)); }));
}

TEST(MultigridSummary, PrintsAsATableAndOtherIndexTypesGiveTheSameLevels) {
  const auto host = poisson<double>(20).matrix();
  AmgOptions options;
  std::vector<Size> seen;
  options.monitor = [&](const AmgLevel& level) { seen.push_back(level.rows); };
  const AmgSummary summary = Amg(Context(), host.csr<std::int64_t, std::uint32_t>(), options).summary();
  ASSERT_EQ(summary.levels.size(), 2);
  EXPECT_THAT(seen, testing::ElementsAre(400, summary.levels[1].rows));
  EXPECT_EQ(summary.levels[1].nnz, Amg(Context(), host.csr()).summary().levels.at(1).nnz);
  EXPECT_DOUBLE_EQ(summary.operator_complexity, 1 + static_cast<double>(summary.levels[1].nnz) / 1920);
  EXPECT_THAT(detail::concatenate(summary),
              testing::StartsWith("level         rows      entries\n    0          400         1920\n"));
}

}  // namespace
}  // namespace keel::test
