// Matrix Market files: the header, and dense matrices. <keel/csr_file.hpp> reads and writes sparse ones.
//
// Errors: a FileError, with io_failure if the file cannot be opened, read or written, bad_file if it is not valid, and
// too_large if it is past a limit.
// Cost: linear in the sizes of the file and the matrix. Text is parsed and written on the host.
#pragma once

#include <keel/context.hpp>
#include <keel/detail/core/matrix_market_text.hpp>
#include <keel/detail/core/replace_file.hpp>
#include <keel/detail/core/span.hpp>

namespace keel {

/// An open file whose header has been read. It is passed once to read_csr, read_dense or read_vectors, which read the
/// rest. Every fault in the file is a FileError.
class MatrixMarketReader {
 public:
  /// Opens the file, and reads its header.
  explicit MatrixMarketReader(const std::string& path, const ReadOptions& options = {});
  /// `name` stands for the stream in messages. The stream must outlive the reader.
  MatrixMarketReader(std::istream& stream, const std::string& name, const ReadOptions& options = {});

  /// What the file declares.
  [[nodiscard]] const MatrixMarketHeader& header() const;

 private:
  friend struct detail::ReaderAccess;
  std::shared_ptr<detail::OpenFile> file_;
};

namespace detail {

struct ReaderAccess {
  static OpenFile& file_of(const MatrixMarketReader& reader) { return *reader.file_; }
};

template <class Scalar, class Where>
Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemoryOf<Where>> read_columns(const Where& where, OpenFile& file, Size rows,
                                                                         Size cols) {
  const auto on_host = read_column_major<Scalar>(file, rows);
  auto A = allocate_view<Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemoryOf<Where>>>("keel::read_dense", rows, cols);
  transfer<MemoryOf<Where>, Kokkos::HostSpace>(Context(where).space(), A.data(), on_host.data(), A.size());
  return A;
}

}  // namespace detail

/// The file's matrix, column-major in the memory of `where`. It counts rows x cols entries against the limit.
template <class Scalar, class Where>
[[nodiscard]] Kokkos::View<Scalar**, Kokkos::LayoutLeft, detail::MemoryOf<Where>> read_dense(
    const Where& where, const MatrixMarketReader& reader) {
  return detail::read_columns<Scalar>(where, detail::ReaderAccess::file_of(reader), reader.header().rows,
                                      reader.header().cols);
}

/// Opens the file at `path`, and reads its matrix.
template <class Scalar, class Where>
[[nodiscard]] Kokkos::View<Scalar**, Kokkos::LayoutLeft, detail::MemoryOf<Where>> read_dense(
    const Where& where, const std::string& path, const ReadOptions& options = {}) {
  return read_dense<Scalar>(where, MatrixMarketReader(path, options));
}

/// The file's vectors of `length` entries, as columns. One vector may be a row in the file. Any other shape is an
/// Error with the code invalid_size.
template <class Scalar, class Where>
[[nodiscard]] Kokkos::View<Scalar**, Kokkos::LayoutLeft, detail::MemoryOf<Where>> read_vectors(
    const Where& where, const MatrixMarketReader& reader, std::int64_t length) {
  detail::OpenFile& file = detail::ReaderAccess::file_of(reader);
  return detail::read_columns<Scalar>(where, file, length, detail::orient_vectors(file, length));
}

/// Opens the file at `path`, and reads its vectors. It may hold bare numbers, whatever the options say.
template <class Scalar, class Where>
[[nodiscard]] Kokkos::View<Scalar**, Kokkos::LayoutLeft, detail::MemoryOf<Where>> read_vectors(
    const Where& where, const std::string& path, std::int64_t length, ReadOptions options = {}) {
  options.bare_numbers = true;
  return read_vectors<Scalar>(where, MatrixMarketReader(path, options), length);
}

/// Writes a vector or a dense matrix as an `array` file. Reading it gives the same bits, but for a NaN's payload.
template <class Where, class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
void write_matrix_market(const Where& where, std::ostream& stream, const View& A) {
  auto entries = detail::dense_span_of(A);
  const detail::Size span = A.size() > 0 ? &entries(entries.rows - 1, entries.cols - 1) - entries.data + 1 : 0;
  const auto on_host = detail::allocate<detail::ValueOf<View>, Kokkos::HostSpace>("keel::write_matrix_market", span);
  detail::transfer<Kokkos::HostSpace, detail::MemoryOf<View>>(Context(where).space(), on_host.data(), A.data(), span);
  entries.data = on_host.data();

  detail::EntryWriter<detail::ValueOf<View>> writer(stream, entries.rows, entries.cols);
  for (detail::Size j = 0; j < entries.cols; ++j) {
    for (detail::Size i = 0; i < entries.rows; ++i) writer.add(entries(i, j));
  }
  writer.finish();
}

/// Writes a View or a CsrMatrix to a file. An existing file is replaced only once the new one is whole.
template <class Where, class Matrix>
void write_matrix_market(const Where& where, const std::string& path, const Matrix& A) {
  detail::replace_file(path, [&](std::ostream& stream) { write_matrix_market(where, stream, A); });
}

}  // namespace keel
