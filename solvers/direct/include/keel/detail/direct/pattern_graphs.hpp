// Gives the host's analysis the graphs of a matrix's pattern, which are made and dissected in the space.
#pragma once

#include <keel/csr_matrix.hpp>
#include <keel/detail/direct/ordering.hpp>
#include <keel/detail/graph/dissection.hpp>
#include <keel/detail/graph/host_threads.hpp>

namespace keel::detail {

/// Each depth of a dissection takes a GPU some milliseconds, so the host is sooner done with fewer vertices and edges.
/// Its threads have a part each, so more than two gain little.
inline bool suits_host(const HostGraph& graph) {
  return graph.size() + static_cast<Size>(graph.neighbours.size()) < Size{120000} * min(host_threads(), 2);
}

template <class Space, class To, class From>
KEEL_LAUNCHER void convert_items(const Space& space, To* to, const From* from, Size count) {
  for_each(space, direct_routine, count, KOKKOS_LAMBDA(Size k) { to[k] = static_cast<To>(from[k]); });
}

/// The array itself if it has that type and memory, and otherwise a copy.
template <class To, class ToMemory, class Space, class From>
Kokkos::View<const To*, ToMemory> converted(const Space& space, const From& array) {
  if constexpr (std::is_same_v<To, ValueOf<From>>) {
    return mirror<ToMemory>(space, array);
  } else {
    const auto copy = allocate<To, MemoryOf<Space>>(direct_routine, array.size());
    convert_items(space, copy.data(), array.data(), array.size());
    return mirror<ToMemory>(space, copy);
  }
}

template <class Orderer, class Space, class Matrix>
GraphMaker graphs_by(const Context<Orderer>& orderer, const Space& space, const Matrix& A) {
  const auto starts = converted<Size, MemoryOf<Orderer>>(space, A.offsets());
  const auto columns = converted<int, MemoryOf<Orderer>>(space, A.columns());
  const SquarePattern pattern{static_cast<int>(A.rows()), A.nnz(), starts.data(), columns.data()};
  return [orderer, starts, columns, pattern](const Merging& merging, bool dissects) {
    const auto [graph, vertex_of] = graph_of(orderer, pattern, merging);
    const auto on_host = [&](const auto& array) { return mirror<Kokkos::HostSpace>(orderer.space(), array); };
    OrderedGraph result{
        {on_host(graph.starts), on_host(graph.neighbours), on_host(graph.weights)}, on_host(vertex_of), {}};
    if (!dissects) return result;
    result.order = in_host_memory<Orderer> || !suits_host(result.graph)
                       ? on_host(nested_dissection(orderer, graph))
                       : nested_dissection(Context<Kokkos::DefaultHostExecutionSpace>(), result.graph);
    return result;
  };
}

template <class Space, class Matrix>
GraphMaker graphs_of(const Context<Space>& context, const Matrix& A) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  if constexpr (std::is_same_v<Space, Kokkos::DefaultExecutionSpace> || std::is_same_v<Space, Host>) {
    return graphs_by(context, context.space(), A);
  } else {
    return graphs_by(Context<Host>(), context.space(), A);
  }
}

}  // namespace keel::detail
