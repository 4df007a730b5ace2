#include <keel/detail/core/random.hpp>
#include <keel/detail/distributed/crossing_paths.hpp>

#include <algorithm>
#include <utility>

namespace keel::detail {
namespace {

/// Sends the items at the plan's places, and stores those that come at theirs.
template <class T>
void move_items(const Ranks& ranks, const HaloPlan& plan, std::vector<T>& items) {
  std::vector<T> going;
  going.reserve(plan.sent.places.size());
  for (const int place : plan.sent.places) going.push_back(items[place]);
  const std::vector<T> coming = swap_items(ranks, plan, going);
  for (std::size_t k = 0; k < coming.size(); ++k) items[plan.received.places[k]] = coming[k];
}

/// A node and its partners, by their global numbers.
using Record = std::array<Size, 3>;

std::vector<Record> records_of(const LocalNumbers& numbers, const std::vector<Partners>& partners, Size room) {
  std::vector<Record> records(room);
  for (std::size_t node = 0; node < partners.size(); ++node) {
    records[node] = {numbers.global(static_cast<Size>(node)), numbers.global(partners[node].first),
                     numbers.global(partners[node].second)};
  }
  return records;
}

void keep_mutual(const LocalNumbers& numbers, const HaloPlan& halo, std::vector<Partners>& partners) {
  std::vector<Record> records = records_of(numbers, partners, numbers.known());
  move_items(numbers.owners.ranks, halo, records);
  for (std::size_t node = 0; node < partners.size(); ++node) {
    for (int* other : {&partners[node].first, &partners[node].second}) {
      if (*other != no_node && records[*other][1] != records[node][0] && records[*other][2] != records[node][0])
        *other = no_node;
    }
  }
}

/// A rank's claim to a path. The least wins, and its first part is random, so that the ranks get even shares.
using Claim = std::array<std::uint64_t, 2>;

/// The rank that gets each own node. Each round takes the claims across one more boundary.
std::vector<int> find_holders(const LocalNumbers& numbers, const HaloPlan& halo,
                              const std::vector<Partners>& partners) {
  const Ranks& ranks = numbers.owners.ranks;
  const auto own = static_cast<int>(partners.size());
  const auto rank = static_cast<std::uint64_t>(ranks.own());
  std::vector<Claim> claims(numbers.known(), {largest<std::uint64_t>, rank});
  std::vector<std::pair<int, int>> crossings;
  for (int node = 0; node < own; ++node) {
    for (const int other : {partners[node].first, partners[node].second}) {
      if (other < own) continue;
      crossings.emplace_back(other, node);
      claims[node][0] = mix(numbers.global(node)) / 2;
    }
  }
  for (bool changed = true; changed;) {
    move_items(ranks, halo, claims);
    changed = false;
    for (const auto& [ghost, end] : crossings) {
      const Claim least = std::min(claims[ghost], claims[end]);
      for (int previous = ghost, node = end; node != no_node && node < own;) {
        changed = changed || least < claims[node];
        claims[node] = std::min(claims[node], least);
        previous = std::exchange(node, partners[node].other_than(previous));
      }
    }
    changed = largest_over(&ranks, {changed ? 1 : 0})[0] > 0;
  }
  std::vector<int> holders(own);
  for (int node = 0; node < own; ++node) holders[node] = static_cast<int>(claims[node][1]);
  return holders;
}

/// The nodes that come follow the own ones.
HaloPlan plan_loans(const Ranks& ranks, const std::vector<int>& holders) {
  HaloPlan plan;
  std::vector<int>& lent = plan.sent.places;
  for (std::size_t node = 0; node < holders.size(); ++node) {
    if (holders[node] != ranks.own()) lent.push_back(static_cast<int>(node));
  }
  std::sort(lent.begin(), lent.end(),
            [&](int a, int b) { return std::pair(holders[a], a) < std::pair(holders[b], b); });
  for (std::size_t k = 0; k < lent.size(); ++k) {
    if (k == 0 || holders[lent[k]] != holders[lent[k - 1]])
      plan.sent.messages.push_back({holders[lent[k]], static_cast<Size>(k), 0});
    ++plan.sent.messages.back().count;
  }
  plan.received.messages = ranks.incoming(plan.sent.messages);
  auto place = static_cast<Size>(holders.size());
  for (const Message& message : plan.received.messages) {
    require_fits<int>(amg_routine, {"the number of nodes on a rank's lines", place + message.count});
    for (Size k = 0; k < message.count; ++k) plan.received.places.push_back(static_cast<int>(place++));
  }
  return plan;
}

}  // namespace

std::optional<HaloPlan> gather_crossing_paths(const LocalNumbers& numbers, const HaloPlan& halo,
                                              std::vector<Partners>& partners) {
  const Ranks& ranks = numbers.owners.ranks;
  keep_mutual(numbers, halo, partners);
  HaloPlan plan = plan_loans(ranks, find_holders(numbers, halo, partners));
  if (largest_over(&ranks, {static_cast<Size>(plan.sent.places.size())})[0] == 0) return std::nullopt;

  std::vector<Record> records =
      records_of(numbers, partners, static_cast<Size>(partners.size() + plan.received.places.size()));
  move_items(ranks, plan, records);
  for (const int lent : plan.sent.places) records[lent] = {no_node, no_node, no_node};
  LocalNumbers held(numbers.owners);
  for (const int borrowed : plan.received.places) held.local(records[borrowed][0]);
  partners.clear();
  for (const Record& record : records) partners.push_back({held.local(record[1]), held.local(record[2])});
  return plan;
}

}  // namespace keel::detail
