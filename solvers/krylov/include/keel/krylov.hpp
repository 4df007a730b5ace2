// Iterative solvers of A x = b. x holds the initial guess. A solve that fails leaves about the best x that it passed,
// which is finite and no worse than the guess; but CG at its iteration limit leaves its last.
//
// A is an Operator, or anything that converts to one, of which an SpmvOperator is the fastest; or a callable
// `A(context, x, y)` that sets y = A x. M is the same, and sets z to an approximation of A's inverse times r. A
// callable gets contiguous Views, and must order its work on `context.space()`. A solver waits for `where` before it
// returns.
//
// b and x are vectors, and the result is a SolveResult; or they have rank 2, with a right-hand side in each column, and
// the result is a std::vector with one for each.
#pragma once

#include <keel/detail/krylov/krylov.hpp>
#include <keel/operator.hpp>

namespace keel {
namespace detail {

struct NoPreconditioner {};

/// The map of a solver's argument. A callable is not copied, and is taken to have n rows.
template <class Space, class Scalar, class Source>
SharedMap<Space, Scalar> borrowed_map(const Source& source, [[maybe_unused]] Size n) {
  if constexpr (std::is_same_v<Source, NoPreconditioner>) {
    return nullptr;
  } else if constexpr (has_own_map<Source>) {
    return map_of<Space, Scalar>(source);
  } else if constexpr (width_of<Source> > 1) {
    return std::make_shared<CallableMap<Space, Scalar, Source>>(Shape{n, n}, source);
  } else {
    const auto call = [&source](const auto&... arguments) { source(arguments...); };
    return std::make_shared<CallableMap<Space, Scalar, decltype(call)>>(Shape{n, n}, call);
  }
}

template <class Space, class Matrix, class B, class X, class Preconditioner>
ResultsFor<X> solve_with(KrylovMethod method, const Context<Space>& context, const Matrix& A, const B& b, const X& x,
                         const Preconditioner& M, const SolveOptions& options) {
  using Scalar = ValueOf<X>;
  static_assert(!has_own_map<Matrix> || std::is_same_v<typename MapOf<Matrix>::Scalar, Scalar>,
                "keel: a solver's A must have the scalar of x");
  const auto matrix = borrowed_map<Space, Scalar>(A, x.extent(0));
  const auto preconditioner = borrowed_map<Space, Scalar>(M, x.extent(0));
  const KrylovProblem<Space, Scalar> problem{*matrix, preconditioner.get(), columns_in<Space>(b, x)};
  check_solve(routine_of(method), problem, options);
  const SolveOptions own = options_of_rank(matrix->ranks(), options);
  const std::vector<SolveResult> results = results_of(krylov_solve<Space, Scalar>(context, method, problem, own));
  print_summary(own, unit_roundoff<RealOf<Scalar>>, routine_of(method),
                !preconditioner              ? "none"
                : preconditioner->diagonal() ? "jacobi"
                                             : "given",
                results);
  return results_for<X>(results);
}

}  // namespace detail

/// Conjugate gradients. A and M must be Hermitian and definite, with one sign, which is not checked.
/// Errors: invalid_size if the sizes do not fit together, and invalid_value for a bad option or an overlap with x.
/// Cost: one product with A and one with M in each iteration, and about six vectors.
template <class Where, class Matrix, class B, class X, class Preconditioner>
detail::ResultsFor<X> cg(const Where& where, const Matrix& A, const B& b, const X& x, const Preconditioner& M,
                         const SolveOptions& options = {}) {
  return detail::solve_with(detail::KrylovMethod::cg, Context(where), A, b, x, M, options);
}

/// The same with no preconditioner.
template <class Where, class Matrix, class B, class X>
detail::ResultsFor<X> cg(const Where& where, const Matrix& A, const B& b, const X& x,
                         const SolveOptions& options = {}) {
  return keel::cg(where, A, b, x, detail::NoPreconditioner{}, options);
}

/// BiCGStab, for any square A. M is applied on the right, so the residual is that of the system itself.
/// Errors: invalid_size if the sizes do not fit together, and invalid_value for a bad option or an overlap with x.
/// Cost: two products with A and two with M in each iteration, and about ten vectors.
template <class Where, class Matrix, class B, class X, class Preconditioner>
detail::ResultsFor<X> bicgstab(const Where& where, const Matrix& A, const B& b, const X& x, const Preconditioner& M,
                               const SolveOptions& options = {}) {
  return detail::solve_with(detail::KrylovMethod::bicgstab, Context(where), A, b, x, M, options);
}

/// The same with no preconditioner.
template <class Where, class Matrix, class B, class X>
detail::ResultsFor<X> bicgstab(const Where& where, const Matrix& A, const B& b, const X& x,
                               const SolveOptions& options = {}) {
  return keel::bicgstab(where, A, b, x, detail::NoPreconditioner{}, options);
}

/// Restarted GMRES, for any square A. M is applied on the right, and must be linear unless the options are
/// `flexible`.
/// Errors: invalid_size if the sizes do not fit together, and invalid_value for a bad option or an overlap with x.
/// Cost: one product with A and one with M in each iteration, and a vector for each iteration of a cycle.
template <class Where, class Matrix, class B, class X, class Preconditioner>
detail::ResultsFor<X> gmres(const Where& where, const Matrix& A, const B& b, const X& x, const Preconditioner& M,
                            const SolveOptions& options = {}) {
  return detail::solve_with(detail::KrylovMethod::gmres, Context(where), A, b, x, M, options);
}

/// The same with no preconditioner.
template <class Where, class Matrix, class B, class X>
detail::ResultsFor<X> gmres(const Where& where, const Matrix& A, const B& b, const X& x,
                            const SolveOptions& options = {}) {
  return keel::gmres(where, A, b, x, detail::NoPreconditioner{}, options);
}

/// MINRES, for a Hermitian A that may be indefinite. M must be Hermitian and positive definite.
/// Errors: invalid_size if the sizes do not fit together, and invalid_value for a bad option or an overlap with x.
/// Cost: one product with A and one with M in each iteration, and about eleven vectors.
template <class Where, class Matrix, class B, class X, class Preconditioner>
detail::ResultsFor<X> minres(const Where& where, const Matrix& A, const B& b, const X& x, const Preconditioner& M,
                             const SolveOptions& options = {}) {
  return detail::solve_with(detail::KrylovMethod::minres, Context(where), A, b, x, M, options);
}

/// The same with no preconditioner.
template <class Where, class Matrix, class B, class X>
detail::ResultsFor<X> minres(const Where& where, const Matrix& A, const B& b, const X& x,
                             const SolveOptions& options = {}) {
  return keel::minres(where, A, b, x, detail::NoPreconditioner{}, options);
}

}  // namespace keel
