// What the ops that rearrange arrays share.
#pragma once

#include "ops/library/named_op.h"

namespace opnum {

Ref reversedAxes(const Ref& x);

// The order of axes that puts the spanned ones last, and keeps the order within both groups.
std::vector<int32_t> spannedLast(Sizes spanned, int rank);

// x with its first `count` axes as one.
Ref withLeadingAxesJoined(ProgramBuilder& program, const Ref& x, int count);

// A matrix whose columns are x's axes from that one on. The axis may equal the rank.
Ref flattenedAt(ProgramBuilder& program, const Ref& x, int64_t axis);

// Consecutive slices of those sizes.
Refs cutAlong(const Ref& x, int64_t axis, Sizes sizes);

// One row for each id. The ids' shape must be the start of x's.
Ref rowsFor(ProgramBuilder& program, const Ref& x, const Ref& ids);

// The gradient of x for an op whose inputs are those of this call, without the one at `seed`.
Ref gradientOfFirstInput(const NamedCall& call, size_t seed, Refs (*forward)(const NamedCall&));

// For a `_bp` op whose static inputs come between x and the gradient.
inline bool isBetweenFirstAndLast(size_t input, const NodeOutline& node) {
  return input > 0 && input + 1 < node.inputCount;
}

template <Ref (*kForward)(const NamedCall&)>
Refs backwardFromLast(const NamedCall& call) {
  return {gradientOfFirstInput(call, call.inputs.size() - 1, single<kForward>)};
}

}  // namespace opnum
