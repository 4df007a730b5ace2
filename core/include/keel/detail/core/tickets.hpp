// Self-scheduling: the teams of one launch draw their tasks from an atomic counter.
#pragma once

#include <keel/detail/core/launch.hpp>

namespace keel::detail {

/// The tasks from `first` to `last`. They are drawn in order, so an earlier task for which one waits is in the hands of
/// a team that is running, and there is no deadlock.
struct Tickets {
  Size* counter;  ///< From 0. If it is null, the tasks are dealt out cyclically instead.
  Size first;
  Size last;
  int teams;
  /// Whether a team draws its next task while it works. That hides the draw, but holds up a task that is needed soon.
  bool draws_early = true;

  /// No more tasks are drawn after this.
  KOKKOS_FORCEINLINE_FUNCTION void withdraw() const { store_relaxed(counter, last); }

  /// Calls `body(task)` on the whole team, with a barrier between tasks. `next` is in the team's scratch.
  template <class Team, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Team& team, Size (&next)[2], const Body& body) const {
    const auto draw = [&](Size otherwise) {
      return counter != nullptr ? first + atomic_increment(counter) : otherwise;
    };
    if (team.thread() == 0) next[0] = draw(first + team.index());
    for (int turn = 0;; turn ^= 1) {
      team.barrier();
      const Size task = next[turn];
      if (task >= last) return;
      const Size drawn = team.thread() == 0 && draws_early ? draw(task + teams) : 0;
      body(task);
      if (!draws_early) team.barrier();
      if (team.thread() == 0) next[turn ^ 1] = draws_early ? drawn : draw(task + teams);
    }
  }
};

}  // namespace keel::detail
