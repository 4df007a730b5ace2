// A factored matrix: the scaled copy R A C, against which solves are checked, and the factors of that.
#pragma once

#include <keel/detail/direct/pivot_survey.hpp>
#include <keel/detail/direct/solve_fronts.hpp>
#include <keel/detail/operator/maps.hpp>
#include <keel/detail/operator/mixed_precision.hpp>

#include <mutex>

namespace keel::detail {

/// The factors in the precision Stored.
template <class Space, class Stored>
struct StoredFactors {
  Kokkos::View<Stored*, MemoryOf<Space>> factor;
  Kokkos::View<RealOf<Stored>*, MemoryOf<Space>> pivots;
};

/// They stand for the inverse of op(R A C).
template <class Space, class Stored>
struct FactorMap : LinearMap<Space, Stored> {
  std::shared_ptr<const DirectAnalysis<Space>> analysis;
  StoredFactors<Space, Stored> stored;
  Op op;

  FactorMap(std::shared_ptr<const DirectAnalysis<Space>> plan, StoredFactors<Space, Stored> arrays, Op its_op)
      : LinearMap<Space, Stored>({plan->plan.rows(), plan->plan.rows()}, {vectors_per_substitution}),
        analysis(std::move(plan)),
        stored(std::move(arrays)),
        op(its_op) {}

  void apply(const Context<Space>& context, DenseSpan<const Stored> R, DenseSpan<Stored> Z,
             Precision /*precision*/) const override {
    solve_fronts<Space, Stored>(context, *analysis, stored.factor.data(), stored.pivots.data(), {op}, R, Z);
  }
};

/// What makes a matrix singular.
struct NullPivots {
  std::vector<int> positions;
  Size negative = 0;      ///< How many of them rounding has made so.
  bool set_aside = true;  ///< Whether solves pass over all of them.
  std::optional<Size> dependent_row;
};

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
struct DirectFactors {
  using Real = RealOf<Scalar>;
  using Matrix = CsrIn<Space, Scalar, Index, Offset>;

  std::shared_ptr<const DirectAnalysis<Space>> analysis;
  Matrix scaled;
  Kokkos::View<Real*, MemoryOf<Space>> row_scale;
  Kokkos::View<Real*, MemoryOf<Space>> column_scale;
  /// Only one precision is in use.
  StoredFactors<Space, Scalar> in_full;
  StoredFactors<Space, SingleOf<Scalar>> in_single;
  std::array<SharedMap<Space, Scalar>, 3> inverses;  ///< For each Op. They are null if the last factorisation threw.
  PivotSurvey survey;
  std::optional<PivotSurvey> sound_survey;  ///< That of the last factors to be probed, if A was then far from singular.
  NullPivots null;
  double typical_row_norm = 0;  ///< The root mean square of the scaled rows' 2-norms.

  /// What `norms_of` finds on first use, and keeps until the values change.
  mutable std::array<std::optional<std::array<double, 2>>, 2> norms;
  mutable std::mutex mutex;

  [[nodiscard]] Size rows() const { return scaled.rows(); }
  [[nodiscard]] Size nullity() const {
    require_factors();
    return static_cast<Size>(null.positions.size());
  }
  [[nodiscard]] bool is_finite() const {
    return detail::is_finite(typical_row_norm) && !survey.first_not_finite.found();
  }

  /// A is singular to working precision if the scaled matrix shrinks some vector by this factor. That allows for the
  /// rounding with which its entries were made: 100 unit roundoffs in double precision, and more for long rows.
  [[nodiscard]] double singular_below() const {
    constexpr double u = unit_roundoff<Real>;
    return max(typical_row_norm, 1.0) * max(std::pow(u, 0.875), 4 * u * std::sqrt(scaled.nnz() / rows()));
  }

  void require_factors() const {
    if (!inverses[0]) fail(ErrorCode::invalid_value, direct_routine, "the last update_values failed");
  }
  [[nodiscard]] const LinearMap<Space, Scalar>& inverse(Op op) const {
    require_factors();
    return *inverses[static_cast<int>(op)];
  }
  [[nodiscard]] UnplannedMap<Space, Matrix> scaled_map(Op op) const {
    return UnplannedMap<Space, Matrix>(WithOp{scaled, op});
  }
  /// op(A) = diag(left)^-1 op(R A C) diag(right)^-1.
  [[nodiscard]] const Real* left_scale(Op op) const { return (op == Op::none ? row_scale : column_scale).data(); }
  [[nodiscard]] const Real* right_scale(Op op) const { return (op == Op::none ? column_scale : row_scale).data(); }
};

/// to = diag(scale) from. They may be the same.
template <class Space, class Scalar>
KEEL_LAUNCHER void scale_columns_by(const Context<Space>& context, const RealOf<Scalar>* scale,
                                    DenseSpan<const Scalar> from, DenseSpan<Scalar> to) {
  for_each(
      context.space(), "keel::direct::scale", to.rows, KOKKOS_LAMBDA(Size i) {
        for (Size j = 0; j < to.cols; ++j) to(i, j) = scale[i] * from(i, j);
      });
}

/// Z = op(A)^-1 R, with no check. They may be the same.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void apply_factors(const Context<Space>& context, const DirectFactors<Space, Scalar, Index, Offset>& own, Op op,
                   DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  const LinearMap<Space, Scalar>& inverse = own.inverse(op);
  scale_columns_by<Space, Scalar>(context, own.left_scale(op), R, Z);
  inverse.apply(context, Z, Z, Precision::plain);
  scale_columns_by<Space, Scalar>(context, own.right_scale(op), Z, Z);
}

KEEL_READY_MADE(apply_factors)

}  // namespace keel::detail
