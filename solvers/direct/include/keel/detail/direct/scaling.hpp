// The scales of a matrix that is not known to be definite, and where each of its rows has a large entry.
//
// Equilibration usually leaves a strong diagonal, and that is all. Otherwise the host matches rows to columns. Neither
// has a unique result, and from mixed units they can reach one in which A looks singular. So if the matching has to
// move such a matrix's scales far, both start again from units that do not depend on the given ones.
#pragma once

#include <keel/csr_matrix.hpp>
#include <keel/detail/direct/equilibrate.hpp>
#include <keel/detail/direct/ordering.hpp>
#include <keel/detail/graph/matching.hpp>
#include <keel/detail/graph/natural_units.hpp>

namespace keel::detail {

template <class Space, class Matrix>
Lists pattern_on_host(const Context<Space>& context, const Matrix& A) {
  if (A.rows() == 0) return {};
  const auto offsets = mirror<Kokkos::HostSpace>(context.space(), A.offsets());
  const auto columns = mirror<Kokkos::HostSpace>(context.space(), A.columns());
  Lists pattern;
  pattern.starts.assign(offsets.data(), offsets.data() + offsets.size());
  pattern.items.assign(columns.data(), columns.data() + columns.size());
  return pattern;
}

enum class Opinion {
  first,
  second,  ///< Natural units, which no matching moves.
};

/// What the analysed values leave for later ones to start from.
template <class Space>
struct Scales {
  using Array = Kokkos::View<int*, MemoryOf<Space>>;
  Array row_exponents;
  Array column_exponents;
  Array matched_columns;  ///< Where each row has its large entry, or -1. It is empty if there was no matching.
  bool has_weak_diagonal = false;
  bool is_disputable = false;  ///< Whether a second opinion could differ much.
};

template <class Space, class Scalar, class Index, class Offset>
class ScaleSearch {
 public:
  Scales<Space> scales;
  Lists pattern;  ///< These two are empty if the diagonal will do.
  MatchedEntries matched;

  ScaleSearch(const Context<Space>& context, const CsrIn<Space, Scalar, Index, Offset>& A, bool symmetric, Opinion opinion)
      : context_(context), A_(A), symmetric_(symmetric) {
    const ProfiledRegion region("keel::analysis::scales");
    // Beyond half of the range, a right-hand side would not be safe.
    constexpr int most_shift = std::numeric_limits<RealOf<Scalar>>::max_exponent / 2;
    if (opinion == Opinion::second) {
      pattern = pattern_on_host(context, A);
      search_from(natural_units(pattern, magnitudes({}), symmetric), 0);
      return;
    }
    search_from({std::vector<int>(A.rows()), std::vector<int>(A.rows())}, most_shift);
    const bool is_moved = matched.largest_shift > PivotTuning::harmless_shift;
    const bool has_mixed_units = spread_ > PivotTuning::mixed_units;
    if (is_moved && has_mixed_units) search_from(natural_units(pattern, magnitudes({}), symmetric), most_shift);
    scales.is_disputable = is_moved || has_mixed_units;
  }

 private:
  /// Those of A, scaled by any exponents.
  [[nodiscard]] std::vector<double> magnitudes(const HostExponents& of) const {
    const auto values = mirror<Kokkos::HostSpace>(context_.space(), A_.values());
    std::vector<double> sizes(values.size());
    for (int i = 0; i < pattern.count(); ++i) {
      for (Size k = pattern.starts[i]; k < pattern.starts[i + 1]; ++k)
        sizes[k] =
            std::ldexp(double{magnitude(values[k])}, of.rows.empty() ? 0 : of.rows[i] + of.columns[pattern.items[k]]);
    }
    return sizes;
  }

  /// Keeps the exponents equilibrated, so that only other values move them. True if the diagonal is then strong.
  bool keep_balanced(const HostExponents& exponents) {
    scales.row_exponents = from_vector(context_.space(), direct_routine, exponents.rows);
    scales.column_exponents = from_vector(context_.space(), direct_routine, exponents.columns);
    const ScaleExponents of{scales.row_exponents.data(), scales.column_exponents.data()};
    balance_entries(context_, arrays_of(A_), symmetric_, of);
    return count_small_entries(context_, arrays_of(A_), of, nullptr, PivotTuning::strong) == 0;
  }

  void search_from(HostExponents exponents, int most_shift) {
    scales = {};
    matched = {};
    if (keep_balanced(exponents)) return;

    if (pattern.count() == 0) pattern = pattern_on_host(context_, A_);
    exponents = {to_vector(context_.space(), scales.row_exponents),
                 to_vector(context_.space(), scales.column_exponents)};
    for (const std::vector<int>& side : {exponents.rows, exponents.columns}) {
      const auto [least, most] = std::minmax_element(side.begin(), side.end());
      spread_ = max(spread_, *most - *least);
    }
    matched = match_entries(pattern, magnitudes(exponents), symmetric_, most_shift, exponents);
    scales.has_weak_diagonal = !keep_balanced(exponents);
    std::vector<int> columns = matched.column_of;
    for (int i = 0; i < pattern.count(); ++i) {
      if (!(magnitude_at(pattern, matched.magnitudes, i, columns[i]) >= PivotTuning::weak)) columns[i] = -1;
    }
    scales.matched_columns = from_vector(context_.space(), direct_routine, columns);
  }

  const Context<Space>& context_;
  const CsrIn<Space, Scalar, Index, Offset>& A_;
  bool symmetric_;
  int spread_ = 0;  ///< Of the exponents that equilibration gave.
};

}  // namespace keel::detail
