// The vectors of several right-hand sides, which share one pass over a matrix. A bundle is always worked on at its full
// width, with zeros for the vectors that it lacks, so a vector's bits do not depend on its companions.
#pragma once

#include <keel/detail/operator/linear_map.hpp>

namespace keel::detail {

/// More would share each pass further, and take as many times the memory for a method's vectors.
inline constexpr int bundle_width = 4;

/// The inputs and outputs of a map.
template <class Scalar>
struct Bundle {
  int count = 0;
  Span<const Scalar> in[bundle_width]{};
  Span<Scalar> out[bundle_width]{};

  void add(Span<const Scalar> x, Span<Scalar> y) {
    in[count] = x;
    out[count++] = y;
  }
};

template <class Scalar>
struct alignas(16) BundleRow {
  Scalar item[bundle_width];
};

/// The bundle is not empty. Its vectors become the columns of a row-major matrix, if A gains by that.
template <class Space, class Scalar>
KEEL_LAUNCHER void apply_to_bundle(const Context<Space>& context, const LinearMap<Space, Scalar>& A,
                                   Bundle<Scalar> bundle, Precision precision) {
  if (A.traits.width == 1 || precision == Precision::extended) {
    for (int v = 0; v < bundle.count; ++v)
      A.apply(context, as_column(bundle.in[v]), as_column(bundle.out[v]), precision);
    return;
  }
  using Row = BundleRow<Scalar>;
  Workspace workspace(context);
  Scalar* X = nullptr;
  on_all_ranks(A.ranks(), [&] { X = workspace.template take<Scalar>(bundle_width * (A.shape.cols + A.shape.rows)); });
  Scalar* const Y = X + bundle_width * A.shape.cols;
  for_each(
      context.space(), "keel::bundle", A.shape.cols, KOKKOS_LAMBDA(Size i) {
        Row row;
        for (int v = 0; v < bundle_width; ++v) row.item[v] = v < bundle.count ? bundle.in[v][i] : Scalar{};
        reinterpret_cast<Row*>(X)[i] = row;
      });
  A.apply(context, {X, A.shape.cols, bundle_width, bundle_width, 1}, {Y, A.shape.rows, bundle_width, bundle_width, 1},
          precision);
  for_each(
      context.space(), "keel::bundle", A.shape.rows, KOKKOS_LAMBDA(Size i) {
        const Row row = reinterpret_cast<const Row*>(Y)[i];
        for (int v = 0; v < bundle_width; ++v) {
          if (v < bundle.count) bundle.out[v][i] = row.item[v];
        }
      });
}

}  // namespace keel::detail
