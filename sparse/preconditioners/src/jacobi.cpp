#include <keel/jacobi.hpp>

namespace keel::detail {

KEEL_INSTANTIATE(invert_diagonal)

}  // namespace keel::detail
