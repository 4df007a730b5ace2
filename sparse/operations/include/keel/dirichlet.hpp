// Dirichlet conditions, for a system that has been assembled.
#pragma once

#include <keel/bsr_matrix.hpp>
#include <keel/detail/operations/fixed_unknowns.hpp>
#include <keel/level1.hpp>

namespace keel {
namespace detail {

template <class Where, class Rows, class Values, class Matrix, class Rhs>
void checked_dirichlet(Imposing imposing, const Where& where, const Rows& rows, const Values& values, const Matrix& A,
                       const Rhs& b) {
  static_assert(can_access<Where, Matrix>, "keel: the space must be able to access A");
  const char* const routine = routine_of(imposing);
  const auto listed = vector_in<Where>(rows);
  const auto fixed = vector_in<Where>(values);
  require_equal(routine, {"A.rows()", A.rows()}, {"A.cols()", A.cols()});
  require_equal(routine, {"b.extent(0)", b.extent(0)}, {"A.rows()", A.rows()});
  require_equal(routine, {"values.extent(0)", values.extent(0)}, {"rows.extent(0)", rows.extent(0)});
  require_output(routine, "b", vector_in<Where>(b), "values", fixed);
  require_output(routine, "the matrix's values", span_of(A.values()), "values", fixed);
  require_output_apart(routine, "b", span_of(b), A);
  fix_unknowns<typename Where::execution_space, typename Matrix::scalar_type, typename Matrix::index_type,
               typename Matrix::offset_type>(Context(where), imposing, listed, fixed, blocks_of(A), A.values().data(),
                                             span_of(b));
}

}  // namespace detail

/// Changes A x = b so that unknown `rows(k)` must be `values(k)`, and keeps any symmetry of A. Those rows and columns
/// become zero but for the diagonal, which stays, or becomes 1 if it is zero. b takes on what the columns contributed.
///
/// A is a square CsrMatrix or BsrMatrix that stores those diagonal entries, and its pattern stays. `rows` is a View of
/// A's index type, and counts scalar rows from 0. Of a row that is listed twice, the later value counts.
/// It waits for `where`, to check the rows before anything is written.
/// Errors: invalid_size if the sizes do not fit together, invalid_value for a row outside A, an overlap, or a new
/// nonzero value for an unknown that was already eliminated, and invalid_structure for a listed row that stores no
/// diagonal entry.
/// Cost: at most linear in A's rows and entries.
template <class Where, class Rows, class Values, class Matrix, class Rhs>
void eliminate_dirichlet(const Where& where, const Rows& rows, const Values& values, const Matrix& A, const Rhs& b) {
  detail::checked_dirichlet(detail::Imposing::eliminate, where, rows, values, A, b);
}

/// Changes the load b as eliminate_dirichlet would, and leaves K as it is. K is the matrix as it was assembled. So one
/// eliminated copy of K, and one solver, serve values and loads that change. The rest is as for eliminate_dirichlet.
template <class Where, class Rows, class Values, class Matrix, class Rhs>
void lift_dirichlet(const Where& where, const Rows& rows, const Values& values, const Matrix& K, const Rhs& b) {
  detail::checked_dirichlet(detail::Imposing::lift, where, rows, values, K, b);
}

}  // namespace keel
