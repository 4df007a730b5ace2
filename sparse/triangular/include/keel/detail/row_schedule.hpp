// The order in which the block rows of a triangle can be worked on. A row's level is one more than the highest among
// the rows that it needs, so the rows of one level are independent.
#pragma once

#include <keel/detail/block_arrays.hpp>

#include <memory>

namespace keel::detail {

/// The strict triangle of an OrientedPattern, with its rows counted in the direction of the substitution.
template <class Index, class Offset>
struct StrictTriangle {
  OrientedPattern<Index, Offset> A;
  bool backwards;

  /// The entries from `first`, `step` apart, from the farthest from the diagonal to the nearest.
  struct Needs {
    Size first;
    Size count;
    Size step;
  };

  KOKKOS_FORCEINLINE_FUNCTION Size row_at(Size turn) const { return backwards ? A.rows - 1 - turn : turn; }

  KOKKOS_FORCEINLINE_FUNCTION Needs needs_of(Size row) const {
    if (backwards) return {A.start(row + 1) - 1, A.start(row + 1) - A.lower_bound(row, row + 1), -1};
    return {A.start(row), A.lower_bound(row, row) - A.start(row), 1};
  }
};

/// This and a Need are aligned so that one load brings them.
template <class Index, class Offset>
struct alignas(16) ScheduledRow {
  static constexpr Offset missing = largest<Offset>;
  Offset first_need;
  Offset diagonal;  ///< Its place among the matrix's blocks.
  Index row;
  Index needs;
};

template <class Index, class Offset>
struct alignas(8) Need {
  Offset place;
  Index column;
};

/// Consecutive rows of a schedule. They are one level or, if `serial`, narrow levels that are not worth a launch each.
struct Stage {
  Size first_row;
  Size last_row;
  Size first_group;
  Size last_group;
  bool serial;
};

/// What kernels see of a schedule.
template <class Index, class Offset>
struct ScheduleArrays {
  /// The rows of a level are cut into groups of at most this many.
  static constexpr int group_size = team_size;
  const ScheduledRow<Index, Offset>* rows;
  const Need<Index, Offset>* needs;
  const Index* group_starts;
  bool backwards;
};

template <class Space, class Index, class Offset>
struct RowSchedule : ScheduleArrays<Index, Offset> {
  Kokkos::View<char*, MemoryOf<Space>> memory;
  std::shared_ptr<const std::vector<Stage>> stages;
  Size row_count;
  Size need_count;
  Size group_count;
  Size levels;
  Size widest_level;
  Smallest first_without_diagonal;
  bool waits;  ///< One launch does all the stages, and its teams wait for each other.
};

/// Teams take tasks in order, so whatever a task waits for is in the hands of a team that is running.
struct Tickets {
  Size* counter;  ///< From 0. If it is null, the teams take turns instead.
  Size first;
  Size last;
  int teams;

  /// Calls `body(task)` on the whole team, with a barrier between tasks. `next` is in the team's scratch.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Team& team, Size (&next)[2], const Body& body) const {
    const auto draw = [&](Size otherwise) { return counter != nullptr ? first + count_up(counter) : otherwise; };
    if (team.thread() == 0) next[0] = draw(first + team.index());
    for (int turn = 0;; turn ^= 1) {
      team.barrier();
      const Size task = next[turn];
      if (task >= last) return;
      const Size drawn = team.thread() == 0 ? draw(task + teams) : 0;
      body(task);
      if (team.thread() == 0) next[turn ^ 1] = drawn;
    }
  }
};

/// No lane blocks another: each looks at what it needs and goes round again. One team alone is safe on any GPU.
template <class Space, class Index, class Offset>
struct LevelsOnGpu {
  using Scratch = Size[2];
  using Word = std::conditional_t<sizeof(Index) <= 4, std::int32_t, Size>;
  StrictTriangle<Index, Offset> triangle;
  Word* levels;  ///< -1 until known.
  Tickets tickets;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    tickets.each(team, team.scratch, [&](Size task) {
      const Size turn = task * team_size + team.thread();
      bool done = turn >= triangle.A.rows;
      const Size row = triangle.row_at(done ? 0 : turn);
      auto needs = triangle.needs_of(row);
      Word level = 0;
      while (ballot(!done) != 0) {
        for (; !done && needs.count > 0; --needs.count, needs.first += needs.step) {
          const Word found = load_shared(levels + triangle.A.column(needs.first));
          if (found < 0) break;
          level = max<Word>(level, found + 1);
        }
        if (!done && needs.count == 0) store_shared(levels + row, level);
        done = done || needs.count == 0;
      }
    });
  }
};

/// Returns the number of levels.
template <class Space, class Index, class Offset, class Word>
KEEL_LAUNCHER Size find_levels(const Context<Space>& context, StrictTriangle<Index, Offset> triangle, bool waits,
                               Word* levels) {
  const char* const label = "keel::schedule::levels";
  const Size rows = triangle.A.rows;
  if constexpr (on_host<Space>) {
    context.fence();
    for (Size turn = 0; turn < rows; ++turn) {
      const auto needs = triangle.needs_of(triangle.row_at(turn));
      Word level = 0;
      for (Size k = 0; k < needs.count; ++k)
        level = max<Word>(level, levels[triangle.A.column(needs.first + k * needs.step)] + 1);
      levels[triangle.row_at(turn)] = level;
    }
  } else {
    Workspace workspace(context);
    Size* const counter = workspace.template take<Size>(1);
    for_each(
        context.space(), label, rows, KOKKOS_LAMBDA(Size row) {
          levels[row] = -1;
          if (row == 0) *counter = 0;
        });
    const Size tasks = divide_up(rows, team_size);
    const auto teams = static_cast<int>(waits ? min<Size>(tasks, context.space().concurrency() / team_size) : 1);
    for_each_team<Size[2]>(context.space(), label, teams,
                           LevelsOnGpu<Space, Index, Offset>{triangle, levels, {counter, 0, tasks, teams}});
  }
  return 1 - sum_on_host<Smallest>(
                 context, label, rows, KOKKOS_LAMBDA(Size row) { return Smallest{-Size{levels[row]}}; })
                 .value;
}

/// Joins neighbouring levels of at most `narrow` rows.
template <class Index>
std::vector<Stage> stages_of(const std::vector<Index>& level_starts, Size narrow, Size group_size) {
  std::vector<Stage> stages;
  for (std::size_t level = 0; level + 1 < level_starts.size(); ++level) {
    const auto first = static_cast<Size>(level_starts[level]);
    const auto rows = static_cast<Size>(level_starts[level + 1]) - first;
    const Size group = stages.empty() ? 0 : stages.back().last_group;
    if (rows > narrow || stages.empty() || !stages.back().serial)
      stages.push_back({first, first, group, group, rows <= narrow});
    stages.back().last_row += rows;
    stages.back().last_group += divide_up(rows, group_size);
  }
  return stages;
}

/// Copies the rows in `order`, and what they need, into the schedule's own memory.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void record_rows(const Context<Space>& context, StrictTriangle<Index, Offset> triangle,
                               const Index* order, const std::vector<Index>& group_starts,
                               RowSchedule<Space, Index, Offset>& schedule) {
  using Row = ScheduledRow<Index, Offset>;
  const char* const label = "keel::schedule::record";
  const Size count = schedule.row_count;
  Workspace workspace(context);
  Size* const starts = workspace.template take<Size>(count + 1);
  for_each(context.space(), label, count, KOKKOS_LAMBDA(Size i) { starts[i] = triangle.needs_of(order[i]).count; });
  sizes_to_starts(context, starts, count);
  const Size row_bytes = round_up(count * sizeof(Row), 16);
  schedule.need_count = fetch(context.space(), starts + count);
  const Size need_bytes = round_up(schedule.need_count * sizeof(Need<Index, Offset>), 16);
  schedule.memory =
      allocate<char, MemoryOf<Space>>(label, row_bytes + need_bytes + group_starts.size() * sizeof(Index));
  auto* const rows = reinterpret_cast<Row*>(schedule.memory.data());
  auto* const needs = reinterpret_cast<Need<Index, Offset>*>(schedule.memory.data() + row_bytes);
  auto* const groups = reinterpret_cast<Index*>(schedule.memory.data() + row_bytes + need_bytes);
  transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), groups, group_starts.data(), group_starts.size());
  schedule.rows = rows;
  schedule.needs = needs;
  schedule.group_starts = groups;
  schedule.first_without_diagonal = sum_on_host<Smallest>(
      context, label, count, KOKKOS_LAMBDA(Size i) {
        const Index row = order[i];
        const auto own = triangle.needs_of(row);
        for (Size n = 0; n < own.count; ++n) {
          const Size k = own.first + n * own.step;
          needs[starts[i] + n] = {static_cast<Offset>(triangle.A.place(k)), static_cast<Index>(triangle.A.column(k))};
        }
        const Size diagonal = triangle.A.find(row, row);
        rows[i] = {static_cast<Offset>(starts[i]),
                   diagonal < 0 ? Offset{Row::missing} : static_cast<Offset>(triangle.A.place(diagonal)), row,
                   static_cast<Index>(own.count)};
        return diagonal < 0 ? Smallest{static_cast<Size>(row)} : Smallest{};
      });
}

/// Sorts `order` by level, and returns where each level starts, followed by the end.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER std::vector<Index> sort_into_levels(const Context<Space>& context, StrictTriangle<Index, Offset> triangle,
                                                  bool waits, Index* order) {
  using Word = typename LevelsOnGpu<Space, Index, Offset>::Word;
  const char* const label = "keel::schedule::sort";
  const Size rows = triangle.A.rows;
  Workspace workspace(context);
  Word* const levels = workspace.template take<Word>(rows);
  const Size count = find_levels(context, triangle, waits, levels);
  for_each(context.space(), label, rows, KOKKOS_LAMBDA(Size row) { order[row] = static_cast<Index>(row); });
  sort_by_key(context, levels, order, rows, count);
  Index* const starts = workspace.template take<Index>(count + 1);
  for_each(
      context.space(), label, rows + 1, KOKKOS_LAMBDA(Size i) {
        if (i == 0 || i == rows || levels[i] != levels[i - 1])
          starts[i == rows ? count : levels[i]] = static_cast<Index>(i);
      });
  std::vector<Index> on_host(count + 1);
  transfer<Kokkos::HostSpace, MemoryOf<Space>>(context.space(), on_host.data(), starts, count + 1);
  return on_host;
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER RowSchedule<Space, Index, Offset> schedule_rows(const Context<Space>& context,
                                                              BlockPattern<Index, Offset> A, int block_size, Op op,
                                                              Triangle stored, bool may_wait) {
  RowSchedule<Space, Index, Offset> schedule{};
  schedule.backwards = (stored == Triangle::lower) != (op == Op::none);
  schedule.row_count = A.rows;
  schedule.waits = may_wait && teams_may_wait<Space>;
  if (A.rows == 0) return schedule;
  Workspace workspace(context);
  const StrictTriangle<Index, Offset> triangle{orient(context, workspace, op, A), schedule.backwards};
  Index* const order = workspace.template take<Index>(A.rows);
  const std::vector<Index> level_starts = sort_into_levels(context, triangle, schedule.waits, order);
  schedule.levels = static_cast<Size>(level_starts.size()) - 1;
  // Levels that each fill the GPU lose less to their launches than to the marks that waiting needs.
  if (A.rows > schedule.levels * context.space().concurrency()) schedule.waits = false;

  std::vector<Index> group_starts;
  for (Size level = 0; level < schedule.levels; ++level) {
    const auto end = static_cast<Size>(level_starts[level + 1]);
    schedule.widest_level = max<Size>(schedule.widest_level, end - level_starts[level]);
    for (Size i = level_starts[level]; i < end; i += schedule.group_size) group_starts.push_back(static_cast<Index>(i));
  }
  schedule.group_count = static_cast<Size>(group_starts.size());
  group_starts.push_back(static_cast<Index>(A.rows));

  // A CPU's threads pay only on levels with this many rows. If those are few, the matrix's own order caches better.
  const Size narrow = on_host<Space> ? 20000 / (max<Size>(A.nnz / A.rows, 1) * block_size * block_size + 8) + 1
                                     : max(32 / block_size, 1);
  auto stages = stages_of(level_starts, narrow, schedule.group_size);
  if (on_host<Space> && (A.rows <= 2 * narrow * schedule.levels || context.space().concurrency() == 1)) {
    stages = {{0, A.rows, 0, 0, true}};
    for_each(
        context.space(), "keel::schedule::order", A.rows,
        KOKKOS_LAMBDA(Size i) { order[i] = static_cast<Index>(triangle.row_at(i)); });
  }
  schedule.stages = std::make_shared<const std::vector<Stage>>(std::move(stages));
  record_rows(context, triangle, order, group_starts, schedule);
  return schedule;
}

extern template RowSchedule<Kokkos::DefaultExecutionSpace, std::int32_t, std::int32_t> schedule_rows(
    const Context<>&, BlockPattern<std::int32_t, std::int32_t>, int, Op, Triangle, bool);

}  // namespace keel::detail
