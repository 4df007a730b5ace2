// The sparse direct solver: its analysis, its factorisation, its substitutions, and the checked solve.
#include "cases.hpp"
#include "peers.hpp"

#include <keel/direct.hpp>

namespace keel::perf {
namespace {

DirectPhases phases_of_keel(const CsrMatrix<double>& A, bool /*symmetric*/) {
  const auto plan = std::make_shared<DirectPlan<double>>();
  const auto solver = std::make_shared<DirectSolver<double>>();
  const Context context;
  return {[=] { *plan = DirectPlan(context, A); },
          [=] {
            solver->rows() == 0 ? static_cast<void>(*solver = DirectSolver(context, *plan, A))
                                : solver->update_values(context, A);
          },
          [=](const Matrix<double>& B, const Matrix<double>& X) { (*solver)(context, B, X); },
          [=] { return static_cast<double>(solver->plan().entries()); }};
}

/// A matrix, and the implementations that have analysed and factored it.
struct Factored {
  CsrMatrix<double> A;
  std::map<std::string, DirectPhases> by;

  const DirectPhases& phases_of(const DirectPeer& peer) {
    if (by.count(peer.name) == 0) {
      const DirectPhases phases = peer.prepare(A, !detail::hermitian_fault(Context(), detail::blocks_of(A)));
      phases.analyse();
      by.emplace(peer.name, phases);
    }
    by.at(peer.name).factor();
    return by.at(peer.name);
  }
};

/// Solves once, and checks the residual against the sizes of the products in it.
Trial direct_trial(const std::string& routine, const CsrMatrix<double>& A, const DirectPhases& phases) {
  const int sides = routine == "direct_solve16" ? 16 : 1;
  const auto b = randomised(new_vector<double>(A.rows() * sides), 2);
  const auto x = new_vector<double>(A.rows() * sides);
  const auto r = new_vector<double>(A.rows() * sides);
  const auto columns = [=](const Vector<double>& all) { return Matrix<double>(all.data(), A.rows(), sides); };
  const Run solve = [=] { phases.solve(columns(b), columns(x)); };
  solve();
  Kokkos::deep_copy(r, b);
  spmv(Space(), -1, A, columns(x), 1, columns(r));
  const double error =
      nrm2(Space(), r) / (nrm2(Space(), A.values()) / std::sqrt(A.rows()) * nrm2(Space(), x) + nrm2(Space(), b));
  if (!(error < 1e-10)) throw Unsuitable(detail::concatenate("without refinement, the backward error is ", error));
  return {routine == "direct_analysis" ? phases.analyse
          : routine == "direct_factor" ? phases.factor
                                       : solve,
          1,
          0,
          {{"entries", phases.entries()}, {"error", error}}};
}

Trial checked_solve_trial(const CsrMatrix<double>& A) {
  const Context context;
  const DirectSolver solver(context, A);
  const auto b = randomised(new_vector<double>(A.rows()), 2);
  const auto x = new_vector<double>(A.rows());
  const DirectResult result = solver.solve(context, b, x);
  if (!result.converged()) throw Unsuitable(detail::concatenate(result));
  const double peak =
      static_cast<double>(solver.plan().bytes()) / static_cast<double>(solver.plan().entries() * sizeof(double));
  return {[=] { static_cast<void>(solver.solve(context, b, x)); },
          1,
          0,
          {{"steps", result.iterations}, {"error", result.backward_error}, {"memory", peak}}};
}

}  // namespace

void add_direct_benchmarks(const Settings& settings) {
  if (settings.precision != "double" || settings.complex) return;
  const std::string name = settings.matrix.empty() ? "laplace3d7" : settings.stem();
  const std::string source = !settings.matrix.empty() ? settings.matrix : on_gpu ? "laplace3d7:64" : "laplace3d7:40";
  const auto input = [=]() -> Factored& {
    auto& in =
        input_of_case<Factored>([&] { return Factored{tools::MatrixInput(source, {}).load<double>(Context()), {}}; });
    if (in.A.rows() != in.A.cols()) throw Unsuitable("the matrix is not square");
    return in;
  };
  std::vector<DirectPeer> all{{"keel", phases_of_keel}};
  all.insert(all.end(), direct_peers().begin(), direct_peers().end());
  for (const std::string routine : {"direct_analysis", "direct_factor", "direct_solve", "direct_solve16"}) {
    for (const DirectPeer& peer : all) {
      add_benchmark(
          routine, name, peer.name, [=] { return direct_trial(routine, input().A, input().phases_of(peer)); },
          "direct");
    }
  }
  add_benchmark("direct_checked", name, "keel", [=] { return checked_solve_trial(input().A); });
}

}  // namespace keel::perf
