// The sparse matrix in compressed rows.
#pragma once

#include <keel/detail/formats/csr_checks.hpp>

namespace keel {
namespace detail {

/// A matrix's values as its constructors take them: a View of scalars, which may be const.
template <class Scalar, class Memory>
struct GivenValues {
  Kokkos::View<Scalar*, Memory> view;

  GivenValues() = default;

  template <class View, class = std::enable_if_t<std::is_convertible_v<View, Kokkos::View<const Scalar*, Memory>>>>
  GivenValues(const View& values) {
    if constexpr (std::is_convertible_v<View, decltype(view)>) {
      view = values;
    } else {
      view = without_const<Scalar, Memory>(values);
    }
  }
};

}  // namespace detail

/// Passed in place of a context, it makes a constructor trust the structure that it is given.
struct Unchecked {};
inline constexpr Unchecked unchecked{};

/// A sparse matrix in compressed rows: 0-based, with the columns of each row ascending and unique.
/// It is a handle over Views, so copies share their arrays. The values may change, and the pattern may not.
/// A View of const values is shared too, and the matrix must then be given to no call that writes its values.
template <class Scalar, class Memory = detail::DefaultMemory, class Index = std::int32_t, class Offset = Index>
class CsrMatrix {
  static_assert(std::is_integral_v<Index> && std::is_integral_v<Offset>, "keel: Index and Offset must be integers");

 public:
  using scalar_type = Scalar;
  using memory_space = Memory;
  using index_type = Index;
  using offset_type = Offset;
  using Offsets = Kokkos::View<const Offset*, Memory>;
  using Columns = Kokkos::View<const Index*, Memory>;
  using Values = Kokkos::View<Scalar*, Memory>;

  /// A 0 x 0 matrix that has no arrays.
  CsrMatrix() = default;

  /// Takes the Views without a copy, checks the structure in parallel, and waits for `where`.
  /// Errors: invalid_structure, which names the first bad row, and those of the unchecked constructor.
  /// Cost: linear in the rows and entries.
  template <class Where>
  CsrMatrix(const Where& where, std::int64_t rows, std::int64_t cols, const Offsets& offsets, const Columns& columns,
            const detail::GivenValues<Scalar, Memory>& values)
      : CsrMatrix(unchecked, rows, cols, offsets, columns, values) {
    static_assert(detail::can_access<Where, Values>, "keel::CsrMatrix: the space must be able to access the arrays");
    detail::check_pattern(Context(where), routine, detail::Pattern<Index, Offset>(detail::arrays_of(*this)), true);
  }

  /// Takes the Views without a copy, and checks only their lengths.
  /// Errors: invalid_size if the lengths do not fit together, and too_large if a size is past its index type.
  CsrMatrix(Unchecked /*tag*/, std::int64_t rows, std::int64_t cols, const Offsets& offsets, const Columns& columns,
            const detail::GivenValues<Scalar, Memory>& values)
      : rows_(rows), cols_(cols), offsets_(offsets), columns_(columns), values_(values.view) {
    detail::require_fits<Index>(routine, {"rows", rows});
    detail::require_fits<Index>(routine, {"cols", cols});
    detail::require_fits<Offset>(routine, {"columns.extent(0)", columns.extent(0)});
    detail::require_equal(routine, {"offsets.extent(0)", offsets.extent(0)}, {"rows + 1", rows + 1});
    detail::require_equal(routine, {"values.extent(0)", values_.extent(0)}, {"columns.extent(0)", columns.extent(0)});
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t rows() const { return rows_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t cols() const { return cols_; }
  /// The number of stored entries.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t nnz() const { return static_cast<std::int64_t>(values_.extent(0)); }
  /// Row i has the entries from `offsets()(i)` up to, but not including, `offsets()(i + 1)`.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION const Offsets& offsets() const { return offsets_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION const Columns& columns() const { return columns_; }
  [[nodiscard]] KOKKOS_INLINE_FUNCTION const Values& values() const { return values_; }

 private:
  static constexpr const char* routine = "keel::CsrMatrix";
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  Offsets offsets_;
  Columns columns_;
  Values values_;
};

template <class Where, class Offsets, class Columns, class Values>
CsrMatrix(Where, std::int64_t, std::int64_t, Offsets, Columns, Values)
    -> CsrMatrix<detail::ValueOf<Values>, detail::MemoryOf<Values>, detail::ValueOf<Columns>, detail::ValueOf<Offsets>>;

namespace detail {

template <class Space, class Scalar, class Index, class Offset>
using CsrIn = CsrMatrix<Scalar, MemoryOf<Space>, Index, Offset>;

/// A matrix under construction.
template <class Scalar, class Memory, class Index, class Offset>
struct NewCsr {
  Size cols;
  Kokkos::View<Offset*, Memory> offsets;
  Kokkos::View<Index*, Memory> columns;
  Kokkos::View<Scalar*, Memory> values;

  NewCsr(const char* routine, Size rows, Size its_cols, Size nnz) : cols(its_cols) {
    require_fits<Index>(routine, {"the number of rows", rows});
    require_fits<Index>(routine, {"the number of columns", cols});
    require_fits<Offset>(routine, {"the number of entries", nnz});
    offsets = allocate<Offset, Memory>(routine, rows + 1);
    columns = allocate<Index, Memory>(routine, nnz);
    values = allocate<Scalar, Memory>(routine, nnz);
  }

  [[nodiscard]] CsrOutput<Scalar, Index, Offset> output() const {
    return {offsets.data(), columns.data(), values.data()};
  }
  [[nodiscard]] CsrMatrix<Scalar, Memory, Index, Offset> matrix() const {
    return {unchecked, static_cast<Size>(offsets.size()) - 1, cols, offsets, columns, values};
  }
};

template <class To, class Where, class Scalar, class Memory, class Index, class Offset>
CsrMatrix<Scalar, To, Index, Offset> moved_to(const Where& where, const CsrMatrix<Scalar, Memory, Index, Offset>& A) {
  if (A.offsets().size() == 0) return {};
  const auto space = Context(where).space();
  return {unchecked,
          A.rows(),
          A.cols(),
          mirror<To>(space, A.offsets()),
          mirror<To>(space, A.columns()),
          mirror<To>(space, A.values())};
}

}  // namespace detail

/// A in host memory: A itself if it is there already, and otherwise a copy. Waits for `where`.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] CsrMatrix<Scalar, Kokkos::HostSpace, Index, Offset> to_host(
    const Where& where, const CsrMatrix<Scalar, Memory, Index, Offset>& A) {
  return detail::moved_to<Kokkos::HostSpace>(where, A);
}

/// A in the memory of `where`: A itself if it is there already, and otherwise a copy. Waits for `where`.
template <class Where, class Scalar, class Memory, class Index, class Offset>
[[nodiscard]] detail::CsrIn<Where, Scalar, Index, Offset> to_device(const Where& where,
                                                                    const CsrMatrix<Scalar, Memory, Index, Offset>& A) {
  return detail::moved_to<detail::MemoryOf<Where>>(where, A);
}

}  // namespace keel
