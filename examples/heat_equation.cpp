// The heat equation on the unit square, by backward Euler with a growing step: (M + dt K) u' = M u.
// It assembles, adds, factors and solves on the device, and analyses each pattern once.
#include <keel/add.hpp>
#include <keel/csr_assembly.hpp>
#include <keel/incomplete.hpp>
#include <keel/jacobi.hpp>
#include <keel/krylov.hpp>

#include <iostream>

namespace {

constexpr int side = 60;
constexpr int nodes = side * side;
constexpr double h = 1.0 / (side + 1);
constexpr double pi = 3.141592653589793;

/// Each node gives five triplets. A neighbour on the boundary adds a zero to the diagonal.
keel::CsrMatrix<double> stiffness(const keel::Context<>& context) {
  const Kokkos::View<int*> rows("rows", 5 * nodes);
  const Kokkos::View<int*> columns("columns", 5 * nodes);
  const Kokkos::View<double*> values("values", 5 * nodes);
  Kokkos::parallel_for(
      "stiffness", 5 * nodes, KOKKOS_LAMBDA(int k) {
        const int step_x[] = {0, -1, 1, 0, 0};
        const int step_y[] = {0, 0, 0, -1, 1};
        const int node = k / 5;
        const int x = node % side + step_x[k % 5];
        const int y = node / side + step_y[k % 5];
        const bool inside = x >= 0 && x < side && y >= 0 && y < side;
        rows(k) = node;
        columns(k) = inside ? y * side + x : node;
        values(k) = !inside ? 0 : k % 5 == 0 ? 4 : -1;
      });
  return keel::csr_from_triplets(context, nodes, nodes, rows, columns, values);
}

keel::CsrMatrix<double> lumped_mass(const keel::Context<>& context) {
  const Kokkos::View<int*> diagonal("diagonal", nodes);
  const Kokkos::View<double*> values("values", nodes);
  Kokkos::parallel_for(
      "mass", nodes, KOKKOS_LAMBDA(int node) {
        diagonal(node) = node;
        values(node) = h * h;
      });
  return keel::csr_from_triplets(context, nodes, nodes, diagonal, diagonal, values);
}

/// The two lowest modes that are symmetric in y.
Kokkos::View<double*> modes(double first, double second) {
  const Kokkos::View<double*> u("u", nodes);
  Kokkos::parallel_for(
      "modes", nodes, KOKKOS_LAMBDA(int node) {
        const int row = node / side;
        const double x = (node % side + 1) * h;
        const double y = (row + 1) * h;
        u(node) = (first * sin(pi * x) + second * sin(2 * pi * x)) * sin(pi * y);
      });
  return u;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const keel::Context context;
  const auto M = lumped_mass(context);
  const auto K = stiffness(context);
  const auto u = modes(1, 1);
  const Kokkos::View<double*> b("b", nodes);

  double dt = 1e-4;
  const keel::AddPlan sum(context, M, K);
  const auto A = keel::add(context, 1.0, M, dt, K);
  keel::SpmvOperator planned(context, A);
  keel::Ic0 preconditioner(context, A);

  double time = 0;
  for (int step = 0; step < 20; ++step) {
    keel::spmv(context, M, u, b);
    const auto result = keel::cg(context, planned, b, u, preconditioner);
    time += dt;
    std::cout << "t = " << time << ": " << to_string(result.status) << " in " << result.iterations << " iterations\n";
    if (!result.converged()) return 1;

    dt *= 1.1;
    keel::add(context, sum, 1.0, M, dt, K, A);
    planned.update_values(context, A);
    preconditioner.update_values(context, A);
  }

  const auto exact = modes(std::exp(-2 * pi * pi * time), std::exp(-5 * pi * pi * time));
  keel::axpy(context, -1.0, exact, u);
  const double error = keel::nrm2(context, u) / keel::nrm2(context, exact);
  std::cout << "relative error " << error << '\n';
  return error < 0.01 ? 0 : 1;
}
