// Plans the ops that turn each line of an array into another line.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

Layout alongAxisLayout(const Call& call);
void executeAlongAxis(const Backend& backend, const Call& call, const ArrayView& z);

// Whether the op is a softmax over lines too long to keep in a cache. Whole passes are better
// then, and all threads share each line.
bool needsSoftmaxInPasses(const OpInfo& op, const ArrayView& x, int axis);

// In place, along the last axis. The arrays are checked, apart, of one shape and not empty.
void sortLinesByKey(const Backend& backend, const ArrayView& keys, const ArrayView& values,
                    bool isDescending);

}  // namespace opnum
