// What the peers from CUDA's libraries share. They run on the default instance's stream.
#pragma once

#include "../peers.hpp"

#include <library_types.h>

namespace keel::perf {

template <class Status>
void check(Status status) {
  if (status != 0) throw std::runtime_error(detail::concatenate("a CUDA library gave status ", status));
}

/// Owns what `create(&handle, arguments...)` makes.
template <class Handle, class... Parameters, class Status, class Destroy, class... Arguments>
std::shared_ptr<Handle> owned(Status (*create)(Handle**, Parameters...), Destroy destroy, Arguments... arguments) {
  Handle* handle = nullptr;
  check(create(&handle, arguments...));
  return {handle, destroy};
}

template <class Real>
constexpr cudaDataType type_of = std::is_same_v<Real, float> ? CUDA_R_32F : CUDA_R_64F;

}  // namespace keel::perf
