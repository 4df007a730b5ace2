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

void take_scaling(const Matching& matching, bool symmetric, EliminationOrder& result) {
  // The duals are fixed up to a constant, which is chosen to give the rows and columns equal shares.
  const double shift = (std::accumulate(matching.row_scale.begin(), matching.row_scale.end(), 0.0) -
                        std::accumulate(matching.column_scale.begin(), matching.column_scale.end(), 0.0)) /
                       (2.0 * static_cast<double>(matching.row_scale.size()));
  const auto rounded = [](double exponent) { return static_cast<int>(std::lround(std::clamp(exponent, -1e4, 1e4))); };
  for (std::size_t i = 0; i < matching.row_scale.size(); ++i) {
    const double row = matching.row_scale[i] - shift;
    const double column = matching.column_scale[i] + shift;
    result.row_exponents[i] = rounded(symmetric ? (row + column) / 2 : row);
    result.column_exponents[i] = rounded(symmetric ? (row + column) / 2 : column);
  }
}

/// Sets the tree and the positions. Row i takes the place of column `column_of[i]`. The columns come in the order of
/// `sequence`, or without those by nested dissection.
void eliminate(const Lists& pattern, const std::vector<int>& column_of, const EliminationSequence& sequence,
               EliminationOrder& result) {
  const int n = pattern.count();
  const bool given = !sequence.positions.empty();
  const Groups groups(sequence.pair_leaders.empty() ? identity(n) : sequence.pair_leaders,
                      given ? identity(n) : first_twins(pattern, column_of));
  std::vector<int> group_of_row(n);
  for (int row = 0; row < n; ++row) group_of_row[row] = groups.of_unknown[column_of[row]];
  const Graph graph = quotient_graph(pattern, group_of_row, groups.of_unknown, groups.count());
  result.tree =
      find_supernodes(graph, given ? groups.in_order_of(sequence.positions) : nested_dissection(graph), groups.paired);

  std::vector<int> next = std::move(result.tree.first_unknown);
  for (int column = 0; column < n; ++column) result.column_positions[column] = next[groups.of_unknown[column]]++;
  for (int row = 0; row < n; ++row) result.row_positions[row] = result.column_positions[column_of[row]];
}

}  // namespace

EliminationOrder order_unknowns(const Lists& pattern, const std::vector<double>& magnitudes, Factorisation kind,
                                const std::vector<std::int64_t>& ordering, const std::vector<int>& earlier) {
  const int n = pattern.count();
  EliminationSequence sequence{ordering.empty() ? earlier : checked_positions(ordering, n), {}};
  EliminationOrder result;
  result.row_exponents = result.column_exponents = result.row_positions = result.column_positions = std::vector<int>(n);
  Matching matching;
  if (kind != Factorisation::cholesky) {
    matching = match_largest_product(pattern, magnitudes);
    result.unmatched_row = matching.first_unmatched;
    take_scaling(matching, kind == Factorisation::ldl, result);
  }
  eliminate(pattern, kind == Factorisation::lu ? matching.column_of : identity(n), sequence, result);
  if (kind == Factorisation::ldl && matching.column_of != identity(n))
    eliminate(pattern, identity(n), delay_weak_pivots(pattern, magnitudes, matching, result), result);
  return result;
}

}  // namespace keel::detail
