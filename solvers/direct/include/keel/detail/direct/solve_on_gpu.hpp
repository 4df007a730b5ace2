// A GPU's tasks in the substitutions. Each works on a copy in scratch of up to a chunk of a front's vector, for `nrhs`
// right-hand sides at once. A narrow front gets one warp, and any other task a team.
#pragma once

#include <keel/detail/direct/panel_products.hpp>
#include <keel/detail/direct/run_fronts.hpp>

namespace keel::detail {

template <class Space, class Scalar, int nrhs, int warps>
struct SolveOnGpu : FrontVectors<Scalar> {
  using Products = PanelProducts<Space, Scalar, nrhs, warps>;
  using Matrix = DenseSpan<const Scalar>;
  static constexpr int threads = warps * gpu_warp_size;
  static constexpr int resident = (nrhs * sizeof(Scalar) > 8 ? 512 : warps > 1 ? 768 : 1024) / threads;
  static constexpr int width = Tiling::of<Space, Scalar>().pivots;
  static constexpr int chunk = Tiling::of<Space, Scalar>().chunk;
  /// The loads that a thread has under way when it moves a long boundary.
  static constexpr int together = warps > 1 ? 4 : 1;
  struct Scratch {
    typename Products::Partials partials;
    Scalar y[nrhs][chunk];
    Scalar tile[nrhs][width];
  };

  /// Asks for the lines of a block's lower trapezium, which is then read a tile at a time.
  KOKKOS_FORCEINLINE_FUNCTION static void prefetch_block(int thread, const Matrix& block) {
    constexpr int line = gpu_line_bytes / sizeof(Scalar);
    for (int j = thread; j < block.cols; j += threads) {
      for (int i = j / width * width; i < block.rows + line - 1; i += line)
        prefetch(&block(0, j), min<Size>(i, block.rows - 1));
    }
  }

  /// `y(i, rhs)` += the sums that the children pass up, in their order.
  template <class Crew, class Y>
  KOKKOS_FORCEINLINE_FUNCTION void add_children(const Crew& crew, const Front& front, int column, const Y& y) const {
    Size boundary = 0;
    int below = 0;
    for (int c = 0; c < front.child_count; ++c) {
      const int holder = c % gpu_warp_size;
      if (holder == 0 && c + crew.lane() < front.child_count) {
        const Front& child = this->tree.child(front, c + crew.lane());
        boundary = child.boundary;
        below = child.below;
        prefetch(this->tree.in_parent, boundary);
        prefetch(&this->boundaries(0, column), boundary);
      }
      const Size start = shuffle(boundary, holder);
      const int count = shuffle(below, holder);
      for (int first = crew.thread(); first < count; first += together * threads) {
        int rows[together];
        Scalar sums[together][nrhs];
        for (int u = 0; u < together; ++u) {
          const Size k = start + min(first + u * threads, count - 1);
          rows[u] = this->tree.in_parent[k];
          for (int s = 0; s < nrhs; ++s) sums[u][s] = this->boundaries(k, column + s);
        }
        for (int u = 0; u < together; ++u) {
          for (int s = 0; s < nrhs; ++s) sums[u][s] += first + u * threads < count ? y(rows[u], s) : Scalar{};
        }
        for (int u = 0; u < together; ++u) {
          for (int s = 0; s < nrhs && first + u * threads < count; ++s) y(rows[u], s) = sums[u][s];
        }
      }
      crew.barrier();
    }
  }

  /// A front's vector in memory: its pivots' part, and then its boundary's.
  struct Stored {
    DenseSpan<Scalar> own;
    DenseSpan<Scalar> boundary;

    KOKKOS_FORCEINLINE_FUNCTION Scalar& operator()(int i, int v) const {
      return i < own.rows ? own.data[i + v * own.col_stride] : boundary.data[i - own.rows + v * boundary.col_stride];
    }
  };

  /// The pivots of one chunk, from `left`. Its block has their columns, in their rows or in all those of a small front.
  struct Chunk {
    Matrix block;
    int left;
    Stored stored;
  };

  template <class Crew, class Body>
  KOKKOS_FORCEINLINE_FUNCTION static void each_item(const Crew& crew, Size first, Size last, const Body& body) {
    KEEL_UNROLL(1)
    for (auto i = static_cast<int>(first) + crew.thread(); i < last; i += threads) {
      for (int v = 0; v < nrhs; ++v) body(i, v);
    }
    crew.barrier();
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION static void descend(const Crew& crew, Scratch& s, const Chunk& at) {
    const auto count = static_cast<int>(at.block.cols);
    const auto y = [&](int i, int v) { return s.y[v][i]; };
    KEEL_UNROLL(1)
    for (int first = 0; first < count; first += width) {
      const int n = min(count - first, int{width});
      Products::multiply(crew, s.partials, at.block.block(first, 0, n, first), y,
                         [&](int i, int v, const Scalar& sum) { s.tile[v][i] = s.y[v][first + i] - sum; });
      Products::multiply(
          crew, s.partials, at.block.block(first, first, n, n), [&](int i, int v) { return s.tile[v][i]; },
          [&](int i, int v, const Scalar& sum) { s.y[v][first + i] = at.stored(at.left + first + i, v) = sum; });
    }
    Products::multiply(crew, s.partials, at.block.block(count, 0, at.block.rows - count, count), y,
                       [&](int i, int v, const Scalar& sum) { at.stored(count + i, v) = s.y[v][count + i] - sum; });
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION static void ascend(const Crew& crew, Scratch& s, const Chunk& at) {
    const auto count = static_cast<int>(at.block.cols);
    KEEL_UNROLL(1)
    for (int first = (count - 1) / width * width; first >= 0; first -= width) {
      const int end = min(first + width, count);
      Products::multiply_adjoint(
          crew, at.block.block(end, first, at.block.rows - end, end - first),
          [&](int i, int v) { return s.y[v][end + i]; },
          [&](int j, int v, const Scalar& sum) { s.tile[v][j] = s.y[v][first + j] - sum; });
      Products::multiply_adjoint(
          crew, at.block.block(first, first, end - first, end - first), [&](int i, int v) { return s.tile[v][i]; },
          [&](int j, int v, const Scalar& sum) { s.y[v][first + j] = at.stored(at.left + first + j, v) = sum; });
    }
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& s, const FrontTask& task) const {
    constexpr Tiling tiling = Tiling::of<Space, Scalar>();
    const Front front = task.front;
    const Phase phase = task.step.phase;
    const int column = task.column * nrhs;
    const Matrix panel = this->tree.panel(this->factor, front, this->triangle);
    const Stored stored{this->solution.block(front.first, column, front.pivots, nrhs),
                        this->boundaries.block(front.boundary, column, front.below, nrhs)};
    const auto solved = [&](int i, int v) {
      return this->solution(this->tree.boundary_rows[front.boundary + (i - front.pivots)], column + v);
    };
    const auto y = [&](int i, int v) -> Scalar& { return s.y[v][i]; };
    const bool whole = warps == 1 || is_solved_whole(tiling, front);
    const int left = task.step.index * chunk;
    const int count = min(front.pivots - left, int{chunk});

    if (!whole && phase == Phase::below) {
      const int top = left + count + task.number * tiling.solve_rows;
      each_item(crew, 0, count, [&](int i, int v) { y(i, v) = stored(left + i, v); });
      Products::multiply(crew, s.partials,
                         panel.block(top, left, min(front.rows() - top, int{tiling.solve_rows}), count), y,
                         [&](int i, int v, const Scalar& sum) { stored(top + i, v) -= sum; });
    } else if (!whole && phase == Phase::above) {
      const int top = left == 0 ? front.pivots : left;
      const int first = task.number * tiling.solve_columns;
      const DenseSpan<Scalar> x = left == 0 ? stored.boundary : stored.own.block(left, 0, count, nrhs);
      Products::multiply_adjoint(crew, panel.block(top, first, x.rows, min(top - first, int{tiling.solve_columns})), x,
                                 [&](int j, int v, const Scalar& sum) { stored.own(first + j, v) -= sum; });
    } else if (!whole && phase == Phase::fetch) {
      const int top = front.pivots + task.number * chunk;
      each_item(crew, top, min(top + chunk, front.rows()), [&](int i, int v) { stored(i, v) = solved(i, v); });
    } else {
      const Chunk own{panel.block(left, left, whole ? front.rows() : count, count), left, stored};
      const bool forwards = phase == Phase::descend;
      prefetch_block(crew.thread(), own.block);
      if (forwards && !whole && left == 0) {
        each_item(crew, front.pivots, front.rows(), [&](int i, int v) { stored(i, v) = Scalar{}; });
        add_children(crew, front, column, stored);
      }
      each_item(crew, 0, own.block.rows, [&](int i, int v) {
        y(i, v) = i < count ? stored.own(left + i, v) : forwards ? Scalar{} : solved(i, v);
      });
      if (forwards && whole) add_children(crew, front, column, y);
      forwards ? descend(crew, s, own) : ascend(crew, s, own);
    }
  }
};

}  // namespace keel::detail
