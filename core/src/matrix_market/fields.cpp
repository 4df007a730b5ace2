#include "fields.hpp"

#include <algorithm>

namespace keel::detail {
namespace {

/// Fortran writes 1.5D+03, and drops the letter before three digits: 1.5-103.
std::string with_c_exponent(std::string text) {
  const std::size_t mark = text.find_first_not_of("0123456789.", 1);
  if (mark == std::string::npos) return text;
  if (text[mark] == 'd' || text[mark] == 'D') text[mark] = 'e';
  const bool signed_exponent = text[mark] == '+' || text[mark] == '-';
  if (signed_exponent && text.size() == mark + 4 && text.find('.') < mark) text.insert(mark, "e");
  return text;
}

/// For a well-formed number that no floating-point type may hold.
bool is_below_one(const std::string& text) {
  const std::size_t mark = min(text.find_first_of("eE"), text.size());
  const auto point = static_cast<Size>(min(text.find('.'), mark));
  const auto leading_digit = static_cast<Size>(text.find_first_of("123456789"));
  const Size exponent = mark < text.size() ? std::strtoll(&text[mark + 1], nullptr, 10) : 0;
  return exponent <= leading_digit - point;
}

/// The digits of a whole number that has a point or an exponent, as in 1e+05 or 3.0. Other text stays as it is.
/// The point is moved among the digits, so that nothing is rounded.
std::string as_whole_number(const std::string& text) {
  const std::size_t start = text[0] == '-' ? 1 : 0;
  const std::size_t mark = text.find_first_not_of("0123456789.", start);
  double ignored = 0;
  if (mark == start ||
      std::from_chars(text.data(), text.data() + text.size(), ignored).ptr != text.data() + text.size())
    return text;

  std::string digits = text.substr(start, mark - start);
  const std::size_t point = min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  // Past this exponent a number overflows as surely as it does at it.
  const auto reach = static_cast<Size>(digits.size()) + 20;
  const Size exponent = mark < text.size() ? std::strtoll(&text[mark + 1], nullptr, 10) : 0;
  const auto length = static_cast<std::size_t>(max<Size>(static_cast<Size>(point) + min(exponent, reach), 0));
  if (digits.find_first_not_of('0', length) != std::string::npos) return text;
  digits.resize(length, '0');
  return text.substr(0, start) + '0' + digits;
}

}  // namespace

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "'";
  for (const unsigned char c : text.substr(0, longest)) {
    quoted +=
        c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : std::string{'\\', 'x', hex[c / 16], hex[c % 16]};
  }
  return quoted + (text.size() > longest ? "...'" : "'");
}

std::string lower_case(std::string_view word) {
  std::string lower(word);
  for (char& c : lower) c = std::tolower(c, std::locale::classic());
  return lower;
}

std::string_view Fields::word(const char* what) {
  if (empty()) refuse_line("the ", what, " is missing");
  const char* const start = next_;
  next_ = std::find_if(next_, end_, is_blank);
  const std::string_view text(start, next_ - start);
  skip_blanks();
  return text;
}

template <class Number>
Number Fields::unusual_number(std::string_view text, const char* what) {
  constexpr bool integral = std::is_integral_v<Number>;
  std::string plain(text.substr(text.size() > 1 && text[0] == '+' && text[1] != '-' ? 1 : 0));
  plain = with_c_exponent(plain);
  if (integral) plain = as_whole_number(plain);

  Number value{};
  const auto [stop, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  if (stop != plain.data() + plain.size()) {
    const bool comma = is_digit(text[text[0] == '-' && text.size() > 1 ? 1 : 0]) && text.find(',') < text.size();
    refuse_line("the ", what, " ", quote(text), integral ? " is not an integer" : " is not a number",
                comma ? " (use blanks between fields, and a decimal point)" : "");
  }
  if (error == std::errc()) return value;
  if (integral) refuse_line("the ", what, " ", quote(text), " overflows a 64-bit integer");
  underflowed_ = is_below_one(plain);
  if (underflowed_) return plain[0] == '-' ? -Number{} : Number{};
  refuse_line("the ", what, " ", quote(text), " is too large for ", sizeof(Number) == 4 ? "single" : "double",
              " precision");
}

template Size Fields::unusual_number(std::string_view, const char*);
template std::uint64_t Fields::unusual_number(std::string_view, const char*);
template float Fields::unusual_number(std::string_view, const char*);
template double Fields::unusual_number(std::string_view, const char*);

}  // namespace keel::detail
