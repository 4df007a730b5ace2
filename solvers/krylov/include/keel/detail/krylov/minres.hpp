// Preconditioned MINRES (Paige and Saunders, 1975), for a Hermitian A and a positive definite M. The Lanczos vectors u
// are kept unnormalised, with z = M u and beta^2 = u.z. From u = r, each iteration is
//   q = A z;  alpha = z.q / beta^2
//   next u = (q - alpha u) / beta - (beta / previous beta) previous u
//   a plane rotation (c, s) of the tridiagonal matrix's new column, which gives it epsilon, delta and gamma
//   w = (z / beta - epsilon w'' - delta w') / gamma;  d += phi w;  r = s^2 r - (phi / gamma) next u
// It takes three kernels: the product, with z.q; the next u, with its beta; and the update, with the norm of r.
#pragma once

#include <keel/detail/krylov/recurrence.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct Minres {
  using Real = RealOf<Scalar>;
  static constexpr int parts = 3;
  static constexpr bool restarts_after_breakdown = false;
  static constexpr bool squares_operator = true;
  static constexpr bool keeps_last_iterate = false;
  static constexpr bool resumes = false;

  struct State : Progress<Real> {
    ProductDots<Scalar> product;  ///< z.q is its `wy`.
    Real beta;
    Real previous_beta;
    Real cosine;
    Real sine;
    Real phi_bar;
    Real delta_bar;
    Real next_epsilon;
    Real epsilon;
    Real delta;
    Real gamma;
    Real phi;
    Real operator_norm;
    /// Whether r has come near a null vector of A. From then on it can fall while the true residual rises, so the
    /// iterate that was saved last is kept.
    bool drifts;

    KOKKOS_INLINE_FUNCTION Real alpha() const { return real_part(product.wy) / beta / beta; }

    /// Takes u.z for the first vector, or for the next.
    KOKKOS_INLINE_FUNCTION void take_square(Real square, bool first) {
      if (this->stop != Stop::not_yet) return;
      const Real next_beta = square_root(max<Real>(square, 0));
      if (first) {
        cosine = -1;
        phi_bar = gamma = next_beta;
      } else {
        const Real gamma_bar = sine * delta_bar - cosine * alpha();
        delta = cosine * delta_bar + sine * alpha();
        epsilon = next_epsilon;
        next_epsilon = sine * next_beta;
        delta_bar = -cosine * next_beta;
        gamma = magnitude(Kokkos::complex<Real>(gamma_bar, next_beta));
        cosine = gamma_bar / gamma;
        sine = next_beta / gamma;
        phi = cosine * phi_bar;
        phi_bar *= sine;
        operator_norm = max(operator_norm, gamma);
        const Real gain_on_r = magnitude(Kokkos::complex<Real>(gamma_bar, delta_bar));
        drifts = drifts || gain_on_r < 16 * square_root(unit_roundoff<Real>) * operator_norm;
      }
      previous_beta = beta;
      beta = next_beta;
      this->stop = !is_finite(square) ? Stop::non_finite : square < 0 || gamma == 0 ? Stop::breakdown : Stop::not_yet;
    }
  };

  struct TakeSquare {
    State* state;
    bool first;
    KOKKOS_INLINE_FUNCTION void operator()(Real square) const { state->take_square(square, first); }
  };

  const System<Space, Scalar>& system;
  Correction<Scalar, State> correction;
  Scalar* q;
  /// The newer of each pair is first. A step overwrites the older, and then exchanges them.
  std::pair<Scalar*, Scalar*> u;
  std::pair<Scalar*, Scalar*> z;
  std::pair<Scalar*, Scalar*> w;
  SavedIterate<Real> saved;

  Minres(const System<Space, Scalar>& its_system, Workspace<Space>& workspace, const SolveOptions& /*options*/,
         Correction<Scalar, State> c)
      : system(its_system), correction(c), q(workspace.template take<Scalar>(c.n)) {
    const auto take = [&] { return workspace.template take<Scalar>(c.n); };
    u = {take(), take()};
    z = {take(), take()};
    w = {take(), take()};
  }

  void start(int /*iterations*/) {
    saved.forget();
    const std::array<Scalar*, 3> older{u.first, w.first, w.second};
    for (Scalar* const vector : older) fill<Space, Scalar>(system.context, {vector, correction.n}, Scalar{});
    next_lanczos_vector(true);
    if (system.general) system.precondition(u.second, z.second);
    take_lanczos_vector(true);
  }

  void step(int /*iteration*/, int part) {
    if (part == 0) {
      system.ask_to_multiply({z.first, q, z.first}, &correction.state->product);
    } else if (part == 1) {
      system.sum_over_ranks(&correction.state->product);
      next_lanczos_vector(false);
      if (system.general) system.ask_to_precondition(u.second, z.second);
    } else {
      take_lanczos_vector(false);
      update();
    }
  }

  void finish(int /*iterations*/) const {}

  bool recall(double bound) { return saved.recall(system.context, correction.state, bound); }

  /// The first is r. Without a general M, this makes z and u.z too.
  KEEL_LAUNCHER void next_lanczos_vector(bool first) const {
    const auto c = correction;
    const bool fused = !system.general;
    const Scalar* const product = q;
    const Scalar* const current = u.first;
    Scalar* const next = u.second;
    Scalar* const preconditioned = z.second;
    const auto make = KOKKOS_LAMBDA(const Share<Space>& share) {
      const State& state = *c.state;
      if (state.stop != Stop::not_yet) return Real{};
      if (!first && !state.drifts && state.saves_iterate()) share.each([&](Size i) { c.saved[i] = c.d[i]; });
      const Real scale = first ? 0 : 1 / state.beta;
      const Real alpha = first ? 0 : state.alpha();
      const Real ratio = state.previous_beta > 0 ? state.beta / state.previous_beta : 0;
      return share.template sum<Real>([&](Size i) {
        const Scalar entry = first ? c.r[i] : scale * (product[i] - alpha * current[i]) - ratio * next[i];
        next[i] = entry;
        return fused ? real_part(conjugate(entry) * (preconditioned[i] = c.scaled(i, entry))) : Real{};
      });
    };
    if (fused) {
      reduce_rows<Real>(system, "keel::minres::lanczos", make, TakeSquare{c.state, first});
    } else {
      for_each_share(system.context, "keel::minres::lanczos", {c.n}, make);
    }
  }

  /// Makes it the newest. Under a general M, this takes u.z.
  KEEL_LAUNCHER void take_lanczos_vector(bool first) {
    const Scalar* const next = u.second;
    const Scalar* const preconditioned = z.second;
    if (system.general) {
      reduce_rows<Real>(
          system, "keel::minres::beta",
          KOKKOS_LAMBDA(const Share<Space>& share) {
            return share.template sum<Real>([&](Size i) { return real_part(conjugate(next[i]) * preconditioned[i]); });
          },
          TakeSquare{correction.state, first});
    }
    std::swap(u.first, u.second);
    std::swap(z.first, z.second);
  }

  KEEL_LAUNCHER void update() {
    const auto c = correction;
    const Scalar* const next_u = u.first;
    const Scalar* const used_z = z.second;
    const Scalar* const newer = w.first;
    Scalar* const direction = w.second;
    reduce_rows<Real>(
        system, "keel::minres::update",
        KOKKOS_LAMBDA(const Share<Space>& share) {
          const State& state = *c.state;
          if (state.stop != Stop::not_yet) return Real{};
          const Real of_z = 1 / state.previous_beta / state.gamma;
          const Real of_older = state.epsilon / state.gamma;
          const Real of_newer = state.delta / state.gamma;
          const Real phi = state.phi;
          const Real of_r = state.sine * state.sine;
          const Real of_u = phi / state.gamma;
          return share.template sum<Real>([&](Size i) {
            direction[i] = of_z * used_z[i] - of_older * direction[i] - of_newer * newer[i];
            c.d[i] += phi * direction[i];
            return c.norm.term(c.r[i] = of_r * c.r[i] - of_u * next_u[i]);
          });
        },
        KOKKOS_LAMBDA(Real sum) {
          State& state = *c.state;
          if (state.stop == Stop::not_yet)
            state.end_iteration(c.norm.of_sum(sum), state.beta > 0 ? Stop::not_yet : Stop::reached);
        });
    std::swap(w.first, w.second);
  }
};

}  // namespace keel::detail
