#include "platform/resources.h"

#include <algorithm>
#include <array>
#include <span>

#include "helpers/lasting.h"
#include "helpers/rounding.h"
#include "platform/windows/system.h"

namespace opnum {
namespace {

// Containers limit a process through its job. All zero if it is in none.
template <class Facts>
Facts factsOfJob(JOBOBJECTINFOCLASS kind) {
  Facts facts{};
  return QueryInformationJobObject(nullptr, kind, &facts, sizeof(facts), nullptr) ? facts : Facts{};
}

}  // namespace

int64_t processorQuota() noexcept {
  constexpr DWORD kIsCapped =
      JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  constexpr int64_t kWholeMachine = 10'000;
  const auto control =
      factsOfJob<JOBOBJECT_CPU_RATE_CONTROL_INFORMATION>(JobObjectCpuRateControlInformation);
  if ((control.ControlFlags & kIsCapped) != kIsCapped) return INT64_MAX;
  return divideUp(int64_t{control.CpuRate} * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS),
                  kWholeMachine);
}

int64_t usableMemoryBytes() noexcept {
  return lastingNumber([] {
    MEMORYSTATUSEX machine{};
    machine.dwLength = sizeof(machine);
    uint64_t least = GlobalMemoryStatusEx(&machine) ? machine.ullTotalPhys : INT64_MAX;
    const auto job =
        factsOfJob<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(JobObjectExtendedLimitInformation);
    const DWORD limits = job.BasicLimitInformation.LimitFlags;
    if ((limits & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) least = std::min(least, job.JobMemoryLimit);
    if ((limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0)
      least = std::min(least, job.ProcessMemoryLimit);
    return static_cast<int64_t>(least);
  });
}

int64_t addressSpaceLimit() noexcept { return INT64_MAX; }

int64_t cacheBytes(int level) noexcept {
  // Enough for the 64 processors of a group, with all their caches.
  std::array<SYSTEM_LOGICAL_PROCESSOR_INFORMATION, 512> parts;
  DWORD bytes = sizeof(parts);
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) return 0;
  for (const auto& part : std::span(parts).first(bytes / sizeof(parts[0]))) {
    if (part.Relationship == RelationCache && part.Cache.Level == level) return part.Cache.Size;
  }
  return 0;
}

}  // namespace opnum
