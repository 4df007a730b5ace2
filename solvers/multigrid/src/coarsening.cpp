#include <keel/detail/multigrid/coarsening.hpp>
#include <keel/detail/multigrid/inputs.hpp>

namespace keel::detail {

template bool coarsen_along(const Context<>&, LevelPattern, const Ghosts<Kokkos::DefaultExecutionSpace>&, StrongLinks,
                            Size, Coarsening<Kokkos::DefaultExecutionSpace>&);
template OwnedPattern<DefaultMemory, int, int> nodal_pattern(const Context<>&, BasedPattern<int, int>, int);

}  // namespace keel::detail
