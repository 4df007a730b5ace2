#pragma once

#include <string>

namespace keel::detail {

/// The host memory that this process may still take: the least that the machine, its resource limits and its control
/// groups leave. `root` is the folder that holds the system's proc/ and sys/.
std::size_t available_host_bytes(const std::string& root = "/");

}  // namespace keel::detail
