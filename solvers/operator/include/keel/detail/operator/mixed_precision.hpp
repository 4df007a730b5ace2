// A map in single precision under vectors in double.
#pragma once

#include <keel/detail/core/dense_layout.hpp>
#include <keel/detail/operator/linear_map.hpp>

namespace keel::detail {

/// Y = A X. Each column is measured in a unit near its largest entry, so it may lie outside a float's range.
template <class Space, class Scalar>
KEEL_LAUNCHER void apply_in_single(const Context<Space>& context, const LinearMap<Space, SingleOf<Scalar>>& A,
                                   DenseSpan<const Scalar> X, DenseSpan<Scalar> Y, Precision precision) {
  using Single = SingleOf<Scalar>;
  const char* const label = "keel::mixed_precision";
  Workspace workspace(context);
  double* const units = workspace.template take<double>(X.cols);
  const DenseSpan<Single> in = take_matrix<Single>(workspace, X.rows, X.cols);
  const DenseSpan<Single> out = take_matrix<Single>(workspace, Y.rows, Y.cols);
  for (Size j = 0; j < X.cols; ++j) {
    reduce<Largest<double>>(
        context, label, {X.rows},
        KOKKOS_LAMBDA(const Share<Space>& share) {
          return share.template sum<Largest<double>>([&](Size i) { return Largest<double>{largest_part(X(i, j))}; });
        },
        KOKKOS_LAMBDA(Largest<double> largest) { units[j] = unit_for(largest.value); });
    for_each(
        context.space(), label, X.rows,
        KOKKOS_LAMBDA(Size i) { in(i, j) = rounded_to<Single>(X(i, j), 1 / units[j]); });
  }
  A.apply(context, in, out, precision);
  for (Size j = 0; j < Y.cols; ++j)
    for_each(
        context.space(), label, Y.rows, KOKKOS_LAMBDA(Size i) { Y(i, j) = rounded_to<Scalar>(out(i, j), units[j]); });
}

template <class Space, class Scalar>
class SinglePrecisionMap : public LinearMap<Space, Scalar> {
 public:
  explicit SinglePrecisionMap(SharedMap<Space, SingleOf<Scalar>> inner)
      : LinearMap<Space, Scalar>(inner->shape, inner->traits), inner_(std::move(inner)) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision precision) const override {
    for (Size first = 0; first < Y.cols; first += this->traits.width) {
      const Size count = min(Y.cols - first, this->traits.width);
      apply_in_single<Space, Scalar>(context, *inner_, X.columns(first, count), Y.columns(first, count), precision);
    }
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    const auto of_inner = inner_->adjoint();
    return of_inner ? std::make_shared<SinglePrecisionMap>(of_inner) : nullptr;
  }

 private:
  SharedMap<Space, SingleOf<Scalar>> inner_;
};

}  // namespace keel::detail
