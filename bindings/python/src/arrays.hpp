// Python's arrays as Views. The Python layer has already given them the right dtype and order.
#pragma once

#include "runtime.hpp"

#include <keel/csr_assembly.hpp>

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>

#include <complex>

namespace keel::python {

using detail::Size;

/// The type that nanobind knows for an entry.
template <class T>
struct Standard {
  using type = T;
};
template <class Real>
struct Standard<Kokkos::complex<Real>> {
  using type = std::complex<Real>;
};
template <class T>
struct Standard<const T> {
  using type = const typename Standard<T>::type;
};

template <class T>
using Vector = nb::ndarray<typename Standard<T>::type, nb::ndim<1>, nb::c_contig>;
template <class T>
using Columns = nb::ndarray<typename Standard<T>::type, nb::ndim<2>, nb::f_contig>;
template <class T>
using Members = nb::ndarray<typename Standard<T>::type, nb::ndim<3>, nb::c_contig>;

/// An array's entries where kernels reach them: in place, or in a copy if keel runs on a GPU and they are on the host.
template <class T>
class Staged {
 public:
  template <class Array>
  Staged(const Context<>& context, const Array& array) : context_(context) {
    for (std::size_t i = 0; i < array.ndim(); ++i) shape_[i] = array.shape(i);
    T* const data = static_cast<T*>(const_cast<void*>(static_cast<const void*>(array.data())));
    if (detail::in_host_memory<Space> || array.device_type() != nb::device::cpu::value) {
      require_reachable(array.device_type(), array.device_id());
      entries_ = Kokkos::View<T*, Memory>(data, array.size());
    } else {
      on_host_ = data;
      entries_ = detail::mirror<Memory>(context.space(), Kokkos::View<T*, Kokkos::HostSpace>(data, array.size()));
    }
  }

  [[nodiscard]] const auto& vector() const { return entries_; }
  [[nodiscard]] auto columns() const {
    return Kokkos::View<T**, Kokkos::LayoutLeft, Memory>(entries_.data(), shape_[0], shape_[1]);
  }
  [[nodiscard]] auto members() const {
    return Kokkos::View<T***, Kokkos::LayoutRight, Memory>(entries_.data(), shape_[0], shape_[1], shape_[2]);
  }

  /// Waits until the caller's array holds what the kernels wrote.
  void finish() const {
    if (on_host_ != nullptr)
      detail::transfer<Kokkos::HostSpace, Memory>(context_.space(), on_host_, entries_.data(), entries_.size());
    context_.fence();
  }

 private:
  static void require_reachable(int device_type, [[maybe_unused]] int device) {
    if (device_type == nb::device::cpu::value) return;
#if defined(KOKKOS_ENABLE_CUDA)
    if (device == Space().cuda_device()) return;
#endif
    detail::fail(ErrorCode::invalid_value, "keel", "an array is on device ", device, ", where keel does not run");
  }

  Context<> context_;
  Kokkos::View<T*, Memory> entries_;
  T* on_host_ = nullptr;
  std::size_t shape_[3] = {};
};

/// The numbers of rows and columns, the three arrays, and whether the first has each row's offset or each entry's row.
template <class Scalar>
using CsrArrays = std::tuple<Size, Size, Vector<const int>, Vector<const int>, Vector<const Scalar>, bool>;

/// The arrays themselves if they are sorted CSR without repeats, and otherwise a copy that is.
/// The values may be read-only: a CsrMatrix has no such form, and nothing that is bound writes to one.
template <class Scalar>
CsrMatrix<Scalar> matrix_of(const Context<>& context, const CsrArrays<Scalar>& arrays) {
  const auto& [rows, cols, given_rows, given_columns, given_values, compressed] = arrays;
  const auto row_array = Staged<const int>(context, given_rows).vector();
  const auto columns = Staged<const int>(context, given_columns).vector();
  const auto values = Staged<Scalar>(context, given_values).vector();
  // A sort gets the space alone, so that its workspace does not stay with the object.
  if (!compressed) return csr_from_triplets(context.space(), rows, cols, row_array, columns, values);
  try {
    return {context, rows, cols, row_array, columns, values};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_structure) throw;
    // It refuses any fault but that of the columns' order.
    return csr_from_unsorted(context.space(), rows, cols, row_array, columns, values);
  }
}

}  // namespace keel::python
