#include <keel/detail/core/text_options.hpp>
#include <keel/option_reader.hpp>

#include <algorithm>

namespace keel {

OptionReader::OptionReader(const SolverOptions& options) : given_(options) {
  // Every solve reads the rest.
  static_cast<SolveOptions&>(read_) = options;
  read_.restart = SolveOptions().restart;
  read_.flexible = false;
  read_.solver = options.solver;
  read_.preconditioner = options.preconditioner;
  read_.keep_until = options.keep_until;
  read_.mirror = options.mirror;
}

std::string OptionReader::word(const std::string& name, const std::string& otherwise) {
  const auto found = given_.nested.find(name);
  return found == given_.nested.end() ? otherwise : read_.nested[name] = found->second;
}

double OptionReader::number(const std::string& name, double otherwise) {
  return given_.nested.count(name) == 0 ? otherwise : detail::read_real(name, word(name, ""), -HUGE_VAL);
}

SolverOptions OptionReader::solver_options(const std::string& prefix) {
  SolverOptions inner;
  inner.amg.monitor = given_.amg.monitor;
  inner.direct.monitor = given_.direct.monitor;
  inner.direct.announce = given_.direct.announce;
  for (const auto& [name, value] : given_.nested) {
    if (name.rfind(prefix + ".", 0) == 0) set_option(inner, name.substr(prefix.size() + 1), word(name, ""));
  }
  return inner;
}

void OptionReader::require_all_read(const std::string& readers, bool has_near_null) const {
  const auto refuse = [&](const std::string& what) {
    detail::fail(ErrorCode::invalid_value, detail::options_routine, what, " would be ignored by ", readers);
  };
  const std::vector<OptionText> read = options_as_text(read_);
  for (const OptionText& given : options_as_text(given_)) {
    const auto same = [&](const OptionText& other) { return other.name == given.name && other.value == given.value; };
    if (std::none_of(read.begin(), read.end(), same)) refuse("the option " + given.name);
  }
  if (has_near_null && !read_near_null_) refuse("near-null vectors, which are for amg,");
}

}  // namespace keel
