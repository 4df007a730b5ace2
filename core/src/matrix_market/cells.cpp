#include "cells.hpp"

#include <algorithm>

namespace keel::detail {
namespace {

bool is_letter(char c) { return std::isalpha(c, std::locale::classic()); }

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

double real_number_in(std::string_view text) {
  Fields fields(text);
  const auto number = fields.number<double>("value");
  if (!fields.empty()) refuse_line("the value ", quote(text), " is not one number");
  return number;
}

}  // namespace

TableLine::TableLine(std::string_view text) : text_(text), outside_quotes_(text) {
  bool inside = false;
  for (char& c : outside_quotes_) {
    inside = inside != (c == '"');
    if (inside) c = '"';
  }
  cut_at(text.size());
}

void TableLine::cut_at(std::size_t end) {
  outside_quotes_.resize(min(end, text_.size()));
  outside_quotes_.resize(outside_quotes_.find_last_not_of(",; \t\r\v\f") + 1);
  text_ = text_.substr(0, outside_quotes_.size());
}

TableLine TableLine::without_comment() const {
  // A comment starts a line or follows a blank, so that 5% is not taken for 5.
  std::size_t mark = outside_quotes_.find_first_of("#%");
  while (mark > 0 && mark < text_.size() && blank_characters.find(text_[mark - 1]) == std::string_view::npos)
    mark = outside_quotes_.find_first_of("#%", mark + 1);
  TableLine line = *this;
  line.cut_at(mark);
  return line;
}

bool TableLine::has_two_readings() const {
  const std::string& line = outside_quotes_;
  if (!has(',') || has('.')) return false;
  for (std::size_t at = line.find(','); at < line.size();) {
    const std::size_t next = line.find(',', at + 1);
    if (at == 0 || !is_digit(line[at - 1]) || !is_digit(line[at + 1])) return false;
    if (next < line.size() && next < line.find_first_of(blank_characters, at)) return false;
    at = next;
  }
  return true;
}

bool TableLine::is_parted_by_tabs() const {
  return has('\t') && min(outside_quotes_.find(", "), outside_quotes_.find(",\t")) == std::string::npos;
}

std::vector<Cell> TableLine::cells(std::string_view separators) const {
  std::vector<Cell> found;
  for (std::size_t at = 0; at < text_.size();) {
    const std::size_t end = min(outside_quotes_.find_first_of(separators, at), text_.size());
    const std::string_view text = without_blanks_around(text_.substr(at, end - at));
    const bool quoted = text.size() > 1 && text.front() == '"' && text.back() == '"';
    found.push_back({quoted ? without_blanks_around(text.substr(1, text.size() - 2)) : text, quoted});
    at = text_.find_first_not_of(blank_characters, end);
    if (at < text_.size() && separators.find(text_[at]) != std::string_view::npos)
      at = text_.find_first_not_of(blank_characters, at + 1);
  }
  return found;
}

std::string_view without_blanks_around(std::string_view text) {
  text.remove_prefix(min(text.find_first_not_of(blank_characters), text.size()));
  return text.substr(0, text.find_last_not_of(blank_characters) + 1);
}

bool has_imaginary_part(std::string_view text) {
  // Around a real number, brackets might mean a minus.
  if (text.size() > 3 && text.front() == '(') return text.substr(text.size() - 2) == "j)";
  return text.size() > 1 && (text.back() == 'i' || text.back() == 'j');
}

std::complex<double> number_in(std::string_view text) {
  if (!has_imaginary_part(text)) return real_number_in(text);
  text = text.back() == ')' ? text.substr(1, text.size() - 3) : text.substr(0, text.size() - 1);
  std::size_t sign = text.size() - 1;
  while (sign > 0 && ((text[sign] != '+' && text[sign] != '-') || text[sign - 1] == 'e' || text[sign - 1] == 'E'))
    --sign;
  const double real = sign > 0 ? real_number_in(text.substr(0, sign)) : 0;
  return {real, real_number_in(text.substr(sign))};
}

bool starts_with_number(std::string_view text) {
  std::string word(text.substr(0, text.find_first_of(blank_characters)));
  std::replace(word.begin(), word.end(), ',', '.');
  try {
    number_in(word);
    return true;
  } catch (const BadLine&) {
    return false;
  }
}

bool is_whole(std::string_view text) { return !text.empty() && std::all_of(text.begin(), text.end(), is_digit); }

bool may_group_thousands(std::string_view text, std::size_t mark) {
  const std::size_t first = text[0] == '-' || text[0] == '+' ? 1 : 0;
  return mark <= first + 3 && is_whole(text.substr(first, mark - first)) && text[first] != '0' &&
         text.size() == mark + 4 && is_whole(text.substr(mark + 1));
}

bool is_name(std::string_view text) {
  if (starts_with_number(text)) return false;
  const std::string_view head = text.substr(0, text.find_first_of("0123456789"));
  const auto letters = std::count_if(head.begin(), head.end(), is_letter);
  if (head.size() < text.size()) {
    // V1 and x2 are names, but l0, O.5 and x1.5 are slips of the finger.
    return letters > 1 || (letters == 1 && head.find_first_of("OolI") == std::string_view::npos &&
                           text.find_first_of(".,") == std::string_view::npos);
  }
  const bool other_script = std::any_of(text.begin(), text.end(), [](unsigned char c) { return c > 127; });
  return (letters > 0 || other_script) && !is_among(lower_case(text), {"na", "n/a", "null", "none", "true", "false"});
}

bool is_index_name(std::string_view name) {
  std::string word = lower_case(name);
  word.erase(std::remove_if(word.begin(), word.end(), [](char c) { return !is_letter(c); }), word.end());
  return name.empty() || name == "#" || name == "i" || name.substr(0, 8) == "Unnamed:" ||
         (name.find_first_of("0123456789") == std::string_view::npos &&
          is_among(word, {"id", "idx", "index", "row", "dof", "no", "nr", "node", "nodeid", "nodenumber", "point",
                          "pointid", "vertex"}));
}

}  // namespace keel::detail
