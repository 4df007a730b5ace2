#include "harness.hpp"

#include <keel/detail/core/level1_kernels.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>

namespace keel::perf {
namespace {

struct Progress {
  bool failed = false;
  double copy_bytes_per_second = 0;
  std::string current_case;
  std::string current_routine;
  std::shared_ptr<void> input;
  std::map<std::string, Trial> trials;
};
Progress* running = nullptr;

double seconds_of(const Trial& trial) {
  if (trial.reset) trial.reset();
  Space().fence();
  const Kokkos::Timer timer;
  for (int call = 0; call < trial.calls_per_fence; ++call) trial.run();
  Space().fence();
  return timer.seconds() / trial.calls_per_fence;
}

double measure_copy_bandwidth() {
  const Size n = Size{1} << (on_gpu ? 27 : 25);
  const Context context;
  const auto from = detail::allocate<double, detail::DefaultMemory>("from", n);
  const auto to = detail::allocate<double, detail::DefaultMemory>("to", n);
  Kokkos::deep_copy(from, 1.0);
  const auto copy = [&] { detail::copy_items(context.space(), to.data(), from.data(), n); };
  return 2.0 * sizeof(double) * static_cast<double>(n) / median_seconds({copy});
}

void measure(benchmark::State& state, const Trial& trial) {
  // Clocks and caches settle after the idle time of the set-up.
  for (const Kokkos::Timer warming; warming.seconds() < 0.05;) seconds_of(trial);
  double seconds = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    const double once = seconds_of(trial);
    state.SetIterationTime(once);
    seconds += once;
  }
  if (trial.bytes > 0) {
    const double bytes_per_second = trial.bytes * static_cast<double>(state.iterations()) / seconds;
    state.counters["GB/s"] = bytes_per_second / 1e9;
    state.counters["of_copy"] = bytes_per_second / running->copy_bytes_per_second;
  }
  if (trial.flops > 0)
    state.counters["GFlop/s"] = trial.flops * static_cast<double>(state.iterations()) / seconds / 1e9;
  for (const auto& [name, value] : trial.counters) state.counters[name] = value;
}

}  // namespace

std::shared_ptr<void>& shared_input() { return running->input; }

double median_seconds(const Trial& trial) {
  seconds_of(trial);
  std::vector<double> seconds(5);
  std::generate(seconds.begin(), seconds.end(), [&] { return seconds_of(trial); });
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

void add_benchmark(const std::string& routine, const std::string& input, const std::string& implementation,
                   const std::function<Trial()>& prepare, const std::string& family) {
  const std::string name = routine + "/" + input + "/" + implementation;
  const std::string group = (family.empty() ? routine : family) + "/" + input;
  const auto body = [=](benchmark::State& state) {
    try {
      if (std::exchange(running->current_case, group) != group) {
        running->trials.clear();
        running->input.reset();
      }
      if (std::exchange(running->current_routine, routine) != routine) running->trials.clear();
      if (running->trials.count(name) == 0) running->trials.emplace(name, prepare());
      measure(state, running->trials.at(name));
    } catch (const Unsuitable& reason) {
      state.SkipWithError(reason.what());
    } catch (const std::exception& error) {
      running->failed = true;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), body)->UseManualTime()->Unit(benchmark::kMicrosecond);
}

bool run_benchmarks(const Settings& settings) {
  Progress run;
  running = &run;
  run.copy_bytes_per_second = measure_copy_bandwidth();
  benchmark::AddCustomContext("keel", KEEL_VERSION);
  benchmark::AddCustomContext("kokkos", detail::concatenate(KOKKOS_VERSION, ' ', Space::name()));
  benchmark::AddCustomContext("precision", settings.precision + (settings.complex ? " complex" : ""));
  benchmark::AddCustomContext("copy_GB/s", detail::concatenate(run.copy_bytes_per_second / 1e9));
  const bool any = benchmark::RunSpecifiedBenchmarks() > 0;
  running = nullptr;
  return any && !run.failed;
}

}  // namespace keel::perf
