// The numbers that trade an ordering's time against its fill. Only the last two leave the order as it is.
#pragma once

#include <keel/detail/core/kokkos.hpp>

namespace keel::detail::ordering {

struct Tuning {
  /// Minimum fill is tried on a whole graph of so many vertices. Its memory is the square of this, in bits.
  static constexpr int small_graph = 4096;
  /// It gives way to dissection beyond so many flops for each vertex and edge. More is quicker, and fills more.
  static constexpr int cheap_flops = 100;
  /// A part of so many vertices is left to minimum fill, but a graph is cut into at least so many parts.
  static constexpr int leaf = 256;
  static constexpr int fewest_leaves = 8;
  /// A larger halo gets no bits, since it would make the rows long.
  static constexpr int most_halo = 2048;
  /// Chains and trees are peeled while a round takes more than one vertex in so many.
  static constexpr int peel_share = 20;

  /// The fields of distances on the whole graph, and on a coarsest one. Each takes a search, and offers more cuts.
  static constexpr int landmarks = 8;
  static constexpr int seeds = 8;
  /// A landmark's search covers so many components, and any search so many levels. Each level is a round.
  static constexpr int large_components = 4;
  static constexpr int longest_search = 4095;
  /// A level is thin if the square of its vertices is at most so many times the part's, as in a plane mesh.
  static constexpr int thin = 4;
  /// A level is refined if it costs less than this percentage of the other cut.
  static constexpr int rival = 160;
  /// Costs within so many percent count as alike. More would trust the levels more often, which is quicker.
  static constexpr int harmless_loss = 4;

  /// Coarsening ends at so many vertices, and no cluster outweighs that share of the graph. Smaller graphs hide necks.
  static constexpr int coarsest = 100;
  static constexpr int fewest_clusters = 16;
  /// Clusters shun a vertex with more than so many times the mean degree.
  static constexpr int hub_ratio = 4;
  /// A coarse edge is weak if the mean is so many times stronger.
  static constexpr int weak = 6;

  /// The most passes of sharing on one graph, and the rounds of bidding in each. More find larger moves.
  static constexpr int passes = 8;
  static constexpr int sharings = 3;
  /// Refinement goes on while it gains so many percent.
  static constexpr int least_gain = 1;

  /// The layers on each side of a separator in which a minimum cut is sought, and the rounds that it may take.
  static constexpr int band_layers = 3;
  static constexpr int flow_rounds = 400;
  /// A part with more vertices gets one minimum cut. One above that share of the graph gets several.
  static constexpr int flow_above = 500;
  static constexpr int top_share = 12;
  static constexpr int flows = 4;

  /// A side with less than this share is penalised. A larger share would make the separators larger.
  static constexpr int lightest_side = 6;
  /// The penalty doubles for each depth by which a part is late, and it is not cut beyond so many. That bounds the
  /// depth.
  static constexpr int most_lateness = 24;
  /// The penalty for a partition, whose parts should be equal.
  static constexpr int imbalance_penalty = 100;

  /// The teams on a multiprocessor. More would have too few registers.
  static constexpr int resident_teams = 3;
  /// A task gets no more teams than have so many visits each, since barriers between teams are slow.
  static constexpr Size work_per_team = 4096;
};

}  // namespace keel::detail::ordering
