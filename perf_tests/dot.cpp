#include "cases.hpp"
#include "peers.hpp"

#include <keel/level1.hpp>

namespace keel::perf {
namespace {

template <class Real>
struct DotInput {
  Vector<Real> x;
  Vector<Real> y;
  Kokkos::View<Real> result;
};

template <class Real>
Trial checked_trial(const DotInput<Real>& in, const Run& run) {
  const auto n = static_cast<Size>(in.x.size());
  const Real* const x = in.x.data();
  const Real* const y = in.y.data();
  double expected = 0;
  Kokkos::parallel_reduce(
      "reference_dot", Kokkos::RangePolicy<Kokkos::IndexType<Size>>(0, n),
      KOKKOS_LAMBDA(Size i, double& sum) { sum += static_cast<double>(x[i]) * y[i]; }, expected);
  Kokkos::deep_copy(in.result, Real{1e30F});
  run();
  // Roundings of random signs: the partial sums are near sqrt(n), and there are n of them.
  const double result = detail::fetch(Space(), in.result.data());
  if (!(std::abs(result - expected) <= 4 * static_cast<double>(n) * detail::unit_roundoff<Real>)) {
    throw std::runtime_error(detail::concatenate("the result is ", result, " and not ", expected));
  }
  return {run, 10, 2.0 * static_cast<double>(n * sizeof(Real))};
}

template <class Real>
void add_case(Size n) {
  const std::string name = "n" + std::to_string(n);
  const auto input = [=]() -> const DotInput<Real>& {
    return input_of_case<DotInput<Real>>([&] {
      return DotInput<Real>{randomised(new_vector<Real>(n), 1), randomised(new_vector<Real>(n), 2),
                            Kokkos::View<Real>("result")};
    });
  };
  for (const Precision precision : {Precision::plain, Precision::extended}) {
    add_benchmark("dot", name, precision == Precision::plain ? "keel" : "keel_extended", [=] {
      return checked_trial(input(),
                           [=, &in = input(), context = Context()] { dot(context, in.x, in.y, in.result, precision); });
    });
  }
  for (const Level1Peer<Real>& peer : peers<Real>().dot) {
    add_benchmark("dot", name, peer.name, [=] {
      return checked_trial(input(),
                           [&in = input(), level1 = peer.level1()] { level1.dot(in.x, in.y, in.result.data()); });
    });
  }
}

}  // namespace

void add_dot_benchmarks(const Settings& settings) {
  with_real(settings, [&](auto zero) {
    for (const Size n : settings.sizes.empty() ? std::vector{Size{1} << (on_gpu ? 28 : 25)} : settings.sizes) {
      add_case<decltype(zero)>(n);
    }
  });
}

}  // namespace keel::perf
