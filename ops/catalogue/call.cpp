#include "ops/catalogue/call.h"

#include <cmath>

#include "helpers/error.h"
#include "ops/planners/along_axis.h"
#include "ops/planners/elementwise.h"
#include "ops/planners/matmul.h"
#include "ops/planners/random.h"
#include "ops/planners/reduction.h"

namespace opnum {
namespace {

struct Planner {
  Layout (*layout)(const Call&);
  void (*execute)(const Backend&, const Call&, const ArrayView&);
};

Planner plannerOf(const Call& call) {
  checkOperandCount(call.op, std::ssize(call.inputs));
  if (isReduction(call.op.family)) return {reductionLayout, executeReduction};
  if (call.op.family == Family::ALONG_AXIS) return {alongAxisLayout, executeAlongAxis};
  if (call.op.family == Family::MATRIX) return {matmulLayout, executeMatmul};
  if (call.op.family == Family::RANDOM) return {randomLayout, executeRandom};
  if (call.op.family == Family::STATELESS) return {randomLayout, executeStateless};
  return {elementwiseLayout, executeElementwise};
}

Condition conditionFrom(const Value& mode) {
  const auto number = mode.as<double>();
  constexpr auto kLast = static_cast<int>(Condition::kNotFinite);
  const bool isKnown = number >= 0 && number <= kLast && number == std::floor(number);
  if (!isKnown) fail(OPNUM_INVALID_ARGUMENT, "mode is ", number, "; the modes are 0 to ", kLast);
  return static_cast<Condition>(number);
}

}  // namespace

Layout resultLayout(const Call& call) { return plannerOf(call).layout(call); }

void execute(const Backend& backend, const Call& call, const ArrayView& z) {
  plannerOf(call).execute(backend, call, z);
}

Tensor evaluate(const Backend& backend, const Call& call) {
  Tensor result(backend, resultLayout(call));
  execute(backend, call, result.view());
  return result;
}

ParameterValues readParameters(const Call& call, DType dtype, DType computeType) {
  const ParameterSpec& spec = call.op.parameters;
  const ParameterList& given = call.parameters;
  ParameterValues result;
  result.dtype = dtype;
  if (spec.count == 0) return result;

  if (given.count < 0) fail(OPNUM_INVALID_ARGUMENT, "paramCount is negative: ", given.count);
  if (given.count < spec.requiredCount) {
    fail(OPNUM_INVALID_ARGUMENT, "too few parameters: it needs ", spec.requiredCount, " (",
         spec.names, ") and got ", given.count);
  }
  if (given.count == 0) return result;
  if (given.values == nullptr) fail(OPNUM_INVALID_ARGUMENT, "params is null");
  const DType givenType = dtypeFromCode(given.dtypeCode, "paramType");
  for (int i = 0; i < std::min<int>(spec.count, given.count); ++i) {
    const Value value(static_cast<const std::byte*>(given.values) + (i * sizeOf(givenType)),
                      givenType);
    if (i == spec.modeIndex) {
      result.condition = conditionFrom(value);
    } else {
      result.values[i] = value.castTo(dtype).castTo(computeType);
    }
  }
  return result;
}

}  // namespace opnum
