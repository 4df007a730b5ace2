// Solves and products with one large triangle. Whatever BLAS cannot take as it is goes through the workspace.
#pragma once

#include <keel/detail/dense/gemv_kernels.hpp>
#include <keel/detail/dense/level3.hpp>
#include <keel/detail/dense/small_triangles.hpp>
#include <keel/detail/dense/substitution_by_teams.hpp>

namespace keel::detail {

/// Halves T until it is small. The block off the diagonal is a product, by gemv for one column and by gemm for more.
/// X is column-major, and so is T or its adjoint, unconjugated.
template <class Level3, class Space, class Scalar>
// NOLINTNEXTLINE(misc-no-recursion): it halves
void apply_by_halves(const Context<Space>& context, Action action, TriangularMatrix<Scalar> T, DenseSpan<Scalar> X) {
  constexpr Size leaf = 64;
  const Size n = X.rows;
  if (n <= leaf) {
    apply_small_triangles<Space, Scalar>(context, {action, {T.entries, 1, 0}, T.triangle, T.conjugated, {X, 1, 0}});
    return;
  }
  struct Half {
    Size first;
    Size count;
  };
  const Size middle = round_up(n / 2, leaf);
  const Half top{0, middle};
  const Half bottom{middle, n - middle};
  const Half source = T.is_lower() ? top : bottom;
  const Half target = T.is_lower() ? bottom : top;
  const auto rows_of = [&](Half part) { return X.block(part.first, 0, part.count, X.cols); };
  const bool solves = action == Action::solve;
  const Half earlier = solves ? source : target;
  const Half later = solves ? target : source;

  apply_by_halves<Level3>(context, action, T.diagonal_block(earlier.first, earlier.count), rows_of(earlier));
  const auto off = T.entries.block(target.first, source.first, target.count, source.count);
  if (X.cols == 1) {
    multiply_dense(context, Gemv<Scalar>{{Scalar(solves ? -1 : 1)},
                                         off,
                                         T.conjugated,
                                         rows_of(source).data,
                                         {Scalar{1}},
                                         rows_of(target).column(0)});
  } else {
    Level3::gemm(context, T.conjugated ? Op::conjugate_transpose : Op::none, T.conjugated ? off.transposed() : off,
                 Op::none, rows_of(source), rows_of(target), solves ? Into::subtract : Into::add);
  }
  apply_by_halves<Level3>(context, action, T.diagonal_block(later.first, later.count), rows_of(later));
}

template <class Space, class Scalar, class Level3 = Level3For<Space, Scalar>>
void apply_triangle(const Context<Space>& context, Action action, TriangularMatrix<Scalar> T, DenseSpan<Scalar> B) {
  if (B.rows == 0 || B.cols == 0) return;
  Workspace workspace(context);
  if (!is_column_major(T.entries) && !is_column_major(T.entries.transposed())) {
    const auto packed = take_matrix<Scalar>(workspace, B.rows, B.rows);
    copy_matrix<Space, Scalar>(context, Part::whole, false, T.entries, packed);
    T.entries = packed;
  }
  // BLAS conjugates a matrix just when it transposes it. Otherwise B is conjugated instead, and back.
  const bool adjoint = !is_column_major(T.entries);
  const bool conjugates_b = is_complex<Scalar> && T.conjugated != adjoint;
  T.conjugated = adjoint;
  if (B.cols == 1) B.col_stride = B.rows;
  const DenseSpan<Scalar> X = conjugates_b || !is_column_major(B) ? take_matrix<Scalar>(workspace, B.rows, B.cols) : B;
  if (X.data != B.data) copy_matrix<Space, Scalar>(context, Part::whole, conjugates_b, B, X);

  const auto solve = [&](const TriangularMatrix<Scalar>& by) {
    if constexpr (teams_may_wait<Space>) {
      if (X.cols == 1) return substitute_by_teams(context, by, X);
    }
    // A host's BLAS solves for one column with one thread.
    if (on_cpu<Space> && X.cols == 1) return apply_by_halves<Level3>(context, Action::solve, by, X);
    const TriangularMatrix<Scalar> stored = by.conjugated ? by.adjoint() : by;
    Level3::trsm(context, stored.triangle, by.conjugated ? Op::conjugate_transpose : Op::none, stored.entries, X);
  };
  action == Action::multiply ? apply_by_halves<Level3>(context, action, T, X) : solve(T);
  if (action == Action::solve_twice) solve(T.adjoint());
  if (X.data != B.data) copy_matrix<Space, Scalar>(context, Part::whole, conjugates_b, X, B);
}

KEEL_READY_MADE(apply_triangle)

}  // namespace keel::detail
