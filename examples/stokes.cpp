// Slow flow in a box whose lid moves, on a staggered grid. The system is a saddle point, and it is singular, since the
// pressure is fixed only up to a constant. Usage: stokes [CELLS_TO_A_SIDE]
#include <keel/keel.hpp>

#include <iostream>

namespace {

// The unknowns are the velocities across the inner faces, in x and then in y, and then the cells' pressures.
struct Grid {
  int n;

  KOKKOS_FUNCTION int velocities() const { return 2 * (n - 1) * n; }
  KOKKOS_FUNCTION int unknowns() const { return velocities() + n * n; }
  // A face on a wall or past it has no unknown, and assembly skips a negative index.
  KOKKOS_FUNCTION int face(int axis, int along, int across) const {
    return along < 0 || along >= n - 1 || across < 0 || across >= n ? -1 : (axis * n + across) * (n - 1) + along;
  }
  KOKKOS_FUNCTION int cell(int axis, int along, int across) const {
    return velocities() + (axis == 0 ? across * n + along : along * n + across);
  }
};

// Each face has five entries of the Laplacian, two of the gradient, and two of its transpose.
keel::CsrMatrix<double> assemble_flow(const keel::Context<>& context, Grid grid, const Kokkos::View<double*>& b) {
  const int count = 9 * grid.velocities();
  const Kokkos::View<int*> rows("rows", count);
  const Kokkos::View<int*> columns("columns", count);
  const Kokkos::View<double*> values("values", count);
  Kokkos::parallel_for(
      "faces", grid.velocities(), KOKKOS_LAMBDA(int face) {
        const int along = face % (grid.n - 1);
        const int across = face / (grid.n - 1) % grid.n;
        const int axis = face / (grid.n - 1) / grid.n;
        int k = 9 * face;
        const auto add = [&](int i, int j, double value) {
          rows(k) = i;
          columns(k) = j;
          values(k++) = value;
        };
        add(face, face, across == 0 || across == grid.n - 1 ? 5 : 4);
        for (const int step : {-1, 1}) {
          const int cell = grid.cell(axis, along + (step + 1) / 2, across);
          add(face, grid.face(axis, along + step, across), -1);
          add(face, grid.face(axis, along, across + step), -1);
          add(face, cell, step);
          add(cell, face, step);
        }
        b(face) = axis == 0 && across == grid.n - 1 ? 2 : 0;
      });
  return keel::assemble(context, keel::AssemblyPlan(context, grid.unknowns(), grid.unknowns(), rows, columns), values);
}

bool flow(Grid grid) {
  const keel::Context context;
  const int velocities = grid.velocities();
  const int pressures = grid.n * grid.n;
  const Kokkos::View<double*> b("b", grid.unknowns());
  const Kokkos::View<double*> x("x", grid.unknowns());
  const Kokkos::View<double*> constant_pressure("null", grid.unknowns());
  const Kokkos::View<int*> first("first", velocities);
  const Kokkos::View<int*> second("second", pressures);
  Kokkos::parallel_for(
      "lists", grid.unknowns(), KOKKOS_LAMBDA(int i) {
        (i < velocities ? first(i) : second(i - velocities)) = i;
        constant_pressure(i) = i < velocities ? 0 : 1;
      });
  const auto A = assemble_flow(context, grid, b);

  // Multigrid serves the velocities. The Schur complement of Stokes flow is near the identity over the viscosity.
  const keel::Operator<double> by_default;
  const keel::Operator<double> viscosity(pressures, pressures, [](const auto& where, const auto& r, const auto& z) {
    keel::axpby(where, 1.0, r, 0.0, z);
  });
  const keel::BlockPreconditioner M(context, A, first, second, keel::SaddleForm::diagonal, by_default, viscosity);
  keel::Solver by_blocks(context, A, M, "--solver minres");
  by_blocks.set_null_space(constant_pressure);
  const auto iterated = by_blocks.solve(b, x);
  std::cout << "MINRES: " << iterated << '\n';

  // With no word about blocks, but for the null space, keel factors the matrix.
  keel::Solver solver(context, A);
  solver.set_null_space(constant_pressure);
  Kokkos::deep_copy(x, 0);
  const auto chosen = solver.solve(b, x);
  std::cout << solver.options() << ", since " << solver.reason() << ": " << chosen << '\n';
  return iterated.converged() && chosen.converged();
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  return flow({argc > 1 ? std::stoi(argv[1]) : 48}) ? 0 : 1;
}
