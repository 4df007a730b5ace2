#include <keel/detail/krylov/krylov.hpp>
#include <keel/detail/operator/algebra.hpp>

namespace keel::detail {

KEEL_INSTANTIATE(conjugate_columns)
KEEL_INSTANTIATE(product_dots)
KEEL_INSTANTIATE(scaled_residual)
KEEL_INSTANTIATE(krylov_solve)

}  // namespace keel::detail
