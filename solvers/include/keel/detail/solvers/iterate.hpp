#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/solvers/stage.hpp>

namespace keel::detail {

/// A Krylov method, with the preconditioner that a maker makes, or with one that the user has made.
template <class Space, class Scalar, class Index, class Offset>
class Iterate final : public SolverStage<Space, Scalar, Index, Offset> {
  using Made = Preconditioner<Scalar, Space, Index, Offset>;
  using Hinted = HintedMatrix<Scalar, Space, Index, Offset>;

 public:
  Iterate(const Problem<Space, Scalar, Index, Offset>& problem, Maker<Scalar, Space, Index, Offset> make)
      : problem_(problem), make_(std::move(make)) {}
  Iterate(const Problem<Space, Scalar, Index, Offset>& problem, Made given) : problem_(problem), M_(std::move(given)) {}

  Age set_up(const Context<Space>& context) override {
    const Hinted given = problem_.entries.value_or(Hinted{});
    const bool updates = make_ ? this->age == Age::outdated && M_.takes_values() : was_set_up_;
    problem_.together([&] {
      if (updates) return M_.update_values(context, given);
      release(true);
      if (make_) M_ = make_(context, given);
    });
    was_set_up_ = true;
    return updates && make_ ? Age::updated : Age::fresh;
  }

  /// For the next set-up.
  void change_maker(Maker<Scalar, Space, Index, Offset> make) { make_ = std::move(make); }

  void release(bool /*forget*/) override {
    if (make_) M_ = {};
  }

  std::vector<Outcome> solve(const Context<Space>& context, const Columns<Scalar>& columns,
                             const SolverOptions& options, double rival_iterations) override {
    const auto M = MapOf<Operator<Scalar, Space>>::if_any(M_.inverse());
    on_all_ranks(problem_.A->ranks(),
                 [&] { check_problem(solver_routine, KrylovProblem<Space, Scalar>{*problem_.A, M.get(), columns}); });
    return iterate(context, problem_, M, columns, options, rival_iterations);
  }

  void describe(SolverReport& report) const override { M_.describe(report); }

 private:
  const Problem<Space, Scalar, Index, Offset>& problem_;
  Maker<Scalar, Space, Index, Offset> make_;
  Made M_;
  bool was_set_up_ = false;
};

/// Whether A, with its rows scaled, is well conditioned. A random b has a part of about 1 / sqrt(n) along each singular
/// vector. So if the stage soon finds an x that leaves far less, and is not large, no singular value is small.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER bool passes_probe(const Context<Space>& context, const LinearMap<Space, Scalar>& A,
                                SolverStage<Space, Scalar, Index, Offset>& stage, SolverKind method,
                                double rival_iterations) {
  constexpr double margin = 30;
  const System<Space, Scalar> system(context, A, nullptr, Precision::plain);
  const Size n = system.n;
  Workspace workspace(context);
  Scalar* b = nullptr;
  on_all_ranks(system.ranks, [&] { b = system.take_vectors(workspace, 2); });
  Scalar* const x = b + system.padded_rows;
  if (!A.measure_rows(context, RowMeasure::largest, nullptr, b)) fill<Space, Scalar>(context, {b, n}, Scalar{1});
  const int seed = 1 + (system.ranks != nullptr ? system.ranks->own() : 0);
  for_each(
      context.space(), "keel::best::probe", n, KOKKOS_LAMBDA(Size i) {
        b[i] *= static_cast<RealOf<Scalar>>(2 * random_uniform(seed, i) - 1);
        x[i] = Scalar{};
      });
  const double root_of_rows = std::sqrt(static_cast<double>(system.global_rows));
  SolverOptions options;
  options.solver = method;
  options.rtol = max(1 / (margin * root_of_rows), 100.0 * unit_roundoff<RealOf<Scalar>>);
  // The solve itself is still to come, and takes longer than the probe.
  const Outcome outcome = stage.solve(context, {{b, n, 1}, {x, n, 1}}, options, rival_iterations / 2)[0];
  return outcome.converged() && system.norm_of(Norm::two, {x, n}) <= margin * root_of_rows;
}

}  // namespace keel::detail
