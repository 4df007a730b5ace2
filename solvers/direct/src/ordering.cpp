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
HostArray<int> vertices_in_order(const OrderedGraph& merged, const HostArray<int>& positions) {
  const int* const vertex_of = merged.vertex_of.data();
  const auto n = static_cast<int>(positions.size());
  HostArray<int> turns(merged.graph.size(), 0);
  for (int i = 0; i < n; ++i) turns[vertex_of[i]] = max(turns[vertex_of[i]], positions[i]);
  HostArray<int> order(n, -1);
  for_each_on_host(merged.graph.size(), [&](int v) { order[turns[v]] = v; });
  order.erase(std::remove(order.begin(), order.end(), -1), order.end());
  return order;
}

/// Adds `of_rows[i] + of_columns[j]` halves of a doubling to each entry's size, and the nearest whole ones to the
/// exponents.
void shift_by_halves(const EntrySizes& entries, const HostArray<Size>& of_rows, const HostArray<Size>& of_columns,
                     HostExponents& exponents) {
  const auto rounded = [](Size halves) { return static_cast<int>(halves - halves / 2); };
  for_each_on_host(entries.rows(), [&](int i) {
    exponents.rows[i] += rounded(of_rows[i]);
    exponents.columns[i] += rounded(of_columns[i]);
    entries.each_in_row(i, [&](int j, LogSize& size, Size /*entry*/) {
      size += static_cast<int>(of_rows[i] + of_columns[j]) * (one_doubling / 2);
    });
  });
}

/// Of two weak mates, one may be scaled up and the other down. If the first has no other entry above its diagonal, as a
/// slack variable has none, that makes it strong, and it need not follow its mate up the tree. Returns its doublings.
int lift_of(const EntrySizes& entries, int i, int mate, int most_shift) {
  const LogSize diagonal = entries.at(i, i);
  if (diagonal >= log_size(PivotTuning::strong) || diagonal <= entries.at(mate, mate)) return 0;
  const int lift = -diagonal / (2 * one_doubling);
  bool has_room = lift <= most_shift;
  entries.each_in_row(
      i, [&](int j, LogSize size, Size /*entry*/) { has_room = has_room && (j == mate || size <= diagonal); });
  return has_room ? lift : 0;
}

/// Whether nearly all the entries that the matching takes in place of the diagonal have large mirror images.
bool has_symmetric_mates(const MatchedEntries& matched) {
  const auto& [entries, column_of, shift] = matched;
  Size moved = 0;
  Size one_sided = 0;
  for (int i = 0; i < entries.rows(); ++i) {
    moved += column_of[i] != i ? 1 : 0;
    one_sided += column_of[i] != i && entries.at(column_of[i], i) < log_size(PivotTuning::weak) ? 1 : 0;
  }
  return 20 * one_sided <= moved;
}

/// The weak pivots wait in the order that is best for fill. If that spoils it, mates are dissected as one vertex.
EliminationOrder order_weak_pivots(const GraphMaker& graphs, const MatchedEntries& matched,
                                   const EliminationOrder& for_fill, int tile, bool may_dissect) {
  const auto with_waits = [&](const EliminationOrder& order) {
    return order_in_sequence(graphs, delay_weak_pivots(matched.entries, order), tile);
  };
  EliminationOrder waiting = with_waits(for_fill);
  if (!may_dissect || waiting.tree.entries() <= PivotTuning::most_fill_by_waiting * for_fill.tree.entries())
    return waiting;
  EliminationSequence in_pairs{{}, {}, pair_along_cycles(matched.entries, matched.column_of)};
  in_pairs.is_draft = true;
  EliminationOrder merged = with_waits(order_in_sequence(graphs, in_pairs, tile));
  return merged.tree.entries() < waiting.tree.entries() ? std::move(merged) : std::move(waiting);
}

}  // namespace

HostArray<int> checked_positions(const std::vector<std::int64_t>& ordering, int n) {
  if (ordering.empty()) return {};
  require_equal(direct_routine, {"elimination_order.size()", ordering.size()}, {"A.rows()", n});
  HostArray<int> positions(n, -1);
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
      {},
      HostArray<int>(n),
      find_supernodes(merged.graph, dissects ? merged.order.data() : given.data(), pairs, sequence.is_draft)};
  HostArray<int> next = std::move(result.tree.first_unknown);
  for (int column = 0; column < n; ++column) result.column_positions[column] = next[vertex_of[column]]++;
  result.row_positions = tabulate<int>(
      n, [&](int row) { return result.column_positions[sequence.column_of.empty() ? row : sequence.column_of[row]]; });
  return result;
}

MatchedEntries match_entries(const EntrySizes& entries, bool symmetric, int most_shift, HostExponents& exponents) {
  Matching matching = match_largest_product(entries, PivotTuning::strong);
  const HostArray<int>& column_of = matching.column_of;
  HostArray<Size>& rows = matching.row_scale;
  HostArray<Size>& columns = matching.column_scale;
  Size halves = 0;
  for (int i = 0; i < entries.rows(); ++i) {
    const Size of_row = rows[i];
    rows[i] += symmetric ? columns[i] : of_row;
    columns[i] += symmetric ? of_row : columns[i];
    halves = max(halves, max(std::abs(rows[i]), std::abs(columns[i])));
  }
  if (halves > Size{2} * most_shift) return {entries, std::move(matching.column_of), 0};
  if (halves > 0) shift_by_halves(entries, rows, columns, exponents);
  if (symmetric) {
    const HostArray<Size> lifts = tabulate<Size>(entries.rows(), [&](int i) {
      const int mate = column_of[i];
      if (mate == i || column_of[mate] != i) return 0;
      return 2 * (lift_of(entries, i, mate, most_shift) - lift_of(entries, mate, i, most_shift));
    });
    shift_by_halves(entries, lifts, lifts, exponents);
  }
  return {entries, std::move(matching.column_of), static_cast<int>((halves + 1) / 2)};
}

StaticPivots choose_static_pivots(const GraphMaker& graphs, const MatchedEntries& matched, bool symmetric, int tile,
                                  const HostArray<int>& given, const HostArray<int>& earlier) {
  const bool leaves_diagonal = !std::is_sorted(matched.column_of.begin(), matched.column_of.end());
  if (leaves_diagonal && !symmetric && !has_symmetric_mates(matched))
    return {order_in_sequence(graphs, {matched.column_of, given, {}}, tile), {}};
  EliminationSequence for_fill{{}, given.empty() ? earlier : given, {}};
  for_fill.is_draft = leaves_diagonal;
  StaticPivots result{order_in_sequence(graphs, for_fill, tile), {}};
  result.for_fill = result.order.column_positions;
  if (leaves_diagonal) result.order = order_weak_pivots(graphs, matched, result.order, tile, given.empty());
  return result;
}

}  // namespace keel::detail
