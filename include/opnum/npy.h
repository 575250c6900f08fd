/* NumPy's .npy files, for arrays in the host's memory.
 *
 * bfloat16 is '<V2', which is how NumPy saves that of ml_dtypes.
 */
#ifndef OPNUM_NPY_H
#define OPNUM_NPY_H

#include "opnum/arrays.h"

OPNUM_BEGIN_C

/* Reads versions 1 to 3, in either byte order and in C or Fortran order. */
OPNUM_API opnumStatus opnumNpyLoadFile(const char* path, opnumNewArray* result);

/* Writes a file for each array. If one cannot be written, no old file is replaced. */
OPNUM_API opnumStatus opnumNpySaveFiles(const char* const* paths, const opnumArray* arrays,
                                        int32_t count);

OPNUM_END_C

#endif
