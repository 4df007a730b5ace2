// Whether a factored matrix is singular, which pivots make it so, and its null vectors.
//
// The inverse of the factors is a sum of terms v w^H / d, one for each pivot d, where v and w are what the backward
// substitutions make of that pivot's unit vector. A pivot is null if its term is as large as only rounding could make
// it. Then v and w are null vectors on the right and on the left, and leaving the term out solves compatible systems.
#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/direct/factors.hpp>
#include <keel/detail/krylov/system.hpp>

namespace keel::detail {

/// The first of the largest magnitudes.
struct Peak {
  double size = -1;
  Size position = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const Peak& other) {
    if (other.size > size || (other.size == size && other.position < position)) *this = other;
  }
};

template <class Space, class Scalar>
KEEL_LAUNCHER Peak peak_of(const Context<Space>& context, Span<const Scalar> x) {
  return reduce_to_host<Peak>(
      context, "keel::direct::peak", x.size, KOKKOS_LAMBDA(Size i) { return Peak{magnitude(x[i]), i}; });
}

/// The same numbers each time, with a mean of 0 and a mean square of 1.
template <class Space, class Scalar>
KEEL_LAUNCHER void fill_with_probes(const Context<Space>& context, Span<Scalar> x) {
  for_each(
      context.space(), "keel::direct::probe", x.size,
      KOKKOS_LAMBDA(Size i) { x[i] = static_cast<RealOf<Scalar>>((2 * random_uniform(1, i) - 1) * square_root(3.0)); });
}

struct FactorProbe {
  double error = 0;  ///< The share of x's error that a step of refinement leaves, at the worst; or 0 if that is tiny.
  std::optional<Size> dependent_row;  ///< If A is singular.
};

/// Inverse iteration finds the direction in which the factors are least sure, whose entries have errors of about
/// `rounding`. Refinement towards A^H v = 0 then either shrinks v to nothing, or leaves a left null vector.
template <class Space, class Scalar, class Index, class Offset>
FactorProbe probe_factors(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own,
                          double rounding, bool looks_sound) {
  constexpr int most_steps = 12;
  const Size n = own.rows();
  const Op op = is_hermitian(own.analysis->kind) ? Op::none : Op::conjugate_transpose;
  Workspace workspace(context);
  const Span<Scalar> v{workspace.template take<Scalar>(n), n};
  const Span<Scalar> r{workspace.template take<Scalar>(n), n};
  const auto norm_of = [&](Span<const Scalar> x) { return norm_of_vector<Space, Scalar>(context, Norm::two, x); };
  fill_with_probes(context, v);
  double size = 1;
  for (int turn = 0; turn < 3; ++turn) {
    axpby<Space, Scalar>(context, {Scalar{static_cast<RealOf<Scalar>>(1 / size)}}, v, {Scalar{}}, v, v);
    own.inverse(turn == 1 ? Op::none : op).apply_to_vector(context, v.data, v.data);
    size = norm_of(v);
    // The random vector may have been nearly orthogonal to that direction, so alone it needs a wider margin.
    if (size * rounding < (turn == 0 && !looks_sound ? 1e-6 : 1e-3)) return {};
  }
  FactorProbe probe;
  const bool has_tiny_pivot = own.survey.reciprocal.value * std::sqrt(unit_roundoff<RealOf<Scalar>>) > 1;
  const double start = size;
  for (int step = 0; step < most_steps && size > 1e-4 * start && is_finite(size); ++step) {
    own.scaled_map(op).apply_to_vector(context, v.data, r.data, Precision::extended);
    const bool is_annihilated = norm_of(r) <= own.singular_below() * size;
    const Size peak = is_annihilated ? peak_of<Space, Scalar>(context, v).position : 0;
    own.inverse(op).apply_to_vector(context, r.data, r.data);
    axpby<Space, Scalar>(context, {Scalar{-1}}, r, {Scalar{1}}, v, v);
    const double before = std::exchange(size, norm_of(v));
    // A chain of multipliers can shrink a vector as much, with no cancellation. Refinement then still works.
    if (is_annihilated && (has_tiny_pivot || !(size < PivotTuning::doubtful_error * before))) return {1, peak};
    probe.error = max(probe.error, size / before);
  }
  if (!is_finite(size)) probe.error = largest<double>;
  return probe;
}

/// Estimates ||w|| / sqrt|d| for every pivot, or with the adjoint ||v|| / sqrt|d|, by forward substitutions of probes.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER std::vector<double> gains_of_pivots(const Context<Space>& context,
                                                  const DirectFactors<Space, Scalar, Index, Offset>& own, Op op) {
  constexpr Size probes = 8;
  const Size n = own.rows();
  Workspace workspace(context);
  const DenseSpan<Scalar> Y = column_major(workspace.template take<Scalar>(n * probes), n, probes);
  fill_with_probes(context, Span<Scalar>{Y.data, n * probes});
  solve_fronts<Space, Scalar>(context, *own.analysis, own.in_full.factor.data(), own.in_full.pivots.data(),
                              {op, Traversal::forward}, Y, Y);
  const auto gains = allocate<double, MemoryOf<Space>>(direct_routine, n);
  for_each(
      context.space(), "keel::direct::gains", n, KOKKOS_LAMBDA(Size i) {
        double sum = 0;
        for (Size j = 0; j < probes; ++j) sum += double{magnitude(Y(i, j))} * magnitude(Y(i, j));
        gains[i] = square_root(sum / probes);
      });
  return to_vector(context.space(), gains);
}

/// Makes these pivots zero, and the rest of their rows and columns, which hold only ratios of rounding errors.
template <class Space, class Scalar>
KEEL_LAUNCHER void clear_pivots(const Context<Space>& context, const FrontPlan<Space>& plan,
                                const std::vector<int>& positions, const StoredFactors<Space, Scalar>& stored) {
  constexpr int width = Tiling::of<Space, Scalar>().pivots;
  const FrontArrays tree = plan.arrays();
  const int* const front_of_pivot = plan.front_of_pivot.data();
  const auto cleared = from_vector(context.space(), direct_routine, positions);
  const int* const list = cleared.data();
  Scalar* const factor = stored.factor.data();
  RealOf<Scalar>* const pivots = stored.pivots.data();
  for_each(
      context.space(), "keel::direct::set_aside", static_cast<Size>(positions.size()), KOKKOS_LAMBDA(Size k) {
        const Front& front = tree.fronts[front_of_pivot[list[k]]];
        const int j = list[k] - front.first;
        pivots[list[k]] = 0;
        for (int triangle = 0; triangle < tree.triangles; ++triangle) {
          for (int i = min(j / width * width + width, front.pivots); i < front.rows(); ++i)
            tree.panel(factor, front, triangle)(i, j) = Scalar{};
        }
      });
  context.fence();
}

/// Finds the null pivots of a matrix that is known to be singular, whose factors have grown so much, and sets them
/// aside.
template <class Space, class Scalar, class Index, class Offset>
NullPivots set_null_pivots_aside(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own,
                                 double growth) {
  constexpr double u = unit_roundoff<RealOf<Scalar>>;
  const std::vector<double> left = gains_of_pivots(context, own, Op::none);
  const std::vector<double> right =
      own.analysis->kind == Factorisation::lu ? gains_of_pivots(context, own, Op::conjugate_transpose) : left;
  const auto pivots = to_vector(context.space(), own.in_full.pivots);
  const double rounding = max(own.singular_below(), 4 * u * growth);
  NullPivots null;
  int likeliest = 0;
  for (int k = 0; k < own.rows(); ++k) {
    if (left[k] * right[k] > left[likeliest] * right[likeliest]) likeliest = k;
    // Large pivots can have large terms too, but those only repeat a null vector that is tiny at all of them.
    if (left[k] * right[k] * rounding >= 1 && magnitude(pivots[k]) <= std::pow(u, 0.25)) null.positions.push_back(k);
  }
  if (null.positions.empty()) null.positions.push_back(likeliest);
  std::vector<int> cleared;
  for (const int k : null.positions) {
    null.negative += pivots[k] < 0 ? 1 : 0;
    // Without its term, the pivot's row would gather the rounding of all others, ||w|| times as large.
    if (max(left[k], right[k]) * square_root(magnitude(pivots[k])) <= std::pow(u, -0.375)) cleared.push_back(k);
  }
  null.set_aside = cleared.size() == null.positions.size();
  clear_pivots(context, own.analysis->plan, cleared, own.in_full);
  return null;
}

/// V gets a basis of the null space of op(A), in columns of norm 1.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void null_vectors_of(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                     DenseSpan<Scalar> V) {
  for (Size j = 0; j < V.cols; ++j) {
    fill(context, V.column(j), Scalar{});
    fill(context, V.block(own.null.positions[j], j, 1, 1).column(0), Scalar{1});
  }
  solve_fronts<Space, Scalar>(context, *own.analysis, own.in_full.factor.data(), own.in_full.pivots.data(),
                              {op, Traversal::backward}, V, V);
  for (Size first = 0; first < V.cols; first += vectors_per_substitution) {
    const DenseSpan<Scalar> some = V.columns(first, min(V.cols - first, vectors_per_substitution));
    Workspace workspace(context);
    const DenseSpan<Scalar> error = take_matrix<Scalar>(workspace, some.rows, some.cols);
    // A step of refinement, which a null pivot that is still in the solves would spoil.
    if (own.null.set_aside) {
      own.scaled_map(op).apply(context, some, error, Precision::extended);
      own.inverse(op).apply(context, error, error, Precision::plain);
    }
    for (Size j = 0; j < some.cols; ++j) {
      const Span<Scalar> v = some.column(j);
      const auto normalise = [&] {
        const auto factor = static_cast<RealOf<Scalar>>(1 / norm_of_vector<Space, Scalar>(context, Norm::two, v));
        axpby<Space, Scalar>(context, {Scalar{factor}}, v, {Scalar{}}, v, v);
      };
      if (own.null.set_aside) axpby<Space, Scalar>(context, {Scalar{-1}}, error.column(j), {Scalar{1}}, v, v);
      normalise();
      scale_columns_by<Space, Scalar>(context, own.right_scale(op), some.columns(j, 1), some.columns(j, 1));
      normalise();
    }
  }
  context.fence();
}

KEEL_READY_MADE(null_vectors_of)

}  // namespace keel::detail
