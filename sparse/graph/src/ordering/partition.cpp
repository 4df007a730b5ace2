// Recursive bisection, in which each separator is then shared between the sides to make their weights exact.
#include "bisection.hpp"

#include <keel/detail/graph/dissection.hpp>

#include <numeric>

namespace keel::detail {
namespace ordering {
namespace {

/// A side that is too light grows breadth first, from the separator on. The other one gets the rest.
void even_out(const HostGraph& graph, const Bisection& cut) {
  const int size = cut.part.size;
  const bool has_failed = high_of(cut.weights) == 0 || low_of(cut.weights) == 0;
  if (has_failed) std::fill_n(cut.side, size, separator);
  const Side growing = has_failed || high_of(cut.weights) <= cut.goal.heaviest[0] ? 0 : 1;
  const auto other = static_cast<Side>(1 - growing);
  int lacking = cut.goal.heaviest[growing] - (has_failed ? 0 : weight_on(growing, cut.weights));
  std::vector<int> queue;
  for (int v = 0; v < size; ++v) {
    if (cut.side[v] == separator) queue.push_back(v);
  }
  const auto enqueue = [&](int v) {
    if (v < 0 || v >= size || cut.side[v] != other) return;
    cut.side[v] = separator;
    queue.push_back(v);
  };
  for (int next = 0, unreached = 0; lacking > 0; ++next) {
    while (next == static_cast<int>(queue.size())) enqueue(unreached++);
    const int name = cut.layout.order[cut.part.first + queue[next]];
    cut.side[queue[next]] = growing;
    lacking -= graph.weight(name);
    for (const int u : graph[name]) enqueue(cut.layout.positions[u] - cut.part.first);
  }
  std::replace(cut.side, cut.side + size, separator, other);
}

}  // namespace
}  // namespace ordering

std::vector<int> divide(const HostGraph& graph, int parts) {
  using namespace ordering;
  struct Piece {
    Stretch stretch;
    int first_part;
    int parts;
  };
  const GraphSpan whole = span_of(graph);
  require_fits<int>("keel::divide", {"twice the number of edges", whole.edges});
  std::vector<int> order(whole.size);
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> positions = order;
  const Layout layout{whole, order.data(), positions.data()};
  std::vector<Side> side(whole.size);
  std::vector<int> part_of(whole.size);
  const Stretch all{0, whole.size, whole.edges};
  const auto memory = allocate<char, Kokkos::HostSpace>("keel::divide", Bisection{layout, all, {}, {}, {}, {}}.bytes());
  const Stack stack{memory.data(), memory.data() + memory.size()};
  Solo crew;

  for (std::vector<Piece> pieces{{all, 0, parts}}; !pieces.empty();) {
    const auto [stretch, first_part, count] = pieces.back();
    pieces.pop_back();
    const int* const names = order.data() + stretch.first;
    int weight = 0;
    for (int v = 0; v < stretch.size; ++v) {
      part_of[names[v]] = first_part;
      weight += whole.weights[names[v]];
    }
    if (count == 1 || stretch.size < 2) continue;
    const auto wanted = static_cast<int>(Size{weight} * (count / 2) / count);
    const Goal goal{weight, {wanted, weight - wanted}, Tuning::imbalance_penalty};
    Bisection cut{layout, stretch, goal, {0, Tuning::flows, true, 0}, nullptr, side.data()};
    cut(crew, stack);
    even_out(graph, cut);
    Split split{layout, stretch, side.data()};
    split(crew, stack);
    pieces.push_back({split.halves[0], first_part, count / 2});
    pieces.push_back({split.halves[1], first_part + count / 2, count - count / 2});
  }
  return part_of;
}

}  // namespace keel::detail
