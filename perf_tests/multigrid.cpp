// A solve with no options. Multigrid from the matrix to x, its solve alone, new values, and several right-hand sides.
#include "textbook.hpp"

#include <keel/rigid_body_modes.hpp>
#include <keel/solver.hpp>

namespace keel::perf {
namespace {

/// Beside NAME.mtx may lie a right-hand side, NAME_b.mtx, and the nodes' coordinates, NAME_xyz.mtx.
AmgInput make_problem(const std::string& source) {
  const Context context;
  const auto A = tools::MatrixInput(source, {}).load<double>(context);
  if (A.rows() != A.cols()) throw Unsuitable("the matrix is not square");
  const auto beside = [&](const char* ending) {
    return std::filesystem::path(source).replace_extension().concat(ending);
  };
  AmgInput in{A, randomised(new_vector<double>(A.rows()), 2), new_vector<double>(A.rows())};
  if (exists(beside("_b.mtx"))) {
    const auto b = tools::VectorInput("b", beside("_b.mtx"), {}).load<double>(context, A.rows(), false, 0);
    Kokkos::deep_copy(in.b, Kokkos::subview(b, Kokkos::ALL, 0));
  }
  if (exists(beside("_xyz.mtx"))) {
    const auto points = read_dense<double>(context, MatrixMarketReader(beside("_xyz.mtx").string()));
    if (static_cast<Size>(points.size()) == A.rows()) in.coordinates = points;
  }
  in.hermitian =
      !detail::first_asymmetry(context, detail::square_blocks<Space>("amg", A), detail::rounding_asymmetry<double>());
  return in;
}

Solver<double> solver_for(const Context<>& context, const AmgInput& in) {
  SolverOptions options;
  options.solver = in.hermitian ? SolverKind::cg : SolverKind::bicgstab;
  options.preconditioner = PreconditionerKind::amg;
  options.rtol = amg_tolerance;
  options.max_iterations = amg_most_iterations;
  options.block = in.block();
  return in.block() > 1 ? Solver(context, in.A, options, rigid_body_modes(context, in.coordinates))
                        : Solver(context, in.A, options);
}

Multigrid by_keel(const AmgInput& in) {
  const auto solver = std::make_shared<Solver<double>>();
  const auto set_up = [=, context = Context()] { *solver = solver_for(context, in); };
  return {set_up, [=] { return solver->solve(in.b, in.x).iterations; }, [=] { solver->update_values(in.A); },
          [=] { *solver = {}; }};
}

Multigrid without_options(const AmgInput& in) {
  const auto solve = [=, context = Context()] {
    return (in.block() > 1 ? keel::solve(context, in.A, in.b, in.x, {}, rigid_body_modes(context, in.coordinates))
                           : keel::solve(context, in.A, in.b, in.x))
        .iterations;
  };
  return {[] {}, solve, nullptr, [] {}};
}

/// Sets up and solves once, and checks the residual.
Trial checked(const AmgInput& in, const Multigrid& multigrid) {
  Trial trial;
  const double residual = relative_residual<double>({in.A, {}, in.b, in.x}, [&] {
    try {
      multigrid.set_up();
    } catch (const PivotError& error) {
      throw Unsuitable(error.what());
    }
    Kokkos::deep_copy(in.x, 0);
    trial.counters["steps"] = multigrid.solve();
  });
  if (trial.counters["steps"] >= amg_most_iterations) throw Unsuitable("multigrid does not converge");
  // A peer stops on its recurrence's residual, which rounding may leave a little below the true one.
  if (!(residual <= 1.1 * amg_tolerance)) throw std::runtime_error(detail::concatenate("the residual is ", residual));
  return trial;
}

/// Eight random right-hand sides, solved `together` or one by one.
Trial eight_sides(const AmgInput& in, bool together) {
  constexpr int sides = 8;
  const auto entries = randomised(new_vector<double>(sides * in.A.rows()), 3);
  const tools::Columns<double> X("X", in.A.rows(), sides);
  const auto solve = [=, solver = solver_for(Context(), in)] {
    const tools::Columns<double> B(entries.data(), X.extent(0), sides);
    std::vector<SolveResult> results = together ? solver.solve(B, X) : std::vector<SolveResult>();
    for (int j = 0; j < sides && !together; ++j)
      results.push_back(solver.solve(Kokkos::subview(B, Kokkos::ALL, j), Kokkos::subview(X, Kokkos::ALL, j)));
    if (!worst_of(results).converged()) throw Unsuitable("multigrid does not converge");
  };
  solve();
  Trial trial{solve};
  trial.reset = [=] { Kokkos::deep_copy(X, 0); };
  return trial;
}

void add_multigrid_case(const std::string& name, const std::string& source) {
  std::vector<AmgPeer> all{{"keel", by_keel}};
  all.insert(all.end(), amg_peers().begin(), amg_peers().end());
  for (const std::string routine : {"solve", "amg", "amg_solve", "amg_update"}) {
    const bool is_whole = routine == "solve" || routine == "amg";
    for (const AmgPeer& peer : all) {
      add_benchmark(
          routine, name, peer.name,
          [=] {
            const auto& in = input_of_case<AmgInput>([&] { return make_problem(source); });
            const Multigrid multigrid =
                routine == "solve" && peer.name == "keel" ? without_options(in) : peer.prepare(in);
            Trial trial = checked(in, multigrid);
            const Run whole = [=] {
              multigrid.set_up();
              multigrid.solve();
            };
            trial.run = is_whole ? whole : routine == "amg_solve" ? Run(multigrid.solve) : multigrid.update;
            trial.reset = [=, x = in.x] {
              if (is_whole) multigrid.tear_down();
              Kokkos::deep_copy(x, 0);
            };
            return trial;
          },
          "amg");
    }
  }
  for (const bool together : {true, false}) {
    add_benchmark(
        "amg_sides", name, together ? "keel" : "one_by_one",
        [=] { return eight_sides(input_of_case<AmgInput>([&] { return make_problem(source); }), together); }, "amg");
  }
}

}  // namespace

void add_multigrid_benchmarks(const Settings& settings) {
  if (settings.precision != "double" || settings.complex) return;
  if (settings.matrix.empty()) {
    add_multigrid_case("laplace3d7", on_gpu ? "laplace3d7:128" : "laplace3d7:64");
  } else {
    add_multigrid_case(settings.stem(), settings.matrix);
  }
}

}  // namespace keel::perf
