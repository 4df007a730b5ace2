// What multigrid needs to run over ranks; the distributed module provides it. A rank numbers its own nodes from 0, and
// then its ghosts: the nodes of other ranks that it reads. So a level is a matrix with more columns than rows, and the
// kernels are those of one process. Everything here that takes a context is collective.
#pragma once

#include <keel/detail/formats/refill.hpp>
#include <keel/detail/multigrid/level_pattern.hpp>
#include <keel/detail/multigrid/partners.hpp>
#include <keel/detail/operator/rank_rows.hpp>
#include <keel/detail/operator/rank_sums.hpp>

namespace keel::detail {

/// Moves some of an array's items to other places, in that array on other ranks. It has no checkpoint.
template <class Space>
class ItemTransfer {
 public:
  virtual ~ItemTransfer() = default;
  virtual void send(const Context<Space>& context, void* items, std::size_t item_bytes) const = 0;
  /// The other way, adding in the order of the ranks. An item is `count` numbers.
  virtual void add_back(const Context<Space>& context, float* items, int count) const = 0;
  virtual void add_back(const Context<Space>& context, double* items, int count) const = 0;

  template <class Number>
  void add_back_numbers(const Context<Space>& context, Number* items, int count) const {
    add_back(context, reinterpret_cast<RealOf<Number>*>(items), is_complex<Number> ? 2 * count : count);
  }
};

/// A pattern that has gained its ghosts' rows, after its own. `entries` brings their values.
template <class Space>
struct GhostRows : OwnedPattern<MemoryOf<Space>, int, int> {
  std::shared_ptr<const ItemTransfer<Space>> entries;
};

/// The sum of all the ranks' terms for this rank's rows. `entries` puts the others' after its own, for `lists` to add.
template <class Space>
struct SummedRows {
  AssemblyLists<MemoryOf<Space>, int, int> lists{};
  std::shared_ptr<const ItemTransfer<Space>> entries;

  /// `terms` has room for `lists.elements` row-major blocks.
  template <class Scalar>
  void add_up(const Context<Space>& context, const RankGroup* ranks, Scalar* terms, int side, BlockStorage storage,
              Scalar* sums) const {
    checkpoint(ranks);
    entries->send(context, terms, side * side * sizeof(Scalar));
    refill_matrix<Space, Scalar, int, int>(context, lists, {terms, side * side, side, 1, side}, storage, sums);
  }
};

/// Takes some nodes' items to the ranks that borrow them, whose arrays have those after their own, and back again.
template <class Space>
struct Loan {
  std::shared_ptr<const ItemTransfer<Space>> out;
  std::shared_ptr<const ItemTransfer<Space>> back;
};

/// A rank's numbering of a level's nodes. It gains ghosts as it meets them, and no number ever changes.
template <class Space>
class NodeNumbering {
 public:
  virtual ~NodeNumbering() = default;

  [[nodiscard]] virtual const RankGroup& ranks() const = 0;
  [[nodiscard]] virtual Size first() const = 0;  ///< The number of the first own node among those of all ranks.
  [[nodiscard]] virtual Size global() const = 0;
  [[nodiscard]] virtual Size known() const = 0;  ///< The own nodes and the ghosts.

  /// From the owners to the ghosts that are known by now, to which the next four apply too.
  virtual std::shared_ptr<const ItemTransfer<Space>> make_halo(const Context<Space>& context) = 0;
  /// Gives the ghosts their owners' labels, which are negative or are nodes of `coarse`.
  virtual void share_labels(const Context<Space>& context, int* labels, NodeNumbering& coarse) const = 0;
  /// The columns are nodes of `coarse`. If that is null they are these, and a ghost's row keeps only the columns of the
  /// own nodes and of itself.
  virtual GhostRows<Space> fetch_rows(const Context<Space>& context, LevelPattern own, NodeNumbering* coarse) const = 0;
  /// `terms` has rows for the own nodes and the ghosts.
  virtual SummedRows<Space> sum_rows(const Context<Space>& context, LevelPattern terms) = 0;
  /// Each own node has picked two others, and mutual picks form paths. One rank borrows all of a path that crosses
  /// ranks. The picks become the partners of the own nodes and of the borrowed ones. It is empty if none is lent.
  virtual Loan<Space> gather_paths(const Context<Space>& context, std::vector<Partners>& picks) const = 0;

  /// The next level, whose first nodes here are this rank's `roots`. Neighbouring ranks hand theirs to one of them,
  /// until that has `fewest`.
  virtual std::shared_ptr<NodeNumbering> coarser(const Context<Space>& context, Size roots, Size fewest) const = 0;
};

}  // namespace keel::detail
