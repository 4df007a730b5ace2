#include <keel/detail/core/usable_space.hpp>

#include <cstdlib>

namespace keel::detail {
namespace {

thread_local bool is_small_work = false;

}  // namespace

SmallWorkScope::SmallWorkScope(Size entries) : was_small_(std::exchange(is_small_work, entries <= 4096)) {}
SmallWorkScope::~SmallWorkScope() { is_small_work = was_small_; }

#if defined(KOKKOS_ENABLE_OPENMP)
namespace {

/// Kokkos keeps its threads' data in an array of this size, and does not check the index.
constexpr int most_threads = 512;

void require_thread_count(const char* source, Size count) {
  if (count > most_threads)
    fail(ErrorCode::invalid_value, "keel", source, " is ", count, ", and Kokkos holds at most ", most_threads);
}

}  // namespace

void prepare_host_threads() {
  if (const char* const asked = std::getenv("KOKKOS_NUM_THREADS"))
    require_thread_count("KOKKOS_NUM_THREADS", std::strtoll(asked, nullptr, 10));
  omp_set_dynamic(0);
  if (omp_get_max_threads() > most_threads) omp_set_num_threads(most_threads);
}

bool runs_on_caller(const Kokkos::OpenMP& /*space*/) { return is_small_work || omp_get_level() > 0; }

void require_usable_threads(const Kokkos::OpenMP& space) {
  if (runs_on_caller(space)) return;
  // NOLINTNEXTLINE(readability-static-accessed-through-instance): it is static before Kokkos 4 alone
  const int threads = space.concurrency();
  require_thread_count("the number of OpenMP threads", threads);
  if (KOKKOS_VERSION >= 40000 || threads == 1) return;
  if (omp_get_dynamic() != 0 || omp_get_max_active_levels() == 0) {
    fail(ErrorCode::invalid_value, "keel", "OpenMP may start fewer threads than the ", threads,
         " that Kokkos 3 counts on; call omp_set_dynamic(0) or unset OMP_DYNAMIC, and allow an active level");
  }
}
#else
void prepare_host_threads() {}
#endif

void require_same_device(const char* routine, int of_stream, int of_kokkos) {
  if (of_stream != of_kokkos) {
    fail(ErrorCode::invalid_value, routine, "the stream is of device ", of_stream,
         ", and keel runs on Kokkos's default device, which is ", of_kokkos);
  }
}

void require_large_enough(const CudaCard& card, int built_capability) {
  if (card.limits.covers(cuda_limits(built_capability))) return;
  fail(ErrorCode::backend_failure, "keel::Context", "keel was built for the multiprocessors of sm_", built_capability,
       ", and those of this ", card.name, " are smaller; build Kokkos for sm_", card.capability,
       ", or keel with -DKEEL_GPU_LIMITS=75, which suits every card");
}

#if defined(KOKKOS_ENABLE_CUDA)
void require_usable_device(const Kokkos::DefaultExecutionSpace& space) {
  require_same_device("keel::Context", space.cuda_device(), Kokkos::DefaultExecutionSpace().cuda_device());
  const cudaDeviceProp& card = space.cuda_device_prop();
  const GpuLimits limits{card.maxThreadsPerMultiProcessor, card.maxBlocksPerMultiProcessor,
                         static_cast<int>(card.sharedMemPerMultiprocessor / 1024)};
  require_large_enough({card.name, 10 * card.major + card.minor, limits}, KEEL_CUDA_CAPABILITY);
}
#elif defined(KOKKOS_ENABLE_HIP)
void require_usable_device(const Kokkos::DefaultExecutionSpace& space) {
  require_same_device("keel::Context", space.hip_device(), Kokkos::DefaultExecutionSpace().hip_device());
}
#endif

}  // namespace keel::detail
