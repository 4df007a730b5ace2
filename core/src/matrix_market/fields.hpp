// The blank-separated fields of one line, and the numbers in them.
#pragma once

#include <keel/detail/core/checks.hpp>

#include <charconv>
#include <string_view>

// libstdc++ 11 reads a subnormal number as out of range, and older libraries have no from_chars for floating point.
#if defined(_GLIBCXX_RELEASE) && _GLIBCXX_RELEASE < 12
#error "keel needs libstdc++ 12 or later, which comes with GCC 12, for std::from_chars"
#elif defined(_LIBCPP_VERSION) && _LIBCPP_VERSION < 200000
#error "keel needs libc++ 20 or later, for std::from_chars"
#endif

namespace keel::detail {

/// What is wrong with a line. Whoever knows the file and the line turns it into a FileError.
struct BadLine : Error {
  template <class... Parts>
  explicit BadLine(ErrorCode code, const Parts&... reason) : Error(code, concatenate(reason...)) {}
};

template <class... Parts>
[[noreturn, gnu::noinline]] void refuse_line(const Parts&... reason) {
  throw BadLine(ErrorCode::bad_file, reason...);
}

/// The text in quotes, shortened, with unprintable bytes escaped.
[[gnu::noinline]] std::string quote(std::string_view text);

std::string lower_case(std::string_view word);

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Removes the first line from `text`, and returns it without its line feed.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(min(line.size() + 1, text.size()));
  return line;
}

inline void require_one_line(std::string_view line) {
  if (const std::size_t last = line.find_last_not_of("\r \t"); last < line.size() && line.find('\r') < last)
    refuse_line("lines end in a bare carriage return: save the file with LF or CRLF line endings");
}

class Fields {
 public:
  explicit Fields(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) { skip_blanks(); }

  [[nodiscard]] bool empty() const { return next_ == end_; }
  /// Neither blank nor a comment.
  [[nodiscard]] bool has_data() const { return !empty() && *next_ != '%'; }

  /// `what` names the field in a message.
  [[gnu::noinline]] std::string_view word(const char* what);

  /// A Size, std::uint64_t, float or double.
  template <class Number>
  Number number(const char* what) {
    Number value{};
    const auto [stop, error] = std::from_chars(next_, end_, value);
    if (error != std::errc() || (stop != end_ && !is_blank(*stop))) return unusual_number<Number>(word(what), what);
    next_ = stop;
    skip_blanks();
    return value;
  }

  /// Whether a nonzero number was too small for its type, and was read as zero.
  [[nodiscard]] bool underflowed() const { return underflowed_; }

  [[nodiscard]] bool starts_with(char c) const { return !empty() && *next_ == c; }

  /// `last` names the field that should have ended the line.
  void require_end(const char* last) {
    if (!empty()) refuse_line("surplus field ", quote(word("")), " after the ", last);
  }

 private:
  static bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
  void skip_blanks() {
    while (!empty() && is_blank(*next_)) ++next_;
  }

  /// Reads the spellings that from_chars does not, and refuses all else.
  template <class Number>
  [[gnu::noinline]] Number unusual_number(std::string_view text, const char* what);

  const char* next_;
  const char* end_;
  bool underflowed_ = false;
};

}  // namespace keel::detail
