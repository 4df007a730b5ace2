#pragma once

#include <keel/detail/core/dense_layout.hpp>
#include <keel/detail/core/random.hpp>
#include <keel/detail/krylov/system.hpp>

namespace keel::detail {

/// As a map, it is the projection that removes the null space.
template <class Space, class Scalar>
class NullSpace : public LinearMap<Space, Scalar> {
 public:
  /// Makes the columns orthonormal, by Gram-Schmidt twice. Throws if they are not independent.
  NullSpace(const Context<Space>& context, const RankGroup* ranks, const char* routine, DenseSpan<const Scalar> vectors)
      : LinearMap<Space, Scalar>({vectors.rows, vectors.rows}, {1, /*cheap=*/true, ranks}),
        memory_(allocate<Scalar, MemoryOf<Space>>(routine, vectors.rows * vectors.cols)),
        basis_(column_major(memory_.data(), vectors.rows, 0)) {
    for (Size j = 0; j < vectors.cols; ++j, ++basis_.cols) {
      const Span<Scalar> v = basis_.column(j);
      copy(context, vectors.column(j), v);
      const double before = norm_of(context, v);
      remove_twice(context, v);
      const double after = norm_of(context, v);
      if (!is_finite(before) || !(after > std::sqrt(unit_roundoff<RealOf<Scalar>>) * before))
        fail(ErrorCode::invalid_value, routine, "null vector ", j,
             " (counted from 0) is zero, is not finite, or depends on those before it");
      axpby<Space, Scalar>(context, {Scalar{static_cast<RealOf<Scalar>>(1 / after)}}, v, {Scalar{}}, v, v);
    }
  }

  void apply(const Context<Space>& context, DenseSpan<const Scalar> X, DenseSpan<Scalar> Y,
             Precision /*precision*/) const override {
    on_all_ranks(this->ranks(), [&] {
      for (Size j = 0; j < Y.cols; ++j) {
        copy(context, X.column(j), Y.column(j));
        remove(context, Y.column(j));
      }
    });
  }

  /// The first vector v, and the share that is left of it, for which an entry of A v is not small beside its row of A
  /// and v's largest. That allows for entries which were written with six digits. Without entries, the rows are taken
  /// to be as large as A makes a random vector.
  KEEL_LAUNCHER std::optional<std::pair<Size, double>> first_not_annihilated(const Context<Space>& context,
                                                                             const LinearMap<Space, Scalar>& A) const {
    const char* const label = "keel::null_space::check";
    const double tolerance = max(2e-5, 1000.0 * unit_roundoff<RealOf<Scalar>>);
    const Size n = basis_.rows;
    Workspace workspace(context);
    Scalar* sizes = nullptr;
    on_all_ranks(this->ranks(), [&] { sizes = workspace.template take<Scalar>(2 * n); });
    Scalar* const product = sizes + n;
    if (!A.measure_rows(context, RowMeasure::largest, nullptr, sizes)) {
      for_each(context.space(), label, n, KOKKOS_LAMBDA(Size i) { sizes[i] = (random_bits(1, i) & 1U) != 0 ? 1 : -1; });
      A.apply_to_vector(context, sizes, product);
      fill<Space, Scalar>(context, {sizes, n}, static_cast<RealOf<Scalar>>(largest_ratio(context, product, nullptr)));
    }
    for (Size j = 0; j < basis_.cols; ++j) {
      const Scalar* const v = basis_.column(j).data;
      checkpoint(this->ranks());
      A.apply_to_vector(context, v, product);
      const double left = largest_ratio(context, product, sizes);
      if (const double share = left / largest_ratio(context, v, nullptr); share > tolerance) return std::pair(j, share);
    }
    return std::nullopt;
  }

  /// The largest |x_i| / sizes_i over all ranks, where null sizes are ones. Entries that are not finite do not count.
  KEEL_LAUNCHER double largest_ratio(const Context<Space>& context, const Scalar* x, const Scalar* sizes) const {
    // Numbers that are not negative are in the order of their bits.
    return bit_cast<double>(largest_over(
        this->ranks(), {bit_cast<Size>(reduce_to_host<Largest<double>>(
                                           context, "keel::null_space::largest", basis_.rows,
                                           KOKKOS_LAMBDA(Size i) {
                                             const double ratio =
                                                 double{magnitude(x[i])} / (sizes != nullptr ? real_part(sizes[i]) : 1);
                                             return Largest<double>{is_finite(ratio) ? ratio : 0};
                                           })
                                           .value)})[0]);
  }

  /// v -= Q Q^H v. On one process it does not wait.
  KEEL_LAUNCHER void remove(const Context<Space>& context, Span<Scalar> v) const {
    Workspace workspace(context);
    Scalar* const part = workspace.template take<Scalar>(1);
    for (Size j = 0; j < basis_.cols; ++j) {
      const Span<const Scalar> q = basis_.column(j);
      dot_with(context, j, v, Precision::plain, part);
      for_each(context.space(), "keel::null_space", v.size, KOKKOS_LAMBDA(Size i) { v[i] -= *part * q[i]; });
    }
  }

  /// The second time removes what rounding left of a large part.
  void remove_twice(const Context<Space>& context, Span<Scalar> v) const {
    remove(context, v);
    remove(context, v);
  }

  /// As remove_twice, for a copy of a right-hand side. Of one that lies in the null space, only rounding would be left,
  /// which no x could match: it becomes zero.
  void make_compatible(const Context<Space>& context, Span<const Scalar> given, Span<Scalar> b) const {
    copy(context, given, b);
    const double before = norm_of(context, b);
    remove_twice(context, b);
    if (is_finite(before) && norm_of(context, b) <= unit_roundoff<RealOf<Scalar>> * before) fill(context, b, Scalar{});
  }

  /// ||Q Q^H b|| / ||b||, or 0 if b is zero.
  [[nodiscard]] double share_of(const Context<Space>& context, Span<const Scalar> b) const {
    double part = 0;
    for (Size j = 0; j < basis_.cols; ++j) {
      part = std::hypot(part, magnitude(compute_and_fetch<Scalar>(context, [&](Scalar* result) {
                          dot_with(context, j, b, Precision::extended, result);
                        })));
    }
    return part == 0 ? 0 : part / norm_of(context, b);
  }

 private:
  [[nodiscard]] double norm_of(const Context<Space>& context, Span<const Scalar> v) const {
    return norm_over_ranks(this->ranks(), norm_of_vector(context, Norm::two, v));
  }

  void dot_with(const Context<Space>& context, Size j, Span<const Scalar> v, Precision precision,
                Scalar* result) const {
    dot<Space, Scalar>(context, basis_.column(j), v, true, precision, result);
    checkpoint(this->ranks());
    sum_over_ranks<RealOf<Scalar>>(context, this->ranks(), result);
  }

  Kokkos::View<Scalar*, MemoryOf<Space>> memory_;
  DenseSpan<Scalar> basis_;
};

}  // namespace keel::detail
