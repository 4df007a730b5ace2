// Triplets into compressed rows, by a stable sort: entries at one position keep their order.
#pragma once

#include <keel/detail/formats/group_on_gpu.hpp>

#include <algorithm>
#include <vector>

namespace keel::detail {

/// Calls `body(first, last)` on ranges that cover [0, count), one to a host thread. It is for a scatter in which every
/// task reads all `work` items and keeps those of its own range, so few tasks pay.
template <class Space, class Body>
void for_each_owner(const Space& space, const char* label, Size count, Size work, const Body& body) {
  const Size tasks = min<Size>(min<Size>(space.concurrency(), 16), work / 16384 + 1);
  const Size range = divide_up(count, tasks);
  for_each_task(space, label, tasks,
                [&](Size task) { body(min(task * range, count), min((task + 1) * range, count)); });
}

template <class Space, class Scalar, class Index, class Offset>
void sort_each_row(const Context<Space>& context, Size rows, CsrOutput<Scalar, Index, Offset> out) {
  constexpr Size rows_per_task = 1024;
  for_each_task(context.space(), "keel::sort_rows", divide_up(rows, rows_per_task), [&](Size task) {
    std::vector<std::pair<Index, Offset>> order;
    std::vector<Scalar> values;
    for (Size row = task * rows_per_task; row < min((task + 1) * rows_per_task, rows); ++row) {
      Index* const column = out.columns + out.offsets[row];
      Scalar* const value = out.values + out.offsets[row];
      const Size length = out.offsets[row + 1] - out.offsets[row];
      if (std::is_sorted(column, column + length)) continue;
      order.resize(length);
      for (Size k = 0; k < length; ++k) order[k] = {column[k], static_cast<Offset>(k)};
      std::sort(order.begin(), order.end());
      values.assign(value, value + length);
      for (Size k = 0; k < length; ++k) {
        column[k] = order[k].first;
        value[k] = values[order[k].second];
      }
    }
  });
}

/// A counting sort, which needs no memory beyond its result.
template <class Space, class Scalar, class Index, class Offset>
void group_on_cpu(const Context<Space>& context, Triplets<Scalar, Index> in, CsrOutput<Scalar, Index, Offset> out) {
  constexpr Size batch = 512;
  const auto each_batch = [&](const auto& body) {
    for_each_owner(context.space(), "keel::group_by_row", in.rows, in.row.size, [&](Size first, Size last) {
      // A batch is picked without a branch, which shuffled rows would mispredict.
      Size picked[batch];
      for (Size start = 0; start < in.row.size; start += batch) {
        int count = 0;
        for (Size k = start; k < min(start + batch, in.row.size); ++k) {
          picked[count] = k;
          count += static_cast<int>(static_cast<std::uint64_t>(in.row[k] - first) <
                                    static_cast<std::uint64_t>(last - first));
        }
        body(picked, count);
      }
    });
  };
  // Each row's counter runs from its start to its end, which is the next row's offset.
  Offset* const next = out.offsets + 1;
  for_each(context.space(), "keel::group_by_row", in.rows + 1, [=](Size i) { out.offsets[i] = 0; });
  each_batch([=](const Size* picked, int count) {
    for (int i = 0; i < count; ++i) ++next[in.row[picked[i]]];
  });
  if (in.rows > 0) exclusive_scan(context, next, in.rows - 1);
  each_batch([=](const Size* picked, int count) {
    Size places[batch];
    for (int i = 0; i < count; ++i) {
      places[i] = static_cast<Size>(next[in.row[picked[i]]]++);
      prefetch(out.columns, places[i]);
      prefetch(out.values, places[i]);
    }
    for (int i = 0; i < count; ++i) {
      out.columns[places[i]] = in.column[picked[i]];
      out.values[places[i]] = in.value[picked[i]];
    }
  });
}

/// Without `sort_columns`, the entries of a row keep their order.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void group_by_row(const Context<Space>& context, Triplets<Scalar, Index> in, bool sort_columns,
                  CsrOutput<Scalar, Index, Offset> out) {
  if constexpr (on_cpu<Space>) {
    group_on_cpu(context, in, out);
    if (sort_columns) sort_each_row(context, in.rows, out);
  } else {
    group_on_gpu(context, in, sort_columns, out);
  }
}

template <class Space, class Index, class Offset, bool based>
KEEL_LAUNCHER void write_rows_of_entries(const Context<Space>& context, Pattern<Index, Offset, based> A, Index* rows) {
  constexpr Size per_task = on_cpu<Space> ? 4096 : 1024;
  for_each_warp<int>(
      context.space(), "keel::rows_of_entries", divide_up(A.nnz, per_task),
      KOKKOS_LAMBDA(Size index, int lane, int& /*scratch*/) {
        const Size last = min((index + 1) * per_task, A.nnz);
        const auto write = [&](Size row, Size k) { rows[k] = static_cast<Index>(row); };
        on_cpu<Space> ? A.each_entry(Share<Space>{index * per_task, last}, write)
                      : each_entry_by_warp(A, index * per_task, last, lane, write);
      });
}

/// The row of each entry, in the workspace.
template <class Space, class Index, class Offset, bool based>
Span<const Index> rows_of_entries(const Context<Space>& context, Workspace<Space>& workspace,
                                  Pattern<Index, Offset, based> A) {
  Index* const rows = workspace.template take<Index>(A.nnz);
  write_rows_of_entries(context, A, rows);
  return {rows, A.nnz};
}

template <class Space, class Scalar, class Index, class Offset>
Triplets<Scalar, Index> triplets_of(const Context<Space>& context, Workspace<Space>& workspace,
                                    CsrArrays<Scalar, Index, Offset> A) {
  return {A.rows,
          A.cols,
          rows_of_entries<Space, Index, Offset, false>(context, workspace, A),
          {A.columns, A.nnz},
          {A.values, A.nnz}};
}

KEEL_READY_MADE(group_by_row)

}  // namespace keel::detail
