// The caller's matrix and near-null vectors, as the set-up reads them.
#pragma once

#include <keel/amg_options.hpp>
#include <keel/detail/multigrid/node_layout.hpp>
#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

/// Throws unless the options suit a matrix of these rows, in blocks of `own_block`, with that many near-null vectors.
void check_amg_options(const AmgOptions& options, Size rows, int own_block, Size vectors);
/// Of the options that all ranks must share. It is not negative.
Size hash_of_amg_options(const AmgOptions& options, Size vectors);

/// Calls `visit(column)` in ascending order for the nodes that a node is linked to, by merging the parts of its rows.
/// The layout is that of A's block rows.
template <class Index, class Offset, class Visit>
KOKKOS_INLINE_FUNCTION void each_linked_node(const BasedPattern<Index, Offset>& A, NodeLayout layout, Size node,
                                             const Visit& visit) {
  const int parts = layout.by_component() ? layout.size : 1;
  for (Size first = 0;;) {
    Size next = largest<Size>;
    for (int part = 0; part < layout.size * parts; ++part) {
      const Size row = layout.row(node, part / parts);
      const Size k = A.lower_bound(row, layout.row(first, part % parts));
      const NodeLayout::Place place = k < A.start(row + 1) ? layout.place(A.column(k)) : NodeLayout::Place{-1, 0};
      if (place.node >= first) next = min<Size>(next, place.node);
    }
    if (next == largest<Size>) return;
    visit(static_cast<int>(next));
    first = next + 1;
  }
}

/// Whether each node's rows have the same columns, which are whole nodes. It waits for the context.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER bool has_full_blocks(const Context<Space>& context, BasedPattern<Index, Offset> A, NodeLayout layout) {
  const int side = layout.size;
  if (side == 1 || layout.by_component()) return side == 1;
  const auto count_faults = [&](int* faults) {
    sum_each_row<int>(
        context, "keel::amg::nodes", groups_for(context.space(), A.rows, mean_length(A), 4),
        KOKKOS_LAMBDA(Size row, Lane lane) {
          const Size leader = row - static_cast<int>(row) % side;
          const auto length = static_cast<int>(A.length(row));
          if (length != A.length(leader) || length % side != 0) return 1;
          bool differs = false;
          for (int k = lane.index; k < length; k += lane.count) {
            const auto first = static_cast<int>(A.column(A.start(leader) + k - k % side));
            differs = differs || A.column(A.start(row) + k) != first - first % side + k % side;
          }
          return differs ? 1 : 0;
        },
        KOKKOS_LAMBDA(Size /*row*/, int count) { return min(count, 1); }, faults);
  };
  return compute_and_fetch<int>(context, count_faults) == 0;
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER OwnedPattern<MemoryOf<Space>, int, int> nodal_pattern(const Context<Space>& context,
                                                                    BasedPattern<Index, Offset> A, NodeLayout layout) {
  const int rows_per_node = layout.size;
  const char* const label = "keel::amg::nodes";
  OwnedPattern<MemoryOf<Space>, int, int> nodal;
  const Size nodes = A.rows / rows_per_node;
  nodal.cols = A.cols / rows_per_node;
  nodal.offsets = keep<int>(context, amg_routine, nodes + 1);
  int* const offsets = nodal.offsets.data();
  const bool full = has_full_blocks(context, A, layout);
  for_each(
      context.space(), label, nodes, KOKKOS_LAMBDA(Size node) {
        int count = full ? static_cast<int>(A.length(node * rows_per_node)) / rows_per_node : 0;
        if (!full) each_linked_node(A, layout, node, [&](int /*linked*/) { ++count; });
        offsets[node] = count;
      });
  exclusive_scan(context, offsets, nodes);
  nodal.columns = keep<int>(context, amg_routine, fetch(context.space(), offsets + nodes));
  int* const columns = nodal.columns.data();
  const RowGroups groups = groups_for(context.space(), unbased(nodal.pattern()));
  for_each_row(
      context, label, {nodes, full ? groups.shift : 0, groups.per_task}, KOKKOS_LAMBDA(Size node, Lane lane) {
        int* next = columns + offsets[node];
        if (!full) return each_linked_node(A, layout, node, [&](int linked) { *next++ = linked; });
        for (int k = lane.index; k < offsets[node + 1] - offsets[node]; k += lane.count)
          next[k] = static_cast<int>(A.column(A.start(node * rows_per_node) + k * rows_per_node)) / rows_per_node;
      });
  return nodal;
}

extern template OwnedPattern<DefaultMemory, int, int> nodal_pattern(const Context<>&, BasedPattern<int, int>,
                                                                    NodeLayout);

/// Writes A's entries into the row-major blocks of its nodal pattern.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void gather_nodal_values(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                       LevelPattern nodal, NodeLayout layout, Scalar* values) {
  const int side = layout.size;
  const Size entries = nodal.nnz * side * side;
  if (entries > A.nnz * A.size * A.size) fill<Space, Scalar>(context, {values, entries}, Scalar{});
  for_each_row(
      context, "keel::amg::nodes", groups_for(context.space(), A.rows, mean_length(A), 4),
      KOKKOS_LAMBDA(Size row, Lane lane) {
        const auto gather_row = [&](auto m, auto n) {
          const NodeLayout::Place own = layout.place(row * n, m);
          const bool full = !layout.by_component() && A.length(row) * n == nodal.length(own.node) * m;
          const Size start = A.start(row);
          for (Size k = start + lane.index; k < A.start(row + 1); k += lane.count) {
            // Where the blocks are full, an entry's place in its row tells its unknown, and its column need not be
            // read.
            const NodeLayout::Place other = layout.place((full ? k - start : A.column(k)) * n, m);
            const Size block = full ? nodal.start(own.node) + other.node : nodal.find(own.node, other.node);
            Scalar* const corner = values + (block * m + own.unknown) * m + other.unknown;
            for (int i = 0; i < n; ++i) {
              for (int j = 0; j < n; ++j) corner[i * m + j] = n == 1 ? A.values[k] : A.block(k)(i, j);
            }
          }
        };
        side == 3 && A.size == 1 ? gather_row(FixedBlockSize<3>(), FixedBlockSize<1>()) : gather_row(side, A.size);
      });
}

/// Copies the vectors by rows, node after node, with `room` for so many, and throws if one is not finite.
template <class Space, class Scalar>
KEEL_LAUNCHER Kokkos::View<Scalar*, MemoryOf<Space>> copy_near_null(const Context<Space>& context,
                                                                    DenseSpan<const Scalar> vectors, NodeLayout layout,
                                                                    Size room) {
  // Those of rigid_body_modes are in that order already, whatever A's is. The first is then 1 for one unknown a node.
  const auto is_astray = KOKKOS_LAMBDA(Size row) {
    return Size{(vectors(row, 0) != Scalar{}) != (row % layout.size == 0)};
  };
  if (layout.by_component() && reduce_to_host<Size>(context, "keel::amg::near_null", vectors.rows, is_astray) == 0)
    layout.nodes = 0;
  const auto copy = keep<Scalar>(context, amg_routine, room * vectors.cols);
  Scalar* const entries = copy.data();
  const auto bad = reduce_to_host<Smallest>(
      context, "keel::amg::near_null", vectors.rows * vectors.cols, KOKKOS_LAMBDA(Size item) {
        const auto place = static_cast<int>(item / vectors.cols);
        const Size row = layout.row(place / layout.size, place % layout.size);
        entries[item] = vectors(row, item - place * vectors.cols);
        return is_finite(entries[item]) ? Smallest{} : Smallest{row};
      });
  if (bad.found()) {
    fail(ErrorCode::invalid_value, amg_routine, "row ", bad.value,
         " (counted from 0) of the near-null vectors is not finite");
  }
  return copy;
}

KEEL_READY_MADE(gather_nodal_values)
KEEL_READY_MADE(copy_near_null)

}  // namespace keel::detail
