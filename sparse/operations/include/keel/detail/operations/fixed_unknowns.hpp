// The kernels of Dirichlet conditions, on one process or on a rank's rows.
#pragma once

#include <keel/detail/operations/in_place.hpp>

#include <functional>

namespace keel::detail {

/// Eliminating changes A and b. Lifting gives b the same values, and leaves A as it is.
enum class Imposing { eliminate, lift };

inline const char* routine_of(Imposing imposing) {
  return imposing == Imposing::lift ? "keel::lift_dirichlet" : "keel::eliminate_dirichlet";
}

/// What an unknown's own row shows. One that is cleared has nothing but its diagonal, as after an elimination. It is
/// stale if its new value is not zero, and is not the one that b already holds.
enum class Unknown : int { free, fixed, cleared, stale };

template <class Scalar>
struct Condition {
  Scalar value;
  Unknown state;

  /// Of several for one unknown, the last counts.
  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const Condition& later) { *this = later; }
};

/// Rows of a system, of which row i has its diagonal in column `first` + i.
template <class Scalar, class Index, class Offset, class FixedAt>
struct ConditionedRows {
  BlockArrays<Scalar, Index, Offset> A;
  Span<Scalar> b;
  Size first;
  FixedAt fixed_at;  ///< Points to the Condition of a column's unknown, or is null if that is free.

  /// Calls `body(column, entry)` for each scalar that row i stores.
  template <class Body>
  KOKKOS_FORCEINLINE_FUNCTION void each_in_row(Size i, const Body& body) const {
    const int n = A.size;
    for (Size k = A.start(i / n); k < A.start(i / n + 1); ++k) {
      for (int c = 0; c < n; ++c) body(A.column(k) * n + c, A.block(k)(i % n, c));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION bool is_coupled(Size i) const {
    bool coupled = false;
    each_in_row(i, [&](Size j, const Scalar& entry) { coupled = coupled || (j != first + i && entry != Scalar{}); });
    return coupled;
  }
};

/// How the ranks agree. The defaults are those of one process.
struct DirichletPeers {
  std::function<Size(Size)> largest = [](Size own) { return own; };
  /// Sends the Conditions of a rank's own unknowns to the ranks that read them.
  std::function<void()> share_conditions = [] {};
};

/// The first place at which a check fails, and whether a second thing was seen anywhere.
struct DirichletSurvey {
  Smallest first;
  Size seen = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const DirichletSurvey& other) {
    first += other.first;
    seen = max(seen, other.seen);
  }
};

template <class Space, class Scalar>
KEEL_LAUNCHER Condition<Scalar>* conditions_for(const Context<Space>& context, Workspace<Space>& workspace,
                                                const char* routine, Span<const Scalar> values) {
  auto* const conditions = workspace.template take<Condition<Scalar>>(values.size);
  for_each(
      context.space(), routine, values.size, KOKKOS_LAMBDA(Size k) { conditions[k] = {values[k], Unknown::fixed}; });
  return conditions;
}

/// Values that differ by less than this differ by rounding, as sin(pi) does from 0 where two edges meet.
template <class Space, class Scalar>
KEEL_LAUNCHER double rounding_of(const Context<Space>& context, const char* routine, Span<const Scalar> values,
                                 const DirichletPeers& peers) {
  const auto own = reduce_to_host<Largest<double>>(
      context, routine, values.size, KOKKOS_LAMBDA(Size k) { return Largest<double>{magnitude(values[k])}; });
  // The bits of positive numbers are in the numbers' order.
  return 32 * unit_roundoff<RealOf<Scalar>> * bit_cast<double>(peers.largest(bit_cast<Size>(own.value)));
}

/// Marks the fixed rows that are cleared or stale, and returns whether any is stale. Throws if one has no diagonal.
template <class Space, class Scalar, class Index, class Offset, class FixedAt>
KEEL_LAUNCHER bool mark_fixed_rows(const Context<Space>& context, const char* routine,
                                   ConditionedRows<Scalar, Index, Offset, FixedAt> rows, double rounding) {
  const auto survey = reduce_to_host<DirichletSurvey>(
      context, routine, rows.b.size, KOKKOS_LAMBDA(Size i) {
        const Size unknown = rows.first + i;
        Condition<Scalar>* const own = rows.fixed_at(unknown);
        if (own == nullptr) return DirichletSurvey{};
        if (rows.A.find(i / rows.A.size, unknown / rows.A.size) < 0) return DirichletSurvey{Smallest{unknown}};
        const Scalar diagonal = rows.A.entry(i, unknown);
        if (diagonal == Scalar{} || rows.is_coupled(i)) return DirichletSurvey{};
        const bool stale = magnitude(own->value) > rounding &&
                           magnitude(rows.b[i] - diagonal * own->value) > magnitude(diagonal) * rounding;
        own->state = stale ? Unknown::stale : Unknown::cleared;
        return DirichletSurvey{Smallest{}, stale ? 1 : 0};
      });
  if (survey.first.found())
    fail(ErrorCode::invalid_structure, routine, "row ", survey.first.value, " has no diagonal entry");
  return survey.seen > 0;
}

/// Throws if a free row stores a zero in the column of a stale one, since the coupling that b needs is then lost.
/// Free rows with no coupling at all are those of a lumped matrix. A nonzero in the column of any cleared row shows
/// that the caller has cleared rows alone.
template <class Space, class Scalar, class Index, class Offset, class FixedAt>
KEEL_LAUNCHER void require_couplings(const Context<Space>& context, const char* routine,
                                     ConditionedRows<Scalar, Index, Offset, FixedAt> rows,
                                     const DirichletPeers& peers) {
  const auto survey = reduce_to_host<DirichletSurvey>(
      context, routine, rows.b.size, KOKKOS_LAMBDA(Size i) {
        DirichletSurvey found;
        if (rows.fixed_at(rows.first + i) != nullptr || !rows.is_coupled(i)) return found;
        rows.each_in_row(i, [&](Size j, const Scalar& entry) {
          const Condition<Scalar>* const other = rows.fixed_at(j);
          if (other == nullptr || other->state == Unknown::fixed) return;
          if (entry != Scalar{}) found.seen = 1;
          if (other->state == Unknown::stale) found.first += Smallest{j};
        });
        return found;
      });
  const Smallest lost{-peers.largest(-survey.first.value)};
  if (peers.largest(survey.seen) > 0 || !lost.found()) return;
  fail(ErrorCode::invalid_value, routine, "unknown ", lost.value,
       " was already eliminated from this matrix, so b cannot be set for a new value: keep the matrix as it was "
       "assembled and pass that to keel::lift_dirichlet, or assemble it again");
}

/// A thread takes a row. `values` are A's own, or null if A is to stay.
template <class Space, class Scalar, class Index, class Offset, class FixedAt>
KEEL_LAUNCHER void move_columns_to_b(const Context<Space>& context, const char* routine,
                                     ConditionedRows<Scalar, Index, Offset, FixedAt> rows, Scalar* values) {
  for_each(
      context.space(), routine, rows.b.size, KOKKOS_LAMBDA(Size i) {
        const Size unknown = rows.first + i;
        const bool is_free = rows.fixed_at(unknown) == nullptr;
        Scalar rest = rows.b[i];
        rows.each_in_row(i, [&](Size j, const Scalar& entry) {
          const Condition<Scalar>* const other = rows.fixed_at(j);
          if (is_free && other == nullptr) return;
          const Scalar kept = j != unknown ? Scalar{} : entry != Scalar{} ? entry : Scalar{1};
          if (is_free) rest -= entry * other->value;
          if (j == unknown) rest = kept * other->value;
          if (values != nullptr) values[&entry - rows.A.values] = kept;
        });
        rows.b[i] = rest;
      });
}

/// Checks the rows, and then changes b, and A's `values` if it eliminates. `given` are the values that this rank
/// listed.
template <class Space, class Scalar, class Index, class Offset, class FixedAt>
void impose_conditions(const Context<Space>& context, Imposing imposing,
                       ConditionedRows<Scalar, Index, Offset, FixedAt> rows, Span<const Scalar> given, Scalar* values,
                       const DirichletPeers& peers) {
  const char* const routine = routine_of(imposing);
  const bool stale = mark_fixed_rows(context, routine, rows, rounding_of(context, routine, given, peers));
  const bool stale_anywhere = peers.largest(stale ? 1 : 0) > 0;
  peers.share_conditions();
  if (stale_anywhere) require_couplings(context, routine, rows, peers);
  move_columns_to_b(context, routine, rows, imposing == Imposing::eliminate ? values : nullptr);
}

template <class Scalar>
struct ListedConditions {
  const int* position;
  Condition<Scalar>* conditions;

  KOKKOS_FORCEINLINE_FUNCTION Condition<Scalar>* operator()(Size unknown) const {
    return position[unknown] < 0 ? nullptr : conditions + position[unknown];
  }
};

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void fix_unknowns(const Context<Space>& context, Imposing imposing, Span<const Index> rows, Span<const Scalar> given,
                  BlockArrays<Scalar, Index, Offset> A, Scalar* values, Span<Scalar> b) {
  const char* const routine = routine_of(imposing);
  Workspace workspace(context);
  const ListedConditions<Scalar> listed{last_positions(context, workspace, routine, "rows", rows, b.size),
                                        conditions_for(context, workspace, routine, given)};
  impose_conditions(context, imposing,
                    ConditionedRows<Scalar, Index, Offset, ListedConditions<Scalar>>{A, b, 0, listed}, given, values,
                    {});
}

KEEL_READY_MADE(fix_unknowns)

}  // namespace keel::detail
