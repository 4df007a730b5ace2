#include <keel/detail/direct/front_schedule.hpp>

#include <algorithm>
#include <numeric>
#include <tuple>

namespace keel::detail {
namespace {

double flops_of(const Front& front) {
  const double pivots = front.pivots;
  return pivots * (pivots * pivots / 3 + static_cast<double>(front.rows()) * front.below);
}

class Scheduler {
 public:
  Scheduler(const SupernodeTree& tree, const Tiling& tiling, int triangles, int workers)
      : tree_(tree), tiling_(tiling) {
    result.triangles = triangles;
    result.workers = workers;
    place_panels();
    cut_subtrees();
    place_staged_updates();
    for (const Traversal traversal : {Traversal::factor, Traversal::forward, Traversal::backward})
      list_launches(traversal);
  }

  FrontSchedule result{};

 private:
  [[nodiscard]] int count() const { return static_cast<int>(tree_.parents.size()); }
  [[nodiscard]] Size update_size(int f) const {
    return result.triangles * round_up(tiling_.update_items(result.fronts[f].below, result.fronts[f].below), 4);
  }

  [[nodiscard]] bool is_apart(int f) const { return result.workers == 0 && is_narrow(tiling_, result.fronts[f]); }

  void place_panels() {
    result.fronts.resize(count());
    for (int f = 0; f < count(); ++f) {
      Front& front = result.fronts[f];
      front.panel = result.triangle_items;
      front.boundary = tree_.boundary.starts[f];
      front.first = tree_.starts[f];
      front.pivots = tree_.starts[f + 1] - front.first;
      front.below = static_cast<int>(tree_.boundary[f].size());
      front.first_child = static_cast<int>(tree_.children.starts[f]);
      front.child_count = static_cast<int>(tree_.children[f].size());
      const Size pivots = front.pivots;
      result.most_pivots = max(result.most_pivots, pivots);
      result.triangle_items += pivots * front.rows();
      result.entries += pivots + result.triangles * (pivots * (pivots - 1) / 2 + pivots * front.below);
      result.flops += result.triangles * flops_of(front);
    }
  }

  /// Subtrees are small enough for the threads to end together. The fronts above them get their stages.
  void cut_subtrees() {
    std::vector<double> work(count());
    std::vector<int> firsts(count());
    std::iota(firsts.begin(), firsts.end(), 0);
    double total = 0;
    for (int f = 0; f < count(); ++f) {
      // Moving a front's entries costs as much as some tens of flops to each.
      work[f] += flops_of(result.fronts[f]) + 40 * std::pow(result.fronts[f].rows() + 8.0, 2);
      const int parent = tree_.parents[f];
      (parent >= 0 ? work[parent] : total) += work[f];
      if (parent >= 0) firsts[parent] = min(firsts[parent], firsts[f]);
    }
    const double most = result.workers > 0 ? total / (8 * result.workers) : 0;
    depths_.assign(count(), -1);
    int deepest = -1;
    for (int f = count() - 1; f >= 0; --f) {
      if (work[f] > most) {
        deepest = max(deepest, depths_[f] = tree_.parents[f] >= 0 ? depths_[tree_.parents[f]] + 1 : 0);
      } else {
        result.subtrees.push_back({firsts[f], f});
        f = firsts[f];
      }
    }
    std::sort(result.subtrees.begin(), result.subtrees.end(),
              [&](Subtree a, Subtree b) { return std::pair(work[a.root], b.root) > std::pair(work[b.root], a.root); });
    stages_ = positions_of(depths_, deepest + 1);
    for (int depth = 0; depth <= deepest; ++depth) {
      const auto key = [&](int f) { return std::tuple(is_apart(f), -result.fronts[f].pivots, f); };
      std::sort(stages_.items.begin() + stages_.starts[depth], stages_.items.begin() + stages_.starts[depth + 1],
                [&](int a, int b) { return key(a) < key(b); });
    }
    result.staged.assign(stages_.items.begin(), stages_.items.end());
    place_stacked_updates();
  }

  /// A worker's memory is two stacks that grow towards each other, for even and odd depths. A front's children are on
  /// top of one while it is put on the other, so nothing is ever moved.
  void place_stacked_updates() {
    std::vector<bool> odd(count());
    for (const auto [first, root] : result.subtrees) {
      for (int f = root - 1; f >= first; --f) odd[f] = !odd[tree_.parents[f]];
      std::array<Size, 2> tops{};
      for (int f = first; f < root; ++f) {
        Size& top = tops[odd[f] ? 1 : 0];
        top += update_size(f);
        result.fronts[f].on_stack = 1;
        result.fronts[f].update = odd[f] ? -top : top - update_size(f);
        result.stack_items = max(result.stack_items, tops[0] + tops[1]);
        for (const int child : tree_.children[f]) tops[odd[f] ? 0 : 1] -= update_size(child);
      }
    }
    for (Front& front : result.fronts) front.update += front.update < 0 ? result.stack_items : 0;
  }

  /// The subtrees' own updates lie first, and those that are needed longest first among them. Then come the workers'
  /// stacks or, later, the stages of even depth. Those of odd depth lie at the end of the pool.
  void place_staged_updates() {
    std::vector<Size> needed_until(stages_.count());
    for (int depth = 0; depth < stages_.count(); ++depth) {
      for (const int f : stages_[depth]) {
        for (const int child : tree_.children[f]) {
          if (depths_[child] < 0)
            result.fronts[child].update = std::exchange(result.first_stack, result.first_stack + update_size(child));
        }
      }
      needed_until[depth] = result.first_stack;
    }
    result.pool_items = result.first_stack + result.workers * result.stack_items;
    std::array<Size, 2> tops{};
    for (int depth = stages_.count() - 1; depth >= 0; --depth) {
      const bool odd = depth % 2 != 0;
      Size& top = tops[odd ? 1 : 0] = odd ? 0 : needed_until[depth];
      for (const int f : stages_[depth]) {
        top += update_size(f);
        result.fronts[f].update = odd ? -top : top - update_size(f);
      }
      result.pool_items = max(result.pool_items, max(tops[0], needed_until[depth]) + tops[1]);
    }
    for (Front& front : result.fronts) front.update += front.update < 0 ? result.pool_items : 0;
  }

  void list_launches(Traversal traversal) {
    double left = 0;
    for (const int f : result.staged) left += result.triangles * flops_of(result.fronts[f]);
    for (int turn = 0; turn < stages_.count(); ++turn) {
      const auto stage = stages_[traversal == Traversal::backward ? turn : stages_.count() - 1 - turn];
      const int* const narrow = std::partition_point(stage.begin(), stage.end(), [&](int f) { return !is_apart(f); });
      for (const Lists::Range fronts : {Lists::Range{narrow, stage.end()}, Lists::Range{stage.begin(), narrow}}) {
        for (const int f : fronts) left -= result.triangles * flops_of(result.fronts[f]);
        if (fronts.size() > 0) list_steps(traversal, fronts, min(1 - left / result.flops, 1.0));
      }
    }
  }

  void list_steps(Traversal traversal, Lists::Range fronts, double progress) {
    each_step(traversal, tiling_, result.fronts[*fronts.begin()].pivots, [&](Step step) {
      step.narrow = is_apart(*fronts.begin());
      Launch launch{
          step,    fronts.begin() - stages_.items.data(), 0, static_cast<Size>(result.task_starts.size()), 0, true,
          progress};
      for (const int f : fronts) {
        if (step.index * (traversal == Traversal::factor ? tiling_.pivots : tiling_.chunk) >= result.fronts[f].pivots)
          break;
        const Size tasks = tasks_in(tiling_, result.triangles, result.fronts[f], step);
        result.task_starts.push_back(std::exchange(launch.tasks, launch.tasks + tasks));
        launch.one_each = launch.one_each && tasks == 1;
        ++launch.front_count;
      }
      if (launch.one_each || launch.tasks == 0) result.task_starts.resize(launch.first_start);
      result.launches[static_cast<int>(traversal)].push_back(launch);
    });
  }

  const SupernodeTree& tree_;
  Tiling tiling_;
  std::vector<int> depths_;  ///< -1 within a subtree.
  Lists stages_;
};

}  // namespace

FrontSchedule schedule_fronts(const SupernodeTree& tree, const Tiling& tiling, int triangles, int workers) {
  const ProfiledRegion region("keel::analysis::schedule");
  return Scheduler(tree, tiling, triangles, workers).result;
}

}  // namespace keel::detail
