// Whether a square matrix is Hermitian or symmetric, and the signs on its diagonal.
#pragma once

#include <keel/detail/core/row_groups.hpp>
#include <keel/detail/formats/block_arrays.hpp>

#include <optional>

namespace keel::detail {

/// What rounding may leave between the triangles of a matrix that is Hermitian on paper: 1e-12 in double precision.
template <class Scalar>
double rounding_asymmetry() {
  return std::pow(double{unit_roundoff<RealOf<Scalar>>}, 0.75);
}

struct Asymmetry {
  Size row;
  Size column;
  /// |a_ij - conj(a_ji)|, over the largest of |a_ij|, |a_ji| and sqrt|a_ii a_jj|.
  double size;
};

/// Two NaNs count as a match.
template <class Scalar, class Index, class Offset>
KOKKOS_INLINE_FUNCTION double asymmetry_at(const BlockArrays<Scalar, Index, Offset>& A, Size i, Size j,
                                           const Scalar& entry, bool conjugated) {
  const Scalar image = conjugate_if(conjugated, A.entry(j, i));
  if (entry == image || !(magnitude(image) >= 0 || magnitude(entry) >= 0)) return 0;
  const double diagonal = square_root(magnitude(A.entry(i, i))) * square_root(magnitude(A.entry(j, j)));
  const double size = magnitude(entry - image) / max<double>(max(magnitude(entry), magnitude(image)), diagonal);
  return is_finite(size) ? size : 1;
}

/// A quick proof for a scalar matrix whose pattern is symmetric: each entry above the diagonal finds its image, and no
/// more are below. An image is first sought as far from its row's end as the entry is from its own row's start.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER bool upper_entries_match(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                       double tolerance, bool conjugated) {
  using Counts = Several<Size, 2>;  // The faults, and the entries above less those below.
  constexpr Size longest = 4096;
  const double mean = static_cast<double>(A.nnz) / static_cast<double>(A.rows + 1);
  const auto counts = compute_and_fetch<Counts>(context, [&](Counts* total) {
    sum_each_row<Several<int, 2>>(
        context, "keel::first_asymmetry", groups_for(context.space(), A.rows, mean, 8),
        KOKKOS_LAMBDA(Size row, Lane lane) {
          const Size start = A.start(row);
          const Size end = A.start(row + 1);
          Several<int, 2> own{{end - start > longest ? 1 : 0, 0}};
          for (Size k = end - 1 - lane.index; k >= start && own[0] == 0; k -= lane.count) {
            const Size column = A.column(k);
            own[1] += column > row ? 1 : column < row ? -1 : 0;
            if (column < row) continue;
            const Size guess = A.start(column + 1) - 1 - (k - start);
            const Size image = guess >= A.start(column) && A.column(guess) == row ? guess : A.find(column, row);
            const bool matches = image >= 0 && (A.values[k] == conjugate_if(conjugated, A.values[image]) ||
                                                magnitude(A.values[k] - conjugate_if(conjugated, A.values[image])) <
                                                    tolerance * magnitude(A.values[k]) ||
                                                asymmetry_at(A, row, column, A.values[k], conjugated) <= tolerance);
            own[0] += matches ? 0 : 1;
          }
          return own;
        },
        KOKKOS_LAMBDA(Size /*row*/, const Several<int, 2>& own) { return Counts{{own[0], own[1]}}; }, total);
  });
  return counts[0] == 0 && counts[1] == 0;
}

/// The first stored entry whose Asymmetry is above the tolerance. Unless mirror images are `conjugated`, it tests for a
/// symmetric matrix. It waits for the context.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER std::optional<Asymmetry> first_asymmetry(const Context<Space>& context,
                                                       BlockArrays<Scalar, Index, Offset> A, double tolerance,
                                                       bool conjugated = true) {
  const char* const label = "keel::first_asymmetry";
  const int n = A.size;
  if (n == 1 && upper_entries_match(context, A, tolerance, conjugated)) return std::nullopt;
  const auto first = reduce_shares_to_host<Smallest>(
      context, label, {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        Smallest found;
        A.each_entry(share, [&](Size row, Size k) {
          if (found.found()) return;
          if (n == 1) {
            const Size image = A.find(A.column(k), row);
            if (image >= 0 && A.values[k] == conjugate_if(conjugated, A.values[image])) return;
          }
          for (int e = 0; e < n * n; ++e) {
            const Scalar entry = A.block(k)(e / n, e % n);
            if (asymmetry_at(A, row * n + e / n, A.column(k) * n + e % n, entry, conjugated) > tolerance)
              found += {k * n * n + e};
          }
        });
        return found;
      });
  if (!first.found()) return std::nullopt;
  Workspace workspace(context);
  auto* const result = workspace.template take<Asymmetry>(1);
  for_each(
      context.space(), label, 1, KOKKOS_LAMBDA(Size) {
        const Size k = first.value / n / n;
        const Size i = A.row_of(k) * n + first.value / n % n;
        const Size j = A.column(k) * n + first.value % n;
        *result = {i, j, asymmetry_at(A, i, j, A.entry(i, j), conjugated)};
      });
  return fetch(context.space(), result);
}

/// How many of the diagonal's entries have a positive real part, and how many a negative one.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER Several<Size, 2> count_diagonal_signs(const Context<Space>& context,
                                                    BlockArrays<Scalar, Index, Offset> A) {
  using Counts = Several<Size, 2>;
  return reduce_to_host<Counts>(
      context, "keel::diagonal_signs", A.rows * A.size, KOKKOS_LAMBDA(Size row) {
        const auto entry = real_part(A.entry(row, row));
        return Counts{{entry > 0 ? 1 : 0, entry < 0 ? 1 : 0}};
      });
}

KEEL_READY_MADE(first_asymmetry)
KEEL_READY_MADE(count_diagonal_signs)

}  // namespace keel::detail
