// The patterns of approximate inverses. They have only a rank's own nodes, and no dense row serves another.
#pragma once

#include <keel/detail/multigrid/local_system.hpp>
#include <keel/detail/multigrid/spread_rows.hpp>
#include <keel/detail/multigrid/strength.hpp>

namespace keel::detail {

/// The two strongest of some links.
struct StrongestPair {
  StrongestLink first;
  StrongestLink second;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const StrongestPair& other) {
    const StrongestLink own = first;
    first += other.first;
    second += other.second;
    second += first.node == own.node && first.size == own.size ? other.first : own;
  }
};

/// A warp chooses the nodes of one row, and writes them in ascending order.
template <class Space, class Scalar>
struct ChooseNodes {
  using System = LocalSystem<Space, Scalar>;
  static constexpr int lanes = System::lanes;
  NodalMatrix<Scalar> A;  ///< A scaled copy.
  InverseForm form;
  int most;
  Size longest;  ///< Of the rows that are not dense.
  RealOf<Scalar> tolerance;
  int* lengths;
  int* columns;

  /// The squares of the present row of the factor times A's columns of `other`, which is a neighbour of the a-th
  /// chosen node. It is 0 if `other` has been chosen, or is the neighbour of an earlier one too.
  KOKKOS_INLINE_FUNCTION float gain(const System& system, int count, int a, int other) const {
    const int m = A.block();
    int places[System::most_nodes];
    for (int b = 0; b < count; ++b) {
      places[b] = static_cast<int>(A.pattern.find(system.nodes[b], other));
      if (system.nodes[b] == other || (b < a && places[b] >= 0 && is_sparse(system.nodes[b]))) return 0;
    }
    RealOf<Scalar> squares = 0;
    for (int c = 0; c < m; ++c) {
      Scalar sums[largest_inverted_node]{};
      for (int b = a; b < count; ++b) {
        for (int l = 0; l < m && places[b] >= 0; ++l) {
          const Scalar entry = A.entry(places[b], l, c);
          KEEL_UNROLL(6)
          for (int r = 0; r < largest_inverted_node; ++r) {
            if (r < m) sums[r] += conjugate(system.y[(b * m + l) * m + r]) * entry;
          }
        }
      }
      for (const Scalar& sum : sums) squares += squared_magnitude(sum);
    }
    return static_cast<float>(squares);
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_sparse(int node) const { return A.pattern.length(node) <= longest; }

  /// Of the earlier nodes that neighbour a chosen one, those which would lower the row's energy most (Janna and
  /// Ferronato, 2011). The lanes share the entries of all the chosen rows.
  KOKKOS_INLINE_FUNCTION StrongestPair best_gains(const System& system, int node, int count, int lane) const {
    StrongestPair best{};
    int a = -1;
    Size end = 0;
    for (Size k = lane;; k += lanes) {
      while (k >= end && ++a < count) {
        const Size start = A.pattern.start(system.nodes[a]);
        k += start - end;
        end = is_sparse(system.nodes[a]) ? A.pattern.lower_bound(system.nodes[a], node) : start;
      }
      if (a == count) return best;
      const int other = A.pattern.columns[k];
      if (is_sparse(other)) best += {{gain(system, count, a, other), other}, {}};
    }
  }

  /// The largest blocks of the node's row among those that come after `last` in that order.
  KOKKOS_INLINE_FUNCTION StrongestPair next_largest(int node, StrongestLink last, int lane) const {
    const int area = A.block() * A.block();
    StrongestPair best{};
    for (Size k = A.pattern.start(node) + lane; k < A.pattern.start(node + 1); k += lanes) {
      const int other = A.pattern.columns[k];
      float size = 0;
      for (int e = 0; e < area; ++e) size += static_cast<float>(squared_magnitude(A.values.data[k * area + e]));
      const bool is_later = size < last.size || (size == last.size && other > last.node);
      if (is_later && other != node && other < A.pattern.rows && is_sparse(other)) best += {{size, other}, {}};
    }
    return best;
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Size row, int lane, System& system) const {
    const auto node = static_cast<int>(row);
    const bool factored = form == InverseForm::factored;
    if (lane == 0) system.nodes[0] = node;
    int count = 1;
    StrongestLink last{largest<float>, 0};
    for (int before = 0; before < count && count < most;) {
      before = count;
      if (factored) system.solve(A, form, node, count, tolerance, lane);
      const StrongestPair best =
          warp_sum<Space>(factored ? best_gains(system, node, count, lane) : next_largest(node, last, lane), lane);
      System::barrier();
      // The first step is a single one, so that a row can reach along a chain.
      for (int pick = 0; pick < (before == 1 ? 1 : 2) && count < most; ++pick) {
        last = pick == 0 ? best.first : best.second;
        if (!(last.size > (factored ? AmgTuning::least_gain : 0))) break;
        if (lane == 0) insert_in_order(system.nodes, count, last.node);
        ++count;
      }
      if (factored && before > 1 && best.first.size < AmgTuning::last_gain * static_cast<float>(A.block())) break;
    }
    System::barrier();
    for (int a = lane; a < count; a += lanes) columns[row * most + a] = system.nodes[a];
    if (lane == 0) lengths[row] = count;
  }
};

/// A is a scaled copy. It waits for the context.
template <class Space, class Scalar>
OwnedPattern<MemoryOf<Space>, int, int> inverse_pattern(const Context<Space>& context, NodalMatrix<Scalar> A,
                                                        InverseForm form) {
  using System = LocalSystem<Space, Scalar>;
  const int wanted = form == InverseForm::factored ? AmgTuning::factored_inverse_row : System::most_nodes;
  const int most = min(wanted, System::most_unknowns / A.block());
  const Size rows = A.pattern.rows;
  const auto lengths = keep<int>(context, amg_routine, rows + 1);
  Workspace workspace(context);
  int* const columns = workspace.template take<int>(rows * most);
  for_each_warp<System, 4>(context.space(), "keel::amg::inverse_pattern", rows,
                           ChooseNodes<Space, Scalar>{A, form, most, longest_aggregated_row(A.pattern),
                                                      null_tolerance<Scalar>(), lengths.data(), columns});
  return close_gaps(context, rows, lengths, {columns, nullptr, most});
}

}  // namespace keel::detail
