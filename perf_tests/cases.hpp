// The benchmarks' inputs.
#pragma once

#include "harness.hpp"
#include "inputs.hpp"

namespace keel::perf {

/// Calls `add(Real{})` for the precision that the settings ask for.
template <class Add>
void with_real(const Settings& settings, const Add& add) {
  tools::with_scalar(settings.precision, false, [&](auto zero) {
    if constexpr (!detail::is_complex<decltype(zero)>) add(zero);
  });
}

/// The generator of a named case, at the size for this kind of machine.
inline std::string generator_of(const std::string& name) {
  const std::map<std::string, std::pair<const char*, const char*>> gpu_and_cpu{
      {"laplace2d", {"laplace2d:4000", "laplace2d:2000"}},
      {"laplace2d_small", {"laplace2d:200", "laplace2d:200"}},
      {"laplace3d27", {"laplace3d27:150", "laplace3d27:90"}},
      {"fem3", {"fem3:72", "fem3:42"}},
      {"mesh", {"mesh:4000000", "mesh:1000000"}},
      {"powerlaw", {"powerlaw:22", "powerlaw:20"}}};
  return on_gpu ? gpu_and_cpu.at(name).first : gpu_and_cpu.at(name).second;
}

template <class Real>
Vector<Real> new_vector(Size n) {
  const auto x = detail::allocate<Real, detail::DefaultMemory>("vector", n);
  Kokkos::deep_copy(x, Real{});
  return x;
}

/// Uniform on (-1, 1).
template <class Real>
KEEL_LAUNCHER Vector<Real> randomised(const Vector<Real>& x, std::uint64_t seed) {
  detail::for_each(
      Space(), "randomise", static_cast<Size>(x.size()),
      KOKKOS_LAMBDA(Size i) { x(i) = static_cast<Real>(2 * detail::random_uniform(seed, i) - 1); });
  return x;
}

/// Makes a symmetric pattern, with its diagonal stored, a graph Laplacian with random weights and a small shift.
template <class Real>
KEEL_LAUNCHER void make_random_laplacian(const CsrMatrix<Real>& matrix) {
  const auto A = detail::arrays_of(matrix);
  Real* const values = matrix.values().data();
  detail::for_each(
      Space(), "random_laplacian", A.rows, KOKKOS_LAMBDA(Size row) {
        Real diagonal = 1e-3F;
        for (Size k = A.start(row); k < A.start(row + 1); ++k) {
          const Size edge = detail::min(row, A.column(k)) * A.cols + detail::max(row, A.column(k));
          values[k] = A.column(k) == row ? 0 : static_cast<Real>(-0.5 - detail::random_uniform(3, edge));
          diagonal -= values[k];
        }
        values[A.find(row, row)] = diagonal;
      });
}

}  // namespace keel::perf
