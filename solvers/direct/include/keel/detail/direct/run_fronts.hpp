// Runs a traversal's tasks. The threads that share a task are its crew: one on a CPU, and a team on a GPU.
#pragma once

#include <keel/detail/direct/analysis.hpp>

namespace keel::detail {

struct OneThread {
  static constexpr int lanes = 1;
  static constexpr int warps = 1;
  static constexpr int threads = 1;
  KOKKOS_FORCEINLINE_FUNCTION static int lane() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static int warp() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static int thread() { return 0; }
  KOKKOS_FORCEINLINE_FUNCTION static void barrier() {}
};

template <class Space, class Scratch, int count>
struct WholeTeam : Team<Space, Scratch> {
  static constexpr int lanes = gpu_warp_size;
  static constexpr int warps = count / lanes;
  static constexpr int threads = count;
};

struct FrontTask {
  const Front& front;
  Step step;
  int number;  ///< Among the front's tasks in this step.
  int column;  ///< A solve runs each task once for each right-hand side, or group of them.
  Size stack;  ///< Where the worker's stack begins in the pool.
};

/// The fronts of a Launch, in the space.
struct LaunchedFronts {
  const Front* fronts;
  const int* numbers;
  const Size* task_starts;  ///< Null if each front has one task.
  int count;
  Step step;

  KOKKOS_FORCEINLINE_FUNCTION FrontTask task(Size index, int column) const {
    if (task_starts == nullptr) return {fronts[numbers[index]], step, 0, column, 0};
    const int i = partition_point<int>(1, count, [&](int at) { return task_starts[at] > index; }) - 1;
    return {fronts[numbers[i]], step, static_cast<int>(index - task_starts[i]), column, 0};
  }
};

/// A Kernel has a Scratch, numbers of `threads` and of `resident` teams for a GPU, and `operator()(crew, scratch,
/// task)`.
template <class Space, class Kernel>
struct FrontTeams {
  using Scratch = typename Kernel::Scratch;
  LaunchedFronts fronts;
  int columns;
  Kernel kernel;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    kernel(WholeTeam<Space, Scratch, Kernel::threads>{team}, team.scratch,
           fronts.task(team.index() / columns, team.index() % columns));
  }
};

template <class Kernel>
[[gnu::noinline]] void run_on_one_thread(const Kernel& kernel, FrontTask task, int columns) {
  typename Kernel::Scratch scratch;
  for (task.column = 0; task.column < columns; ++task.column) kernel(OneThread(), scratch, task);
}

/// Each worker draws subtrees, and takes each of their fronts through all its steps.
template <class Space, class WithKernel>
void run_subtrees(const Context<Space>& context, const FrontSchedule& schedule, const Tiling& tiling,
                  Traversal traversal, int columns, const WithKernel& with_kernel) {
  const auto count = static_cast<Size>(schedule.subtrees.size());
  Size next = 0;
  for_each_task(context.space(), "keel::direct::subtrees", min<Size>(schedule.workers, count), [&](Size worker) {
    const Size stack = schedule.first_stack + worker * schedule.stack_items;
    for (Size i = atomic_increment(&next); i < count; i = atomic_increment(&next)) {
      const Subtree subtree = schedule.subtrees[i];
      for (int turn = 0; turn <= subtree.root - subtree.first; ++turn) {
        const Front& front =
            schedule.fronts[traversal == Traversal::backward ? subtree.root - turn : subtree.first + turn];
        each_step(traversal, tiling, front.pivots, [&](Step step) {
          const Size tasks = tasks_in(tiling, schedule.triangles, front, step);
          for (int number = 0; number < tasks; ++number)
            with_kernel(
                step, [&](const auto& kernel) { run_on_one_thread(kernel, {front, step, number, 0, stack}, columns); });
        });
      }
    }
  });
}

/// `with_kernel(step, use)` calls `use(kernel)` with that step's Kernel. `after(launch)` follows each launch.
template <class Scalar, class Space, class WithKernel, class After>
void traverse(const Context<Space>& context, const FrontPlan<Space>& plan, Traversal traversal, int columns,
              const WithKernel& with_kernel, const After& after) {
  const char* const label = traversal == Traversal::factor ? "keel::direct::factor" : "keel::direct::solve";
  const auto subtrees = [&] {
    if constexpr (on_cpu<Space>)
      run_subtrees(context, plan.schedule, Tiling::of<Space, Scalar>(), traversal, columns, with_kernel);
  };
  if (traversal != Traversal::backward) subtrees();
  for (const Launch& launch : plan.schedule.launches[static_cast<int>(traversal)]) {
    const LaunchedFronts fronts{plan.fronts.data(), plan.staged.data() + launch.first_front,
                                launch.one_each ? nullptr : plan.task_starts.data() + launch.first_start,
                                launch.front_count, launch.step};
    with_kernel(launch.step, [&](const auto& kernel) {
      using Kernel = std::decay_t<decltype(kernel)>;
      if constexpr (on_cpu<Space>) {
        for_each_task(context.space(), label, launch.tasks,
                      [&](Size index) { run_on_one_thread(kernel, fronts.task(index, 0), columns); });
      } else {
        for_each_team<typename Kernel::Scratch, Kernel::resident, Kernel::threads>(
            context.space(), label, launch.tasks * columns, FrontTeams<Space, Kernel>{fronts, columns, kernel});
      }
    });
    after(launch);
  }
  if (traversal == Traversal::backward) subtrees();
}

}  // namespace keel::detail
