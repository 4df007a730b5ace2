#include "open_file.hpp"

#include <keel/matrix_market.hpp>

#include <cerrno>
#include <fstream>

namespace keel {
namespace detail {

OpenFile::OpenFile(std::shared_ptr<std::istream> stream, std::string name, const ReadOptions& read_options)
    : options(read_options), stream_(std::move(stream)), name_(std::move(name)) {
  read_header();
}

bool OpenFile::more_lines() {
  if (!lines.empty()) return true;
  const std::size_t kept = unfinished_line_.size();
  std::memmove(block_.get(), unfinished_line_.data(), kept);
  errno = EIO;
  stream_->read(block_.get() + kept, static_cast<std::streamsize>(block_bytes - kept));
  if (stream_->bad()) refuse(ErrorCode::io_failure, 0, "cannot read: ", std::generic_category().message(errno));

  const std::string_view text(block_.get(), kept + stream_->gcount());
  std::size_t whole = text.size() < block_bytes ? text.size() : text.rfind('\n') + 1;
  if (whole == 0 && !text.empty()) {
    // The banner's own checks say more about a file that is not text.
    if (lines_done > 0) refuse(ErrorCode::too_large, lines_done + 1, "the line is longer than ", block_bytes, " bytes");
    whole = text.size();
  }
  lines = text.substr(0, whole);
  unfinished_line_ = text.substr(whole);
  return !lines.empty();
}

}  // namespace detail

MatrixMarketReader::MatrixMarketReader(const std::string& path, const ReadOptions& options) {
  const auto stream = std::make_shared<std::ifstream>(path, std::ios::binary);
  if (!*stream)
    throw FileError(ErrorCode::io_failure, path, 0, "cannot open: " + std::generic_category().message(errno));
  file_ = std::make_shared<detail::OpenFile>(stream, path, options);
}

MatrixMarketReader::MatrixMarketReader(std::istream& stream, const std::string& name, const ReadOptions& options)
    : file_(std::make_shared<detail::OpenFile>(std::shared_ptr<std::istream>(&stream, [](auto*) {}), name, options)) {}

const MatrixMarketHeader& MatrixMarketReader::header() const { return file_->header; }

}  // namespace keel
