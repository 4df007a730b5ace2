#include <keel/bsr_conversions.hpp>
#include <keel/detail/formats/analysed_pattern.hpp>

namespace keel::detail {

template void transpose_pattern(const Context<>&, BasedPattern<std::int32_t, std::int32_t>,
                                CsrOutput<std::int32_t, std::int32_t, std::int32_t>);
template std::uint64_t hash_of(const Context<>&, BasedPattern<std::int32_t, std::int32_t>);
KEEL_INSTANTIATE(gather_blocks)
KEEL_INSTANTIATE(spread_blocks)
KEEL_INSTANTIATE(spread_over_pattern)

}  // namespace keel::detail
