// What a Matrix Market file declares, and the options for reading one.
#pragma once

#include <keel/detail/core/printing.hpp>

#include <cstdint>

namespace keel {

/// What the banner and the size line of a Matrix Market file say.
struct MatrixMarketHeader {
  enum class Format { coordinate, array };
  enum class Field { real, integer, complex, pattern };
  enum class Symmetry { general, symmetric, hermitian, skew_symmetric };

  Format format = Format::coordinate;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t listed_entries = 0;  ///< The lines of data in the file.
  std::int64_t entries_bound = 0;   ///< The most entries that the matrix can have, once mirrored.
};

namespace detail {

/// The word that a banner has for each.
std::string text_of(ForPrinting tag, MatrixMarketHeader::Format format);
std::string text_of(ForPrinting tag, MatrixMarketHeader::Field field);
std::string text_of(ForPrinting tag, MatrixMarketHeader::Symmetry symmetry);
std::string text_of(ForPrinting tag, const MatrixMarketHeader& header);

}  // namespace detail

/// A file that declares more than a limit is refused before anything is allocated for it.
struct ReadOptions {
  std::int64_t max_dimension = 100'000'000;  ///< Of rows, and of columns.
  std::int64_t max_entries = 2'000'000'000;  ///< Of MatrixMarketHeader::entries_bound.
  bool drop_zeros = false;                   ///< Leaves out the entries that the file lists as zero.
  bool bare_numbers = false;                 ///< Takes a file with no banner as a general array, with a row to a line.
};

}  // namespace keel
