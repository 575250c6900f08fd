/* Runs one op from C:  cc tanh.c $(pkg-config --cflags --libs opnum) */
#include <opnum/NativeOps.h>
#include <stdio.h>

int main(void) {
  const float x[] = {0.0F, 0.5F, 1.0F, 2.0F};
  float z[4];
  const int64_t shape[] = {4};
  int64_t info[OPNUM_SHAPE_INFO_LENGTH(1)];

  if (opnumMakeShapeInfo(OPNUM_FLOAT32, 1, shape, NULL, info) != OPNUM_OK ||
      opnumExecTransformStrict(NULL, opnumTransformStrictTanh, x, info, z, info, NULL, 0, 0) !=
          OPNUM_OK) {
    puts(opnumLastErrorMessage());
    return 1;
  }
  printf("%.4f %.4f %.4f %.4f\n", z[0], z[1], z[2], z[3]);
  return 0;
}
