#pragma once

namespace keel {

/// How data in a GPU's memory reaches MPI.
enum class Transport {
  automatic,  ///< Direct if the MPI says that it is aware of this GPU, or if there is no GPU.
  direct,
  staged,  ///< Through pinned host memory.
};

}  // namespace keel
