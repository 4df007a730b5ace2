// Matrices for the direct solver, and what dense LAPACK and exact sums say of its answers.
#pragma once

#include "matrices.hpp"
#include "netlib.hpp"

#include <keel/direct.hpp>

namespace keel::test {

template <class Scalar>
using EntryMap = std::map<std::pair<Size, Size>, Scalar>;

template <class Scalar>
HostMatrix<Scalar> from_entries(Size n, const EntryMap<Scalar>& entries) {
  HostMatrix<Scalar> A{n};
  for (const auto& [position, value] : entries) {
    A.offsets.resize(position.first + 1, static_cast<int>(A.columns.size()));
    A.columns.push_back(static_cast<int>(position.second));
    A.values.push_back(value);
  }
  A.offsets.resize(n + 1, static_cast<int>(A.columns.size()));
  return A;
}

template <class Scalar>
void set_mirrored(EntryMap<Scalar>& entries, Size i, Size j, Scalar value) {
  entries[{i, j}] = i == j ? Scalar{detail::real_part(value)} : value;
  if (i != j) entries[{j, i}] = detail::conjugate(value);
}

/// Stokes flow on a staggered n x n grid, whose zero block is not stored. It has 2 n (n + 1) positive and n^2 negative
/// eigenvalues. If it is `enclosed`, nothing flows through the walls, and one of the latter becomes zero.
template <class Scalar>
HostMatrix<Scalar> staggered_stokes(Size n, bool enclosed = false) {
  EntryMap<Scalar> entries;
  const Size faces = n * (n + 1);
  for (Size direction = 0; direction < 2; ++direction) {
    for (Size face = 0; face < faces; ++face) {
      const Size along = face % (n + 1);
      const Size across = face / (n + 1);
      const Size row = direction * faces + face;
      const auto cell = [&](Size k) { return 2 * faces + (direction == 0 ? across * n + k : k * n + across); };
      set_mirrored<Scalar>(entries, row, row, 4);
      if (along > 0) set_mirrored<Scalar>(entries, row, row - 1, -1);
      if (across > 0) set_mirrored<Scalar>(entries, row, row - n - 1, -1);
      if (enclosed && (along == 0 || along == n)) continue;
      if (along > 0) set_mirrored<Scalar>(entries, row, cell(along - 1), -1);
      if (along < n) set_mirrored<Scalar>(entries, row, cell(along), 1);
    }
  }
  return from_entries(2 * faces + n * n, entries);
}

/// ||b - op(A) x|| / (||op(A)|| ||x|| + ||b||) in the infinity norm, from exact sums.
template <class Scalar>
double backward_error(const HostMatrix<Scalar>& A, Op op, const Scalar* b, const Scalar* x) {
  std::vector<ExactSum<Scalar>> residuals(A.rows());
  std::vector<double> row_sums(A.rows());
  A.each(op, [&](Size i, Size j, Scalar value) {
    residuals[i].add(-value, x[j]);
    row_sums[i] += detail::magnitude(value);
  });
  std::array<double, 4> largest{};
  for (Size i = 0; i < A.rows(); ++i) {
    residuals[i].add(b[i], Scalar{1});
    const std::array<double, 4> sizes{detail::magnitude(residuals[i].rounded()), row_sums[i], detail::magnitude(x[i]),
                                      detail::magnitude(b[i])};
    if (!std::isfinite(sizes[2])) return inf<double>;
    for (int k = 0; k < 4; ++k) largest[k] = std::max(largest[k], sizes[k]);
  }
  return largest[0] == 0 ? 0 : largest[0] / (largest[1] * largest[2] + largest[3]);
}

/// The checked solve converges, and to the backward error that it reports. Returns its iterations.
template <class Scalar, class Factors>
int expect_solves(const Context<>& context, const Factors& solver, const HostMatrix<Scalar>& A, Op op = Op::none,
                  Size sides = 1) {
  using Columns = Kokkos::View<Scalar**, Kokkos::LayoutLeft>;
  const Size n = A.rows();
  const auto b = Random(3).values<Scalar>(n * sides);
  const auto in = view_of(b);
  const auto out = view_of(std::vector(n * sides, nan<Scalar>));
  const DirectResult result = solver.solve(context, Columns(in.data(), n, sides), Columns(out.data(), n, sides), op);
  EXPECT_TRUE(result.converged()) << result;
  const auto x = items_of(out);
  double worst = 0;
  for (Size j = 0; j < sides; ++j) worst = std::max(worst, backward_error(A, op, b.data() + j * n, x.data() + j * n));
  EXPECT_LE(worst, 32 * detail::unit_roundoff<RealOf<Scalar>>);
  EXPECT_NEAR(result.backward_error, worst, 0.01 * worst + 1e-30);
  return result.iterations;
}

/// What LAPACK finds in double precision.
struct DenseFacts {
  double log_determinant = 0;
  double condition = 1;
  std::vector<double> eigenvalues;  ///< If the matrix is Hermitian.

  template <class Scalar>
  DenseFacts(const HostMatrix<Scalar>& A, bool hermitian) {
    using Wide = Kokkos::complex<double>;
    const auto n = static_cast<int>(A.rows());
    if (n == 0) return;
    std::vector<Wide> entries(A.rows() * n);
    A.each(Op::none, [&](Size i, Size j, Scalar value) {
      entries[i + j * n] = Wide(detail::real_part(value), detail::imag_part(value));
    });
    std::vector<Wide> work(Size{4} * n);
    std::vector<double> real_work(Size{3} * n);
    std::vector<int> swaps(n);
    int info = 0;
    const auto one_norm = [&](const std::vector<Wide>& M) {
      double most = 0;
      for (Size j = 0; j < n; ++j) {
        double sum = 0;
        for (Size i = 0; i < n; ++i) sum += detail::magnitude(M[i + j * n]);
        most = std::max(most, sum);
      }
      return most;
    };
    auto factors = entries;
    call_netlib<Wide>("getrf", n, n, factors.data(), n, swaps.data(), &info);
    for (Size i = 0; i < n; ++i) log_determinant += std::log(detail::magnitude(factors[i * (n + 1)]));
    call_netlib<Wide>("getri", n, factors.data(), n, swaps.data(), work.data(), 4 * n, &info);
    condition = info == 0 ? one_norm(entries) * one_norm(factors) : inf<double>;
    eigenvalues.resize(hermitian ? n : 0);
    if (hermitian)
      call_netlib<Wide>("heev", "N", "L", n, entries.data(), n, eigenvalues.data(), work.data(), 4 * n,
                        real_work.data(), &info);
  }

  [[nodiscard]] Size eigenvalues_below(double bound) const {
    return std::lower_bound(eigenvalues.begin(), eigenvalues.end(), bound) - eigenvalues.begin();
  }
};

inline std::vector<Size> counts_of(const std::optional<Inertia>& inertia) {
  return inertia ? std::vector<Size>{inertia->positive, inertia->negative, inertia->zero} : std::vector<Size>();
}

}  // namespace keel::test
