// Problems that a light hierarchy finds hard, mostly on bilinear and trilinear elements.
#pragma once

#include "models.hpp"

#include <numeric>

namespace keel::test {

using Point = std::array<double, 3>;

/// A corner's shape function at a point of quadrature.
struct CornerShape {
  int node;
  double value;
  Point gradient;
};

inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
inline double inner(const Point& a, const Point& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/// A mapped box, whose nodes are numbered along the first axis first. With one node along the last, it is plane.
struct Box {
  std::array<int, 3> sides;
  std::vector<Point> points;

  Box(std::array<int, 3> its_sides, const std::function<Point(int, int, int)>& place) : sides(its_sides) {
    for (int node = 0; node < sides[0] * sides[1] * sides[2]; ++node)
      points.push_back(place(index(node, 0), index(node, 1), index(node, 2)));
  }

  [[nodiscard]] int nodes() const { return static_cast<int>(points.size()); }
  [[nodiscard]] int stride(int axis) const { return axis == 0 ? 1 : axis == 1 ? sides[0] : sides[0] * sides[1]; }
  [[nodiscard]] int index(int node, int axis) const { return node / stride(axis) % sides.at(axis); }

  /// Calls `visit(a, b, weight)` for each pair of corners, at each Gauss point of each cell.
  void integrate(const std::function<void(const CornerShape&, const CornerShape&, double)>& visit) const {
    const int dimensions = sides[2] > 1 ? 3 : 2;
    for (int item = 0; item < nodes() << dimensions; ++item) {
      const int origin = item >> dimensions;
      if (index(origin, 0) + 1 == sides[0] || index(origin, 1) + 1 == sides[1] ||
          (dimensions == 3 && index(origin, 2) + 1 == sides[2]))
        continue;
      std::vector<CornerShape> shapes = reference_shapes(origin, item, dimensions);
      const double volume = map_gradients(shapes, dimensions);
      for (const CornerShape& a : shapes) {
        for (const CornerShape& b : shapes) visit(a, b, volume / (1 << dimensions));
      }
    }
  }

 private:
  /// The lowest bits of `point` say which Gauss point it is.
  [[nodiscard]] std::vector<CornerShape> reference_shapes(int origin, int point, int dimensions) const {
    std::vector<CornerShape> shapes(1 << dimensions, {origin, 1, {1, 1, dimensions - 2.0}});
    for (int corner = 0; corner < 1 << dimensions; ++corner) {
      CornerShape& shape = shapes[corner];
      for (int axis = 0; axis < dimensions; ++axis) {
        const int far = corner >> axis & 1;
        const double factor = 0.5 + (far == (point >> axis & 1) ? 0.5 : -0.5) / std::sqrt(3.0);
        shape.node += far * stride(axis);
        shape.value *= factor;
        for (int other = 0; other < dimensions; ++other)
          shape.gradient.at(other) *= other == axis ? 2 * far - 1 : factor;
      }
    }
    return shapes;
  }

  /// Returns the cell's volume.
  double map_gradients(std::vector<CornerShape>& shapes, int dimensions) const {
    std::array<Point, 3> edges{Point{}, Point{}, Point{0, 0, 3.0 - dimensions}};
    for (const CornerShape& shape : shapes) {
      for (int e = 0; e < 9; ++e) edges.at(e / 3).at(e % 3) += shape.gradient.at(e / 3) * points[shape.node].at(e % 3);
    }
    const std::array duals{cross(edges[1], edges[2]), cross(edges[2], edges[0]), cross(edges[0], edges[1])};
    const double determinant = inner(edges[0], duals[0]);
    for (CornerShape& shape : shapes) {
      const Point reference = std::exchange(shape.gradient, {});
      for (int e = 0; e < 9; ++e)
        shape.gradient.at(e % 3) += reference.at(e / 3) * duals.at(e / 3).at(e % 3) / determinant;
    }
    return std::abs(determinant);
  }
};

/// Holds the nodes by a stiff spring, and rounds the entries once.
template <class Scalar>
HostMatrix<Scalar> held_matrix(const Assembly<double>& exact, int block, const std::function<bool(int)>& is_held) {
  Assembly<Scalar> rounded(static_cast<int>(exact.rows.size()));
  for (int i = 0; i < static_cast<int>(exact.rows.size()); ++i) {
    for (const auto& [j, value] : exact.rows[i])
      rounded.rows[i][j] = number<Scalar>(i == j && is_held(i / block) ? 3 * value : value);
  }
  return rounded.matrix();
}

/// The pressure around a swept cylinder, on cells that flatten towards its wall. It is numbered layer by layer.
template <class Scalar>
HostMatrix<Scalar> boundary_layer(int n, double aspect) {
  const Box box({n, n, n}, [&](int i, int j, int k) {
    const double angle = 3.0 * i / n;
    const double radius = 1 + 5 * std::pow(5 * n * aspect / 3, k / (n - 1.0) - 1);
    return Point{radius * std::cos(angle), radius * std::sin(angle), 3.0 * j / n + 0.3 * radius * std::cos(angle)};
  });
  Assembly<double> assembly(box.nodes());
  box.integrate([&](const CornerShape& a, const CornerShape& b, double weight) {
    assembly.rows[a.node][b.node] += weight * inner(a.gradient, b.gradient);
  });
  return held_matrix<Scalar>(assembly, 1, [&](int node) { return box.index(node, 2) == n - 1; });
}

/// A recirculating flow in a square, with streamline diffusion.
template <class Scalar>
HostMatrix<Scalar> vortex(int n, double viscosity) {
  const Box box({n, n, 1}, [&](int i, int j, int) { return Point{(2.0 * i + 1) / n - 1, (2.0 * j + 1) / n - 1, 0}; });
  Assembly<double> assembly(box.nodes());
  box.integrate([&](const CornerShape& a, const CornerShape& b, double weight) {
    const Point& at = box.points[a.node];
    const Point wind{2 * at[1] * (1 - at[0] * at[0]), -2 * at[0] * (1 - at[1] * at[1]), 0};
    const double test = a.value + inner(wind, a.gradient) / (n * std::sqrt(inner(wind, wind)) + 1e-9);
    assembly.rows[a.node][b.node] +=
        weight * (viscosity * inner(a.gradient, b.gradient) + test * inner(wind, b.gradient));
  });
  const auto is_outer = [&](int node) {
    return box.index(node, 0) % (n - 1) == 0 || box.index(node, 1) % (n - 1) == 0;
  };
  return held_matrix<Scalar>(assembly, 1, is_outer);
}

/// An elastic square, two cells thick and held at two edges.
template <class Scalar>
struct Slab {
  Box box;
  HostMatrix<Scalar> stiffness;

  Slab(int n, double thickness, double poisson)
      : box({3, n, n}, [&](int i, int j, int k) { return Point{thickness * i / 2, 1.0 * j / n, 1.0 * k / n}; }) {
    const double lame = 2 * poisson / (1 - 2 * poisson);
    Assembly<double> assembly(3 * box.nodes());
    box.integrate([&](const CornerShape& a, const CornerShape& b, double weight) {
      for (int e = 0; e < 9; ++e) {
        const auto [i, j] = std::div(e, 3);
        assembly.rows[3 * a.node + i][3 * b.node + j] +=
            weight * (lame * a.gradient.at(i) * b.gradient.at(j) + a.gradient.at(j) * b.gradient.at(i) +
                      (i == j ? inner(a.gradient, b.gradient) : 0));
      }
    });
    stiffness = held_matrix<Scalar>(assembly, 3, [&](int node) { return box.index(node, 2) % (n - 1) == 0; });
  }

  [[nodiscard]] Kokkos::View<double**, Kokkos::LayoutRight> points() const {
    std::vector<double> flat;
    for (const Point& point : box.points) flat.insert(flat.end(), point.begin(), point.end());
    Kokkos::View<double**, Kokkos::LayoutRight> result("points", box.nodes(), 3);
    Kokkos::deep_copy(Kokkos::View<double*>(result.data(), result.size()), view_of(flat));
    return result;
  }
};

/// Paths and rings of these lengths, with random springs and their nodes in a random order.
template <class Scalar>
HostMatrix<Scalar> scattered_paths(std::vector<int> lengths, const std::vector<int>& rings, Random& random) {
  const std::size_t paths = lengths.size();
  lengths.insert(lengths.end(), rings.begin(), rings.end());
  const int n = std::accumulate(lengths.begin(), lengths.end(), 0);
  std::vector<int> nodes(n);
  std::iota(nodes.begin(), nodes.end(), 0);
  for (int i = 1; i < n; ++i) std::swap(nodes[i], nodes[random.below(i + 1)]);
  const auto weights = random.values<double>(n);
  Assembly<Scalar> assembly(n);
  for (int first = 0, k = 0; first < n; first += lengths[k++]) {
    for (int i = 0; i < lengths[k]; ++i) {
      assembly.rows[nodes[first + i]][nodes[first + i]] += number<Scalar>(0.01);
      if (i + 1 < lengths[k] || k >= static_cast<int>(paths))
        assembly.link(nodes[first + i], nodes[first + (i + 1) % lengths[k]], 2 + weights[first + i]);
    }
  }
  return assembly.matrix();
}

}  // namespace keel::test
