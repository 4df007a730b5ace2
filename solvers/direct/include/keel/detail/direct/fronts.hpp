// The multifrontal method (Duff and Reid, 1983). Each supernode has a front: a dense matrix over its pivots and its
// boundary. That takes A's entries and its children's updates, its pivots are eliminated, and what remains is its own
// update. Only lower triangles are stored. LU keeps a second one, for the adjoint of the upper triangle.
//
// The pivots go in tiles. For the diagonal block D of a tile, row operations X and column operations Y make
// X D Y^H = S, a diagonal of signs. For Hermitian kinds Y is X, and only LDL^H has negative signs. For LDL^T, Y is the
// conjugate of X. X and Y take D's place on the two triangles. They hold all the pivoting, so the rest of a
// factorisation or a solve is plain products.
//
// A factorisation or a solve is a list of steps, each of which cuts every front into tasks that are independent.
#pragma once

#include <keel/detail/core/dense_layout.hpp>

namespace keel::detail {

struct Front {
  Size panel;     ///< In a triangle of the factor: its pivots' columns, whole and column-major.
  Size update;    ///< In the pool of updates.
  Size boundary;  ///< In the arrays that have an item for each row of every boundary.
  int first;      ///< Its first pivot.
  int pivots;
  int below;  ///< The rows of its boundary.
  int first_child;
  int child_count;
  int on_stack;  ///< Whether `update` counts from the stack of the CPU thread that has its subtree.

  KOKKOS_FORCEINLINE_FUNCTION int rows() const { return pivots + below; }
};

/// The sizes in which fronts are cut up.
struct Tiling {
  int pivots;            ///< Of a tile.
  int block;             ///< An update is stored in blocks of this many columns, each from its diagonal down.
  int product_rows;      ///< The most of a task in a product,
  int product_columns;   ///< which divides `block`.
  int assembly_columns;  ///< Of a task that adds the children's updates.
  int scaling_rows;      ///< Of a task that multiplies by X or Y.
  int chunk;             ///< The pivots that one task of a solve takes in turn.
  int solve_rows;        ///< Of a task in the forward solve.
  int solve_columns;     ///< Of a task in the backward solve.
  Size blas_from;        ///< A GPU gives the BLAS products with this many terms. A CPU gives it none.

  template <class Space, class Scalar>
  KOKKOS_INLINE_FUNCTION static constexpr Tiling of() {
    constexpr bool cpu = on_cpu<Space>;
    Tiling tiling{};
    tiling.pivots = sizeof(Scalar) > 8 ? 16 : 32;
    tiling.block = cpu ? 256 : 512;
    tiling.product_rows = cpu ? 512 : 64;
    tiling.product_columns = cpu ? 256 : 64;
    tiling.assembly_columns = cpu ? 64 : 16;
    tiling.scaling_rows = cpu ? 256 : 128;
    tiling.chunk = 256;
    tiling.solve_rows = cpu ? 256 : 32;
    tiling.solve_columns = 32;
    tiling.blas_from = Size{1} << (cpu ? 62 : 25);
    return tiling;
  }

  /// The items of an update's first `columns` columns, if that is all of them or whole blocks.
  KOKKOS_FORCEINLINE_FUNCTION constexpr Size update_items(Size below, Size columns) const {
    const Size whole = columns / block;
    return block * (whole * below - block * whole * (whole - 1) / 2) +
           (columns - whole * block) * (below - whole * block);
  }
};

enum class Traversal { factor, forward, backward };

enum class Phase {
  assemble,  ///< Adds the children's updates.
  product,   ///< Subtracts the products of earlier columns from later ones: see `region_of`.
  pivot,     ///< Finds a tile's X and Y.
  scale,     ///< Finishes the rows below the tile.
  descend,   ///< Solves forwards with a chunk. The first takes the children's sums before.
  below,     ///< Subtracts that chunk from the rows below it.
  fetch,     ///< Takes the solution on the boundary.
  above,     ///< Subtracts a solved chunk, or the boundary, from the pivots before it.
  ascend,    ///< Solves backwards with a chunk.
};

struct Step {
  Phase phase;
  int index;            ///< Of the tile or the chunk. For `product` and `above`, 0 stands for the boundary.
  bool narrow = false;  ///< Whether its fronts are all so.
};

/// Calls `visit(step)` for a traversal of fronts that have at most so many pivots.
template <class Visit>
void each_step(Traversal traversal, const Tiling& tiling, int pivots, const Visit& visit) {
  const auto count = static_cast<int>(divide_up(pivots, traversal == Traversal::factor ? tiling.pivots : tiling.chunk));
  if (traversal == Traversal::factor) visit(Step{Phase::assemble, 0});
  if (traversal == Traversal::backward) visit(Step{Phase::fetch, 0});
  for (int turn = 0; turn < count; ++turn) {
    if (traversal == Traversal::factor) {
      visit(Step{Phase::pivot, turn});
      visit(Step{Phase::scale, turn});
      visit(Step{Phase::product, (turn + 1) % count});
    } else if (traversal == Traversal::forward) {
      visit(Step{Phase::descend, turn});
      visit(Step{Phase::below, turn});
    } else {
      visit(Step{Phase::above, (count - turn) % count});
      visit(Step{Phase::ascend, count - turn - 1});
    }
  }
}

/// The columns from `left` to `right`, from their diagonal down, lose their products with those from `from` to `left`.
struct Region {
  int from;
  int left;
  int right;
  int bottom;

  KOKKOS_FORCEINLINE_FUNCTION bool goes_to_blas(const Tiling& tiling) const {
    return right > left && Size{right - left} * (bottom - left) >= tiling.blas_from / (left - from);
  }
};

/// Before tile t, the last s tiles update the next s, where s is the largest power of two that divides t. That is the
/// recursive factorisation, in which most of the work is in large products. At the end all update the boundary.
KOKKOS_FORCEINLINE_FUNCTION Region region_of(const Tiling& tiling, const Front& front, int tile) {
  if (tile == 0) return {0, front.pivots, front.rows(), front.rows()};
  const int left = tile * tiling.pivots;
  const int width = (tile & -tile) * tiling.pivots;
  return {left - width, left, min(left + width, front.pivots), front.rows()};
}

/// One task of a solve does all of a small front, which saves a GPU two launches.
KOKKOS_FORCEINLINE_FUNCTION bool is_solved_whole(const Tiling& tiling, const Front& front) {
  return front.rows() <= tiling.chunk;
}

/// A narrow front has too little work for a GPU's whole team. Most fronts are narrow, and get launches of their own.
inline bool is_narrow(const Tiling& tiling, const Front& front) {
  return front.pivots <= tiling.pivots && is_solved_whole(tiling, front);
}

inline Size tasks_in(const Tiling& tiling, int triangles, const Front& front, Step step) {
  const bool of_tile = step.phase == Phase::product || step.phase == Phase::pivot || step.phase == Phase::scale;
  const int width = of_tile ? tiling.pivots : tiling.chunk;
  const int left = step.index * width;
  if (left >= front.pivots) return 0;
  const int under = front.rows() - min(left + width, front.pivots);
  const Size apart = is_solved_whole(tiling, front) ? 0 : 1;
  switch (step.phase) {
    case Phase::assemble: return triangles * divide_up(front.rows(), tiling.assembly_columns);
    case Phase::product: {
      const Region region = region_of(tiling, front, step.index);
      if (region.goes_to_blas(tiling)) return 0;
      return triangles * divide_up(region.right - region.left, tiling.product_columns) *
             divide_up(region.bottom - region.left, tiling.product_rows);
    }
    case Phase::scale: return triangles * divide_up(under, tiling.scaling_rows);
    case Phase::below: return apart * divide_up(under, tiling.solve_rows);
    case Phase::above:
      return apart * divide_up(step.index > 0 ? left : front.below > 0 ? front.pivots : 0, tiling.solve_columns);
    case Phase::fetch: return apart != 0 ? divide_up(front.below, tiling.chunk) : 1;
    case Phase::ascend: return apart;
    default: return 1;
  }
}

/// What kernels see of the tree.
struct FrontArrays {
  const Front* fronts;
  const int* children;
  const int* boundary_rows;
  const int* in_parent;
  int triangles;
  Size triangle_items;

  KOKKOS_FORCEINLINE_FUNCTION const Front& child(const Front& front, int i) const {
    return fronts[children[front.first_child + i]];
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION DenseSpan<T> panel(T* factor, const Front& front, int triangle) const {
    return {factor + triangle * triangle_items + front.panel, front.rows(), front.pivots, 1, front.rows()};
  }
  /// The triangle that multiplies this one.
  KOKKOS_FORCEINLINE_FUNCTION int opposite(int triangle) const { return triangles - 1 - triangle; }
};

/// What the kernels of a substitution work on.
template <class Scalar>
struct FrontVectors {
  FrontArrays tree;
  const Scalar* factor;
  int triangle;
  DenseSpan<Scalar> solution;    ///< In the order of elimination.
  DenseSpan<Scalar> boundaries;  ///< The part of each front's vector that is on its boundary.
};

}  // namespace keel::detail
