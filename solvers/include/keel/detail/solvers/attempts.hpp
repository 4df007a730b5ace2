// What `best` tries, in order, for a matrix of which it knows a few facts.
#pragma once

#include <keel/solver_options.hpp>

#include <vector>

namespace keel::detail {

struct MatrixFacts {
  std::int64_t rows;
  std::int64_t nnz;
  bool hermitian;
  bool diagonal_has_one_sign;
  int block;  ///< The unknowns of a node, as far as the pattern shows.
  bool on_gpu;
};

struct Attempt {
  SolverOptions options;
  std::string reason;
  /// An iterative method goes on while each `slice` of iterations divides the residual by `gain`. 0 sets no such test.
  int slice = 0;
  double gain = 1;
  double most_flops = 1e300;  ///< A factorisation that would take more is passed over.
};

/// The last needs no set-up, and so cannot fail to start.
std::vector<Attempt> attempts_for(const MatrixFacts& facts, const SolverOptions& asked);

}  // namespace keel::detail
