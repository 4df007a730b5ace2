// A CPU thread's tasks in the substitutions, each for one right-hand side.
#pragma once

#include <keel/detail/direct/column_products.hpp>
#include <keel/detail/direct/run_fronts.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct SolveOnCpu : FrontVectors<Scalar> {
  using Matrix = DenseSpan<const Scalar>;
  static constexpr Tiling tiling = Tiling::of<Space, Scalar>();
  using Scratch = Scalar[tiling.pivots];

  /// One front's panel and its vector.
  struct Local {
    Matrix panel;
    Scalar* own;
    Scalar* boundary;
  };

  /// Multiplies the pivots from `first` by their tile's diagonal block, or its adjoint.
  template <bool adjoint>
  static void multiply_tile(Scratch& tile, const Local& at, int first, int n) {
    for (int i = 0; i < n; ++i) tile[i] = -std::exchange(at.own[first + i], Scalar{});
    const Matrix block = at.panel.block(first, first, n, n);
    adjoint ? subtract_column_dots(block, tile, at.own + first) : subtract_columns(block, tile, at.own + first);
  }

  /// Subtracts the columns from `left` to `right` from the rows from `top` to `bottom`, which may reach the boundary.
  static void subtract_below(const Local& at, int left, int right, int top, int bottom) {
    const auto pivots = static_cast<int>(at.panel.cols);
    const int middle = min(max(top, pivots), bottom);
    if (top < middle)
      subtract_columns(at.panel.block(top, left, middle - top, right - left), at.own + left, at.own + top);
    if (middle < bottom)
      subtract_columns(at.panel.block(middle, left, bottom - middle, right - left), at.own + left,
                       at.boundary + (middle - pivots));
  }

  void add_children(const Front& front, const Local& at, int column) const {
    std::fill_n(at.boundary, front.below, Scalar{});
    for (int c = 0; c < front.child_count; ++c) {
      const Front& child = this->tree.child(front, c);
      const int* const rows = this->tree.in_parent + child.boundary;
      const Scalar* const sums = &this->boundaries(child.boundary, column);
      for (int i = 0; i < child.below; ++i)
        (rows[i] < front.pivots ? at.own[rows[i]] : at.boundary[rows[i] - front.pivots]) += sums[i];
    }
  }

  void forwards(Scratch& tile, const FrontTask& task, const Local& at) const {
    const Front front = task.front;
    const int left = task.step.index * tiling.chunk;
    const int right = min(left + tiling.chunk, front.pivots);
    if (task.step.phase == Phase::below) {
      const int top = right + task.number * tiling.solve_rows;
      return subtract_below(at, left, right, top, min(top + tiling.solve_rows, front.rows()));
    }
    if (left == 0) add_children(front, at, task.column);
    for (int first = left; first < right; first += tiling.pivots) {
      const int end = min(first + tiling.pivots, right);
      multiply_tile<false>(tile, at, first, end - first);
      subtract_below(at, first, end, end, is_solved_whole(tiling, front) ? front.rows() : right);
    }
  }

  void backwards(Scratch& tile, const FrontTask& task, const Local& at) const {
    const Front front = task.front;
    const int left = task.step.index * tiling.chunk;
    const int right = min(left + tiling.chunk, front.pivots);
    const Matrix beside_boundary = at.panel.block(front.pivots, 0, front.below, front.pivots);
    if (task.step.phase == Phase::above) {
      const Matrix all = left == 0 ? beside_boundary : at.panel.block(left, 0, right - left, left);
      const int first = task.number * tiling.solve_columns;
      return subtract_column_dots(all.block(0, first, all.rows, min<Size>(all.cols - first, tiling.solve_columns)),
                                  left == 0 ? at.boundary : at.own + left, at.own + first);
    }
    if (task.step.phase == Phase::fetch) {
      for (int i = task.number * tiling.chunk; i < min((task.number + 1) * tiling.chunk, front.below); ++i)
        at.boundary[i] = this->solution(this->tree.boundary_rows[front.boundary + i], task.column);
      if (!is_solved_whole(tiling, front)) return;
      subtract_column_dots(beside_boundary, at.boundary, at.own);
    }
    for (int first = (right - 1) / tiling.pivots * tiling.pivots; first >= left; first -= tiling.pivots) {
      const int end = min(first + tiling.pivots, right);
      if (end < right)
        subtract_column_dots(at.panel.block(end, first, right - end, end - first), at.own + end, at.own + first);
      multiply_tile<true>(tile, at, first, end - first);
    }
  }

  void operator()(OneThread /*crew*/, Scratch& tile, const FrontTask& task) const {
    const Local at{this->tree.panel(this->factor, task.front, this->triangle),
                   &this->solution(task.front.first, task.column), &this->boundaries(task.front.boundary, task.column)};
    const Phase phase = task.step.phase;
    phase == Phase::descend || phase == Phase::below ? forwards(tile, task, at) : backwards(tile, task, at);
  }
};

}  // namespace keel::detail
