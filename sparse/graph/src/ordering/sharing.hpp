// Refines a cut by moving whole sets of separator vertices at once.
//
// A pass moves a set to one side, which pulls its neighbours on the other side into the separator. Each such neighbour
// shares its weight among the vertices that would pull it, in proportion to their bids, and each of those then bids its
// own weight over its price (Sinkhorn's iteration). Bids grow on the sets that gain as a whole, even where each member
// alone would lose. The pass takes the best set of the highest bids, which may be empty, so no move is ever undone.
#pragma once

#include "cut.hpp"
#include "tuning.hpp"

namespace keel::detail::ordering {

/// The logarithm of a positive number, in 2^bits steps for each doubling, plus a constant.
template <unsigned bits>
KOKKOS_FORCEINLINE_FUNCTION int rough_log(int x) {
  return static_cast<int>(bit_cast<unsigned>(static_cast<float>(x)) >> (23U - bits));
}

inline Size sharing_bytes(Size vertices, Size edges) { return 16 * vertices + 8 * edges + 2048; }

template <class Crew>
class SharingPass {
 public:
  KOKKOS_FORCEINLINE_FUNCTION SharingPass(Crew& crew, const GraphSpan& graph, Stack stack)
      : crew_(crew),
        graph_(graph),
        sums_(stack.take<Key>(graph.size)),
        bids_(stack.take<int>(graph.size)),
        spare_(stack.take<int>(graph.size)),
        moved_(stack.take<Key>(step_count)),
        links_(stack.take<Link>(graph.edges)) {}

  KOKKOS_FORCEINLINE_FUNCTION void run(const Goal& goal, int growing, Cut& cut) const {
    const int links = find_links(cut, 1 - growing);
    for (int round = 0; round < Tuning::sharings; ++round) bid(cut, links);

    // From here on, `bids_` holds the step at which a vertex moves, and is used to claim a pulled one.
    const Steps steps{moved_, step_count, growing};
    crew_.each(cut.count + links, [&](int i) {
      if (i < cut.count) return steps.enter(crew_, step_of(cut.members[i]), graph_.weights[cut.members[i]]);
      const Link link = links_[i - cut.count];
      crew_.lower(bids_[link.pulled], step_of(link.member));
    });
    crew_.each(links, [&](int i) {
      const int u = links_[i].pulled;
      if (crew_.add(sums_[u], 1) == 0) {
        steps.leave(crew_, bids_[u], graph_.weights[u]);
      } else {
        links_[i].pulled = -1;
      }
    });
    const int last = steps.choose(crew_, goal, cut.weights);
    const auto count = crew_.collect(cut.count + links, [&](int i, const auto& next) {
      const bool is_member = i < cut.count;
      const int v = is_member ? cut.members[i] : links_[i - cut.count].pulled;
      if (v < 0) return;
      const bool moves = (is_member ? step_of(v) : bids_[v]) <= last;
      if (moves) cut.side[v] = static_cast<Side>(is_member ? growing : separator);
      if (moves != is_member) spare_[next()] = v;
    });
    crew_.each(cut.count = count, [&](int i) { cut.members[i] = spare_[i]; });
  }

 private:
  struct Link {
    int member;
    int pulled;
  };
  static constexpr int lowest_bid = 1 << 10;
  static constexpr int highest_bid = 1 << 22;
  static constexpr int step_count = 2 + 12 * 8;  ///< Step 0 moves nothing, and each doubling of the bids has eight.

  KOKKOS_FORCEINLINE_FUNCTION int step_of(int v) const {
    return 1 + rough_log<3>(highest_bid) - rough_log<3>(bids_[v]);
  }

  KOKKOS_FORCEINLINE_FUNCTION int find_links(const Cut& cut, int shrinking) const {
    return crew_.collect_rows(cut.count, [&](int i, Lane lane, const auto& next) {
      const int v = cut.members[i];
      bids_[v] = 1 << 16;
      sums_[v] = 0;
      for (int step = lane.index; i == 0 && step < step_count; step += lane.count) moved_[step] = 0;
      graph_.each_edge(v, lane, [&](int u, Size edge) {
        if (cut.side[u] != shrinking || !graph_.heeds(edge)) return;
        links_[next()] = {v, u};
        bids_[u] = step_count;
        sums_[u] = 0;
      });
    });
  }

  /// A pulled vertex sums the bids for it, and a member its prices.
  KOKKOS_FORCEINLINE_FUNCTION void bid(const Cut& cut, int links) const {
    const auto weight_over_sum = [&](int v) {
      return graph_.weights[v] * 0x1p36 / static_cast<double>(static_cast<Size>(sums_[v]) + 1);
    };
    crew_.each(links, [&](int i) { crew_.add(sums_[links_[i].pulled], Key(bids_[links_[i].member])); });
    crew_.each(links, [&](int i) {
      crew_.add(sums_[links_[i].member], Key(static_cast<Size>(weight_over_sum(links_[i].pulled))));
    });
    crew_.each(cut.count + links, [&](int i) {
      const int v = i < cut.count ? cut.members[i] : links_[i - cut.count].pulled;
      if (i < cut.count)
        bids_[v] = static_cast<int>(min<double>(max<double>(weight_over_sum(v), lowest_bid), highest_bid));
      sums_[v] = 0;
    });
  }

  Crew& crew_;
  const GraphSpan& graph_;
  Key* sums_;
  int* bids_;
  int* spare_;
  Key* moved_;
  Link* links_;
};

/// The sides take turns to grow, from the lighter one, until two passes in a row gain little.
template <class Crew>
KOKKOS_INLINE_FUNCTION void refine_by_sharing(Crew& crew, const GraphSpan& graph, const Goal& goal, Cut& cut,
                                              Stack stack) {
  const SharingPass<Crew> pass(crew, graph, stack);
  int growing = cut.weight(1) < cut.weight(0) ? 1 : 0;
  for (int turn = 0, idle = 0; turn < Tuning::passes && idle < 2 && cut.count > 0; ++turn, growing = 1 - growing) {
    const double before = goal.cost(cut.weights);
    pass.run(goal, growing, cut);
    idle = goal.gains(before, cut.weights, Tuning::least_gain) ? 0 : idle + 1;
  }
}

}  // namespace keel::detail::ordering
