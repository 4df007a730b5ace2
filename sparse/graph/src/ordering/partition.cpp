// Recursive bisection, in which each separator is then shared between the sides to make their weights exact.
#include "bisection.hpp"

#include <keel/detail/graph/dissection.hpp>

#include <numeric>

namespace keel::detail {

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
    Bisection cut{layout, stretch, goal, {0, Tuning::flows, true, false}, nullptr, side.data()};
    cut(crew, Stack{memory.data()});
    for (int v = 0, lacking = wanted - high_of(cut.weights); v < stretch.size; ++v) {
      if (side[v] != separator) continue;
      side[v] = lacking > 0 ? 0 : 1;
      lacking -= whole.weights[names[v]];
    }
    Split split{layout, stretch, side.data()};
    split(crew, Stack{memory.data()});
    pieces.push_back({split.halves[0], first_part, count / 2});
    pieces.push_back({split.halves[1], first_part + count / 2, count - count / 2});
  }
  return part_of;
}

}  // namespace keel::detail
