// The files of /proc and of control groups are written here as Linux gives them.
#include "support/vectors.hpp"

#include <keel/detail/core/memory_limits.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace keel::test {
namespace {

struct MemoryLimits : testing::Test {
  std::filesystem::path root = testing::TempDir() + "keel_system_" + std::to_string(getpid());

  void TearDown() override { std::filesystem::remove_all(root); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }

  [[nodiscard]] std::size_t available() const { return detail::available_host_bytes(root); }
};

TEST_F(MemoryLimits, WhatTheProcessHoldsIsNotFree) {
  const std::size_t all = available();
  write("proc/self/status", "Name:\tkeel\nVmRSS:\t  900 kB\nRssAnon:\t  700 kB\n");
  EXPECT_EQ(all - available(), 700 * 1024);
}

TEST_F(MemoryLimits, TheTightestControlGroupCountsAndItsCachedFilesDoNot) {
  write("proc/self/cgroup", "0::/job 7/step:0/task\n");
  write("sys/fs/cgroup/job 7/memory.max", "9000000\n");
  write("sys/fs/cgroup/job 7/memory.stat", "anon 4000000\nfile 4900000\nanon_thp 0\n");
  write("sys/fs/cgroup/job 7/step:0/memory.max", "max\n");
  write("sys/fs/cgroup/job 7/step:0/task/memory.max", "8000000\n");
  write("sys/fs/cgroup/job 7/step:0/task/memory.stat", "anon 1000000\n");
  EXPECT_EQ(available(), 5000000);
  write("sys/fs/cgroup/job 7/step:0/memory.max", "2000000\n");
  EXPECT_EQ(available(), 2000000);
  write("sys/fs/cgroup/job 7/step:0/memory.stat", "anon 2000001\n");
  EXPECT_EQ(available(), 0);
}

// A container sees its own group as the top, under the name that the host gave it.
TEST_F(MemoryLimits, TheFirstVersionOfControlGroupsCountsInAContainer) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_GT(available(), 100000000);
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000000\n");
  write("sys/fs/cgroup/memory/memory.stat", "cache 9\nrss 5\ntotal_rss 1000000\n");
  EXPECT_EQ(available(), 2000000);
}

// The limits are too high to hinder this program, and the files say that it has nearly reached them.
TEST_F(MemoryLimits, ResourceLimitsCount) {
  for (const auto& [resource, key] : {std::pair(RLIMIT_AS, "VmSize"), std::pair(RLIMIT_DATA, "VmData")}) {
    rlimit before{};
    ASSERT_EQ(getrlimit(resource, &before), 0);
    const rlimit limit{std::min<rlim_t>(before.rlim_cur, rlim_t{1} << 50U), before.rlim_max};
    write("proc/self/status", detail::concatenate(key, ":\t", limit.rlim_cur / 1024 - 3, " kB\n"));
    ASSERT_EQ(setrlimit(resource, &limit), 0);
    EXPECT_EQ(available(), 3 * 1024) << key;
    ASSERT_EQ(setrlimit(resource, &before), 0);
  }
}

}  // namespace
}  // namespace keel::test
