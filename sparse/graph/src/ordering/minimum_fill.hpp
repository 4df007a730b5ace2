// Orders a few vertices by approximate minimum fill (Rothberg and Eisenstat, 1998), with each row as a set of bits.
#pragma once

#include "subgraph.hpp"
#include "tuning.hpp"

namespace keel::detail::ordering {

/// A row has a bit for each vertex of the part, and then for each of its halo: the separators that it touches.
template <class Crew>
class MinimumFill {
 public:
  KOKKOS_FORCEINLINE_FUNCTION MinimumFill(Crew& crew, const Layout& layout, const Stretch& part, Stack stack)
      : crew_(crew),
        part_(part),
        order_(layout.order + part.first),
        own_words_(static_cast<int>(divide_up(part.size, word_bits))) {
    const GraphSpan& whole = layout.whole;
    // The halo's bits are numbered through a hash table. One that is too large only adds to the degrees.
    const int slots = part.size < whole.size ? static_cast<int>(2 * part.edges) : 0;
    int* const keys = stack.take<int>(slots);
    int* const columns = stack.take<int>(slots);
    const auto each_neighbour = [&](int i, Lane lane, const auto& visit) {
      whole.each_edge(order_[i], lane, [&](int u, Size /*edge*/) {
        const int local = layout.positions[u] - part.first;
        visit(u, local >= 0 && local < part.size ? local : -1);
      });
    };
    const auto first_slot = [&](int u) { return high_of(Key{scramble(u, 0)} * slots); };
    crew.each(slots, [&](int slot) { keys[slot] = -1; });
    int halo = crew.collect_rows(slots > 0 ? part.size : 0, [&](int i, Lane lane, const auto& next) {
      each_neighbour(i, lane, [&](int u, int local) {
        if (local >= 0) return;
        for (int slot = first_slot(u);; slot = (slot + 1) % slots) {
          if (crew.claim(keys[slot], -1, u)) columns[slot] = own_words_ * word_bits + next();
          if (load_relaxed(keys + slot) == u) return;
        }
      });
    });
    if (halo > Tuning::most_halo) halo = 0;

    words_ = own_words_ + static_cast<int>(divide_up(halo, word_bits));
    rows_ = stack.take<Key>(Size{part.size} * words_);
    weights_ = stack.take<int>(words_ * word_bits);
    scores_ = stack.take<int>(own_words_ * word_bits);
    best_in_word_ = stack.take<int>(own_words_);
    degrees_ = stack.take<int>(part.size);
    names_ = stack.take<int>(part.size);
    touched_ = stack.take<int>(part.size);
    used_words_ = stack.take<int>(words_);
    crew.each(Size{part.size} * words_, [&](Size k) { rows_[k] = 0; });
    crew.each(own_words_ * word_bits, [&](int i) {
      scores_[i] = largest<int>;
      if (i >= part.size) return;
      int degree = 0;
      each_neighbour(i, Lane{0, 1}, [&](int u, int column) {
        degree += whole.weights[u];
        if (column < 0 && halo == 0) return;
        if (column < 0) {
          int slot = first_slot(u);
          while (keys[slot] != u) slot = (slot + 1) % slots;
          weights_[column = columns[slot]] = whole.weights[u];
        }
        flip(i, column);
      });
      flip(i, i);
      weights_[i] = whole.weights[order_[i]];
      degrees_[i] = degree;
      scores_[i] = score(i, degree, 0);
    });
    crew.each(own_words_, [&](int word) { rescan(word); });
  }

  /// Writes the order, unless the elimination would take more flops than that.
  KOKKOS_FORCEINLINE_FUNCTION bool order_within(double most_flops) const {
    double flops = 0;
    for (int done = 0; done < part_.size; ++done) {
      const auto pivot = low_of(crew_.least(own_words_, [&](int word) { return best_in_word_[word]; }) & index_bits);
      const int clique = degrees_[pivot];
      const Key* const row = rows_ + Size{pivot} * words_;
      const auto used = crew_.collect(words_, [&](int word, const auto& next) {
        if (row[word] != 0) used_words_[next()] = word;
      });
      const auto touched = crew_.collect(used, [&](int k, const auto& next) {
        const int word = used_words_[k];
        if (word < own_words_) each_bit(word, row[word], [&](int i) { touched_[next()] = i; });
      });
      crew_.each(touched, [&](int k) {
        const int i = touched_[k];
        if (i == pivot) return retire(i, done);
        Key* const own = rows_ + Size{i} * words_;
        int degree = degrees_[i] - weights_[pivot];
        for (int w = 0; w < used; ++w) {
          const int word = used_words_[w];
          each_bit(word, row[word] & ~own[word], [&](int column) { degree += weights_[column]; });
          own[word] |= row[word];
        }
        flip(i, pivot);
        degrees_[i] = degree;
        scores_[i] = score(i, degree, clique - weights_[i]);
      });
      crew_.each(used, [&](int k) {
        if (used_words_[k] < own_words_) rescan(used_words_[k]);
      });
      flops += static_cast<double>(weights_[pivot]) * (clique + 1.0) * (clique + weights_[pivot]);
      if (flops > most_flops) return false;
    }
    crew_.each(part_.size, [&](int turn) { order_[turn] = names_[turn]; });
    return true;
  }

 private:
  static constexpr int word_bits = 64;
  static constexpr unsigned index_bits = (1U << 13U) - 1;

  KOKKOS_FORCEINLINE_FUNCTION void flip(int i, unsigned column) const {
    rows_[Size{i} * words_ + column / word_bits] ^= Key{1} << column % word_bits;
  }

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void each_bit(int word, Key bits, const Visit& visit) {
    for (; bits != 0; bits &= bits - 1) visit(word * word_bits + first_long_bit(bits));
  }

  /// The pairs among its neighbours, less those in the last clique that it joined, to ten bits. The index settles ties.
  KOKKOS_FORCEINLINE_FUNCTION int score(int i, Size degree, Size clique) const {
    const auto fill = static_cast<float>(max<Size>(degree - clique, 0) * (degree + clique - 1) + 1);
    return static_cast<int>((bit_cast<unsigned>(fill) & ~index_bits) | i);
  }

  KOKKOS_FORCEINLINE_FUNCTION void rescan(int word) const {
    int best = largest<int>;
    for (int i = 0; i < word_bits; ++i) best = min(best, scores_[word * word_bits + i]);
    best_in_word_[word] = best;
  }

  KOKKOS_FORCEINLINE_FUNCTION void retire(int i, int turn) const {
    scores_[i] = largest<int>;
    names_[turn] = order_[i];
  }

  Crew& crew_;
  Stretch part_;
  int* order_;
  int own_words_;
  int words_;
  Key* rows_;
  int* weights_;  ///< Of each column.
  int* scores_;
  int* best_in_word_;
  int* degrees_;
  int* names_;
  int* touched_;
  int* used_words_;
};

/// A task.
struct Leaf {
  Layout layout;
  Stretch part;
  double most_flops;
  bool is_ordered = false;

  [[nodiscard]] static Size work() { return 0; }  // Its rounds are too short for more than one team.
  [[nodiscard]] Size bytes() const {
    const Size halo_edges = part.size < layout.whole.size ? part.edges : 0;
    const Size columns = part.size + 128 + min<Size>(halo_edges, Tuning::most_halo);
    return part.size * (columns / 8 + 12) + 9 * columns + 16 * halo_edges + 256;
  }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Crew& crew, Stack stack) {
    is_ordered = MinimumFill<Crew>(crew, layout, part, stack).order_within(most_flops);
  }
};

}  // namespace keel::detail::ordering
