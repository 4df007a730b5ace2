// Scales a matrix's rows and columns by powers of two, which round nothing, until their largest entries are near 1.
#pragma once

#include <keel/detail/core/level1_kernels.hpp>
#include <keel/detail/core/row_groups.hpp>
#include <keel/detail/direct/pivot_tuning.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

/// Of the power of two at or below the magnitude, within a factor of two. It is far below any other for a zero.
template <class Scalar>
KOKKOS_FORCEINLINE_FUNCTION int exponent_of(const Scalar& x) {
  const double size = largest_part(x);
  return size > 0 && is_finite(size) ? max(static_cast<int>(bit_cast<std::uint64_t>(size) >> 52U), 1) - 1023 : -100000;
}

/// Entry (i, j) is multiplied by 2^(rows[i] + columns[j]).
struct ScaleExponents {
  int* rows;
  int* columns;
};

/// Brings the diagonal near 1, which is all that a definite matrix needs.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void balance_diagonal(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A,
                                    ScaleExponents of) {
  for_each(
      context.space(), "keel::direct::equilibrate", A.rows, KOKKOS_LAMBDA(Size i) {
        const Size k = A.find(i, i);
        of.rows[i] = of.columns[i] =
            k >= 0 && A.values[k] != Scalar{} && is_finite(A.values[k]) ? -exponent_of(A.values[k]) / 2 : 0;
      });
}

/// Ruiz's iteration, from the exponents as they are: each row and column is divided by the square root of its largest
/// entry, until nothing changes. It waits, and returns the largest change of an exponent in one sweep.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER double balance_entries(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A, bool symmetric,
                                     ScaleExponents of) {
  const char* const label = "keel::direct::equilibrate";
  constexpr int offset = 50000;    // It makes the exponent of any entry positive, and leaves 0 for none.
  constexpr int most_sweeps = 14;  // Each halves the exponents.
  Workspace workspace(context);
  int* const in_row = workspace.template take<int>(2 * A.rows);
  int* const in_column = symmetric ? in_row : in_row + A.rows;
  const RowGroups groups = groups_for(context.space(), A.rows, static_cast<double>(A.nnz) / max<Size>(A.rows, 1));
  double largest_change = 0;
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    if (!symmetric) fill(context, Span<int>{in_column, A.rows}, 0);
    sum_each_row<Largest<int>>(
        context, label, groups,
        KOKKOS_LAMBDA(Size row, Lane lane) {
          Largest<int> most{0};
          for (Size k = A.start(row) + lane.index, end = A.start(row + 1); k < end; k += lane.count) {
            const Size column = A.column(k);
            const int exponent = offset + exponent_of(A.values[k]) + of.rows[row] + of.columns[column];
            most += {exponent};
            if (!symmetric && exponent > load_relaxed(in_column + column))
              Kokkos::atomic_fetch_max(in_column + column, exponent);
          }
          return most;
        },
        KOKKOS_LAMBDA(Size row, Largest<int> most) {
          in_row[row] = most.value;
          return NoSum{};
        });
    const auto change = reduce_to_host<Largest<double>>(
        context, label, A.rows, KOKKOS_LAMBDA(Size i) {
          const int row = in_row[i] > 0 ? (in_row[i] - offset) / 2 : 0;
          const int column = in_column[i] > 0 ? (in_column[i] - offset) / 2 : 0;
          of.rows[i] -= row;
          of.columns[i] -= column;
          return Largest<double>{max(magnitude(1.0 * row), magnitude(1.0 * column))};
        });
    if (change.value == 0) break;
    largest_change = max(largest_change, change.value);
  }
  return largest_change;
}

/// How many rows have a scaled entry below `least` in the column that `wanted` gives, or else on the diagonal. Rows
/// whose column is negative do not count.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER Size count_small_entries(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A,
                                       ScaleExponents of, const int* wanted, double least) {
  const int exponent = std::ilogb(least);
  return reduce_to_host<Size>(
      context, "keel::direct::small_entries", A.rows, KOKKOS_LAMBDA(Size i) {
        const Size j = wanted != nullptr ? wanted[i] : i;
        const Size k = j >= 0 ? A.find(i, j) : -1;
        return Size{j >= 0 && (k < 0 || exponent_of(A.values[k]) + of.rows[i] + of.columns[j] < exponent) ? 1 : 0};
      });
}

/// Writes the factors of the rows and columns, and the scaled values.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER void apply_scales(const Context<Space>& context, CsrArrays<Scalar, Index, Offset> A, ScaleExponents of,
                                RealOf<Scalar>* row_scale, RealOf<Scalar>* column_scale, Scalar* scaled) {
  using Real = RealOf<Scalar>;
  const char* const label = "keel::direct::equilibrate";
  constexpr int limit = std::numeric_limits<Real>::max_exponent - 4;
  for_each(
      context.space(), label, A.rows, KOKKOS_LAMBDA(Size i) {
        row_scale[i] = static_cast<Real>(::ldexp(1.0, min(max(of.rows[i], -limit), +limit)));
        column_scale[i] = static_cast<Real>(::ldexp(1.0, min(max(of.columns[i], -limit), +limit)));
      });
  for_each_share(
      context, label, {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        A.each_entry(share,
                     [&](Size row, Size k) { scaled[k] = A.values[k] * row_scale[row] * column_scale[A.column(k)]; });
      });
}

}  // namespace keel::detail
