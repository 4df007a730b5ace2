// The version seam: whatever differs between Kokkos releases, and the traits that keel asks of Kokkos's types.
#pragma once

#include <keel/detail/core/config.hpp>

#include <Kokkos_Core.hpp>

#include <algorithm>
#include <cstdint>
#include <type_traits>

// The tests define KEEL_FIBERS to run the GPU's kernels on the host. See unit_tests/fibers.
#if defined(KEEL_FIBERS)
#include <keel_fibers.hpp>
#endif

// libkeel holds the kernels' entry points compiled for the default space and 32-bit indices. A header names them with
// KEEL_READY_MADE and a source file compiles them with KEEL_INSTANTIATE; other types instantiate from the header.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and template names
#define KEEL_DEFINE_FOR(Scalar, f) \
  template decltype(f<Kokkos::DefaultExecutionSpace, Scalar>) f<Kokkos::DefaultExecutionSpace, Scalar>;
#define KEEL_DECLARE_FOR(Scalar, f) extern KEEL_DEFINE_FOR(Scalar, f)
// NOLINTEND(bugprone-macro-parentheses)
#define KEEL_READY_MADE(f) KEEL_FOR_EACH_SCALAR(KEEL_DECLARE_FOR, f)
#define KEEL_INSTANTIATE(f) KEEL_FOR_EACH_SCALAR(KEEL_DEFINE_FOR, f)

// Marks every function that holds a KOKKOS_LAMBDA. nvcc copies such a lambda through pointers that are private to each
// source file, and are set where it is made. If the function were inlined, the linker could pair one file's making with
// another's copying, which would call a null pointer.
#if defined(__NVCC__)
#define KEEL_LAUNCHER __attribute__((noinline, noclone))
#else
#define KEEL_LAUNCHER
#endif

namespace keel::detail {

using Size = std::int64_t;
using DefaultMemory = Kokkos::DefaultExecutionSpace::memory_space;

/// Host memory that a GPU copies to and from without waiting.
#if defined(KOKKOS_ENABLE_CUDA)
using PinnedMemory = Kokkos::CudaHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP) && KOKKOS_VERSION >= 40000
using PinnedMemory = Kokkos::HIPHostPinnedSpace;
#elif defined(KOKKOS_ENABLE_HIP)
using PinnedMemory = Kokkos::Experimental::HIPHostPinnedSpace;
#else
using PinnedMemory = Kokkos::HostSpace;
#endif

/// The memory of a Context or of an execution space.
template <class Where>
using MemoryOf = typename Where::memory_space;

template <class Space, class Memory>
inline constexpr bool reaches = static_cast<bool>(Kokkos::SpaceAccessibility<Space, Memory>::accessible);

template <class Space>
inline constexpr bool in_host_memory = reaches<Space, Kokkos::HostSpace>;

/// Whether an algorithm takes its form for CPUs, and not that for GPUs.
template <class Space>
#if defined(KEEL_FIBERS)
inline constexpr bool on_cpu = false;
#else
inline constexpr bool on_cpu = in_host_memory<Space>;
#endif

template <class Where, class... Containers>
inline constexpr bool can_access =
    std::conjunction_v<std::bool_constant<reaches<typename Where::execution_space, MemoryOf<Containers>>>...>;

/// The rank of a View; -1 for any other type.
template <class T, class = void>
inline constexpr int view_rank = -1;
template <class T>
inline constexpr int view_rank<T, std::enable_if_t<Kokkos::is_view<T>::value>> = int(T::rank);

template <class View>
using ValueOf = typename View::non_const_value_type;

template <class T, class Memory>
using Unmanaged = Kokkos::View<T*, Memory, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// A View with the same address and extent that shares its ownership. Kokkos has no casts, and its releases have no
/// constructor in common that takes an owner. In all of them the two types have one layout, so the Views trade their
/// bytes.
template <class T, class From, class Memory>
Kokkos::View<T*, Memory> with_items_of(Kokkos::View<From*, Memory> view) {
  Kokkos::View<T*, Memory> result;
  static_assert(sizeof(result) == sizeof(view));
  auto* const bytes = reinterpret_cast<unsigned char*>(&view);
  std::swap_ranges(bytes, bytes + sizeof(view), reinterpret_cast<unsigned char*>(&result));
  return result;
}

template <class T, class Memory>
Kokkos::View<T*, Memory> without_const(const Kokkos::View<const T*, Memory>& view) {
  return with_items_of<T>(view);
}

/// Without this hint Kokkos passes a large functor through a constant buffer that all streams share, and blocks.
template <class Policy>
auto light_weight(const Policy& policy) {
  return Kokkos::Experimental::require(policy, Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

}  // namespace keel::detail
