// The pattern of a level, and the lanes that its rows get.
#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/core/row_groups.hpp>
#include <keel/detail/multigrid/tuning.hpp>
#include <keel/detail/operations/product_pattern.hpp>

namespace keel::detail {

inline constexpr const char* amg_routine = "keel::Amg";

/// About `wanted` of so many items: one at random from each run of `stride`.
struct Sample {
  Size stride;
  Size count;

  Sample(Size items, Size wanted) : stride(max<Size>(items / wanted, 1)), count(items / stride) {}
  KOKKOS_FORCEINLINE_FUNCTION Size operator[](Size k) const {
    return k * stride + static_cast<Size>(mix(k) % static_cast<std::uint64_t>(stride));
  }
};

/// The levels count in 32 bits and from 0, whatever the caller's matrix does.
using LevelPattern = Pattern<int, int>;

inline LevelPattern unbased(const BasedPattern<int, int>& A) { return {A.rows, A.cols, A.nnz, A.offsets, A.columns}; }

template <class Space>
RowGroups groups_for(const Space& space, const LevelPattern& A, double per_lane = 2) {
  return groups_for(space, A.rows, mean_length(A), per_lane);
}

}  // namespace keel::detail
