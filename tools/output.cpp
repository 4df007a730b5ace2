#include "output.hpp"

#include <keel/detail/replace_file.hpp>

#include <nlohmann/json.hpp>

#include <cerrno>
#include <cmath>
#include <iomanip>
#include <iostream>

namespace keel::tools {
namespace {

std::ostream* facts_stream = &std::cout;

void flush(std::ostream& stream) {
  if (!stream.flush()) throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

/// JSON has no numbers for these.
Fact with_finite_value(const Fact& fact) {
  const double* const number = std::get_if<double>(&fact.value);
  if (number == nullptr || std::isfinite(*number)) return fact;
  return {fact.key, std::isnan(*number) ? "nan" : *number > 0 ? "inf" : "-inf"};
}

}  // namespace

void print_facts(const std::vector<Fact>& facts, bool json, const std::string& picture) {
  std::ostream& stream = *facts_stream;
  if (json) {
    nlohmann::ordered_json object;
    for (const Fact& fact : facts) {
      std::visit([&](const auto& value) { object[fact.key] = value; }, with_finite_value(fact).value);
    }
    stream << object.dump() << '\n';
  } else {
    for (const Fact& fact : facts) {
      stream << std::left << std::setw(19) << fact.key;
      const bool none = std::holds_alternative<std::nullptr_t>(fact.value);
      std::visit([&](const auto& value) { stream << value << '\n'; }, none ? "none" : with_finite_value(fact).value);
    }
    stream << picture;
  }
  flush(stream);
}

void write_result(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (path == "-") {
    facts_stream = &std::cerr;
    write(std::cout);
    flush(std::cout);
  } else if (!path.empty()) {
    detail::replace_file(path, write);
  }
}

}  // namespace keel::tools
