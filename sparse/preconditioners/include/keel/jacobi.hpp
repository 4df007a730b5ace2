#pragma once

#include <keel/bsr_matrix.hpp>
#include <keel/level1.hpp>

namespace keel {
namespace detail {

template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
KEEL_LAUNCHER void invert_diagonal(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A,
                                   Scalar* inverse) {
  // The code of a fault is twice its row, and one more if the entry is stored.
  const auto fault = sum_on_host<Smallest>(
      context, "keel::Jacobi", A.rows * A.size, KOKKOS_LAMBDA(Size row) {
        const Size k = A.find(row / A.size, row / A.size);
        if (k < 0) return Smallest{2 * row};
        const Scalar entry = A.block(k)(row % A.size, row % A.size);
        inverse[row] = Scalar{1} / entry;
        return is_finite(inverse[row]) || !is_finite(entry) ? Smallest{} : Smallest{2 * row + 1};
      });
  if (fault.found()) {
    fail(ErrorCode::invalid_structure, "keel::Jacobi", "row ", fault.value / 2, " (counted from 0) has ",
         fault.value % 2 == 0 ? "no diagonal entry" : "a diagonal entry that is zero, or too small to invert");
  }
}

KEEL_READY_MADE(invert_diagonal)

}  // namespace detail

/// The diagonal preconditioner, z_i = r_i / a_ii. It keeps the diagonal that A had when it was constructed.
template <class Scalar, class Memory = detail::DefaultMemory>
class Jacobi {
 public:
  /// A is a CsrMatrix or a BsrMatrix. Waits for `where`. Throws, naming the row, if a diagonal entry is missing or
  /// zero.
  template <class Where, class Matrix>
  Jacobi(const Where& where, const Matrix& A) {
    static_assert(detail::can_access<Where, decltype(inverse_)>, "keel::Jacobi: the space must be able to access A");
    detail::require_equal("keel::Jacobi", {"A.rows()", A.rows()}, {"A.cols()", A.cols()});
    inverse_ = detail::allocate<Scalar, Memory>("keel::Jacobi", A.rows());
    detail::invert_diagonal(Context(where), detail::blocks_of(A), inverse_.data());
  }

  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    elementwise(where, Elementwise::multiply, inverse_, r, z);
  }

  [[nodiscard]] Kokkos::View<const Scalar*, Memory> inverse_diagonal() const { return inverse_; }

 private:
  Kokkos::View<Scalar*, Memory> inverse_;
};

template <class Where, class Matrix>
Jacobi(Where, Matrix) -> Jacobi<typename Matrix::scalar_type, typename Matrix::memory_space>;

}  // namespace keel
