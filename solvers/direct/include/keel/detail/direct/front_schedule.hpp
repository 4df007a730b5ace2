// Where the fronts lie in memory, and in what order they are worked on. A stage is the fronts of one depth in the tree,
// and each of its steps is one launch for all of them. A CPU first gives whole subtrees to its threads, and has stages
// only above those. The arithmetic is the same either way.
#pragma once

#include <keel/detail/direct/fronts.hpp>
#include <keel/detail/graph/elimination_tree.hpp>
#include <keel/detail/graph/supernodes.hpp>

#include <array>

namespace keel::detail {

struct Launch {
  Step step;
  Size first_front;  ///< In `staged`.
  int front_count;
  Size first_start;  ///< In `task_starts`, which has the first task of each of these fronts.
  Size tasks;
  bool one_each;    ///< Whether every front has exactly one task.
  double progress;  ///< The share of the flops that is done when its fronts are.
};

struct FrontSchedule {
  HostArray<Front> fronts;
  HostArray<int> staged;  ///< By stage, and within one by falling number of pivots, with the narrow ones last.
  HostArray<Size> task_starts;
  std::array<std::vector<Launch>, 3> launches;  ///< For each Traversal.
  std::vector<Subtree> subtrees;                ///< By falling work.
  int triangles;
  int workers;  ///< The threads that take subtrees.
  Size triangle_items;
  Size pool_items;
  Size first_stack;  ///< In the pool.
  Size stack_items;  ///< Of each worker.
  Size most_pivots;  ///< Of any front.
  Size entries;
  double flops;  ///< Counted as for real numbers.
};

/// With no `workers`, as on a GPU, every front is in a stage.
FrontSchedule schedule_fronts(const SupernodeTree& tree, const Tiling& tiling, int triangles, int workers);

}  // namespace keel::detail
