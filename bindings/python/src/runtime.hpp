// The life of Kokkos and of the objects that Python holds.
#pragma once

#include <keel/detail/core/streams.hpp>

#include <nanobind/nanobind.h>

#include <memory>

namespace keel::python {

namespace nb = nanobind;
using Space = Kokkos::DefaultExecutionSpace;
using Memory = detail::DefaultMemory;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// One of keel's objects, with a context of its own, so that its workspace goes when it does.
template <class Object>
class Held {
 public:
  /// `make(context)` returns the object.
  template <class Make>
  explicit Held(const Make& make) : parts_(new Parts()) {
    parts_->object = make(parts_->context);
    parts_->context.fence();
  }

  /// Returns `work(context, object)`.
  template <class Work>
  auto use(const Work& work) {
    return work(std::as_const(parts_->context), parts_->object);
  }

 private:
  struct Parts {
    Context<> context;
    Object object;
  };

  /// Python frees its last objects after Kokkos has gone, when their memory cannot be given back.
  struct DeleteWhileKokkosRuns {
    void operator()(const Parts* parts) const {
      if (Kokkos::is_initialized()) delete parts;
    }
  };

  std::unique_ptr<Parts, DeleteWhileKokkosRuns> parts_;
};

void bind_runtime(nb::module_& module);

}  // namespace keel::python
