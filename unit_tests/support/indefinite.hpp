// Discretised equations whose diagonals will not do as pivots.
#pragma once

#include "direct.hpp"

namespace keel::test {

/// A p x q grid with -1 between neighbours and `middle` on the diagonal, which is not stored if it is 0.
template <class Scalar>
HostMatrix<Scalar> lattice(Size p, Size q, Scalar middle) {
  EntryMap<Scalar> entries;
  for (Size i = 0; i < p * q; ++i) {
    if (middle != Scalar{}) entries[{i, i}] = middle;
    if (i % p > 0) set_mirrored<Scalar>(entries, i, i - 1, -1);
    if (i >= p) set_mirrored<Scalar>(entries, i, i - p, -1);
  }
  return from_entries(p * q, entries);
}

/// What the closed form of a lattice's eigenvalues gives.
struct LatticeFacts {
  std::vector<Size> inertia{0, 0, 0};
  double log_determinant = 0;

  LatticeFacts(Size p, Size q, double middle) {
    const auto wave = [](Size k, Size n) {
      return 2 * std::cos(M_PI * static_cast<double>(k + 1) / static_cast<double>(n + 1));
    };
    for (Size k = 0; k < p * q; ++k) {
      const double eigenvalue = middle - (wave(k % p, p) + wave(k / p, q));
      ++inertia[eigenvalue > 1e-13 ? 0 : eigenvalue < -1e-13 ? 1 : 2];
      log_determinant += std::log(std::abs(eigenvalue));
    }
  }
};

/// Convection and diffusion along a line, by central differences.
inline HostMatrix<double> windy_line(Size n, double wind) {
  EntryMap<double> entries;
  for (Size i = 0; i < n; ++i) {
    entries[{i, i}] = 2;
    if (i > 0) entries[{i, i - 1}] = -1 - wind;
    if (i > 0) entries[{i - 1, i}] = -1 + wind;
  }
  return from_entries(n, entries);
}

/// A late step of an interior-point method that controls the temperature of an n x n square. The unknowns are the
/// states, the controls and the multipliers, and in some patches a state or a control is at its bound.
inline HostMatrix<double> interior_point_step(Size n) {
  const Size size = n * n;
  const auto noise = Random(7).values<double>(2 * size);
  EntryMap<double> entries;
  lattice<double>(n, n, 4).each(Op::none,
                                [&](Size i, Size j, double value) { set_mirrored(entries, 2 * size + i, j, value); });
  for (Size i = 0; i < size; ++i) {
    const Size patch = 5 * (i % n) / n + 2 * (5 * (i / n) / n);
    entries[{i, i}] = 1 + (patch % 5 == 0 ? 1e6 : 1e-6) * (5 + 4.9 * noise[i]);
    entries[{size + i, size + i}] = 1e-4 + (patch % 4 == 1 ? 1e6 : 1e-6) * (5 + 4.9 * noise[size + i]);
    entries[{2 * size + i, 2 * size + i}] = -1e-10;
    set_mirrored<double>(entries, 2 * size + i, size + i, -1);
  }
  return from_entries(3 * size, entries);
}

/// The basis functions of a Taylor-Hood triangle of side h, at the midpoint of the edge that leaves corner `point`.
/// Its first edge runs along the `axis`, and its second along the other. Node k lies between corners k % 3 and
/// (k + k / 3) % 3.
struct TaylorHoodBasis {
  double h;
  int axis, point;

  [[nodiscard]] double linear(int corner) const { return corner == point || corner == (point + 1) % 3 ? 0.5 : 0; }

  /// Of node k's quadratic.
  [[nodiscard]] double derivative(int k, int along) const {
    const auto slope =
        along == axis ? std::array<double, 3>{-1 / h, 1 / h, 0} : std::array<double, 3>{0, -1 / h, 1 / h};
    return k < 3 ? (4 * linear(k) - 1) * slope[k]
                 : 4 * (linear(k % 3) * slope[(k + 1) % 3] + linear((k + 1) % 3) * slope[k % 3]);
  }
};

/// Navier-Stokes about a parabolic wind of that speed, on Taylor-Hood triangles, n across a channel of 2 x 0.4 whose
/// end is open. At a speed of 0 it is symmetric, on the same pattern.
inline HostMatrix<double> channel_flow(Size n, double viscosity, double speed = 1) {
  using Point = std::array<Size, 2>;
  const Size velocities = 20 * n * (2 * n - 1);
  const double h = 0.4 / static_cast<double>(n);
  const auto velocity_at = [&](Point at) {
    return at[0] > 0 && at[1] % (2 * n) > 0 ? 2 * ((at[0] - 1) * (2 * n - 1) + at[1] - 1) : -1;
  };
  EntryMap<double> entries;
  // The rule of the edges' midpoints is exact for all but the convection.
  const auto add_triangle = [&](Point start, int axis) {
    std::array<Point, 3> corners{start, start, Point{start[0] + 1, start[1] + 1}};
    ++corners[1][axis];
    const auto node = [&](int k) {
      return Point{corners[k % 3][0] + corners[(k + k / 3) % 3][0], corners[k % 3][1] + corners[(k + k / 3) % 3][1]};
    };
    for (int point = 0; point < 3; ++point) {
      const TaylorHoodBasis basis{h, axis, point};
      const double y = h / 2 * static_cast<double>(node(3 + point)[1]);
      const double weight = h * h / 6;
      for (int k = 0; k < 12; ++k) {
        const auto [a, component] = std::div(k, 2);
        if (velocity_at(node(a)) < 0) continue;
        const Size row = velocity_at(node(a)) + component;
        const double wind = a == 3 + point ? speed * 37.5 * y * (0.4 - y) : 0;
        for (int b = 0; b < 6; ++b) {
          if (velocity_at(node(b)) < 0) continue;
          const double diffusion =
              basis.derivative(a, 0) * basis.derivative(b, 0) + basis.derivative(a, 1) * basis.derivative(b, 1);
          entries[{row, velocity_at(node(b)) + component}] +=
              weight * (viscosity * diffusion + wind * basis.derivative(b, 0));
        }
        for (int corner = 0; corner < 3; ++corner) {
          const Size pressure = velocities + corners[corner][0] * (n + 1) + corners[corner][1];
          entries[{pressure, row}] = entries[{row, pressure}] -=
              weight * basis.linear(corner) * basis.derivative(a, component);
        }
      }
    }
  };
  for (Size k = 0; k < 10 * n * n; ++k) add_triangle({k / 2 / n, k / 2 % n}, static_cast<int>(k % 2));
  return from_entries(velocities + (5 * n + 1) * (n + 1), entries);
}

}  // namespace keel::test
