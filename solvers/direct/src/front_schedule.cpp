#include <keel/detail/direct/front_schedule.hpp>
#include <keel/detail/graph/host_threads.hpp>

#include <algorithm>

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
    list_launches();
    count_tasks();
  }

  FrontSchedule result{};

 private:
  [[nodiscard]] int count() const { return static_cast<int>(tree_.parents.size()); }
  [[nodiscard]] int staged_count() const { return static_cast<int>(stages_.items.size()); }
  [[nodiscard]] bool is_apart(const Front& front) const { return result.workers == 0 && is_narrow(tiling_, front); }

  void place_panels() {
    result.fronts = tabulate<Front>(count(), [&](int f) {
      Front front{};
      front.boundary = tree_.boundary.starts[f];
      front.first = tree_.starts[f];
      front.pivots = tree_.starts[f + 1] - front.first;
      front.below = static_cast<int>(tree_.boundary[f].size());
      front.first_child = static_cast<int>(tree_.children.starts[f]);
      front.child_count = static_cast<int>(tree_.children[f].size());
      return front;
    });
    update_sizes_ = tabulate<Size>(count(), [&](int f) {
      return result.triangles * round_up(tiling_.update_items(result.fronts[f].below, result.fronts[f].below), 4);
    });
    for (Front& front : result.fronts) {
      front.panel = result.triangle_items;
      const Size pivots = front.pivots;
      result.most_pivots = max(result.most_pivots, pivots);
      result.triangle_items += pivots * front.rows();
      result.entries += pivots + result.triangles * (pivots * (pivots - 1) / 2 + pivots * front.below);
      result.flops += result.triangles * flops_of(front);
    }
  }

  /// Subtrees are small enough for the threads to end together. The fronts above them get their stages.
  void cut_subtrees() {
    constexpr double least_worth_cutting = 2e6;  // Flops, which take a tenth of a millisecond.
    // Moving a front's entries costs as much as some tens of flops to each.
    HostArray<double> work = tabulate<double>(
        count(), [&](int f) { return flops_of(result.fronts[f]) + 40 * std::pow(result.fronts[f].rows() + 8.0, 2); });
    HostArray<int> firsts = tabulate<int>(count(), [](int f) { return f; });
    double total = 0;
    for (int f = 0; f < count(); ++f) {
      const int parent = tree_.parents[f];
      (parent >= 0 ? work[parent] : total) += work[f];
      if (parent >= 0) firsts[parent] = min(firsts[parent], firsts[f]);
    }
    const double most = result.workers > 0 ? max(total / (8 * result.workers), least_worth_cutting) : 0;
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
    on_host_threads(stages_.count(), [&](Size depth) { sort_stage(static_cast<int>(depth)); }, staged_count());
    result.staged = stages_.items;
    staged_fronts_ = tabulate<Front>(staged_count(), [&](int k) { return result.fronts[result.staged[k]]; });
    place_stacked_updates();
  }

  void sort_stage(int depth) {
    std::vector<std::uint64_t> keys;
    keys.reserve(stages_[depth].size());
    for (const int f : stages_[depth]) {
      const std::uint64_t rank = (is_apart(result.fronts[f]) ? ~0U : ~0U / 2) - result.fronts[f].pivots;
      keys.push_back(rank << 32U | static_cast<unsigned>(f));
    }
    std::sort(keys.begin(), keys.end());
    std::transform(keys.begin(), keys.end(), stages_.items.begin() + stages_.starts[depth],
                   [](std::uint64_t key) { return static_cast<int>(key & ~0U); });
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
        top += update_sizes_[f];
        result.fronts[f].on_stack = 1;
        result.fronts[f].update = odd[f] ? -top : top - update_sizes_[f];
        result.stack_items = max(result.stack_items, tops[0] + tops[1]);
        for (const int child : tree_.children[f]) tops[odd[f] ? 0 : 1] -= update_sizes_[child];
      }
    }
    count_from_end(result.stack_items);
  }

  /// The subtrees' own updates lie first, and those that are needed longest first among them. Then come the workers'
  /// stacks or, later, the stages of even depth. Those of odd depth lie at the end of the pool.
  void place_staged_updates() {
    std::vector<Size> needed_until(stages_.count());
    for (int depth = 0; depth < stages_.count() && !result.subtrees.empty(); ++depth) {
      for (const int f : stages_[depth]) {
        for (const int child : tree_.children[f]) {
          if (depths_[child] < 0)
            result.fronts[child].update = std::exchange(result.first_stack, result.first_stack + update_sizes_[child]);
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
        top += update_sizes_[f];
        result.fronts[f].update = odd ? -top : top - update_sizes_[f];
      }
      result.pool_items = max(result.pool_items, max(tops[0], needed_until[depth]) + tops[1]);
    }
    count_from_end(result.pool_items);
  }

  void count_from_end(Size items) {
    for_each_on_host(count(), [&](int f) { result.fronts[f].update += result.fronts[f].update < 0 ? items : 0; });
  }

  void list_launches() {
    double left = 0;
    for (const Front& front : staged_fronts_) left += result.triangles * flops_of(front);
    for (int turn = 0; turn < stages_.count(); ++turn) {
      for (const auto& [first, last] : groups_of(stages_.count() - 1 - turn)) {
        for (const Front* front = first; front < last; ++front) left -= result.triangles * flops_of(*front);
        for (const Traversal traversal : {Traversal::factor, Traversal::forward})
          list_steps(traversal, first, last, min(1 - left / result.flops, 1.0));
      }
      for (const auto& [first, last] : groups_of(turn)) list_steps(Traversal::backward, first, last, 0);
    }
  }

  /// A stage's narrow fronts, and its others.
  [[nodiscard]] std::array<std::pair<const Front*, const Front*>, 2> groups_of(int depth) const {
    const Front* const first = staged_fronts_.data() + stages_.starts[depth];
    const Front* const last = first + stages_[depth].size();
    const Front* const narrow = std::partition_point(first, last, [&](const Front& front) { return !is_apart(front); });
    return {{{narrow, last}, {first, narrow}}};
  }

  void list_steps(Traversal traversal, const Front* first, const Front* last, double progress) {
    if (first == last) return;
    each_step(traversal, tiling_, first->pivots, [&](Step step) {
      step.narrow = is_apart(*first);
      const int done = step.index * (traversal == Traversal::factor ? tiling_.pivots : tiling_.chunk);
      const Front* const end =
          std::partition_point(first, last, [&](const Front& front) { return front.pivots > done; });
      result.launches[static_cast<int>(traversal)].push_back(
          {step, first - staged_fronts_.data(), static_cast<int>(end - first), 0, 0, true, progress});
    });
  }

  /// Only a launch in which some front has not exactly one task needs their starts.
  void count_tasks() {
    std::vector<Launch*> launches;
    for (std::vector<Launch>& of_traversal : result.launches) {
      for (Launch& launch : of_traversal) launches.push_back(&launch);
    }
    const auto tasks_of = [&](const Launch& launch, int i) {
      return tasks_in(tiling_, result.triangles, staged_fronts_[launch.first_front + i], launch.step);
    };
    const auto for_each_launch = [&](const auto& body) {
      on_host_threads(static_cast<Size>(launches.size()), [&](Size k) { body(*launches[k]); }, staged_count());
    };
    for_each_launch([&](Launch& launch) {
      Launch counted = launch;
      for (int i = 0; i < launch.front_count; ++i) {
        const Size tasks = tasks_of(counted, i);
        counted.tasks += tasks;
        counted.one_each = counted.one_each && tasks == 1;
      }
      launch = counted;
    });
    const auto starts_of = [](const Launch& launch) {
      return launch.one_each || launch.tasks == 0 ? 0 : launch.front_count;
    };
    Size starts = 0;
    for (Launch* const launch : launches) launch->first_start = std::exchange(starts, starts + starts_of(*launch));
    result.task_starts.resize(starts);
    for_each_launch([&](const Launch& launch) {
      Size tasks = 0;
      for (int i = 0; i < starts_of(launch); ++i)
        result.task_starts[launch.first_start + i] = std::exchange(tasks, tasks + tasks_of(launch, i));
    });
  }

  const SupernodeTree& tree_;
  Tiling tiling_;
  HostArray<Size> update_sizes_;
  HostArray<int> depths_;  ///< -1 within a subtree.
  Lists stages_;
  HostArray<Front> staged_fronts_;  ///< Copies in the order of the stages, which are read many times.
};

}  // namespace

FrontSchedule schedule_fronts(const SupernodeTree& tree, const Tiling& tiling, int triangles, int workers) {
  const ProfiledRegion region("keel::analysis::schedule");
  return Scheduler(tree, tiling, triangles, workers).result;
}

}  // namespace keel::detail
