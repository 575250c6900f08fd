// What this process may use of the machine. A container's limits count.
#pragma once

#include <cstdint>

namespace opnum {

// The processors that its CPU quota pays for, rounded up. INT64_MAX if it has no quota.
int64_t processorQuota() noexcept;

int64_t usableMemoryBytes() noexcept;

}  // namespace opnum
