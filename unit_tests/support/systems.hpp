// Systems whose solutions are known, and a Solver's answer to them.
#pragma once

#include "direct.hpp"
#include "models.hpp"
#include "solving.hpp"

#include <keel/solver.hpp>

namespace keel::test {

template <class Scalar, class Change>
HostMatrix<Scalar> changed(HostMatrix<Scalar> A, const Change& change) {
  Size k = 0;
  A.each(Op::none, [&](Size i, Size j, Scalar value) { A.values[k++] = change(i, j, value); });
  return A;
}

template <class Scalar>
HostMatrix<Scalar> shifted(const HostMatrix<Scalar>& A, double shift) {
  return changed(A, [&](Size i, Size j, Scalar value) { return value + number<Scalar>(i == j ? shift : 0); });
}

/// Small whole numbers, so that a matrix of such numbers gives an exact b.
template <class Scalar>
std::vector<Scalar> known_solution(Size n) {
  std::vector<Scalar> x(n);
  for (Size i = 0; i < n; ++i) x[i] = number<Scalar>(static_cast<double>(1 + i * i % 7), static_cast<double>(i % 3));
  return x;
}

/// The largest difference, over the largest entry.
template <class Scalar>
double error_of(const std::vector<Scalar>& x, const std::vector<Scalar>& exact) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    error = detail::is_finite(x[i]) ? std::max<double>(error, detail::magnitude(x[i] - exact[i])) : HUGE_VAL;
    size = std::max<double>(size, detail::magnitude(exact[i]));
  }
  return error / size;
}

template <class Scalar, class... Rest>
Solved<Scalar> solved_by(const Solver<Scalar, Rest...>& solver, const std::vector<Scalar>& b, Op op = Op::none) {
  const Kokkos::View<Scalar*> x("x", b.size());
  const SolveResult result = solver.solve(view_of(b), x, op);
  return {result, items_of(x)};
}

/// Whether the solver converges to the known solution of A.
template <class Scalar, class... Rest>
testing::AssertionResult finds_solution(const Solver<Scalar, Rest...>& solver, const HostMatrix<Scalar>& A,
                                        Op op = Op::none) {
  const auto exact = known_solution<Scalar>(A.rows());
  std::vector<Scalar> b(A.rows());
  A.each(op, [&](Size i, Size j, Scalar value) { b[i] += value * exact[j]; });
  const Solved<Scalar> found = solved_by(solver, b, op);
  const double error = error_of(found.x, exact);
  if (found.converged() && error <= (sizeof(RealOf<Scalar>) == 4 ? 1e-2 : 1e-5)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << solver.report().options << ": " << SolveResult(found) << ", error " << error;
}

/// The side of a grid that is too large to be factored for its size alone.
inline constexpr int large_side = 96;

}  // namespace keel::test
