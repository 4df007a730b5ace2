// The order in which the block rows of a triangle are worked on: level by level, and on a CPU in chains.
#pragma once

#include <keel/detail/graph/levels.hpp>

#include <memory>

namespace keel::detail {

/// This and a Dependency are aligned so that one load brings them.
template <class Index, class Offset>
struct alignas(16) ScheduledRow {
  static constexpr Offset missing = largest<Offset>;
  Offset first_dependency;
  Offset diagonal;  ///< Its place among the matrix's blocks.
  Index row;
  Index dependency_count;
};

/// A block of the strict triangle: its place among the matrix's blocks, and the block row of X that it multiplies.
template <class Index, class Offset>
struct alignas(8) Dependency {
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

  /// An empty stage at the end of this one.
  [[nodiscard]] Stage next() const {
    Stage after{};
    after.first_row = after.last_row = last_row;
    after.first_group = after.last_group = last_group;
    return after;
  }
};

/// What kernels see of a schedule.
template <class Index, class Offset>
struct ScheduleArrays {
  /// On a GPU, the rows of a level are cut into groups of at most this many.
  static constexpr int group_size = team_size;
  const ScheduledRow<Index, Offset>* rows;
  const Dependency<Index, Offset>* dependencies;
  const Index* group_starts;
  bool backwards;

  /// Whether a row depends on the one before it in the schedule. Within a level, the two are then in one chain.
  [[nodiscard]] bool follows(Size position) const {
    const ScheduledRow<Index, Offset>& row = rows[position];
    return row.dependency_count > 0 &&
           dependencies[row.first_dependency + row.dependency_count - 1].column == rows[position - 1].row;
  }
};

template <class Space, class Index, class Offset>
struct RowSchedule : ScheduleArrays<Index, Offset> {
  Kokkos::View<char*, MemoryOf<Space>> memory;
  std::shared_ptr<const std::vector<Stage>> stages;
  Size row_count;
  Size total_dependencies;
  Size group_count;
  Size levels;
  Size widest_level;
  Smallest first_without_diagonal;
  bool waits;  ///< One launch does all the stages, and its teams wait for each other.
};

/// A stage for each level, but that neighbouring levels of at most `narrow` rows share one.
template <class Index>
std::vector<Stage> stages_of(const std::vector<Index>& level_starts, Size narrow, Size group_size) {
  std::vector<Stage> stages;
  for (std::size_t level = 0; level + 1 < level_starts.size(); ++level) {
    const auto rows = static_cast<Size>(level_starts[level + 1] - level_starts[level]);
    if (rows > narrow || stages.empty() || !stages.back().serial) {
      stages.push_back(stages.empty() ? Stage{} : stages.back().next());
      stages.back().serial = rows <= narrow;
    }
    stages.back().last_row += rows;
    stages.back().last_group += divide_up(rows, group_size);
  }
  return stages;
}

/// Copies the rows in `order`, and their dependencies, into the schedule's own memory.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void record_rows(const Context<Space>& context, StrictTriangle<Index, Offset> triangle,
                               const Index* order, const std::vector<Index>& group_starts,
                               RowSchedule<Space, Index, Offset>& schedule) {
  using Row = ScheduledRow<Index, Offset>;
  const char* const label = "keel::schedule::record";
  const Size count = schedule.row_count;
  Workspace workspace(context);
  Size* const starts = workspace.template take<Size>(count + 1);
  for_each(
      context.space(), label, count, KOKKOS_LAMBDA(Size i) { starts[i] = triangle.dependencies_of(order[i]).count; });
  exclusive_scan(context, starts, count);
  const Size row_bytes = round_up(count * sizeof(Row), 16);
  schedule.total_dependencies = fetch(context.space(), starts + count);
  const Size dependency_bytes = round_up(schedule.total_dependencies * sizeof(Dependency<Index, Offset>), 16);
  schedule.memory =
      allocate<char, MemoryOf<Space>>(label, row_bytes + dependency_bytes + group_starts.size() * sizeof(Index));
  auto* const rows = reinterpret_cast<Row*>(schedule.memory.data());
  auto* const dependencies = reinterpret_cast<Dependency<Index, Offset>*>(schedule.memory.data() + row_bytes);
  auto* const groups = reinterpret_cast<Index*>(schedule.memory.data() + row_bytes + dependency_bytes);
  transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), groups, group_starts.data(), group_starts.size());
  schedule.rows = rows;
  schedule.dependencies = dependencies;
  schedule.group_starts = groups;
  schedule.first_without_diagonal = reduce_to_host<Smallest>(
      context, label, count, KOKKOS_LAMBDA(Size i) {
        const Index row = order[i];
        const auto own = triangle.dependencies_of(row);
        for (Size n = 0; n < own.count; ++n) {
          const Size k = own.first + n * own.step;
          dependencies[starts[i] + n] = {static_cast<Offset>(triangle.A.place(k)),
                                         static_cast<Index>(triangle.A.column(k))};
        }
        const Size diagonal = triangle.A.find(row, row);
        rows[i] = {static_cast<Offset>(starts[i]),
                   diagonal < 0 ? Offset{Row::missing} : static_cast<Offset>(triangle.A.place(diagonal)), row,
                   static_cast<Index>(own.count)};
        return diagonal < 0 ? Smallest{static_cast<Size>(row)} : Smallest{};
      });
}

/// Sorts `order` by its rows' `levels`, of which there are `count`. Returns where each starts, followed by the end.
template <class Space, class Index, class Word>
KEEL_LAUNCHER std::vector<Index> sort_into_levels(const Context<Space>& context, Word* levels, Index* order, Size rows,
                                                  Size count) {
  sort_by_key(context, levels, order, rows, count);
  Workspace workspace(context);
  Index* const starts = workspace.template take<Index>(count + 1);
  for_each(
      context.space(), "keel::schedule::sort", rows + 1, KOKKOS_LAMBDA(Size i) {
        if (i == 0 || i == rows || levels[i] != levels[i - 1])
          starts[i == rows ? count : levels[i]] = static_cast<Index>(i);
      });
  std::vector<Index> level_starts(count + 1);
  transfer<Kokkos::HostSpace, MemoryOf<Space>>(context.space(), level_starts.data(), starts, count + 1);
  return level_starts;
}

/// Sorts `order`, which comes in the order of the substitution, by the levels of its chains, and returns the stages.
template <class Space, class Index, class Offset, class Word>
std::vector<Stage> stages_on_cpu(const Context<Space>& context, StrictTriangle<Index, Offset> triangle, Size row_work,
                                 Word* levels, Index* order) {
  const Size rows = triangle.A.rows;
  // Threads pay only on levels with this many rows. If those are few, the matrix's own order caches better.
  const Size narrow = 20000 / row_work + 1;
  const Size count = find_chain_levels(triangle, divide_up(narrow, 4), levels);
  if (rows <= 2 * narrow * count || context.space().concurrency() == 1) {
    Stage all{};
    all.last_row = rows;
    all.serial = true;
    return {all};
  }
  return stages_of(sort_into_levels(context, levels, order, rows, count), narrow,
                   ScheduleArrays<Index, Offset>::group_size);
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER RowSchedule<Space, Index, Offset> schedule_rows(const Context<Space>& context,
                                                              BasedPattern<Index, Offset> A, int block_size, Op op,
                                                              Triangle stored, bool may_wait) {
  using Word = Level<Index>;
  RowSchedule<Space, Index, Offset> schedule{};
  schedule.backwards = (stored == Triangle::lower) != (op == Op::none);
  schedule.row_count = A.rows;
  schedule.waits = may_wait && teams_may_wait<Space>;
  if (A.rows == 0) return schedule;
  Workspace workspace(context);
  const StrictTriangle<Index, Offset> triangle{orient(context, workspace, op, A), schedule.backwards};
  Index* const order = workspace.template take<Index>(A.rows);
  Word* const levels = workspace.template take<Word>(A.rows);
  for_each(
      context.space(), "keel::schedule::order", A.rows,
      KOKKOS_LAMBDA(Size i) { order[i] = static_cast<Index>(on_cpu<Space> ? triangle.row_at(i) : i); });
  schedule.levels = find_levels(context, triangle, schedule.waits, levels);
  // Levels that each fill the GPU lose less to their launches than to the marks that waiting needs.
  if (A.rows > schedule.levels * resident_threads(context.space())) schedule.waits = false;

  std::vector<Stage> stages;
  std::vector<Index> group_starts;
  if constexpr (on_cpu<Space>) {
    const Size row_work = max<Size>(A.nnz / A.rows, 1) * block_size * block_size + 8;
    stages = stages_on_cpu(context, triangle, row_work, levels, order);
  } else {
    const std::vector<Index> level_starts = sort_into_levels(context, levels, order, A.rows, schedule.levels);
    for (Size level = 0; level < schedule.levels; ++level) {
      const auto end = static_cast<Size>(level_starts[level + 1]);
      schedule.widest_level = max<Size>(schedule.widest_level, end - level_starts[level]);
      for (Size i = level_starts[level]; i < end; i += schedule.group_size)
        group_starts.push_back(static_cast<Index>(i));
    }
    stages = stages_of(level_starts, max(gpu_warp_size / block_size, 1), schedule.group_size);
  }
  schedule.group_count = static_cast<Size>(group_starts.size());
  group_starts.push_back(static_cast<Index>(A.rows));
  schedule.stages = std::make_shared<const std::vector<Stage>>(std::move(stages));
  record_rows(context, triangle, order, group_starts, schedule);
  return schedule;
}

extern template RowSchedule<Kokkos::DefaultExecutionSpace, std::int32_t, std::int32_t> schedule_rows(
    const Context<>&, BasedPattern<std::int32_t, std::int32_t>, int, Op, Triangle, bool);

}  // namespace keel::detail
