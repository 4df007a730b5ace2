// The settings in which a space would hang or compute wrongly. Each is refused by name.
#pragma once

#include <keel/detail/core/checks.hpp>
#include <keel/detail/core/gpu_limits.hpp>

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "keel needs Volta or a later NVIDIA GPU, whose threads make progress independently"
#endif

namespace keel::detail {

/// Sets OpenMP up so that Kokkos can start on it: with a fixed number of threads, and no more than its pool holds.
/// It is for whoever is about to initialise Kokkos.
void prepare_host_threads();

/// Kokkos 3 shares work among all the threads of its pool, whether or not OpenMP has started them.
template <class Space>
void require_usable_threads(const Space& /*space*/) {}

/// Whether the calling thread must do the work itself. Inside a parallel region, Kokkos 5 aborts on a launch.
template <class Space>
bool runs_on_caller(const Space& /*space*/) {
  return false;
}

/// While it lasts, the calling thread does the host's work itself, if that is on so few entries that waking the other
/// threads would take longer.
class SmallWorkScope {
 public:
  explicit SmallWorkScope(Size entries);
  SmallWorkScope(const SmallWorkScope&) = delete;
  SmallWorkScope& operator=(const SmallWorkScope&) = delete;
  ~SmallWorkScope();

 private:
  bool was_small_;
};

/// keel allocates on Kokkos's default device, so a stream of another would read memory that it cannot reach. A card
/// may also run code that was compiled for a larger one, whose launches Kokkos would then refuse.
template <class Space>
void require_usable_device(const Space& /*space*/) {}

void require_same_device(const char* routine, int of_stream, int of_kokkos);

struct CudaCard {
  const char* name;
  int capability;
  GpuLimits limits;
};

void require_large_enough(const CudaCard& card, int built_capability);

#if defined(KOKKOS_ENABLE_OPENMP)
void require_usable_threads(const Kokkos::OpenMP& space);
bool runs_on_caller(const Kokkos::OpenMP& space);
#endif

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
void require_usable_device(const Kokkos::DefaultExecutionSpace& space);
#endif

}  // namespace keel::detail
