#include <keel/detail/preconditioners/incomplete_factors.hpp>

namespace keel::detail {

template FactorPattern<Kokkos::DefaultExecutionSpace, std::int32_t, std::int32_t> analyse_factors(
    const Context<>&, const char*, BasedPattern<std::int32_t, std::int32_t>, int, bool, Ilu0Options);
KEEL_INSTANTIATE(factor_incompletely)
KEEL_INSTANTIATE(solve_with_factors)

}  // namespace keel::detail
