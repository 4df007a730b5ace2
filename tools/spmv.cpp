#include "arguments.hpp"
#include "inputs.hpp"
#include "output.hpp"
#include "progress.hpp"

#include <keel/level1.hpp>
#include <keel/spmv.hpp>

namespace keel::tools {

ExitStatus run_spmv(const Arguments& arguments, const SpmvArguments& spmv) {
  const MatrixInput matrix(arguments.matrix, arguments.limits);
  const VectorInput vectors("--x", spmv.x, arguments.limits);
  return with_scalar(arguments.precision, matrix.is_complex() || vectors.is_complex(), [&](auto zero) {
    using Scalar = decltype(zero);
    const Context context;
    const WithOp A{while_showing("loading the matrix", [&] { return matrix.load<Scalar>(context); }), arguments.op()};
    const auto x = vectors.load(context, detail::shape_of(A).cols, true, Scalar{1});
    const auto y = filled(context, detail::shape_of(A).rows, x.extent_int(1), zero);
    keel::spmv(context, A, x, y, arguments.products());

    const double norm = nrm2(context, Kokkos::View<const Scalar*>(y.data(), y.size()));
    write_result(arguments.output, [&](std::ostream& stream) { write_matrix_market(context, stream, y); });
    print_facts({{"norm2", norm}}, arguments.json);
    return done;
  });
}

}  // namespace keel::tools
