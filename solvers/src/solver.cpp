#include <keel/detail/solvers/solver_state.hpp>

namespace keel::detail {

KEEL_INSTANTIATE(maker_table)
KEEL_INSTANTIATE(make_solver_state)
KEEL_INSTANTIATE(update_solver)
KEEL_INSTANTIATE(solve_with_state)
KEEL_INSTANTIATE(apply_solver)
KEEL_INSTANTIATE(set_null_space_of)
KEEL_INSTANTIATE(scaled_residual_of)

std::mutex& maker_mutex() {
  static std::mutex mutex;
  return mutex;
}

std::vector<std::string>& added_preconditioner_names() {
  static std::vector<std::string> names;
  return names;
}

std::vector<std::string> preconditioner_names() {
  std::vector<std::string> names;
  const auto note = [&](const std::string& name) {
    if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
  };
  const std::lock_guard lock(maker_mutex());
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define KEEL_NOTE_NAMES(Scalar, unused) \
  for (const auto& entry : maker_table<Kokkos::DefaultExecutionSpace, Scalar>()) note(entry.first);
  KEEL_FOR_EACH_SCALAR(KEEL_NOTE_NAMES, )
#undef KEEL_NOTE_NAMES
  for (const std::string& name : added_preconditioner_names()) note(name);
  return names;
}

}  // namespace keel::detail
