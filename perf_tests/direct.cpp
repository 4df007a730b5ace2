// The sparse direct solver: a first solution, its analysis, its factorisation, its substitutions, and the checked
// solve.
#include "cases.hpp"
#include "peers.hpp"

#include <keel/direct.hpp>

namespace keel::perf {
namespace {

template <class Scalar>
DirectPhases<Scalar> phases_of_keel(const CsrMatrix<Scalar>& A, bool /*symmetric*/) {
  const auto plan = std::make_shared<DirectPlan<Scalar>>();
  const auto solver = std::make_shared<DirectSolver<Scalar>>();
  const Context context;
  return {[=] { *plan = DirectPlan(context, A); },
          [=] {
            solver->rows() == 0 ? static_cast<void>(*solver = DirectSolver(context, *plan, A))
                                : solver->update_values(context, A);
          },
          [=](const Matrix<Scalar>& B, const Matrix<Scalar>& X) { (*solver)(context, B, X); },
          [=] { return static_cast<double>(solver->plan().entries()); },
          [=](const Matrix<Scalar>& B, const Matrix<Scalar>& X) {
            const DirectResult result = DirectSolver(context, A).solve(context, B, X);
            if (!result.converged()) throw Unsuitable(detail::concatenate(result));
          }};
}

/// A matrix, and the implementations that have analysed and factored it.
template <class Scalar>
struct Factored {
  CsrMatrix<Scalar> A;
  std::map<std::string, DirectPhases<Scalar>> by;

  const DirectPhases<Scalar>& phases_of(const DirectPeer<Scalar>& peer) {
    if (by.count(peer.name) == 0) {
      const DirectPhases<Scalar> phases = peer.prepare(A, !detail::hermitian_fault(Context(), detail::blocks_of(A)));
      phases.analyse();
      by.emplace(peer.name, phases);
    }
    by.at(peer.name).factor();
    return by.at(peer.name);
  }
};

/// Solves once, and checks the residual against the sizes of the products in it.
template <class Scalar>
Trial direct_trial(const std::string& routine, const CsrMatrix<Scalar>& A, const DirectPhases<Scalar>& phases) {
  const int sides = routine == "direct_solve16" ? 16 : 1;
  const auto b = randomised(new_vector<Scalar>(A.rows() * sides), 2);
  const auto x = new_vector<Scalar>(A.rows() * sides);
  const auto r = new_vector<Scalar>(A.rows() * sides);
  const auto columns = [=](const Vector<Scalar>& all) { return Matrix<Scalar>(all.data(), A.rows(), sides); };
  const Run solve = [=] {
    if (routine == "direct") {
      if (phases.solve_afresh) return phases.solve_afresh(columns(b), columns(x));
      phases.analyse();
      phases.factor();
    }
    phases.solve(columns(b), columns(x));
  };
  solve();
  Kokkos::deep_copy(r, b);
  spmv(Space(), -1, A, columns(x), 1, columns(r));
  const double error =
      nrm2(Space(), r) / (nrm2(Space(), A.values()) / std::sqrt(A.rows()) * nrm2(Space(), x) + nrm2(Space(), b));
  if (!(error < 1e-10)) throw Unsuitable(detail::concatenate("the backward error is ", error));
  return {routine == "direct_analysis" ? phases.analyse
          : routine == "direct_factor" ? phases.factor
                                       : solve,
          1,
          0,
          {{"entries", phases.entries()}, {"error", error}}};
}

template <class Scalar>
Trial checked_solve_trial(const CsrMatrix<Scalar>& A) {
  const Context context;
  const DirectSolver solver(context, A);
  const auto b = randomised(new_vector<Scalar>(A.rows()), 2);
  const auto x = new_vector<Scalar>(A.rows());
  const DirectResult result = solver.solve(context, b, x);
  if (!result.converged()) throw Unsuitable(detail::concatenate(result));
  const double peak =
      static_cast<double>(solver.plan().bytes()) / static_cast<double>(solver.plan().entries() * sizeof(Scalar));
  return {[=] { static_cast<void>(solver.solve(context, b, x)); },
          1,
          0,
          {{"steps", result.iterations}, {"error", result.backward_error}, {"memory", peak}}};
}

/// From the analysis to factors, with their allocation and any rehearsal.
template <class Scalar>
Trial first_factors_trial(const CsrMatrix<Scalar>& A) {
  const Context context;
  const DirectPlan plan(context, A);
  return {[=] { static_cast<void>(DirectSolver(context, plan, A)); }, 1, 0, {}};
}

template <class Scalar>
void add_direct_cases(const Settings& settings) {
  const std::string name = settings.matrix.empty() ? "laplace3d7" : settings.stem();
  const std::string source = !settings.matrix.empty() ? settings.matrix : on_gpu ? "laplace3d7:64" : "laplace3d7:40";
  const auto input = [=]() -> Factored<Scalar>& {
    auto& in = input_of_case<Factored<Scalar>>(
        [&] { return Factored<Scalar>{tools::MatrixInput(source, {}).load<Scalar>(Context()), {}}; });
    if (in.A.rows() != in.A.cols()) throw Unsuitable("the matrix is not square");
    return in;
  };
  std::vector<DirectPeer<Scalar>> all{{"keel", phases_of_keel<Scalar>}};
  all.insert(all.end(), direct_peers<Scalar>().begin(), direct_peers<Scalar>().end());
  for (const std::string routine : {"direct", "direct_analysis", "direct_factor", "direct_solve", "direct_solve16"}) {
    for (const DirectPeer<Scalar>& peer : all) {
      add_benchmark(
          routine, name, peer.name, [=] { return direct_trial(routine, input().A, input().phases_of(peer)); },
          "direct");
    }
  }
  add_benchmark("direct_first_factor", name, "keel", [=] { return first_factors_trial(input().A); });
  add_benchmark("direct_checked", name, "keel", [=] { return checked_solve_trial(input().A); });
}

}  // namespace

void add_direct_benchmarks(const Settings& settings) {
  with_scalar(settings, [&](auto zero) {
    if constexpr (std::is_same_v<detail::RealOf<decltype(zero)>, double>) add_direct_cases<decltype(zero)>(settings);
  });
}

}  // namespace keel::perf
