#include <keel/detail/formats/assemble.hpp>
#include <keel/detail/formats/transpose.hpp>

namespace keel::detail {

template void check_pattern(const Context<>&, const char*, Pattern<std::int32_t, std::int32_t, true>, bool);
template void check_pattern(const Context<>&, const char*, Pattern<std::int32_t, std::int32_t>, bool);
KEEL_INSTANTIATE(group_by_row)
KEEL_INSTANTIATE(transpose_into)
KEEL_INSTANTIATE(sort_triplets)
KEEL_INSTANTIATE(sum_repeats)

}  // namespace keel::detail
