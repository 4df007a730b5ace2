// The triangular solve on a GPU. With waiting, X is first filled with a mark, and a thread that needs an entry polls it
// until the mark is gone: the value is its own flag. The lanes of a warp are always in one level, so none waits for
// another. Level by level, the same kernels find every value ready.
#pragma once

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

/// A thread takes one right-hand side of one block row, and a task is a team's worth of those from one group.
template <class Space, class Scalar, class Index, class Offset, int n>
struct SmallBlocksOnGpu : Substitution<Scalar, Index, Offset> {
  using Scratch = Size[2];
  using Row = ScheduledRow<Index, Offset>;
  /// The blocks that are awaited together.
  static constexpr int batch = n == 1 ? 32 / sizeof(Scalar) : n * sizeof(Scalar) <= 48 ? 3 : 1;
  static constexpr int resident = n * sizeof(Scalar) <= 32 ? 4 : n * sizeof(Scalar) <= 48 ? 3 : 1;
  Tickets tickets;
  int tasks_per_group;

  /// The threads of a row share out the fetching of a block, so that it is near when their wait ends.
  KOKKOS_FORCEINLINE_FUNCTION void expect(Size place, unsigned side) const {
    constexpr unsigned per_sector = 32 / sizeof(Scalar);
    KEEL_UNROLL(1)
    for (unsigned i = side * per_sector; i < n * n + per_sector - 1;
         i += static_cast<unsigned>(this->X.cols) * per_sector) {
      prefetch(this->values, Size{n} * n * place + min(i, n * n - 1U));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void subtract_batch(Scalar (&sum)[n], const Need<Index, Offset>* needs, Index left,
                                                  unsigned side) const {
    Need<Index, Offset> need[batch];
    for (int b = 0; b < batch; ++b) need[b] = needs[b < left ? b : 0];
    for (int b = 0; b < batch; ++b) expect(need[b].place, side);
    Scalar x[batch][n];
    for (bool ready = false; !ready;) {
      ready = true;
      for (int b = 0; b < batch; ++b) {
        for (int i = 0; i < n; ++i)
          ready &= Mailbox<Scalar>::collect(&this->X(Size{n} * need[b].column + i, side), x[b][i]);
      }
    }
    for (int b = 0; b < batch; ++b) {
      for (int i = 0; i < n; ++i) x[b][i] = b < left ? conjugate_if(this->conjugates_x, x[b][i]) : Scalar{};
      Scalar entries[n * n];
      for (int k = 0; k < n * n; ++k) entries[k] = b < left ? this->values[Size{n} * n * need[b].place + k] : Scalar{};
      this->subtract_block(sum, entries, x[b]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void solve(const Row& row, unsigned side) const {
    const Need<Index, Offset>* const needs = this->needs + row.first_need;
    Scalar sum[n];
    Scalar scales[n];
    for (int i = 0; i < n; ++i) sum[i] = this->right_side(this->alpha.get(), Size{n} * row.row + i, side);
    if (row.diagonal != Row::missing) expect(row.diagonal, side);
    this->find_scales(row, scales);
    KEEL_UNROLL(1)
    for (Index k = 0; k < row.needs; k += batch) subtract_batch(sum, needs + k, row.needs - k, side);
    this->solve_diagonal(sum, row, scales);
    for (int i = 0; i < n; ++i)
      Mailbox<Scalar>::publish(&this->X(Size{n} * row.row + i, side), conjugate_if(this->conjugates_x, sum[i]));
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    tickets.each(team, team.scratch, [&](Size task) {
      const Size group = task / tasks_per_group;
      const auto item = static_cast<unsigned>(task - group * tasks_per_group) * team_size + team.thread();
      const auto sides = static_cast<unsigned>(this->X.cols);
      const Size position = this->group_starts[group] + Size{item / sides};
      if (position < static_cast<Size>(this->group_starts[group + 1])) solve(Row(this->rows[position]), item % sides);
    });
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
  int tasks_per_group;  ///< Here a group is one row.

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
      if (active)
        Mailbox<Scalar>::publish(&(whole ? part(this->unfinished, row.row) : own)(r, side),
                                 conjugate_if(this->conjugates_x, sum));
    }

    for (int top = 0; whole && top < n; top += tile) {
      const int r = top + team.thread() % tile;
      Scalar sum{};
      team.barrier();
      for (int left = 0; left < n; left += tile) {
        subtract_tile(team, sum, {this->inverses + Size{n} * n * row.row, n, n, n, 1}, top, left,
                      part(this->unfinished, row.row), this->conjugates_x);
      }
      if (r < n && side < sides) Mailbox<Scalar>::publish(&own(r, side), conjugate_if(this->conjugates_x, -sum));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, Scratch>& team) const {
    tickets.each(team, team.scratch.next, [&](Size task) {
      solve(team, Row(this->rows[task / tasks_per_group]), task % tasks_per_group * tile);
    });
  }
};

template <int n, class Space, class Scalar, class Index, class Offset>
void substitute_on_gpu(const Context<Space>& context, const RowSchedule<Space, Index, Offset>& schedule,
                       const Substitution<Scalar, Index, Offset>& solve, Size* counter) {
  using Kernel = std::conditional_t<n == 0, LargeBlocksOnGpu<Space, Scalar, Index, Offset>,
                                    SmallBlocksOnGpu<Space, Scalar, Index, Offset, max(n, 1)>>;
  const Size group_rows = n == 0 ? 1 : min<Size>(schedule.widest_level, schedule.group_size);
  const Size per_group = n == 0 ? divide_up(solve.X.cols, 16) : divide_up(group_rows * solve.X.cols, team_size);
  const auto launch = [&](const Stage& stage, Size most_teams, Size* tickets) {
    const Size first = (n == 0 ? stage.first_row : stage.first_group) * per_group;
    const Size last = (n == 0 ? stage.last_row : stage.last_group) * per_group;
    const auto teams = static_cast<int>(min(last - first, most_teams));
    for_each_team<typename Kernel::Scratch, Kernel::resident>(
        context.space(), "keel::trsm", teams,
        Kernel{solve, {tickets, first, last, teams}, static_cast<int>(per_group)});
  };
  const Size resident_teams = context.space().concurrency() / team_size;
  if (schedule.waits) {
    // Enough teams to fetch a few levels ahead. Any more would only crowd the cache with their polling.
    const Size per_level = divide_up(schedule.widest_level, group_rows) * per_group;
    launch({0, schedule.row_count, 0, schedule.group_count, false}, min(4 * per_level, resident_teams), counter);
  } else {
    for (const Stage& stage : *schedule.stages) launch(stage, stage.serial ? 1 : resident_teams, nullptr);
  }
}

}  // namespace keel::detail
