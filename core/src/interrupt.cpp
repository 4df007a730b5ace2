#include <keel/detail/core/interrupt.hpp>

#include <atomic>
#include <stdexcept>

namespace keel::detail {
namespace {

std::atomic<bool> interrupt_pending{false};

}  // namespace

void set_interrupt(bool pending) { interrupt_pending = pending; }

void throw_if_interrupted() {
  if (interrupt_pending) throw std::runtime_error("keel: interrupted");
}

}  // namespace keel::detail
