// b - A x, recomputed in extended precision: the one figure that a solver trusts, and the tests that it must pass.
#pragma once

#include <keel/detail/krylov/solve_report.hpp>
#include <keel/detail/krylov/system.hpp>

namespace keel::detail {

struct Residual {
  double norm;
  /// What must meet the tolerance: the norm or, if rows are scaled and that is larger, ||b|| ||r / d|| / ||b / d||.
  double error;
};

/// Where b is so small that residuals would underflow, b and x are multiplied by a power of two, the `magnification`.
/// Every norm here is magnified, and so is r.
template <class Space, class Scalar>
class TrueResidual {
  using Real = RealOf<Scalar>;

 public:
  static constexpr int own_vectors = 2;

  double magnification = 1;
  double b_norm;
  double tolerance;

  /// `vectors` are so many, and last as long as this object.
  TrueResidual(const System<Space, Scalar>& system, Span<const Scalar> b, const SolveOptions& options, Scalar* vectors)
      : b_norm(system.norm_of(options.norm, b)), system_(system), b_(b), norm_(options.norm), spare_(vectors) {
    const double u = unit_roundoff<Real>;
    const double smallest_safe = 1024 * double{std::numeric_limits<Real>::min()} / u / u;
    if (is_finite(b_norm) && b_norm > 0 && b_norm < smallest_safe) {
      magnification = std::ldexp(1.0, std::ilogb(smallest_safe) - std::ilogb(b_norm));
      multiply(magnification, b_, spare_);
      b_norm = system.norm_of(norm_, {spare_, b.size});
    }
    tolerance = max(relative_tolerance(options, u) * b_norm, options.atol * magnification);
    if (options.scaled && is_finite(b_norm) && b_norm > 0) scale_rows(vectors + system.padded_rows);
  }

  [[nodiscard]] bool scales_rows() const { return weights_.has_value(); }

  /// A vector that each call here overwrites.
  [[nodiscard]] Scalar* spare() const { return spare_; }

  /// A bound on `error` over `norm`.
  [[nodiscard]] double worst_error_ratio() const { return max(worst_error_ratio_, 1.0); }

  /// ||r / d|| / ||b / d||, where d holds the largest magnitude in each row.
  [[nodiscard]] double scaled_relative(const Scalar* r) const { return scaled_norm({r, b_.size}) / scaled_b_norm_; }

  /// Replaces d by the candidate x + unit d (by x, if `unit` is 0), and sets r to its residual. That is NaN if the
  /// candidate is not finite.
  KEEL_LAUNCHER Residual try_candidate(Span<const Scalar> x, double unit, Scalar* d, Scalar* r) const {
    const auto b = b_;
    const double up = magnification;
    const double down = 1 / magnification;
    const auto non_finite = reduce_shares_to_host<Size>(
        system_.context, "keel::solve::candidate", {x.size}, KOKKOS_LAMBDA(const Share<Space>& share) {
          Size count = 0;
          share.each([&](Size i) {
            const Scalar step = unit == 0 ? Scalar{} : rounded_to<Scalar>(rounded_to<Scalar>(d[i], unit), down);
            const Scalar candidate = unit == 0 ? x[i] : x[i] + step;
            r[i] = rounded_to<Scalar>(b[i], up);
            d[i] = rounded_to<Scalar>(candidate, up);
            count += is_finite(candidate) ? 0 : 1;
          });
          return count;
        });
    system_.A.subtract(system_.context, d, r);
    if (magnification != 1) multiply(down, {d, x.size}, d);
    return measure(r, non_finite == 0);
  }

  /// The error of what is left of r once each entry has lost what rounding explains: a few unit roundoffs of
  /// |A| |x| + |b|. If that meets the tolerance, so does x for a matrix whose entries differ from A's by rounding alone
  /// (Oettli and Prager, 1964). What is left counts by its norm, so entries of x may be zero (Arioli, Demmel and Duff,
  /// 1989). It is the whole error if A's entries are not known.
  KEEL_LAUNCHER double error_beyond_rounding(const Scalar* x, const Scalar* r) const {
    if (!system_.A.measure_rows(system_.context, RowMeasure::product, x, spare_)) return measure(r).error;
    const auto b = b_;
    Scalar* const left = spare_;
    const double rounding = 8 * unit_roundoff<Real> * magnification;
    for_each(
        system_.context.space(), "keel::solve::rounding", b.size, KOKKOS_LAMBDA(Size i) {
          const double explained = rounding * real_part(left[i]) + rounding * magnitude(b[i]);
          left[i] = static_cast<Real>(max(magnitude(r[i]) - (is_finite(explained) ? explained : 0), 0.0));
        });
    return measure(left).error;
  }

  /// ||M r|| / ||x||, which is about x's relative error if M is near A's inverse. It is at most 1.
  [[nodiscard]] double estimate_error(const Scalar* x, const Scalar* r) const {
    system_.precondition(r, spare_);
    const double error = system_.norm_of(Norm::two, {spare_, b_.size}) / magnification;
    const double size = system_.norm_of(Norm::two, {x, b_.size});
    return error == 0 ? 0 : error < size ? error / size : 1;
  }

  /// ||x - y|| / ||x||.
  [[nodiscard]] double relative_change(const Scalar* x, const Scalar* y) const {
    const Size n = b_.size;
    axpby<Space, Scalar>(system_.context, {Scalar{1}}, {x, n}, {Scalar{-1}}, {y, n}, {spare_, n});
    const double change = system_.norm_of(Norm::two, {spare_, n});
    return change / system_.norm_of(Norm::two, {x, n});
  }

  KEEL_LAUNCHER void scale_rows(Scalar* weights) {
    if (!system_.A.measure_rows(system_.context, RowMeasure::largest, nullptr, weights)) return;
    const auto heaviest = reduce_to_host<Largest<Real>>(
        system_.context, "keel::solve::weights", system_.n, KOKKOS_LAMBDA(Size i) {
          const Real inverse = 1 / real_part(weights[i]);
          weights[i] = is_finite(inverse) ? inverse : 1;
          return Largest<Real>{real_part(weights[i])};
        });
    weights_ = weights;
    if (magnification != 1) multiply(magnification, b_, spare_);
    scaled_b_norm_ = scaled_norm(magnification != 1 ? Span<const Scalar>{spare_, b_.size} : b_);
    worst_error_ratio_ = totals_over(system_.ranks, {double{heaviest.value}})[0] / scaled_b_norm_ * b_norm;
    // b / d is about x, which may be out of range.
    if (!is_finite(scaled_b_norm_) || scaled_b_norm_ == 0) weights_.reset();
  }

 private:
  void multiply(double factor, Span<const Scalar> x, Scalar* result) const {
    axpby<Space, Scalar>(system_.context, {Scalar{static_cast<Real>(factor)}}, x, {Scalar{}}, x, {result, x.size});
  }

  [[nodiscard]] Residual measure(const Scalar* r, bool finite = true) const {
    const double norm = system_.norm_of(norm_, {r, b_.size}, finite);
    if (!weights_ || !is_finite(norm)) return {norm, norm};
    const double scaled = scaled_relative(r) * b_norm;
    return {norm, is_finite(scaled) ? max(norm, scaled) : largest<double>};
  }

  [[nodiscard]] double scaled_norm(Span<const Scalar> v) const {
    elementwise<Space, Scalar>(system_.context, Elementwise::multiply, {weights_.value_or(nullptr), v.size}, v,
                               {spare_, v.size});
    return system_.norm_of(norm_, {spare_, v.size});
  }

  const System<Space, Scalar>& system_;
  Span<const Scalar> b_;
  Norm norm_;
  Scalar* spare_;
  std::optional<const Scalar*> weights_;  ///< 1 / d. On a rank with no rows it may be null.
  double scaled_b_norm_ = 0;
  double worst_error_ratio_ = 1;
};

/// ||r / d|| / ||b / d|| in the 2-norm, where d holds the largest magnitude in each row. It is 0 if r is.
template <class Space, class Scalar>
double scaled_residual(const Context<Space>& context, const char* routine, const LinearMap<Space, Scalar>& A,
                       Span<const Scalar> b, Span<const Scalar> x) {
  const System<Space, Scalar> system(context, A, nullptr, Precision::extended);
  Workspace workspace(context);
  Scalar* r = nullptr;
  on_all_ranks(system.ranks, [&] {
    require_equal(routine, {"the matrix's row count", A.shape.rows}, {"b.extent(0)", b.size});
    require_equal(routine, {"the matrix's column count", A.shape.cols}, {"x.extent(0)", x.size});
    r = system.take_vectors(workspace, 2 + TrueResidual<Space, Scalar>::own_vectors);
    if (!A.measure_rows(context, RowMeasure::largest, nullptr, r))
      fail(ErrorCode::invalid_value, routine, "a scaled residual needs A's entries, which a callable does not give");
  });
  const TrueResidual<Space, Scalar> residual(system, b, {}, r + 2 * system.padded_rows);
  const double norm = residual.try_candidate(x, 0, r + system.padded_rows, r).norm;
  return norm == 0 ? 0 : residual.scales_rows() ? residual.scaled_relative(r) : norm / residual.b_norm;
}

KEEL_READY_MADE(scaled_residual)

}  // namespace keel::detail
