#include <keel/detail/core/memory.hpp>
#include <keel/detail/direct/pivot_search.hpp>
#include <keel/detail/graph/host_threads.hpp>

#include <numeric>

namespace keel::detail {
namespace {

/// The fronts of one depth are worked on together. A front holds what its children have delayed, then its own pivots,
/// and then its boundary.
template <class Scalar>
class Rehearsal {
 public:
  Rehearsal(const Lists& pattern, const std::vector<Scalar>& values, const EliminationOrder& order,
            const RehearsalRules& rules)
      : order_(order), tree_(order.tree), rules_(rules), fronts_(tree_.parents.size()) {
    sort_entries(pattern, values);
    std::vector<int> depths(fronts_.size());
    for (int f = static_cast<int>(fronts_.size()) - 1; f >= 0; --f)
      depths[f] = tree_.parents[f] >= 0 ? depths[tree_.parents[f]] + 1 : 0;
    const Lists stages = positions_of(depths, *std::max_element(depths.begin(), depths.end()) + 1);
    for (int depth = stages.count() - 1; depth >= 0; --depth) eliminate_stage(stages[depth], pools_[depth % 2]);
  }

  [[nodiscard]] EliminationSequence sequence() const {
    const std::size_t n = order_.row_positions.size();
    const HostArray<int> row_at = positions_of(order_.row_positions, static_cast<int>(n)).items;
    const HostArray<int> column_at = positions_of(order_.column_positions, static_cast<int>(n)).items;
    EliminationSequence result{HostArray<int>(n), HostArray<int>(n), HostArray<int>(n), true};
    int next = 0;
    for (std::size_t f = 0; f < fronts_.size(); ++f) {
      const auto& names = fronts_[f].names;
      // A root is left with candidates only if its entries have overflowed.
      const int count = tree_.parents[f] >= 0 ? names.taken : static_cast<int>(names.rows.size());
      for (int k = 0; k < count; ++k) {
        const int column = result.column_of[row_at[names.rows[k]]] = column_at[names.columns[k]];
        result.positions[column] = next++;
        result.pair_leaders[column] = column;
      }
      for (const int k : names.pairs) {
        const auto [leader, partner] = std::minmax(column_at[names.columns[k]], column_at[names.columns[k + 1]]);
        result.pair_leaders[partner] = leader;
      }
    }
    return result;
  }

 private:
  using Pool = Kokkos::View<Scalar*, Kokkos::HostSpace>;

  struct Entry {
    int row;
    int column;
    Scalar value;
  };

  struct DenseFront {
    DenseSpan<Scalar> M;
    typename PivotSearch<Scalar>::Names names;

    [[nodiscard]] int delayed() const { return static_cast<int>(names.rows.size()) - names.taken; }
  };

  [[nodiscard]] int pivots_of(int f) const { return tree_.starts[f + 1] - tree_.starts[f]; }

  /// Groups A's entries, at their positions, by the front that takes them.
  void sort_entries(const Lists& pattern, const std::vector<Scalar>& values) {
    const HostArray<int> front_at = tree_.supernode_of_each_pivot();
    const auto each_entry = [&](const auto& visit) {
      for (int row = 0; row < pattern.count(); ++row) {
        for (Size k = pattern.starts[row]; k < pattern.starts[row + 1]; ++k) {
          const Entry entry{order_.row_positions[row], order_.column_positions[pattern.items[k]], values[k]};
          if (entry.row >= entry.column || rules_.kind == Factorisation::lu)
            visit(front_at[min(entry.row, entry.column)], entry);
        }
      }
    };
    first_entries_.assign(fronts_.size() + 2, 0);
    each_entry([&](int f, const Entry& /*entry*/) { ++first_entries_[f + 2]; });
    std::partial_sum(first_entries_.begin(), first_entries_.end(), first_entries_.begin());
    entries_.resize(first_entries_.back());
    each_entry([&](int f, const Entry& entry) { entries_[first_entries_[f + 1]++] = entry; });
  }

  void eliminate_stage(Lists::Range stage, Pool& pool) {
    Size items = 0;
    for (const int f : stage) {
      Size n = pivots_of(f) + tree_.boundary[f].size();
      for (const int child : tree_.children[f]) n += fronts_[child].delayed();
      fronts_[f].M = column_major<Scalar>(nullptr, n, n);
      items += n * n;
    }
    if (items > static_cast<Size>(pool.size())) {
      pool = {};
      pool = allocate<Scalar, Kokkos::HostSpace>(direct_routine, items + items / 4);
    }
    Scalar* next = pool.data();
    for (const int f : stage) fronts_[f].M.data = std::exchange(next, next + fronts_[f].M.rows * fronts_[f].M.rows);

    if (2 * stage.size() <= host_threads()) {
      for (const int f : stage) eliminate(f, true);
    } else {
      on_host_threads(stage.size(), [&](Size i) { eliminate(stage.first[i], false); });
    }
    throw_if_interrupted();
  }

  void eliminate(int f, bool all_threads) {
    auto& [M, names] = fronts_[f];
    const int own = pivots_of(f);
    const auto boundary = tree_.boundary[f];
    const auto guests = static_cast<int>(M.rows - own - boundary.size());
    std::fill_n(M.data, M.rows * M.rows, Scalar{});
    const auto place_of = [&](int position) {
      return guests + (position < tree_.starts[f + 1]
                           ? position - tree_.starts[f]
                           : own + (std::lower_bound(boundary.begin(), boundary.end(), position) - boundary.begin()));
    };
    for (Size k = first_entries_[f]; k < first_entries_[f + 1]; ++k)
      M(place_of(entries_[k].row), place_of(entries_[k].column)) = entries_[k].value;
    for (const int child : tree_.children[f]) add_child(child, guests, fronts_[f]);
    for (int position = tree_.starts[f]; position < tree_.starts[f + 1]; ++position) {
      names.rows.push_back(position);
      names.columns.push_back(position);
    }
    PivotSearch<Scalar>(M, names, rules_, all_threads).run();
  }

  /// The child's rows keep their order, so its lower triangle stays in the parent's.
  void add_child(int child, int guests, DenseFront& parent) const {
    const auto& [M, names] = fronts_[child];
    std::vector<int> places;
    places.reserve(M.rows - names.taken);
    for (std::size_t k = names.taken; k < names.rows.size(); ++k) {
      places.push_back(static_cast<int>(parent.names.rows.size()));
      parent.names.rows.push_back(names.rows[k]);
      parent.names.columns.push_back(names.columns[k]);
    }
    for (Size k = tree_.boundary.starts[child]; k < tree_.boundary.starts[child + 1]; ++k)
      places.push_back(guests + tree_.in_parent[k]);
    for (std::size_t j = 0; j < places.size(); ++j) {
      const Scalar* const from = &M(names.taken, names.taken + j);
      Scalar* const to = &parent.M(0, places[j]);
      for (std::size_t i = rules_.kind == Factorisation::lu ? 0 : j; i < places.size(); ++i) to[places[i]] += from[i];
    }
  }

  const EliminationOrder& order_;
  const SupernodeTree& tree_;
  const RehearsalRules& rules_;
  std::vector<DenseFront> fronts_;
  std::vector<Entry> entries_;
  std::vector<Size> first_entries_;
  std::array<Pool, 2> pools_;  ///< For even and odd depths.
};

}  // namespace

template <class Scalar>
EliminationSequence rehearse(const Lists& pattern, const std::vector<Scalar>& values, const EliminationOrder& order,
                             const RehearsalRules& rules) {
  const ProfiledRegion region("keel::analysis::rehearsal");
  return Rehearsal<Scalar>(pattern, values, order, rules).sequence();
}

template EliminationSequence rehearse(const Lists&, const std::vector<double>&, const EliminationOrder&,
                                      const RehearsalRules&);
template EliminationSequence rehearse(const Lists&, const std::vector<Kokkos::complex<double>>&,
                                      const EliminationOrder&, const RehearsalRules&);

}  // namespace keel::detail
