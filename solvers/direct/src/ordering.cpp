#include <keel/detail/core/checks.hpp>
#include <keel/detail/direct/ordering.hpp>
#include <keel/detail/direct/weak_pivots.hpp>
#include <keel/detail/graph/host_threads.hpp>
#include <keel/detail/graph/matching.hpp>

#include <algorithm>
#include <numeric>

namespace keel::detail {
namespace {

/// Each vertex takes the turn of its last unknown.
HostArray<int> vertices_in_order(const OrderedGraph& merged, const std::vector<int>& positions) {
  const int* const vertex_of = merged.vertex_of.data();
  const auto n = static_cast<int>(positions.size());
  HostArray<int> turns(merged.graph.size(), 0);
  for (int i = 0; i < n; ++i) turns[vertex_of[i]] = max(turns[vertex_of[i]], positions[i]);
  HostArray<int> order(n, -1);
  for_each_on_host(merged.graph.size(), [&](int v) { order[turns[v]] = v; });
  order.erase(std::remove(order.begin(), order.end(), -1), order.end());
  return order;
}

/// Of two weak mates, one may be scaled up and the other down. If the first has no other entry above its diagonal, as a
/// slack variable has none, that makes it strong, and it need not follow its mate up the tree. Returns the exponents.
std::vector<double> lift_diagonals(const Lists& pattern, const std::vector<double>& magnitudes,
                                   const std::vector<int>& column_of, int most_shift) {
  std::vector<double> lifts(pattern.count());
  for (int i = 0; i < pattern.count(); ++i) {
    const int mate = column_of[i];
    const double diagonal = magnitude_at(pattern, magnitudes, i, i);
    if (column_of[mate] != i || diagonal >= PivotTuning::strong ||
        !(diagonal > magnitude_at(pattern, magnitudes, mate, mate)))
      continue;
    const double lift = std::floor(-std::log2(diagonal) / 2);
    bool has_room = lift <= most_shift;
    for (Size k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k)
      has_room = has_room && (pattern.items[k] == mate || magnitudes[k] <= diagonal);
    if (has_room) lifts[mate] = -(lifts[i] = lift);
  }
  return lifts;
}

/// Whether nearly all the entries that the matching takes in place of the diagonal have large mirror images.
bool has_symmetric_mates(const Lists& pattern, const MatchedEntries& matched) {
  const auto& [magnitudes, column_of, shift] = matched;
  Size moved = 0;
  Size one_sided = 0;
  for (int i = 0; i < pattern.count(); ++i) {
    moved += column_of[i] != i ? 1 : 0;
    one_sided += column_of[i] != i && magnitude_at(pattern, magnitudes, column_of[i], i) < PivotTuning::weak ? 1 : 0;
  }
  return 20 * one_sided <= moved;
}

/// The weak pivots wait in the order that is best for fill. If that spoils it, mates are dissected as one vertex.
EliminationOrder order_weak_pivots(const GraphMaker& graphs, const Lists& pattern, const MatchedEntries& matched,
                                   const EliminationOrder& for_fill, int tile, bool may_dissect) {
  const auto with_waits = [&](const EliminationOrder& order) {
    return order_in_sequence(graphs, delay_weak_pivots(pattern, matched.magnitudes, order), tile);
  };
  EliminationOrder waiting = with_waits(for_fill);
  if (!may_dissect || waiting.tree.entries() <= PivotTuning::most_fill_by_waiting * for_fill.tree.entries())
    return waiting;
  EliminationOrder merged = with_waits(
      order_in_sequence(graphs, {{}, {}, pair_along_cycles(pattern, matched.magnitudes, matched.column_of)}, tile));
  return merged.tree.entries() < waiting.tree.entries() ? std::move(merged) : std::move(waiting);
}

}  // namespace

std::vector<int> checked_positions(const std::vector<std::int64_t>& ordering, int n) {
  if (ordering.empty()) return {};
  require_equal(direct_routine, {"elimination_order.size()", ordering.size()}, {"A.rows()", n});
  std::vector<int> positions(n, -1);
  for (int k = 0; k < n; ++k) {
    const std::int64_t column = ordering[k];
    if (column < 0 || column >= n)
      fail(ErrorCode::invalid_value, direct_routine, "elimination_order[", k, "] is ", column, ", outside 0 to ",
           n - 1);
    if (std::exchange(positions[column], k) >= 0)
      fail(ErrorCode::invalid_value, direct_routine, "elimination_order holds ", column, " twice");
  }
  return positions;
}

EliminationOrder order_in_sequence(const GraphMaker& graphs, const EliminationSequence& sequence, int tile) {
  const ProfiledRegion region("keel::analysis::order");
  const bool dissects = sequence.positions.empty();
  const OrderedGraph merged = graphs({sequence.column_of, sequence.pair_leaders, dissects}, dissects);
  const int* const vertex_of = merged.vertex_of.data();
  const auto n = static_cast<int>(merged.vertex_of.size());
  PairedVertices pairs{{}, tile, !sequence.is_rehearsed};
  for (int i = 0; i < static_cast<int>(sequence.pair_leaders.size()); ++i) {
    if (sequence.pair_leaders[i] == i) continue;
    pairs.is_pair.resize(merged.graph.size());
    pairs.is_pair[vertex_of[i]] = true;
  }
  const HostArray<int> given = dissects ? HostArray<int>() : vertices_in_order(merged, sequence.positions);
  EliminationOrder result{
      {}, std::vector<int>(n), find_supernodes(merged.graph, dissects ? merged.order.data() : given.data(), pairs)};
  HostArray<int> next = std::move(result.tree.first_unknown);
  for (int column = 0; column < n; ++column) result.column_positions[column] = next[vertex_of[column]]++;
  result.row_positions = result.column_positions;
  for (std::size_t row = 0; row < sequence.column_of.size(); ++row)
    result.row_positions[row] = result.column_positions[sequence.column_of[row]];
  return result;
}

MatchedEntries match_entries(const Lists& pattern, std::vector<double> magnitudes, bool symmetric, int most_shift,
                             HostExponents& exponents) {
  auto [column_of, rows, columns] = match_largest_product(pattern, magnitudes, PivotTuning::strong);
  double shift = 0;
  for (int i = 0; i < pattern.count(); ++i) {
    if (symmetric) rows[i] = columns[i] = (rows[i] + columns[i]) / 2;
    shift = max(shift, max(std::abs(rows[i]), std::abs(columns[i])));
  }
  const auto apply = [&](const std::vector<double>& of_rows, const std::vector<double>& of_columns) {
    for (int i = 0; i < pattern.count(); ++i) {
      exponents.rows[i] += static_cast<int>(std::lround(of_rows[i]));
      exponents.columns[i] += static_cast<int>(std::lround(of_columns[i]));
      for (Size k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
        if (const double sum = of_rows[i] + of_columns[pattern.items[k]]; sum != 0) magnitudes[k] *= std::exp2(sum);
      }
    }
  };
  if (shift > most_shift) return {std::move(magnitudes), std::move(column_of), 0};
  apply(rows, columns);
  if (symmetric) {
    const std::vector<double> lifts = lift_diagonals(pattern, magnitudes, column_of, most_shift);
    apply(lifts, lifts);
  }
  return {std::move(magnitudes), std::move(column_of), static_cast<int>(std::lround(shift))};
}

StaticPivots choose_static_pivots(const GraphMaker& graphs, const Lists& pattern, const MatchedEntries& matched, bool symmetric, int tile,
                                  const std::vector<int>& given, const std::vector<int>& earlier) {
  const bool leaves_diagonal = !std::is_sorted(matched.column_of.begin(), matched.column_of.end());
  if (leaves_diagonal && !symmetric && !has_symmetric_mates(pattern, matched))
    return {order_in_sequence(graphs, {matched.column_of, given, {}}, tile), {}};
  StaticPivots result{order_in_sequence(graphs, {{}, given.empty() ? earlier : given, {}}, tile), {}};
  result.for_fill = result.order.column_positions;
  if (leaves_diagonal) result.order = order_weak_pivots(graphs, pattern, matched, result.order, tile, given.empty());
  return result;
}

}  // namespace keel::detail
