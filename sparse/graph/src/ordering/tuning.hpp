// The numbers that trade an ordering's time against its fill.
#pragma once

#include <keel/detail/core/kokkos.hpp>

#ifdef KEEL_EXPERIMENT
#define TUNE(name, value) static inline int name = getenv(#name) ? atoi(getenv(#name)) : value
#else
#define TUNE(name, value) static constexpr int name = value
#endif

#ifndef RESIDENT
#define RESIDENT 3
#endif
namespace keel::detail::ordering {

struct Tuning {
  TUNE(small_graph, 4096);
  TUNE(cheap_flops, 150);
  TUNE(leaf, 256);
  TUNE(fewest_leaves, 8);
  TUNE(most_halo, 2048);
  TUNE(peel_share, 20);
  TUNE(large_components, 4);
  TUNE(coarsest, 100);
  TUNE(fewest_clusters, 16);
  TUNE(weak, 6);
  TUNE(passes, 8);
  TUNE(sharings, 3);
  TUNE(least_gain, 1);
  TUNE(harmless_loss, 4);
  TUNE(band_layers, 3);
  TUNE(flow_above, 500);
  TUNE(flow_rounds, 400);
  TUNE(flows, 4);
  TUNE(rival, 160);
  TUNE(thin, 4);
  TUNE(top_share, 12);
  TUNE(lightest_side, 6);
  TUNE(most_lateness, 24);
  TUNE(seed, 0);
  static constexpr int imbalance_penalty = 100;
  static constexpr int landmarks = 8;
  static constexpr int seeds = 8;
  static constexpr int longest_search = 4095;
  static constexpr int resident_teams = RESIDENT;
  static inline Size work_per_team = getenv("WPT") ? atoi(getenv("WPT")) : 4096;
};

}  // namespace keel::detail::ordering
