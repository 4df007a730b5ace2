// First-fit greedy colouring: each vertex in turn takes the smallest colour, counted from 0, that none of its earlier
// neighbours has. That defines the colours, so every backend finds the same ones, and a grid's are red and black.
#pragma once

#include <keel/detail/core/streams.hpp>
#include <keel/detail/core/tickets.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

using Colour = std::int32_t;

/// The colours of one vertex's earlier neighbours. With d such neighbours its own is at most d, so d flags are enough.
class TakenColours {
 public:
  /// `flags` is the vertex's own `degree` zeros. They are touched only for colours past the first 32.
  KOKKOS_FORCEINLINE_FUNCTION TakenColours(char* flags, Size degree) : flags_(flags), degree_(degree) {}

  KOKKOS_FORCEINLINE_FUNCTION void add(Colour colour) {
    if (colour < mask_bits) {
      mask_ |= 1U << colour;
    } else if (colour < degree_) {
      flags_[colour] = 1;
    }
  }

  [[nodiscard]] KOKKOS_FORCEINLINE_FUNCTION Colour first_free() const {
    if (~mask_ != 0) return first_bit(~mask_);
    Colour colour = mask_bits;
    while (colour < degree_ && flags_[colour] != 0) ++colour;
    return colour;
  }

 private:
  static constexpr int mask_bits = 8 * sizeof(unsigned);
  unsigned mask_ = 0;
  char* flags_;
  Size degree_;
};

/// The sync-free form: a lane takes a vertex, and polls its earlier neighbours until each has a colour. Within a warp
/// the colours pass by shuffles instead, so a chain of consecutive vertices waits for memory once in each warp's
/// length. A warp waits only for earlier warps, so one team alone is safe on any GPU.
template <class Space, class Index, class Offset>
struct ColouringOnGpu {
  using Scratch = Size[2];
  BasedPattern<Index, Offset> graph;
  char* flags;
  Colour* colours;  ///< -1 until known.
  Tickets tickets;

  KOKKOS_FORCEINLINE_FUNCTION void colour_warp(Size first_vertex, int lane) const {
    bool done = first_vertex + lane >= graph.rows;
    const Size vertex = done ? 0 : first_vertex + lane;
    const Size last = graph.lower_bound(vertex, vertex);
    Size next = graph.start(vertex);
    TakenColours taken(flags + next, last - next);
    // The neighbours from `next` to `polled_end` are in earlier warps, and the rest are the lanes in `awaited_lanes`.
    Size polled_end = last;
    unsigned awaited_lanes = 0;
    for (; polled_end > next && graph.column(polled_end - 1) >= first_vertex; --polled_end)
      awaited_lanes |= 1U << (graph.column(polled_end - 1) - first_vertex);

    while (ballot(!done) != 0) {
      for (; next < polled_end; ++next) {
        const Colour found = load_relaxed(colours + graph.column(next));
        if (found < 0) break;
        taken.add(found);
      }
      const auto ready_lanes = [&] { return ballot(!done && next == polled_end && awaited_lanes == 0); };
      for (unsigned ready = ready_lanes(); ready != 0; ready = ready_lanes()) {
        const int source = first_bit(ready);
        const Colour colour = shuffle(lane == source ? taken.first_free() : 0, source);
        if (lane == source) store_relaxed(colours + vertex, colour);
        done = done || lane == source;
        if ((awaited_lanes >> source & 1U) != 0) taken.add(colour);
        awaited_lanes &= ~(1U << source);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    tickets.each(team, team.scratch,
                 [&](Size task) { colour_warp(task * team_size + team.thread() - team.lane(), team.lane()); });
  }
};

/// Colours the graph whose edges are the entries below the diagonal, in time linear in their number. Each row's columns
/// ascend, and may repeat. Without `may_wait`, a GPU uses one team.
template <class Space, class Index, class Offset>
void colour_first_fit(const Context<Space>& context, BasedPattern<Index, Offset> graph, bool may_wait,
                      Colour* colours) {
  if (graph.rows == 0) return;
  Workspace workspace(context);
  char* const flags = workspace.template take<char>(graph.nnz + 1);
  Runtime<Space>::set_bytes(context.space(), flags, 0, graph.nnz + 1);
  if constexpr (on_cpu<Space>) {
    static_cast<void>(may_wait);
    context.fence();
    for (Size vertex = 0; vertex < graph.rows; ++vertex) {
      const Size first = graph.start(vertex);
      const Size last = graph.lower_bound(vertex, vertex);
      TakenColours taken(flags + first, last - first);
      for (Size k = first; k < last; ++k) taken.add(colours[graph.column(k)]);
      colours[vertex] = taken.first_free();
    }
  } else {
    Size* const counter = workspace.template take<Size>(1);
    Runtime<Space>::set_bytes(context.space(), counter, 0, sizeof(Size));
    Runtime<Space>::set_bytes(context.space(), colours, 0xff, graph.rows * sizeof(Colour));
    const Size tasks = divide_up(graph.rows, team_size);
    const Size most_teams = may_wait && teams_may_wait<Space> ? resident_threads(context.space()) / team_size : 1;
    const auto teams = static_cast<int>(min(tasks, most_teams));
    for_each_team<Size[2]>(context.space(), "keel::colour", teams,
                           ColouringOnGpu<Space, Index, Offset>{graph, flags, colours, {counter, 0, tasks, teams}});
  }
}

}  // namespace keel::detail
