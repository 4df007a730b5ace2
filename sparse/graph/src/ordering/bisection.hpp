// Cuts one part of a graph in two.
//
// There are two sources of cuts. Coarsening finds the necks of any graph. The levels around a few landmarks, whose
// distances are measured once, are the diagonal planes that are best on a grid, and that coarsening misses.
#pragma once

#include "minimum_cut.hpp"
#include "multilevel_cut.hpp"
#include "subgraph.hpp"

namespace keel::detail::ordering {

using Landmarks = Distances<Tuning::landmarks>;

/// A task that measures the distances from a vertex that is drawn by lot, and from the one farthest from that.
struct Survey {
  GraphSpan graph;
  Distance* table;
  int first_field;

  [[nodiscard]] Size work() const { return graph.size + graph.edges; }
  [[nodiscard]] Size bytes() const { return search_bytes(graph.size); }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Crew& crew, Stack stack) const {
    search_both_ways(crew, graph, Landmarks{table, nullptr}, first_field, 77, Tuning::large_components, stack);
  }
};

KOKKOS_FORCEINLINE_FUNCTION bool is_about(double cost, double least) {
  return cost * (100 - Tuning::harmless_loss) <= least * 100;
}

/// How a cut is sought.
struct Effort {
  unsigned salt;
  int flows;              ///< The most minimum cuts, each in a band around the last.
  bool drops_weak_edges;  ///< On the coarse graphs.
  double usual_gain;  ///< A thin level is enough if sharing divides its cost by about this, as on a grid. It may be 0.
};

/// A task.
struct Bisection {
  Layout layout;
  Stretch part;
  Goal goal;
  Effort effort;
  Distance* landmarks;  ///< It may be null.
  Side* side;           ///< The result, for each vertex of the part.
  Key weights = 0;
  double cost_of_level = largest<double>;  ///< Of the landmarks' best, after any sharing,
  double gain_of_level = 1;                ///< which has divided it by this.

  [[nodiscard]] Size work() const { return part.size + part.edges; }
  [[nodiscard]] Size bytes() const {
    return subgraph_bytes(part) + Size{10} * part.size + 64 +
           max(max(multilevel_bytes(part.size, part.edges), minimum_cut_bytes(part.size, part.edges)),
               level_cut_bytes(part.size, Tuning::landmarks));
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Crew& crew, Stack stack) {
    const GraphSpan graph = subgraph(crew, layout, part, stack);
    Cut best{side, stack.take<int>(graph.size), 0, 0};
    Cut level = Cut::on(stack, graph.size);
    if (landmarks != nullptr) {
      cut_at_best_level(crew, graph, goal, Landmarks{landmarks, layout.order + part.first}, level, stack);
      cost_of_level = goal.cost(level.weights);
    }
    const bool is_thin = Size{level.count} * level.count <= Size{Tuning::thin} * graph.size;
    const auto refine_level = [&] {
      refine_by_sharing(crew, graph, goal, level, stack);
      gain_of_level = cost_of_level / goal.cost(level.weights);
      cost_of_level = goal.cost(level.weights);
    };
    const bool level_goes_first = effort.usual_gain > 0 && is_thin && level.has_two_sides();
    if (level_goes_first) refine_level();
    const bool is_settled =
        level_goes_first && is_about(gain_of_level, effort.usual_gain) && is_about(effort.usual_gain, gain_of_level);
    if (!is_settled) {
      cut_by_coarsening(crew, graph, goal, effort.salt, effort.drops_weak_edges, best, stack);
      if (!level_goes_first && level.has_two_sides() && 100 * cost_of_level < Tuning::rival * goal.cost(best.weights))
        refine_level();
    }
    if (level.has_two_sides() && goal.cost(level.weights) < goal.cost(best.weights)) best = level;
    for (int turn = 0; turn < effort.flows && !is_settled && best.has_two_sides() && best.count > 0; ++turn) {
      const double before = goal.cost(best.weights);
      MinimumCut<Crew>(crew, graph, best, stack).improve(goal, best);
      if (!goal.gains(before, best.weights, Tuning::least_gain)) break;
    }
    weights = best.weights;
    crew.each(best.side != side ? graph.size : 0, [to = side, from = best.side](int v) { to[v] = from[v]; });
  }
};

}  // namespace keel::detail::ordering
