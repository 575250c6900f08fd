// What this process may use of the machine. A container's limits count.
#pragma once

#include <cstdint>

namespace opnum {

// The processors that its CPU quota pays for, rounded up. INT64_MAX if it has no quota.
int64_t processorQuota() noexcept;

int64_t usableMemoryBytes() noexcept;

// The bytes that `ulimit -v` and `ulimit -d` allow just now, or INT64_MAX.
int64_t addressSpaceLimit() noexcept;

// Of the processor's cache of level 2 or 3. Not positive if it is unknown.
int64_t cacheBytes(int level) noexcept;

}  // namespace opnum
