#include "arguments.hpp"
#include "file_checks.hpp"
#include "launch.hpp"

#include <keel/detail/core/config.hpp>
#include <keel/detail/core/usable_space.hpp>

#include <CLI/CLI.hpp>
#include <Kokkos_Core.hpp>

#include <csignal>
#include <iostream>

namespace keel::tools {
namespace {

/// CLI11's own reader would take a leading zero for octal.
template <class Number>
void add_whole_number(CLI::App& command, const std::string& name, Number& number, std::int64_t least,
                      const char* help) {
  const auto set = [&number, name, least](const std::string& text) {
    number = static_cast<Number>(read_whole_number(name, text, least, std::numeric_limits<Number>::max()));
  };
  command.add_option_function<std::string>(name, set, help)->type_name("N")->default_str(std::to_string(number));
}

CLI::App& add_subcommand(CLI::App& app, const char* name, const char* description, Arguments& arguments) {
  CLI::App& command = *app.add_subcommand(name, description);
  command.add_option("A", arguments.matrix, "A Matrix Market file, - for standard input, or a generator")
      ->required()
      ->check(check_source);
  command.add_flag("--json", arguments.json, "Print one JSON object");
  command.add_option("--precision", arguments.precision)->check(CLI::IsMember({"single", "double"}));
  add_whole_number(command, "--max-dimension", arguments.limits.max_dimension, 0,
                   "Refuse a file with more rows or columns");
  add_whole_number(command, "--max-entries", arguments.limits.max_entries, 0, "Refuse a file with more entries");
  return command;
}

void add_output_option(CLI::App& command, Arguments& arguments) {
  command.add_option("-o,--output", arguments.output, "Write the result here; - is standard output")
      ->check(check_destination);
}

void add_op_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--op", arguments.op_letter, "None, transpose or conjugate transpose")
      ->check(CLI::IsMember({"n", "t", "c"}));
}

void add_trsm_options(CLI::App& command, Arguments& arguments, TrsmArguments& trsm) {
  command.add_option("--rhs", trsm.rhs, "The file of B, with a vector in each column (default: ones)")
      ->check(check_source);
  add_whole_number(command, "--block", trsm.block, 1, "The side of a block");
  command.add_flag("--upper", arguments.upper, "Take the upper triangle, and not the lower");
  command.add_flag("--unit", trsm.unit, "Take the diagonal as ones");
  add_op_option(command, arguments);
  add_output_option(command, arguments);
}

/// The library's options, and any nested ones among the `words` that it has no list of, such as --inner.rtol.
void add_solver_options(CLI::App& command, SolverOptions& options, const std::vector<std::string>& words) {
  const auto setter = [&options](const std::string& key) {
    return [&options, key](const std::string& value) { set_option(options, key, value); };
  };
  for (const OptionText& option : options_as_text({})) {
    const std::string key = "--" + option.name;
    if (option.takes.empty()) {
      command.add_flag_function(
          key, [set = setter(key)](std::int64_t count) { set(count > 0 ? "true" : "false"); }, option.help);
    } else {
      command.add_option_function<std::string>(key, setter(key), option.help)
          ->type_name(option.takes)
          ->default_str(option.value);
    }
  }
  for (const std::string& word : words) {
    const std::string key = word.substr(0, word.find('='));
    const bool is_nested = key.rfind("--", 0) == 0 && key.find('.') != std::string::npos;
    if (is_nested && command.get_option_no_throw(key) == nullptr)
      command.add_option_function<std::string>(key, setter(key))->expected(0, 1)->default_str("true")->group("");
  }
}

void add_solve_options(CLI::App& command, SolveArguments& solve, const std::vector<std::string>& words) {
  command
      .add_option("--rhs", solve.rhs, "The file of b, with a right-hand side in each column (default: A times ones)")
      ->check(check_source);
  command.add_option("--x0", solve.x0, "The file of the initial guess (default: zeros)")->check(check_source);
  command.add_option("--coordinates", solve.coordinates, "A file with a row for each node, for amg's rigid-body modes")
      ->check(check_source);
  command
      .add_option("--null-space", solve.null_space,
                  "For a singular A: constant, or a file with a null vector in each column")
      ->check([](const std::string& name) { return name == "constant" ? std::string() : check_source(name); });
  add_solver_options(command, solve.options, words);
  command.add_option("--history", solve.history, "Write each iteration's residual to a CSV file")
      ->check(check_destination);
}

ExitStatus run(int argc, char** argv, const Launch& launch) {
  CLI::App app("Try keel on a matrix.", "keel");
  app.option_defaults()->always_capture_default();
  app.set_version_flag("--version", "keel " KEEL_VERSION);
  app.footer(
      "Generators: laplace2d:N, laplace3d7:N, laplace3d27:N, fem3:N (grids of side N), mesh:POINTS, powerlaw:SCALE\n"
      "Exit status: 0 done, 1 numerical failure, 2 bad input or usage");
  app.require_subcommand(0, 1);

  Arguments arguments;
  SpmvArguments spmv;
  AddArguments add;
  std::string right_factor;
  std::string chol_rhs;
  TrsmArguments trsm;
  SolveArguments solve;
  const CLI::App& info_command = add_subcommand(app, "info", "Describe a matrix and draw its pattern", arguments);
  CLI::App& spmv_command = add_subcommand(app, "spmv", "Compute y = op(A) x", arguments);
  spmv_command.add_option("--x", spmv.x, "The file of x, with a vector in each column (default: ones)")
      ->check(check_source);
  add_op_option(spmv_command, arguments);
  spmv_command.add_flag("--extended", arguments.extended, "Multiply in extended precision");
  add_output_option(spmv_command, arguments);
  CLI::App& add_command = add_subcommand(app, "add", "Compute alpha A + beta B", arguments);
  add_command.add_option("B", add.matrix, "The same for B")->required()->check(check_source);
  add_command.add_option("--alpha", add.alpha);
  add_command.add_option("--beta", add.beta);
  add_output_option(add_command, arguments);
  CLI::App& multiply_command = add_subcommand(app, "multiply", "Compute the sparse product A B", arguments);
  multiply_command.add_option("B", right_factor, "The same for B")->required()->check(check_source);
  add_output_option(multiply_command, arguments);
  CLI::App& chol_command = add_subcommand(app, "chol", "Factor A = L L^H as a dense matrix", arguments);
  chol_command.add_flag("--upper", arguments.upper, "Factor A = U^H U instead");
  chol_command.add_option("--rhs", chol_rhs, "Solve A X = B for the columns of this file, and let -o write X")
      ->check(check_source);
  add_output_option(chol_command, arguments);
  CLI::App& trsm_command = add_subcommand(app, "trsm", "Solve op(T) X = B for a triangle T of A", arguments);
  add_trsm_options(trsm_command, arguments, trsm);
  CLI::App& solve_command = add_subcommand(app, "solve", "Solve A x = b", arguments);
  add_solve_options(solve_command, solve, {argv + 1, argv + argc});
  add_output_option(solve_command, arguments);

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A subcommand");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? done : bad_input;
  }
  NamedFiles files;
  files.kept = {solve.coordinates, solve.rhs, solve.null_space_file()};
  files.updated = {add.matrix, right_factor, spmv.x, trsm.rhs, chol_rhs, solve.x0};
  (add_command || multiply_command ? files.updated : files.kept).push_back(arguments.matrix);
  files.output = arguments.output;
  files.history = solve.history;
  files.json = arguments.json;
  launch.on_first_rank([&] { check_files(files); });
  if (launch.several_ranks() && !solve_command) throw std::invalid_argument("only solve runs on several ranks");

  argc = 1;  // The arguments are spent.
  detail::prepare_host_threads();
  const Kokkos::ScopeGuard kokkos(argc, argv);
  if (info_command) return run_info(arguments);
  if (add_command) return run_add(arguments, add);
  if (multiply_command) return run_multiply(arguments, right_factor);
  if (chol_command) return run_chol(arguments, chol_rhs);
  if (trsm_command) return run_trsm(arguments, trsm);
  if (spmv_command) return run_spmv(arguments, spmv);
#if defined(KEEL_WITH_MPI)
  if (launch.several_ranks()) return run_solve_over_ranks(arguments, solve);
#endif
  return run_solve(arguments, solve);
}

}  // namespace
}  // namespace keel::tools

int main(int argc, char** argv) {
  // A closed pipe or a file size limit becomes a failed write, which is reported and cleaned up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  // Threads are left unbound unless the user says otherwise. Unset, this variable makes Kokkos print a warning.
  setenv("OMP_PROC_BIND", "false", 0);
  std::ios::sync_with_stdio(false);
  const keel::tools::Launch launch;
  try {
    return keel::tools::run(argc, argv, launch);
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return keel::tools::bad_input;
}
