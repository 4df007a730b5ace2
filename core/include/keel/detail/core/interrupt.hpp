// How a front end that catches Ctrl-C, as Python does, ends a long call.
#pragma once

namespace keel::detail {

/// Any thread may call this. It holds for the whole process.
void set_interrupt(bool pending);

/// Long work calls this often, on the caller's thread, wherever an exception is safe.
void throw_if_interrupted();

}  // namespace keel::detail
