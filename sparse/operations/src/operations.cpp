#include <keel/detail/operations/fixed_unknowns.hpp>
#include <keel/detail/operations/hermitian.hpp>
#include <keel/detail/operations/merged_sum.hpp>
#include <keel/detail/operations/rearrange.hpp>

namespace keel::detail {

template Size merge_patterns(const Context<>&, BasedPattern<std::int32_t, std::int32_t>,
                             BasedPattern<std::int32_t, std::int32_t>, MergeArrays<std::int32_t>);
template void merged_offsets(const Context<>&, BasedPattern<std::int32_t, std::int32_t>,
                             BasedPattern<std::int32_t, std::int32_t>, MergeArrays<std::int32_t>, Size, std::int32_t*);
KEEL_INSTANTIATE(merged_sum)
KEEL_INSTANTIATE(select_entries)
KEEL_INSTANTIATE(copy_diagonal)
KEEL_INSTANTIATE(permute_entries)
KEEL_INSTANTIATE(extract_entries)
KEEL_INSTANTIATE(scale_entries)
KEEL_INSTANTIATE(fix_unknowns)
KEEL_INSTANTIATE(scatter_to_dense)
KEEL_INSTANTIATE(gather_from_dense)
KEEL_INSTANTIATE(first_asymmetry)
KEEL_INSTANTIATE(count_diagonal_signs)

}  // namespace keel::detail
