// Where work runs. The argument `where` of every routine is a Context, or a bare execution space.
#pragma once

#include <keel/detail/core/arena.hpp>
#include <keel/detail/core/interrupt.hpp>
#include <keel/detail/core/usable_space.hpp>

#include <memory>

namespace keel {

/// Where work runs: an execution space instance, and the temporary memory of the calls on it.
/// Copies share that memory, so a context and its copies serve one thread at a time.
/// Every routine also accepts a bare execution space, and then allocates and fences as it needs.
template <class Space = Kokkos::DefaultExecutionSpace>
class Context {
  static_assert(Kokkos::is_execution_space<Space>::value, "keel: expected a Context or an execution space");

 public:
  using execution_space = Space;
  using memory_space = typename Space::memory_space;

  /// The workspace grows on first use: a repeated call allocates nothing. A GPU's instance must be of Kokkos's default
  /// device.
  /// Errors: invalid_value for an instance of another device, or for OpenMP threads that Kokkos cannot use;
  /// backend_failure for a card whose multiprocessors are smaller than those that keel was built for.
  explicit Context(const Space& space = Space()) : arena_(std::make_shared<detail::Arena<Space>>(space)) {
    detail::require_usable_threads(space);
    detail::require_usable_device(space);
  }

  /// A move copies, so that no context is ever empty.
  Context(const Context&) = default;
  Context& operator=(const Context&) = default;

  /// Takes its workspace from the caller's buffer, and allocates only what does not fit in it.
  Context(const Space& space, const Kokkos::View<char*, memory_space>& buffer) : Context(space) {
    arena_->adopt(buffer);
  }

  /// The instance on which all work is ordered.
  [[nodiscard]] const Space& space() const { return arena_->space(); }
  /// Waits until the space has finished its work.
  void fence() const { space().fence(); }

  /// The size of a buffer that would have served every call so far.
  [[nodiscard]] std::size_t peak_workspace() const { return arena_->peak(); }

  /// Waits for the space, and frees the workspace that the context allocated.
  void release_workspace() const { arena_->release(); }

 private:
  friend class detail::Workspace<Space>;
  std::shared_ptr<detail::Arena<Space>> arena_;
};

/// Two contexts, for a routine that overlaps two streams of work. The work is ordered on the first, and the second is
/// only borrowed. They may be the same.
template <class Space = Kokkos::DefaultExecutionSpace>
struct ContextPair {
  using execution_space = Space;
  using memory_space = typename Space::memory_space;
  Context<Space> first;
  Context<Space> second;
};
template <class Space>
ContextPair(Context<Space>, Context<Space>) -> ContextPair<Space>;

}  // namespace keel
