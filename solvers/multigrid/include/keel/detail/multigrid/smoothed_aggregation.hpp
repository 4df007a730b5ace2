// The prolongator of smoothed aggregation (Vanek, Mandel and Brezina). T has the near-null vectors B cut up by
// aggregates. It is smoothed, to (I - omega D^-1 A) T, and orthonormalised. P then takes the next level's near-null
// vectors to B wherever A B is zero.
#pragma once

#include <keel/detail/multigrid/coarsener.hpp>
#include <keel/detail/multigrid/orthonormalise.hpp>

namespace keel::detail {

/// A GPU keeps the sums in registers, which it cannot index.
template <class Space, class Scalar, int count>
KOKKOS_FORCEINLINE_FUNCTION void add_at(Several<Scalar, count>& sums, int slot, const Scalar& term) {
  if constexpr (on_cpu<Space>) {
    sums[slot] += term;
  } else {
    KEEL_UNROLL(12)
    for (int place = 0; place < no_slot; ++place) sums[place] += place == slot ? term : Scalar{};
  }
}

/// Writes the smoothed T in row-major blocks. If `adjoint`, A^H smooths it, which gives a nonsymmetric A its
/// restrictor. A's arrays must then go on to the ghosts' rows.
template <class Space, class Scalar>
KEEL_LAUNCHER void smooth_prolongator(const Context<Space>& context, const Coarsening<Space>& coarsening,
                                      NodalMatrix<Scalar> A, NearNull<Scalar> B, RealOf<Scalar> omega, bool adjoint,
                                      Scalar* values) {
  const LevelPattern P = unbased(coarsening.prolongator.pattern());
  const std::uint8_t* const slots = coarsening.slots.data();
  using Sums = Several<Scalar, longest_prolongator_row + 1>;
  const int area = A.block() * B.count;
  // Neighbouring threads read the same blocks, so one lane to an entry is best where there are several.
  const RowGroups groups = groups_for(context.space(), P.rows * area, mean_length(A.pattern), area > 1 ? 1e9 : 16);
  sum_each_row<Sums>(
      context, "keel::amg::prolongator", groups,
      KOKKOS_LAMBDA(Size item, Lane lane) {
        return with_common_block_size(A.block(), [&](auto m) {
          const int row = static_cast<int>(B.count == 1 ? item : item / B.count);
          const int vector = static_cast<int>(item - Size{row} * B.count);
          const int node = row / m;
          const int i = row - node * m;
          const Scalar weight = -omega * conjugate_if(adjoint, A.left_scale[row]) * A.right_scale(row);
          const Scalar own = B(row, vector);
          Sums sums{};
          const Size end = P.length(node) > 0 ? A.pattern.start(node + 1) : 0;
          if (!on_cpu<Space> && m > 1) {
            // Each would wait for one block after another, so a node's threads first ask for all of them.
            constexpr int line = gpu_line_bytes / sizeof(Scalar);
            for (Size e = A.pattern.start(node) * m * m + (item - Size{node} * area) * line; e < end * m * m;
                 e += area * line)
              prefetch(A.values.data, e);
          }
          for (Size k = A.pattern.start(node) + lane.index; k < end; k += lane.count) {
            const Size other = A.pattern.column(k);
            const Size source = adjoint ? A.pattern.find(other, node) : k;
            Scalar sum = own * static_cast<RealOf<Scalar>>(other == node);
            for (int j = 0; source >= 0 && j < m; ++j)
              sum += weight * (adjoint ? conjugate(A.entry(source, j, i)) : A.entry(source, i, j)) *
                     B(other * m + j, vector);
            add_at<Space>(sums, slots[k], sum);
          }
          return sums;
        });
      },
      KOKKOS_LAMBDA(Size item, const Sums& sums) {
        const Size node = area == 1 ? item : item / area;
        const auto length = static_cast<int>(P.length(node));
        Scalar* const first = values + (P.start(node) - node) * area + item;
        KEEL_UNROLL(12)
        for (int slot = 0; slot < longest_prolongator_row; ++slot) {
          if (slot < length) first[slot * area] = sums[slot];
        }
        return NoSum{};
      });
}

template <class Space, class Scalar>
class SmoothedAggregation final : public Coarsener<Space, Scalar> {
 public:
  explicit SmoothedAggregation(Reach reach) : reach_(reach) {}

  bool find_pattern(const Context<Space>& context, const SourceLevel<Space, Scalar>& level, AggregationRules rules,
                    Coarsening<Space>& coarsening) const override {
    Workspace workspace(context);
    const StrongLinks links = find_strong_links(context, workspace, level.A, level.ghosts, level.B, rules.threshold,
                                                level.spectrum.hermitian);
    coarsening.slots = keep<std::uint8_t>(context, amg_routine, level.A.pattern.nnz);
    return coarsen_along(context, level.A.pattern, level.ghosts, links, reach_, rules.fewest, coarsening);
  }

  void find_values(const Context<Space>& context, const SourceLevel<Space, Scalar>& level,
                   Coarsening<Space>& coarsening, Transfers<Scalar> out) const override {
    const LevelPattern P = unbased(coarsening.prolongator.pattern());
    const auto omega = static_cast<RealOf<Scalar>>(prolongator_damping(level.spectrum));
    smooth_prolongator(context, coarsening, level.A, level.B, omega, false, out.p);
    find_coarse_near_null(context, coarsening, level.A, out.p, out.coarse_B);
    divide_by_near_null(context, P, level.A.block(), out.coarse_B, out.p);
    if (level.spectrum.hermitian) return;
    Workspace workspace(context);
    const NodalMatrix<Scalar> whole = with_ghost_rows(context, workspace, level, coarsening).A;
    smooth_prolongator(context, coarsening, whole, level.B, omega, true, out.q);
    divide_by_near_null(context, P, level.A.block(), out.coarse_B, out.q);
  }

 private:
  Reach reach_;
};

}  // namespace keel::detail
