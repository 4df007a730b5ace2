// All that a level keeps of its aggregates: the patterns of the prolongator P and of the products that give P^H A P.
// They depend on no value once the aggregates are chosen, so new values reuse them.
#pragma once

#include <keel/detail/multigrid/wide_pattern.hpp>

namespace keel::detail {

template <class Space>
struct Coarsening {
  using Memory = MemoryOf<Space>;
  OwnedPattern<Memory, int, int> prolongator;
  Kokkos::View<std::uint8_t*, Memory> slots;  ///< As prolongator_pattern writes them, if a coarsener has made room.
  Kokkos::View<int*, Memory> aggregates;
  KeptTranspose<Space> transpose;
  ProductPattern<Memory, int, int> half_product;  ///< A P.
  ProductPattern<Memory, int, int> coarse;        ///< Over ranks, it is this rank's terms of the coarse level.

  // These are empty on one process.
  Ghosts<Space> coarse_ghosts;
  std::shared_ptr<const ItemTransfer<Space>> transfer_halo;  ///< For those of the coarse ghosts that P reads.
  GhostRows<Space> whole_prolongator;
  GhostRows<Space> whole_level;  ///< Made if the level is not Hermitian.
  SummedRows<Space> summed;

  [[nodiscard]] bool over_ranks() const { return coarse_ghosts.nodes != nullptr; }
  /// With the ghosts' rows.
  [[nodiscard]] BasedPattern<int, int> all_of_prolongator() const {
    return over_ranks() ? whole_prolongator.pattern() : prolongator.pattern();
  }
  [[nodiscard]] LevelPattern coarse_level() const {
    return over_ranks() ? summed.lists.pattern() : unbased(coarse.pattern());
  }

  [[nodiscard]] OrientedPattern<int, int> restrictor() const { return transpose.oriented(); }

  /// Brings the blocks of the ghosts' rows to an array on P's pattern, after a checkpoint.
  template <class Scalar>
  void fill_ghost_rows(const Context<Space>& context, Scalar* blocks, int area) const {
    checkpoint(coarse_ghosts.ranks());
    if (over_ranks()) whole_prolongator.entries->send(context, blocks, area * sizeof(Scalar));
  }

  [[nodiscard]] std::size_t bytes() const {
    std::size_t indices =
        aggregates.size() + transpose.places.size() + summed.lists.columns.size() + 2 * summed.lists.elements;
    for (const auto* pattern : std::initializer_list<const OwnedPattern<Memory, int, int>*>{
             &prolongator, &transpose, &half_product, &coarse, &whole_prolongator, &whole_level})
      indices += pattern->offsets.size() + pattern->columns.size();
    return indices * sizeof(int) + slots.size();
  }
};

struct AggregationRules {
  float threshold;  ///< Of the strong links.
  Size fewest;      ///< A rank that owns coarse nodes has so many, or all.
};

/// All but the products. False if the aggregates would be too many to be worth a level, or none. It waits for the
/// context.
template <class Space>
bool coarsen_along(const Context<Space>& context, LevelPattern A, const Ghosts<Space>& ghosts, StrongLinks links,
                   Reach reach, Size fewest, Coarsening<Space>& result) {
  Workspace workspace(context);
  result.aggregates = keep<int>(context, amg_routine, A.cols);
  int* const aggregates = result.aggregates.data();
  const OtherRanks others{[&](std::uint32_t* values) { ghosts.fill(context, values, 1); },
                          [&](bool own) { return largest_over(ghosts.ranks(), {own ? 1 : 0})[0] > 0; }};
  const Size roots = find_roots(context, links.graph, ghosts.first_node(), others, aggregates);
  const auto coarse = ghosts.nodes ? ghosts.nodes->coarser(context, roots, fewest) : nullptr;
  const Size all_roots = coarse ? coarse->global() : roots;
  if (all_roots == 0 || 10 * all_roots > 7 * (coarse ? ghosts.nodes->global() : A.rows)) return false;
  const auto share = [&](int* labels) {
    if (coarse) ghosts.nodes->share_labels(context, labels, *coarse);
  };
  int* const of_roots = workspace.template take<int>(reach == Reach::two_links ? A.rows : 0);
  if (reach == Reach::two_links) copy_items(context.space(), of_roots, aggregates, A.rows);
  grow_aggregates(context, links, share, aggregates);
  const Size count = coarse ? coarse->known() : roots;

  result.coarse_ghosts.nodes = coarse;
  if (reach == Reach::two_links) {
    result.prolongator = wide_pattern(context, links, of_roots, aggregates, count);
  } else {
    auto* const slots = result.slots.size() > 0 ? result.slots.data() : workspace.template take<std::uint8_t>(A.nnz);
    result.prolongator =
        prolongator_pattern(context, {A, links.graph, aggregates, count, reach == Reach::one_link}, slots);
  }
  result.transpose = {context, result.prolongator.pattern()};
  return true;
}

extern template bool coarsen_along(const Context<>&, LevelPattern, const Ghosts<Kokkos::DefaultExecutionSpace>&,
                                   StrongLinks, Reach, Size, Coarsening<Kokkos::DefaultExecutionSpace>&);

/// Completes a coarsening. It comes last so that it can reuse the workspace of the links.
template <class Space>
void find_product_patterns(const Context<Space>& context, const char* routine, LevelPattern A,
                           const Ghosts<Space>& ghosts, Coarsening<Space>& coarsening) {
  NodeNumbering<Space>* const coarse = coarsening.coarse_ghosts.nodes.get();
  if (coarse != nullptr) {
    coarsening.transfer_halo = coarse->make_halo(context);
    coarsening.whole_prolongator = ghosts.nodes->fetch_rows(context, unbased(coarsening.prolongator.pattern()), coarse);
  }
  coarsening.half_product = product_pattern<Space, int, int>(context, routine, A, coarsening.all_of_prolongator());
  coarsening.coarse =
      product_pattern<Space, int, int>(context, routine, coarsening.restrictor(), coarsening.half_product.pattern());
  if (coarse != nullptr) {
    coarsening.summed = coarse->sum_rows(context, unbased(coarsening.coarse.pattern()));
    coarsening.coarse_ghosts.halo = coarse->make_halo(context);
  }
}

}  // namespace keel::detail
