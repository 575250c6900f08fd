#pragma once

#include <array>

#include "blas/entry.h"

namespace opnum {

// The raw arguments, checked.
class Request {
 public:
  Request(const OpInfo& op, const opnumCall& raw, bool needsData)
      : call{.op = op,
             .inputs = {},
             .dims = listOf(raw.dims, raw.dimCount, "dims"),
             .parameters = {raw.params, raw.paramType, raw.paramCount},
             .promotes = (raw.flags & OPNUM_PROMOTE) != 0,
             .keepsDims = (raw.flags & OPNUM_KEEP_DIMS) != 0,
             .pairsAll = (raw.flags & OPNUM_ALL_PAIRS) != 0,
             .state = raw.state,
             .offset = raw.offset} {
    if ((raw.flags & ~(OPNUM_PROMOTE | OPNUM_KEEP_DIMS | OPNUM_ALL_PAIRS)) != 0) {
      fail(OPNUM_INVALID_ARGUMENT, "unknown flags ", raw.flags);
    }
    checkOperandCount(op, raw.operandCount);
    const auto operands = listOf(raw.operands, raw.operandCount, "operands");
    for (size_t i = 0; i < operands.size(); ++i) {
      // Built in place: a copy would wait for the stores that have just made it.
      new (&inputs_[i]) ArrayView(readLayout(operands[i].shapeInfo, kInputNames[i]));
      inputs_[i].data = static_cast<std::byte*>(const_cast<void*>(operands[i].data));
      if (needsData || operands[i].isLiteral != 0)
        inputs_[i].attach(operands[i].data, kInputNames[i]);
      if (operands[i].isLiteral != 0) call.literals |= 1U << i;
    }
    call.inputs = std::span(inputs_).first(operands.size());
  }

  Call call;

 private:
  std::array<ArrayView, kMaxInputs> inputs_;
};

}  // namespace opnum
