// Right-preconditioned BiCGStab in five kernels to an iteration, two of them products with their dots.
#pragma once

#include <keel/detail/restarts.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct Bicgstab {
  using Real = RealOf<Scalar>;
  static constexpr const char* name = "keel::bicgstab";
  static constexpr bool restarts_after_breakdown = true;

  /// Named as in van der Vorst's paper. s takes the place of r. Without a preconditioner, y is p and z is s.
  struct Vectors : Correction<Scalar> {
    Scalar *shadow, *p, *v, *t, *y, *z;
  };

  struct EndSums {
    Scalar rho;
    Real rho_terms;  ///< The sum of the magnitudes of rho's terms.
    Real residual;

    KOKKOS_FORCEINLINE_FUNCTION void operator+=(const EndSums& other) {
      rho += other.rho;
      rho_terms += other.rho_terms;
      residual += other.residual;
    }
  };

  const Context<Space>& context;
  const LinearSystem<Scalar>& system;
  Vectors vectors;

  Bicgstab(const Context<Space>& its_context, Workspace<Space>& workspace, const LinearSystem<Scalar>& its_system,
           const SolveOptions& /*options*/, Correction<Scalar> c)
      : context(its_context), system(its_system) {
    const auto take = [&] { return workspace.template take<Scalar>(c.n); };
    const bool preconditioned = system.precondition || c.inverse_diagonal != nullptr;
    Scalar* const p = take();
    vectors = {c, take(), p, take(), take(), preconditioned ? take() : p, preconditioned ? take() : c.r};
  }

  void start(int /*iterations*/) const {
    const Vectors c = vectors;
    copy_items(context.space(), c.shadow, c.r, c.n);
    product_dots<Space, Scalar>(context, c.n, c.r, c.r, &c.state->rho);
    system.sum_over_ranks(&c.state->rho);
  }

  void step(int /*iteration*/) const {
    const Vectors& c = vectors;
    update_direction();
    if (system.precondition) system.precondition(c.p, c.y);
    system.multiply({c.y, c.v, c.shadow}, &c.state->latest.dots);
    system.sum_over_ranks(&c.state->latest.dots);
    take_half_step();
    if (system.precondition) system.precondition(c.r, c.z);
    system.multiply({c.z, c.t, c.r}, &c.state->latest.dots);
    system.sum_over_ranks(&c.state->latest);
    finish_step();
  }

  void finish(int /*iterations*/) const {}

  /// p = r + beta (p - omega v). There is no omega yet in the first iteration, whose direction is r.
  KEEL_LAUNCHER void update_direction() const {
    const Vectors c = vectors;
    for_each_share(
        context, "keel::bicgstab::direction", {c.n}, KOKKOS_LAMBDA(const Share<Space>& share) {
          const Recurrence<Scalar>& state = *c.state;
          if (state.stop != Stop::not_yet) return;
          const Scalar omega = state.omega;
          const bool first = omega == Scalar{};
          const Scalar beta = first ? Scalar{} : state.rho.wy / state.previous_rho * (state.alpha / omega);
          share.each([&](Size i) {
            const Scalar p = first ? c.r[i] : c.r[i] + beta * (c.p[i] - omega * c.v[i]);
            if (c.inverse_diagonal != nullptr) c.y[i] = c.scaled(i, p);
            c.p[i] = p;
          });
        });
  }

  KOKKOS_INLINE_FUNCTION static Stop obstacle(const Recurrence<Scalar>& state) {
    if (state.stop != Stop::not_yet) return state.stop;
    if (!is_finite(state.latest.dots.wy)) return Stop::non_finite;
    return state.latest.dots.wy != Scalar{} && is_finite(state.rho.wy / state.latest.dots.wy) ? Stop::not_yet
                                                                                              : Stop::breakdown;
  }

  /// s = r - alpha v.
  KEEL_LAUNCHER void take_half_step() const {
    const Vectors c = vectors;
    reduce<Real>(
        context, "keel::bicgstab::half_step", {c.n},
        KOKKOS_LAMBDA(const Share<Space>& share) {
          if (obstacle(*c.state) != Stop::not_yet) return Real{};
          const Scalar alpha = c.state->rho.wy / c.state->latest.dots.wy;
          return share.template sum<Real>([&](Size i) {
            const Scalar s = c.r[i] - alpha * c.v[i];
            if (c.inverse_diagonal != nullptr) c.z[i] = c.scaled(i, s);
            c.r[i] = s;
            return c.norm.term(s);
          });
        },
        KOKKOS_LAMBDA(Real sum) {
          Recurrence<Scalar>& state = *c.state;
          state.stop = obstacle(state);
          if (state.stop != Stop::not_yet) return;
          state.alpha = state.rho.wy / state.latest.dots.wy;
          state.latest.half_step_terms = sum;
        });
  }

  /// t.s / t.t, or zero if the second half of the step is needless or impossible.
  KOKKOS_INLINE_FUNCTION static Scalar omega_of(const Vectors& c) {
    const Recurrence<Scalar>& state = *c.state;
    const Scalar omega = conjugate(state.latest.dots.wy) / state.latest.dots.yy;
    return c.norm.of_sum(state.latest.half_step_terms) <= state.target || !is_finite(omega) ? Scalar{} : omega;
  }

  /// d += alpha y + omega z, and r = s - omega t.
  KEEL_LAUNCHER void finish_step() const {
    const Vectors c = vectors;
    reduce_rows<EndSums>(
        context, "keel::bicgstab::finish_step", system,
        KOKKOS_LAMBDA(const Share<Space>& share) {
          if (c.state->stop != Stop::not_yet) return EndSums{};
          const Scalar alpha = c.state->alpha;
          const Scalar omega = omega_of(c);
          const bool whole = omega != Scalar{};
          return share.template sum<EndSums>([&](Size i) {
            const Scalar r = whole ? c.r[i] - omega * c.t[i] : c.r[i];
            const Scalar rho = conjugate(c.shadow[i]) * r;
            c.d[i] += whole ? alpha * c.y[i] + omega * c.z[i] : alpha * c.y[i];
            c.r[i] = r;
            return EndSums{rho, magnitude(real_part(rho)) + magnitude(imag_part(rho)), c.norm.term(r)};
          });
        },
        KOKKOS_LAMBDA(const EndSums& sums) {
          Recurrence<Scalar>& state = *c.state;
          if (state.stop != Stop::not_yet) return;
          state.omega = omega_of(c);
          state.previous_rho = state.rho.wy;
          state.rho.wy = sums.rho;
          const bool rho_is_noise = magnitude(sums.rho) <= unit_roundoff<Real> * sums.rho_terms;
          const Stop otherwise = state.omega == Scalar{} || rho_is_noise ? Stop::breakdown : Stop::not_yet;
          state.end_iteration(c.norm.of_sum(sums.residual),
                              is_finite(state.latest.dots.yy) ? otherwise : Stop::non_finite);
        });
  }
};

template <class Space, class Scalar>
SolveResult solve_by_bicgstab(const Context<Space>& context, const LinearSystem<Scalar>& system,
                              const SolveOptions& options) {
  return solve_with<Bicgstab<Space, Scalar>>(context, system, options);
}

KEEL_READY_MADE(solve_by_bicgstab)

}  // namespace keel::detail
