// What keel assumes of any GPU.
#pragma once

#include <keel/detail/core/gpu_limits.hpp>

namespace keel::detail {

/// A warp is the threads that exchange registers. A 64-wide AMD wavefront holds two such warps.
inline constexpr int gpu_warp_shift = 5;
inline constexpr int gpu_warp_size = 1 << gpu_warp_shift;

/// For code that serves both forms: on a CPU a warp is one lane.
template <class Space>
inline constexpr int warp_size = on_cpu<Space> ? 1 : gpu_warp_size;

/// The threads of a team, unless its kernel asks for another number.
inline constexpr int team_size = 256;
inline constexpr int warps_per_team = team_size / gpu_warp_size;

/// The scratch that Kokkos and CUDA add to each team's own.
template <int threads>
inline constexpr std::size_t reserved_scratch = std::size_t{8} * threads + 1152;

/// The size of a cache line.
inline constexpr int gpu_line_bytes = 128;

/// Whether teams may wait for each other inside a kernel. Kokkos does not promise it, so it is used where it was tried.
#if defined(KOKKOS_ENABLE_CUDA) || defined(KEEL_FIBERS)
inline constexpr bool gpu_teams_may_wait = true;
#else
inline constexpr bool gpu_teams_may_wait = false;
#endif

template <class Space>
inline constexpr bool teams_may_wait = gpu_teams_may_wait && !on_cpu<Space>;

/// The launch bounds under which `resident` teams of `threads` threads share a multiprocessor. CUDA's second bound
/// counts those teams. HIP's counts wavefronts of 64 threads on each of a compute unit's four execution units.
template <int threads, int resident>
#if defined(KOKKOS_ENABLE_HIP)
using TeamBounds = Kokkos::LaunchBounds<threads, (threads * resident + 4 * 64 - 1) / (4 * 64)>;
#else
using TeamBounds = Kokkos::LaunchBounds<threads, resident>;
#endif

/// The number of threads that a GPU holds at once.
template <class Space>
Size resident_threads([[maybe_unused]] const Space& space) {
#if defined(KEEL_FIBERS)
  return fibers::resident_threads;
#else
  return space.concurrency();
#endif
}

#if defined(KOKKOS_ENABLE_CUDA)
inline Size resident_threads(const Kokkos::Cuda& space) {
  return Size{space.cuda_device_prop().multiProcessorCount} * gpu_limits.threads;
}
#endif

}  // namespace keel::detail
