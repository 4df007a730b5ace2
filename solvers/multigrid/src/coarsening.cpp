#include <keel/detail/multigrid/coarsening.hpp>
#include <keel/detail/multigrid/inputs.hpp>
#include <keel/detail/multigrid/paths.hpp>

namespace keel::detail {

template bool coarsen_along(const Context<>&, LevelPattern, const Ghosts<Kokkos::DefaultExecutionSpace>&, StrongLinks,
                            Reach, Size, Coarsening<Kokkos::DefaultExecutionSpace>&);
template void pick_links(const Context<>&, LevelPattern, LevelPattern, const float*, Partners*);
template Paths<Kokkos::DefaultExecutionSpace> order_paths(const Context<>&, Size, Partners*);
template OwnedPattern<DefaultMemory, int, int> nodal_pattern(const Context<>&, BasedPattern<int, int>, NodeLayout);

}  // namespace keel::detail
