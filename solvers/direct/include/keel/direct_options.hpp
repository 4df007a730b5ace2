// What the sparse direct solver takes and reports.
#pragma once

#include <keel/detail/core/kokkos.hpp>
#include <keel/solve_options.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace keel {

enum class Factorisation {
  automatic,  ///< Cholesky if that succeeds, LDL^H if A is Hermitian, LDL^T if it is symmetric, and otherwise LU.
  cholesky,
  ldl,
  lu,
  ldlt,  ///< For a complex symmetric matrix. For a real one it is `ldl`.
};

/// How a matrix of which one triangle is stored, either one, gets the other.
enum class Mirror { none, symmetric, hermitian };

/// The size of a factorisation, as its plan gives it.
struct FactorSummary {
  Factorisation kind;
  std::int64_t entries;
  double flops;
  std::size_t bytes;
};

struct DirectOptions {
  Factorisation kind = Factorisation::automatic;
  /// The columns in the order of their elimination. If it is empty, keel finds one by nested dissection.
  std::vector<std::int64_t> elimination_order = {};
  /// The factor of a matrix in `double` is kept in `float`. The checked solve is as accurate, in more iterations.
  /// A matrix that is too ill-conditioned for that gets its factor in `double` after all.
  bool single_precision = false;
  /// The most bytes that a factorisation may need. 0 stands for what is free in the space.
  std::size_t memory_limit = 0;
  /// Called during a factorisation with the share of its flops that is done, at the price of waiting for the space.
  std::function<void(double)> monitor = nullptr;
  /// Called before factors that will fit are allocated.
  std::function<void(const FactorSummary&)> announce = nullptr;
  Mirror mirror = Mirror::none;
};

/// How many eigenvalues of a Hermitian matrix have each sign.
struct Inertia {
  std::int64_t positive = 0;
  std::int64_t negative = 0;
  std::int64_t zero = 0;
};

/// For several right-hand sides, it has the worst of each figure.
struct [[nodiscard]] DirectResult {
  SolveStatus status = SolveStatus::converged;
  int iterations = 0;  ///< Of refinement, after the first solve.
  /// ||b - A x|| / (||A|| ||x|| + ||b||) in the infinity norm, from a residual in extended precision.
  double backward_error = 0;
  /// If the status is `singular`, a row of A, counted from 0, that is zero or a combination of the others.
  std::optional<std::int64_t> singular_row = std::nullopt;
  /// The largest |b - A x|_i / (|A| |x| + |b|)_i. It may be near 1 for a right x that has zeros.
  double componentwise_error = 0;

  [[nodiscard]] bool converged() const { return status == SolveStatus::converged; }
};

namespace detail {

KOKKOS_FORCEINLINE_FUNCTION bool is_hermitian(Factorisation kind) {
  return kind == Factorisation::cholesky || kind == Factorisation::ldl;
}

std::string text_of(ForPrinting /*tag*/, Factorisation kind);
std::string text_of(ForPrinting /*tag*/, Mirror mirror);
std::string text_of(ForPrinting /*tag*/, const Inertia& inertia);
std::string text_of(ForPrinting /*tag*/, const DirectResult& result);

}  // namespace detail
}  // namespace keel
