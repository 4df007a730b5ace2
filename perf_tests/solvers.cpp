#include "textbook.hpp"

#include <keel/jacobi.hpp>
#include <keel/krylov.hpp>

namespace keel::perf {
namespace {

/// Makes a symmetric pattern, with its diagonal stored, a graph Laplacian with random weights and a small shift.
template <class Real>
KEEL_LAUNCHER void make_random_laplacian(const CsrMatrix<Real>& matrix) {
  const auto A = detail::arrays_of(matrix);
  Real* const values = matrix.values().data();
  detail::for_each(
      Space(), "random_laplacian", A.rows, KOKKOS_LAMBDA(Size row) {
        Real diagonal = 1e-3F;
        for (Size k = A.start(row); k < A.start(row + 1); ++k) {
          const Size edge = detail::min(row, A.column(k)) * A.cols + detail::max(row, A.column(k));
          values[k] = A.column(k) == row ? 0 : static_cast<Real>(-0.5 - detail::random_uniform(3, edge));
          diagonal -= values[k];
        }
        values[A.find(row, row)] = diagonal;
      });
}

template <class Real>
Run keel_solver(const std::string& routine, const SolverInput<Real>& in) {
  const Context context;
  return [=, &in, A = SpmvOperator(context, in.A), M = Jacobi(context, in.A)] {
    SolveOptions options;
    options.rtol = 0;
    options.max_iterations = solver_iterations;
    const SolveResult result = routine == "cg"      ? cg(context, A, in.b, in.x, M, options)
                               : routine == "gmres" ? gmres(context, A, in.b, in.x, M, options)
                                                    : bicgstab(context, A, in.b, in.x, M, options);
    if (result.iterations != solver_iterations) {
      if (routine == "gmres") throw Unsuitable("GMRES ends early on this matrix");
      throw std::runtime_error(
          detail::concatenate(to_string(result.status), " after ", result.iterations, " iterations"));
    }
  };
}

template <class Real>
Trial checked_trial(const std::string& routine, const std::string& name, const SolverInput<Real>& in,
                    const Run& solve) {
  const auto from_zero = [&in](const Run& run) {
    return [&in, run] {
      Kokkos::deep_copy(Space(), in.x, Real{});
      run();
    };
  };
  const double residual = relative_residual<Real>(in, from_zero(solve));
  const double keels = relative_residual<Real>(in, from_zero(keel_solver(routine, in)));
  // In double precision, rounding hardly moves GMRES's residual, or CG's on a grid. It moves CG's by up to a tenth on
  // the irregular mesh, and soon moves BiCGStab's a long way.
  const bool drifts = routine == "cg" && name == "mesh";
  const double factor = routine == "bicgstab" || !std::is_same_v<Real, double> ? 100 : drifts ? 1.2 : 1.01;
  if (routine == "gmres" && !(keels > 1e3 * rounding<Real> && keels < 0.5))
    throw Unsuitable("the residual would prove nothing");
  if (!(residual < 0.5 && residual <= factor * keels && keels <= factor * residual)) {
    throw std::runtime_error(detail::concatenate("the residual is ", residual, " and keel's is ", keels));
  }
  return {from_zero(solve), 1, 0, {{"residual", residual}}};
}

/// A user's matrix keeps its values.
template <class Real>
void add_case(const std::string& routine, const std::string& name, const std::string& source = "") {
  const auto input = [=]() -> const SolverInput<Real>& {
    return input_of_case<SolverInput<Real>>([&] {
      const auto A = tools::MatrixInput(source.empty() ? generator_of(name) : source, {}).load<Real>(Context());
      if (source.empty()) make_random_laplacian(A);
      SolverInput<Real> in{A, new_vector<Real>(A.rows()), randomised(new_vector<Real>(A.rows()), 4),
                           new_vector<Real>(A.rows())};
      try {
        Kokkos::deep_copy(in.inverse_diagonal, Jacobi(Space(), A).inverse_diagonal());
      } catch (const Error& error) {
        throw Unsuitable(error.what());
      }
      return in;
    });
  };
  add_benchmark(routine, name, "keel",
                [=] { return checked_trial(routine, name, input(), keel_solver(routine, input())); });
  for (const SpmvPeer<Real>& peer : peers<Real>().spmv) {
    if (!peer.level1 || (on_gpu && routine == "gmres")) continue;
    add_benchmark(routine, name, peer.name, [=] {
      return checked_trial(routine, name, input(),
                           routine == "cg"      ? textbook_cg(peer, input())
                           : routine == "gmres" ? textbook_gmres(peer, input())
                                                : textbook_bicgstab(peer, input()));
    });
  }
}

}  // namespace

void add_solver_benchmarks(const Settings& settings) {
  with_real(settings, [&](auto zero) {
    if (!settings.matrix.empty()) return add_case<decltype(zero)>("gmres", settings.stem(), settings.matrix);
    add_case<decltype(zero)>("gmres", "laplace2d_small");
    for (const char* name : {"laplace2d", "laplace2d_small", "mesh"}) add_case<decltype(zero)>("cg", name);
    add_case<decltype(zero)>("bicgstab", "laplace3d27");
  });
}

}  // namespace keel::perf
