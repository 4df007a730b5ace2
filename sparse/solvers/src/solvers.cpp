#include <keel/detail/bicgstab.hpp>
#include <keel/detail/cg.hpp>

namespace keel::detail {

KEEL_INSTANTIATE(product_dots)
KEEL_INSTANTIATE(solve_by_cg)
KEEL_INSTANTIATE(solve_by_bicgstab)

}  // namespace keel::detail
