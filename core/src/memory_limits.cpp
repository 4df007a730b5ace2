// What a process may still allocate on the host. Linux tells of its use and of its control groups in files; where
// those are missing, they count as no use and no limit.
#include <keel/detail/core/memory_limits.hpp>
#include <keel/detail/core/scalar.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>

namespace keel::detail {
namespace {

using Path = std::filesystem::path;

/// The number after the word `key` in a file, or its first if there is no key.
std::optional<Size> number_in(const Path& path, const std::string& key = "") {
  std::ifstream file(path);
  file.imbue(std::locale::classic());
  for (std::string word; word != key && file >> word;) continue;
  Size number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// The least room in a control group and those above it. Cached files do not count, since they give way.
Size room_in_groups(const Path& mount, Path group, const char* limit_file, const char* used_key) {
  Size room = largest<Size>;
  for (;; group = group.parent_path()) {
    if (const auto limit = number_in(mount / group / limit_file))
      room = min(room, *limit - number_in(mount / group / "memory.stat", used_key).value_or(0));
    if (group.empty()) return room;
  }
}

/// Each line names a hierarchy's number, its controllers and the process's group, with colons between them.
Size room_in_control_groups(const Path& root) {
  const Path mounts = root / "sys/fs/cgroup";
  Size room = largest<Size>;
  std::ifstream lines(root / "proc/self/cgroup");
  for (std::string number, controllers, name;
       std::getline(std::getline(std::getline(lines, number, ':'), controllers, ':'), name);) {
    const Path group = Path(name).relative_path();
    if (controllers.empty()) room = min(room, room_in_groups(mounts, group, "memory.max", "anon"));
    if (controllers == "memory")
      room = min(room, room_in_groups(mounts / "memory", group, "memory.limit_in_bytes", "total_rss"));
  }
  return room;
}

}  // namespace

std::size_t available_host_bytes(const std::string& root) {
  const auto used = [&](const char* key) { return 1024 * number_in(Path(root) / "proc/self/status", key).value_or(0); };
  Size room =
      min(Size{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGE_SIZE) - used("RssAnon:"), room_in_control_groups(root));
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      room = min(room, static_cast<Size>(min<rlim_t>(limit.rlim_cur, largest<Size>)) - used(key));
  }
  return static_cast<std::size_t>(max<Size>(room, 0));
}

}  // namespace keel::detail
