// C = alpha A + beta B, for two CsrMatrix or two BsrMatrix of one type, shape, block size and base.
//
// C's pattern is the union of theirs whatever the values, and its blocks are in A's order. alpha and beta are host
// values or rank-0 Views. An operand whose coefficient is zero may hold NaN.
//
// Errors: invalid_size if A and B differ in shape, block size or base, and too_large if Offset cannot hold the sum.
// Cost: linear in the rows and entries of A and B.
#pragma once

#include <keel/bsr_matrix.hpp>
#include <keel/detail/operations/merged_sum.hpp>
#include <keel/detail/operations/own_arrays.hpp>
#include <keel/level1.hpp>

namespace keel {
namespace detail {

template <class Where, class Matrix>
void check_summands(const char* routine, const Matrix& A, const Matrix& B) {
  static_assert(can_access<Where, Matrix>, "keel: the space must be able to access A and B");
  require_equal(routine, {"A.rows()", A.rows()}, {"B.rows()", B.rows()});
  require_equal(routine, {"A.cols()", A.cols()}, {"B.cols()", B.cols()});
  require_equal(routine, {"A's block size", blocks_of(A).size}, {"B's", blocks_of(B).size});
  require_equal(routine, {"A's base", blocks_of(A).base}, {"B's", blocks_of(B).base});
}

template <class Where, class Alpha, class Beta, class Matrix>
auto summands(const char* routine, const Alpha& alpha, const Matrix& A, const Beta& beta, const Matrix& B) {
  using Scalar = typename Matrix::scalar_type;
  check_summands<Where>(routine, A, B);
  return SumOperands<Scalar, typename Matrix::index_type, typename Matrix::offset_type>{
      coefficient<Scalar, Where>(alpha), blocks_of(A), coefficient<Scalar, Where>(beta), blocks_of(B)};
}

/// Merges in the workspace, and sums into the offsets, columns and values that `arrays(blocks)` returns.
template <class Space, class Scalar, class Index, class Offset, class Matrix, class Arrays>
Matrix add_into(const Context<Space>& context, SumOperands<Scalar, Index, Offset> in, const Matrix& like,
                const Arrays& arrays) {
  Workspace workspace(context);
  const auto merge = take_merge<Space, Index, Offset>(workspace, in.A, in.B);
  const Size total = merge_patterns<Space, Index, Offset>(context, in.A, in.B, merge);
  require_fits<Offset>("keel::add", {"the last offset of the sum", total + in.A.base});
  const auto [offsets, columns, values] = arrays(total);
  in.alpha = apart_from(span_of(values), context, workspace, in.alpha);
  in.beta = apart_from(span_of(values), context, workspace, in.beta);
  merged_offsets<Space, Index, Offset>(context, in.A, in.B, merge, total, offsets.data());
  merged_sum(context, in, merge, columns.data(), values.data());
  return with_arrays(like, offsets, columns, values);
}

struct AddPlanAccess;

}  // namespace detail

/// The merge of two patterns. It serves any values on them. It never changes, so threads with their own contexts may
/// share it.
template <class Space = Kokkos::DefaultExecutionSpace, class Offset = std::int32_t>
class AddPlan {
 public:
  /// An empty plan, to be assigned later. Its sizes are 0, and any other use throws.
  AddPlan() = default;

  /// Merges the patterns of A and B, and waits for `where`.
  template <class Where, class Matrix>
  AddPlan(const Where& where, const Matrix& A, const Matrix& B) {
    using Index = typename Matrix::index_type;
    using Memory = detail::MemoryOf<Space>;
    const char* const routine = "keel::AddPlan";
    detail::check_summands<Where>(routine, A, B);
    const detail::BasedPattern<Index, Offset> a = detail::blocks_of(A);
    const detail::BasedPattern<Index, Offset> b = detail::blocks_of(B);
    const Context<Space> context(where);
    const detail::Size count = detail::segment_count(a, b);
    State fresh{};
    fresh.segments = detail::allocate<detail::Segment<Offset>, Memory>(routine, count);
    fresh.run_starts =
        detail::allocate<detail::Size, Memory>(routine, detail::divide_up(count, detail::segments_per_run) + 1);
    fresh.within = detail::allocate<std::uint16_t, Memory>(routine, count);
    detail::Workspace workspace(context);
    fresh.rows = a.rows;
    fresh.entries_of_a = a.nnz;
    fresh.entries_of_b = b.nnz;
    fresh.entries_of_sum = detail::merge_patterns<Space, Index, Offset>(
        context, a, b, fresh.merge(workspace.template take<std::uint32_t>(count)));
    detail::require_fits<Offset>(routine,
                                 detail::NamedSize("the last offset of the sum", fresh.entries_of_sum + a.base));
    state_ = std::make_shared<const State>(std::move(fresh));
  }

  /// The entries of the sum or, for BSR, its blocks.
  [[nodiscard]] std::int64_t entries() const { return state_ ? state_->entries_of_sum : 0; }

 private:
  friend struct detail::AddPlanAccess;

  struct State {
    detail::Size rows;
    detail::Size entries_of_a;
    detail::Size entries_of_b;
    detail::Size entries_of_sum;
    Kokkos::View<detail::Segment<Offset>*, detail::MemoryOf<Space>> segments;
    Kokkos::View<detail::Size*, detail::MemoryOf<Space>> run_starts;
    Kokkos::View<std::uint16_t*, detail::MemoryOf<Space>> within;

    /// Only the analysis uses `emits`.
    [[nodiscard]] detail::MergeArrays<Offset> merge(std::uint32_t* emits = nullptr) const {
      return {static_cast<detail::Size>(segments.size()), segments.data(), run_starts.data(), within.data(), emits};
    }
  };

  std::shared_ptr<const State> state_;
};

template <class Where, class Matrix>
AddPlan(Where, Matrix, Matrix) -> AddPlan<typename Where::execution_space, typename Matrix::offset_type>;

namespace detail {

struct AddPlanAccess {
  template <class Space, class Offset, class Blocks>
  static MergeArrays<Offset> merge_for(const AddPlan<Space, Offset>& plan, const Blocks& A, const Blocks& B,
                                       const Blocks& C) {
    const char* const routine = "keel::add";
    const auto& analysis = state_of("keel::AddPlan", plan.state_);
    require_equal(routine, {"A's number of rows", A.rows}, {"the plan's", analysis.rows});
    require_equal(routine, {"A's number of entries", A.nnz}, {"the plan's", analysis.entries_of_a});
    require_equal(routine, {"B's number of entries", B.nnz}, {"the plan's", analysis.entries_of_b});
    require_equal(routine, {"C's number of entries", C.nnz}, {"the plan's", analysis.entries_of_sum});
    return analysis.merge();
  }
};

}  // namespace detail

/// The sum as a new matrix. Waits for `where` to learn its size.
template <class Where, class Alpha, class Beta, class Matrix>
[[nodiscard]] Matrix add(const Where& where, const Alpha& alpha, const Matrix& A, const Beta& beta, const Matrix& B) {
  using Memory = typename Matrix::memory_space;
  const char* const routine = "keel::add";
  const auto in = detail::summands<Where>(routine, alpha, A, beta, B);
  return detail::add_into(Context(where), in, A, [&](detail::Size total) {
    return std::make_tuple(
        detail::allocate<typename Matrix::offset_type, Memory>(routine, in.A.rows + 1),
        detail::allocate<typename Matrix::index_type, Memory>(routine, total),
        detail::allocate<typename Matrix::scalar_type, Memory>(routine, total * in.A.size * in.A.size));
  });
}

/// The sum as a matrix over the start of your own arrays. Waits for `where` to learn its size.
/// Errors: invalid_size if an array has no room for it, and invalid_value if one overlaps another, or A or B.
template <class Where, class Alpha, class Beta, class Matrix>
[[nodiscard]] Matrix add(const Where& where, const Alpha& alpha, const Matrix& A, const Beta& beta, const Matrix& B,
                         const Kokkos::View<typename Matrix::offset_type*, typename Matrix::memory_space>& offsets,
                         const Kokkos::View<typename Matrix::index_type*, typename Matrix::memory_space>& columns,
                         const typename Matrix::Values& values) {
  const auto in = detail::summands<Where>("keel::add", alpha, A, beta, B);
  return detail::add_into(Context(where), in, A, [&](detail::Size total) {
    return detail::starts_of_arrays("keel::add", "the sum's", A, B, total, offsets, columns, values);
  });
}

/// New values for a C that has the sum's pattern, in one pass that neither allocates nor waits. C may be A or B.
/// Errors: invalid_size if a matrix has other sizes than the plan's; the patterns are not checked. invalid_value if C's
/// blocks differ from A's, or its values overlap those of A or B in part.
template <class Where, class Space, class Offset, class Alpha, class Beta, class Matrix>
void add(const Where& where, const AddPlan<Space, Offset>& plan, const Alpha& alpha, const Matrix& A, const Beta& beta,
         const Matrix& B, const Matrix& C) {
  using Scalar = typename Matrix::scalar_type;
  const char* const routine = "keel::add";
  auto in = detail::summands<Where>(routine, alpha, A, beta, B);
  const auto out = detail::blocks_of(C);
  detail::require_equal(routine, {"C.rows()", C.rows()}, {"A.rows()", A.rows()});
  detail::require_equal(routine, {"C.cols()", C.cols()}, {"A.cols()", A.cols()});
  if (out.size != in.A.size || (out.size > 1 && out.by_rows != in.A.by_rows))
    detail::fail(ErrorCode::invalid_value, routine, "C's blocks differ from A's in size or order");
  const auto merge = detail::AddPlanAccess::merge_for(plan, in.A, in.B, out);
  const auto unless_same = [&](const auto& operand) {
    const bool same = operand.values == out.values && operand.nnz == out.nnz && operand.by_rows == out.by_rows;
    return detail::Span<const Scalar>{operand.values, same ? 0 : operand.nnz * out.size * out.size};
  };
  const auto values = detail::span_of(C.values());
  detail::require_output(routine, "C's values", values, "A's values", unless_same(in.A), "B's values",
                         unless_same(in.B));
  const Context<Space> context(where);
  detail::Workspace workspace(context);
  in.alpha = detail::apart_from(values, context, workspace, in.alpha);
  in.beta = detail::apart_from(values, context, workspace, in.beta);
  detail::merged_sum<Space, Scalar, typename Matrix::index_type, Offset>(context, in, merge, nullptr, values.data);
}

}  // namespace keel
