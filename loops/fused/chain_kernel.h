// A chain is cheap float arithmetic that keeps its running value in vector registers. Several ops
// then cost one load each, and one store in all.
#pragma once

#include <span>

#include "loops/elementwise/kernel.h"
#include "ops/backend/routine.h"

namespace opnum {

// X(functor). The first kind takes the running value and an operand, the second the value alone.
// clang-format off
#define OPNUM_BINARY_LINKS(X) \
  X(Add) X(Subtract) X(ReverseSubtract) X(Multiply) X(Divide) X(ReverseDivide) X(SquaredSubtract) X(RELU)
#define OPNUM_UNARY_LINKS(X) X(Neg) X(Abs) X(Square) X(Sqrt) X(OneMinus)
// clang-format on

struct Link {
#define OPNUM_ROW(functor) k##functor,
  enum class Code : uint8_t {
    kLoad,
    kStore,
    OPNUM_BINARY_LINKS(OPNUM_ROW) OPNUM_UNARY_LINKS(OPNUM_ROW)
  };
#undef OPNUM_ROW

  Code code;
  int32_t slot;
  int64_t positionMask;  // as in KernelArguments, but what repeats has kMaxGranuleBytes
};

// Runs the links over elements [first, end). A store's slot is another slot exactly, or apart from
// it.
using ChainKernel = void (*)(std::span<const Link> links, std::byte* const* slots, int64_t first,
                             int64_t end);

// As FusedCode::runScale describes.
using RunSumKernel = void (*)(std::byte* sums, const std::byte* terms, int64_t count, double scale);

// For float32 or float64.
ChainKernel chainKernel(DType dtype);
RunSumKernel runSumKernel(DType dtype);

}  // namespace opnum
