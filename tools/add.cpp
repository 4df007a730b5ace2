#include "arguments.hpp"
#include "inputs.hpp"
#include "output.hpp"
#include "progress.hpp"

#include <keel/add.hpp>

namespace keel::tools {

ExitStatus run_add(const Arguments& arguments, const AddArguments& add) {
  const MatrixInput first(arguments.matrix, arguments.limits);
  const MatrixInput second(add.matrix, arguments.limits);
  return with_scalar(arguments.precision, first.is_complex() || second.is_complex(), [&](auto zero) {
    using Scalar = decltype(zero);
    using Real = detail::RealOf<Scalar>;
    if (!std::isfinite(static_cast<Real>(add.alpha)) || !std::isfinite(static_cast<Real>(add.beta)))
      throw std::invalid_argument("--alpha and --beta must be finite in this precision");
    const Context context;
    const auto A = while_showing("loading A", [&] { return first.load<Scalar>(context); });
    const auto B = while_showing("loading B", [&] { return second.load<Scalar>(context); });
    const auto C = keel::add(context, static_cast<Real>(add.alpha), A, static_cast<Real>(add.beta), B);
    write_result(arguments.output, [&](std::ostream& stream) { write_matrix_market(context, stream, C); });
    print_facts({{"rows", C.rows()}, {"cols", C.cols()}, {"nnz", C.nnz()}}, arguments.json);
    return done;
  });
}

}  // namespace keel::tools
