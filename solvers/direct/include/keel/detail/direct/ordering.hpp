// The part of a direct solver's analysis that runs on the host: the matching, the choice of pivots and the tree of
// supernodes.
#pragma once

#include <keel/detail/direct/pivot_tuning.hpp>
#include <keel/detail/graph/natural_units.hpp>
#include <keel/detail/graph/supernodes.hpp>

#include <functional>

namespace keel::detail {

inline constexpr const char* direct_routine = "keel::DirectSolver";

/// Entry (i, j) of A is factored at its row's and its column's positions.
struct EliminationOrder {
  HostArray<int> row_positions;
  HostArray<int> column_positions;
  SupernodeTree tree;
};

/// What is asked of an order. Each part may be empty.
struct EliminationSequence {
  HostArray<int> column_of;     ///< The column whose place each row takes.
  HostArray<int> positions;     ///< Of each column. Without them, nested dissection chooses.
  HostArray<int> pair_leaders;  ///< The smaller of each column and its partner in a 2 x 2 pivot.
  bool is_rehearsed = false;    ///< If so, each pivot must be just the one that it is in the sequence.
  bool is_draft = false;        ///< If so, the order is only to be judged and changed.
};

struct OrderedGraph {
  HostGraph graph;
  Kokkos::View<int*, Kokkos::HostSpace> vertex_of;  ///< Of each column.
  Kokkos::View<int*, Kokkos::HostSpace> order;      ///< Of the vertices, if they were dissected.
};

/// Makes a graph of the matrix's pattern, and dissects it if the second argument says so.
using GraphMaker = std::function<OrderedGraph(const Merging&, bool)>;

/// A pair lies in one tile of that many pivots.
EliminationOrder order_in_sequence(const GraphMaker& graphs, const EliminationSequence& sequence, int tile);

/// An equilibrated matrix whose rows are matched to its columns.
struct MatchedEntries {
  EntrySizes entries;
  HostArray<int> column_of;
  int largest_shift = 0;  ///< Of any exponent, for the matching's sake.
};

/// Adds the matching's scales to the sizes and the exponents, unless one would move by more than `most_shift`.
MatchedEntries match_entries(const EntrySizes& entries, bool symmetric, int most_shift, HostExponents& exponents);

/// What can be chosen before any elimination.
struct StaticPivots {
  EliminationOrder order;
  HostArray<int> for_fill;  ///< The positions before any pivot waited. It is empty if rows were exchanged.
};

/// `matched` is empty if the diagonal will do. `given` has the user's positions, or is empty. `earlier` may
/// be an earlier result's `for_fill`, which spares the dissection.
StaticPivots choose_static_pivots(const GraphMaker& graphs, const MatchedEntries& matched, bool symmetric, int tile,
                                  const HostArray<int>& given, const HostArray<int>& earlier);

/// Where each of the n unknowns stands in the user's ordering, if there is one.
HostArray<int> checked_positions(const std::vector<std::int64_t>& ordering, int n);

}  // namespace keel::detail
