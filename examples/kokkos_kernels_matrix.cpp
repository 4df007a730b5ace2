// A Kokkos Kernels matrix and a keel matrix are handles over the same three Views, so neither direction copies.
#include <keel/generators.hpp>
#include <keel/jacobi.hpp>
#include <keel/krylov.hpp>

#include <KokkosSparse_CrsMatrix.hpp>

#include <iostream>

using Device = Kokkos::DefaultExecutionSpace::device_type;
using CrsMatrix = KokkosSparse::CrsMatrix<double, int, Device, void, int>;

namespace {

/// Stands for your own assembly.
CrsMatrix second_difference(int n) {
  const Kokkos::View<int*> offsets("offsets", n + 1);
  const Kokkos::View<int*> columns("columns", 3 * n - 2);
  const Kokkos::View<double*> values("values", 3 * n - 2);
  Kokkos::parallel_for(
      "assemble", 3 * n - 2, KOKKOS_LAMBDA(int k) {
        const int row = (k + 1) / 3;
        columns(k) = row + (k + 1) % 3 - 1;
        values(k) = columns(k) == row ? 2 : -1;
        if (columns(k) == row) offsets(row + 1) = row + 1 < n ? k + 2 : k + 1;
      });
  return {"A", n, n, 3 * n - 2, values, offsets, columns};
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const keel::Context context;
  const CrsMatrix theirs = second_difference(100);

  const keel::CsrMatrix A(context, theirs.numRows(), theirs.numCols(), theirs.graph.row_map, theirs.graph.entries,
                          theirs.values);
  const Kokkos::View<double*> b("b", A.rows());
  const Kokkos::View<double*> x("x", A.rows());
  Kokkos::deep_copy(b, 1.0);
  const auto result = keel::cg(context, A, b, x);
  std::cout << to_string(result.status) << " in " << result.iterations << " iterations\n";

  // The way back keeps the pattern constant.
  const KokkosSparse::CrsMatrix<double, const int, Device, void, const int> back(
      "A", theirs.numRows(), theirs.numCols(), theirs.nnz(), A.values(), A.offsets(), A.columns());
  return result.converged() && back.values.data() == theirs.values.data() ? 0 : 1;
}
