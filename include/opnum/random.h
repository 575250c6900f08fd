/* Random numbers. No value depends on the thread count or the instruction set. */
#ifndef OPNUM_RANDOM_H
#define OPNUM_RANDOM_H

#include "opnum/types.h"

OPNUM_BEGIN_C

/* The state of ND4J's RandomGenerator. It is the caller's, and not to be shared between threads. */
typedef struct opnumRandomState {
  uint64_t root;
  uint64_t node;
} opnumRandomState;

/* As Java's setSeed, and as setStates: a root of 0 takes the clock, and a node of 0 a default. */
OPNUM_API opnumStatus opnumRandomSeed(opnumRandomState* state, int64_t seed);
OPNUM_API opnumStatus opnumRandomSetStates(opnumRandomState* state, uint64_t root, uint64_t node);

/* ND4J's random family, with no input, one or two. Each call that succeeds advances the state by
 * z's length. An optional input may be z itself, which means that there is none. */
OPNUM_API opnumStatus opnumExecRandom(opnumContext* context, int32_t opNum, opnumRandomState* state,
                                      void* z, const int64_t* zShapeInfo, const void* params,
                                      int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecRandom2(opnumContext* context, int32_t opNum,
                                       opnumRandomState* state, const void* x,
                                       const int64_t* xShapeInfo, void* z,
                                       const int64_t* zShapeInfo, const void* params,
                                       int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecRandom3(opnumContext* context, int32_t opNum,
                                       opnumRandomState* state, const void* x,
                                       const int64_t* xShapeInfo, const void* y,
                                       const int64_t* yShapeInfo, void* z,
                                       const int64_t* zShapeInfo, const void* params,
                                       int32_t paramType, int32_t paramCount);

/* TensorFlow's Philox streams. z's element i, counted row-major, is element offset + i of the
 * stream. */
OPNUM_API opnumStatus opnumExecStateless(opnumContext* context, int32_t opNum, int64_t seed0,
                                         int64_t seed1, int64_t offset, void* z,
                                         const int64_t* zShapeInfo, const void* params,
                                         int32_t paramType, int32_t paramCount);

OPNUM_END_C

#endif
