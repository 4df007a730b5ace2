// One spelling for arithmetic on real and complex scalars, on host and device.
#pragma once

#include <keel/detail/core/kokkos.hpp>

#include <cmath>
#include <cstring>
#include <limits>

namespace keel::detail {

template <class T>
inline constexpr bool is_complex = false;
template <class R>
inline constexpr bool is_complex<Kokkos::complex<R>> = true;

template <class T>
struct RealPart {
  using type = T;
};
template <class R>
struct RealPart<Kokkos::complex<R>> {
  using type = R;
};
template <class T>
using RealOf = typename RealPart<T>::type;

template <class R>
inline constexpr R unit_roundoff = std::numeric_limits<R>::epsilon() / 2;
template <class T>
inline constexpr T largest = std::numeric_limits<T>::max();
/// The largest Size that an Integer holds.
template <class Integer>
inline constexpr Size largest_size =
    sizeof(Integer) < sizeof(Size) ? static_cast<Size>(largest<Integer>) : largest<Size>;

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
KOKKOS_INLINE_FUNCTION constexpr T max(T a, T b) {
  return a < b ? b : a;
}

KOKKOS_INLINE_FUNCTION constexpr Size divide_up(Size n, Size divisor) { return (n + divisor - 1) / divisor; }
KOKKOS_INLINE_FUNCTION constexpr Size round_up(Size n, Size multiple) { return divide_up(n, multiple) * multiple; }

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(To));
  return to;
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> real_part(const T& x) {
  if constexpr (is_complex<T>) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> imag_part([[maybe_unused]] const T& x) {
  if constexpr (is_complex<T>) {
    return x.imag();
  } else {
    return 0;
  }
}

/// A real T takes the real part alone.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T from_parts(RealOf<T> real, [[maybe_unused]] RealOf<T> imag) {
  if constexpr (is_complex<T>) {
    return T(real, imag);
  } else {
    return real;
  }
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate(const T& x) {
  return from_parts<T>(real_part(x), -imag_part(x));
}

template <class T>
KOKKOS_FORCEINLINE_FUNCTION T conjugate_if(bool condition, const T& x) {
  return condition ? conjugate(x) : x;
}

KOKKOS_FORCEINLINE_FUNCTION float square_root(float x) { return ::sqrtf(x); }
KOKKOS_FORCEINLINE_FUNCTION double square_root(double x) { return ::sqrt(x); }

KOKKOS_FORCEINLINE_FUNCTION float magnitude(float x) { return ::fabsf(x); }
KOKKOS_FORCEINLINE_FUNCTION double magnitude(double x) { return ::fabs(x); }
KOKKOS_FORCEINLINE_FUNCTION float magnitude(const Kokkos::complex<float>& x) { return ::hypotf(x.real(), x.imag()); }
KOKKOS_FORCEINLINE_FUNCTION double magnitude(const Kokkos::complex<double>& x) { return ::hypot(x.real(), x.imag()); }

template <class T>
KOKKOS_FORCEINLINE_FUNCTION RealOf<T> squared_magnitude(const T& x) {
  if constexpr (is_complex<T>) {
    return x.real() * x.real() + x.imag() * x.imag();
  } else {
    return x * x;
  }
}

/// c - a conj(b). Written out, a complex one is four fused operations, where the operators give six.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T minus_outer(const T& c, const T& a, const T& b) {
  if constexpr (is_complex<T>) {
    return {c.real() - a.real() * b.real() - a.imag() * b.imag(), c.imag() - a.imag() * b.real() + a.real() * b.imag()};
  } else {
    return c - a * b;
  }
}

// These read the exponent's bits, because -ffast-math turns std::isfinite into `true`.
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(float x) { return (bit_cast<std::uint32_t>(x) >> 23U & 0xffU) != 0xffU; }
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(double x) { return (bit_cast<std::uint64_t>(x) >> 52U & 0x7ffU) != 0x7ffU; }
template <class R>
KOKKOS_FORCEINLINE_FUNCTION bool is_finite(const Kokkos::complex<R>& x) {
  return is_finite(x.real()) && is_finite(x.imag());
}

template <class Scalar>
using SingleOf = std::conditional_t<is_complex<Scalar>, Kokkos::complex<float>, float>;
template <class Scalar>
using DoubleOf = std::conditional_t<is_complex<Scalar>, Kokkos::complex<double>, double>;

/// `factor` times x, rounded once to the precision of To.
template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To rounded_to(const From& x, double factor) {
  using Real = RealOf<To>;
  return from_parts<To>(static_cast<Real>(real_part(x) * factor), static_cast<Real>(imag_part(x) * factor));
}

/// The larger of the magnitudes of x's two parts.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION RealOf<Scalar> largest_part(const Scalar& x) {
  return max(magnitude(real_part(x)), magnitude(imag_part(x)));
}

/// The power of two at or below `size`, within the range in which its inverse is finite too.
KOKKOS_FORCEINLINE_FUNCTION double unit_for(double size) {
  const auto exponent = bit_cast<std::uint64_t>(size) >> 52U & 0x7ffU;
  return bit_cast<double>(min<std::uint64_t>(max<std::uint64_t>(exponent, 1), 0x7fd) << 52U);
}

}  // namespace keel::detail
