// The backend seam for a GPU's runtime: second instances, events between instances, and copies of blocks.
// CUDA and HIP differ in a prefix alone. A host space runs its work at once, so there these come to little.
#pragma once

#include <keel/context.hpp>
#include <keel/detail/core/memory_limits.hpp>
#include <keel/detail/core/span.hpp>

#include <cstring>

#if defined(KOKKOS_ENABLE_CUDA)
#define KEEL_GPU(name) cuda##name
#define KEEL_STREAM_OF(space) (space).cuda_stream()
#elif defined(KOKKOS_ENABLE_HIP)
#define KEEL_GPU(name) hip##name
#define KEEL_STREAM_OF(space) (space).hip_stream()
#endif

namespace keel::detail {

template <class Space, bool = in_host_memory<Space>>
struct Runtime {
  static Space on_stream(const char* routine, const void* /*stream*/) {
    fail(ErrorCode::invalid_value, routine, "a stream was given, and ", Space::name(), " has none");
  }

  static void wait_for(const Space& /*waiting*/, const Space& earlier) { earlier.fence(); }

  template <class T>
  static void copy_columns(const Space& space, DenseSpan<const T> from, DenseSpan<T> to) {
    space.fence();
    for (Size j = 0; j < to.cols; ++j) std::copy_n(&from(0, j), to.rows, &to(0, j));
  }

  static void set_bytes(const Space& space, void* data, int value, std::size_t bytes) {
    space.fence();
    std::memset(data, value, bytes);
  }

  static std::size_t available_bytes() { return available_host_bytes(); }

  static ContextPair<Space> with_second(const Context<Space>& context) { return {context, context}; }
};

#if defined(KEEL_GPU)
template <class Space>
struct Runtime<Space, false> {
  static void check(KEEL_GPU(Error_t) error) {
    if (error != KEEL_GPU(Success)) fail(ErrorCode::backend_failure, Space::name(), KEEL_GPU(GetErrorString)(error));
  }

  /// Kokkos 3 takes any stream for one of its own device. CUDA's runtime can tell from 12.8 on.
  static Space on_stream([[maybe_unused]] const char* routine, void* stream) {
    const auto typed = static_cast<KEEL_GPU(Stream_t)>(stream);
#if defined(KOKKOS_ENABLE_HIP)
    require_same_device(routine, hipGetStreamDeviceId(typed), Space().hip_device());
#elif CUDART_VERSION >= 12080
    int device = 0;
    check(cudaStreamGetDevice(typed, &device));
    require_same_device(routine, device, Space().cuda_device());
#endif
    return Space(typed);
  }

  /// Later work on `waiting` follows the work that `earlier` has now. The host does not wait.
  static void wait_for(const Space& waiting, const Space& earlier) {
    if (KEEL_STREAM_OF(waiting) == KEEL_STREAM_OF(earlier)) return;
    KEEL_GPU(Event_t) event = nullptr;
    check(KEEL_GPU(EventCreateWithFlags)(&event, KEEL_GPU(EventDisableTiming)));
    check(KEEL_GPU(EventRecord)(event, KEEL_STREAM_OF(earlier)));
    check(KEEL_GPU(StreamWaitEvent)(KEEL_STREAM_OF(waiting), event, 0));
    check(KEEL_GPU(EventDestroy)(event));
  }

  /// Between any two memories. The columns are contiguous.
  template <class T>
  static void copy_columns(const Space& space, DenseSpan<const T> from, DenseSpan<T> to) {
    check(KEEL_GPU(Memcpy2DAsync)(to.data, max(to.col_stride, to.rows) * sizeof(T), from.data,
                                  max(from.col_stride, to.rows) * sizeof(T), to.rows * sizeof(T), to.cols,
                                  KEEL_GPU(MemcpyDefault), KEEL_STREAM_OF(space)));
  }

  static void set_bytes(const Space& space, void* data, int value, std::size_t bytes) {
    check(KEEL_GPU(MemsetAsync)(data, value, bytes, KEEL_STREAM_OF(space)));
  }

  static std::size_t available_bytes() {
    std::size_t free = 0;
    std::size_t total = 0;
    check(KEEL_GPU(MemGetInfo)(&free, &total));
    return free;
  }

  /// A context on a stream of its own, whose kernels go ahead of other streams'.
  class Urgent {
    using Stream = std::remove_pointer_t<KEEL_GPU(Stream_t)>;

    static std::shared_ptr<Stream> new_stream() {
      int lowest = 0;
      int highest = 0;
      Stream* stream = nullptr;
      check(KEEL_GPU(DeviceGetStreamPriorityRange)(&lowest, &highest));
      check(KEEL_GPU(StreamCreateWithPriority)(&stream, KEEL_GPU(StreamNonBlocking), highest));
      return {stream, KEEL_GPU(StreamDestroy)};
    }

    std::shared_ptr<Stream> stream_ = new_stream();

   public:
    explicit Urgent(const Space& /*beside*/) : context(Space(stream_.get())) {}
    Context<Space> context;
  };

  /// The second context is made once, and kept in the first.
  static ContextPair<Space> with_second(const Context<Space>& context) {
    return {context, Workspace(context).template attached<Urgent>().context};
  }
};
#endif

/// Later work on each context follows the work that the other has now.
template <class Space>
void join(const ContextPair<Space>& contexts) {
  Runtime<Space>::wait_for(contexts.first.space(), contexts.second.space());
  Runtime<Space>::wait_for(contexts.second.space(), contexts.first.space());
}

}  // namespace keel::detail
