#include "textbook.hpp"

#include <keel/csr_operations.hpp>
#include <keel/incomplete.hpp>
#include <keel/krylov.hpp>
#include <keel/trsm.hpp>

namespace keel::perf {
namespace {

/// The 7-point pattern in random dominant blocks.
template <class Real>
BsrMatrix<Real> random_blocks(int n) {
  const auto grid = laplace3d7<Real>(Space(), on_gpu ? 64 : 40);
  const auto A = detail::arrays_of(grid);
  const auto values = randomised(new_vector<Real>(A.nnz * n * n), 1);
  detail::for_each(
      Space(), "diagonal", A.rows * n,
      KOKKOS_LAMBDA(Size i) { values(A.find(i / n, i / n) * n * n + i % n * (n + 1)) += static_cast<Real>(8 * n); });
  return {Space(), A.rows, A.rows, grid.offsets(), grid.columns(), values, {n}};
}

/// The peer's factors, in place, must act as keel's do.
template <class Real>
Trial peer_factorisation(const Peer<BsrMatrix<Real>>& peer, const BsrMatrix<Real>& A) {
  const auto F = detail::with_arrays(A, A.offsets(), A.columns(), new_vector<Real>(A.nnz()));
  const Run reset = [=] { Kokkos::deep_copy(F.values(), A.values()); };
  reset();
  const Run factor = peer.prepare(F);
  factor();
  const auto r = randomised(new_vector<Real>(A.rows()), 2);
  const auto z = new_vector<Real>(A.rows());
  Ilu0(Space(), A)(Space(), r, z);
  static_cast<void>(trsm(Space(), {Triangle::lower, Diagonal::unit}, 1, F, r, r));
  static_cast<void>(trsm(Space(), {Triangle::upper}, 1, F, r, r));
  axpy(Space(), -1, z, r);
  const double gap = nrm2(Space(), r) / nrm2(Space(), z);
  // The triangles of a user's matrix may be ill conditioned, and those of random dominant blocks are not.
  if (!(gap < (A.format().size > 1 ? 30 * detail::unit_roundoff<Real> : std::sqrt(detail::unit_roundoff<Real>))))
    throw std::runtime_error(detail::concatenate("the factors differ by ", gap));
  return {factor, 1, 0, {}, 0, reset};
}

/// New values, with the time of the first set-up beside them.
template <class Factors, class Real, class Options>
Trial keel_factorisation(const BsrMatrix<Real>& A, Options options) {
  try {
    Trial trial{[&A, context = Context(), M = Factors(Space(), A, options)]() mutable { M.update_values(context, A); }};
    const Context context;
    trial.counters["setup_us"] = 1e6 * median_seconds({[&] { static_cast<void>(Factors(context, A, options)); }});
    return trial;
  } catch (const Error& error) {
    throw Unsuitable(error.what());
  }
}

/// Without a source, the matrix is random blocks on a grid.
template <class Real>
void add_factorisations(const std::string& name, const std::string& source) {
  const auto input = [=]() -> const BsrMatrix<Real>& {
    return input_of_case<BsrMatrix<Real>>([&] {
      return source.empty() ? random_blocks<Real>(3)
                            : detail::as_bsr(tools::MatrixInput(source, {}).load<Real>(Context()));
    });
  };
  add_benchmark("ilu0", name, "keel", [=] { return keel_factorisation<Ilu0<Real>>(input(), Ilu0Options()); });
  for (const auto& peer : peers<Real>().ilu0)
    add_benchmark("ilu0", name, peer.name, [=] { return peer_factorisation(peer, input()); });
  if (source.empty()) return;
  Ic0Options shifting;
  shifting.shift_on_failure = true;
  add_benchmark("ic0", name, "keel", [=] { return keel_factorisation<Ic0<Real>>(input(), shifting); });
}

template <class Real>
constexpr double tolerance = std::is_same_v<Real, float> ? 1e-4 : 1e-8;

template <class Real>
Trial keel_pcg(const SolverInput<Real>& in, Ordering ordering) {
  const auto solve = [&in, ordering, context = Context()] {
    Kokkos::deep_copy(Space(), in.x, Real{});
    return cg(context, SpmvOperator(context, in.A), in.b, in.x, Ic0(context, in.A, {ordering}),
              {20000, tolerance<Real>});
  };
  const SolveResult result = solve();
  if (!result.converged()) throw std::runtime_error(to_string(result.status));
  const double set_up =
      median_seconds({[&in, ordering, context = Context()] { static_cast<void>(Ic0(context, in.A, {ordering})); }});
  return {
      [=] { static_cast<void>(solve()); },
      1,
      0,
      {{"steps", result.iterations}, {"ic0_us", 1e6 * set_up}, {"levels", Ic0(Space(), in.A, {ordering}).levels()}}};
}

/// The colouring that keel itself uses.
template <class Real>
Vector<int> order_by_keel(const Context<>& context, const CsrMatrix<Real>& A) {
  const auto order = detail::allocate<int, detail::DefaultMemory>("order", A.rows());
  detail::sort_by_colour<Space, int, int>(context, detail::blocks_of(A), order.data());
  return order;
}

/// The peer pays for its ordering, analysis and factorisation. It is given its allocations, its fastest SpMV ready to
/// use, and the number of iterations that it needs, so that it never looks at the residual.
template <class Real>
Trial peer_pcg(const Ic0Peer<Real>& peer, const Orderer<Real>& order_of, const SolverInput<Real>& given) {
  const auto reorder = [&given, order_of, context = Context()] {
    return order_of ? permute(context, given.A, order_of(context, given.A)) : given.A;
  };
  const auto in =
      std::make_shared<SolverInput<Real>>(SolverInput<Real>{reorder(), {}, new_vector<Real>(given.A.rows()), given.x});
  spmv(Space(), in->A, Kokkos::subview(tools::filled(Context(), given.A.rows(), 1, Real{1}), Kokkos::ALL, 0), in->b);
  const Factorisation<Real> factors = peer.prepare(extract_triangle(Space(), Triangle::lower, in->A));
  const auto solve_in = [&](int iterations) -> Run {
    return [in, loop = textbook_cg(peers<Real>().spmv.back(), *in, factors.apply, iterations)] {
      Kokkos::deep_copy(Space(), in->x, Real{});
      loop();
    };
  };
  factors.set_up();
  constexpr int limit = 512;
  int fewest = 0;
  for (int step = limit / 2; step > 0; step /= 2)
    fewest += relative_residual(*in, solve_in(fewest + step)) <= tolerance<Real> ? 0 : step;
  if (++fewest == limit) throw std::runtime_error("no convergence");
  const Run set_up = [=] {
    reorder();
    factors.set_up();
  };
  return {[=, solve = solve_in(fewest)] {
            set_up();
            solve();
          },
          1,
          0,
          {{"steps", fewest}, {"ic0_us", 1e6 * median_seconds({set_up})}}};
}

template <class Real>
void add_solves() {
  const auto input = []() -> const SolverInput<Real>& {
    return input_of_case<SolverInput<Real>>([] {
      const auto A = laplace3d7<Real>(Space(), on_gpu ? 128 : 64);
      SolverInput<Real> in{A, {}, new_vector<Real>(A.rows()), new_vector<Real>(A.rows())};
      Kokkos::deep_copy(in.x, 1);
      spmv(Space(), A, in.x, in.b);
      return in;
    });
  };
  const auto add = [](const std::string& name, const auto& prepare) {
    add_benchmark("pcg_ic0", "laplace3d7", name, prepare);
  };
  add("keel", [=] {
    const Trial natural = keel_pcg(input(), Ordering::natural);
    const Trial coloured = keel_pcg(input(), Ordering::multicolour);
    return median_seconds(natural) < median_seconds(coloured) ? natural : coloured;
  });
  add("in_natural_order", [=] { return keel_pcg(input(), Ordering::natural); });
  add("in_colour_order", [=] { return keel_pcg(input(), Ordering::multicolour); });
  for (const Ic0Peer<Real>& peer : peers<Real>().ic0) {
    add(peer.name + "_natural", [=] { return peer_pcg<Real>(peer, nullptr, input()); });
    add(peer.name + "_own_colours", [=] { return peer_pcg<Real>(peer, peer.order, input()); });
    add(peer.name + "_keels_colours", [=] { return peer_pcg<Real>(peer, order_by_keel<Real>, input()); });
  }
}

}  // namespace

void add_preconditioner_benchmarks(const Settings& settings) {
  with_real(settings, [&](auto zero) {
    add_factorisations<decltype(zero)>(settings.matrix.empty() ? "grid3d_b3" : settings.stem(), settings.matrix);
    if (settings.matrix.empty()) add_solves<decltype(zero)>();
  });
}

}  // namespace keel::perf
