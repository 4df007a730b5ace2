// The analysis of an incomplete factorisation: its pattern in the order of elimination, and a schedule for each
// triangle. The schedules name rows as the caller does, so no vector is ever permuted.
#pragma once

#include <keel/detail/core/invert_block.hpp>
#include <keel/detail/formats/permute.hpp>
#include <keel/detail/graph/multicolour.hpp>
#include <keel/detail/operator/pivot_fault.hpp>
#include <keel/detail/triangular/row_schedule.hpp>
#include <keel/incomplete_options.hpp>

namespace keel::detail {

/// A row of U among the factors' blocks: those after `diagonal` and before `end`.
template <class Offset>
struct UpperRow {
  Offset diagonal;
  Offset end;
};

template <class Space, class Index, class Offset>
struct FactorPattern {
  Kokkos::View<Index*, MemoryOf<Space>> columns;   ///< In the order of elimination.
  Kokkos::View<Offset*, MemoryOf<Space>> sources;  ///< Each block's place in A. Empty in the natural order.
  Kokkos::View<UpperRow<Offset>*, MemoryOf<Space>> upper_rows;
  RowSchedule<Space, Index, Offset> lower;
  RowSchedule<Space, Index, Offset> upper;  ///< Its rows have no diagonal, which a unit solve takes as the identity.
  Size longest_row;
};

/// What the numeric phase works on.
template <class Scalar, class Index, class Offset>
struct IncompleteRows {
  BlockArrays<Scalar, Index, Offset> A;
  RealOf<Scalar> diagonal_scale;  ///< 1 + shift.
  Pivoting pivoting;
  const Index* columns;
  const Offset* sources;
  const UpperRow<Offset>* upper_rows;
  const Dependency<Index, Offset>* dependencies;
  Scalar* factors;
  Size* failure;  ///< The smallest place of a diagonal block whose row has failed.
};

/// Throws unless every diagonal block is stored and, if `symmetric`, every mirror image too.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void check_factorable(const Context<Space>& context, const char* routine, BasedPattern<Index, Offset> A,
                                    int block_size, bool symmetric) {
  const auto without_diagonal = reduce_to_host<Smallest>(
      context, routine, A.rows, KOKKOS_LAMBDA(Size row) { return A.find(row, row) < 0 ? Smallest{row} : Smallest{}; });
  if (without_diagonal.found())
    throw PivotFault(ErrorCode::invalid_structure, routine, without_diagonal.value, block_size, "no diagonal entry");
  const Smallest unmirrored = symmetric ? first_unmirrored(context, A) : Smallest{};
  if (!unmirrored.found()) return;
  const Size row =
      reduce_to_host<Size>(context, routine, 1, KOKKOS_LAMBDA(Size) { return A.row_of(unmirrored.value); });
  const Size column = static_cast<Size>(fetch(context.space(), A.columns + unmirrored.value)) - A.base;
  fail(ErrorCode::invalid_structure, routine, "A must hold both triangles, but of (", row, ", ", column, ") and (",
       column, ", ", row, "), counted from 0, only the first is stored");
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER Size longest_row(const Context<Space>& context, BasedPattern<Index, Offset> A) {
  return reduce_to_host<Largest<>>(
             context, "keel::longest_row", A.rows, KOKKOS_LAMBDA(Size row) { return Largest<>{A.length(row)}; })
      .value;
}

/// Writes A's pattern, with its rows and columns in that order, to `out`. Its values are the entries' places in A.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void reorder_pattern(const Context<Space>& context, BasedPattern<Index, Offset> A, const Index* order,
                                   CsrOutput<Offset, Index, Offset> out) {
  Workspace workspace(context);
  Index* const position = workspace.template take<Index>(A.rows);
  Offset* const places = workspace.template take<Offset>(A.nnz);
  for_each(
      context.space(), "keel::factor::reorder", max(A.rows, A.nnz), KOKKOS_LAMBDA(Size k) {
        if (k < A.rows) position[order[k]] = static_cast<Index>(k);
        if (k < A.nnz) places[k] = static_cast<Offset>(k);
      });
  move_entries(context, A, places, Permuted<Index>{position}, out);
}

/// Records where each row of U lies, and gives the rows of both schedules the caller's numbers, unless `order` is null.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void finish_schedules(const Context<Space>& context, BasedPattern<Index, Offset> ordered,
                                    const Index* order, const FactorPattern<Space, Index, Offset>& pattern) {
  UpperRow<Offset>* const upper_rows = pattern.upper_rows.data();
  const ScheduleArrays<Index, Offset> both[] = {pattern.lower, pattern.upper};
  for (const ScheduleArrays<Index, Offset> schedule : both) {
    // Nobody else holds these arrays yet.
    auto* const rows = const_cast<ScheduledRow<Index, Offset>*>(schedule.rows);
    auto* const dependencies = const_cast<Dependency<Index, Offset>*>(schedule.dependencies);
    for_each(
        context.space(), "keel::factor::schedules", ordered.rows, KOKKOS_LAMBDA(Size position) {
          auto row = rows[position];
          const auto end = static_cast<Offset>(ordered.start(row.row + 1));
          if (order != nullptr) row.row = order[row.row];
          for (Size k = row.first_dependency; order != nullptr && k < row.first_dependency + Size{row.dependency_count};
               ++k)
            dependencies[k].column = order[dependencies[k].column];
          if (!schedule.backwards) upper_rows[row.row] = {row.diagonal, end};
          if (schedule.backwards) row.diagonal = ScheduledRow<Index, Offset>::missing;
          rows[position] = row;
        });
  }
}

/// The symbolic phase: checks the pattern, orders it, and schedules both triangles.
template <class Space, class Index, class Offset>
FactorPattern<Space, Index, Offset> analyse_factors(const Context<Space>& context, const char* routine,
                                                    BasedPattern<Index, Offset> A, int block_size, bool symmetric,
                                                    Ilu0Options options) {
  using Memory = MemoryOf<Space>;
  check_factorable(context, routine, A, block_size, symmetric);
  const bool coloured = options.ordering == Ordering::multicolour && A.rows > 0;
  const bool may_wait = options.schedule == Schedule::automatic;
  FactorPattern<Space, Index, Offset> pattern{};
  pattern.columns = allocate<Index, Memory>(routine, A.nnz);
  pattern.sources = allocate<Offset, Memory>(routine, coloured ? A.nnz : 0);
  pattern.upper_rows = allocate<UpperRow<Offset>, Memory>(routine, A.rows);
  pattern.longest_row = longest_row(context, A);
  Workspace workspace(context);
  Index* const order = coloured ? workspace.template take<Index>(A.rows) : nullptr;
  if (coloured) {
    Offset* const offsets = workspace.template take<Offset>(A.rows + 1);
    MulticolourOptions colouring;
    colouring.known_symmetric = symmetric;
    colouring.may_wait = may_wait;
    sort_by_colour(context, A, order, colouring);
    reorder_pattern(context, A, order, {offsets, pattern.columns.data(), pattern.sources.data()});
    A = {A.rows, A.rows, A.nnz, offsets, pattern.columns.data()};
  } else {
    copy_items(context.space(), pattern.columns.data(), A.columns, A.nnz);
  }
  pattern.lower = schedule_rows(context, A, block_size, Op::none, Triangle::lower, may_wait);
  pattern.upper = schedule_rows(context, A, block_size, Op::none, Triangle::upper, may_wait);
  finish_schedules(context, A, order, pattern);
  return pattern;
}

extern template FactorPattern<Kokkos::DefaultExecutionSpace, std::int32_t, std::int32_t> analyse_factors(
    const Context<>&, const char*, BasedPattern<std::int32_t, std::int32_t>, int, bool, Ilu0Options);

}  // namespace keel::detail
