// What the factors tell about A: its norms, its condition, its determinant and its inertia.
#pragma once

#include <keel/detail/direct/null_pivots.hpp>
#include <keel/detail/formats/transpose.hpp>

namespace keel::detail {

/// The infinity norms of op(A), and of its scaled form.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER std::array<double, 2> measure_norms(const Context<Space>& context,
                                                  const DirectFactors<Space, Scalar, Index, Offset>& own, Op op) {
  using Norms = Several<Largest<double>, 2>;
  Workspace workspace(context);
  const auto A = apply_op<Space, Scalar, Index, Offset>(context, workspace, op, arrays_of(own.scaled));
  const RealOf<Scalar>* const left = own.left_scale(op);
  const RealOf<Scalar>* const right = own.right_scale(op);
  const auto norms = reduce_to_host<Norms>(
      context, "keel::direct::norms", A.rows, KOKKOS_LAMBDA(Size i) {
        Norms sums{};
        for (Size k = A.start(i); k < A.start(i + 1); ++k) {
          sums[0].value += double{magnitude(A.values[k])} / right[A.column(k)] / left[i];
          sums[1].value += magnitude(A.values[k]);
        }
        return sums;
      });
  return {norms[0].value, norms[1].value};
}

template <class Space, class Scalar, class Index, class Offset>
std::array<double, 2> norms_of(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own,
                               Op op) {
  if (own.analysis->kind != Factorisation::lu) op = Op::none;
  const std::lock_guard lock(own.mutex);
  auto& found = own.norms[op == Op::none ? 0 : 1];
  if (!found) found = measure_norms(context, own, op);
  return *found;
}

/// Hager's estimate of the 1-norm of the inverse, with Higham's extra vector, times the 1-norm of A.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER double estimate_condition(const Context<Space>& context,
                                        const DirectFactors<Space, Scalar, Index, Offset>& own) {
  using Real = RealOf<Scalar>;
  const char* const label = "keel::direct::condition";
  const Size n = own.rows();
  if (own.nullity() > 0) return std::numeric_limits<double>::infinity();
  if (n == 0 || !own.is_finite()) return n == 0 ? 1 : std::numeric_limits<double>::quiet_NaN();
  Workspace workspace(context);
  const Span<Scalar> x{workspace.template take<Scalar>(n), n};
  const auto solve = [&](Op op) {
    apply_factors<Space, Scalar, Index, Offset>(context, own, op, {x.data, n, 1}, {x.data, n, 1});
  };
  const auto gain = [&] {
    const double before = norm_of_vector<Space, Scalar>(context, Norm::one, x);
    solve(Op::none);
    return norm_of_vector<Space, Scalar>(context, Norm::one, x) / before;
  };
  fill(context, x, Scalar{1});
  double best = gain();
  for (int step = 0; step < 4; ++step) {
    for_each(
        context.space(), label, n,
        KOKKOS_LAMBDA(Size i) { x[i] = x[i] != Scalar{} ? x[i] / magnitude(x[i]) : Scalar{1}; });
    solve(Op::conjugate_transpose);
    const Size steepest = peak_of<Space, Scalar>(context, x).position;
    for_each(context.space(), label, n, KOKKOS_LAMBDA(Size i) { x[i] = i == steepest ? 1 : 0; });
    const double next = gain();
    if (!(next > best)) break;
    best = next;
  }
  for_each(
      context.space(), label, n,
      KOKKOS_LAMBDA(Size i) { x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<Real>(i) / static_cast<Real>(n)); });
  return max(best, gain()) * norms_of(context, own, Op::transpose)[0];
}

/// Of the magnitude.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER double log_determinant_of(const Context<Space>& context,
                                        const DirectFactors<Space, Scalar, Index, Offset>& own) {
  if (own.nullity() > 0) return -std::numeric_limits<double>::infinity();
  const RealOf<Scalar>* const rows = own.row_scale.data();
  const RealOf<Scalar>* const columns = own.column_scale.data();
  const auto exponents = reduce_to_host<Size>(
      context, "keel::direct::determinant", own.rows(),
      KOKKOS_LAMBDA(Size i) { return Size{exponent_of(rows[i]) + exponent_of(columns[i])}; });
  return own.survey.log_product - std::log(2.0) * static_cast<double>(exponents);
}

/// The signs of the pivots are those of the eigenvalues, by Sylvester's law.
template <class Space, class Scalar, class Index, class Offset>
std::optional<Inertia> inertia_of(const DirectFactors<Space, Scalar, Index, Offset>& own) {
  const Size zero = own.nullity();
  if (!is_hermitian(own.analysis->kind) || !own.is_finite()) return std::nullopt;
  const Size negative = own.survey.negative - own.null.negative;
  return Inertia{own.rows() - negative - zero, negative, zero};
}

KEEL_READY_MADE(estimate_condition)
KEEL_READY_MADE(log_determinant_of)

}  // namespace keel::detail
