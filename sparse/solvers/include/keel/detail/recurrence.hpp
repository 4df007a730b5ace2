// What the Krylov methods share. A method solves A d = r from d = 0, for an r of norm near 1.
// Its scalars stay in the space. Once `stop` is set its kernels change nothing, so the host may notice that late.
#pragma once

#include <keel/detail/linear_system.hpp>
#include <keel/solve_options.hpp>

namespace keel::detail {

enum class Stop { not_yet, reached, breakdown, non_finite };

/// The host must look at least this often, or it misses residuals.
inline constexpr int residuals_kept = 32;

template <class Scalar>
struct Recurrence {
  using Real = RealOf<Scalar>;
  Stop stop;
  int iterations;
  Real target;
  Real residuals[residuals_kept];  ///< That of iteration k is at k modulo the length.

  ProductDots<Scalar> dots;  ///< Of the latest product with A.
  ProductDots<Scalar> rho;   ///< In its `wy`.
  Scalar previous_rho;
  Scalar alpha;
  Scalar omega;
  bool half_step_suffices;

  KOKKOS_INLINE_FUNCTION void end_iteration(Real residual, Stop otherwise) {
    residuals[++iterations % residuals_kept] = residual;
    stop = !is_finite(residual) ? Stop::non_finite : residual <= target ? Stop::reached : otherwise;
  }
};

/// The residual's norm as a plain sum. The scaling of r keeps it far from overflow and underflow.
template <class Scalar>
struct ResidualNorm {
  using Real = RealOf<Scalar>;
  Norm norm;

  KOKKOS_FORCEINLINE_FUNCTION Real term(const Scalar& r) const {
    return norm == Norm::two ? squared_magnitude(r) : magnitude(r);
  }
  KOKKOS_FORCEINLINE_FUNCTION Real of_sum(Real sum) const { return norm == Norm::two ? square_root(sum) : sum; }
};

/// What the driver gives a method. Kernels capture it.
template <class Scalar>
struct Correction {
  Size n;
  Scalar* r;
  Scalar* d;
  Recurrence<Scalar>* state;
  ResidualNorm<Scalar> norm;
  const Scalar* inverse_diagonal;

  /// The diagonal preconditioner, if there is one.
  KOKKOS_FORCEINLINE_FUNCTION Scalar scaled(Size i, const Scalar& value) const {
    return inverse_diagonal != nullptr ? inverse_diagonal[i] * value : value;
  }
};

}  // namespace keel::detail
