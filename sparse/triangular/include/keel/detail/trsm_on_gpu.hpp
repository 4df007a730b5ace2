// The triangular solve on a GPU. With waiting, X is first filled with a mark, and a thread that needs an entry polls it
// until the mark is gone: the value is its own flag. The lanes of a warp are always in one level, so none waits for
// another. Level by level, the same kernels find every value ready.
#pragma once

#include <keel/detail/run_schedule.hpp>
#include <keel/detail/substitution.hpp>

namespace keel::detail {

/// X as teams pass it to each other, one real word at a time.
template <class Scalar>
struct Mailbox {
  using Real = RealOf<Scalar>;
  using Word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int parts = is_complex<Scalar> ? 2 : 1;
  /// A NaN. A result with these bits is published as another NaN.
  static constexpr Word pending = ~Word{0};

  KOKKOS_FORCEINLINE_FUNCTION static Scalar mark() {
    return from_parts<Scalar>(bit_cast<Real>(Word{pending}), bit_cast<Real>(Word{pending}));
  }

  KOKKOS_FORCEINLINE_FUNCTION static void publish(Scalar* address, const Scalar& value) {
    for (int p = 0; p < parts; ++p) {
      store_shared(reinterpret_cast<Word*>(address) + p,
                   min(bit_cast<Word>(p == 0 ? real_part(value) : imag_part(value)), Word{pending - 1}));
    }
  }

  /// Reads the value into `value`, and returns whether it was there.
  KOKKOS_FORCEINLINE_FUNCTION static bool collect(const Scalar* address, Scalar& value) {
    Word words[parts];
    for (int p = 0; p < parts; ++p) words[p] = load_shared(reinterpret_cast<const Word*>(address) + p);
    value = from_parts<Scalar>(bit_cast<Real>(words[0]), bit_cast<Real>(words[parts - 1]));
    return words[0] != pending && words[parts - 1] != pending;
  }
};

/// Passes an entry of the solution on, and gives it to the caller.
template <class Scalar, class Index, class Offset>
KOKKOS_FORCEINLINE_FUNCTION void deliver(const Substitution<Scalar, Index, Offset>& solve, Size i, Size side,
                                         const Scalar& value) {
  Mailbox<Scalar>::publish(&solve.X(i, side), conjugate_if(solve.conjugates_x, value));
  if (solve.result.data != solve.X.data) solve.result(i, side) = conjugate_if(solve.conjugates_x, value);
}

/// A thread takes one right-hand side of one block row. The row's lanes first bring its blocks into scratch, so that
/// nothing is left to fetch when their wait ends. There the blocks are by rows and, in a backward solve, reversed.
template <class Space, class Scalar, class Index, class Offset, int n>
struct SmallBlocksOnGpu : Substitution<Scalar, Index, Offset> {
  using Row = ScheduledRow<Index, Offset>;
  /// The blocks that are awaited together. The diagonal one is kept after them.
  static constexpr int batch = n == 1 ? 4 : n * sizeof(Scalar) <= 48 ? 3 : 1;
  static constexpr int resident = n * sizeof(Scalar) <= 16 ? 4 : n * sizeof(Scalar) <= 24 ? 3 : 2;
  /// Blocks of one stay in registers.
  static constexpr int fewest_lanes = n == 1 ? 1 : n == 2 ? 4 : 8;
  using Blocks = Scalar[batch + 1][n * n];
  using Scratch = Blocks[n == 1 ? 1 : team_size / fewest_lanes];

  /// The lanes that stage one row together.
  struct Crew {
    int own;
    int size;
  };

  /// Sets each entry of `to` to `change(place, entry)`.
  template <class Change>
  KOKKOS_FORCEINLINE_FUNCTION void stage(Crew crew, const Scalar* from, bool rows_first, Scalar* to,
                                         const Change& change) const {
    KEEL_UNROLL(5)
    for (int turn = 0; turn < (n * n + fewest_lanes - 1) / fewest_lanes; ++turn) {
      const int k = crew.own + turn * crew.size;
      const int source = rows_first ? k : k % n * n + k / n;
      if (k < n * n)
        to[k] = change(k, from == nullptr ? Scalar{} : from[this->backwards ? n * n - 1 - source : source]);
    }
  }

  /// A triangle's diagonal is staged as its reciprocal.
  KOKKOS_FORCEINLINE_FUNCTION void stage_diagonal(Crew crew, const Row& row, Scalar* to) const {
    const bool whole = this->diagonal == Diagonal::whole;
    const Scalar* const block = row.diagonal == Row::missing ? nullptr
                                : whole                      ? this->inverse_of(row, n)
                                                             : this->values + Size{n} * n * row.diagonal;
    stage(crew, block, whole || this->by_rows, to, [&](int k, const Scalar& entry) {
      if (whole || k % (n + 1) != 0) return entry;
      if (block == nullptr || this->diagonal == Diagonal::unit) return Scalar{1};
      if (entry == Scalar{}) this->note_zero_pivot(row.row);
      return Scalar{1} / entry;
    });
  }

  KOKKOS_FORCEINLINE_FUNCTION Size scalar_row(Size block_row, int i) const {
    return n * block_row + (this->backwards ? n - 1 - i : i);
  }

  KOKKOS_FORCEINLINE_FUNCTION void await(const Index (&columns)[batch], Size side, Scalar (&x)[batch][n]) const {
    const Size step = this->backwards ? -this->X.row_stride : this->X.row_stride;
    for (bool ready = false; !ready;) {
      ready = true;
      for (int b = 0; b < batch; ++b) {
        const Scalar* address = unhoisted(&this->X(scalar_row(columns[b], 0), side));
        for (int i = 0; i < n; ++i, address += step) ready &= Mailbox<Scalar>::collect(address, x[b][i]);
      }
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void finish(const Row& row, Size side, const Scalar* D, Scalar (&sum)[n]) const {
    for (int i = 0; i < n; ++i) {
      Scalar x = this->diagonal == Diagonal::whole ? Scalar{} : sum[i];
      if (this->diagonal == Diagonal::whole) {
        for (int j = 0; j < n; ++j) x += D[i * n + j] * sum[j];
      } else {
        for (int j = 0; j < i; ++j) x -= D[i * n + j] * sum[j];
        x = sum[i] = D[i * n + i] * x;
      }
      deliver(*this, scalar_row(row.row, i), side, x);
    }
  }

  /// The whole warp calls it. A lane past the last row gets one that is empty.
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const RowTask<Scratch, Index, Offset>& task) const {
    const Row& row = task.row;
    const Size side = task.item;
    const bool active = task.active && side < this->X.cols;
    const Crew crew{n == 1 ? 0 : task.item & (task.lanes - 1), task.lanes};
    Blocks in_registers;
    Blocks& blocks = n == 1 ? in_registers : task.scratch[task.slot];
    Scalar sum[n];
    Index k = 0;
    KEEL_UNROLL(1)
    do {
      Need<Index, Offset> need[batch];
      Index columns[batch];
      const Index left = k < row.needs ? row.needs - k : 0;
      for (int b = 0; b < batch; ++b) {
        need[b] = left > 0 ? this->needs[row.first_need + k + (b < left ? b : 0)] : Need<Index, Offset>{};
        columns[b] = need[b].column;
      }
      for (int i = 0; k == 0 && i < n; ++i)
        sum[i] = active ? this->right_side(this->alpha.get(), scalar_row(row.row, i), side) : Scalar{};
      if (n > 1) warp_barrier();
      for (int b = 0; b < batch; ++b) {
        stage(crew, b < left ? this->values + Size{n} * n * need[b].place : nullptr, this->by_rows, blocks[b],
              [](int /*place*/, const Scalar& entry) { return entry; });
      }
      if (k == 0) stage_diagonal(crew, row, blocks[batch]);
      if (n > 1) warp_barrier();
      if (active && left > 0) {
        Scalar x[batch][n];
        await(columns, side, x);
        for (int b = 0; b < batch; ++b) {
          for (int j = 0; j < n; ++j) {
            const Scalar factor = b < left ? conjugate_if(this->conjugates_x, x[b][j]) : Scalar{};
            for (int i = 0; i < n; ++i) sum[i] -= blocks[b][i * n + j] * factor;
          }
        }
      }
      k += min<Index>(left, batch);
      k += k == 0 ? 1 : 0;
    } while (n == 1 ? k < row.needs : ballot(k < row.needs) != 0);
    if (active) finish(row, side, blocks[batch], sum);
  }
};

/// A team takes one block row for a tile of right-hand sides, and goes through the blocks in square tiles.
template <class Space, class Scalar, class Index, class Offset>
struct LargeBlocksOnGpu : Substitution<Scalar, Index, Offset> {
  using Row = ScheduledRow<Index, Offset>;
  static constexpr int tile = 16;
  static constexpr int resident = sizeof(Scalar) <= 8 ? 4 : 2;

  struct Scratch {
    Size next[2];
    Scalar entries[tile][tile + 1];
    Scalar x[tile][tile + 1];
  };

  Tickets tickets;
  int tasks_per_row;

  /// Puts the tile of M at (top, left) into scratch, with zeros past M's edges.
  KOKKOS_FORCEINLINE_FUNCTION static Scalar entry_for(int thread, const DenseSpan<const Scalar>& M, int top, int left,
                                                      int& i, int& j) {
    i = M.col_stride == 1 ? thread / tile : thread % tile;
    j = M.col_stride == 1 ? thread % tile : thread / tile;
    return top + i < M.rows && left + j < M.cols ? M(top + i, left + j) : Scalar{};
  }

  /// Subtracts M(top.., left..) times those rows of `from` from each thread's sum.
  KOKKOS_FORCEINLINE_FUNCTION void subtract_tile(const Team<Space, Scratch>& team, Scalar& sum,
                                                 const DenseSpan<const Scalar>& M, int top, int left,
                                                 const DenseSpan<Scalar>& from, bool conjugated) const {
    const int thread = team.thread();
    int i = 0;
    int j = 0;
    const Scalar entry = entry_for(thread, M, top, left, i, j);
    const int k = from.row_stride == 1 ? thread % tile : thread / tile;
    const int side = from.row_stride == 1 ? thread / tile : thread % tile;
    Scalar x{};
    while (left + k < from.rows && side < from.cols && !Mailbox<Scalar>::collect(&from(left + k, side), x)) {
    }
    team.barrier();
    team.scratch.entries[i][j] = entry;
    team.scratch.x[k][side] = conjugate_if(conjugated, x);
    team.barrier();
    for (int c = 0; c < tile; ++c) sum -= team.scratch.entries[thread % tile][c] * team.scratch.x[c][thread / tile];
  }

  /// Finishes a tile on the diagonal. The lanes of each right-hand side pass their results on by shuffles.
  KOKKOS_FORCEINLINE_FUNCTION Scalar substitute_tile(const Team<Space, Scratch>& team, Scalar sum, const Scalar& scale,
                                                     const Scalar& entry, int i, int j, int count) const {
    const int own = team.thread() % tile;
    team.barrier();
    team.scratch.entries[i][j] = entry;
    team.barrier();
    KEEL_UNROLL(4)
    for (int turn = 0; turn < count; ++turn) {
      const int c = this->backwards ? count - 1 - turn : turn;
      const Scalar solved = shuffle(scale * sum, team.lane() - own + c);
      if (this->backwards ? own < c : own > c) sum -= team.scratch.entries[own][c] * solved;
    }
    return scale * sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve(const Team<Space, Scratch>& team, const Row& row, Size first_side) const {
    const int n = this->block_size;
    const Size sides = min<Size>(this->X.cols - first_side, tile);
    const auto part = [&](const DenseSpan<Scalar>& all, Size block_row) {
      return all.block(block_row * n, first_side, n, sides);
    };
    const DenseSpan<Scalar> own = part(this->X, row.row);
    const int side = team.thread() / tile;
    const bool present = row.diagonal != Row::missing;
    const bool whole = present && this->diagonal == Diagonal::whole;
    const auto last_top = static_cast<int>(round_up(n, tile)) - tile;
    for (Index k = 1; k < min<Index>(row.needs, 8) && team.thread() * 8 < n * n; ++k) {
      prefetch(this->values, Size{n} * n * this->needs[row.first_need + k].place + team.thread() * 8);
    }

    for (int done = 0; done < n; done += tile) {
      const int top = this->backwards ? last_top - done : done;
      const int r = top + team.thread() % tile;
      const bool active = r < n && side < sides;
      Scalar sum = active ? this->right_side(this->alpha.get(), Size{n} * row.row + r, first_side + side) : Scalar{};
      const Scalar scale = r < n ? this->scale_of(row, n, r) : Scalar{};
      int i = 0;
      int j = 0;
      const Scalar entry = present ? entry_for(team.thread(), this->block(row.diagonal, n), top, top, i, j) : Scalar{};
      for (Index k = 0; k < row.needs; ++k) {
        const Need<Index, Offset> need = this->needs[row.first_need + k];
        for (int left = 0; left < n; left += tile)
          subtract_tile(team, sum, this->block(need.place, n), top, left, part(this->X, need.column),
                        this->conjugates_x);
      }
      if (present && !whole) {
        team.barrier();
        for (int earlier = 0; earlier < done; earlier += tile) {
          subtract_tile(team, sum, this->block(row.diagonal, n), top, this->backwards ? last_top - earlier : earlier,
                        own, this->conjugates_x);
        }
        sum = substitute_tile(team, sum, scale, entry, i, j, min(n - top, int{tile}));
      }
      if (active && whole)
        Mailbox<Scalar>::publish(&part(this->unfinished, row.row)(r, side), conjugate_if(this->conjugates_x, sum));
      if (active && !whole) deliver(*this, Size{n} * row.row + r, first_side + side, sum);
    }

    for (int top = 0; whole && top < n; top += tile) {
      const int r = top + team.thread() % tile;
      Scalar sum{};
      team.barrier();
      for (int left = 0; left < n; left += tile) {
        subtract_tile(team, sum, {this->inverse_of(row, n), n, n, n, 1}, top, left, part(this->unfinished, row.row),
                      this->conjugates_x);
      }
      if (r < n && side < sides) deliver(*this, Size{n} * row.row + r, first_side + side, -sum);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    tickets.each(team, team.scratch.next,
                 [&](Size task) { solve(team, Row(this->rows[task / tasks_per_row]), task % tasks_per_row * tile); });
  }
};

template <int n, class Space, class Scalar, class Index, class Offset>
void substitute_on_gpu(const Context<Space>& context, const RowSchedule<Space, Index, Offset>& schedule,
                       const Substitution<Scalar, Index, Offset>& solve, Size* counter) {
  if constexpr (n > 0) {
    using Kernel = SmallBlocksOnGpu<Space, Scalar, Index, Offset, n>;
    for_each_row_on_gpu(context, "keel::trsm", schedule, counter, max<Size>(solve.X.cols, Kernel::fewest_lanes),
                        Kernel{solve});
  } else {
    using Kernel = LargeBlocksOnGpu<Space, Scalar, Index, Offset>;
    const Size per_row = divide_up(solve.X.cols, Kernel::tile);
    for_each_launch(context, schedule, counter, {1, per_row}, [&](Tickets tickets) {
      for_each_team<typename Kernel::Scratch, Kernel::resident>(context.space(), "keel::trsm", tickets.teams,
                                                                Kernel{solve, tickets, static_cast<int>(per_row)});
    });
  }
}

}  // namespace keel::detail
