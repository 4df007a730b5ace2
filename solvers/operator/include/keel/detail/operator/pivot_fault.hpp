#pragma once

#include <keel/detail/core/checks.hpp>

namespace keel::detail {

/// A PivotError whose row can be renumbered for a larger matrix, of which the preconditioner saw a diagonal block.
class PivotFault : public PivotError {
 public:
  PivotFault(ErrorCode code, const char* routine, Size row, int block_size, const char* reason)
      : PivotError(
            code,
            concatenate(routine, block_size > 1 ? ": block row " : ": row ", row, " (counted from 0) has ", reason),
            row),
        routine_(routine),
        block_size_(block_size),
        reason_(reason) {}

  /// The same error, where so many rows come before that block.
  [[nodiscard]] PivotFault after_rows(Size rows) const {
    return {code(), routine_, row() + rows / block_size_, block_size_, reason_};
  }

 private:
  const char* routine_;
  int block_size_;
  const char* reason_;
};

}  // namespace keel::detail
