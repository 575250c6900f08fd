/* ONNX models, and graphs saved by ND4J's SameDiff (FlatGraph files). A loaded graph never changes,
 * so any number of threads may run it at once. Its strings and shapes live as long as it does. */
#ifndef OPNUM_GRAPH_H
#define OPNUM_GRAPH_H

#include "opnum/arrays.h"
#include "opnum/types.h"

OPNUM_BEGIN_C

typedef struct opnumGraph opnumGraph;

/* Its content tells the format. The file is checked whole, and nothing of `bytes` is kept. An ONNX
 * model with weights in other files needs its path. */
OPNUM_API opnumStatus opnumGraphLoad(const void* bytes, int64_t size, opnumGraph** graph);
OPNUM_API opnumStatus opnumGraphLoadFile(const char* path, opnumGraph** graph);
OPNUM_API void opnumGraphDestroy(opnumGraph* graph);

/* A loaded graph gives back the very bytes that it came from, but with any weights from other files
 * among them. `bytes` has room for
 * opnumGraphFileSize of them. A file is written under a temporary name and then renamed, so a
 * failure leaves any old one whole. */
OPNUM_API int64_t opnumGraphFileSize(const opnumGraph* graph);
OPNUM_API opnumStatus opnumGraphSave(const opnumGraph* graph, void* bytes, int64_t size);
OPNUM_API opnumStatus opnumGraphSaveFile(const opnumGraph* graph, const char* path);

/* "onnx", "nd4j", or "opnum" for opnum's extension of ND4J's format. */
OPNUM_API const char* opnumGraphFormat(const opnumGraph* graph);

/* 0 for ND4J's own format, and else the version of opnum's, or ONNX's IR version. */
OPNUM_API int32_t opnumGraphFormatVersion(const opnumGraph* graph);

enum opnumVariableKind {
  OPNUM_VARIABLE_INPUT = 0,   /* a placeholder */
  OPNUM_VARIABLE_STORED = 1,  /* a weight or a constant */
  OPNUM_VARIABLE_COMPUTED = 2 /* a node's result */
};

typedef struct opnumVariableInfo {
  const char* name;
  int32_t kind;
  int32_t dtype;        /* 0 if it is none of opnum's */
  int32_t rank;         /* -1 if the file does not say */
  int32_t isOutput;     /* listed as one; in a file without such a list, read by no node */
  const int64_t* shape; /* -1 is a free size */
} opnumVariableInfo;

typedef struct opnumNodeInfo {
  const char* name;
  const char* opName;
  int32_t isSupported;
  int32_t inputCount;
  int32_t outputCount;
  const int32_t* inputs; /* indexes of variables */
  const int32_t* outputs;
} opnumNodeInfo;

/* The counts are 0 for a null graph. */
OPNUM_API int32_t opnumGraphVariableCount(const opnumGraph* graph);
OPNUM_API int32_t opnumGraphNodeCount(const opnumGraph* graph);
OPNUM_API opnumStatus opnumGraphVariable(const opnumGraph* graph, int32_t index,
                                         opnumVariableInfo* info);
OPNUM_API opnumStatus opnumGraphNode(const opnumGraph* graph, int32_t index, opnumNodeInfo* info);

/* The name that the file gives to a free size of a variable, such as "batch". Else null. */
OPNUM_API const char* opnumGraphAxisName(const opnumGraph* graph, int32_t variable, int32_t axis);

/* The variables that are outputs, in an ONNX model's own order. The index of one that is out of
 * range is -1. */
OPNUM_API int32_t opnumGraphOutputCount(const opnumGraph* graph);
OPNUM_API int32_t opnumGraphOutputVariable(const opnumGraph* graph, int32_t output);

typedef struct opnumGraphInput {
  const char* name;
  const void* data;
  const int64_t* shapeInfo;
} opnumGraphInput;

/* The outputs of one run. They share no memory with the graph, the inputs or each other. */
typedef struct opnumGraphResult opnumGraphResult;

/* Runs the nodes that the named variables need, and no others. An input of another dtype than its
 * placeholder's is converted, unless that would lower its kind (float to integer, say). */
OPNUM_API opnumStatus opnumGraphRun(opnumContext* context, const opnumGraph* graph,
                                    const opnumGraphInput* inputs, int32_t inputCount,
                                    const char* const* outputNames, int32_t outputCount,
                                    opnumGraphResult** result);

/* Ways to make a run faster. None changes an element-wise result. */
enum opnumPass {
  OPNUM_PASS_FOLD_CONSTANTS = 1,
  OPNUM_PASS_MERGE_COMMON = 2,
  OPNUM_PASS_REMOVE_DEAD = 4,
  OPNUM_PASS_VIEWS = 8,
  OPNUM_PASS_FUSE = 16,
  OPNUM_PASS_BLOCK = 32, /* connected steps run a few rows at a time, within the cache */
  OPNUM_ALL_PASSES = -1
};

/* One step of a plan. Its pointers last as long as the prepared run, or the call to onStep. */
typedef struct opnumStepInfo {
  const char* summary;  /* as in "matmul > (add tanh)": fused ops are in brackets */
  const int32_t* nodes; /* indexes of those that it serves */
  int32_t nodeCount;
  int64_t blockCount;
  int64_t resultBytes; /* that it leaves for later steps, or for the caller */
  int64_t liveBytes;   /* of workspace that is in use meanwhile */
  int64_t nanoseconds; /* that it took, or 0 if it has not run */
} opnumStepInfo;

#define OPNUM_DEFAULT_MAX_ITERATIONS 100000000

/* Clear it, set `size` to its sizeof, and then set what you need: 0 is always the default. */
typedef struct opnumRunOptions {
  int32_t size;
  int32_t skippedPasses;
  uint64_t seed;         /* of the random nodes; by default, a new one for each run */
  int64_t maxBytes;      /* beyond the graph and its inputs; by default, the machine's memory */
  int64_t maxIterations; /* of all loops together */
  /* Both are called on the caller's thread, between steps. A result other than 0 ends the run with
   * OPNUM_CANCELLED, which may leave outputs partly written. */
  int32_t (*shouldStop)(void* user);
  void (*onStep)(void* user, const opnumStepInfo* step);
  void* user;
} opnumRunOptions;

/* With a null shapeInfo, the run allocates it. Otherwise it is the caller's array, of the output's
 * shape and of its kind or a higher one. It may overlap inputs, which are read as if copied first.
 */
typedef struct opnumGraphOutput {
  const char* name;
  void* data;
  const int64_t* shapeInfo;
} opnumGraphOutput;

/* `options` may be null, and so may `result` if the caller gives every output. */
OPNUM_API opnumStatus opnumGraphRunWith(opnumContext* context, const opnumGraph* graph,
                                        const opnumGraphInput* inputs, int32_t inputCount,
                                        const opnumGraphOutput* outputs, int32_t outputCount,
                                        const opnumRunOptions* options, opnumGraphResult** result);

/* Output `index`, in the order asked for. One that the run allocated is dense and row-major, and
 * valid until the result goes. */
OPNUM_API opnumStatus opnumGraphResultGet(const opnumGraphResult* result, int32_t index,
                                          void** data, const int64_t** shapeInfo);
OPNUM_API void opnumGraphResultDestroy(opnumGraphResult* result);

/* A run that is planned once for inputs of given layouts, and owns its working memory. One thread
 * at a time may use it. It keeps the graph alive, but the context must outlive it. */
typedef struct opnumPreparedRun opnumPreparedRun;

/* The inputs' data is not looked at. */
OPNUM_API opnumStatus opnumGraphPrepare(opnumContext* context, const opnumGraph* graph,
                                        const opnumGraphInput* inputs, int32_t inputCount,
                                        const char* const* outputNames, int32_t outputCount,
                                        const opnumRunOptions* options,
                                        opnumPreparedRun** prepared);
OPNUM_API void opnumPreparedDestroy(opnumPreparedRun* prepared);

/* That of a dense row-major array. It is null if the plan depends on the inputs' values: through
 * control flow, or a shape that is computed from them. */
OPNUM_API opnumStatus opnumPreparedOutput(const opnumPreparedRun* prepared, int32_t index,
                                          const int64_t** shapeInfo);

/* The count is 0 if the plan depends on the inputs' values. */
OPNUM_API int32_t opnumPreparedStepCount(const opnumPreparedRun* prepared);
OPNUM_API opnumStatus opnumPreparedStep(const opnumPreparedRun* prepared, int32_t index,
                                        opnumStepInfo* info);

/* There is an entry for each input and output, in the order in which they were prepared. A seed of
 * 0 is the options'. If the outputs are as opnumPreparedOutput describes them, and overlap nothing,
 * the call neither allocates nor locks, once each of its threads has run it before. Sorting, and
 * random nodes that read an input, are the exceptions. */
OPNUM_API opnumStatus opnumPreparedExecute(opnumPreparedRun* prepared, const void* const* inputs,
                                           const opnumArray* outputs, uint64_t seed);

/* Succeeds only if runs on chunks of the inputs, whatever their elements, give the chunks of the
 * whole run's outputs. Input i is cut along inputAxes[i], into chunks of the listed lengths, or
 * goes whole to each run if that is -1. Its data may be null unless its elements decide a shape.
 *
 * For each output it gives the axis along which the chunks join, and in OPNUM_MAX_SHAPE_INFO_LENGTH
 * values the whole's shapeInfo. A graph with control flow is OPNUM_UNSUPPORTED. */
OPNUM_API opnumStatus opnumGraphCheckChunks(const opnumGraph* graph, const opnumGraphInput* inputs,
                                            const int32_t* inputAxes, int32_t inputCount,
                                            const int64_t* chunkLengths, int32_t lengthCount,
                                            const char* const* outputNames, int32_t outputCount,
                                            int32_t* outputAxes, int64_t* outputShapeInfos);

OPNUM_END_C

#endif
