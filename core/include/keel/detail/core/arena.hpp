// Temporary memory. Work on an instance runs in order, so memory is reused without waiting for it.
#pragma once

#include <keel/detail/core/memory.hpp>

#include <map>
#include <memory>
#include <typeindex>
#include <utility>
#include <vector>

namespace keel {
template <class Space>
class Context;
}

namespace keel::detail {

/// A stack of arrays. They come from the caller's buffer while it lasts. Past that, the k-th live array has a block
/// of its own, which only grows: so growth never moves a live array, and a repeated call finds all that it needs.
/// A GPU takes longer to allocate than to run a small kernel, so a set-up may ask for slabs, which hold many arrays.
template <class Space>
class Arena {
 public:
  using Block = Kokkos::View<char*, MemoryOf<Space>>;
  static constexpr std::size_t alignment = 256;

  struct Top {
    std::size_t bytes = 0;
    std::size_t blocks = 0;
    int scopes = 0;
    std::size_t used = 0;  ///< Of the last of those blocks.
  };

  /// The least sizes of slabs, for temporary arrays and for those that are kept. With 0 there are none.
  struct Slabs {
    std::size_t temporary = 0;
    std::size_t kept = 0;
  };

  explicit Arena(const Space& space) : space_(space) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    if (!blocks_.empty() || ticket_.data() != nullptr) space_.fence();
  }

  [[nodiscard]] const Space& space() const { return space_; }
  [[nodiscard]] std::size_t peak() const { return peak_ + alignment; }

  /// Opens a scope, and returns the top to which it pops back.
  Top open_scope() { return std::exchange(top_, {top_.bytes, top_.blocks, top_.scopes + 1, top_.used}); }
  void pop_to(Top top) { top_ = top; }

  /// An array that an outer scope took now would be popped with the inner one, and then handed out again.
  void require_innermost(Top opened_at) const {
    if (top_.scopes != opened_at.scopes + 1)
      fail(ErrorCode::invalid_value, "keel::Context", "workspace was taken out of stack order");
  }

  void adopt(const Block& buffer) {
    buffer_ = buffer;
    ticket();
  }

  void release() {
    space_.fence();
    blocks_.resize(top_.blocks);
  }

  /// Returns the sizes that were in force.
  Slabs use_slabs(Slabs sizes) {
    kept_slab_ = {};
    return std::exchange(slabs_, sizes);
  }

  /// Takes out the idle blocks that are smaller than a slab, or puts them back.
  std::vector<Block> set_aside() {
    const auto small = std::partition(blocks_.begin() + top_.blocks, blocks_.end(),
                                      [&](const Block& block) { return block.size() >= slabs_.temporary; });
    std::vector<Block> aside(small, blocks_.end());
    blocks_.erase(small, blocks_.end());
    return aside;
  }
  void put_back(const std::vector<Block>& aside) { blocks_.insert(blocks_.end(), aside.begin(), aside.end()); }

  void* push(std::size_t bytes) {
    const std::size_t start = top_.bytes + -reinterpret_cast<std::uintptr_t>(buffer_.data()) % alignment;
    top_.bytes += round_up(static_cast<Size>(bytes), alignment);
    peak_ = max(peak_, top_.bytes);
    if (start + bytes <= buffer_.size()) return buffer_.data() + start;

    if (slabs_.temporary == 0 || top_.blocks == 0 || top_.used + bytes > blocks_[top_.blocks - 1].size()) {
      if (top_.blocks == blocks_.size()) blocks_.emplace_back();
      Block& block = blocks_[top_.blocks++];
      top_.used = 0;
      if (block.size() < bytes) {
        if (block.size() > 0) space_.fence();
        block = {};
        block = allocate<char, MemoryOf<Space>>("keel::workspace", max(bytes, slabs_.temporary));
      }
    }
    return blocks_[top_.blocks - 1].data() + claim(blocks_[top_.blocks - 1], top_.used, bytes);
  }

  /// An array that is not temporary. It shares the ownership of its slab, if it is small enough for one.
  template <class T>
  Kokkos::View<T*, MemoryOf<Space>> keep(const char* label, Size count) {
    if (count <= 0 || count > static_cast<Size>(slabs_.kept / 2 / sizeof(T)))
      return allocate<T, MemoryOf<Space>>(label, count);
    if (kept_slab_.size() == 0 || kept_used_ + count * sizeof(T) > kept_slab_.size()) {
      kept_slab_ = allocate<char, MemoryOf<Space>>(label, slabs_.kept);
      kept_used_ = 0;
    }
    const std::size_t first = claim(kept_slab_, kept_used_, count * sizeof(T));
    return with_items_of<T>(
        Block(Kokkos::subview(kept_slab_, std::pair<std::size_t, std::size_t>(first, first + count))));
  }

  /// A counter that GPU reductions share. It is zero between kernels.
  unsigned* ticket() {
    if (!on_cpu<Space> && ticket_.data() == nullptr) {
      const unsigned zero = 0;
      ticket_ = allocate<unsigned, MemoryOf<Space>>("keel::ticket", 1);
      transfer<MemoryOf<Space>, Kokkos::HostSpace>(space_, ticket_.data(), &zero, 1);
    }
    return ticket_.data();
  }

  /// The arena's one T, such as a BLAS handle, which is made from the space on first use.
  template <class T>
  T& attached() {
    std::shared_ptr<void>& item = attachments_[typeid(T)];
    if (!item) item = std::make_shared<T>(space_);
    return *static_cast<T*>(item.get());
  }

 private:
  /// Returns where so many bytes start, after those of the block that are `used`.
  static std::size_t claim([[maybe_unused]] const Block& block, std::size_t& used, std::size_t bytes) {
#if defined(KEEL_FIBERS)
    fibers::hand_out(block.data() + used, bytes);
#endif
    return std::exchange(used, used + round_up(static_cast<Size>(bytes), alignment));
  }

  Space space_;
  std::map<std::type_index, std::shared_ptr<void>> attachments_;
  Block buffer_;
  std::vector<Block> blocks_;
  Kokkos::View<unsigned*, MemoryOf<Space>> ticket_;
  Top top_;
  Slabs slabs_;
  Block kept_slab_;
  std::size_t kept_used_ = 0;
  std::size_t peak_ = 0;
};

/// The temporary arrays of one scope. Only the innermost Workspace of a context may take more, or it throws.
template <class Space>
class Workspace {
 public:
  explicit Workspace(const Context<Space>& context) : arena_(*context.arena_), start_(arena_.open_scope()) {}
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { arena_.pop_to(start_); }

  /// An uninitialised array that lasts as long as this object.
  template <class T>
  T* take(Size count) {
    arena_.require_innermost(start_);
    return static_cast<T*>(arena_.push(count * sizeof(T)));
  }

  unsigned* ticket() { return arena_.ticket(); }
  [[nodiscard]] Arena<Space>& arena() const { return arena_; }

  /// It lasts as long as the context.
  template <class T>
  T& attached() {
    return arena_.template attached<T>();
  }

 private:
  Arena<Space>& arena_;
  typename Arena<Space>::Top start_;
};

/// An uninitialised array for an object that is being set up.
template <class T, class Space>
Kokkos::View<T*, MemoryOf<Space>> keep(const Context<Space>& context, const char* label, Size count) {
  return Workspace(context).arena().template keep<T>(label, count);
}

/// Frees, when it ends, the workspace that is not in use: a set-up's temporaries would otherwise stay for the whole
/// solve. Declare it before the set-up's first Workspace. It waits for the space, and the next call allocates afresh.
/// With slabs, the context's smaller blocks are of no use to the set-up, and are left for the calls that follow.
template <class Space>
class SetUpScope {
 public:
  explicit SetUpScope(const Context<Space>& context, typename Arena<Space>::Slabs slabs = {})
      : arena_(Workspace(context).arena()), outer_(arena_.use_slabs(slabs)), aside_(arena_.set_aside()) {}
  SetUpScope(const SetUpScope&) = delete;
  SetUpScope& operator=(const SetUpScope&) = delete;
  ~SetUpScope() {
    arena_.release();
    arena_.put_back(aside_);
    arena_.use_slabs(outer_);
  }

 private:
  Arena<Space>& arena_;
  typename Arena<Space>::Slabs outer_;
  std::vector<typename Arena<Space>::Block> aside_;
};

}  // namespace keel::detail
