// What algebraic multigrid takes and reports.
#pragma once

#include <keel/detail/core/printing.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace keel {

/// The size of one level's matrix, in scalars.
struct AmgLevel {
  std::int64_t rows;
  std::int64_t nnz;
};

/// How much a hierarchy spends on its set-up and on each cycle.
enum class AmgEffort {
  automatic,  ///< A cheap test of A chooses, and a Solver moves from light to strong if its solves prove slow.
  light,      ///< For diffusion, elasticity and mild convection on sound meshes.
  strong,     ///< For flat cells, shells, nearly incompressible solids and strong convection.
};

enum class AmgSmoother {
  chebyshev,  ///< A polynomial in the scaled matrix.
  lines,      ///< The same, with exact solves along lines of strong links.
  fsai,       ///< A factored sparse approximate inverse.
  spai,       ///< A sparse approximate inverse by least squares.
};

struct AmgOptions {
  /// The unknowns of a node, which are aggregated together. With 0 it is the side of A's blocks, or what the rows of a
  /// CsrMatrix show. Those also show whether a node's unknowns follow each other, or each component's do.
  int block = 0;
  /// A link is strong if it is at least this share of its row's strongest. Above 1, none is. The finest level of a
  /// strong hierarchy for a Hermitian A takes 0.6 or more.
  double threshold = 0.25;
  /// A hierarchy for `double` keeps its finest levels in `float` where that is safe, unless this is set.
  bool full_precision = false;
  /// Called as the set-up reaches each level.
  std::function<void(const AmgLevel&)> monitor = nullptr;
  /// A level with at most this many rows is the last, and the sparse direct solver factors it. With 0, none is.
  std::int64_t direct_rows = 0;
  AmgEffort effort = AmgEffort::automatic;
};

/// It prints as a small table.
struct AmgSummary {
  std::vector<AmgLevel> levels;    ///< From A itself to the coarsest.
  double operator_complexity = 0;  ///< The entries of all levels, over A's.
  std::size_t bytes = 0;           ///< The memory that the hierarchy holds.
  bool single_precision = false;   ///< Whether the finest levels are.
  AmgEffort effort = AmgEffort::light;
  AmgSmoother smoother = AmgSmoother::chebyshev;  ///< Of the finest level.
  int block = 1;                                  ///< The unknowns of a node, as given or as found.
};

namespace detail {

/// The most unknowns of a node on any level, and so the most near-null vectors.
inline constexpr int largest_amg_block = 64;

std::string text_of(ForPrinting /*tag*/, AmgEffort effort);
std::string text_of(ForPrinting /*tag*/, AmgSmoother smoother);
std::string text_of(ForPrinting /*tag*/, const AmgSummary& summary);

}  // namespace detail
}  // namespace keel
