#include <keel/direct.hpp>

namespace keel::detail {

template FrontPlan<Kokkos::DefaultExecutionSpace> plan_fronts(const Kokkos::DefaultExecutionSpace&,
                                                              const EliminationOrder&, const Tiling&, int);
KEEL_INSTANTIATE(with_both_triangles)
KEEL_INSTANTIATE(analyse_direct)
KEEL_INSTANTIATE(factor_values)
KEEL_INSTANTIATE(apply_factors)
KEEL_INSTANTIATE(null_vectors_of)
KEEL_INSTANTIATE(estimate_condition)
KEEL_INSTANTIATE(log_determinant_of)
KEEL_INSTANTIATE(solve_checked)

}  // namespace keel::detail
