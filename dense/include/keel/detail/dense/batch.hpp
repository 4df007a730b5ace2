// How kernels see many matrices.
#pragma once

#include <keel/detail/core/dense_layout.hpp>
#include <keel/detail/core/reduce.hpp>

namespace keel::detail {

template <class T>
struct Batch {
  DenseSpan<T> first;
  Size count;
  Size stride;
  /// If not null, each member is only this many rows of its place, and as many columns if it is square.
  Span<const int> sizes = {};

  KOKKOS_FORCEINLINE_FUNCTION int size_of(Size member) const {
    return sizes.data != nullptr ? sizes[member] : static_cast<int>(first.rows);
  }

  /// The leading block of a member.
  KOKKOS_FORCEINLINE_FUNCTION DenseSpan<T> at(Size member, Size rows, Size cols) const {
    return {first.data + member * stride, rows, cols, first.row_stride, first.col_stride};
  }

  [[nodiscard]] Batch members(Size from, Size how_many) const {
    const Span<const int> own_sizes{sizes.data != nullptr ? &sizes[from] : nullptr, how_many, sizes.stride};
    return {at(from, first.rows, first.cols), how_many, stride, own_sizes};
  }

  template <class U, class = std::enable_if_t<std::is_same_v<U, const T>>>
  operator Batch<U>() const {
    return {first, count, stride, sizes};
  }
};

struct SizeSurvey {
  Smallest first_bad;
  Size largest = 0;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const SizeSurvey& other) {
    first_bad += other.first_bad;
    largest = max(largest, other.largest);
  }
};

/// Waits for the space, and throws unless every size is from 0 to `most`.
template <class Space>
KEEL_LAUNCHER int largest_of(const Context<Space>& context, Span<const int> sizes, Size most) {
  const auto survey = reduce_to_host<SizeSurvey>(
      context, "keel::VariableBatch", sizes.size, KOKKOS_LAMBDA(Size i) {
        return SizeSurvey{sizes[i] < 0 || sizes[i] > most ? Smallest{i} : Smallest{}, sizes[i]};
      });
  if (survey.first_bad.found()) {
    fail(ErrorCode::invalid_size, "keel::VariableBatch", "sizes(", survey.first_bad.value, ") is ",
         fetch(context.space(), &sizes[survey.first_bad.value]), ", outside 0 to ", most);
  }
  return static_cast<int>(survey.largest);
}

/// What the batched factorisations share. They leave out the members that are larger than `limit`.
template <class Scalar>
struct BatchedFactor {
  Batch<Scalar> A;
  Span<int> info;
  int limit;

  /// 0 for one that is left out, or past the end.
  KOKKOS_FORCEINLINE_FUNCTION int size_of(Size member) const {
    return member < A.count && A.size_of(member) <= limit ? A.size_of(member) : 0;
  }
};

}  // namespace keel::detail
