// Solver and DirectSolver.
#include "bindings.hpp"

namespace keel::python {
namespace {

using OptionPairs = std::vector<std::pair<std::string, std::string>>;

template <class Scalar>
Held<Solver<Scalar>> make_solver(const CsrArrays<Scalar>& A, const OptionPairs& pairs, int block,
                                 const Columns<const Scalar>& near_null, const Columns<const Scalar>& null_space) {
  SolverOptions options;
  for (const auto& [name, value] : pairs) set_option(options, name, value);
  return Held<Solver<Scalar>>([&](const Context<>& context) {
    const Staged<const Scalar> vectors(context, near_null);
    Solver<Scalar> solver(context, matrix_of<Scalar>(context, A), options, Hints<Scalar>{block, vectors.columns()});
    if (null_space.shape(1) > 0) solver.set_null_space(Staged<const Scalar>(context, null_space).columns());
    return solver;
  });
}

/// The status, the iterations, the three residuals, the message and the incompatibility, each the worst of the columns.
template <class Scalar>
auto solve_from_guess(Held<Solver<Scalar>>& self, const Columns<const Scalar>& B, const Columns<Scalar>& X) {
  return self.use([&](const Context<>& context, const Solver<Scalar>& solver) {
    const Staged<const Scalar> b(context, B);
    const Staged<Scalar> x(context, X);
    // One column is solved as a vector, whose kernels are faster.
    const SolveResult result =
        B.shape(1) == 1 ? solver.solve(b.vector(), x.vector()) : worst_of(solver.solve(b.columns(), x.columns()));
    x.finish();
    const SolverReport& report = solver.report();
    return std::tuple(std::string(to_string(result.status)), result.iterations, result.initial_residual,
                      result.residual, result.relative_residual,
                      detail::concatenate(result, result.converged() ? "" : "; ", report.failure),
                      report.incompatibility);
  });
}

/// The options that make it, and the reason for them.
template <class Scalar>
auto choice_of(Held<Solver<Scalar>>& self) {
  return self.use([](const Context<>& /*context*/, const Solver<Scalar>& solver) {
    OptionPairs pairs;
    for (const OptionText& option : options_as_text(solver.options())) {
      if (!option.is_default) pairs.emplace_back(option.name, option.value);
    }
    return std::pair(pairs, solver.reason());
  });
}

template <class Scalar>
Held<DirectSolver<Scalar>> make_direct_solver(const CsrArrays<Scalar>& A, const std::string& kind,
                                              bool single_precision, std::size_t memory_limit,
                                              const std::string& mirror) {
  using Kind = Factorisation;
  DirectOptions options;
  options.kind = enumerator_named("kind", kind, {Kind::automatic, Kind::cholesky, Kind::ldl, Kind::lu, Kind::ldlt});
  options.mirror = enumerator_named("mirror", mirror, {Mirror::none, Mirror::symmetric, Mirror::hermitian});
  options.single_precision = single_precision;
  options.memory_limit = memory_limit;
  return Held<DirectSolver<Scalar>>(
      [&](const Context<>& context) { return DirectSolver<Scalar>(context, matrix_of<Scalar>(context, A), options); });
}

/// The status and the message.
template <class Scalar>
auto solve_by_factors(Held<DirectSolver<Scalar>>& self, const Columns<const Scalar>& B, const Columns<Scalar>& X,
                      const std::string& op_name) {
  const Op op = enumerator_named("op", op_name, {Op::none, Op::transpose, Op::conjugate_transpose});
  return self.use([&](const Context<>& context, const DirectSolver<Scalar>& solver) {
    const Staged<const Scalar> b(context, B);
    const Staged<Scalar> x(context, X);
    const DirectResult result = solver.solve(context, b.columns(), x.columns(), op);
    x.finish();
    return std::pair(std::string(to_string(result.status)), detail::concatenate(result));
  });
}

/// The kind of the factors, and their entries.
template <class Scalar>
auto plan_of(Held<DirectSolver<Scalar>>& self) {
  const auto plan = self.use([](const Context<>& /*context*/, const auto& solver) { return solver.plan(); });
  return std::pair(detail::concatenate(plan.kind()), plan.entries());
}

template <class Scalar>
Size rank_of(Held<DirectSolver<Scalar>>& self) {
  return self.use([](const Context<>& /*context*/, const auto& solver) { return solver.rank(); });
}

template <class Scalar>
void null_space_from(Held<DirectSolver<Scalar>>& self, const Columns<Scalar>& V, const std::string& op_name) {
  const Op op = enumerator_named("op", op_name, {Op::none, Op::transpose, Op::conjugate_transpose});
  self.use([&](const Context<>& context, const DirectSolver<Scalar>& solver) {
    const Staged<Scalar> vectors(context, V);
    Kokkos::deep_copy(context.space(), vectors.columns(), solver.null_space(context, op));
    context.fence();
    vectors.finish();
  });
}

template <class Scalar>
double log_determinant_from(Held<DirectSolver<Scalar>>& self) {
  return self.use([](const Context<>& context, const auto& solver) { return solver.log_determinant(context); });
}

template <class Scalar>
double condition_from(Held<DirectSolver<Scalar>>& self) {
  return self.use([](const Context<>& context, const auto& solver) { return solver.condition(context); });
}

template <class Scalar>
std::optional<std::tuple<Size, Size, Size>> inertia_from(Held<DirectSolver<Scalar>>& self) {
  const auto signs = self.use([](const Context<>& context, const auto& solver) { return solver.inertia(context); });
  if (!signs) return {};
  return std::tuple(signs->positive, signs->negative, signs->zero);
}

}  // namespace

template <class Scalar>
void bind_solvers(nb::module_& module) {
  operator_class<Solver<Scalar>>(module, "Solver")
      .def("solve", &solve_from_guess<Scalar>, WithoutGil())
      .def("choice", &choice_of<Scalar>);
  operator_class<DirectSolver<Scalar>>(module, "DirectSolver")
      .def("solve", &solve_by_factors<Scalar>, WithoutGil())
      .def("plan", &plan_of<Scalar>)
      .def("rank", &rank_of<Scalar>)
      .def("null_space", &null_space_from<Scalar>, WithoutGil())
      .def("log_determinant", &log_determinant_from<Scalar>, WithoutGil())
      .def("condition", &condition_from<Scalar>, WithoutGil())
      .def("inertia", &inertia_from<Scalar>, WithoutGil());
  module.def("make_solver", &make_solver<Scalar>, WithoutGil());
  module.def("make_direct_solver", &make_direct_solver<Scalar>, WithoutGil());
}
KEEL_FOR_EACH_SCALAR(KEEL_BIND_FOR, bind_solvers)

}  // namespace keel::python
