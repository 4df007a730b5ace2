// Maps that are made of others. Over ranks each step is guarded, since only one of the parts may know of them.
#pragma once

#include <keel/detail/core/dense_layout.hpp>
#include <keel/detail/operator/linear_map.hpp>

namespace keel::detail {

/// The identity, which drops the last entries or adds zeros if it is not square.
template <class Space, class Scalar>
class IdentityMap : public LinearMap<Space, Scalar> {
 public:
  explicit IdentityMap(Shape its_shape) : LinearMap<Space, Scalar>(its_shape, {1, /*cheap=*/true}) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision /*precision*/) const override {
    const Size kept = min(X.rows, Y.rows);
    for (Size j = 0; j < Y.cols; ++j) {
      copy<Space, Scalar>(context, X.block(0, j, kept, 1).column(0), Y.block(0, j, kept, 1).column(0));
      fill<Space, Scalar>(context, Y.block(kept, j, Y.rows - kept, 1).column(0), Scalar{});
    }
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    return std::make_shared<IdentityMap>(Shape{this->shape.cols, this->shape.rows});
  }
};

/// Y = A X in the workspace.
template <class Space, class Scalar>
DenseSpan<Scalar> product_in(const Context<Space>& context, Workspace<Space>& workspace, const RankGroup* ranks,
                             const LinearMap<Space, Scalar>& A, DenseSpan<const Scalar> X, Precision precision) {
  DenseSpan<Scalar> Y;
  on_all_ranks(ranks, [&] { Y = take_matrix<Scalar>(workspace, A.shape.rows, X.cols); });
  on_all_ranks(ranks, [&] { A.apply(context, X, Y, precision); });
  return Y;
}

/// A B.
template <class Space, class Scalar>
class ProductMap : public LinearMap<Space, Scalar> {
 public:
  ProductMap(SharedMap<Space, Scalar> A, SharedMap<Space, Scalar> B)
      : LinearMap<Space, Scalar>({A->shape.rows, B->shape.cols}, A->traits.with(B->traits)),
        A_(std::move(A)),
        B_(std::move(B)) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision precision) const override {
    Workspace workspace(context);
    const DenseSpan<Scalar> inner = product_in(context, workspace, this->ranks(), *B_, X, precision);
    on_all_ranks(this->ranks(), [&] { A_->apply(context, inner, Y, precision); });
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    const auto of_A = A_->adjoint();
    const auto of_B = B_->adjoint();
    return of_A && of_B ? std::make_shared<ProductMap>(of_B, of_A) : nullptr;
  }

  void require_apart(const char* routine, const char* name, const Footprint& output) const override {
    for (const auto& part : {A_, B_}) part->require_apart(routine, name, output);
  }

 private:
  SharedMap<Space, Scalar> A_;
  SharedMap<Space, Scalar> B_;
};

/// A B C.
template <class Space, class Scalar>
SharedMap<Space, Scalar> product_of(SharedMap<Space, Scalar> A, SharedMap<Space, Scalar> B,
                                    SharedMap<Space, Scalar> C) {
  using Product = ProductMap<Space, Scalar>;
  return std::make_shared<Product>(std::move(A), std::make_shared<Product>(std::move(B), std::move(C)));
}

/// alpha A + beta B. A null B is left out.
template <class Space, class Scalar>
class SumMap : public LinearMap<Space, Scalar> {
 public:
  SumMap(Scalar alpha, SharedMap<Space, Scalar> A, Scalar beta, SharedMap<Space, Scalar> B)
      : LinearMap<Space, Scalar>(A->shape, A->traits.with((B ? B : A)->traits)),
        alpha_(alpha),
        beta_(beta),
        A_(std::move(A)),
        B_(std::move(B)) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision precision) const override {
    Workspace workspace(context);
    const DenseSpan<Scalar> second = B_ ? product_in(context, workspace, this->ranks(), *B_, X, precision) : Y;
    on_all_ranks(this->ranks(), [&] { A_->apply(context, X, Y, precision); });
    for (Size j = 0; j < Y.cols; ++j)
      axpby<Space, Scalar>(context, {alpha_}, Y.column(j), {beta_}, second.column(j), Y.column(j));
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    const auto of_A = A_->adjoint();
    const auto of_B = B_ ? B_->adjoint() : nullptr;
    return of_A && (of_B || !B_) ? std::make_shared<SumMap>(conjugate(alpha_), of_A, conjugate(beta_), of_B) : nullptr;
  }

  void require_apart(const char* routine, const char* name, const Footprint& output) const override {
    for (const auto& part : {A_, B_ ? B_ : A_}) part->require_apart(routine, name, output);
  }

 private:
  Scalar alpha_;
  Scalar beta_;
  SharedMap<Space, Scalar> A_;
  SharedMap<Space, Scalar> B_;
};

/// Y = conj(X). They may be the same.
template <class Space, class Scalar>
KEEL_LAUNCHER void conjugate_columns(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y) {
  for_each(
      context.space(), "keel::conjugate", Y.rows, KOKKOS_LAMBDA(Size i) {
        for (Size j = 0; j < Y.cols; ++j) Y(i, j) = conjugate(X(i, j));
      });
}

KEEL_READY_MADE(conjugate_columns)

/// The map whose entries are the conjugates of A's.
template <class Space, class Scalar>
class ConjugateMap : public LinearMap<Space, Scalar> {
 public:
  explicit ConjugateMap(SharedMap<Space, Scalar> A) : LinearMap<Space, Scalar>(A->shape, A->traits), A_(std::move(A)) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision precision) const override {
    Workspace workspace(context);
    DenseSpan<Scalar> input;
    on_all_ranks(this->ranks(), [&] { input = take_matrix<Scalar>(workspace, X.rows, X.cols); });
    conjugate_columns<Space, Scalar>(context, X, input);
    A_->apply(context, input, Y, precision);
    conjugate_columns<Space, Scalar>(context, Y, Y);
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    const auto of_A = A_->adjoint();
    return of_A ? std::make_shared<ConjugateMap>(of_A) : nullptr;
  }

  void require_apart(const char* routine, const char* name, const Footprint& output) const override {
    A_->require_apart(routine, name, output);
  }

 private:
  SharedMap<Space, Scalar> A_;
};

template <class Space, class Scalar>
SharedMap<Space, Scalar> conjugate_of(SharedMap<Space, Scalar> A) {
  if constexpr (is_complex<Scalar>) {
    return std::make_shared<ConjugateMap<Space, Scalar>>(std::move(A));
  } else {
    return A;
  }
}

}  // namespace keel::detail
