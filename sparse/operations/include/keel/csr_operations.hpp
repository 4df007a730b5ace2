// Everyday operations on a CsrMatrix. Those that return a matrix or a View make new arrays, and wait for `where`.
//
// Errors: invalid_size if a View does not fit A, and invalid_value if an output overlaps an input.
// Cost: about linear in the rows and entries that are read and written. Transposing, permute and submatrix also sort.
#pragma once

#include <keel/bsr_matrix.hpp>
#include <keel/detail/formats/transpose.hpp>
#include <keel/detail/operations/rearrange.hpp>
#include <keel/level1.hpp>

namespace keel {
namespace detail {

template <class Where, class Matrix>
auto csr_in(const Matrix& A) {
  static_assert(can_access<Where, Matrix>, "keel: the space must be able to access A");
  return arrays_of(A);
}

template <class Where, class Factors, class Matrix>
void scale_side(const char* routine, const Where& where, const Factors& d, const Matrix& A, bool of_rows) {
  using Scalar = typename Matrix::scalar_type;
  static_assert(can_access<Where, Matrix>, "keel: the space must be able to access A");
  const Span<const Scalar> factors = vector_in<Where>(d);
  const Span<const Scalar> ones;
  require_equal(routine, NamedSize("d.extent(0)", factors.size),
                NamedSize(of_rows ? "A.rows()" : "A.cols()", of_rows ? A.rows() : A.cols()));
  require_output(routine, "the matrix's values", span_of(A.values()), "d", factors);
  scale_entries(Context(where), of_rows ? factors : ones, blocks_of(A), of_rows ? ones : factors, A.values().data());
}

}  // namespace detail

/// transposed(A) or conjugate_transposed(A) as a matrix of its own.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] detail::CsrIn<Where, Scalar, Index, Offset> to_csr(
    const Where& where, const WithOp<CsrMatrix<Scalar, Memory, Index, Offset>>& A) {
  const Context context(where);
  const auto in = detail::csr_in<Where>(A.matrix);
  if (A.op == Op::none) return detail::select_entries(context, "keel::to_csr", in, -in.rows, in.cols, -1);
  const detail::NewCsr<Scalar, detail::MemoryOf<Where>, Index, Offset> result("keel::to_csr", in.cols, in.rows, in.nnz);
  detail::transpose_into(context, in, A.op == Op::conjugate_transpose, result.output());
  context.fence();
  return result.matrix();
}

/// A without the entries whose magnitude is at most `threshold`: by default, without its zeros. NaN stays.
/// Errors: invalid_value for a threshold that is negative or NaN.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] detail::CsrIn<Where, Scalar, Index, Offset> drop_small(const Where& where,
                                                                     const CsrMatrix<Scalar, Memory, Index, Offset>& A,
                                                                     double threshold = 0) {
  const char* const routine = "keel::drop_small";
  if (!(threshold >= 0))
    detail::fail(ErrorCode::invalid_value, routine, "the threshold is ", threshold, ", not 0 or more");
  return detail::select_entries(Context(where), routine, detail::csr_in<Where>(A), -A.rows(), A.cols(), threshold);
}

/// The entries that lie at least `gap` diagonals into the triangle: a gap of 1 leaves the diagonal out.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] detail::CsrIn<Where, Scalar, Index, Offset> extract_triangle(
    const Where& where, Triangle triangle, const CsrMatrix<Scalar, Memory, Index, Offset>& A, std::int64_t gap = 0) {
  const bool lower = triangle == Triangle::lower;
  gap = detail::max(gap, -detail::largest<detail::Size>);
  return detail::select_entries(Context(where), "keel::extract_triangle", detail::csr_in<Where>(A),
                                lower ? -A.rows() : gap, lower ? -gap : A.cols(), -1);
}

/// d(i) = A(i, i), or 0 where that is not stored. A may be a BsrMatrix too.
template <class Where, class Matrix, class Diagonal>
void extract_diagonal(const Where& where, const Matrix& A, const Diagonal& d) {
  static_assert(detail::can_access<Where, Matrix>, "keel: the space must be able to access A");
  detail::require_equal("keel::extract_diagonal", {"d.extent(0)", d.extent(0)},
                        {"the diagonal's length", detail::min(A.rows(), A.cols())});
  detail::require_output_apart("keel::extract_diagonal", "d", detail::span_of(d), A);
  detail::copy_diagonal(Context(where), detail::blocks_of(A), detail::vector_in<Where>(d));
}

/// The matrix whose entry (i, j) is A(order(i), order(j)). `order` is a View of A's index type.
/// Errors: invalid_value unless `order` has each row once.
template <class Where, class Scalar, class Memory, class Index, class Offset, class Order>
[[nodiscard]] detail::CsrIn<Where, Scalar, Index, Offset> permute(const Where& where,
                                                                  const CsrMatrix<Scalar, Memory, Index, Offset>& A,
                                                                  const Order& order) {
  detail::require_equal("keel::permute", {"A.rows()", A.rows()}, {"A.cols()", A.cols()});
  detail::require_equal("keel::permute", {"order.extent(0)", order.extent(0)}, {"A.rows()", A.rows()});
  return detail::permute_entries<typename Where::execution_space, Scalar, Index, Offset>(
      Context(where), detail::csr_in<Where>(A), detail::vector_in<Where>(order));
}

/// The matrix whose entry (i, j) is A(rows(i), columns(j)). The lists are Views of A's index type, in any order.
/// A row may be listed twice, and a column may not.
/// Errors: invalid_value for an index outside A, or a repeated column.
template <class Where, class Scalar, class Memory, class Index, class Offset, class Rows, class Columns>
[[nodiscard]] detail::CsrIn<Where, Scalar, Index, Offset> submatrix(const Where& where,
                                                                    const CsrMatrix<Scalar, Memory, Index, Offset>& A,
                                                                    const Rows& rows, const Columns& columns) {
  return detail::extract_entries<typename Where::execution_space, Scalar, Index, Offset>(
      Context(where), detail::csr_in<Where>(A), detail::vector_in<Where>(rows), detail::vector_in<Where>(columns));
}

/// A(i, j) *= d(i), in place. A may be a BsrMatrix too.
template <class Where, class Factors, class Matrix>
void scale_rows(const Where& where, const Factors& d, const Matrix& A) {
  detail::scale_side("keel::scale_rows", where, d, A, true);
}

/// A(i, j) *= d(j), in place. A may be a BsrMatrix too.
template <class Where, class Factors, class Matrix>
void scale_columns(const Where& where, const Factors& d, const Matrix& A) {
  detail::scale_side("keel::scale_columns", where, d, A, false);
}

/// The row of each entry. With A.columns() and A.values() it is A in COO form; csr_from_triplets is the way back.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] Kokkos::View<Index*, detail::MemoryOf<Where>> row_indices(
    const Where& where, const CsrMatrix<Scalar, Memory, Index, Offset>& A) {
  const Context context(where);
  const auto rows = detail::allocate<Index, detail::MemoryOf<Where>>("keel::row_indices", A.nnz());
  detail::write_rows_of_entries(context, detail::Pattern<Index, Offset>(detail::csr_in<Where>(A)), rows.data());
  context.fence();
  return rows;
}

/// Writes all of D, a rank-2 View of A's shape.
template <class Where, class Scalar, class Memory, class Index, class Offset, class Dense>
void to_dense(const Where& where, const CsrMatrix<Scalar, Memory, Index, Offset>& A, const Dense& D) {
  static_assert(detail::can_access<Where, Dense>, "keel::to_dense: the space must be able to access D");
  const char* const routine = "keel::to_dense";
  const auto entries = detail::dense_span_of(D);
  detail::require_equal(routine, detail::NamedSize("D.extent(0)", entries.rows), {"A.rows()", A.rows()});
  detail::require_equal(routine, detail::NamedSize("D.extent(1)", entries.cols), {"A.cols()", A.cols()});
  detail::require_output_apart(routine, "D", entries, A);
  detail::scatter_to_dense(Context(where), detail::csr_in<Where>(A), entries);
}

/// The entries of a rank-2 View that are not zero.
template <class Index = std::int32_t, class Offset = Index, class Where, class Dense>
[[nodiscard]] detail::CsrIn<Where, detail::ValueOf<Dense>, Index, Offset> csr_from_dense(const Where& where,
                                                                                         const Dense& D) {
  static_assert(detail::can_access<Where, Dense>, "keel::csr_from_dense: the space must be able to access D");
  return detail::gather_from_dense<typename Where::execution_space, detail::ValueOf<Dense>, Index, Offset>(
      Context(where), detail::dense_span_of(D));
}

}  // namespace keel
