#include "platform/resources.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "helpers/lasting.h"
#include "helpers/rounding.h"

namespace opnum {
namespace {

// Nothing here allocates, since freeing memory asks for these limits too.
using FileText = std::array<char, 4096>;

// Empty if the file cannot be read.
FileText readStart(const char* path) {
  FileText text{};
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return text;
  if (read(file, text.data(), text.size() - 1) < 0) text[0] = 0;
  close(file);
  return text;
}

// A line of /proc/self/cgroup is "4:cpu,cpuacct:/path". That of version 2 names no controller.
std::string_view groupOf(std::string_view controller, std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    const size_t end = line.find(':', line.find(':') + 1);
    for (size_t next = line.find(':'); next < end && end != std::string_view::npos;) {
      const size_t start = next + 1;
      next = line.find_first_of(",:", start);
      if (line.substr(start, next - start) == controller) return line.substr(end + 1);
    }
  }
  return {};
}

struct ControlGroup {
  const char* controller;
  std::string_view path;

  // 0 if the file is absent or says "max".
  [[nodiscard]] int64_t number(const char* file, int position = 0) const {
    FileText name{};
    static_cast<void>(std::snprintf(name.data(), name.size(), "/sys/fs/cgroup/%s%.*s/%s",
                                    controller, static_cast<int>(path.size()), path.begin(), file));
    FileText text = readStart(name.data());
    char* next = text.data();
    for (; position > 0; --position) static_cast<void>(std::strtoll(next, &next, 10));
    return std::strtoll(next, nullptr, 10);
  }
};

// Over the process's group and all above it. In a container, only the top one may be visible.
template <class Read>
int64_t tightestLimit(const char* controller, const Read& limitOf) {
  const FileText groups = readStart("/proc/self/cgroup");
  std::string_view path = groupOf(controller, groups.data());
  int64_t tightest = INT64_MAX;
  for (bool hasMore = path.starts_with('/'); hasMore; path = path.substr(0, path.rfind('/'))) {
    if (const int64_t limit = limitOf(ControlGroup{controller, path}); limit > 0)
      tightest = std::min(tightest, limit);
    hasMore = !path.empty();
  }
  return tightest;
}

int64_t processorsFor(int64_t quota, int64_t period) {
  return quota > 0 && period > 0 ? divideUp(quota, period) : 0;
}

}  // namespace

int64_t processorQuota() noexcept {
  const auto version1 = [](ControlGroup group) {
    return processorsFor(group.number("cpu.cfs_quota_us"), group.number("cpu.cfs_period_us"));
  };
  const auto version2 = [](ControlGroup group) {
    return processorsFor(group.number("cpu.max"), group.number("cpu.max", 1));
  };
  return std::min(tightestLimit("cpu", version1), tightestLimit("", version2));
}

int64_t usableMemoryBytes() noexcept {
  return lastingNumber([] {
    const auto version1 = [](ControlGroup group) { return group.number("memory.limit_in_bytes"); };
    const auto version2 = [](ControlGroup group) { return group.number("memory.max"); };
    const int64_t machine = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return std::min({machine > 0 ? machine : INT64_MAX, tightestLimit("memory", version1),
                     tightestLimit("", version2)});
  });
}

int64_t addressSpaceLimit() noexcept {
  rlim_t tightest = INT64_MAX;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      tightest = std::min(tightest, limit.rlim_cur);
  }
  return static_cast<int64_t>(tightest);
}

int64_t cacheBytes(int level) noexcept {
  return sysconf(level == 2 ? _SC_LEVEL2_CACHE_SIZE : _SC_LEVEL3_CACHE_SIZE);
}

}  // namespace opnum
