// Iterative solvers of A x = b. x holds the initial guess, and is only ever replaced by finite values.
//
// A is whatever spmv takes, of which an SpmvOperator is the fastest, or a callable `A(context, x, y)` that sets
// y = A x. M is a Jacobi, or a callable `M(context, r, z)` that sets z to an approximation of A's inverse times r.
// A callable gets contiguous Views, and must order its work on `context.space()`.
// A solver waits for `where` before it returns.
#pragma once

#include <keel/detail/bicgstab.hpp>
#include <keel/detail/cg.hpp>

namespace keel {

/// Conjugate gradients. A and M must be Hermitian and positive definite, which is not checked.
template <class Where, class Operator, class B, class X, class Preconditioner>
SolveResult cg(const Where& where, const Operator& A, const B& b, const X& x, const Preconditioner& M,
               const SolveOptions& options = {}) {
  const Context context(where);
  return detail::solve_by_cg(context, detail::linear_system("keel::cg", context, A, b, x, M, options.precision),
                             options);
}

template <class Where, class Operator, class B, class X>
SolveResult cg(const Where& where, const Operator& A, const B& b, const X& x, const SolveOptions& options = {}) {
  return keel::cg(where, A, b, x, detail::NoPreconditioner{}, options);
}

/// BiCGStab, for any square A. M is applied on the right, so the residual is that of the system itself.
template <class Where, class Operator, class B, class X, class Preconditioner>
SolveResult bicgstab(const Where& where, const Operator& A, const B& b, const X& x, const Preconditioner& M,
                     const SolveOptions& options = {}) {
  const Context context(where);
  return detail::solve_by_bicgstab(
      context, detail::linear_system("keel::bicgstab", context, A, b, x, M, options.precision), options);
}

template <class Where, class Operator, class B, class X>
SolveResult bicgstab(const Where& where, const Operator& A, const B& b, const X& x, const SolveOptions& options = {}) {
  return keel::bicgstab(where, A, b, x, detail::NoPreconditioner{}, options);
}

}  // namespace keel
