/* opnum's C interface.
 *
 * No call throws, prints or ends the process, and a call that refuses has written nothing. Any
 * thread may call at any time. Inputs may have any strides, and broadcast to z's shape as in NumPy.
 * An input that overlaps z is read as if copied first. The caller answers for the sizes of its
 * buffers: opnumDescribeShapeInfo tells which bytes a shapeInfo addresses.
 *
 * `params` points at `paramCount` values of dtype `paramType`. Surplus ones are ignored, and
 * neither `params` nor `paramType` is looked at if the op takes none.
 */
#ifndef OPNUM_NATIVE_OPS_H
#define OPNUM_NATIVE_OPS_H

#include "opnum/arrays.h"
#include "opnum/devices.h"
#include "opnum/graph.h"
#include "opnum/graph_builder.h"
#include "opnum/graph_strings.h"
#include "opnum/named_ops.h"
#include "opnum/npy.h"
#include "opnum/ops.h"
#include "opnum/random.h"
#include "opnum/selection.h"
#include "opnum/shape_info.h"
#include "opnum/types.h"

#define OPNUM_VERSION "0.1.0"

OPNUM_BEGIN_C

/* ---- The library ---- */

OPNUM_API const char* opnumVersion(void);

/* Why this thread's latest failing call failed. Valid until its next one. */
OPNUM_API const char* opnumLastErrorMessage(void);

/* That message without the op or file that it starts by naming, so that a binding can name its own
 * function instead. */
OPNUM_API const char* opnumLastErrorCause(void);

/* The errno behind that failure, if its status was OPNUM_IO_ERROR, and else 0. */
OPNUM_API int32_t opnumLastSystemError(void);

/* The instruction set in use: "avx512", "avx2", "baseline" or "neon". It starts as the best that
 * the processor has, but no higher than the environment variable OPNUM_ISA. */
OPNUM_API opnumStatus opnumGetInstructionSet(const char** name);
/* Fails with OPNUM_UNSUPPORTED if the processor lacks it. */
OPNUM_API opnumStatus opnumSetInstructionSet(const char* name);

/* The default thread limit. Setting 0 restores the first one: OPNUM_NUM_THREADS, else
 * OMP_NUM_THREADS, else the processors that the process may use. */
OPNUM_API int32_t opnumGetNumThreads(void);
OPNUM_API opnumStatus opnumSetNumThreads(int32_t count);

OPNUM_API opnumStatus opnumContextCreate(opnumContext** context);
OPNUM_API void opnumContextDestroy(opnumContext* context);
/* With 1, work runs on the caller and starts no thread. With 0, the default limit applies. */
OPNUM_API opnumStatus opnumContextSetNumThreads(opnumContext* context, int32_t count);

/* Uninitialised memory on the context's device, aligned to 64 bytes. */
OPNUM_API opnumStatus opnumAllocate(opnumContext* context, int64_t bytes, void** memory);
OPNUM_API void opnumFree(opnumContext* context, void* memory);
/* Gives back the memory that is kept for reuse: the host's large blocks, and what is idle in the
 * pool of each GPU, for which it waits. */
OPNUM_API void opnumFreeCachedMemory(void);

/* ---- The catalogue ---- */

typedef struct opnumOpInfo {
  int32_t family;
  int32_t number;
  int32_t operandCount;
  int32_t requiredParamCount;
  int32_t isReduction;
  uint64_t dtypes; /* bit `code` is set for each dtype that x may have */
  const char* familyName;
  const char* name;
  const char* functor;
  const char* parameters;
} opnumOpInfo;

OPNUM_API int32_t opnumOpCount(void);
OPNUM_API opnumStatus opnumOpAt(int32_t index, opnumOpInfo* info);
OPNUM_API opnumStatus opnumFindOp(const char* familyName, int32_t opNum, opnumOpInfo* info);
/* By "tanh", "scalar.add" or "transform_strict.29". A bare name prefers the pairwise families. */
OPNUM_API opnumStatus opnumFindOpByName(const char* name, opnumOpInfo* info);

/* ---- Ops by family, with ND4J's dtype rules: nothing is promoted ---- */

/* z has x's dtype. For abs, real and imag of a complex x, it may have that of x's parts. */
OPNUM_API opnumStatus opnumExecTransformSame(opnumContext* context, int32_t opNum, const void* x,
                                             const int64_t* xShapeInfo, void* z,
                                             const int64_t* zShapeInfo, const void* params,
                                             int32_t paramType, int32_t paramCount);
/* z has any float dtype, or a complex one. */
OPNUM_API opnumStatus opnumExecTransformFloat(opnumContext* context, int32_t opNum, const void* x,
                                              const int64_t* xShapeInfo, void* z,
                                              const int64_t* zShapeInfo, const void* params,
                                              int32_t paramType, int32_t paramCount);
/* z has x's dtype, which is not an integer or bool. */
OPNUM_API opnumStatus opnumExecTransformStrict(opnumContext* context, int32_t opNum, const void* x,
                                               const int64_t* xShapeInfo, void* z,
                                               const int64_t* zShapeInfo, const void* params,
                                               int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecTransformBool(opnumContext* context, int32_t opNum, const void* x,
                                             const int64_t* xShapeInfo, void* z,
                                             const int64_t* zShapeInfo, const void* params,
                                             int32_t paramType, int32_t paramCount);
/* Op 0 casts, or copies: z has any dtype. */
OPNUM_API opnumStatus opnumExecTransformAny(opnumContext* context, int32_t opNum, const void* x,
                                            const int64_t* xShapeInfo, void* z,
                                            const int64_t* zShapeInfo, const void* params,
                                            int32_t paramType, int32_t paramCount);

/* y has one element, of x's dtype. */
OPNUM_API opnumStatus opnumExecScalar(opnumContext* context, int32_t opNum, const void* x,
                                      const int64_t* xShapeInfo, const void* y,
                                      const int64_t* yShapeInfo, void* z, const int64_t* zShapeInfo,
                                      const void* params, int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecScalarBool(opnumContext* context, int32_t opNum, const void* x,
                                          const int64_t* xShapeInfo, const void* y,
                                          const int64_t* yShapeInfo, void* z,
                                          const int64_t* zShapeInfo, const void* params,
                                          int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecScalarInt(opnumContext* context, int32_t opNum, const void* x,
                                         const int64_t* xShapeInfo, const void* y,
                                         const int64_t* yShapeInfo, void* z,
                                         const int64_t* zShapeInfo, const void* params,
                                         int32_t paramType, int32_t paramCount);

/* y has one element for each sub-array that spans `dims`, in row-major order. */
OPNUM_API opnumStatus opnumExecScalarTad(opnumContext* context, int32_t opNum, const void* x,
                                         const int64_t* xShapeInfo, const void* y,
                                         const int64_t* yShapeInfo, void* z,
                                         const int64_t* zShapeInfo, const int32_t* dims,
                                         int32_t dimCount, const void* params, int32_t paramType,
                                         int32_t paramCount);
OPNUM_API opnumStatus opnumExecScalarBoolTad(opnumContext* context, int32_t opNum, const void* x,
                                             const int64_t* xShapeInfo, const void* y,
                                             const int64_t* yShapeInfo, void* z,
                                             const int64_t* zShapeInfo, const int32_t* dims,
                                             int32_t dimCount, const void* params,
                                             int32_t paramType, int32_t paramCount);

/* y has x's dtype. */
OPNUM_API opnumStatus opnumExecPairwiseTransform(opnumContext* context, int32_t opNum,
                                                 const void* x, const int64_t* xShapeInfo,
                                                 const void* y, const int64_t* yShapeInfo, void* z,
                                                 const int64_t* zShapeInfo, const void* params,
                                                 int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecPairwiseTransformBool(opnumContext* context, int32_t opNum,
                                                     const void* x, const int64_t* xShapeInfo,
                                                     const void* y, const int64_t* yShapeInfo,
                                                     void* z, const int64_t* zShapeInfo,
                                                     const void* params, int32_t paramType,
                                                     int32_t paramCount);
OPNUM_API opnumStatus opnumExecPairwiseTransformInt(opnumContext* context, int32_t opNum,
                                                    const void* x, const int64_t* xShapeInfo,
                                                    const void* y, const int64_t* yShapeInfo,
                                                    void* z, const int64_t* zShapeInfo,
                                                    const void* params, int32_t paramType,
                                                    int32_t paramCount);

/* y spans the axes `dims` of z: for a matrix, {1} applies a row vector and {0} a column vector.
 * With no dims, y broadcasts as in NumPy. */
OPNUM_API opnumStatus opnumExecBroadcast(opnumContext* context, int32_t opNum, const void* x,
                                         const int64_t* xShapeInfo, const void* y,
                                         const int64_t* yShapeInfo, void* z,
                                         const int64_t* zShapeInfo, const int32_t* dims,
                                         int32_t dimCount, const void* params, int32_t paramType,
                                         int32_t paramCount);
OPNUM_API opnumStatus opnumExecBroadcastBool(opnumContext* context, int32_t opNum, const void* x,
                                             const int64_t* xShapeInfo, const void* y,
                                             const int64_t* yShapeInfo, void* z,
                                             const int64_t* zShapeInfo, const int32_t* dims,
                                             int32_t dimCount, const void* params,
                                             int32_t paramType, int32_t paramCount);
OPNUM_API opnumStatus opnumExecBroadcastInt(opnumContext* context, int32_t opNum, const void* x,
                                            const int64_t* xShapeInfo, const void* y,
                                            const int64_t* yShapeInfo, void* z,
                                            const int64_t* zShapeInfo, const int32_t* dims,
                                            int32_t dimCount, const void* params, int32_t paramType,
                                            int32_t paramCount);

/* All three have one dtype, except that the condition of `where` may be bool. */
OPNUM_API opnumStatus opnumExecTernary(opnumContext* context, int32_t opNum, const void* x,
                                       const int64_t* xShapeInfo, const void* y,
                                       const int64_t* yShapeInfo, const void* w,
                                       const int64_t* wShapeInfo, void* z,
                                       const int64_t* zShapeInfo, const void* params,
                                       int32_t paramType, int32_t paramCount);

/* z lacks the axes `dims`, or has them with size 1. No dims reduces nothing. */
OPNUM_API opnumStatus opnumExecReduceSame(opnumContext* context, int32_t opNum, const void* x,
                                          const int64_t* xShapeInfo, void* z,
                                          const int64_t* zShapeInfo, const int32_t* dims,
                                          int32_t dimCount, const void* params, int32_t paramType,
                                          int32_t paramCount);
OPNUM_API opnumStatus opnumExecReduceFloat(opnumContext* context, int32_t opNum, const void* x,
                                           const int64_t* xShapeInfo, void* z,
                                           const int64_t* zShapeInfo, const int32_t* dims,
                                           int32_t dimCount, const void* params, int32_t paramType,
                                           int32_t paramCount);
OPNUM_API opnumStatus opnumExecReduceBool(opnumContext* context, int32_t opNum, const void* x,
                                          const int64_t* xShapeInfo, void* z,
                                          const int64_t* zShapeInfo, const int32_t* dims,
                                          int32_t dimCount, const void* params, int32_t paramType,
                                          int32_t paramCount);
OPNUM_API opnumStatus opnumExecReduceLong(opnumContext* context, int32_t opNum, const void* x,
                                          const int64_t* xShapeInfo, void* z,
                                          const int64_t* zShapeInfo, const int32_t* dims,
                                          int32_t dimCount, const void* params, int32_t paramType,
                                          int32_t paramCount);
/* An index counts row-major over the axes `dims`. z is int64, or int32 where that holds them. */
OPNUM_API opnumStatus opnumExecIndexReduce(opnumContext* context, int32_t opNum, const void* x,
                                           const int64_t* xShapeInfo, void* z,
                                           const int64_t* zShapeInfo, const int32_t* dims,
                                           int32_t dimCount, const void* params, int32_t paramType,
                                           int32_t paramCount);
/* ND4J's biasCorrected is the one parameter. */
OPNUM_API opnumStatus opnumExecSummaryStats(opnumContext* context, int32_t opNum, const void* x,
                                            const int64_t* xShapeInfo, void* z,
                                            const int64_t* zShapeInfo, const int32_t* dims,
                                            int32_t dimCount, const void* params, int32_t paramType,
                                            int32_t paramCount);
/* y broadcasts with x, or has just the axes `dims` and so meets every sub-array of x. */
OPNUM_API opnumStatus opnumExecReduce3(opnumContext* context, int32_t opNum, const void* x,
                                       const int64_t* xShapeInfo, const void* y,
                                       const int64_t* yShapeInfo, void* z,
                                       const int64_t* zShapeInfo, const int32_t* dims,
                                       int32_t dimCount, const void* params, int32_t paramType,
                                       int32_t paramCount);
/* z[j, k] comes from sub-array j of x and sub-array k of y. */
OPNUM_API opnumStatus opnumExecReduce3All(opnumContext* context, int32_t opNum, const void* x,
                                          const int64_t* xShapeInfo, const void* y,
                                          const int64_t* yShapeInfo, void* z,
                                          const int64_t* zShapeInfo, const int32_t* dims,
                                          int32_t dimCount, const void* params, int32_t paramType,
                                          int32_t paramCount);

/* Softmax, running sums and the like. z has x's shape. */
OPNUM_API opnumStatus opnumExecAlongAxis(opnumContext* context, int32_t opNum, const void* x,
                                         const int64_t* xShapeInfo, void* z,
                                         const int64_t* zShapeInfo, int32_t axis,
                                         const void* params, int32_t paramType, int32_t paramCount);

/* As NumPy's matmul: leading axes broadcast, and an operand of rank 1 is a vector. */
OPNUM_API opnumStatus opnumMatmul(opnumContext* context, const void* x, const int64_t* xShapeInfo,
                                  const void* y, const int64_t* yShapeInfo, void* z,
                                  const int64_t* zShapeInfo);

/* ---- Any op through one entry point, for bindings ---- */

typedef struct opnumOperand {
  const void* data;
  const int64_t* shapeInfo;
  /* A number written in the program, as the 2 of x * 2. It has one element, and takes the dtype
   * of the other operands unless it is of a higher kind. */
  int32_t isLiteral;
} opnumOperand;

enum opnumCallFlag {
  /* Operands may differ in dtype. They meet in opnumResultType, or in float64 where the op takes
   * no integers, and z may have any dtype of the result's kind or a higher one. */
  OPNUM_PROMOTE = 1,
  /* opnumCallResult keeps reduced axes, with size 1. */
  OPNUM_KEEP_DIMS = 2,
  /* A reduce3 op runs as in opnumExecReduce3All. */
  OPNUM_ALL_PAIRS = 4
};

typedef struct opnumCall {
  int32_t family;
  int32_t opNum;
  int32_t flags;
  int32_t operandCount;
  const opnumOperand* operands;
  const int32_t* dims;
  const void* params;
  int32_t dimCount;
  int32_t paramType;
  int32_t paramCount;
  /* The random family advances it. For the stateless one it is the seed pair, and stays. */
  opnumRandomState* state;
  int64_t offset; /* into a stateless stream */
} opnumCall;

/* The shapeInfo of a dense array that suits the call's result. Its axes lie in memory in the
 * order of the operands', where those agree. */
OPNUM_API opnumStatus opnumCallResult(const opnumCall* call, int64_t* zShapeInfo);
OPNUM_API opnumStatus opnumExec(opnumContext* context, const opnumCall* call, void* z,
                                const int64_t* zShapeInfo);

OPNUM_END_C

#endif
