// Threshold pivoting in one dense front, on the host.
#pragma once

#include <keel/detail/core/launch.hpp>
#include <keel/detail/dense/thread_gemm.hpp>
#include <keel/detail/direct/column_products.hpp>
#include <keel/detail/direct/rehearsal.hpp>

namespace keel::detail {

/// The candidates for a pivot are the first rows and columns of a square M, which has only its lower triangle unless
/// the kind is LU. Those that are taken are moved to the front, and the rest of M becomes their Schur complement.
/// Their products wait in panels P and Q, so what is left is M - P Q^H.
template <class Scalar>
class PivotSearch {
 public:
  static constexpr int panel_width = 32;

  /// The candidates' rows and columns, by the caller's names.
  struct Names {
    std::vector<int> rows;
    std::vector<int> columns;
    std::vector<int> pairs;  ///< The places at which a 2 x 2 pivot begins.
    int taken = 0;
  };

  /// With `all_threads`, it is called from outside any task, and the threads share its large products.
  PivotSearch(DenseSpan<Scalar> M, Names& names, const RehearsalRules& rules, bool all_threads)
      : M_(M),
        n_(static_cast<int>(M.rows)),
        candidates_(static_cast<int>(names.rows.size())),
        names_(names),
        taken_(names.taken),
        rules_(rules),
        all_threads_(all_threads),
        width_(min(candidates_, panel_width)),
        memory_(M.rows * (2 * width_ + 4)),
        P_(column_major(memory_.data(), M.rows, width_)),
        Q_(column_major(memory_.data() + M.rows * width_, M.rows, width_)),
        lines_(column_major(memory_.data() + 2 * M.rows * width_, M.rows, 4)) {}

  /// Pivots on the diagonal come first, since they keep the pattern. Without a boundary, all candidates are taken.
  void run() {
    while (sweep(&PivotSearch::take_diagonal) || sweep(&PivotSearch::take_pair) ||
           (is_lu() && sweep(&PivotSearch::take_largest))) {
    }
    subtract_panels();
  }

 private:
  [[nodiscard]] bool is_lu() const { return rules_.kind == Factorisation::lu; }
  [[nodiscard]] Scalar mirrored(const Scalar& entry) const { return conjugate_if(is_hermitian(rules_.kind), entry); }

  bool sweep(void (PivotSearch::*take)(int)) {
    const int before = taken_;
    for (int j = taken_; j < candidates_; j = max(j + 1, taken_)) {
      if (waiting_ + 2 > width_) subtract_panels();
      (this->*take)(j);
    }
    return taken_ > before;
  }

  /// Lines 0 and 1 hold columns of what is left, and lines 2 and 3 the conjugates of rows.
  Scalar* fetch_column(int j, int line) {
    Scalar* const column = &lines_(0, line);
    const int stored = is_lu() ? taken_ : j;
    for (int i = taken_; i < stored; ++i) column[i] = mirrored(M_(j, i));
    std::copy_n(&M_(stored, j), n_ - stored, column + stored);
    subtract_waiting(P_, Q_, j, column);
    if (is_hermitian(rules_.kind)) column[j] = real_part(column[j]);
    return column;
  }

  /// For the symmetric kinds, the same row's column must have been fetched.
  Scalar* fetch_row(int i, int line) {
    Scalar* const row = &lines_(0, 2 + line);
    for (int j = taken_; j < n_; ++j) row[j] = conjugate(is_lu() ? M_(i, j) : mirrored(lines_(j, line)));
    if (is_lu()) subtract_waiting(Q_, P_, i, row);
    return row;
  }

  void subtract_waiting(DenseSpan<const Scalar> panel, DenseSpan<const Scalar> opposite, int at, Scalar* line) const {
    Scalar factors[panel_width]{};
    for (int k = 0; k < waiting_; ++k) factors[k] = conjugate(opposite(at, k));
    subtract_columns(panel.block(taken_, 0, n_ - taken_, waiting_), factors, line + taken_);
  }

  /// The largest magnitude in a line, but for two places.
  [[nodiscard]] double largest_in(const Scalar* line, int a, int b) const {
    double most = 0;
    for (int i = taken_; i < n_; ++i) most = max(most, i == a || i == b ? 0 : squared_magnitude(line[i]));
    return std::sqrt(most);
  }

  /// The candidate, other than j, that has the largest entry in j's column; or j if there is none.
  [[nodiscard]] int partner_in(const Scalar* column, int j) const {
    int best = j;
    for (int i = taken_; i < candidates_; ++i) {
      if (i != j && squared_magnitude(column[i]) > (best == j ? 0 : squared_magnitude(column[best]))) best = i;
    }
    return best;
  }

  void take_diagonal(int j) { take_single(j, j, fetch_column(j, 0)); }

  void take_largest(int j) {
    const Scalar* const column = fetch_column(j, 0);
    take_single(partner_in(column, j), j, column);
  }

  /// A row and a column that hold nothing but rounding pass too. They are a null pivot, which no delay would mend.
  void take_single(int i, int j, const Scalar* column) {
    const Scalar pivot = magnitude(column[i]) < rules_.least_pivot ? Scalar{rules_.least_pivot} : column[i];
    const double most = magnitude(pivot) / PivotTuning::threshold;
    if (largest_in(column, i, i) > most) return;
    const Scalar* const row = fetch_row(i, 0);
    if (is_lu() && largest_in(row, j, j) > most) return;
    const Scalar inverse = Scalar{1} / pivot;
    for (int k = taken_; k < n_; ++k) P_(k, waiting_) = column[k] * inverse;
    std::copy(row + taken_, row + n_, &Q_(taken_, waiting_++));
    swap_rows(i, j);
    accept(j);
  }

  /// With D the block of a and its partner b, |D^-1| times the largest entries beside D bounds the multipliers.
  void take_pair(int a) {
    const Scalar* const first = fetch_column(a, 0);
    const int b = partner_in(first, a);
    if (b == a) return;
    const Scalar* const second = fetch_column(b, 1);
    const Scalar determinant = first[a] * second[b] - first[b] * second[a];
    if (!(2 * magnitude(determinant) > max(magnitude(first[a] * second[b]), magnitude(first[b] * second[a])))) return;
    const auto is_bounded = [&](const Scalar* of_a, const Scalar* of_b, const Scalar& ab, const Scalar& ba) {
      const double beside_a = max(largest_in(of_a, a, b), rules_.least_pivot);
      const double beside_b = max(largest_in(of_b, a, b), rules_.least_pivot);
      return max(magnitude(second[b]) * beside_a + magnitude(ba) * beside_b,
                 magnitude(ab) * beside_a + magnitude(first[a]) * beside_b) <=
             magnitude(determinant) / PivotTuning::threshold;
    };
    if (!is_bounded(first, second, second[a], first[b])) return;
    const Scalar* const rows[2]{fetch_row(a, 0), fetch_row(b, 1)};
    if (is_lu() && !is_bounded(rows[0], rows[1], first[b], second[a])) return;
    const Scalar inverse = Scalar{1} / determinant;
    for (int k = taken_; k < n_; ++k) {
      P_(k, waiting_) = (first[k] * second[b] - second[k] * first[b]) * inverse;
      P_(k, waiting_ + 1) = (second[k] * first[a] - first[k] * second[a]) * inverse;
    }
    for (const Scalar* const row : rows) std::copy(row + taken_, row + n_, &Q_(taken_, waiting_++));
    names_.pairs.push_back(taken_);
    accept(min(a, b));
    accept(max(a, b));
  }

  void swap_rows(int a, int b) {
    if (a == b) return;
    std::swap(names_.rows[a], names_.rows[b]);
    for (int k = 0; k < waiting_; ++k) std::swap(P_(a, k), P_(b, k));
    for (int j = taken_; is_lu() && j < n_; ++j) std::swap(M_(a, j), M_(b, j));
  }

  /// Candidate j is done with, and the first that is left takes its place.
  void accept(int j) {
    const int first = taken_;
    if (j != first) {
      swap_rows(first, j);
      std::swap(names_.columns[first], names_.columns[j]);
      for (int k = 0; k < waiting_; ++k) Q_(j, k) = Q_(first, k);
      if (!is_lu()) {
        for (int i = first + 1; i < j; ++i) M_(j, i) = mirrored(M_(i, first));
        M_(j, first) = M_(first, first);
      }
      const int top = is_lu() ? first : j;
      std::copy_n(&M_(top, first), n_ - top, &M_(top, j));
    }
    ++taken_;
  }

  void subtract_panels() {
    constexpr Size strip = 128;
    const int left = n_ - taken_;
    const int depth = std::exchange(waiting_, 0);
    if (depth == 0 || left == 0) return;
    const SignedProduct<Scalar> all{M_.block(taken_, taken_, left, left), P_.block(taken_, 0, left, depth),
                                    Q_.block(taken_, 0, left, depth), nullptr, !is_lu()};
    const auto subtract = [&](Size s) {
      thread_gemm(all.block(is_lu() ? 0 : s * strip, s * strip, left, strip), Into::subtract);
    };
    if (all_threads_) {
      for_each_task(Kokkos::DefaultHostExecutionSpace(), "keel::direct::rehearse", divide_up(left, strip), subtract);
      throw_if_interrupted();
    } else {
      for (Size s = 0; s * strip < left; ++s) subtract(s);
    }
  }

  DenseSpan<Scalar> M_;
  int n_;
  int candidates_;
  Names& names_;
  int& taken_;
  int waiting_ = 0;  ///< The columns of the panels that are in use.
  const RehearsalRules& rules_;
  bool all_threads_;
  int width_;
  std::vector<Scalar> memory_;
  DenseSpan<Scalar> P_;
  DenseSpan<Scalar> Q_;
  DenseSpan<Scalar> lines_;
};

}  // namespace keel::detail
