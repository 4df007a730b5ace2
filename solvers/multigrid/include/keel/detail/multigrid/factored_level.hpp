// A last level that is too large to invert, and is factored by the sparse direct solver instead.
#pragma once

#include <keel/detail/multigrid/last_level.hpp>
#include <keel/direct.hpp>

namespace keel::detail {

/// The scaled matrix in blocks, with `shift` added to its diagonal. An unknown that the level does without gets a 1.
template <class Space, class Scalar>
KEEL_LAUNCHER BsrIn<Space, Scalar, int, int> scaled_blocks(const Context<Space>& context, Workspace<Space>& workspace,
                                                           NodalMatrix<Scalar> A, RealOf<Scalar> shift) {
  const int m = A.block();
  Scalar* const values = workspace.template take<Scalar>(A.pattern.nnz * m * m);
  for_each_share(
      context, "keel::amg::last_level", {A.pattern.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        A.pattern.each_entry(share, [&](Size node, Size k) {
          for (int e = 0; e < m * m; ++e) {
            const Size i = node * m + e / m;
            const Size j = A.pattern.column(k) * m + e % m;
            const Scalar entry = A.left_scale[i] * A.entry(k, e / m, e % m) * A.right_scale(j);
            values[k * m * m + e] = i != j ? entry : A.right_scale(i) > 0 ? entry + shift : Scalar{1};
          }
        });
      });
  using Matrix = BsrIn<Space, Scalar, int, int>;
  return {unchecked,
          A.pattern.rows,
          A.pattern.rows,
          typename Matrix::Offsets(A.pattern.offsets, A.pattern.rows + 1),
          typename Matrix::Columns(A.pattern.columns, A.pattern.nnz),
          typename Matrix::Values(values, A.pattern.nnz * m * m),
          {m}};
}

template <class Space, class Scalar>
class FactoredLevel final : public LastLevel<Space, Scalar> {
 public:
  void set_up(const Context<Space>& context, NodalMatrix<Scalar> A, bool singular) override {
    for (const float shift : {0.0F, AmgTuning::singular_shift}) {
      if (singular && shift == 0) continue;
      Workspace workspace(context);
      const auto blocks = scaled_blocks<Space, Scalar>(context, workspace, A, shift);
      factors_.rows() == 0 ? static_cast<void>(factors_ = DirectSolver(context, blocks))
                           : factors_.update_values(context, blocks);
      if (is_finite(factors_.log_determinant(context))) return;
    }
  }

  void solve(const Context<Space>& context, int width, const Scalar* b, Scalar* x) const override {
    const Size n = factors_.rows();
    apply_factors<Space, Scalar>(context, DirectAccess::factors_of(factors_), Op::none, {b, n, width, width, 1},
                                 {x, n, width, width, 1});
  }

  [[nodiscard]] std::size_t bytes() const override { return factors_.plan().bytes(); }

 private:
  DirectSolver<Scalar, Space> factors_;
};

}  // namespace keel::detail
