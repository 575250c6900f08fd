// The dtype rules of a call: ND4J's, or promotion.
#pragma once

#include <optional>

#include "ops/catalogue/call.h"

namespace opnum {

struct CallTypes {
  DType operand;  // in which the inputs meet
  DType compute;
  DType result;  // what z has if the caller leaves the choice to us
};

CallTypes resolveTypes(const Call& call);

// The same for a given z, which is checked.
CallTypes resolveTypes(const Call& call, DType z);

// Subtraction and negation. Under promotion they refuse bools, as NumPy's do.
bool isSignedArithmetic(const OpInfo& op);

bool isComparison(const OpInfo& op);

// No dtype holds both a uint64 u and a signed integer s, and float64 would round them. As uint64,
// max(u, s < 0) and max(s, 0) are in the same order. For such a comparison, this says which is s.
std::optional<size_t> signedInputOfMixedComparison(const Call& call, const CallTypes& types);

// `subject` is "x has", or the like.
[[noreturn]] void refuseDType(const OpInfo& op, std::string_view subject, DType dtype);

void checkIndexType(DType z, int64_t length);

// The value with which a literal takes part.
Value literalValue(const Call& call, size_t input, DType operandType);

}  // namespace opnum
