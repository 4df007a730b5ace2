#include <keel/detail/graph/host_threads.hpp>
#include <keel/detail/graph/matching.hpp>

#include <algorithm>
#include <tuple>

namespace keel::detail {
namespace {

constexpr Size unreachable = largest<Size>;

/// The assignment problem by shortest augmenting paths. The reduced cost of an entry is cost - u(row) - v(column). It
/// is never negative, and is zero if the entry is matched. Threads find the start, which leaves few rows to search
/// from.
class Assignment {
 public:
  HostArray<Size> u;
  HostArray<Size> v;
  HostArray<int> column_of;
  HostArray<int> row_of;

  Assignment(const EntrySizes& entries, LogSize large_enough)
      : u(entries.rows()),
        v(u.size()),
        column_of(u.size()),
        row_of(u.size()),
        entries_(entries),
        costs_(entries.sizes.size()) {
    const int n = entries.rows();
    for_each_on_host(n, [&](int i) {
      column_of[i] = row_of[i] = -1;
      v[i] = unreachable;
    });
    price_entries(large_enough);
    for_each_on_host(n, [&](int row) {
      Size least = unreachable;
      each_entry(row, [&](int /*column*/, Size cost) { least = min(least, cost); });
      each_entry(row, [&](int column, Size cost) {
        if (cost - least < load_relaxed(&v[column])) Kokkos::atomic_fetch_min(&v[column], cost - least);
      });
      u[row] = least != unreachable ? least : 0;
    });
    for_each_on_host(n, [&](int i) {
      if (v[i] == unreachable) v[i] = 0;
      if (column_of[i] >= 0) return;
      each_entry(i, [&](int column, Size cost) {
        if (column == i && cost - u[i] <= v[i]) match(i, i);
      });
    });
    for (int row = 0; row < n; ++row) {
      if (column_of[row] >= 0) continue;
      each_entry(row, [&](int column, Size cost) {
        if (column_of[row] < 0 && row_of[column] < 0 && cost - u[row] <= v[column]) match(row, column);
      });
    }
  }

  [[nodiscard]] std::vector<int> unmatched_rows() const {
    std::vector<int> rows;
    for (int row = 0; row < entries_.rows(); ++row) {
      if (column_of[row] < 0) rows.push_back(row);
    }
    return rows;
  }

  void match(int row, int column) {
    column_of[row] = column;
    row_of[column] = row;
  }

  /// Dijkstra's search from an unmatched row to the nearest free column. False if there is none.
  /// It may take the column of a long row, which then joins `evicted`, unless that is null.
  bool augment(int start, std::vector<int>* evicted) {
    throw_if_interrupted();
    if (columns_.empty())
      columns_ = tabulate<Column>(entries_.rows(), [](int /*j*/) { return Column{unreachable, -1, false}; });
    open_.clear();
    touched_.clear();
    Path path;
    relax(start, 0, path);
    for (int row = close_nearest(path); row >= 0; row = close_nearest(path)) {
      const Size distance = columns_[column_of[row]].distance;
      if (evicted != nullptr && is_too_costly(row)) {
        path = {distance, std::exchange(column_of[row], -1)};
        evicted->push_back(row);
      } else {
        relax(row, distance, path);
      }
    }
    // The columns of a search that failed lead to no free one, now or later, so they stay closed.
    if (path.free_column < 0) return false;
    u[start] += path.length;
    for (const int j : touched_) {
      Column& column = columns_[j];
      if (column.is_closed) {
        v[j] -= path.length - column.distance;
        u[row_of[j]] += path.length - column.distance;
      }
      column = {unreachable, column.reached_from, false};
    }
    for (int j = path.free_column; j >= 0;) {
      const int row = columns_[j].reached_from;
      const int next = column_of[row];
      match(row, j);
      j = next;
    }
    return true;
  }

 private:
  /// What a search knows of one.
  struct Column {
    Size distance;
    int reached_from;
    bool is_closed;
  };
  /// The shortest so far.
  struct Path {
    Size length = unreachable;
    int free_column = -1;
  };

  template <class Visit>
  void each_entry(int row, const Visit& visit) const {
    entries_.each_in_row(row, [&](int column, LogSize /*size*/, Size k) { visit(column, costs_[k]); });
  }

  /// An entry costs the whole doublings that it lacks to 1, which makes scales that round nothing. A diagonal entry
  /// that is large enough costs nothing.
  void price_entries(LogSize large_enough) {
    const int n = entries_.rows();
    HostArray<char> is_weak(n);
    HostArray<LogSize> largest_in_column = tabulate<LogSize>(n, [&](int /*j*/) { return large_enough; });
    for_each_on_host(n, [&](int row) {
      bool is_strong = false;
      entries_.each_in_row(row, [&](int column, LogSize size, Size k) {
        const bool is_free = column == row && size >= large_enough;
        is_strong = is_strong || is_free;
        costs_[k] = static_cast<std::int16_t>(is_free ? 0 : max(one_doubling - 1 - size, 0) / one_doubling);
        if (column != row && size > load_relaxed(&largest_in_column[column]))
          Kokkos::atomic_fetch_max(&largest_in_column[column], size);
      });
      is_weak[row] = is_strong ? 0 : 1;
    });
    // A row that took another's largest entry would start a chain of second choices, so the columns' largest go first.
    for (const bool first : {true, false}) {
      for (int row = 0; row < n; ++row) {
        if (is_weak[row] != 0 && column_of[row] < 0)
          match_both_ways(row, large_enough, first ? largest_in_column.data() : nullptr);
      }
    }
  }

  /// Matches a row, at no cost, to its largest free entry that is large enough with its mirror image.
  void match_both_ways(int row, LogSize large_enough, const LogSize* least_in_column) {
    Size best = -1;
    LogSize best_size = large_enough - 1;
    entries_.each_in_row(row, [&](int other, LogSize size, Size k) {
      if (size > best_size && column_of[other] < 0 && (least_in_column == nullptr || size >= least_in_column[other]) &&
          entries_.at(other, row) >= large_enough)
        best = k, best_size = size;
    });
    if (best < 0) return;
    const int mate = entries_.pattern->items[best];
    costs_[best] = costs_[entries_.pattern->find(mate, row)] = 0;
    match(row, mate);
    match(mate, row);
  }

  /// Every search might pass through a long row, and none passes through an unmatched one. So once such rows have cost
  /// as much as a pass over the matrix, they are matched last.
  bool is_too_costly(int row) {
    const auto all = static_cast<Size>(costs_.size());
    const Size length = (*entries_.pattern)[row].size();
    return length > 64 + 16 * all / entries_.rows() && (spent_on_long_rows_ += length) > all;
  }

  void relax(int row, Size base, Path& path) {
    each_entry(row, [&](int j, Size cost) {
      const Size distance = base + max<Size>(cost - u[row] - v[j], 0);
      Column& column = columns_[j];
      if (distance >= path.length || column.is_closed || distance >= column.distance) return;
      if (std::exchange(column.distance, distance) == unreachable) touched_.push_back(j);
      column.reached_from = row;
      if (row_of[j] < 0) {
        path = {distance, j};
        return;
      }
      open_.emplace_back(distance, touched_.size(), j);
      std::push_heap(open_.begin(), open_.end(), std::greater<>());
    });
  }

  /// Returns the row that is matched to the nearest open column, or -1 if a free column is as near.
  int close_nearest(const Path& path) {
    while (!open_.empty() && std::get<0>(open_.front()) < path.length) {
      const int j = std::get<2>(open_.front());
      std::pop_heap(open_.begin(), open_.end(), std::greater<>());
      open_.pop_back();
      if (!std::exchange(columns_[j].is_closed, true)) return row_of[j];
    }
    return -1;
  }

  const EntrySizes& entries_;
  HostArray<std::int16_t> costs_;
  HostArray<Column> columns_;
  Size spent_on_long_rows_ = 0;
  std::vector<int> touched_;
  /// A heap. Of equal distances, the column that was reached first is taken, so a plateau is searched breadth first.
  std::vector<std::tuple<Size, int, int>> open_;
};

}  // namespace

Matching match_largest_product(const EntrySizes& entries, double large_enough) {
  const ProfiledRegion region("keel::analysis::matching");
  Assignment assignment(entries, log_size(large_enough));
  std::vector<int> unmatched;
  std::vector<int> evicted;
  for (const int row : assignment.unmatched_rows()) {
    if (!assignment.augment(row, &evicted)) unmatched.push_back(row);
  }
  for (const int row : evicted) {
    if (!assignment.augment(row, nullptr)) unmatched.push_back(row);
  }
  int column = 0;
  for (const int row : unmatched) {
    while (assignment.row_of[column] >= 0) ++column;
    assignment.match(row, column);
  }
  return {std::move(assignment.column_of), std::move(assignment.u), std::move(assignment.v)};
}

HostArray<int> pair_along_cycles(const EntrySizes& entries, const HostArray<int>& column_of) {
  const auto lead = [&](int i, int mate) {
    return entries.at(min(i, mate), max(i, mate)) != no_size ? min(i, mate) : i;
  };
  // Nearly all cycles have one or two members.
  HostArray<int> leaders = tabulate<int>(entries.rows(), [&](int i) {
    return column_of[i] == i ? i : column_of[column_of[i]] == i ? lead(i, column_of[i]) : -1;
  });
  std::vector<int> cycle;
  for (int start = 0; start < entries.rows(); ++start) {
    cycle.clear();
    for (int i = start; leaders[i] < 0; i = column_of[i]) cycle.push_back(leaders[i] = i);
    if (cycle.size() % 2 != 0) {
      const auto single = std::min_element(cycle.begin(), cycle.end(),
                                           [&](int a, int b) { return entries.at(a, a) > entries.at(b, b); });
      std::rotate(cycle.begin(), single + 1, cycle.end());
    }
    for (std::size_t k = 0; k + 1 < cycle.size(); k += 2) {
      if (entries.at(cycle[k], cycle[k + 1]) != no_size)
        leaders[cycle[k]] = leaders[cycle[k + 1]] = min(cycle[k], cycle[k + 1]);
    }
  }
  return leaders;
}

}  // namespace keel::detail
