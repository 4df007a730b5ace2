// MKL's PARDISO, with each of its orderings. A matrix that is not definite is tried with its matching and without.
#include "../peers.hpp"

#include <keel/csr_operations.hpp>
#include <keel/direct.hpp>

#include <mkl_pardiso.h>

#include <numeric>

namespace keel::perf {
namespace {

using Kind = keel::Factorisation;

enum Phase : MKL_INT { analysis = 11, factorisation = 22, substitution = 33, release = -1 };

struct Setting {
  const char* name;
  MKL_INT ordering;
  bool matches;
};

template <class Scalar>
class Pardiso {
 public:
  Pardiso(const CsrMatrix<Scalar>& A, Setting setting) : A_(A) {
    const Context context;
    const Kind kind = detail::choose_factorisation(context, detail::blocks_of(A), Kind::automatic);
    if (kind == Kind::cholesky && setting.matches) throw Unsuitable("the matrix is definite");
    constexpr bool complex = detail::is_complex<Scalar>;
    type_ = kind == Kind::lu     ? (complex ? 13 : 11)
            : kind == Kind::ldlt ? 6
                                 : (complex ? 4 : 2) * (kind == Kind::ldl ? -1 : 1);
    if (kind != Kind::lu) A_ = upper_with_diagonal(A);
    pardisoinit(handle_.data(), &type_, options_.data());
    options_[1] = setting.ordering;
    options_[10] = options_[12] = setting.matches ? 1 : 0;
    options_[17] = -1;  // Counts the entries.
    options_[34] = 1;   // Indices count from 0.
  }
  Pardiso(const Pardiso&) = delete;
  Pardiso& operator=(const Pardiso&) = delete;
  ~Pardiso() { status_of(release, 1, nullptr, nullptr); }

  void run(Phase phase, MKL_INT sides = 1, Scalar* B = nullptr, Scalar* X = nullptr) {
    if (const MKL_INT error = status_of(phase, sides, B, X); error != 0)
      throw Unsuitable(detail::concatenate("PARDISO's error ", error));
  }
  [[nodiscard]] double entries() const { return options_[17]; }

 private:
  /// PARDISO wants every diagonal entry of a symmetric matrix to be stored.
  static CsrMatrix<Scalar> upper_with_diagonal(const CsrMatrix<Scalar>& A) {
    const Context context;
    const detail::NewCsr<Scalar, detail::DefaultMemory, int, int> zeros("diagonal", A.rows(), A.rows(), A.rows());
    std::iota(zeros.offsets.data(), zeros.offsets.data() + A.rows() + 1, 0);
    std::iota(zeros.columns.data(), zeros.columns.data() + A.rows(), 0);
    Kokkos::deep_copy(zeros.values, Scalar{});
    return add(context, 1, extract_triangle(context, Triangle::upper, A), 1, zeros.matrix());
  }

  MKL_INT status_of(MKL_INT phase, MKL_INT sides, Scalar* B, Scalar* X) {
    const MKL_INT one = 1;
    const MKL_INT quiet = 0;
    const auto rows = static_cast<MKL_INT>(A_.rows());
    MKL_INT error = 0;
    pardiso(handle_.data(), &one, &one, &type_, &phase, &rows, A_.values().data(), A_.offsets().data(),
            A_.columns().data(), nullptr, &sides, options_.data(), &quiet, B, X, &error);
    return error;
  }

  CsrMatrix<Scalar> A_;
  MKL_INT type_;
  std::array<void*, 64> handle_{};
  std::array<MKL_INT, 64> options_{};
};

template <class Scalar>
DirectPhases<Scalar> by_pardiso(const CsrMatrix<Scalar>& A, Setting setting) {
  const auto own = std::make_shared<Pardiso<Scalar>>(A, setting);
  return {[=] {
            own->run(release);
            own->run(analysis);
          },
          [=] { own->run(factorisation); },
          [=](const Matrix<Scalar>& B, const Matrix<Scalar>& X) {
            own->run(substitution, B.extent_int(1), B.data(), X.data());
          },
          [=] { return own->entries(); }};
}

template <class Scalar>
bool add_peers() {
  for (const Setting setting :
       {Setting{"pardiso_metis", 2, false}, Setting{"pardiso_threaded_metis", 3, false},
        Setting{"pardiso_minimum_degree", 0, false}, Setting{"pardiso_metis_matching", 2, true},
        Setting{"pardiso_threaded_metis_matching", 3, true}, Setting{"pardiso_minimum_degree_matching", 0, true}}) {
    direct_peers<Scalar>().push_back(
        {setting.name, [=](const CsrMatrix<Scalar>& A, bool /*symmetric*/) { return by_pardiso(A, setting); }});
  }
  return true;
}

const bool added = add_peers<double>() && add_peers<ComplexDouble>();

}  // namespace
}  // namespace keel::perf
