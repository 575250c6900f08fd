/* Dtypes, shapeInfo and views. Each `result` has room for OPNUM_MAX_SHAPE_INFO_LENGTH values, or
 * for OPNUM_SHAPE_INFO_LENGTH of the result's rank where the caller knows it. */
#ifndef OPNUM_SHAPE_INFO_H
#define OPNUM_SHAPE_INFO_H

#include "opnum/types.h"

OPNUM_BEGIN_C

/* The name ("float32") and the size in bytes; null and 0 for an unknown code. */
OPNUM_API const char* opnumDtypeName(int32_t dtype);
OPNUM_API int32_t opnumDtypeSize(int32_t dtype);

/* The dtype in which two others meet: the Array API's table, extended across kinds. */
OPNUM_API opnumStatus opnumResultType(int32_t first, int32_t second, int32_t* result);

/* Null `strides` gives a dense row-major layout. */
OPNUM_API opnumStatus opnumMakeShapeInfo(int32_t dtype, int32_t rank, const int64_t* shape,
                                         const int64_t* strides, int64_t* result);

typedef struct opnumLayout {
  int32_t dtype;
  int32_t rank;
  int64_t length;
  /* The array addresses bytes [firstByte, endByte), counted from its data pointer. Negative
   * strides make firstByte negative. Both are 0 for an empty array. */
  int64_t firstByte;
  int64_t endByte;
  int32_t isRowMajor; /* dense, with the last axis fastest */
  int32_t isColumnMajor;
} opnumLayout;

/* Checks a shapeInfo and tells what it describes. */
OPNUM_API opnumStatus opnumDescribeShapeInfo(const int64_t* shapeInfo, opnumLayout* layout);

/* The shape to which `count` arrays broadcast, as a dense row-major array of the first's dtype. */
OPNUM_API opnumStatus opnumBroadcastShapes(const int64_t* const* shapeInfos, int32_t count,
                                           int64_t* result);

/* Views: each describes the same memory in another way. Negative axes count from the end. */

OPNUM_API opnumStatus opnumViewPermute(const int64_t* shapeInfo, const int32_t* axes,
                                       int32_t axisCount, int64_t* result);

OPNUM_API opnumStatus opnumViewBroadcast(const int64_t* shapeInfo, const int64_t* shape,
                                         int32_t rank, int64_t* result);

/* One size may be -1. Where no strides give the new shape, *isView is 0 and `result` describes a
 * dense row-major copy, which the caller must make. */
OPNUM_API opnumStatus opnumViewReshape(const int64_t* shapeInfo, const int64_t* shape, int32_t rank,
                                       int64_t* result, int32_t* isView);

enum opnumIndexKind {
  OPNUM_INDEX_AT = 0,    /* element `start`; the axis goes away */
  OPNUM_INDEX_SLICE = 1, /* start:stop:step, clamped as in Python. For an open end pass INT64_MIN
                            (before the first element) or INT64_MAX (after the last). */
  OPNUM_INDEX_NEW_AXIS = 2,
  OPNUM_INDEX_ELLIPSIS = 3
};

typedef struct opnumIndex {
  int32_t kind;
  int64_t start;
  int64_t stop;
  int64_t step;
} opnumIndex;

/* The view's data pointer is the array's plus *byteOffset. */
OPNUM_API opnumStatus opnumViewIndex(const int64_t* shapeInfo, const opnumIndex* indexes,
                                     int32_t indexCount, int64_t* result, int64_t* byteOffset);

enum opnumAxisChange {
  OPNUM_EXPAND_AXES = 0,  /* new axes of size 1, at those places in the result */
  OPNUM_SQUEEZE_AXES = 1, /* without those axes, of size 1. OPNUM_ALL_AXES is all of that size */
  OPNUM_FLIP_AXES = 2,    /* backward along those axes, or along OPNUM_ALL_AXES */
  OPNUM_MOVE_AXES = 3     /* the first half of the list goes to the places in the second half */
};

OPNUM_API opnumStatus opnumViewChangeAxes(const int64_t* shapeInfo, int32_t change,
                                          const int32_t* axes, int32_t axisCount, int64_t* result,
                                          int64_t* byteOffset);

OPNUM_END_C

#endif
