// The entries of the fronts during a factorisation, and the adding of the children's updates.
#pragma once

#include <keel/detail/direct/run_fronts.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct FrontStorage : FrontArrays {
  Scalar* factor;
  Scalar* pool;
  /// Each pivot as it was found. Unless A is Hermitian, its magnitude.
  RealOf<Scalar>* pivots;
  Factorisation kind;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr Tiling tiling() { return Tiling::of<Space, Scalar>(); }

  /// Whether transposes stand in place of adjoints.
  KOKKOS_FORCEINLINE_FUNCTION bool transposes() const { return is_complex<Scalar> && kind == Factorisation::ldlt; }

  /// The front from entry (j, j) on, as far as its columns lie at one distance: to the end of the pivots, or of a
  /// block.
  KOKKOS_FORCEINLINE_FUNCTION DenseSpan<Scalar> from_diagonal(const Front& front, Size stack, int triangle,
                                                              int j) const {
    if (j < front.pivots) return panel(factor, front, triangle).block(j, j, front.rows() - j, front.pivots - j);
    constexpr Tiling cut = tiling();
    const int column = j - front.pivots;
    const int within = column % cut.block;
    const Size height = front.below - (column - within);
    Scalar* const block = pool + (front.on_stack != 0 ? stack : 0) + front.update +
                          triangle * cut.update_items(front.below, front.below) +
                          cut.update_items(front.below, column - within);
    return {block + within * (height + 1), height - within, min<Size>(cut.block, height) - within, 1, height};
  }

  /// The entries of S from a front's column j on, as the signs of these numbers. Null if all are positive.
  KOKKOS_FORCEINLINE_FUNCTION const RealOf<Scalar>* signs(const Front& front, int j) const {
    return kind == Factorisation::ldl ? pivots + front.first + j : nullptr;
  }
};

/// A task takes some columns of one triangle. It clears those of the update, and adds the children's in their order.
template <class Space, class Scalar, int crew_size>
struct AssembleFronts {
  using Scratch = int;
  static constexpr int threads = crew_size;
  static constexpr int resident = 1024 / threads;
  FrontStorage<Space, Scalar> in;

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& /*scratch*/, const FrontTask& task) const {
    constexpr Tiling tiling = Tiling::of<Space, Scalar>();
    const Front front = task.front;
    const int triangle = task.number % in.triangles;
    const int left = task.number / in.triangles * tiling.assembly_columns;
    const int right = min(left + tiling.assembly_columns, front.rows());
    for (int j = max(left, front.pivots) + crew.warp(); j < right; j += Crew::warps) {
      // Products write above the diagonal too, so that part must hold numbers.
      const DenseSpan<Scalar> column = in.from_diagonal(front, task.stack, triangle, j);
      for (Size i = crew.lane() - (j - front.pivots) % tiling.block; i < column.rows; i += Crew::lanes)
        column.data[i] = Scalar{};
    }
    for (int c = 0; c < front.child_count; ++c) {
      const Front child = in.child(front, c);
      const int* const rows = in.in_parent + child.boundary;
      crew.barrier();
      const int first = left == 0 ? 0 : partition_point<int>(0, child.below, [&](int i) { return rows[i] >= left; });
      for (int j = first + crew.warp(); j < child.below && rows[j] < right; j += Crew::warps) {
        const Scalar* const __restrict from = in.from_diagonal(child, task.stack, triangle, child.pivots + j).data;
        Scalar* const __restrict to = in.from_diagonal(front, task.stack, triangle, rows[j]).data;
        const int top = rows[j];
        // The rows differ, so a batch's loads may all come before its stores.
        constexpr int batch = 4;
        int i = j + crew.lane();
        for (; i + (batch - 1) * Crew::lanes < child.below; i += batch * Crew::lanes) {
          int places[batch];
          Scalar sums[batch];
          for (int u = 0; u < batch; ++u) places[u] = rows[i + u * Crew::lanes] - top;
          for (int u = 0; u < batch; ++u) sums[u] = to[places[u]] + from[i + u * Crew::lanes - j];
          for (int u = 0; u < batch; ++u) to[places[u]] = sums[u];
        }
        for (; i < child.below; i += Crew::lanes) to[rows[i] - top] += from[i - j];
      }
    }
  }
};

}  // namespace keel::detail
