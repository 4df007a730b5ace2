#pragma once

namespace keel {

enum class Precision {
  plain,
  /// The rounding error of every product and sum is kept and added back once. Each real component of a sum of n
  /// terms is then within u |result| + (n u)^2 S, where S is the sum of the terms' magnitudes.
  extended,
};

enum class Elementwise { add, subtract, multiply, divide };

enum class Triangle { lower, upper };

enum class Op { none, transpose, conjugate_transpose };

/// op(A), for a routine that takes a matrix. It copies no entries.
template <class Matrix>
struct WithOp {
  Matrix matrix;
  Op op;
};
template <class Matrix>
WithOp(Matrix, Op) -> WithOp<Matrix>;

template <class Matrix>
WithOp<Matrix> transposed(const Matrix& A) {
  return {A, Op::transpose};
}

template <class Matrix>
WithOp<Matrix> conjugate_transposed(const Matrix& A) {
  return {A, Op::conjugate_transpose};
}

}  // namespace keel
