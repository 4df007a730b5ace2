// Runs a HaloPlan on arrays in the space. An item is a row of a DenseSpan.
#pragma once

#include <keel/detail/distributed/halo_plan.hpp>
#include <keel/detail/distributed/message_buffer.hpp>
#include <keel/detail/multigrid/node_numbering.hpp>

#include <numeric>

namespace keel::detail {

inline constexpr const char* halo_routine = "keel::Halo";

/// It may stand for the bytes of any type.
struct FourBytes {
  alignas(4) unsigned char bytes[4];
};

template <class Space, class T>
KEEL_LAUNCHER void pack_items(const Context<Space>& context, Span<const int> places, DenseSpan<const T> from,
                              T* packed) {
  for_each(
      context.space(), halo_routine, places.size, KOKKOS_LAMBDA(Size k) {
        for (Size j = 0; j < from.cols; ++j) packed[k * from.cols + j] = from(places[k], j);
      });
}

/// An item whose place is negative is dropped.
template <class Space, class T>
KEEL_LAUNCHER void unpack_items(const Context<Space>& context, Span<const int> places, const T* packed,
                                DenseSpan<T> to) {
  for_each(
      context.space(), halo_routine, places.size, KOKKOS_LAMBDA(Size k) {
        for (Size j = 0; places[k] >= 0 && j < to.cols; ++j) to(places[k], j) = packed[k * to.cols + j];
      });
}

/// `order` sorts the places, and keeps equal ones as they came. The first item for each place adds them all.
template <class Space, class T>
KEEL_LAUNCHER void add_items(const Context<Space>& context, Span<const int> places, const int* order, const T* packed,
                             DenseSpan<T> to) {
  for_each(
      context.space(), halo_routine, places.size, KOKKOS_LAMBDA(Size first) {
        const int place = places[order[first]];
        if (first > 0 && places[order[first - 1]] == place) return;
        for (Size k = first; k < places.size && places[order[k]] == place; ++k) {
          for (Size j = 0; j < to.cols; ++j) to(place, j) += packed[order[k] * to.cols + j];
        }
      });
}

/// The array's items at these places, on the host.
template <class Space>
std::vector<int> items_at(const Context<Space>& context, const int* array, const std::vector<int>& places) {
  const auto listed = from_vector(context.space(), halo_routine, places);
  const auto items = allocate<int, MemoryOf<Space>>(halo_routine, listed.size());
  pack_items<Space, int>(context, span_of(listed), {array, 0, 1}, items.data());
  return to_vector(context.space(), items);
}

/// Its transfers are collective and have no checkpoint, unless items are larger than any before.
template <class Space>
class Exchange final : public ItemTransfer<Space> {
 public:
  Exchange(const Context<Space>& context, Ranks ranks, const HaloPlan& plan, Transport transport)
      : ranks_(std::move(ranks)),
        transport_(transport),
        sent_{plan.sent.messages, from_vector(context.space(), halo_routine, plan.sent.places)},
        received_{plan.received.messages, from_vector(context.space(), halo_routine, plan.received.places)} {
    std::vector<int> order(plan.sent.places.size());
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int a, int b) { return std::pair(plan.sent.places[a], a) < std::pair(plan.sent.places[b], b); });
    sent_order_ = from_vector(context.space(), halo_routine, order);
  }

  void reserve(std::size_t item_bytes) const {
    if (item_bytes <= reserved_) return;
    reserved_ = 0;
    on_all_ranks(&ranks_, [&] {
      sent_.buffer = {static_cast<Size>(sent_.places.size() * item_bytes), transport_};
      received_.buffer = {static_cast<Size>(received_.places.size() * item_bytes), transport_};
    });
    reserved_ = item_bytes;
  }

  /// It calls `meanwhile` while the items travel.
  template <class T>
  void forward(const Context<Space>& context, DenseSpan<const T> from, DenseSpan<T> to,
               const std::function<void()>& meanwhile = nullptr) const {
    const T* const packed = move(context, sent_, from, received_, meanwhile);
    unpack_items<Space, T>(context, span_of(received_.places), packed, to);
  }

  template <class T>
  void backward(const Context<Space>& context, DenseSpan<const T> from, DenseSpan<T> to) const {
    const T* const packed = move(context, received_, from, sent_, nullptr);
    add_items<Space, T>(context, span_of(sent_.places), sent_order_.data(), packed, to);
  }

  void send(const Context<Space>& context, void* items, std::size_t item_bytes) const override {
    const auto words = rows_of(static_cast<FourBytes*>(items), static_cast<Size>(item_bytes / sizeof(FourBytes)));
    forward<FourBytes>(context, words, words);
  }
  void add_back(const Context<Space>& context, float* items, int count) const override {
    backward<float>(context, rows_of(items, count), rows_of(items, count));
  }
  void add_back(const Context<Space>& context, double* items, int count) const override {
    backward<double>(context, rows_of(items, count), rows_of(items, count));
  }

 private:
  struct End {
    std::vector<Message> messages;
    Kokkos::View<int*, MemoryOf<Space>> places;
    mutable MessageBuffer<Space, char> buffer{};
  };

  template <class T>
  static DenseSpan<T> rows_of(T* items, Size length) {
    return {items, 0, length, length, 1};
  }

  /// Returns the items that came to the `target`.
  template <class T>
  const T* move(const Context<Space>& context, const End& source, DenseSpan<const T> items, const End& target,
                const std::function<void()>& meanwhile) const {
    const Size item_bytes = items.cols * sizeof(T);
    const bool takes_part = item_bytes > 0 && !(source.messages.empty() && target.messages.empty());
    reserve(item_bytes);
    Pending pending;
    if (takes_part) {
      pack_items<Space, T>(context, span_of(source.places), items, reinterpret_cast<T*>(source.buffer.in_space()));
      source.buffer.hand_over(context.space(), source.places.size() * item_bytes);
      context.fence();
      ranks_.receive(pending, target.buffer.for_mpi(), item_bytes, target.messages);
      ranks_.send(pending, source.buffer.for_mpi(), item_bytes, source.messages);
    }
    if (meanwhile) meanwhile();
    pending.wait();
    target.buffer.take_back(context.space(), target.places.size() * item_bytes);
    return reinterpret_cast<const T*>(target.buffer.in_space());
  }

  Ranks ranks_;
  Transport transport_;
  End sent_;
  End received_;
  Kokkos::View<int*, MemoryOf<Space>> sent_order_;
  mutable std::size_t reserved_ = 0;
};

extern template class Exchange<Kokkos::DefaultExecutionSpace>;

}  // namespace keel::detail
