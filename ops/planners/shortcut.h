#pragma once

#include "opnum/NativeOps.h"
#include "ops/backend/backend.h"

namespace opnum {

// Runs the commonest kind of call with a third of the planning, which is most of a small call's
// time: an element-wise op without parameters, whose inputs are single values or laid out just as a
// dense z is. Returns false for anything else, bad input included, having done nothing.
bool tryShortcut(const Backend& backend, const OpInfo& op, const opnumCall& call,
                 const ArrayView& z, const int64_t* zShapeInfo);

// The same for the result's shapeInfo, where the operands are dense floats and all alike.
bool tryShortcutResult(const OpInfo& op, const opnumCall& call, int64_t* zShapeInfo);

}  // namespace opnum
