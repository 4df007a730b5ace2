#pragma once

#include <keel/detail/distributed/ranks.hpp>

namespace keel {

/// Returns `work()`. If that throws on any rank, this throws on all of them, with the message of the lowest such rank.
/// A keel::Error keeps its type and code; any other becomes a std::runtime_error. The work may make keel's collective
/// calls on the same ranks, and must not call MPI itself.
template <class Work>
auto collectively(MPI_Comm communicator, const Work& work) {
  using Result = decltype(work());
  std::optional<std::conditional_t<std::is_void_v<Result>, bool, Result>> result;
  detail::largest_of(communicator, [&] {
    if constexpr (std::is_void_v<Result>) {
      work();
    } else {
      result.emplace(work());
    }
    return detail::RankMaxima{};
  });
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): without a result, that threw
  if constexpr (!std::is_void_v<Result>) return std::move(*result);
}

}  // namespace keel
