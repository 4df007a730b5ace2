// Sums of products without any rounding, in integer arithmetic: the oracle for every error bound.
#pragma once

#include "vectors.hpp"

#include <keel/modes.hpp>

#include <array>

namespace keel::test {

/// A fixed-point number wide enough for products of three doubles between 2^-200 and 2^200.
class ExactReal {
 public:
  void add(double a, double b = 1, double c = 1) {
    const double term = a * b * c;
    magnitudes_ += std::abs(term);
    if (term == 0) return;
    const auto [i, i_exponent] = split(a);
    const auto [j, j_exponent] = split(b);
    const auto [k, k_exponent] = split(c);
    const int position = i_exponent + j_exponent + k_exponent + bias;
    const std::int64_t sign = term < 0 ? -1 : 1;
    for (int p = 0; p < 3; ++p) {
      for (int q = 0; q < 3; ++q) {
        for (int r = 0; r < 3; ++r) add_at(sign, digit(i, p) * digit(j, q) * digit(k, r), position + 18 * (p + q + r));
      }
    }
  }

  /// Rounded to 64 bits.
  [[nodiscard]] long double value() const {
    auto limbs = limbs_;
    for (std::size_t i = 0; i + 1 < limbs.size(); ++i) {
      const std::int64_t carry = (limbs[i] + (limb / 2)) >> 32;
      limbs[i] -= carry * limb;
      limbs[i + 1] += carry;
    }
    long double sum = 0;
    for (const std::int64_t part : limbs) sum = sum / limb + part;
    return std::ldexp(sum, 32 * (static_cast<int>(limbs.size()) - 1) - bias);
  }

  /// The sum of the terms' magnitudes.
  [[nodiscard]] double magnitudes() const { return magnitudes_; }

 private:
  static constexpr int bias = 800;
  static constexpr std::int64_t limb = std::int64_t{1} << 32;

  static std::pair<std::uint64_t, int> split(double x) {
    int exponent = 0;
    const double fraction = std::frexp(std::abs(x), &exponent);
    return {static_cast<std::uint64_t>(fraction * 0x1p53), exponent - 53};
  }
  static std::uint64_t digit(std::uint64_t mantissa, int place) { return mantissa >> (18 * place) & 0x3ffffU; }

  void add_at(std::int64_t sign, std::uint64_t bits, int position) {
    const int shift = position % 32;
    const std::uint64_t high = bits >> (32 - shift);
    limbs_.at(position / 32) += sign * static_cast<std::int64_t>((bits << shift) % limb);
    limbs_.at(position / 32 + 1) += sign * static_cast<std::int64_t>(high % limb);
    limbs_.at(position / 32 + 2) += sign * static_cast<std::int64_t>(high / limb);
  }

  std::array<std::int64_t, 48> limbs_{};
  double magnitudes_ = 0;
};

template <class Scalar>
class ExactSum {
 public:
  void add(const Scalar& a, const Scalar& b, const Scalar& c = Scalar{1}) {
    constexpr int parts = detail::is_complex<Scalar> ? 2 : 1;
    const auto part = [](const Scalar& x, int which) -> double {
      return which == 0 ? detail::real_part(x) : detail::imag_part(x);
    };
    terms_ += parts;
    for (int i = 0; i < parts; ++i) {
      for (int j = 0; j < parts; ++j) {
        for (int k = 0; k < parts; ++k) {
          parts_[(i + j + k) % 2].add((i + j + k >= 2 ? -1 : 1) * part(a, i), part(b, j), part(c, k));
        }
      }
    }
  }

  [[nodiscard]] Scalar rounded() const {
    return number<Scalar>(static_cast<double>(parts_[0].value()), static_cast<double>(parts_[1].value()));
  }

  /// Each real component is within n u S of the sum or, in extended precision, within u |sum| + (n u)^2 S.
  /// n counts the real products, and two more for a coefficient.
  [[nodiscard]] testing::AssertionResult bounds(const Scalar& computed, Precision precision) const {
    const long double u = detail::unit_roundoff<RealOf<Scalar>>;
    const long double nu = (terms_ + 2) * u;
    for (int i = 0; i < 2; ++i) {
      const double got = i == 0 ? detail::real_part(computed) : detail::imag_part(computed);
      if (!detail::is_finite(got)) return testing::AssertionFailure() << "the result is " << computed;
      ExactReal error = parts_[i];
      error.add(-got);
      const long double size = parts_[i].magnitudes();
      const long double bound =
          precision == Precision::plain ? nu * size : u * std::abs(parts_[i].value()) + nu * nu * size;
      if (std::abs(error.value()) > bound) {
        return testing::AssertionFailure() << got << " is off by " << error.value() << ", and the bound is " << bound;
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  std::array<ExactReal, 2> parts_;
  int terms_ = 0;
};

}  // namespace keel::test
