#include <keel/detail/core/checks.hpp>
#include <keel/detail/distributed/ranks.hpp>

#include <algorithm>
#include <exception>
#include <utility>

#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

namespace keel::detail {
namespace {

enum Tag { of_items, of_counts, of_sums };

/// MPI returns an error only if the caller's communicator has a handler such as MPI_ERRORS_RETURN.
void check_mpi(int code) {
  if (code == MPI_SUCCESS) return;
  char reason[MPI_MAX_ERROR_STRING] = "";
  int length = 0;
  MPI_Error_string(code, reason, &length);
  fail(ErrorCode::backend_failure, "MPI", reason);
}

/// MPI counts in an int, which would not reach far in bytes.
class ItemType {
 public:
  explicit ItemType(std::size_t bytes) {
    check_mpi(MPI_Type_contiguous(static_cast<int>(bytes), MPI_BYTE, &type_));
    check_mpi(MPI_Type_commit(&type_));
  }
  ItemType(const ItemType&) = delete;
  ItemType& operator=(const ItemType&) = delete;
  ~ItemType() { MPI_Type_free(&type_); }  // Transfers that use it still complete.

  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

void free_communicator(MPI_Comm* communicator) {
  const std::unique_ptr<MPI_Comm> owned(communicator);
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized == 0) MPI_Comm_free(communicator);
}

/// An exception as it travels. `place` is a PivotError's row or a FileError's line.
struct Report {
  enum Kind { plain, of_pivot, of_file, foreign };
  Kind kind;
  ErrorCode code;
  std::int64_t place;
  char message[1024];
};

Report report_of(const std::exception_ptr& error) {
  const auto report = [](Report::Kind kind, ErrorCode code, std::int64_t place, const std::string& message) {
    Report result{kind, code, place, {}};
    message.copy(result.message, sizeof(result.message) - 1);
    return result;
  };
  try {
    std::rethrow_exception(error);
  } catch (const PivotError& pivot) {
    return report(Report::of_pivot, pivot.code(), pivot.row(), pivot.what());
  } catch (const FileError& file) {
    return report(Report::of_file, file.code(), file.line(), file.what());
  } catch (const Error& other) {
    return report(Report::plain, other.code(), 0, other.what());
  } catch (const std::bad_alloc&) {
    return report(Report::plain, ErrorCode::out_of_memory, 0, "out of memory");
  } catch (const std::exception& other) {
    return report(Report::foreign, {}, 0, other.what());
  } catch (...) {
    return report(Report::foreign, {}, 0, "an exception of unknown type");
  }
}

/// The communicator of the thread's innermost `largest_of`, and the error that its ranks all have, if any.
thread_local MPI_Comm enclosing = MPI_COMM_NULL;
thread_local std::pair<MPI_Comm, std::exception_ptr> shared_error;

class ErrorScope {
 public:
  explicit ErrorScope(MPI_Comm communicator) : outer_(enclosing) {
    int likeness = MPI_UNEQUAL;
    if (outer_ != MPI_COMM_NULL) check_mpi(MPI_Comm_compare(outer_, communicator, &likeness));
    if (likeness != MPI_IDENT && likeness != MPI_CONGRUENT) enclosing = communicator;
  }
  ErrorScope(const ErrorScope&) = delete;
  ErrorScope& operator=(const ErrorScope&) = delete;
  ~ErrorScope() {
    if (std::exchange(enclosing, outer_) != outer_) shared_error = {};
  }

 private:
  MPI_Comm outer_;
};

[[noreturn]] void raise(const Report& report, int rank) {
  const std::string message = concatenate(report.message, " (on rank ", rank, ")");
  try {
    switch (report.kind) {
      case Report::of_pivot: throw PivotError(report.code, message, report.place);
      case Report::of_file: throw FileError(report.code, message, report.place);
      case Report::plain: throw Error(report.code, message);
      default: throw std::runtime_error(message);
    }
  } catch (...) {
    shared_error = {enclosing, std::current_exception()};
    throw;
  }
}

}  // namespace

bool mpi_reaches_gpu() {
#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOS_ENABLE_IMPL_CUDA_MALLOC_ASYNC)
  // Memory from cudaMallocAsync, the default of Kokkos 4.2 to 4.4, crashes some MPIs that are aware of CUDA.
  return false;
#elif defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_GPU_SUPPORT_CUDA)
  // MPICH's MPIX_Query_cuda_support wraps this call, and before release 4 fails an assertion on what it returns.
  int supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS && supported != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_GPU_SUPPORT_HIP)
  int supported = 0;
  return MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported) == MPI_SUCCESS && supported != 0;
#elif defined(KOKKOS_ENABLE_CUDA) && defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#elif defined(KOKKOS_ENABLE_HIP) && defined(MPIX_ROCM_AWARE_SUPPORT)
  return MPIX_Query_rocm_support() != 0;
#else
  return false;
#endif
}

RankMaxima largest_of(MPI_Comm communicator, const std::function<RankMaxima()>& work) {
  const ErrorScope scope(communicator);
  struct {
    RankMaxima figures;
    Size minus_failed_rank;
  } news{{}, -largest<Size>};
  int rank = 0;
  check_mpi(MPI_Comm_rank(enclosing, &rank));
  std::exception_ptr error;
  try {
    news.figures = work();
  } catch (...) {
    error = std::current_exception();
    if (shared_error == std::pair(enclosing, error)) throw;
    news.minus_failed_rank = -rank;
  }
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &news, sizeof(news) / sizeof(Size), MPI_INT64_T, MPI_MAX, enclosing));
  if (news.minus_failed_rank == -largest<Size>) return news.figures;

  const auto failed = static_cast<int>(-news.minus_failed_rank);
  Report report = rank == failed ? report_of(error) : Report{};
  check_mpi(MPI_Bcast(&report, sizeof(report), MPI_BYTE, failed, enclosing));
  raise(report, failed);
}

void Pending::advance() {
  int complete = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &complete, MPI_STATUSES_IGNORE));
}

int Pending::finish() {
  const int code = MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
  return code;
}

void Pending::wait() { check_mpi(finish()); }

Ranks::Ranks(MPI_Comm communicator) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (initialized == 0) fail(ErrorCode::invalid_value, "keel", "MPI is not initialised");
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized != 0) fail(ErrorCode::invalid_value, "keel", "MPI has been finalised");
  if (communicator == MPI_COMM_NULL) fail(ErrorCode::invalid_value, "keel", "the communicator is null");
  auto duplicate = std::make_unique<MPI_Comm>();
  detail::largest_of(communicator, [] { return RankMaxima{}; });
  check_mpi(MPI_Comm_dup(communicator, duplicate.get()));
  communicator_ = {duplicate.release(), free_communicator};
  check_mpi(MPI_Comm_rank(communicator, &own_));
  check_mpi(MPI_Comm_size(communicator, &count_));
}

std::vector<Size> Ranks::gather(Size number) const {
  std::vector<Size> numbers(count_);
  checkpoint(this);
  check_mpi(MPI_Allgather(&number, 1, MPI_INT64_T, numbers.data(), 1, MPI_INT64_T, communicator()));
  return numbers;
}

// The non-blocking consensus of Hoefler, Siebert and Lumsdaine (2010): a rank enters a barrier once all its own counts
// have been received, and listens until that completes.
std::vector<Message> Ranks::incoming(const std::vector<Message>& outgoing) const {
  checkpoint(this);
  std::vector<MPI_Request> sends(outgoing.size());
  for (std::size_t k = 0; k < outgoing.size(); ++k)
    check_mpi(MPI_Issend(&outgoing[k].count, 1, MPI_INT64_T, outgoing[k].rank, of_counts, communicator(), &sends[k]));
  std::vector<Message> messages;
  MPI_Request barrier = MPI_REQUEST_NULL;
  for (int all_sent = 0, finished = 0; finished == 0;) {
    int found = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(MPI_ANY_SOURCE, of_counts, communicator(), &found, &status));
    if (found != 0) {
      Size& count = messages.emplace_back(Message{status.MPI_SOURCE, 0, 0}).count;
      check_mpi(MPI_Recv(&count, 1, MPI_INT64_T, status.MPI_SOURCE, of_counts, communicator(), MPI_STATUS_IGNORE));
    } else if (all_sent != 0) {
      check_mpi(MPI_Test(&barrier, &finished, MPI_STATUS_IGNORE));
    } else {
      check_mpi(MPI_Testall(static_cast<int>(sends.size()), sends.data(), &all_sent, MPI_STATUSES_IGNORE));
      if (all_sent != 0) check_mpi(MPI_Ibarrier(communicator(), &barrier));
    }
  }
  std::sort(messages.begin(), messages.end(), [](const Message& a, const Message& b) { return a.rank < b.rank; });
  for (std::size_t k = 1; k < messages.size(); ++k) messages[k].first = messages[k - 1].first + messages[k - 1].count;
  return messages;
}

// Recursive doubling, since MPI_Allreduce may add in any order. The ranks past a power of two go through a partner.
void Ranks::sum(std::vector<double>& numbers) const {
  const auto count = static_cast<int>(numbers.size());
  std::vector<double> others(count);
  const auto swap_with = [&](int to, int from) {
    check_mpi(MPI_Sendrecv(numbers.data(), count, MPI_DOUBLE, to, of_sums, others.data(), count, MPI_DOUBLE, from,
                           of_sums, communicator(), MPI_STATUS_IGNORE));
  };
  const auto add_from = [&](int to, int from) {
    swap_with(to, from);
    for (int k = 0; k < count; ++k) numbers[k] += others[k];
  };
  int power = 1;
  while (2 * power <= count_) power *= 2;
  if (own_ >= power) {
    swap_with(own_ - power, own_ - power);
    numbers = others;
    return;
  }
  const bool has_partner = own_ + power < count_;
  if (has_partner) add_from(MPI_PROC_NULL, own_ + power);
  for (int distance = 1; distance < power; distance *= 2) add_from(own_ ^ distance, own_ ^ distance);
  if (has_partner) swap_with(own_ + power, MPI_PROC_NULL);
}

void Ranks::send(Pending& pending, const void* items, std::size_t item_bytes,
                 const std::vector<Message>& messages) const {
  const ItemType type(item_bytes);
  for (const Message& message : messages) {
    check_mpi(MPI_Isend(static_cast<const char*>(items) + message.first * item_bytes, static_cast<int>(message.count),
                        type, message.rank, of_items, communicator(),
                        &pending.requests_.emplace_back(MPI_REQUEST_NULL)));
  }
}

void Ranks::receive(Pending& pending, void* items, std::size_t item_bytes, const std::vector<Message>& messages) const {
  const ItemType type(item_bytes);
  for (const Message& message : messages) {
    check_mpi(MPI_Irecv(static_cast<char*>(items) + message.first * item_bytes, static_cast<int>(message.count), type,
                        message.rank, of_items, communicator(), &pending.requests_.emplace_back(MPI_REQUEST_NULL)));
  }
}

void Ranks::broadcast(Pending& pending, void* items, std::size_t item_bytes, Message from) const {
  check_mpi(MPI_Ibcast(static_cast<char*>(items) + from.first * item_bytes, static_cast<int>(from.count),
                       ItemType(item_bytes), from.rank, communicator(),
                       &pending.requests_.emplace_back(MPI_REQUEST_NULL)));
}

}  // namespace keel::detail
