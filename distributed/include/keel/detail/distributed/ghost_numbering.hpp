// A NodeNumbering over MPI. Only the items on a rank's boundary come to the host, where they are renumbered.
#pragma once

#include <keel/detail/distributed/crossing_paths.hpp>
#include <keel/detail/distributed/exchange.hpp>

namespace keel::detail {

template <class Space>
class GhostNumbering final : public NodeNumbering<Space> {
 public:
  LocalNumbers numbers;

  GhostNumbering(const Ownership& owners, Transport transport) : numbers(owners), transport_(transport) {}

  [[nodiscard]] const Ranks& ranks() const override { return numbers.owners.ranks; }
  [[nodiscard]] Size first() const override { return numbers.owners.first(); }
  [[nodiscard]] Size global() const override { return numbers.owners.global(); }
  [[nodiscard]] Size known() const override { return numbers.known(); }

  std::shared_ptr<const ItemTransfer<Space>> make_halo(const Context<Space>& context) override {
    halo_ = plan_halo(numbers.owners, numbers.ghosts(), own());
    return transfer_by(context, halo_);
  }

  void share_labels(const Context<Space>& context, int* labels, NodeNumbering<Space>& coarse) const override {
    LocalNumbers& of_labels = numbers_of(coarse);
    const std::vector<Size> coming = swap_as_global(context, halo_, labels, of_labels);
    std::vector<int> of_ghosts(coming.size());
    for (std::size_t k = 0; k < coming.size(); ++k)
      of_ghosts[halo_.received.places[k] - own()] = of_labels.local(coming[k]);
    transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), labels + own(), of_ghosts.data(), of_ghosts.size());
  }

  GhostRows<Space> fetch_rows(const Context<Space>& context, LevelPattern rows,
                              NodeNumbering<Space>* coarse) const override {
    std::vector<int> offsets = offsets_of(context, rows);
    HaloPlan entries = plan_entries(ranks(), halo_, offsets);
    const std::vector<Size> coming =
        swap_as_global(context, entries, rows.columns, coarse != nullptr ? numbers_of(*coarse) : numbers);
    // The row, the column and the position among those that came.
    std::vector<std::array<int, 3>> kept;
    for (std::size_t k = 0; k < coming.size(); ++k) {
      const int row = std::exchange(entries.received.places[k], -1);
      const Size column = coarse != nullptr                  ? numbers_of(*coarse).local(coming[k])
                          : numbers.owners.owns(coming[k])   ? coming[k] - first()
                          : coming[k] == numbers.global(row) ? row
                                                             : -1;
      if (column >= 0) kept.push_back({row, static_cast<int>(column), static_cast<int>(k)});
    }
    std::sort(kept.begin(), kept.end());
    const Size nnz = rows.nnz + static_cast<Size>(kept.size());
    require_fits<int>(halo_routine, NamedSize("the number of a rank's entries", nnz));

    std::vector<int> columns;
    offsets.resize(rows.rows + 1 + halo_.received.places.size());
    for (const auto& [row, column, k] : kept) {
      entries.received.places[k] = static_cast<int>(rows.nnz + columns.size());
      columns.push_back(column);
      ++offsets[row + 1];
    }
    std::partial_sum(offsets.begin() + rows.rows, offsets.end(), offsets.begin() + rows.rows);
    // One by one, since GCC 12 destroys a base in braces twice if a later member throws.
    GhostRows<Space> whole;
    whole.cols = coarse != nullptr ? coarse->known() : known();
    whole.offsets = from_vector(context.space(), halo_routine, offsets);
    whole.columns = followed_by(context, rows.columns, rows.nnz, columns);
    whole.entries = transfer_by(context, entries);
    return whole;
  }

  SummedRows<Space> sum_rows(const Context<Space>& context, LevelPattern terms) override {
    return sum_rows(context, terms, nullptr);
  }

  /// Unless `ascending` is null, it gets all the known nodes in their global order, and the columns are places in it.
  SummedRows<Space> sum_rows(const Context<Space>& context, LevelPattern terms, std::vector<Size>* ascending) {
    HaloPlan entries = plan_entries(ranks(), halo_.reversed(), offsets_of(context, terms));
    std::vector<int> coming_columns;
    for (const Size column : swap_as_global(context, entries, terms.columns, numbers))
      coming_columns.push_back(numbers.local(column));
    const Size count = terms.nnz + static_cast<Size>(coming_columns.size());
    require_fits<int>(halo_routine, NamedSize("the number of a rank's entries", count));

    const auto columns = followed_by(context, terms.columns, terms.nnz, coming_columns);
    if (ascending != nullptr)
      renumber(context, from_vector(context.space(), halo_routine, numbers.sort(*ascending)).data(), span_of(columns));
    const auto rows = followed_by(context, nullptr, terms.nnz, entries.received.places);
    write_own_rows(context, terms, rows.data());
    std::iota(entries.received.places.begin(), entries.received.places.end(), static_cast<int>(terms.nnz));
    return {list_contributions<Space, int, int>(context, {own(), known(), dense_span_of(rows), dense_span_of(columns)}),
            transfer_by(context, entries)};
  }

  Loan<Space> gather_paths(const Context<Space>& context, std::vector<Partners>& picks) const override {
    const std::optional<HaloPlan> plan = gather_crossing_paths(numbers, halo_, picks);
    if (!plan) return {};
    const auto out = transfer_by(context, *plan);
    return {out, transfer_by(context, plan->reversed())};
  }

  std::shared_ptr<NodeNumbering<Space>> coarser(const Context<Space>& /*context*/, Size roots,
                                                Size fewest) const override {
    const Ownership of_roots = Ownership::of(ranks(), roots);
    const auto coarse = std::make_shared<GhostNumbering>(of_roots.merged(fewest), transport_);
    // A rank that keeps its roots has them first, and one that hands them over has them as its first ghosts.
    for (Size root = 0; coarse->own() == 0 && root < roots; ++root) coarse->numbers.local(of_roots.first() + root);
    return coarse;
  }

  /// Each entry's row, or -1 for that of a ghost.
  KEEL_LAUNCHER void write_own_rows(const Context<Space>& context, LevelPattern terms, int* rows) const {
    const Size own_rows = own();
    for_each(
        context.space(), halo_routine, terms.rows, KOKKOS_LAMBDA(Size row) {
          for (Size k = terms.start(row); k < terms.start(row + 1); ++k)
            rows[k] = row < own_rows ? static_cast<int>(row) : -1;
        });
  }

  /// It waits, since the table is a temporary.
  KEEL_LAUNCHER static void renumber(const Context<Space>& context, const int* table, Span<int> items) {
    for_each(context.space(), halo_routine, items.size, KOKKOS_LAMBDA(Size k) { items[k] = table[items[k]]; });
    context.fence();
  }

 private:
  [[nodiscard]] Size own() const { return numbers.owners.own(); }

  static LocalNumbers& numbers_of(NodeNumbering<Space>& nodes) { return static_cast<GhostNumbering&>(nodes).numbers; }

  static std::vector<int> offsets_of(const Context<Space>& context, LevelPattern rows) {
    return to_vector(context.space(), Unmanaged<const int, MemoryOf<Space>>(rows.offsets, rows.rows + 1));
  }

  /// An array of `count` items, copied unless they are null, and then `more`.
  static Kokkos::View<int*, MemoryOf<Space>> followed_by(const Context<Space>& context, const int* items, Size count,
                                                         const std::vector<int>& more) {
    auto all = allocate<int, MemoryOf<Space>>(halo_routine, count + more.size());
    if (items != nullptr) copy_items(context.space(), all.data(), items, count);
    transfer<MemoryOf<Space>, Kokkos::HostSpace>(context.space(), all.data() + count, more.data(), more.size());
    return all;
  }

  /// Moves an array's items, which are local numbers, and returns the global numbers that come.
  [[nodiscard]] std::vector<Size> swap_as_global(const Context<Space>& context, const HaloPlan& plan, const int* array,
                                                 const LocalNumbers& meaning) const {
    std::vector<Size> going;
    for (const int local : items_at(context, array, plan.sent.places)) going.push_back(meaning.global(local));
    return swap_items(ranks(), plan, going);
  }

  [[nodiscard]] std::shared_ptr<const ItemTransfer<Space>> transfer_by(const Context<Space>& context,
                                                                       const HaloPlan& plan) const {
    return std::make_shared<Exchange<Space>>(context, ranks(), plan, transport_);
  }

  Transport transport_;
  HaloPlan halo_;
};

extern template class GhostNumbering<Kokkos::DefaultExecutionSpace>;

}  // namespace keel::detail
