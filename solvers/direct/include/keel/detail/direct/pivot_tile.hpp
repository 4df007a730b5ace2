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
  static constexpr Real least = PivotTuning::least_pivot<Real>;
  /// Indexed by column and then by row. On a GPU the padding puts a row's entries in different banks.
  using Square = Scalar[width][on_cpu<Space> ? width : width + 1];

  /// An entry in one word, so that a search is a maximum of integers: the leading bits of its square, and then its
  /// place. Of entries that agree to three digits, that in the first row and column is the largest.
  struct Candidate {
    static constexpr int place_bits = 10;
    int word;

    KOKKOS_FORCEINLINE_FUNCTION static Candidate at(int row, int column, double square) {
      const auto leading = static_cast<int>(bit_cast<std::uint64_t>(square) << 1U >> (33U + place_bits));
      return {leading << place_bits | (31 - row) << 5 | (31 - column)};
    }
    KOKKOS_FORCEINLINE_FUNCTION int row() const { return 31 - (word >> 5 & 31); }
    KOKKOS_FORCEINLINE_FUNCTION int column() const { return 31 - (word & 31); }
    /// Twice the magnitude adds 2 to the square's exponent, which lies above 20 bits.
    KOKKOS_FORCEINLINE_FUNCTION bool is_over_twice(Candidate other) const {
      return (word - other.word) >> place_bits > 2 << (20 - place_bits);
    }
    KOKKOS_FORCEINLINE_FUNCTION void operator+=(Candidate other) { word = max(word, other.word); }
  };

  struct alignas(on_cpu<Space> ? 64 : 16) Scratch {
    Square D;
    Square X;
    Square Y;
    Scalar scales[width];  ///< During the elimination, the pivots.
    Real column_scales[width];
    Candidate places[width];
  };

  /// What is left of an n x n block, with a bit for each row and column.
  struct Remainder {
    int n;
    unsigned rows;
    unsigned columns;
  };

  FrontStorage<Space, Scalar> in;

  KOKKOS_FORCEINLINE_FUNCTION static bool has(unsigned bits, int i) { return (bits >> i & 1U) != 0; }

  /// The largest of `in_row(i)` over the rows that are left. Every warp searches for itself.
  template <class Crew, class InRow>
  KOKKOS_FORCEINLINE_FUNCTION static Candidate largest_over(const Crew& crew, Remainder left, const InRow& in_row) {
    Candidate best{-1};
    for (int i = crew.lane(); i < left.n; i += Crew::lanes) {
      if (has(left.rows, i)) best += in_row(i);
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
    if (in.kind == Factorisation::cholesky) return Candidate::at(turn, turn, 0);
    const auto entry = [&](int i, int j) { return Candidate::at(i, j, squared_magnitude(s.D[j][i])); };
    if (in.kind != Factorisation::lu) {
      const Candidate diagonal = largest_over(crew, left, [&](int i) { return entry(i, i); });
      const Candidate beside = largest_over(crew, left, [&](int i) { return entry(i, diagonal.column()); });
      if (!beside.is_over_twice(diagonal)) return diagonal;
    }
    const Candidate anywhere = largest_over(crew, left, [&](int i) {
      Candidate best{-1};
      KEEL_UNROLL(8)
      for (int j = 0; j < left.n; ++j) best += has(left.columns, j) ? entry(i, j) : best;
      return best;
    });
    if (in.kind == Factorisation::lu) return anywhere;
    bring_to_diagonal(crew, s, left.n, anywhere.row(), anywhere.column());
    return Candidate::at(anywhere.row(), anywhere.row(), 0);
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

  /// Cholesky's pivots count as small if they are negative.
  KOKKOS_FORCEINLINE_FUNCTION Real size_of(const Scalar& pivot) const {
    return in.kind == Factorisation::cholesky ? real_part(pivot) : magnitude(pivot);
  }

  /// The pivot, raised so that it can divide.
  KOKKOS_FORCEINLINE_FUNCTION Scalar usable(const Scalar& found) const {
    return size_of(found) < least ? Scalar{in.kind == Factorisation::ldl && real_part(found) < 0 ? -least : least}
                                  : found;
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void eliminate(const Crew& crew, Scratch& s, Remainder& left, int turn) const {
    const Candidate chosen = choose(crew, s, left, turn);
    const int row = chosen.row();
    const int column = chosen.column();
    const Scalar found = is_hermitian(in.kind) ? Scalar{real_part(s.D[row][row])} : s.D[column][row];
    const Scalar inverse = Scalar{1} / usable(found);
    const unsigned all = ~0U >> (32 - left.n);
    const unsigned touched = in.kind == Factorisation::cholesky ? all >> (left.n - 1 - turn) : all;
    left.rows &= ~(1U << row);
    left.columns &= ~(1U << column);
    crew.barrier();
    if (crew.thread() == 0) {
      s.scales[turn] = found;
      s.places[turn] = chosen;
    }
    const auto of_row = [&](int i) { return has(left.rows, i) ? s.D[column][i] * inverse : Scalar{}; };
    const auto of_column = [&](int j) { return has(left.columns, j) ? conjugate(s.D[j][row] * inverse) : Scalar{}; };
    if (in.triangles == 2) subtract_row(crew, s.Y, left.n, column, all, of_column);
    subtract_row(crew, s.X, left.n, row, touched, of_row);
    subtract_row(crew, s.D, left.n, row, left.columns, of_row);
    crew.barrier();
  }

  /// Turns a pivot into the scales of its rows in X and Y, and returns what is recorded of it.
  KOKKOS_FORCEINLINE_FUNCTION Real make_scales(Scratch& s, int turn) const {
    const Scalar found = s.scales[turn];
    const Scalar pivot = usable(found);
    const Real size = size_of(pivot);
    const Real root = s.column_scales[turn] = inverse_root(size);
    const Scalar phase = is_hermitian(in.kind) ? Scalar{1} : Scalar{size} / pivot;
    s.scales[turn] = root * (in.transposes() ? root_of_unit(phase) : phase);
    // Cholesky reports a pivot that is too negative for rounding.
    return size_of(found) < -4 * least ? size_of(found) : is_hermitian(in.kind) ? real_part(pivot) : size;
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
    for (int turn = 0; turn < n; ++turn) eliminate(crew, s, left, turn);
    for (int turn = crew.thread(); turn < n; turn += Crew::threads)
      in.pivots[front.first + first + turn] = make_scales(s, turn);
    crew.barrier();
    for (int j = crew.warp(); j < n; j += Crew::warps) {
      for (int i = crew.lane(); i < n; i += Crew::lanes) {
        lower(i, j) = s.scales[i] * s.X[j][s.places[i].row()];
        if (in.triangles == 2) upper(i, j) = s.column_scales[i] * s.Y[j][s.places[i].column()];
      }
    }
  }
};

}  // namespace keel::detail
