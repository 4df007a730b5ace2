#pragma once

#include <keel/detail/core/text_options.hpp>
#include <keel/direct_options.hpp>

namespace keel::detail {

/// Every field but the functions, and `mirror`, for which a Solver has its own option.
OptionTable<DirectOptions> direct_option_table();

}  // namespace keel::detail
