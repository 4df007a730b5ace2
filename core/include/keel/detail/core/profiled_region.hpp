#pragma once

#include <keel/detail/core/kokkos.hpp>

namespace keel::detail {

/// Names a scope for Kokkos's profiling tools.
class ProfiledRegion {
 public:
  explicit ProfiledRegion(const char* name) { Kokkos::Profiling::pushRegion(name); }
  ProfiledRegion(const ProfiledRegion&) = delete;
  ProfiledRegion& operator=(const ProfiledRegion&) = delete;
  ~ProfiledRegion() { Kokkos::Profiling::popRegion(); }
};

}  // namespace keel::detail
