// What the factors tell about A: whether it is singular, its norms, and its condition.
#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/direct/factors.hpp>
#include <keel/detail/formats/transpose.hpp>
#include <keel/detail/krylov/system.hpp>

namespace keel::detail {

template <class Space, class Scalar>
KEEL_LAUNCHER Peak peak_of(const Context<Space>& context, Span<const Scalar> x) {
  return reduce_to_host<Peak>(
      context, "keel::direct::peak", x.size, KOKKOS_LAMBDA(Size i) { return Peak{magnitude(x[i]), i}; });
}

inline constexpr int most_refinements = 40;

/// Seeks a left null vector. A solve with a random vector magnifies any, and refinement towards A^H v = 0 then removes
/// all else: it either leaves one, which proves A singular, or shrinks v to nothing. Its largest entry names a row.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER std::optional<Size> find_dependent_row(const Context<Space>& context,
                                                     const DirectFactors<Space, Scalar, Index, Offset>& own) {
  const Size n = own.rows();
  if (const auto row = own.analysis->unmatched_row; row && own.values_were_analysed) return *row;
  const Op op = own.analysis->kind == Factorisation::lu ? Op::conjugate_transpose : Op::none;
  const UnplannedMap<Space, CsrIn<Space, Scalar, Index, Offset>> A(WithOp{own.scaled, op});
  Workspace workspace(context);
  const Span<Scalar> v{workspace.template take<Scalar>(n), n};
  const Span<Scalar> r{workspace.template take<Scalar>(n), n};
  for_each(
      context.space(), "keel::direct::probe", n,
      KOKKOS_LAMBDA(Size i) { r[i] = static_cast<RealOf<Scalar>>(2 * random_uniform(1, i) - 1); });
  own.inverse(op).apply_to_vector(context, r.data, v.data);
  double size = norm_of_vector<Space, Scalar>(context, Norm::two, v);
  const double roundoff = own.analysis->options.single_precision ? unit_roundoff<float> : unit_roundoff<RealOf<Scalar>>;
  if (own.survey.tiny == 0 && size * roundoff < 1e-6) return std::nullopt;

  // The random vector may have been nearly orthogonal to the one that is magnified. A step of inverse iteration mends
  // that.
  for (int turn = 0; turn < 2 && is_finite(size); ++turn) {
    axpby<Space, Scalar>(context, {Scalar{static_cast<RealOf<Scalar>>(1 / size)}}, v, {Scalar{}}, r, r);
    own.inverse(turn == 0 ? Op::none : op).apply_to_vector(context, r.data, v.data);
    size = norm_of_vector<Space, Scalar>(context, Norm::two, v);
  }
  const double start = size;
  int steps = 0;
  for (; steps < most_refinements && size > 1e-6 * start && is_finite(size); ++steps) {
    A.apply_to_vector(context, v.data, r.data, Precision::extended);
    if (norm_of_vector<Space, Scalar>(context, Norm::two, r) <= own.singular_below() * size)
      return peak_of<Space, Scalar>(context, v).position;
    own.inverse(op).apply_to_vector(context, r.data, r.data);
    axpby<Space, Scalar>(context, {Scalar{-1}}, r, {Scalar{1}}, v, v);
    size = norm_of_vector<Space, Scalar>(context, Norm::two, v);
  }
  if (own.survey.tiny > 0) own.findings.refinements = is_finite(size) ? steps : most_refinements;
  return std::nullopt;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::optional<Size> singular_row_of(const Context<Space>& context,
                                    const DirectFactors<Space, Scalar, Index, Offset>& own) {
  static_cast<void>(own.inverse(Op::none));
  const std::lock_guard lock(own.mutex);
  auto& found = own.findings.singular_row;
  if (!found) found = own.rows() > 0 && own.is_finite() ? find_dependent_row(context, own) : std::nullopt;
  return *found;
}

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
  auto& found = own.findings.norms[op == Op::none ? 0 : 1];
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
  if (singular_row_of(context, own)) return std::numeric_limits<double>::infinity();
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

/// Of the magnitude. Replaced pivots change the determinant by about the factor that a step of refinement leaves.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER double log_determinant_of(const Context<Space>& context,
                                        const DirectFactors<Space, Scalar, Index, Offset>& own) {
  if (singular_row_of(context, own)) return -std::numeric_limits<double>::infinity();
  if (own.findings.refinements > 3) return std::numeric_limits<double>::quiet_NaN();
  const RealOf<Scalar>* const rows = own.row_scale.data();
  const RealOf<Scalar>* const columns = own.column_scale.data();
  const auto exponents = reduce_to_host<Size>(
      context, "keel::direct::determinant", own.rows(),
      KOKKOS_LAMBDA(Size i) { return Size{exponent_of(rows[i]) + exponent_of(columns[i])}; });
  return own.survey.log_product - std::log(2.0) * static_cast<double>(exponents);
}

/// The signs of the pivots are those of the eigenvalues, by Sylvester's law. If A is singular, the pivots that were
/// replaced count as zeros or, if there are none, the smallest does. Otherwise they have the right signs
/// as long as refinement converges.
template <class Space, class Scalar, class Index, class Offset>
std::optional<Inertia> inertia_of(const Context<Space>& context,
                                  const DirectFactors<Space, Scalar, Index, Offset>& own) {
  if (own.analysis->kind == Factorisation::lu || !own.is_finite()) return std::nullopt;
  const PivotSurvey& survey = own.survey;
  Inertia inertia{0, survey.negative, 0};
  if (singular_row_of(context, own)) {
    inertia.zero = max<Size>(survey.tiny, 1);
    inertia.negative -= survey.tiny > 0 ? survey.tiny_negative : survey.weakest.position;
  }
  if (own.findings.refinements == most_refinements) return std::nullopt;
  inertia.positive = own.rows() - inertia.negative - inertia.zero;
  return inertia;
}

KEEL_READY_MADE(singular_row_of)
KEEL_READY_MADE(estimate_condition)
KEEL_READY_MADE(log_determinant_of)

}  // namespace keel::detail
