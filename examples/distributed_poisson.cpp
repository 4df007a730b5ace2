// The Poisson equation on a square grid, whose rows each MPI rank assembles for itself.
#include <keel/csr_assembly.hpp>
#include <keel/incomplete.hpp>
#include <keel/mpi.hpp>

#include <iostream>

namespace {

using std::int64_t;
constexpr int64_t side = 100;

/// Rows count from this rank's first, and columns through the whole matrix.
keel::DistributedMatrix<double>::OwnRows<int64_t> own_rows(const keel::Context<>& context, int64_t first,
                                                           int64_t count) {
  const Kokkos::View<int64_t*> rows("rows", 5 * count);
  const Kokkos::View<int64_t*> columns("columns", 5 * count);
  const Kokkos::View<double*> values("values", 5 * count);
  Kokkos::parallel_for(
      "assemble", 5 * count, KOKKOS_LAMBDA(int64_t k) {
        const int step_x[] = {0, -1, 1, 0, 0};
        const int step_y[] = {0, 0, 0, -1, 1};
        const int64_t node = first + k / 5;
        const int64_t x = node % side + step_x[k % 5];
        const int64_t y = node / side + step_y[k % 5];
        const bool inside = x >= 0 && x < side && y >= 0 && y < side;
        rows(k) = k / 5;
        columns(k) = inside ? y * side + x : node;
        values(k) = !inside ? 0 : k % 5 == 0 ? 4 : -1;
      });
  return keel::csr_from_triplets(context, count, side * side, rows, columns, values);
}

bool solve(MPI_Comm world) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
  const int64_t first = side * side * rank / ranks;
  const int64_t count = side * side * (rank + 1) / ranks - first;

  const keel::Context context;
  const keel::DistributedMatrix A(context, world,
                                  keel::collectively(world, [&] { return own_rows(context, first, count); }));
  const auto M = A.with_diagonal_block([&](const auto& block) { return keel::Ic0(context, block); });
  const Kokkos::View<double*> b("b", count);
  const Kokkos::View<double*> x("x", count);
  Kokkos::deep_copy(b, 1.0);

  const auto result = keel::cg(context, A, b, x, M);
  if (rank == 0) std::cout << to_string(result.status) << " in " << result.iterations << " iterations\n";
  return result.converged();
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  Kokkos::initialize(argc, argv);
  const bool converged = solve(MPI_COMM_WORLD);
  Kokkos::finalize();
  MPI_Finalize();
  return converged ? 0 : 1;
}
