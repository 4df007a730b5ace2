// A prolongator of low energy (Mandel, Brezina and Vanek, 1999; Olson, Schroder and Tuminaro, 2011). From the near-null
// vectors cut up by aggregates, a few steps of conjugate residuals go towards A P = 0. They stay within P's pattern,
// and leave alone what P does to the next level's near-null vectors.
#pragma once

#include <keel/detail/multigrid/coarsener.hpp>
#include <keel/detail/multigrid/constraint.hpp>
#include <keel/detail/multigrid/masked_product.hpp>
#include <keel/detail/multigrid/scaled_copy.hpp>

namespace keel::detail {

/// Conjugate residuals, with K for the masked product followed by the constraint. From r = K p, each step is
///   d = r - beta d;  q = K r - beta q;  p -= alpha d;  r -= alpha q
/// where beta makes q orthogonal to the last, and alpha makes r orthogonal to q.
template <class Space, class Scalar>
KEEL_LAUNCHER void lower_energy(const Context<Space>& context, const Coarsening<Space>& coarsening,
                                NodalMatrix<Scalar> A, RowConstraint<Scalar> constraint, int steps, Scalar* p) {
  using Real = RealOf<Scalar>;
  using Dots = Several<double, 3>;
  const char* const label = "keel::amg::energy";
  const int n = constraint.C.count;
  const Size size = constraint.P.nnz * A.block() * n;
  Workspace workspace(context);
  Scalar* const Kr = workspace.template take<Scalar>(3 * size + coarsening.all_of_prolongator().nnz * A.block() * n);
  Scalar* const d = Kr + size;
  Scalar* const q = d + size;
  Scalar* const r = q + size;
  // alpha, beta and q.q.
  double* const state = workspace.template take<double>(3);
  const auto apply = [&](Scalar* x, Scalar* y) {
    masked_product(context, coarsening, A, n, x, y);
    enforce<Space, Scalar>(context, constraint, nullptr, y);
  };
  apply(p, r);
  for (int step = 0; step < steps; ++step) {
    apply(r, Kr);
    reduce_over_ranks<Dots, double>(
        context, coarsening.coarse_ghosts.ranks(), label, size,
        KOKKOS_LAMBDA(const Share<Space>& share) {
          return share.template sum<Dots>([&](Size i) {
            return Dots{{real_part(conjugate(Kr[i]) * r[i]), squared_magnitude(Kr[i]),
                         step > 0 ? real_part(conjugate(Kr[i]) * q[i]) : Real{}}};
          });
        },
        KOKKOS_LAMBDA(const Dots& dots) {
          state[1] = step > 0 && state[2] > 0 ? dots[2] / state[2] : 0;
          state[2] = dots[1] - state[1] * dots[2];
          // Once r is spent, what is left of q is rounding.
          state[0] = state[2] > 1e-4 * dots[1] && magnitude(dots[0]) < 1e3 * state[2] ? dots[0] / state[2] : 0;
        });
    for_each_share(
        context, label, {size}, KOKKOS_LAMBDA(const Share<Space>& share) {
          const auto alpha = static_cast<Real>(state[0]);
          const auto beta = static_cast<Real>(state[1]);
          share.each([&](Size i) {
            const Scalar direction = step > 0 ? r[i] - beta * d[i] : r[i];
            p[i] -= alpha * direction;
            if (step + 1 == steps) return;
            d[i] = direction;
            q[i] = step > 0 ? Kr[i] - beta * q[i] : Kr[i];
            r[i] -= alpha * q[i];
          });
        });
  }
}

/// Each node has its rows of B in the block of its own aggregate.
template <class Space, class Scalar>
KEEL_LAUNCHER void cut_up_near_null(const Context<Space>& context, const Coarsening<Space>& coarsening, int m,
                                    NearNull<Scalar> B, Scalar* values) {
  const LevelPattern P = unbased(coarsening.prolongator.pattern());
  const int* const aggregates = coarsening.aggregates.data();
  const int area = m * B.count;
  for_each(
      context.space(), "keel::amg::energy", P.rows * area, KOKKOS_LAMBDA(Size item) {
        const Size node = item / area;
        for (Size k = P.start(node); k < P.start(node + 1); ++k)
          values[(k - node) * area + item] = P.column(k) == aggregates[node] ? B.entries[item] : Scalar{};
      });
}

/// B after one step of Jacobi, which bends it to Dirichlet boundaries. It is in the workspace.
template <class Space, class Scalar>
KEEL_LAUNCHER const Scalar* bent_near_null(const Context<Space>& context, Workspace<Space>& workspace,
                                           const SourceLevel<Space, Scalar>& scaled) {
  const NodalMatrix<Scalar> A = scaled.A;
  const NearNull<Scalar> B = scaled.B;
  const auto omega = static_cast<RealOf<Scalar>>(prolongator_damping(scaled.spectrum));
  const int m = A.block();
  Scalar* const bent = workspace.template take<Scalar>(A.rows() * B.count);
  sum_each_row<Scalar>(
      context, "keel::amg::energy",
      groups_for(context.space(), A.rows() * B.count, mean_length(A.pattern), B.count > 1 ? 1e9 : 4),
      KOKKOS_LAMBDA(Size item, Lane lane) {
        const auto row = static_cast<int>(item / B.count);
        const auto vector = static_cast<int>(item - Size{row} * B.count);
        Scalar sum{};
        for (Size k = A.pattern.start(row / m) + lane.index; k < A.pattern.start(row / m + 1); k += lane.count) {
          for (int j = 0; j < m; ++j) sum += A.entry(k, row % m, j) * B(A.pattern.column(k) * m + j, vector);
        }
        return sum;
      },
      KOKKOS_LAMBDA(Size item, const Scalar& sum) {
        bent[item] = B.entries[item] - omega * sum;
        return NoSum{};
      });
  return bent;
}

/// Takes P back from the scaled level by S or, if it is the restrictor's adjoint, by L^H.
template <class Space, class Scalar>
KEEL_LAUNCHER void unscale_rows(const Context<Space>& context, NodalMatrix<Scalar> A, LevelPattern P, int n,
                                bool adjoint, Scalar* values) {
  const int area = A.block() * n;
  for_each(
      context.space(), "keel::amg::energy", P.rows * area, KOKKOS_LAMBDA(Size item) {
        const Size node = item / area;
        const Scalar scale = adjoint ? conjugate(A.left_scale[item / n]) : Scalar{A.right_scale(item / n)};
        for (Size k = P.start(node); k < P.start(node + 1); ++k) values[(k - node) * area + item] *= scale;
      });
}

/// A level that is not Hermitian has its strong links from its Hermitian part H. With K for the rest, P is made for
/// H + K / 2 and the restrictor for H - K / 2: the whole of K would make coarse levels that cannot be smoothed.
template <class Space, class Scalar>
class LeastEnergy final : public Coarsener<Space, Scalar> {
 public:
  explicit LeastEnergy(Reach reach) : reach_(reach) {}

  bool find_pattern(const Context<Space>& context, const SourceLevel<Space, Scalar>& level, AggregationRules rules,
                    Coarsening<Space>& coarsening) const override {
    Workspace workspace(context);
    const auto hermitian = level.spectrum.hermitian
                               ? level
                               : scaled_copy<Space, Scalar>(
                                     context, workspace, with_ghost_rows(context, workspace, level, coarsening), 0.5F);
    const StrongLinks links =
        find_strong_links(context, workspace, hermitian.A, level.ghosts, hermitian.B, rules.threshold, true);
    return coarsen_along(context, level.A.pattern, level.ghosts, links, reach_, rules.fewest, coarsening);
  }

  void find_values(const Context<Space>& context, const SourceLevel<Space, Scalar>& level,
                   Coarsening<Space>& coarsening, Transfers<Scalar> out) const override {
    const LevelPattern P = unbased(coarsening.prolongator.pattern());
    const bool hermitian = level.spectrum.hermitian;
    const int m = level.A.block();
    const int n = level.B.count;
    Workspace workspace(context);
    const float share = hermitian ? 0 : AmgTuning::adjoint_share;
    const auto whole = hermitian ? level : with_ghost_rows(context, workspace, level, coarsening);
    const auto scaled = scaled_copy<Space, Scalar>(context, workspace, whole, share);
    cut_up_near_null(context, coarsening, m, scaled.B, out.p);
    find_coarse_near_null(context, coarsening, scaled.A, out.p, out.coarse_B);
    divide_by_near_null(context, P, m, out.coarse_B, out.p);
    const RowConstraint<Scalar> constraint = row_constraint(context, workspace, P, m, out.coarse_B);
    const int steps = hermitian ? AmgTuning::hermitian_energy_steps : AmgTuning::general_energy_steps;
    if (hermitian) {
      enforce(context, constraint, bent_near_null(context, workspace, scaled), out.p);
    } else {
      copy_items(context.space(), out.q, out.p, P.nnz * m * n);
      lower_energy(context, coarsening, scaled_copy<Space, Scalar>(context, workspace, whole, 1 - share).A, constraint,
                   steps, out.q);
      unscale_rows(context, level.A, P, n, true, out.q);
    }
    lower_energy(context, coarsening, scaled.A, constraint, steps, out.p);
    unscale_rows(context, level.A, P, n, false, out.p);
  }

 private:
  Reach reach_;
};

}  // namespace keel::detail
