// How a GPU's teams wait for each other in a triangular solve or a factorisation. The result X is first filled with a
// mark, and a thread that needs an entry polls it until the mark is gone: the value is its own flag. This
// is the synchronisation-free method of Liu, Li, Hogg, Duff and Vinter (Euro-Par 2016), without its counters.
#pragma once

#include <keel/detail/core/reduce.hpp>
#include <keel/detail/core/streams.hpp>

namespace keel::detail {

/// X as teams pass it to each other, one real word at a time.
template <class Scalar>
struct Mailbox {
  using Real = RealOf<Scalar>;
  using Word = std::conditional_t<sizeof(Real) == 4, std::uint32_t, std::uint64_t>;
  static constexpr int parts = is_complex<Scalar> ? 2 : 1;
  /// A NaN whose bytes are all 0xff. A result with these bits is published as another NaN.
  static constexpr Word pending = ~Word{0};

  KOKKOS_FORCEINLINE_FUNCTION static Scalar mark() {
    return from_parts<Scalar>(bit_cast<Real>(Word{pending}), bit_cast<Real>(Word{pending}));
  }

  KOKKOS_FORCEINLINE_FUNCTION static void publish(Scalar* address, const Scalar& value) {
    for (int p = 0; p < parts; ++p) {
      store_relaxed(reinterpret_cast<Word*>(address) + p,
                    min(bit_cast<Word>(p == 0 ? real_part(value) : imag_part(value)), Word{pending - 1}));
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static bool is_pending(const Scalar& value) {
    return gpu_teams_may_wait &&
           (bit_cast<Word>(real_part(value)) == pending || (parts > 1 && bit_cast<Word>(imag_part(value)) == pending));
  }

  /// Reads the value into `value`, and returns whether it was there. Where teams never wait it always is, and the
  /// loops that poll compile to one plain load.
  KOKKOS_FORCEINLINE_FUNCTION static bool collect(const Scalar* address, Scalar& value) {
    if constexpr (gpu_teams_may_wait) {
      Word words[parts];
      for (int p = 0; p < parts; ++p) words[p] = load_relaxed(reinterpret_cast<const Word*>(address) + p);
      value = from_parts<Scalar>(bit_cast<Real>(words[0]), bit_cast<Real>(words[parts - 1]));
      return !is_pending(value);
    } else {
      value = *address;
      return true;
    }
  }
};

/// Marks `X` as pending. The same launch starts the run's pivot and its ticket counter.
template <class Space, class Scalar>
KEEL_LAUNCHER void reset_mailbox(const Context<Space>& context, Size* pivot, Size known_pivot, Size* counter,
                                 DenseSpan<Scalar> X) {
  if (X.row_stride > X.col_stride && X.cols > 1) X = X.transposed();
  const bool contiguous = X.row_stride == 1 && (X.cols == 1 || X.col_stride == X.rows);
  if (contiguous && X.rows * X.cols > 0)
    Runtime<Space>::set_bytes(context.space(), X.data, 0xff, X.rows * X.cols * sizeof(Scalar));
  const Size count = contiguous ? 0 : X.rows * X.cols;
  for_each_share(
      context, "keel::reset_mailbox", {max<Size>(count, 1)}, KOKKOS_LAMBDA(const Share<Space>& share) {
        if (share.first == 0) {
          *pivot = known_pivot;
          *counter = 0;
        }
        share.each([&](Size k) {
          if (k < count) X(k % X.rows, k / X.rows) = Mailbox<Scalar>::mark();
        });
      });
}

}  // namespace keel::detail
