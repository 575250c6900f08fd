package org.opnum;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.opnum.Checks.assertArray;
import static org.opnum.Checks.assertFails;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ArrayTest {
  private final NDArray matrix = NDArray.of(new float[] {0, 1, 2, 3, 4, 5}, 2, 3);

  @Test
  void isMadeFromEachPrimitiveType() {
    assertArray(NDArray.of(new double[] {0.1, -2}), "float64[2]", 0.1, -2);
    assertArray(NDArray.of(new int[] {7, -8}, 2, 1), "int32[2, 1]", 7, -8);
    assertArray(NDArray.of(new short[] {-300}), "int16[1]", -300);
    assertArray(NDArray.of(new byte[] {-1}).astype(DType.UINT8), "uint8[1]", 255);
    assertArray(NDArray.of(new boolean[] {true, false}), "bool[2]", 1, 0);
    assertArray(NDArray.of(new float[0], 0, 3), "float32[0, 3]");
    assertArray(NDArray.ofRows(new double[][] {{1, 2}, {3, 4}}), "float64[2, 2]", 1, 2, 3, 4);
    assertEquals(Long.MAX_VALUE - 1, NDArray.of(new long[] {Long.MAX_VALUE - 1}).getLong());
    assertArray(NDArray.arange(4), "int64[4]", 0, 1, 2, 3);
    assertArray(NDArray.arange(0), "int64[0]");
    assertArray(NDArray.full(2.5, DType.BFLOAT16), "bfloat16[]", 2.5);
    assertArray(NDArray.zeros(DType.BOOL, 2), "bool[2]", 0, 0);
  }

  @Test
  void copiesBackInEachPrimitiveType() {
    NDArray x = NDArray.of(new double[] {-1.75, 0, 1e30, Double.NaN});
    assertArrayEquals(new float[] {-1.75f, 0, 1e30f, Float.NaN}, x.toFloatArray());
    assertArrayEquals(new long[] {-1, 0, Long.MAX_VALUE, 0}, x.toLongArray());
    assertArrayEquals(new int[] {-1, 0, Integer.MAX_VALUE, 0}, x.toIntArray());
    assertArrayEquals(new byte[] {-1, 0, 127, 0}, x.toByteArray());
    assertArrayEquals(new boolean[] {true, false, true, true}, x.toBooleanArray());
  }

  @ParameterizedTest
  @EnumSource(DType.class)
  void castsThroughEveryDtype(DType dtype) {
    NDArray cast = NDArray.of(new int[] {0, 1, 100}).astype(dtype);
    assertArray(cast, dtype + "[3]", 0, 1, dtype == DType.BOOL ? 1 : 100);
    assertEquals(dtype, dtype.promote(DType.BOOL));
  }

  @Test
  void viewsShareMemory() {
    assertArray(matrix.transpose(), "float32[3, 2]", 0, 3, 1, 4, 2, 5);
    assertArray(matrix.get(Index.at(-1), Index.REVERSED), "float32[3]", 5, 4, 3);
    assertArray(
        matrix.get(Index.ELLIPSIS, Index.slice(0, 9, 2), Index.NEW_AXIS),
        "float32[2, 2, 1]",
        0,
        2,
        3,
        5);
    assertArray(matrix.get(Index.at(0)).broadcastTo(2, 3), "float32[2, 3]", 0, 1, 2, 0, 1, 2);
    assertArrayEquals(new long[] {1, 3}, matrix.permute(1, 0).strides());

    NDArray copied = matrix.transpose().reshape(-1);
    matrix.get(Index.ALL, Index.from(2)).fill(9);
    matrix.reshape(6).set(-1, 0);
    assertArray(matrix, "float32[2, 3]", -1, 1, 9, 3, 4, 9);
    assertArray(copied, "float32[6]", 0, 3, 1, 4, 2, 5);
    assertEquals(4, matrix.getDouble(1, 1));
  }

  @Test
  void anOverlappingSourceIsReadFirst() {
    NDArray row = matrix.reshape(6);
    assertArray(row.assign(row.get(Index.REVERSED)), "float32[6]", 5, 4, 3, 2, 1, 0);
  }

  @Test
  void joinsAndPromotes() {
    assertArray(
        NDArray.concat(1, matrix, NDArray.of(new double[] {8, 9}, 2, 1)),
        "float64[2, 4]",
        0,
        1,
        2,
        8,
        3,
        4,
        5,
        9);
  }

  @Test
  void wrapsADirectBufferWithoutACopy() {
    ByteBuffer buffer = ByteBuffer.allocateDirect(12).order(ByteOrder.nativeOrder());
    NDArray wrapped = NDArray.wrap(buffer.position(4), DType.FLOAT32, 2);
    buffer.putFloat(4, 1.5f);
    Call.of(Op.ADD, wrapped, 1).into(wrapped);
    assertArrayEquals(
        new float[] {0, 2.5f, 1},
        new float[] {buffer.getFloat(0), buffer.getFloat(4), buffer.getFloat(8)});

    NDArray frozen =
        NDArray.wrap(buffer.asReadOnlyBuffer().order(ByteOrder.nativeOrder()), DType.FLOAT32, 2);
    assertFails(IllegalArgumentException.class, "read-only", () -> frozen.get(Index.at(0)).fill(0));
    assertFails(
        IllegalArgumentException.class,
        "needs 12 bytes",
        () -> NDArray.wrap(buffer, DType.FLOAT32, 3));
    assertFails(
        IllegalArgumentException.class,
        "direct",
        () -> NDArray.wrap(ByteBuffer.allocate(4), DType.INT8, 4));
    assertFails(
        Codes.INVALID_ARGUMENT,
        "not aligned",
        () -> NDArray.wrap(buffer.position(1), DType.FLOAT32, 2).sum());
  }

  @Test
  void mayExceedTwoGigabytes() {
    long length = (1L << 31) + 100;
    try (NDArray large = NDArray.ones(DType.UINT8, length)) {
      large.set(7, length - 2);
      assertEquals(length + 6, large.sum().getLong());
      assertEquals(length - 2, large.argmax().getLong());
      assertArray(large.get(Index.from(-3)), "uint8[3]", 1, 7, 1);
      assertFails(IllegalArgumentException.class, "a Java array cannot hold", large::toByteArray);
    }
  }

  @Test
  void printsItsElements() {
    assertEquals("float32[2, 3]\n[[0.0, 1.0, 2.0],\n [3.0, 4.0, 5.0]]", matrix.toString());
    assertEquals("int64[2000] [0, 1, 2, ..., 1997, 1998, 1999]", NDArray.arange(2000).toString());
    assertEquals(
        "uint64[] 18446744073709551615",
        NDArray.of(new long[] {-1}).astype(DType.UINT64).reshape().toString());
    assertEquals("complex64[] 2.0+0.0i", NDArray.full(2, DType.COMPLEX64).toString());
    assertEquals("bool[0, 2] []", NDArray.empty(DType.BOOL, 0, 2).toString());
    matrix.close();
    assertEquals("float32[2, 3] (closed)", matrix.toString());
  }

  @Test
  void badInputIsAnExceptionThatNamesTheCause() {
    assertFails(Codes.WRONG_SHAPE, "[2, 3]", () -> matrix.add(NDArray.arange(4)));
    assertFails(Codes.WRONG_SHAPE, "inner sizes", () -> matrix.matmul(matrix));
    assertFails(Codes.WRONG_SHAPE, "[2, 3]", () -> matrix.reshape(4));
    assertFails(Codes.OUT_OF_RANGE, "axis", () -> matrix.sum(2));
    assertFails(Codes.OUT_OF_RANGE, "3", () -> matrix.getDouble(0, 3));
    assertFails(Codes.WRONG_DTYPE, "float32", () -> matrix.apply(Op.BITWISE_AND, matrix));
    assertFails(Codes.OVERFLOW, "300", () -> NDArray.ones(DType.INT8, 1).add(300));
    assertFails(
        Codes.UNKNOWN_OP, "999", () -> Call.byNumber(Codes.TRANSFORM_SAME, 999, matrix).run());
    assertFails(Codes.OUT_OF_MEMORY, "bytes", () -> NDArray.empty(DType.INT8, 1L << 55));
    assertFails(OpnumException.class, "negative", () -> NDArray.empty(DType.INT8, -1));
    assertFails(OpnumException.class, "32", () -> NDArray.empty(DType.INT8, new long[500]));
    assertFails(
        OpnumException.class, "operand", () -> matrix.apply(Op.ADD, new Object[] {1, 2, 3, 4, 5}));
    assertFails(OpnumException.class, "z", () -> matrix.broadcastTo(2, 2, 3).fill(1));
    assertFails(IllegalArgumentException.class, "5 values", () -> NDArray.of(new int[5], 2, 3));
    assertFails(
        IllegalArgumentException.class, "ragged", () -> NDArray.ofRows(new float[2], new float[3]));
    assertFails(IllegalArgumentException.class, "String", () -> matrix.apply(Op.ADD, "1"));
    assertFails(IllegalArgumentException.class, "2 indexes", () -> matrix.getDouble(1));
    assertArray(matrix, "float32[2, 3]", 0, 1, 2, 3, 4, 5);
  }
}
