// Symmetric patterns that are the same on every machine, and their graphs as the default space makes them.
#pragma once

#include "matrices.hpp"

#include <keel/detail/core/random.hpp>
#include <keel/detail/direct/pattern_graphs.hpp>

#include <numeric>

namespace keel::test {

inline std::vector<int> first_numbers(Size n) {
  std::vector<int> items(n);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

inline Size drawn(Size seed, Size limit) { return static_cast<Size>(detail::mix(seed) % limit); }

/// Ones on the diagonal, and both ways between i and each of `neighbours_of(i)` that is in range.
inline HostMatrix<double> graph_with(Size n, const std::function<std::set<Size>(Size)>& neighbours_of) {
  std::vector<std::set<Size>> rows(n);
  for (Size i = 0; i < n; ++i) {
    rows[i].insert(i);
    for (const Size j : neighbours_of(i)) {
      if (j < 0 || j >= n) continue;
      rows[i].insert(j);
      rows[j].insert(i);
    }
  }
  return with_pattern<double>(n, n, [&](Size i) { return rows[i]; });
}

inline HostMatrix<double> grid_graph(Size x, Size y, Size z) {
  return graph_with(
      x * y * z, [&](Size i) { return std::set<Size>{i % x > 0 ? i - 1 : -1, i / x % y > 0 ? i - x : -1, i - x * y}; });
}

/// Each point of a cube of side k is joined to four that are drawn from those within two steps.
inline HostMatrix<double> ragged_mesh(Size k) {
  return graph_with(k * k * k, [&](Size i) {
    std::set<Size> near;
    for (Size edge = 4 * i; edge < 4 * i + 4; ++edge) {
      const auto moved = [&](Size place, Size axis) {
        return std::clamp<Size>(place + drawn(3 * edge + axis, 5) - 2, 0, k - 1);
      };
      near.insert(moved(i % k, 0) + k * moved(i / k % k, 1) + k * k * moved(i / k / k, 2));
    }
    return near;
  });
}

inline HostMatrix<double> random_graph(Size n, Size draws) {
  return graph_with(n, [&](Size i) {
    std::set<Size> others;
    for (Size k = 0; k < draws; ++k) others.insert(drawn(i * draws + k, n));
    return others;
  });
}

/// However small the pattern is, the default space dissects it.
inline detail::OrderedGraph ordered_graph(const HostMatrix<double>& A, const detail::Merging& merging, bool dissects,
                                          Size scratch_bytes = 0) {
  const Context context;
  detail::OrderedGraph result = detail::graphs_of(context, A.csr())(merging, false);
  if (!dissects) return result;
  const auto in_space = [&](const auto& array) {
    return detail::mirror<detail::DefaultMemory>(context.space(), array);
  };
  const detail::Graph<detail::DefaultMemory> graph{in_space(result.graph.starts), in_space(result.graph.neighbours),
                                                   in_space(result.graph.weights)};
  result.order =
      detail::mirror<Kokkos::HostSpace>(context.space(), detail::nested_dissection(context, graph, scratch_bytes));
  return result;
}

}  // namespace keel::test
