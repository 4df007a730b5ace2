#include "graph_span.hpp"
#include "run_crews.hpp"

#include <keel/detail/core/random.hpp>
#include <keel/detail/core/scan.hpp>
#include <keel/detail/graph/graph.hpp>

namespace keel::detail {
namespace ordering {
namespace {

constexpr const char* graph_label = "keel::graph";

template <class Space>
RowGroups lanes_for(const Context<Space>& context, const GraphSpan& rows) {
  return groups_for(context.space(), rows.size, static_cast<double>(rows.edges) / rows.size);
}

/// Sets each vertex's hash of itself and its neighbours. Leaves in `skew` a hash of the pattern less one of its
/// transpose, which is zero if it is symmetric.
template <class Space>
KEEL_LAUNCHER void hash_rows(const Context<Space>& context, GraphSpan rows, Key* hashes, Key* skew) {
  using Sums = Several<Key, 2>;
  sum_each_row<Sums, Key>(
      context, graph_label, lanes_for(context, rows),
      KOKKOS_LAMBDA(Size row, Lane lane) {
        const auto v = static_cast<int>(row);
        Sums sums{};
        rows.each_edge(v, lane, [&](int u, Size /*edge*/) {
          const Key of_edge = mix(pack(min(u, v), max(u, v)));
          sums[0] += u != v ? mix(u) : 0;
          sums[1] += u > v ? of_edge : u < v ? -of_edge : 0;
        });
        return sums;
      },
      KOKKOS_LAMBDA(Size v, const Sums& sums) {
        hashes[v] = sums[0] + mix(v);
        return sums[1];
      },
      skew);
}

/// Numbers the groups as their first members come. `leaders` may be null. Without `hashes`, twins stay apart.
/// A false match of hashes would cost fill, and nothing else.
template <class Space>
KEEL_LAUNCHER int number_groups(const Context<Space>& context, GraphSpan rows, const int* leaders, const Key* hashes,
                                int* group_of) {
  Workspace workspace(context);
  int* const firsts = workspace.template take<int>(2 * Size{rows.size} + 1);
  int* const numbers = firsts + rows.size;
  // At first `group_of` says whether a vertex is bound to another.
  for_each(
      context.space(), graph_label, leaders != nullptr ? rows.size : 0, KOKKOS_LAMBDA(Size v) { group_of[v] = 0; });
  for_each(
      context.space(), graph_label, leaders != nullptr ? rows.size : 0, KOKKOS_LAMBDA(Size v) {
        if (leaders[v] != v) group_of[v] = group_of[leaders[v]] = 1;
      });
  sum_each_row<Smallest>(
      context, graph_label, lanes_for(context, rows),
      KOKKOS_LAMBDA(Size v, Lane lane) {
        const auto is_free = [&](Size u) { return leaders == nullptr || group_of[u] == 0; };
        Smallest first{leaders != nullptr ? leaders[v] : v};
        if (hashes == nullptr || !is_free(v)) return first;
        rows.each_edge(static_cast<int>(v), lane, [&](int u, Size /*edge*/) {
          if (u < first.value && hashes[u] == hashes[v] && is_free(u)) first.value = u;
        });
        return first;
      },
      KOKKOS_LAMBDA(Size v, Smallest first) {
        firsts[v] = static_cast<int>(first.value);
        numbers[v] = first.value == v ? 1 : 0;
        return NoSum{};
      });
  exclusive_scan(context, numbers, rows.size);
  for_each(
      context.space(), graph_label, rows.size, KOKKOS_LAMBDA(Size v) {
        int first = firsts[v];
        while (firsts[first] != first) first = firsts[first];
        group_of[v] = numbers[first];
      });
  return fetch(context.space(), numbers + rows.size);
}

/// A task that makes a graph from a pattern.
struct Contraction {
  GraphSpan pattern;
  const int* group_of;
  int groups;
  GraphArrays made;
  Size edges;

  [[nodiscard]] Size work() const { return pattern.size + pattern.edges; }
  [[nodiscard]] Size bytes() const { return contraction_bytes(pattern.size, pattern.edges, false); }

  template <class Crew>
  KOKKOS_FORCEINLINE_FUNCTION void operator()(Crew& crew, Stack stack) {
    edges = contract(crew, pattern, group_of, groups, [](int /*v*/) { return 1; }, made, stack).edges;
  }
};

template <class Space>
Graph<MemoryOf<Space>> contracted(Crews<Space>& crews, const GraphSpan& pattern, const int* group_of, int groups) {
  using Memory = MemoryOf<Space>;
  Graph<Memory> graph{allocate<Size, Memory>(graph_label, groups + Size{1}),
                      allocate<int, Memory>(graph_label, pattern.edges + 1),
                      allocate<int, Memory>(graph_label, groups)};
  const GraphArrays arrays{graph.starts.data(), graph.neighbours.data(), graph.weights.data(), nullptr};
  const Size edges = crews.run_one(graph_label, Contraction{pattern, group_of, groups, arrays, 0}).edges;
  graph.neighbours = Kokkos::subview(graph.neighbours, std::pair<Size, Size>(0, edges));
  return graph;
}

/// The graph of every unknown. Each entry goes into its row and its column, and a contraction drops the repeats.
template <class Space>
KEEL_LAUNCHER Graph<MemoryOf<Space>> with_transpose(Crews<Space>& crews, GraphSpan rows, const int* column_of) {
  const Context<Space>& context = crews.context;
  Workspace workspace(context);
  Size* const starts = workspace.template take<Size>(rows.size + Size{1});
  int* const ends = workspace.template take<int>(2 * rows.edges);
  int* const itself = workspace.template take<int>(rows.size);
  for_each(
      context.space(), graph_label, rows.size, KOKKOS_LAMBDA(Size row) {
        starts[column_of != nullptr ? column_of[row] : row] = rows.degree(static_cast<int>(row));
      });
  for_each(
      context.space(), graph_label, rows.edges,
      KOKKOS_LAMBDA(Size k) { atomic_increment(starts + rows.neighbours[k]); });
  exclusive_scan(context, starts, rows.size);
  for_each(
      context.space(), graph_label, rows.size, KOKKOS_LAMBDA(Size row) {
        itself[column_of != nullptr ? column_of[row] : row] = rows.degree(static_cast<int>(row));
      });
  for_each_row(
      context, graph_label, lanes_for(context, rows), KOKKOS_LAMBDA(Size row, Lane lane) {
        const auto v = static_cast<int>(column_of != nullptr ? column_of[row] : row);
        rows.each_edge(static_cast<int>(row), lane, [&](int u, Size edge) {
          ends[starts[v] + edge - rows.starts[row]] = u;
          ends[starts[u] + atomic_increment(itself + u)] = v;
        });
      });
  for_each(context.space(), graph_label, rows.size, KOKKOS_LAMBDA(Size v) { itself[v] = static_cast<int>(v); });
  return contracted(crews, {rows.size, 2 * rows.edges, starts, starts + 1, ends, nullptr, nullptr}, itself, rows.size);
}

}  // namespace
}  // namespace ordering

template <class Space>
MergedGraph<MemoryOf<Space>> graph_of(const Context<Space>& context, const SquarePattern& pattern,
                                      const Merging& merging) {
  using namespace ordering;
  if (pattern.rows == 0) return {};
  const ProfiledRegion region("keel::analysis::graph");
  const auto in_space = [&](const HostArray<int>& items) {
    return items.empty() ? Kokkos::View<int*, MemoryOf<Space>>() : from_vector(context.space(), graph_label, items);
  };
  Crews<Space> crews(context);
  GraphSpan rows{pattern.rows, pattern.entries, pattern.starts, pattern.starts + 1, pattern.columns, nullptr, nullptr};
  Workspace workspace(context);
  Key* const hashes = workspace.template take<Key>(rows.size + Size{1});
  Key* const skew = hashes + rows.size;
  hash_rows(context, rows, hashes, skew);
  Graph<MemoryOf<Space>> symmetric;
  if (fetch(context.space(), skew) != 0 || !merging.column_of.empty()) {
    symmetric = with_transpose(crews, rows, in_space(merging.column_of).data());
    hash_rows(context, rows = span_of(symmetric), hashes, skew);
  }
  const auto vertex_of = allocate<int, MemoryOf<Space>>(graph_label, rows.size);
  const int groups = number_groups(context, rows, in_space(merging.leaders).data(), merging.twins ? hashes : nullptr,
                                   vertex_of.data());
  return {symmetric.size() == groups ? symmetric : contracted(crews, rows, vertex_of.data(), groups), vertex_of};
}

KEEL_FOR_DEFAULT_SPACES(graph_of)

}  // namespace keel::detail
