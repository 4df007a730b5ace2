#include <keel/detail/distributed/deal_order.hpp>
#include <keel/detail/graph/dissection.hpp>

#include <algorithm>

namespace keel::detail {

DealOrder order_for_dealing(const std::vector<int>& offsets, const std::vector<int>& columns, int block, int ranks,
                            bool may_reorder) {
  const int n = static_cast<int>(offsets.size()) - 1;
  const auto boundary_rows = [&](const HostArray<int>& rank_of) {
    Size count = 0;
    for (int row = 0; row < n; ++row) {
      const auto elsewhere = [&](int column) { return rank_of[column] != rank_of[row]; };
      count += std::any_of(columns.begin() + offsets[row], columns.begin() + offsets[row + 1], elsewhere) ? 1 : 0;
    }
    return count;
  };
  HostArray<int> rank_of(n);
  for (int row = 0; row < n; ++row)
    rank_of[row] = static_cast<int>(Size{offsets[row - row % block]} * ranks / (Size{offsets[n]} + 1));

  // A partition takes about as long as a solve with multigrid, so it must have much to gain. A small matrix has not.
  bool reorders = false;
  if (const Size before = may_reorder && n >= 1000 * Size{ranks} ? boundary_rows(rank_of) : 0; 5 * before > n) {
    HostArray<int> parts(n);
    for (int row = 0; row < n; ++row) parts[row] = row - row % block;
    const std::vector<Size> starts(offsets.begin(), offsets.end());
    const auto nodes = graph_of(Context<Kokkos::DefaultHostExecutionSpace>(),
                                {n, starts[n], starts.data(), columns.data()}, {{}, parts, /*twins=*/false});
    const std::vector<int> of_nodes = divide(nodes.graph, ranks);
    for (int& part : parts) part = of_nodes[part / block];
    reorders = boundary_rows(parts) < before;
    if (reorders) rank_of = parts;
  }
  const auto [starts, rows] = positions_of(rank_of, ranks);
  return {{rows.begin(), rows.end()}, {starts.begin(), starts.end()}, reorders};
}

}  // namespace keel::detail
