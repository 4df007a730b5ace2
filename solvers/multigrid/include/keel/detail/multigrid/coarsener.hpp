// What makes the transfers between a level and the next.
#pragma once

#include <keel/detail/multigrid/coarsening.hpp>
#include <keel/detail/multigrid/source_level.hpp>

namespace keel::detail {

/// The prolongator P and the restrictor's adjoint Q, in row-major blocks on one pattern. They are one array if the
/// level is Hermitian.
template <class Scalar>
struct Transfers {
  Scalar* p;
  Scalar* q;
  NearNull<Scalar> coarse_B;  ///< P takes these to the level's near-null vectors.
};

template <class Space, class Scalar>
class Coarsener {
 public:
  virtual ~Coarsener() = default;

  /// Finds the aggregates and P's pattern, once. False if they would not be worth a level. It waits for the context.
  virtual bool find_pattern(const Context<Space>& context, const SourceLevel<Space, Scalar>& level,
                            AggregationRules rules, Coarsening<Space>& coarsening) const = 0;
  /// Writes the transfers, for each set of values. Their columns have a norm of about 1 in the inner product of |D|.
  virtual void find_values(const Context<Space>& context, const SourceLevel<Space, Scalar>& level,
                           Coarsening<Space>& coarsening, Transfers<Scalar> out) const = 0;
};

/// The weight of the step of Jacobi that smooths a prolongator. A Hermitian level is stable with any, so a few bad
/// cells need not weaken it for all.
inline double prolongator_damping(Spectrum spectrum) {
  return spectrum.hermitian ? AmgTuning::hermitian_damping / ((spectrum.typical + spectrum.largest) / 2)
                            : AmgTuning::general_damping / spectrum.largest;
}

/// The level, with a matrix whose arrays go on to its ghosts' rows.
template <class Space, class Scalar>
SourceLevel<Space, Scalar> with_ghost_rows(const Context<Space>& context, Workspace<Space>& workspace,
                                           SourceLevel<Space, Scalar> level, Coarsening<Space>& coarsening) {
  if (!level.ghosts.nodes) return level;
  NodalMatrix<Scalar>& A = level.A;
  GhostRows<Space>& rows = coarsening.whole_level;
  if (!rows.entries) rows = level.ghosts.nodes->fetch_rows(context, A.pattern, nullptr);
  A.pattern.offsets = rows.offsets.data();
  A.pattern.columns = rows.columns.data();
  A.values.data = with_ghost_values(context, workspace, level.ghosts.ranks(), rows, A.values.data, A.pattern.nnz,
                                    A.block() * A.block());
  return level;
}

}  // namespace keel::detail
