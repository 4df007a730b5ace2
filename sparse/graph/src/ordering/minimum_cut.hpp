// Refines a cut to the smallest separator within a band around it, by a maximum flow (Goldberg and Tarjan, 1988).
//
// Each vertex is an arc from its entry to its exit, with its weight as the capacity. Each exit has unbounded arcs to
// its neighbours' entries. So all arcs join an entry to an exit, and the two kinds push their excess in alternate
// rounds, each against labels that stand still.
#pragma once

#include "cut.hpp"
#include "tuning.hpp"

namespace keel::detail::ordering {

inline Size minimum_cut_bytes(Size vertices, Size edges) { return 88 * vertices + 12 * edges + 1024; }

template <class Crew>
class MinimumCut {
 public:
  /// The heavier side is the sink, which keeps least where cuts tie.
  KOKKOS_FORCEINLINE_FUNCTION MinimumCut(Crew& crew, const GraphSpan& graph, const Cut& cut, Stack stack)
      : crew_(crew), sink_(cut.weight(1) > cut.weight(0) ? 1 : 0) {
    int* const node_of = stack.take<int>(graph.size);
    band_ = stack.take<int>(graph.size);
    exits_ = stack.take<int>(graph.size);
    size_ = find_band(graph, cut, node_of);
    entries_ = stack.take<int>(size_);
    nodes_ = stack.take<Node>(size_);
    entry_labels_ = stack.take<Label>(size_);
    exit_labels_ = stack.take<Label>(size_);
    moved_ = stack.take<Key>(size_ + Size{2});
    arcs_ = stack.take<Arc>(graph.edges);
    build_network(graph, cut, node_of);
  }

  /// The labels give valid cuts even before the flow is finished, so it may stop early.
  KOKKOS_FORCEINLINE_FUNCTION void improve(const Goal& goal, Cut& cut) const {
    int depth = 0;
    for (int rounds = 0;;) {
      depth = relabel();
      rounds += depth;
      if (rounds >= Tuning::flow_rounds) break;
      int active = crew_.collect(size_, [&](int i, const auto& next) {
        if (nodes_[i].exit_excess > 0 && may_push(i)) exits_[next()] = i;
      });
      if (active == 0) break;
      for (int turn = 0; turn < 24 + depth / 2 && active > 0; ++turn, rounds += 2)
        active = push_from_entries(push_from_exits(active, turn));
    }
    take_best_level(goal, depth, cut);
  }

 private:
  static constexpr int far = 1 << 29;

  struct Node {
    int first_arc;
    int arc_count;
    int weight;
    int through;  ///< The flow from its entry to its exit.
    int entry_excess;
    int exit_excess;
    int touches[2];  ///< Whether it has a neighbour outside the band, on the source's side and on the sink's.
  };
  struct Arc {
    int node;
    int twin;      ///< The same edge in that node's row.
    int received;  ///< The flow from that node's exit to this one's entry.
  };
  /// A bound on the distance to the sink. Ties go by the name, since the order of the nodes and arcs means nothing.
  struct alignas(Key) Label {
    unsigned name;
    int distance;

    KOKKOS_FORCEINLINE_FUNCTION Key key(unsigned salt) const { return pack(distance, name ^ salt); }
  };

  KOKKOS_FORCEINLINE_FUNCTION bool may_push(int i) const {
    return exit_labels_[i].distance > 0 && exit_labels_[i].distance < far;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void each_arc(int i, Lane lane, const Visit& visit) const {
    for (int a = nodes_[i].first_arc + lane.index, end = nodes_[i].first_arc + nodes_[i].arc_count; a < end;
         a += lane.count)
      visit(a, arcs_[a].node);
  }

  /// The separator and whole layers around it. Each side keeps a good part of its weight outside.
  KOKKOS_FORCEINLINE_FUNCTION int find_band(const GraphSpan& graph, const Cut& cut, int* node_of) const {
    crew_.each(graph.size, [&](int v) { node_of[v] = -1; });
    crew_.each(cut.count, [&](int i) { node_of[band_[i] = cut.members[i]] = i; });
    const int least = (cut.weight(0) + cut.weight(1)) / 7;
    Cut outside = cut;
    int size = cut.count;
    for (int layer = 0, first = 0; layer < Tuning::band_layers; ++layer) {
      const auto found = crew_.collect_rows(size - first, [&](int i, Lane lane, const auto& next) {
        graph.each_edge(band_[first + i], lane, [&](int u, Size /*edge*/) {
          if (crew_.claim(node_of[u], -1, -2)) exits_[next()] = u;
        });
      });
      outside.weights -=
          crew_.sum(found, [&](int i) { return on_side(cut.side[exits_[i]], graph.weights[exits_[i]]); });
      first = size;
      size += crew_.collect(found, [&](int i, const auto& next) {
        const int u = exits_[i];
        if (outside.weight(cut.side[u]) > least) band_[node_of[u] = first + next()] = u;
      });
    }
    return size;
  }

  /// The source has filled the vertices that touch it.
  KOKKOS_FORCEINLINE_FUNCTION void build_network(const GraphSpan& graph, const Cut& cut, const int* node_of) const {
    crew_.scan(
        size_, [&](int i) { return graph.degree(band_[i]); },
        [&](int i, Size first) {
          nodes_[i] = {static_cast<int>(first), 0, graph.weights[band_[i]], 0, 0, 0, {0, 0}};
          entry_labels_[i].name = exit_labels_[i].name = scramble(band_[i], 0);
        });
    crew_.each_row(size_, [&](int i, Lane lane) {
      Node& own = nodes_[i];
      graph.each_edge(band_[i], lane, [&](int u, Size /*edge*/) {
        const int j = node_of[u];
        if (j < 0) {
          own.touches[cut.side[u] == sink_ ? 1 : 0] = 1;
          if (cut.side[u] != sink_) own.through = own.exit_excess = own.weight;
        } else if (j < i) {
          const int here = own.first_arc + crew_.add(own.arc_count, 1);
          const int there = nodes_[j].first_arc + crew_.add(nodes_[j].arc_count, 1);
          arcs_[here] = {j, there, 0};
          arcs_[there] = {i, here, 0};
        }
      });
    });
  }

  /// Sets the labels to the true distances, and returns a bound on them, which is even.
  KOKKOS_FORCEINLINE_FUNCTION int relabel() const {
    int count = crew_.collect(size_, [&](int i, const auto& next) {
      entry_labels_[i].distance = exit_labels_[i].distance = far;
      if (nodes_[i].touches[1] != 0) exit_labels_[exits_[next()] = i].distance = 0;
    });
    int depth = 0;
    for (; count > 0 && depth < Tuning::longest_search; depth += 2) {
      count = crew_.collect_rows(count, [&](int k, Lane lane, const auto& next) {
        const auto reach = [&](int j) {
          if (nodes_[j].touches[0] == 0 && crew_.claim(entry_labels_[j].distance, far, depth + 1)) entries_[next()] = j;
        };
        const int i = exits_[k];
        if (lane.index == 0 && nodes_[i].through < nodes_[i].weight) reach(i);
        if (nodes_[i].through == 0) return;
        each_arc(i, lane, [&](int a, int j) {
          if (arcs_[arcs_[a].twin].received > 0) reach(j);
        });
      });
      count = crew_.collect_rows(count, [&](int k, Lane lane, const auto& next) {
        const auto reach = [&](int j) {
          if (crew_.claim(exit_labels_[j].distance, far, depth + 2)) exits_[next()] = j;
        };
        const int i = entries_[k];
        if (lane.index == 0 && nodes_[i].through > 0) reach(i);
        each_arc(i, lane, [&](int /*arc*/, int j) { reach(j); });
      });
    }
    return depth;
  }

  /// An exit sends all that it has to its lowest neighbour, but first back through its own vertex if that is lower.
  KOKKOS_FORCEINLINE_FUNCTION int push_from_exits(int count, int turn) const {
    return crew_.collect(count, [&](int k, const auto& next) {
      const int i = exits_[k];
      Node& own = nodes_[i];
      const auto send = [&](int j, int amount) {
        exit_labels_[i].distance = entry_labels_[j].distance + 1;
        own.exit_excess -= amount;
        if (crew_.add(nodes_[j].entry_excess, amount) == 0) entries_[next()] = j;
      };
      const unsigned salt = scramble(exit_labels_[i].name, turn);
      Key lowest = ~Key{0};
      int arc = -1;
      each_arc(i, Lane{0, 1}, [&](int a, int j) {
        const Key key = entry_labels_[j].key(salt);
        arc = key < lowest ? a : arc;
        lowest = min(lowest, key);
      });
      if (own.through > 0 && (arc < 0 || entry_labels_[i].distance < high_of(lowest))) {
        const int amount = min(own.exit_excess, own.through);
        own.through -= amount;
        send(i, amount);
      }
      if (own.exit_excess == 0) return;
      arcs_[arcs_[arc].twin].received += own.exit_excess;
      send(arcs_[arc].node, own.exit_excess);
    });
  }

  /// An entry sends through its vertex while that has room and is lowest, and otherwise returns what it has received.
  KOKKOS_FORCEINLINE_FUNCTION int push_from_entries(int count) const {
    return crew_.collect(count, [&](int k, const auto& next) {
      const int i = entries_[k];
      Node& own = nodes_[i];
      while (own.entry_excess > 0) {
        Key lowest = own.through < own.weight ? pack(exit_labels_[i].distance, 0) : ~Key{0};
        int arc = -1;
        if (lowest >= pack(entry_labels_[i].distance, 0)) {
          each_arc(i, Lane{0, 1}, [&](int a, int j) {
            if (arcs_[a].received > 0 && exit_labels_[j].key(0) < lowest) lowest = exit_labels_[j].key(0), arc = a;
          });
        }
        const int j = arc < 0 ? i : arcs_[arc].node;
        const int amount = min(own.entry_excess, arc < 0 ? own.weight - own.through : arcs_[arc].received);
        (arc < 0 ? own.through : arcs_[arc].received) += arc < 0 ? amount : -amount;
        entry_labels_[i].distance = high_of(lowest) + 1;
        own.entry_excess -= amount;
        if (crew_.add(nodes_[j].exit_excess, amount) == 0 && may_push(j)) exits_[next()] = j;
      }
    });
  }

  /// The nodes within any even distance of the sink give a cut. If the flow is finished, the last is the smallest.
  KOKKOS_FORCEINLINE_FUNCTION void take_best_level(const Goal& goal, int depth, Cut& cut) const {
    const Steps steps{moved_, depth / 2 + 1, sink_};
    const auto joins_sink = [&](int i) { return (entry_labels_[i].distance + 1) / 2; };
    const auto leaves_source = [&](int i) { return min(joins_sink(i), (exit_labels_[i].distance + 1) / 2); };
    crew_.each(steps.count, [&](int step) { moved_[step] = 0; });
    Key weights = cut.weights + crew_.sum(size_, [&](int i) {
      const int weight = nodes_[i].weight;
      if (joins_sink(i) < steps.count) steps.enter(crew_, joins_sink(i), weight);
      if (leaves_source(i) < steps.count) steps.leave(crew_, leaves_source(i), weight);
      return on_side(1 - sink_, weight) - on_side(cut.side[band_[i]], weight);
    });
    const int last = steps.choose(crew_, goal, weights);
    const bool is_better = goal.cost(weights) < goal.cost(cut.weights);
    const auto count = crew_.collect(is_better ? size_ : 0, [&](int i, const auto& next) {
      const int side = joins_sink(i) <= last ? sink_ : leaves_source(i) <= last ? +separator : 1 - sink_;
      cut.side[band_[i]] = static_cast<Side>(side);
      if (side == separator) cut.members[next()] = band_[i];
    });
    if (is_better) cut = {cut.side, cut.members, count, weights};
  }

  Crew& crew_;
  int sink_;
  int size_;
  int* band_;
  int* exits_;
  int* entries_;
  Node* nodes_;
  Label* entry_labels_;
  Label* exit_labels_;
  Key* moved_;
  Arc* arcs_;
};

}  // namespace keel::detail::ordering
