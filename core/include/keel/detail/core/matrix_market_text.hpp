// Matrix Market text to and from host arrays. libkeel holds these for all four scalars and 32- and 64-bit indices.
#pragma once

#include <keel/detail/core/kokkos.hpp>
#include <keel/matrix_market_header.hpp>

#include <iosfwd>
#include <string>

namespace keel::detail {

struct OpenFile;
struct ReaderAccess;

/// The first `count` items of each array are entries: 0-based, mirrored, unsorted and perhaps repeated.
template <class Scalar, class Index>
struct FileEntries {
  Size count = 0;
  Kokkos::View<Index*, Kokkos::HostSpace> rows;
  Kokkos::View<Index*, Kokkos::HostSpace> columns;
  Kokkos::View<Scalar*, Kokkos::HostSpace> values;
};

/// Refuses a file with a dimension above `largest_index`, or with more than `largest_offset` entries.
template <class Scalar, class Index>
FileEntries<Scalar, Index> read_entries(OpenFile& file, Size largest_index, Size largest_offset);

/// How many vectors of this length the file holds. read_column_major then gives them one after another.
Size orient_vectors(OpenFile& file, Size length);

/// Refuses a nonzero vector of `length` entries that single precision would make zero.
template <class Scalar>
Kokkos::View<Scalar*, Kokkos::HostSpace> read_column_major(OpenFile& file, Size length);

/// Writes a `general` file, in the strict form.
template <class Scalar>
class EntryWriter {
 public:
  /// An `array` file, which takes values alone, column by column.
  EntryWriter(std::ostream& stream, Size rows, Size cols);
  /// A `coordinate` file.
  EntryWriter(std::ostream& stream, Size rows, Size cols, Size entries);

  void add(const Scalar& value);
  void add(Size row, Size column, const Scalar& value);
  /// Flushes the stream, and throws if it has failed.
  void finish();

 private:
  std::ostream& stream_;
  std::string text_;
};

}  // namespace keel::detail
