#include <keel/detail/fingerprint.hpp>
#include <keel/detail/spmv_plan.hpp>

namespace keel::detail {

template std::uint64_t hash_of(const Context<>&, BlockPattern<std::int32_t, std::int32_t>);
KEEL_INSTANTIATE(plan_spmv)
KEEL_INSTANTIATE(refresh_values)

}  // namespace keel::detail
