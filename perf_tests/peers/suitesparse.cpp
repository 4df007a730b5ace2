// CHOLMOD and UMFPACK. Each tries minimum degree and METIS, and takes the ordering with less fill.
#include "../peers.hpp"

#include <cholmod.h>
#include <umfpack.h>

namespace keel::perf {
namespace {

struct Cholmod {
  cholmod_common common{};
  cholmod_sparse A{};
  cholmod_factor* L = nullptr;
  std::array<cholmod_dense*, 3> kept{};  ///< The solution and the solve's workspace.

  /// The rows of a symmetric matrix are its columns.
  explicit Cholmod(const CsrMatrix<double>& matrix) {
    cholmod_start(&common);
    common.print = 0;
    common.supernodal = CHOLMOD_SUPERNODAL;
    common.nmethods = 2;
    common.method[0].ordering = CHOLMOD_AMD;
    common.method[1].ordering = CHOLMOD_METIS;
    A.nrow = A.ncol = matrix.rows();
    A.nzmax = matrix.nnz();
    A.p = const_cast<int*>(matrix.offsets().data());
    A.i = const_cast<int*>(matrix.columns().data());
    A.x = matrix.values().data();
    A.stype = A.sorted = A.packed = 1;
    A.xtype = CHOLMOD_REAL;
  }
  Cholmod(const Cholmod&) = delete;
  Cholmod& operator=(const Cholmod&) = delete;
  ~Cholmod() {
    for (cholmod_dense*& array : kept) cholmod_free_dense(&array, &common);
    cholmod_free_factor(&L, &common);
    cholmod_finish(&common);
  }
};

DirectPhases<double> by_cholmod(const CsrMatrix<double>& A, bool symmetric) {
  if (!symmetric) throw Unsuitable("the matrix is not symmetric");
  const auto own = std::make_shared<Cholmod>(A);
  return {[=] {
            cholmod_free_factor(&own->L, &own->common);
            own->L = cholmod_analyze(&own->A, &own->common);
          },
          [=] {
            cholmod_factorize(&own->A, own->L, &own->common);
            if (own->common.status != CHOLMOD_OK) throw Unsuitable("CHOLMOD cannot factor the matrix");
          },
          [=](const Matrix<double>& B, const Matrix<double>& X) {
            cholmod_dense sides{B.extent(0), B.extent(1), B.size(),     B.extent(0),
                                B.data(),    nullptr,     CHOLMOD_REAL, CHOLMOD_DOUBLE};
            auto& [solution, first, second] = own->kept;
            cholmod_solve2(CHOLMOD_A, own->L, &sides, nullptr, &solution, nullptr, &first, &second, &own->common);
            std::copy_n(static_cast<const double*>(solution->x), X.size(), X.data());
          },
          [=] { return own->common.lnz; }};
}

/// It sees the transpose, and solves with the transpose of that.
struct Umfpack {
  std::vector<SuiteSparse_long> offsets;
  std::vector<SuiteSparse_long> columns;
  std::array<double, UMFPACK_CONTROL> control{};
  std::array<double, UMFPACK_INFO> info{};
  void* symbolic = nullptr;
  void* numeric = nullptr;

  explicit Umfpack(const CsrMatrix<double>& A)
      : offsets(A.offsets().data(), A.offsets().data() + A.rows() + 1),
        columns(A.columns().data(), A.columns().data() + A.nnz()) {
    umfpack_dl_defaults(control.data());
    control[UMFPACK_ORDERING] = UMFPACK_ORDERING_BEST;
    control[UMFPACK_IRSTEP] = 0;
  }
  Umfpack(const Umfpack&) = delete;
  Umfpack& operator=(const Umfpack&) = delete;
  ~Umfpack() {
    umfpack_dl_free_numeric(&numeric);
    umfpack_dl_free_symbolic(&symbolic);
  }
};

DirectPhases<double> by_umfpack(const CsrMatrix<double>& A, bool symmetric) {
  if (symmetric) throw Unsuitable("the matrix is symmetric");
  const auto own = std::make_shared<Umfpack>(A);
  const double* const values = A.values().data();
  return {[=] {
            umfpack_dl_free_symbolic(&own->symbolic);
            umfpack_dl_symbolic(A.rows(), A.rows(), own->offsets.data(), own->columns.data(), values, &own->symbolic,
                                own->control.data(), nullptr);
          },
          [=] {
            umfpack_dl_free_numeric(&own->numeric);
            if (umfpack_dl_numeric(own->offsets.data(), own->columns.data(), values, own->symbolic, &own->numeric,
                                   own->control.data(), own->info.data()) != UMFPACK_OK)
              throw Unsuitable("UMFPACK cannot factor the matrix");
          },
          [=](const Matrix<double>& B, const Matrix<double>& X) {
            for (int j = 0; j < B.extent_int(1); ++j)
              umfpack_dl_solve(UMFPACK_At, own->offsets.data(), own->columns.data(), values, &X(0, j), &B(0, j),
                               own->numeric, own->control.data(), nullptr);
          },
          [=] { return own->info[UMFPACK_LNZ] + own->info[UMFPACK_UNZ] - static_cast<double>(A.rows()); }};
}

const bool added =
    (direct_peers<double>().insert(direct_peers<double>().end(), {{"cholmod", by_cholmod}, {"umfpack", by_umfpack}}),
     true);

}  // namespace
}  // namespace keel::perf
