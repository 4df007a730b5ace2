// The steps from entries in any order to a CsrMatrix.
#pragma once

#include <keel/csr_matrix.hpp>
#include <keel/detail/group_by_row.hpp>

namespace keel::detail {

template <class Space, class Scalar, class Index>
KEEL_LAUNCHER void check_triplets(const Context<Space>& context, const char* routine, Triplets<Scalar, Index> in) {
  const auto bad = sum_on_host<Smallest>(
      context, "keel::check_triplets", in.row.size, KOKKOS_LAMBDA(Size k) {
        const auto i = static_cast<Size>(in.row[k]);
        const auto j = static_cast<Size>(in.column[k]);
        return i >= 0 && i < in.rows && j >= 0 && j < in.cols ? Smallest{} : Smallest{k};
      });
  if (bad.found()) {
    fail(ErrorCode::invalid_structure, routine, "triplet ", bad.value, " is at (",
         static_cast<Size>(fetch(context.space(), &in.row[bad.value])), ", ",
         static_cast<Size>(fetch(context.space(), &in.column[bad.value])), "), outside the ", in.rows, " x ", in.cols,
         " matrix");
  }
}

/// The triplets in order. A position may still be repeated.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
CsrIn<Space, Scalar, Index, Offset> sort_triplets(const Context<Space>& context, const char* routine,
                                                  Triplets<Scalar, Index> in) {
  const NewCsr<Scalar, MemoryOf<Space>, Index, Offset> sorted(routine, in.rows, in.cols, in.row.size);
  check_triplets(context, routine, in);
  group_by_row<Space, Scalar, Index, Offset>(context, in, true, sorted.output());
  context.fence();
  return sorted.matrix();
}

/// Adds up the entries that share a position, in their order.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER CsrIn<Space, Scalar, Index, Offset> sum_repeats(const Context<Space>& context,
                                                              const CsrIn<Space, Scalar, Index, Offset>& sorted) {
  const char* const label = "keel::sum_repeats";
  const auto A = arrays_of(sorted);
  const auto is_first = KOKKOS_LAMBDA(Size row, Size k) { return k == A.start(row) || A.column(k) != A.column(k - 1); };
  const auto nnz = sum_shares_on_host<Size>(
      context, label, {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        Size count = 0;
        A.each_entry(share, [&](Size row, Size k) { count += is_first(row, k) ? 1 : 0; });
        return count;
      });
  if (nnz == A.nnz) return sorted;

  const NewCsr<Scalar, MemoryOf<Space>, Index, Offset> summed(label, A.rows, A.cols, nnz);
  const auto out = summed.output();
  Workspace workspace(context);
  Offset* const place = workspace.template take<Offset>(A.nnz + 1);
  for_each_share(
      context, label, {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        A.each_entry(share, [&](Size row, Size k) { place[k] = is_first(row, k) ? 1 : 0; });
      });
  sizes_to_starts(context, place, A.nnz);
  for_each(context.space(), label, A.rows + 1, KOKKOS_LAMBDA(Size row) { out.offsets[row] = place[A.start(row)]; });
  for_each(
      context.space(), label, A.nnz, KOKKOS_LAMBDA(Size k) {
        if (place[k] == place[k + 1]) return;
        Scalar sum = A.values[k];
        for (Size next = k + 1; next < A.nnz && place[next] == place[next + 1]; ++next) sum += A.values[next];
        out.columns[place[k]] = A.columns[k];
        out.values[place[k]] = sum;
      });
  context.fence();
  return summed.matrix();
}

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
CsrIn<Space, Scalar, Index, Offset> assemble(const Context<Space>& context, const char* routine,
                                             Triplets<Scalar, Index> in) {
  return sum_repeats<Space, Scalar, Index, Offset>(context,
                                                   sort_triplets<Space, Scalar, Index, Offset>(context, routine, in));
}

KEEL_READY_MADE(sort_triplets)
KEEL_READY_MADE(sum_repeats)

}  // namespace keel::detail
