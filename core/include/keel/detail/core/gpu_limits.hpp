// The table of what each architecture's multiprocessors hold. It bounds every launch of teams.
#pragma once

#include <keel/detail/core/scalar.hpp>

namespace keel::detail {

/// What one multiprocessor holds at once.
struct GpuLimits {
  int threads;
  int teams;
  int scratch;  ///< In KiB.

  /// How many teams of this size fit, each with so many bytes of scratch.
  [[nodiscard]] constexpr int fitting_teams(int team_threads, std::size_t bytes) const {
    return min(min(teams, threads / team_threads), static_cast<int>(std::size_t{1024} * scratch / bytes));
  }

  [[nodiscard]] constexpr bool covers(const GpuLimits& other) const {
    return threads >= other.threads && teams >= other.teams && scratch >= other.scratch;
  }
};

/// The limits of an NVIDIA card, by its compute capability: 86 stands for 8.6. An unknown one gets the least of them.
constexpr GpuLimits cuda_limits(int capability) {
  switch (capability) {
    case 70:
    case 72: return {2048, 32, 96};
    case 80: return {2048, 32, 164};
    case 86: return {1536, 16, 100};
    case 87: return {1536, 16, 164};
    case 89:
    case 120:
    case 121: return {1536, 24, 100};
    case 90:
    case 100:
    case 103: return {2048, 32, 228};
    case 110: return {1536, 24, 228};
    case 75:
    default: return {1024, 16, 64};
  }
}

/// The limits that this build keeps to.
#if defined(KOKKOS_ENABLE_HIP)
inline constexpr GpuLimits gpu_limits{2048, 32, 64};
#else
inline constexpr GpuLimits gpu_limits = cuda_limits(KEEL_CUDA_CAPABILITY);
#endif

/// What one team may have on any of these cards. The scratch is in KiB.
inline constexpr int most_team_threads = 1024;
inline constexpr std::size_t most_team_scratch = 48;

}  // namespace keel::detail
