// Preconditioned conjugate gradients (Hestenes and Stiefel). From d = 0, each iteration is
//   z = M r;  rho = r.z;  p = z + (rho / previous rho) p
//   q = A p;  alpha = rho / p.q
//   d += alpha p;  r -= alpha q
// It takes three kernels: the direction, with the last iteration's update of d; the product, with p.q; and the
// residual, with its norm. A diagonal M is fused into the third, and the array r then holds z.
// The flexible form (Notay, 2000) takes -alpha z.q for rho in p, which keeps p conjugate to the last although M varies.
#pragma once

#include <keel/detail/krylov/recurrence.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct Cg {
  using Real = RealOf<Scalar>;
  static constexpr int parts = 3;
  static constexpr bool restarts_after_breakdown = false;
  static constexpr bool squares_operator = false;
  /// The error falls in A's norm at every step, even where the residual rises.
  static constexpr bool keeps_last_iterate = true;
  /// Its state at the target is that of any other iteration, so it can go on to a lower one.
  static constexpr bool resumes = true;

  struct State : Progress<Real> {
    ProductDots<Scalar> product;  ///< p.q is its `wy`.
    Real rho;
    Real previous_rho;
    Real flexible_rho;
    Real alpha;  ///< Of the update that d still lacks, or 0.

    KOKKOS_INLINE_FUNCTION Real step_length() const { return rho / real_part(product.wy); }

    /// A negative definite A is welcome with a negative definite M.
    KOKKOS_INLINE_FUNCTION Stop stop_reason() const {
      if (this->stop != Stop::not_yet) return this->stop;
      if (!is_finite(product.wy) || !is_finite(rho)) return Stop::non_finite;
      const bool definite = real_part(product.wy) > 0 ? rho != 0 : real_part(product.wy) < 0 && rho < 0;
      return definite && is_finite(step_length()) ? Stop::not_yet : Stop::breakdown;
    }

    KOKKOS_INLINE_FUNCTION void take_rho(Real next) {
      previous_rho = rho;
      rho = next;
    }
  };

  const System<Space, Scalar>& system;
  Correction<Scalar, State> correction;
  Scalar* direction;
  Scalar* product;
  bool flexible;
  Scalar*
      preconditioned;  ///< z, under a general M. Unless that varies, z is spent before q is made, and shares its array.
  int first_iteration = 0;
  SavedIterate<Real> saved;

  Cg(const System<Space, Scalar>& its_system, Workspace<Space>& workspace, const SolveOptions& options,
     Correction<Scalar, State> c)
      : system(its_system),
        correction(c),
        direction(workspace.template take<Scalar>(c.n)),
        product(workspace.template take<Scalar>(c.n)),
        flexible((options.flexible || system.varies) && system.general),
        preconditioned(flexible ? workspace.template take<Scalar>(c.n) : product) {}

  void start(int iterations) {
    first_iteration = iterations + 1;
    saved.forget();
  }

  void step(int iteration, int part) const {
    const bool first = iteration == first_iteration;
    if (part == 0) {
      if (system.general) system.ask_to_precondition(correction.r, preconditioned);
    } else if (part == 1) {
      if (system.general || first) sum_rho();
      if (flexible && !first) sum_flexible_rho();
      update_direction(first);
      system.ask_to_multiply({direction, product, direction}, &correction.state->product);
    } else {
      system.sum_over_ranks(&correction.state->product);
      update_residual();
    }
  }

  KEEL_LAUNCHER void finish(int /*iterations*/) const {
    const auto c = correction;
    const Scalar* const p = direction;
    for_each_share(
        system.context, "keel::cg::finish", {c.n}, KOKKOS_LAMBDA(const Share<Space>& share) {
          const Real alpha = c.state->alpha;
          if (alpha != 0) share.each([&](Size i) { c.d[i] += alpha * p[i]; });
        });
  }

  /// The recurrence's residual, which is written to `spare` if the array holds it preconditioned.
  const Scalar* residual(Scalar* spare) const {
    const auto& c = correction;
    if (c.inverse_diagonal == nullptr) return c.r;
    elementwise<Space, Scalar>(system.context, Elementwise::divide, {c.r, c.n}, {c.inverse_diagonal, c.n},
                               {spare, c.n});
    return spare;
  }

  KEEL_LAUNCHER void resume(Real target) const {
    State* const state = correction.state;
    for_each(
        system.context.space(), "keel::cg::resume", 1, KOKKOS_LAMBDA(Size) {
          state->stop = Stop::not_yet;
          state->target = target;
        });
  }

  bool recall(double bound) { return saved.recall(system.context, correction.state, bound); }

  /// rho = r.z. A diagonal M is applied here, in the first iteration alone.
  KEEL_LAUNCHER void sum_rho() const {
    const auto c = correction;
    const Scalar* const z = system.general ? preconditioned : nullptr;
    reduce_rows<Real>(
        system, "keel::cg::rho",
        KOKKOS_LAMBDA(const Share<Space>& share) {
          if (z != nullptr)
            return share.template sum<Real>([&](Size i) { return real_part(conjugate(c.r[i]) * z[i]); });
          return share.template sum<Real>([&](Size i) {
            const Scalar r = c.r[i];
            c.r[i] = c.scaled(i, r);
            return real_part(conjugate(r) * c.r[i]);
          });
        },
        KOKKOS_LAMBDA(Real rho) {
          if (c.state->stop == Stop::not_yet) c.state->take_rho(rho);
        });
  }

  KEEL_LAUNCHER void sum_flexible_rho() const {
    State* const state = correction.state;
    const Scalar* const q = product;
    const Scalar* const z = preconditioned;
    reduce_rows<Real>(
        system, "keel::cg::flexible_rho",
        KOKKOS_LAMBDA(const Share<Space>& share) {
          return share.template sum<Real>([&](Size i) { return real_part(conjugate(q[i]) * z[i]); });
        },
        KOKKOS_LAMBDA(Real dot) { state->flexible_rho = -state->alpha * dot; });
  }

  KEEL_LAUNCHER void update_direction(bool first) const {
    const auto c = correction;
    const bool varies = flexible;
    const Scalar* const z = system.general ? preconditioned : c.r;
    Scalar* const p = direction;
    for_each_share(
        system.context, "keel::cg::direction", {c.n}, KOKKOS_LAMBDA(const Share<Space>& share) {
          const State& state = *c.state;
          if (first) share.each([&](Size i) { p[i] = z[i]; });
          if (first || state.stop != Stop::not_yet) return;
          const Real alpha = state.alpha;
          const Real beta = (varies ? state.flexible_rho : state.rho) / state.previous_rho;
          const bool saves = state.saves_iterate();
          share.each([&](Size i) {
            const Scalar next = z[i] + beta * p[i];
            c.d[i] += alpha * p[i];
            p[i] = next;
          });
          if (saves) share.each([&](Size i) { c.saved[i] = c.d[i]; });
        });
  }

  /// r -= alpha q, and its norm. Without a general M, the next z and rho too.
  KEEL_LAUNCHER void update_residual() const {
    using Sums = Several<Real, 2>;
    const auto c = correction;
    const Scalar* const q = product;
    const bool fused = !system.general;
    reduce_rows<Sums>(
        system, "keel::cg::residual",
        KOKKOS_LAMBDA(const Share<Space>& share) {
          if (c.state->stop_reason() != Stop::not_yet) return Sums{};
          const Real alpha = c.state->step_length();
          return share.template sum<Sums>([&](Size i) {
            const Scalar change = alpha * load_once(q + i);  // A GPU starts no load during a division.
            const Scalar r = c.unscaled(i, c.r[i]) - change;
            const Scalar scaled = c.scaled(i, r);
            c.r[i] = scaled;
            return Sums{c.norm.term(r), real_part(conjugate(r) * scaled)};
          });
        },
        KOKKOS_LAMBDA(const Sums& sums) {
          State& state = *c.state;
          if (state.stop != Stop::not_yet) return;
          state.stop = state.stop_reason();
          state.alpha = state.stop == Stop::not_yet ? state.step_length() : 0;
          if (state.stop != Stop::not_yet) return;
          if (fused) state.take_rho(sums[1]);
          state.end_iteration(c.norm.of_sum(sums[0]), Stop::not_yet);
        });
  }
};

}  // namespace keel::detail
