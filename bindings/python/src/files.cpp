// The Matrix Market reader.
#include "bindings.hpp"

#include <keel/csr_file.hpp>

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>

namespace keel::python {
namespace {

/// A flat NumPy array with a copy of a contiguous View's entries. It may outlive Kokkos. Call it without the GIL.
template <class View>
auto numpy_copy(const Context<>& context, const View& view) {
  using Entries = std::vector<detail::ValueOf<View>>;
  using Array = nb::ndarray<nb::numpy, typename Standard<detail::ValueOf<View>>::type, nb::ndim<1>>;
  auto* const entries = new Entries(detail::to_vector(context.space(), view));
  const nb::gil_scoped_acquire gil;
  const nb::capsule owner(entries, [](void* owned) noexcept { delete static_cast<Entries*>(owned); });
  return Array(entries->data(), {entries->size()}, owner);
}

/// The values, the columns and the offsets.
template <class Scalar>
auto read_csr_arrays(const MatrixMarketReader& reader) {
  const Context<> context;
  const auto A = read_csr<Scalar>(context, reader);
  return std::tuple(numpy_copy(context, A.values()), numpy_copy(context, A.columns()),
                    numpy_copy(context, A.offsets()));
}

/// Column by column.
template <class Scalar>
auto read_dense_entries(const MatrixMarketReader& reader) {
  const Context<> context;
  return numpy_copy(context, read_dense<Scalar>(context, reader));
}

}  // namespace

void bind_file_reader(nb::module_& module) {
  using Reader = MatrixMarketReader;
  nb::class_<Reader>(module, "Reader")
      .def_prop_ro("format", [](const Reader& reader) { return detail::concatenate(reader.header().format); })
      .def_prop_ro("field", [](const Reader& reader) { return detail::concatenate(reader.header().field); })
      .def_prop_ro("shape", [](const Reader& reader) { return std::pair(reader.header().rows, reader.header().cols); });
  module.def("open_reader", [](const std::filesystem::path& path) { return Reader(path.string()); }, WithoutGil());
}

template <class Scalar>
void bind_files(nb::module_& module) {
  module.def("read_csr", &read_csr_arrays<Scalar>, WithoutGil());
  module.def("read_dense", &read_dense_entries<Scalar>, WithoutGil());
}
KEEL_FOR_EACH_SCALAR(KEEL_BIND_FOR, bind_files)

}  // namespace keel::python
