// The backend seam: every use of a CUDA, HIP or compiler intrinsic, each beside its portable form.
#pragma once

#include <keel/detail/core/gpu.hpp>
#include <keel/detail/core/scalar.hpp>

#define KEEL_PRAGMA(text) _Pragma(#text)

// Asks for the next loop to be unrolled. nvcc's host pass takes no such hint, and fibers would only compile longer.
#if defined(__CUDA_ARCH__) || (defined(__clang__) && !defined(__NVCC__))
#define KEEL_UNROLL(count) KEEL_PRAGMA(unroll count)
#elif defined(__NVCC__) || defined(KEEL_FIBERS)
#define KEEL_UNROLL(count)
#else
#define KEEL_UNROLL(count) KEEL_PRAGMA(GCC unroll count)
#endif

// Marks a host loop whose iterations are independent.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KEEL_SIMD
#elif defined(_OPENMP)
#define KEEL_SIMD _Pragma("omp simd")
#elif defined(__clang__) && !defined(__NVCC__)
#define KEEL_SIMD _Pragma("clang loop vectorize(assume_safety)")
#else
#define KEEL_SIMD
#endif

namespace keel::detail {

template <class T>
struct Words {
  static_assert(sizeof(T) % 4 == 0);
  int word[sizeof(T) / 4];
};

/// The value that lane `source` of this warp holds. The whole warp calls it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T shuffle(const T& value, [[maybe_unused]] int source) {
  auto words = detail::bit_cast<Words<T>>(value);
#if defined(__CUDA_ARCH__)
  for (int& word : words.word) word = __shfl_sync(~0U, word, source);
#elif defined(__HIP_DEVICE_COMPILE__)
  for (int& word : words.word) word = __shfl(word, source, gpu_warp_size);
#elif defined(KEEL_FIBERS)
  fibers::shuffle(&words, sizeof(words), source);
#endif
  return detail::bit_cast<T>(words);
}

/// One bit for each lane of this warp whose `vote` is true. The whole warp calls it.
KOKKOS_FORCEINLINE_FUNCTION unsigned ballot(bool vote) {
#if defined(__CUDA_ARCH__)
  return __ballot_sync(~0U, vote);
#elif defined(__HIP_DEVICE_COMPILE__)
  return static_cast<unsigned>(__ballot(vote) >> (__lane_id() & gpu_warp_size));
#elif defined(KEEL_FIBERS)
  return fibers::ballot(vote);
#else
  return vote ? 1 : 0;
#endif
}

/// Makes the writes of each lane visible to the rest of its warp.
KOKKOS_FORCEINLINE_FUNCTION void warp_barrier() {
#if defined(__CUDA_ARCH__)
  __syncwarp();
#elif defined(__HIP_DEVICE_COMPILE__)
  __threadfence_block();
  __builtin_amdgcn_wave_barrier();
#elif defined(KEEL_FIBERS)
  fibers::warp_barrier();
#endif
}

KOKKOS_FORCEINLINE_FUNCTION int count_bits(unsigned bits) {
#if defined(__CUDA_ARCH__)
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// The position of the lowest bit that is set.
KOKKOS_FORCEINLINE_FUNCTION int first_bit(unsigned bits) { return count_bits(~bits & (bits - 1)); }

/// The same in a long word, which must have one.
KOKKOS_FORCEINLINE_FUNCTION int first_long_bit(unsigned long long bits) {
#if defined(__CUDA_ARCH__)
  return __ffsll(static_cast<long long>(bits)) - 1;
#else
  return __builtin_ctzll(bits);
#endif
}

/// Loads a value that is used once, so that it does not displace reused data from the caches.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T load_once(const T* address) {
#if defined(__CUDA_ARCH__)
  if constexpr (!is_complex<T>) {
    return __ldcs(address);
  } else if constexpr (alignof(T) == sizeof(T)) {
    return bit_cast<T>(__ldcs(reinterpret_cast<const std::conditional_t<sizeof(T) == 8, float2, double2>*>(address)));
  } else {
    return *address;
  }
#else
  return *address;
#endif
}

/// The same for a store.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void store_once(T* address, const T& value) {
#if defined(__CUDA_ARCH__)
  if constexpr (!is_complex<T>) {
    __stcs(address, value);
  } else {
    *address = value;
  }
#else
  *address = value;
#endif
}

/// Loads and stores of a value that another team writes or awaits meanwhile. They pass the multiprocessor's own cache.
template <class Word>
KOKKOS_FORCEINLINE_FUNCTION Word load_relaxed(const Word* address) {
#if defined(__CUDA_ARCH__)
  Word word;
  if constexpr (sizeof(Word) == 4) {
    asm volatile("ld.relaxed.gpu.global.b32 %0, [%1];" : "=r"(word) : "l"(address));
  } else {
    asm volatile("ld.relaxed.gpu.global.b64 %0, [%1];" : "=l"(word) : "l"(address));
  }
  return word;
#else
#if defined(KEEL_FIBERS)
  fibers::poll();
#endif
  return __atomic_load_n(address, __ATOMIC_RELAXED);
#endif
}

template <class Word>
KOKKOS_FORCEINLINE_FUNCTION void store_relaxed(Word* address, Word word) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(Word) == 4) {
    asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" ::"l"(address), "r"(word));
  } else {
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" ::"l"(address), "l"(word));
  }
#else
  __atomic_store_n(address, word, __ATOMIC_RELAXED);
#endif
}

/// Adds one, and returns the old count. Which 64-bit type gets a GPU's own instruction, and not a slow loop of
/// exchanges, differs between Kokkos's releases.
template <class Count>
KOKKOS_FORCEINLINE_FUNCTION Count atomic_increment(Count* counter) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  using Word = std::conditional_t<sizeof(Count) == 4, unsigned, unsigned long long>;
  return static_cast<Count>(atomicAdd(reinterpret_cast<Word*>(counter), Word{1}));
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

/// Asks for the line that holds `items[i]` to be brought into the second-level cache. It may be past the array's end.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION void prefetch(const T* items, Size i) {
  [[maybe_unused]] const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(items) + i * sizeof(T);
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#elif !defined(__HIP_DEVICE_COMPILE__)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);  // NOLINT(performance-no-int-to-ptr)
  // Without this, GCC drops the calls to a function that only prefetches.
  asm volatile("");
#endif
}

/// How many items ahead of a stream a CPU prefetches: its own prefetcher stops at the end of each page.
inline constexpr int prefetch_distance = 2048;

/// How many items a CPU's cache line holds.
template <class T>
inline constexpr int per_line = 64 / sizeof(T);

/// 1 / sqrt(x) to within an ulp, by a GPU's quicker route.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real inverse_root(Real x) {
#if defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<Real, float>) {
    return __frsqrt_rn(x);
  } else {
    return ::rsqrt(x);
  }
#else
  return 1 / square_root(x);
#endif
}

/// Lets the compiler use shared-memory instructions on a pointer into team scratch.
KOKKOS_FORCEINLINE_FUNCTION void assume_team_scratch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  __builtin_assume(__isShared(address));
#endif
}

#if defined(__AVX512F__)
inline constexpr int widest_pack_bytes = 64;
#elif defined(__AVX__)
inline constexpr int widest_pack_bytes = 32;
#else
inline constexpr int widest_pack_bytes = 16;
#endif
/// Loops that wait on memory gain nothing from wider ones.
inline constexpr int pack_bytes = min(widest_pack_bytes, 32);

template <class Real, int bytes>
struct PackOf {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from an alias
  typedef Real type __attribute__((vector_size(bytes)));
};

/// A CPU's vector register, with the arithmetic of a number. Loops that compilers fail to vectorise use it.
template <class Real, int bytes = pack_bytes>
using Pack = typename PackOf<Real, bytes>::type;

/// Returns `x`, hidden from an optimiser that was told to treat floating point as exact algebra.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Real opaque(Real x) {
#if defined(__HIP_DEVICE_COMPILE__)
  asm("" : "+v"(x));
#elif !defined(__CUDA_ARCH__) && (defined(__ASSOCIATIVE_MATH__) || defined(__FAST_MATH__) || defined(__clang__))
#if defined(__x86_64__)
  asm("" : "+x"(x));
#else
  asm("" : "+m"(x));
#endif
#endif
  return x;
}

/// Returns `address`, hidden from a GPU's optimiser, which would otherwise spend registers on all that follows from it.
template <class T>
KOKKOS_FORCEINLINE_FUNCTION T* unhoisted(T* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("" : "+l"(address));
#endif
  return address;
}

/// Returns an integer or an address in one register, hidden from a CPU's optimiser, which would take it apart.
template <class Word>
Word in_register(Word word) {
  asm("" : "+r"(word));
  return word;
}

/// A rounded result and its rounding error: together they are exact.
template <class Real>
struct Rounded {
  Real value;
  Real error;
};

/// Knuth's two-sum.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Rounded<Real> exact_sum(Real a, Real b) {
  const Real sum = opaque(a + b);
  const Real from_b = opaque(sum - a);
  const Real from_a = opaque(sum - from_b);
  return {sum, opaque(opaque(a - from_a) + opaque(b - from_b))};
}

KOKKOS_FORCEINLINE_FUNCTION float fused(float a, float b, float c) { return ::fmaf(a, b, c); }
KOKKOS_FORCEINLINE_FUNCTION double fused(double a, double b, double c) { return ::fma(a, b, c); }

template <class Reals>
KOKKOS_FORCEINLINE_FUNCTION Reals fused(Reals a, Reals b, Reals c) {
  for (std::size_t i = 0; i < sizeof(c) / sizeof(c[0]); ++i) c[i] = fused(a[i], b[i], c[i]);
  return c;
}

/// The product is written so that no compiler can fuse it into the sum that follows.
template <class Real>
KOKKOS_FORCEINLINE_FUNCTION Rounded<Real> exact_product(Real a, Real b) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__FP_FAST_FMA) || defined(__FMA__)
  const Real product = opaque(fused(a, b, Real{}));
  return {product, opaque(fused(a, b, -product))};
#else
  // Dekker's product, from halves whose own products are exact.
  const auto high_half = [](Real x) {
    constexpr bool single = std::is_same_v<Real, float> || std::is_same_v<Real, Pack<float>>;
    const Real scaled = opaque(x * std::conditional_t<single, float, double>(single ? 0x1001 : 0x8000001));
    return opaque(scaled - opaque(scaled - x));
  };
  const Real product = opaque(a * b);
  const Real a_high = high_half(a);
  const Real b_high = high_half(b);
  const Real a_low = opaque(a - a_high);
  const Real b_low = opaque(b - b_high);
  const Real error = opaque(opaque(opaque(a_high * b_high - product) + a_high * b_low) + a_low * b_high);
  return {product, opaque(error + a_low * b_low)};
#endif
}

}  // namespace keel::detail
