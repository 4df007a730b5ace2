// Lets an object take new values from a matrix that has lost some of its entries, as SciPy's sums drop their zeros.
#pragma once

#include <keel/bsr_conversions.hpp>
#include <keel/detail/core/level1_kernels.hpp>
#include <keel/detail/formats/fingerprint.hpp>

#include <any>

namespace keel::detail {

/// Copies A's blocks to their places in the whole pattern, and zeros to the rest. Throws for one that has no place.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void spread_over_pattern(const Context<Space>& context, const char* routine,
                                       BlockArrays<Scalar, Index, Offset> A, BasedPattern<Index, Offset> whole,
                                       Scalar* values) {
  const Size area = Size{A.size} * A.size;
  fill<Space, Scalar>(context, {values, whole.nnz * area}, Scalar{});
  const auto stray = reduce_shares_to_host<Smallest>(
      context, "keel::spread_over_pattern", {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        Smallest found;
        A.each_entry(share, [&](Size row, Size k) {
          const Size place = whole.find(row, A.column(k));
          if (place < 0) found += {row};
          for (Size e = 0; place >= 0 && e < area; ++e) values[place * area + e] = A.values[k * area + e];
        });
        return found;
      });
  if (stray.found()) {
    fail(ErrorCode::invalid_structure, routine,
         "A's pattern is not the one that was analysed, nor a part of it: ", A.size > 1 ? "block row " : "row ",
         stray.value, " (counted from 0) has a new entry");
  }
}

KEEL_READY_MADE(spread_over_pattern)

template <class Space, class Array>
auto copy_of(const Context<Space>& context, const Array& array) {
  auto copy = allocate<ValueOf<Array>, MemoryOf<Space>>("keel::copy", array.size());
  copy_items(context.space(), copy.data(), array.data(), array.size());
  return copy;
}

/// It shares the offsets and columns of the matrix, or copies those that no View owns.
class AnalysedPattern : public Fingerprint {
 public:
  /// From these, it takes only the same pattern.
  using Fingerprint::Fingerprint;

  template <class Space, class Matrix, class = typename Matrix::index_type>
  AnalysedPattern(const Context<Space>& context, const Matrix& A) : Fingerprint(context, blocks_of(A)) {
    using Kept = Arrays<Matrix>;
    const auto kept = [&](const auto& array) {
      return array.use_count() > 0 ? array : std::decay_t<decltype(array)>(copy_of(context, array));
    };
    arrays_ = Kept{kept(A.offsets()), kept(A.columns()), blocks_of(A).base};
  }

  /// A in blocks or, if it has only a part of the pattern, a copy that has zeros in the rest. It waits for the context.
  template <class Space, class Matrix>
  [[nodiscard]] auto completed(const char* routine, const Context<Space>& context, const Matrix& A) const {
    using Scalar = typename Matrix::scalar_type;
    auto given = as_bsr(A);
    const Fingerprint of_given(context, blocks_of(given));
    const auto* const kept = std::any_cast<Arrays<Matrix>>(&arrays_);
    if (kept == nullptr || !could_hold(of_given)) {
      require_same(routine, of_given);
      return given;
    }
    BlockFormat format = given.format();
    format.base = kept->base;
    const auto values = allocate<Scalar, MemoryOf<Matrix>>(routine, kept->columns.size() * format.size * format.size);
    decltype(given) whole(unchecked, given.block_rows(), given.block_cols(), kept->offsets, kept->columns, values,
                          format);
    // The caller may have reused the arrays that are shared.
    if (!(Fingerprint(context, blocks_of(whole)) == *this)) require_same(routine, of_given);
    spread_over_pattern<Space, Scalar, typename Matrix::index_type, typename Matrix::offset_type>(
        context, routine, blocks_of(given), blocks_of(whole), values.data());
    return whole;
  }

 private:
  template <class Offsets, class Columns>
  struct ArraysOf {
    Offsets offsets;
    Columns columns;
    int base;
  };
  template <class Matrix>
  using Arrays = ArraysOf<typename Matrix::Offsets, typename Matrix::Columns>;

  std::any arrays_;
};

}  // namespace keel::detail
