#pragma once

#include <keel/detail/multigrid/amg_state.hpp>
#include <keel/operator.hpp>

namespace keel {

/// Algebraic multigrid by aggregation, for a square CsrMatrix or BsrMatrix. It needs nothing of A afterwards.
/// For a DistributedMatrix, every call but `rows` and `summary` is collective, and it serves one thread at a time.
///
/// Like every preconditioner, M(where, r, z) sets z to an approximation of A's inverse times r, and does not wait. That
/// is one cycle, which is Hermitian if A is. Copies share the hierarchy, and threads with their own contexts may apply
/// it at once. A constructor or update_values waits, and throws a PivotError that names a row whose diagonal entry is
/// zero or missing, or which is not finite.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class Amg {
 public:
  using scalar_type = Scalar;

  /// An empty preconditioner, to be assigned later. Its sizes are 0, and any other use throws.
  Amg() = default;

  /// It takes the constants, one for each unknown of a node, as the vectors that A nearly annihilates.
  /// Errors: a PivotError; invalid_value or invalid_size for options that do not suit A; too_large past 2^31 rows.
  /// Cost: linear in A's entries, and about that of 15 to 50 cycles.
  template <class Where, class Matrix>
  Amg(const Where& where, const Matrix& A, const AmgOptions& options = {}) : state_(std::make_shared<State>()) {
    state_->set_up(Context<Space>(where), A, {}, options);
  }

  /// With those vectors given, as a View of rank 1 or with one in each column: in elasticity, the rigid_body_modes.
  template <class Where, class Matrix, class Vectors, class = std::enable_if_t<Kokkos::is_view<Vectors>::value>>
  Amg(const Where& where, const Matrix& A, const Vectors& near_null, const AmgOptions& options = {})
      : state_(std::make_shared<State>()) {
    static_assert(detail::can_access<Where, Vectors>, "keel::Amg: the space must be able to access the vectors");
    state_->set_up(Context<Space>(where), A, detail::dense_span_of(near_null), options);
  }

  /// Takes new values on the same pattern or a part of it, and keeps the aggregates. If A's rows are refused, the old
  /// values stay.
  template <class Where, class Matrix>
  void update_values(const Where& where, const Matrix& A) {
    state().update(Context<Space>(where), A);
  }

  /// z = M r, for vectors, or for rank-2 Views with a vector in each column. It does not wait.
  /// Errors: invalid_size for a wrong size, and invalid_value if z overlaps r.
  /// Cost: four products with the matrix of each level, two transfers, and the corrections of a strong smoother.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    const auto& hierarchy = state().hierarchy;
    const detail::RankGroup* const ranks = hierarchy.ghosts.ranks();
    if (ranks != nullptr) detail::LocalSolve::refuse_hidden_matrix(routine, *ranks, rows());
    detail::Application<Scalar> given;
    detail::require_same(ranks, routine, "the number of vectors", [&] {
      given = detail::checked_application<Scalar, Where>(routine, rows(), r, z);
      return given.z.cols;
    });
    detail::apply_hierarchy<Space, Scalar>(Context<Space>(where), hierarchy, given.r, given.z);
  }

  [[nodiscard]] std::int64_t rows() const { return state_ ? state_->rows : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }

  /// The levels and their sizes, the operator complexity, the bytes, and the parts that were chosen.
  [[nodiscard]] AmgSummary summary() const { return state().summary(); }

 private:
  friend struct detail::MapOf<Amg>;
  using State = detail::AmgState<Space, Scalar>;
  static constexpr const char* routine = detail::amg_routine;

  [[nodiscard]] State& state() const { return detail::state_of(routine, state_); }

  std::shared_ptr<State> state_;
};

template <class Where, class Matrix, class... Rest>
Amg(Where, Matrix, Rest...) -> Amg<typename Matrix::scalar_type, typename Where::execution_space>;
template <class Where, class Matrix>
Amg(Where, Matrix, AmgOptions) -> Amg<typename Matrix::scalar_type, typename Where::execution_space>;
template <class Where, class Matrix, class Vectors>
Amg(Where, Matrix, Vectors, AmgOptions) -> Amg<typename Matrix::scalar_type, typename Where::execution_space>;

template <class ItsScalar, class ItsSpace>
struct detail::MapOf<Amg<ItsScalar, ItsSpace>> {
  using Scalar = ItsScalar;
  template <class Space>
  static std::shared_ptr<const AmgMap<Space, Scalar>> make(const Amg<Scalar, ItsSpace>& M) {
    static_assert(std::is_same_v<Space, ItsSpace>, "keel: an operator must have been made for the space of the call");
    state_of(amg_routine, M.state_);
    return std::make_shared<AmgMap<Space, Scalar>>(M.state_);
  }
};

template <class Scalar, class Space>
inline constexpr bool detail::works_across_ranks<Amg<Scalar, Space>> = true;

}  // namespace keel
