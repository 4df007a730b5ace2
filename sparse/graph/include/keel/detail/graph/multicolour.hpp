// The multicolour ordering: a pattern's rows sorted by colour, where two rows of one colour are never coupled.
#pragma once

#include <keel/detail/core/random.hpp>
#include <keel/detail/formats/permute.hpp>
#include <keel/detail/graph/colouring.hpp>

namespace keel::detail {

/// The first entry whose mirror image is not stored. Mirror images cancel in a sum of hashes, which spares a symmetric
/// pattern the search. An accidental zero is as likely as guessing 64 bits.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER Smallest first_unmirrored(const Context<Space>& context, BasedPattern<Index, Offset> A) {
  const auto imbalance = reduce_shares_to_host<std::uint64_t>(
      context, "keel::first_unmirrored", {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        std::uint64_t sum = 0;
        A.each_entry(share, [&](Size row, Size k) {
          const auto i = static_cast<std::uint64_t>(row);
          const auto j = static_cast<std::uint64_t>(A.column(k));
          sum += mix(i * 0x9e3779b97f4a7c15U + j) - mix(j * 0x9e3779b97f4a7c15U + i);
        });
        return sum;
      });
  if (imbalance == 0) return {};
  return reduce_shares_to_host<Smallest>(
      context, "keel::first_unmirrored", {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        Smallest first;
        A.each_entry(share,
                     [&](Size row, Size k) { first += A.find(A.column(k), row) < 0 ? Smallest{k} : Smallest{}; });
        return first;
      });
}

struct MirroredIntoLower {
  KOKKOS_FORCEINLINE_FUNCTION Coordinates operator()(Size i, Size j) const { return {max(i, j), min(i, j)}; }
};

/// The lower triangle of the pattern of A + A^T, in the workspace. A column repeats where A has both mirror images.
template <class Space, class Index, class Offset>
BasedPattern<Index, Offset> fold_into_lower(const Context<Space>& context, Workspace<Space>& workspace,
                                            BasedPattern<Index, Offset> A) {
  Offset* const offsets = workspace.template take<Offset>(A.rows + 1);
  Index* const columns = workspace.template take<Index>(A.nnz);
  Workspace inner(context);
  // Each entry moves with a value. None is wanted, so the old columns stand in.
  const CsrOutput<Index, Index, Offset> out{offsets, columns, inner.template take<Index>(A.nnz)};
  move_entries(context, A, A.columns, MirroredIntoLower(), out);
  return {A.rows, A.rows, A.nnz, offsets, columns};
}

struct MulticolourOptions {
  bool known_symmetric = false;  ///< Spares the test of the pattern.
  bool may_wait = true;          ///< Whether a GPU's teams may wait for each other.
};

/// Writes the rows to `order`, colour by colour, and ascending within each colour.
template <class Space, class Index, class Offset>
KEEL_LAUNCHER void sort_by_colour(const Context<Space>& context, BasedPattern<Index, Offset> A, Index* order,
                                  MulticolourOptions options = {}) {
  Workspace workspace(context);
  Colour* const colours = workspace.template take<Colour>(A.rows);
  {
    Workspace inner(context);
    const bool symmetric = options.known_symmetric || !first_unmirrored(context, A).found();
    colour_first_fit(context, symmetric ? A : fold_into_lower(context, inner, A), options.may_wait, colours);
  }
  const auto colour_count = reduce_to_host<Largest<>>(
      context, "keel::multicolour", A.rows, KOKKOS_LAMBDA(Size row) {
        order[row] = static_cast<Index>(row);
        return Largest<>{colours[row] + Size{1}};
      });
  sort_by_key(context, colours, order, A.rows, colour_count.value);
}

}  // namespace keel::detail
