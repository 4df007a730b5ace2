// Builds an SpmvPlan, and refreshes its values.
#pragma once

#include <keel/detail/formats/transpose.hpp>
#include <keel/detail/spmv/slice_analysis.hpp>

namespace keel::detail {

/// Calls `store(i, load(i))` for each i below `count`; `load` must accept a few more. It loads several at a time, so
/// that a GPU fetches each cache line of a row once.
template <class Space, class Load, class Store>
KOKKOS_FORCEINLINE_FUNCTION void copy_in_batches(int count, const Load& load, const Store& store) {
  constexpr int batch = on_cpu<Space> ? 1 : 8;
  for (int i = 0; i < count; i += batch) {
    decltype(load(0)) loaded[batch];
    for (int u = 0; u < batch; ++u) loaded[u] = load(i + u);
    KEEL_UNROLL(8)
    for (int u = 0; u < batch; ++u) {
      if (i + u < count) store(i + u, loaded[u]);
    }
  }
}

template <class Space, class Index, class Offset>
KEEL_LAUNCHER void fill_indices(const Context<Space>& context, Pattern<Index, Offset> A,
                                SliceLayout<Space, Index> layout) {
  using Layout = SliceLayout<Space, Index>;
  for_each_lane(
      context, "keel::plan::indices", layout, layout.slice_count(), KOKKOS_LAMBDA(Size s, int lane) {
        const Slice slice = layout.slices[s];
        if (slice.encoding == Encoding::run && lane > 0) return;
        const LaneSource source = layout.source(A, s, lane);
        const int block = slice.block();
        const auto column_at = [&](int i) {
          return i * block < source.length ? A.columns[source.entry(i * block)] : Index{Layout::none};
        };
        copy_in_batches<Space>(slice.steps / block, column_at, [&](int i, Index column) {
          const Size step = Size{slice.first_index} + i;
          if (slice.encoding == Encoding::run) {
            layout.run_starts[step] = column;
          } else if (slice.encoding == Encoding::wide) {
            layout.columns[step * Layout::lanes + lane] = column;
          } else {
            layout.codes[step * Layout::lanes + lane] =
                column != Layout::none ? layout.codebook_of(s).encode(column) : std::uint16_t{no_code};
          }
        });
      });
}

template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void fill_values(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A,
                               const SpmvPlan<Space, Scalar, Index, Offset>& plan) {
  const auto layout = plan.layout;
  Scalar* const values = plan.values;
  if (!plan.sliced) {
    copy_items(context.space(), values, A.values, A.nnz);
    return;
  }
  for_each_lane(
      context, "keel::plan::values", layout, layout.slice_count(), KOKKOS_LAMBDA(Size s, int lane) {
        constexpr int lanes = SliceLayout<Space, Index>::lanes;
        const Slice slice = layout.slices[s];
        const LaneSource source = layout.source(A, s, lane);
        copy_in_batches<Space>(
            slice.steps, [&](int j) { return j < source.length ? A.values[source.entry(j)] : Scalar{}; },
            [&](int j, const Scalar& value) { values[(Size{slice.first_step} + j) * lanes + lane] = value; });
      });
}

/// Calls `visit(pointer, count)` for each array of the plan.
template <class Space, class Scalar, class Index, class Offset, class Visit>
void each_array(SpmvPlan<Space, Scalar, Index, Offset>& plan, const Visit& visit) {
  auto& layout = plan.layout;
  constexpr int lanes = SliceLayout<Space, Index>::lanes;
  const auto index_steps = [&](Encoding encoding) { return layout.index_steps[static_cast<int>(encoding)]; };
  visit(plan.values, plan.sliced ? layout.steps * lanes : plan.pattern.nnz);
  if (plan.sliced) {
    visit(layout.run_starts, index_steps(Encoding::run));
    visit(layout.codes, index_steps(Encoding::coded) * lanes);
    visit(layout.columns, index_steps(Encoding::wide) * lanes);
    visit(layout.slices, layout.slice_count());
    visit(layout.codebooks, index_steps(Encoding::coded) > 0 ? layout.codebook_count() : 0);
    visit(layout.order, layout.order != nullptr ? layout.row_slices * lanes : 0);
    visit(layout.long_rows, layout.long_row_count);
    visit(layout.first_pieces, layout.pieces > 0 ? layout.long_row_count + 1 : 0);
  } else {
    visit(plan.pattern.columns, plan.pattern.nnz);
    visit(plan.pattern.offsets, plan.pattern.rows + 1);
  }
}

/// Lays the plan's arrays out one after another from `base`, copying those that exist. Without a base it only measures.
template <class Space, class Scalar, class Index, class Offset>
Size pack(const Space& space, SpmvPlan<Space, Scalar, Index, Offset>& plan, char* base) {
  Size bytes = 0;
  each_array(plan, [&](auto*& array, Size count) {
    using Item = std::decay_t<decltype(*array)>;
    bytes = round_up(bytes, plan.sliced && count > 0 ? gpu_line_bytes : alignof(Item));
    if (base != nullptr) {
      Item* const place = count > 0 ? reinterpret_cast<Item*>(base + bytes) : nullptr;
      if (array != nullptr) copy_items<Space, Item>(space, place, array, count);
      array = place;
    }
    bytes += count * Size{sizeof(Item)};
  });
  return bytes;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
SpmvPlan<Space, Scalar, Index, Offset> plan_spmv(const Context<Space>& context, Op op,
                                                 CsrArrays<Scalar, Index, Offset> given) {
  using Plan = SpmvPlan<Space, Scalar, Index, Offset>;
  Workspace workspace(context);
  const auto A = apply_op<Space, Scalar, Index, Offset>(context, workspace, op, given);
  const Pattern<Index, Offset> pattern = A;
  Plan plan{};
  plan.pattern = pattern;
  if (A.rows == 0) return plan;

  Plan sliced = plan;
  sliced.sliced = true;
  sliced.layout = analyse_slices(context, workspace, pattern);
  sliced.pattern.offsets = nullptr;
  sliced.pattern.columns = nullptr;
  // The slices are kept if they take at most 1.3 times the memory of CSR.
  const bool small = 10 * pack(context.space(), sliced, nullptr) <= 13 * pack(context.space(), plan, nullptr);
  if (small && sliced.layout.steps <= largest<std::uint32_t>) plan = sliced;
  plan.memory = keep<char>(context, "keel::SpmvOperator", pack(context.space(), plan, nullptr));
  pack(context.space(), plan, plan.memory.data());
  if (plan.sliced) fill_indices(context, pattern, plan.layout);
  fill_values(context, A, plan);
  context.fence();
  return plan;
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
void refresh_values(const Context<Space>& context, Op op, CsrArrays<Scalar, Index, Offset> given,
                    const SpmvPlan<Space, Scalar, Index, Offset>& plan) {
  Workspace workspace(context);
  fill_values(context, apply_op<Space, Scalar, Index, Offset>(context, workspace, op, given), plan);
}

KEEL_READY_MADE(plan_spmv)
KEEL_READY_MADE(refresh_values)

}  // namespace keel::detail
