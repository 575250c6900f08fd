/* Ops that work on whole lines or matrices. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_AXIS_H
#define OPNUM_OPS_AXIS_H

/* clang-format off */
#define OPNUM_ALONG_AXIS_OPS(X) \
  X(1000, Softmax, "softmax", Float, "") \
  X(1001, LogSoftmax, "log_softmax", Float, "") \
  X(1002, CumulativeSum, "cumulative_sum", AllAccumulating, "exclusive=0,reverse=0") \
  X(1003, CumulativeProduct, "cumulative_prod", AllAccumulating, "exclusive=0,reverse=0") \
  X(1004, Sort, "sort", Real, "descending=0") \
  X(1005, ArgSort, "argsort", Real, "descending=0")

#define OPNUM_MATRIX_OPS(X) \
  X(1000, Matmul, "matmul", All, "")
/* clang-format on */

#endif
