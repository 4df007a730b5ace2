// Chebyshev's steps with exact solves along paths in place of the diagonal. On flat cells, an error that is constant
// along such a line has almost no energy, and this removes it whatever the aggregates are. It is for scalar levels.
#pragma once

#include <keel/detail/multigrid/line_solve.hpp>
#include <keel/detail/multigrid/smoother.hpp>

namespace keel::detail {

/// Writes the scaled entries of the paths, as factor_lines takes them.
template <class Space, class Scalar>
KEEL_LAUNCHER void gather_lines(const Context<Space>& context, NodalMatrix<Scalar> A, const Paths<Space>& paths,
                                LineFactors<Scalar> lines) {
  const int* const order = paths.order.data();
  const bool* const starts = paths.starts.data();
  const auto count = static_cast<Size>(paths.order.size());
  for_each(
      context.space(), "keel::amg::factor_lines", count, KOKKOS_LAMBDA(Size p) {
        const auto link_to = [&](Size position) {
          return A.scaled_entry(order[p], A.pattern.find(order[p], order[position]), 0, 0);
        };
        lines.forward[p] = starts[p] ? Scalar{} : link_to(p - 1);
        lines.backward[p] = p + 1 == count || starts[p + 1] ? Scalar{} : link_to(p + 1);
        lines.inverse_pivots[p] = 1;
      });
}

template <class Space, class Scalar, class Stored>
class LineSmoother final : public CorrectingSmoother<Space, Scalar, Stored> {
  using Level = SquareLevel<Space, Stored>;

 public:
  void set_up(const Context<Space>& context, const SourceLevel<Space, Scalar>& source, const Level& level) override {
    if (paths_.groups.size() == 0) find_paths(context, source);
    {
      const auto count = static_cast<Size>(paths_.order.size());
      Workspace workspace(context);
      Scalar* const exact = workspace.template take<Scalar>(3 * count);
      gather_lines(context, source.A, paths_, factors_in(exact));
      softness_ = factor_lines(context, paths_, factors_in(exact));
      change_precision(context, 3 * count, exact, factors_.data());
    }
    const auto weights = chebyshev_weights(this->corrected_spectrum(context, source, level));
    this->weights_.assign(weights.begin(), weights.end());
  }

  [[nodiscard]] double softness() const override { return softness_; }
  [[nodiscard]] std::size_t bytes() const override { return paths_.bytes() + factors_.size() * sizeof(Stored); }

 private:
  void find_paths(const Context<Space>& context, const SourceLevel<Space, Scalar>& source) {
    const LevelPattern A = source.A.pattern;
    Workspace workspace(context);
    const StrongLinks links = find_strong_links(context, workspace, source.A, source.ghosts, source.B, 0, true);
    auto* const picks = workspace.template take<Partners>(2 * A.rows);
    pick_links(context, A, links.sizes, picks);
    keep_mutual_picks(context, A.rows, picks, picks + A.rows);
    paths_ = order_paths(context, A.rows, picks + A.rows);
    factors_ = allocate<Stored, MemoryOf<Space>>(amg_routine, 3 * paths_.order.size());
  }

  template <class Number>
  LineFactors<Number> factors_in(Number* array) const {
    return {array, array + paths_.order.size(), array + 2 * paths_.order.size()};
  }

  void correct(const Context<Space>& context, const Stored* r, const LevelVectors<Stored>& v, double of_x,
               double weight) const override {
    solve_lines<Space, Stored>(context, paths_, factors_in(factors_.data()), v.width, r, v.spare, v.x, of_x, weight);
  }

  Paths<Space> paths_;
  Kokkos::View<Stored*, MemoryOf<Space>> factors_;
  double softness_ = 0;
};

}  // namespace keel::detail
