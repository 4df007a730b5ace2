// Whether a square matrix is Hermitian or symmetric, and the signs on its diagonal.
#pragma once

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

/// The first stored entry whose Asymmetry is above the tolerance. Unless mirror images are `conjugated`, it tests for a
/// symmetric matrix. It waits for the context.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER std::optional<Asymmetry> first_asymmetry(const Context<Space>& context,
                                                       BlockArrays<Scalar, Index, Offset> A, double tolerance,
                                                       bool conjugated = true) {
  const char* const label = "keel::first_asymmetry";
  const int n = A.size;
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
