// Level scheduling of a triangle's block rows. Row i depends on row j if the strict triangle has a block at (i, j), and
// level(i) = 1 + the highest level of its dependencies, or 0 if it has none. So the rows of one level are independent.
#pragma once

#include <keel/detail/core/tickets.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

/// The strict triangle of an OrientedPattern, with its rows counted in the direction of the substitution.
template <class Index, class Offset>
struct StrictTriangle {
  OrientedPattern<Index, Offset> A;
  bool backwards;

  /// A row's entries: `count` of them from `first`, `step` apart, from the farthest from the diagonal to the nearest.
  struct Dependencies {
    Size first;
    Size count;
    Size step;
  };

  /// A row's turn is its position in the substitution.
  KOKKOS_FORCEINLINE_FUNCTION Size row_at(Size turn) const { return backwards ? A.rows - 1 - turn : turn; }
  KOKKOS_FORCEINLINE_FUNCTION Size turn_of(Size row) const { return row_at(row); }

  KOKKOS_FORCEINLINE_FUNCTION Dependencies dependencies_of(Size row) const {
    if (backwards) return {A.start(row + 1) - 1, A.start(row + 1) - A.lower_bound(row, row + 1), -1};
    return {A.start(row), A.lower_bound(row, row) - A.start(row), 1};
  }
};

template <class Index>
using Level = std::conditional_t<sizeof(Index) <= 4, std::int32_t, Size>;

/// A thread computes one row's level, polling those of its dependencies. It may depend on a lane of its own warp, so it
/// never spins alone: the whole warp goes round until all are done, or until its patience is at an end.
template <class Space, class Index, class Offset>
struct LevelsOnGpu {
  using Scratch = Size[2];
  using Word = Level<Index>;
  StrictTriangle<Index, Offset> triangle;
  Word* levels;  ///< -1 until known.
  Tickets tickets;
  Size patience;  ///< In rounds. The first task needs no other team, and never gives up.

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    tickets.each(team, team.scratch, [&](Size task) {
      const Size turn = task * team_size + team.thread();
      bool done = turn >= triangle.A.rows;
      const Size row = triangle.row_at(done ? 0 : turn);
      auto dependencies = triangle.dependencies_of(row);
      Word level = 0;
      for (Size round = 0; ballot(!done) != 0; ++round) {
        if (round == patience && task > tickets.first) {
          if (team.lane() == 0) tickets.withdraw();
          return;
        }
        for (; !done && dependencies.count > 0; --dependencies.count, dependencies.first += dependencies.step) {
          const Word found = load_relaxed(levels + triangle.A.column(dependencies.first));
          if (found < 0) break;
          level = max<Word>(level, found + 1);
        }
        if (!done && dependencies.count == 0) store_relaxed(levels + row, level);
        done = done || dependencies.count == 0;
      }
    });
  }
};

/// Unless it `waits`, no team relies on the progress of another: it gives up, and a more patient launch starts from the
/// first row that is left. So every GPU can use all its multiprocessors.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void find_levels_on_gpu(const Context<Space>& context, StrictTriangle<Index, Offset> triangle, bool waits,
                                      Level<Index>* levels) {
  const char* const label = "keel::schedule::levels";
  const Size rows = triangle.A.rows;
  const Size tasks = divide_up(rows, team_size);
  const Size resident_teams = resident_threads(context.space()) / team_size;
  Workspace workspace(context);
  Size* const counter = workspace.template take<Size>(1);
  for_each(context.space(), label, rows, KOKKOS_LAMBDA(Size row) { levels[row] = -1; });
  Size patience = waits ? largest<Size> : resident_teams;
  for (Smallest unknown{0}; unknown.found(); patience = min(patience, Size{1} << 20) * 16) {
    const Size first = unknown.value / team_size;
    const auto teams = static_cast<int>(min(tasks - first, resident_teams));
    for_each(context.space(), label, 1, KOKKOS_LAMBDA(Size /*only*/) { *counter = 0; });
    for_each_team<Size[2]>(
        context.space(), label, teams,
        LevelsOnGpu<Space, Index, Offset>{triangle, levels, {counter, first, tasks, teams}, patience});
    if (waits) return;
    unknown = reduce_to_host<Smallest>(
        context, label, rows,
        KOKKOS_LAMBDA(Size turn) { return levels[triangle.row_at(turn)] < 0 ? Smallest{turn} : Smallest{}; });
  }
}

/// Writes each row's level, and returns the number of levels.
template <class Space, class Index, class Offset, class Word>
KEEL_LAUNCHER Size find_levels(const Context<Space>& context, StrictTriangle<Index, Offset> triangle, bool waits,
                               Word* levels) {
  const char* const label = "keel::schedule::levels";
  const Size rows = triangle.A.rows;
  if constexpr (on_cpu<Space>) {
    context.fence();
    for (Size turn = 0; turn < rows; ++turn) {
      const auto dependencies = triangle.dependencies_of(triangle.row_at(turn));
      Word level = 0;
      for (Size k = 0; k < dependencies.count; ++k)
        level = max<Word>(level, levels[triangle.A.column(dependencies.first + k * dependencies.step)] + 1);
      levels[triangle.row_at(turn)] = level;
    }
  } else {
    find_levels_on_gpu(context, triangle, waits, levels);
  }
  return reduce_to_host<Largest<>>(
             context, label, rows, KOKKOS_LAMBDA(Size row) { return Largest<>{levels[row] + Size{1}}; })
      .value;
}

/// A CPU is quickest on rows that lie together, so it takes them in chains: up to `longest` consecutive rows, each of
/// which depends on the one before, and otherwise only on its own chain or lower levels. A line of a grid is one.
/// Gives each turn the level of its chain, and returns the number of those levels.
template <class Index, class Offset, class Word>
Size find_chain_levels(StrictTriangle<Index, Offset> triangle, Size longest, Word* levels) {
  Size count = 0;
  for (Size turn = 0, chain = 0; turn < triangle.A.rows; ++turn) {
    const auto dependencies = triangle.dependencies_of(triangle.row_at(turn));
    Size nearest = -1;
    Word above_others = 0;
    for (Size k = 0; k < dependencies.count; ++k) {
      nearest = triangle.turn_of(triangle.A.column(dependencies.first + k * dependencies.step));
      if (nearest < chain) above_others = max<Word>(above_others, levels[nearest] + 1);
    }
    const bool depends_on_chain = nearest >= chain;
    if (depends_on_chain && nearest == turn - 1 && above_others <= levels[chain] && turn - chain < longest) {
      levels[turn] = levels[chain];
    } else {
      levels[turn] = depends_on_chain ? max<Word>(above_others, levels[chain] + 1) : above_others;
      chain = turn;
    }
    count = max<Size>(count, levels[turn] + 1);
  }
  return count;
}

}  // namespace keel::detail
