#include "cases.hpp"
#include "peers.hpp"

#include <keel/cholesky_batched.hpp>

namespace keel::perf {
namespace {

template <class Real>
struct BatchInput {
  Vector<Real> original;
  Vector<Real> entries;
  Matrices<Real> A;
  Vector<int> info;
};

/// Column-major members, one after another. Each triangle stands for a dominant matrix.
template <class Real>
BatchInput<Real> make_batch(Size n, Size count) {
  const auto original = randomised(new_vector<Real>(count * n * n), 1);
  detail::for_each(
      Space(), "diagonals", count * n, KOKKOS_LAMBDA(Size k) { original(k * n + k % n) += static_cast<Real>(n + 1); });
  const auto entries = new_vector<Real>(count * n * n);
  return {original, entries, Matrices<Real>(entries.data(), Kokkos::LayoutStride(count, n * n, n, 1, n, n)),
          new_vector<int>(count)};
}

/// The entries of L L^T that are further from A's than rounding explains.
template <class Real>
Size wrong_entries(const BatchInput<Real>& in, Triangle triangle) {
  const auto factors = detail::triangles_in<Space>("wrong_entries", triangle, in.A).lower;
  auto originals = factors;
  originals.first.data = in.original.data();
  const Size n = factors.first.rows;
  const double bound = 2.0 * static_cast<double>((n + 2) * (n + 2)) * detail::unit_roundoff<Real>;
  return detail::sum_on_host<Size>(
      Context(), "wrong_entries", factors.count * n * n, KOKKOS_LAMBDA(Size position) {
        const Size i = position % n;
        const Size j = position / n % n;
        if (i < j) return 0;
        const auto L = factors.at(position / n / n, n, n);
        double rest = originals.at(position / n / n, n, n)(i, j);
        for (Size k = 0; k <= j; ++k) rest -= static_cast<double>(L(i, k)) * L(j, k);
        return detail::magnitude(rest) <= bound ? 0 : 1;
      });
}

template <class Real>
Trial checked_trial(const BatchInput<Real>& in, Triangle triangle, const Run& factor) {
  const auto reset = [&in] { Kokkos::deep_copy(in.entries, in.original); };
  reset();
  factor();
  if (const Size wrong = wrong_entries(in, triangle); wrong > 0)
    throw std::runtime_error(detail::concatenate(wrong, " entries are wrong"));
  const auto n = static_cast<double>(in.A.extent(1));
  const double triangles = static_cast<double>(in.A.extent(0)) * n * (n + 1);
  return {factor, 1, triangles * sizeof(Real), {}, triangles * (2 * n + 1) / 6, reset};
}

template <class Real>
void add_case(Triangle triangle, Size n) {
  const std::string name = (triangle == Triangle::lower ? "n" : "upper_n") + std::to_string(n);
  const Size count = std::clamp<Size>((Size{1} << 30) / (n * n * sizeof(Real)), 1, on_gpu ? 512000 : 100000);
  const auto input = [=]() -> const BatchInput<Real>& {
    return input_of_case<BatchInput<Real>>([&] { return make_batch<Real>(n, count); });
  };
  add_benchmark("potrf_batched", name, "keel", [=] {
    return checked_trial(input(), triangle,
                         [=, &in = input(), context = Context()] { potrf_batched(context, triangle, in.A, in.info); });
  });
  for (const auto& peer : peers<Real>().potrf_batched) {
    add_benchmark("potrf_batched", name, peer.name,
                  [=] { return checked_trial(input(), triangle, peer.prepare(triangle, input().A)); });
  }
}

}  // namespace

void add_batched_benchmarks(const Settings& settings) {
  const auto usual = on_gpu ? std::vector<Size>{8, 16, 24, 32, 64, 128} : std::vector<Size>{16};
  with_real(settings, [&](auto zero) {
    for (const Size n : settings.sizes.empty() ? usual : settings.sizes)
      add_case<decltype(zero)>(settings.triangles().front(), n);
  });
}

}  // namespace keel::perf
