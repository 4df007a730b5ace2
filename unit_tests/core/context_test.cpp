#include "support/vectors.hpp"

#include <keel/detail/core/sort.hpp>
#include <keel/level1.hpp>

#include <numeric>

namespace keel::test {
namespace {

TEST(Context, AllocatesOnFirstUseAlone) {
  const Context context;
  const auto x = view_of(std::vector<double>(100000, 1));
  EXPECT_GT(activity_of([&] { return nrm2(context, x); }).allocations, 0);
  EXPECT_EQ(activity_of([&] { return nrm2(context, x); }).allocations, 0);
  context.release_workspace();
  EXPECT_GT(activity_of([&] { return nrm2(context, x); }).allocations, 0);
}

TEST(Context, TakesItsWorkspaceFromABufferOfThePeakSize) {
  const auto x = view_of(std::vector<double>(100000, 1));
  const Context measuring;
  EXPECT_EQ(dot(measuring, x, x), 100000);
  const Context lent(Space(), Kokkos::View<char*>("buffer", measuring.peak_workspace()));
  EXPECT_EQ(activity_of([&] { EXPECT_EQ(dot(lent, x, x), 100000); }).allocations, 0);
  EXPECT_EQ(dot(Context(Space(), Kokkos::View<char*>("too small", 300)), x, x), 100000);
}

TEST(Context, CanBeUsedAfterAMove) {
  std::vector<Context<>> contexts(2);
  std::move(contexts.begin(), contexts.begin() + 1, contexts.begin() + 1);
  EXPECT_EQ(nrm2(contexts[0], view_of(std::vector<double>{3, 4})), 5);
}

TEST(Workspace, OnlyTheInnermostMayTake) {
  const Context context;
  detail::Workspace outer(context);
  const int* const first = outer.take<int>(10);
  {
    detail::Workspace inner(context);
    EXPECT_TRUE(refuses(ErrorCode::invalid_value, "stack order", [&] { return outer.take<int>(10); }));
    EXPECT_NE(inner.take<int>(10), first);
  }
  EXPECT_NE(outer.take<int>(10), first);
}

TEST(Workspace, ASetUpGivesBackAllButWhatIsInUse) {
  const Context context;
  const auto allocations = [&](Size count) {
    return activity_of([&] { return detail::Workspace(context).take<int>(count); }).allocations;
  };
  detail::Workspace outer(context);
  int* const kept = outer.take<int>(1);
  detail::copy_items(Space(), kept, view_of<int>({7}).data(), 1);
  {
    const detail::SetUpScope set_up(context);
    EXPECT_EQ(allocations(1000), 1);
    EXPECT_EQ(allocations(1000), 0);
  }
  EXPECT_EQ(allocations(1), 1);
  EXPECT_EQ(detail::fetch(Space(), kept), 7);
}

TEST(Workspace, SlabsHoldManyArraysAndOutliveTheSetUp) {
  const Context context;
  detail::Workspace(context).take<int>(10);
  std::vector<Kokkos::View<double*>> kept;
  const Activity set_up = activity_of([&] {
    const detail::SetUpScope scope(context, {100000, 100000});
    detail::Workspace workspace(context);
    for (int k = 0; k < 20; ++k) {
      double* const temporary = workspace.take<double>(100 + k);
      detail::fill<Space, double>(context, {temporary, 100 + k}, k);
      kept.emplace_back(detail::keep<double>(context, "kept", 100 + k));
      detail::copy_items(Space(), kept.back().data(), temporary, 100 + k);
    }
  });
  EXPECT_EQ(set_up.allocations, 2);
  for (int k = 0; k < 20; ++k) EXPECT_EQ(items_of(kept[k]), std::vector<double>(100 + k, k));
  EXPECT_EQ(activity_of([&] { return detail::Workspace(context).take<int>(10); }).allocations, 0);
}

TEST(ExclusiveScan, AgreesWithTheStandardOne) {
  Random random(5);
  for (const Size count : {0, 1, 1023, 4096, 4097, 50000}) {
    std::vector<Size> sizes(count + 1);
    for (Size& size : sizes) size = random.below(Size{1} << 40);
    const auto starts = view_of(sizes);
    detail::exclusive_scan(Context(), starts.data(), count);
    std::exclusive_scan(sizes.begin(), sizes.end(), sizes.begin(), Size{0});
    EXPECT_EQ(items_of(starts), sizes) << count;
  }
}

TEST(Memory, RunningOutIsAnError) {
  EXPECT_TRUE(refuses(ErrorCode::out_of_memory, "vast: out of",
                      [] { return detail::allocate<double, detail::DefaultMemory>("vast", Size{1} << 61); }));
}

TEST(SortByKey, AgreesWithAStableSort) {
  Random random(4);
  for (const auto& [count, limit] :
       {std::pair<Size, Size>{0, 5}, {1, 1}, {1000, 3}, {70001, 300}, {140000, Size{1} << 40}}) {
    std::vector<Size> keys(count);
    for (Size& key : keys) key = random.below(limit);
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    const auto items = view_of(order);
    detail::sort_by_key(Context(), view_of(keys).data(), items.data(), count, limit);
    std::sort(order.begin(), order.end(), [&](int a, int b) { return std::pair(keys[a], a) < std::pair(keys[b], b); });
    EXPECT_EQ(items_of(items), order) << count;
  }
}

}  // namespace
}  // namespace keel::test
