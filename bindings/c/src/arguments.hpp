// C's arguments as the C++ calls take them. The checks here are those that a View makes needless.
#pragma once

#include "call.hpp"

#include <keel/bsr_conversions.hpp>

#include <cstring>

namespace keel::c {

/// An argument, or a field of one. It becomes text in a refusal alone.
struct Name {
  Name(const char* its_argument, const char* its_field = "") : argument(its_argument), field(its_field) {}
  friend std::ostream& operator<<(std::ostream& stream, Name name) { return stream << name.argument << name.field; }
  const char* argument;
  const char* field;
};

template <class T>
T* not_null(Name name, T* pointer) {
  if (pointer == nullptr) throw Refusal(KEEL_INVALID_POINTER, name, " is null");
  return pointer;
}

/// A pointer that a kernel will follow must be aligned to `alignment` bytes.
template <class T>
T* aligned(Name name, T* pointer, std::size_t alignment) {
  if (reinterpret_cast<std::uintptr_t>(not_null(name, pointer)) % alignment != 0)
    throw Refusal(KEEL_INVALID_POINTER, name, " is not aligned to ", alignment, " bytes");
  return pointer;
}

inline void require_not_negative(Name name, Size size) {
  if (size < 0) throw Refusal(KEEL_INVALID_SIZE, name, " is negative: ", size);
}

/// C's constants count through the choices.
template <class Choice>
Choice one_of(Name name, int value, std::initializer_list<Choice> choices) {
  if (value < 0 || static_cast<std::size_t>(value) >= choices.size())
    throw Refusal(KEEL_INVALID_VALUE, name, " is ", value, ", outside 0 to ", choices.size() - 1);
  return choices.begin()[value];
}

inline Op op_of(const char* name, int op) {
  return one_of(name, op, {Op::none, Op::transpose, Op::conjugate_transpose});
}
inline Triangle triangle_of(int triangle) { return one_of("triangle", triangle, {Triangle::lower, Triangle::upper}); }
inline Precision precision_of(int precision) {
  return one_of("precision", precision, {Precision::plain, Precision::extended});
}

/// Whether a caller's struct of options is this release's.
template <class Options>
keel_status size_status(std::size_t size) {
  return size == sizeof(Options) ? KEEL_SUCCESS : size < sizeof(Options) ? KEEL_INVALID_SIZE : KEEL_NOT_IMPLEMENTED;
}

template <class Options>
const Options& options_of(const Options* options) {
  const std::size_t size = not_null("options", options)->size;
  if (const keel_status status = size_status<Options>(size); status != KEEL_SUCCESS)
    throw Refusal(status, "options.size is ", size, ", and this release knows ", sizeof(Options));
  return *options;
}

/// The place of the first of `runs` runs of `length` items, which start `step` apart. Nothing is asked of the buffer if
/// there are no items.
void* locate(Name name, const keel_buffer& buffer, std::size_t item_bytes, Size offset, Size length, Size runs = 1,
             std::uint64_t step = 1);

template <class T>
Kokkos::View<T*, Memory> array_of(Name name, const keel_buffer& buffer, Size count) {
  return Kokkos::View<T*, Memory>(static_cast<T*>(locate(name, buffer, sizeof(T), 0, count)), count);
}

template <class Scalar>
detail::Span<Scalar> vector_of(const char* name, const keel_vector& x, Size n) {
  if (x.increment == 0) throw Refusal(KEEL_INVALID_VALUE, name, " has an increment of 0");
  const auto step = x.increment < 0 ? -static_cast<std::uint64_t>(x.increment) : x.increment;
  auto* const lowest = static_cast<Scalar*>(locate(name, x.buffer, sizeof(Scalar), x.offset, 1, n, step));
  if (n <= 1) return {lowest, n};
  return {x.increment < 0 ? lowest - (n - 1) * x.increment : lowest, n, x.increment};
}

/// The checks come in steps, so that a routine can order them among those of its other arguments.
void check_shape(const char* name, const keel_dense& A);
void check_leading_dimension(const char* name, const keel_dense& A);

template <class Scalar>
Kokkos::View<Scalar**, Kokkos::LayoutStride, Memory> dense_of(const char* name, const keel_dense& A) {
  check_shape(name, A);
  check_leading_dimension(name, A);
  const bool by_rows = A.layout == KEEL_ROW_MAJOR;
  void* const data =
      locate(name, A.buffer, sizeof(Scalar), A.offset, by_rows ? A.cols : A.rows, by_rows ? A.rows : A.cols, A.ld);
  return Kokkos::View<Scalar**, Kokkos::LayoutStride, Memory>(
      static_cast<Scalar*>(data), Kokkos::LayoutStride(A.rows, by_rows ? A.ld : 1, A.cols, by_rows ? 1 : A.ld));
}

/// Indices that count from `base`, as the C++ calls take them. Throws unless each is one of the first `limit`.
Kokkos::View<const int*, Memory> counted_from_zero(const Context<>& context, const char* name,
                                                   const keel_buffer& indices, Size count, int base, Size limit);

/// Checks all but the arrays.
BlockFormat format_of(const char* name, const keel_sparse* A);

/// Checks the lengths of the offsets and columns, and not what they hold.
detail::BasedPattern<int, int> pattern_of(const char* name, const keel_sparse& A, BlockFormat format);

template <class Scalar>
BsrMatrix<Scalar> trusted_matrix(const char* name, const keel_sparse* A) {
  using Indices = Kokkos::View<const int*, Memory>;
  const BlockFormat format = format_of(name, A);
  const auto pattern = pattern_of(name, *A, format);
  return {unchecked,
          pattern.rows,
          pattern.cols,
          Indices(pattern.offsets, pattern.rows + 1),
          Indices(pattern.columns, pattern.nnz),
          array_of<Scalar>({name, ".values"}, A->values, pattern.nnz * format.size * format.size),
          format};
}

template <class Scalar>
BsrMatrix<Scalar> checked_matrix(const keel_context& context, const char* name, const keel_sparse* A) {
  auto matrix = trusted_matrix<Scalar>(name, A);
  detail::check_pattern(context.where, name, detail::BasedPattern<int, int>(detail::blocks_of(matrix)), true);
  return matrix;
}

template <class Scalar>
CsrMatrix<Scalar> checked_csr(const keel_context& context, const char* name, const keel_sparse* A) {
  return detail::as_csr(context.where, checked_matrix<Scalar>(context, name, A));
}

template <class Scalar>
detail::Coefficient<Scalar> coefficient_of(const keel_context& context, const char* name, const void* address) {
  not_null(name, address);
  if (context.device_pointers)
    return {Scalar(), static_cast<const Scalar*>(aligned(name, address, sizeof(detail::RealOf<Scalar>)))};
  // C aligns a complex number less strictly than Kokkos does.
  Scalar value;
  std::memcpy(static_cast<void*>(&value), address, sizeof(value));
  return {value};
}

/// A buffer that keeps the View's memory until it is freed.
template <class View>
keel_buffer buffer_of(const View& view) {
  struct Owner : Object {
    View kept;
  };
  auto* const owner = new Owner;
  owner->kept = view;
  return {const_cast<detail::ValueOf<View>*>(view.data()), view.size() * sizeof(detail::ValueOf<View>),
          static_cast<Object*>(owner)};
}

template <class Matrix>
keel_sparse sparse_of(const Matrix& A) {
  const auto blocks = detail::blocks_of(A);
  return {static_cast<int>(blocks.rows),
          static_cast<int>(blocks.cols),
          static_cast<int>(blocks.nnz),
          blocks.size,
          blocks.base,
          blocks.by_rows ? KEEL_ROW_MAJOR : KEEL_COLUMN_MAJOR,
          buffer_of(A.offsets()),
          buffer_of(A.columns()),
          buffer_of(A.values())};
}

/// The typed object behind a handle.
template <class Typed, class Handle>
Typed& typed(const char* name, Handle* handle) {
  auto* const object = dynamic_cast<Typed*>(not_null(name, handle));
  if (object == nullptr) throw Refusal(KEEL_INVALID_VALUE, name, " was made for another scalar");
  return *object;
}

}  // namespace keel::c
