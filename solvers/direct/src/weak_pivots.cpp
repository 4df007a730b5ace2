#include <keel/detail/core/scalar.hpp>
#include <keel/detail/direct/weak_pivots.hpp>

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
  return pair_along_cycles(pattern, magnitudes, match_largest_product(pattern, magnitudes));
}

/// Within a closed region a pressure is fixed only up to a constant, which no matching can see. A region is the weak
/// unknowns that the strong ones so far have joined. Each leaves one that is waiting to the next supernode.
void keep_regions_open(const Lists& pattern, const SupernodeTree& tree, const std::vector<bool>& weak,
                       const std::vector<bool>& waiting, std::vector<int>& homes) {
  // A region is named by its member that is eliminated last.
  std::vector<int> leaders(pattern.count());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](int i) {
    while (leaders[i] != i) i = leaders[i] = leaders[leaders[i]];
    return i;
  };
  const Lists members = positions_of(homes, static_cast<int>(tree.parents.size()));
  std::vector<std::vector<int>> received(members.count());
  for (int s = 0; s < members.count(); ++s) {
    for (const int i : members[s]) {
      if (waiting[i]) received[s].push_back(i);
      int region = -1;
      for (const int j : pattern[i]) {
        if (weak[i] || !weak[j]) continue;
        const int other = leader_of(j);
        const int earlier = region < 0 || homes[other] <= homes[region] ? other : std::exchange(region, other);
        leaders[earlier] = region = region < 0 ? other : region;
      }
    }
    for (const int i : std::exchange(received[s], {})) {
      if (leaders[i] != i || tree.parents[s] < 0) continue;
      received[homes[i] = tree.parents[s]].push_back(i);
    }
  }
}

}  // namespace

EliminationSequence delay_weak_pivots(const Lists& pattern, const std::vector<double>& magnitudes,
                                      const Matching& matching, const EliminationOrder& for_fill) {
  const int n = pattern.count();
  const SupernodeTree& tree = for_fill.tree;
  const auto supernodes = static_cast<int>(tree.parents.size());
  // As a share of the matched entry. More would delay more pivots, for more fill; less would let the factors grow.
  constexpr double weak_pivot = 0.05;
  std::vector<bool> weak(n);
  for (int i = 0; i < n; ++i) weak[i] = scaled_magnitude(pattern, magnitudes, matching, i, i) < weak_pivot;
  std::vector<int> homes = supernode_of_each(for_fill);
  EliminationSequence sequence{std::vector<int>(n), choose_mates(pattern, magnitudes, tree, homes, weak)};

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

  std::vector<int> keys(n);
  for (int i = 0; i < n; ++i) keys[for_fill.column_positions[i]] = 2 * homes[i] + (weak[i] ? 1 : 0);
  std::vector<int> new_positions(n);
  int next = 0;
  const Lists sorted = positions_of(keys, 2 * supernodes);
  for (const int position : sorted.items) new_positions[position] = next++;
  for (int i = 0; i < n; ++i) sequence.positions[i] = new_positions[for_fill.column_positions[i]];
  return sequence;
}

}  // namespace keel::detail
