#include <keel/detail/direct/option_table.hpp>
#include <keel/detail/multigrid/option_table.hpp>
#include <keel/solver_options.hpp>

#include <algorithm>
#include <iterator>

namespace keel {
namespace detail {
namespace {

/// In the order of the enumerators.
WordList solver_words() { return {"auto", "cg", "bicgstab", "gmres", "fgmres", "minres", "direct", "best"}; }

WordList preconditioner_words() {
  WordList words = preconditioner_names();
  words.insert(words.begin(), PreconditionerKind::automatic);
  return words;
}

TextOption<SolverOptions> preconditioner_option() {
  return {"precond", joined(preconditioner_words(), "|"), "auto chooses, and falls back",
          [](SolverOptions& options, const std::string& key, const std::string& value) {
            read_choice(key, value, preconditioner_words());
            options.preconditioner = value;
          },
          [](const SolverOptions& options) { return options.preconditioner.name; }};
}

TextOption<SolverOptions> tolerance_option() {
  return {
      "rtol", "X", "Stop when ||b - A x|| <= max(rtol ||b||, atol); auto follows the precision",
      [](SolverOptions& options, const std::string& key, const std::string& value) {
        options.rtol = value == "auto" ? default_rtol : read_real(key, value, 0);
      },
      [](const SolverOptions& options) { return options.rtol == default_rtol ? "auto" : exact_text(options.rtol); }};
}

const OptionTable<SolverOptions>& solver_option_table() {
  using O = SolverOptions;
  static const OptionTable<O> table = [] {
    OptionTable<O> own{
        choice_option<O>("solver", &O::solver, solver_words(), "best, or auto, chooses and falls back"),
        preconditioner_option(),
        number_option<O>("block", &O::block, 1, "The side of the preconditioner's blocks, or amg's unknowns to a node"),
        choice_option<O>("ordering", &O::ordering, {"natural", "multicolour"}, "Of ilu0 and ic0"),
        flag_option<O>("shift-on-failure", &O::shift_on_failure, "Let ic0 shift the diagonal if it must"),
        number_option<O>("restart", &O::restart, 1, "The iterations in a cycle of GMRES"),
        tolerance_option(),
        number_option<O>("atol", &O::atol, 0, "The absolute tolerance"),
        choice_option<O>("norm", &O::norm, {"two", "one"}, "Of the residual"),
        flag_option<O>("scaled", &O::scaled, "With =false, only the plain residual must meet the tolerance"),
        number_option<O>("max-iterations", &O::max_iterations, 0, "Restarts included"),
        number_option<O>("divergence-limit", &O::divergence_limit, 0,
                         "Give up once the residual is this many times the guess's; 0 lets keel decide"),
        flag_option<O>("extended", &O::precision, "Multiply in extended precision"),
        flag_option<O>("flexible", &O::flexible, "Let the preconditioner of CG or GMRES vary"),
        number_option<O>("keep-until", &O::keep_until, 0,
                         "On new values, keep the preconditioner until the iterations rise by this factor"),
        choice_option<O>("mirror", &O::mirror, {"none", "symmetric", "hermitian"},
                         "A holds one triangle, and the other is this image of it"),
    };
    nest(own, "amg", &O::amg, amg_option_table());
    nest(own, "direct", &O::direct, direct_option_table());
    return own;
  }();
  return table;
}

std::string name_in(std::string key) {
  if (key.rfind("--", 0) == 0) key.erase(0, 2);
  std::replace(key.begin(), key.end(), '_', '-');
  return key;
}

/// Null for one that belongs among the `nested`, whose reader will judge it.
const TextOption<SolverOptions>* option_named(const std::string& key) {
  const std::string name = name_in(key);
  const std::string prefix = name.substr(0, name.find('.') + 1);
  const std::string dashes = key.rfind("--", 0) == 0 ? "--" : "";
  WordList choices;
  for (const auto& option : solver_option_table()) {
    if (option.name == name) return &option;
    if (option.name.rfind(prefix, 0) == 0) choices.push_back(dashes + option.name);
  }
  const WordList owners = preconditioner_names();
  if (!choices.empty())
    fail(ErrorCode::invalid_value, options_routine, "'", key, "' is not an option, and the choices are ",
         joined(choices, ", "));
  if (std::count(owners.begin(), owners.end(), name.substr(0, prefix.size() - 1)) == 0)
    fail(ErrorCode::invalid_value, options_routine, "'", key, "' is not an option, since it starts with none of ",
         joined(owners, ", "));
  return nullptr;
}

}  // namespace

std::string text_of(ForPrinting /*tag*/, SolverKind solver) {
  return solver_words().at(static_cast<std::size_t>(solver));
}

std::string text_of(ForPrinting /*tag*/, const SolverOptions& options) {
  WordList words;
  for (const auto& [name, value, takes, help, is_default] : options_as_text(options)) {
    if (is_default && name != "solver" && name != "precond") continue;
    words.push_back("--" + name + (!takes.empty() ? " " + value : value == "true" ? "" : "=false"));
  }
  return joined(words, " ");
}

}  // namespace detail

void set_option(SolverOptions& options, const std::string& key, const std::string& value) {
  if (const auto* const option = detail::option_named(key)) {
    option->set(options, key, value);
  } else {
    options.nested[detail::name_in(key)] = value;
  }
}

SolverOptions parse_solver_options(const std::string& text) {
  SolverOptions options;
  std::istringstream stream(text);
  const detail::WordList words{std::istream_iterator<std::string>(stream), {}};
  for (auto word = words.begin(); word != words.end(); ++word) {
    const std::size_t equals = word->find('=');
    const std::string key = word->substr(0, equals);
    if (key.rfind("--", 0) != 0)
      detail::fail(ErrorCode::invalid_value, detail::options_routine, "'", key,
                   "' is not an option: those start with --");
    const auto* const option = detail::option_named(key);
    const bool needs_value = option != nullptr && !option->takes.empty();
    const bool value_follows = word + 1 != words.end() && (needs_value || word[1].rfind("--", 0) != 0);
    if (equals == std::string::npos && needs_value && !value_follows)
      detail::fail(ErrorCode::invalid_value, detail::options_routine, key, " needs a value: ", option->takes);
    set_option(options, key, equals != std::string::npos ? word->substr(equals + 1) : value_follows ? *++word : "true");
  }
  return options;
}

std::vector<OptionText> options_as_text(const SolverOptions& options) {
  const SolverOptions defaults;
  std::vector<OptionText> texts;
  for (const auto& option : detail::solver_option_table()) {
    const std::string value = option.get(options);
    texts.push_back({option.name, value, option.takes, option.help, value == option.get(defaults)});
  }
  for (const auto& [name, value] : options.nested) texts.push_back({name, value, "WORD", "", false});
  return texts;
}

std::int64_t read_whole_number(const std::string& key, const std::string& text, std::int64_t least, std::int64_t most) {
  return detail::read_whole(key, text, least, most, "keel");
}

}  // namespace keel
