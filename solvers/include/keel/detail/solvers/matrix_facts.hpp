// The few facts by which `best` chooses. None depends on b, and all ranks find the same.
#pragma once

#include <keel/detail/core/row_groups.hpp>
#include <keel/detail/multigrid/ghosts.hpp>
#include <keel/detail/multigrid/node_layout.hpp>
#include <keel/detail/operations/hermitian.hpp>
#include <keel/detail/solvers/attempts.hpp>
#include <keel/preconditioner.hpp>

namespace keel::detail {

template <class Scalar>
struct RowSummary {
  Scalar diagonal;
  Scalar sum;
  RealOf<Scalar> others;  ///< The sum of their magnitudes.
  RealOf<Scalar> not_finite;

  KOKKOS_FORCEINLINE_FUNCTION void operator+=(const RowSummary& part) {
    diagonal += part.diagonal;
    sum += part.sum;
    others += part.others;
    not_finite += part.not_finite;
  }
};

/// The rows that have each of these, in order: an entry that is not finite; a zero, a positive and a negative diagonal;
/// weak and strong dominance; a flat sum.
using RowCounts = Several<Size, 7>;

template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER RowCounts count_rows(const Context<Space>& context, BlockArrays<Scalar, Index, Offset> A) {
  using Summary = RowSummary<Scalar>;
  const int n = A.size;
  const double weak = 1 + rounding_asymmetry<Scalar>();
  const double strong = BestTuning::dominance;
  Workspace workspace(context);
  auto* const counts = workspace.template take<RowCounts>(1);
  sum_each_row<Summary, RowCounts>(
      context, "keel::best::rows", groups_for(context.space(), A.rows * n, mean_length(A), 8),
      KOKKOS_LAMBDA(Size row, Lane lane) {
        const Size node = n == 1 ? row : row / n;
        Summary part{};
        for (Size k = A.start(node) + lane.index; k < A.start(node + 1); k += lane.count) {
          for (int j = 0; j < n; ++j) {
            const Scalar entry = n == 1 ? A.values[k] : A.block(k)(row - node * n, j);
            const bool on_diagonal = A.column(k) * n + j == row;
            part += {on_diagonal ? entry : Scalar{}, entry, on_diagonal ? 0 : magnitude(entry),
                     static_cast<RealOf<Scalar>>(!is_finite(entry))};
          }
        }
        return part;
      },
      KOKKOS_LAMBDA(Size /*row*/, const Summary& whole) {
        const double size = magnitude(whole.diagonal);
        const auto sign = real_part(whole.diagonal);
        return RowCounts{{whole.not_finite > 0, size == 0, sign > 0, sign < 0, whole.others <= weak * size,
                          whole.others <= strong * size, magnitude(whole.sum) < (1 - strong) * size}};
      },
      counts);
  return fetch(context.space(), counts);
}

/// Whether a rank's rows match their mirror images, which may be on other ranks.
template <class Space, class Scalar>
bool mirrors_other_ranks(const Context<Space>& context, const RankGroup& ranks,
                         const CsrIn<Space, Scalar, int, int>& own, NodeNumbering<Space>& nodes) {
  nodes.make_halo(context);
  const GhostRows<Space> whole = nodes.fetch_rows(context, arrays_of(own), nullptr);
  Workspace workspace(context);
  const Scalar* const values = with_ghost_values(context, workspace, &ranks, whole, own.values().data(), own.nnz(), 1);
  return !first_asymmetry(context, BlockArrays<Scalar, int, int>{whole.pattern(), values, 1, true},
                          rounding_asymmetry<Scalar>());
}

/// Adds what the entries show to the sizes. It is collective, and must be guarded.
template <class Space, class Scalar, class Index, class Offset>
void survey_entries(const Context<Space>& context, const HintedMatrix<Scalar, Space, Index, Offset>& given,
                    const RankGroup* ranks, MatrixFacts& facts) {
  const auto survey = [&](auto A, const auto& is_hermitian) {
    const RowCounts own = count_rows(context, A);
    const std::vector<double> rows = totals_over(ranks, {std::begin(own.item), std::end(own.item)});
    const bool hermitian = is_hermitian();
    const std::vector<double> totals = totals_over(ranks, {1.0 * A.nnz * A.size * A.size, hermitian ? 0.0 : 1.0});
    facts.has_entries = true;
    facts.nnz = totals[0];
    facts.hermitian = totals[1] == 0;
    facts.finite = rows[0] == 0;
    facts.full_diagonal = rows[1] == 0;
    facts.diagonal_sign = rows[2] == facts.rows ? 1 : rows[3] == facts.rows ? -1 : 0;
    facts.weakly_dominant = rows[4] == facts.rows;
    facts.strongly_dominant = rows[5] == facts.rows;
    facts.flat_rows = rows[6] / max(facts.rows, 1.0);
    const int known = given.hints.block != 0 ? given.hints.block : A.size;
    facts.block = known > 1 || given.hints.block != 0 ? known : find_node_layout(context, A, ranks).size;
  };
  if (!given.rank_rows) {
    const auto A = blocks_of(given.A);
    return survey(A, [&] { return !first_asymmetry(context, A, rounding_asymmetry<Scalar>()); });
  }
  const auto with_ghosts = given.rank_rows->with_ghosts(context, 1);
  checkpoint(ranks);
  survey(blocks_of(with_ghosts.first),
         [&] { return mirrors_other_ranks(context, *ranks, with_ghosts.first, *with_ghosts.second); });
}

}  // namespace keel::detail
