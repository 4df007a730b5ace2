// A factored matrix: the scaled copy R A C, against which solves are checked, and the factors of that.
#pragma once

#include <keel/detail/core/streams.hpp>
#include <keel/detail/direct/equilibrate.hpp>
#include <keel/detail/direct/factor_fronts.hpp>
#include <keel/detail/direct/solve_fronts.hpp>
#include <keel/detail/operator/maps.hpp>
#include <keel/detail/operator/mixed_precision.hpp>

#include <mutex>

namespace keel::detail {

/// The factors in the precision Stored, as the inverse of op(R A C).
template <class Space, class Stored>
struct FactorMap : LinearMap<Space, Stored> {
  std::shared_ptr<const DirectAnalysis<Space>> analysis;
  Kokkos::View<Stored*, MemoryOf<Space>> factor;
  Kokkos::View<RealOf<Stored>*, MemoryOf<Space>> pivots;
  Op op;

  FactorMap(std::shared_ptr<const DirectAnalysis<Space>> plan, decltype(factor) its_factor, decltype(pivots) its_pivots,
            Op its_op)
      : LinearMap<Space, Stored>({plan->plan.rows(), plan->plan.rows()}, {vectors_per_substitution}),
        analysis(std::move(plan)),
        factor(std::move(its_factor)),
        pivots(std::move(its_pivots)),
        op(its_op) {}

  void apply(const Context<Space>& context, DenseSpan<const Stored> R, DenseSpan<Stored> Z,
             Precision /*precision*/) const override {
    solve_fronts<Space, Stored>(context, *analysis, factor.data(), pivots.data(), op, R, Z);
  }
};

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
struct DirectFactors {
  using Real = RealOf<Scalar>;
  using Matrix = CsrIn<Space, Scalar, Index, Offset>;
  template <class T>
  using Array = Kokkos::View<T*, MemoryOf<Space>>;

  std::shared_ptr<const DirectAnalysis<Space>> analysis;
  Matrix scaled;
  Array<Real> row_scale;
  Array<Real> column_scale;
  /// Only one precision is in use.
  std::pair<Array<Scalar>, Array<Real>> in_full;
  std::pair<Array<SingleOf<Scalar>>, Array<float>> in_single;
  std::array<SharedMap<Space, Scalar>, 3> inverses;  ///< For each Op. They are null if the last factorisation threw.
  PivotSurvey survey;
  double typical_row_norm = 0;  ///< The root mean square of the scaled rows' 2-norms.
  bool values_were_analysed = false;

  /// What the checks learn on first use, and keep until the values change.
  struct Findings {
    std::optional<std::optional<Size>> singular_row;
    int refinements = 0;  ///< The steps in which refinement made up for the pivots that were replaced.
    std::array<std::optional<std::array<double, 2>>, 2> norms;
  };
  mutable std::mutex mutex;
  mutable Findings findings;

  [[nodiscard]] Size rows() const { return scaled.rows(); }
  [[nodiscard]] bool is_finite() const {
    return detail::is_finite(typical_row_norm) && !survey.first_not_finite.found();
  }

  /// A is singular to working precision if the scaled matrix shrinks some vector by this factor. That allows for the
  /// rounding with which its entries were made: 100 unit roundoffs in double precision, and more for long rows.
  [[nodiscard]] double singular_below() const {
    constexpr double u = unit_roundoff<Real>;
    return typical_row_norm * max(std::pow(u, 0.875), 4 * u * std::sqrt(scaled.nnz() / rows()));
  }

  [[nodiscard]] const LinearMap<Space, Scalar>& inverse(Op op) const {
    if (!inverses[0]) fail(ErrorCode::invalid_value, direct_routine, "the last update_values failed");
    return *inverses[static_cast<int>(op)];
  }
  /// op(A) = diag(left)^-1 op(R A C) diag(right)^-1.
  [[nodiscard]] const Real* left_scale(Op op) const { return (op == Op::none ? row_scale : column_scale).data(); }
  [[nodiscard]] const Real* right_scale(Op op) const { return (op == Op::none ? column_scale : row_scale).data(); }
};

template <class Space>
void require_memory_for(const DirectAnalysis<Space>& analysis) {
  // Asking the system would be a large part of a small solve.
  if (analysis.options.memory_limit == 0 && analysis.bytes < std::size_t{1} << 22U) return;
  const std::size_t limit =
      analysis.options.memory_limit > 0 ? analysis.options.memory_limit : Runtime<Space>::available_bytes();
  if (analysis.bytes <= limit) return;
  fail(ErrorCode::out_of_memory, direct_routine, "the factorisation needs ", static_cast<double>(analysis.bytes) / 1e9,
       " GB, for ", analysis.plan.schedule.entries, " entries and ", analysis.flops, " flops, and ",
       analysis.options.memory_limit > 0 ? "the limit is " : "what is free is ", static_cast<double>(limit) / 1e9,
       " GB");
}

template <class Space, class Scalar, class Index, class Offset, class Stored, class Real>
void factor_in(const Context<Space>& context, DirectFactors<Space, Scalar, Index, Offset>& own,
               std::pair<Kokkos::View<Stored*, MemoryOf<Space>>, Kokkos::View<Real*, MemoryOf<Space>>>& arrays) {
  const DirectAnalysis<Space>& analysis = *own.analysis;
  const Size items = analysis.plan.schedule.triangles * analysis.plan.schedule.triangle_items;
  if (static_cast<Size>(arrays.first.size()) != items)
    arrays = {allocate<Stored, MemoryOf<Space>>(direct_routine, items),
              allocate<Real, MemoryOf<Space>>(direct_routine, own.rows())};
  scatter_entries(context, analysis.plan, arrays_of(own.scaled), arrays.first.data());
  factor_fronts<Space, Stored>(context, analysis, arrays.first.data(), arrays.second.data());
  own.survey = survey_pivots(context, Span<const Real>{arrays.second.data(), own.rows()}, analysis.kind);
  for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
    const auto map = std::make_shared<FactorMap<Space, Stored>>(own.analysis, arrays.first, arrays.second, op);
    if constexpr (std::is_same_v<Stored, Scalar>) {
      own.inverses[static_cast<int>(op)] = map;
    } else {
      own.inverses[static_cast<int>(op)] = std::make_shared<SinglePrecisionMap<Space, Scalar>>(map);
    }
  }
}

/// Factors A, which has the analysed pattern. An automatic kind gives way to the next if the values do not suit it.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void factor_values(const Context<Space>& context, const CsrIn<Space, Scalar, Index, Offset>& A, bool just_analysed,
                   DirectFactors<Space, Scalar, Index, Offset>& own) {
  using Memory = MemoryOf<Space>;
  const DirectOptions options = own.analysis->options;
  const auto column_positions = [&] { return to_vector(context.space(), own.analysis->plan.column_positions); };
  const auto analyse_as = [&](Factorisation kind) {
    const auto analysis = analyse_direct<Space, Scalar, Index, Offset>(context, A, options, kind, column_positions());
    own.inverses = {};
    own.in_full = {};
    own.in_single = {};
    require_memory_for(*analysis);
    own.analysis = analysis;
    just_analysed = true;
  };
  if (!just_analysed && own.analysis->kind != Factorisation::lu &&
      choose_factorisation(context, blocks_of(A), options.kind) == Factorisation::lu)
    analyse_as(Factorisation::lu);
  if (own.scaled.offsets().size() == 0 && A.offsets().size() > 0) {
    const NewCsr<Scalar, Memory, Index, Offset> copy(direct_routine, A.rows(), A.cols(), A.nnz());
    copy_items(context.space(), copy.offsets.data(), A.offsets().data(), A.rows() + 1);
    copy_items(context.space(), copy.columns.data(), A.columns().data(), A.nnz());
    own.scaled = copy.matrix();
    own.row_scale = allocate<RealOf<Scalar>, Memory>(direct_routine, A.rows());
    own.column_scale = allocate<RealOf<Scalar>, Memory>(direct_routine, A.rows());
  }
  for (;; analyse_as(Factorisation::ldl)) {
    own.inverses = {};
    own.findings = {};
    own.values_were_analysed = just_analysed;
    equilibrate(context, *own.analysis, arrays_of(A), own.row_scale.data(), own.column_scale.data(),
                own.scaled.values().data());
    own.typical_row_norm = keel::nrm2(context, own.scaled.values()) / std::sqrt(max<Size>(A.rows(), 1));
    options.single_precision ? factor_in(context, own, own.in_single) : factor_in(context, own, own.in_full);
    if (own.analysis->kind != Factorisation::cholesky || !own.survey.first_negative.found()) return;
    if (options.kind == Factorisation::automatic) continue;
    own.inverses = {};
    const std::vector<int> positions = column_positions();
    const Size row = std::find(positions.begin(), positions.end(), own.survey.first_negative.value) - positions.begin();
    throw PivotError(ErrorCode::bad_pivot,
                     concatenate(direct_routine, ": row ", row,
                                 " (counted from 0) has a negative pivot, so A is not positive definite"),
                     row);
  }
}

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

KEEL_READY_MADE(factor_values)
KEEL_READY_MADE(apply_factors)

}  // namespace keel::detail
