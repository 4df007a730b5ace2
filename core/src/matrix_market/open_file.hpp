#pragma once

#include "fields.hpp"

#include <keel/detail/core/matrix_market_text.hpp>

#include <complex>
#include <istream>
#include <memory>
#include <vector>

namespace keel::detail {

/// Whether a line is meant as a banner, even a misspelt one.
bool begins_as_banner(std::string_view line);

/// Refuses the line if the header has too many rows or columns.
void require_dimensions(const MatrixMarketHeader& header, const ReadOptions& options);

/// A Matrix Market stream, taken in blocks of whole lines.
struct OpenFile {
  /// Also the limit on the length of a line, but for a row of bare numbers.
  static constexpr std::size_t block_bytes = std::size_t{4} << 20U;
  /// R's `write` puts this many values of a vector on a line.
  static constexpr Size wrapped_width = 5;

  /// Reads the header, or all of a file of bare numbers.
  OpenFile(std::shared_ptr<std::istream> stream, std::string name, const ReadOptions& read_options);

  /// Refills `lines` if it is empty. False at the end of the file.
  bool more_lines();

  template <class... Parts>
  [[noreturn, gnu::noinline]] void refuse(ErrorCode code, Size at_line, const Parts&... reason) const {
    throw FileError(code, name_, at_line, concatenate(reason...));
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  ReadOptions options;
  MatrixMarketHeader header;
  bool is_vector = false;  ///< Its entries have a row and no column.
  Size size_line = 0;
  bool entries_taken = false;
  std::string_view lines;  ///< Read from the stream, and not yet parsed.
  Size lines_done = 0;
  std::vector<std::complex<double>> bare_values;  ///< Row by row. Empty if the file has a banner.
  Size names_line = 0;                            ///< Of the header above bare numbers, if they have one.
  bool first_row_counts = false;  ///< It is 0, 1, ..., which may be values or pandas' names of the columns.
  std::vector<std::pair<Size, Size>> underflows;  ///< The positions of nonzero values that single precision made zero.

 private:
  void read_header();
  void read_bare_numbers(std::string_view first_line);
  std::string_view fill_block(std::size_t kept);
  [[nodiscard]] bool may_grow(std::string_view line) const;

  std::shared_ptr<std::istream> stream_;
  std::string name_;
  bool has_banner_ = false;
  std::size_t capacity_ = block_bytes;
  std::unique_ptr<char[]> block_{new char[block_bytes]};
  std::string_view unfinished_line_{block_.get(), 0};
};

}  // namespace keel::detail
