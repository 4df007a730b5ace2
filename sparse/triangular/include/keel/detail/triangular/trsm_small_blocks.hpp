// A GPU's triangular solve for blocks that are unrolled.
#pragma once

#include <keel/detail/triangular/run_schedule.hpp>
#include <keel/detail/triangular/substitution.hpp>

namespace keel::detail {

/// A thread takes one right-hand side of one block row. The row's lanes first bring its blocks into scratch, so that
/// nothing is left to fetch when their wait ends. There the blocks are by rows and, in a backward solve, reversed.
///
/// The wait for a row's last dependency is on the critical path, and so is all that is fetched after it. So a long row
/// may be split over 2^split_shift groups of lanes, which await a batch each, and its last turn is always a full one.
template <class Space, class Scalar, class Index, class Offset, int n, bool splits>
struct SmallBlocksOnGpu : Substitution<Scalar, Index, Offset> {
  using Row = ScheduledRow<Index, Offset>;
  using Position = Level<Index>;
  /// The blocks that are awaited together. The diagonal one is kept after them.
  static constexpr int batch = n == 1 ? 4 : n * sizeof(Scalar) <= 48 ? 3 : 1;
  static constexpr int resident = n * sizeof(Scalar) <= 16 ? 4 : n * sizeof(Scalar) <= 24 ? 3 : 2;
  /// Blocks of one stay in registers.
  static constexpr int fewest_lanes = n == 1 ? 1 : n == 2 ? 4 : 8;
  using Blocks = Scalar[batch + 1][n * n];
  using Scratch = Blocks[n == 1 ? 1 : team_size / fewest_lanes];

  int split_shift = 0;

  /// The lanes that load one row's blocks together.
  struct LaneGroup {
    int own;
    int size;
  };

  /// A lane's part of a block. All of a row's parts are loaded before any is stored, so that their loads overlap.
  static constexpr int turns = (n * n + fewest_lanes - 1) / fewest_lanes;
  using Part = Scalar[turns];

  /// A null block is zero.
  KOKKOS_FORCEINLINE_FUNCTION void load_part(LaneGroup group, const Scalar* block, bool rows_first, Part& part) const {
    KEEL_UNROLL(5)
    for (int turn = 0; turn < turns; ++turn) {
      const unsigned k = group.own + turn * group.size;
      const unsigned source = rows_first ? k : k % n * n + k / n;
      part[turn] = block != nullptr && k < n * n ? block[this->backwards ? n * n - 1 - source : source] : Scalar{};
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void store_part(LaneGroup group, const Part& part, Scalar* block) {
    KEEL_UNROLL(5)
    for (int turn = 0; turn < turns; ++turn) {
      if (group.own + turn * group.size < n * n) block[group.own + turn * group.size] = part[turn];
    }
  }

  /// Replaces an entry on a triangle's diagonal by its reciprocal, or by 1 if the solve does not divide by it.
  KOKKOS_FORCEINLINE_FUNCTION void invert_entry(const Row& row, Scalar& entry) const {
    if (row.diagonal == Row::missing || this->diagonal == Diagonal::unit) {
      entry = 1;
    } else {
      if (entry == Scalar{}) this->note_zero_pivot(row.row);
      entry = Scalar{1} / entry;
    }
  }

  /// Where a block row's entries of one right-hand side begin, in the order of the substitution, and their distance.
  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION Span<T> entries_of(const DenseSpan<T>& all, Size block_row, Size rhs) const {
    return {&all(n * block_row + (this->backwards ? n - 1 : 0), rhs), n,
            this->backwards ? -all.row_stride : all.row_stride};
  }

  /// Polls X until the block rows `columns` are solved for this right-hand side, and reads them into `x`.
  KOKKOS_FORCEINLINE_FUNCTION void await(const Index (&columns)[batch], Size rhs, bool contended,
                                         Scalar (&x)[batch][n]) const {
    Span<Scalar> from[batch];
    for (int b = 0; b < batch; ++b) from[b] = entries_of(this->X, columns[b], rhs);
    // Under contention, one entry is polled until it arrives. That lightens the traffic, and costs one more round trip.
    while (n > 1 && contended && !Mailbox<Scalar>::collect(&from[0][n - 1], x[0][0])) {
    }
    bool arrived[batch]{};
    for (bool ready = false; !ready;) {
      for (int b = 0; b < batch; ++b) {
        if (arrived[b]) continue;
        const Scalar* address = unhoisted(from[b].data);
        for (int i = 0; i < n; ++i, address += from[b].stride) Mailbox<Scalar>::collect(address, x[b][i]);
      }
      ready = true;
      for (int b = 0; b < batch; ++b) {
        arrived[b] = true;
        for (int i = 0; i < n; ++i) arrived[b] &= !Mailbox<Scalar>::is_pending(x[b][i]);
        ready &= arrived[b];
      }
    }
  }

  /// Solves D x = sum, and publishes x. `D` is the inverse of a whole block, or a triangle whose diagonal is inverted.
  KOKKOS_FORCEINLINE_FUNCTION void finish(const Row& row, Size rhs, Span<Scalar> out, const Scalar* D,
                                          Scalar (&sum)[n]) const {
    Scalar x[n];
    if (this->diagonal == Diagonal::whole) {
      for (int i = 0; i < n; ++i) {
        x[i] = D[i * n] * sum[0];
        for (int j = 1; j < n; ++j) x[i] += D[i * n + j] * sum[j];
      }
    } else {
      for (int j = 0; j < n; ++j) {
        x[j] = D[j * n + j] * sum[j];
        for (int i = j + 1; i < n; ++i) sum[i] -= D[i * n + j] * x[j];
      }
    }
    for (int i = 0; i < n; ++i) Mailbox<Scalar>::publish(&out[i], conjugate_if(this->conjugates_x, x[i]));
    if (this->result.data == this->X.data) return;
    for (int i = 0; i < n; ++i) entries_of(this->result, row.row, rhs)[i] = conjugate_if(this->conjugates_x, x[i]);
  }

  /// Unless A is transposed, a row's blocks lie beside its diagonal one, so they are prefetched without its list.
  KOKKOS_FORCEINLINE_FUNCTION void prefetch_blocks(LaneGroup group, const Row& row) const {
    const Size distance = group.own * static_cast<int>(gpu_line_bytes / sizeof(Scalar));
    if (n == 1 || row.diagonal == Row::missing || distance >= Size{n} * n * (row.dependency_count + 1)) return;
    prefetch(this->values, max<Size>(Size{n} * n * row.diagonal + (this->backwards ? distance : -distance), 0));
  }

  /// Loads the blocks of `left` dependencies from the k-th, and in the first turn the diagonal block.
  KOKKOS_FORCEINLINE_FUNCTION void load_blocks(LaneGroup group, const Row& row, bool first_turn, Index k, Index left,
                                               Index (&columns)[batch], Blocks& blocks) const {
    const bool whole = this->diagonal == Diagonal::whole;
    Dependency<Index, Offset> dependency[batch];
    for (int b = 0; b < batch; ++b) {
      dependency[b] =
          left > 0 ? this->dependencies[row.first_dependency + k + (b < left ? b : 0)] : Dependency<Index, Offset>{};
      columns[b] = dependency[b].column;
    }
    Part parts[batch + 1];
    const Scalar* const own_block = whole ? this->inverse_of(row, n) : this->values + Size{n} * n * row.diagonal;
    load_part(group, !first_turn || row.diagonal == Row::missing ? nullptr : own_block, whole || this->by_rows,
              parts[batch]);
    for (int b = 0; b < batch; ++b)
      load_part(group, b < left ? this->values + Size{n} * n * dependency[b].place : nullptr, this->by_rows, parts[b]);
    if (n > 1) warp_barrier();
    for (int b = 0; b < batch; ++b) store_part(group, parts[b], blocks[b]);
    if (first_turn) {
      store_part(group, parts[batch], blocks[batch]);
      if (n > 1) warp_barrier();
      if (!whole && group.own < n) invert_entry(row, blocks[batch][group.own * (n + 1)]);
    }
    if (n > 1) warp_barrier();
  }

  /// sum -= the first `count` blocks times their block rows of X.
  KOKKOS_FORCEINLINE_FUNCTION void subtract(const Blocks& blocks, const Index (&columns)[batch], Index count, Size rhs,
                                            bool contended, Scalar (&sum)[n]) const {
    Scalar x[batch][n];
    await(columns, rhs, contended, x);
    for (int b = 0; b < batch; ++b) {
      for (int j = 0; j < n; ++j) {
        const Scalar solved = b < count ? conjugate_if(this->conjugates_x, x[b][j]) : Scalar{};
        for (int i = 0; i < n; ++i) sum[i] -= blocks[b][i * n + j] * solved;
      }
    }
  }

  /// The whole warp calls it. A lane past the last row gets one that is empty.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const RowTask<Scratch, Index, Offset>& task) const {
    const int shift = splits ? split_shift : 0;
    const int lanes = task.lanes >> shift;
    const int in_warp = task.item & (task.lanes - 1);
    const int split = splits ? in_warp >> first_bit(lanes) : 0;
    const LaneGroup group{n == 1 ? 0 : in_warp & (lanes - 1), lanes};
    const int side = splits ? ((task.item - in_warp) >> shift) + (in_warp & (lanes - 1)) : task.item;
    const bool active = task.active && side < this->X.cols;
    const Size rhs = active ? side : 0;
    // The first split has b and the diagonal block, and the dependencies nearest to it.
    Row row = task.row;
    if (split > 0) row.diagonal = Row::missing;
    Blocks in_registers;
    Blocks& blocks = n == 1 ? in_registers : task.scratch[(task.slot << shift) + split];
    const Scalar factor = this->alpha.get();
    Scalar sum[n];
    for (int i = 0; i < n; ++i) sum[i] = active && split == 0 ? entries_of(this->B, row.row, rhs)[i] : Scalar{};
    Span<Scalar> out = entries_of(this->X, row.row, rhs);
    out.data = unhoisted(out.data);
    prefetch_blocks(group, row);

    const int per_turn = batch << shift;
    auto end = static_cast<Position>(row.dependency_count) - split * batch;
    Position turns_left = 1;
    for (; ballot(end > per_turn) != 0; ++turns_left) end -= per_turn;
    KEEL_UNROLL(1)
    for (bool first_turn = true; turns_left > 0; --turns_left, end += per_turn, first_turn = false) {
      const auto left = static_cast<Index>(min<Position>(max<Position>(end, 0), batch));
      Index columns[batch];
      load_blocks(group, row, first_turn, static_cast<Index>(end - left), left, columns, blocks);
      for (int i = 0; i < n; ++i) sum[i] = first_turn && split == 0 ? this->scaled(factor, sum[i]) : sum[i];
      if (active && left > 0) subtract(blocks, columns, left, rhs, task.contended, sum);
    }
    for (int distance = lanes; splits && distance < task.lanes; distance *= 2) {
      for (int i = 0; i < n; ++i) sum[i] += shuffle(sum[i], task.lane ^ distance);
    }
    if (active && split == 0) finish(row, rhs, out, blocks[batch], sum);
  }
};

}  // namespace keel::detail
