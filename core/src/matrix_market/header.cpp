// The banner and the size line.
#include "open_file.hpp"

#include <algorithm>
#include <array>

namespace keel {
namespace {

using Format = MatrixMarketHeader::Format;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

// In the order of the enumerations.
constexpr std::array formats{"coordinate", "array"};
constexpr std::array fields{"real", "integer", "complex", "pattern"};
constexpr std::array symmetries{"general", "symmetric", "hermitian", "skew-symmetric"};

}  // namespace

namespace detail {
namespace {

using namespace std::string_view_literals;

bool starts_with(std::string_view text, std::string_view prefix) { return text.substr(0, prefix.size()) == prefix; }

void require_plain_text(std::string_view start) {
  for (const auto magic : {"\x1f\x8b"sv, "BZh"sv, "\xfd\x37zXZ"sv, "\x28\xb5\x2f\xfd"sv, "PK\x03\x04"sv}) {
    if (starts_with(start, magic)) refuse_line("the file is compressed, and must be unpacked first");
  }
  for (const auto magic : {"\x93NUMPY"sv, "MATLAB "sv, "\x89HDF"sv}) {
    if (starts_with(start, magic)) refuse_line("the file is binary, and must be saved as text");
  }
  if (start.size() > 262 && start.substr(257, 6) == "ustar\0"sv) {
    refuse_line("the file is a tar archive, and must be unpacked first");
  }
  for (const auto magic : {"\xff\xfe"sv, "\xfe\xff"sv, "%\0"sv, "\0%"sv}) {
    if (starts_with(start, magic)) refuse_line("the file is UTF-16: save it as UTF-8 or ASCII");
  }
  if (starts_with(start, "%")) require_one_line(take_line(start));
}

template <class Enum, std::size_t count>
Enum find_word(const std::string& word, const char* what, const std::array<const char*, count>& known) {
  const auto found = std::find(known.begin(), known.end(), word);
  if (found != known.end()) return static_cast<Enum>(found - known.begin());
  std::string choices;
  for (const char* choice : known) choices += (choices.empty() ? "" : ", ") + std::string(choice);
  refuse_line("unknown ", what, " ", quote(word), " in the banner: expected one of ", choices);
}

enum class Object { matrix, vector };

Object parse_banner(Fields line, MatrixMarketHeader& header) {
  const std::string_view start = line.word("banner");
  if (lower_case(start) != "%%matrixmarket" && lower_case(start) != "%matrixmarket") {
    refuse_line("expected a banner that starts with %%MatrixMarket, and found ", quote(start));
  }
  const auto object =
      find_word<Object>(lower_case(line.word("banner's object")), "object", std::array{"matrix", "vector"});
  header.format = find_word<Format>(lower_case(line.word("banner's format")), "format", formats);
  std::string field = lower_case(line.word("banner's field"));
  if (field == "double") field = "real";
  if (field == "unsigned-integer") field = "integer";
  header.field = find_word<Field>(field, "field", fields);
  header.symmetry = find_word<Symmetry>(lower_case(line.word("banner's symmetry")), "symmetry", symmetries);
  line.require_end("banner's symmetry");

  if (header.field != Field::complex && header.symmetry == Symmetry::hermitian) header.symmetry = Symmetry::symmetric;
  if (header.field == Field::pattern && header.format == Format::array) refuse_line("an array cannot be a pattern");
  if (header.field == Field::pattern && header.symmetry == Symmetry::skew_symmetric)
    refuse_line("the field pattern cannot be skew-symmetric");
  if (object == Object::vector && header.symmetry != Symmetry::general) refuse_line("a vector must be general");
  return object;
}

Size parse_size(Fields& line, const char* what) {
  const auto size = line.number<Size>(what);
  if (size < 0) refuse_line("the ", what, " is negative: ", size);
  return size;
}

/// a b, or the largest Size if that overflows.
Size saturated_product(Size a, Size b) { return b != 0 && a > largest<Size> / b ? largest<Size> : a * b; }

void parse_sizes(Fields line, Object object, const ReadOptions& options, MatrixMarketHeader& header) {
  const bool array = header.format == Format::array;
  const bool general = header.symmetry == Symmetry::general;
  header.rows = parse_size(line, "row count");
  header.cols = object == Object::vector ? 1 : parse_size(line, "column count");
  // Lis gives a vector's length alone, and lists every entry.
  const bool lists_all = object == Object::vector && line.empty();
  if (!array) header.listed_entries = lists_all ? header.rows : parse_size(line, "entry count");
  line.require_end(array ? "size of an array" : "entry count");

  if (!general && header.rows != header.cols) {
    refuse_line("a ", header.symmetry, " matrix must be square, and this is ", header.rows, " x ", header.cols);
  }
  require_dimensions(header, options);
  header.entries_bound =
      array ? saturated_product(header.rows, header.cols) : saturated_product(header.listed_entries, general ? 1 : 2);
  if (header.entries_bound > min(options.max_entries, largest<Size> - 1)) {
    throw BadLine(ErrorCode::too_large, "up to ", header.entries_bound, " entries is past the limit of ",
                  options.max_entries, " (max_entries)");
  }
  if (array) {
    const Size diagonal = header.symmetry == Symmetry::skew_symmetric ? 0 : header.rows;
    header.listed_entries = general ? header.entries_bound : (header.entries_bound - header.rows) / 2 + diagonal;
  }
}

/// PETSc starts a file with a line such as "Mat Object: 1 MPI process", and then one such as "  type: seqaij".
bool is_petsc_preamble(Fields line) {
  const std::string_view first = line.word("");
  const bool object = first == "Mat" || first == "Matrix" || first == "Vec" || first == "Vector";
  return first == "type:" || (object && !line.empty() && starts_with(line.word(""), "Object:"));
}

}  // namespace

std::string text_of(ForPrinting /*tag*/, Format format) { return formats.at(static_cast<std::size_t>(format)); }
std::string text_of(ForPrinting /*tag*/, Field field) { return fields.at(static_cast<std::size_t>(field)); }
std::string text_of(ForPrinting /*tag*/, Symmetry symmetry) {
  return symmetries.at(static_cast<std::size_t>(symmetry));
}

std::string text_of(ForPrinting /*tag*/, const MatrixMarketHeader& header) {
  return concatenate(header.rows, " x ", header.cols, " ", header.format, " ", header.field, " ", header.symmetry, ", ",
                     header.listed_entries, " listed entries");
}

bool begins_as_banner(std::string_view line) {
  if (!Fields(line).starts_with('%')) return false;
  const std::size_t word = min(line.find_first_not_of("% \t\r"), line.size());
  const bool follows_two_signs = word >= 2 && word < line.size() && line.substr(word - 2, 2) == "%%";
  return follows_two_signs || lower_case(line.substr(word, 12)) == "matrixmarket";
}

void require_dimensions(const MatrixMarketHeader& header, const ReadOptions& options) {
  if (max(header.rows, header.cols) > options.max_dimension) {
    throw BadLine(ErrorCode::too_large, "the size ", header.rows, " x ", header.cols, " is past the limit of ",
                  options.max_dimension, " rows or columns (max_dimension)");
  }
}

void OpenFile::read_header() {
  const auto next_line = [this](const char* expected, const auto& wanted) {
    while (more_lines()) {
      const std::string_view line = take_line(lines);
      ++lines_done;
      if (wanted(Fields(line))) return line;
    }
    refuse_line("the file ends before its ", expected);
  };
  try {
    if (!more_lines()) refuse(ErrorCode::bad_file, 0, "the file is empty");
    constexpr auto byte_order_mark = "\xef\xbb\xbf"sv;
    if (starts_with(lines, byte_order_mark)) lines.remove_prefix(byte_order_mark.size());
    require_plain_text(lines);
    const std::string_view first = next_line(options.bare_numbers ? "first number" : "banner",
                                             [](Fields line) { return !line.empty() && !is_petsc_preamble(line); });
    has_banner_ = !options.bare_numbers || begins_as_banner(first);
    if (!has_banner_) {
      read_bare_numbers(first);
      return;
    }
    const Object object = parse_banner(Fields(first), header);
    parse_sizes(Fields(next_line("size line", [](Fields line) { return line.has_data(); })), object, options, header);
    is_vector = object == Object::vector;
    size_line = lines_done;
  } catch (const BadLine& bad) {
    refuse(bad.code(), max<Size>(lines_done, 1), bad.what());
  }
}

}  // namespace detail
}  // namespace keel
