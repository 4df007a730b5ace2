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
  /// Tasks run together as far as their stacks fit in so many bytes.
  explicit Crews(const Context<Space>& its_context, Size most_bytes = largest<Size>)
      : context(its_context), most_bytes_(most_bytes) {}

  /// Calls `task(crew, stack)`, which may write its results into the task. It waits.
  template <class Task>
  void run(const char* label, std::vector<Task>& tasks) {
    const ProfiledRegion region(label);
    std::vector<Task*> by_size;
    by_size.reserve(tasks.size());
    for (Task& task : tasks) by_size.push_back(&task);
    std::sort(by_size.begin(), by_size.end(), [](const Task* a, const Task* b) { return a->bytes() > b->bytes(); });
    for (auto next = by_size.begin(); next != by_size.end();) {
      throw_if_interrupted();
      const auto first = next;
      Size bytes = 0;
      while (next != by_size.end() && (next == first || bytes + bytes_of(**next) <= most_bytes_))
        bytes += bytes_of(**next++);
      if constexpr (on_cpu<Space>) {
        run_on_threads<Task>(label, {&*first, next - first});
      } else {
        run_on_teams<Task>(label, {&*first, next - first}, bytes);
      }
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
  template <class Task>
  static Size bytes_of(const Task& task) {
    return round_up(task.bytes(), gpu_line_bytes);
  }

  /// With a margin, so that the next list of tasks usually finds the same memory large enough.
  Stack take_memory(Workspace<Space>& workspace, Size bytes) {
    if (bytes > reserved_) reserved_ = max(bytes, min(bytes + bytes / 4, most_bytes_));
    char* const memory = workspace.template take<char>(reserved_);
    return {memory, memory + bytes};
  }

  /// Each thread starts with one of the largest tasks, and keeps its memory for the smaller ones that it draws.
  template <class Task>
  void run_on_threads(const char* label, Span<Task* const> tasks) {
    const Size workers = min<Size>(context.space().concurrency(), tasks.size);
    Size bytes = 0;
    for (Size worker = 0; worker < workers; ++worker) bytes += bytes_of(*tasks[worker]);
    Workspace workspace(context);
    Stack memory = take_memory(workspace, bytes);
    std::vector<char*> stacks(workers);
    for (Size worker = 0; worker < workers; ++worker) stacks[worker] = memory.take<char>(bytes_of(*tasks[worker]));
    Size next = workers;
    for_each_task(context.space(), label, workers, [&](Size worker) {
      Solo crew;
      for (Size i = worker; i < tasks.size; i = atomic_increment(&next))
        (*tasks[i])(crew, Stack{stacks[worker], stacks[worker] + bytes_of(*tasks[i])});
    });
  }

  /// The teams that the GPU holds at once are shared out by work, and every task has at least one.
  template <class Task>
  void run_on_teams(const char* label, Span<Task* const> tasks, Size bytes) {
    const Space& space = context.space();
    const Size count = tasks.size;
    const Size resident = resident_threads(space) / gpu_limits.threads * Tuning::resident_teams;
    std::vector<Task> copies;
    copies.reserve(count);
    Size all_work = 0;
    for (Size i = 0; i < count; ++i) all_work += copies.emplace_back(*tasks[i]).work();
    const Size per_team = max<Size>(+Tuning::work_per_team, divide_up(all_work, resident));

    Workspace workspace(context);
    // One array holds it all, since each further one might have to be allocated.
    const Size for_tasks = count * Size{sizeof(Meeting) + 2 * sizeof(Task)};
    const Size for_teams = (count + resident) * Size{sizeof(Invitation) + sizeof(Key)};
    Stack memory = take_memory(workspace, bytes + for_tasks + for_teams + 4 * Stack::alignment);
    std::vector<Invitation> invitations;
    for (int i = 0; i < count; ++i) {
      const auto teams = static_cast<int>(teams_may_wait<Space> ? max<Size>(copies[i].work() / per_team, 1) : 1);
      const Invitation invitation{i, static_cast<int>(invitations.size()), teams, memory.part(bytes_of(copies[i]))};
      invitations.insert(invitations.end(), teams, invitation);
    }
    const auto teams = static_cast<Size>(invitations.size());
    auto* const meetings = memory.take<Meeting>(count);
    auto* const invited = memory.take<Invitation>(teams);
    auto* const given = memory.take<Task>(count);
    auto* const results = memory.take<Task>(count);
    using Memory = MemoryOf<Space>;
    Runtime<Space>::set_bytes(space, meetings, 0, count * sizeof(Meeting));
    copy_items<Space, Invitation, Memory, Kokkos::HostSpace>(space, invited, invitations.data(), teams);
    copy_items<Space, Task, Memory, Kokkos::HostSpace>(space, given, copies.data(), count);
    for_each_team<CrewScratch, Tuning::resident_teams>(
        space, label, teams, CrewKernel<Space, Task>{invited, meetings, memory.take<Key>(teams), given, results});
    transfer<Kokkos::HostSpace, Memory>(space, copies.data(), results, count);
    for (Size i = 0; i < count; ++i) *tasks[i] = copies[i];
  }

  Size most_bytes_;
  Size reserved_ = 0;
};

}  // namespace keel::detail::ordering
