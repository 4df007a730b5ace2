// A level as the set-up has it, in the caller's precision: all that a smoother or a coarsener is made from.
#pragma once

#include <keel/detail/multigrid/scaling.hpp>

namespace keel::detail {

struct Spectrum {
  double largest;  ///< Lanczos and the power method approach it from below, so theirs has a margin.
  double typical;  ///< What half of Lanczos's steps find. They miss what comes from a few bad cells.
  bool hermitian;
};

template <class Space, class Scalar>
struct SourceLevel {
  NodalMatrix<Scalar> A;
  NearNull<Scalar> B;
  Ghosts<Space> ghosts;
  double skew_share = 0;
  double bound = std::numeric_limits<double>::max();  ///< On the eigenvalues, if one is known.
  Size global_rows = 0;
  Spectrum spectrum{};  ///< Of the scaled matrix.
};

}  // namespace keel::detail
