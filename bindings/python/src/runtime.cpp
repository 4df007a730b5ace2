#include "runtime.hpp"

#include <nanobind/stl/optional.h>

#include <cstdlib>

namespace keel::python {
namespace {

bool started_kokkos = false;

/// Kokkos's warnings are off, since it would advise OMP_PROC_BIND in every Python program. The user's own choice of a
/// device goes before `device`.
void start_kokkos(std::optional<int> device) {
  if (Kokkos::is_initialized()) return;
  if (std::getenv("KOKKOS_DEVICE_ID") != nullptr) device.reset();
  detail::prepare_host_threads();
#if KOKKOS_VERSION >= 30700
  auto settings = Kokkos::InitializationSettings().set_disable_warnings(true);
  if (device) settings.set_device_id(*device);
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  settings.device_id = device.value_or(-1);
#endif
  Kokkos::initialize(settings);
  started_kokkos = true;
}

/// It keeps the GIL, so that no thread frees an object meanwhile.
void stop_kokkos() {
  if (std::exchange(started_kokkos, false)) Kokkos::finalize();
}

#if defined(KOKKOS_ENABLE_CUDA)
int cuda_device() { return Space().cuda_device(); }

/// The stream of every context, as DLPack numbers it: 1 stands for CUDA's null stream.
std::uintptr_t dlpack_stream() {
  return std::max<std::uintptr_t>(1, reinterpret_cast<std::uintptr_t>(Space().cuda_stream()));
}
#endif

}  // namespace

void bind_runtime(nb::module_& module) {
  module.def("start", &start_kokkos, nb::arg().none(), WithoutGil());
  module.def("stop", &stop_kokkos);
#if defined(KOKKOS_ENABLE_CUDA)
  module.def("device", &cuda_device);
  module.def("stream", &dlpack_stream);
#endif
  module.def("set_interrupt", &detail::set_interrupt);
}

}  // namespace keel::python
