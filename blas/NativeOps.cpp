// Entry points that run one op of the catalogue.

#include "blas/request.h"
#include "ops/planners/random.h"
#include "ops/planners/shortcut.h"

using namespace opnum;

namespace {

// Runs `work` on the op that is asked for, and names that op in any refusal.
template <class Work>
opnumStatus withOp(const opnumCall* request, const Work& work) noexcept {
  return guarded([&] {
    nonNull(request, "call");
    const OpInfo& op = findOp(request->family, request->opNum);
    withSubject([&] { return describe(op, (request->flags & OPNUM_PROMOTE) != 0); },
                [&] { work(op); });
  });
}

// Only an element-wise op takes its literals from the host.
void checkPlaces(const Backend& backend, const Call& call, const ArrayView& z) {
  for (size_t i = 0; i < call.inputs.size(); ++i) {
    if (!call.isLiteral(i) || !isElementwise(call.op.family))
      checkPlace(backend, call.inputs[i], kInputNames[i]);
  }
  checkPlace(backend, z, "z");
}

struct Options {
  ParameterList parameters = {};
  const int32_t* dims = nullptr;
  int32_t dimCount = 0;
  int32_t flags = 0;
  opnumRandomState* state = nullptr;
  int64_t offset = 0;
};

opnumStatus exec(opnumContext* context, opnumFamily family, int32_t opNum,
                 std::initializer_list<opnumOperand> operands, void* z, const int64_t* zShapeInfo,
                 const Options& options) {
  const opnumCall call{family,
                       opNum,
                       options.flags,
                       static_cast<int32_t>(operands.size()),
                       operands.begin(),
                       options.dims,
                       options.parameters.values,
                       options.dimCount,
                       options.parameters.dtypeCode,
                       options.parameters.count,
                       options.state,
                       options.offset};
  return opnumExec(context, &call, z, zShapeInfo);
}

}  // namespace

opnumStatus opnumCallResult(const opnumCall* call, int64_t* zShapeInfo) {
  return withOp(call, [&](const OpInfo& op) {
    if (tryShortcutResult(op, *call, nonNull(zShapeInfo, "zShapeInfo"))) return;
    resultLayout(Request(op, *call, false).call).writeShapeInfo(zShapeInfo);
  });
}

opnumStatus opnumExec(opnumContext* context, const opnumCall* call, void* z,
                      const int64_t* zShapeInfo) {
  return withOp(call, [&](const OpInfo& op) {
    const ArrayView output = readArray(z, zShapeInfo, "z");
    const Backend& backend = backendOf(context);
    if (backend.device() == nullptr && tryShortcut(backend, op, *call, output, zShapeInfo)) return;
    const Request request(op, *call, true);
    if (backend.device() != nullptr) checkPlaces(backend, request.call, output);
    execute(backend, request.call, output);
  });
}

opnumStatus opnumMatmul(opnumContext* context, const void* x, const int64_t* xShapeInfo,
                        const void* y, const int64_t* yShapeInfo, void* z,
                        const int64_t* zShapeInfo) {
  return exec(context, OPNUM_MATRIX, opnumMatrixMatmul, {{x, xShapeInfo, 0}, {y, yShapeInfo, 0}}, z,
              zShapeInfo, {});
}

opnumStatus opnumExecAlongAxis(opnumContext* context, int32_t opNum, const void* x,
                               const int64_t* xShapeInfo, void* z, const int64_t* zShapeInfo,
                               int32_t axis, const void* params, int32_t paramType,
                               int32_t paramCount) {
  return exec(context, OPNUM_ALONG_AXIS, opNum, {{x, xShapeInfo, 0}}, z, zShapeInfo,
              {{params, paramType, paramCount}, &axis, 1});
}

opnumStatus opnumExecTernary(opnumContext* context, int32_t opNum, const void* x,
                             const int64_t* xShapeInfo, const void* y, const int64_t* yShapeInfo,
                             const void* w, const int64_t* wShapeInfo, void* z,
                             const int64_t* zShapeInfo, const void* params, int32_t paramType,
                             int32_t paramCount) {
  return exec(context, OPNUM_TERNARY, opNum,
              {{x, xShapeInfo, 0}, {y, yShapeInfo, 0}, {w, wShapeInfo, 0}}, z, zShapeInfo,
              {{params, paramType, paramCount}});
}

opnumStatus opnumExecRandom(opnumContext* context, int32_t opNum, opnumRandomState* state, void* z,
                            const int64_t* zShapeInfo, const void* params, int32_t paramType,
                            int32_t paramCount) {
  return exec(context, OPNUM_RANDOM, opNum, {}, z, zShapeInfo,
              {.parameters = {params, paramType, paramCount}, .state = state});
}

opnumStatus opnumExecRandom2(opnumContext* context, int32_t opNum, opnumRandomState* state,
                             const void* x, const int64_t* xShapeInfo, void* z,
                             const int64_t* zShapeInfo, const void* params, int32_t paramType,
                             int32_t paramCount) {
  return exec(context, OPNUM_RANDOM, opNum, {{x, xShapeInfo, 0}}, z, zShapeInfo,
              {.parameters = {params, paramType, paramCount}, .state = state});
}

opnumStatus opnumExecRandom3(opnumContext* context, int32_t opNum, opnumRandomState* state,
                             const void* x, const int64_t* xShapeInfo, const void* y,
                             const int64_t* yShapeInfo, void* z, const int64_t* zShapeInfo,
                             const void* params, int32_t paramType, int32_t paramCount) {
  return exec(context, OPNUM_RANDOM, opNum, {{x, xShapeInfo, 0}, {y, yShapeInfo, 0}}, z, zShapeInfo,
              {.parameters = {params, paramType, paramCount}, .state = state});
}

opnumStatus opnumExecStateless(opnumContext* context, int32_t opNum, int64_t seed0, int64_t seed1,
                               int64_t offset, void* z, const int64_t* zShapeInfo,
                               const void* params, int32_t paramType, int32_t paramCount) {
  opnumRandomState seed{static_cast<uint64_t>(seed0), static_cast<uint64_t>(seed1)};
  return exec(context, OPNUM_STATELESS, opNum, {}, z, zShapeInfo,
              {.parameters = {params, paramType, paramCount}, .state = &seed, .offset = offset});
}

opnumStatus opnumRandomSetStates(opnumRandomState* state, uint64_t root, uint64_t node) {
  return guarded([&] { *nonNull(state, "state") = randomStateFrom(root, node); });
}

opnumStatus opnumRandomSeed(opnumRandomState* state, int64_t seed) {
  const auto root = static_cast<uint64_t>(seed);
  return opnumRandomSetStates(state, root, root ^ 0xFFFFFFFFDEADBEEF);
}

#define OPNUM_ONE_INPUT(name, family)                                                              \
  opnumStatus name(opnumContext* context, int32_t opNum, const void* x, const int64_t* xShapeInfo, \
                   void* z, const int64_t* zShapeInfo, const void* params, int32_t paramType,      \
                   int32_t paramCount) {                                                           \
    return exec(context, family, opNum, {{x, xShapeInfo, 0}}, z, zShapeInfo,                       \
                {{params, paramType, paramCount}});                                                \
  }

OPNUM_ONE_INPUT(opnumExecTransformSame, OPNUM_TRANSFORM_SAME)
OPNUM_ONE_INPUT(opnumExecTransformFloat, OPNUM_TRANSFORM_FLOAT)
OPNUM_ONE_INPUT(opnumExecTransformStrict, OPNUM_TRANSFORM_STRICT)
OPNUM_ONE_INPUT(opnumExecTransformBool, OPNUM_TRANSFORM_BOOL)
OPNUM_ONE_INPUT(opnumExecTransformAny, OPNUM_TRANSFORM_ANY)

#define OPNUM_TWO_INPUTS(name, family)                                                             \
  opnumStatus name(opnumContext* context, int32_t opNum, const void* x, const int64_t* xShapeInfo, \
                   const void* y, const int64_t* yShapeInfo, void* z, const int64_t* zShapeInfo,   \
                   const void* params, int32_t paramType, int32_t paramCount) {                    \
    return exec(context, family, opNum, {{x, xShapeInfo, 0}, {y, yShapeInfo, 0}}, z, zShapeInfo,   \
                {{params, paramType, paramCount}});                                                \
  }

OPNUM_TWO_INPUTS(opnumExecScalar, OPNUM_SCALAR)
OPNUM_TWO_INPUTS(opnumExecScalarBool, OPNUM_SCALAR_BOOL)
OPNUM_TWO_INPUTS(opnumExecScalarInt, OPNUM_SCALAR_INT)
OPNUM_TWO_INPUTS(opnumExecPairwiseTransform, OPNUM_PAIRWISE)
OPNUM_TWO_INPUTS(opnumExecPairwiseTransformBool, OPNUM_PAIRWISE_BOOL)
OPNUM_TWO_INPUTS(opnumExecPairwiseTransformInt, OPNUM_PAIRWISE_INT)

#define OPNUM_ONE_INPUT_WITH_DIMS(name, family)                                                    \
  opnumStatus name(opnumContext* context, int32_t opNum, const void* x, const int64_t* xShapeInfo, \
                   void* z, const int64_t* zShapeInfo, const int32_t* dims, int32_t dimCount,      \
                   const void* params, int32_t paramType, int32_t paramCount) {                    \
    return exec(context, family, opNum, {{x, xShapeInfo, 0}}, z, zShapeInfo,                       \
                {{params, paramType, paramCount}, dims, dimCount});                                \
  }

OPNUM_ONE_INPUT_WITH_DIMS(opnumExecReduceSame, OPNUM_REDUCE_SAME)
OPNUM_ONE_INPUT_WITH_DIMS(opnumExecReduceFloat, OPNUM_REDUCE_FLOAT)
OPNUM_ONE_INPUT_WITH_DIMS(opnumExecReduceBool, OPNUM_REDUCE_BOOL)
OPNUM_ONE_INPUT_WITH_DIMS(opnumExecReduceLong, OPNUM_REDUCE_LONG)
OPNUM_ONE_INPUT_WITH_DIMS(opnumExecIndexReduce, OPNUM_INDEX_REDUCE)
OPNUM_ONE_INPUT_WITH_DIMS(opnumExecSummaryStats, OPNUM_SUMMARY_STATS)

#define OPNUM_TWO_INPUTS_WITH_DIMS(name, family, flags)                                            \
  opnumStatus name(opnumContext* context, int32_t opNum, const void* x, const int64_t* xShapeInfo, \
                   const void* y, const int64_t* yShapeInfo, void* z, const int64_t* zShapeInfo,   \
                   const int32_t* dims, int32_t dimCount, const void* params, int32_t paramType,   \
                   int32_t paramCount) {                                                           \
    return exec(context, family, opNum, {{x, xShapeInfo, 0}, {y, yShapeInfo, 0}}, z, zShapeInfo,   \
                {{params, paramType, paramCount}, dims, dimCount, flags});                         \
  }

OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecBroadcast, OPNUM_BROADCAST, 0)
OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecBroadcastBool, OPNUM_BROADCAST_BOOL, 0)
OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecBroadcastInt, OPNUM_BROADCAST_INT, 0)
OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecScalarTad, OPNUM_SCALAR, 0)
OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecScalarBoolTad, OPNUM_SCALAR_BOOL, 0)
OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecReduce3, OPNUM_REDUCE3, 0)
OPNUM_TWO_INPUTS_WITH_DIMS(opnumExecReduce3All, OPNUM_REDUCE3, OPNUM_ALL_PAIRS)
