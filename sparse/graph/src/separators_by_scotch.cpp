// Separators, orderings and parts from Scotch. Each call has a context with one thread and a random sequence of its
// own, which is what makes calls from several threads repeatable.
#include <keel/detail/core/checks.hpp>
#include <keel/detail/core/memory_limits.hpp>
#include <keel/detail/graph/dissection.hpp>

#include <scotch.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>  // Scotch's header needs it first.
#include <mutex>

namespace keel::detail {
namespace {

/// Scotch's status gives no cause, but a failed allocation leaves its own in errno.
void check_scotch(int status) {
  if (status == 0) return;
  if (errno == ENOMEM) fail(ErrorCode::out_of_memory, "Scotch", "out of Host memory to order the graph");
  fail(ErrorCode::backend_failure, "Scotch", "it could not order the graph");
}

/// Scotch may crash on a failed allocation, so it is not started without room for the coarser graphs, which around
/// hubs keep most of the edges. A small graph is not worth the time of asking the system.
void require_room_for(const Graph& graph) {
  const std::size_t bytes = (16 * graph.neighbours.items.size() + std::size_t{32} * graph.size()) * sizeof(SCOTCH_Num);
  if (bytes < std::size_t{1} << 20U) return;
  const std::size_t room = available_host_bytes();
  if (bytes > room) {
    fail(ErrorCode::out_of_memory, "Scotch", "ordering the graph needs ", static_cast<double>(bytes) / 1e9,
         " GB, and what is free is ", static_cast<double>(room) / 1e9, " GB");
  }
}

/// One of Scotch's objects, for as long as a scope lasts.
template <class Object, auto init, auto exit>
struct Scoped : Object {
  Scoped() { check_scotch(init(this)); }
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { exit(this); }
};

struct Blocks {
  std::vector<int> order;
  std::vector<Size> starts;
};

/// Calls `parse(strategy)`, and then `use(graph, strategy)`. Each returns Scotch's status.
template <class Parse, class Use>
void with_scotch(const Graph& graph, const Parse& parse, const Use& use) {
  // Scotch's builds for each width of integer have one soname, so the loader may bring another than the header's.
  if (SCOTCH_numSizeof() != sizeof(SCOTCH_Num)) {
    fail(ErrorCode::backend_failure, "Scotch", "keel was built for its ", 8 * sizeof(SCOTCH_Num),
         "-bit integers, and the library that was loaded has ", 8 * SCOTCH_numSizeof(),
         "; check LD_LIBRARY_PATH, or rebuild keel with that library");
  }
  require_fits<SCOTCH_Num>("Scotch", {"twice the number of edges", graph.neighbours.items.size()});
  require_room_for(graph);
  const std::vector<SCOTCH_Num> starts(graph.neighbours.starts.begin(), graph.neighbours.starts.end());
  const std::vector<SCOTCH_Num> weights(graph.weights.begin(), graph.weights.end());
  std::vector<SCOTCH_Num> neighbours(graph.neighbours.items.size() + 1);  // Scotch takes no null array.
  std::copy(graph.neighbours.items.begin(), graph.neighbours.items.end(), neighbours.begin());

  Scoped<SCOTCH_Context, SCOTCH_contextInit, SCOTCH_contextExit> context;
  Scoped<SCOTCH_Strat, SCOTCH_stratInit, SCOTCH_stratExit> parsed;
  Scoped<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit> plain;
  Scoped<SCOTCH_Graph, SCOTCH_graphInit, SCOTCH_graphExit> bound;
  {
    // These steps touch Scotch's global state.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    check_scotch(parse(&parsed));
    check_scotch(SCOTCH_contextRandomClone(&context));
    SCOTCH_contextRandomSeed(&context, 1);
    check_scotch(SCOTCH_contextThreadSpawn(&context, 1, nullptr));
    check_scotch(SCOTCH_graphBuild(&plain, 0, graph.size(), starts.data(), nullptr, weights.data(), nullptr,
                                   starts.back(), neighbours.data(), nullptr));
    check_scotch(SCOTCH_contextBindGraph(&context, &plain, &bound));
  }
  check_scotch(use(&bound, &parsed));
}

Blocks order_by(const Graph& graph, const std::string& strategy) {
  std::vector<SCOTCH_Num> order(graph.size());
  std::vector<SCOTCH_Num> block_starts(graph.size() + Size{1});
  SCOTCH_Num blocks = 0;
  with_scotch(
      graph, [&](SCOTCH_Strat* parsed) { return SCOTCH_stratGraphOrder(parsed, strategy.c_str()); },
      [&](SCOTCH_Graph* bound, SCOTCH_Strat* parsed) {
        return SCOTCH_graphOrder(bound, parsed, nullptr, order.data(), &blocks, block_starts.data(), nullptr);
      });
  return {{order.begin(), order.end()}, {block_starts.begin(), block_starts.begin() + blocks + 1}};
}

/// The better of two separators, each refined by Fiduccia-Mattheyses: a level of a breadth-first search, which finds
/// the diagonal cuts that are best on a grid, and that of a multilevel method, which is best on other meshes.
/// On a large graph the latter is refined only in a `band` around it, which bounds the time.
std::string separation(bool band) {
  const std::string refine = "f{bal=0.3,move=200}";
  return concatenate("((g{pass=3}f{bal=0.3})|m{vert=100,low=h{pass=10}f{bal=0.3},asc=",
                     band ? concatenate("b{width=3,bnd=", refine, ",org=", refine, '}') : refine, "})");
}

}  // namespace

Dissection dissect(const Graph& graph) {
  const Blocks cut = order_by(graph, concatenate("n{sep=/(levl<1)?", separation(true), ";,ole=s,ose=s}"));
  const std::size_t blocks = cut.starts.size() - 1;
  if (blocks < 2) return {{{}, {}, cut.order}};
  const auto at = [&](std::size_t block) { return cut.order.begin() + cut.starts[block]; };
  return {{{at(0), at(1)}, {at(1), at(2)}, {at(2), cut.order.end()}}};
}

std::vector<int> divide(const Graph& graph, int parts) {
  std::vector<SCOTCH_Num> part_of(graph.size());
  with_scotch(
      graph, [&](SCOTCH_Strat* parsed) { return SCOTCH_stratGraphMapBuild(parsed, SCOTCH_STRATSPEED, parts, 0.03); },
      [&](SCOTCH_Graph* bound, SCOTCH_Strat* parsed) {
        return SCOTCH_graphPart(bound, parts, parsed, part_of.data());
      });
  return {part_of.begin(), part_of.end()};
}

/// Small parts go by approximate minimum fill.
std::vector<int> order_whole(const Graph& graph) {
  return order_by(graph,
                  concatenate("n{sep=/(vert>120)?", separation(false), ";,ole=f{cmin=0,cmax=100000,frat=0},ose=g}"))
      .order;
}

}  // namespace keel::detail
