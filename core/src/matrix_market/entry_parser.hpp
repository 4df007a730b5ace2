// The data lines of a file. Each block is cut into pieces; threads count the pieces' entries, and then parse them
// straight to their places.
#pragma once

#include "open_file.hpp"

#include <keel/detail/core/launch.hpp>
#include <keel/detail/core/memory.hpp>

#include <algorithm>
#include <vector>

namespace keel::detail {

using Format = MatrixMarketHeader::Format;
using Field = MatrixMarketHeader::Field;
using Symmetry = MatrixMarketHeader::Symmetry;

/// Entries from `entry` on stand on consecutive lines from `line` on, until the next run.
struct LineRun {
  Size entry;
  Size line;
};

template <class Scalar, class Index>
class EntryParser {
 public:
  explicit EntryParser(OpenFile& file) : file_(file), header_(file.header), runs_{{0, file.size_line + 1}} {}

  /// The listed entries, with room for their mirror images. Those of an array have no positions yet.
  FileEntries<Scalar, Index> parse() {
    while (file_.more_lines()) parse_block();
    if (entries_.count < header_.listed_entries) {
      file_.refuse(ErrorCode::bad_file, file_.lines_done, "the file ends after ", entries_.count, " of the ",
                   header_.listed_entries, " entries that it declares");
    }
    grow_to(header_.entries_bound);
    return std::move(entries_);
  }

  /// Known for a file with a symmetry alone.
  [[nodiscard]] Size line_of(Size entry) const {
    const auto run = std::partition_point(runs_.begin(), runs_.end(), [=](LineRun r) { return r.entry <= entry; }) - 1;
    return run->line + entry - run->entry;
  }

  /// The entries with a nonzero value that single precision made zero.
  [[nodiscard]] const std::vector<Size>& underflows() const { return underflows_; }

 private:
  using Real = RealOf<Scalar>;
  using Host = Kokkos::DefaultHostExecutionSpace;
  static constexpr std::size_t piece_bytes = std::size_t{64} << 10U;

  struct Piece {
    std::string_view text;
    LineRun size{};
    LineRun start{};
    std::vector<LineRun> runs{};
    std::vector<Size> underflows{};
    std::exception_ptr error{};
  };

  void parse_block() {
    std::vector<Piece> pieces;
    for (std::string_view& text = file_.lines; !text.empty(); text.remove_prefix(pieces.back().text.size())) {
      pieces.push_back({text.substr(0, min(text.find('\n', piece_bytes), text.size() - 1) + 1)});
    }
    const auto count = static_cast<Size>(pieces.size());
    for_each_task(Host(), "keel::read::count", count, [&](Size i) { pieces[i].size = measure(pieces[i].text); });

    Size found = entries_.count;
    for (Piece& piece : pieces) {
      piece.start = {found, file_.lines_done + 1};
      found += piece.size.entry;
      file_.lines_done += piece.size.line;
    }
    reserve(min(found, header_.listed_entries));
    for_each_task(Host(), "keel::read::parse", count, [&](Size i) {
      try {
        parse_piece(pieces[i]);
      } catch (...) {
        pieces[i].error = std::current_exception();
      }
    });

    for (const Piece& piece : pieces) {
      if (piece.error) std::rethrow_exception(piece.error);
      runs_.insert(runs_.end(), piece.runs.begin(), piece.runs.end());
      underflows_.insert(underflows_.end(), piece.underflows.begin(), piece.underflows.end());
    }
    entries_.count = found;
  }

  static LineRun measure(std::string_view text) {
    // Lines that all begin with a digit or a sign are all entries, and this loop vectorises.
    int later_lines = 0;
    int others = text[0] < '+' ? 1 : 0;
    for (std::size_t i = 1; i < text.size(); ++i) {
      const int begins = text[i - 1] == '\n' ? 1 : 0;
      later_lines += begins;
      others |= begins & (text[i] < '+' ? 1 : 0);
    }
    if (others == 0) return {later_lines + 1, later_lines + 1};

    LineRun size{};
    for (; !text.empty(); ++size.line) size.entry += Fields(take_line(text)).has_data() ? 1 : 0;
    return size;
  }

  /// Grows in steps that end on the declared size, but is never far ahead of the data that has really come.
  void reserve(Size listed) {
    constexpr Size growth = 16;
    Size capacity = header_.entries_bound;
    while (capacity / growth > listed) capacity /= growth;
    grow_to(capacity);
  }

  void grow_to(Size capacity) {
    if (capacity <= static_cast<Size>(entries_.values.size())) return;
    const auto grow = [&](auto& array) {
      auto grown = allocate<ValueOf<std::decay_t<decltype(array)>>, Kokkos::HostSpace>("keel::read", capacity);
      std::copy_n(array.data(), entries_.count, grown.data());
      array = grown;
    };
    grow(entries_.rows);
    grow(entries_.columns);
    grow(entries_.values);
  }

  [[gnu::flatten]] void parse_piece(Piece& piece) const {
    LineRun at = piece.start;
    try {
      for (std::string_view text = piece.text; !text.empty(); ++at.line) {
        Fields line(take_line(text));
        if (line.has_data()) {
          parse_entry(line, at.entry);
          if (std::is_same_v<Real, float> && line.underflowed()) piece.underflows.push_back(at.entry);
          ++at.entry;
        } else if (header_.symmetry != Symmetry::general) {
          if (!piece.runs.empty() && piece.runs.back().entry == at.entry) piece.runs.pop_back();
          piece.runs.push_back({at.entry, at.line + 1});
        }
      }
    } catch (const BadLine& bad) {
      file_.refuse(bad.code(), at.line, bad.what());
    }
  }

  void parse_entry(Fields& line, Size k) const {
    if (k >= header_.listed_entries) refuse_line("more entries than the ", header_.listed_entries, " declared");
    if (header_.format == Format::coordinate) {
      entries_.rows(k) = parse_index(line, "row", header_.rows);
      entries_.columns(k) = file_.is_vector ? 0 : parse_index(line, "column", header_.cols);
    }
    entries_.values(k) = parse_value(line);
    line.require_end(header_.field == Field::pattern ? "position, in a pattern file" : "value");
  }

  static Index parse_index(Fields& line, const char* what, Size size) {
    const auto index = line.number<Size>(what);
    if (index < 1 || index > size) {
      refuse_line("the ", what, " ", index, " is outside 1 to ", size, index == 0 ? " (indices start at 1)" : "");
    }
    return static_cast<Index>(index - 1);
  }

  Scalar parse_value(Fields& line) const {
    if (header_.field == Field::pattern) return Real{1};
    if (header_.field == Field::integer) {
      return line.starts_with('-') ? static_cast<Real>(line.number<Size>("value"))
                                   : static_cast<Real>(line.number<std::uint64_t>("value"));
    }
    const auto real = line.number<Real>("value");
    return from_parts<Scalar>(real, header_.field == Field::complex ? line.number<Real>("imaginary part") : 0);
  }

  OpenFile& file_;
  const MatrixMarketHeader header_;
  FileEntries<Scalar, Index> entries_;
  std::vector<LineRun> runs_;
  std::vector<Size> underflows_;
};

}  // namespace keel::detail
