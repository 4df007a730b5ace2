#include "support/outside_data.hpp"
#include "support/triangles.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_file.hpp>

namespace keel::test {
namespace {

constexpr std::array every_op{Op::none, Op::transpose, Op::conjugate_transpose};
constexpr std::array every_schedule{Schedule::automatic, Schedule::levels};

/// Both triangles are filled, as in a full matrix.
HostMatrix<double> random_pattern(Size rows, int per_row, Size reach, bool whole_diagonal, Random& random) {
  return with_pattern<double>(rows, rows, [&](Size i) {
    std::set<Size> columns;
    for (Size k = random.below(2 * per_row + 1); k > 0; --k) columns.insert(i - reach + random.below(2 * reach + 1));
    if (whole_diagonal || i % 3 == 0) columns.insert(i);
    return columns;
  });
}

/// Lines of random lengths, whose rows also reach into the planes on either side.
HostMatrix<double> planes_of_lines(Random& random) {
  constexpr Size plane = 2500;
  return with_pattern<double>(4 * plane, 4 * plane, [&](Size i) {
    std::set<Size> columns{i - plane + random.below(9), i, i + plane - random.below(9)};
    for (const Size side : {-1, 1}) {
      if (random.below(20) > 0) columns.insert({i + side, i + side * (1 + random.below(20) / 19)});
    }
    return columns;
  });
}

template <class Scalar>
struct Trsm : WithContext<Scalar> {
  Random random{1};

  template <class Choices>
  auto any_of(const Choices& choices) {
    return choices.at(random.below(choices.size()));
  }

  /// Solves under both schedules, which must agree to the bit. What the arguments leave open is drawn.
  void check(const HostBlocks<Scalar>& host, TrsmOptions options, Op op, Size sides, Op op_x, bool in_place) {
    if (skips_case()) return;
    SCOPED_TRACE(testing::Message() << host.pattern.rows() << " rows of " << host.format.size << ", " << sides
                                    << " sides, triangle " << static_cast<int>(options.triangle) << ", diagonal "
                                    << static_cast<int>(options.diagonal) << ", ops " << static_cast<int>(op)
                                    << static_cast<int>(op_x));
    const WithOp A{host.bsr(), op};
    Sides<Scalar> X{A.matrix.rows(), sides, op_x, random.below(3)};
    Sides<Scalar> B = in_place ? X : Sides<Scalar>{X.rows, sides, any_of(every_op), random.below(3)};
    B.randomise(random);
    const auto alpha = random.values<Scalar>(1);
    const auto alpha_on_device = view_of(alpha);
    for (const Schedule schedule : every_schedule) {
      options.schedule = schedule;
      const auto b = view_of(B.items);
      const auto x = in_place ? b : view_of(std::vector(X.items.size(), poison<Scalar>));
      if (schedule == Schedule::automatic) {
        ASSERT_EQ(trsm(this->context, options, alpha[0], A, B.in(b), X.in(x)).zero_pivot, std::nullopt);
        X.items = items_of(x);
        expect_substitution(host, op, options, alpha[0], B, X);
      } else {
        const auto pivot = view_of<std::int64_t>({7});
        trsm(this->context, TrsmPlan(this->context, A, options), Kokkos::subview(alpha_on_device, 0), A, B.in(b),
             X.in(x), Kokkos::subview(pivot, 0));
        EXPECT_THAT(items_of(pivot), ElementsAre(-1));
        EXPECT_TRUE(same_bits(items_of(x), X.items));
      }
      EXPECT_TRUE(in_place || same_bits(items_of(b), B.items));
    }
  }

  void check_random(const HostMatrix<double>& pattern, int block, Size sides, const TrsmOptions& options, Op op) {
    const BlockFormat format{block, any_of(std::vector<BlockOrder>{BlockOrder::row_major, BlockOrder::column_major}),
                             any_of(std::vector<int>{0, 1})};
    check(random_triangle<Scalar>(pattern, format, options, random), options, op, sides, any_of(every_op),
          random.below(2) == 0);
  }
};
TYPED_TEST_SUITE(Trsm, Scalars, );

TYPED_TEST(Trsm, MeetsItsBackwardErrorWithEveryOption) {
  constexpr std::array counts{0, 1, 1, 1, 2, 3, 4, 8, 12, 16, 18, 27, 32, 41, 57, 63, 65, 135, 153, 175, 280, 316};
  for (const int block : {1, 2, 3, 4, 5, 6, 7, 9, 11, 12, 14, 15, 16, 19, 22, 23, 27, 33, 52, 71}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      for (const Diagonal diagonal : {Diagonal::triangular, Diagonal::unit, Diagonal::whole}) {
        for (const Op op : every_op) {
          const int sides = this->any_of(counts);
          const Size rows =
              std::min(this->any_of(std::vector<int>{1, 2, 8, 50, 124}), 30000 / (block * block * (sides + 4)) + 2);
          this->check_random(random_pattern(rows, block == 1 ? 9 : 3, 12, diagonal != Diagonal::unit, this->random),
                             block, sides, {triangle, diagonal}, op);
        }
      }
    }
  }
}

TYPED_TEST(Trsm, SolvesWideLevelsAndLongRows) {
  for (const auto& [rows, block, sides] : {std::tuple{37017, 1, 1}, {37017, 2, 3}, {9381, 3, 18}, {1500, 9, 2}}) {
    for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
      this->check_random(random_pattern(rows, 1, rows, true, this->random), block, sides, {triangle},
                         this->any_of(every_op));
    }
  }
  // Two levels, each of which fills the space.
  const Size wide = 2 * detail::resident_threads(this->context.space()) + 101;
  const auto comb =
      with_pattern<double>(wide, wide, [](Size i) { return i % 2 == 0 ? std::set{i} : std::set{i - 1, i, i + 1}; });
  this->check_random(comb, 1, 1, {Triangle::lower, Diagonal::whole}, Op::none);
  this->check_random(comb, 1, 2, {Triangle::upper}, Op::conjugate_transpose);
  const auto arrow = with_pattern<double>(3000, 3000, [](Size i) {
    std::set<Size> columns{0, i};
    for (Size j = 0; i == 2999 && j < i; ++j) columns.insert(j);
    return columns;
  });
  for (const Op op : {Op::none, Op::transpose}) this->check_random(arrow, 1, 2, {}, op);
  this->check_random(with_pattern<double>(0, 0, nullptr), 3, 2, {}, Op::transpose);
  this->check_random(with_pattern<double>(9, 9, [](Size) { return std::set<Size>(); }), 3, 2,
                     {Triangle::lower, Diagonal::unit}, Op::none);
}

TYPED_TEST(Trsm, SolvesNarrowLevelsOfRowsWithManyDependencies) {
  for (const auto& [block, sides] : {std::pair{1, 1}, {1, 5}, {2, 7}, {3, 1}, {3, 16}, {5, 9}}) {
    for (const int per_row : {10, 50}) {
      const Triangle triangle = per_row == 10 ? Triangle::lower : Triangle::upper;
      this->check_random(random_pattern(200, per_row, 90, true, this->random), block, sides, {triangle},
                         this->any_of(every_op));
    }
  }
}

TYPED_TEST(Trsm, SolvesWideLevelsOfChains) {
  const auto pattern = planes_of_lines(this->random);
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    for (const Op op : {Op::none, Op::conjugate_transpose})
      this->check_random(pattern, 4, op == Op::none ? 1 : 9, {triangle}, op);
  }
}

TYPED_TEST(Trsm, ReportsTheSmallestZeroPivotUntilItIsRepaired) {
  const auto band = [](Size without) {
    return with_pattern<double>(
        40, 40, [=](Size i) { return i == without ? std::set{i - 1, i + 1} : std::set{i - 1, i, i + 1}; });
  };
  for (const int block : {1, 3, 19}) {
    for (int k = 0; k < 16; ++k) {
      const TrsmOptions options{k % 2 == 0 ? Triangle::lower : Triangle::upper,
                                k / 2 % 2 == 0 ? Diagonal::triangular : Diagonal::whole, every_schedule.at(k / 4 % 2)};
      const int base = static_cast<int>(this->random.below(2));
      const std::optional<Size> structural = k / 8 == 0 ? std::nullopt : std::optional<Size>(30 + base);
      auto host = random_triangle<TypeParam>(band(structural ? 30 : -1), {block, BlockOrder::row_major, base}, options,
                                             this->random);
      const WithOp good{host.bsr(), this->any_of(every_op)};
      host.each([&](Size i, Size /*j*/, Size place) {
        if (i == 8 * block - 1 || i == 35 * block) host.values[place] = 0;
      });
      const TrsmPlan plan(this->context, good, options);
      const auto x = view_of(std::vector(40 * block, TypeParam{1}));
      EXPECT_EQ(plan.zero_pivot(), structural);
      EXPECT_EQ(trsm(this->context, plan, 1, WithOp{host.bsr(), good.op}, x, x).zero_pivot, 7 + base);
      EXPECT_EQ(trsm(this->context, plan, 1, good, x, x).zero_pivot, structural);
    }
  }
}

TYPED_TEST(Trsm, PassesNaNThroughWhateverItsBits) {
  const auto L = from_rows<TypeParam>({{1, 0}, {1, 1}}).csr();
  for (const TypeParam bad : {nan<TypeParam>, inf<TypeParam>, detail::Mailbox<TypeParam>::mark()}) {
    for (const Diagonal diagonal : {Diagonal::triangular, Diagonal::unit}) {
      const auto x = view_of<TypeParam>({bad, 1});
      EXPECT_EQ(trsm(this->context, {Triangle::lower, diagonal}, 1, L, x, x).zero_pivot, std::nullopt);
      for (const TypeParam& item : items_of(x)) EXPECT_FALSE(detail::is_finite(item));
    }
  }
  auto host = random_triangle<TypeParam>(random_pattern(9, 3, 4, true, this->random), {20}, {}, this->random);
  host.values.assign(host.values.size(), detail::Mailbox<TypeParam>::mark());
  const auto x = view_of(std::vector(180, detail::Mailbox<TypeParam>::mark()));
  EXPECT_EQ(trsm(this->context, {Triangle::lower, Diagonal::whole}, 1, host.bsr(), x, x).zero_pivot, std::nullopt);
  const auto y = vector_of<TypeParam>({1, 1});
  EXPECT_EQ(trsm(this->context, {}, 1, from_rows<TypeParam>({{1, 0}, {1, 0}}).csr(), y, y).zero_pivot, 1);
}

TEST(TrsmPlan, TakesFewLaunchesForADeepChain) {
  const int n = on_fibers ? 1000 : 200000;
  auto host = with_pattern<double>(n, n, [](Size i) { return std::set{i - 1}; });
  host.values.assign(n - 1, -1);
  const auto A = host.csr();
  std::vector<double> expected(n);
  std::iota(expected.begin(), expected.end(), 1);
  for (const Schedule schedule : every_schedule) {
    const auto x = view_of(std::vector(n, 1.0));
    EXPECT_LT(
        activity_of([&] { return trsm(Space(), {Triangle::lower, Diagonal::unit, schedule}, 1, A, x, x); }).kernels,
        40);
    EXPECT_TRUE(items_of(x) == expected);
  }
}

/// For each row, where its run starts in the schedule.
template <class Schedule>
std::vector<Size> runs_on_cpu(const Context<>& context, const Schedule& schedule) {
  std::vector<Size> run_of(schedule.row_count, -1);
  if constexpr (detail::on_cpu<Space>) {
    detail::for_each_run_on_cpu(context, "runs", schedule, 1, [&](Size first, Size last, Size /*part*/) {
      for (Size position = first; position < last; ++position) run_of[schedule.rows[position].row] = first;
    });
  }
  return run_of;
}

TEST(TrsmPlan, GivesACpusThreadsWholeChains) {
  const Context context;
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is static only in older Kokkos
  if (!detail::on_cpu<Space> || context.space().concurrency() == 1) GTEST_SKIP() << "it needs a CPU's threads";
  Random random(4);
  const auto A = planes_of_lines(random).csr();
  for (const Triangle triangle : {Triangle::lower, Triangle::upper}) {
    const auto schedule = detail::schedule_rows(context, detail::blocks_of(A), 4, Op::none, triangle, false);
    const std::vector<Size> run_of = runs_on_cpu(context, schedule);
    EXPECT_GT(std::set(run_of.begin(), run_of.end()).size(), 2 * schedule.stages->size());
    for (const detail::Stage& stage : *schedule.stages) {
      for (Size position = stage.first_row; position < stage.last_row; ++position) {
        const auto& row = schedule.rows[position];
        ASSERT_GE(run_of[row.row], stage.first_row);
        for (int k = 0; k < row.dependency_count; ++k) {
          const Size run = run_of[schedule.dependencies[row.first_dependency + k].column];
          ASSERT_TRUE(run < stage.first_row || run == run_of[row.row]) << "row " << row.row;
        }
      }
    }
  }
}

TEST(TrsmPlan, RepeatsToTheBitInItsOwnWorkspace) {
  Random random(2);
  for (const auto& [block, diagonal] : {std::pair{3, Diagonal::triangular}, {8, Diagonal::whole}}) {
    const TrsmOptions options{Triangle::lower, diagonal};
    const auto A = random_triangle<double>(random_pattern(900, 3, 100, true, random), {block}, options, random).bsr();
    const TrsmPlan plan(Space(), A, options);
    const Context context(Space(), Kokkos::View<char*>("buffer", plan.workspace<double>(5)));
    const auto b = view_of(random.values<double>(A.rows() * 5));
    const Kokkos::View<double*> x("x", b.size());
    const Kokkos::View<double**> X(x.data(), A.rows(), 5);
    const Kokkos::View<std::int64_t> pivot("pivot");
    std::vector<double> first;
    for (int run = 0; run < (detail::in_host_memory<Space> ? 10 : 1000); ++run) {
      if (run > 1 && skips_case()) continue;
      Kokkos::deep_copy(x, b);
      const Activity activity = activity_of([&] { trsm(context, plan, 1, A, X, X, pivot); });
      ASSERT_EQ(activity.allocations + activity.copies, 0);
      if (run == 0) first = items_of(x);
      ASSERT_TRUE(same_bits(items_of(x), first));
    }
  }
}

TEST(TrsmPlan, AnAlphaOfZeroHidesNanInBAndA) {
  const auto csr = from_rows<double>({{2, 0, 0}, {nan<double>, 1, 0}, {1, inf<double>, 4}}).csr();
  const Kokkos::View<double> zero("zero");
  for (const int block : {1, 2, 8}) {
    const auto A = to_bsr(Space(), csr, {block});
    const TrsmPlan plan(Space(), A);
    const auto solved = [&](const auto& alpha, bool in_place) {
      const auto b = view_of(std::vector(5 * A.rows(), nan<double>));
      const auto x = in_place ? b : view_of(items_of(b));
      const auto five_columns = [&](const auto& items) { return Kokkos::View<double**>(items.data(), A.rows(), 5); };
      EXPECT_FALSE(trsm(Space(), plan, alpha, A, five_columns(b), five_columns(x)).zero_pivot);
      return items_of(x);
    };
    for (const bool in_place : {false, true}) {
      EXPECT_THAT(solved(0, in_place), testing::Each(0));
      EXPECT_THAT(solved(zero, in_place), testing::Each(0));
    }
  }
}

TEST(TrsmPlan, RefusesWhatItWasNotMadeFor) {
  const auto A = from_rows<double>({{1, 0}, {1, 1}}).csr();
  const TrsmPlan plan(Space(), A);
  EXPECT_EQ(plan.levels(), 2);
  const auto x = view_of<double>({1, 2, 3});
  const auto head = Kokkos::subview(x, std::pair(0, 2));
  const auto solve = [&](const auto& matrix, const auto& b) {
    return [&plan, head, matrix, b] { return trsm(Space(), plan, 1, matrix, b, head); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "number of blocks is 2",
                      solve(from_rows<double>({{1, 0}, {0, 1}}).csr(), head)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "block size is 2", solve(to_bsr(Space(), A, {2}), head)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "transposed", solve(transposed(A), head)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "op(B)'s row count is 3", solve(A, x)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap", solve(A, Kokkos::subview(x, std::pair(1, 3)))));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.cols() is 2",
                      [] { return TrsmPlan(Space(), from_rows<double>({{1, 1}}).csr()); }));
  EXPECT_THAT(items_of(x), ElementsAre(1, 2, 3));
}

TEST_F(OutsideData, TrianglesAreSolvedOrTheirPivotsFound) {
  for_each_file("matrices", [](auto zero, const std::string& path, const Expected& expected) {
    using Scalar = decltype(zero);
    if (expected.at("rows") != expected.at("cols")) return;
    const auto csr = read_csr<Scalar>(Space(), path);
    Random random(3);
    for (const int block : {1, 3, 8}) {
      const auto A = to_bsr(Space(), csr, {block});
      HostBlocks<Scalar> host{
          {A.block_cols(), items_of(A.offsets()), items_of(A.columns())}, {block}, items_of(A.values())};
      host.pattern.values.resize(A.blocks());
      std::vector<bool> nonzero(A.rows());
      host.each([&](Size i, Size j, Size place) { nonzero[i] = nonzero[i] || (i == j && host.values[place] != zero); });
      const Size first_zero = std::find(nonzero.begin(), nonzero.end(), false) - nonzero.begin();
      const TrsmOptions options{block == 3 ? Triangle::upper : Triangle::lower};
      Sides<Scalar> B{A.rows(), 2};
      B.randomise(random);
      auto X = B;
      const auto x = view_of(B.items);
      const auto pivot = trsm(Space(), options, 1, A, X.in(x), X.in(x)).zero_pivot;
      ASSERT_EQ(pivot.value_or(A.block_rows()), first_zero / block);
      X.items = items_of(x);
      if (!pivot) expect_substitution(host, Op::none, options, Scalar{1}, B, X);
    }
  });
}

}  // namespace
}  // namespace keel::test
