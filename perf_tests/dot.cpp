#include "cases.hpp"
#include "peers.hpp"

#include <keel/level1.hpp>

namespace keel::perf {
namespace {

template <class Scalar>
struct DotInput {
  Vector<Scalar> x;
  Vector<Scalar> y;
  Kokkos::View<Scalar> result;
};

template <class Scalar>
Trial checked_trial(const DotInput<Scalar>& in, const Run& run) {
  const auto n = static_cast<Size>(in.x.size());
  const Scalar* const x = in.x.data();
  const Scalar* const y = in.y.data();
  Wide<Scalar> expected = 0;
  Kokkos::parallel_reduce(
      "reference_dot", Kokkos::RangePolicy<Kokkos::IndexType<Size>>(0, n),
      KOKKOS_LAMBDA(Size i, Wide<Scalar> & sum) { sum += detail::conjugate(wide(x[i])) * wide(y[i]); }, expected);
  Kokkos::deep_copy(in.result, Scalar{1e30F});
  run();
  // Roundings of random signs: the partial sums are near sqrt(n), and there are n of them.
  const auto result = wide(detail::fetch(Space(), in.result.data()));
  if (!(detail::magnitude(result - expected) <= 4 * static_cast<double>(n) * rounding<Scalar>)) {
    throw std::runtime_error(detail::concatenate("the result is off by ", detail::magnitude(result - expected)));
  }
  return {run, 10, 2.0 * static_cast<double>(n * sizeof(Scalar))};
}

template <class Scalar>
void add_case(Size n) {
  const std::string name = "n" + std::to_string(n);
  const auto input = [=]() -> const DotInput<Scalar>& {
    return input_of_case<DotInput<Scalar>>([&] {
      return DotInput<Scalar>{randomised(new_vector<Scalar>(n), 1), randomised(new_vector<Scalar>(n), 2),
                              Kokkos::View<Scalar>("result")};
    });
  };
  for (const Precision precision : {Precision::plain, Precision::extended}) {
    add_benchmark("dot", name, precision == Precision::plain ? "keel" : "keel_extended", [=] {
      return checked_trial(input(),
                           [=, &in = input(), context = Context()] { dot(context, in.x, in.y, in.result, precision); });
    });
  }
  for (const Level1Peer<Scalar>& peer : peers<Scalar>().dot) {
    add_benchmark("dot", name, peer.name, [=] {
      return checked_trial(input(),
                           [&in = input(), level1 = peer.level1()] { level1.dot(in.x, in.y, in.result.data()); });
    });
  }
}

}  // namespace

void add_dot_benchmarks(const Settings& settings) {
  with_scalar(settings, [&](auto zero) {
    for (const Size n : settings.sizes.empty() ? std::vector{Size{1} << (on_gpu ? 28 : 25)} : settings.sizes) {
      add_case<decltype(zero)>(n);
    }
  });
}

}  // namespace keel::perf
