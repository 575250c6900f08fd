// A request to run one op of the catalogue.
#pragma once

#include <span>

#include "helpers/error.h"
#include "helpers/views.h"
#include "ops/backend/backend.h"
#include "ops/backend/tensor.h"
#include "ops/catalogue/catalogue.h"

namespace opnum {

// As the caller gave them.
struct ParameterList {
  const void* values = nullptr;
  int32_t dtypeCode = 0;
  int32_t count = 0;
};

inline ParameterList parametersFrom(std::span<const double> values) {
  return {values.data(), OPNUM_FLOAT64, static_cast<int32_t>(values.size())};
}

struct Call {
  const OpInfo& op;
  std::span<const ArrayView> inputs;
  Axes dims = {};
  ParameterList parameters = {};
  bool promotes = false;
  bool keepsDims = false;
  bool pairsAll = false;
  uint8_t literals = 0;  // bit i: input i is a literal
  opnumRandomState* state = nullptr;
  int64_t offset = 0;

  [[nodiscard]] bool isLiteral(size_t input) const { return ((literals >> input) & 1) != 0; }
};

inline constexpr std::array<std::string_view, kMaxInputs> kInputNames = {"x", "y", "w"};

inline void checkOperandCount(const OpInfo& op, int64_t count) {
  const bool mayHaveFewer = op.family == Family::RANDOM;
  if (count > op.operandCount || count < (mayHaveFewer ? 0 : op.operandCount)) {
    fail(OPNUM_INVALID_ARGUMENT, "it takes ", op.operandCount, " operand(s), not ", count);
  }
}

// A dense array that suits the result.
Layout resultLayout(const Call& call);

// Checks everything before it writes anything.
void execute(const Backend& backend, const Call& call, const ArrayView& z);

Tensor evaluate(const Backend& backend, const Call& call);

// Checks the count and the mode, and rounds the rest to `dtype`.
ParameterValues readParameters(const Call& call, DType dtype, DType computeType);

}  // namespace opnum
