#pragma once

#include <cstdint>

namespace opnum {

constexpr int64_t divideUp(int64_t count, int64_t unit) { return (count + unit - 1) / unit; }
constexpr int64_t roundUp(int64_t count, int64_t unit) { return divideUp(count, unit) * unit; }

}  // namespace opnum
