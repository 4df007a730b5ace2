#include <keel/detail/core/text_options.hpp>

#include <algorithm>
#include <array>
#include <charconv>

namespace keel::detail {
namespace {

template <class Number>
std::optional<Number> number_in(std::string_view text) {
  if (text.substr(0, 1) == "+") text.remove_prefix(1);
  const bool hexadecimal = text.substr(0, 2) == "0x" || text.substr(0, 2) == "0X";
  if (hexadecimal) text.remove_prefix(2);
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  Number number{};
  std::from_chars_result result{};
  if constexpr (std::is_integral_v<Number>) {
    result = std::from_chars(begin, end, number, hexadecimal ? 16 : 10);
  } else {
    result = std::from_chars(begin, end, number, hexadecimal ? std::chars_format::hex : std::chars_format::general);
  }
  const bool read = result.ec == std::errc() && result.ptr == end && is_finite(static_cast<double>(number));
  return read ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string joined(const WordList& words, const char* separator) {
  std::string text;
  for (const std::string& word : words) text += (text.empty() ? "" : separator) + word;
  return text;
}

std::size_t read_choice(const std::string& key, const std::string& value, const WordList& words) {
  const auto found = std::find(words.begin(), words.end(), value);
  if (found == words.end())
    fail(ErrorCode::invalid_value, options_routine, key, " is '", value, "', and the choices are ",
         joined(words, ", "));
  return static_cast<std::size_t>(found - words.begin());
}

double read_real(const std::string& key, std::string_view value, double least) {
  const auto number = number_in<double>(value);
  if (number && *number >= least) return *number;
  fail(ErrorCode::invalid_value, options_routine, key, " is '", value, "', and must be a finite number",
       is_finite(least) ? concatenate(", ", least, " or more") : "");
}

Size read_whole(const std::string& key, std::string_view value, Size least, Size most, const char* routine) {
  auto number = number_in<Size>(value);
  // Such as 2e9.
  if (const auto real = number_in<double>(value);
      !number && real && *real == std::floor(*real) && std::abs(*real) < 0x1p63)
    number = static_cast<Size>(*real);
  if (number && *number >= least && *number <= most) return *number;
  fail(ErrorCode::invalid_value, routine, key, " is '", value, "', and must be a whole number below 2^",
       most > largest<int> ? 63 : 31, ", ", least, " or more");
}

std::string exact_text(double number) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

}  // namespace keel::detail
