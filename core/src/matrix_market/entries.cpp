// From the entries that a file lists to those of its matrix.
#include "entry_parser.hpp"

#include <cmath>
#include <set>
#include <utility>

namespace keel::detail {
namespace {

template <class Scalar, class Index>
void place_array(const MatrixMarketHeader& header, FileEntries<Scalar, Index>& entries) {
  const bool skew = header.symmetry == Symmetry::skew_symmetric;
  for (Size j = 0, k = 0; k < entries.count; ++j) {
    for (Size i = header.symmetry == Symmetry::general ? 0 : j + (skew ? 1 : 0); i < header.rows; ++i, ++k) {
      entries.rows(k) = static_cast<Index>(i);
      entries.columns(k) = static_cast<Index>(j);
    }
  }
}

/// Refuses a diagonal that breaks the symmetry, and a position that is listed on both sides of it.
template <class Scalar, class Index>
void check_symmetry(const OpenFile& file, const EntryParser<Scalar, Index>& parser,
                    const FileEntries<Scalar, Index>& entries) {
  const Symmetry symmetry = file.header.symmetry;
  std::vector<std::pair<Index, Index>> upper;
  bool any_lower = false;
  for (Size k = 0; k < entries.count; ++k) {
    const Index i = entries.rows(k);
    const Index j = entries.columns(k);
    if (i < j) upper.emplace_back(i, j);
    any_lower = any_lower || i > j;
    if (i == j && symmetry == Symmetry::skew_symmetric && entries.values(k) != Scalar{}) {
      file.refuse(ErrorCode::bad_file, parser.line_of(k), "the diagonal of a skew-symmetric matrix must be zero");
    }
    if (i == j && symmetry == Symmetry::hermitian && imag_part(entries.values(k)) != 0) {
      file.refuse(ErrorCode::bad_file, parser.line_of(k), "the diagonal of a hermitian matrix must be real");
    }
  }
  if (upper.empty() || !any_lower) return;
  std::sort(upper.begin(), upper.end());
  for (Size k = 0; k < entries.count; ++k) {
    const Index i = entries.rows(k);
    const Index j = entries.columns(k);
    if (i > j && std::binary_search(upper.begin(), upper.end(), std::pair(j, i))) {
      file.refuse(ErrorCode::bad_file, parser.line_of(k), "both (", i + 1, ", ", j + 1, ") and (", j + 1, ", ", i + 1,
                  ") are listed: a ", symmetry, " file holds one triangle, and a general file holds both");
    }
  }
}

template <class Scalar, class Index>
void append(FileEntries<Scalar, Index>& entries, Size row, Size column, Scalar value) {
  entries.rows(entries.count) = static_cast<Index>(row);
  entries.columns(entries.count) = static_cast<Index>(column);
  entries.values(entries.count++) = value;
}

template <class Scalar, class Index>
void add_mirror_images(const MatrixMarketHeader& header, FileEntries<Scalar, Index>& entries) {
  const bool skew = header.symmetry == Symmetry::skew_symmetric;
  for (Size k = 0; k < header.listed_entries; ++k) {
    if (entries.rows(k) == entries.columns(k)) continue;
    const Scalar value = header.symmetry == Symmetry::hermitian ? conjugate(entries.values(k)) : entries.values(k);
    append(entries, entries.columns(k), entries.rows(k), skew ? -value : value);
  }
  if (skew && header.format == Format::array) {
    for (Size i = 0; i < header.rows; ++i) append(entries, i, i, Scalar{});
  }
}

template <class Scalar, class Index>
void drop_zeros(FileEntries<Scalar, Index>& entries) {
  const Size count = std::exchange(entries.count, 0);
  for (Size k = 0; k < count; ++k) {
    if (entries.values(k) != Scalar{}) append(entries, entries.rows(k), entries.columns(k), entries.values(k));
  }
}

template <class Scalar, class Index>
FileEntries<Scalar, Index> bare_entries(OpenFile& file) {
  const Size count = file.header.listed_entries;
  FileEntries<Scalar, Index> entries;
  entries.rows = allocate<Index, Kokkos::HostSpace>("keel::read", count);
  entries.columns = allocate<Index, Kokkos::HostSpace>("keel::read", count);
  entries.values = allocate<Scalar, Kokkos::HostSpace>("keel::read", count);
  const auto rounded = [&](double part) {
    const auto near = static_cast<RealOf<Scalar>>(part);
    if (std::isinf(near) && !std::isinf(part))
      file.refuse(ErrorCode::bad_file, 0, "value ", entries.count + 1, " is too large for single precision");
    return near;
  };
  for (const std::complex<double>& value : file.bare_values) {
    const Size row = entries.count / file.header.cols;
    const Size column = entries.count % file.header.cols;
    const auto near = from_parts<Scalar>(rounded(value.real()), rounded(value.imag()));
    if (near == Scalar{} && value != 0.0) file.underflows.emplace_back(row, column);
    append(entries, row, column, near);
  }
  return entries;
}

template <class Scalar, class Index>
FileEntries<Scalar, Index> listed_entries(OpenFile& file) {
  const MatrixMarketHeader& header = file.header;
  EntryParser<Scalar, Index> parser(file);
  FileEntries<Scalar, Index> entries = parser.parse();
  if (header.format == Format::array) place_array(header, entries);
  for (const Size k : parser.underflows()) {
    file.underflows.emplace_back(entries.rows(k), entries.columns(k));
    if (header.symmetry != Symmetry::general) file.underflows.emplace_back(entries.columns(k), entries.rows(k));
  }
  if (header.symmetry != Symmetry::general) {
    check_symmetry(file, parser, entries);
    add_mirror_images(header, entries);
  }
  return entries;
}

void require_index(const OpenFile& file, const char* what, Size size, Size largest_size) {
  if (size > largest_size) {
    file.refuse(ErrorCode::too_large, file.size_line, size, " ", what, " overflow an index type that ends at ",
                largest_size);
  }
}

/// A small value may become zero beside larger ones, but a whole vector of `length` entries may not.
template <class Scalar>
void require_no_vanished_vector(const OpenFile& file, const Scalar* dense, Size length) {
  std::set<Size> vectors;
  for (const auto& [row, column] : file.underflows) vectors.insert((row + file.header.rows * column) / length);
  for (const Size j : vectors) {
    if (std::all_of(dense + j * length, dense + (j + 1) * length, [](Scalar value) { return value == Scalar{}; })) {
      file.refuse(ErrorCode::bad_file, 0, "column ", j + 1,
                  " is too small for single precision, and would be all zeros: scale it, or use double precision");
    }
  }
}

}  // namespace

template <class Scalar, class Index>
FileEntries<Scalar, Index> read_entries(OpenFile& file, Size largest_index, Size largest_offset) {
  const MatrixMarketHeader& header = file.header;
  if (header.field == Field::complex && !is_complex<Scalar>) {
    file.refuse(ErrorCode::bad_file, 1, "the file is complex, and cannot be read into a real type");
  }
  require_index(file, "rows or columns", max(header.rows, header.cols), largest_index);
  require_index(file, "entries", header.listed_entries, largest_offset);
  if (std::exchange(file.entries_taken, true)) file.refuse(ErrorCode::invalid_value, 0, "its entries were read before");

  auto entries = file.bare_values.empty() ? listed_entries<Scalar, Index>(file) : bare_entries<Scalar, Index>(file);
  if (file.options.drop_zeros) drop_zeros(entries);
  require_index(file, "mirrored entries", entries.count, largest_offset);
  return entries;
}

Size orient_vectors(OpenFile& file, Size length) {
  MatrixMarketHeader& header = file.header;
  if (header.rows == length) return header.cols;
  if (header.rows == 1 && header.cols == length) return 1;
  const bool may_be_wrapped =
      header.cols == OpenFile::wrapped_width && !file.bare_values.empty() && file.names_line == 0;
  if (may_be_wrapped && header.listed_entries == length) {
    header.rows = length;
    header.cols = 1;
    return 1;
  }
  // The file fits only without its first row, which is then pandas' header.
  if (file.first_row_counts && length > 0 &&
      (header.rows == length + 1 || (header.rows == 2 && header.cols == length))) {
    file.bare_values.erase(file.bare_values.begin(), file.bare_values.begin() + header.cols);
    file.first_row_counts = false;
    header.listed_entries = header.entries_bound = --header.rows * header.cols;
    return header.rows == length ? header.cols : 1;
  }
  const std::string below = file.names_line > 0 ? concatenate(" below the names on line ", file.names_line) : "";
  throw Error(ErrorCode::invalid_size, concatenate(file.name(), " is ", header.rows, " x ", header.cols, below,
                                                   ", but the matrix needs columns of ", length, " rows, or one row"));
}

template <class Scalar>
Kokkos::View<Scalar*, Kokkos::HostSpace> read_column_major(OpenFile& file, Size length) {
  const Size rows = file.header.rows;
  const Size cols = file.header.cols;
  if (rows > 0 && cols > file.options.max_entries / rows) {
    file.refuse(ErrorCode::too_large, file.size_line, "a dense ", rows, " x ", cols, " matrix is past the limit of ",
                file.options.max_entries, " entries (max_entries)");
  }
  const auto entries = read_entries<Scalar, Size>(file, largest<Size>, largest<Size>);
  const auto dense = allocate<Scalar, Kokkos::HostSpace>("keel::read_dense", rows * cols);
  std::fill_n(dense.data(), dense.size(), Scalar{});
  for (Size k = 0; k < entries.count; ++k) {
    Scalar& entry = dense(entries.rows(k) + rows * entries.columns(k));
    entry = entry == Scalar{} ? entries.values(k) : entry + entries.values(k);  // Adding to 0 would lose a -0.
  }
  require_no_vanished_vector(file, dense.data(), length);
  return dense;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define KEEL_READERS(Scalar)                                                      \
  template FileEntries<Scalar, std::int32_t> read_entries(OpenFile&, Size, Size); \
  template FileEntries<Scalar, Size> read_entries(OpenFile&, Size, Size);         \
  template Kokkos::View<Scalar*, Kokkos::HostSpace> read_column_major<Scalar>(OpenFile&, Size);
// NOLINTEND(bugprone-macro-parentheses)
KEEL_READERS(float)
KEEL_READERS(double)
KEEL_READERS(Kokkos::complex<float>)
KEEL_READERS(Kokkos::complex<double>)

}  // namespace keel::detail
