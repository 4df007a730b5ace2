#include <keel/detail/core/scalar.hpp>
#include <keel/detail/graph/matching.hpp>

#include <algorithm>
#include <numeric>
#include <queue>

namespace keel::detail {
namespace {

constexpr double unreachable = 1e300;

/// The assignment problem by shortest augmenting paths. The reduced cost of an entry is cost - u(row) - v(column). It
/// is never negative, and is zero if the entry is matched.
class Assignment {
 public:
  std::vector<double> u;
  std::vector<double> v;
  std::vector<int> column_of;
  std::vector<int> row_of;

  Assignment(const Lists& pattern, const std::vector<double>& magnitudes, double large_enough)
      : u(pattern.count(), unreachable),
        v(u),
        column_of(u.size(), -1),
        row_of(column_of),
        pattern_(pattern),
        costs_(magnitudes.size()),
        distances_(u),
        reached_from_(u.size()),
        closed_(u.size()) {
    const int n = pattern.count();
    // Whole powers of two make scales that round nothing.
    std::transform(magnitudes.begin(), magnitudes.end(), costs_.begin(),
                   [](double size) { return size > 0 && is_finite(size) ? max(-std::ilogb(size), 0) : unreachable; });
    favour_symmetric_entries(magnitudes, large_enough);
    for (int row = 0; row < n; ++row) {
      each_entry(row, [&](int /*column*/, double cost) { u[row] = min(u[row], cost); });
      each_entry(row, [&](int column, double cost) { v[column] = min(v[column], cost - u[row]); });
    }
    std::replace(u.begin(), u.end(), unreachable, 0.0);
    std::replace(v.begin(), v.end(), unreachable, 0.0);
    for (const bool diagonal : {true, false}) {
      for (int row = 0; row < n; ++row) {
        each_entry(row, [&](int column, double cost) {
          if ((column == row) == diagonal && column_of[row] < 0 && row_of[column] < 0 && cost - u[row] <= v[column])
            match(row, column);
        });
      }
    }
  }

  void match(int row, int column) {
    column_of[row] = column;
    row_of[column] = row;
  }

  /// Dijkstra's search from an unmatched row to the nearest free column. False if there is none.
  bool augment(int start) {
    Search search;
    for (int row = start; row >= 0;) {
      relax(row, row == start ? 0 : distances_[column_of[row]], search);
      row = close_nearest(search);
    }
    // The columns of a search that failed lead to no free one, now or later, so they stay closed.
    if (search.free_column < 0) return false;
    u[start] += search.shortest;
    for (const int column : search.touched) {
      if (closed_[column]) {
        v[column] -= search.shortest - distances_[column];
        u[row_of[column]] += search.shortest - distances_[column];
      }
      closed_[column] = false;
      distances_[column] = unreachable;
    }
    for (int column = search.free_column; column >= 0;) {
      const int row = reached_from_[column];
      const int next = column_of[row];
      match(row, column);
      column = next;
    }
    return true;
  }

 private:
  struct Search {
    /// Of equal distances, the column that was reached first is taken, so a plateau is searched breadth first.
    using Item = std::tuple<double, Size, int>;
    std::priority_queue<Item, std::vector<Item>, std::greater<>> open;
    std::vector<int> touched;
    double shortest = unreachable;
    int free_column = -1;
  };

  template <class Visit>
  void each_entry(int row, const Visit& visit) const {
    for (Size k = pattern_.starts[row]; k < pattern_.starts[row + 1]; ++k) {
      if (costs_[k] < unreachable) visit(pattern_.items[k], costs_[k]);
    }
  }

  /// A diagonal entry that is large enough costs nothing. A row that has none is matched at once, and at no cost, to
  /// its largest free entry that is large enough with its mirror image.
  void favour_symmetric_entries(const std::vector<double>& magnitudes, double large_enough) {
    const auto is_large = [&](Size k) { return k >= 0 && magnitudes[k] >= large_enough && costs_[k] < unreachable; };
    std::vector<int> weak_rows;
    std::vector<double> least(pattern_.count());
    for (int row = 0; row < pattern_.count(); ++row) {
      const Size diagonal = pattern_.find(row, row);
      is_large(diagonal) ? static_cast<void>(costs_[diagonal] = 0) : weak_rows.push_back(row);
      for (Size k = pattern_.starts[row]; k < pattern_.starts[row + 1]; ++k) {
        if (k != diagonal) least[pattern_.items[k]] = max(least[pattern_.items[k]], magnitudes[k]);
      }
    }
    // A row that took another's largest entry would start a chain of second choices, so the columns' largest go first.
    for (int pass = 0; pass < 2; ++pass, least.assign(least.size(), 0)) {
      for (const int row : weak_rows) {
        Size best = -1;
        for (Size k = pattern_.starts[row]; column_of[row] < 0 && k < pattern_.starts[row + 1]; ++k) {
          const int other = pattern_.items[k];
          if (column_of[other] < 0 && is_large(k) && magnitudes[k] >= least[other] &&
              (best < 0 || magnitudes[k] > magnitudes[best]) && is_large(pattern_.find(other, row)))
            best = k;
        }
        if (best < 0) continue;
        const int mate = pattern_.items[best];
        costs_[best] = costs_[pattern_.find(mate, row)] = 0;
        match(row, mate);
        match(mate, row);
      }
    }
  }

  void relax(int row, double base, Search& search) {
    each_entry(row, [&](int column, double cost) {
      const double distance = base + max(cost - u[row] - v[column], 0.0);
      if (closed_[column] || distance >= min(distances_[column], search.shortest)) return;
      if (std::exchange(distances_[column], distance) == unreachable) search.touched.push_back(column);
      reached_from_[column] = row;
      if (row_of[column] >= 0) {
        search.open.emplace(distance, search.touched.size(), column);
      } else {
        search.shortest = distance;
        search.free_column = column;
      }
    });
  }

  /// Returns the row that is matched to the nearest open column, or -1 if a free column is as near.
  int close_nearest(Search& search) {
    for (; !search.open.empty() && std::get<double>(search.open.top()) < search.shortest; search.open.pop()) {
      const int column = std::get<int>(search.open.top());
      if (closed_[column]) continue;
      closed_[column] = true;
      return row_of[column];
    }
    return -1;
  }

  const Lists& pattern_;
  std::vector<double> costs_;
  std::vector<double> distances_;
  std::vector<int> reached_from_;
  std::vector<bool> closed_;
};

}  // namespace

Matching match_largest_product(const Lists& pattern, const std::vector<double>& magnitudes, double large_enough) {
  const ProfiledRegion region("keel::analysis::matching");
  Assignment assignment(pattern, magnitudes, large_enough);
  std::vector<int> unmatched;
  for (int row = 0; row < pattern.count(); ++row) {
    if (assignment.column_of[row] < 0 && !assignment.augment(row)) unmatched.push_back(row);
  }
  int column = 0;
  for (const int row : unmatched) {
    while (assignment.row_of[column] >= 0) ++column;
    assignment.match(row, column);
  }
  return {std::move(assignment.column_of), std::move(assignment.u), std::move(assignment.v)};
}

double magnitude_at(const Lists& pattern, const std::vector<double>& magnitudes, int i, int j) {
  const Size k = pattern.find(i, j);
  return k >= 0 ? magnitudes[k] : 0;
}

std::vector<int> pair_along_cycles(const Lists& pattern, const std::vector<double>& magnitudes,
                                   const std::vector<int>& column_of) {
  const auto size_at = [&](int i, int j) { return magnitude_at(pattern, magnitudes, i, j); };
  std::vector<int> leaders(pattern.count(), -1);
  std::vector<int> cycle;
  for (int start = 0; start < pattern.count(); ++start) {
    cycle.clear();
    for (int i = start; leaders[i] < 0; i = column_of[i]) cycle.push_back(leaders[i] = i);
    if (cycle.size() % 2 != 0) {
      const auto single =
          std::min_element(cycle.begin(), cycle.end(), [&](int a, int b) { return size_at(a, a) > size_at(b, b); });
      std::rotate(cycle.begin(), single + 1, cycle.end());
    }
    for (std::size_t k = 0; k + 1 < cycle.size(); k += 2) {
      if (size_at(cycle[k], cycle[k + 1]) > 0) leaders[cycle[k]] = leaders[cycle[k + 1]] = min(cycle[k], cycle[k + 1]);
    }
  }
  return leaders;
}

}  // namespace keel::detail
