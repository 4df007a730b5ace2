// A crew is the threads that share one task: a single thread on a CPU, and one or more teams on a GPU.
//
// A task is written once, as a sequence of rounds. Every thread of the crew calls each round, and gets the same result
// from it, so loops whose length depends on the data need no host. The items of a round may meet only in integer sums,
// minima, claims, and lists whose order does not matter. So a task's result does not depend on the crew.
// A constant that takes a round's result is declared `auto`, since nvcc crashes on some that have a type.
#pragma once

#include <keel/detail/core/row_groups.hpp>

#include <cassert>

namespace keel::detail::ordering {

using Key = unsigned long long;  // The 64-bit type for which GPUs have atomics.

/// Two counts below 2^31 in one word, so that one sum serves both.
KOKKOS_FORCEINLINE_FUNCTION Key pack(unsigned high, unsigned low) { return Key{high} << 32U | low; }
KOKKOS_FORCEINLINE_FUNCTION int high_of(Key key) { return static_cast<int>(key >> 32U); }
KOKKOS_FORCEINLINE_FUNCTION int low_of(Key key) { return static_cast<int>(key & ~0U); }

/// A task's temporary memory. A function that takes it by value frees its arrays when it returns.
struct Stack {
  static constexpr Size alignment = 16;
  char* top;
  const char* end;

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T* take(Size count) {
    T* const items = reinterpret_cast<T*>(top);
    top += round_up(count * Size{sizeof(T)}, alignment);
    assert(top <= end);
    return items;
  }
  KOKKOS_FORCEINLINE_FUNCTION Stack part(Size bytes) {
    char* const first = take<char>(bytes);
    return {first, top};
  }
};

/// A crew of one thread. Its functions show what each round means.
struct Solo {
  KOKKOS_FORCEINLINE_FUNCTION static bool leads() { return true; }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void each(Size count, const Body& body) {
    for (Size i = 0; i < count; ++i) body(i);
  }

  /// Calls `body(i, lane)` on the lanes that share item i.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void each_row(int count, const Body& body) {
    for (int i = 0; i < count; ++i) body(i, Lane{0, 1});
  }

  /// Calls `body(i, next)`, where `next()` gives the next place in a list. Returns the list's length.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION static int collect(int count, const Body& body) {
    int length = 0;
    for (int i = 0; i < count; ++i) body(i, [&] { return length++; });
    return length;
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION static int collect_rows(int count, const Body& body) {
    return collect(count, [&](int i, const auto& next) { body(i, Lane{0, 1}, next); });
  }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION static Key sum(int count, const Term& term) {
    Key total = 0;
    for (int i = 0; i < count; ++i) total += term(i);
    return total;
  }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION static Key least(int count, const Term& term) {
    Key best = ~Key{0};
    for (int i = 0; i < count; ++i) best = min<Key>(best, term(i));
    return best;
  }

  /// Calls `place(i, sum of the sizes before i)`, and returns the total. A crew may ask for a size twice.
  template <class SizeOf, class Place>
  KOKKOS_FORCEINLINE_FUNCTION static Key scan(int count, const SizeOf& size_of, const Place& place) {
    Key total = 0;
    for (int i = 0; i < count; ++i) {
      const Key size = size_of(i);
      place(i, total);
      total += size;
    }
    return total;
  }

  /// Returns the old value.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION static T add(T& sum, std::common_type_t<T> term) {
    return (sum += term) - term;
  }
  KOKKOS_FORCEINLINE_FUNCTION static void lower(int& least, int value) { least = min(least, value); }

  /// Replaces `free` by `value`. True for the one item that does so.
  KOKKOS_FORCEINLINE_FUNCTION static bool claim(int& place, int free, int value) {
    if (place != free) return false;
    place = value;
    return true;
  }
};

/// What the threads of a round bring together.
struct Tally {
  Key key;
  int length;
};

/// Where the teams of one crew meet. It starts as zeros.
struct alignas(64) Meeting {
  int signed_in;
  int teams;
  unsigned arrivals;
  Tally tallies[3];
};

struct CrewScratch {
  Tally tallies[3];
  Key of_warp[warps_per_team];
  int team;
  int teams;
};

/// Teams that pass each round's barrier together.
///
/// They wait for each other, which is safe only among teams that are running. So the crew is those that have signed in
/// when the first of them stops waiting, and a team that comes later goes home (Sorensen et al., OOPSLA 2016).
template <class Space>
class TeamCrew {
 public:
  /// `team_sums` has room for the `invited` teams.
  KOKKOS_FORCEINLINE_FUNCTION TeamCrew(const Team<Space, CrewScratch>& team, int invited, Meeting& meeting,
                                       Key* team_sums)
      : team_(team), meeting_(meeting), team_sums_(team_sums) {
    CrewScratch& scratch = team.scratch;
    if (team.thread() == 0) {
      scratch.tallies[0] = {};
      scratch.team = invited > 1 ? Kokkos::atomic_fetch_add(&meeting.signed_in, 1) : 0;
      scratch.teams = invited > 1 ? count_teams(scratch.team, invited) : 1;
    }
    team.barrier();
    rank_ = scratch.team * team_size + team.thread();
    threads_ = scratch.teams * team_size;
    tallies_ = threads_ > team_size ? meeting.tallies : scratch.tallies;
  }

  KOKKOS_FORCEINLINE_FUNCTION bool came_in_time() const { return rank_ < threads_; }
  KOKKOS_FORCEINLINE_FUNCTION bool leads() const { return rank_ == 0; }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each(Size count, const Body& body) {
    for (Size i = rank_; i < count; i += threads_) body(i);
    barrier();
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_row(int count, const Body& body) {
    share_rows(count, body);
    barrier();
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION int collect(int count, const Body& body) {
    const auto next = [length = &tallies_[turn_].length] { return Kokkos::atomic_fetch_add(length, 1); };
    for (int i = rank_; i < count; i += threads_) body(i, next);
    return close_tally().length;
  }

  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION int collect_rows(int count, const Body& body) {
    const auto next = [length = &tallies_[turn_].length] { return Kokkos::atomic_fetch_add(length, 1); };
    share_rows(count, [&](int i, Lane lane) { body(i, lane, next); });
    return close_tally().length;
  }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION Key sum(int count, const Term& term) {
    Key mine = 0;
    for (int i = rank_; i < count; i += threads_) mine += term(i);
    mine = warp_sum<Space>(mine, team_.lane());
    if (team_.lane() == 0 && mine != 0) add(tallies_[turn_].key, mine);
    return close_tally().key;
  }

  template <class Term>
  KOKKOS_FORCEINLINE_FUNCTION Key least(int count, const Term& term) {
    Largest<Key> complement{};
    for (int i = rank_; i < count; i += threads_) complement += {~static_cast<Key>(term(i))};
    complement = warp_sum<Space>(complement, team_.lane());
    if (team_.lane() == 0 && complement.value != 0) Kokkos::atomic_fetch_max(&tallies_[turn_].key, complement.value);
    return ~close_tally().key;
  }

  /// Each team has a stretch of the items, and starts from the sums of the teams before it.
  template <class SizeOf, class Place>
  KOKKOS_FORCEINLINE_FUNCTION Key scan(int count, const SizeOf& size_of, const Place& place) {
    const int team = rank_ / team_size;
    const Size stretch = count <= 2 * team_size ? count : divide_up(count, threads_) * team_size;
    const auto first = static_cast<int>(min<Size>(team * stretch, count));
    const auto last = static_cast<int>(min<Size>(first + stretch, count));
    Key before = 0;
    if (stretch < count) {
      Key mine = 0;
      for (int i = first + team_.thread(); i < last; i += team_size) mine += size_of(i);
      Key of_team = 0;
      scan_team(mine, of_team);
      if (team_.thread() == 0) team_sums_[team] = of_team;
      barrier();
      mine = 0;
      for (int earlier = team_.thread(); earlier < team; earlier += team_size) mine += team_sums_[earlier];
      scan_team(mine, before);
    }
    for (int row = first; row < last; row += team_size) {
      const int i = row + team_.thread();
      const Key start = scan_team(i < last ? static_cast<Key>(size_of(i)) : 0, before);
      if (i < last) place(i, start);
    }
    if (team_.thread() == 0 && first < last && last == count) tallies_[turn_].key = before;
    return close_tally().key;
  }

  KOKKOS_FORCEINLINE_FUNCTION static int add(int& sum, int term) { return Kokkos::atomic_fetch_add(&sum, term); }
  KOKKOS_FORCEINLINE_FUNCTION static Key add(Key& sum, Key term) { return Kokkos::atomic_fetch_add(&sum, term); }
  KOKKOS_FORCEINLINE_FUNCTION static void lower(int& least, int value) { Kokkos::atomic_fetch_min(&least, value); }
  KOKKOS_FORCEINLINE_FUNCTION static bool claim(int& place, int free, int value) {
    return place == free && Kokkos::atomic_compare_exchange(&place, free, value) == free;
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION int count_teams(int team, int invited) const {
    constexpr int patience = 100;  // Loads, each of which takes some tenths of a microsecond.
    int teams = 0;
    if (team == 0) {
      for (int turn = 0; turn < patience && teams < invited; ++turn) teams = load_relaxed(&meeting_.signed_in);
      store_relaxed(&meeting_.teams, teams);
    }
    while (teams == 0) teams = load_relaxed(&meeting_.teams);
    return teams;
  }

  KOKKOS_FORCEINLINE_FUNCTION void barrier() {
    team_.barrier();
    if (threads_ == team_size) return;
    arrivals_ += threads_ / team_size;
    if (team_.thread() == 0) {
      Kokkos::memory_fence();
      Kokkos::atomic_fetch_add(&meeting_.arrivals, 1U);
      while (static_cast<int>(load_relaxed(&meeting_.arrivals) - arrivals_) < 0) {
      }
      Kokkos::memory_fence();
    }
    team_.barrier();
  }

  /// Three tallies take turns: while one is filled, slow threads may still read the last, and the next is cleared.
  KOKKOS_FORCEINLINE_FUNCTION const Tally& close_tally() {
    const Tally& filled = tallies_[turn_];
    turn_ = turn_ == 2 ? 0 : turn_ + 1;
    if (leads()) tallies_[turn_] = {};
    barrier();
    return filled;
  }

  /// A row gets four lanes, and up to a warp if the threads would otherwise be idle.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void share_rows(int count, const Body& body) const {
    int shift = 2;
    while (shift < gpu_warp_shift && count <= threads_ >> (shift + 1)) ++shift;
    const Lane lane{rank_ & ((1 << shift) - 1), 1 << shift};
    for (int i = rank_ >> shift; i < count; i += threads_ >> shift) body(i, lane);
  }

  /// Returns `total` plus the sizes of the team's threads before this one, and adds all of the sizes to `total`.
  KOKKOS_FORCEINLINE_FUNCTION Key scan_team(Key size, Key& total) const {
    Key through = size;
    for (int distance = 1; distance < gpu_warp_size; distance *= 2) {
      const Key earlier = shuffle(through, max(team_.lane() - distance, 0));
      if (team_.lane() >= distance) through += earlier;
    }
    team_.barrier();
    if (team_.lane() == gpu_warp_size - 1) team_.scratch.of_warp[team_.warp()] = through;
    team_.barrier();
    Key start = 0;
    for (int warp = 0; warp < warps_per_team; ++warp) {
      if (warp == team_.warp()) start = total + through - size;
      total += team_.scratch.of_warp[warp];
    }
    return start;
  }

  Team<Space, CrewScratch> team_;
  Meeting& meeting_;
  Key* team_sums_;
  Tally* tallies_;
  int rank_;
  int threads_;
  int turn_ = 0;
  unsigned arrivals_ = 0;
};

}  // namespace keel::detail::ordering
