// The leaf of a large Cholesky: the factor of a diagonal block, and the rows below it by substitution.
#pragma once

#include <keel/detail/dense_layout.hpp>
#include <keel/detail/eliminate.hpp>

namespace keel::detail {

template <class Space, class Scalar>
struct NarrowPanel {
  static constexpr int width = sizeof(Scalar) > 8 ? 32 : 64;
  static constexpr int rows_per_team = elimination_threads - width;
  using Scratch = SharedColumns<Scalar, width>;

  DenseSpan<const Scalar> from;  ///< Column-major on a GPU, and with every earlier column's update applied.
  DenseSpan<Scalar> to;
  bool conjugated;  ///< `from` holds the conjugate of `to`'s matrix.
  int first_column;
  int* info;

  KOKKOS_FORCEINLINE_FUNCTION void note_failure(int column) const {
    if (*info == 0) *info = first_column + column + 1;
  }

  /// Every team factors the diagonal block for itself, which is quicker than waiting for one that does.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    const auto count = static_cast<int>(from.cols);
    const int row = team.thread() + (team.thread() < width ? 0 : team.index() * rows_per_team);
    Elimination<Scalar, width> elimination{team.scratch, row < from.rows ? row : -1, {}, 0};
    const Scalar* source = from.data + row;
    KEEL_UNROLL(64)
    for (int k = 0; k < width; ++k, source += from.col_stride) {
      elimination.entries[k] = k <= elimination.row && k < count ? *source : Scalar{};
    }
    const bool owner = row >= width || team.index() == 0;
    Scalar* const target = to.data + row * to.row_stride;
    elimination.run(team, count, [&](int k, const Scalar& value) {
      if (owner) target[k * to.col_stride] = k == row ? value : conjugate_if(conjugated, value);
    });
    if (row == 0 && owner && elimination.failed > 0) note_failure(elimination.failed - 1);
  }

  /// The diagonal block's factor by rows, with the reciprocals of its diagonal.
  struct Block {
    Scalar entry[width][width];
    RealOf<Scalar> scale[width];
  };

  void factor_block_on_cpu(Block& L) const {
    for (int j = 0; j < from.cols; ++j) {
      for (int i = j; i < from.cols; ++i) {
        Scalar sum = from(i, j);
        for (int k = 0; k < j; ++k) sum -= L.entry[i][k] * conjugate(L.entry[j][k]);
        if (i == j) {
          if (!(real_part(sum) > 0)) note_failure(j);
          const auto root = square_root(real_part(sum));
          L.scale[j] = 1 / root;
          to(j, j) = root;
        } else {
          L.entry[i][j] = sum * L.scale[j];
          to(i, j) = conjugate_if(conjugated, L.entry[i][j]);
        }
      }
    }
  }

  /// As many rows as a CPU's vector registers hold with ease.
  static constexpr int strip = 256 / sizeof(Scalar);

  void solve_strip_on_cpu(const Block& L, Size first) const {
    const auto rows = static_cast<int>(min<Size>(strip, from.rows - first));
    Scalar solved[width][strip];
    // Visits the strip in the order of a matrix's memory.
    const auto each_entry = [&](Size row_stride, const auto& visit) {
      for (int j = 0; row_stride == 1 && j < from.cols; ++j) {
        for (int i = 0; i < rows; ++i) visit(i, j);
      }
      for (int i = 0; row_stride != 1 && i < rows; ++i) {
        for (int j = 0; j < from.cols; ++j) visit(i, j);
      }
    };
    if (rows < strip) std::memset(static_cast<void*>(solved), 0, sizeof(solved));
    each_entry(from.row_stride, [&](int i, int j) { solved[j][i] = from(first + i, j); });
    for (int j = 0; j < from.cols; ++j) {
      // A row-major matrix has its strips in short pieces, which the CPU's own prefetcher does not follow.
      for (int k = j * strip; from.row_stride != 1 && k < (j + 1) * strip; k += 64 / sizeof(Scalar)) {
        prefetch(from.data, (first + strip + k / width) * from.row_stride + k % width);
      }
      Scalar sums[strip];
      for (int i = 0; i < strip; ++i) sums[i] = solved[j][i];
      for (int k = 0; k < j; ++k) {
        KEEL_SIMD
        for (int i = 0; i < strip; ++i) sums[i] -= solved[k][i] * conjugate(L.entry[j][k]);
      }
      for (int i = 0; i < strip; ++i) solved[j][i] = sums[i] * L.scale[j];
    }
    each_entry(to.row_stride, [&](int i, int j) { to(first + i, j) = conjugate_if(conjugated, solved[j][i]); });
  }

  void factor(const Space& space) const {
    const char* const label = "keel::potrf::panel";
    if constexpr (on_host<Space>) {
      constexpr Size rows_per_task = 256;
      Block L;
      space.fence();
      factor_block_on_cpu(L);
      for_each_task(space, label, divide_up(from.rows - from.cols, rows_per_task), [&](Size task) {
        const Size first = from.cols + task * rows_per_task;
        for (Size i = first; i < min(first + rows_per_task, from.rows); i += strip) solve_strip_on_cpu(L, i);
      });
    } else {
      for_each_team<Scratch, 2, elimination_threads>(space, label,
                                                     max<Size>(divide_up(from.rows - width, rows_per_team), 1), *this);
    }
  }
};

}  // namespace keel::detail
