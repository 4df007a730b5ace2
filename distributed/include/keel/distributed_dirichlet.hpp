#pragma once

#include <keel/detail/distributed/moving_rows.hpp>
#include <keel/detail/distributed/split_rows.hpp>
#include <keel/dirichlet.hpp>
#include <keel/partition.hpp>

namespace keel {
namespace detail {

/// The conditions on a rank's own unknowns, and after them those on its boundary's columns.
template <class Scalar>
struct RankConditions {
  Condition<Scalar>* conditions;
  Size first;
  Size own;
  Span<const Size> near;

  KOKKOS_FORCEINLINE_FUNCTION Condition<Scalar>* operator()(Size unknown) const {
    const bool is_own = unknown >= first && unknown < first + own;
    Condition<Scalar>& condition =
        conditions[is_own ? unknown - first
                          : own + partition_point(0, near.size, [&](Size k) { return near[k] >= unknown; })];
    return condition.state != Unknown::free ? &condition : nullptr;
  }
};

template <class Space, class Scalar, class Offset>
KEEL_LAUNCHER void fix_unknowns_over_ranks(const Context<Space>& context, Imposing imposing, const Ownership& owners,
                                           Span<const Size> rows, Span<const Scalar> values,
                                           const CsrIn<Space, Scalar, Size, Offset>& A, Span<Scalar> b) {
  using Item = Condition<Scalar>;
  const char* const routine = routine_of(imposing);
  const std::vector<Size> listed = indices_on_host(context, as_column(rows));
  owners.require_inside(routine, "rows", listed);
  std::vector<Size> near;
  const auto boundary =
      find_boundary(context, OwnRows<Scalar, Offset>{arrays_of(A), owners.first(), owners.own()}, near);
  const Exchange<Space> to_owners(context, owners.ranks, plan_halo(owners, listed), Transport::automatic);
  const Exchange<Space> to_readers(context, owners.ranks, plan_halo(owners, near, owners.own()), Transport::automatic);

  Workspace workspace(context);
  const DenseSpan<Item> given{conditions_for(context, workspace, routine, values), rows.size, 1};
  const DenseSpan<Item> all{workspace.template take<Item>(owners.own() + near.size()), owners.own(), 1};
  for_each(context.space(), routine, all.rows, KOKKOS_LAMBDA(Size i) { all(i, 0) = {Scalar{}, Unknown::free}; });
  to_owners.template backward<Item>(context, given, all);

  const ConditionedRows<Scalar, Size, Offset, RankConditions<Scalar>> own{
      blocks_of(A), b, owners.first(), {all.data, owners.first(), owners.own(), span_of(boundary.columns)}};
  impose_conditions(context, imposing, own, values, A.values().data(),
                    {[&](Size number) { return largest_over(&owners.ranks, {number})[0]; },
                     [&] { to_readers.template forward<Item>(context, all, all); }});
  context.fence();
}

template <class Where, class Rows, class Values, class Matrix, class Rhs>
void checked_dirichlet(Imposing imposing, const Where& where, MPI_Comm communicator, const Rows& rows,
                       const Values& values, const Matrix& own, const Rhs& b) {
  static_assert(can_access<Where, Matrix>, "keel: the space must be able to access A");
  const char* const routine = routine_of(imposing);
  const Context context(where);
  const Partition partition(communicator, own.rows());
  collectively(communicator, [&] {
    check_own_rows(context, routine, own, partition.global_count());
    require_equal(routine, {"b.extent(0)", b.extent(0)}, {"own.rows()", own.rows()});
    require_equal(routine, {"values.extent(0)", values.extent(0)}, {"rows.extent(0)", rows.extent(0)});
    require_output(routine, "b", vector_in<Where>(b));
    require_output_apart(routine, "b", span_of(b), own);
    fix_unknowns_over_ranks<typename Where::execution_space, typename Matrix::scalar_type>(
        context, imposing, PartitionAccess::owners_of(partition), vector_in<Where>(rows), vector_in<Where>(values), own,
        span_of(b));
  });
}

}  // namespace detail

/// As eliminate_dirichlet on one process, for a rank's `own` rows as a DistributedMatrix takes them, and its entries
/// of b. `rows` is a View of global indices, as std::int64_t. Any rank may list any row, and the highest rank's last
/// value counts. It is collective, waits for `where`, and throws on all ranks before anything is written.
template <class Where, class Rows, class Values, class Matrix, class Rhs>
void eliminate_dirichlet(const Where& where, MPI_Comm communicator, const Rows& rows, const Values& values,
                         const Matrix& own, const Rhs& b) {
  detail::checked_dirichlet(detail::Imposing::eliminate, where, communicator, rows, values, own, b);
}

/// The same for lift_dirichlet.
template <class Where, class Rows, class Values, class Matrix, class Rhs>
void lift_dirichlet(const Where& where, MPI_Comm communicator, const Rows& rows, const Values& values,
                    const Matrix& own, const Rhs& b) {
  detail::checked_dirichlet(detail::Imposing::lift, where, communicator, rows, values, own, b);
}

}  // namespace keel
