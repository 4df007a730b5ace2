// What every test needs: the scalar types, vectors on both sides, random values and a matcher for errors.
#pragma once

#include <keel/context.hpp>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <random>
#include <vector>

namespace keel::test {

using detail::RealOf;
using detail::Size;
using Space = Kokkos::DefaultExecutionSpace;
using testing::ElementsAre;
using testing::HasSubstr;

/// Whether the GPU's kernels run on the host, where they are slow.
inline constexpr bool on_fibers = detail::in_host_memory<Space> && !detail::on_cpu<Space>;

template <class Unused, class... Scalars>
using AllButFirst = testing::Types<Scalars...>;
#define KEEL_LIST(Scalar, unused) , Scalar
using Scalars = AllButFirst<void KEEL_FOR_EACH_SCALAR(KEEL_LIST, )>;

template <class Scalar>
struct WithContext : testing::Test {
  Context<> context;
};

/// With KEEL_TEST_EVERY=N, a test's sweep takes every Nth case, which suits a slow checker. It starts at the case
/// KEEL_TEST_OFFSET modulo N, counted from 0.
inline bool skips_case() {
  const auto setting = [](const char* name, int least) {
    const char* const text = std::getenv(name);
    return text == nullptr ? least : std::max(std::stoi(text), least);
  };
  static const int every = setting("KEEL_TEST_EVERY", 1);
  static const int offset = setting("KEEL_TEST_OFFSET", 0) % every;
  static std::map<const testing::TestInfo*, int> cases;
  return cases[testing::UnitTest::GetInstance()->current_test_info()]++ % every != offset;
}

template <class Scalar>
inline const Scalar nan = std::numeric_limits<RealOf<Scalar>>::quiet_NaN();
template <class Scalar>
inline const Scalar inf = std::numeric_limits<RealOf<Scalar>>::infinity();
/// For places that must keep their bits. It signals, since a quiet NaN comes through a stray `x -= y` unchanged.
template <class Scalar>
inline const Scalar poison = std::numeric_limits<RealOf<Scalar>>::signaling_NaN();

/// A real Scalar drops the imaginary part.
template <class Scalar>
Scalar number(double real, double imag = 0) {
  return detail::from_parts<Scalar>(static_cast<RealOf<Scalar>>(real), static_cast<RealOf<Scalar>>(imag));
}

template <class Scalar>
std::vector<Scalar> numbers(const std::vector<double>& reals) {
  std::vector<Scalar> result;
  result.reserve(reals.size());
  for (const double real : reals) result.push_back(number<Scalar>(real));
  return result;
}

template <class T>
Kokkos::View<T*> view_of(const std::vector<T>& items) {
  return detail::from_vector(Space(), "test", items);
}

template <class Scalar>
Kokkos::View<Scalar*> vector_of(const std::vector<double>& reals) {
  return view_of(numbers<Scalar>(reals));
}

/// Everything in the View's span, gaps included.
template <class View>
std::vector<detail::ValueOf<View>> items_of(const View& view) {
  std::vector<detail::ValueOf<View>> items(view.span());
  detail::transfer<Kokkos::HostSpace, detail::MemoryOf<View>>(Space(), items.data(), view.data(), view.span());
  return items;
}

/// Every `stride`-th item of `all`.
template <class T>
Kokkos::View<T*, Kokkos::LayoutStride> strided(const Kokkos::View<T*>& all, Size stride) {
  return Kokkos::View<T*, Kokkos::LayoutStride>(all.data(), Kokkos::LayoutStride(all.size() / stride, stride));
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  Size below(Size limit) { return std::uniform_int_distribution<Size>(0, limit - 1)(engine_); }

  /// Each part is uniform on (-1, 1), times a power of two within `spread` of zero.
  template <class Scalar>
  std::vector<Scalar> values(Size count, int spread = 0) {
    const auto part = [&] {
      const int exponent = static_cast<int>(below(2 * spread + 1)) - spread;
      return std::ldexp(std::uniform_real_distribution<double>(-1, 1)(engine_), exponent);
    };
    std::vector<Scalar> result(count);
    for (Scalar& value : result) {
      const double real = part();
      value = number<Scalar>(real, part());
    }
    return result;
  }

 private:
  std::mt19937_64 engine_;
};

/// Succeeds if `call` throws an Error with this code, whose message holds `text`.
template <class Call>
testing::AssertionResult refuses(ErrorCode code, const std::string& text, const Call& call) {
  try {
    static_cast<void>(call());
  } catch (const Error& error) {
    if (error.code() == code && std::string(error.what()).find(text) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "code " << static_cast<int>(error.code()) << ", \"" << error.what()
                                       << "\"; expected \"" << text << '"';
  }
  return testing::AssertionFailure() << "nothing was thrown; expected \"" << text << '"';
}

/// What Kokkos reports to its profiling tools during a call.
struct Activity {
  int allocations;
  int copies;
  int kernels;
};

template <class Call>
Activity activity_of(const Call& call) {
  namespace tools = Kokkos::Tools::Experimental;
  static Activity seen;
  seen = {};
  // Kokkos 4 reports an allocation of no bytes for each launch of teams.
  tools::set_allocate_data_callback([](auto, auto, auto, auto bytes) { seen.allocations += bytes > 0 ? 1 : 0; });
  tools::set_begin_deep_copy_callback([](auto, auto, auto, auto, auto, auto, auto) { ++seen.copies; });
  tools::set_begin_parallel_for_callback([](auto, auto, auto) { ++seen.kernels; });
  static_cast<void>(call());
  tools::set_allocate_data_callback(nullptr);
  tools::set_begin_deep_copy_callback(nullptr);
  tools::set_begin_parallel_for_callback(nullptr);
  return seen;
}

}  // namespace keel::test
