#include "arguments.hpp"

namespace keel::c {

void* locate(Name name, const keel_buffer& buffer, std::size_t item_bytes, Size offset, Size length, Size runs,
             std::uint64_t step) {
  if (offset < 0) throw Refusal(KEEL_INVALID_SIZE, name, " has a negative offset: ", offset);
  if (length == 0 || runs == 0) return nullptr;
  aligned(name, buffer.data, item_bytes);
  const std::uint64_t room = buffer.bytes / item_bytes;
  const std::uint64_t first_end = static_cast<std::uint64_t>(offset) + length;
  if (first_end > room || static_cast<std::uint64_t>(runs - 1) > (room - first_end) / step)
    throw Refusal(KEEL_BUFFER_TOO_SMALL, name, " reaches past the ", room, " items of its buffer");
  return static_cast<char*>(buffer.data) + offset * item_bytes;
}

void check_shape(const char* name, const keel_dense& A) {
  one_of({name, ".layout"}, A.layout, {KEEL_COLUMN_MAJOR, KEEL_ROW_MAJOR});
  if (A.rows < 0 || A.cols < 0) throw Refusal(KEEL_INVALID_SIZE, name, " has a negative size: ", A.rows, " x ", A.cols);
}

void check_leading_dimension(const char* name, const keel_dense& A) {
  const Size least = std::max<Size>(A.layout == KEEL_ROW_MAJOR ? A.cols : A.rows, 1);
  if (A.ld < least) throw Refusal(KEEL_INVALID_SIZE, name, ".ld is ", A.ld, ", less than ", least);
}

BlockFormat format_of(const char* name, const keel_sparse* A) {
  const BlockOrder order =
      one_of("block_layout", not_null(name, A)->block_layout, {BlockOrder::column_major, BlockOrder::row_major});
  const int base = one_of("base", A->base, {0, 1});
  require_not_negative("block_rows", A->block_rows);
  require_not_negative("block_cols", A->block_cols);
  require_not_negative("blocks", A->blocks);
  const BlockFormat format{A->block_size, order, base};
  detail::check_format(name, format);
  return format;
}

detail::BasedPattern<int, int> pattern_of(const char* name, const keel_sparse& A, BlockFormat format) {
  return {A.block_rows,
          A.block_cols,
          A.blocks,
          array_of<const int>({name, ".offsets"}, A.offsets, Size{A.block_rows} + 1).data(),
          array_of<const int>({name, ".columns"}, A.columns, A.blocks).data(),
          format.base};
}

}  // namespace keel::c
