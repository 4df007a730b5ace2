// Dense matrices as plain host data, in every layout, and what Netlib says of their factors.
#pragma once

#include "netlib.hpp"

#include <keel/cholesky.hpp>
#include <keel/dense_generators.hpp>

namespace keel::test {

template <class Scalar>
using Strided = Kokkos::View<Scalar**, Kokkos::LayoutStride>;

enum class Storage { by_columns, padded_columns, by_rows, padded_rows, gaps };
inline constexpr std::array all_storages{Storage::by_columns, Storage::padded_columns, Storage::by_rows,
                                         Storage::padded_rows, Storage::gaps};
inline constexpr std::array both_triangles{Triangle::lower, Triangle::upper};

inline Kokkos::LayoutStride layout_of(Storage storage, Size rows, Size cols) {
  const Size pad = storage == Storage::by_columns || storage == Storage::by_rows ? 0 : 3;
  if (storage == Storage::by_rows || storage == Storage::padded_rows)
    return Kokkos::LayoutStride(rows, cols + pad, cols, 1);
  const Size step = storage == Storage::gaps ? 2 : 1;
  return Kokkos::LayoutStride(rows, step, cols, step * rows + pad);
}

/// A matrix in an array whose other items are poison.
template <class Scalar>
struct Dense {
  Size rows;
  Size cols;
  Kokkos::LayoutStride layout;
  std::vector<Scalar> items;

  Dense(Size its_rows, Size its_cols, Storage storage = Storage::by_columns)
      : rows(its_rows),
        cols(its_cols),
        layout(layout_of(storage, rows, cols)),
        items(std::max(rows * layout.stride[0], cols * layout.stride[1]), poison<Scalar>) {}

  Scalar& operator()(Size i, Size j) { return items[i * layout.stride[0] + j * layout.stride[1]]; }
  const Scalar& operator()(Size i, Size j) const { return items[i * layout.stride[0] + j * layout.stride[1]]; }

  template <class Visit>
  void each(const Visit& visit) const {
    for (Size j = 0; j < cols; ++j) {
      for (Size i = 0; i < rows; ++i) visit(i, j);
    }
  }

  [[nodiscard]] Dense stored(Storage storage) const {
    Dense copy(rows, cols, storage);
    each([&](Size i, Size j) { copy(i, j) = (*this)(i, j); });
    return copy;
  }

  /// Calls `work(view)` on a copy in the default space, and keeps the result.
  template <class Work>
  void on_device(const Work& work) {
    const auto array = view_of(items);
    work(Strided<Scalar>(array.data(), layout));
    items = items_of(array);
  }

  template <class Work>
  void on_host(const Work& work) {
    work(Kokkos::View<Scalar**, Kokkos::LayoutStride, Kokkos::HostSpace>(items.data(), layout));
  }
};

/// Of a contiguous column-major View.
template <class View>
Dense<detail::ValueOf<View>> dense_of(const View& A) {
  Dense<detail::ValueOf<View>> result(A.extent(0), A.extent(1));
  result.items = items_of(A);
  return result;
}

/// The lower triangle of A, or its conjugate transpose, with NaN for all that potrf must not read.
template <class Scalar>
Dense<Scalar> triangle_of(const Dense<Scalar>& A, Triangle triangle, Storage storage) {
  Dense<Scalar> result(A.rows, A.cols, storage);
  A.each([&](Size i, Size j) {
    if (i == j) result(i, i) = number<Scalar>(detail::real_part(A(i, i)), nan<double>);
    if (i > j)
      (triangle == Triangle::lower ? result(i, j) : result(j, i)) =
          detail::conjugate_if(triangle == Triangle::upper, A(i, j));
  });
  return result;
}

/// The triangle as a lower factor with zeros above. All else in the array must still be poison.
template <class Scalar>
Dense<Scalar> lower_factor_in(Dense<Scalar> stored, Triangle triangle) {
  Dense<Scalar> L(stored.rows, stored.cols);
  L.each([&](Size i, Size j) {
    Scalar& item = triangle == Triangle::lower ? stored(i, j) : stored(j, i);
    L(i, j) = i < j ? Scalar{} : detail::conjugate_if(triangle == Triangle::upper, std::exchange(item, poison<Scalar>));
  });
  EXPECT_TRUE(same_bits(stored.items, std::vector(stored.items.size(), poison<Scalar>)))
      << "a write outside the triangle";
  return L;
}

/// ||A - B|| / ||B|| over the lower triangles, in units of u.
template <class Scalar>
double distance(const Dense<Scalar>& A, const Dense<Scalar>& B) {
  double gap = 0;
  double size = 0;
  A.each([&](Size i, Size j) {
    gap += i < j ? 0 : detail::squared_magnitude(A(i, j) - B(i, j));
    size += i < j ? 0 : detail::squared_magnitude(B(i, j));
  });
  return gap == 0 ? 0 : std::sqrt(gap / size) / detail::unit_roundoff<RealOf<Scalar>>;
}

template <class Scalar>
struct Factored {
  Dense<Scalar> L;
  int info = 0;
};

template <class Scalar>
Factored<Scalar> netlib_factor(const Dense<Scalar>& A) {
  Factored<Scalar> result{A};
  const auto n = static_cast<int>(A.rows);
  call_netlib<Scalar>("potrf", "L", n, result.L.items.data(), std::max(n, 1), &result.info);
  return result;
}

/// Netlib's L L^H, in the lower triangle.
template <class Scalar>
Dense<Scalar> netlib_square(const Dense<Scalar>& L) {
  Dense<Scalar> product(L.rows, L.rows);
  const auto n = static_cast<int>(L.rows);
  call_netlib<Scalar>(detail::is_complex<Scalar> ? "herk" : "syrk", "L", "N", n, n, RealOf<Scalar>{1}, L.items.data(),
                      std::max(n, 1), RealOf<Scalar>{0}, product.items.data(), std::max(n, 1));
  return product;
}

/// `factor(stored, triangle)` returns `info`. In both triangles and each storage, that is Netlib's, and so is the
/// factor.
template <class Scalar, class Storages, class Factor>
void expect_as_netlib(const Dense<Scalar>& A, const Storages& storages, const Factor& factor) {
  const auto reference = netlib_factor(A);
  for (const Triangle triangle : both_triangles) {
    for (const Storage storage : storages) {
      if (A.rows <= 2048 && skips_case()) continue;  // Larger ones are few, and have a kernel of their own.
      SCOPED_TRACE(testing::Message() << "n " << A.rows << ", triangle " << static_cast<int>(triangle) << ", storage "
                                      << static_cast<int>(storage));
      auto stored = triangle_of(A, triangle, storage);
      ASSERT_EQ(factor(stored, triangle), reference.info);
      const auto L = lower_factor_in(stored, triangle);
      ASSERT_TRUE(reference.info > 0 || distance(L, reference.L) < 30) << distance(L, reference.L);
    }
  }
}

/// A route of level 3 as a GPU takes it, through the panels' buffers.
template <class Level3>
struct Buffered : Level3 {
  static constexpr bool quick_herk = false;
};

/// The look-ahead of a very large matrix, scaled down. Its wide panels give way to narrow ones, or reach the end.
template <class Scalar, class Level3>
void expect_wide_panels_as_netlib(const Context<>& context) {
  const auto A = dense_of(dominant_matrix<Scalar>(context, 610));
  for (const Size narrow_rows : {0, 100}) {
    expect_as_netlib(A, std::vector<Storage>{Storage::padded_columns}, [&](Dense<Scalar>& stored, Triangle triangle) {
      const auto info = view_of<int>({0});
      stored.on_device([&](const auto& view) {
        const detail::LeftLooking<Space, Scalar, Buffered<Level3>> steps{
            detail::as_lower(triangle, detail::dense_span_of(view)), triangle == Triangle::lower, 0, info.data()};
        detail::factor_with_look_ahead(detail::contexts_for(context, A.rows), steps, {130, 40, narrow_rows});
      });
      return items_of(info)[0];
    });
  }
}

/// Each column's residual is within the backward error of a Cholesky solve.
template <class Scalar>
void expect_solution(const Dense<Scalar>& A, const Dense<Scalar>& X, const Dense<Scalar>& B) {
  const double bound = 4.0 * static_cast<double>(A.rows + 2) * detail::unit_roundoff<RealOf<Scalar>>;
  for (Size j = 0; j < B.cols; ++j) {
    double residual = 0;
    double size = 0;
    for (Size i = 0; i < A.rows; ++i) {
      Scalar rest = B(i, j);
      for (Size k = 0; k < A.rows; ++k) {
        rest -= A(i, k) * X(k, j);
        size += std::sqrt(detail::squared_magnitude(A(i, k) * X(k, j)));
      }
      residual += detail::magnitude(rest);
    }
    ASSERT_LE(residual, bound * size) << "column " << j;
  }
}

template <class Scalar>
Dense<Scalar> random_dense(Size rows, Size cols, Random& random) {
  Dense<Scalar> A(rows, cols);
  A.items = random.values<Scalar>(rows * cols);
  return A;
}

template <class Scalar>
Dense<Scalar> dense_from_rows(const std::vector<std::vector<double>>& rows) {
  Dense<Scalar> A(rows.size(), rows[0].size());
  A.each([&](Size i, Size j) { A(i, j) = number<Scalar>(rows[i][j]); });
  return A;
}

}  // namespace keel::test
