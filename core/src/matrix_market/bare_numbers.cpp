// Numbers with no banner and a row to a line, as spreadsheets, pandas, NumPy, R, MATLAB, Octave and PETSc write them.
#include "cells.hpp"
#include "open_file.hpp"

#include <algorithm>

namespace keel::detail {
namespace {

/// Decides whether commas part values or are decimal, and refuses a file that leaves it open or has it both ways.
class Punctuation {
 public:
  explicit Punctuation(const OpenFile& file) : file_(file) {}

  /// What a header or Excel's `sep=` line shows to be the separator.
  void declare(char separator) {
    commas_separate_ = commas_separate_ || separator == ',';
    declared_ = separator;
  }

  std::vector<Cell> cells_of(const TableLine& line) {
    if (line.has(';')) declare(';');
    if (declared_ == ';' || declared_ == ',') return line.cells({&declared_, 1});
    const bool doubtful = line.has_two_readings();
    if (!commas_separate_ && (line.is_parted_by_tabs() || (doubtful && declared_ != 0)))
      return line.cells(blank_characters);
    if (doubtful) note(doubtful_line_);
    commas_separate_ = commas_separate_ || (line.has(',') && !doubtful);
    return line.cells(", \t\r\v\f");
  }

  std::complex<double> value_of(std::string_view text) {
    const std::size_t mark = text.find_first_of(".,");
    if (mark == std::string_view::npos) return number_in(text);
    const bool comma = text[mark] == ',';
    if (decimal_mark_ == 0) decimal_mark_ = text[mark];
    if (text.find(decimal_mark_ == ',' ? '.' : ',') != std::string_view::npos) {
      refuse_line("with ", quote(text), " the numbers have both points and commas: use one decimal mark, and none ",
                  "between thousands");
    }
    // A decimal comma is usual among semicolons, and a point elsewhere. The other needs a number that proves it.
    if (comma != (declared_ == ';') && may_group_thousands(text, mark)) {
      note(grouped_line_);
    } else {
      mark_is_decimal_ = true;
    }
    if (!comma) return number_in(text);
    std::string plain(text);
    std::replace(plain.begin(), plain.end(), ',', '.');
    if (!starts_with_number(plain)) refuse_line("the value ", quote(text), " is not a number");
    return number_in(plain);
  }

  void require_clear_commas() const {
    if (doubtful_line_ == 0 || commas_separate_) return;
    file_.refuse(ErrorCode::bad_file, doubtful_line_,
                 "the comma may be a decimal one, or may part two whole numbers: use a decimal point, and blanks "
                 "between values");
  }

  void require_clear_decimals() const {
    if (grouped_line_ == 0 || mark_is_decimal_) return;
    file_.refuse(ErrorCode::bad_file, grouped_line_, "the ", decimal_mark_ == ',' ? "comma" : "point",
                 " may be a decimal one, or may group thousands: use a decimal point, and blanks between values");
  }

 private:
  void note(Size& first_line) const {
    if (first_line == 0) first_line = file_.lines_done;
  }

  const OpenFile& file_;
  Size doubtful_line_ = 0;
  Size grouped_line_ = 0;
  char declared_ = 0;
  char decimal_mark_ = 0;
  bool mark_is_decimal_ = false;
  bool commas_separate_ = false;
};

/// A header has names and no numbers. After an index's name it may have pandas' 0, 1, ... or R's quoted numbers.
bool is_header(const std::vector<Cell>& cells) {
  const bool indexed = is_index_name(cells[0].text);
  bool named = false;
  Size counted = 0;
  for (const auto& [text, quoted] : cells) {
    const bool number = starts_with_number(text);
    if (number && !(indexed && (quoted || text == std::to_string(counted++)))) return false;
    named = named || number || is_name(text);
  }
  return named;
}

bool counts_from_zero(const std::vector<Cell>& cells) {
  Size next = 0;
  return std::all_of(cells.begin(), cells.end(), [&](const Cell& cell) { return cell.text == std::to_string(next++); });
}

class TableParser {
 public:
  explicit TableParser(OpenFile& file) : file_(file), values_(file.bare_values), punctuation_(file) {}

  void add_line(std::string_view text) {
    text = without_blanks_around(text);
    if (begins_as_banner(text)) refuse_line("a banner must be the first line");
    require_one_line(text);
    if (rows_ == 0 && names_.empty() && take_preamble(text)) return;
    const TableLine line = TableLine(text).without_comment();
    // PETSc heads each rank's part.
    if (line.empty() || text.rfind("Process [", 0) == 0) return;

    const std::vector<Cell> cells = punctuation_.cells_of(line);
    if (rows_ == 1 && names_.empty()) reconsider_first_row(cells, line);
    if (rows_ == 0) plan_columns(cells);
    require_length(static_cast<Size>(cells.size()));
    for (std::size_t j = 0; j < cells.size(); ++j) add_cell(columns_[j], cells[j]);
    ++rows_;
  }

  void finish() const {
    if (values_.empty()) refuse_line("the file holds no numbers");
    if (rows_ > 1) punctuation_.require_clear_commas();
    punctuation_.require_clear_decimals();
    MatrixMarketHeader& header = file_.header;
    const auto count = static_cast<Size>(values_.size());
    header.format = MatrixMarketHeader::Format::array;
    header.field = complex_ ? MatrixMarketHeader::Field::complex : MatrixMarketHeader::Field::real;
    header.rows = short_row_ ? count : rows_;
    header.cols = count / header.rows;
    if (short_row_) file_.first_row_counts = false;
    header.listed_entries = header.entries_bound = count;
    require_dimensions(header, file_.options);
  }

 private:
  enum class Column { values, index_from_0, index_from_1, labels, quoted_labels };

  /// Takes the line if it is Excel's `sep=;` or a header.
  bool take_preamble(std::string_view text) {
    if (const std::size_t start = text.rfind("\"sep=", 0) == 0 ? 1 : 0; text.substr(start, 4) == "sep=") {
      punctuation_.declare(text.size() > start + 4 ? text[start + 4] : '\t');
      return true;
    }
    const TableLine whole(text);
    const TableLine line = whole.without_comment();
    if (whole.empty() || (line.empty() && text.substr(0, 2) != "#," && text.substr(0, 2) != "#;")) return false;
    // Between separators, a name may hold blanks and signs such as %.
    const char separator = whole.has(';') ? ';' : whole.is_parted_by_tabs() ? '\t' : whole.has(',') ? ',' : ' ';
    const std::vector<Cell> cells = separator == ' ' ? line.cells(blank_characters) : whole.cells({&separator, 1});
    if (!is_header(cells)) return false;
    for (const Cell& cell : cells) names_.emplace_back(cell.text);
    names_may_be_words_ = separator == ' ' && !cells[0].quoted;
    punctuation_.declare(separator);
    file_.names_line = file_.lines_done;
    return true;
  }

  /// The second row may show that the first one's whole numbers were names: it is longer by an index, or is not quoted.
  void reconsider_first_row(const std::vector<Cell>& second, const TableLine& line) {
    const bool indexed = file_.first_row_counts && second.size() == columns_.size() + 1;
    if (!indexed && !(first_row_is_quoted_ && !second.back().quoted)) return;
    names_.assign(columns_.size(), "0");
    if (line.has(',') && columns_.size() > 1) punctuation_.declare(',');
    file_.names_line = first_row_line_;
    values_.clear();
    rows_ = 0;
  }

  void plan_columns(const std::vector<Cell>& cells) {
    if (!names_.empty()) {
      if (std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return is_name(cell.text); }))
        refuse_line("expected numbers below the names on line ", file_.names_line, ", and found ", quote(cells[0].text),
                    ": start a title or a line of units with #");
      if (names_may_be_words_ && cells.size() == 1) names_.resize(1);
      // R gives the index no cell in the header.
      if (names_.size() + 1 == cells.size()) names_.emplace(names_.begin());
      if (names_.size() != cells.size())
        refuse_line("line ", file_.names_line, " names ", names_.size(), " columns, and this row has ", cells.size());
    }
    columns_.clear();
    for (std::size_t j = 0; j < cells.size(); ++j) columns_.push_back(column_of(cells, j));
    first_row_line_ = file_.lines_done;
    first_row_is_quoted_ =
        std::all_of(cells.begin(), cells.end(), [](const Cell& cell) { return cell.quoted && is_whole(cell.text); });
    file_.first_row_counts = names_.empty() && columns_[0] == Column::values && counts_from_zero(cells);
  }

  /// What column j holds, from its name and the first row.
  [[nodiscard]] Column column_of(const std::vector<Cell>& cells, std::size_t j) const {
    if (cells.size() == 1) return Column::values;
    const auto& [text, quoted] = cells[j];
    const bool index = !names_.empty() && is_index_name(names_[j]);
    // R quotes the name of a row, and not its numbers.
    if (j == 0 && quoted && !cells.back().quoted &&
        (!starts_with_number(text) || (is_whole(text) && (index || names_.empty()))))
      return Column::quoted_labels;
    if (!index) return Column::values;
    if (!starts_with_number(text)) return Column::labels;
    return text[0] == '0' ? Column::index_from_0 : Column::index_from_1;
  }

  void require_length(Size count) {
    const auto cols = static_cast<Size>(columns_.size());
    const bool ends_wrapped_vector =
        cols == OpenFile::wrapped_width && count < cols && names_.empty() && columns_[0] == Column::values;
    if (short_row_ || (count != cols && !ends_wrapped_vector)) {
      punctuation_.require_clear_commas();
      refuse_line("the rows differ in length: this one has ", count, " values, and ",
                  short_row_ ? "the one before it is short" : concatenate("the first has ", cols));
    }
    short_row_ = count != cols;
  }

  void add_cell(Column column, const Cell& cell) {
    if (cell.text.empty()) refuse_line("a value is missing");
    if (column == Column::values) {
      if (static_cast<Size>(values_.size()) >= file_.options.max_entries)
        throw BadLine(ErrorCode::too_large, "the file is past the limit of ", file_.options.max_entries,
                      " (max_entries)");
      values_.push_back(punctuation_.value_of(cell.text));
      complex_ = complex_ || has_imaginary_part(cell.text);
    } else if (column == Column::quoted_labels) {
      if (!cell.quoted) refuse_line("the first row has a name in quotes, and this one has none");
    } else if (column != Column::labels) {
      const Size expected = rows_ + (column == Column::index_from_1 ? 1 : 0);
      if (punctuation_.value_of(cell.text) != static_cast<double>(expected)) {
        refuse_line("the index is ", quote(cell.text), " and not ", expected,
                    ", so rows may be missing or out of order: sort them and count from 0 or 1, or give the column "
                    "another name if it holds values");
      }
    }
  }

  OpenFile& file_;
  std::vector<std::complex<double>>& values_;
  Punctuation punctuation_;
  std::vector<std::string> names_;
  std::vector<Column> columns_;
  Size rows_ = 0;
  Size first_row_line_ = 0;
  bool names_may_be_words_ = false;  ///< Of one name with blanks in it.
  bool first_row_is_quoted_ = false;
  bool short_row_ = false;
  bool complex_ = false;
};

}  // namespace

void OpenFile::read_bare_numbers(std::string_view first_line) {
  TableParser parser(*this);
  parser.add_line(first_line);
  while (more_lines()) {
    ++lines_done;
    parser.add_line(take_line(lines));
  }
  parser.finish();
}

}  // namespace keel::detail
