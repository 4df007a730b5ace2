// Sparse matrices as plain host data.
#pragma once

#include "exact.hpp"

#include <keel/csr_matrix.hpp>

#include <functional>
#include <set>

namespace keel::test {

template <class Scalar>
struct HostMatrix {
  Size cols = 0;
  std::vector<int> offsets{0};
  std::vector<int> columns{};
  std::vector<Scalar> values{};

  [[nodiscard]] Size rows() const { return static_cast<Size>(offsets.size()) - 1; }

  template <class Index = int, class Offset = Index>
  [[nodiscard]] CsrMatrix<Scalar, detail::DefaultMemory, Index, Offset> csr() const {
    return {Space(),
            rows(),
            cols,
            view_of(std::vector<Offset>(offsets.begin(), offsets.end())),
            view_of(std::vector<Index>(columns.begin(), columns.end())),
            view_of(values)};
  }

  /// Calls `visit(row, column, value)` for each entry of op(A).
  template <class Visit>
  void each(Op op, const Visit& visit) const {
    for (int row = 0; row < rows(); ++row) {
      for (int k = offsets[row]; k < offsets[row + 1]; ++k) {
        const Scalar value = op == Op::conjugate_transpose ? detail::conjugate(values[k]) : values[k];
        visit(op == Op::none ? row : columns[k], op == Op::none ? columns[k] : row, value);
      }
    }
  }

  /// Row by row.
  [[nodiscard]] std::vector<Scalar> dense() const {
    std::vector<Scalar> entries(rows() * cols);
    each(Op::none, [&](Size row, Size column, Scalar value) { entries[row * cols + column] = value; });
    return entries;
  }
};

template <class Matrix>
HostMatrix<typename Matrix::scalar_type> host_matrix(const Matrix& A) {
  const auto offsets = items_of(A.offsets());
  const auto columns = items_of(A.columns());
  return {A.cols(), {offsets.begin(), offsets.end()}, {columns.begin(), columns.end()}, items_of(A.values())};
}

/// `columns_of(row)` gives the pattern. The values are ones.
template <class Scalar>
HostMatrix<Scalar> with_pattern(Size rows, Size cols, const std::function<std::set<Size>(Size)>& columns_of) {
  HostMatrix<Scalar> A{cols};
  for (Size row = 0; row < rows; ++row) {
    for (const Size column : columns_of(row)) {
      if (column >= 0 && column < cols) A.columns.push_back(static_cast<int>(column));
    }
    A.offsets.push_back(static_cast<int>(A.columns.size()));
  }
  A.values.assign(A.columns.size(), Scalar{1});
  return A;
}

/// Ones, at the start of each row.
template <class Scalar>
HostMatrix<Scalar> with_row_lengths(const std::vector<double>& lengths, Size cols) {
  HostMatrix<Scalar> A{cols};
  for (const double length : lengths) {
    for (int column = 0; column < length; ++column) A.columns.push_back(column);
    A.offsets.push_back(static_cast<int>(A.columns.size()));
  }
  A.values.assign(A.columns.size(), Scalar{1});
  return A;
}

/// The nonzeros of a dense matrix.
template <class Scalar>
HostMatrix<Scalar> from_rows(const std::vector<std::vector<double>>& rows) {
  HostMatrix<Scalar> A{static_cast<Size>(rows[0].size())};
  for (const auto& row : rows) {
    for (int column = 0; column < A.cols; ++column) {
      if (row[column] == 0) continue;
      A.columns.push_back(column);
      A.values.push_back(number<Scalar>(row[column]));
    }
    A.offsets.push_back(static_cast<int>(A.columns.size()));
  }
  return A;
}

/// ||b - A x|| / ||b||, from exact sums.
template <class Scalar>
double true_relative_residual(const HostMatrix<Scalar>& A, const std::vector<Scalar>& b, const std::vector<Scalar>& x) {
  double residual = 0;
  double b_norm = 0;
  for (Size row = 0; row < A.rows(); ++row) {
    ExactSum<Scalar> sum;
    sum.add(b[row], Scalar{1});
    for (int k = A.offsets[row]; k < A.offsets[row + 1]; ++k) sum.add(-A.values[k], x[A.columns[k]]);
    residual = std::hypot(residual, detail::magnitude(sum.rounded()));
    b_norm = std::hypot(b_norm, detail::magnitude(b[row]));
  }
  return residual / b_norm;
}

}  // namespace keel::test
