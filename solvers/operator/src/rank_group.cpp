#include <keel/detail/core/checks.hpp>
#include <keel/detail/core/random.hpp>
#include <keel/detail/operator/rank_group.hpp>

#include <utility>

namespace keel::detail {
namespace {

/// Of the thread's innermost LocalSolve, or -1.
thread_local Size local_solve_rows = -1;

}  // namespace

void on_all_ranks(const RankGroup* ranks, const std::function<void()>& work) {
  if (ranks == nullptr) {
    work();
    return;
  }
  ranks->largest_of([&] {
    work();
    return RankMaxima{};
  });
}

void checkpoint(const RankGroup* ranks) { largest_over(ranks, {}); }

void require_same(const RankGroup* ranks, const char* routine, const char* what, const std::function<Size()>& work) {
  const auto both_signs = [&] {
    const Size number = work();
    return RankMaxima{number, -number};
  };
  const RankMaxima extremes = ranks != nullptr ? ranks->largest_of(both_signs) : both_signs();
  if (extremes[0] != -extremes[1]) fail(ErrorCode::invalid_value, routine, "the ranks differ in ", what);
}

Size hash_of_numbers(std::initializer_list<double> numbers) {
  std::uint64_t hash = 0;
  for (const double number : numbers) hash = mix(hash + bit_cast<std::uint64_t>(number));
  return static_cast<Size>(hash / 2);
}

RankMaxima largest_over(const RankGroup* ranks, RankMaxima own) {
  return ranks != nullptr ? ranks->largest_of([&] { return own; }) : own;
}

std::vector<double> totals_over(const RankGroup* ranks, std::vector<double> own) {
  checkpoint(ranks);
  if (ranks != nullptr) ranks->sum(own);
  return own;
}

LocalSolve::LocalSolve(Size rows) : outer_rows_(std::exchange(local_solve_rows, rows)) {}

LocalSolve::~LocalSolve() { local_solve_rows = outer_rows_; }

void LocalSolve::refuse_hidden_matrix(const char* routine, const RankGroup& ranks, Size own_rows) {
  if (ranks.count() == 1 || local_solve_rows != own_rows) return;
  fail(ErrorCode::invalid_value, routine,
       "a solver's callable works over ranks, but the solver would take its sums over one rank alone: pass a "
       "DistributedMatrix, or an Operator made with a Partition, as the solver's A");
}

}  // namespace keel::detail
