#pragma once

#include "tests_cpu/reference/elementwise.h"

namespace opnum::test {

// Of one sub-array, which is not empty. For a sum, the floor is the sum of the terms' sizes.
Expected<Number> referenceReduction(std::string_view functor, const Type& type,
                                    std::span<const Number> x, std::span<const Number> y,
                                    std::span<const double> parameters);

}  // namespace opnum::test
