#pragma once

#include "support/models.hpp"

namespace keel::test {

template <class Scalar>
struct WithMultigrid : WithContext<Scalar> {
  static constexpr bool single = std::is_same_v<RealOf<Scalar>, float>;
  Random random{1};

  /// The iterations to a tolerance that the scalar can reach, checked against the host's own residual.
  int iterations(const HostMatrix<Scalar>& A, const Amg<Scalar>& M, std::vector<Scalar> b = {},
                 Method method = Method::cg) {
    if (b.empty()) b = times(A, Random(2).values<Scalar>(A.rows()));
    SolveOptions options;
    options.rtol = single ? 1e-4 : 1e-8;
    options.max_iterations = 200;
    const Kokkos::View<Scalar*> x("x", A.rows());
    const SolveResult result = solve_by(method, this->context, A.csr(), view_of(b), x, M, options);
    EXPECT_LE(true_relative_residual(A, b, items_of(x)), 1.001 * options.rtol) << result;
    return result.iterations;
  }

  int iterations(const HostMatrix<Scalar>& A, Method method = Method::cg) {
    return iterations(A, Amg(this->context, A.csr()), {}, method);
  }

  std::vector<Scalar> applied(const Amg<Scalar>& M, const std::vector<Scalar>& r) {
    const auto z = view_of(std::vector(r.size(), number<Scalar>(nan<double>)));
    M(this->context, view_of(r), z);
    return items_of(z);
  }
};

}  // namespace keel::test
