// keel._core: its submodules, and keel's errors as Python's.
#include "bindings.hpp"

#include <cstring>

namespace keel::python {
namespace {

PyObject* exception_type(ErrorCode code) {
  switch (code) {
    case ErrorCode::io_failure: return PyExc_OSError;
    case ErrorCode::out_of_memory: return PyExc_MemoryError;
    case ErrorCode::backend_failure: return PyExc_RuntimeError;
    default: return PyExc_ValueError;
  }
}

/// A message may quote bytes of a file that are not UTF-8.
nb::object message_of(const Error& error) {
  const auto length = static_cast<Py_ssize_t>(std::strlen(error.what()));
  return nb::steal(PyUnicode_DecodeUTF8(error.what(), length, "backslashreplace"));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PivotError& error) {
    const nb::object type = nb::module_::import_("keel._errors").attr("PivotError");
    PyErr_SetObject(type.ptr(), type(message_of(error), error.row()).ptr());
  } catch (const SolveError& error) {
    const nb::object type = nb::module_::import_("keel._errors").attr("SolveError");
    PyErr_SetObject(type.ptr(), type(message_of(error), to_string(error.result().status)).ptr());
  } catch (const Error& error) {
    PyErr_SetObject(exception_type(error.code()), message_of(error).ptr());
  }
}

std::vector<std::string> option_names() {
  std::vector<std::string> names;
  for (const OptionText& option : options_as_text({})) names.push_back(option.name);
  return names;
}

/// The submodule has the name of NumPy's dtype.
template <class Scalar>
void bind_scalar(nb::module_& core) {
  const std::string name = detail::concatenate(detail::is_complex<Scalar> ? "complex" : "float", 8 * sizeof(Scalar));
  nb::module_ module = core.def_submodule(name.c_str());
  bind_cholesky<Scalar>(module);
  bind_files<Scalar>(module);
  bind_operators<Scalar>(module);
  bind_solvers<Scalar>(module);
  core.attr("scalars")[name.c_str()] = module;
}

}  // namespace
}  // namespace keel::python

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define KEEL_BIND_SCALAR(Scalar, core) keel::python::bind_scalar<Scalar>(core);

NB_MODULE(_core, core) {
  // Objects may be alive when Python ends.
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(keel::python::translate);
  core.attr("version") = KEEL_VERSION;
  core.attr("backend") = keel::python::Space::name();
  core.attr("scalars") = nanobind::dict();
  keel::python::bind_runtime(core);
  core.def("option_names", &keel::python::option_names);
  keel::python::bind_file_reader(core);
  KEEL_FOR_EACH_SCALAR(KEEL_BIND_SCALAR, core)
}
