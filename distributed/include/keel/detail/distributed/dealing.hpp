// A system that rank 0 holds whole, dealt to all the ranks by rows, and vectors gathered back. All of it is collective.
#pragma once

#include <keel/csr_operations.hpp>
#include <keel/detail/distributed/deal_order.hpp>
#include <keel/detail/multigrid/node_layout.hpp>
#include <keel/distributed_matrix.hpp>
#include <keel/halo.hpp>

namespace keel::detail {

template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class DealtRows {
 public:
  using Columns = Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemoryOf<Space>>;
  DistributedMatrix<Scalar, Space> matrix;

  /// Each rank gets whole blocks of rows, in another order only if it `may_reorder`. A `block` of 0 stands for the
  /// nodes that the rows show. Only rank 0's A is read.
  DealtRows(const Context<Space>& context, const Ranks& ranks, CsrMatrix<Scalar, MemoryOf<Space>> A, int block,
            bool may_reorder)
      : context_(context), ranks_(ranks) {
    collectively(ranks.communicator(), [&] {
      DealOrder order;
      std::vector<Size> entry_starts;
      std::vector<int> offsets;
      std::vector<int> columns;
      if (ranks.own() == 0) {
        const auto bring = [&] { std::tie(offsets, columns) = std::pair(on_host(A.offsets()), on_host(A.columns())); };
        bring();
        const NodeLayout layout = node_layout_of(context, blocks_of(A), block);
        if (block == 0) block = layout.by_component() ? 1 : layout.size;
        order = order_for_dealing(offsets, columns, block, ranks.count(), may_reorder);
        if (order.reorders) {
          const auto rows = in_space(order.rows);
          A = submatrix(context, A, rows, rows);
          bring();
        }
        for (const Size row : order.starts) entry_starts.push_back(offsets[row]);
      }
      reordered_ = ranks.broadcast(order.reorders ? 1 : 0) != 0;
      const Size cols = ranks.broadcast(A.cols());
      offsets = deal(offsets, order.starts, 1);
      std::for_each(offsets.begin(), offsets.end(), [first = offsets.front()](int& offset) { offset -= first; });
      columns = deal(columns, entry_starts);
      const auto values = in_space(deal(on_host(A.values()), entry_starts));
      matrix = {context, ranks.communicator(),
                CsrMatrix(unchecked, static_cast<Size>(offsets.size()) - 1, cols, in_space(offsets),
                          in_space(std::vector<Size>(columns.begin(), columns.end())), values)};
      const std::vector<int> rows = deal(order.rows, order.starts);
      whole_ = PartitionAccess::make(ranks, A.rows());
      rows_ = Halo(context, whole_, in_space(std::vector<Size>(rows.begin(), rows.end())));
    });
  }

  [[nodiscard]] bool reordered() const { return reordered_; }

  /// This rank's rows of rank 0's View, which has all of A's rows or no columns.
  template <class View>
  [[nodiscard]] Columns own_part(const View& whole) const {
    using AnyLayout = Kokkos::View<const Scalar**, Kokkos::LayoutStride, MemoryOf<Space>>;
    const Size cols = ranks_.broadcast(whole.extent(1));
    return collectively(ranks_.communicator(), [&] {
      auto own = allocate_view<Columns>(routine, matrix.own_rows(), cols);
      if (cols > 0)
        rows_.forward(context_,
                      ranks_.own() == 0 ? AnyLayout(whole) : AnyLayout(allocate_view<Columns>(routine, 0, cols)), own);
      return own;
    });
  }

  /// All the rows on rank 0, and none on the others.
  [[nodiscard]] Columns gather(const Columns& own) const {
    return collectively(ranks_.communicator(), [&] {
      auto whole = allocate_view<Columns>(routine, whole_.own_count(), own.extent(1));
      fill<Space, Scalar>(context_, {whole.data(), static_cast<Size>(whole.size())}, Scalar{});
      rows_.add_back(context_, own, whole);
      context_.fence();
      return whole;
    });
  }

 private:
  static constexpr const char* routine = "keel::deal";

  template <class T>
  [[nodiscard]] Kokkos::View<T*, MemoryOf<Space>> in_space(const std::vector<T>& items) const {
    return from_vector(context_.space(), routine, items);
  }

  template <class View>
  [[nodiscard]] std::vector<ValueOf<View>> on_host(const View& items) const {
    return to_vector(context_.space(), items);
  }

  /// Each rank gets rank 0's items from `starts[rank]` to `starts[rank + 1]`, and `more`.
  template <class T>
  [[nodiscard]] std::vector<T> deal(const std::vector<T>& all, const std::vector<Size>& starts, Size more = 0) const {
    HaloPlan plan;
    for (std::size_t rank = 0; rank + 1 < starts.size(); ++rank)
      plan.sent.messages.push_back({static_cast<int>(rank), starts[rank], starts[rank + 1] - starts[rank] + more});
    plan.received.messages = ranks_.incoming(plan.sent.messages);
    return swap_items(ranks_, plan, all);
  }

  Context<Space> context_;
  Ranks ranks_;
  bool reordered_ = false;
  Partition whole_;   ///< Rank 0 owns all.
  Halo<Space> rows_;  ///< Each rank's rows are its ghosts.
};

}  // namespace keel::detail
