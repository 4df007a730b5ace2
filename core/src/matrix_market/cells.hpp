// The cells of one line of a table, and what a cell looks like.
#pragma once

#include "fields.hpp"

#include <complex>
#include <vector>

namespace keel::detail {

struct Cell {
  std::string_view text;  ///< Without its quotes, or blanks around it.
  bool quoted = false;
};

/// A line in which separators and comment marks count only outside quotes.
class TableLine {
 public:
  explicit TableLine(std::string_view text);

  /// Without its comment, and without the separators that a spreadsheet leaves after the last cell.
  [[nodiscard]] TableLine without_comment() const;

  [[nodiscard]] bool empty() const { return text_.empty(); }
  [[nodiscard]] bool has(char mark) const { return outside_quotes_.find(mark) != std::string::npos; }
  /// Such as 1,5 or -2,5e-03: one number with a decimal comma, or two whole ones in CSV.
  [[nodiscard]] bool has_two_readings() const;
  /// Whether it has tabs, and no comma that is followed by a blank.
  [[nodiscard]] bool is_parted_by_tabs() const;

  /// Any of the `separators` ends a cell. Blanks around a separator do not make another cell.
  [[nodiscard]] std::vector<Cell> cells(std::string_view separators) const;

 private:
  void cut_at(std::size_t end);

  std::string_view text_;
  std::string outside_quotes_;  ///< The text, with quotes in place of all that is quoted.
};

inline constexpr std::string_view blank_characters = " \t\r\v\f";

std::string_view without_blanks_around(std::string_view text);

/// Whether a number is written as 1+2i or (1+2j).
bool has_imaginary_part(std::string_view text);
/// Refuses the line if the text is not one real or complex number.
std::complex<double> number_in(std::string_view text);
/// Whether the first word is a number, with a decimal point or comma.
bool starts_with_number(std::string_view text);
/// Digits alone.
bool is_whole(std::string_view text);
/// Such as 1,234 or -12.500, where the mark at this position may be there to group thousands.
bool may_group_thousands(std::string_view text, std::size_t mark);

/// Whether the text can name a column, and is neither a mistyped number nor a word for a missing one.
bool is_name(std::string_view text);
/// Whether a column of this name numbers or names the rows.
bool is_index_name(std::string_view name);

}  // namespace keel::detail
