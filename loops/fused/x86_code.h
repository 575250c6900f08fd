#pragma once

#include "loops/fused/formula.h"

namespace opnum {

// The bytes of a GeneratedCode::Function for AVX-512, or else AVX2, which run at any address. Empty
// if the registers cannot hold the formula.
std::vector<uint8_t> assembleForX86(const Formula& formula, bool hasAvx512,
                                    std::span<const int32_t> lookAheads);

}  // namespace opnum
