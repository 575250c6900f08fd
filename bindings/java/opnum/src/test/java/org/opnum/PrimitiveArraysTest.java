package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.opnum.Checks.assertFails;

import org.junit.jupiter.api.Test;

class PrimitiveArraysTest {
  private final float[] floats = {1, 4, 9, 16};
  private final double[] doubles = {3, -4};

  @Test
  void mapsInPlace() {
    PrimitiveArrays.apply(Op.SQRT, floats, floats);
    assertArrayEquals(new float[] {1, 2, 3, 4}, floats);
    PrimitiveArrays.applyPair(Op.MULTIPLY, floats, new float[] {10}, floats);
    assertArrayEquals(new float[] {10, 20, 30, 40}, floats);
    PrimitiveArrays.apply(Op.CUMULATIVE_SUM, floats, floats);
    assertArrayEquals(new float[] {10, 30, 60, 100}, floats);
    PrimitiveArrays.apply(Op.AFFINE, doubles, doubles, 2, 1);
    assertArrayEquals(new double[] {7, -7}, doubles);
    PrimitiveArrays.applyPair(Op.ADD, doubles, doubles, doubles);
    assertArrayEquals(new double[] {14, -14}, doubles);
  }

  @Test
  void reduces() {
    assertEquals(30, PrimitiveArrays.reduce(Op.SUM, floats));
    assertEquals(3, PrimitiveArrays.reduce(Op.ARGMAX, floats));
    assertEquals(1, PrimitiveArrays.reduce(Op.ANY_NEGATIVE, doubles));
    assertEquals(24.5, PrimitiveArrays.reduce(Op.VAR, doubles, 1));
    assertEquals(354, PrimitiveArrays.reducePair(Op.DOT, floats, floats));
    assertEquals(5, PrimitiveArrays.reducePair(Op.EUCLIDEAN_DISTANCE, doubles, new double[2]));
  }

  @Test
  void multipliesMatrices() {
    PrimitiveArrays.matmul(floats, floats, floats, 2, 2, 2);
    assertArrayEquals(new float[] {37, 68, 153, 292}, floats);
    double[] outer = new double[4];
    PrimitiveArrays.matmul(doubles, doubles, outer, 2, 1, 2);
    assertArrayEquals(new double[] {9, -12, -12, 16}, outer);
  }

  @Test
  void staysInsideItsArrays() {
    assertFails(
        Codes.WRONG_SHAPE, "[3]", () -> PrimitiveArrays.apply(Op.EXP, floats, new float[3]));
    assertFails(
        IllegalArgumentException.class,
        "not 3 by 2",
        () -> PrimitiveArrays.matmul(floats, floats, floats, 3, 2, 2));
    assertFails(
        IllegalArgumentException.class,
        "not a reduction",
        () -> PrimitiveArrays.reduce(Op.EXP, floats));
    assertThrows(NullPointerException.class, () -> PrimitiveArrays.apply(Op.EXP, floats, null));
    assertArrayEquals(new float[] {1, 4, 9, 16}, floats);
  }
}
