/* ND4J's custom ops, one call at a time. docs/named_ops.md lists them with their arguments. */
#ifndef OPNUM_NAMED_OPS_H
#define OPNUM_NAMED_OPS_H

#include "opnum/arrays.h"
#include "opnum/types.h"

OPNUM_BEGIN_C

/* ND4J's T, I, B and D arguments. */
typedef struct opnumArguments {
  const double* floats;
  const int64_t* integers;
  const uint8_t* bools;
  const int32_t* dtypes;
  int32_t floatCount;
  int32_t integerCount;
  int32_t boolCount;
  int32_t dtypeCount;
} opnumArguments;

typedef struct opnumNamedCall {
  const char* name; /* or an alias; if null, `hash` picks the op */
  int64_t hash;
  const opnumArray* inputs; /* only read */
  int32_t inputCount;
  opnumArguments arguments;
} opnumNamedCall;

/* ND4J's number for the op of that name, whether or not there is one. 0 for a null name. */
OPNUM_API int64_t opnumNamedOpHash(const char* name);

OPNUM_API int32_t opnumNamedOpCount(void);
/* The canonical name, or null if the index is out of range. */
OPNUM_API const char* opnumNamedOpName(int32_t index);

/* Sets *count to the number of results, and describes up to `capacity` of them as dense row-major
 * arrays, each in OPNUM_MAX_SHAPE_INFO_LENGTH values of `shapeInfos`. An input's data may be null
 * unless it decides a shape, as a list of axes does. */
OPNUM_API opnumStatus opnumNamedOpResults(opnumContext* context, const opnumNamedCall* call,
                                          int64_t* shapeInfos, int32_t capacity, int32_t* count);

/* Computes the first `outputCount` results. An output has its result's shape, any strides, and a
 * dtype of that result's kind or a higher one. It may overlap the inputs. matmul reads its output
 * first, unless its beta is 0. */
OPNUM_API opnumStatus opnumExecNamedOp(opnumContext* context, const opnumNamedCall* call,
                                       const opnumArray* outputs, int32_t outputCount);

OPNUM_END_C

#endif
