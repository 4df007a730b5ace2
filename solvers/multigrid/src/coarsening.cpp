#include <keel/detail/multigrid/coarsening.hpp>
#include <keel/detail/multigrid/inputs.hpp>

namespace keel::detail {

template std::optional<Coarsening<Kokkos::DefaultExecutionSpace>> coarsen_along(
    const Context<>&, const char*, LevelPattern, const Ghosts<Kokkos::DefaultExecutionSpace>&, StrongLinks, Size);
template OwnedPattern<DefaultMemory, int, int> nodal_pattern(const Context<>&, BasedPattern<int, int>, int);

}  // namespace keel::detail
