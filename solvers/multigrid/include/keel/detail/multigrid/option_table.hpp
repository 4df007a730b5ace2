#pragma once

#include <keel/amg_options.hpp>
#include <keel/detail/core/text_options.hpp>

namespace keel::detail {

/// Every field but the functions.
OptionTable<AmgOptions> amg_option_table();

}  // namespace keel::detail
