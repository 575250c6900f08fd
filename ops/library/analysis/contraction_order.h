// The order in which einsum joins its operands, two at a time.
#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

namespace opnum {

// A label is a letter's code, or below 32 for an axis of the ellipsis.
inline constexpr int kLabelCount = 128;
using Labels = std::bitset<kLabelCount>;
using LabelSizes = std::array<int64_t, kLabelCount>;

// Operands count from 0, and each pair's result takes the next number.
using ContractionOrder = std::vector<std::pair<size_t, size_t>>;

// The fewest multiplications for up to eight operands, and a greedy choice among more.
ContractionOrder chooseContractionOrder(std::vector<Labels> operands, const Labels& result,
                                        const LabelSizes& sizes);

}  // namespace opnum
