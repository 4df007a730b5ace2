// The level-3 seam: a vendor's BLAS where there is one, and otherwise Kokkos Kernels. A route offers, on column-major
// matrices,
//   gemm(context, op_a, A, op_b, B, C)    C -= op_a(A) op_b(B), or what a last argument of Into asks for
//   trsm(context, triangle, op, A, B)     B = op(A)^-1 B
//   herk(context, triangle, op, A, C)     C -= op(A) op(A)^H in the triangle
// Only gemm takes a plain transpose. A `quick_herk` keeps up with gemm, and leaves the other triangle alone.
#pragma once

#include <keel/detail/dense/triangle.hpp>

#if !KEEL_VENDOR_BLAS || (defined(KOKKOS_ENABLE_HIP) && !defined(KEEL_ROCBLAS))
#include <keel/detail/dense/level3_portable.hpp>
#endif

namespace keel::detail {

template <class Scalar>
struct HostBlas {
  using In = DenseSpan<const Scalar>;
  /// On fibers this BLAS stands in for a GPU's.
  static constexpr bool quick_herk = on_cpu<Kokkos::DefaultHostExecutionSpace>;

  /// The BLAS runs at once, so it first waits for the context, of whichever space.
  struct Now {
    template <class Space>
    Now(const Context<Space>& context) {
      context.fence();
    }
  };

  static void gemm(Now now, Op op_a, In A, Op op_b, In B, DenseSpan<Scalar> C, Into into = Into::subtract);
  static void trsm(Now now, Triangle triangle, Op op, In A, DenseSpan<Scalar> B);
  static void herk(Now now, Triangle triangle, Op op, In A, DenseSpan<Scalar> C);
};

/// cuBLAS or rocBLAS.
template <class Scalar>
struct GpuBlas {
  using In = DenseSpan<const Scalar>;
  /// cuBLAS's herk has half to three quarters of gemm's speed.
  static constexpr bool quick_herk = false;

  static void gemm(const Context<>& context, Op op_a, In A, Op op_b, In B, DenseSpan<Scalar> C,
                   Into into = Into::subtract);
  static void trsm(const Context<>& context, Triangle triangle, Op op, In A, DenseSpan<Scalar> B);
  static void herk(const Context<>& context, Triangle triangle, Op op, In A, DenseSpan<Scalar> C);
};

#if !KEEL_VENDOR_BLAS
template <class Space, class Scalar>
using Level3For = PortableLevel3<Scalar>;
#elif defined(KOKKOS_ENABLE_HIP) && !defined(KEEL_ROCBLAS)
template <class Space, class Scalar>
using Level3For = std::conditional_t<in_host_memory<Space>, HostBlas<Scalar>, PortableLevel3<Scalar> >;
#else
template <class Space, class Scalar>
using Level3For = std::conditional_t<in_host_memory<Space>, HostBlas<Scalar>, GpuBlas<Scalar> >;
#endif

/// C -= A B^H, where all three are column-major if `by_columns`, and otherwise row-major.
template <class Level3, class Space, class Scalar>
void subtract_product(const Context<Space>& context, bool by_columns, DenseSpan<Scalar> A, DenseSpan<Scalar> B,
                      DenseSpan<Scalar> C) {
  if (C.rows == 0 || C.cols == 0 || A.cols == 0) return;
  if (by_columns) {
    Level3::gemm(context, Op::none, A, Op::conjugate_transpose, B, C);
  } else {
    Level3::gemm(context, Op::conjugate_transpose, B.transposed(), Op::none, A.transposed(), C.transposed());
  }
}

}  // namespace keel::detail
