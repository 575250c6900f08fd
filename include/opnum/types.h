/* The codes and handles that every part of the C interface uses. */
#ifndef OPNUM_TYPES_H
#define OPNUM_TYPES_H

#include <stdint.h>

#ifndef _WIN32
#define OPNUM_API __attribute__((visibility("default")))
#elif defined(OPNUM_BUILDS_DLL)
#define OPNUM_API __declspec(dllexport)
#else
#define OPNUM_API
#endif

#ifdef __cplusplus
#define OPNUM_BEGIN_C extern "C" {
#define OPNUM_END_C }
#else
#define OPNUM_BEGIN_C
#define OPNUM_END_C
#endif

/* A shapeInfo is [rank, shape..., strides..., flags, ews, order], with strides in elements. */
#define OPNUM_MAX_RANK 32
#define OPNUM_SHAPE_INFO_LENGTH(rank) ((2 * (rank)) + 4)
#define OPNUM_MAX_SHAPE_INFO_LENGTH OPNUM_SHAPE_INFO_LENGTH(OPNUM_MAX_RANK)

/* As the only entry of a list of axes: all of them. */
#define OPNUM_ALL_AXES 2147483647

/* X(constant, code, name, bytes, shapeInfo flags). The real types have ND4J's codes and flags. */
/* clang-format off */
#define OPNUM_DTYPES(X) \
  X(BOOL, 1, "bool", 1, 0x80000) \
  X(INT8, 7, "int8", 1, 0x8000) \
  X(INT16, 8, "int16", 2, 0x10000) \
  X(INT32, 9, "int32", 4, 0x20000) \
  X(INT64, 10, "int64", 8, 0x40000) \
  X(UINT8, 11, "uint8", 1, 0x808000) \
  X(UINT16, 12, "uint16", 2, 0x810000) \
  X(UINT32, 13, "uint32", 4, 0x820000) \
  X(UINT64, 14, "uint64", 8, 0x840000) \
  X(FLOAT16, 3, "float16", 2, 0x1000) \
  X(BFLOAT16, 17, "bfloat16", 2, 0x800) \
  X(FLOAT32, 5, "float32", 4, 0x2000) \
  X(FLOAT64, 6, "float64", 8, 0x4000) \
  X(COMPLEX64, 60, "complex64", 8, 0x2200) \
  X(COMPLEX128, 61, "complex128", 16, 0x4200)
/* clang-format on */

/* OPNUM_BOOL, OPNUM_INT8, ... OPNUM_COMPLEX128 */
#define OPNUM_DTYPE_CONSTANT(constant, code, name, bytes, flags) OPNUM_##constant = (code),
enum opnumDtype { OPNUM_DTYPES(OPNUM_DTYPE_CONSTANT) };
#undef OPNUM_DTYPE_CONSTANT

/* Anything but OPNUM_OK leaves its cause in opnumLastErrorMessage(). */
typedef int32_t opnumStatus;

enum opnumStatusCode {
  OPNUM_OK = 0,
  OPNUM_INVALID_ARGUMENT = 1, /* a null pointer, a malformed shapeInfo, a bad parameter */
  OPNUM_UNKNOWN_OP = 2,
  OPNUM_WRONG_DTYPE = 3,
  OPNUM_WRONG_SHAPE = 4,
  OPNUM_OUT_OF_RANGE = 5, /* an index or an axis */
  OPNUM_OVERFLOW = 6,     /* a literal that its dtype cannot hold */
  OPNUM_OUT_OF_MEMORY = 7,
  OPNUM_IO_ERROR = 8,
  OPNUM_INVALID_FILE = 9,
  OPNUM_UNSUPPORTED = 10,
  OPNUM_INTERNAL_ERROR = 11,
  OPNUM_ASSERTION_FAILED = 12, /* a graph's Assert node */
  OPNUM_LIMIT_EXCEEDED = 13,   /* a graph's loops ran too long */
  OPNUM_CANCELLED = 14,
  OPNUM_DEVICE_ERROR = 15, /* a device is missing, or has failed */
  OPNUM_LINALG_ERROR = 16  /* a matrix is singular, not positive definite, or not finite */
};

/* Where work runs, and on how many threads. A null context is the CPU with the default limit. */
typedef struct opnumContext opnumContext;

#endif
