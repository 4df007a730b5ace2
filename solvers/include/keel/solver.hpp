#pragma once

#include <keel/detail/solvers/solver_arguments.hpp>

namespace keel {

/// Solves A x = b for one matrix, many times. With no options it chooses a method and a preconditioner, and falls back
/// on others; options pin either. It keeps a copy of A, and works on the context that it was made with. Copies share
/// everything, and serve one thread at a time.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class Solver {
  using Arguments = detail::SolverArguments<Space, Scalar, Index, Offset>;

 public:
  using scalar_type = Scalar;
  using memory_space = typename Space::memory_space;

  /// An empty solver, whose use throws.
  Solver() = default;

  /// A is a square CsrMatrix or BsrMatrix, `transposed` or not, or any operator. It shares the values of a
  /// DistributedMatrix, and its calls are then collective. Waits for `where`.
  /// Errors: invalid_size if A is not square, invalid_value for an option that is bad or would be ignored, and those of
  /// a preconditioner that the options name. Cost: planning the product with A, and the set-up of the preconditioner or
  /// the factors.
  template <class Where, class Matrix>
  Solver(const Where& where, const Matrix& A, const SolverOptions& options = {}) {
    const Context<Space> context(where);
    set_up(context, Arguments::of_matrix(context, A), options);
  }

  /// With the options as text, such as "--solver gmres --precond ilu0 --rtol 1e-10".
  template <class Where, class Matrix>
  Solver(const Where& where, const Matrix& A, const std::string& options)
      : Solver(where, A, parse_solver_options(options)) {}

  /// With options of either kind, and with Hints, or with a View of near-null vectors, as an Amg takes them.
  template <class Where, class Matrix, class Options, class Known,
            std::enable_if_t<detail::is_options<Options>, int> = 0>
  Solver(const Where& where, const Matrix& A, const Options& options, const Known& hints) {
    const Context<Space> context(where);
    auto input = Arguments::of_matrix(context, A);
    input.entries = Arguments::entries_of(context, A, Arguments::hints_of(hints));
    set_up(context, input, detail::solver_options_of(options));
  }

  /// M is a preconditioner of yours: any operator, or a callable. `update_values` passes the new values on to one that
  /// takes them. If M is a CsrMatrix or a BsrMatrix, it stands for A, and the preconditioner is made from it.
  template <class Where, class Matrix, class Near, class Options = SolverOptions,
            std::enable_if_t<!detail::is_options<Near>, int> = 0>
  Solver(const Where& where, const Matrix& A, const Near& M, const Options& options = {}) {
    const Context<Space> context(where);
    set_up(context, Arguments::of_pair(context, A, M), detail::solver_options_of(options));
  }

  /// Solves op(A) x = b from the guess in x: vectors give a SolveResult, and Views of rank 2 a std::vector with one for
  /// each column. A transposed solve uses A's factors if it has them, and otherwise sets up a second time on first use.
  /// Errors: invalid_size for a wrong size, and invalid_value for an overlap, or for an operator that lacks the
  /// adjoint.
  template <class B, class X>
  detail::ResultsFor<X> solve(const B& b, const X& x, Op op = Op::none) const {
    return detail::results_for<X>(detail::results_of(detail::solve_with_state<Space, Scalar, Index, Offset>(
        state().context, state(), detail::columns_in<Space>(b, x), op)));
  }

  /// Takes new values, on the first pattern or a part of it, and chooses again. A preconditioner that is chosen again
  /// keeps its analysis. A solver that was given a matrix in place of M takes the new one of those.
  template <class Matrix>
  void update_values(const Matrix& A) {
    const Context<Space>& context = state().context;
    detail::update_solver<Space, Scalar, Index, Offset>(context, state(), Arguments::entries_of(context, A));
  }

  /// For a singular A: the columns of a View span its null space, which solves then remove from x. Unless A's entries
  /// show that its adjoint has another, they remove it from b too, and their residuals are those of the system that is
  /// left. A View with no columns ends that.
  /// Errors: invalid_value if the vectors are not independent, or if A does not annihilate them.
  template <class Vectors>
  void set_null_space(const Vectors& vectors) {
    static_assert(detail::can_access<Space, Vectors>, "keel::Solver: the space must be able to access the vectors");
    detail::set_null_space_of<Space, Scalar, Index, Offset>(state(), detail::dense_span_of(vectors));
  }

  /// The same for the constant vector.
  void set_null_space() { detail::set_null_space_of<Space, Scalar, Index, Offset>(state(), std::nullopt); }

  /// The share of b's norm that lies in the null space, and that no x can match.
  template <class B>
  [[nodiscard]] double incompatibility(const B& b) const {
    detail::on_all_ranks(state().problem.A->ranks(), [&] {
      detail::require_equal(routine, {"b.extent(0)", b.extent(0)}, detail::NamedSize("A.rows()", rows()));
    });
    const auto& null_space = state().problem.left_null_space;
    return null_space ? null_space->share_of(state().context, detail::vector_in<Space>(b)) : 0;
  }

  /// ||r / d|| / ||b / d|| for r = b - A x, where d holds the largest magnitude in each row of A.
  template <class B, class X>
  [[nodiscard]] double scaled_residual(const B& b, const X& x) const {
    return detail::scaled_residual_of<Space, Scalar, Index, Offset>(state(), detail::vector_in<Space>(b),
                                                                    detail::vector_in<Space>(x));
  }

  /// What the next solve begins with, with keel's choices filled in. Printed, that is a line which pins them.
  [[nodiscard]] const SolverOptions& options() const { return state().fallback.standing().options; }

  /// Why keel has come to those options, in a few words. It is empty if yours left no choice.
  [[nodiscard]] std::string reason() const { return state().fallback.standing().reason; }

  /// What the last solve ran with and found or, before one, what was set up.
  [[nodiscard]] const SolverReport& report() const { return state().report; }

  /// The factors that the next solve begins with, for their inertia, determinant and condition. They are empty if there
  /// are none.
  [[nodiscard]] DirectSolver<Scalar, Space, Index, Offset> factors() const {
    return state().fallback.factor().factors();
  }

  [[nodiscard]] std::int64_t rows() const { return state_ ? state_->problem.A->shape.rows : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }

  /// As an operator, it solves A z = r from a zero guess.
  /// Errors: a SolveError if that fails, unless you have lowered `max_iterations`, as one does to precondition.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    const auto given = detail::checked_application<Scalar, Where>(routine, state().problem.A->shape.rows, r, z);
    detail::apply_solver<Space, Scalar, Index, Offset>(Context<Space>(where), state(), Op::none, given.r, given.z);
  }

 private:
  friend struct detail::MapOf<Solver>;
  static constexpr const char* routine = detail::solver_routine;

  using State = detail::SolverState<Space, Scalar, Index, Offset>;

  [[nodiscard]] State& state() const { return detail::state_of(routine, state_); }

  void set_up(const Context<Space>& context, const typename Arguments::Input& input, const SolverOptions& options) {
    state_ = detail::make_solver_state<Space, Scalar, Index, Offset>(context, input, options);
  }

  std::shared_ptr<State> state_;
};

template <class Where, class Matrix, class... Rest, class Types = detail::SolverTypes<Matrix, Rest...>>
Solver(Where, Matrix, Rest...)
    -> Solver<typename Types::Scalar, typename Where::execution_space, typename Types::Index, typename Types::Offset>;

template <class ItsScalar, class ItsSpace, class Index, class Offset>
struct detail::MapOf<Solver<ItsScalar, ItsSpace, Index, Offset>> {
  using Scalar = ItsScalar;
  template <class Space>
  static SharedMap<Space, Scalar> make(const Solver<Scalar, ItsSpace, Index, Offset>& solver) {
    state_of(solver_routine, solver.state_);
    return std::make_shared<SolverMap<ItsSpace, Scalar, Index, Offset>>(solver.state_);
  }
};

/// Solves A x = b from the guess in x, by whatever suits A: it is a Solver that is used once, and makes no copy of A.
/// The options are a SolveOptions, a SolverOptions or a line of text. The hints are a Hints, or near-null vectors.
template <class Where, class Matrix, class B, class X, class Options = SolveOptions,
          class Known = Hints<detail::ValueOf<X>, typename Where::execution_space>,
          class = std::enable_if_t<detail::has_entries<Matrix>>>
detail::ResultsFor<X> solve(const Where& where, const Matrix& A, const B& b, const X& x, const Options& options = {},
                            const Known& hints = {}) {
  using Space = typename Where::execution_space;
  using Types = detail::TypesOf<Matrix>;
  using Arguments =
      detail::SolverArguments<Space, typename Types::Scalar, typename Types::Index, typename Types::Offset>;
  const Context<Space> context(where);
  auto input = Arguments::of_matrix(context, A);
  input.entries = Arguments::entries_of(context, A, Arguments::hints_of(hints));
  input.is_constant = true;
  const auto state = detail::make_solver_state(context, input, detail::solver_options_of(options));
  const detail::Columns<typename Types::Scalar> columns = detail::columns_in<Space>(b, x);
  return detail::results_for<X>(detail::results_of(detail::solve_with_state(context, *state, columns, Op::none)));
}

}  // namespace keel
