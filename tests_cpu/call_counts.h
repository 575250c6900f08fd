// How often any thread has called the C library to allocate, or to lock. AddressSanitizer has its
// own versions of those functions, so under it nothing is counted.
#pragma once

#include <cstdint>

namespace opnum::test {

int64_t allocationCount();
int64_t lockCount();

}  // namespace opnum::test
