// Chebyshev's steps with exact solves along paths in place of the diagonal. On flat cells, an error that is constant
// along such a line has almost no energy, and this removes it whatever the aggregates are. It is for scalar levels.
#pragma once

#include <keel/detail/multigrid/line_solve.hpp>
#include <keel/detail/multigrid/smoother.hpp>

namespace keel::detail {

/// Writes the scaled links of the paths, as factor_lines takes them.
template <class Space, class Scalar>
KEEL_LAUNCHER void gather_lines(const Context<Space>& context, const SourceLevel<Space, Scalar>& level,
                                const Partners* picks, const Loan<Space>& loan, const Paths<Space>& paths,
                                LineFactors<Scalar> lines) {
  const char* const label = "keel::amg::factor_lines";
  const NodalMatrix<Scalar> A = level.A;
  const int* const order = paths.order.data();
  const PathStep* const steps = paths.steps.data();
  const auto count = static_cast<Size>(paths.order.size());
  Workspace workspace(context);
  Scalar* const links = workspace.template take<Scalar>(2 * count);
  for_each(
      context.space(), label, 2 * A.rows(), KOKKOS_LAMBDA(Size item) {
        const Size node = item / 2;
        const int other = item % 2 == 0 ? picks[node].first : picks[node].second;
        links[item] = other == no_node ? Scalar{} : A.scaled_entry(node, A.pattern.find(node, other), 0, 0);
      });
  checkpoint(level.ghosts.ranks());
  if (loan.out) loan.out->send(context, links, 2 * sizeof(Scalar));
  for_each(
      context.space(), label, count, KOKKOS_LAMBDA(Size p) {
        const Size before = 2 * Size{order[p]} + (steps[p].follows_second ? 1 : 0);
        lines.forward[p] = steps[p].starts ? Scalar{} : links[before];
        lines.backward[p] = p + 1 == count || steps[p + 1].starts ? Scalar{} : links[before ^ 1];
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
      gather_lines(context, source, picks_.data(), loan_, paths_, factors_in(exact));
      softness_ = factor_lines(context, paths_, factors_in(exact));
      change_precision(context, 3 * count, exact, factors_.data());
    }
    this->find_weights(context, source, level);
  }

  [[nodiscard]] double softness() const override { return softness_; }
  [[nodiscard]] Size extra_rows() const override { return loan_.out ? static_cast<Size>(paths_.order.size()) : 0; }
  [[nodiscard]] std::size_t bytes() const override {
    return picks_.size() * sizeof(Partners) + paths_.bytes() + factors_.size() * sizeof(Stored);
  }

 private:
  void find_paths(const Context<Space>& context, const SourceLevel<Space, Scalar>& source) {
    const LevelPattern A = source.A.pattern;
    Workspace workspace(context);
    const StrongLinks links = find_strong_links(context, workspace, source.A, source.ghosts, source.B, 0, true);
    picks_ = keep<Partners>(context, amg_routine, A.rows);
    if (const auto& nodes = source.ghosts.nodes) {
      const GhostRows<Space> whole = nodes->fetch_rows(context, A, nodes.get());
      pick_links(context, A, unbased(whole.pattern()), links.sizes, picks_.data());
      std::vector<Partners> partners = to_vector(context.space(), picks_);
      loan_ = nodes->gather_paths(context, partners);
      const auto held = from_vector(context.space(), amg_routine, partners);
      paths_ = order_paths(context, static_cast<Size>(held.size()), held.data());
      context.fence();
    } else {
      pick_links(context, A, A, links.sizes, picks_.data());
      auto* const partners = workspace.template take<Partners>(A.rows);
      keep_mutual_picks(context, A.rows, picks_.data(), partners);
      paths_ = order_paths(context, A.rows, partners);
    }
    factors_ = keep<Stored>(context, amg_routine, 3 * paths_.order.size());
  }

  template <class Number>
  LineFactors<Number> factors_in(Number* array) const {
    return {array, array + paths_.order.size(), array + 2 * paths_.order.size()};
  }

  void correct(const Context<Space>& context, const Stored* r, const LevelVectors<Stored>& v, double of_x,
               double weight) const override {
    const LineFactors<Stored> lines = factors_in(factors_.data());
    if (!loan_.out) return solve_lines<Space, Stored>(context, paths_, lines, v.width, r, v.spare, v.x, of_x, weight);
    const Size own = static_cast<Size>(picks_.size()) * v.width;
    copy_items(context.space(), v.extra, r, own);
    loan_.out->send(context, v.extra, v.width * sizeof(Stored));
    solve_lines<Space, Stored>(context, paths_, lines, v.width, v.extra, v.extra, v.extra, 0, weight);
    loan_.back->send(context, v.extra, v.width * sizeof(Stored));
    axpby<Space, Stored>(context, {Stored{1}}, {v.extra, own}, {static_cast<RealOf<Stored>>(of_x)}, {v.x, own},
                         {v.x, own});
  }

  Kokkos::View<Partners*, MemoryOf<Space>> picks_;  ///< Of the own nodes.
  Loan<Space> loan_;
  Paths<Space> paths_;
  Kokkos::View<Stored*, MemoryOf<Space>> factors_;
  double softness_ = 0;
};

}  // namespace keel::detail
