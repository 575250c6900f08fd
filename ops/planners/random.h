// Plans the random and stateless families.
#pragma once

#include "ops/catalogue/call.h"

namespace opnum {

// With ND4J's stand-ins for a root or node of 0.
opnumRandomState randomStateFrom(uint64_t root, uint64_t node);

// That of the inputs, for an op that draws once for each of their elements.
Layout randomLayout(const Call& call);

void executeRandom(const Backend& backend, const Call& call, const ArrayView& z);
void executeStateless(const Backend& backend, const Call& call, const ArrayView& z);

}  // namespace opnum
