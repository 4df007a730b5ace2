#include <keel/detail/direct/weak_pivots.hpp>
#include <keel/detail/graph/host_threads.hpp>
#include <keel/detail/graph/matching.hpp>

namespace keel::detail {
namespace {

/// What is known of an unknown.
struct Role {
  bool is_weak;
  bool is_waiting;  ///< For a strong mate.
  bool is_paired;   ///< With a weak one.
};

/// Waiting for a mate in a larger separator widens that separator. So a second matching sees each entry as smaller by a
/// root of how much the subtree would grow.
HostArray<int> choose_mates(const EntrySizes& entries, const SupernodeTree& tree, const HostArray<int>& homes,
                            const HostArray<Role>& roles) {
  HostArray<int> roots(tree.parents.size(), 0);
  for (std::size_t s = 0; s < roots.size(); ++s) {
    roots[s] += tree.starts[s + 1] - tree.starts[s];
    if (tree.parents[s] >= 0) roots[tree.parents[s]] += roots[s];
    roots[s] = log_size(roots[s]) / 3;
  }
  const Lists& pattern = *entries.pattern;
  const EntrySizes seen = entries.blank();
  for_each_on_host(entries.rows(), [&](int i) {
    for (Size k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k) {
      const int j = pattern.items[k];
      const int earlier = homes[i] < homes[j] ? i : j;
      const bool would_wait = roles[earlier].is_weak && entries.sizes[k] != no_size;
      seen.sizes[k] = entries.sizes[k] + (would_wait ? roots[homes[earlier]] - roots[max(homes[i], homes[j])] : 0);
    }
  });
  return pair_along_cycles(seen, match_largest_product(seen, PivotTuning::weak).column_of);
}

/// Within a closed region a pressure is fixed only up to a constant, which no matching can see. A region is the weak
/// unknowns that the strong ones so far have joined. It is open if one of those has no other weak neighbour.
class Regions {
 public:
  Regions(const Lists& pattern, const HostArray<Role>& roles, const HostArray<int>& homes)
      : pattern_(pattern),
        roles_(roles),
        homes_(homes),
        leaders_(tabulate<int>(pattern.count(), [](int i) { return i; })),
        open_(roles.size()) {}

  void join_around(int strong) {
    int region = -1;
    int neighbours = 0;
    for (const int j : pattern_[strong]) {
      if (!roles_[j].is_weak) continue;
      const int other = leader_of(j);
      if (neighbours++ == 0) region = other;
      if (other == region) continue;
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
  const HostArray<Role>& roles_;
  const HostArray<int>& homes_;
  HostArray<int> leaders_;  ///< A region is named by its member that is eliminated last.
  std::vector<bool> open_;
};

/// Each closed region leaves an unknown that is waiting to the next supernode, as long as that has room for guests.
void keep_regions_open(const Lists& pattern, const SupernodeTree& tree, const HostArray<Role>& roles,
                       HostArray<int>& homes) {
  Regions regions(pattern, roles, homes);
  const Lists members = positions_of(homes, static_cast<int>(tree.parents.size()));
  std::vector<int> guests;  // A stack, with those of each supernode's children on top when its turn comes.
  HostArray<int> guest_counts(members.count(), 0);
  std::vector<int> waiting;
  for (int s = 0; s < members.count(); ++s) {
    waiting.assign(guests.end() - guest_counts[s], guests.end());
    guests.resize(guests.size() - guest_counts[s]);
    for (const int i : members[s]) {
      if (roles[i].is_waiting) waiting.push_back(i);
      if (!roles[i].is_weak) regions.join_around(i);
    }
    const int parent = tree.parents[s];
    for (const int i : waiting) {
      if (parent < 0 || !regions.is_last_of_closed_region(i) ||
          guest_counts[parent] >= members[parent].size() + PivotTuning::spare_guests)
        continue;
      guests.push_back(i);
      ++guest_counts[homes[i] = parent];
    }
  }
}

}  // namespace

EliminationSequence delay_weak_pivots(const EntrySizes& entries, const EliminationOrder& for_fill) {
  const ProfiledRegion region("keel::analysis::weak_pivots");
  const int n = entries.rows();
  const SupernodeTree& tree = for_fill.tree;
  const HostArray<int>& positions = for_fill.column_positions;
  HostArray<Role> roles =
      tabulate<Role>(n, [&](int i) { return Role{entries.at(i, i) < log_size(PivotTuning::weak), false, false}; });
  HostArray<int> homes = tabulate<int>(n, [&, at = tree.supernode_of_each_pivot()](int i) { return at[positions[i]]; });
  HostArray<int> leaders = choose_mates(entries, tree, homes, roles);
  for_each_on_host(n, [&](int i) {
    const int mate = leaders[i];
    if (mate == i) return;
    if (roles[i].is_weak && roles[mate].is_weak) {
      roles[i].is_paired = roles[mate].is_paired = true;
      return;
    }
    leaders[i] = i;
    const int weaker = roles[i].is_weak ? i : mate;
    if (!roles[weaker].is_weak) return;
    roles[weaker].is_waiting = true;
    homes[weaker] = max(homes[i], homes[mate]);
  });
  keep_regions_open(*entries.pattern, tree, roles, homes);

  // Within a supernode, the strong come first, and the pairs last, when the most has been added to their diagonals.
  HostArray<int> keys(n);
  for_each_on_host(n, [&](int i) {
    keys[positions[i]] = 3 * homes[i] + (roles[i].is_paired ? 2 : roles[i].is_weak ? 1 : 0);
  });
  const Lists sorted = positions_of(keys, 3 * static_cast<int>(tree.parents.size()));
  for_each_on_host(n, [&](int turn) { keys[sorted.items[turn]] = turn; });
  return {{}, tabulate<int>(n, [&](int i) { return keys[positions[i]]; }), std::move(leaders)};
}

}  // namespace keel::detail
