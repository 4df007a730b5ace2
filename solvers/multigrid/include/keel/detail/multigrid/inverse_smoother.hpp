// Smoothing by a sparse approximate inverse M. For a Hermitian level that is G^H G, with a lower triangular G whose
// pattern adapts to the values, and so finds the stiff directions of a shell. For any other it is the M of least
// |I - M A|, on the places of A's largest entries, which follows a flow.
#pragma once

#include <keel/detail/multigrid/inverse_pattern.hpp>
#include <keel/detail/multigrid/scaled_copy.hpp>
#include <keel/detail/multigrid/smoother.hpp>

namespace keel::detail {

template <class Space, class Scalar, class Stored>
class InverseSmoother final : public CorrectingSmoother<Space, Scalar, Stored> {
  using Level = SquareLevel<Space, Stored>;

 public:
  explicit InverseSmoother(InverseForm form) : form_(form) {}

  void set_up(const Context<Space>& context, const SourceLevel<Space, Scalar>& source, const Level& level) override {
    find_values(context, source);
    if (is_factored()) this->find_weights(context, source, level);
  }

  [[nodiscard]] Size extra_rows() const override { return is_factored() ? G_.rows.pattern.rows * G_.rows.height : 0; }

  [[nodiscard]] std::size_t bytes() const override {
    const std::size_t indices =
        pattern_.offsets.size() + pattern_.columns.size() + transpose_.offsets.size() + 2 * transpose_.columns.size();
    return G_.bytes() + adjoint_.bytes() + indices * sizeof(int);
  }

 private:
  [[nodiscard]] bool is_factored() const { return form_ == InverseForm::factored; }

  void find_values(const Context<Space>& context, const SourceLevel<Space, Scalar>& source) {
    Workspace workspace(context);
    const NodalMatrix<Scalar> A = scaled_copy(context, workspace, source).A;
    const int m = A.block();
    if (pattern_.offsets.size() == 0) {
      pattern_ = inverse_pattern(context, A, form_);
      if (is_factored()) transpose_ = {context, pattern_.pattern()};
    }
    Scalar* const values = workspace.template take<Scalar>(pattern_.pattern().nnz * m * m);
    solve_local_systems(context, A, form_, unbased(pattern_.pattern()), values);
    const Scaling<Scalar> ones{A.left_scale, Scaling<Scalar>::left};
    const BlockValues<Scalar> blocks = packed_blocks<Scalar>(values, m, m);
    const bool planned = repays_plan<Space>(A);
    set_values(context, amg_routine, ScaledMatrix<Scalar>{ones, {pattern_.pattern(), nullptr}, blocks, ones}, planned,
               G_);
    if (!is_factored()) return;
    set_values(context, amg_routine, ScaledMatrix<Scalar>{ones, transpose_.oriented(), blocks.adjoint(), ones}, planned,
               adjoint_);
  }

  void correct(const Context<Space>& context, const Stored* r, const LevelVectors<Stored>& v, double of_x,
               double weight) const override {
    using Real = RealOf<Stored>;
    if (is_factored()) apply_sweep<Space, Stored>(context, G_, Sweep<Stored>::product(r, v.extra), v.width);
    apply_sweep<Space, Stored>(
        context, is_factored() ? adjoint_ : G_,
        {is_factored() ? v.extra : r, v.x, v.x, 0, static_cast<Real>(of_x), static_cast<Real>(weight)}, v.width);
  }

  InverseForm form_;
  OwnedPattern<MemoryOf<Space>, int, int> pattern_;
  KeptTranspose<Space> transpose_;
  LevelMatrix<Space, Stored> G_;  ///< M itself, if it is not factored.
  LevelMatrix<Space, Stored> adjoint_;
};

}  // namespace keel::detail
