// Gives each of a list of tasks a crew and temporary memory. On a GPU all of them share one launch.
#pragma once

#include "crew.hpp"
#include "tuning.hpp"

#include <keel/detail/core/profiled_region.hpp>
#include <keel/detail/core/streams.hpp>

// Compiles a function for the default space and, if that is another, for the default host space.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and template names
#define KEEL_FOR_SPACE(f, Space) template decltype(f<Space>) f<Space>;
// NOLINTEND(bugprone-macro-parentheses)
#if defined(KEEL_GPU)
#define KEEL_FOR_DEFAULT_SPACES(f) \
  KEEL_FOR_SPACE(f, Kokkos::DefaultExecutionSpace) KEEL_FOR_SPACE(f, Kokkos::DefaultHostExecutionSpace)
#else
#define KEEL_FOR_DEFAULT_SPACES(f) KEEL_FOR_SPACE(f, Kokkos::DefaultExecutionSpace)
#endif

namespace keel::detail::ordering {

/// What one team of a launch is to do.
struct Invitation {
  int task;
  int first_team;
  int teams;
  Stack stack;
};

template <class Space, class Task>
struct CrewKernel {
  const Invitation* invitations;
  Meeting* meetings;
  Key* team_sums;
  const Task* tasks;
  Task* results;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, CrewScratch>& team) const {
    const Invitation own = invitations[team.index()];
    TeamCrew<Space> crew(team, own.teams, meetings[own.task], team_sums + own.first_team);
    if (!crew.came_in_time()) return;
    Task task = tasks[own.task];
    task(crew, own.stack);
    if (crew.leads()) results[own.task] = task;
  }
};

/// A Task has `work()`, in visits to vertices and edges, and the `bytes()` of its Stack.
template <class Space>
class Crews {
 public:
  explicit Crews(const Context<Space>& its_context) : context(its_context) {}

  /// Calls `task(crew, stack)`, which may write its results into the task. It waits.
  template <class Task>
  void run(const char* label, std::vector<Task>& tasks) {
    if (tasks.empty()) return;
    throw_if_interrupted();
    const ProfiledRegion region(label);
    std::vector<Need> needs;
    needs.reserve(tasks.size());
    for (const Task& task : tasks)
      needs.push_back({round_up(task.bytes(), gpu_line_bytes), static_cast<int>(needs.size())});
    std::sort(needs.begin(), needs.end(), [](Need a, Need b) { return a.bytes > b.bytes; });
    if constexpr (on_cpu<Space>) {
      run_on_threads(label, tasks, needs);
    } else {
      run_on_teams(label, tasks, needs);
    }
  }

  template <class Task>
  Task run_one(const char* label, const Task& task) {
    std::vector<Task> tasks{task};
    run(label, tasks);
    return tasks[0];
  }

  const Context<Space>& context;

 private:
  struct Need {
    Size bytes;
    int task;
  };

  /// With a margin, so that the next list of tasks usually finds the same memory large enough.
  Stack take_memory(Workspace<Space>& workspace, Size bytes) {
    if (bytes > reserved_) reserved_ = bytes + bytes / 4;
    char* const memory = workspace.template take<char>(reserved_);
    return {memory, memory + bytes};
  }

  /// Each thread starts with one of the largest tasks, and keeps its memory for the smaller ones that it draws.
  template <class Task>
  void run_on_threads(const char* label, std::vector<Task>& tasks, const std::vector<Need>& needs) {
    const auto count = static_cast<Size>(tasks.size());
    const Size workers = min<Size>(context.space().concurrency(), count);
    Size bytes = 0;
    for (Size worker = 0; worker < workers; ++worker) bytes += needs[worker].bytes;
    Workspace workspace(context);
    Stack memory = take_memory(workspace, bytes);
    std::vector<Stack> stacks;
    for (Size worker = 0; worker < workers; ++worker) stacks.push_back(memory.part(needs[worker].bytes));
    Size next = workers;
    for_each_task(context.space(), label, workers, [&](Size worker) {
      Solo crew;
      for (Size i = worker; i < count; i = atomic_increment(&next))
        tasks[needs[i].task](crew, Stack{stacks[worker].top, stacks[worker].top + needs[i].bytes});
    });
  }

  /// The teams that the GPU holds at once are shared out by work, and every task has at least one.
  template <class Task>
  void run_on_teams(const char* label, std::vector<Task>& tasks, const std::vector<Need>& needs) {
    const Space& space = context.space();
    const auto count = static_cast<int>(tasks.size());
    const Size resident = resident_threads(space) / gpu_limits.threads * Tuning::resident_teams;
    Size all_work = 0;
    Size bytes = 0;
    for (const Need need : needs) {
      all_work += tasks[need.task].work();
      bytes += need.bytes;
    }
    const Size per_team = max<Size>(+Tuning::work_per_team, divide_up(all_work, resident));

    Workspace workspace(context);
    // One array holds it all, since each further one might have to be allocated.
    Stack memory =
        take_memory(workspace, bytes + count * (sizeof(Meeting) + 2 * sizeof(Task)) +
                                   (count + resident) * (sizeof(Invitation) + sizeof(Key)) + 4 * Stack::alignment);
    std::vector<Invitation> invitations;
    for (const auto [its_bytes, i] : needs) {
      const auto teams = static_cast<int>(teams_may_wait<Space> ? max<Size>(tasks[i].work() / per_team, 1) : 1);
      invitations.insert(invitations.end(), teams,
                         {i, static_cast<int>(invitations.size()), teams, memory.part(its_bytes)});
    }
    const auto teams = static_cast<Size>(invitations.size());
    auto* const meetings = memory.take<Meeting>(count);
    auto* const invited = memory.take<Invitation>(teams);
    auto* const given = memory.take<Task>(count);
    auto* const results = memory.take<Task>(count);
    using Memory = MemoryOf<Space>;
    Runtime<Space>::set_bytes(space, meetings, 0, count * sizeof(Meeting));
    copy_items<Space, Invitation, Memory, Kokkos::HostSpace>(space, invited, invitations.data(), teams);
    copy_items<Space, Task, Memory, Kokkos::HostSpace>(space, given, tasks.data(), count);
    for_each_team<CrewScratch, Tuning::resident_teams>(
        space, label, teams, CrewKernel<Space, Task>{invited, meetings, memory.take<Key>(teams), given, results});
    transfer<Kokkos::HostSpace, Memory>(space, tasks.data(), results, count);
  }

  Size reserved_ = 0;
};

}  // namespace keel::detail::ordering
