// The solve that is checked. The factors give a first solution of the scaled system. The Krylov driver refines that
// with residuals in extended precision, by flexible GMRES, which is as good as plain refinement when the factors are
// accurate and still converges when pivots were replaced (Arioli, Duff, Gratton and Pralet, 2007).
#pragma once

#include <keel/detail/direct/diagnosis.hpp>
#include <keel/detail/krylov/krylov.hpp>

namespace keel::detail {

struct RefinementTuning {
  /// The normwise backward error of a solution, in unit roundoffs. With fewer, long rows would fail by their rounding.
  static constexpr double roundoffs = 32;
  /// Of GMRES, in each of its turns. More would mend worse factors, and take longer to give up on hopeless ones.
  static constexpr std::array<int, 3> iterations{100, 30, 4};
  /// Each costs a solve. The blind ones are taken before the componentwise error shows any gain.
  static constexpr int most_plain_steps = 8;
  static constexpr int blind_steps = 3;
  /// With so few entries in the factors, a step costs microseconds, and one is always taken. It rounds x correctly.
  static constexpr Size entries_for_last_digit = 1 << 16;
};

/// The backward errors of y in the system as given and as scaled. `r` gets the residual.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER std::array<double, 2> backward_errors(const Context<Space>& context,
                                                    const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                                                    const LinearMap<Space, Scalar>& A, const Scalar* b, const Scalar* y,
                                                    Scalar* r) {
  using Peaks = Several<Largest<double>, 6>;
  copy_items(context.space(), r, b, own.rows());
  A.subtract(context, y, r);
  const RealOf<Scalar>* const left = own.left_scale(op);
  const RealOf<Scalar>* const right = own.right_scale(op);
  const auto peaks = reduce_to_host<Peaks>(
      context, "keel::direct::errors", own.rows(), KOKKOS_LAMBDA(Size i) {
        const double of_r = is_finite(r[i]) && is_finite(y[i] * right[i]) ? magnitude(r[i]) : largest<double>;
        const double of_y = magnitude(y[i]);
        const double of_b = magnitude(b[i]);
        return Peaks{{{of_r / left[i]}, {of_y * right[i]}, {of_b / left[i]}, {of_r}, {of_y}, {of_b}}};
      });
  std::array<double, 2> errors = norms_of(context, own, op);
  for (int k = 0; k < 2; ++k) {
    const double residual = peaks[3 * k].value;
    errors[k] = peaks[3].value == largest<double> ? std::numeric_limits<double>::infinity()
                : residual == 0                   ? 0
                                : residual / (errors[k] * peaks[3 * k + 1].value + peaks[3 * k + 2].value);
  }
  return errors;
}

/// The largest |r_i| / (|A| |y| + |b|)_i, which no scaling of the rows or columns changes. `spare` is a vector.
template <class Space, class Scalar>
KEEL_LAUNCHER double componentwise_error(const Context<Space>& context, const LinearMap<Space, Scalar>& A,
                                         const Scalar* b, const Scalar* y, const Scalar* r, Scalar* spare) {
  using Real = RealOf<Scalar>;
  const double underflowing = double{std::numeric_limits<Real>::min()} / unit_roundoff<Real>;
  A.measure_rows(context, RowMeasure::product, y, spare);
  return reduce_to_host<Largest<double>>(
             context, "keel::direct::componentwise", A.shape.rows,
             KOKKOS_LAMBDA(Size i) {
               return Largest<double>{magnitude(r[i]) / (real_part(spare[i]) + magnitude(b[i]) + underflowing)};
             })
      .value;
}

/// In mixed units, a small norm of the residual can leave whole entries of y wrong. Plain steps of refinement mend
/// those. They go on while they gain, and keep the normwise error. r holds y's residual, and is overwritten.
template <class Space, class Scalar, class Index, class Offset>
void refine_componentwise(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                          const LinearMap<Space, Scalar>& A, const Scalar* b, Span<Scalar> y, Scalar* r,
                          bool is_ill_conditioned, DirectResult& result) {
  constexpr double u = unit_roundoff<RealOf<Scalar>>;
  Workspace workspace(context);
  const Span<Scalar> next{workspace.template take<Scalar>(y.size), y.size};
  const bool takes_a_step =
      is_ill_conditioned || own.analysis->plan.schedule.entries <= RefinementTuning::entries_for_last_digit;
  double before = largest<double>;
  for (int step = 0;; ++step) {
    const double error = result.componentwise_error = componentwise_error(context, A, b, y.data, r, next.data);
    // It stays near 1 until every entry has a digit, and for ever if the exact y has zeros.
    const bool gains = 2 * error < before || (error > 0.1 && step < RefinementTuning::blind_steps);
    if (error <= (step == 0 && takes_a_step ? 0 : std::pow(u, 0.75)) || !gains ||
        step == RefinementTuning::most_plain_steps)
      return;
    before = error;
    own.inverse(op).apply_to_vector(context, r, next.data);
    axpby<Space, Scalar>(context, {Scalar{1}}, y, {Scalar{1}}, next, next);
    const auto errors = backward_errors(context, own, op, A, b, next.data, r);
    if (!(max(errors[0], errors[1]) <= RefinementTuning::roundoffs * u)) return;
    copy<Space, Scalar>(context, next, y);
    result.backward_error = errors[0];
    ++result.iterations;
  }
}

/// Improves y, a solution of the scaled system with the right-hand side b.
template <class Space, class Scalar, class Index, class Offset>
DirectResult refine(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                    Span<const Scalar> b, Span<Scalar> y) {
  constexpr double u = unit_roundoff<RealOf<Scalar>>;
  const UnplannedMap<Space, CsrIn<Space, Scalar, Index, Offset>> A(WithOp{own.scaled, op});
  Workspace workspace(context);
  Scalar* const spare = workspace.template take<Scalar>(y.size);
  const double b_norm = norm_of_vector(context, Norm::two, b);
  const auto norm_of_y = [&] { return norm_of_vector<Space, Scalar>(context, Norm::two, y); };
  DirectResult result{SolveStatus::stagnation};
  SolveOptions options;
  options.flexible = true;
  options.scaled = false;
  options.rtol = 0;
  // The first attempts aim at what the rounding of y would leave, and the last at whatever can be had.
  for (const int most_iterations : RefinementTuning::iterations) {
    options.max_iterations = most_iterations;
    options.atol =
        most_iterations > RefinementTuning::iterations.back() ? u * (own.typical_row_norm * norm_of_y() + b_norm) : 0;
    if (!is_finite(options.atol))
      return {SolveStatus::non_finite, result.iterations, std::numeric_limits<double>::quiet_NaN()};
    const KrylovProblem<Space, Scalar> problem{A, &own.inverse(op), {as_column(b), as_column(y)}};
    result.iterations += krylov_solve<Space, Scalar>(context, KrylovMethod::gmres, problem, options)[0].iterations;
    const auto errors = backward_errors(context, own, op, A, b.data, y.data, spare);
    result.backward_error = errors[0];
    if (!is_finite(errors[0])) return {SolveStatus::non_finite, result.iterations, errors[0]};
    if (max(errors[0], errors[1]) > RefinementTuning::roundoffs * u) continue;
    const auto y_norm = norm_of_y();
    // A solution so large that b is lost in the rounding of A y is a null vector, whatever its backward error.
    const bool lost = b_norm < own.singular_below() * y_norm;
    result.status = lost ? SolveStatus::singular : SolveStatus::converged;
    if (lost) result.singular_row = peak_of<Space, Scalar>(context, y).position;
    // Where even rounding y leaves more than the usual tolerance, a small backward error is far from the best y.
    const bool is_ill_conditioned = u * own.typical_row_norm * y_norm > relative_tolerance({}, u) * b_norm;
    if (!lost) refine_componentwise(context, own, op, A, b.data, y, spare, is_ill_conditioned, result);
    break;
  }
  return result;
}

/// X = op(A)^-1 B, with a result for each column. One that has no finite solution is left as it was, and so is
/// one that stagnates in the place of its b.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::vector<DirectResult> solve_checked(const Context<Space>& context,
                                        const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                                        DenseSpan<const Scalar> B, DenseSpan<Scalar> X) {
  const double unknown = std::numeric_limits<double>::quiet_NaN();
  std::vector<DirectResult> results(B.cols);
  const auto all = [&](const DirectResult& result) { return std::vector<DirectResult>(B.cols, result); };
  if (const auto row = singular_row_of(context, own)) return all({SolveStatus::singular, 0, unknown, row});
  if (!own.is_finite()) return all({SolveStatus::non_finite, 0, unknown});
  for (Size first = 0; first < B.cols && B.rows > 0; first += vectors_per_substitution) {
    const Size count = min(B.cols - first, vectors_per_substitution);
    Workspace workspace(context);
    const DenseSpan<Scalar> scaled = take_matrix<Scalar>(workspace, B.rows, count);
    const DenseSpan<Scalar> Y = take_matrix<Scalar>(workspace, B.rows, count);
    scale_columns_by<Space, Scalar>(context, own.left_scale(op), B.columns(first, count), scaled);
    own.inverse(op).apply(context, scaled, Y, Precision::plain);
    for (Size j = 0; j < count; ++j) {
      results[first + j] = refine<Space, Scalar>(context, own, op, scaled.column(j), Y.column(j));
      const SolveStatus status = results[first + j].status;
      if (status == SolveStatus::converged || (status == SolveStatus::stagnation && B.data != X.data))
        scale_columns_by<Space, Scalar>(context, own.right_scale(op), Y.columns(j, 1), X.columns(first + j, 1));
    }
  }
  context.fence();
  return results;
}

/// The first status that is a failure, and the largest of each figure.
inline DirectResult worst_of(const std::vector<DirectResult>& results) {
  DirectResult worst;
  for (const DirectResult& result : results) {
    if (worst.converged()) std::tie(worst.status, worst.singular_row) = std::tie(result.status, result.singular_row);
    worst.iterations = max(worst.iterations, result.iterations);
    worst.componentwise_error = max(worst.componentwise_error, result.componentwise_error);
    if (!std::isnan(worst.backward_error) && !(result.backward_error <= worst.backward_error))
      worst.backward_error = result.backward_error;
  }
  return worst;
}

KEEL_READY_MADE(solve_checked)

}  // namespace keel::detail
