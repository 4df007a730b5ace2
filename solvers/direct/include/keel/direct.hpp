// A sparse direct solver: Cholesky, LDL^H, LDL^T or LU of a square CsrMatrix or BsrMatrix.
#pragma once

#include <keel/detail/direct/checked_solve.hpp>
#include <keel/detail/direct/factor_values.hpp>
#include <keel/detail/direct/stored_triangle.hpp>
#include <keel/operator.hpp>

namespace keel {
namespace detail {
struct DirectAccess;
}

template <class Scalar, class Space, class Index, class Offset>
class DirectSolver;

/// The analysis of a matrix: its kind, its ordering and the cost of its factors, none of which it allocates.
/// A solver whose pivots must be delayed, or whose values call for other pivots, replaces it by a plan of its own.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class DirectPlan {
 public:
  /// An empty plan, to be assigned later. Any use of it throws.
  DirectPlan() = default;

  /// Waits for `where`, and works on the host's threads.
  template <class Where, class Matrix>
  DirectPlan(const Where& where, const Matrix& A, const DirectOptions& options = {}) {
    static_assert(detail::can_access<Where, Matrix>, "keel::DirectPlan: the space must be able to access A");
    const Context<Space> context(where);
    const auto whole = detail::with_both_triangles<Space, Scalar, Index, Offset>(
        context, detail::direct_routine, detail::as_csr(context, A), options.mirror);
    analysis_ = detail::analyse_direct<Space, Scalar, Index, Offset>(context, whole, options, {});
  }

  /// Never `automatic`.
  [[nodiscard]] Factorisation kind() const { return analysis().kind; }
  /// Of L, or of L and U, with the diagonal once.
  [[nodiscard]] std::int64_t entries() const { return analysis_ ? analysis_->plan.schedule.entries : 0; }
  /// Real operations, in one factorisation.
  [[nodiscard]] double flops() const { return analysis().flops; }
  /// The memory of the space that a DirectSolver takes at its peak.
  [[nodiscard]] std::size_t bytes() const { return analysis().bytes; }
  /// Those four together.
  [[nodiscard]] FactorSummary summary() const { return analysis().summary(); }

 private:
  friend struct detail::DirectAccess;
  friend class DirectSolver<Scalar, Space, Index, Offset>;
  [[nodiscard]] const detail::DirectAnalysis<Space>& analysis() const {
    return detail::state_of("keel::DirectPlan", analysis_);
  }

  std::shared_ptr<const detail::DirectAnalysis<Space>> analysis_;
};

template <class Where, class Matrix>
DirectPlan(Where, Matrix, DirectOptions = {})
    -> DirectPlan<typename Matrix::scalar_type, typename Where::execution_space, typename Matrix::index_type,
                  typename Matrix::offset_type>;

/// The factors of A, and a copy of A to check solutions against. It needs nothing of A afterwards.
/// Copies share them, and threads with their own contexts may solve at once.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class DirectSolver {
  using Plan = DirectPlan<Scalar, Space, Index, Offset>;

 public:
  using scalar_type = Scalar;

  /// An empty solver, to be assigned later. Its sizes are 0, and any other use throws.
  DirectSolver() = default;

  /// Analyses and factors, and waits for `where`. A singular A is no error.
  /// Throws out_of_memory, with the figures, before it allocates factors that would not fit, and a PivotError if
  /// Cholesky was asked for and A is not positive definite.
  template <class Where, class Matrix>
  DirectSolver(const Where& where, const Matrix& A, const DirectOptions& options = {}) {
    const Context<Space> context(where);
    const auto entries = entries_of(context, A, options);
    Plan plan;
    plan.analysis_ = detail::analyse_direct<Space, Scalar, Index, Offset>(context, entries, options, {});
    start(context, entries, plan, true);
  }

  /// The same with a plan, which any number of matrices with its pattern may share.
  template <class Where, class Matrix>
  DirectSolver(const Where& where, const Plan& plan, const Matrix& A) {
    const Context<Space> context(where);
    start(context, on_pattern_of(plan.analysis(), context, A), plan, false);
  }

  /// Factors new values on the same pattern or a part of it, and waits. There is a new analysis only if the kind or
  /// the pivots no longer suit. After an error in the factorisation the solver is unusable until the next call.
  template <class Where, class Matrix>
  void update_values(const Where& where, const Matrix& A) {
    const Context<Space> context(where);
    const auto entries = on_pattern_of(*state().analysis, context, A);
    detail::factor_values<Space, Scalar, Index, Offset>(context, entries, false, state());
  }

  /// Solves op(A) x = b, refines x, and waits. b and x are vectors, or rank-2 Views with a vector in each column, and
  /// may be the same. x is not read. A column has converged if its backward error is at most 32 unit roundoffs. One
  /// that stagnates gets the best x that was found, unless that would overwrite b. If A is singular, a compatible b
  /// gets one of its solutions, and any other the status `singular`.
  template <class Where, class B, class X>
  DirectResult solve(const Where& where, const B& b, const X& x, Op op = Op::none) const {
    check<Where>(b, x);
    const auto in = detail::dense_span_of(b);
    const auto out = detail::dense_span_of(x);
    return detail::worst_of(detail::solve_checked<Space, Scalar, Index, Offset>(
        Context<Space>(where), state(), op, in, out,
        [&](SolveStatus status) { return status == SolveStatus::stagnation && in.data != out.data; }));
  }

  /// The substitutions alone, as a preconditioner applies them. They neither allocate, wait nor check.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z, Op op = Op::none) const {
    check<Where>(r, z);
    detail::apply_factors<Space, Scalar, Index, Offset>(Context<Space>(where), state(), op, detail::dense_span_of(r),
                                                        detail::dense_span_of(z));
  }

  [[nodiscard]] std::int64_t rows() const { return state_ ? state_->rows() : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }

  /// The plan in use, with the kind and the pivots that the values have called for.
  [[nodiscard]] Plan plan() const {
    Plan result;
    result.analysis_ = state().analysis;
    return result;
  }

  /// The rows, less the pivots that are zero to working precision.
  [[nodiscard]] std::int64_t rank() const { return rows() - state().nullity(); }

  /// A basis of the null space of op(A), in `rows() - rank()` columns of norm 1, which need not be orthogonal. It
  /// waits.
  template <class Where>
  [[nodiscard]] auto null_space(const Where& where, Op op = Op::none) const {
    auto vectors = detail::allocate_view<Kokkos::View<Scalar**, Kokkos::LayoutLeft, detail::MemoryOf<Space>>>(
        routine, rows(), state().nullity());
    detail::null_vectors_of<Space, Scalar, Index, Offset>(Context<Space>(where), state(), op,
                                                          detail::dense_span_of(vectors));
    return vectors;
  }

  /// The natural logarithm of the determinant's magnitude; minus infinity if A is singular. It waits.
  template <class Where>
  [[nodiscard]] double log_determinant(const Where& where) const {
    return detail::log_determinant_of<Space, Scalar, Index, Offset>(Context<Space>(where), state());
  }

  /// An estimate of the condition number in the 1-norm, from below; infinity if A is singular.
  /// Cost: 4 to 10 substitutions. It waits.
  template <class Where>
  [[nodiscard]] double condition(const Where& where) const {
    return detail::estimate_condition<Space, Scalar, Index, Offset>(Context<Space>(where), state());
  }

  /// The numbers of positive, negative and zero eigenvalues; none unless the kind is Cholesky or LDL^H.
  template <class Where>
  [[nodiscard]] std::optional<Inertia> inertia(const Where& /*where*/) const {
    return detail::inertia_of(state());
  }

 private:
  friend struct detail::DirectAccess;
  friend struct detail::MapOf<DirectSolver>;
  using Factors = detail::DirectFactors<Space, Scalar, Index, Offset>;
  static constexpr const char* routine = detail::direct_routine;

  [[nodiscard]] Factors& state() const { return detail::state_of(routine, state_); }

  template <class Matrix>
  static typename Factors::Matrix entries_of(const Context<Space>& context, const Matrix& A,
                                             const DirectOptions& options) {
    static_assert(detail::can_access<Space, Matrix>, "keel::DirectSolver: the space must be able to access A");
    return detail::with_both_triangles<Space, Scalar, Index, Offset>(context, routine, detail::as_csr(context, A),
                                                                     options.mirror);
  }

  template <class Matrix>
  static typename Factors::Matrix on_pattern_of(const detail::DirectAnalysis<Space>& analysis,
                                                const Context<Space>& context, const Matrix& A) {
    return detail::as_csr(context,
                          analysis.pattern.completed(routine, context, entries_of(context, A, analysis.options)));
  }

  void start(const Context<Space>& context, const typename Factors::Matrix& A, const Plan& plan, bool just_analysed) {
    detail::require_memory_for(plan.analysis());
    if (const auto& announce = plan.analysis().options.announce) announce(plan.summary());
    const detail::SetUpScope scope(context);
    state_ = std::make_shared<Factors>();
    state_->analysis = plan.analysis_;
    detail::factor_values<Space, Scalar, Index, Offset>(context, A, just_analysed, *state_);
  }

  template <class Where, class B, class X>
  void check(const B& b, const X& x) const {
    static_assert(detail::can_access<Where, B, X>, "keel::DirectSolver: the space must be able to access the vectors");
    const auto in = detail::dense_span_of(b);
    const auto out = detail::dense_span_of(x);
    using detail::NamedSize;
    detail::require_equal(routine, NamedSize("b.extent(0)", in.rows), NamedSize("A.rows()", state().rows()));
    detail::require_equal(routine, NamedSize("x.extent(0)", out.rows), NamedSize("A.rows()", state().rows()));
    detail::require_equal(routine, NamedSize("b.extent(1)", in.cols), NamedSize("x.extent(1)", out.cols));
    detail::require_output(routine, "x", out);
    if (!detail::coincide(in, out) && detail::overlap(in, out))
      detail::fail(ErrorCode::invalid_value, routine, "b and x overlap in part");
  }

  std::shared_ptr<Factors> state_;
};

template <class Where, class Matrix>
DirectSolver(Where, Matrix, DirectOptions = {})
    -> DirectSolver<typename Matrix::scalar_type, typename Where::execution_space, typename Matrix::index_type,
                    typename Matrix::offset_type>;
template <class Where, class Scalar, class Space, class Index, class Offset, class Matrix>
DirectSolver(Where, DirectPlan<Scalar, Space, Index, Offset>, Matrix) -> DirectSolver<Scalar, Space, Index, Offset>;

struct detail::DirectAccess {
  template <class AnySolver>
  static const auto& factors_of(const AnySolver& solver) {
    return solver.state();
  }

  template <class AnyPlan>
  static void require_memory(const AnyPlan& plan) {
    require_memory_for(plan.analysis());
  }

  /// For a matrix with the plan's pattern, which is `just_analysed` if it has the plan's values too.
  template <class Scalar, class Space, class Index, class Offset, class Matrix>
  static auto factor(const Context<Space>& context, const DirectPlan<Scalar, Space, Index, Offset>& plan,
                     const Matrix& A, bool just_analysed) {
    DirectSolver<Scalar, Space, Index, Offset> solver;
    solver.start(context, as_csr(context, A), plan, just_analysed);
    return solver;
  }
};

template <class ItsScalar, class ItsSpace, class Index, class Offset>
struct detail::MapOf<DirectSolver<ItsScalar, ItsSpace, Index, Offset>> {
  using Scalar = ItsScalar;

  struct Map : LinearMap<ItsSpace, Scalar> {
    std::shared_ptr<const DirectFactors<ItsSpace, Scalar, Index, Offset>> factors;
    Op op;

    explicit Map(decltype(factors) own, Op its_op = Op::none)
        : LinearMap<ItsSpace, Scalar>({own->rows(), own->rows()}, {vectors_per_substitution}),
          factors(std::move(own)),
          op(its_op) {}
    void apply(const Context<ItsSpace>& context, DenseSpan<const Scalar> R, DenseSpan<Scalar> Z,
               Precision /*precision*/) const override {
      apply_factors<ItsSpace, Scalar, Index, Offset>(context, *factors, op, R, Z);
    }
    [[nodiscard]] SharedMap<ItsSpace, Scalar> adjoint() const override {
      return std::make_shared<Map>(factors, op == Op::none ? Op::conjugate_transpose : Op::none);
    }
  };

  template <class Space>
  static SharedMap<Space, Scalar> make(const DirectSolver<Scalar, Space, Index, Offset>& source) {
    state_of(direct_routine, source.state_);
    return std::make_shared<Map>(source.state_);
  }
};

}  // namespace keel
