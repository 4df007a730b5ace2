// The sizes of a matrix's entries as logarithms in fixed point. Scaling is then a sum, which never rounds or overflows.
#pragma once

#include <keel/detail/core/intrinsics.hpp>
#include <keel/detail/core/scalar.hpp>
#include <keel/detail/graph/lists.hpp>

#include <memory>

namespace keel::detail {

/// It is exact at the powers of two, and linear between them.
using LogSize = int;
inline constexpr LogSize one_doubling = 1 << 16;
/// Stands for an entry that is zero, not finite or not stored.
inline constexpr LogSize no_size = -(1 << 30);

/// Of `magnitude` times 2 to that power.
KOKKOS_FORCEINLINE_FUNCTION LogSize log_size(double magnitude, int exponent = 0) {
  if (!(magnitude > 0) || !is_finite(magnitude)) return no_size;
  const bool is_tiny = magnitude < 0x1p-1000;
  const auto bits = bit_cast<std::uint64_t>(is_tiny ? magnitude * 0x1p100 : magnitude);
  return static_cast<int>(bits >> 36U) + (exponent - 1023 - (is_tiny ? 100 : 0)) * one_doubling;
}

/// A square matrix on the host. Copies share its arrays.
struct EntrySizes {
  std::shared_ptr<const Lists> pattern;
  Kokkos::View<LogSize*, Kokkos::HostSpace> sizes;

  [[nodiscard]] int rows() const { return pattern->count(); }
  /// The same pattern, with sizes that are not set.
  [[nodiscard]] EntrySizes blank() const {
    return {pattern, allocate<LogSize, Kokkos::HostSpace>("keel::sizes", static_cast<Size>(sizes.size()))};
  }
  [[nodiscard]] LogSize at(int i, int j) const {
    const Size k = pattern->find(i, j);
    return k >= 0 ? sizes.data()[k] : no_size;
  }

  /// Calls `visit(column, size, entry)` for the entries of a row that have a size.
  template <class Visit>
  void each_in_row(int row, const Visit& visit) const {
    const int* const columns = pattern->items.data();
    LogSize* const all = sizes.data();
    for (Size k = pattern->starts[row], end = pattern->starts[row + 1]; k < end; ++k) {
      if (all[k] != no_size) visit(columns[k], all[k], k);
    }
  }
};

}  // namespace keel::detail
