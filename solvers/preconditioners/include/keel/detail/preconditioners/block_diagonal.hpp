// The inverses of a matrix's diagonal entries or blocks, and products with them.
#pragma once

#include <keel/detail/core/invert_block.hpp>
#include <keel/detail/formats/block_arrays.hpp>
#include <keel/detail/operator/pivot_fault.hpp>

namespace keel::detail {

/// inverse_i = 1 / a_ii. Throws for the first row in which that is not stored, or overflows.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void invert_diagonal(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                   Scalar* inverse) {
  const char* const routine = "keel::Jacobi";
  // The code of a fault is twice its row, and one more if the entry is stored.
  const auto fault = reduce_to_host<Smallest>(
      context, routine, A.rows * A.size, KOKKOS_LAMBDA(Size row) {
        const Size k = A.find(row / A.size, row / A.size);
        if (k < 0) return Smallest{2 * row};
        const Scalar entry = A.block(k)(row % A.size, row % A.size);
        inverse[row] = Scalar{1} / entry;
        return is_finite(inverse[row]) || !is_finite(entry) ? Smallest{} : Smallest{2 * row + 1};
      });
  if (!fault.found()) return;
  const bool stored = fault.value % 2 != 0;
  throw PivotFault(stored ? ErrorCode::bad_pivot : ErrorCode::invalid_structure, routine, fault.value / 2, 1,
                   stored ? "a diagonal entry that is zero, or too small to invert" : "no diagonal entry");
}

/// Inverts A's diagonal blocks of n x n, each into column-major order. Past the end of A, the last is the identity.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void invert_block_diagonal(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A, int n,
                                         Scalar* inverses) {
  const char* const routine = "keel::BlockJacobi";
  const Size rows = A.rows * A.size;
  const Size count = divide_up(rows, n);
  Workspace workspace(context);
  int* const swaps = workspace.template take<int>(count * n);
  bool* const nonsingular = workspace.template take<bool>(count);
  for_each_warp<int>(
      context.space(), routine, count, KOKKOS_LAMBDA(Size index, int lane, int& /*scratch*/) {
        const bool inverted =
            invert_into<Space>(lane, n, inverses + index * n * n, swaps + index * n, [&](int j, int i) {
              const Size row = index * n + i;
              const Size column = index * n + j;
              return max(row, column) < rows ? A.entry(row, column) : i == j ? Scalar{1} : Scalar{};
            });
        if (lane == 0) nonsingular[index] = inverted;
      });
  const auto fault = reduce_to_host<Smallest>(
      context, routine, count * n * n, KOKKOS_LAMBDA(Size k) {
        return nonsingular[k / n / n] && is_finite(inverses[k]) ? Smallest{} : Smallest{k / n / n};
      });
  if (fault.found())
    throw PivotFault(ErrorCode::bad_pivot, routine, fault.value, n, "a diagonal block that is singular or not finite");
}

/// z = diag(blocks) r, for column-major blocks of n x n.
template <class Space, class Scalar>
KEEL_LAUNCHER void multiply_block_diagonal(const Context<Space>& context, const Scalar* blocks, int n,
                                           Span<const Scalar> r, Span<Scalar> z) {
  for_each(
      context.space(), "keel::BlockJacobi::apply", z.size, KOKKOS_LAMBDA(Size row) {
        const Size first = row / n * n;
        Scalar sum{};
        for (Size j = first; j < min(first + n, r.size); ++j) sum += blocks[j * n + row - first] * r[j];
        z[row] = sum;
      });
}

KEEL_READY_MADE(invert_diagonal)
KEEL_READY_MADE(invert_block_diagonal)
KEEL_READY_MADE(multiply_block_diagonal)

}  // namespace keel::detail
