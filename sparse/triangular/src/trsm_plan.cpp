#include <keel/detail/triangular/row_schedule.hpp>

namespace keel::detail {

template RowSchedule<Kokkos::DefaultExecutionSpace, std::int32_t, std::int32_t> schedule_rows(
    const Context<>&, BasedPattern<std::int32_t, std::int32_t>, int, Op, Triangle, bool);

}  // namespace keel::detail
