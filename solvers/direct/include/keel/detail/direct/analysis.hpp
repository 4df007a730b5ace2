// A direct solver's plan: the host's ordering and schedule, with the arrays that kernels need in the space.
#pragma once

#include <keel/detail/direct/front_schedule.hpp>
#include <keel/detail/direct/ordering.hpp>
#include <keel/detail/formats/analysed_pattern.hpp>
#include <keel/detail/operations/hermitian.hpp>

namespace keel::detail {

/// Everything here is independent of the scalar.
template <class Space>
struct FrontPlan {
  template <class T>
  using Array = Kokkos::View<T*, MemoryOf<Space>>;

  FrontSchedule schedule;
  Array<Front> fronts;
  Array<Size> task_starts;
  Array<int> staged;
  Array<int> children;
  Array<int> boundary_rows;
  Array<int> in_parent;
  Array<int> front_of_pivot;
  Array<int> row_positions;
  Array<int> column_positions;
  Array<int> row_exponents;
  Array<int> column_exponents;

  [[nodiscard]] Size rows() const { return static_cast<Size>(row_positions.size()); }
  [[nodiscard]] FrontArrays arrays() const {
    return {fronts.data(),    children.data(),    boundary_rows.data(),
            in_parent.data(), schedule.triangles, schedule.triangle_items};
  }
  [[nodiscard]] Size bytes() const {
    return static_cast<Size>(fronts.size() * (sizeof(Front) + 2 * sizeof(int)) + task_starts.size() * sizeof(Size) +
                             (2 * in_parent.size() + 5 * row_positions.size()) * sizeof(int));
  }
};

template <class Space>
FrontPlan<Space> plan_fronts(const Space& space, const EliminationOrder& elimination, const Tiling& tiling,
                             int triangles) {
  const SupernodeTree& tree = elimination.tree;
  const auto in_space = [&](const auto& items) { return from_vector(space, direct_routine, items); };
  FrontPlan<Space> plan;
  plan.schedule = schedule_fronts(tree, tiling, triangles, on_cpu<Space> ? space.concurrency() : 0);
  plan.fronts = in_space(plan.schedule.fronts);
  plan.task_starts = in_space(std::exchange(plan.schedule.task_starts, {}));
  plan.staged = in_space(plan.schedule.staged);
  plan.children = in_space(tree.children.items);
  plan.boundary_rows = in_space(tree.boundary.items);
  plan.in_parent = in_space(tree.in_parent);
  plan.front_of_pivot = in_space(tree.supernode_of_each_pivot());
  plan.row_positions = in_space(elimination.row_positions);
  plan.column_positions = in_space(elimination.column_positions);
  plan.row_exponents = in_space(elimination.row_exponents);
  plan.column_exponents = in_space(elimination.column_exponents);
  return plan;
}

extern template FrontPlan<Kokkos::DefaultExecutionSpace> plan_fronts(const Kokkos::DefaultExecutionSpace&,
                                                                     const EliminationOrder&, const Tiling&, int);

template <class Space>
struct DirectAnalysis {
  DirectOptions options;
  Factorisation kind;  ///< Never automatic.
  AnalysedPattern pattern;
  FrontPlan<Space> plan;
  std::optional<int> unmatched_row;
  double flops;
  std::size_t bytes;

  [[nodiscard]] FactorSummary summary() const { return {kind, plan.schedule.entries, flops, bytes}; }
};

/// Why A cannot be factored as a Hermitian matrix, or nothing. It waits for the context.
template <class Space, class Scalar, class Index, class Offset>
std::optional<std::string> hermitian_fault(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A) {
  const auto at = first_asymmetry(context, A, rounding_asymmetry<Scalar>());
  if (!at) return std::nullopt;
  return concatenate("entry (", at->row, ", ", at->column,
                     "), counted from 0, differs from the conjugate of its mirror image by ", at->size,
                     " of its scale");
}

template <class Space, class Scalar, class Index, class Offset>
Factorisation choose_factorisation(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                   Factorisation asked) {
  if (asked == Factorisation::lu) return asked;
  const auto fault = hermitian_fault(context, A);
  if (fault && asked != Factorisation::automatic)
    fail(ErrorCode::invalid_value, direct_routine, asked, " needs a Hermitian matrix, and ", *fault);
  if (asked != Factorisation::automatic) return asked;
  return fault                                           ? Factorisation::lu
         : count_diagonal_signs(context, A)[0] == A.rows ? Factorisation::cholesky
                                                         : Factorisation::ldl;
}

/// `kind` overrules the options, unless it is automatic. `earlier` is as order_unknowns takes it.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
std::shared_ptr<const DirectAnalysis<Space>> analyse_direct(const Context<Space>& context,
                                                            const CsrIn<Space, Scalar, Index, Offset>& A,
                                                            const DirectOptions& options, Factorisation kind,
                                                            const std::vector<int>& earlier) try {
  require_equal(direct_routine, {"A.rows()", A.rows()}, {"A.cols()", A.cols()});
  require_fits<int>(direct_routine, {"A.rows()", A.rows()});
  if (kind == Factorisation::automatic) kind = choose_factorisation(context, blocks_of(A), options.kind);

  Lists pattern;
  std::vector<double> magnitudes;
  if (A.rows() > 0) {
    const auto offsets = mirror<Kokkos::HostSpace>(context.space(), A.offsets());
    const auto columns = mirror<Kokkos::HostSpace>(context.space(), A.columns());
    pattern.starts.assign(offsets.data(), offsets.data() + offsets.size());
    pattern.items.assign(columns.data(), columns.data() + columns.size());
  }
  if (kind != Factorisation::cholesky) {
    const auto values = mirror<Kokkos::HostSpace>(context.space(), A.values());
    magnitudes.resize(values.size());
    std::transform(values.data(), values.data() + values.size(), magnitudes.begin(),
                   [](const Scalar& value) { return magnitude(value); });
  }
  const EliminationOrder elimination = order_unknowns(pattern, magnitudes, kind, options.elimination_order, earlier);

  const bool single = options.single_precision;
  const Tiling tiling = single ? Tiling::of<Space, SingleOf<Scalar>>() : Tiling::of<Space, Scalar>();
  auto plan = plan_fronts(context.space(), elimination, tiling, kind == Factorisation::lu ? 2 : 1);
  const FrontSchedule& schedule = plan.schedule;
  const double flops = (is_complex<Scalar> ? 4 : 1) * schedule.flops;
  const double items = static_cast<double>(schedule.triangles) * static_cast<double>(schedule.triangle_items) +
                       static_cast<double>(schedule.pool_items);
  const double bytes = items * static_cast<double>(single ? sizeof(SingleOf<Scalar>) : sizeof(Scalar)) +
                       static_cast<double>(plan.bytes() + (A.nnz() + 3 * A.rows()) * sizeof(Scalar));
  return std::make_shared<const DirectAnalysis<Space>>(
      DirectAnalysis<Space>{options, kind, AnalysedPattern(context, A), std::move(plan), elimination.unmatched_row,
                            flops, static_cast<std::size_t>(min(bytes, 0x1p63))});
} catch (const std::bad_alloc&) {
  fail(ErrorCode::out_of_memory, direct_routine, "out of Host memory in the analysis");
}

KEEL_READY_MADE(analyse_direct)

}  // namespace keel::detail
