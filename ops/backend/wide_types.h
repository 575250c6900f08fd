// The types that every backend's loops work in.
#pragma once

#include "helpers/elements.h"

namespace opnum {

// What a reduction's accumulators merge in.
template <class T>
using Widened = std::conditional_t<
    kIsComplexElement<T>, Complex128,
    std::conditional_t<std::is_floating_point_v<T>, double,
                       std::conditional_t<std::is_same_v<T, uint64_t>, uint64_t, int64_t>>>;

// What a stateless stream is drawn in. A narrow integer uses up a whole word, and signs do not
// matter to wrapping arithmetic.
template <class T>
using StatelessWord = std::conditional_t<std::is_integral_v<T>,
                                         std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>, T>;

}  // namespace opnum
