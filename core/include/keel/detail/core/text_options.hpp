// Options as text. Each component declares a table of its own, and a larger one nests it under a name.
#pragma once

#include <keel/detail/core/checks.hpp>

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace keel::detail {

using WordList = std::vector<std::string>;

template <class Options>
struct TextOption {
  std::string name;
  std::string takes;  ///< The choices or the kind of value; empty for a flag, whose value is "true" or "false".
  std::string help;
  /// `key` is the name as the user wrote it, for the error if the value is not what it takes.
  std::function<void(Options&, const std::string& key, const std::string& value)> set;
  std::function<std::string(const Options&)> get;
};

template <class Options>
using OptionTable = std::vector<TextOption<Options>>;

inline constexpr const char* options_routine = "keel::Solver";

std::string joined(const WordList& words, const char* separator);
/// The position of the value among the words.
std::size_t read_choice(const std::string& key, const std::string& value, const WordList& words);
/// A number is decimal, even with leading zeros, or hexadecimal after "0x". It must be finite, and from least to most.
double read_real(const std::string& key, std::string_view value, double least);
Size read_whole(const std::string& key, std::string_view value, Size least, Size most,
                const char* routine = options_routine);
/// The shortest text that reads back as the same number.
std::string exact_text(double number);

/// For an enum whose enumerators are in the order of the words.
template <class Options, class Field, class Owner>
TextOption<Options> choice_option(const char* name, Field Owner::* field, const WordList& words, const char* help) {
  return {name, joined(words, "|"), help,
          [=](Options& options, const std::string& key, const std::string& value) {
            options.*field = static_cast<Field>(read_choice(key, value, words));
          },
          [=](const Options& options) { return words.at(static_cast<std::size_t>(options.*field)); }};
}

/// For a bool, or an enum of two.
template <class Options, class Field, class Owner>
TextOption<Options> flag_option(const char* name, Field Owner::* field, const char* help) {
  TextOption<Options> option = choice_option<Options>(name, field, {"false", "true"}, help);
  option.takes = "";
  return option;
}

template <class Options, class Number, class Owner>
TextOption<Options> number_option(const char* name, Number Owner::* field, int least, const char* help) {
  constexpr bool whole = std::is_integral_v<Number>;
  return {name, whole ? "N" : "X", help,
          [=](Options& options, const std::string& key, const std::string& value) {
            if constexpr (whole) {
              options.*field = static_cast<Number>(read_whole(key, value, least, largest_size<Number>));
            } else {
              options.*field = read_real(key, value, least);
            }
          },
          [=](const Options& options) {
            return whole ? concatenate(options.*field) : exact_text(static_cast<double>(options.*field));
          }};
}

/// Adds the options of a field, as "prefix.name".
template <class Options, class Part>
void nest(OptionTable<Options>& table, const std::string& prefix, Part Options::* field,
          const OptionTable<Part>& parts) {
  for (const TextOption<Part>& part : parts) {
    table.push_back({prefix + "." + part.name, part.takes, part.help,
                     [=](Options& options, const std::string& key, const std::string& value) {
                       part.set(options.*field, key, value);
                     },
                     [=](const Options& options) { return part.get(options.*field); }});
  }
}

}  // namespace keel::detail
