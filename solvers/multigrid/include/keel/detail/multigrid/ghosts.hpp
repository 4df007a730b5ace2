// A level's ghosts, and their values.
#pragma once

#include <keel/detail/multigrid/node_numbering.hpp>

namespace keel::detail {

/// A level's ghosts. On one process it is empty, and does nothing.
template <class Space>
struct Ghosts {
  std::shared_ptr<NodeNumbering<Space>> nodes;
  std::shared_ptr<const ItemTransfer<Space>> halo;

  [[nodiscard]] const RankGroup* ranks() const { return nodes ? &nodes->ranks() : nullptr; }
  [[nodiscard]] Size first_node() const { return nodes ? nodes->first() : 0; }

  /// Copies the owners' items to the ghosts, after a checkpoint.
  template <class T>
  void fill(const Context<Space>& context, T* items, int per_node) const {
    checkpoint(ranks());
    if (halo) halo->send(context, items, per_node * sizeof(T));
  }
};

/// Copies a pattern's blocks to the workspace, and appends those of its ghosts' rows.
template <class Space, class Scalar>
Scalar* with_ghost_values(const Context<Space>& context, Workspace<Space>& workspace, const RankGroup* ranks,
                          const GhostRows<Space>& rows, const Scalar* own, Size blocks, int area) {
  Scalar* const values = workspace.template take<Scalar>(rows.pattern().nnz * area);
  copy_items(context.space(), values, own, blocks * area);
  checkpoint(ranks);
  rows.entries->send(context, values, area * sizeof(Scalar));
  return values;
}

}  // namespace keel::detail
