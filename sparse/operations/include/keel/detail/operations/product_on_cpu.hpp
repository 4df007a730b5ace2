// The values of A B on a CPU, by Gustavson's method: a thread keeps each column's place in the row that it works on.
#pragma once

#include <keel/detail/operations/product_term.hpp>

#include <cstring>

namespace keel::detail {

/// Adds the products of one row, whose blocks are m x k and k x n. B's and C's are packed by rows.
template <int m, int k, int n, class Scalar, class Index, class Offset>
void add_small_products(const ProductArrays<Scalar, Index, Offset>& in, Size row, const Index* places) {
  const BasedPattern<Index, Offset> B = in.B;
  Scalar* const sums = in.values + in.C.start(row) * (m * n);
  for (Size i = in.A.start(row), last = in.A.start(row + 1); i < last; ++i) {
    const Scalar* const block = in.a.block(in.A.place(i));
    Scalar a[m][k];
    for (int r = 0; r < m; ++r) {
      for (int l = 0; l < k; ++l) a[r][l] = in.a.read(block + r * in.a.row_stride + l * in.a.col_stride);
    }
    const Size inner = in.A.column(i);
    const Scalar* b = in.b.data + B.start(inner) * (k * n);
    for (Size j = B.start(inner), end = B.start(inner + 1); j < end; ++j, b += k * n) {
      Scalar* const c = sums + static_cast<Size>(places[B.columns[j]]) * (m * n);
      KEEL_UNROLL(6)
      for (int r = 0; r < m; ++r) {
        Scalar line[n];
        for (int s = 0; s < n; ++s) line[s] = c[r * n + s];
        KEEL_UNROLL(6)
        for (int l = 0; l < k; ++l) {
          KEEL_SIMD
          for (int s = 0; s < n; ++s) line[s] += a[r][l] * b[l * n + s];
        }
        for (int s = 0; s < n; ++s) c[r * n + s] = line[s];
      }
    }
  }
}

/// The same for real scalars, where B's rows are short. The products are first lined up, a fixed number at a time, as a
/// loop over each such row would be mispredicted.
template <class Scalar, class Index, class Offset>
void add_short_products(const ProductArrays<Scalar, Index, Offset>& in, Size row, const Index* places) {
  constexpr Size step = 8;
  constexpr Size capacity = 256;
  const BasedPattern<Index, Offset> B = in.B;
  const Scalar* const of_b = in.b.data;
  Scalar* const sums = in.values + in.C.start(row);
  Index columns[capacity + step];
  Scalar products[capacity + step];
  Size count = 0;
  const auto flush = [&] {
    for (Size i = 0; i < count; ++i) sums[places[columns[i]]] += products[i];
    count = 0;
  };
  for (Size i = in.A.start(row), last = in.A.start(row + 1); i < last; ++i) {
    const Scalar a = in.a.read(in.a.block(in.A.place(i)));
    const Size inner = in.A.column(i);
    const Size end = B.start(inner + 1);
    for (Size first = B.start(inner); first < end; first += step) {
      const auto line_up = [&](Size length) {
        std::memcpy(columns + count, B.columns + first, length * sizeof(Index));
        KEEL_SIMD
        for (Size u = 0; u < length; ++u) products[count + u] = a * of_b[first + u];
      };
      first + step <= B.nnz ? line_up(step) : line_up(B.nnz - first);
      count += min(end - first, step);
      if (count > capacity) flush();
    }
  }
  flush();
}

/// The same for blocks of any size and order. Without `places`, it searches C's row.
template <class Scalar, class Index, class Offset>
void add_any_products(const ProductArrays<Scalar, Index, Offset>& in, Size row, const Index* places) {
  const auto c = packed_blocks<Scalar>(nullptr, in.a.rows, in.b.cols, in.by_rows);
  for (Size i = in.A.start(row); i < in.A.start(row + 1); ++i) {
    const Scalar* const of_a = in.a.block(in.A.place(i));
    const Size inner = in.A.column(i);
    for (Size j = in.B.start(inner); j < in.B.start(inner + 1); ++j) {
      const Size entry = places != nullptr ? in.C.start(row) + static_cast<Size>(places[in.B.columns[j]])
                                           : in.C.lower_bound(row, in.B.column(j));
      for (int r = 0; r < c.rows; ++r) {
        Scalar* const line = in.values + entry * c.block_stride + r * c.row_stride;
        for (int l = 0; l < in.a.cols; ++l) {
          const Scalar weight = in.a.read(of_a + r * in.a.row_stride + l * in.a.col_stride);
          const Scalar* const of_b = in.b.block(j) + l * in.b.row_stride;
          for (int s = 0; s < c.cols; ++s) line[s * c.col_stride] += weight * of_b[s * in.b.col_stride];
        }
      }
    }
  }
}

/// Scalars, small blocks, and those of elasticity's rigid-body modes, have loops of fixed lengths.
template <class Scalar, class Index, class Offset>
auto product_loop(const ProductArrays<Scalar, Index, Offset>& in) {
  const auto is = [&](int m, int k, int n) {
    const bool packed = in.by_rows && in.b.col_stride == 1 && in.b.row_stride == n;
    return in.a.rows == m && in.a.cols == k && in.b.cols == n && in.b.block_stride == k * n && (packed || n == 1) &&
           !hypersparse(in.B);
  };
  if (is(1, 1, 1) && !is_complex<Scalar> && mean_length(in.B) < 8) return add_short_products<Scalar, Index, Offset>;
  if (is(1, 1, 1)) return add_small_products<1, 1, 1, Scalar, Index, Offset>;
  if (is(2, 2, 2)) return add_small_products<2, 2, 2, Scalar, Index, Offset>;
  if (is(2, 2, 3)) return add_small_products<2, 2, 3, Scalar, Index, Offset>;
  if (is(3, 2, 3)) return add_small_products<3, 2, 3, Scalar, Index, Offset>;
  if (is(4, 4, 4)) return add_small_products<4, 4, 4, Scalar, Index, Offset>;
  if (is(3, 3, 3)) return add_small_products<3, 3, 3, Scalar, Index, Offset>;
  if (is(3, 3, 6)) return add_small_products<3, 3, 6, Scalar, Index, Offset>;
  if (is(6, 3, 6)) return add_small_products<6, 3, 6, Scalar, Index, Offset>;
  if (is(6, 6, 6)) return add_small_products<6, 6, 6, Scalar, Index, Offset>;
  return add_any_products<Scalar, Index, Offset>;
}

template <class Space, class Scalar, class Index, class Offset>
void multiply_on_cpu(const Context<Space>& context, const ProductArrays<Scalar, Index, Offset>& in) {
  const Size workers = workers_for(context.space(), in.A);
  const Size width = hypersparse(in.B) ? 0 : round_up(in.B.cols + 1, per_line<Index>);
  const Size area = Size{in.a.rows} * in.b.cols;
  const auto add_products = product_loop(in);
  Workspace workspace(context);
  Index* const all_places = workspace.template take<Index>(workers * width);
  for_each_row_by_worker(context.space(), "keel::product_values", in.A.rows, workers, [&](Size worker, Size row) {
    if (!in.owns(in.A.length(row))) return;
    Index* const places = width > 0 ? all_places + worker * width : nullptr;
    const Size first = in.C.start(row);
    const Size length = in.C.length(row);
    const Index* const columns = in.C.columns + first;
    const Size rebase = in.B.base - in.C.base;
    for (Size k = 0; width > 0 && k < length; ++k) places[columns[k] + rebase] = static_cast<Index>(k);
    std::fill_n(in.values + first * area, length * area, Scalar{});
    add_products(in, row, places);
  });
}

}  // namespace keel::detail
