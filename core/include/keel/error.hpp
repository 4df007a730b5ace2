// What keel throws.
#pragma once

#include <keel/detail/core/printing.hpp>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace keel {

/// Why a call was refused.
enum class ErrorCode {
  invalid_size,       ///< Lengths or shapes do not fit together.
  invalid_value,      ///< An option or argument is outside its range.
  invalid_structure,  ///< Offsets, columns or the diagonal break a matrix's contract.
  too_large,          ///< A size is past a limit, or past its index type.
  bad_file,           ///< A file is not valid Matrix Market.
  io_failure,         ///< A file could not be opened, read or written.
  out_of_memory,
  backend_failure,  ///< The GPU's runtime or the BLAS reported an error.
  bad_pivot,        ///< A preconditioner cannot be made from these values.
  not_converged,    ///< A Solver that serves as an operator found no solution.
};

/// Thrown for misuse, before anything is written. Numerical outcomes are results, unless a constructor meets them.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

/// An error in a file. The message reads "name:line: reason".
class FileError : public Error {
 public:
  FileError(ErrorCode code, const std::string& message, std::int64_t line) : Error(code, message), line_(line) {}
  FileError(ErrorCode code, const std::string& name, std::int64_t line, const std::string& reason)
      : FileError(code, name + (line > 0 ? ":" + std::to_string(line) : "") + ": " + reason, line) {}
  /// Counted from 1; 0 when no one line is at fault.
  [[nodiscard]] std::int64_t line() const noexcept { return line_; }

 private:
  std::int64_t line_;
};

/// A preconditioner met a diagonal that it cannot use. The code is invalid_structure if that is not stored.
class PivotError : public Error {
 public:
  PivotError(ErrorCode code, const std::string& message, std::int64_t row) : Error(code, message), row_(row) {}
  /// The row or, if the preconditioner works on blocks, the block row. It is counted from 0.
  [[nodiscard]] std::int64_t row() const noexcept { return row_; }

 private:
  std::int64_t row_;
};

namespace detail {

inline std::string text_of(ForPrinting /*tag*/, ErrorCode value) {
  return enumerator_name(value, {"invalid_size", "invalid_value", "invalid_structure", "too_large", "bad_file",
                                 "io_failure", "out_of_memory", "backend_failure", "bad_pivot", "not_converged"});
}

}  // namespace detail
}  // namespace keel
