#include "bisection.hpp"
#include "minimum_fill.hpp"
#include "run_crews.hpp"
#include "strip.hpp"

#include <keel/detail/graph/dissection.hpp>

namespace keel::detail {
namespace ordering {
namespace {

constexpr const char* dissection_label = "keel::nested_dissection";

/// Starts from the given order, and returns the whole weight.
template <class Space>
KEEL_LAUNCHER int lay_out(const Context<Space>& context, Layout layout) {
  return static_cast<int>(reduce_to_host<Size>(
      context, dissection_label, layout.whole.size, KOKKOS_LAMBDA(Size v) {
        layout.order[v] = layout.positions[v] = static_cast<int>(v);
        return Size{layout.whole.weights[v]};
      }));
}

/// The host chooses what is done with each part, and the parts of one depth are cut together.
template <class Space>
class Dissection {
 public:
  Dissection(Crews<Space>& crews, const GraphSpan& whole, int* order)
      : crews_(crews),
        workspace_(crews.context),
        layout_{whole, order, workspace_.template take<int>(whole.size)},
        weight_(lay_out(crews.context, layout_)),
        is_small_(whole.size <= Tuning::small_graph) {}

  void run() {
    const GraphSpan& whole = layout_.whole;
    const Stretch all{0, whole.size, whole.edges};
    if (is_small_ && orders_cheaply(all)) return;

    landmarks_ = workspace_.template take<Distance>(Size{Tuning::landmarks} * whole.size);
    sides_ = workspace_.template take<Side>(Size{2} * whole.size);
    std::vector<Survey> surveys;
    for (int field = 0; field < Tuning::landmarks; field += 2) surveys.push_back({whole, landmarks_, field});
    crews_.run("keel::dissection::survey", surveys);
    for (std::vector<Part> parts{{all, weight_, 0}}; !parts.empty(); ++depth_) {
      parts = split(cut(parts));
    }
    crews_.run("keel::dissection::leaves", leaves_);
  }

 private:
  struct Part {
    Stretch stretch;
    int weight;
    double usual_gain;  ///< Of its parent's level, if that was about as good as any cut. Otherwise it is 0.
  };

  /// Minimum fill does as well as dissection while the flops are few.
  bool orders_cheaply(const Stretch& all) {
    const double flops_per_visit = std::pow(static_cast<double>(weight_) / all.size, 3) * Tuning::cheap_flops;
    const double most_flops =
        all.size > Tuning::leaf ? flops_per_visit * static_cast<double>(all.size + all.edges) : largest<double>;
    return crews_.run_one("keel::dissection::small", Leaf{layout_, all, most_flops}).is_ordered;
  }

  /// By how many depths a part is behind, if each two had halved its weight.
  [[nodiscard]] int lateness(int weight) const {
    return max(depth_ - 2 - 2 * std::ilogb(static_cast<double>(weight_) / weight), 0);
  }

  /// Returns the best cut of each part. The first few make most of the flops, and get the most care.
  std::vector<Bisection> cut(const std::vector<Part>& parts) {
    std::vector<Bisection> trials;
    for (const auto& [stretch, weight, usual_gain] : parts) {
      const int heaviest = weight - weight / Tuning::lightest_side;
      const Goal goal{weight, {heaviest, heaviest}, Size{8} << lateness(weight)};
      const bool is_top = weight >= weight_ / Tuning::top_share;
      const int flows = is_top && !is_small_ ? Tuning::flows : is_top || stretch.size > Tuning::flow_above ? 1 : 0;
      Effort effort{64U * depth_, flows, false, is_top ? 0 : usual_gain};
      trials.push_back({layout_, stretch, goal, effort, landmarks_, sides_ + stretch.first});
      if (!is_top || is_small_ || usual_gain > 0) continue;
      effort.salt += 32;
      effort.drops_weak_edges = true;
      trials.push_back({layout_, stretch, goal, effort, nullptr, sides_ + layout_.whole.size + stretch.first});
    }
    crews_.run("keel::dissection::cut", trials);
    std::vector<Bisection> best;
    for (const Bisection& trial : trials) {
      if (trial.landmarks != nullptr) {
        best.push_back(trial);
      } else if (trial.goal.cost(trial.weights) < trial.goal.cost(best.back().weights)) {
        best.back().weights = trial.weights;
        best.back().side = trial.side;
      }
    }
    return best;
  }

  /// Returns the halves that are still to be cut. A part with no cut is nearly a clique, and stays as it is.
  std::vector<Part> split(std::vector<Bisection> cuts) {
    const auto has_failed = [](const Bisection& cut) { return high_of(cut.weights) == 0 || low_of(cut.weights) == 0; };
    cuts.erase(std::remove_if(cuts.begin(), cuts.end(), has_failed), cuts.end());
    std::vector<Split> splits;
    splits.reserve(cuts.size());
    for (const Bisection& cut : cuts) splits.push_back({layout_, cut.part, cut.side});
    crews_.run("keel::dissection::split", splits);
    std::vector<Part> halves;
    for (std::size_t i = 0; i < cuts.size(); ++i) {
      const double usual_gain =
          is_about(cuts[i].cost_of_level, cuts[i].goal.cost(cuts[i].weights)) ? cuts[i].gain_of_level : 0;
      for (const int side : {0, 1}) {
        const Part half{splits[i].halves[side], weight_on(side, cuts[i].weights), usual_gain};
        if (half.stretch.size <= min(+Tuning::leaf, layout_.whole.size / Tuning::fewest_leaves)) {
          leaves_.push_back({layout_, half.stretch, largest<double>});
        } else if (lateness(half.weight) < Tuning::most_lateness) {
          halves.push_back(half);
        }
      }
    }
    return halves;
  }

  Crews<Space>& crews_;
  Workspace<Space> workspace_;
  Layout layout_;
  int weight_;
  bool is_small_;
  int depth_ = 0;
  Distance* landmarks_ = nullptr;
  Side* sides_ = nullptr;  ///< For two trials, by position.
  std::vector<Leaf> leaves_;
};

template <class Space>
KEEL_LAUNCHER void rename(const Space& space, int* items, Size count, const int* names) {
  for_each(space, dissection_label, count, KOKKOS_LAMBDA(Size k) { items[k] = names[items[k]]; });
  space.fence();
}

}  // namespace
}  // namespace ordering

template <class Space>
Kokkos::View<int*, MemoryOf<Space>> nested_dissection(const Context<Space>& context,
                                                      const Graph<MemoryOf<Space>>& graph, Size scratch_bytes) {
  using namespace ordering;
  require_fits<int>(dissection_label, {"twice the number of edges", graph.neighbours.size()});
  auto order = allocate<int, MemoryOf<Space>>(dissection_label, graph.size());
  if (graph.size() == 0) return order;
  const ProfiledRegion region("keel::analysis::dissection");
  // Asking the system would be a large part of a small solve.
  const bool asks = scratch_bytes == 0 && graph.neighbours.size() > std::size_t{1} << 16U;
  if (asks) scratch_bytes = static_cast<Size>(Runtime<Space>::available_bytes() / 3 + 1);
  Crews<Space> crews(context, scratch_bytes > 0 ? scratch_bytes : largest<Size>);
  Workspace workspace(context);
  const GraphSpan given = span_of(graph);
  char* const room = workspace.template take<char>(Stripping::room_bytes(given));
  const Stripping left = crews.run_one("keel::dissection::strip", Stripping(given, order.data(), room));
  if (left.graph.size > 0) Dissection<Space>(crews, left.graph, order.data() + left.first).run();
  if (left.names != nullptr) rename(context.space(), order.data() + left.first, left.graph.size, left.names);
  return order;
}

KEEL_FOR_DEFAULT_SPACES(nested_dissection)

}  // namespace keel::detail
