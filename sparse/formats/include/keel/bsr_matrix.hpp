// The sparse matrix of dense blocks.
#pragma once

#include <keel/csr_matrix.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel {

/// The order of the entries within a block.
enum class BlockOrder { row_major, column_major };

/// How a BsrMatrix is stored.
struct BlockFormat {
  int size = 1;  ///< The side of a block.
  BlockOrder order = BlockOrder::row_major;
  int base = 0;  ///< What the offsets, the columns and a zero pivot count from: 0 or 1.
};

namespace detail {

inline std::string text_of(ForPrinting /*tag*/, BlockOrder value) {
  return enumerator_name(value, {"row_major", "column_major"});
}

inline void check_format(const char* routine, BlockFormat format) {
  if (format.size < 1 || format.size > 32768)
    fail(ErrorCode::invalid_size, routine, "the block size is ", format.size, ", outside 1 to 32768");
  if (format.base != 0 && format.base != 1)
    fail(ErrorCode::invalid_value, routine, "the base is ", format.base, ", and not 0 or 1");
}

}  // namespace detail

/// A sparse matrix of dense square blocks, in compressed block rows whose columns are ascending and unique.
/// It is a handle over Views, so copies share their arrays. The values may change, and the pattern may not.
/// A View of const values is shared too, and the matrix must then be given to no call that writes its values.
template <class Scalar, class Memory = detail::DefaultMemory, class Index = std::int32_t, class Offset = Index>
class BsrMatrix {
  static_assert(std::is_integral_v<Index> && std::is_integral_v<Offset>, "keel: Index and Offset must be integers");

 public:
  using scalar_type = Scalar;
  using memory_space = Memory;
  using index_type = Index;
  using offset_type = Offset;
  using Offsets = Kokkos::View<const Offset*, Memory>;
  using Columns = Kokkos::View<const Index*, Memory>;
  using Values = Kokkos::View<Scalar*, Memory>;

  /// A 0 x 0 matrix that has no arrays.
  BsrMatrix() = default;

  /// Takes the Views without a copy, checks the structure in parallel, and waits for `where`.
  /// Errors: invalid_structure, which names the first bad block row, and those of the unchecked constructor.
  /// Cost: linear in the block rows and blocks.
  template <class Where>
  BsrMatrix(const Where& where, std::int64_t block_rows, std::int64_t block_cols, const Offsets& offsets,
            const Columns& columns, const detail::GivenValues<Scalar, Memory>& values, BlockFormat format)
      : BsrMatrix(unchecked, block_rows, block_cols, offsets, columns, values, format) {
    static_assert(detail::can_access<Where, Values>, "keel::BsrMatrix: the space must be able to access the arrays");
    detail::check_pattern(Context(where), routine,
                          detail::BasedPattern<Index, Offset>{block_rows, block_cols, blocks(), offsets.data(),
                                                              columns.data(), format.base},
                          true);
  }

  /// Takes the Views without a copy, and checks only the format and their lengths.
  /// Errors: invalid_size if the lengths do not fit together, or the block size is outside 1 to 32768. invalid_value
  /// for a base other than 0 or 1, and too_large if a size is past its index type.
  BsrMatrix(Unchecked /*tag*/, std::int64_t block_rows, std::int64_t block_cols, const Offsets& offsets,
            const Columns& columns, const detail::GivenValues<Scalar, Memory>& values, BlockFormat format)
      : block_rows_(block_rows),
        block_cols_(block_cols),
        format_(format),
        offsets_(offsets),
        columns_(columns),
        values_(values.view) {
    detail::check_format(routine, format);
    detail::require_fits<Index>(routine, {"block_rows", block_rows});
    detail::require_fits<Index>(routine, {"block_cols", block_cols});
    detail::require_fits<Index>(routine, {"block_cols + base", block_cols + format.base});
    detail::require_fits<Offset>(routine, {"the last offset", columns.extent(0) + format.base});
    detail::require_equal(routine, {"offsets.extent(0)", offsets.extent(0)}, {"block_rows + 1", block_rows + 1});
    detail::require_equal(routine, {"values.extent(0)", values_.extent(0)},
                          {"the number of the blocks' entries", columns.extent(0) * format.size * format.size});
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t block_rows() const { return block_rows_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t block_cols() const { return block_cols_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t blocks() const {
    return static_cast<std::int64_t>(columns_.extent(0));
  }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION BlockFormat format() const { return format_; }
  /// rows(), cols() and nnz() count scalars, and not blocks.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t rows() const { return block_rows_ * format_.size; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t cols() const { return block_cols_ * format_.size; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t nnz() const { return static_cast<std::int64_t>(values_.extent(0)); }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION const Offsets& offsets() const { return offsets_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION const Columns& columns() const { return columns_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION const Values& values() const { return values_; }

 private:
  static constexpr const char* routine = "keel::BsrMatrix";
  std::int64_t block_rows_ = 0;
  std::int64_t block_cols_ = 0;
  BlockFormat format_;
  Offsets offsets_;
  Columns columns_;
  Values values_;
};

template <class Where, class Offsets, class Columns, class Values>
BsrMatrix(Where, std::int64_t, std::int64_t, Offsets, Columns, Values, BlockFormat)
    -> BsrMatrix<detail::ValueOf<Values>, detail::MemoryOf<Values>, detail::ValueOf<Columns>, detail::ValueOf<Offsets>>;

namespace detail {

template <class Space, class Scalar, class Index, class Offset>
using BsrIn = BsrMatrix<Scalar, MemoryOf<Space>, Index, Offset>;

template <class Scalar, class Memory, class Index, class Offset>
BlockArrays<Scalar, Index, Offset> blocks_of(const BsrMatrix<Scalar, Memory, Index, Offset>& A) {
  const BlockFormat format = A.format();
  return {{A.block_rows(), A.block_cols(), A.blocks(), A.offsets().data(), A.columns().data(), format.base},
          A.values().data(),
          format.size,
          format.order == BlockOrder::row_major};
}

template <class Scalar, class Memory, class Index, class Offset>
BlockArrays<Scalar, Index, Offset> blocks_of(const CsrMatrix<Scalar, Memory, Index, Offset>& A) {
  return {{A.rows(), A.cols(), A.nnz(), A.offsets().data(), A.columns().data()}, A.values().data(), 1, true};
}

/// Throws if an output shares memory with an array of a CsrMatrix or BsrMatrix, or is no valid output by itself.
template <class Matrix>
void require_output_apart(const char* routine, const char* name, const Footprint& output, const Matrix& A) {
  require_output(routine, name, output, "the matrix's values", span_of(A.values()), "the matrix's columns",
                 span_of(A.columns()), "the matrix's offsets", span_of(A.offsets()));
}

/// A matrix of the same shape and format over other arrays, unchecked.
template <class Scalar, class Memory, class Index, class Offset, class... Arrays>
CsrMatrix<Scalar, Memory, Index, Offset> with_arrays(const CsrMatrix<Scalar, Memory, Index, Offset>& A,
                                                     const Arrays&... arrays) {
  return {unchecked, A.rows(), A.cols(), arrays...};
}

template <class Scalar, class Memory, class Index, class Offset, class... Arrays>
BsrMatrix<Scalar, Memory, Index, Offset> with_arrays(const BsrMatrix<Scalar, Memory, Index, Offset>& A,
                                                     const Arrays&... arrays) {
  return {unchecked, A.block_rows(), A.block_cols(), arrays..., A.format()};
}

template <class To, class Where, class Scalar, class Memory, class Index, class Offset>
BsrMatrix<Scalar, To, Index, Offset> moved_to(const Where& where, const BsrMatrix<Scalar, Memory, Index, Offset>& A) {
  if (A.offsets().size() == 0) return {};
  const auto space = Context(where).space();
  return {unchecked,
          A.block_rows(),
          A.block_cols(),
          mirror<To>(space, A.offsets()),
          mirror<To>(space, A.columns()),
          mirror<To>(space, A.values()),
          A.format()};
}

}  // namespace detail

/// A in host memory: A itself if it is there already, and otherwise a copy. Waits for `where`.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] BsrMatrix<Scalar, Kokkos::HostSpace, Index, Offset> to_host(
    const Where& where, const BsrMatrix<Scalar, Memory, Index, Offset>& A) {
  return detail::moved_to<Kokkos::HostSpace>(where, A);
}

/// A in the memory of `where`: A itself if it is there already, and otherwise a copy. Waits for `where`.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] detail::BsrIn<Where, Scalar, Index, Offset> to_device(const Where& where,
                                                                    const BsrMatrix<Scalar, Memory, Index, Offset>& A) {
  return detail::moved_to<detail::MemoryOf<Where>>(where, A);
}

}  // namespace keel
