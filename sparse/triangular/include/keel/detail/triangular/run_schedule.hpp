// Runs a schedule's rows: stage by stage or, on a GPU, in one launch whose teams wait for each other.
#pragma once

#include <keel/detail/triangular/row_schedule.hpp>

namespace keel::detail {

/// Calls `body(first, last, part)` on runs of whole chains, each of which is cut into `parts` independent tasks.
template <class Space, class Index, class Offset, class Body>
void for_each_run_on_cpu(const Context<Space>& context, const char* label,
                         const RowSchedule<Space, Index, Offset>& schedule, Size parts, const Body& body) {
  for (const Stage& stage : *schedule.stages) {
    const Size rows = stage.last_row - stage.first_row;
    const Size chunk = stage.serial ? rows : divide_up(rows, 4 * context.space().concurrency());
    const auto start_of = [&](Size run) {
      Size position = min(stage.first_row + run * chunk, stage.last_row);
      while (run > 0 && position < stage.last_row && schedule.follows(position)) ++position;
      return position;
    };
    for_each_task(context.space(), label, divide_up(rows, chunk) * parts,
                  [&](Size task) { body(start_of(task / parts), start_of(task / parts + 1), task % parts); });
  }
}

/// How a schedule is cut into the tasks of a GPU's teams: each row, or each group of rows, makes `tasks` of them.
struct Division {
  Size rows;  ///< In the largest group; 1 for single rows.
  Size tasks;
  bool by_groups = false;
};

/// Calls `launch(tickets)` for each kernel that the schedule needs. `counter` is zero, and is used if teams wait.
template <class Space, class Index, class Offset, class Launch>
void for_each_launch(const Context<Space>& context, const RowSchedule<Space, Index, Offset>& schedule, Size* counter,
                     Division division, const Launch& launch) {
  const auto run = [&](const Stage& stage, Size most_teams) {
    const Size first = (division.by_groups ? stage.first_group : stage.first_row) * division.tasks;
    const Size last = (division.by_groups ? stage.last_group : stage.last_row) * division.tasks;
    launch(Tickets{schedule.waits ? counter : nullptr, first, last, static_cast<int>(min(last - first, most_teams)),
                   !schedule.waits});
  };
  const Size resident_teams = resident_threads(context.space()) / team_size;
  if (schedule.waits) {
    // Enough teams to fetch a few levels ahead. Any more would only load the cache with their polling.
    const Size per_level = divide_up(schedule.widest_level, division.rows) * division.tasks;
    Stage all{};
    all.last_row = schedule.row_count;
    all.last_group = schedule.group_count;
    run(all, min(3 * per_level, resident_teams));
  } else {
    for (const Stage& stage : *schedule.stages) run(stage, stage.serial ? 1 : 16 * resident_teams);
  }
}

/// One thread's part in a row. The rows of a warp are in one level.
template <class Scratch, class Index, class Offset>
struct RowTask {
  ScheduledRow<Index, Offset> row;
  bool active;  ///< Otherwise the thread is past the level's end, and its row has no blocks.
  int item;     ///< Among the row's threads.
  int lane;
  int lanes;       ///< Those of the row's threads that are in this warp: a power of two.
  int slot;        ///< Counts such sets of lanes within the team.
  bool contended;  ///< So many teams poll that they slow each other.
  Scratch& scratch;
};

/// Gives each thread of a team its RowTask, for each task that the team draws.
template <class Space, class Index, class Offset, class Body>
struct RowsOnGpu {
  using Row = ScheduledRow<Index, Offset>;
  struct Scratch {
    Size next[2];
    typename Body::Scratch of_body;
  };
  ScheduleArrays<Index, Offset> schedule;
  Size row_count;
  Size total_dependencies;
  Tickets tickets;
  unsigned ahead;  ///< The rows that the teams hold at once, which is how far ahead they prefetch.
  unsigned tasks_per_group;
  unsigned threads_per_row;
  bool contended;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const int lanes = min<unsigned>(threads_per_row, gpu_warp_size);
    const int slot = team.thread() / lanes;
    tickets.each(team, team.scratch.next, [&](Size task) {
      const Size group = task / tasks_per_group;
      const auto thread = static_cast<unsigned>(task - group * tasks_per_group) * team_size + team.thread();
      const Size position = schedule.group_starts[group] + Size{thread / threads_per_row};
      const bool active = position < static_cast<Size>(schedule.group_starts[group + 1]);
      if (ballot(active) == 0) return;
      const Row row = active ? schedule.rows[position] : Row{0, Row::missing, 0, 0};
      // Prefetches the rows and dependencies of later tasks. A GPU is slow to drop one from past an array's end.
      const Size later_dependency = row.first_dependency + Size{ahead} * row.dependency_count;
      if (ahead > 0 && position + ahead < row_count) prefetch(schedule.rows, position + ahead);
      if (ahead > 0 && later_dependency < total_dependencies) prefetch(schedule.dependencies, later_dependency);
      body(RowTask<typename Body::Scratch, Index, Offset>{row, active, static_cast<int>(thread % threads_per_row),
                                                          team.lane(), lanes, slot, contended, team.scratch.of_body});
    });
  }
};

/// Calls `body(task)` on whole warps, with at least `threads` threads to each row.
template <class Space, class Index, class Offset, class Body>
void for_each_row_on_gpu(const Context<Space>& context, const char* label,
                         const RowSchedule<Space, Index, Offset>& schedule, Size* counter, Size threads,
                         const Body& body) {
  using Kernel = RowsOnGpu<Space, Index, Offset, Body>;
  Size per_row = round_up(threads, gpu_warp_size);
  while (per_row <= gpu_warp_size && per_row / 2 >= threads) per_row /= 2;
  const Size group_rows = min<Size>(schedule.widest_level, schedule.group_size);
  const Size per_group = divide_up(group_rows * per_row, team_size);
  Kernel kernel{};
  kernel.schedule = schedule;
  kernel.row_count = schedule.row_count;
  kernel.total_dependencies = schedule.total_dependencies;
  kernel.tasks_per_group = static_cast<unsigned>(per_group);
  kernel.threads_per_row = static_cast<unsigned>(per_row);
  kernel.body = body;
  for_each_launch(context, schedule, counter, {group_rows, per_group, true}, [&](Tickets tickets) {
    const Size polling_threads = schedule.waits ? Size{tickets.teams} * team_size : 0;
    kernel.tickets = tickets;
    kernel.ahead = static_cast<unsigned>(polling_threads / per_row);
    kernel.contended = 8 * polling_threads > resident_threads(context.space());
    for_each_team<typename Kernel::Scratch, Body::resident>(context.space(), label, tickets.teams, kernel);
  });
}

}  // namespace keel::detail
