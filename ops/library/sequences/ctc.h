// Connectionist temporal classification. A path picks a class in each frame, and spells what is
// left when repeats are merged and blanks are dropped. Probabilities are float64 logarithms.
#pragma once

#include <cmath>
#include <limits>

#include "ops/library/named_op.h"

namespace opnum {

inline constexpr double kLogOfZero = -std::numeric_limits<double>::infinity();

// What logSum costs, in the operations that a procedure's work counts.
inline constexpr int64_t kLogSumWork = 64;

// log(exp(a) + exp(b))
inline double logSum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kLogOfZero ? a : a + std::log1p(std::exp(b - a));
}

// [batch, frames, classes] in float64.
inline Ref ctcScores(const NamedCall& call, size_t index) {
  requireRank(call.inputs[index], 3, "the log probabilities");
  return call.floats(index).cast(DType::FLOAT64);
}

inline int64_t ctcBlank(const NamedCall& call, const Ref& scores) {
  const int64_t blank = call.attributes.integer("blank");
  const int64_t classes = scores.size(2);
  if (blank < -1 || blank >= classes || classes == 0)
    fail(OPNUM_INVALID_ARGUMENT, "the blank is ", blank, ", but there are ", classes, " classes");
  return blank < 0 ? classes - 1 : blank;
}

inline Ref ctcLengths(const NamedCall& call, size_t index, int64_t batch, std::string_view name) {
  requireShape(call.inputs[index], std::array{batch}, name);
  return call.program.asIndexes(call.inputs[index]);
}

inline void checkCtcLengths(std::span<const int64_t> lengths, int64_t most, std::string_view name) {
  for (const int64_t length : lengths) {
    if (length < 0 || length > most)
      fail(OPNUM_INVALID_ARGUMENT, name, " is ", length, ", but must be from 0 to ", most);
  }
}

}  // namespace opnum
