// Many small matrices, and the checks that the batched routines share.
// A batch is a rank-3 View in any layout, in which A(k, i, j) is entry (i, j) of member k, or a VariableBatch.
#pragma once

#include <keel/detail/dense/batch.hpp>
#include <keel/level1.hpp>
#include <keel/modes.hpp>

namespace keel {

/// Matrices of differing sizes: member k is the leading sizes(k) x sizes(k) block of its place in a rank-3 View.
/// The sizes must not change while it is in use.
template <class Matrices>
class VariableBatch {
 public:
  /// An empty batch, to be assigned later. Any use of it throws.
  VariableBatch() = default;

  /// `sizes` is a rank-1 View of int. Waits for `where`.
  /// Errors: invalid_size unless each member has a size, from 0 to the View's extent.
  template <class Where, class Sizes>
  VariableBatch(const Where& where, const Matrices& matrices, const Sizes& sizes) {
    detail::require_equal("keel::VariableBatch", {"sizes.extent(0)", sizes.extent(0)},
                          {"matrices.extent(0)", matrices.extent(0)});
    State fresh{matrices, sizes, 0};
    fresh.largest = detail::largest_of(Context(where), detail::vector_in<Where>(fresh.sizes), matrices.extent(1));
    state_ = std::make_shared<const State>(std::move(fresh));
  }

  [[nodiscard]] const Matrices& matrices() const { return state().matrices; }
  [[nodiscard]] const auto& sizes() const { return state().sizes; }
  [[nodiscard]] int largest_size() const { return state().largest; }

 private:
  struct State {
    Matrices matrices;
    Kokkos::View<const int*, Kokkos::LayoutStride, detail::MemoryOf<Matrices>> sizes;
    int largest;
  };

  [[nodiscard]] const State& state() const { return detail::state_of("keel::VariableBatch", state_); }

  std::shared_ptr<const State> state_;
};

namespace detail {

/// The members of a rank-2 View are vectors.
template <class Where, class View>
Batch<typename View::value_type> batch_in(const View& A) {
  static_assert(can_access<Where, View>, "keel: the space must be able to access the batch");
  const auto extent = [&](int i) { return i < view_rank<View> ? static_cast<Size>(A.extent(i)) : 1; };
  const auto stride = [&](int i) { return i < view_rank<View> ? static_cast<Size>(A.stride(i)) : 0; };
  return {{A.data(), extent(1), extent(2), stride(1), stride(2)}, extent(0), stride(0)};
}

/// The leading rows and columns of every member.
template <class T>
Footprint footprint_of(const Batch<T>& A, Size rows, Size cols) {
  return Footprint(A.first.data, {A.count, A.stride}, {rows, A.first.row_stride}, {cols, A.first.col_stride});
}

template <class T>
struct Triangles {
  Batch<T> lower;
  int largest;

  /// In a VariableBatch, each member counts as being as large as the largest.
  [[nodiscard]] Footprint footprint() const { return footprint_of(lower, largest, largest); }
};

template <class Where, class Matrices>
Triangles<typename Matrices::value_type> triangles_in(const char* routine, Triangle triangle, const Matrices& A) {
  static_assert(view_rank<Matrices> == 3, "keel: a batch of matrices must be a rank-3 View");
  require_equal(routine, {"A.extent(1)", A.extent(1)}, {"A.extent(2)", A.extent(2)});
  require_fits<int>(routine, {"A.extent(1)", A.extent(1)});
  auto batch = batch_in<Where>(A);
  batch.first = as_lower(triangle, batch.first);
  return {batch, static_cast<int>(A.extent(1))};
}

template <class Where, class Matrices>
Triangles<typename Matrices::value_type> triangles_in(const char* routine, Triangle triangle,
                                                      const VariableBatch<Matrices>& A) {
  auto triangles = triangles_in<Where>(routine, triangle, A.matrices());
  triangles.lower.sizes = span_of(A.sizes());
  triangles.largest = A.largest_size();
  return triangles;
}

template <class Where, class T, class Rhs>
Batch<ValueOf<Rhs>> sides_in(const char* routine, const Triangles<T>& A, const Rhs& B, Op op_b = Op::none) {
  static_assert(view_rank<Rhs> == 2 || view_rank<Rhs> == 3, "keel: a batch of right-hand sides must have rank 2 or 3");
  auto batch = batch_in<Where>(B);
  if (op_b != Op::none) batch.first = batch.first.transposed();
  require_equal(routine, {"B.extent(0)", B.extent(0)}, {"A.extent(0)", A.lower.count});
  require_equal(routine, NamedSize(op_b == Op::none ? "B.extent(1)" : "B.extent(2)", batch.first.rows),
                {"A.extent(1)", A.lower.first.rows});
  require_output(routine, "B", footprint_of(batch, A.largest, batch.first.cols), "A", A.footprint(), "the sizes",
                 A.lower.sizes);
  return batch;
}

}  // namespace detail
}  // namespace keel
