// Runs a solver on host data, and checks what every result promises.
#pragma once

#include "matrices.hpp"

#include <keel/jacobi.hpp>
#include <keel/krylov.hpp>

namespace keel::test {

enum class Method { cg, bicgstab, gmres, minres };
inline constexpr std::array all_methods{Method::cg, Method::bicgstab, Method::gmres, Method::minres};
inline constexpr std::array method_names{"cg", "bicgstab", "gmres", "minres"};

constexpr bool needs_hermitian(Method method) { return method == Method::cg || method == Method::minres; }

template <class... Arguments>
SolveResult solve_by(Method method, const Arguments&... arguments) {
  return method == Method::cg       ? cg(arguments...)
         : method == Method::minres ? minres(arguments...)
         : method == Method::gmres  ? gmres(arguments...)
                                    : bicgstab(arguments...);
}

template <class Scalar>
SolveOptions reachable() {
  SolveOptions options;
  options.rtol = std::is_same_v<RealOf<Scalar>, float> ? 1e-4 : 1e-11;
  return options;
}

/// Diagonally dominant, with rows of different scale.
template <class Scalar>
HostMatrix<Scalar> random_system(Size n, bool hermitian, Random& random) {
  auto A = with_pattern<Scalar>(n, n, [](Size i) { return std::set{i - 30, i - 1, i, i + 1, i + 30}; });
  const auto weights = random.values<Scalar>(4 * n);
  Size k = 0;
  A.each(Op::none, [&](Size i, Size j, Scalar /*one*/) {
    const Scalar weight = weights[4 * std::min(i, j) + (std::abs(i - j) > 1 ? 2 : 0) + (i < j && !hermitian ? 1 : 0)];
    A.values[k++] = i == j  ? number<Scalar>(6 + static_cast<double>(i % 50))
                    : i < j ? detail::conjugate(weight)
                            : weight;
  });
  return A;
}

/// The second difference on a line. Its ends are free if `neumann`, which leaves the constant in its null space.
template <class Scalar>
HostMatrix<Scalar> line_matrix(Size n, bool neumann = false) {
  auto A = with_pattern<Scalar>(n, n, [](Size i) { return std::set{i - 1, i, i + 1}; });
  Size k = 0;
  A.each(Op::none, [&](Size i, Size j, Scalar /*one*/) {
    const double diagonal = neumann && (i == 0 || i == n - 1) ? 1 : 2;
    A.values[k++] = number<Scalar>(i == j ? diagonal : -1);
  });
  return A;
}

template <class Scalar>
struct Solved : SolveResult {
  std::vector<Scalar> x;
};

/// Solves with the planned operator from a zero guess. x must be finite, and the reported residual the true one.
template <class Scalar>
Solved<Scalar> solve_honestly(Method method, const HostMatrix<Scalar>& host, const std::vector<Scalar>& b, bool jacobi,
                              const SolveOptions& options = {}) {
  const Context context;
  const auto A = host.csr();
  const SpmvOperator planned(context, A);
  const Kokkos::View<Scalar*> x("x", b.size());
  const SolveResult result = jacobi ? solve_by(method, context, planned, view_of(b), x, Jacobi(context, A), options)
                                    : solve_by(method, context, planned, view_of(b), x, options);
  const auto items = items_of(x);
  EXPECT_TRUE(std::all_of(items.begin(), items.end(), [](const Scalar& item) { return detail::is_finite(item); }));
  if (result.status != SolveStatus::non_finite) {
    const double residual = true_relative_residual(host, b, items);
    const double u = detail::unit_roundoff<RealOf<Scalar>>;
    EXPECT_NEAR(result.relative_residual, residual, 1e-4 * residual + 1e3 * u * u);
    EXPECT_TRUE(!result.converged() || residual <= 1.0001 * options.rtol) << residual;
  }
  return {result, items};
}

}  // namespace keel::test
