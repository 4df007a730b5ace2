// The substitutions. Going up the tree, a front solves for its pivots and passes the sums for its boundary to its
// parent, which adds its children's in their order. Going down, it fetches the solution on its boundary.
//   forwards   y(tile) = X y(tile);   the rows below -= P y(tile)
//   between    y = S y, where S has a zero for a pivot that was set aside
//   backwards  y(tile) = Y^H (y(tile) - Q^H the rows below)
// P and X are of one triangle, and Q and Y of the opposite one. Exchanging the triangles solves with the adjoint.
// LDL^T goes backwards with transposes, which is with adjoints between two conjugations.
#pragma once

#include <keel/detail/direct/solve_on_cpu.hpp>
#include <keel/detail/direct/solve_on_gpu.hpp>

namespace keel::detail {

/// A GPU takes this many right-hand sides in each pass over a panel, unless there is only one.
inline constexpr int shared_nrhs = 4;

template <class Space, class Scalar>
void substitute_fronts(const Context<Space>& context, const FrontPlan<Space>& plan, Traversal traversal,
                       const FrontVectors<Scalar>& in) {
  const auto columns = static_cast<int>(in.solution.cols);
  const auto run = [&](int groups, const auto& narrow, const auto& wide) {
    traverse<Scalar>(
        context, plan, traversal, groups, [&](Step step, const auto& use) { step.narrow ? use(narrow) : use(wide); },
        [](const Launch& /*launch*/) {});
  };
  if constexpr (on_cpu<Space>) {
    run(columns, SolveOnCpu<Space, Scalar>{in}, SolveOnCpu<Space, Scalar>{in});
  } else if (columns == 1) {
    run(1, SolveOnGpu<Space, Scalar, 1, 1>{in}, SolveOnGpu<Space, Scalar, 1, warps_per_team>{in});
  } else {
    run(columns / shared_nrhs, SolveOnGpu<Space, Scalar, shared_nrhs, 1>{in},
        SolveOnGpu<Space, Scalar, shared_nrhs, warps_per_team>{in});
  }
}

/// They share each pass over the factors.
inline constexpr Size vectors_per_substitution = 16;

struct Substitutions {
  Op op;
  /// To take one half alone. Its vectors in the middle are in the order of elimination.
  std::optional<Traversal> only = std::nullopt;
};

/// Z = op(F)^-1 R, where F is the factored matrix in the caller's numbering. They may be the same.
template <class Space, class Scalar>
KEEL_LAUNCHER void solve_fronts(const Context<Space>& context, const DirectAnalysis<Space>& analysis,
                                const Scalar* factor, const RealOf<Scalar>* pivots, Substitutions wanted,
                                DenseSpan<const Scalar> R, DenseSpan<Scalar> Z) {
  const char* const label = "keel::direct::permute";
  const FrontPlan<Space>& plan = analysis.plan;
  const Size n = R.rows;
  const Op op = wanted.op;
  const bool forwards = wanted.only != Traversal::backward;
  const bool backwards = wanted.only != Traversal::forward;
  const int* const in = forwards ? (op == Op::none ? plan.row_positions : plan.column_positions).data() : nullptr;
  const int* const out = backwards ? (op == Op::none ? plan.column_positions : plan.row_positions).data() : nullptr;
  const bool transposes = analysis.kind == Factorisation::ldlt;
  const bool conjugated = op == (transposes ? Op::conjugate_transpose : Op::transpose);
  for (Size first = 0; first < R.cols; first += vectors_per_substitution) {
    throw_if_interrupted();
    const auto count = static_cast<int>(min(R.cols - first, vectors_per_substitution));
    Workspace workspace(context);
    const Size padded = on_cpu<Space> || count == 1 ? count : round_up(count, shared_nrhs);
    const DenseSpan<Scalar> Y = take_matrix<Scalar>(workspace, n, padded);
    const DenseSpan<Scalar> boundaries = take_matrix<Scalar>(workspace, plan.in_parent.size() + 1, padded);
    const auto substitute = [&](Traversal traversal, bool in_second_triangle) {
      substitute_fronts<Space, Scalar>(
          context, plan, traversal,
          {plan.arrays(), factor, in_second_triangle ? plan.schedule.triangles - 1 : 0, Y, boundaries});
    };
    for_each(
        context.space(), label, n, KOKKOS_LAMBDA(Size i) {
          for (int j = 0; j < padded; ++j)
            Y(in != nullptr ? in[i] : i, j) = j < count ? conjugate_if(conjugated, R(i, first + j)) : Scalar{};
        });
    if (forwards) substitute(Traversal::forward, op != Op::none);
    for_each(
        context.space(), "keel::direct::signs", forwards && backwards ? n : 0, KOKKOS_LAMBDA(Size i) {
          for (int j = 0; (pivots[i] <= 0 || transposes) && j < count; ++j)
            Y(i, j) = pivots[i] == 0 ? Scalar{} : transposes ? conjugate(Y(i, j)) : -Y(i, j);
        });
    if (backwards) substitute(Traversal::backward, op == Op::none);
    for_each(
        context.space(), label, n, KOKKOS_LAMBDA(Size i) {
          for (int j = 0; j < count; ++j)
            Z(i, first + j) = conjugate_if(conjugated != transposes, Y(out != nullptr ? out[i] : i, j));
        });
  }
}

KEEL_READY_MADE(solve_fronts)

}  // namespace keel::detail
