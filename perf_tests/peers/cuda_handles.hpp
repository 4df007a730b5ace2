// What the peers from CUDA's libraries share. They run on the default instance's stream.
#pragma once

#include "../peers.hpp"

#include <cuComplex.h>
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

/// An argument as the libraries declare it: they have complex types of their own.
template <class T>
auto native(T argument) {
  using Item = std::remove_const_t<std::remove_pointer_t<T>>;
  if constexpr (detail::is_complex<Item>) {
    return reinterpret_cast<std::conditional_t<sizeof(Item) == 8, cuComplex, cuDoubleComplex>*>(
        const_cast<Item*>(argument));
  } else {
    return argument;
  }
}

template <class Function, class... Arguments>
void call_native(Function function, Arguments... arguments) {
  check(function(native(arguments)...));
}

template <class Scalar>
constexpr cudaDataType type_of = detail::is_complex<Scalar> ? (sizeof(Scalar) == 8 ? CUDA_C_32F : CUDA_C_64F)
                                                            : (sizeof(Scalar) == 4 ? CUDA_R_32F : CUDA_R_64F);

}  // namespace keel::perf
