// The solve that is checked. The factors give a first solution of the scaled system, which is refined with residuals in
// extended precision until its componentwise backward error is that of rounding (Skeel, 1980).
#pragma once

#include <keel/detail/direct/diagnosis.hpp>
#include <keel/detail/krylov/solve_report.hpp>

namespace keel::detail {

struct RefinementTuning {
  /// The backward errors of a solution, in unit roundoffs. With fewer, long rows would fail by their rounding.
  static constexpr double roundoffs = 32;
  /// Each step costs a solve, and must halve an error. The blind ones may come before the componentwise one gains.
  static constexpr int most_steps = 60;
  static constexpr int blind_steps = 6;
  /// With so few entries in the factors, a step costs microseconds, and one is always taken. It rounds x correctly.
  static constexpr Size entries_for_last_digit = 1 << 16;
};

/// A checked solve's result, with what a caller needs to judge it by another tolerance.
struct CheckedResult : DirectResult {
  bool has_x = false;
  double incompatibility = 0;  ///< If A is singular, the share of b that x does not match, in the scaled system.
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

/// The largest |r_i| / (|A| |y| + |b|)_i, which no scaling of the rows or columns changes. `spare` gets |A| |y|.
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

/// Zeroes the entries of r that are at most that share of |A| |y| + |b|. `products` are |A| |y|.
template <class Space, class Scalar>
KEEL_LAUNCHER void drop_below(const Context<Space>& context, double share, Span<const Scalar> b, const Scalar* products,
                              Scalar* r) {
  for_each(
      context.space(), "keel::direct::rounding", b.size, KOKKOS_LAMBDA(Size i) {
        if (magnitude(r[i]) <= share * (real_part(products[i]) + magnitude(b[i]))) r[i] = Scalar{};
      });
}

/// |w^H b| / (|w|^T (|A| |y| + |b|)), for the left null vector w of the rows that y leaves unsolved by more than
/// `share`. No scaling changes it, so it finds a contradiction among equations whose units make them tiny.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER double contradiction(const Context<Space>& context,
                                   const DirectFactors<Space, Scalar, Index, Offset>& own, Op op, double share,
                                   Span<const Scalar> b, const Scalar* y) {
  using Sums = Several<double, 3>;
  const char* const label = "keel::direct::contradiction";
  const Size n = b.size;
  Workspace workspace(context);
  Scalar* const w = workspace.template take<Scalar>(4 * n);
  Scalar* const r = w + n;
  Scalar* const products = r + n;
  Scalar* const in_range = products + n;
  copy_items(context.space(), r, b.data, n);
  own.scaled_map(op).subtract(context, y, r);
  own.scaled_map(op).measure_rows(context, RowMeasure::product, y, products);
  // The adjoint of a transpose is A between two conjugations.
  const Op back = op == Op::none ? Op::conjugate_transpose : Op::none;
  const bool conjugated = op == Op::transpose;
  for_each(context.space(), label, n, KOKKOS_LAMBDA(Size i) { w[i] = conjugate_if(conjugated, r[i]); });
  drop_below(context, share, b, products, w);
  own.scaled_map(back).apply_to_vector(context, w, in_range, Precision::extended);
  own.inverse(back).apply_to_vector(context, in_range, in_range);
  const Sums sums = reduce_to_host<Sums>(
      context, label, n, KOKKOS_LAMBDA(Size i) {
        const auto null = rounded_to<DoubleOf<Scalar>>(conjugate_if(!conjugated, w[i] - in_range[i]), 1);
        const auto term = null * rounded_to<DoubleOf<Scalar>>(r[i], 1);
        return Sums{{real_part(term), imag_part(term), magnitude(null) * (real_part(products[i]) + magnitude(b[i]))}};
      });
  return sums[2] > 0 ? std::hypot(sums[0], sums[1]) / sums[2] : 0;
}

/// The refinement of y, a solution of the scaled system with the right-hand side b. The caller makes the corrections,
/// so that columns can share a pass over the factors.
template <class Space, class Scalar, class Index, class Offset>
class Refinement {
 public:
  Refinement(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
             Span<const Scalar> b, Span<Scalar> y)
      : context_(context), own_(own), op_(op), b_(b), y_(y), b_norm_(norm_of(b)) {}

  /// Takes the first y, or later adds the correction in d. Returns whether another is wanted, for the residual in r.
  bool advance(Span<Scalar> d, Scalar* r) {
    const int step = steps_++;
    if (step > 0) axpby<Space, Scalar>(context_, {Scalar{1}}, y_, {Scalar{1}}, d, d);
    const Scalar* const next = step > 0 ? d.data : y_.data;
    const auto errors = backward_errors(context_, own_, op_, own_.scaled_map(op_), b_.data, next, r);
    const double normwise = max(errors[0], errors[1]);
    if (step > 0 && !(normwise <= max(normwise_, target))) return false;
    if (step > 0) copy<Space, Scalar>(context_, d, y_);
    const double componentwise = componentwise_error(context_, own_.scaled_map(op_), b_.data, y_.data, r, d.data);
    // The componentwise error stays near 1 until every entry has a digit, and for ever if the exact y has zeros.
    const bool gains = step == 0 || 2 * componentwise < result_.componentwise_error ||
                       (normwise_ > target && 2 * normwise < normwise_) ||
                       (componentwise > 0.1 && step < RefinementTuning::blind_steps);
    normwise_ = normwise;
    result_.iterations = step;
    result_.backward_error = errors[0];
    result_.componentwise_error = componentwise;
    if (own_.nullity() > 0) result_.incompatibility = b_norm_ > 0 ? norm_of({r, b_.size}) / b_norm_ : 0;
    // Correcting the large entries again would only bury the tiny ones in new errors.
    if (step > 0 && normwise <= target && componentwise > target) drop_below(context_, 4 * u, b_, d.data, r);
    const double aim = step == 0 && is_worth_a_step() ? 0 : target;
    return is_finite(normwise) && max(normwise, componentwise) > aim && gains && step < RefinementTuning::most_steps;
  }

  [[nodiscard]] CheckedResult finish() const {
    CheckedResult result = result_;
    result.has_x = is_finite(normwise_);
    if (!result.has_x) {
      result.status = SolveStatus::non_finite;
    } else if (own_.nullity() > 0) {
      // The rounding of a large y excuses more, within bounds, since a huge y gives any b a small backward error.
      const bool is_excused = own_.null.set_aside && normwise_ <= target;
      bool is_compatible = result.incompatibility <= (is_excused ? std::sqrt(compatible) : compatible);
      if (own_.null.set_aside && result.componentwise_error > compatible) {
        const double hidden = contradiction(context_, own_, op_, compatible, b_, y_.data);
        result.incompatibility = max(result.incompatibility, hidden);
        is_compatible = is_compatible && hidden <= compatible;
      }
      if (!is_compatible) result.singular_row = own_.null.dependent_row;
    } else if (own_.analysis->kind == Factorisation::cholesky && b_norm_ < own_.singular_below() * norm_of(y_)) {
      // Cholesky is probed only if it has a small pivot. A y so large that b is lost in A y is a null vector too.
      result.singular_row = peak_of<Space, Scalar>(context_, y_).position;
      result.has_x = false;
    } else if (normwise_ > target) {
      result.status = SolveStatus::stagnation;
    }
    if (result.singular_row) result.status = SolveStatus::singular;
    return result;
  }

 private:
  static constexpr double u = unit_roundoff<RealOf<Scalar>>;
  static constexpr double target = RefinementTuning::roundoffs * u;
  /// The share of b that may lie outside a singular matrix's range.
  static constexpr double compatible = u < 1e-10 ? 1e-8 : 1e-4;

  [[nodiscard]] double norm_of(Span<const Scalar> v) const {
    return norm_of_vector<Space, Scalar>(context_, Norm::two, v);
  }

  /// Where even rounding y leaves more than the usual tolerance, a small backward error is far from the best y.
  [[nodiscard]] bool is_worth_a_step() const {
    return own_.analysis->plan.schedule.entries <= RefinementTuning::entries_for_last_digit ||
           target * own_.typical_row_norm * norm_of(y_) > relative_tolerance({}, u) * b_norm_;
  }

  const Context<Space>& context_;
  const DirectFactors<Space, Scalar, Index, Offset>& own_;
  Op op_;
  Span<const Scalar> b_;
  Span<Scalar> y_;
  double b_norm_;
  int steps_ = 0;
  double normwise_ = 0;  ///< The larger of y's backward errors, in the system as given and as scaled.
  CheckedResult result_;
};

/// Y = op(R A C)^-1 B, refined. It adds a result for each column.
template <class Space, class Scalar, class Index, class Offset>
void solve_scaled(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                  DenseSpan<const Scalar> B, DenseSpan<Scalar> Y, std::vector<CheckedResult>& results) {
  Workspace workspace(context);
  const DenseSpan<Scalar> residuals = take_matrix<Scalar>(workspace, B.rows, B.cols);
  const DenseSpan<Scalar> corrections = take_matrix<Scalar>(workspace, B.rows, B.cols);
  own.inverse(op).apply(context, B, Y, Precision::plain);
  std::vector<Refinement<Space, Scalar, Index, Offset>> columns;
  std::vector<Size> active;
  for (Size j = 0; j < B.cols; ++j) {
    columns.emplace_back(context, own, op, B.column(j), Y.column(j));
    active.push_back(j);
  }
  while (!active.empty()) {
    Size count = 0;
    for (Size k = 0; k < static_cast<Size>(active.size()); ++k) {
      if (columns[active[k]].advance(corrections.column(k), residuals.column(count).data)) active[count++] = active[k];
    }
    active.resize(count);
    own.inverse(op).apply(context, residuals.columns(0, count), corrections.columns(0, count), Precision::plain);
  }
  for (const auto& column : columns) results.push_back(column.finish());
}

/// X = op(A)^-1 B, with a result for each column. One that fails is written only if it has an x, and `keeps` its
/// status.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::vector<CheckedResult> solve_checked(const Context<Space>& context,
                                         const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                                         DenseSpan<const Scalar> B, DenseSpan<Scalar> X,
                                         const std::function<bool(SolveStatus)>& keeps) {
  own.require_factors();
  if (!own.is_finite())
    return std::vector(B.cols, CheckedResult{{SolveStatus::non_finite, 0, std::numeric_limits<double>::quiet_NaN()}});
  const SmallWorkScope small((B.rows + own.scaled.nnz()) * B.cols);
  std::vector<CheckedResult> results(B.rows > 0 ? 0 : B.cols);
  for (Size first = 0; first < B.cols && B.rows > 0; first += vectors_per_substitution) {
    const Size count = min(B.cols - first, vectors_per_substitution);
    Workspace workspace(context);
    const DenseSpan<Scalar> scaled = take_matrix<Scalar>(workspace, B.rows, count);
    const DenseSpan<Scalar> Y = take_matrix<Scalar>(workspace, B.rows, count);
    scale_columns_by<Space, Scalar>(context, own.left_scale(op), B.columns(first, count), scaled);
    solve_scaled<Space, Scalar>(context, own, op, scaled, Y, results);
    for (Size j = 0; j < count; ++j) {
      if (const CheckedResult& result = results[first + j];
          result.converged() || (result.has_x && keeps(result.status)))
        scale_columns_by<Space, Scalar>(context, own.right_scale(op), Y.columns(j, 1), X.columns(first + j, 1));
    }
  }
  context.fence();
  return results;
}

/// The first status that is a failure, and the largest of each figure.
inline DirectResult worst_of(const std::vector<CheckedResult>& results) {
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
