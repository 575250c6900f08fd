/* Graphs saved by ND4J's SameDiff (FlatGraph files). A loaded graph never changes, so any number
 * of threads may run it at once. Its strings and shapes live as long as it does. */
#ifndef OPNUM_GRAPH_H
#define OPNUM_GRAPH_H

#include "opnum/types.h"

OPNUM_BEGIN_C

typedef struct opnumGraph opnumGraph;

/* The file is checked whole, and nothing of `bytes` is kept. */
OPNUM_API opnumStatus opnumGraphLoad(const void* bytes, int64_t size, opnumGraph** graph);
OPNUM_API opnumStatus opnumGraphLoadFile(const char* path, opnumGraph** graph);
OPNUM_API void opnumGraphDestroy(opnumGraph* graph);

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
  int32_t isOutput;     /* computed, and read by no node */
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

/* Output `index`, in the order asked for: dense, row-major, and valid until the result goes. */
OPNUM_API opnumStatus opnumGraphResultGet(const opnumGraphResult* result, int32_t index,
                                          void** data, const int64_t** shapeInfo);
OPNUM_API void opnumGraphResultDestroy(opnumGraphResult* result);

OPNUM_END_C

#endif
