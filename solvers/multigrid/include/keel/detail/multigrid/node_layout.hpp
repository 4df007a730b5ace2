// Which rows of the caller's matrix make up a node, and how that is found where the caller has not said.
#pragma once

#include <keel/detail/multigrid/level_pattern.hpp>
#include <keel/detail/operator/rank_group.hpp>

namespace keel::detail {

struct NodeLayout {
  int size = 1;   ///< The unknowns of a node.
  int nodes = 0;  ///< Their number if each component's unknowns are together, and 0 if each node's are.

  struct Place {
    int node;
    int unknown;
  };

  KOKKOS_FORCEINLINE_FUNCTION bool by_component() const { return nodes > 0; }
  KOKKOS_FORCEINLINE_FUNCTION Size row(Size node, int unknown) const {
    return by_component() ? Size{unknown} * nodes + node : node * size + unknown;
  }
  /// `side` is the size, which may be a constant.
  template <class Side>
  KOKKOS_FORCEINLINE_FUNCTION Place place(Size row, Side side) const {
    const auto i = static_cast<int>(row);
    return by_component() ? Place{i % nodes, i / nodes} : Place{i / side, i % side};
  }
  KOKKOS_FORCEINLINE_FUNCTION Place place(Size row) const { return place(row, size); }
};

/// Whether a row speaks for a layout. In elasticity, its entries for each other component add up to zero, and mostly
/// belong to nodes that it reaches in its own component too. In other systems, a node's rows have the same pattern. So
/// have those of a discontinuous element, but they add up to zero only as a whole: they are one field.
template <class Scalar, class Index, class Offset>
KOKKOS_INLINE_FUNCTION bool speaks_for(const BlockArrays<Scalar, Index, Offset>& A, Size row, NodeLayout layout) {
  constexpr int most = 6;
  constexpr double rounding = 1e-5;
  const NodeLayout::Place own = layout.place(row);
  const Size first = layout.row(own.node, 0);
  const Size last = layout.row(own.node, layout.size - 1);
  const Size start = A.start(row);
  const Size length = A.length(row);
  if (length > 32 * AmgTuning::hub_entries) return false;
  Scalar sums[most]{};
  double sizes[2]{};  // Of the other components' entries, and of the row's own.
  unsigned reached = 0;
  int coupled = 0;
  int matched = 0;
  bool alike = length == A.length(first) && length == A.length(last);
  for (Size k = start; k < start + length; ++k) {
    const NodeLayout::Place other = layout.place(A.column(k));
    alike = alike && A.column(k) == A.column(A.start(first) + k - start) &&
            A.column(k) == A.column(A.start(last) + k - start);
    reached |= 1U << other.unknown;
    sums[other.unknown] += A.values[k];
    sizes[other.unknown == own.unknown ? 1 : 0] += magnitude(A.values[k]);
    if (other.unknown == own.unknown) continue;
    ++coupled;
    matched += A.find(row, layout.row(other.node, own.unknown)) >= 0 ? 1 : 0;
  }
  Scalar total{};
  double defect = 0;
  for (int unknown = 0; unknown < layout.size; ++unknown) {
    total += sums[unknown];
    defect += unknown != own.unknown ? magnitude(sums[unknown]) : 0;
  }
  // A part of a component is no component: the row does not reach it.
  const bool reaches_all = !layout.by_component() || count_bits(reached) == layout.size;
  if (defect < rounding * sizes[0]) return 5 * matched >= 3 * coupled && reaches_all;
  return alike && coupled > 0 && reaches_all && !(magnitude(total) < 0.01 * (sizes[0] + sizes[1]));
}

/// The largest nodes, of up to 6 unknowns, for which most of a sample of a scalar matrix's rows speak. Over ranks, each
/// must have whole nodes, one after another. It waits for the context.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER NodeLayout find_node_layout(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                          const RankGroup* ranks) {
  constexpr int candidates = 10;
  using Votes = Several<int, candidates>;
  const Size rows = A.cols <= largest<int> ? A.rows : 0;
  const auto candidate = KOKKOS_LAMBDA(int k) {
    const int size = 6 - k / 2;
    return NodeLayout{rows % size == 0 && (k % 2 == 0 || ranks == nullptr) ? size : 0,
                      k % 2 * static_cast<int>(rows / size)};
  };
  const Sample sample(rows, 64);
  const auto votes = reduce_to_host<Votes>(
      context, "keel::amg::node_layout", sample.count * candidates, KOKKOS_LAMBDA(Size item) {
        const auto k = static_cast<int>(item / sample.count);
        Votes vote{};
        vote[k] = candidate(k).size > 0 && speaks_for(A, sample[item % sample.count], candidate(k)) ? 1 : 0;
        return vote;
      });
  std::vector<double> leads(candidates);
  for (int k = 0; k < candidates; ++k)
    leads[k] = candidate(k).size > 0 ? static_cast<double>(2 * Size{votes[k]} - sample.count) : -1e300;
  leads = totals_over(ranks, leads);
  for (int k = 0; k < candidates; ++k) {
    if (leads[k] > 0) return candidate(k);
  }
  return {};
}

KEEL_READY_MADE(find_node_layout)

/// The caller's `block` is 0 if it was not given. If it was, the rows still tell how the unknowns are numbered.
template <class Space, class Scalar, class Index, class Offset>
NodeLayout node_layout_of(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A, int block) {
  if (A.size > 1 || block == 1) return {block != 0 ? block : A.size, 0};
  const NodeLayout found = find_node_layout<Space, Scalar, Index, Offset>(context, A, nullptr);
  return block == 0 || block == found.size ? found : NodeLayout{block, 0};
}

}  // namespace keel::detail
