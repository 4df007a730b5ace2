#include <keel/detail/operations/product_values.hpp>

namespace keel::detail {

template ProductPattern<DefaultMemory> product_pattern(const Context<>&, const char*,
                                                       BasedPattern<std::int32_t, std::int32_t>,
                                                       BasedPattern<std::int32_t, std::int32_t>,
                                                       const PatternRoom<DefaultMemory, std::int32_t, std::int32_t>&);
KEEL_INSTANTIATE(product_values)

}  // namespace keel::detail
