#include "support/vectors.hpp"

#include <keel/detail/core/launch.hpp>

namespace keel::test {
namespace {

using detail::cuda_limits;

constexpr int capabilities[] = {70, 72, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121};

TEST(GpuLimits, ThreadsTeamsAndScratchEachBoundTheResidentTeams) {
  const std::map<int, std::array<int, 3>> fitting{
      {70, {8, 32, 2}}, {75, {4, 16, 1}},  {80, {8, 32, 4}},  {86, {6, 16, 2}},  {87, {6, 16, 4}},  {89, {6, 24, 2}},
      {90, {8, 32, 5}}, {100, {8, 32, 5}}, {103, {8, 32, 5}}, {110, {6, 24, 5}}, {120, {6, 24, 2}}, {121, {6, 24, 2}}};
  for (const auto& [capability, expected] : fitting) {
    const detail::GpuLimits limits = cuda_limits(capability);
    const std::array found{limits.fitting_teams(256, 1024), limits.fitting_teams(32, 1024),
                           limits.fitting_teams(64, 40960)};
    EXPECT_EQ(found, expected) << capability;
  }
}

TEST(GpuLimits, ABuildForAnUnknownCardRunsOnEveryCard) {
  for (const int capability : capabilities) {
    for (const int built : {0, 75, 130})
      EXPECT_NO_THROW(detail::require_large_enough({"card", capability, cuda_limits(capability)}, built));
  }
}

TEST(GpuLimits, ASmallerCardIsRefusedByName) {
  const auto on_l4 = [](int built) { detail::require_large_enough({"NVIDIA L4", 89, {1536, 24, 100}}, built); };
  EXPECT_TRUE(refuses(ErrorCode::backend_failure,
                      "sm_80, and those of this NVIDIA L4 are smaller; build Kokkos for sm_89", [&] { on_l4(80); }));
  EXPECT_TRUE(refuses(ErrorCode::backend_failure, "sm_87", [&] { on_l4(87); }));
  EXPECT_NO_THROW(on_l4(86));
}

template <int threads, int scratch_items>
struct CountThreads {
  using Scratch = int[scratch_items];
  int* count;

  KOKKOS_FUNCTION void operator()(const detail::Team<Space, Scratch>& /*team*/) const {
    detail::atomic_increment(count);
  }

  /// The threads of three teams whose kernel asks for a hundred on each multiprocessor.
  template <class Where>
  static int of_greedy_launch(const Where& space) {
    const auto counter = view_of<int>({0});
    if constexpr (!detail::on_cpu<Where>)
      detail::for_each_team<Scratch, 100, threads>(space, "greedy", 3, CountThreads{counter.data()});
    return items_of(counter)[0];
  }
};

TEST(GpuLimits, AKernelThatAsksForTooManyTeamsStillLaunches) {
  if (detail::on_cpu<Space>) GTEST_SKIP() << "a CPU has no teams";
  EXPECT_EQ((CountThreads<32, 1>::of_greedy_launch(Space())), 3 * 32);
  EXPECT_EQ((CountThreads<256, 1>::of_greedy_launch(Space())), 3 * 256);
  EXPECT_EQ((CountThreads<64, 10000>::of_greedy_launch(Space())), 3 * 64);
}

#if defined(KOKKOS_ENABLE_CUDA)
TEST(GpuLimits, TheTableAgreesWithThisCard) {
  const cudaDeviceProp card = Space().cuda_device_prop();
  const int capability = 10 * card.major + card.minor;
  if (std::count(std::begin(capabilities), std::end(capabilities), capability) == 0) GTEST_SKIP() << "it is not there";
  EXPECT_EQ(cuda_limits(capability).threads, card.maxThreadsPerMultiProcessor);
  EXPECT_EQ(cuda_limits(capability).teams, card.maxBlocksPerMultiProcessor);
  EXPECT_EQ(std::size_t{1024} * cuda_limits(capability).scratch, card.sharedMemPerMultiprocessor);
}
#endif

}  // namespace
}  // namespace keel::test
