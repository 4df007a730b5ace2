#include <keel/detail/core/scalar.hpp>
#include <keel/detail/direct/weak_pivots.hpp>
#include <keel/detail/graph/matching.hpp>

#include <numeric>

namespace keel::detail {
namespace {

std::vector<int> supernode_of_each(const EliminationOrder& elimination) {
  const std::vector<int> at_position = elimination.tree.supernode_of_each_pivot();
  std::vector<int> homes = elimination.column_positions;
  for (int& home : homes) home = at_position[home];
  return homes;
}

/// Waiting for a mate in a larger separator widens that separator. So a second matching sees each entry as smaller by a
/// root of how much the subtree would grow.
std::vector<int> choose_mates(const Lists& pattern, std::vector<double> magnitudes, const SupernodeTree& tree,
                              const std::vector<int>& homes, const std::vector<bool>& weak) {
  std::vector<double> sizes(tree.parents.size());
  for (std::size_t s = 0; s < sizes.size(); ++s) {
    sizes[s] += tree.starts[s + 1] - tree.starts[s];
    if (tree.parents[s] >= 0) sizes[tree.parents[s]] += sizes[s];
    sizes[s] = std::cbrt(sizes[s]);
  }
  for (int i = 0; i < pattern.count(); ++i) {
    for (Size k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      const int j = pattern.items[k];
      const int earlier = homes[i] < homes[j] ? i : j;
      if (weak[earlier]) magnitudes[k] *= sizes[homes[earlier]] / sizes[max(homes[i], homes[j])];
    }
  }
  return pair_along_cycles(pattern, magnitudes,
                           match_largest_product(pattern, magnitudes, PivotTuning::weak).column_of);
}

/// Within a closed region a pressure is fixed only up to a constant, which no matching can see. A region is the weak
/// unknowns that the strong ones so far have joined. It is open if one of those has no other weak neighbour.
class Regions {
 public:
  Regions(const Lists& pattern, const std::vector<bool>& weak, const std::vector<int>& homes)
      : pattern_(pattern), weak_(weak), homes_(homes), leaders_(weak.size()), open_(weak.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
  }

  void join_around(int strong) {
    int region = -1;
    int neighbours = 0;
    for (const int j : pattern_[strong]) {
      if (!weak_[j]) continue;
      const int other = leader_of(j);
      if (neighbours++ == 0) region = other;
      const int earlier = homes_[other] <= homes_[region] ? other : std::exchange(region, other);
      leaders_[earlier] = region;
      open_[region] = open_[region] || open_[earlier];
    }
    if (neighbours == 1) open_[region] = true;
  }

  [[nodiscard]] bool is_last_of_closed_region(int i) const { return leaders_[i] == i && !open_[i]; }

 private:
  int leader_of(int i) {
    while (leaders_[i] != i) i = leaders_[i] = leaders_[leaders_[i]];
    return i;
  }

  const Lists& pattern_;
  const std::vector<bool>& weak_;
  const std::vector<int>& homes_;
  std::vector<int> leaders_;  ///< A region is named by its member that is eliminated last.
  std::vector<bool> open_;
};

/// Each closed region leaves an unknown that is waiting to the next supernode, as long as that has room for guests.
void keep_regions_open(const Lists& pattern, const SupernodeTree& tree, const std::vector<bool>& weak,
                       const std::vector<bool>& waiting, std::vector<int>& homes) {
  Regions regions(pattern, weak, homes);
  const Lists members = positions_of(homes, static_cast<int>(tree.parents.size()));
  std::vector<std::vector<int>> received(members.count());
  for (int s = 0; s < members.count(); ++s) {
    for (const int i : members[s]) {
      if (waiting[i]) received[s].push_back(i);
      if (!weak[i]) regions.join_around(i);
    }
    const int parent = tree.parents[s];
    for (const int i : std::exchange(received[s], {})) {
      if (parent >= 0 && regions.is_last_of_closed_region(i) &&
          static_cast<Size>(received[parent].size()) < members[parent].size() + PivotTuning::spare_guests)
        received[homes[i] = parent].push_back(i);
    }
  }
}

}  // namespace

EliminationSequence delay_weak_pivots(const Lists& pattern, const std::vector<double>& magnitudes,
                                      const EliminationOrder& for_fill) {
  const ProfiledRegion region("keel::analysis::weak_pivots");
  const int n = pattern.count();
  const SupernodeTree& tree = for_fill.tree;
  const auto supernodes = static_cast<int>(tree.parents.size());
  std::vector<bool> weak(n);
  for (int i = 0; i < n; ++i) weak[i] = magnitude_at(pattern, magnitudes, i, i) < PivotTuning::weak;
  std::vector<int> homes = supernode_of_each(for_fill);
  EliminationSequence sequence{{}, std::vector<int>(n), choose_mates(pattern, magnitudes, tree, homes, weak)};

  std::vector<bool> waiting(n);
  for (int i = 0; i < n; ++i) {
    const int mate = sequence.pair_leaders[i];
    if (mate == i || (weak[i] && weak[mate])) continue;
    sequence.pair_leaders[i] = i;
    if (!weak[i] && !weak[mate]) continue;
    waiting[weak[i] ? i : mate] = true;
    homes[weak[i] ? i : mate] = max(homes[i], homes[mate]);
  }
  keep_regions_open(pattern, tree, weak, waiting, homes);

  // Within a supernode, the strong come first, and the pairs last, when the most has been added to their diagonals.
  std::vector<bool> paired(n);
  for (int i = 0; i < n; ++i) {
    if (sequence.pair_leaders[i] != i) paired[i] = paired[sequence.pair_leaders[i]] = true;
  }
  std::vector<int> keys(n);
  for (int i = 0; i < n; ++i) keys[for_fill.column_positions[i]] = 3 * homes[i] + (paired[i] ? 2 : weak[i] ? 1 : 0);
  std::vector<int> new_positions(n);
  int next = 0;
  const Lists sorted = positions_of(keys, 3 * supernodes);
  for (const int position : sorted.items) new_positions[position] = next++;
  for (int i = 0; i < n; ++i) sequence.positions[i] = new_positions[for_fill.column_positions[i]];
  return sequence;
}

}  // namespace keel::detail
