/* GPUs. CUDA needs libopnum_cuda.so, and OpenCL libopnum_opencl.so. Each is loaded when one of its
 * devices is first asked for. If it, the driver or the device is missing, the call fails with
 * OPNUM_DEVICE_ERROR and says which.
 *
 * With a device's context, the data of every array is in that device's memory; a host pointer is
 * refused. shapeInfos, dims, params, lists of indexes and literals stay in the host's. A call
 * checks its arguments, queues its work on the context's stream, and may return before that is
 * done. opnumAllocate and opnumFree take effect in the stream's order.
 *
 * Under OpenCL a stream is a cl_command_queue, which all the contexts on a device share, and memory
 * is shared virtual memory from opnumAllocate.
 */
#ifndef OPNUM_DEVICES_H
#define OPNUM_DEVICES_H

#include "opnum/types.h"

OPNUM_BEGIN_C

/* The codes are DLPack's. */
enum opnumDeviceType { OPNUM_DEVICE_CPU = 1, OPNUM_DEVICE_CUDA = 2, OPNUM_DEVICE_OPENCL = 4 };

/* Reads "cpu", "cuda", "opencl" or a numbered one such as "cuda:1", whether or not there is such a
 * device. */
OPNUM_API opnumStatus opnumParseDevice(const char* name, int32_t* type, int32_t* index);

/* "cpu", "cuda" or "opencl", or null. */
OPNUM_API const char* opnumDeviceTypeName(int32_t type);

typedef struct opnumDeviceInfo {
  char name[256];
  int32_t major; /* of the compute capability, or of OpenCL's version */
  int32_t minor;
  int64_t memoryBytes;
} opnumDeviceInfo;

/* These three take OPNUM_DEVICE_CUDA or OPNUM_DEVICE_OPENCL. The count is of those that can be
 * used, and succeeds only if there is at least one. OpenCL's are numbered across its platforms,
 * GPUs first. Destroying a context waits for its stream. */
OPNUM_API opnumStatus opnumDeviceCount(int32_t type, int32_t* count);
OPNUM_API opnumStatus opnumDescribeDevice(int32_t type, int32_t device, opnumDeviceInfo* info);
OPNUM_API opnumStatus opnumContextCreateOnDevice(int32_t type, int32_t device,
                                                 opnumContext** context);

/* The same for CUDA alone. Counting does not start CUDA, so a forked child can still
 * use that, unless CUDA_VISIBLE_DEVICES lists UUIDs or NVML is missing. */
OPNUM_API opnumStatus opnumCudaDeviceCount(int32_t* count);
OPNUM_API opnumStatus opnumCudaDeviceInfo(int32_t device, opnumDeviceInfo* info);

/* With a stream of its own. */
OPNUM_API opnumStatus opnumContextCreateCuda(int32_t device, opnumContext** context);

/* With the caller's cudaStream_t, which must outlive it. Null is CUDA's legacy default stream. */
OPNUM_API opnumStatus opnumContextCreateCudaOnStream(int32_t device, void* stream,
                                                     opnumContext** context);

OPNUM_API opnumStatus opnumContextDevice(const opnumContext* context, int32_t* type,
                                         int32_t* index);

/* These three are refused for the CPU. After a wait, what the waiting side is given next starts
 * only when what the other has been given so far is done. The host does not wait. Another queue of
 * OpenCL's must be of the same cl_context. */
OPNUM_API opnumStatus opnumContextStream(const opnumContext* context, void** stream);
OPNUM_API opnumStatus opnumContextWaitForStream(opnumContext* context, void* stream);
OPNUM_API opnumStatus opnumStreamWaitForContext(void* stream, opnumContext* context);

/* Waits for the context's work, and reports any failure of it. */
OPNUM_API opnumStatus opnumSynchronize(opnumContext* context);

/* The same for every stream of the context's device, under CUDA those of other libraries too. */
OPNUM_API opnumStatus opnumSynchronizeDevice(opnumContext* context);

/* Casts and broadcasts x, which is in the memory of `from`, into z, which is in that of `to`. It
 * follows the earlier work of both, and precedes their later work. */
OPNUM_API opnumStatus opnumCopy(opnumContext* from, const void* x, const int64_t* xShapeInfo,
                                opnumContext* to, void* z, const int64_t* zShapeInfo);

OPNUM_END_C

#endif
