#include "support/matrices.hpp"
#include "support/members.hpp"

#include <keel/assembly.hpp>

namespace keel::test {
namespace {

template <class Scalar>
struct Assembly : WithContext<Scalar> {
  Random random{5};

  /// Some are negative, and some repeat within an element.
  std::vector<int> indices(Size count, Size limit) {
    std::vector<int> items(count);
    for (int& item : items) item = static_cast<int>(random.below(limit + 2)) - 2;
    return items;
  }

  /// A plain loop adds in the same order, so the bits agree.
  template <class Matrix>
  void expect_entries(const Matrix& A, const std::map<std::pair<Size, Size>, Scalar>& expected) {
    std::map<std::pair<Size, Size>, Scalar> found;
    host_matrix(detail::as_csr(this->context, A)).each(Op::none, [&](Size i, Size j, Scalar value) {
      found[{i, j}] = value;
    });
    ASSERT_EQ(static_cast<Size>(found.size()), A.nnz());
    ASSERT_TRUE(found == expected);
  }

  template <class Layout>
  void check_elements(Size nodes, Size count, Size per_element, int d) {
    if (skips_case()) return;
    SCOPED_TRACE(testing::Message() << count << " elements of " << per_element << " nodes with " << d << " unknowns");
    const Size side = per_element * d;
    const auto connectivity = indices(count * per_element, nodes);
    const auto stored = view_of(connectivity);
    const AssemblyPlan plan(this->context, nodes,
                            Kokkos::View<int**, Kokkos::LayoutRight>(stored.data(), count, per_element));
    const auto K = random.template values<Scalar>(count * side * side);
    const auto f = random.template values<Scalar>(count * side);
    const auto on_device = std::pair(view_of(K), view_of(f));
    const Kokkos::View<Scalar***, Layout> matrices(on_device.first.data(), count, side, side);
    const Kokkos::View<Scalar**, Layout> loads(on_device.second.data(), count, side);

    std::map<std::pair<Size, Size>, Scalar> entries;
    std::vector<Scalar> sums(nodes * d);
    for (Size e = 0; e < count; ++e) {
      const auto unknown = [&](Size i) { return Size{connectivity[e * per_element + i / d]} * d + i % d; };
      for (Size i = 0; i < side; ++i) {
        if (unknown(i) < 0) continue;
        sums[unknown(i)] += f[e * loads.stride(0) + i * loads.stride(1)];
        for (Size j = 0; j < side; ++j) {
          if (unknown(j) >= 0)
            entries[{unknown(i), unknown(j)}] +=
                K[e * matrices.stride(0) + i * matrices.stride(1) + j * matrices.stride(2)];
        }
      }
    }
    const auto expect_refill = [&](const auto& A) {
      expect_entries(A, entries);
      Kokkos::deep_copy(A.values(), nan<Scalar>);
      const Activity activity = activity_of([&] { assemble(this->context, plan, matrices, A); });
      EXPECT_EQ(activity.allocations + activity.copies, 0);
      expect_entries(A, entries);
    };
    expect_refill(assemble(this->context, plan, matrices));
    expect_refill(assemble(this->context, plan, matrices, BlockFormat{d}));
    expect_refill(assemble(this->context, plan, matrices, BlockFormat{d, BlockOrder::column_major, 1}));
    const auto b = view_of(std::vector(nodes * d, nan<Scalar>));
    assemble(this->context, plan, loads, b);
    EXPECT_EQ(items_of(b), sums);
  }
};
TYPED_TEST_SUITE(Assembly, Scalars, );

TYPED_TEST(Assembly, ElementsGiveTheBitsOfAPlainLoop) {
  for (const int d : {1, 2, 3}) {
    for (const auto& [nodes, count, per_element] : {std::tuple(0, 0, 4),
                                                    {5, 0, 3},
                                                    {1, 9, 1},
                                                    {40, 90, 3},
                                                    {2500, 900, 4},
                                                    {30, 5, 10},
                                                    {20, 200, 4},
                                                    {60, 30, 8}}) {
      this->template check_elements<Kokkos::LayoutRight>(nodes, count, per_element, d);
      this->template check_elements<Kokkos::LayoutLeft>(nodes, count, per_element, d);
    }
  }
  // A block with more entries than a GPU's team has threads.
  this->template check_elements<Kokkos::LayoutRight>(6, 9, 2, 17);
}

TYPED_TEST(Assembly, TripletsGiveTheBitsOfAPlainLoop) {
  const Size count = 6000;
  const auto i = this->indices(count, 70);
  const auto j = this->indices(count, 45);
  const AssemblyPlan plan(this->context, 71, 45, view_of(i), view_of(j));
  const auto values = this->random.template values<TypeParam>(count);
  std::map<std::pair<Size, Size>, TypeParam> entries;
  std::vector<TypeParam> sums(71);
  for (Size k = 0; k < count; ++k) {
    if (i[k] >= 0) sums[i[k]] += values[k];
    if (i[k] >= 0 && j[k] >= 0) entries[{i[k], j[k]}] += values[k];
  }
  EXPECT_EQ(plan.entries(), static_cast<Size>(entries.size()));
  this->expect_entries(assemble(this->context, plan, view_of(values)), entries);
  const auto b = view_of(std::vector(71, nan<TypeParam>));
  assemble(this->context, plan, view_of(values), b);
  EXPECT_EQ(items_of(b), sums);
}

TEST(AssemblyPlan, RefusesBadIndicesAndShapesBeforeItWrites) {
  const auto stored = view_of<int>({0, 1, 1, 2});
  const Kokkos::View<int**, Kokkos::LayoutRight> elements(stored.data(), 2, 2);
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "element 1 has index 2, but there are 2 rows",
                      [&] { return AssemblyPlan(Space(), 2, elements); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_structure, "triplet 3 has index 2, but there are 2 columns",
                      [&] { return AssemblyPlan(Space(), 3, 2, stored, stored); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "negative", [&] { return AssemblyPlan(Space(), -1, elements); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "row_indices.extent(0) is 4",
                      [&] { return AssemblyPlan(Space(), 3, 3, stored, view_of<int>({0})); }));
  const Kokkos::View<int**, Kokkos::LayoutStride> repeated(stored.data(), Kokkos::LayoutStride(1 << 28, 0, 4, 1));
  EXPECT_TRUE(
      refuses(ErrorCode::too_large, "too many for 32-bit offsets", [&] { return AssemblyPlan(Space(), 3, repeated); }));

  const AssemblyPlan plan(Space(), 3, elements);
  const Kokkos::View<double***> K("K", 2, 2, 2);
  Kokkos::deep_copy(K, 1);
  const auto A = assemble(Space(), plan, K);
  const auto refill = [&](Size count, Size rows, Size cols) {
    return [=] { assemble(Space(), plan, Kokkos::View<double***>("K", count, rows, cols), A); };
  };
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "values.extent(0) is 3", refill(3, 2, 2)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "values.extent(2) is 4", refill(2, 2, 4)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "not a positive multiple of its 2 nodes", refill(2, 3, 3)));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "A.rows() is 3", refill(2, 4, 4)));
  EXPECT_TRUE(
      refuses(ErrorCode::invalid_size, "block size is 2", [&] { return assemble(Space(), plan, K, BlockFormat{2}); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_size, "b.extent(0) is 7",
                      [&] { assemble(Space(), plan, Kokkos::View<double**>("f", 2, 2), A.values()); }));
  EXPECT_TRUE(refuses(ErrorCode::invalid_value, "overlap", [&] {
    assemble(Space(), plan, Kokkos::View<double**>(K.data(), 2, 2), Kokkos::View<double*>(K.data() + 3, 3));
  }));
  EXPECT_THAT(items_of(A.values()), ElementsAre(1, 1, 1, 2, 1, 1, 1));
  expect_member("AssemblyPlan", plan, [&](const auto& member) { assemble(Space(), member, K, A); });
}

}  // namespace
}  // namespace keel::test
