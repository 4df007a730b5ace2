// Repeatable reductions. The chunks and the order in which they are combined depend on the item count alone.
#pragma once

#include <keel/context.hpp>
#include <keel/detail/core/launch.hpp>
#include <keel/detail/core/sums.hpp>

namespace keel::detail {

/// The items that one thread takes from its chunk. On a GPU, the lanes of a warp take consecutive items, from a
/// multiple of the warp's size.
template <class Space>
struct Share {
  static constexpr int step = on_cpu<Space> ? 1 : team_size;
  Size first;
  Size last;

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(const Body& body) const {
    KEEL_UNROLL(1)
    for (Size i = first; i < last; i += step) body(i);
  }

  /// Calls `body(u, i)` for the u-th item i, in a share of at most `count`. It is unrolled, so u may index registers.
  template <int count, class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_of(const Body& body) const {
    for (int u = 0; u < count; ++u) {
      if (first + Size{u} * step < last) body(u, first + Size{u} * step);
    }
  }

  /// The sum of `term(i)`, for light terms that are independent. A CPU keeps several running sums, to vectorise.
  template <class Sum, class Term>
  KOKKOS_FORCEINLINE_FUNCTION Sum sum(const Term& term) const {
    Sum total{};
    Size i = first;
    if constexpr (on_cpu<Space>) {
      constexpr int width = 8;
      Sum running[width]{};
      for (; i + width <= last; i += width) {
        KEEL_SIMD
        for (int k = 0; k < width; ++k) running[k] += term(i + k);
      }
      for (const Sum& part : running) total += part;
    }
    KEEL_UNROLL(4)
    for (; i < last; i += step) total += term(i);
    return total;
  }
};

/// A number of items, and the fewest that are worth a task on a CPU and a team on a GPU.
struct Work {
  Size items;
  Size per_task = 4096;
  Size per_team = Size{4} * team_size;
};

/// The sum of a kernel that has none: reduce then skips the combining and the finish.
struct NoSum {
  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const NoSum& /*other*/) const {}
};

template <class Sum>
struct ReduceScratch {
  Sum of_warp[warps_per_team];
  bool last_team;
};

/// The sum over a team, in thread 0. A barrier must come between two calls.
template <class Space, class Sum>
KOKKOS_FORCEINLINE_FUNCTION Sum team_sum(const Team<Space, ReduceScratch<Sum>>& team, Sum sum) {
  sum = warp_sum<Space>(sum, team.lane());
  if (team.lane() == 0) team.scratch.of_warp[team.warp()] = sum;
  team.barrier();
  if (team.thread() == 0) {
    for (int warp = 1; warp < warps_per_team; ++warp) sum += team.scratch.of_warp[warp];
  }
  return sum;
}

template <class Sum>
struct ItemOf {
  const Sum* items;
  KOKKOS_FORCEINLINE_FUNCTION Sum operator()(Size i) const { return items[i]; }
};

/// One launch: the team that happens to finish last adds up all the teams' sums, in their fixed order.
template <class Space, class Sum, class Part, class Finish>
struct ReduceOnGpu {
  Size items;
  Size chunk;
  int teams;
  Sum* sums;
  unsigned* ticket;
  Part part;
  Finish finish;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, ReduceScratch<Sum>>& team) const {
    const Size first = team.index() * chunk;
    [[maybe_unused]] Sum sum = part(Share<Space>{first + team.thread(), min(first + chunk, items)});
    if constexpr (!std::is_same_v<Sum, NoSum>) {
      sum = team_sum(team, sum);
      if (team.thread() == 0) {
        sums[team.index()] = sum;
        Kokkos::memory_fence();
        team.scratch.last_team = Kokkos::atomic_fetch_add(ticket, 1U) == teams - 1U;
      }
      team.barrier();
      if (!team.scratch.last_team) return;
      Kokkos::memory_fence();
      sum = team_sum(team, Share<Space>{team.thread(), teams}.template sum<Sum>(ItemOf<Sum>{sums}));
      if (team.thread() == 0) {
        *ticket = 0;
        finish(sum);
      }
    }
  }
};

/// Calls `part(share)` on shares that cover the work, adds the Sums that it returns, and then calls `finish(total)`
/// once, in the space. `finish` may write what `part` reads.
template <class Sum, int resident = 1, class Space, class Part, class Finish>
void reduce(const Context<Space>& context, const char* label, Work work, const Part& part, const Finish& finish) {
  constexpr bool summed = !std::is_same_v<Sum, NoSum>;
  constexpr Size most_chunks = summed ? 8192 : Size{1} << 30;
  const Size grain = on_cpu<Space> ? work.per_task : work.per_team;
  // A GPU's team waits to hand in its sum, so it takes a few times the least, once there are teams enough.
  const Size least = summed && !on_cpu<Space> ? min(work.items / 1024, 4 * grain) : 0;
  const Size chunk = max(grain, round_up(max(divide_up(work.items, most_chunks), least), grain));
  const Size chunks = max<Size>(divide_up(work.items, chunk), summed ? 1 : 0);
  Workspace workspace(context);
  Sum* const sums = summed ? workspace.template take<Sum>(chunks) : nullptr;

  if constexpr (on_cpu<Space>) {
    for_each_task(context.space(), label, chunks, [&](Size index) {
      const Sum sum = part(Share<Space>{index * chunk, min((index + 1) * chunk, work.items)});
      if (summed) sums[index] = sum;
    });
    if (summed) finish(Share<Space>{0, chunks}.template sum<Sum>(ItemOf<Sum>{sums}));
  } else {
    unsigned* const ticket = summed ? workspace.ticket() : nullptr;
    for_each_team<ReduceScratch<Sum>, resident>(
        context.space(), label, chunks,
        ReduceOnGpu<Space, Sum, Part, Finish>{work.items, chunk, static_cast<int>(chunks), sums, ticket, part, finish});
  }
}

template <class Sum>
struct StoreAt {
  Sum* address;
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Sum& total) const { *address = total; }
};

template <class Space, class Part>
struct WithoutSum {
  Part part;
  KOKKOS_FORCEINLINE_FUNCTION NoSum operator()(const Share<Space>& share) const {
    part(share);
    return {};
  }
};

/// Calls `part(share)` on shares that cover the work.
template <class Space, class Part>
void for_each_share(const Context<Space>& context, const char* label, Work work, const Part& part) {
  reduce<NoSum>(context, label, work, WithoutSum<Space, Part>{part}, StoreAt<NoSum>{nullptr});
}

/// Calls `compute(address)`, which writes a T in the space's memory, and returns that T.
template <class T, class Space, class Compute>
T compute_and_fetch(const Context<Space>& context, const Compute& compute) {
  Workspace workspace(context);
  T* const address = workspace.template take<T>(1);
  compute(address);
  return fetch(context.space(), address);
}

template <class Space, class Sum, class Term>
struct SumOfTerms {
  Term term;
  KOKKOS_FORCEINLINE_FUNCTION Sum operator()(const Share<Space>& share) const {
    Sum sum{};
    share.each([&](Size i) { sum += term(i); });
    return sum;
  }
};

/// The sum of `part(share)`, for counts and checks that the host acts on.
template <class Sum, class Space, class Part>
Sum reduce_shares_to_host(const Context<Space>& context, const char* label, Work work, const Part& part) {
  return compute_and_fetch<Sum>(context,
                                [&](Sum* total) { reduce<Sum>(context, label, work, part, StoreAt<Sum>{total}); });
}

/// The same for the sum of `term(i)`.
template <class Sum, class Space, class Term>
Sum reduce_to_host(const Context<Space>& context, const char* label, Size count, const Term& term) {
  return reduce_shares_to_host<Sum>(context, label, {count, 4096, team_size}, SumOfTerms<Space, Sum, Term>{term});
}

}  // namespace keel::detail
