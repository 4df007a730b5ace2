#include <keel/detail/multigrid/spectrum.hpp>

namespace keel::detail {

KEEL_INSTANTIATE(apply_sweep)
KEEL_INSTANTIATE(estimate_spectrum)

}  // namespace keel::detail
