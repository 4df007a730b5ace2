// Fits a parabola to each of many series, by solving their normal equations in one call.
#include <keel/cholesky_batched.hpp>

#include <iostream>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const keel::Context context;
  constexpr int count = 10000;
  const Kokkos::View<double***, Kokkos::LayoutRight> A("A", count, 3, 3);
  const Kokkos::View<double**, Kokkos::LayoutRight> b("b", count, 3);
  const Kokkos::View<int*> info("info", count);

  // Series k samples 1 + k t^2.
  Kokkos::parallel_for(
      "normal equations", count, KOKKOS_LAMBDA(int k) {
        for (int t = -5; t <= 5; ++t) {
          const double powers[] = {1, 1.0 * t, 1.0 * t * t};
          for (int i = 0; i < 3; ++i) {
            for (int j = i; j < 3; ++j) A(k, i, j) += powers[i] * powers[j];
            b(k, i) += powers[i] * (1 + k * powers[2]);
          }
        }
      });

  keel::posv_batched(context, keel::Triangle::upper, A, b, info);

  int wrong = 0;
  Kokkos::parallel_reduce(
      "check", count, KOKKOS_LAMBDA(int k, int& sum) { sum += info(k) == 0 && fabs(b(k, 2) - k) < 1e-9 ? 0 : 1; },
      wrong);
  std::cout << count - wrong << " of " << count << " fits are right\n";
  return wrong == 0 ? 0 : 1;
}
