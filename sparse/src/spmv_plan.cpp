#include <keel/detail/spmv_plan.hpp>

namespace keel::detail {

template std::uint64_t fingerprint(const Context<>&, Pattern<std::int32_t, std::int32_t>);
KEEL_INSTANTIATE(plan_spmv)
KEEL_INSTANTIATE(refresh_values)

}  // namespace keel::detail
