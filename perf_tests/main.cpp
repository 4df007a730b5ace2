#include "harness.hpp"

#include <keel/solver_options.hpp>

#include <CLI/CLI.hpp>
#include <benchmark/benchmark.h>

#include <iostream>

namespace keel::perf {
namespace {

/// CLI11's own reader would take a leading zero for octal.
std::string positive_decimal(const std::string& text) {
  return std::to_string(read_whole_number("a size", text, 1, std::numeric_limits<int>::max()));
}

int run(int argc, char** argv) {
  Settings settings;
  std::vector<std::string> matrices;
  bool check = false;
  CLI::App app("Times keel beside its peers. Google Benchmark's --benchmark_* flags apply too.", "keel_perf");
  app.add_option("--matrix", matrices,
                 "Time the sparse routines on these files or generators, in place of the usual cases");
  app.add_option("--sizes", settings.sizes,
                 "Time dot and the dense routines at these sizes, in place of the usual cases")
      ->delimiter(',')
      ->transform(positive_decimal);
  app.add_option("--uplo", settings.uplo, "The triangle to factor")->check(CLI::IsMember({"lower", "upper"}));
  app.add_option("--block", settings.block, "Time trsm with blocks of this side, on a grid or on --matrix's pattern")
      ->transform(positive_decimal);
  app.add_option("--nrhs", settings.nrhs, "The same, or the dense solves of --sizes, with this many right-hand sides")
      ->transform(positive_decimal);
  app.add_option("--precision", settings.precision)->check(CLI::IsMember({"single", "double"}));
  app.add_flag("--complex", settings.complex,
               "Use complex scalars, in all but the iterative solvers and their preconditioners");
  app.add_flag("--check", check, "Compare with the reference, and hardly time; a mismatch always sets exit status 1");
  app.allow_extras();
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }

  std::vector<std::string> flags = app.remaining();
  if (check) flags.emplace_back("--benchmark_min_time=1e-9");
  std::vector<char*> pointers{argv[0]};
  for (std::string& flag : flags) pointers.push_back(flag.data());
  int count = static_cast<int>(pointers.size());
  benchmark::Initialize(&count, pointers.data());
  if (benchmark::ReportUnrecognizedArguments(count, pointers.data())) return 2;

  detail::prepare_host_threads();
  const Kokkos::ScopeGuard kokkos(count, pointers.data());
  const bool usual_cases = matrices.empty() && settings.sizes.empty() && !settings.own_trsm();
  if (matrices.empty()) matrices.emplace_back();
  for (const std::string& matrix : matrices) {
    settings.matrix = matrix;
    if (usual_cases || settings.own_trsm()) add_trsm_benchmarks(settings);
    if (usual_cases || !matrix.empty()) {
      add_spmv_benchmarks(settings);
      add_spmm_benchmarks(settings);
      add_sum_benchmarks(settings);
      add_spgemm_benchmarks(settings);
      add_operation_benchmarks(settings);
      add_solver_benchmarks(settings);
      add_preconditioner_benchmarks(settings);
      add_multigrid_benchmarks(settings);
      add_direct_benchmarks(settings);
    }
  }
  if (usual_cases || !settings.sizes.empty()) {
    add_dot_benchmarks(settings);
    add_gemv_benchmarks(settings);
    add_cholesky_benchmarks(settings);
    add_batched_benchmarks(settings);
    add_factor_use_benchmarks(settings);
  }
  if (usual_cases) add_assembly_benchmarks(settings);
  return run_benchmarks(settings) ? 0 : 1;
}

}  // namespace
}  // namespace keel::perf

int main(int argc, char** argv) {
  try {
    return keel::perf::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 2;
  }
}
