// Right-preconditioned BiCGStab (van der Vorst). From d = 0 and p = shadow = r, with rho = shadow.r, each iteration is
//   y = M p;  v = A y;  alpha = rho / shadow.v;  s = r - alpha v
//   z = M s;  t = A z;  omega = t.s / t.t
//   d += alpha y + omega z;  r = s - omega t
//   p = r + (next rho / rho) (alpha / omega) (p - omega v)
// It takes five kernels, two of them products with their dots.
#pragma once

#include <keel/detail/krylov/recurrence.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct Bicgstab {
  using Real = RealOf<Scalar>;
  static constexpr int parts = 5;
  static constexpr bool restarts_after_breakdown = true;
  static constexpr bool squares_operator = true;
  static constexpr bool keeps_last_iterate = false;
  static constexpr bool resumes = false;

  struct State : Progress<Real> {
    /// These are summed over the ranks together.
    struct {
      ProductDots<Scalar> dots;  ///< Of the latest product with A.
      Real half_step_terms;      ///< Of the norm of s.
    } latest;
    ProductDots<Scalar> rho;  ///< In its `wy`.
    Scalar previous_rho;
    Scalar alpha;
    Scalar omega;

    KOKKOS_INLINE_FUNCTION Stop stop_reason() const {
      if (this->stop != Stop::not_yet) return this->stop;
      if (!is_finite(latest.dots.wy)) return Stop::non_finite;
      return latest.dots.wy != Scalar{} && is_finite(rho.wy / latest.dots.wy) ? Stop::not_yet : Stop::breakdown;
    }
  };

  /// s takes the place of r. y has an array of its own under a general preconditioner alone, and otherwise takes the
  /// place of p. Without any, z is s.
  struct Vectors : Correction<Scalar, State> {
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

  const System<Space, Scalar>& system;
  Vectors vectors{};
  bool takes_second_half = true;
  SavedIterate<Real> saved;

  Bicgstab(const System<Space, Scalar>& its_system, Workspace<Space>& workspace, const SolveOptions& /*options*/,
           Correction<Scalar, State> c)
      : system(its_system) {
    const auto take = [&] { return workspace.template take<Scalar>(c.n); };
    static_cast<Correction<Scalar, State>&>(vectors) = c;
    for (Scalar** vector : {&vectors.shadow, &vectors.p, &vectors.v, &vectors.t}) *vector = take();
    vectors.y = system.general ? take() : vectors.p;
    vectors.z = system.general || c.inverse_diagonal != nullptr ? take() : c.r;
  }

  KEEL_LAUNCHER void start(int /*iterations*/) {
    const Vectors c = vectors;
    saved.forget();
    for_each(
        system.context.space(), "keel::bicgstab::start", c.n, KOKKOS_LAMBDA(Size i) {
          c.shadow[i] = c.r[i];
          c.p[i] = c.scaled(i, c.r[i]);
        });
    product_dots<Space, Scalar>(system.context, c.n, c.r, c.r, &c.state->rho);
    system.sum_over_ranks(&c.state->rho);
  }

  void step(int iteration, int part) {
    const Vectors& c = vectors;
    auto& latest = c.state->latest;
    if (part == 0) {
      if (system.general) system.ask_to_precondition(c.p, c.y);
    } else if (part == 1) {
      system.ask_to_multiply({c.y, c.v, c.shadow}, &latest.dots);
    } else if (part == 2) {
      system.sum_over_ranks(&latest.dots);
      take_half_step();
      takes_second_half = system.cheap || needs_second_half();
      if (takes_second_half && system.general) system.ask_to_precondition(c.r, c.z);
    } else if (part == 3) {
      if (takes_second_half) system.ask_to_multiply({c.z, c.t, c.r}, &latest.dots);
    } else {
      if (takes_second_half) system.cheap ? system.sum_over_ranks(&latest) : system.sum_over_ranks(&latest.dots);
      sum_residual();
      update_vectors(iteration);
    }
  }

  void finish(int /*iterations*/) const {}

  bool recall(double bound) { return saved.recall(system.context, vectors.state, bound); }

  /// Waits for the norm of s.
  [[nodiscard]] bool needs_second_half() const {
    system.sum_over_ranks(&vectors.state->latest.half_step_terms);
    const State seen = fetch(system.context.space(), vectors.state);
    return seen.stop == Stop::not_yet && !(vectors.norm.of_sum(seen.latest.half_step_terms) <= seen.target);
  }

  /// s = r - alpha v.
  KEEL_LAUNCHER void take_half_step() const {
    const Vectors c = vectors;
    reduce<Real>(
        system.context, "keel::bicgstab::half_step", {c.n},
        KOKKOS_LAMBDA(const Share<Space>& share) {
          if (c.state->stop_reason() != Stop::not_yet) return Real{};
          const Scalar alpha = c.state->rho.wy / c.state->latest.dots.wy;
          return share.template sum<Real>([&](Size i) {
            const Scalar s = c.r[i] - alpha * c.v[i];
            if (c.inverse_diagonal != nullptr) c.z[i] = c.scaled(i, s);
            c.r[i] = s;
            return c.norm.term(s);
          });
        },
        KOKKOS_LAMBDA(Real sum) {
          State& state = *c.state;
          state.stop = state.stop_reason();
          if (state.stop != Stop::not_yet) return;
          state.alpha = state.rho.wy / state.latest.dots.wy;
          state.latest.half_step_terms = sum;
        });
  }

  /// t.s / t.t, or zero if the second half of the step is needless or impossible.
  KOKKOS_INLINE_FUNCTION static Scalar omega_of(const Vectors& c) {
    const State& state = *c.state;
    const Scalar omega = conjugate(state.latest.dots.wy) / state.latest.dots.yy;
    return c.norm.of_sum(state.latest.half_step_terms) <= state.target || !is_finite(omega) ? Scalar{} : omega;
  }

  /// The sums over r = s - omega t, which is not stored yet.
  KEEL_LAUNCHER void sum_residual() const {
    const Vectors c = vectors;
    reduce_rows<EndSums>(
        system, "keel::bicgstab::residual",
        KOKKOS_LAMBDA(const Share<Space>& share) {
          if (c.state->stop != Stop::not_yet) return EndSums{};
          const Scalar omega = omega_of(c);
          const bool whole = omega != Scalar{};
          return share.template sum<EndSums>([&](Size i) {
            const Scalar r = whole ? c.r[i] - omega * c.t[i] : c.r[i];
            const Scalar rho = conjugate(c.shadow[i]) * r;
            return EndSums{rho, magnitude(real_part(rho)) + magnitude(imag_part(rho)), c.norm.term(r)};
          });
        },
        KOKKOS_LAMBDA(const EndSums& sums) {
          State& state = *c.state;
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

  /// d += alpha y + omega z, r = s - omega t and p = r + beta (p - omega v), in one pass.
  KEEL_LAUNCHER void update_vectors(int iteration) const {
    const Vectors c = vectors;
    for_each_share(
        system.context, "keel::bicgstab::update", {c.n}, KOKKOS_LAMBDA(const Share<Space>& share) {
          const State& state = *c.state;
          if (state.iterations != iteration) return;
          const Scalar alpha = state.alpha;
          const Scalar omega = state.omega;
          if (omega == Scalar{}) {
            share.each([&](Size i) { c.d[i] += alpha * c.y[i]; });
            return;
          }
          const Scalar beta = state.rho.wy / state.previous_rho * (alpha / omega);
          share.each([&](Size i) {
            const Scalar z = c.y == c.p ? c.scaled(i, c.r[i]) : c.z[i];
            const Scalar r = c.r[i] - omega * c.t[i];
            const Scalar p = c.scaled(i, r - beta * omega * c.v[i]) + beta * c.p[i];
            c.d[i] += alpha * c.y[i] + omega * z;
            c.r[i] = r;
            c.p[i] = p;
          });
          if (state.saves_iterate()) share.each([&](Size i) { c.saved[i] = c.d[i]; });
        });
  }
};

}  // namespace keel::detail
