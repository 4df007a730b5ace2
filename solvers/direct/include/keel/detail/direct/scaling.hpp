// The scales of a matrix that is not known to be definite, and where each of its rows has a large entry.
//
// Equilibration usually leaves a strong diagonal, and that is all. Otherwise the host matches rows to columns. Neither
// has a unique result, and from mixed units they can reach one in which A looks singular. So if the matching has to
// move such a matrix's scales far, both start again from units that do not depend on the given ones.
#pragma once

#include <keel/csr_matrix.hpp>
#include <keel/detail/direct/equilibrate.hpp>
#include <keel/detail/direct/pattern_graphs.hpp>
#include <keel/detail/graph/host_threads.hpp>
#include <keel/detail/graph/natural_units.hpp>

namespace keel::detail {

template <class Space, class Matrix>
Lists pattern_on_host(const Context<Space>& context, const Matrix& A) {
  if (A.rows() == 0) return {};
  const Space& space = context.space();
  return {to_host_array(space, converted<Size, MemoryOf<Space>>(space, A.offsets())),
          to_host_array(space, converted<int, MemoryOf<Space>>(space, A.columns()))};
}

/// The sizes of A's entries, scaled by those exponents, which may be null.
template <class Space, class Scalar, class Index, class Offset>
KEEL_LAUNCHER Kokkos::View<LogSize*, Kokkos::HostSpace> sizes_on_host(const Context<Space>& context,
                                                                      CsrArrays<Scalar, Index, Offset> A,
                                                                      ScaleExponents of) {
  const auto array = allocate<LogSize, MemoryOf<Space>>(direct_routine, A.nnz);
  LogSize* const sizes = array.data();
  for_each_share(
      context, "keel::direct::sizes", {A.nnz}, KOKKOS_LAMBDA(const Share<Space>& share) {
        A.each_entry(share, [&](Size row, Size k) {
          sizes[k] = log_size(magnitude(A.values[k]), of.rows != nullptr ? of.rows[row] + of.columns[A.column(k)] : 0);
        });
      });
  return mirror<Kokkos::HostSpace>(context.space(), array);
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
  MatchedEntries matched;  ///< It is empty if the diagonal will do.

  ScaleSearch(const Context<Space>& context, const CsrIn<Space, Scalar, Index, Offset>& A, bool symmetric,
              Opinion opinion)
      : context_(context), A_(A), symmetric_(symmetric) {
    const ProfiledRegion region("keel::analysis::scales");
    // Beyond half of the range, a right-hand side would not be safe.
    constexpr int most_shift = std::numeric_limits<RealOf<Scalar>>::max_exponent / 2;
    if (opinion == Opinion::second) {
      search_from(natural_units(sizes({}), symmetric), 0);
      return;
    }
    search_from({HostArray<int>(A.rows(), 0), HostArray<int>(A.rows(), 0)}, most_shift);
    const bool is_moved = matched.largest_shift > PivotTuning::harmless_shift;
    const bool has_mixed_units = spread_ > PivotTuning::mixed_units;
    if (is_moved && has_mixed_units) search_from(natural_units(sizes({}), symmetric), most_shift);
    scales.is_disputable = is_moved || has_mixed_units;
  }

 private:
  [[nodiscard]] ScaleExponents exponents_in_space() const {
    return {scales.row_exponents.data(), scales.column_exponents.data()};
  }

  EntrySizes sizes(ScaleExponents of) {
    if (!pattern_) pattern_ = std::make_shared<Lists>(pattern_on_host(context_, A_));
    return {pattern_, sizes_on_host(context_, arrays_of(A_), of)};
  }

  /// Keeps the exponents equilibrated, so that only other values move them. True if the diagonal is then strong.
  bool keep_balanced(const HostExponents& exponents) {
    scales.row_exponents = from_vector(context_.space(), direct_routine, exponents.rows);
    scales.column_exponents = from_vector(context_.space(), direct_routine, exponents.columns);
    const ScaleExponents of = exponents_in_space();
    balance_entries(context_, arrays_of(A_), symmetric_, of);
    return count_small_entries(context_, arrays_of(A_), of, nullptr, PivotTuning::strong) == 0;
  }

  void search_from(HostExponents exponents, int most_shift) {
    scales = {};
    matched = {};
    if (keep_balanced(exponents)) return;

    exponents = {to_host_array(context_.space(), scales.row_exponents),
                 to_host_array(context_.space(), scales.column_exponents)};
    for (const HostArray<int>* const side : {&exponents.rows, &exponents.columns}) {
      const auto [least, most] = std::minmax_element(side->begin(), side->end());
      spread_ = max(spread_, *most - *least);
    }
    matched = match_entries(sizes(exponents_in_space()), symmetric_, most_shift, exponents);
    scales.has_weak_diagonal = !keep_balanced(exponents);
    const HostArray<int> columns = tabulate<int>(pattern_->count(), [&](int i) {
      return matched.entries.at(i, matched.column_of[i]) >= log_size(PivotTuning::weak) ? matched.column_of[i] : -1;
    });
    scales.matched_columns = from_vector(context_.space(), direct_routine, columns);
  }

  const Context<Space>& context_;
  const CsrIn<Space, Scalar, Index, Offset>& A_;
  bool symmetric_;
  std::shared_ptr<const Lists> pattern_;
  int spread_ = 0;  ///< Of the exponents that equilibration gave.
};

}  // namespace keel::detail
