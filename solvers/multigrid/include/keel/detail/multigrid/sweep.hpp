// The one kernel of the cycle: a product with a level's matrix, fused with the sum that follows it.
#pragma once

#include <keel/detail/multigrid/level_matrix.hpp>
#include <keel/detail/spmv/spmv_by_slices.hpp>

namespace keel::detail {

/// The vectors that share one cycle. It always works on so many, with zeros for any that it lacks, so a vector's bits
/// do not depend on its companions.
inline constexpr int cycle_width = 4;

/// One entry of each of those vectors. They are loaded together, and computed with as one number.
template <class Scalar>
struct alignas(16) Interleaved : Several<Scalar, cycle_width> {
  KOKKOS_FORCEINLINE_FUNCTION Interleaved operator+(const Interleaved& other) const {
    Interleaved sum = *this;
    sum += other;
    return sum;
  }
};

template <class Factor, class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Interleaved<Scalar> operator*(const Factor& factor, const Interleaved<Scalar>& x) {
  Interleaved<Scalar> product;
  for (int v = 0; v < cycle_width; ++v) product[v] = factor * x[v];
  return product;
}

/// y = of_x x + of_b b + of_product A x: a step of the smoother, a residual or a transfer. A vector whose coefficient
/// is zero is not read, and y may be b. It is a Product, as spmv_products.hpp describes. An Item is an entry of a
/// vector, or the Interleaved entries of several.
template <class Scalar, class Item = Scalar>
struct Sweep {
  using Sum = PlainSum<Item>;
  using Input = Item;
  using Dots = NoSum;
  const Item* x;
  const Item* b;
  Item* y;
  RealOf<Scalar> of_x;
  RealOf<Scalar> of_b;
  RealOf<Scalar> of_product;

  static Sweep product(const Item* in, Item* out) { return {in, in, out, 0, 0, 1}; }

  KOKKOS_FORCEINLINE_FUNCTION Input load(Size column) const { return x[column]; }
  Input load(Size base, Size distance) const { return in_register(x + base)[distance]; }
  void prefetch_input(Size column) const { prefetch(x, column); }
  void prefetch_output(Size row) const { prefetch(y, row); }
  KOKKOS_FORCEINLINE_FUNCTION static Sum term(const Scalar& value, const Input& input) { return {value * input}; }
  KOKKOS_FORCEINLINE_FUNCTION Dots store(Size row, const Sum& sum) const {
    const Item from_x = of_x != 0 ? x[row] : Item{};
    const Item from_b = of_b != 0 ? b[row] : Item{};
    y[row] = of_x * from_x + of_b * from_b + of_product * sum.value();
    return {};
  }
};

/// A group takes a row of blocks of m x n. With m and n 0, the blocks are of any size, and it takes a row of scalars.
template <class Space, class Scalar, class Item, int m, int n, int batch>
struct BlockRowSweep {
  static constexpr int rows = m > 0 ? m : 1;
  using Sums = Several<Item, rows>;
  BlockRows<Space, Scalar> A;
  Sweep<Scalar, Item> sweep;

  /// A lane's part of the row's sums. There is no branch between a batch's loads, so all are under way together,
  /// and a CPU need not predict a short row's length.
  KOKKOS_FORCEINLINE_FUNCTION Sums operator()(Size group, Lane lane) const {
    const int width = n > 0 ? n : A.width;
    const int area = (m > 0 ? m : A.height) * width;
    const int node = m > 0 ? static_cast<int>(group) : static_cast<int>(group) / A.height;
    const int first_row = m > 0 ? 0 : static_cast<int>(group) - node * A.height;
    const int start = A.pattern.offsets[node];
    const int length = A.pattern.offsets[node + 1] - start;
    const int* const columns = A.pattern.columns + start;
    const Scalar* const values = A.values + Size{start} * area;
    Sums sums{};
    KEEL_UNROLL(1)
    for (int first = lane.index; first < length; first += batch * lane.count) {
      KEEL_UNROLL(6)
      for (int u = 0; u < batch; ++u) {
        const int wanted = first + u * lane.count;
        int inside = static_cast<int>(u == 0 || wanted < length);
        if constexpr (on_cpu<Space> && batch > 1) inside = in_register(inside);
        const int k = first + inside * u * lane.count;
        const Item* const x = sweep.x + Size{columns[k]} * width;
        for (int j = 0; j < width; ++j) {
          const Item factor = u == 0 ? x[j] : static_cast<RealOf<Scalar>>(inside) * x[j];
          for (int i = 0; i < rows; ++i)
            sums[i] += values[A.place(length, area, k, (first_row + i) * width + j)] * factor;
        }
      }
    }
    return sums;
  }

  KOKKOS_FORCEINLINE_FUNCTION NoSum operator()(Size group, const Sums& sums) const {
    for (int i = 0; i < rows; ++i) sweep.store(group * rows + i, {sums[i]});
    return {};
  }
};

template <int m, int n, int batch = 1, class Space, class Scalar, class Item>
void sweep_block_rows(const Context<Space>& context, BlockRows<Space, Scalar> A, Sweep<Scalar, Item> sweep) {
  using Kernel = BlockRowSweep<Space, Scalar, Item, m, n, batch>;
  RowGroups groups =
      groups_for(context.space(), A.pattern.rows * (m > 0 ? 1 : A.height), mean_length(A.pattern), max(batch, 2));
  groups.per_task = divide_up(groups.per_task, Kernel::rows);
  constexpr int resident = m * n * sizeof(Item) <= 8 ? 8 : m * n * sizeof(Item) <= 72 ? 4 : 2;
  sum_each_row<typename Kernel::Sums, NoSum, resident>(context, "keel::amg::sweep", groups, Kernel{A, sweep},
                                                       Kernel{A, sweep});
}

/// Scalars on a GPU. The first teams each take whole long rows, and in the others a group of lanes takes a usual row.
template <class Space, class Scalar, class Item>
struct ScalarRowSweep {
  using Kernel = BlockRowSweep<Space, Scalar, Item, 1, 1, LongRows::per_lane>;
  using Sums = typename Kernel::Sums;
  Kernel kernel;
  LongRows long_rows;
  int long_teams;
  int shift;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Team<Space, ReduceScratch<Sums>>& team) const {
    if (team.index() < long_teams) {
      for (int k = team.index(); k < long_rows.list[0]; k += long_teams) {
        const Sums sums = team_sum(team, kernel(long_rows.list[1 + k], Lane{team.thread(), team_size}));
        if (team.thread() == 0) kernel(long_rows.list[1 + k], sums);
        team.barrier();
      }
      return;
    }
    const LevelPattern& A = kernel.A.pattern;
    const Size row = (Size{team.index() - long_teams} * team_size + team.thread()) >> shift;
    const Lane lane{team.thread() & ((1 << shift) - 1), 1 << shift};
    const bool is_usual = row < A.rows && A.offsets[row + 1] - A.offsets[row] < long_rows.least;
    Sums sums = is_usual ? kernel(row, lane) : Sums{};
    for (int distance = lane.count / 2; distance > 0; distance /= 2) sums += shuffle(sums, team.lane() ^ distance);
    if (is_usual && lane.index == 0) kernel(row, sums);
  }
};

template <class Space, class Scalar, class Item>
void sweep_scalar_rows(const Context<Space>& context, const LevelMatrix<Space, Scalar>& matrix,
                       Sweep<Scalar, Item> sweep) {
  const LevelPattern& A = matrix.rows.pattern;
  if constexpr (on_cpu<Space>) {
    A.nnz > 6 * A.rows ? sweep_block_rows<1, 1, 1>(context, matrix.rows, sweep)
                       : sweep_block_rows<1, 1, 6>(context, matrix.rows, sweep);
  } else {
    using Kernel = ScalarRowSweep<Space, Scalar, Item>;
    const int shift = groups_for(context.space(), A, LongRows::per_lane).shift;
    const auto long_teams =
        static_cast<int>(min(A.nnz / matrix.long_rows.least, resident_threads(context.space()) / team_size / 8 + 1));
    for_each_team<ReduceScratch<typename Kernel::Sums>, sizeof(Item) <= 8 ? 8 : 4>(
        context.space(), "keel::amg::sweep", long_teams + divide_up(A.rows << shift, team_size),
        Kernel{{matrix.rows, sweep}, matrix.long_rows, long_teams, shift});
  }
}

template <class Space, class Scalar, class Item>
void sweep_items(const Context<Space>& context, const LevelMatrix<Space, Scalar>& matrix, Sweep<Scalar, Item> sweep) {
  const BlockRows<Space, Scalar>& A = matrix.rows;
  const auto has = [&](int height, int width) { return A.height == height && A.width == width; };
  if (matrix.plan && matrix.plan->sliced) {
    multiply_by_slices(context, matrix.plan->layout, matrix.plan->values, sweep);
  } else if (has(1, 1)) {
    sweep_scalar_rows(context, matrix, sweep);
  } else if (has(3, 3)) {
    sweep_block_rows<3, 3>(context, A, sweep);
  } else if (has(3, 6)) {
    sweep_block_rows<3, 6>(context, A, sweep);
  } else if (has(6, 3)) {
    sweep_block_rows<6, 3>(context, A, sweep);
  } else if (has(6, 6)) {
    sweep_block_rows<6, 6>(context, A, sweep);
  } else {
    // Several vectors share the cost of the general kernel's loops.
    if constexpr (std::is_same_v<Item, Scalar>) {
      if (has(2, 2)) return sweep_block_rows<2, 2>(context, A, sweep);
      if (has(4, 4)) return sweep_block_rows<4, 4>(context, A, sweep);
      if (has(2, 3)) return sweep_block_rows<2, 3>(context, A, sweep);
      if (has(3, 2)) return sweep_block_rows<3, 2>(context, A, sweep);
    }
    sweep_block_rows<0, 0>(context, A, sweep);
  }
}

/// The vectors are `width` interleaved ones, which is 1 or the cycle's.
template <class Space, class Scalar>
void apply_sweep(const Context<Space>& context, const LevelMatrix<Space, Scalar>& matrix, Sweep<Scalar> sweep,
                 int width) {
  if (width == 1) return sweep_items(context, matrix, sweep);
  using Item = Interleaved<Scalar>;
  sweep_items(context, matrix,
              Sweep<Scalar, Item>{reinterpret_cast<const Item*>(sweep.x), reinterpret_cast<const Item*>(sweep.b),
                                  reinterpret_cast<Item*>(sweep.y), sweep.of_x, sweep.of_b, sweep.of_product});
}

KEEL_READY_MADE(apply_sweep)

/// A square level, and what its products need over ranks.
template <class Space, class Scalar>
struct SquareLevel {
  Size rows = 0;
  Size cols = 0;  ///< A vector has room for these, which include the ghosts'.
  int block = 1;
  LevelMatrix<Space, Scalar> A;
  Ghosts<Space> ghosts;

  /// A sweep with A, for which x gets its ghosts' values. It has no checkpoint.
  void sweep(const Context<Space>& context, int width, Scalar* x, const Scalar* b, Scalar* y, double of_x, double of_b,
             double of_product) const {
    using Real = RealOf<Scalar>;
    if (ghosts.halo) ghosts.halo->send(context, x, sizeof(Scalar) * block * width);
    apply_sweep<Space, Scalar>(
        context, A, {x, b, y, static_cast<Real>(of_x), static_cast<Real>(of_b), static_cast<Real>(of_product)}, width);
  }
};

}  // namespace keel::detail
