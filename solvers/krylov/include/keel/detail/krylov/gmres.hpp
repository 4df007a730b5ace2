// Right-preconditioned GMRES (Saad and Schultz), for one cycle: the driver's own restarts are GMRES's.
// From v_0 = r / ||r||, iteration j is
//   w = A M v_j;  h = V^H w;  w -= V h;  v_(j+1) = w / ||w||
// which adds the column (h, ||w||) to a Hessenberg matrix H. At the end, d = M V y, where y minimises
// ||H y - ||r|| e_0||. The flexible form (Saad, 1993) keeps each z_j = M v_j, and takes d = Z y, so M may vary.
//
// The subtraction of classical Gram-Schmidt is fused with a second round of dots, which measure what it left. They are
// subtracted too if they pass the square root of the unit roundoff, which keeps V as orthogonal as GMRES needs.
#pragma once

#include <keel/detail/krylov/arnoldi_basis.hpp>
#include <keel/detail/krylov/recurrence.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct Gmres {
  using Real = RealOf<Scalar>;
  static constexpr int parts = 3;
  static constexpr bool restarts_after_breakdown = false;
  static constexpr bool squares_operator = true;
  static constexpr bool keeps_last_iterate = false;
  static constexpr bool resumes = false;
  static constexpr int dots_per_kernel = on_cpu<Space> ? 32 : 16;
  /// So many rows of the whole basis stay in a core's cache between the subtraction and the dots.
  static constexpr Size rows_per_task = 2048;
  static constexpr int vectors_per_allocation = 32;

  struct State : Progress<Real> {
    ProductDots<Scalar> unused_dots;
    Real newest_length;
    bool subtracts_again;
  };

  struct Arrays : Correction<Scalar, State> {
    ArnoldiBasis<Scalar> basis;
    Scalar* z;  ///< The newest vector of the basis, preconditioned.
    Scalar* first_dots;
    Scalar* second_dots;
    Real norm_bound;  ///< Of the chosen norm, over the 2-norm that GMRES knows.
  };

  const System<Space, Scalar>& system;
  Workspace<Space>& workspace;
  int length;     ///< Of a cycle.
  Size z_offset;  ///< In the flexible form, z_j lies this far before v_j. Otherwise it is 0.
  bool flexible;
  Arrays arrays{};
  std::vector<Scalar*> vectors;  ///< Those that the basis has so far.
  int iterations_before = 0;
  int columns = 0;  ///< Of the iterate that was made last.

  Gmres(const System<Space, Scalar>& its_system, Workspace<Space>& its_workspace, const SolveOptions& options,
        Correction<Scalar, State> c)
      : system(its_system),
        workspace(its_workspace),
        length(static_cast<int>(min<Size>(min(options.restart, options.max_iterations), system.global_rows))),
        z_offset((options.flexible || system.varies) && system.general ? round_up(c.n, 32) : 0),
        flexible((options.flexible || system.varies) && system.general) {
    const Size most = length + Size{1};
    static_cast<Correction<Scalar, State>&>(arrays) = c;
    arrays.basis.n = c.n;
    arrays.basis.vectors = workspace.template take<Scalar*>(most);
    arrays.basis.cosines = workspace.template take<Scalar>(most);
    arrays.basis.sines = workspace.template take<Real>(most);
    arrays.basis.rotated_rhs = workspace.template take<Scalar>(most);
    arrays.basis.residuals = workspace.template take<Real>(most);
    arrays.z = workspace.template take<Scalar>(c.n);
    arrays.first_dots = workspace.template take<Scalar>(round_up(most, dots_per_kernel));
    arrays.second_dots = workspace.template take<Scalar>(round_up(most, dots_per_kernel));
    arrays.norm_bound = static_cast<Real>(options.norm == Norm::two ? 1 : std::sqrt(system.global_rows));
    grow_basis();
  }

  /// The basis takes memory as the cycle needs it, so a long restart costs nothing unless it is used.
  KEEL_LAUNCHER void grow_basis() {
    system.note_new_workspace();
    const auto first = static_cast<Size>(vectors.size());
    const Size count = min<Size>(flexible ? min<Size>(first + 2, vectors_per_allocation) : vectors_per_allocation,
                                 length + Size{1} - first);
    const Size stride = z_offset + round_up(arrays.n + first + count, 32);
    Scalar* const memory = workspace.template take<Scalar>(count * stride) + z_offset;
    for (Size k = 0; k < count; ++k) vectors.push_back(memory + k * stride);
    Scalar** const table = arrays.basis.vectors + first;
    for_each(
        system.context.space(), "keel::gmres::grow", count, KOKKOS_LAMBDA(Size k) { table[k] = memory + k * stride; });
  }

  KEEL_LAUNCHER void start(int iterations) {
    const Arrays c = arrays;
    iterations_before = iterations;
    copy_items(system.context.space(), vectors[0], c.r, c.n);
    take_dots(0, nullptr, c.first_dots);
    for_each(
        system.context.space(), "keel::gmres::start", 1, KOKKOS_LAMBDA(Size) {
          c.state->newest_length = square_root(real_part(c.first_dots[0]));
          c.basis.rotated_rhs[0] = c.state->newest_length;
        });
    normalise(0);
  }

  void step(int iteration, int part) {
    const Arrays& c = arrays;
    const int newest = iteration - iterations_before;
    if (newest > length) return;
    Scalar* const z = flexible ? vectors[newest - 1] - z_offset : c.z;
    if (part == 0) {
      if (newest == static_cast<int>(vectors.size())) on_all_ranks(system.ranks, [&] { grow_basis(); });
      if (system.general) system.ask_to_precondition(vectors[newest - 1], z);
    } else if (part == 1) {
      system.ask_to_multiply({z, vectors[newest], z}, &c.state->unused_dots);
    } else {
      take_dots(newest, nullptr, c.first_dots);
      take_dots(newest, c.first_dots, c.second_dots);
      rotate(newest - 1);
      if (newest < length) normalise(newest);
    }
  }

  void finish(int iterations) {
    columns = iterations - iterations_before;
    combine(arrays.d);
  }

  /// On a singular system the last columns can spoil y, while the residuals still seem to fall.
  bool recall(double bound) {
    if (columns <= 1 || !(fetch(system.context.space(), arrays.basis.residuals + columns - 1) < bound)) return false;
    --columns;
    combine(arrays.saved);
    return true;
  }

  /// The dots of the newest vector with the basis and with itself, after `removed` times the basis is subtracted.
  KEEL_LAUNCHER void take_dots(int newest, const Scalar* removed, Scalar* dots) const {
    using Sums = Several<Scalar, dots_per_kernel>;
    const Arrays c = arrays;
    Scalar* const w = vectors[newest];
    for (int first = 0; first <= newest; first += dots_per_kernel) {
      reduce<Sums>(
          system.context, "keel::gmres::dots", {c.n, rows_per_task},
          KOKKOS_LAMBDA(const Share<Space>& share) {
            Sums sums{};
            if (c.state->stop != Stop::not_yet) return sums;
            if (removed != nullptr && first == 0) c.basis.subtract(share, w, removed, newest);
            c.basis.dots(share, w, first, min(newest + 1 - first, int{dots_per_kernel}), sums.item);
            return sums;
          },
          StoreAt<Sums>{reinterpret_cast<Sums*>(dots + first)});
    }
    system.sum_over_ranks(dots, newest + 1);
  }

  /// Adds column j to the least-squares problem. The second dots are tiny, so Pythagoras gives the length of what they
  /// will leave.
  KEEL_LAUNCHER void rotate(int j) const {
    const Arrays c = arrays;
    const Stop otherwise = j + 1 == length ? Stop::cycle_end : Stop::not_yet;
    for_each(
        system.context.space(), "keel::gmres::rotate", 1, KOKKOS_LAMBDA(Size) {
          State& state = *c.state;
          if (state.stop != Stop::not_yet) return;
          Scalar* const h = c.basis.column(j);
          Real square = real_part(c.second_dots[j + 1]);
          Real left = 0;
          for (int i = 0; i <= j; ++i) left += squared_magnitude(c.second_dots[i]);
          state.subtracts_again = !(left <= unit_roundoff<Real> * square);
          for (int i = 0; i <= j; ++i) h[i] = c.first_dots[i] + (state.subtracts_again ? c.second_dots[i] : Scalar{});
          if (state.subtracts_again) square -= left;
          state.newest_length = square_root(max<Real>(square, 0));
          if (!is_finite(square)) {
            state.stop = Stop::non_finite;
          } else if (!c.basis.add_column(j, state.newest_length)) {
            state.stop = Stop::breakdown;
          } else {
            state.end_iteration(c.norm_bound * c.basis.residuals[j + 1], otherwise);
          }
        });
  }

  KEEL_LAUNCHER void normalise(int newest) const {
    const Arrays c = arrays;
    Scalar* const v = vectors[newest];
    const bool fused = !system.general;
    for_each_share(
        system.context, "keel::gmres::normalise", {c.n}, KOKKOS_LAMBDA(const Share<Space>& share) {
          if (c.state->stop != Stop::not_yet) return;
          const Real scale = 1 / c.state->newest_length;
          if (c.state->subtracts_again) c.basis.subtract(share, v, c.second_dots, newest);
          share.each([&](Size i) {
            v[i] *= scale;
            if (fused) c.z[i] = c.scaled(i, v[i]);
          });
        });
  }

  /// out = M V y, or Z y.
  KEEL_LAUNCHER void combine(Scalar* out) const {
    const char* const label = "keel::gmres::combine";
    const Arrays c = arrays;
    const int count = columns;
    Scalar* const y = c.first_dots;
    const bool preconditions = system.general && !flexible;
    const Size offset = z_offset;
    Scalar* const sum = preconditions ? c.z : out;
    for_each(system.context.space(), label, 1, KOKKOS_LAMBDA(Size) { c.basis.solve(count, y); });
    for_each(
        system.context.space(), label, c.n,
        KOKKOS_LAMBDA(Size i) { sum[i] = c.scaled(i, c.basis.combination(i - offset, y, count)); });
    if (preconditions) system.precondition(c.z, out);
  }
};

}  // namespace keel::detail
