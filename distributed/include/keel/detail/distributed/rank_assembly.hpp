// Assembly over ranks in two stages, each an ordinary assembly: the elements into rows for the own nodes and the
// ghosts, and then those rows' entries, with the ones that other ranks send, into the own rows.
#pragma once

#include <keel/detail/distributed/ghost_numbering.hpp>
#include <keel/detail/distributed/moving_rows.hpp>

namespace keel::detail {

inline constexpr const char* rank_assembly_routine = "keel::DistributedAssemblyPlan";

template <class Space>
struct RankAssembly {
  Ranks ranks;
  Size global_nodes;
  AssemblyLists<MemoryOf<Space>, int, int> local{};
  std::shared_ptr<const ItemTransfer<Space>> halo;
  SummedRows<Space> summed;                    ///< Its columns are places in `nodes`.
  Kokkos::View<Size*, MemoryOf<Space>> nodes;  ///< All that the rank knows, ascending.

  RankAssembly(const Context<Space>& context, const Ownership& owners, DenseSpan<const Size> elements,
               Transport transport)
      : ranks(owners.ranks), global_nodes(owners.global()) {
    GhostNumbering<Space> numbering(owners, transport);
    std::vector<int> numbers;
    for (const Size node : indices_on_host(context, elements)) {
      if (node >= global_nodes) {
        fail(ErrorCode::invalid_structure, rank_assembly_routine, "element ", numbers.size() / elements.cols,
             " has index ", node, ", but there are ", global_nodes, " nodes");
      }
      numbers.push_back(numbering.numbers.local(node));
    }
    const auto in_space = from_vector(context.space(), rank_assembly_routine, numbers);
    const DenseSpan<const int> renumbered{in_space.data(), elements.rows, elements.cols, elements.cols, 1};
    local =
        list_contributions<Space, int, int>(context, {numbering.known(), numbering.known(), renumbered, renumbered});
    halo = numbering.make_halo(context);
    std::vector<Size> ascending;
    summed = numbering.sum_rows(context, local.pattern(), &ascending);
    nodes = from_vector(context.space(), rank_assembly_routine, ascending);
  }

  [[nodiscard]] LevelPattern own_rows() const { return summed.lists.pattern(); }

  template <class Scalar>
  void refill(const Context<Space>& context, ElementValues<Scalar> values, Span<Scalar> b) const {
    Workspace workspace(context);
    const Span<Scalar> sums{workspace.template take<Scalar>(local.rows * values.block), local.rows * values.block};
    refill_vector<Space, Scalar, int>(context, local.of_bands(), values, sums);
    checkpoint(&ranks);
    halo->add_back_numbers(context, sums.data, values.block);
    copy<Space, Scalar>(context, {sums.data, b.size}, b);
  }

  template <class Scalar>
  void refill(const Context<Space>& context, ElementValues<Scalar> values, Scalar* entries) const {
    Workspace workspace(context);
    Scalar* const terms = workspace.template take<Scalar>(summed.lists.elements * values.block * values.block);
    refill_matrix<Space, Scalar, int, int>(context, local, values, BlockStorage::by_rows, terms);
    summed.add_up(context, &ranks, terms, values.block, BlockStorage::spread, entries);
  }

  /// The own rows with n unknowns to a node, without their values.
  template <class Scalar>
  KEEL_LAUNCHER CsrIn<Space, Scalar, Size, int> new_rows(const Context<Space>& context, int n) const {
    const LevelPattern A = own_rows();
    const Size* const global = nodes.data();
    const NewCsr<Scalar, MemoryOf<Space>, Size, int> result(rank_assembly_routine, A.rows * n, global_nodes * n,
                                                            A.nnz * n * n);
    const auto out = result.output();
    for_each(
        context.space(), rank_assembly_routine, A.rows * n + 1, KOKKOS_LAMBDA(Size row) {
          const Size node = row / n;
          const Size length = node < A.rows ? A.length(node) * n : 0;
          const Size start = A.start(node) * n * n + row % n * length;
          out.offsets[row] = static_cast<int>(start);
          for (Size k = 0; k < length; ++k)
            out.columns[start + k] = global[A.column(A.start(node) + k / n)] * n + k % n;
        });
    return result.matrix();
  }
};

}  // namespace keel::detail
