// The interface behind an Operator. The solvers are compiled once against it, whatever the caller's types are.
#pragma once

#include <keel/detail/operator/rank_group.hpp>
#include <keel/spmv.hpp>

#include <optional>

namespace keel::detail {

/// The dots of y with w and with itself.
template <class Space, class Scalar>
KEEL_LAUNCHER void product_dots(const Context<Space>& context, Size n, const Scalar* w, const Scalar* y,
                                ProductDots<Scalar>* dots) {
  using Dots = ProductDots<Scalar>;
  reduce<Dots>(
      context, "keel::product_dots", {n},
      KOKKOS_LAMBDA(const Share<Space>& share) {
        return share.template sum<Dots>([&](Size i) { return Dots::of(w[i], y[i]); });
      },
      StoreAt<Dots>{dots});
}

KEEL_READY_MADE(product_dots)

/// What a solver may assume of a map.
struct MapTraits {
  Size width = 1;  ///< The columns that share one pass over its arrays.
  /// It costs about one product and has no side effect, so a GPU may run it in iterations that prove needless.
  bool cheap = false;
  const RankGroup* ranks = nullptr;  ///< Null on one process. A map that has ranks throws on all of them or on none.
  bool linear = true;                ///< An inner solve is not, and needs a flexible method.
  bool near_inverse = false;  ///< It is so near A's inverse, even on smooth vectors, that M r is about x's error.

  /// Those of a map that is made of the two.
  [[nodiscard]] MapTraits with(const MapTraits& other) const {
    return {max(width, other.width), cheap && other.cheap, ranks != nullptr ? ranks : other.ranks,
            linear && other.linear};
  }
};

template <class Space, class Scalar>
class LinearMap;

template <class Space, class Scalar>
using SharedMap = std::shared_ptr<const LinearMap<Space, Scalar>>;

/// Only `apply` must be written. The rest have plain forms, which a map replaces where it can do better.
/// Pointers are to contiguous vectors in the space's memory. Over several ranks, all of it is about this rank's rows.
template <class Space, class Scalar>
class LinearMap {
 public:
  explicit LinearMap(Shape its_shape, MapTraits its_traits = {}) : shape(its_shape), traits(its_traits) {}
  LinearMap(const LinearMap&) = delete;
  LinearMap& operator=(const LinearMap&) = delete;
  virtual ~LinearMap() = default;

  const Shape shape;
  const MapTraits traits;

  /// Y = A X, for any number of columns.
  virtual void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
                     Precision precision) const = 0;

  /// Null if it has none.
  [[nodiscard]] virtual SharedMap<Space, Scalar> adjoint() const { return nullptr; }

  void apply_to_vector(const Context<Space>& context, const Scalar* x, Scalar* y,
                       Precision precision = Precision::plain) const {
    apply(context, {x, shape.cols, 1}, {y, shape.rows, 1}, precision);
  }

  /// y = A x, and its dots.
  virtual void apply_with_dots(const Context<Space>& context, VectorWithDots<Scalar> v, Precision precision,
                               ProductDots<Scalar>* dots) const {
    apply_to_vector(context, v.x, v.y, precision);
    product_dots<Space, Scalar>(context, shape.rows, v.w, v.y, dots);
  }

  /// r -= A x, as exactly as A allows.
  virtual void subtract(const Context<Space>& context, const Scalar* x, Scalar* r) const {
    Workspace workspace(context);
    const Span<Scalar> product{workspace.template take<Scalar>(shape.rows), shape.rows};
    const Span<Scalar> rest{r, shape.rows};
    apply_to_vector(context, x, product.data);
    axpby<Space, Scalar>(context, {Scalar{-1}}, product, {Scalar{1}}, rest, rest);
  }

  /// False if the map does not know its entries. x is read for RowMeasure::product alone.
  virtual bool measure_rows(const Context<Space>& /*context*/, RowMeasure /*measure*/, const Scalar* /*x*/,
                            Scalar* /*magnitudes*/) const {
    return false;
  }

  /// Throws if an output lies in the caller's arrays that this map reads.
  virtual void require_apart(const char* /*routine*/, const char* /*name*/, const Footprint& /*output*/) const {}

  /// The entries of a diagonal map, which the solvers fuse into their own kernels.
  [[nodiscard]] virtual std::optional<const Scalar*> diagonal() const { return std::nullopt; }

  [[nodiscard]] const RankGroup* ranks() const { return traits.ranks; }
};

/// Checks the vectors of a product with A, on all of its ranks together.
template <class Space, class Scalar>
void check_product(const char* routine, const LinearMap<Space, Scalar>& A, const SpmvOperands<Scalar>& operands) {
  const RankGroup* const ranks = A.ranks();
  if (ranks != nullptr) LocalSolve::refuse_hidden_matrix(routine, *ranks, A.shape.rows);
  require_same(ranks, routine, "the number of vectors", [&] {
    check_operands(routine, A.shape, operands);
    A.require_apart(routine, "y", operands.y);
    return operands.y.cols;
  });
}

}  // namespace keel::detail
