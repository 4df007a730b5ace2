// The ways in which keel starts a kernel.
#pragma once

#include <keel/detail/core/intrinsics.hpp>
#include <keel/detail/core/usable_space.hpp>

namespace keel::detail {

template <class Body>
struct StridedItems {
  Size count;
  Size stride;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size first) const {
    KEEL_UNROLL(1)
    for (Size i = first; i < count; i += stride) body(i);
  }
};

/// Calls `body(i)` for each i below `count`.
template <class Space, class Body>
void for_each(const Space& space, const char* label, Size count, const Body& body) {
  if (count <= 0) return;
  if constexpr (in_host_memory<Space>) {
    if (runs_on_caller(space)) {
      for (Size i = 0; i < count; ++i) body(i);
      return;
    }
  }
  require_usable_threads(space);
  using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Size>>;
  if constexpr (in_host_memory<Space>) {
    Kokkos::parallel_for(label, light_weight(Policy(space, 0, count)), body);
  } else {
    // Kokkos's blocks are small, and a GPU takes longer to start one than to do a light item in each of its threads.
    const Size each = min<Size>(count / (2 * resident_threads(space)) + 1, 4);
    const Size threads = round_up(divide_up(count, each), gpu_warp_size);
    Kokkos::parallel_for(label, light_weight(Policy(space, 0, threads)), StridedItems<Body>{count, threads, body});
  }
}

/// As for_each, for large tasks of uneven cost on a host space. They are done when it returns.
template <class Space, class Body>
void for_each_task(const Space& space, const char* label, Size count, const Body& body) {
  require_usable_threads(space);
  if (count == 1 || runs_on_caller(space)) {
    space.fence();
    for (Size i = 0; i < count; ++i) body(i);
  } else if (count > 1) {
    using Policy = Kokkos::RangePolicy<Space, Kokkos::IndexType<Size>, Kokkos::Schedule<Kokkos::Dynamic>>;
    // Neighbouring tasks share cache lines, so a thread takes several: but few, as heavy ones come together too.
    int together = 1;  // Kokkos wants a power of two.
    while (together * Size{64} * space.concurrency() < count) together *= 2;
    Kokkos::parallel_for(label, Policy(space, 0, count).set_chunk_size(together), body);
    space.fence();
  }
}

template <class Space>
#if defined(KEEL_FIBERS)
using TeamMember = fibers::Member;
#else
using TeamMember = typename Kokkos::TeamPolicy<Space>::member_type;
#endif

/// One thread of a GPU team, with the team's scratch.
template <class Space, class Scratch>
struct Team {
  const TeamMember<Space>& member;
  Scratch& scratch;

  KOKKOS_FORCEINLINE_FUNCTION int index() const { return member.league_rank(); }
  KOKKOS_FORCEINLINE_FUNCTION int thread() const { return member.team_rank(); }
  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return thread() & (gpu_warp_size - 1); }
  KOKKOS_FORCEINLINE_FUNCTION int warp() const { return thread() >> gpu_warp_shift; }
  KOKKOS_FORCEINLINE_FUNCTION void barrier() const { member.team_barrier(); }
};

#if !defined(KEEL_FIBERS)
template <class Space, class Scratch, class Body>
struct TeamKernel {
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const TeamMember<Space>& member) const {
    auto* const scratch =
        static_cast<Scratch*>(member.team_shmem().get_shmem_aligned(sizeof(Scratch), alignof(Scratch)));
    assume_team_scratch(scratch);
    body(Team<Space, Scratch>{member, *scratch});
  }
};
#endif

/// Calls `body(team)` on every thread of `count` GPU teams, each with an uninitialised Scratch.
/// The compiler keeps registers low enough for `resident` teams to share a multiprocessor, or as many as it holds.
template <class Scratch, int resident = 1, int threads = team_size, class Space, class Body>
void for_each_team([[maybe_unused]] const Space& space, const char* label, Size count, const Body& body) {
  constexpr std::size_t bytes = sizeof(Scratch) + reserved_scratch<threads>;
  static_assert(threads <= most_team_threads, "keel: this kernel's threads do not fit a GPU's team");
  static_assert(bytes <= 1024 * most_team_scratch, "keel: this kernel's scratch does not fit a GPU's team");
  if (count <= 0) return;
#if defined(KEEL_FIBERS)
  const auto run_thread = [&](const fibers::Member& member, void* scratch) {
    body(Team<Space, Scratch>{member, *static_cast<Scratch*>(scratch)});
  };
  fibers::run({label, static_cast<int>(count), threads, sizeof(Scratch), run_thread});
#else
  // Kokkos refuses a launch whose bounds ask for more teams than fit.
  constexpr int fitting = min(resident, gpu_limits.fitting_teams(threads, bytes));
  Kokkos::TeamPolicy<Space, TeamBounds<threads, fitting>> policy(space, static_cast<int>(count), threads);
  policy.set_scratch_size(0, Kokkos::PerTeam(sizeof(Scratch) + 2 * alignof(Scratch) + 16));
  Kokkos::parallel_for(label, light_weight(policy), TeamKernel<Space, Scratch, Body>{body});
#endif
}

template <class Space, class Scratch, class Body>
struct WarpKernel {
  using OfTeam = Scratch[warps_per_team];
  Size count;
  Body body;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, OfTeam>& team) const {
    const Size index = Size{team.index()} * warps_per_team + team.warp();
    if (index < count) body(index, team.lane(), team.scratch[team.warp()]);
  }
};

/// Calls `body(index, lane, scratch)` on every lane of `count` warps, each with an uninitialised Scratch.
/// On a CPU a warp is one lane.
template <class Scratch, int resident = 1, class Space, class Body>
void for_each_warp(const Space& space, const char* label, Size count, const Body& body) {
  if constexpr (on_cpu<Space>) {
    for_each_task(space, label, count, [&](Size index) {
      Scratch scratch;
      body(index, 0, scratch);
    });
  } else {
    using Kernel = WarpKernel<Space, Scratch, Body>;
    for_each_team<typename Kernel::OfTeam, resident>(space, label, divide_up(count, warps_per_team),
                                                     Kernel{count, body});
  }
}

/// A butterfly reduction: the sum over each group of `lanes` neighbours, in all of them. The whole warp calls it.
template <class Space, int lanes = warp_size<Space>, class Sum>
KOKKOS_FORCEINLINE_FUNCTION Sum warp_sum(Sum sum, int lane) {
  for (int distance = lanes / 2; distance > 0; distance /= 2) sum += shuffle(sum, lane ^ distance);
  return sum;
}

}  // namespace keel::detail
