// `keel solve` under mpirun. Rank 0 reads the problem, deals out its rows, and writes the results.
#include "solving.hpp"

#include <keel/distributed_matrix.hpp>

namespace keel::tools {
namespace {

using detail::Message;
using detail::Ranks;
using detail::Size;

Size told_by_first(const Ranks& ranks, Size number) { return ranks.gather(number).front(); }

/// The items from `starts[rank]` to `starts[rank + 1]`, and `more`, as messages. Only rank 0 knows `starts`.
std::vector<Message> shares(const std::vector<Size>& starts, Size more = 0) {
  std::vector<Message> messages;
  for (std::size_t rank = 0; rank + 1 < starts.size(); ++rank)
    messages.push_back({static_cast<int>(rank), starts[rank], starts[rank + 1] - starts[rank] + more});
  return messages;
}

template <class View>
auto deal(const Context<>& context, const Ranks& ranks, const View& all, const std::vector<Message>& messages) {
  using Item = detail::ValueOf<View>;
  std::vector<Size> counts(ranks.count());
  for (const Message& message : messages) counts[message.rank] = message.count;
  const Size count = ranks.swap(counts).front();
  auto [items, own] = collectively(ranks.communicator(), [&] {
    return std::pair(detail::to_vector(context.space(), all), std::vector<Item>(count));
  });
  detail::Pending pending;
  ranks.receive(pending, own.data(), sizeof(Item), {{0, 0, count}});
  ranks.send(pending, items.data(), sizeof(Item), messages);
  pending.wait();
  return own;
}

/// Where each rank's rows start, so that they have whole blocks and about as many entries each.
std::vector<Size> divide_rows(const std::vector<int>& offsets, int ranks, int block) {
  std::vector<Size> starts;
  for (Size rank = 0; rank < ranks; ++rank) {
    const Size row = std::lower_bound(offsets.begin(), offsets.end(), offsets.back() * rank / ranks) - offsets.begin();
    starts.push_back(row / block * block);
  }
  starts.push_back(static_cast<Size>(offsets.size()) - 1);
  return starts;
}

template <class Scalar>
DistributedMatrix<Scalar> deal_matrix(const Context<>& context, const Ranks& ranks, const CsrMatrix<Scalar>& A,
                                      int block, std::vector<Size>& row_starts) {
  std::vector<Size> entry_starts;
  collectively(ranks.communicator(), [&] {
    if (ranks.own() != 0) return;
    const auto all = detail::to_vector(context.space(), A.offsets());
    row_starts = divide_rows(all, ranks.count(), block);
    for (const Size row : row_starts) entry_starts.push_back(all[row]);
  });
  const Size cols = told_by_first(ranks, A.cols());
  auto offsets = deal(context, ranks, A.offsets(), shares(row_starts, 1));
  const auto columns = deal(context, ranks, A.columns(), shares(entry_starts));
  const auto values = deal(context, ranks, A.values(), shares(entry_starts));
  const auto own = collectively(ranks.communicator(), [&] {
    const auto in_space = [&](const auto& items) { return detail::from_vector(context.space(), "rows", items); };
    std::for_each(offsets.begin(), offsets.end(), [first = offsets.front()](int& offset) { offset -= first; });
    return CsrMatrix(unchecked, static_cast<Size>(offsets.size()) - 1, cols, in_space(offsets),
                     in_space(std::vector<Size>(columns.begin(), columns.end())), in_space(values));
  });
  return {context, ranks.communicator(), own};
}

template <class Scalar>
ExitStatus solve_in(const Ranks& ranks, const Arguments& arguments, const SolveArguments& solve,
                    const std::optional<SolveInputs>& inputs) {
  const Context context;
  const auto whole = collectively(ranks.communicator(),
                                  [&] { return inputs ? inputs->load<Scalar>(context, solve) : Problem<Scalar>{}; });
  const Kokkos::Timer timer;
  std::vector<Size> starts;
  const DistributedMatrix<Scalar> A = deal_matrix(context, ranks, whole.A, solve.block, starts);
  const auto own_part = [&](const auto& vector) {
    const auto items = deal(context, ranks, vector, shares(starts));
    return collectively(ranks.communicator(), [&] { return detail::from_vector(context.space(), "vector", items); });
  };
  const Problem<Scalar> own{{},
                            own_part(whole.b),
                            own_part(whole.x),
                            static_cast<Solver>(told_by_first(ranks, static_cast<Size>(whole.solver)))};
  const auto M =
      A.with_diagonal_block([&](const auto& block) { return Preconditioner<Scalar>(context, block, solve); });
  Outcome outcome = iterate(context, A, own, M, solve.options, inputs && !solve.history.empty());
  outcome.seconds = timer.seconds();
  // Numbers that are not negative are in the order of their bits.
  outcome.shift = detail::bit_cast<double>(-ranks.smallest(-detail::bit_cast<Size>(outcome.shift)));

  auto [part, x] = collectively(ranks.communicator(), [&] {
    return std::pair(detail::to_vector(context.space(), own.x), std::vector<Scalar>(whole.x.size()));
  });
  detail::Pending pending;
  ranks.receive(pending, x.data(), sizeof(Scalar), shares(starts));
  ranks.send(pending, part.data(), sizeof(Scalar), {{0, 0, A.own_rows()}});
  pending.wait();
  const detail::Unmanaged<Scalar, Kokkos::HostSpace> solution(x.data(), x.size());
  collectively(ranks.communicator(), [&] {
    if (inputs)
      report_solve(arguments, solve, outcome,
                   [&](std::ostream& stream) { write_matrix_market(context, stream, solution); });
  });
  return outcome.result.converged() ? done : numerical_failure;
}

}  // namespace

ExitStatus run_solve_over_ranks(const Arguments& arguments, const SolveArguments& solve) {
  const Ranks ranks(MPI_COMM_WORLD);
  std::optional<SolveInputs> inputs;
  collectively(ranks.communicator(), [&] {
    if (ranks.own() == 0) inputs.emplace(arguments, solve);
  });
  return with_scalar(arguments.precision, told_by_first(ranks, inputs && inputs->is_complex() ? 1 : 0) != 0,
                     [&](auto zero) { return solve_in<decltype(zero)>(ranks, arguments, solve, inputs); });
}

}  // namespace keel::tools
