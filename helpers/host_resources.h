// What this process may use of the machine. A container's limits count.
#pragma once

#include <cstdint>

namespace opnum {

// The processors that its CPU quota pays for, rounded up. INT64_MAX if it has no quota.
int64_t processorQuota() noexcept;

int64_t usableMemoryBytes() noexcept;

// The bytes that `ulimit -v` and `ulimit -d` allow just now, or INT64_MAX.
int64_t addressSpaceLimit() noexcept;

}  // namespace opnum
