// The everyday operations on a matrix. Each is credited with one pass over the CSR arrays.
#include "cases.hpp"
#include "peers.hpp"

#include <keel/csr_operations.hpp>
#include <keel/dirichlet.hpp>
#include <keel/spmv.hpp>

namespace keel::perf {
namespace {

KEEL_LAUNCHER Vector<int> every(int step, Size limit) {
  const auto indices = new_vector<int>(detail::divide_up(limit, step));
  detail::for_each(
      Space(), "every", indices.extent_int(0), KOKKOS_LAMBDA(Size i) { indices(i) = static_cast<int>(i * step); });
  return indices;
}

template <class Scalar>
void add_operations(const std::string& name, const std::string& source) {
  using Csr = CsrMatrix<Scalar>;
  const auto add = [&](const char* routine, const std::function<Run(const Context<>&, const Csr&)>& prepare,
                       const std::string& by = "keel") {
    add_benchmark(routine, name, by, [=] {
      const Csr A = tools::MatrixInput(source, {}).load<Scalar>(Context());
      const Run run = prepare(Context(), A);
      try {
        run();
      } catch (const Error& error) {
        throw Unsuitable(error.what());
      }
      return Trial{run, 1, static_cast<double>(A.nnz() * (sizeof(Scalar) + sizeof(int)))};
    });
  };
  // Both sides write into arrays that exist.
  const auto add_transposition = [&](const std::string& by,
                                     const std::function<Run(const SquareInput<Scalar>&)>& prepare) {
    add(
        "transpose",
        [=](const Context<>& context, const Csr& A) {
          const SquareInput<Scalar> in{A, new_vector<int>(A.cols() + 1), new_vector<int>(A.nnz()),
                                       new_vector<Scalar>(A.nnz())};
          Run run = prepare(in);
          run();
          const auto x = randomised(new_vector<Scalar>(A.rows()), 2);
          const auto y = new_vector<Scalar>(A.cols());
          spmv(context, transposed(A), x, y);
          require_product<Scalar>(Csr(context, A.cols(), A.rows(), in.offsets, in.columns, in.values),
                                  detail::span_of(x), detail::span_of(y));
          return run;
        },
        by);
  };
  add_transposition("keel", [](const SquareInput<Scalar>& in) {
    return [in, context = Context()] {
      detail::transpose_into<Space, Scalar>(context, detail::arrays_of(in.A), false,
                                            {in.offsets.data(), in.columns.data(), in.values.data()});
    };
  });
  for (const auto& peer : peers<Scalar>().transpose) add_transposition(peer.name, peer.prepare);
  add("to_csr", [](const Context<>& context, const Csr& A) {
    return [=] { static_cast<void>(to_csr(context, transposed(A))); };
  });
  add("submatrix", [](const Context<>& context, const Csr& A) {
    return [=, rows = every(2, A.rows()), columns = every(2, A.cols())] {
      static_cast<void>(submatrix(context, A, rows, columns));
    };
  });
  add("scale_columns", [](const Context<>& context, const Csr& A) {
    const auto d = new_vector<Scalar>(A.cols());
    Kokkos::deep_copy(d, Scalar{-1});
    return [=] { scale_columns(context, d, A); };
  });
  add("dirichlet", [](const Context<>& context, const Csr& A) {
    const auto rows = every(50, A.rows());
    return [=, values = new_vector<Scalar>(rows.size()), b = new_vector<Scalar>(A.rows())] {
      eliminate_dirichlet(context, rows, values, A, b);
    };
  });
}

}  // namespace

void add_operation_benchmarks(const Settings& settings) {
  with_scalar(settings, [&](auto zero) {
    const bool usual = settings.matrix.empty();
    add_operations<decltype(zero)>(usual ? "mesh" : settings.stem(), usual ? generator_of("mesh") : settings.matrix);
  });
}

}  // namespace keel::perf
