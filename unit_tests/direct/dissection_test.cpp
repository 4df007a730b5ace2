// The graph of a pattern, its nested dissection, and its partition.
#include "support/graphs.hpp"
#include "support/outside_data.hpp"

#include <keel/csr_file.hpp>
#include <keel/direct.hpp>

namespace keel::test {
namespace {

TEST(Graph, JoinsTheGroupsThatAnyEntryJoins) {
  Random random(1);
  for (int trial = 0; trial < 12; ++trial) {
    const int n = trial < 11 ? 1 + 7 * trial : 3000;
    const auto A = with_pattern<double>(n, n, [&](Size i) { return std::set{i, random.below(n), random.below(n)}; });
    detail::HostArray<int> column_of;
    detail::HostArray<int> leaders;
    for (int i = 0; i < n && trial % 2 != 0; ++i) column_of.push_back((i + 5) % n);
    for (int i = 0; i < n && trial % 3 != 0; ++i) leaders.push_back(i % 4 == 3 ? i - 3 : i);
    const detail::OrderedGraph made = ordered_graph(A, {column_of, leaders, false}, false);
    const detail::HostGraph& graph = made.graph;
    const auto& vertex_of = made.vertex_of;

    std::vector<int> weights;
    for (int i = 0; i < n; ++i) {
      const bool leads = leaders.empty() || leaders[i] == i;
      ASSERT_EQ(vertex_of(i), leads ? static_cast<int>(weights.size()) : vertex_of(leaders[i]));
      leads ? weights.push_back(1) : static_cast<void>(++weights[vertex_of(i)]);
    }
    std::vector<std::multiset<int>> expected(weights.size());
    A.each(Op::none, [&](Size i, Size j, double /*one*/) {
      const int u = vertex_of(column_of.empty() ? i : column_of[i]);
      const int v = vertex_of(j);
      if (u == v || expected[u].count(v) > 0) return;
      expected[u].insert(v);
      expected[v].insert(u);
    });
    ASSERT_EQ(graph.size(), static_cast<int>(weights.size()));
    for (int v = 0; v < graph.size(); ++v) {
      ASSERT_EQ(graph.weight(v), weights[v]);
      ASSERT_EQ(std::multiset<int>(graph[v].begin(), graph[v].end()), expected[v]);
    }
  }
}

TEST(Graph, TheUnknownsOfANodeBecomeOneVertexHoweverTheyAreNumbered) {
  const auto nodes = grid_graph(7, 6, 5);
  const Size n = nodes.rows();
  const auto by_component = with_pattern<double>(3 * n, 3 * n, [&](Size i) {
    std::set<Size> columns;
    for (int k = nodes.offsets[i % n]; k < nodes.offsets[i % n + 1]; ++k)
      columns.insert({nodes.columns[k], nodes.columns[k] + n, nodes.columns[k] + 2 * n});
    return columns;
  });
  const auto [graph, vertex_of, order] = ordered_graph(by_component, {{}, {}, true}, false);
  ASSERT_EQ(graph.size(), n);
  for (Size i = 0; i < 3 * n; ++i) ASSERT_EQ(vertex_of(i), i % n);
  EXPECT_EQ(static_cast<Size>(graph.neighbours.size()), nodes.offsets.back() - n);
}

/// Checks that the order is a permutation.
std::uint32_t checksum_of_order(const HostMatrix<double>& A, Size scratch_bytes = 0) {
  const detail::OrderedGraph ordered = ordered_graph(A, {{}, {}, true}, true, scratch_bytes);
  std::vector<int> order(ordered.order.data(), ordered.order.data() + ordered.order.size());
  std::uint32_t sum = 0;
  for (const int v : order) sum = sum * 1000003U + v;
  std::sort(order.begin(), order.end());
  EXPECT_TRUE(order == first_numbers(ordered.graph.size()));
  return sum;
}

// The sums are those of one CPU thread, and change with the method. What they test is that any other number of threads,
// fibers and GPUs all give the same order.
TEST(Dissection, GivesTheSameOrderEverywhere) {
  EXPECT_EQ(checksum_of_order(grid_graph(12, 11, 1)), 1401785994U);
  EXPECT_EQ(checksum_of_order(grid_graph(17, 16, 16)), 2198853728U);
  if (on_fibers) return;
  EXPECT_EQ(checksum_of_order(grid_graph(300, 200, 1)), 396652254U);
  EXPECT_EQ(checksum_of_order(ragged_mesh(40)), 1552652136U);
  EXPECT_EQ(checksum_of_order(random_graph(20000, 3)), 3876668674U);
}

TEST(Dissection, GivesTheSameOrderEverywhereOnARaggedMesh) {
  EXPECT_EQ(checksum_of_order(ragged_mesh(17)), 3124160310U);
}

TEST(Dissection, GivesTheSameOrderEverywhereOnChainsAndHubs) {
  const auto hubs_and_chains = graph_with(5000, [](Size i) {
    return i % 5 == 0 ? std::set<Size>{0, i + 1, drawn(i, 1000) * 5} : std::set<Size>{i % 50 < 49 ? i + 1 : -1};
  });
  EXPECT_EQ(checksum_of_order(hubs_and_chains), 1572247168U);
}

// Pieces of any kind are set side by side, and joined by a few edges or by none.
TEST(Dissection, OrdersAnyGraphAlikeWithLittleMemory) {
  Random random(2);
  for (int trial = 0; trial < (on_fibers ? 3 : 60); ++trial) {
    const Size n = on_fibers ? 300 : trial % 2 == 0 ? 1 + random.below(700) : 4000 + random.below(3000);
    const Size piece = 1 + random.below(trial % 3 == 0 ? n : 90);
    const Size reach = 1 + random.below(trial % 5 == 0 ? n : 60);
    const Size degree = random.below(trial % 7 == 0 ? 60 : 6);
    const Size hubs = random.below(4) * random.below(2);
    const auto A = graph_with(n, [&](Size i) {
      std::set<Size> columns{random.below(50) == 0 && trial % 4 == 0 ? random.below(n) : -1};
      for (Size k = 0; k < degree; ++k) columns.insert(i - i % piece + (i + random.below(reach)) % piece);
      for (Size hub = 0; hub < hubs; ++hub) columns.insert(random.below(hub + 1) == 0 ? hub : -1);
      return columns;
    });
    SCOPED_TRACE(trial);
    EXPECT_EQ(checksum_of_order(A), checksum_of_order(A, 100 * n));
  }
}

double entries_per_row(const HostMatrix<double>& A) {
  const auto entries = DirectPlan(Context(), A.csr(), {Factorisation::cholesky}).entries();
  return static_cast<double>(entries) / static_cast<double>(A.rows());
}

// George's count for a k x k grid is 31/4 k^2 log2(k), and a band has k^3.
TEST(Dissection, KeepsAGridsFillLow) {
  constexpr Size k = on_fibers ? 16 : 256;
  EXPECT_LT(entries_per_row(grid_graph(k, k, 1)), 0.5 * 7.75 * std::log2(k));
}

// A tree needs 2 entries to a row, and a band of width w needs w + 1. Merged supernodes and dissection each add some.
TEST(Dissection, TreesAndBandsFillLittle) {
  constexpr Size n = on_fibers ? 200 : 50000;
  EXPECT_LT(entries_per_row(graph_with(n, [](Size i) { return std::set{drawn(i, i + 1)}; })), 4);
  EXPECT_LT(entries_per_row(graph_with(n, [](Size i) { return std::set{i + 1}; })), 6);
  EXPECT_LT(entries_per_row(graph_with(n, [](Size i) { return std::set{i + 1, i + 2, i + 3, i + 4}; })), 15);
}

// These are the flops of the same plans when Scotch 7.0.3 orders them.
TEST_F(OutsideData, DissectionIsAsGoodAsScotchs) {
  const std::map<std::string, double> by_scotch{{"1138_bus", 3.358e4}, {"add32", 1.473e5},        {"bcsstk04", 1.648e5},
                                                {"bcsstk13", 5.530e7}, {"bcsstk14", 1.003e7},     {"bcsstk16", 1.661e8},
                                                {"ca-GrQc", 7.829e7},  {"cryg2500", 2.986e6},     {"gr_30_30", 6.170e5},
                                                {"nos3", 1.611e6},     {"hangGlider_2", 6.638e5}, {"mhd1280b", 6.854e5},
                                                {"nos7", 1.245e6},     {"orsirr_1", 3.658e6},     {"plsk1919", 3.010e6},
                                                {"rajat01", 1.324e6},  {"s3rmt3m3", 6.836e7},     {"sherman5", 1.578e7},
                                                {"steam1", 5.064e5},   {"west0479", 5.011e5},     {"young1c", 2.544e6}};
  double product = 1;
  for_each_file("matrices", [&](auto zero, const std::string& path, const Expected& /*expected*/) {
    const auto known = by_scotch.find(std::filesystem::path(path).stem());
    if (known == by_scotch.end()) return;
    const Context context;
    const double ratio = DirectPlan(context, read_csr<decltype(zero)>(context, path)).flops() / known->second;
    EXPECT_LE(ratio, 1.15);
    product *= ratio;
  });
  EXPECT_LT(product, 1);
}

TEST(Dissection, EndsOnAnInterrupt) {
  const auto A = grid_graph(8, 8, 1);
  detail::set_interrupt(true);
  EXPECT_THROW(checksum_of_order(A), std::runtime_error);
  detail::set_interrupt(false);
}

// Straight cuts into p parts have about 4 (sqrt(p) - 1) k vertices beside them.
TEST(Division, GivesEqualPartsWithShortBoundaries) {
  constexpr int k = 60;
  const detail::HostGraph graph = ordered_graph(grid_graph(k, k, 1), {{}, {}, false}, false).graph;
  for (const int parts : {1, 2, 3, 7, 16}) {
    const std::vector<int> part_of = detail::divide(graph, parts);
    std::vector<double> sizes(parts);
    int beside = 0;
    for (int v = 0; v < graph.size(); ++v) {
      ++sizes.at(part_of[v]);
      beside += std::any_of(graph[v].begin(), graph[v].end(), [&](int u) { return part_of[u] != part_of[v]; }) ? 1 : 0;
    }
    const double share = 1.0 * k * k / parts;
    EXPECT_THAT(sizes, testing::Each(testing::DoubleNear(share, 0.05 * share))) << parts;
    EXPECT_LE(beside, 1.4 * 4 * (std::sqrt(parts) - 1) * k) << parts;
  }
}

TEST(Division, SharesOutGraphsThatHaveNoGoodCut) {
  constexpr Size n = 400;
  const auto clique = [](Size i) {
    std::set<Size> columns;
    for (Size j = 0; j < i; ++j) columns.insert(j);
    return columns;
  };
  for (const auto& A : {graph_with(n, [](Size) { return std::set<Size>{}; }), graph_with(n, clique),
                        graph_with(n, [](Size) { return std::set<Size>{0}; }), random_graph(n, 8)}) {
    std::vector<double> sizes(4);
    for (const int part : detail::divide(ordered_graph(A, {{}, {}, false}, false).graph, 4)) ++sizes.at(part);
    EXPECT_THAT(sizes, testing::Each(testing::DoubleNear(n / 4.0, 0.05 * n / 4)));
  }
}

}  // namespace
}  // namespace keel::test
