// What `keel solve` reads.
#pragma once

#include "arguments.hpp"
#include "inputs.hpp"
#include "progress.hpp"

#include <keel/detail/direct/stored_triangle.hpp>
#include <keel/level1.hpp>
#include <keel/preconditioner.hpp>
#include <keel/rigid_body_modes.hpp>
#include <keel/spmv.hpp>

namespace keel::tools {

/// The points without a coordinate that they all share, as a mesher writes x y 0 for a plane. They are as they were if
/// there is none.
inline Columns<double> in_their_plane(const Columns<double>& points) {
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), points);
  for (int axis = 2; axis >= 0; --axis) {
    const double* const column = &on_host(0, axis);
    if (!std::equal(column + 1, column + points.extent(0), column)) continue;
    const Columns<double> plane("coordinates", points.extent(0), 2);
    for (int kept = 0; kept < 2; ++kept)
      Kokkos::deep_copy(Kokkos::subview(plane, Kokkos::ALL, kept),
                        Kokkos::subview(points, Kokkos::ALL, kept < axis ? kept : kept + 1));
    return plane;
  }
  return points;
}

/// The unknowns of a node and the rigid-body modes, from the nodes in the file, if one is named.
template <class Scalar>
Hints<Scalar> load_hints(const Context<>& context, const std::string& path, ReadOptions limits, std::int64_t rows,
                         const SolverOptions& options) {
  if (path.empty()) return {};
  limits.bare_numbers = true;
  Columns<double> points = read_dense<double>(context, open_file(path, limits));
  const std::int64_t nodes = points.extent_int(0);
  if (points.extent(1) == 3 && nodes > 0 && 2 * nodes == rows) points = in_their_plane(points);
  const int dimensions = points.extent_int(1);
  const int block = std::max(options.block, options.amg.block);
  // A node with one unknown has only the constant, which is the default.
  if (nodes == rows && block <= 1) return {1};
  if (nodes * dimensions != rows || (block != 0 && block != dimensions)) {
    throw std::invalid_argument(detail::concatenate("--coordinates ", path, " is ", nodes, " x ", dimensions,
                                                    ", which suits ", nodes * dimensions, " rows with --block ",
                                                    dimensions, ", and A has ", rows, " rows",
                                                    block != 0 ? detail::concatenate(" with --block ", block) : ""));
  }
  return {dimensions, rigid_body_modes<Scalar>(context, points)};
}

template <class Scalar>
struct Problem {
  CsrMatrix<Scalar> A;
  Columns<Scalar> b;
  Columns<Scalar> x;
  Hints<Scalar> hints;
  Columns<Scalar> null_vectors;
  bool b_is_zero = false;
};

struct SolveInputs {
  MatrixInput matrix;
  VectorInput rhs;
  VectorInput guess;
  VectorInput null_vectors;

  SolveInputs(const Arguments& arguments, const SolveArguments& solve)
      : matrix(arguments.matrix, arguments.limits),
        rhs("--rhs", solve.rhs, arguments.limits),
        guess("--x0", solve.x0, arguments.limits),
        null_vectors("--null-space", solve.null_space_file(), arguments.limits) {}

  [[nodiscard]] bool is_complex() const {
    return matrix.is_complex() || rhs.is_complex() || guess.is_complex() || null_vectors.is_complex();
  }

  template <class Scalar>
  [[nodiscard]] Problem<Scalar> load(const Context<>& context, const Arguments& arguments,
                                     const SolveArguments& solve) const {
    using Kind = PreconditionerKind;
    const Kind& kind = solve.options.preconditioner;
    if (!solve.coordinates.empty() && (solve.options.solver == SolverKind::direct ||
                                       (kind != Kind::automatic && kind != Kind::amg && kind != "inner")))
      throw std::invalid_argument("--coordinates would be ignored, since it is for multigrid");
    const auto A = while_showing("loading the matrix", [&] { return matrix.load<Scalar>(context); });
    require_square("solve", A.rows(), A.cols());
    if (solve.options.block > std::max<std::int64_t>(A.rows(), 1))
      throw std::invalid_argument("--block is larger than the matrix");
    const auto b = rhs.load(context, A.rows(), true, Scalar{});
    const auto x = guess.given() ? guess.load(context, A.rows(), true, Scalar{})
                                 : filled(context, A.rows(), b.extent(1), Scalar{});
    if (x.extent(1) != b.extent(1))
      throw std::invalid_argument(detail::concatenate("--x0 has ", x.extent(1), " columns, and b has ", b.extent(1)));
    if (!rhs.given())
      spmv(context,
           detail::with_both_triangles<Kokkos::DefaultExecutionSpace, Scalar>(context, "keel solve", A,
                                                                              solve.options.mirror),
           filled(context, A.rows(), 1, Scalar{1}), b);
    return {A,
            b,
            x,
            load_hints<Scalar>(context, solve.coordinates, arguments.limits, A.rows(), solve.options),
            null_vectors.load(context, A.rows(), true, Scalar{1}),
            nrm1(context, Kokkos::View<Scalar*>(b.data(), b.size())) == 0};
  }
};

}  // namespace keel::tools
