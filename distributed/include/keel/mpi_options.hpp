#pragma once

#include <keel/detail/core/printing.hpp>

namespace keel {

/// How data in a GPU's memory reaches MPI.
enum class Transport {
  automatic,  ///< Direct if there is no GPU, or if the MPI is aware of it and can take the memory of this Kokkos.
  direct,
  staged,  ///< Through pinned host memory.
};

namespace detail {

inline std::string text_of(ForPrinting /*tag*/, Transport value) {
  return enumerator_name(value, {"automatic", "direct", "staged"});
}

}  // namespace detail
}  // namespace keel
