// From values to factors that can be trusted. The plan's fixed schedule is tried, and checked afterwards. If that
// fails, a plan that was made from other values is made afresh, and one that was made from these is rehearsed.
#pragma once

#include <keel/detail/core/streams.hpp>
#include <keel/detail/direct/factor_fronts.hpp>
#include <keel/detail/direct/null_pivots.hpp>

namespace keel::detail {

template <class Space>
void require_memory_for(const DirectAnalysis<Space>& analysis, const char* what = "the factorisation") {
  // Asking the system would be a large part of a small solve.
  if (analysis.options.memory_limit == 0 && analysis.bytes < std::size_t{1} << 22U) return;
  const std::size_t limit =
      analysis.options.memory_limit > 0 ? analysis.options.memory_limit : Runtime<Space>::available_bytes();
  if (analysis.bytes <= limit) return;
  fail(ErrorCode::out_of_memory, direct_routine, what, " needs ", static_cast<double>(analysis.bytes) / 1e9,
       " GB, for ", analysis.plan.schedule.entries, " entries and ", analysis.flops, " flops, and ",
       analysis.options.memory_limit > 0 ? "the limit is " : "what is free is ", static_cast<double>(limit) / 1e9,
       " GB");
}

template <class Space, class Scalar, class Index, class Offset>
class Factoriser {
  using Factors = DirectFactors<Space, Scalar, Index, Offset>;

 public:
  Factoriser(const Context<Space>& context, const typename Factors::Matrix& A, bool just_analysed, Factors& own)
      : context_(context), A_(A), own_(own), is_fresh_(just_analysed), nullity_before_(own.null.positions.size()) {}

  void run() {
    if (!is_fresh_) {
      // LDL^H does for a definite matrix too, and only factors can show that it is one.
      const Factorisation suited = choose_factorisation(context_, blocks_of(A_), analysis().options.kind);
      if (suited != kind() && !(suited == Factorisation::cholesky && kind() == Factorisation::ldl)) analyse_as(suited);
    }
    if (own_.scaled.offsets().size() == 0 && A_.offsets().size() > 0) allocate_copy();
    try {
      while (!attempt()) {
      }
    } catch (...) {
      own_.inverses = {};
      throw;
    }
  }

 private:
  [[nodiscard]] const DirectAnalysis<Space>& analysis() const { return *own_.analysis; }
  [[nodiscard]] Factorisation kind() const { return analysis().kind; }
  [[nodiscard]] bool chooses_kind() const { return analysis().options.kind == Factorisation::automatic; }
  [[nodiscard]] bool has_drifted() const { return drift_ > 1; }
  [[nodiscard]] bool in_single() const {
    return analysis().options.single_precision && !std::is_same_v<Scalar, SingleOf<Scalar>>;
  }

  void allocate_copy() {
    const NewCsr<Scalar, MemoryOf<Space>, Index, Offset> copy(direct_routine, A_.rows(), A_.cols(), A_.nnz());
    copy_items(context_.space(), copy.offsets.data(), A_.offsets().data(), A_.rows() + 1);
    copy_items(context_.space(), copy.columns.data(), A_.columns().data(), A_.nnz());
    own_.row_scale = allocate<RealOf<Scalar>, MemoryOf<Space>>(direct_routine, A_.rows());
    own_.column_scale = allocate<RealOf<Scalar>, MemoryOf<Space>>(direct_routine, A_.rows());
    own_.scaled = copy.matrix();
  }

  /// Whether the factors stand. If not, the plan has been replaced by a better one.
  bool attempt() {
    own_.inverses = {};
    own_.norms = {};
    own_.null = {};
    const bool suits_plan = scale();
    if (!suits_plan && is_finite(own_.typical_row_norm)) return analyse_as(kind());
    in_single() ? factor_in(own_.in_single) : factor_in(own_.in_full);
    if (kind() == Factorisation::cholesky && own_.survey.first_negative.found()) return give_up_cholesky();
    if (!is_finite(own_.typical_row_norm) || own_.rows() == 0) return true;
    return kind() == Factorisation::cholesky ? check_definite() : check_pivoted();
  }

  /// False if new values call for another search for scales, or for no matching.
  bool scale() {
    const auto A = arrays_of(A_);
    const DirectAnalysis<Space>& plan = analysis();
    Workspace workspace(context_);
    const ScaleExponents of{workspace.template take<int>(A.rows), workspace.template take<int>(A.rows)};
    if (kind() == Factorisation::cholesky) {
      balance_diagonal(context_, A, of);
    } else {
      copy_items(context_.space(), of.rows, plan.scales.row_exponents.data(), A.rows);
      copy_items(context_.space(), of.columns, plan.scales.column_exponents.data(), A.rows);
      drift_ = balance_entries(context_, A, kind() != Factorisation::lu, of);
    }
    apply_scales(context_, A, of, own_.row_scale.data(), own_.column_scale.data(), own_.scaled.values().data());
    own_.typical_row_norm = keel::nrm2(context_, own_.scaled.values()) / std::sqrt(max<Size>(A.rows, 1));
    if (is_fresh_ || kind() == Factorisation::cholesky) return true;
    if (drift_ > PivotTuning::harmless_shift && plan.scales.is_disputable) return false;
    const int* const matched = plan.scales.matched_columns.size() > 0 ? plan.scales.matched_columns.data() : nullptr;
    return count_small_entries(context_, A, of, matched, PivotTuning::faded) == 0 &&
           (!plan.scales.has_weak_diagonal || count_small_entries(context_, A, of, nullptr, PivotTuning::strong) > 0);
  }

  template <class Stored>
  void factor_in(StoredFactors<Space, Stored>& stored) {
    const FrontPlan<Space>& plan = analysis().plan;
    const Size items = plan.schedule.triangles * plan.schedule.triangle_items;
    if (static_cast<Size>(stored.factor.size()) != items)
      stored = {allocate<Stored, MemoryOf<Space>>(direct_routine, items),
                allocate<RealOf<Stored>, MemoryOf<Space>>(direct_routine, own_.rows())};
    scatter_entries(context_, plan, arrays_of(own_.scaled), stored.factor.data());
    factor_fronts<Space, Stored>(context_, analysis(), stored.factor.data(), stored.pivots.data());
    own_.survey = survey_pivots(context_, Span<const RealOf<Stored>>{stored.pivots.data(), own_.rows()});
    for (const Op op : {Op::none, Op::transpose, Op::conjugate_transpose}) {
      const auto map = std::make_shared<FactorMap<Space, Stored>>(own_.analysis, stored, op);
      if constexpr (std::is_same_v<Stored, Scalar>) {
        own_.inverses[static_cast<int>(op)] = map;
      } else {
        own_.inverses[static_cast<int>(op)] = std::make_shared<SinglePrecisionMap<Space, Scalar>>(map);
      }
    }
  }

  bool give_up_cholesky() {
    if (in_single()) return widen();
    if (chooses_kind()) return analyse_as(Factorisation::ldl);
    const std::vector<int> positions = to_vector(context_.space(), analysis().plan.column_positions);
    const Size row =
        std::find(positions.begin(), positions.end(), own_.survey.first_negative.value) - positions.begin();
    throw PivotError(ErrorCode::bad_pivot,
                     concatenate(direct_routine, ": row ", row,
                                 " (counted from 0) has a negative pivot, so A is not positive definite"),
                     row);
  }

  [[nodiscard]] double roundoff() const { return in_single() ? unit_roundoff<float> : unit_roundoff<RealOf<Scalar>>; }

  [[nodiscard]] Stability stability() const {
    if (!own_.is_finite()) return {largest<double>, largest<double>};
    const auto of = [&](const auto& stored) {
      return measure_stability(context_, analysis().plan, stored.factor.data(), stored.pivots.data());
    };
    return in_single() ? of(own_.in_single) : of(own_.in_full);
  }

  /// Cholesky is stable in any order. A null pivot is at most about the rows' number times their rounding.
  bool check_definite() {
    const double doubtful = max(1e3 * static_cast<double>(own_.rows()) * own_.singular_below(), 1e-4);
    if (!own_.is_finite() || (!in_single() && own_.survey.reciprocal.value * doubtful < 1)) return true;
    const FactorProbe probe = probe_factors(context_, own_, roundoff(), /*looks_sound=*/false);
    if (probe.dependent_row && chooses_kind() && !in_single() && !stability().is_within(analysis().accepted))
      return analyse_as(Factorisation::ldl);
    return conclude(probe, 1);
  }

  bool check_pivoted() {
    const Stability found = stability();
    const bool is_modest = rehearsed_ || found.is_within(analysis().accepted);
    const double allowed = min(static_cast<double>(own_.rows()), std::pow(roundoff(), -0.375));
    if (!rehearsed_ && found.growth > max(analysis().accepted.growth, allowed)) return take_more_care();
    const bool looks_sound = resembles_sound_factors();
    if (!own_.is_finite() || (is_modest && looks_sound)) return true;
    const FactorProbe probe = probe_factors(context_, own_, roundoff() * max(found.growth, 1.0), looks_sound);
    own_.sound_survey = probe.error == 0 ? std::optional(own_.survey) : std::nullopt;
    if (!is_modest && probe.error > PivotTuning::doubtful_error) return take_more_care();
    if (rehearsed_) rehearsed_->accepted.make_room_for(found);
    if (!has_better_scales(probe) || !conclude(probe, found.growth)) return false;
    if (is_fresh_) return true;
    // Scales that suited other values can make a matrix look ill-conditioned, or singular.
    if (own_.null.positions.size() > nullity_before_ || (has_drifted() && probe.error > 0)) return analyse_as(kind());
    const bool is_definite = kind() == Factorisation::ldl && own_.survey.negative == 0 && probe.error == 0;
    return !(is_definite && chooses_kind()) || analyse_as(Factorisation::cholesky);
  }

  /// Whether the pivots are like those of factors that passed a probe. With modest multipliers, that spares another.
  [[nodiscard]] bool resembles_sound_factors() const {
    const auto& sound = own_.sound_survey;
    return !is_fresh_ && !has_drifted() && sound && own_.survey.negative == sound->negative &&
           own_.survey.reciprocal.value <= PivotTuning::harmless_shrinking * sound->reciprocal.value;
  }

  /// A matching must use tiny entries if no others will do, as on an odd lattice, and its scales can then make A look
  /// far worse conditioned than it is. So doubtful factors are made once without them, and the surer ones are kept.
  bool has_better_scales(const FactorProbe& probe) {
    if (const auto first = std::exchange(first_opinion_, std::nullopt)) {
      if (!probe.dependent_row && probe.error < first->second) return true;
      drop_factors();
      return adopt(first->first);
    }
    if (!is_fresh_ || probe.error <= PivotTuning::doubtful_error || !analysis().scales.is_disputable || in_single() ||
        std::exchange(has_tried_both_scales_, true))
      return true;
    first_opinion_ = {own_.analysis, probe.error};
    return analyse_as(kind(), Opinion::second);
  }

  bool conclude(const FactorProbe& probe, double growth) {
    if (in_single() && probe.error > PivotTuning::most_error_in_single) return widen();
    if (!probe.dependent_row) return true;
    own_.null = set_null_pivots_aside(context_, own_, growth);
    own_.null.dependent_row = probe.dependent_row;
    return true;
  }

  // These replace the plan, and return false.

  bool take_more_care() {
    if (!is_fresh_) return analyse_as(kind());
    drop_factors();
    const auto rehearsed = rehearse_direct<Space, Scalar, Index, Offset>(context_, own_.scaled, analysis());
    adopt(rehearsed);
    rehearsed_ = rehearsed;
    return false;
  }

  bool analyse_as(Factorisation wanted, Opinion opinion = Opinion::first) {
    drop_factors();
    return adopt(analyse_direct<Space, Scalar, Index, Offset>(context_, A_, analysis().options,
                                                              {wanted, analysis().for_fill, opinion}));
  }

  bool widen() {
    drop_factors();
    DirectOptions options = analysis().options;
    options.single_precision = false;
    const auto wide = analyse_direct<Space, Scalar, Index, Offset>(context_, A_, options,
                                                                   {Factorisation::automatic, analysis().for_fill});
    require_memory_for(*wide, "A does not suit single precision, and the full factorisation");
    return adopt(wide);
  }

  bool adopt(std::shared_ptr<const DirectAnalysis<Space>> next) {
    require_memory_for(*next);
    own_.analysis = std::move(next);
    is_fresh_ = true;
    rehearsed_ = nullptr;
    return false;
  }

  void drop_factors() {
    own_.inverses = {};
    own_.in_full = {};
    own_.in_single = {};
  }

  const Context<Space>& context_;
  const typename Factors::Matrix& A_;
  Factors& own_;
  bool is_fresh_;     ///< Whether the plan was made from these values.
  double drift_ = 0;  ///< How far the values have moved the exponents of the plan's scales.
  std::size_t nullity_before_;
  std::shared_ptr<DirectAnalysis<Space>> rehearsed_;  ///< The plan, if it was rehearsed with these values.
  /// While other scales are tried, the plan with the usual ones, and the error of its probe.
  std::optional<std::pair<std::shared_ptr<const DirectAnalysis<Space>>, double>> first_opinion_;
  bool has_tried_both_scales_ = false;
};

/// Factors A, which has the analysed pattern, and is `just_analysed` if it has the plan's values too.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void factor_values(const Context<Space>& context, const CsrIn<Space, Scalar, Index, Offset>& A, bool just_analysed,
                   DirectFactors<Space, Scalar, Index, Offset>& own) {
  const SmallWorkScope small(A.rows() + A.nnz());
  Factoriser<Space, Scalar, Index, Offset>(context, A, just_analysed, own).run();
}

KEEL_READY_MADE(factor_values)

}  // namespace keel::detail
