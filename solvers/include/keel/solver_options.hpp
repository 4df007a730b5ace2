// What a Solver is made from, as a struct or as a line of text in the words of the `keel` command.
#pragma once

#include <keel/amg_options.hpp>
#include <keel/direct_options.hpp>
#include <keel/incomplete_options.hpp>
#include <keel/solve_options.hpp>

#include <map>
#include <string>

namespace keel {

enum class SolverKind {
  automatic,  ///< The same as `best`.
  cg,
  bicgstab,
  gmres,
  fgmres,  ///< GMRES with `flexible`.
  minres,
  direct,  ///< A DirectSolver. It takes no preconditioner.
  best,    ///< Chooses the method, and goes on to another if that fails.
};

/// A name in the table of preconditioners: one of these, or one that add_preconditioner has added.
struct PreconditionerKind {
  static constexpr const char* automatic = "auto";  ///< Chooses, and goes on to another if that fails or is too slow.
  static constexpr const char* none = "none";
  static constexpr const char* jacobi = "jacobi";
  static constexpr const char* block_jacobi = "block-jacobi";
  static constexpr const char* ilu0 = "ilu0";
  static constexpr const char* ic0 = "ic0";
  static constexpr const char* amg = "amg";
  static constexpr const char* direct = "direct";

  PreconditionerKind() noexcept : name(automatic) {}
  PreconditionerKind(const char* its_name) : name(its_name) {}
  PreconditionerKind(std::string its_name) : name(std::move(its_name)) {}
  friend bool operator==(const PreconditionerKind& a, const PreconditionerKind& b) { return a.name == b.name; }
  friend bool operator!=(const PreconditionerKind& a, const PreconditionerKind& b) { return a.name != b.name; }

  std::string name;
};

/// Naming a solver or a preconditioner pins that part. An option that neither would read is an error.
struct SolverOptions : SolveOptions {
  SolverKind solver = SolverKind::best;
  PreconditionerKind preconditioner;
  int block = 0;                          ///< The side of the preconditioner's blocks; 0 takes A's own.
  Ordering ordering = Ordering::natural;  ///< Of `ilu0` and `ic0`.
  bool shift_on_failure = true;           ///< As in Ic0Options.
  AmgOptions amg;
  DirectOptions direct;
  /// update_values keeps the old preconditioner or factors until a solve takes more than this many times the iterations
  /// of their first. With 0 it never keeps them.
  double keep_until = 0;
  /// The options of preconditioners that have no field here, such as {"inner.rtol", "1e-2"}.
  std::map<std::string, std::string> nested;
  Mirror mirror = Mirror::none;  ///< For a matrix of which one triangle is stored.
};

/// The options that a line such as "--precond amg --amg.threshold 0.5 --rtol 1e-10" sets, over the defaults.
/// Throws an Error that lists the choices, for a word that is none of them.
SolverOptions parse_solver_options(const std::string& text);

/// Sets one option from text. The key may lack its two dashes, and have underscores for hyphens.
void set_option(SolverOptions& options, const std::string& key, const std::string& value);

/// An option in words, for a front end.
struct OptionText {
  std::string name;   ///< Such as "amg.threshold".
  std::string value;  ///< That of a flag is "true" or "false".
  std::string takes;  ///< The choices, or N or X for a whole or any number. It is empty for a flag.
  std::string help;
  bool is_default;
};

/// Every option that has a text form, with its value in these.
std::vector<OptionText> options_as_text(const SolverOptions& options);

/// Reads a whole number as the options do, for a front end's own. `key` names it in the error.
std::int64_t read_whole_number(const std::string& key, const std::string& text, std::int64_t least, std::int64_t most);

namespace detail {

/// They print in the words of such a line. Options print the solver, the preconditioner, and all that is not a default.
std::string text_of(ForPrinting /*tag*/, SolverKind solver);
std::string text_of(ForPrinting /*tag*/, const SolverOptions& options);

template <class Kind, class = std::enable_if_t<std::is_same_v<Kind, PreconditionerKind>>>
std::string text_of(ForPrinting /*tag*/, const Kind& preconditioner) {
  return preconditioner.name;
}

/// Those of the table, for any scalar.
std::vector<std::string> preconditioner_names();

}  // namespace detail
}  // namespace keel
