// The pattern of A B on a CPU. Each row is a union of rows of B, which a thread gathers in a bitmap of its own.
#pragma once

#include <keel/detail/operations/column_words.hpp>

#include <cstring>

namespace keel::detail {

template <class Space, class Index, class Offset>
class UnionsOnCpu {
 public:
  UnionsOnCpu(const Context<Space>& context, Workspace<Space>& workspace, const ProductTerm<Index, Offset>& term)
      : context_(context),
        term_(term),
        packed_(pack_rows(context, workspace, term.B, largest<Size>)),
        workers_(workers_for(context.space(), term.A)),
        width_(hypersparse(term.B) ? 0 : round_up(term.B.cols / 32 + 2 + rank_step, per_line<unsigned>)),
        bitmaps_(workspace.template take<unsigned>(workers_ * width_)),
        keys_(workspace.template take<Key>(workers_ * width_)),
        room_(2 * term.A.nnz / workers_),
        kept_(workspace.template take<Word>(workers_ * room_)),
        kept_at_(workspace.template take<Size>(term.A.rows)) {
    for_each(context.space(), label, workers_ * width_, [bitmaps = bitmaps_](Size i) { bitmaps[i] = 0; });
  }

  RowTally count(Workspace<Space>& workspace, Size* lengths) const {
    Size* const all_used = workspace.template take<Size>(workers_ * per_line<Size>);
    std::fill_n(all_used, workers_ * per_line<Size>, 0);
    each_row([&](Size worker, Size row) {
      Size& used = all_used[worker * per_line<Size>];
      Size length = 0;
      kept_at_[row] = -1;
      if (width_ == 0) {
        for (const auto& word : words_by_map(row)) length += count_bits(word.second);
      } else if (const Size count = gather(worker, row); used + count > room_) {
        harvest(worker, count, [&](Size /*rank*/, Word word) { length += count_bits(word.bits); });
      } else {
        kept_at_[row] = worker * room_ + std::exchange(used, used + count);
        Word* const words = kept_ + kept_at_[row];
        harvest(worker, count, [&](Size rank, Word word) {
          words[rank] = word;
          length += count_bits(word.bits);
        });
      }
      lengths[row] = length;
    });
    return tally_rows(context_, term_, lengths);
  }

  void fill(const Size* starts, Index* columns, int base) const {
    each_row([&](Size worker, Size row) {
      Index* next = columns + starts[row];
      if (kept_at_[row] >= 0) {
        expand(kept_ + kept_at_[row], base, next, columns + starts[row + 1]);
      } else if (width_ == 0) {
        for (const auto& [key, bits] : words_by_map(row)) next = write_columns(Size{key} * 32 + base, bits, next);
      } else {
        const Size count = gather(worker, row);
        Key* const keys = keys_ + worker * width_;
        std::sort(keys, keys + count);
        for (const Key* key = keys; key != keys + count; ++key)
          next = write_columns(Size{*key} * 32 + base, std::exchange(bitmaps_[worker * width_ + *key], 0U), next);
      }
    });
  }

  [[nodiscard]] static bool merges() { return false; }

 private:
  using Word = ColumnWord<Index>;
  using Key = typename Word::Key;
  static constexpr int rank_step = 8;
  static constexpr const char* label = "keel::product_pattern";

  template <class Body>
  void each_row(const Body& body) const {
    for_each_row_by_worker(context_.space(), label, term_.A.rows, workers_, [&](Size worker, Size row) {
      if (term_.owns(term_.A.length(row))) body(worker, row);
    });
  }

  /// Calls `visit(word)` for the words of those rows of B that make a row of the product. They are first lined up, a
  /// fixed number at a time, as a loop over each short row would be mispredicted.
  template <class Visit>
  void each_word_of_b(Size row, const Visit& visit) const {
    constexpr Size step = WordRows<Index, Offset>::padding;
    constexpr Size capacity = 512;
    const BasedPattern<Index, Offset> A = term_.A;
    const WordRows<Index, Offset> B = packed_;
    Word line[capacity + step];
    Size count = 0;
    const auto flush = [&] {
      for (Size i = 0; i < count; ++i) visit(line[i]);
      count = 0;
    };
    for (Size k = A.start(row), last = A.start(row + 1); k < last; ++k) {
      const auto range = B.ranges[A.column(k)];
      Size first = range.first;
      do {
        std::memcpy(line + count, B.words + first, step * sizeof(Word));
        count += min(static_cast<Size>(range.last) - first, step);
        if (count > capacity) flush();
      } while ((first += step) < static_cast<Size>(range.last));
    }
    flush();
  }

  [[nodiscard]] std::map<Key, unsigned> words_by_map(Size row) const {
    std::map<Key, unsigned> words;
    each_word_of_b(row, [&](Word word) { words[word.key] |= word.bits; });
    return words;
  }

  /// Sets a row's words in the worker's bitmap, lists their keys, and returns their number.
  [[nodiscard]] Size gather(Size worker, Size row) const {
    unsigned* const bitmap = bitmaps_ + worker * width_;
    Key* const keys = keys_ + worker * width_;
    Key* end = keys;
    each_word_of_b(row, [&](Word word) {
      const unsigned before = bitmap[word.key];
      bitmap[word.key] = before | word.bits;
      *end = word.key;
      end += before == 0 ? 1 : 0;
    });
    return end - keys;
  }

  /// Calls `visit(rank, word)` for the gathered words, and clears them. A few are ranked faster than they are sorted.
  template <class Visit>
  void harvest(Size worker, Size count, const Visit& visit) const {
    constexpr Size few = 96;
    unsigned* const bitmap = bitmaps_ + worker * width_;
    Key* const keys = keys_ + worker * width_;
    if (count > few) std::sort(keys, keys + count);
    const Size ranked = count > few ? 0 : round_up(count, rank_step);
    std::fill_n(keys + count, rank_step, largest<Key>);
    for (Size i = 0; i < count; ++i) {
      const Key key = keys[i];
      Key rank = count > few ? static_cast<Key>(i) : 0;
      for (Size j = 0; j < ranked; j += rank_step) {
        for (int u = 0; u < rank_step; ++u) rank += static_cast<Key>(keys[j + u] < key);
      }
      visit(rank, Word{key, std::exchange(bitmap[key], 0U)});
    }
  }

  /// Writes the columns of sorted words, in one loop.
  static void expand(const Word* word, int base, Index* next, const Index* end) {
    for (unsigned done = 0; next != end; ++next) {
      const unsigned bits = word->bits & ~done;
      *next = static_cast<Index>(Size{word->key} * 32 + base + first_bit(bits));
      const unsigned finished = in_register(static_cast<unsigned>((bits & (bits - 1)) == 0));
      done = (bits ^ (bits - 1)) & (finished - 1);
      word += finished;
    }
  }

  const Context<Space>& context_;
  ProductTerm<Index, Offset> term_;
  WordRows<Index, Offset> packed_;
  Size workers_;
  Size width_;  ///< Of a worker's bitmap, which is clear between rows, and of its list of the words that it set.
  unsigned* bitmaps_;
  Key* keys_;
  Size room_;  ///< Counting keeps so many of each worker's words, so that filling need not find them again.
  Word* kept_;
  Size* kept_at_;  ///< Where each row's are, or -1 if they did not fit.
};

}  // namespace keel::detail
