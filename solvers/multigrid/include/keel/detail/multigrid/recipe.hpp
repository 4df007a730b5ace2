// Which parts a level gets.
//
//                      light       strong, scalar     strong, with blocks    strong, not Hermitian
//   prolongator        smoothed    least energy, wide least energy           least energy
//   smoother           Chebyshev   lines, on level 0  factored inverse       least-squares inverse
#pragma once

#include <keel/amg_options.hpp>
#include <keel/detail/multigrid/dense_inverse.hpp>
#include <keel/detail/multigrid/factored_level.hpp>
#include <keel/detail/multigrid/inverse_smoother.hpp>
#include <keel/detail/multigrid/least_energy.hpp>
#include <keel/detail/multigrid/line_smoother.hpp>
#include <keel/detail/multigrid/smoothed_aggregation.hpp>

namespace keel::detail {

/// What is known of a level when its parts are chosen.
struct LevelTraits {
  AmgEffort effort;
  bool is_finest;
  bool hermitian;
  int block;
  bool fills;  ///< A smoothed prolongator has filled the level below this one, or below an earlier one.
};

/// The cheap test. Large eigenvalues come from links of the wrong sign, or from unknowns that nearly depend on each
/// other, and with either, Jacobi's steps leave errors that aggregates cannot hold.
inline AmgEffort effort_for(Spectrum finest, int block) {
  return finest.typical >= (block > 1 ? AmgTuning::hard_block_eigenvalue : AmgTuning::hard_eigenvalue)
             ? AmgEffort::strong
             : AmgEffort::light;
}

inline float threshold_for(LevelTraits level, double asked) {
  const bool is_strict = level.effort == AmgEffort::strong && level.is_finest && level.hermitian;
  return static_cast<float>(is_strict ? max(asked, AmgTuning::strict_threshold) : asked);
}

inline AmgSmoother smoother_for(LevelTraits level) {
  const bool strong = level.effort == AmgEffort::strong;
  if (level.hermitian && level.block == 1)
    return level.is_finest && (strong || level.fills) ? AmgSmoother::lines : AmgSmoother::chebyshev;
  if (!strong || level.block > largest_inverted_node) return AmgSmoother::chebyshev;
  return level.hermitian ? AmgSmoother::fsai : AmgSmoother::spai;
}

template <class Space, class Scalar, class Stored>
std::shared_ptr<Smoother<Space, Scalar, Stored>> make_smoother(AmgSmoother kind) {
  if (kind == AmgSmoother::chebyshev) return std::make_shared<ChebyshevSmoother<Space, Scalar, Stored>>();
  if (kind == AmgSmoother::lines) return std::make_shared<LineSmoother<Space, Scalar, Stored>>();
  return std::make_shared<InverseSmoother<Space, Scalar, Stored>>(
      kind == AmgSmoother::fsai ? InverseForm::factored : InverseForm::least_squares);
}

template <class Space, class Scalar>
std::shared_ptr<const Coarsener<Space, Scalar>> make_coarsener(LevelTraits level) {
  if (level.fills || level.effort == AmgEffort::light)
    return std::make_shared<SmoothedAggregation<Space, Scalar>>(level.fills ? Reach::own_aggregate : Reach::one_link);
  return std::make_shared<LeastEnergy<Space, Scalar>>(level.hermitian && level.block == 1 ? Reach::two_links
                                                                                          : Reach::one_link);
}

template <class Space, class Scalar>
std::shared_ptr<LastLevel<Space, Scalar>> make_last_level(Size rows, Size finest_rows) {
  if (rows > largest_dense_level<Space>(finest_rows)) return std::make_shared<FactoredLevel<Space, Scalar>>();
  return std::make_shared<DenseInverse<Space, Scalar>>();
}

}  // namespace keel::detail
