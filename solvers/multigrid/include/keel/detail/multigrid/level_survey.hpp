// What the set-up must know of the first level: whether it is finite, its norm, and which vector it nearly annihilates.
#pragma once

#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

/// Sums over the rows of the scaled matrix.
struct RowSurveyOfLevel {
  Largest<double> norm;          ///< The infinity norm, which bounds the eigenvalues.
  Largest<double> norm_by_rows;  ///< That of D^-1 A, which does too.
  Smallest non_finite_row;
  /// How far the rows are from annihilating the constant, and from annihilating s: each row counts from 0 to 1.
  double defect_of_constant;
  double defect_of_scale;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const RowSurveyOfLevel& other) {
    norm += other.norm;
    norm_by_rows += other.norm_by_rows;
    non_finite_row += other.non_finite_row;
    defect_of_constant += other.defect_of_constant;
    defect_of_scale += other.defect_of_scale;
  }
};

template <class Space, class Scalar>
KEEL_LAUNCHER RowSurveyOfLevel survey_level(const Context<Space>& context, NodalMatrix<Scalar> A) {
  // The sums of a_ij and of a_ij s_j, and of their magnitudes.
  using Sums = Several<Scalar, 4>;
  Workspace workspace(context);
  auto* const survey = workspace.template take<RowSurveyOfLevel>(1);
  sum_each_row<Sums>(
      context, "keel::amg::survey", groups_for(context.space(), A.rows(), mean_length(A.pattern), 8),
      KOKKOS_LAMBDA(Size row, Lane lane) {
        return with_common_block_size(A.block(), [&](auto m) {
          const int node = static_cast<int>(row) / m;
          Sums sums{};
          for (Size k = A.pattern.start(node) + lane.index; k < A.pattern.start(node + 1); k += lane.count) {
            for (int j = 0; j < m; ++j) {
              const Scalar entry = A.entry(k, static_cast<int>(row) - node * m, j);
              const RealOf<Scalar> scale = A.right_scale(A.pattern.column(k) * m + j);
              sums += {{entry, magnitude(entry), entry * scale, magnitude(entry) * scale}};
            }
          }
          return sums;
        });
      },
      KOKKOS_LAMBDA(Size row, const Sums& sums) {
        return RowSurveyOfLevel{{real_part(sums[3]) * A.right_scale(row)},
                                {real_part(sums[1]) * A.right_scale(row) * A.right_scale(row)},
                                is_finite(sums[1]) ? Smallest{} : Smallest{row},
                                magnitude(sums[0]) / real_part(sums[1]),
                                magnitude(sums[2]) / real_part(sums[3])};
      },
      survey);
  return fetch(context.space(), survey);
}

}  // namespace keel::detail
