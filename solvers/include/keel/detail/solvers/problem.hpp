// What a Solver solves: the operator, the entries that preconditioners are made from, and any null space.
#pragma once

#include <keel/detail/formats/analysed_pattern.hpp>
#include <keel/detail/solvers/built_in_makers.hpp>
#include <keel/detail/solvers/matrix_facts.hpp>
#include <keel/detail/solvers/null_space.hpp>

namespace keel::detail {

/// What the user gives a Solver: entries, an operator, or an operator with entries that are near it.
template <class Space, class Scalar, class Index = std::int32_t, class Offset = Index>
struct SolverInput {
  SharedMap<Space, Scalar> A;
  std::optional<HintedMatrix<Scalar, Space, Index, Offset>> entries;
  std::optional<Preconditioner<Scalar, Space, Index, Offset>> M;
  bool is_constant = false;  ///< Nothing changes the entries while the solver lives, so it needs no copy.
};

template <class Space, class Scalar, class Index, class Offset>
class Problem {
 public:
  using Hinted = HintedMatrix<Scalar, Space, Index, Offset>;

  SharedMap<Space, Scalar> A;
  /// A copy, for whatever is set up later. Over ranks it shares the matrix's values.
  std::optional<Hinted> entries;
  std::shared_ptr<const NullSpace<Space, Scalar>> null_space;
  /// The same, unless A's entries show that it is not the adjoint's too.
  std::shared_ptr<const NullSpace<Space, Scalar>> left_null_space;

  Problem(const Context<Space>& context, const SolverInput<Space, Scalar, Index, Offset>& input)
      : A(input.A), entries(input.entries) {
    if (!A && entries && entries->rank_rows) A = entries->rank_rows->product();
    on_all_ranks(A ? A->ranks() : nullptr, [&] {
      if (A) require_equal(solver_routine, {"A.rows()", A->shape.rows}, {"A.cols()", A->shape.cols});
      if (entries) keep(context, *entries, input.is_constant);
    });
  }

  /// Whether the entries are A's own, and all on this process.
  [[nodiscard]] bool is_whole_matrix() const { return is_whole_matrix_; }

  /// It is left until the first set-up is over, so that the plan does not add to the peak of memory.
  void plan_product(const Context<Space>& context) {
    if (entries && is_whole_matrix_ && !planned_) A = map_of<Space, Scalar>(planned_.emplace(context, entries->A));
  }

  /// Does work that one rank alone may throw in.
  void together(const std::function<void()>& work) const {
    entries && entries->rank_rows ? entries->rank_rows->together(work) : on_all_ranks(A->ranks(), work);
  }

  /// They are found once for each set of values.
  const MatrixFacts& facts(const Context<Space>& context) {
    if (facts_) return *facts_;
    MatrixFacts found;
    found.scalar_bytes = sizeof(Scalar);
    found.on_gpu = !on_cpu<Space>;
    found.over_ranks = A->ranks() != nullptr;
    found.rows = totals_over(A->ranks(), {static_cast<double>(A->shape.rows)})[0];
    if (entries) together([&] { survey_entries(context, *entries, A->ranks(), found); });
    return facts_.emplace(found);
  }

  /// It throws before anything is written.
  void take_values(const Context<Space>& context, const Hinted& given) {
    together([&] {
      if (!entries) fail(ErrorCode::invalid_value, solver_routine, "it was made from no matrix, so it takes no values");
      if (given.rank_rows != entries->rank_rows) {
        fail(ErrorCode::invalid_value, solver_routine,
             given.rank_rows ? "it was not made from this DistributedMatrix"
                             : "it was made over ranks, and needs its DistributedMatrix");
      }
      if (pattern_) copy_values(context, *pattern_, given.A, entries->A);
    });
    facts_.reset();
    null_space_is_checked_ = false;
  }

  void set_null_space(const Context<Space>& context, std::shared_ptr<const NullSpace<Space, Scalar>> vectors) {
    if (const auto kept = vectors ? vectors->first_not_annihilated(context, *A) : std::nullopt)
      fail(ErrorCode::invalid_value, solver_routine, "null vector ", kept->first,
           " (counted from 0) is none: A leaves ", kept->second, " of it, in a row scaled to 1");
    const bool is_one_sided = vectors && entries && is_whole_matrix_ &&
                              vectors->first_not_annihilated(
                                  context, UnplannedMap<Space, Matrix>(WithOp{entries->A, Op::conjugate_transpose}));
    left_null_space = is_one_sided ? nullptr : vectors;
    null_space = std::move(vectors);
    null_space_is_checked_ = true;
  }

  /// New values may come before the null space that suits them, so they are checked only when it is used.
  void check_null_space(const Context<Space>& context) {
    if (!null_space_is_checked_) set_null_space(context, null_space);
  }

 private:
  using Matrix = BsrIn<Space, Scalar, Index, Offset>;

  void keep(const Context<Space>& context, Hinted& own, bool is_constant) {
    square_blocks<Space>(solver_routine, own.A);
    if (A) require_equal(solver_routine, {"A.rows()", A->shape.rows}, {"approximation.rows()", own.A.rows()});
    if (own.hints.block < 0)
      fail(ErrorCode::invalid_value, solver_routine, "the hints' block is negative: ", own.hints.block);
    if (const auto vectors = dense_span_of(own.hints.near_null); vectors.cols > 0) {
      require_equal(solver_routine, NamedSize("near_null.extent(0)", vectors.rows), {"A.rows()", own.A.rows()});
      const auto copy = allocate_view<Kokkos::View<Scalar**, Kokkos::LayoutLeft, MemoryOf<Space>>>(
          solver_routine, vectors.rows, vectors.cols);
      copy_matrix<Space, Scalar>(context, Part::whole, false, vectors, dense_span_of(copy));
      own.hints.near_null = copy;
    }
    if (own.rank_rows) return;
    if (!is_constant) {
      if (own.A.offsets().size() > 0)
        own.A = with_arrays(own.A, copy_of(context, own.A.offsets()), copy_of(context, own.A.columns()),
                            copy_of(context, own.A.values()));
      pattern_.emplace(context, own.A);
    }
    is_whole_matrix_ = !A;
    if (!A) A = std::make_shared<UnplannedMap<Space, Matrix>>(WithOp{own.A, Op::none});
  }

  void copy_values(const Context<Space>& context, const AnalysedPattern& pattern, const Matrix& given,
                   const Matrix& own) {
    const bool alike = given.format().size == own.format().size &&
                       (given.format().order == own.format().order || own.format().size == 1);
    const Matrix whole = pattern.completed(solver_routine, context,
                                           alike ? given : to_bsr(context, as_csr(context, given), own.format()));
    copy_items(context.space(), own.values().data(), whole.values().data(), own.nnz());
    if (planned_) planned_->update_values(context, own);
    context.fence();
  }

  std::optional<SpmvOperator<Scalar, Space, Index, Offset>> planned_;
  std::optional<AnalysedPattern> pattern_;
  std::optional<MatrixFacts> facts_;
  bool is_whole_matrix_ = false;
  bool null_space_is_checked_ = true;
};

}  // namespace keel::detail
