#include "../peers.hpp"

#include <mkl_service.h>
#include <mkl_spblas.h>

namespace keel::perf {
namespace {

void check(sparse_status_t status) {
  if (status != SPARSE_STATUS_SUCCESS) throw std::runtime_error(detail::concatenate("MKL status ", status));
}

/// With `optimise`, the inspector is told to expect many products and may use as much memory as it likes.
template <class Real, auto create, auto multiply>
SpmvPeer<Real> peer(const char* name, bool optimise) {
  return {name, [=](const CsrMatrix<Real>& A, const Vector<Real>& x, const Vector<Real>& y) {
            const matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL, SPARSE_DIAG_NON_UNIT};
            auto* const offsets = const_cast<int*>(A.offsets().data());
            sparse_matrix_t created = nullptr;
            check(create(&created, SPARSE_INDEX_BASE_ZERO, static_cast<int>(A.rows()), static_cast<int>(A.cols()),
                         offsets, offsets + 1, const_cast<int*>(A.columns().data()), A.values().data()));
            const std::shared_ptr<sparse_matrix> handle(created, mkl_sparse_destroy);
            if (optimise) {
              check(mkl_sparse_set_mv_hint(created, SPARSE_OPERATION_NON_TRANSPOSE, general, 100000));
              check(mkl_sparse_set_memory_hint(created, SPARSE_MEMORY_AGGRESSIVE));
              check(mkl_sparse_optimize(created));
            }
            return [=] {
              check(multiply(SPARSE_OPERATION_NON_TRANSPOSE, 1, handle.get(), general, x.data(), 0, y.data()));
            };
          }};
}

template <class Real, auto create, auto multiply>
bool add_peers() {
  peers<Real>().spmv.push_back(peer<Real, create, multiply>("mkl_csr", false));
  peers<Real>().spmv.push_back(peer<Real, create, multiply>("mkl_optimized", true));
  return true;
}

// MKL shares Kokkos's OpenMP runtime: the idle threads of a second one would spin on the same cores.
const bool added = mkl_set_threading_layer(MKL_THREADING_GNU) == MKL_THREADING_GNU &&
                   add_peers<float, mkl_sparse_s_create_csr, mkl_sparse_s_mv>() &&
                   add_peers<double, mkl_sparse_d_create_csr, mkl_sparse_d_mv>();

}  // namespace
}  // namespace keel::perf
