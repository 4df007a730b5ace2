// How an object that takes new values knows that they come on the pattern which it analysed.
#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/formats/block_arrays.hpp>

namespace keel::detail {

/// An accidental match is as likely as guessing 64 bits.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER std::uint64_t hash_of(const Context<Space>& context, BasedPattern<Index, Offset> A) {
  return reduce_shares_to_host<std::uint64_t>(
      context, "keel::fingerprint", {A.nnz + A.rows}, KOKKOS_LAMBDA(const Share<Space>& share) {
        const auto hashed = [](Size i, Size item) {
          return mix(static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15U + item);
        };
        // Without a choice in its loop, a CPU vectorises it.
        if (share.last <= A.nnz)
          return share.template sum<std::uint64_t>([&](Size i) { return hashed(i, A.column(i)); });
        return share.template sum<std::uint64_t>(
            [&](Size i) { return hashed(i, i < A.nnz ? A.column(i) : A.start(i - A.nnz)); });
      });
}

extern template std::uint64_t hash_of(const Context<>&, BasedPattern<std::int32_t, std::int32_t>);

/// Its functions wait for the context.
class Fingerprint {
 public:
  template <class Space, class Scalar, class Index, class Offset>
  Fingerprint(const Context<Space>& context, const BlockArrays<Scalar, Index, Offset>& A)
      : rows_(A.rows * A.size),
        cols_(A.cols * A.size),
        nnz_(A.nnz * A.size * A.size),
        block_size_(A.size),
        hash_(hash_of<Space, Index, Offset>(context, A)) {}

  [[nodiscard]] bool operator==(const Fingerprint& other) const { return nnz_ == other.nnz_ && hash_ == other.hash_; }

  /// Whether the sizes allow the other pattern to be a part of this one, and less than all of it.
  [[nodiscard]] bool could_hold(const Fingerprint& part) const {
    return part.rows_ == rows_ && part.cols_ == cols_ && part.block_size_ == block_size_ && part.nnz_ < nnz_;
  }

  /// `name` is that of the given matrix.
  void require_same(const char* routine, const Fingerprint& given, const std::string& name = "A") const {
    const char* const own = "that of the analysed matrix";
    require_equal(routine, {(name + ".rows()").c_str(), given.rows_}, {own, rows_});
    require_equal(routine, {(name + ".cols()").c_str(), given.cols_}, {own, cols_});
    require_equal(routine, {(name + ".nnz()").c_str(), given.nnz_}, {own, nnz_});
    require_equal(routine, {(name + "'s block size").c_str(), given.block_size_}, {own, block_size_});
    if (given.hash_ != hash_)
      fail(ErrorCode::invalid_structure, routine, name, "'s pattern is not the one that was analysed");
  }

 private:
  Size rows_;
  Size cols_;
  Size nnz_;
  int block_size_;
  std::uint64_t hash_;
};

}  // namespace keel::detail
