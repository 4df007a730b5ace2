// The near-null vectors of a caller who gave none.
#pragma once

#include <keel/detail/multigrid/smoother.hpp>

namespace keel::detail {

/// For each unknown of a node, the constant or, if `scaled`, s. The latter is for a
/// matrix whose unknowns are in wildly different units.
template <class Space, class Scalar>
KEEL_LAUNCHER NearNull<Scalar> default_near_null(const Context<Space>& context, Workspace<Space>& workspace,
                                                 NodalMatrix<Scalar> A, bool scaled) {
  const int m = A.block();
  const NearNull<Scalar> B{workspace.template take<Scalar>(A.cols() * m), m};
  for_each(
      context.space(), "keel::amg::near_null", A.cols(), KOKKOS_LAMBDA(Size row) {
        for (int vector = 0; vector < m; ++vector)
          B(row, vector) = static_cast<int>(row) % m != vector ? 0 : scaled ? A.right_scale(row) : 1;
      });
  return B;
}

template <class Space, class Scalar>
NearNull<Scalar> copy_in(const Context<Space>& context, Workspace<Space>& workspace,
                         const Kokkos::View<Scalar*, MemoryOf<Space>>& vectors, int count) {
  const NearNull<Scalar> B{workspace.template take<Scalar>(vectors.size()), count};
  copy_items(context.space(), B.entries, vectors.data(), vectors.size());
  return B;
}

/// s is as rough as the diagonal was before the units were changed. The smoother, on A B = 0, takes that out.
template <class Space, class Scalar, class Stored>
KEEL_LAUNCHER void relax_near_null(const Context<Space>& context, const SourceLevel<Space, Scalar>& source,
                                   const SquareLevel<Space, Stored>& level) {
  const Scalar* const left_scale = source.A.left_scale;
  const NearNull<Scalar> B = source.B;
  const std::array<double, 2> weights = chebyshev_weights(source.spectrum, level.block);
  const char* const label = "keel::amg::near_null";
  constexpr int passes = 12;
  Workspace workspace(context);
  Stored* const x = workspace.template take<Stored>(level.cols);
  Stored* const spare = workspace.template take<Stored>(level.cols);
  const auto step = [&](Stored* from, Stored* to, double weight) {
    checkpoint(level.ghosts.ranks());
    level.sweep(context, 1, from, from, to, 1, 0, -weight);
  };
  for (int vector = 0; vector < B.count; ++vector) {
    for_each(
        context.space(), label, level.rows,
        KOKKOS_LAMBDA(Size row) { x[row] = rounded_to<Stored>(B(row, vector) / magnitude(left_scale[row]), 1); });
    for (int pass = 0; pass < passes; ++pass) {
      step(x, spare, weights[0]);
      step(spare, x, weights[1]);
    }
    for_each(
        context.space(), label, level.rows,
        KOKKOS_LAMBDA(Size row) { B(row, vector) = rounded_to<Scalar>(x[row], magnitude(left_scale[row])); });
  }
  level.ghosts.fill(context, B.entries, level.block * B.count);
}

}  // namespace keel::detail
