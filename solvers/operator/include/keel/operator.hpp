#pragma once

#include <keel/detail/operator/maps.hpp>
#include <keel/detail/operator/mixed_precision.hpp>

namespace keel {
namespace detail {

/// The map of one of keel's own types, on vectors of Scalar.
template <class Space, class Scalar, class Source>
SharedMap<Space, Scalar> map_of(const Source& source) {
  using Own = typename MapOf<Source>::Scalar;
  static_assert(std::is_same_v<Own, Scalar> || std::is_same_v<Own, SingleOf<Scalar>>,
                "keel: an operator must have the scalar of the vectors, or be its single-precision form");
  auto map = MapOf<Source>::template make<Space>(source);
  if constexpr (std::is_same_v<Own, Scalar>) {
    return map;
  } else {
    return std::make_shared<SinglePrecisionMap<Space, Scalar>>(map);
  }
}

}  // namespace detail

/// Anything that maps vectors to vectors, with its type hidden: a matrix, a preconditioner, a Solver or a callable.
/// It keeps a copy of its source, which for keel's own types shares their arrays, and so sees their new values.
template <class Scalar, class Space = Kokkos::DefaultExecutionSpace>
class Operator {
 public:
  using scalar_type = Scalar;
  using memory_space = typename Space::memory_space;

  /// An empty operator, whose use throws.
  Operator() = default;

  /// From one of keel's own types. One in `float` may serve vectors in `double`, and likewise for complex numbers.
  template <class Source, class = std::enable_if_t<detail::has_own_map<Source>>>
  Operator(const Source& source) : map_(detail::map_of<Space, Scalar>(source)) {}

  /// From a callable `apply(context, x, y)` that sets y. It gets contiguous Views of rank 1, unless it is wrapped in
  /// OnBlocks, and must order its work on `context.space()`. A second callable applies the adjoint.
  template <class Callable, class Adjoint = detail::NoAdjoint>
  Operator(std::int64_t rows, std::int64_t cols, Callable apply, Adjoint apply_adjoint = {}) {
    detail::require_fits<std::int64_t>(routine, {"rows", rows});
    detail::require_fits<std::int64_t>(routine, {"cols", cols});
    map_ = std::make_shared<detail::CallableMap<Space, Scalar, Callable, Adjoint>>(
        detail::Shape{rows, cols}, std::move(apply), std::move(apply_adjoint));
  }

  /// The same over the ranks of a Partition, for each rank's own entries of x and y. The callable may use keel's
  /// collective calls, and an error in it on one rank is thrown on all.
  template <class Rows, class Callable, class = decltype(std::declval<Rows>().own_count())>
  Operator(const Rows& partition, Callable apply)
      : map_(std::make_shared<detail::CallableMap<Space, Scalar, Callable>>(
            detail::Shape{partition.own_count(), partition.own_count()}, std::move(apply), detail::NoAdjoint{},
            ranks_of(partition))) {}

  explicit Operator(detail::SharedMap<Space, Scalar> map) : map_(std::move(map)) {}

  /// Over ranks, these count the rank's own rows.
  [[nodiscard]] std::int64_t rows() const { return map_ ? map_->shape.rows : 0; }
  [[nodiscard]] std::int64_t cols() const { return map_ ? map_->shape.cols : 0; }

  /// y = A x, for vectors, or for rank-2 Views with a vector in each column. They must not overlap.
  template <class Where, class X, class Y>
  void operator()(const Where& where, const X& x, const Y& y) const {
    static_assert(detail::can_access<Where, X, Y>, "keel::Operator: the space must be able to access x and y");
    const detail::SpmvOperands<Scalar> operands{
        {Scalar{1}}, detail::dense_span_of(x), {Scalar{}}, detail::dense_span_of(y), Precision::plain};
    detail::check_product(routine, detail::state_of(routine, map_), operands);
    map_->apply(Context<Space>(where), operands.x, operands.y, operands.precision);
  }

  /// A Solver is not, nor is anything that is made of one. CG and GMRES then take their flexible forms.
  [[nodiscard]] bool is_linear() const { return !map_ || map_->traits.linear; }
  [[nodiscard]] bool has_adjoint() const { return map()->adjoint() != nullptr; }

  /// The conjugate transpose, which shares this operator's arrays.
  /// Errors: invalid_value unless it `has_adjoint`.
  [[nodiscard]] Operator adjoint() const {
    if (!has_adjoint()) detail::fail(ErrorCode::invalid_value, routine, "this operator has no adjoint");
    return Operator(map()->adjoint());
  }

  /// A + shift I.
  [[nodiscard]] Operator shifted(Scalar shift) const {
    detail::require_equal(routine, {"A.rows()", rows()}, {"A.cols()", cols()});
    return sum(1, *this, shift, Operator(std::make_shared<detail::IdentityMap<Space, Scalar>>(map()->shape)));
  }

  // Sums and products form no matrix: they apply their parts, and see their new values.
  // Errors: invalid_size if the shapes do not fit together.

  friend Operator operator+(const Operator& A, const Operator& B) { return sum(1, A, 1, B); }
  friend Operator operator-(const Operator& A, const Operator& B) { return sum(1, A, -1, B); }
  friend Operator operator*(Scalar alpha, const Operator& A) {
    return Operator(std::make_shared<detail::SumMap<Space, Scalar>>(alpha, A.map(), Scalar{}, nullptr));
  }
  friend Operator operator*(const Operator& A, const Operator& B) {
    detail::require_equal(routine, {"A.cols()", A.cols()}, {"B.rows()", B.rows()});
    return Operator(std::make_shared<detail::ProductMap<Space, Scalar>>(A.map(), B.map()));
  }

 private:
  friend struct detail::MapOf<Operator>;
  static constexpr const char* routine = "keel::Operator";

  [[nodiscard]] const detail::SharedMap<Space, Scalar>& map() const {
    detail::state_of(routine, map_);
    return map_;
  }

  static Operator sum(Scalar alpha, const Operator& A, Scalar beta, const Operator& B) {
    detail::require_equal(routine, {"A.rows()", A.rows()}, {"B.rows()", B.rows()});
    detail::require_equal(routine, {"A.cols()", A.cols()}, {"B.cols()", B.cols()});
    return Operator(std::make_shared<detail::SumMap<Space, Scalar>>(alpha, A.map(), beta, B.map()));
  }

  detail::SharedMap<Space, Scalar> map_;
};

template <class ItsScalar, class ItsSpace>
struct detail::MapOf<Operator<ItsScalar, ItsSpace>> {
  using Scalar = ItsScalar;
  template <class Space>
  static SharedMap<Space, Scalar> make(const Operator<Scalar, Space>& source) {
    return source.map();
  }
  /// Null for an empty one.
  static SharedMap<ItsSpace, Scalar> if_any(const Operator<Scalar, ItsSpace>& source) { return source.map_; }
};

}  // namespace keel
