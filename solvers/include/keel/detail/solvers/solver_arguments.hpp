// The kinds of matrix and of preconditioner that a Solver takes, brought to the one form for which it is compiled.
#pragma once

#include <keel/detail/solvers/solver_state.hpp>

namespace keel::detail {

template <class T>
inline constexpr bool is_options =
    std::is_convertible_v<const T&, SolveOptions> || std::is_convertible_v<const T&, std::string>;

/// Whether it is a CsrMatrix or a BsrMatrix, perhaps transposed.
template <class T, class = void>
inline constexpr bool is_stored = false;
template <class T>
inline constexpr bool is_stored<T, std::void_t<typename T::offset_type>> = true;
template <class Matrix>
inline constexpr bool is_stored<WithOp<Matrix>> = is_stored<Matrix>;

template <class T>
inline constexpr bool has_entries = is_stored<T> || is_distributed<T>;

/// A Solver's types are those of the matrix that its preconditioner is made from.
template <class Matrix, bool stored = is_stored<Matrix>>
struct TypesOf {
  using Scalar = typename MapOf<Matrix>::Scalar;
  using Index = std::int32_t;
  using Offset = std::int32_t;
};

template <class Matrix>
struct TypesOf<Matrix, true> {
  using Scalar = typename WithoutOp<Matrix>::scalar_type;
  using Index = typename WithoutOp<Matrix>::index_type;
  using Offset = typename WithoutOp<Matrix>::offset_type;
};

template <class Matrix, class Second = Matrix, class... Rest>
struct SolverTypes : TypesOf<std::conditional_t<has_entries<Second>, Second, Matrix>> {};

template <class Space, class Scalar, class Index, class Offset>
struct SolverArguments {
  using Input = SolverInput<Space, Scalar, Index, Offset>;
  using Hinted = HintedMatrix<Scalar, Space, Index, Offset>;

  static Hints<Scalar, Space> hints_of(const Hints<Scalar, Space>& hints) { return hints; }

  template <class... Properties>
  static Hints<Scalar, Space> hints_of(const Kokkos::View<Properties...>& near_null) {
    static_assert(can_access<Space, Kokkos::View<Properties...>>,
                  "keel::Solver: the space must be able to access the vectors");
    return {0, view_of<Space, const Scalar>(dense_span_of(near_null))};
  }

  template <class Matrix>
  static Hinted entries_of(const Context<Space>& context, const Matrix& A, Hints<Scalar, Space> hints = {}) {
    static_assert(has_entries<Matrix>, "keel::Solver: this needs a matrix, and not an operator");
    static_assert(can_access<Space, WithoutOp<Matrix>>, "keel::Solver: the space must be able to access A");
    if constexpr (is_distributed<Matrix>) {
      Hinted hinted{{}, std::move(hints), RankRowsOf<Matrix>::get(A)};
      hinted.rank_rows->together([&] { hinted.A = as_bsr(hinted.rank_rows->diagonal_block()); });
      return hinted;
    } else if constexpr (std::is_same_v<Matrix, WithoutOp<Matrix>>) {
      return {as_bsr(A), std::move(hints)};
    } else {
      const int side = blocks_of(A.matrix).size;
      if (hints.block == 0 && side > 1) hints.block = side;
      return {as_bsr(to_csr(context, WithOp{as_csr(context, A.matrix), A.op})), std::move(hints)};
    }
  }

  template <class Matrix>
  static Input of_matrix([[maybe_unused]] const Context<Space>& context, const Matrix& A) {
    if constexpr (has_entries<Matrix>) {
      return {nullptr, entries_of(context, A), std::nullopt};
    } else {
      return {map_of<Space, Scalar>(A), std::nullopt, std::nullopt};
    }
  }

  template <class Matrix, class Near>
  static Input of_pair(const Context<Space>& context, const Matrix& A, const Near& M) {
    if constexpr (has_entries<Near>) {
      return {map_of<Space, Scalar>(A), entries_of(context, M), std::nullopt};
    } else {
      using Made = Preconditioner<Scalar, Space, Index, Offset>;
      Input input = of_matrix(context, A);
      if constexpr (std::is_convertible_v<Near, Made>) {
        input.M = Made(M);
        if (M.rows() == 0 && rows_of(input) > 0)
          fail(ErrorCode::invalid_value, solver_routine, "the preconditioner is empty");
      } else {
        input.M = Made(Operator<Scalar, Space>(rows_of(input), rows_of(input), M), nullptr);
      }
      return input;
    }
  }

 private:
  static Size rows_of(const Input& input) { return input.entries ? input.entries->A.rows() : input.A->shape.rows; }
};

}  // namespace keel::detail
