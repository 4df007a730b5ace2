#include <keel/detail/krylov/pace.hpp>

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

namespace keel::test {
namespace {

/// The iteration at which a method with these residuals gives way, or 0 if it reaches 1e-8.
int gives_way_at(double rival, const std::function<double(int)>& residual) {
  detail::Pace pace(rival);
  for (int k = 1; residual(k) > 1e-8; ++k) {
    pace.note(residual(k));
    if (k >= pace.next_verdict() && pace.too_slow_for(1e-8)) return k;
  }
  return 0;
}

TEST(Pace, CostsLittleMoreThanTheBetterOfTwoMethodsAtAnySteadyRate) {
  for (const int rival : {40, 400, 4000}) {
    for (int needed = 5; needed < 100 * rival; needed += needed / 4) {
      const int spent = gives_way_at(rival, [&](int k) { return std::pow(1e-8, 1.0 * k / needed); });
      EXPECT_LE(spent > 0 ? spent + rival : needed, 1.3 * std::min(needed, rival)) << needed << " against " << rival;
    }
  }
}

TEST(Pace, BearsARiseAndNoiseButNotACreep) {
  EXPECT_EQ(gives_way_at(1000, [](int k) { return std::pow(10, k < 60 ? k / 20.0 : 3 - (k - 60) / 40.0); }), 0);
  EXPECT_EQ(gives_way_at(400, [](int k) { return std::pow(0.93, k) * (k % 7 == 2 ? 300 : 1); }), 0);
  EXPECT_EQ(gives_way_at(400, [](int /*k*/) { return 1.0; }), 100);
  EXPECT_NEAR(gives_way_at(400, [](int k) { return 1e-8 * (1 + 1e5 / k / k); }), 600, 80);
}

}  // namespace
}  // namespace keel::test
