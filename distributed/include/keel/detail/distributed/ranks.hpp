// The MPI seam: every call to MPI that the library makes.
#pragma once

#include <keel/detail/operator/rank_group.hpp>

#include <mpi.h>

#include <memory>
#include <optional>
#include <vector>

namespace keel::detail {

bool mpi_reaches_gpu();

/// As RankGroup::largest_of. Inside the work of another such call on the same ranks, it takes that one's communicator,
/// so that their checkpoints meet.
RankMaxima largest_of(MPI_Comm communicator, const std::function<RankMaxima()>& work);

/// Items that go to a rank, or come from one.
struct Message {
  int rank;
  Size first;
  Size count;
};

/// Transfers that are under way. It waits for them, at the latest when it goes.
class Pending {
 public:
  Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending() { finish(); }

  /// MPI moves a long message only while it is being called.
  void advance();
  void wait();

 private:
  friend class Ranks;
  /// Waits, and returns MPI's code.
  int finish();

  std::vector<MPI_Request> requests_;
};

/// A private duplicate of a communicator, so that keel's messages never meet the caller's. Copies share it.
/// Its constructor, and all that follows `count`, is collective. A failure of MPI itself goes to MPI's error handler,
/// and is thrown as an Error if that returns.
class Ranks final : public RankGroup {
 public:
  explicit Ranks(MPI_Comm communicator);

  [[nodiscard]] MPI_Comm communicator() const { return *communicator_; }
  [[nodiscard]] int own() const override { return own_; }
  [[nodiscard]] int count() const override { return count_; }

  void sum(std::vector<double>& numbers) const override;
  RankMaxima largest_of(const std::function<RankMaxima()>& work) const override {
    return detail::largest_of(communicator(), work);
  }

  // These four begin with a checkpoint.
  /// Each rank's number.
  [[nodiscard]] std::vector<Size> gather(Size number) const;
  /// Rank 0's number.
  [[nodiscard]] Size broadcast(Size number) const { return gather(number).front(); }
  [[nodiscard]] Size smallest(Size number) const { return -largest_over(this, {-number})[0]; }
  /// The messages that other ranks mean to send here, one after another in the order of the ranks. Only ranks that
  /// have something to tell each other exchange anything.
  [[nodiscard]] std::vector<Message> incoming(const std::vector<Message>& outgoing) const;

  /// Only the ranks that the messages name take part in the first two of these.
  void send(Pending& pending, const void* items, std::size_t item_bytes, const std::vector<Message>& messages) const;
  void receive(Pending& pending, void* items, std::size_t item_bytes, const std::vector<Message>& messages) const;
  void broadcast(Pending& pending, void* items, std::size_t item_bytes, Message from) const;

 private:
  std::shared_ptr<MPI_Comm> communicator_;
  int own_ = 0;
  int count_ = 0;
};

}  // namespace keel::detail
