// What approximates the inverse of a matrix and takes its new values, and what makes one.
#pragma once

#include <keel/bsr_conversions.hpp>
#include <keel/detail/operator/rank_rows.hpp>
#include <keel/operator.hpp>

namespace keel {

struct SolverReport;

/// What you know of a matrix beyond its entries. None of it is needed for a right answer.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
struct Hints {
  int block = 0;  ///< The unknowns of a node, which follow each other; 0 if that is not known.
  /// Columns that A nearly annihilates, such as the rigid_body_modes.
  Kokkos::View<const Scalar**, Kokkos::LayoutStride, detail::MemoryOf<Space>> near_null{};
};

/// A square matrix as a maker gets it.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
struct HintedMatrix {
  detail::BsrIn<Space, Scalar, Index, Offset> A;  ///< Over ranks, it is the rank's diagonal block.
  Hints<Scalar, Space> hints{};
  std::shared_ptr<const detail::RankRows<Space, Scalar>> rank_rows{};  ///< Over ranks, the rest of it.
};

namespace detail {

template <class Object, class Space, class Matrix, class = void>
inline constexpr bool takes_values_of = false;
template <class Object, class Space, class Matrix>
inline constexpr bool takes_values_of<Object, Space, Matrix,
                                      std::void_t<decltype(std::declval<Object&>().update_values(
                                          std::declval<const Context<Space>&>(), std::declval<const Matrix&>()))>> =
    true;

}  // namespace detail

/// Any preconditioner, with its type hidden. Copies share it.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
class Preconditioner {
 public:
  using scalar_type = Scalar;
  using Hinted = HintedMatrix<Scalar, Space, Index, Offset>;
  using Update = std::function<void(const Context<Space>&, const Hinted&)>;
  using Describe = std::function<void(SolverReport&)>;

  /// No preconditioner.
  Preconditioner() = default;

  /// From an operator, a function that gives it new values, and one that fills in its part of a report.
  Preconditioner(const Operator<Scalar, Space>& inverse, Update update, Describe describe = nullptr)
      : inverse_(inverse), update_(std::move(update)), describe_(std::move(describe)) {}

  /// From one of keel's operators, or from an object of yours that has `rows()` and a callable's `M(context, r, z)`. If
  /// it has `update_values(context, A)`, for a BsrMatrix or a CsrMatrix, that is how it takes new values.
  template <class Object, class = decltype(std::declval<const Object&>().rows())>
  Preconditioner(Object M) {
    const auto own = std::make_shared<Object>(std::move(M));
    if constexpr (detail::has_own_map<Object>) {
      inverse_ = *own;
    } else {
      inverse_ = {own->rows(), own->rows(), [own](const auto&... arguments) { (*own)(arguments...); }};
    }
    using Csr = detail::CsrIn<Space, Scalar, Index, Offset>;
    if constexpr (!std::is_same_v<typename detail::MapOf<Object>::Scalar, Scalar> && detail::has_own_map<Object>) {
      // One in single precision needs a matrix of its own.
    } else if constexpr (detail::takes_values_of<Object, Space, decltype(Hinted::A)>) {
      update_ = [own](const Context<Space>& context, const Hinted& given) { update_from(context, given, *own); };
    } else if constexpr (detail::takes_values_of<Object, Space, Csr>) {
      update_ = [own](const Context<Space>& context, const Hinted& given) {
        own->update_values(context, detail::as_csr(context, given.A));
      };
    }
  }

  /// Takes new values of the square CsrMatrix or BsrMatrix that it was made from.
  template <class Where, class Matrix>
  void update_values(const Where& where, const Matrix& A) {
    update_values(where, Hinted{detail::as_bsr(A)});
  }

  template <class Where>
  void update_values(const Where& where, const Hinted& given) {
    if (update_) update_(Context<Space>(where), given);
  }

  /// z = M r, for vectors, or for rank-2 Views with a vector in each column.
  template <class Where, class R, class Z>
  void operator()(const Where& where, const R& r, const Z& z) const {
    inverse_(where, r, z);
  }

  [[nodiscard]] std::int64_t rows() const { return inverse_.rows(); }
  [[nodiscard]] std::int64_t cols() const { return rows(); }
  [[nodiscard]] const Operator<Scalar, Space>& inverse() const { return inverse_; }
  [[nodiscard]] bool takes_values() const { return static_cast<bool>(update_); }

  /// Fills in what it knows of the report: a shift, levels or factors.
  void describe(SolverReport& report) const {
    if (describe_) describe_(report);
  }

 private:
  /// One that works across the ranks needs all of their rows.
  template <class Object>
  static void update_from(const Context<Space>& context, const Hinted& given, Object& M) {
    if constexpr (detail::works_across_ranks<Object>) {
      if (given.rank_rows && detail::map_of<Space, Scalar>(M)->ranks() != nullptr)
        return M.update_values(context, given.rank_rows);
    }
    M.update_values(context, given.A);
  }

  Operator<Scalar, Space> inverse_;
  Update update_;
  Describe describe_;
};

/// Turns a matrix into a preconditioner for it. Whatever needs an inner solve can be handed one.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace, class Index = std::int32_t, class Offset = Index>
using Maker = std::function<Preconditioner<Scalar, Space, Index, Offset>(
    const Context<Space>&, const HintedMatrix<Scalar, Space, Index, Offset>&)>;

template <class ItsScalar, class ItsSpace, class... Integers>
struct detail::MapOf<Preconditioner<ItsScalar, ItsSpace, Integers...>> {
  using Scalar = ItsScalar;
  template <class Space>
  static SharedMap<Space, Scalar> make(const Preconditioner<Scalar, ItsSpace, Integers...>& M) {
    return map_of<Space, Scalar>(M.inverse());
  }
};

}  // namespace keel
