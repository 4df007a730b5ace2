// A preconditioner for a saddle point, such as a flow's velocities and pressures. Two lists of indices split A into
//
//     [ A11  A12 ]
//     [ A21  A22 ]
//
// M1 stands for the inverse of A11, and M2 for that of N = A21 inverse(A11) A12 - A22, the Schur complement with its
// sign changed, which is positive definite for a saddle point.
#pragma once

#include <keel/add.hpp>
#include <keel/amg.hpp>
#include <keel/csr_operations.hpp>
#include <keel/jacobi.hpp>
#include <keel/multiply.hpp>

namespace keel {

enum class SaddleForm {
  triangular,  ///< z2 = -M2 r2, and z1 = M1 (r1 - A12 z2). It is for GMRES or BiCGStab, and takes about half the
               ///< iterations.
  diagonal,    ///< z1 = M1 r1, and z2 = M2 r2. It is positive definite if those are, as MINRES needs.
};

namespace detail {

inline std::string text_of(ForPrinting /*tag*/, SaddleForm form) {
  return enumerator_name(form, {"triangular", "diagonal"});
}

/// The two lists one after the other. Throws unless they have each row once between them.
template <class Space, class Index>
Kokkos::View<Index*, MemoryOf<Space>> joined_lists(const Context<Space>& context, const char* routine, Size rows,
                                                   Span<const Index> first, Span<const Index> second) {
  require_equal(routine, NamedSize("the sum of the lists' lengths", first.size + second.size),
                NamedSize("A.rows()", rows));
  check_indices(context, routine, "first", first, rows);
  check_indices(context, routine, "second", second, rows);
  auto order = allocate<Index, MemoryOf<Space>>(routine, rows);
  copy(context, first, Span<Index>{order.data(), first.size});
  copy(context, second, Span<Index>{order.data() + first.size, second.size});
  Workspace workspace(context);
  only_positions(context, workspace, routine, "the pair of lists", Span<const Index>{order.data(), rows}, rows);
  return order;
}

/// Row i of `to` is row order[i] of `from` or, going `back`, the other way round.
template <class Space, class Scalar, class Index>
KEEL_LAUNCHER void reorder(const Context<Space>& context, const Index* order, bool back, DenseSpan<const Scalar> from,
                           DenseSpan<Scalar> to) {
  for_each(
      context.space(), "keel::BlockPreconditioner", to.rows, KOKKOS_LAMBDA(Size i) {
        const auto listed = static_cast<Size>(order[i]);
        for (Size j = 0; j < to.cols; ++j) to(back ? listed : i, j) = from(back ? i : listed, j);
      });
}

template <class Space, class Scalar, class Blocks>
struct BlockMap : PreconditionerMap<Space, Scalar, Blocks> {
  explicit BlockMap(const Blocks& M)
      : PreconditionerMap<Space, Scalar, Blocks>(M, {largest<int>, /*cheap=*/false, nullptr, M.is_linear()}) {}
};

}  // namespace detail

/// Like every preconditioner, M(where, r, z) sets z to an approximation of A's inverse times r.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class BlockPreconditioner {
  using Block = Operator<Scalar, Space>;

 public:
  using scalar_type = Scalar;
  using Matrix = CsrMatrix<Scalar, detail::MemoryOf<Space>, Index, Offset>;

  /// An empty preconditioner, to be assigned later. Its sizes are 0, and any other use throws.
  BlockPreconditioner() = default;

  /// `first` and `second` are Views of A's index type, which have each row once between them. An M1 that is left empty
  /// is multigrid on A11, and an empty M2 is multigrid on A21 inverse(diag(A11)) A12 - A22. Waits for `where`.
  template <class Where, class First, class Second>
  BlockPreconditioner(const Where& where, const Matrix& A, const First& first, const Second& second,
                      SaddleForm form = SaddleForm::triangular, const Block& M1 = {}, const Block& M2 = {}) {
    const Context<Space> context(where);
    detail::square_blocks<Where>(routine, A);
    const auto order = detail::joined_lists<Space, Index>(context, routine, A.rows(), detail::vector_in<Where>(first),
                                                          detail::vector_in<Where>(second));
    state_ =
        std::make_shared<State>(State{{context, A}, form, order, static_cast<detail::Size>(first.extent(0)), {M1, M2}});
    for (int k = 0; k < 2; ++k) {
      const Block& given = state_->inverses[k];
      if (given.rows() == 0) state_->defaults[k].emplace();
      for (const std::int64_t size : {given.rows(), given.cols()}) {
        if (given.rows() > 0)
          detail::require_equal(routine, detail::NamedSize(k == 0 ? "M1's size" : "M2's size", size),
                                detail::NamedSize("its list's length", indices(k).size()));
      }
    }
    take_values(context, A);
  }

  /// Takes new values on the same pattern or a part of it, for A12 and for the blocks that were left to it. Waits for
  /// `where`.
  template <class Where>
  void update_values(const Where& where, const Matrix& A) {
    const Context<Space> context(where);
    take_values(context, detail::as_csr(context, state().pattern.completed(routine, context, A)));
  }

  /// z = M r, for vectors, or for rank-2 Views with a vector in each column. It does not wait.
  /// Errors: invalid_size for a wrong size, and invalid_value if z overlaps r.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    using Part = Kokkos::View<Scalar**, Kokkos::LayoutRight, detail::MemoryOf<Space>>;
    using Columns = detail::DenseSpan<Scalar>;
    const State& own = state();
    const Context<Space> context(where);
    const auto given = detail::checked_application<Scalar, Where>(routine, rows(), r, z);
    const detail::Size count = given.z.cols;
    detail::Workspace workspace(context);
    const Columns in = detail::take_matrix<Scalar>(workspace, count, rows()).transposed();
    const Columns out = detail::take_matrix<Scalar>(workspace, count, rows()).transposed();
    const auto part = [&](Columns all, int k) {
      return Part(all.data + k * own.split * count, indices(k).size(), count);
    };
    const auto apply = [&](int k) {
      if (indices(k).size() > 0) own.inverses[k](context, part(in, k), part(out, k));
    };
    detail::reorder<Space, Scalar, Index>(context, own.order.data(), false, given.r, in);
    apply(1);
    if (own.form == SaddleForm::triangular) {
      keel::spmv(context, 1, own.coupling, part(out, 1), 1, part(in, 0));
      keel::scale(context, -1,
                  detail::Unmanaged<Scalar, detail::MemoryOf<Space>>(part(out, 1).data(), part(out, 1).size()));
    }
    apply(0);
    detail::reorder<Space, Scalar, Index>(context, own.order.data(), true, out, given.z);
  }

  [[nodiscard]] std::int64_t rows() const { return state_ ? static_cast<std::int64_t>(state_->order.size()) : 0; }
  [[nodiscard]] std::int64_t cols() const { return rows(); }

  /// It is not if a block's inverse is a Solver.
  [[nodiscard]] bool is_linear() const {
    return !state_ || (state_->inverses[0].is_linear() && state_->inverses[1].is_linear());
  }

 private:
  static constexpr const char* routine = "keel::BlockPreconditioner";

  struct State {
    detail::AnalysedPattern pattern;
    SaddleForm form;
    Kokkos::View<Index*, detail::MemoryOf<Space>> order;
    detail::Size split;
    std::array<Block, 2> inverses;
    std::array<std::optional<Amg<Scalar, Space>>, 2> defaults{};
    SpmvOperator<Scalar, Space, Index, Offset> coupling{};  ///< A12.
  };

  [[nodiscard]] State& state() const { return detail::state_of(routine, state_); }

  [[nodiscard]] detail::Unmanaged<const Index, detail::MemoryOf<Space>> indices(int k) const {
    using List = detail::Unmanaged<const Index, detail::MemoryOf<Space>>;
    return k == 0 ? List(state_->order.data(), state_->split)
                  : List(state_->order.data() + state_->split, rows() - state_->split);
  }

  void take_values(const Context<Space>& context, const Matrix& A) {
    State& own = state();
    const auto block = [&](int i, int j) { return submatrix(context, A, indices(i), indices(j)); };
    const auto make_default = [&](int k, const Matrix& part) {
      auto& multigrid = *own.defaults[k];
      multigrid.rows() > 0 ? multigrid.update_values(context, part) : static_cast<void>(multigrid = Amg(context, part));
      own.inverses[k] = multigrid;
    };
    const Matrix A12 = block(0, 1);
    if (own.form == SaddleForm::triangular) own.coupling = SpmvOperator(context, A12);
    if (!own.defaults[0] && !own.defaults[1]) return;
    const Matrix A11 = block(0, 0);
    if (own.defaults[0]) make_default(0, A11);
    if (!own.defaults[1]) return;
    const Jacobi diagonal(context, A11);
    scale_rows(context, diagonal.inverse_diagonal(), A12);
    make_default(1, keel::add(context, 1, keel::multiply(context, block(1, 0), A12), -1, block(1, 1)));
  }

  std::shared_ptr<State> state_;
};

template <class Where, class Scalar, class Memory, class Index, class Offset, class... Rest>
BlockPreconditioner(Where, CsrMatrix<Scalar, Memory, Index, Offset>, Rest...)
    -> BlockPreconditioner<Scalar, typename Where::execution_space, Index, Offset>;

template <class Scalar, class Space, class... Integers>
struct detail::MapOf<BlockPreconditioner<Scalar, Space, Integers...>>
    : MappedBy<Scalar, BlockMap<Space, Scalar, BlockPreconditioner<Scalar, Space, Integers...>>> {};

}  // namespace keel
