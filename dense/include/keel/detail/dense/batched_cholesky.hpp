// The batched routines, above their kernels.
#pragma once

#include <keel/detail/dense/batched_on_cpu.hpp>
#include <keel/detail/dense/batched_on_gpu.hpp>
#include <keel/detail/dense/factor_uses.hpp>
#include <keel/detail/dense/left_looking.hpp>

namespace keel::detail {

/// Factors lower triangles. Members that are too large for the batched kernels go one by one to the large routine.
template <class Space, class Scalar>
void factor_batch(const Context<Space>& context, Batch<Scalar> A, int largest, Span<int> info) {
  constexpr int limit = on_cpu<Space> ? BatchOnCpu<Scalar>::size_limit : 512;
  if (largest <= limit || A.sizes.data != nullptr) {
    if constexpr (on_cpu<Space>) {
      for_each_task(context.space(), "keel::potrf_batched", divide_up(A.count, Lanes<Scalar>::count),
                    BatchOnCpu<Scalar>{{A, info, limit}});
    } else {
      factor_batch_on_gpu(context.space(), BatchedFactor<Scalar>{A, info, limit}, min(largest, limit));
    }
  }
  if (largest <= limit || A.count == 0) return;

  std::vector<int> sizes(A.sizes.data != nullptr ? (A.count - 1) * A.sizes.stride + 1 : 0);
  if (!sizes.empty())
    transfer<Kokkos::HostSpace, MemoryOf<Space>>(context.space(), sizes.data(), A.sizes.data, sizes.size());
  for (Size member = 0; member < A.count; ++member) {
    const int n = sizes.empty() ? largest : sizes[member * A.sizes.stride];
    if (n > limit) factor_in_place(contexts_for(context, n), A.at(member, n, n), &info[member]);
  }
}

/// Members that are too large for a CPU's kernel go one by one to the large routine.
template <class Space, class Scalar>
void apply_triangles(const Context<Space>& context, TriangleBatch<Scalar> batch) {
  apply_small_triangles(context, batch);
  if constexpr (on_cpu<Space>) {
    for (Size member = 0; batch.T.first.rows > largest_small_triangle && member < batch.T.count; ++member) {
      if (batch.size_of(member) > largest_small_triangle)
        apply_triangle(context, batch.action, batch.triangle_of(member), batch.sides_of(member));
    }
  }
}

/// Replaces lower factors by the lower triangles of the inverses. It solves for the identity, some members at a time.
template <class Space, class Scalar>
KEEL_LAUNCHER void invert_batch(const Context<Space>& context, Batch<Scalar> L, int largest) {
  const char* const label = "keel::potri_batched";
  const Size n = largest;
  if (n == 0) return;
  const Size most = min(divide_up(Size{1} << (on_cpu<Space> ? 18 : 24), n * n), L.count);
  Workspace workspace(context);
  Scalar* const inverses = workspace.template take<Scalar>(most * n * n);
  for (Size first = 0; first < L.count; first += most) {
    const Batch<Scalar> some = L.members(first, min(most, L.count - first));
    const Batch<Scalar> X{column_major(inverses, n, n), some.count, n * n};
    for_each(
        context.space(), label, some.count * n, KOKKOS_LAMBDA(Size column) {
          for (Size i = 0; i < n; ++i) inverses[column * n + i] = i == column % n ? 1 : 0;
        });
    apply_triangles<Space, Scalar>(context, {Action::solve_twice, some, Triangle::lower, false, X});
    for_each(
        context.space(), label, some.count * n, KOKKOS_LAMBDA(Size column) {
          const Size j = column % n;
          const int size = some.size_of(column / n);
          for (Size i = j; i < size; ++i) {
            const Scalar entry = inverses[column * n + i];
            some.at(column / n, size, size)(i, j) = i == j ? Scalar{real_part(entry)} : entry;
          }
        });
  }
}

template <class Space, class Scalar>
KEEL_LAUNCHER void log_determinants_from(const Context<Space>& context, Batch<const Scalar> L, Span<double> results) {
  for_each(
      context.space(), "keel::log_determinant_batched", L.count, KOKKOS_LAMBDA(Size member) {
        const int n = L.size_of(member);
        double sum = 0;
        for (int i = 0; i < n; ++i) sum += log_of_pivot(L.at(member, n, n)(i, i));
        results[member] = sum;
      });
}

KEEL_READY_MADE(factor_batch)
KEEL_READY_MADE(apply_triangles)
KEEL_READY_MADE(invert_batch)
KEEL_READY_MADE(log_determinants_from)

}  // namespace keel::detail
