#include "arguments.hpp"
#include "inputs.hpp"
#include "output.hpp"
#include "progress.hpp"

#include <keel/bsr_conversions.hpp>
#include <keel/csr_operations.hpp>
#include <keel/spmv.hpp>
#include <keel/trsm.hpp>

namespace keel::tools {
namespace {

using detail::Size;

template <class Scalar>
ExitStatus substitute_in(const Arguments& arguments, const TrsmArguments& given, const MatrixInput& input,
                         const VectorInput& rhs) {
  const Context context;
  const auto A = while_showing("loading the matrix", [&] { return input.load<Scalar>(context); });
  require_square("trsm", A.rows(), A.cols());
  if (given.block > std::max<Size>(A.rows(), 1)) throw std::invalid_argument("--block is larger than the matrix");
  const auto B = rhs.load(context, A.rows(), true, Scalar{1});
  const WithOp blocks{to_bsr(context, A, {given.block}), arguments.op()};
  const auto padded = filled(context, blocks.matrix.rows(), B.extent_int(1), Scalar{});
  const auto X = Kokkos::subview(padded, std::pair<Size, Size>(0, A.rows()), Kokkos::ALL);
  Kokkos::deep_copy(X, B);

  const Kokkos::Timer timer;
  const TrsmPlan plan(context, blocks, {arguments.triangle(), given.unit ? Diagonal::unit : Diagonal::triangular});
  const auto pivot = trsm(context, plan, 1, blocks, padded, padded).zero_pivot;
  const double seconds = timer.seconds();

  double residual = std::numeric_limits<double>::quiet_NaN();
  if (!pivot) {
    const Kokkos::View<Scalar*> all_of_b(B.data(), B.size());
    const double b_norm = nrm2(context, all_of_b);
    const auto T = extract_triangle(context, arguments.triangle(), A, given.unit ? 1 : 0);
    spmv(context, -1, WithOp{T, arguments.op()}, X, 1, B, Precision::extended);
    for (int j = 0; given.unit && j < B.extent_int(1); ++j)
      axpy(context, -1, Kokkos::subview(X, Kokkos::ALL, j), Kokkos::subview(B, Kokkos::ALL, j));
    residual = b_norm == 0 ? 0 : nrm2(context, all_of_b) / b_norm;
  }
  if (std::isfinite(residual))
    write_result(arguments.output, [&](std::ostream& stream) { write_matrix_market(context, stream, X); });
  print_facts({{"zero_pivot", pivot}, {"residual", residual}, {"levels", plan.levels()}, {"seconds", seconds}},
              arguments.json);
  if (std::isfinite(residual)) return done;
  if (pivot) {
    std::cerr << "singular: block row " << *pivot << " (counted from 0) has a zero or missing diagonal\n";
  } else {
    std::cerr << "no finite solution: the input holds an Inf or a NaN, or the substitution overflowed\n";
  }
  return numerical_failure;
}

}  // namespace

ExitStatus run_trsm(const Arguments& arguments, const TrsmArguments& trsm) {
  const MatrixInput matrix(arguments.matrix, arguments.limits);
  const VectorInput rhs("--rhs", trsm.rhs, arguments.limits);
  return with_scalar(arguments.precision, matrix.is_complex() || rhs.is_complex(),
                     [&](auto zero) { return substitute_in<decltype(zero)>(arguments, trsm, matrix, rhs); });
}

}  // namespace keel::tools
