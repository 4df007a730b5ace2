// Level 3 without a vendor: Kokkos Kernels' gemm, and a trsm and a herk on top of it.
#pragma once

#include <keel/detail/dense/triangle.hpp>

#include <KokkosBlas3_gemm.hpp>

namespace keel::detail {

template <class Space, class T>
auto kokkos_matrix(DenseSpan<T> A) {
  using View =
      Kokkos::View<T**, Kokkos::LayoutLeft, typename Space::device_type, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  return View(View(A.data, A.col_stride, A.cols), std::pair<Size, Size>(0, A.rows), std::pair<Size, Size>(0, A.cols));
}

template <class Scalar>
struct PortableLevel3 {
  using In = DenseSpan<const Scalar>;
  static constexpr bool quick_herk = false;

  template <class Space>
  static void gemm(const Context<Space>& context, Op op_a, In A, Op op_b, In B, DenseSpan<Scalar> C,
                   Into into = Into::subtract) {
    const auto [alpha, beta] = coefficients_of<Scalar>(into);
    const auto mode = [](Op op) { return op == Op::none ? "N" : op == Op::transpose ? "T" : "C"; };
#if KOKKOS_VERSION >= 30600
    KokkosBlas::gemm(context.space(), mode(op_a), mode(op_b), alpha, kokkos_matrix<Space>(A), kokkos_matrix<Space>(B),
                     beta, kokkos_matrix<Space>(C));
#else
    // This release's gemm runs on the default instance.
    context.fence();
    KokkosBlas::gemm(mode(op_a), mode(op_b), alpha, kokkos_matrix<Space>(A), kokkos_matrix<Space>(B), beta,
                     kokkos_matrix<Space>(C));
    Space().fence();
#endif
  }

  template <class Space>
  KEEL_LAUNCHER static void trsm(const Context<Space>& context, Triangle triangle, Op op, In A, DenseSpan<Scalar> B) {
    constexpr Size block = 32;
    const bool forwards = (triangle == Triangle::lower) == (op == Op::none);
    const Size n = A.rows;
    for (Size done = 0; done < n; done += block) {
      const Size count = min(block, n - done);
      const Size first = forwards ? done : n - done - count;
      const Size rest = n - done - count;
      const Size next = forwards ? first + count : 0;
      const TriangularMatrix<Scalar> stored{A.block(first, first, count, count), triangle, false};
      const auto diagonal = op == Op::none ? stored : stored.adjoint();
      const DenseSpan<Scalar> X = B.block(first, 0, count, B.cols);
      for_each(
          context.space(), "keel::trsm", B.cols,
          KOKKOS_LAMBDA(Size j) { substitute<Scalar>(diagonal, {&X(0, j), count}); });
      if (rest == 0) break;
      gemm(context, op, op == Op::none ? A.block(next, first, rest, count) : A.block(first, next, count, rest),
           Op::none, X, B.block(next, 0, rest, B.cols));
    }
  }

  /// Both triangles are written.
  template <class Space>
  static void herk(const Context<Space>& context, Triangle /*triangle*/, Op op, In A, DenseSpan<Scalar> C) {
    gemm(context, op, A, op == Op::none ? Op::conjugate_transpose : Op::none, A, C);
  }
};

}  // namespace keel::detail
