#include <keel/detail/multigrid/hierarchy.hpp>
#include <keel/detail/multigrid/inputs.hpp>

namespace keel::detail {

KEEL_INSTANTIATE(build_hierarchy)
KEEL_INSTANTIATE(apply_hierarchy)
KEEL_INSTANTIATE(find_node_layout)
KEEL_INSTANTIATE(gather_nodal_values)
KEEL_INSTANTIATE(copy_near_null)

}  // namespace keel::detail
