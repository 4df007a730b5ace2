// The host's part of the analysis: matchings, trees and supernodes.
#include "support/direct.hpp"
#include "support/graphs.hpp"

#include <keel/detail/graph/elimination_tree.hpp>
#include <keel/detail/graph/matching.hpp>

#include <ctime>

namespace keel::test {
namespace {

detail::Matching matching_of(const HostMatrix<double>& A, double large_enough) {
  const detail::Lists pattern{{A.offsets.begin(), A.offsets.end()}, {A.columns.begin(), A.columns.end()}};
  const Kokkos::View<detail::LogSize*, Kokkos::HostSpace> sizes("sizes", A.values.size());
  for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = detail::log_size(A.values[k]);
  return detail::match_largest_product({std::make_shared<detail::Lists>(pattern), sizes}, large_enough);
}

TEST(Matching, SizesAreNearTheLogarithmsOverTheWholeRange) {
  for (const int exponent : {-1074, -1060, -1022, -1001, -1000, -1, 0, 1, 1023}) {
    EXPECT_EQ(detail::log_size(std::ldexp(1, exponent), 3), (exponent + 3) * detail::one_doubling);
    const double between = std::ldexp(1.5, exponent);
    EXPECT_NEAR(1.0 * detail::log_size(between) / detail::one_doubling, std::log2(between), 0.09);
  }
  for (const double absent : {0.0, inf<double>, nan<double>}) EXPECT_EQ(detail::log_size(absent, 3), detail::no_size);
}

TEST(Matching, HasTheLargestProductOfAnyPermutation) {
  Random random(1);
  constexpr Size n = 6;
  for (int trial = 0; trial < 200; ++trial) {
    auto A =
        with_pattern<double>(n, n, [&](Size) { return std::set{random.below(n), random.below(n), random.below(n)}; });
    for (double& value : A.values) value = std::ldexp(1, -1 - static_cast<int>(random.below(12)));
    const auto dense = A.dense();
    const auto product = [&](const auto& columns) {
      double result = 1;
      for (Size i = 0; i < n; ++i) result *= dense[i * n + columns[i]];
      return result;
    };
    double best = 0;
    for (auto columns = first_numbers(n);
         best = std::max(best, product(columns)), std::next_permutation(columns.begin(), columns.end());) {
    }
    const detail::Matching matching = matching_of(A, 1);
    ASSERT_THAT(matching.column_of, testing::UnorderedElementsAreArray(first_numbers(n)));
    ASSERT_EQ(product(matching.column_of), best);
    A.each(Op::none, [&](Size i, Size j, double value) {
      const double scaled = value * std::exp2(matching.row_scale[i] + matching.column_scale[j]);
      ASSERT_TRUE(best == 0 || (j == matching.column_of[i] ? std::abs(scaled - 1) < 1e-12 : scaled < 1 + 1e-12));
    });
  }
}

// Scales under which no entry is above 1 and each matched one is 1 prove that no product is larger.
TEST(Matching, HasTheLargestProductWhereLongRowsAreMatchedLast) {
  constexpr Size n = 3000;
  auto A = graph_with(n, [](Size i) { return std::set<Size>{0, 1, 2, i + 1}; });
  for (Size k = 0; k < A.offsets.back(); ++k) A.values[k] = std::ldexp(1, -1 - static_cast<int>(drawn(k, 9)));
  const detail::Matching matching = matching_of(A, 1);
  EXPECT_EQ(std::set(matching.column_of.begin(), matching.column_of.end()).size(), std::size_t{n});
  Size matched = 0;
  A.each(Op::none, [&](Size i, Size j, double value) {
    const double scaled = value * std::exp2(matching.row_scale[i] + matching.column_scale[j]);
    ASSERT_LE(scaled, 1);
    matched += j == matching.column_of[i] && scaled == 1 ? 1 : 0;
  });
  EXPECT_EQ(matched, n);
}

TEST(Matching, LeavesADiagonalThatIsLargeEnough) {
  const auto A = from_rows<double>({{0.1, 1, 0}, {1, 0.1, 1}, {0, 1, 0.2}});
  const detail::Matching matching = matching_of(A, 0.1);
  EXPECT_THAT(matching.column_of, ElementsAre(0, 1, 2));
  EXPECT_THAT(matching.row_scale, testing::Each(0));
  EXPECT_THAT(matching_of(A, 1).column_of, ElementsAre(1, 0, 2));
}

/// The rows below each column, by a plain elimination in that order.
std::vector<std::set<int>> filled_columns(const HostMatrix<double>& A, const int* positions) {
  std::vector<std::set<int>> below(A.rows());
  A.each(Op::none, [&](Size i, Size j, double /*one*/) {
    if (i != j) below[std::min(positions[i], positions[j])].insert(std::max(positions[i], positions[j]));
  });
  for (const std::set<int>& rows : below) {
    if (!rows.empty()) below[*rows.begin()].insert(std::next(rows.begin()), rows.end());
  }
  return below;
}

HostMatrix<double> ragged_band(Size n) {
  return graph_with(n, [](Size i) { return std::set{i + 1 + drawn(2 * i, 3), i + drawn(2 * i + 1, 30)}; });
}

// The largest is shared among threads. Its natural order gives a tall tree, and dissection a bushy one.
TEST(EliminationTree, HasTheParentsAndCountsOfAPlainElimination) {
  for (const Size n : {1, 5, 60, 400, 40000}) {
    for (const bool dissects : {false, n < 1000 || !on_fibers}) {
      const auto A = ragged_band(n);
      const detail::OrderedGraph ordered = ordered_graph(A, {{}, {}, false}, dissects);
      const detail::EliminationTree tree(ordered.graph, dissects ? ordered.order.data() : first_numbers(n).data());
      std::vector<int> positions(n);
      for (int j = 0; j < n; ++j) positions[tree.order[j]] = j;
      const auto below = filled_columns(A, positions.data());
      for (int j = 0; j < n; ++j) {
        ASSERT_EQ(tree.parents[j], below[j].empty() ? -1 : *below[j].begin());
        ASSERT_EQ(tree.rows_below[j], static_cast<int>(below[j].size()));
        ASSERT_TRUE(tree.sizes[j] == 1 || tree.parents[j - 1] == j);
      }
    }
  }
}

TEST(Supernodes, HoldTheFillOfAPlainEliminationAndLittleMore) {
  for (const Size n : {1, 5, 60, 400, on_fibers ? 2 : 40000}) {
    const auto A = ragged_band(n);
    const detail::OrderedGraph ordered = ordered_graph(A, {{}, {}, false}, true);
    const auto tree = detail::find_supernodes(ordered.graph, ordered.order.data(), {{}, 32, false}, false);
    ASSERT_TRUE(std::set(tree.first_unknown.begin(), tree.first_unknown.end()).size() == static_cast<std::size_t>(n));

    const auto below = filled_columns(A, tree.first_unknown.data());
    const auto supernodes = tree.supernode_of_each_pivot();
    Size needed = 0;
    Size stored = 0;
    for (int j = 0; j < n; ++j) {
      const auto boundary = tree.boundary[supernodes[j]];
      const int end = tree.starts[supernodes[j] + 1];
      for (const int row : below[j])
        ASSERT_TRUE(row < end || std::binary_search(boundary.begin(), boundary.end(), row));
      needed += static_cast<Size>(below[j].size()) + 1;
      stored += end - j + boundary.size();
    }
    EXPECT_LE(5 * stored, 8 * needed + 25);
  }
}

/// Single rows or, with a `partner` of 1, pairs of them. With a hub, row 0 is linked to all the others.
HostMatrix<double> components(Size n, Size hubs, Size partner) {
  auto A = with_pattern<double>(n, n, [&](Size i) {
    std::set<Size> columns{i, i ^ partner, hubs - 1};
    for (Size j = 0; i < hubs && j < n; ++j) columns.insert(columns.end(), j);
    return columns;
  });
  Size k = 0;
  A.each(Op::none, [&](Size i, Size j, double /*one*/) { A.values[k++] = i != j ? 1 : i == 0 ? -1 : 3; });
  return A;
}

// A large matrix is set against 100 small ones with as many rows in all. In linear time they cost the same, and in a
// quadratic pass the large one costs 100 times as much. The clock is the CPU's, which other processes do not advance,
// and the threads' waits burden the small matrices, which have more of them.
TEST(DirectPlan, ArrowsAndManyComponentsTakeLinearTime) {
  const Context context;
  constexpr Size n = on_fibers ? 300 : 400000;
  constexpr Size parts = 100;
  for (const Size hubs : {0, 1}) {
    for (const Size partner : {0, 1}) {
      SCOPED_TRACE(testing::Message() << hubs << " hubs, partner " << partner);
      const auto A = components(n, hubs, partner);
      const auto large = A.csr();
      const std::clock_t start = std::clock();
      const DirectSolver solver(context, large);
      const std::clock_t for_large = std::clock() - start;
      EXPECT_LE(solver.plan().entries(), 3 * n);
      expect_solves(context, solver, A);
      if (on_fibers) continue;

      const auto small = components(n / parts, hubs, partner).csr();
      const std::clock_t restart = std::clock();
      for (Size part = 0; part < parts; ++part) static_cast<void>(DirectSolver(context, small));
      EXPECT_LE(for_large, 10 * (std::clock() - restart));
    }
  }
}

}  // namespace
}  // namespace keel::test
