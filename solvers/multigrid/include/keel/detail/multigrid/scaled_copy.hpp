// A level that has been scaled in fact, for the parts of the set-up that read each entry many times.
#pragma once

#include <keel/detail/multigrid/source_level.hpp>

namespace keel::detail {

/// (1 - share) L A S + share (L A S)^H on A's pattern, in row-major blocks in the workspace, with the near-null vectors
/// to match. With a share, A's arrays must go on to the ghosts' rows.
template <class Space, class Scalar>
KEEL_LAUNCHER SourceLevel<Space, Scalar> scaled_copy(const Context<Space>& context, Workspace<Space>& workspace,
                                                     SourceLevel<Space, Scalar> level, RealOf<Scalar> share = 0) {
  const char* const label = "keel::amg::scaled_copy";
  const NodalMatrix<Scalar> A = level.A;
  const NearNull<Scalar> B = level.B;
  const int m = A.block();
  Scalar* const values = workspace.template take<Scalar>(A.pattern.nnz * m * m);
  Scalar* const ones = workspace.template take<Scalar>(A.cols() * (1 + B.count));
  const NearNull<Scalar> scaled_B{ones + A.cols(), B.count};
  for_each_row(
      context, label, groups_for(context.space(), A.pattern.rows, mean_length(A.pattern) * m * m),
      KOKKOS_LAMBDA(Size node, Lane lane) {
        with_common_block_size(m, [&](auto side) {
          const Size start = A.pattern.start(node);
          const auto count = static_cast<int>(A.pattern.length(node)) * side * side;
          for (int e = lane.index; e < count; e += lane.count) {
            const Size k = start + e / (side * side);
            const int i = e / side % side;
            const int j = e % side;
            const Size mirror = share > 0 ? A.pattern.find(A.pattern.column(k), node) : -1;
            const Scalar image = mirror < 0 ? Scalar{} : conjugate(A.scaled_entry(A.pattern.column(k), mirror, j, i));
            values[start * side * side + e] = (1 - share) * A.scaled_entry(node, k, i, j) + share * image;
          }
        });
      });
  for_each(
      context.space(), label, A.cols(), KOKKOS_LAMBDA(Size row) {
        const RealOf<Scalar> scale = A.right_scale(row);
        ones[row] = scale > 0 ? 1 : 0;
        for (int vector = 0; vector < B.count; ++vector)
          scaled_B(row, vector) = scale > 0 ? B(row, vector) / scale : Scalar{};
      });
  level.A = {A.pattern, packed_blocks<Scalar>(values, m, m), ones};
  level.B = scaled_B;
  return level;
}

}  // namespace keel::detail
