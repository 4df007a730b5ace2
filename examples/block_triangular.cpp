// Block Gauss-Seidel on 16 right-hand sides at once: X += (D + L)^-1 (B - A X), where D holds whole 3 x 3 blocks.
#include <keel/bsr_conversions.hpp>
#include <keel/generators.hpp>
#include <keel/spmv.hpp>
#include <keel/trsm.hpp>

#include <iostream>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const keel::Context context;
  const auto A = keel::to_bsr(context, keel::fem3<double>(context, 6), {3});
  const keel::TrsmPlan lower(context, A, {keel::Triangle::lower, keel::Diagonal::whole});

  using Sides = Kokkos::View<double**, Kokkos::LayoutRight>;
  const Sides B("B", A.rows(), 16);
  const Sides X("X", A.rows(), 16);
  const Sides R("R", A.rows(), 16);
  const auto flat = [](const Sides& sides) { return Kokkos::View<double*>(sides.data(), sides.size()); };
  Kokkos::deep_copy(B, 1.0);

  for (int sweep = 0; sweep < 500; ++sweep) {
    Kokkos::deep_copy(context.space(), R, B);
    keel::spmv(context, -1.0, A, X, 1.0, R);
    if (keel::nrm2(context, flat(R)) < 1e-6 * keel::nrm2(context, flat(B))) {
      std::cout << "converged in " << sweep << " sweeps of " << lower.levels() << " levels\n";
      return 0;
    }
    if (const auto pivot = keel::trsm(context, lower, 1.0, A, R, R).zero_pivot) {
      std::cerr << "block row " << *pivot << " is singular\n";
      return 1;
    }
    keel::axpy(context, 1.0, flat(R), flat(X));
  }
  return 1;
}
