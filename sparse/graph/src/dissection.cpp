// The top of the dissection, which cuts the graph into parts for the threads. The cuts depend on the graph alone.
#include <keel/detail/core/launch.hpp>
#include <keel/detail/graph/dissection.hpp>

#include <algorithm>
#include <exception>

namespace keel::detail {
namespace {

struct Subdomain {
  Graph graph;
  std::vector<int> vertices;  ///< Their numbers in the whole graph.
  Size first;                 ///< The part's place in the order.
};

std::vector<int> renumbered(std::vector<int> local, const Subdomain& part) {
  for (int& v : local) v = part.vertices[v];
  return local;
}

/// Orders a small part. Of a large one it places the separator, and returns the rest.
std::vector<Subdomain> advance(const Subdomain& part, Size largest_whole, std::vector<int>& order) {
  std::vector<Subdomain> halves;
  Size first = part.first;
  std::vector<int> last;
  if (part.graph.size() <= largest_whole) {
    last = order_whole(part.graph);
  } else {
    Dissection cut = dissect(part.graph);
    for (const auto& side : {cut[0], cut[1]}) {
      if (side.empty()) continue;
      halves.push_back({subgraph(part.graph, side), renumbered(side, part), first});
      first += static_cast<Size>(side.size());
    }
    last = halves.empty() ? order_whole(part.graph) : std::move(cut[2]);
  }
  for (const int v : last) order[first++] = part.vertices[v];
  return halves;
}

}  // namespace

std::vector<int> nested_dissection(const Graph& graph) {
  // Vertices with very many neighbours come last, since they defeat a multilevel method. Those with at most one other
  // come first, since they make no fill, and would widen the separators.
  const auto many = static_cast<Size>(10 * std::sqrt(graph.size())) + 32;
  const auto is_ordinary = [&](int v) { return graph.neighbours[v].size() <= many; };
  std::vector<int> kinds(graph.size());
  for (int v = 0; v < graph.size(); ++v) {
    const auto others = graph.neighbours[v];
    kinds[v] = !is_ordinary(v) ? 2 : std::count_if(others.begin(), others.end(), is_ordinary) > 1 ? 1 : 0;
  }
  const Lists by_kind = positions_of(kinds, 3);
  std::vector<int> order = by_kind.items;
  const std::vector<int> ordinary(by_kind[1].begin(), by_kind[1].end());

  // A part is ordered with no sight of the separators around it, which costs fill, so the parts are few.
  const Size largest_whole = max<Size>(graph.size() / 24, 16384);
  std::vector<Subdomain> parts;
  if (!ordinary.empty()) parts.push_back({subgraph(graph, ordinary), ordinary, by_kind.starts[1]});
  while (!parts.empty()) {
    std::vector<std::vector<Subdomain>> halves(parts.size());
    std::vector<std::exception_ptr> errors(parts.size());
    for_each_task(Kokkos::DefaultHostExecutionSpace(), "keel::nested_dissection", static_cast<Size>(parts.size()),
                  [&](Size i) {
                    try {
                      halves[i] = advance(std::exchange(parts[i], {}), largest_whole, order);
                    } catch (...) {
                      errors[i] = std::current_exception();
                    }
                  });
    parts.clear();
    for (std::size_t i = 0; i < halves.size(); ++i) {
      if (errors[i]) std::rethrow_exception(errors[i]);
      std::move(halves[i].begin(), halves[i].end(), std::back_inserter(parts));
    }
  }
  return order;
}

}  // namespace keel::detail
