// Solves for a bundle of right-hand sides. Each has its own driver, with its own rounds and status. They take each part
// of an iteration together, so that the products which they ask for share a pass over the matrix.
#pragma once

#include <keel/detail/krylov/driver.hpp>

#include <deque>

namespace keel::detail {

/// Appends an outcome for each column, of which there are at most a bundle's width.
template <class Method, class Space, class Scalar>
void solve_in_lockstep(const System<Space, Scalar>& system, DenseSpan<const Scalar> B, DenseSpan<Scalar> X,
                       const SolveOptions& options, Oversight oversight, std::vector<Outcome>& outcomes) {
  Workspace workspace(system.context);
  system.note_new_workspace();
  ProgressLog log(options);
  std::deque<Driver<Method, Space, Scalar>> drivers;
  for (Size j = 0; j < X.cols; ++j)
    drivers.emplace_back(system, workspace, options, oversight, log, B.column(j), X.column(j));
  const auto each_running = [&](const auto& act) {
    for (auto& driver : drivers) {
      if (driver.running()) act(driver);
    }
  };
  const bool observed = totals_over(system.ranks, {log.has_listener() ? 1.0 : 0.0})[0] > 0;
  int reported = -1;
  // The iterations of the running driver that has fewest. Those up to there are complete, and are reported.
  const auto report = [&] {
    int fewest = largest<int>;
    each_running([&](const auto& driver) { fewest = min(fewest, driver.iterations()); });
    if (observed && fewest > std::exchange(reported, fewest))
      on_all_ranks(system.ranks, [&] { log.report_up_to(fewest); });
    return fewest;
  };

  // A look at a GPU costs a pause, and a late look costs idle iterations, which must be cheap and unobserved.
  const bool runs_ahead = !on_cpu<Space> && system.cheap && !options.monitor && system.ranks == nullptr;
  report();
  each_running([](auto& driver) { driver.start(); });
  for (int done = report(); done != largest<int>; done = report()) {
    throw_if_interrupted();
    const int batch = runs_ahead ? min(max(done / 4, 8), residuals_kept) : 1;
    for (int ahead = 1; ahead <= batch; ++ahead) {
      for (int part = 0; part < Method::parts; ++part) {
        each_running([&](auto& driver) { driver.step(ahead, part); });
        system.finish_products();
      }
      system.note_iteration();
    }
    each_running([](auto& driver) { driver.look(); });
    report();
    each_running([](auto& driver) { driver.go_on(); });
  }
  for (const auto& driver : drivers) outcomes.push_back(driver.outcome());
}

}  // namespace keel::detail
