// Kernels that change the values of a CSR or BSR matrix, and leave its pattern.
#pragma once

#include <keel/detail/core/level1_kernels.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

template <class Space, class Index>
KEEL_LAUNCHER void check_indices(const Context<Space>& context, const char* routine, const char* name,
                                 Span<const Index> indices, Size limit) {
  const auto outside = reduce_to_host<Smallest>(
      context, routine, indices.size, KOKKOS_LAMBDA(Size i) {
        const auto item = static_cast<Size>(indices[i]);
        return item < 0 || item >= limit ? Smallest{i} : Smallest{};
      });
  if (outside.found()) {
    fail(ErrorCode::invalid_value, routine, name, "(", outside.value, ") is ",
         static_cast<Size>(fetch(context.space(), &indices[outside.value])), ", outside 0 to ", limit - 1);
  }
}

/// For each number below `limit`, its last position in `indices`, or -1. The array is in the workspace.
template <class Space, class Index>
KEEL_LAUNCHER const int* last_positions(const Context<Space>& context, Workspace<Space>& workspace, const char* routine,
                                        const char* name, Span<const Index> indices, Size limit) {
  require_fits<int>(routine, NamedSize("the number of indices", indices.size));
  check_indices(context, routine, name, indices, limit);
  int* const positions = workspace.template take<int>(limit);
  fill(context, Span<int>{positions, limit}, -1);
  for_each(
      context.space(), routine, indices.size,
      KOKKOS_LAMBDA(Size i) { Kokkos::atomic_fetch_max(positions + indices[i], static_cast<int>(i)); });
  return positions;
}

/// A(i, j) = left(i) A(i, j) right(j). An empty side stands for ones.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void scale_entries(const Context<Space>& context, Span<const Scalar> left,
                                 BlockArrays<Scalar, Index, Offset> A, Span<const Scalar> right, Scalar* values) {
  const int n = A.size;
  for_each_share(
      context, "keel::scale_matrix", {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        A.each_entry(share, [&](Size row, Size k) {
          for (int i = 0; i < n; ++i) {
            for (int j = 0; j < n; ++j) {
              Scalar& entry = values[&A.block(k)(i, j) - A.values];
              if (left.size > 0) entry *= left[row * n + i];
              if (right.size > 0) entry *= right[A.column(k) * n + j];
            }
          }
        });
      });
}

KEEL_READY_MADE(scale_entries)

}  // namespace keel::detail
