/* Ops of three arrays. opnum/ops.h explains the columns. */
#ifndef OPNUM_OPS_TERNARY_H
#define OPNUM_OPS_TERNARY_H

/* clang-format off */
#define OPNUM_TERNARY_OPS(X) \
  X(1000, Where, "where", All, "") \
  X(1001, Clip, "clip", Real, "") \
  X(1002, Betainc, "betainc", FloatAsDouble, "")
/* clang-format on */

#endif
