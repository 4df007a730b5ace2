#include <keel/detail/core/checks.hpp>
#include <keel/detail/direct/ordering.hpp>
#include <keel/detail/direct/weak_pivots.hpp>
#include <keel/detail/graph/dissection.hpp>
#include <keel/detail/graph/matching.hpp>

#include <algorithm>
#include <numeric>

namespace keel::detail {
namespace {

std::vector<int> identity(int n) {
  std::vector<int> items(n);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

/// Where each unknown stands in the user's ordering.
std::vector<int> checked_positions(const std::vector<std::int64_t>& ordering, int n) {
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

/// Unknowns that are eliminated together: the two of a pair, or twins.
struct Groups {
  std::vector<int> of_unknown;
  std::vector<bool> paired;

  /// Both arguments name an earlier unknown, or the unknown itself. A pair has no twins.
  Groups(const std::vector<int>& pair_leaders, const std::vector<int>& twins) : of_unknown(twins.size()) {
    const auto n = static_cast<int>(twins.size());
    std::vector<bool> in_pair(n);
    for (int i = 0; i < n; ++i) {
      if (pair_leaders[i] != i) in_pair[i] = in_pair[pair_leaders[i]] = true;
    }
    for (int i = 0; i < n; ++i) {
      const int leader = in_pair[i] ? pair_leaders[i] : in_pair[twins[i]] ? i : twins[i];
      of_unknown[i] = leader == i ? count() : of_unknown[leader];
      if (leader == i) paired.push_back(in_pair[i]);
    }
  }

  [[nodiscard]] int count() const { return static_cast<int>(paired.size()); }

  /// Each group takes the turn of its last unknown.
  [[nodiscard]] std::vector<int> in_order_of(const std::vector<int>& positions) const {
    std::vector<int> sequence(count());
    for (std::size_t i = 0; i < positions.size(); ++i)
      sequence[of_unknown[i]] = max(sequence[of_unknown[i]], positions[i]);
    return positions_of(sequence, static_cast<int>(positions.size())).items;
  }
};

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
EliminationOrder order_weak_pivots(const Lists& pattern, const MatchedEntries& matched,
                                   const EliminationOrder& for_fill, int tile, bool may_dissect) {
  const auto with_waits = [&](const EliminationOrder& order) {
    return order_in_sequence(pattern, delay_weak_pivots(pattern, matched.magnitudes, order), tile);
  };
  EliminationOrder waiting = with_waits(for_fill);
  if (!may_dissect || waiting.tree.entries() <= PivotTuning::most_fill_by_waiting * for_fill.tree.entries())
    return waiting;
  EliminationOrder merged = with_waits(
      order_in_sequence(pattern, {{}, {}, pair_along_cycles(pattern, matched.magnitudes, matched.column_of)}, tile));
  return merged.tree.entries() < waiting.tree.entries() ? std::move(merged) : std::move(waiting);
}

}  // namespace

EliminationOrder order_in_sequence(const Lists& pattern, const EliminationSequence& sequence, int tile) {
  const int n = pattern.count();
  const bool given = !sequence.positions.empty();
  const std::vector<int> column_of = sequence.column_of.empty() ? identity(n) : sequence.column_of;
  const Groups groups(sequence.pair_leaders.empty() ? identity(n) : sequence.pair_leaders,
                      given ? identity(n) : first_twins(pattern, column_of));
  std::vector<int> group_of_row(n);
  for (int row = 0; row < n; ++row) group_of_row[row] = groups.of_unknown[column_of[row]];
  const Graph graph = quotient_graph(pattern, group_of_row, groups.of_unknown, groups.count());
  EliminationOrder result{
      std::vector<int>(n), std::vector<int>(n),
      find_supernodes(graph, given ? groups.in_order_of(sequence.positions) : nested_dissection(graph),
                      {groups.paired, tile, !sequence.is_rehearsed})};
  std::vector<int> next = std::move(result.tree.first_unknown);
  for (int column = 0; column < n; ++column) result.column_positions[column] = next[groups.of_unknown[column]]++;
  for (int row = 0; row < n; ++row) result.row_positions[row] = result.column_positions[column_of[row]];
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

StaticPivots choose_static_pivots(const Lists& pattern, const MatchedEntries& matched, bool symmetric, int tile,
                                  const std::vector<std::int64_t>& ordering, const std::vector<int>& earlier) {
  const std::vector<int> given = ordering.empty() ? std::vector<int>() : checked_positions(ordering, pattern.count());
  const bool leaves_diagonal = !std::is_sorted(matched.column_of.begin(), matched.column_of.end());
  if (leaves_diagonal && !symmetric && !has_symmetric_mates(pattern, matched))
    return {order_in_sequence(pattern, {matched.column_of, given, {}}, tile), {}};
  StaticPivots result{order_in_sequence(pattern, {{}, given.empty() ? earlier : given, {}}, tile), {}};
  result.for_fill = result.order.column_positions;
  if (leaves_diagonal) result.order = order_weak_pivots(pattern, matched, result.order, tile, given.empty());
  return result;
}

}  // namespace keel::detail
