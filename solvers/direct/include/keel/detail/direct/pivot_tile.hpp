// Gaussian elimination of a tile's diagonal block D. Its row operations are applied to an identity too, which makes X,
// and its column operations make Y. No rows are exchanged: those that have been pivots are marked, and X and Y are put
// in that order at the end.
//
//   Cholesky  takes the diagonal in order.
//   LU        takes the largest entry that is left.
//   LDL       takes the largest on the diagonal. If its column has an entry over twice as large, it brings the largest
//             of all onto the diagonal, by adding its column and row to each other's. That makes a 2 x 2 pivot.
//
// X and Y each take the square root of a pivot's reciprocal, so the squares of the factors' entries show any growth.
#pragma once

#include <keel/detail/direct/front_storage.hpp>

namespace keel::detail {

/// A square root of a complex number of magnitude 1. It is half way between that and 1, or -1 and that turned by i.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION Scalar root_of_unit(const Scalar& z) {
  const Scalar along = real_part(z) >= 0 ? z + Scalar{1} : from_parts<Scalar>(imag_part(z), 1 - real_part(z));
  return along / magnitude(along);
}

template <class Space, class Scalar>
struct PivotTiles {
  using Real = RealOf<Scalar>;
  static constexpr int width = Tiling::of<Space, Scalar>().pivots;
  static constexpr int threads = 128;
  static constexpr int resident = 8;
  /// Indexed by column and then by row. On a GPU the padding puts a row's entries in different banks.
  using Square = Scalar[width][on_cpu<Space> ? width : width + 1];

  struct alignas(on_cpu<Space> ? 64 : 16) Scratch {
    Square D;
    Square X;
    Square Y;
    Scalar scales[width];
    Real column_scales[width];
    int pivot_rows[width];
    int pivot_columns[width];
  };

  struct Candidate {
    Real square;
    int row;
    int column;

    KOKKOS_FORCEINLINE_FUNCTION void operator+=(const Candidate& other) {
      if (other.square > square || (other.square == square && other.row < row)) *this = other;
    }
  };

  /// What is left of an n x n block, with a bit for each row and column.
  struct Remainder {
    int n;
    unsigned rows;
    unsigned columns;
  };

  FrontStorage<Space, Scalar> in;

  KOKKOS_FORCEINLINE_FUNCTION static bool has(unsigned bits, int i) { return (bits >> i & 1U) != 0; }

  /// Every warp searches for itself. A NaN is never the largest, but some entry is always found.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION static Candidate largest_entry(const Crew& crew, const Square& D, Remainder left,
                                                             bool on_diagonal) {
    const int fallback = first_bit(left.rows);
    Candidate best{-1, fallback, on_diagonal ? fallback : first_bit(left.columns)};
    for (int i = crew.lane(); i < left.n; i += Crew::lanes) {
      for (unsigned bits = !has(left.rows, i) ? 0 : on_diagonal ? 1U << i : left.columns; bits != 0; bits &= bits - 1) {
        const Real square = squared_magnitude(D[first_bit(bits)][i]);
        if (square > best.square) best = {square, i, first_bit(bits)};
      }
    }
    return warp_sum<Space>(best, crew.lane());
  }

  /// Adds a multiple of row and column j to row and column i, which gives entry (i, i) at least twice (i, j)'s
  /// magnitude.
  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void bring_to_diagonal(const Crew& crew, Scratch& s, int n, int i, int j) const {
    const Scalar unit = s.D[j][i] / magnitude(s.D[j][i]);
    const Scalar sum = s.D[i][i] + s.D[j][j];
    const Real sign = real_part(in.transposes() ? sum * conjugate(unit) : sum) < 0 ? -1 : 1;
    const Scalar phase = in.transposes() ? Scalar{sign} : unit * sign;
    crew.barrier();
    for (int c = crew.thread(); c < n; c += Crew::threads) {
      s.D[c][i] += phase * s.D[c][j];
      s.X[c][i] += phase * s.X[c][j];
    }
    crew.barrier();
    for (int r = crew.thread(); r < n; r += Crew::threads) s.D[i][r] += conjugate(phase) * s.D[j][r];
    crew.barrier();
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION Candidate choose(const Crew& crew, Scratch& s, Remainder left, int turn) const {
    if (in.kind == Factorisation::cholesky) return {0, turn, turn};
    if (in.kind == Factorisation::lu) return largest_entry(crew, s.D, left, false);
    const Candidate diagonal = largest_entry(crew, s.D, left, true);
    const Candidate beside = largest_entry(crew, s.D, {left.n, left.rows, 1U << diagonal.row}, false);
    if (!(beside.square > 4 * diagonal.square) || !(beside.square > 0)) return diagonal;
    const Candidate anywhere = largest_entry(crew, s.D, left, false);
    bring_to_diagonal(crew, s, left.n, anywhere.row, anywhere.column);
    return {0, anywhere.row, anywhere.row};
  }

  /// Subtracts multiples of a row from the others, in the given columns. `multiple(i)` is 0 for rows that are done.
  template <class Crew, class Multiple>
  KOKKOS_FORCEINLINE_FUNCTION static void subtract_row(const Crew& crew, Square& M, int n, int row, unsigned columns,
                                                       const Multiple& multiple) {
    if constexpr (on_cpu<Space>) {
      // Whole registers of rows cost less than a loop with an odd end.
      constexpr int some = 8;
      for (int top = 0; top < n; top += some) {
        Scalar multiples[some];
        for (int i = 0; i < some; ++i) multiples[i] = multiple(top + i);
        for (unsigned bits = columns; bits != 0; bits &= bits - 1) {
          Scalar* const column = M[first_bit(bits)];
          const Scalar entry = column[row];
          KEEL_SIMD
          for (int i = 0; i < some; ++i) column[top + i] -= multiples[i] * entry;
        }
      }
    } else {
      const int i = crew.lane();
      const Scalar own = i < n ? multiple(i) : Scalar{};
      if (own == Scalar{}) return;
      // All the loads come before the stores, so that they overlap.
      Scalar results[width / Crew::warps];
      for (int u = 0, c = crew.warp(); u < width / Crew::warps; ++u, c += Crew::warps)
        results[u] = has(columns, c) ? M[c][i] - own * M[c][row] : Scalar{};
      for (int u = 0, c = crew.warp(); u < width / Crew::warps; ++u, c += Crew::warps) {
        if (has(columns, c)) M[c][i] = results[u];
      }
    }
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void eliminate(const Crew& crew, Scratch& s, Remainder& left, int turn,
                                             Real* pivots) const {
    const bool hermitian = is_hermitian(in.kind);
    const Candidate chosen = choose(crew, s, left, turn);
    const Scalar found = hermitian ? Scalar{real_part(s.D[chosen.row][chosen.row])} : s.D[chosen.column][chosen.row];
    const Real size = in.kind == Factorisation::cholesky ? real_part(found) : magnitude(found);
    constexpr Real least = PivotTuning::least_pivot<Real>;
    const Real used = size < least ? least : size;
    const Scalar pivot =
        size < least ? Scalar{in.kind == Factorisation::ldl && real_part(found) < 0 ? -least : least} : found;
    const Scalar inverse = Scalar{1} / pivot;
    const unsigned all = ~0U >> (32 - left.n);
    const unsigned touched = in.kind == Factorisation::cholesky ? all >> (left.n - 1 - turn) : all;
    left.rows &= ~(1U << chosen.row);
    left.columns &= ~(1U << chosen.column);
    crew.barrier();
    if (crew.thread() == 0) {
      const Real root = s.column_scales[turn] = inverse_root(used);
      // Cholesky reports a pivot that is too negative for rounding.
      pivots[turn] = size < -4 * least ? size : hermitian ? real_part(pivot) : used;
      s.scales[turn] = root * (hermitian ? Scalar{1} : in.transposes() ? root_of_unit(inverse * used) : inverse * used);
      s.pivot_rows[turn] = chosen.row;
      s.pivot_columns[turn] = chosen.column;
    }
    const auto of_row = [&](int i) { return has(left.rows, i) ? s.D[chosen.column][i] * inverse : Scalar{}; };
    const auto of_column = [&](int j) {
      return has(left.columns, j) ? conjugate(s.D[j][chosen.row] * inverse) : Scalar{};
    };
    if (in.triangles == 2) subtract_row(crew, s.Y, left.n, chosen.column, all, of_column);
    subtract_row(crew, s.X, left.n, chosen.row, touched, of_row);
    subtract_row(crew, s.D, left.n, chosen.row, left.columns, of_row);
    crew.barrier();
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(const Crew& crew, Scratch& s, const FrontTask& task) const {
    const Front front = task.front;
    const int first = task.step.index * width;
    const int n = min(front.pivots - first, int{width});
    const DenseSpan<Scalar> lower = in.panel(in.factor, front, 0).block(first, first, n, n);
    const DenseSpan<Scalar> upper = in.panel(in.factor, front, in.opposite(0)).block(first, first, n, n);
    for (int j = crew.warp(); j < n; j += Crew::warps) {
      for (int i = crew.lane(); i < round_up(n, 8); i += Crew::lanes) {
        s.D[j][i] = i >= n ? Scalar{} : i >= j ? lower(i, j) : conjugate_if(!in.transposes(), upper(j, i));
        s.X[j][i] = s.Y[j][i] = i == j ? 1 : 0;
      }
    }
    crew.barrier();
    Remainder left{n, ~0U >> (32 - n), ~0U >> (32 - n)};
    for (int turn = 0; turn < n; ++turn) eliminate(crew, s, left, turn, in.pivots + front.first + first);
    for (int j = crew.warp(); j < n; j += Crew::warps) {
      for (int i = crew.lane(); i < n; i += Crew::lanes) {
        lower(i, j) = s.scales[i] * s.X[j][s.pivot_rows[i]];
        if (in.triangles == 2) upper(i, j) = s.column_scales[i] * s.Y[j][s.pivot_columns[i]];
      }
    }
  }
};

}  // namespace keel::detail
