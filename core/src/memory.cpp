#include <keel/detail/core/memory.hpp>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace keel::detail {

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef __linux__
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % huge_page;
  if (bytes < skipped + huge_page) return;
  madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace keel::detail
