/* Joining, sorting and moving parts of arrays.
 *
 * A sub-array (ND4J's TAD) spans the axes `dims`. There is one for each index of the other axes,
 * and they are numbered row-major from 0. Lists of indexes are in the host's memory.
 */
#ifndef OPNUM_ARRAYS_H
#define OPNUM_ARRAYS_H

#include "opnum/types.h"

OPNUM_BEGIN_C

typedef struct opnumArray {
  void* data;
  const int64_t* shapeInfo;
} opnumArray;

/* A dense array that a call has allocated. Free its data with opnumFree and the call's context. */
typedef struct opnumNewArray {
  void* data;
  int64_t shapeInfo[68]; /* OPNUM_MAX_SHAPE_INFO_LENGTH */
} opnumNewArray;

/* The inputs are only read. z may have any dtype of their kind or a higher one; opnumConcatResult
 * gives the one in which they meet. */
OPNUM_API opnumStatus opnumConcatResult(const opnumArray* inputs, int32_t inputCount, int32_t axis,
                                        int64_t* zShapeInfo);
OPNUM_API opnumStatus opnumConcat(opnumContext* context, const opnumArray* inputs,
                                  int32_t inputCount, int32_t axis, void* z,
                                  const int64_t* zShapeInfo);

/* Element i of the dense vector z becomes start + i * step. Those two are in the host's memory, and
 * have z's dtype: float64, or int64 or uint64, which wrap. */
OPNUM_API opnumStatus opnumFillRange(opnumContext* context, const void* start, const void* step,
                                     void* z, const int64_t* zShapeInfo);

/* As opnumAllocate, but all bytes are 0. A large block on the host takes memory only as it is used.
 */
OPNUM_API opnumStatus opnumAllocateZeros(opnumContext* context, int64_t bytes, void** memory);

/* Sorts each sub-array in place, row-major. NaN goes last in either direction. */
OPNUM_API opnumStatus opnumSort(opnumContext* context, void* x, const int64_t* xShapeInfo,
                                const int32_t* dims, int32_t dimCount, int32_t descending);

/* The same, and `values`, of the same shape and any dtype, move with their keys. It is stable. */
OPNUM_API opnumStatus opnumSortByKey(opnumContext* context, void* keys,
                                     const int64_t* keysShapeInfo, void* values,
                                     const int64_t* valuesShapeInfo, const int32_t* dims,
                                     int32_t dimCount, int32_t descending);

/* Sub-array k of z becomes sub-array indexes[k] of x. */
OPNUM_API opnumStatus opnumPullRows(opnumContext* context, const void* x, const int64_t* xShapeInfo,
                                    void* z, const int64_t* zShapeInfo, const int64_t* indexes,
                                    int64_t indexCount, const int32_t* dims, int32_t dimCount);

enum opnumScatterOp {
  OPNUM_SCATTER_ADD = 0,
  OPNUM_SCATTER_SUBTRACT = 1,
  OPNUM_SCATTER_MULTIPLY = 2,
  OPNUM_SCATTER_DIVIDE = 3,
  OPNUM_SCATTER_REVERSE_SUBTRACT = 4,
  OPNUM_SCATTER_REVERSE_DIVIDE = 5,
  OPNUM_SCATTER_COPY = 6
};

/* For k ascending, sub-array indexes[k] of x is combined in place with sub-array k of y. */
OPNUM_API opnumStatus opnumScatterUpdate(opnumContext* context, int32_t scatterOp, void* x,
                                         const int64_t* xShapeInfo, const void* y,
                                         const int64_t* yShapeInfo, const int64_t* indexes,
                                         int64_t indexCount, const int32_t* dims, int32_t dimCount);

/* In each array, for k ascending, sub-array k swaps with sub-array map[k], unless that is negative.
 * With no dims, the sub-arrays are the slices along each array's first axis. */
OPNUM_API opnumStatus opnumShuffle(opnumContext* context, const opnumArray* arrays,
                                   int32_t arrayCount, const int64_t* map, int64_t mapLength,
                                   const int32_t* dims, int32_t dimCount);

/* The mean of arrays of one shape and dtype goes to z, unless zShapeInfo is null, and also to each
 * of them if `propagate` is not 0. */
OPNUM_API opnumStatus opnumAverage(opnumContext* context, const opnumArray* arrays,
                                   int32_t arrayCount, void* z, const int64_t* zShapeInfo,
                                   int32_t propagate);

/* Adds their sum to z. */
OPNUM_API opnumStatus opnumAccumulate(opnumContext* context, const opnumArray* inputs,
                                      int32_t inputCount, void* z, const int64_t* zShapeInfo);

OPNUM_END_C

#endif
