// Registers benchmarks as routine/case/implementation, builds what they need once, and times them.
#pragma once

#include <keel/context.hpp>
#include <keel/modes.hpp>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace keel::perf {

using detail::Size;
using Space = Kokkos::DefaultExecutionSpace;
inline constexpr bool on_gpu = !detail::on_cpu<Space>;

template <class Scalar>
using Vector = Kokkos::View<Scalar*>;

using Run = std::function<void()>;

struct Settings {
  std::string matrix;  ///< One of the user's, or empty for the usual cases.
  std::vector<Size> sizes;
  std::string precision = "double";
  bool complex = false;
  std::string uplo;
  int block = 0;  ///< These two are 0 if they were not given.
  int nrhs = 0;

  [[nodiscard]] std::string stem() const { return std::filesystem::path(matrix).stem(); }
  [[nodiscard]] bool own_trsm() const { return block > 0 || nrhs > 0; }
  [[nodiscard]] std::vector<Triangle> triangles() const {
    if (uplo.empty()) return {Triangle::lower, Triangle::upper};
    return {uplo == "lower" ? Triangle::lower : Triangle::upper};
  }
};

/// An implementation that is set up and has passed its comparison.
struct Trial {
  Run run;
  int calls_per_fence = 1;
  double bytes = 0;  ///< That one run is credited with.
  std::map<std::string, double> counters = {};
  double flops = 0;
  Run reset = nullptr;  ///< Restores what a run overwrites, and is not timed.
};

/// Thrown by an implementation whose storage does not suit the input. It is skipped, and that is no failure.
struct Unsuitable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// `prepare` is called when the benchmark first runs, and throws if the implementation's result is wrong.
/// The routines of one `family` count as one case for each input.
void add_benchmark(const std::string& routine, const std::string& input, const std::string& implementation,
                   const std::function<Trial()>& prepare, const std::string& family = "");

/// What the benchmarks of one case share. It is dropped, with their trials, when another case begins.
std::shared_ptr<void>& shared_input();

template <class Input, class Make>
Input& input_of_case(const Make& make) {
  if (!shared_input()) shared_input() = std::make_shared<Input>(make());
  return *static_cast<Input*>(shared_input().get());
}

/// The median time of a few fenced runs, after a warm-up.
double median_seconds(const Trial& trial);

/// Runs what the flags select. False if anything failed.
bool run_benchmarks(const Settings& settings);

void add_assembly_benchmarks(const Settings& settings);
void add_factor_use_benchmarks(const Settings& settings);
void add_operation_benchmarks(const Settings& settings);
void add_batched_benchmarks(const Settings& settings);
void add_cholesky_benchmarks(const Settings& settings);
void add_gemv_benchmarks(const Settings& settings);
void add_direct_benchmarks(const Settings& settings);
void add_dot_benchmarks(const Settings& settings);
void add_multigrid_benchmarks(const Settings& settings);
void add_preconditioner_benchmarks(const Settings& settings);
void add_solver_benchmarks(const Settings& settings);
void add_spgemm_benchmarks(const Settings& settings);
void add_sum_benchmarks(const Settings& settings);
void add_trsm_benchmarks(const Settings& settings);
void add_spmm_benchmarks(const Settings& settings);
void add_spmv_benchmarks(const Settings& settings);

}  // namespace keel::perf
