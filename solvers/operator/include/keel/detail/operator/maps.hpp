// The LinearMaps of matrices and of callables, and the table that says which one stands for each of keel's types.
#pragma once

#include <keel/detail/operator/algebra.hpp>

namespace keel {

/// Marks a callable `call(context, X, Y)` that takes whole blocks: strided Views of rank 2, with a vector in each
/// column.
template <class Callable>
struct OnBlocks {
  Callable call;
};
template <class Callable>
OnBlocks(Callable) -> OnBlocks<Callable>;

}  // namespace keel

namespace keel::detail {

/// Whatever spmv takes on one process.
template <class Space, class Scalar, class Matrix>
class MatrixMap : public LinearMap<Space, Scalar> {
 public:
  explicit MatrixMap(const Matrix& A)
      : LinearMap<Space, Scalar>(shape_of(A), {vectors_per_pass<Space>, /*cheap=*/true}), matrix_(A) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision precision) const override {
    multiply(context, matrix_, SpmvOperands<Scalar>{{Scalar{1}}, X, {Scalar{}}, Y, precision});
  }

  void subtract(const Context<Space>& context, const Scalar* x, Scalar* r) const override {
    multiply(context, matrix_, SpmvOperands<Scalar>::subtracting({x, this->shape.cols, 1}, {r, this->shape.rows, 1}));
  }

  bool measure_rows(const Context<Space>& context, RowMeasure measure, const Scalar* x,
                    Scalar* magnitudes) const override {
    multiply(context, matrix_,
             SpmvOperands<Scalar>::measuring({x, this->shape.cols, 1}, measure, {magnitudes, this->shape.rows, 1}));
    return true;
  }

 protected:
  Matrix matrix_;
};

/// The caller's own arrays, perhaps transposed.
template <class Space, class Matrix>
class UnplannedMap : public MatrixMap<Space, typename Matrix::scalar_type, WithOp<Matrix>> {
 public:
  explicit UnplannedMap(const Matrix& A) : UnplannedMap(WithOp<Matrix>{A, Op::none}) {}
  explicit UnplannedMap(const WithOp<Matrix>& A) : MatrixMap<Space, typename Matrix::scalar_type, WithOp<Matrix>>(A) {}

  [[nodiscard]] SharedMap<Space, typename Matrix::scalar_type> adjoint() const override {
    const auto& [A, op] = this->matrix_;
    const auto other =
        std::make_shared<UnplannedMap>(WithOp<Matrix>{A, op == Op::none ? Op::conjugate_transpose : Op::none});
    return op == Op::transpose ? conjugate_of<Space, typename Matrix::scalar_type>(other) : other;
  }

  void require_apart(const char* routine, const char* name, const Footprint& output) const override {
    require_output_apart(routine, name, output, this->matrix_.matrix);
  }
};

/// A sliced plan takes the dots in the product's own kernel.
template <class Space, class Scalar, class Index, class Offset>
class PlannedMap : public MatrixMap<Space, Scalar, SpmvOperator<Scalar, Space, Index, Offset>> {
 public:
  using MatrixMap<Space, Scalar, SpmvOperator<Scalar, Space, Index, Offset>>::MatrixMap;

  void apply_with_dots(const Context<Space>& context, VectorWithDots<Scalar> v, Precision precision,
                       ProductDots<Scalar>* dots) const override {
    const auto& plan = OperatorAccess::plan_of(this->matrix_);
    if (precision == Precision::plain && plan.sliced) {
      spmv_with_dots<Space, Scalar, Index, Offset>(context, plan, v, dots);
    } else {
      LinearMap<Space, Scalar>::apply_with_dots(context, v, precision, dots);
    }
  }
};

template <class Space, class T>
Kokkos::View<T**, Kokkos::LayoutStride, MemoryOf<Space>> view_of(DenseSpan<T> X) {
  return Kokkos::View<T**, Kokkos::LayoutStride, MemoryOf<Space>>(
      X.data, Kokkos::LayoutStride(X.rows, X.row_stride, X.cols, X.col_stride));
}

/// `call(context, x, y)` gets contiguous Views of rank 1, a column at a time.
template <class Space, class Scalar, class Callable>
void call_on(const Context<Space>& context, const Callable& call, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             const RankGroup* ranks) {
  for (Size j = 0; j < Y.cols; ++j) {
    const Span<Scalar> y = Y.column(j);
    Workspace workspace(context);
    const Scalar* in = nullptr;
    Scalar* out = nullptr;
    on_all_ranks(ranks, [&] {
      in = contiguous(context, workspace, X.column(j));
      out = y.stride == 1 ? y.data : workspace.template take<Scalar>(y.size);
      call(context, Kokkos::View<const Scalar*, MemoryOf<Space>>(in, X.rows),
           Kokkos::View<Scalar*, MemoryOf<Space>>(out, y.size));
    });
    if (y.stride != 1) copy<Space, Scalar>(context, {out, y.size}, y);
  }
}

template <class Space, class Scalar, class Callable>
void call_on(const Context<Space>& context, const OnBlocks<Callable>& wrapped, DenseSpan<const Scalar> X,
             DenseSpan<Scalar> Y, const RankGroup* ranks) {
  on_all_ranks(ranks, [&] { wrapped.call(context, view_of<Space>(X), view_of<Space>(Y)); });
}

template <class Callable>
inline constexpr Size width_of = 1;
template <class Callable>
inline constexpr Size width_of<OnBlocks<Callable>> = largest<int>;

struct NoAdjoint {};

template <class Space, class Scalar, class Callable, class Adjoint = NoAdjoint>
class CallableMap : public LinearMap<Space, Scalar> {
 public:
  CallableMap(Shape its_shape, Callable call, Adjoint its_adjoint = {},
              std::shared_ptr<const RankGroup> its_ranks = nullptr)
      : LinearMap<Space, Scalar>(its_shape, {width_of<Callable>, /*cheap=*/false, its_ranks.get()}),
        call_(std::move(call)),
        adjoint_(std::move(its_adjoint)),
        ranks_(std::move(its_ranks)) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision /*precision*/) const override {
    call_on<Space, Scalar>(context, call_, X, Y, this->ranks());
  }

  [[nodiscard]] SharedMap<Space, Scalar> adjoint() const override {
    if constexpr (std::is_same_v<Adjoint, NoAdjoint>) {
      return nullptr;
    } else {
      return std::make_shared<CallableMap<Space, Scalar, Adjoint, Callable>>(Shape{this->shape.cols, this->shape.rows},
                                                                             adjoint_, call_, ranks_);
    }
  }

 private:
  Callable call_;
  Adjoint adjoint_;
  std::shared_ptr<const RankGroup> ranks_;
};

/// One of keel's preconditioners, whose call takes Views of rank 2.
template <class Space, class Scalar, class Preconditioner>
class PreconditionerMap : public LinearMap<Space, Scalar> {
 public:
  explicit PreconditionerMap(const Preconditioner& M, MapTraits its_traits = {largest<int>})
      : LinearMap<Space, Scalar>(shape_of(M), its_traits), M_(M) {}

  void apply(const Context<Space>& context, DenseSpan<const Scalar> R, DenseSpan<Scalar> Z,
             Precision /*precision*/) const override {
    M_(context, view_of<Space>(R), view_of<Space>(Z));
  }

 protected:
  Preconditioner M_;
};

/// For each of keel's own types, `Scalar` is what it works in and `make<Space>(source)` gives its map.
/// Any other type, a class derived from one of keel's too, is a callable.
template <class Source>
struct MapOf {
  using Scalar = void;
};

template <class ItsScalar, class Map>
struct MappedBy {
  using Scalar = ItsScalar;
  template <class Space, class Source>
  static SharedMap<Space, Scalar> make(const Source& source) {
    static_assert(std::is_base_of_v<LinearMap<Space, Scalar>, Map>,
                  "keel: an operator must have been made for the space of the call");
    return std::make_shared<Map>(source);
  }
};

/// For a type that has `rows()`, `cols()` and the call of a preconditioner.
template <class Source, class Scalar, class Space>
using MappedByCall = MappedBy<Scalar, PreconditionerMap<Space, Scalar, Source>>;

template <class Matrix>
struct MapOf<WithOp<Matrix>> {
  using Scalar = typename Matrix::scalar_type;
  template <class Space, class Source>
  static SharedMap<Space, Scalar> make(const Source& A) {
    return std::make_shared<UnplannedMap<Space, Matrix>>(A);
  }
};

template <class Scalar, class... Rest>
struct MapOf<CsrMatrix<Scalar, Rest...>> : MapOf<WithOp<CsrMatrix<Scalar, Rest...>>> {};
template <class Scalar, class... Rest>
struct MapOf<BsrMatrix<Scalar, Rest...>> : MapOf<WithOp<BsrMatrix<Scalar, Rest...>>> {};
template <class Scalar, class Space, class Index, class Offset>
struct MapOf<SpmvOperator<Scalar, Space, Index, Offset>> : MappedBy<Scalar, PlannedMap<Space, Scalar, Index, Offset>> {
};

template <class Source>
inline constexpr bool has_own_map = !std::is_void_v<typename MapOf<Source>::Scalar>;

/// Whether `update_values` takes a shared pointer to RankRows.
template <class Source>
inline constexpr bool works_across_ranks = false;

}  // namespace keel::detail
